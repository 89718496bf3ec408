// AMD's driver. This file presents one of its offline devices (cl_amd_offline_devices) as the only device,
// and disassembles kernels.
#include "gpu.hpp"

#include <cstring>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

using gpu::ask;
using gpu::real;

// From AMD's code object manager, comgr.
extern "C" {
int amd_comgr_create_disassembly_info(const char *isa, uint64_t (*read)(uint64_t, char *, uint64_t, void *),
                                      void (*print)(const char *, void *), void (*annotate)(uint64_t, void *),
                                      uint64_t *info);
int amd_comgr_disassemble_instruction(uint64_t info, uint64_t address, void *data, uint64_t *size);
int amd_comgr_destroy_disassembly_info(uint64_t info);
}

namespace {

const char DEVICE[] = "gfx906";
cl_context_properties offline[] = {CL_CONTEXT_PLATFORM, 0, CL_CONTEXT_OFFLINE_DEVICES_AMD, 1, 0};

// scripts/fetch-gpu-driver.sh has made the compiler look for its own headers through this descriptor.
void open_clang_folder() {
    constexpr int NUMBER = 99;
    const int folder = getenv("LLVM_PATH") ? open(getenv("LLVM_PATH"), O_RDONLY | O_CLOEXEC) : -1;
    if (fcntl(folder, F_DUPFD_CLOEXEC, NUMBER) != NUMBER) {
        fprintf(stderr, "cannot open the folder LLVM_PATH as file %d\n", NUMBER);
        abort();
    }
    close(folder);
}

cl_device_id find_device(cl_platform_id platform) {
    offline[1] = reinterpret_cast<cl_context_properties>(platform);
    const cl_context all =
        real.clCreateContextFromType(offline, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
    const std::string listed = ask(real.clGetContextInfo, all, CL_CONTEXT_DEVICES);
    for (size_t at = 0; at < listed.size(); at += sizeof(cl_device_id)) {
        cl_device_id device;
        memcpy(&device, &listed[at], sizeof device);
        if (!strcmp(ask(real.clGetDeviceInfo, device, CL_DEVICE_NAME).c_str(), DEVICE))
            return device;
    }
    return nullptr;
}

cl_int list_devices(cl_platform_id platform, cl_device_type types, cl_uint room, cl_device_id *devices,
                    cl_uint *count) {
    static const cl_device_id device = find_device(platform);
    const bool found = device && types & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT);
    if (count)
        *count = found;
    if (found && room && devices)
        *devices = device;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int describe_device(cl_device_id device, cl_device_info name, size_t capacity, void *value,
                       size_t *needed) {
    // A real device has an empty list, and an offline one a null pointer.
    if (name == CL_DEVICE_BUILT_IN_KERNELS)
        return gpu::answer('\0', capacity, value, needed);
    const cl_int status = real.clGetDeviceInfo(device, name, capacity, value, needed);
    if (name == CL_DEVICE_AVAILABLE && status == CL_SUCCESS && value)
        *static_cast<cl_bool *>(value) = CL_TRUE;
    return status;
}

using Notify = void (*)(const char *, const void *, size_t, void *);

cl_context create_context(const cl_context_properties *, cl_uint count, const cl_device_id *devices,
                          Notify notify, void *data, cl_int *status) {
    return real.clCreateContext(offline, count, devices, notify, data, status);
}

cl_context create_context_of_type(const cl_context_properties *given, cl_device_type types, Notify notify,
                                  void *data, cl_int *status) {
    cl_platform_id platform;
    cl_device_id device;
    clIcdGetPlatformIDsKHR(1, &platform, nullptr);
    if (list_devices(platform, types, 1, &device, nullptr) != CL_SUCCESS)
        return real.clCreateContextFromType(given, types, notify, data, status);
    return create_context(given, 1, &device, notify, data, status);
}

// A program's binary is an ELF file with a symbol for each kernel.
std::string code_of(cl_kernel kernel) {
    cl_program program;
    size_t size = 0;
    real.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, nullptr);
    real.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    std::string binary(size, '\0');
    char *start = binary.data();
    if (!size || real.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr))
        return "";
    const std::string name = ask(real.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    const auto *header = reinterpret_cast<const Elf64_Ehdr *>(start);
    const auto *sections = reinterpret_cast<const Elf64_Shdr *>(start + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        const auto *symbols = reinterpret_cast<const Elf64_Sym *>(start + table->sh_offset);
        const size_t count = table->sh_type == SHT_DYNSYM ? table->sh_size / sizeof *symbols : 0;
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++)
            if (!strcmp(start + sections[table->sh_link].sh_offset + symbol->st_name, name.c_str())) {
                const Elf64_Shdr &text = sections[symbol->st_shndx];
                return binary.substr(text.sh_offset + symbol->st_value - text.sh_addr, symbol->st_size);
            }
    }
    return "";
}

std::vector<std::string> disassemble(const std::string &code) {
    struct Listing {
        const std::string &code;
        std::vector<std::string> lines;
    } listing = {code, {}};
    uint64_t info, size;
    amd_comgr_create_disassembly_info(
        (std::string("amdgcn-amd-amdhsa--") + DEVICE).c_str(),
        [](uint64_t from, char *to, uint64_t room, void *data) -> uint64_t {
            return static_cast<Listing *>(data)->code.copy(to, room, from);
        },
        [](const char *line, void *data) { static_cast<Listing *>(data)->lines.push_back(line); },
        [](uint64_t, void *) {}, &info);
    for (uint64_t at = 0; at < code.size() && !amd_comgr_disassemble_instruction(info, at, &listing, &size);)
        at += size;
    amd_comgr_destroy_disassembly_info(info);
    return listing.lines;
}

} // namespace

void gpu::adapt(cl_icd_dispatch &table) {
    open_clang_folder();
    table.clGetDeviceIDs = list_devices;
    table.clGetDeviceInfo = describe_device;
    table.clCreateContext = create_context;
    table.clCreateContextFromType = create_context_of_type;
}

std::vector<std::string> gpu::instructions_of(cl_kernel kernel) { return disassemble(code_of(kernel)); }

const gpu::Syntax gpu::SYNTAX = {"v_mov_b32_e32 (v[0-9]+), (-?[0-9]+|0x[0-9a-f]+)$",
                                 "global_store_dword [^,]+, (v[0-9]+),",
                                 "(global|flat|buffer)_load|branch|swappc"};
