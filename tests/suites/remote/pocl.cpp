// A fleet on PoCL, where an application never exports a binary itself.
#include "fleet.hpp"

// A plain OpenCL application. It builds with each of these flags.
STEP(application) {
    const auto context = shim::value<cl_context>(oclshim_context_native, shim::context());
    const char *text = K.c_str();
    for (const auto &value : args) {
        const cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
        if (clBuildProgram(program, 0, nullptr, ("-DV=" + value).c_str(), nullptr, nullptr))
            printf("failed ");
        else
            printf("%d ", shim::run(clCreateKernel(program, "k", nullptr)));
    }
}

// Under the layer, with a driver's cache of its own.
static Process start_application(const std::string &machine, const Strings &values,
                                 Variables variables = {}) {
    variables["OPENCL_LAYERS"] = project_path("build/stage/lib/liboclshim.so.1");
    variables["POCL_CACHE_DIR"] = fs::absolute(machine + ".pocl");
    variables["OCLSHIM_LOG"] = fs::absolute(machine + ".log");
    return Process::step("application", values, on(machine, variables));
}

TEST(machines_that_start_together_on_pocl_build_once, "pocl pocl7") {
    set_up();
    std::map<std::string, Process> machines;
    for (const auto &name : {"a", "b", "c", "d"})
        machines.emplace(name, start_application(name, {"5", "6"}));
    std::string logs;
    for (auto &[name, machine] : machines) {
        CHECK_EQ(machine.succeed(), "5 6 ");
        logs += log_of(name);
    }
    CHECK_EQ(count_of(logs, "miss built"), 2);
    CHECK_EQ(count_of(logs, "a worker builds"), 2);
    CHECK_EQ(count_of(logs, "hit remote"), 6);
    for (auto &[name, machine] : machines)
        CHECK_EQ(count_of(wait_for_uploads(name), "warning"), 0);
    // The launches that followed have been added to the shared entries.
    for (const auto &file : list_files("store/v1"))
        CHECK_HAS(oclshim(0, {"inspect", "--json", file}).out, "\"k ");
}

TEST(application_builds_for_itself_when_the_worker_cannot, "pocl") {
    set_up();
    write_file("worker", "#!/bin/sh\n[ \"$2\" != foreground ] && exec '" +
                             project_path("build/stage/bin/oclshim") + "' \"$@\"\n");
    fs::permissions("worker", fs::perms::owner_all);
    CHECK_EQ(start_application("a", {"5"}, {{"OCLSHIM_WORKER", fs::absolute("worker")}}).succeed(), "5 ");
    CHECK_EQ(start_application("b", {"+", "6"}).succeed(), "failed 6 ");
    CHECK_HAS(log_of("b"), "miss failed");
    for (const auto &name : {"a", "b"})
        CHECK_EQ(count_of(wait_for_uploads(name), "warning"), 0);
    CHECK_EQ(list_files("store/v1").size(), 2);
}

TEST(store_in_the_background_is_uploaded_by_its_worker, "pocl") {
    set_up();
    CHECK_EQ(start_application("a", {"5"}, {{"OCLSHIM_CACHE_STORE", "background"}}).succeed(), "5 ");
    CHECK_EQ(count_of(log_of("a"), "a worker builds"), 0);
    wait_for_uploads("a");
    CHECK_HAS(stats("a"), "uploads: 1");
    CHECK_EQ(start_application("b", {"5"}).succeed(), "5 ");
    CHECK_HAS(log_of("b"), "hit remote");
}
