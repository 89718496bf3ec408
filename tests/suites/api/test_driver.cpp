// The scriptable driver does what the other tests rely on.
#include <mock.hpp>
#include <shim.hpp>

#include <csignal>

using namespace harness;
using namespace shim;

TEST(mock_preprocesses_and_runs, "mock") {
    mock::keep_journal();
    mock::set("MOCK_DEVICES", "Narrow|Wide");
    mock::set("MOCK_ADDRESS_BITS", "32|64");
    write_file("inc/v.h",
               "#pragma once\n#ifndef W\n#error no W\n#else\n#define V (W * 10 + g()) // six\n#endif\n");
    const auto both = context();
    const auto devices = items<oclshim_device>(oclshim_context_devices, both);
    const auto program =
        get(both, "#include \"v.h\"\nint g(void) { return sizeof(size_t); }\n" + K, "-I inc -DW=6");
    CHECK_EQ(run(program, "k", devices.at(0)), 64);
    CHECK_EQ(run(program, "k", devices.at(1)), 68);
    CHECK_EQ(mock::source_builds(), 1);
    CHECK_EQ(mock::live("program"), 1);
    CHECK_EQ(mock::live("kernel"), 0);
}

STEP(print_value) { printf("%d", run(get(context(), args.at(0), "-DV=7"))); }

TEST(mock_pauses_crashes_and_refuses, "mock") {
    mock::keep_journal();
    mock::set("MOCK_BINARY_SIZE", "5000");
    auto paused = Process::step("print_value", {K}, {{"MOCK_PRAGMA", "pause gate"}});
    mock::wait_for_pause("gate");
    mock::resume("gate");
    CHECK_EQ(paused.succeed(), "7");
    CHECK_EQ(Process::step("print_value", {K}).succeed(), "7");
    CHECK_EQ(mock::source_builds(), 1);
    CHECK_EQ(Process::step("print_value", {K}, {{"MOCK_REFUSE_BINARIES", "1"}}).succeed(), "7");
    CHECK_EQ(mock::count("binary-refused"), 1);
    CHECK_EQ(Process::step("print_value", {"#pragma mock crash\n"}).wait().status, 128 + SIGABRT);
}
