// Intel's driver. Its debug keys already give a simulated device, so this file only disassembles kernels.
#include "gpu.hpp"

#include <cstdint>

// From Intel's assembler, IGA.
extern "C" {
void *kv_create(int generation, const void *code, size_t size, int *status, char *error, size_t capacity);
int32_t kv_get_inst_size(const void *view, int32_t at);
size_t kv_get_inst_syntax(const void *view, int32_t at, char *text, size_t capacity, uint32_t options,
                          void *name_label, void *data);
void kv_delete(void *view);
}

constexpr cl_kernel_info KERNEL_BINARY_PROGRAM = 0x407D;
constexpr int TIGER_LAKE = 1 << 24;
// The compiler moves integers as floats.
constexpr uint32_t FLOATS_AS_BITS = 4;

void gpu::adapt(cl_icd_dispatch &) {}

std::vector<std::string> gpu::instructions_of(cl_kernel kernel) {
    const std::string code = ask(real.clGetKernelInfo, kernel, KERNEL_BINARY_PROGRAM);
    std::vector<std::string> lines;
    char line[256];
    void *view = kv_create(TIGER_LAKE, code.data(), code.size(), nullptr, line, sizeof line);
    for (int32_t at = 0, size; view && (size = kv_get_inst_size(view, at)) > 0; at += size) {
        kv_get_inst_syntax(view, at, line, sizeof line, FLOATS_AS_BITS, nullptr, nullptr);
        lines.push_back(line);
    }
    kv_delete(view);
    return lines;
}

const gpu::Syntax gpu::SYNTAX = {R"(mov \([^)]+\) +(r[0-9]+)\.0<1>:u?[fd] +(-?[0-9]+|0x[0-9A-F]+):)",
                                 R"(send\.dc[01] \([^)]+\) +null +r[0-9]+ +(r[0-9]+) .* write)",
                                 R"(send\..* read|\b(jmpi|goto|if|while|call) )"};
