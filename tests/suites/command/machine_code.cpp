// An entry carries the driver's last step, so that a new machine compiles nothing.
#include "command.hpp"

#include <set>
#include <sys/stat.h>

namespace machine_code {

using namespace command;
using namespace shim;

#define CARRYING_DRIVERS "pocl pocl7 rusticl nvidia"

// Variables under which the driver's cache is the folder `name`, and starts empty.
Variables machine(const std::string &name, Variables more = {}) {
    fs::create_directories(name);
    more.insert({{"XDG_CACHE_HOME", fs::absolute(name)},
                 {"CUDA_CACHE_PATH", fs::absolute(name + "/cuda")},
                 {"OCLSHIM_LOG", "stderr"}});
    return more;
}

// Launches k with work-groups of each of these sizes, and prints what it wrote.
STEP(launch_sizes) {
    const auto owner = value<cl_context>(oclshim_context_native, context());
    const std::string source = read_file("k.cl");
    const char *text = source.c_str();
    cl_int code;
    cl_device_id device;
    OK(clGetContextInfo(owner, CL_CONTEXT_DEVICES, sizeof device, &device, nullptr));
    const cl_program program = clCreateProgramWithSource(owner, 1, &text, nullptr, &code);
    OK(clBuildProgram(program, 0, nullptr, "-DV=7", nullptr, nullptr));
    const cl_kernel kernel = clCreateKernel(program, "k", &code);
    const cl_command_queue queue = clCreateCommandQueue(owner, device, 0, &code);
    const cl_mem buffer = clCreateBuffer(owner, CL_MEM_READ_WRITE, sizeof(int), nullptr, &code);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    for (const auto &word : args) {
        // The second number of "8x70000" counts the work-groups.
        const size_t size = std::stoul(word), times = word.find('x');
        const size_t all = size * (times == word.npos ? 1 : std::stoul(word.substr(times + 1)));
        int written = 0;
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &all, &size, 0, nullptr, nullptr));
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof written, &written, 0, nullptr, nullptr));
        printf("%d ", written);
    }
    // Mesa writes its cache on a thread of its own.
    if (driver() == "rusticl")
        std::this_thread::sleep_for(std::chrono::milliseconds(300));
}

Ended launch(Strings run, const Strings &sizes, const Variables &variables) {
    run.insert(run.end(), {"--", project_path("build/tests/command/command"), "--step", "launch_sizes"});
    run.insert(run.end(), sizes.begin(), sizes.end());
    return oclshim(0, run, variables);
}

// The names of the files with machine code.
std::set<std::string> code_in(const std::string &name) {
    std::set<std::string> found;
    for (const auto &file : list_files(name))
        if (driver_is("pocl pocl7") ? fs::path(file).filename() == "k.so"
            : driver() == "nvidia"  ? count_of(read_file(file), ".entry k(") > 0
                                    : fs::path(file).filename() != "index")
            found.insert(file.substr(name.size()));
    return found;
}

// Those that are there after only a load have not been compiled by a launch.
void check_compiles_nothing(const std::string &name, const Strings &sizes, const Variables &cache) {
    Variables variables = cache;
    variables["OCLSHIM_CACHE"] = "readonly";
    const Ended ended = launch({"run"}, sizes, machine(name, variables));
    CHECK_EQ(count_of(ended.out, "7 "), sizes.size());
    CHECK_HAS(ended.err, "1 hit, 0 misses");
    const auto code = code_in(name);
    CHECK(!code.empty());
    // A file that oclshim put back is private, and one that the driver wrote is not.
    if (driver_is("rusticl nvidia"))
        for (const auto &file : code)
            CHECK((fs::status(name + file).permissions() & fs::perms::group_read) == fs::perms::none);
    else
        CHECK(launch({"run"}, {}, machine(name + "-load", variables)).out.empty() &&
              code_in(name + "-load") == code);
}

std::string listed(const std::string &field) {
    return from_json(oclshim(0, {"cache", "list", "--json"}).out, "j[0]['" + field + "']");
}

TEST(new_machine_compiles_nothing_from_a_cache_or_from_its_bundle, CARRYING_DRIVERS) {
    needs_posix("the drivers' caches to be where Linux has them");
    umask(022);
    write_file("k.cl", K);
    CHECK_HAS(launch({"run"}, {"1", "4"}, machine("first")).err, "miss built");
    oclshim(0, {"cache", "wait"}, machine("first"));
    check_compiles_nothing("second", {"4", "1"}, {});

    oclshim(0, {"pack", "cache", "--strip-source", "-o", "app.bundle"});
    const std::string inspected = oclshim(0, {"inspect", "--json", "app.bundle"}).out;
    CHECK_EQ(from_json(inspected, "[len(e['launches']) + e['driver_files'] for e in j['unnamed_entries']]"),
             driver() == "nvidia" ? "[1]" : "[2]");
    CHECK_EQ(count_of(read_file("app.bundle"), fs::current_path().string()), 0);
    fs::remove_all("cache");
    check_compiles_nothing("third", {"1", "4"}, {{"OCLSHIM_CACHE_PATH", fs::absolute("app.bundle")}});
}

TEST(entry_has_the_code_for_small_and_large_grids_of_one_size, "pocl pocl7") {
    needs_posix("the drivers' caches to be where Linux has them");
    write_file("k.cl", K);
    launch({"run", "--record", "recording"}, {"8", "8x70000"}, machine("first"));
    CHECK_EQ(code_in("first").size(), 2);
    check_compiles_nothing("second", {"8", "8x70000"}, {});
    fs::remove_all("cache");
    oclshim(0, {"warm", "recording"}, machine("third"));
    check_compiles_nothing("fourth", {"8", "8x70000"}, {});
}

