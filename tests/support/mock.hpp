// The scriptable test driver, "mock": how to script it, and what a test can learn from it.
//
// Its compiler knows comments, #define (no parameters), #undef, #include, #if, #ifdef, #ifndef,
// #else, #endif, #warning, #error and `#pragma once`. A header is looked for in memory, beside its
// includer, in the working directory, then in each -I folder. Flags split at white space, and quotes
// are literal. A kernel has one argument, and does what its `o[0] = ...;` says; a function, what its
// `return ...;` says. A value is made of integers, + - * ( ), sizeof(size_t), and at most one call
// `g()`, added on. The built-in kernels mock.one and mock.two write 1 and 2. A binary depends only on
// the program and the device's name, and loses the log and the argument's name.
//
// The vendors' options -legacy, -qcom-* and `-igc_opts WORD` are accepted, and do nothing.
// Intel's extension functions that take a program give 0 for one of its own that is built, and do nothing.
//
// Variables are read when they are needed; the first two only as OpenCL starts.
//   MOCK_PLATFORM_VERSION  3.0; an older one lacks the newer entry points
//   MOCK_DEVICES           Toy; names with | between them, or `none`; `crash` aborts the process
//   MOCK_VENDOR            Toy Works      } one for each device, with | between them;
//   MOCK_DEVICE_TYPE       cpu, or gpu    } the last stands for the rest
//   MOCK_ADDRESS_BITS      64             }
//   MOCK_DRIVER_VERSION    1.0            }
//   MOCK_IP_VERSION        if set, devices have cl_intel_device_attribute_query, and report this number
//   MOCK_PLATFORM_NAME     Mock
//   MOCK_BINARY_SIZE       binaries are padded to this many bytes
//   MOCK_BINARY_GROWTH     and to this many more, from when the process first asks for a binary's bytes
//   MOCK_COMPILES_AT       `create` compiles a kernel as it is first created, and a later binary keeps that
//   MOCK_BINARY_TEXT       binaries hold this text, and cannot be loaded
//   MOCK_REFUSE_BINARIES   N refuses every Nth program made from binaries, so 1 refuses all
//   MOCK_REFUSE_AT         `create` (with -30), or `build` (with -11)
//   MOCK_LINK_FAILURE      a failed link gives `null`, or a `handle` that has the log
//   MOCK_CALLBACKS         `never` drops the callbacks of build, compile and link; with `later`, a
//                          build that has one returns at once, and runs on a thread
//   MOCK_FAIL_AT_EXIT      1 makes every call give -59 once exit has started
//   MOCK_FAIL_CALL         such as `clCreateKernel -5`: that function gives that code
//   MOCK_PRAGMA            acts as a `#pragma mock` line above every source
//   MOCK_JOURNAL           a file that gets a line `<event> <detail>` for each event
//
// Lines in a source, which act when the compiler reaches them:
//   #pragma mock fail N TEXT   fails on the device with index N, with TEXT in its log
//   #pragma mock pause FILE    makes FILE.paused, then waits until FILE exists
//   #pragma mock spin FILE     the same, without sleeping
//   #pragma mock crash         aborts the process
//   #pragma mock hang          never returns
//
// Events:
//   build-source, build-binary, compile, link    one for each call; the detail is the flags
//   binary-received, binary-refused              one for each clCreateProgramWithBinary
//   binary-exported                              one for each query of CL_PROGRAM_BINARIES
//   kernel-compiled                              under MOCK_COMPILES_AT; the detail is its name
//   made, freed                                  the detail is context, program, kernel, queue or buffer
//   call-after-exit                              the detail is the function
#pragma once

#include "harness.hpp"

#include <cstdlib>
#include <filesystem>

namespace mock {

inline void set(const char *variable, const harness::Text &value) { setenv(variable, value.c_str(), 1); }

// Starts a journal in the case's folder, which the processes that it starts share.
inline void keep_journal() {
    set("MOCK_JOURNAL", std::filesystem::absolute("mock-journal"));
    harness::write_file(getenv("MOCK_JOURNAL"), "");
}

// The detail of each such event so far, in order.
inline harness::Strings details(const std::string &event) {
    CHECK(getenv("MOCK_JOURNAL"));
    std::istringstream journal(harness::read_file(getenv("MOCK_JOURNAL")));
    harness::Strings found;
    for (std::string line; std::getline(journal, line);)
        if (line.rfind(event + " ", 0) == 0)
            found.push_back(line.substr(event.size() + 1));
    return found;
}

inline size_t count(const std::string &event) { return details(event).size(); }
inline size_t source_builds() { return count("build-source"); }
inline size_t binaries_received() { return count("binary-received"); }

// How many objects of a kind, such as "program", were made and not yet freed.
inline long live(const std::string &kind) {
    long alive = 0;
    for (const auto &made : details("made"))
        alive += made == kind;
    for (const auto &freed : details("freed"))
        alive -= freed == kind;
    return alive;
}

// For `#pragma mock pause FILE`.
inline void wait_for_pause(const std::string &file) {
    harness::wait_until([&] { return std::filesystem::exists(file + ".paused"); });
}
inline void resume(const std::string &file) { harness::write_file(file, ""); }

} // namespace mock
