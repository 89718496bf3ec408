// What the benchmark's programs share. Each prints its figures as one JSON object.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <oclshim.h>
#include <string>
#include <vector>

// A benchmark that measured the wrong thing must not give a figure.
#define REQUIRE(condition) ((condition) ? void() : give_up(#condition))

[[noreturn]] inline void give_up(const char *what) {
    fprintf(stderr, "not so: %s\n%s\n", what, oclshim_last_error());
    _Exit(1);
}

template <class Work> double seconds(Work &&work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

inline oclshim_source source_of(const std::string &text, const char *name = nullptr) {
    oclshim_source source;
    REQUIRE(!oclshim_source_create(OCLSHIM_SOURCE_TEXT, text.data(), text.size(), name, &source));
    return source;
}

inline uint64_t counter(uint32_t which) {
    uint64_t count;
    REQUIRE(!oclshim_cache_counter(which, &count));
    return count;
}

inline const std::string SMALL_KERNEL = "kernel void k(global int *o) { o[0] = V; }\n";
