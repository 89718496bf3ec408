// Short forms of the step-by-step calls, for this suite.
#pragma once

#include <mock.hpp>
#include <shim.hpp>

#include <cstring>

using namespace harness;
using namespace shim;

// PoCL 7 takes two seconds over its first build, so it gets only the cases where it differs from 3.
#define QUICK_DRIVERS "pocl rusticl oclgrind intel nvidia " GPU_DRIVERS

// Calls g(), which another program has to define.
inline const std::string CALLER = "int g(void);\nkernel void k(global int *o) { o[0] = g(); }\n";
inline const std::string CALLEE = "int g(void) { return V; }\n";
inline const oclshim_device ANY_DEVICE = {};

inline oclshim_platform first_platform() { return items<oclshim_platform>(oclshim_platform_list).at(0); }

inline std::vector<oclshim_device> devices_of(oclshim_context owner) {
    return items<oclshim_device>(oclshim_context_devices, owner);
}

inline oclshim_program created(oclshim_context owner, const std::string &content, const char *name = nullptr,
                               uint32_t kind = OCLSHIM_SOURCE_TEXT) {
    const oclshim_source made = source(content, name, kind);
    const auto program = value<oclshim_program>(oclshim_program_create, owner, made);
    OK(oclshim_source_release(made));
    return program;
}

inline oclshim_program built(oclshim_program program, const char *flags = nullptr) {
    OK(oclshim_program_build(program, nullptr, 0, flags));
    return program;
}

inline oclshim_program compiled(oclshim_program program, const char *flags = nullptr,
                                const std::vector<oclshim_source> &headers = {}) {
    OK(oclshim_program_compile(program, nullptr, 0, flags, headers.data(), headers.size()));
    return program;
}

inline oclshim_program linked(oclshim_context owner, const std::vector<oclshim_program> &inputs,
                              const char *flags = nullptr) {
    return value<oclshim_program>(oclshim_program_link, owner, nullptr, 0, flags, inputs.data(),
                                  inputs.size());
}

inline oclshim_program read_back(oclshim_context owner, const std::string &blob, const char *flags) {
    return value<oclshim_program>(oclshim_program_read, owner, blob.data(), blob.size(), flags, nullptr);
}

inline int32_t state_of(oclshim_program program, oclshim_device device = ANY_DEVICE) {
    return value<int32_t>(oclshim_program_build_state, program, device);
}

// The answer to a raw query whose value has a fixed size.
template <class Value> Value as(const std::string &answer) {
    Value result;
    CHECK_EQ(answer.size(), sizeof result);
    memcpy(&result, answer.data(), sizeof result);
    return result;
}

inline std::string helper(const std::string &name) { return project_path("build/tests/api/" + name); }
