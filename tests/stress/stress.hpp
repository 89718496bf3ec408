// Each stress test has a quick form, and a long one that TEST_LONG=1 selects.
#pragma once

#include <mock.hpp>
#include <shim.hpp>

#include <random>
#include <unistd.h>

namespace fs = std::filesystem;
using namespace harness;
using namespace shim;
using std::to_string;

// The long form also gets an hour, in place of the usual few minutes.
inline bool start_long_form() {
    if (getenv("TEST_LONG"))
        alarm(3600);
    return getenv("TEST_LONG");
}

inline void require_long_form() {
    if (!start_long_form())
        skip("only `make stress` runs it");
}

// Adds a line to the figures that `make stress` prints at its end.
inline void record(const std::string &line) {
    if (!getenv("TEST_LONG"))
        return;
    FILE *figures = fopen(project_path("build/tests/stress/figures.txt").c_str(), "a");
    CHECK(figures);
    fprintf(figures, "%s: %s\n", driver().c_str(), line.c_str());
    fclose(figures);
}

// A line of /proc/self/status, such as "VmSize:", in bytes.
inline size_t memory_figure(const std::string &name) {
    const std::string status = read_file("/proc/self/status");
    return std::stoul(status.substr(status.find(name) + name.size())) << 10;
}

// Text that names these headers, and that the compiler skips. The include scan cannot tell that it does.
inline std::string skipping(const std::string &lines) { return "#if 1 - 1\n" + lines + "#endif\n" + K; }

inline std::string include_line(size_t number) { return "#include \"" + to_string(number) + ".h\"\n"; }

// Writes that many headers, and gives a source that names them all.
inline std::string with_headers(size_t count) {
    std::string lines;
    for (size_t number = 0; number < count; number++) {
        if (!fs::exists(to_string(number) + ".h"))
            write_file(to_string(number) + ".h", "// " + to_string(number) + "\n");
        lines += include_line(number);
    }
    return skipping(lines);
}

inline std::string repeated(const std::string &part, size_t count) {
    std::string all;
    while (count--)
        all += part;
    return all;
}