TEST(recording_gives_a_complete_bundle_on_another_machine, CARRYING_DRIVERS) {
    needs_posix("the drivers' caches to be where Linux has them");
    umask(022);
    write_file("k.cl", K);
    launch({"run", "--record", "recording"}, {"8"}, machine("first"));
    fs::remove_all("cache");
    oclshim(0, {"pack", "recording", "-o", "app.bundle"}, machine("builder"));
    fs::remove_all("cache");
    check_compiles_nothing("customer", {"8"}, {{"OCLSHIM_CACHE_PATH", fs::absolute("app.bundle")}});
}

TEST(entry_gains_the_launches_of_a_later_run_up_to_a_limit, "pocl") {
    needs_posix("the drivers' caches to be where Linux has them");
    write_file("k.cl", K);
    launch({"run"}, {"1"}, machine("first"));
    oclshim(0, {"cache", "wait"});
    CHECK_HAS(launch({"run"}, {"2", "3", "4", "5", "6", "7", "8", "9", "10"}, machine("second")).err,
              "hit disk");
    oclshim(0, {"cache", "wait"});
    CHECK_EQ(count_of(listed("launches"), "'k "), 8);
    CHECK_HAS(listed("launches"), "'k 1-1-1");
    // It is full, so no more is built.
    CHECK_HAS(launch({"run", "--json"}, {"11"}, machine("second")).err, "\"pending_stores\":0");
}

TEST(drivers_files_go_only_where_they_are_missing_and_wanted, "rusticl nvidia") {
    needs_posix("the drivers' caches to be where Linux has them");
    write_file("k.cl", K);
    const Variables off = {{"MESA_SHADER_CACHE_DISABLE", "true"}, {"CUDA_CACHE_DISABLE", "1"}};
    launch({"run"}, {"1"}, machine("first", off));
    oclshim(0, {"cache", "wait"});
    CHECK_EQ(listed("driver_files"), "0");

    // A later run completes it, with none of the other files of that cache.
    write_file("other.cl", "kernel void k(global int *o) { o[0] = V * 3; }\n");
    Process(application({}, "-DV=1", {"other.cl"}), machine("second")).succeed();
    CHECK_HAS(launch({"run"}, {"1"}, machine("second")).err, "hit disk");
    oclshim(0, {"cache", "wait"}, machine("second"));
    CHECK_EQ(listed("driver_files"), driver() == "nvidia" ? "1" : "2");

    launch({"run"}, {"1"}, machine("third"));
    const auto code = code_in("third");
    const std::string kept = "third" + *code.begin();
    const auto written = fs::last_write_time(kept);
    launch({"run"}, {"1"}, machine("third"));
    CHECK(fs::last_write_time(kept) == written);
    for (const auto &file : code)
        fs::remove("third" + file);
    CHECK_EQ(launch({"run"}, {"1"}, machine("third", off)).out, "7 ");
    CHECK(code_in("third").empty());

    // The driver may follow a link out of its cache, and oclshim does not.
    fs::remove_all(fs::path(kept).parent_path());
    fs::create_directory("outside");
    fs::create_directory_symlink(fs::absolute("outside"), fs::path(kept).parent_path());
    umask(022);
    CHECK_EQ(launch({"run"}, {"1"}, machine("third")).out, "7 ");
    for (const auto &file : list_files("outside"))
        CHECK((fs::status(file).permissions() & fs::perms::group_read) != fs::perms::none);
}

TEST(kernel_that_aborts_when_it_is_created_harms_no_door, "rusticl") {
    write_file("k.cl", K + "kernel void unused(global int *o) { printf(\"%s\", o[0] ? \"a\" : \"b\"); }\n");
    CHECK_EQ(run(get(context(), read_file("k.cl"), "-DV=2")), 2);
    CHECK_EQ(launch({"run"}, {"1"}, {}).out, "7 ");
    oclshim(0, {"cache", "wait"});
    CHECK_HAS(launch({"run", "--json"}, {"1"}, {}).err, "\"hits\":1");
    CHECK_EQ(from_json(oclshim(0, {"cache", "stats", "--json"}).out, "j['pending_stores']"), "0");
    oclshim(0, {"pack", "k.cl", "-o", "app.bundle", "--", "-DV=3"});
    const auto bundle = value<oclshim_bundle>(oclshim_bundle_open_file, "app.bundle");
    CHECK_EQ(run(value<oclshim_program>(oclshim_bundle_program, bundle, context(), "k.cl", nullptr, nullptr)),
             3);
}

STEP(create_from_library) {
    printf("%d ",
           run(get(context(), read_file("k.cl"), args.at(0)), args.size() > 1 ? args[1].c_str() : "k"));
}

// As on Mali.
TEST(entry_holds_the_kernels_that_were_created_where_that_compiles_them, "mock") {
    write_file("k.cl", K + "kernel void unused(global int *o) { o[0] = 1; }\n");
    mock::set("MOCK_COMPILES_AT", "create");
    mock::keep_journal();
    for (int round = 0; round < 2; round++) {
        CHECK_EQ(oclshim(0, application({"run", "--"}, "-DV=1", {"k.cl"})).out, "1 ");
        CHECK_EQ(Process::step("create_from_library", {"-DV=2"}).succeed(), "2 ");
        CHECK(mock::details("kernel-compiled") == (Strings{"k", "k"}));
    }
    // A later run that creates another kernel adds that.
    for (int round = 0; round < 2; round++)
        CHECK_EQ(Process::step("create_from_library", {"-DV=2", "unused"}).succeed(), "1 ");
    CHECK(mock::details("kernel-compiled") == (Strings{"k", "k", "unused"}));
    CHECK_EQ(mock::source_builds(), 2);
}

} // namespace machine_code
