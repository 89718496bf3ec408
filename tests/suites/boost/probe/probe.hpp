// The probe is an ordinary Boost.Compute program, built once with Boost's headers and once with the
// overlay. `probe SCENARIO...` prints what it sees, as lines of "label: value".
#pragma once

#include <boost/compute/core.hpp>

#include <functional>
#include <iostream>

namespace compute = boost::compute;

#define SCENARIO(name)                                                                                       \
    static void name();                                                                                      \
    static const bool name##_is_listed = add_scenario(#name, name);                                          \
    static void name()

// Prints the value of an expression, or what it throws.
#define SHOW(label, ...) show(label, [&] { std::cout << (__VA_ARGS__); })
// Prints "ok", or what the statements throw.
#define TRY(label, ...)                                                                                      \
    show(label, [&] {                                                                                        \
        __VA_ARGS__;                                                                                         \
        std::cout << "ok";                                                                                   \
    })

// Writes the macro V.
const char *const K = "kernel void k(global int *o) { o[0] = V; }\n";

bool add_scenario(const char *name, void (*body)());
void show(const char *label, const std::function<void()> &print);
// A context of all the devices of the first platform, which lasts as long as the scenario.
const compute::context &context();
// Runs a kernel with one work-item, and gives the int that it writes.
int run(compute::kernel kernel);
int run(const compute::program &program);
void write_file(const std::string &path, const std::string &bytes);
bool has(const std::string &text, const std::string &part);
