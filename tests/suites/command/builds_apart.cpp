// Two builds never share files in PoCL's cache, and nothing that lies there gets into what is stored.
#include "command.hpp"

namespace builds_apart {

using namespace command;
using namespace shim;

const char *WITH_VARIABLES = "-cl-std=CL3.0";

// Its kernel writes the number of variables that have their initial values.
std::string with_variables(const std::string &prefix, int count) {
    std::string variables, sum = "0";
    for (int index = 0; index < count; index++) {
        const std::string name = prefix + std::to_string(index), number = std::to_string(index + 1);
        variables += "global int " + name + " = " + number + ";\n";
        sum += " + (" + name + "++ == " + number + ")";
    }
    return variables + "kernel void k(global int *o) { o[0] = " + sum + "; }\n";
}

// PoCL 7.1 lays the variables out by their addresses in the compiler, which an earlier build changes.
STEP(build_after_another) {
    const auto owner = value<cl_context>(oclshim_context_native, context());
    for (const std::string &source : {with_variables("h", 9), read_file("k.cl")}) {
        const char *text = source.c_str();
        const cl_program program = clCreateProgramWithSource(owner, 1, &text, nullptr, nullptr);
        OK(clBuildProgram(program, 0, nullptr, WITH_VARIABLES, nullptr, nullptr));
        OK(clReleaseProgram(program));
    }
}

TEST(hit_keeps_a_programs_variables_in_order_and_leaves_plain_runs_right, "pocl7") {
    write_file("k.cl", with_variables("g", 12));
    oclshim(0, {"run", "--", project_path("build/tests/command/command"), "--step", "build_after_another"});
    oclshim(0, {"cache", "wait"});
    for (int round = 0; round < 2; round++) {
        const Ended warm = oclshim(0, application({"run", "--"}, WITH_VARIABLES, {"k.cl"}));
        CHECK_EQ(warm.out, "12 ");
        CHECK_HAS(warm.err, "1 hit");
        CHECK_EQ(Process(application({}, WITH_VARIABLES, {"k.cl"})).succeed(), "12 ");
        oclshim(0, {"cache", "wait"});
    }
}

TEST(writing_a_program_leaves_its_variables_their_values, "pocl7") {
    const auto owner = context();
    const auto program = get(owner, with_variables("g", 12), WITH_VARIABLES);
    const std::string blob = bytes(oclshim_program_write, program);
    CHECK_EQ(run(program), 12);
    const auto read = value<oclshim_program>(oclshim_program_read, owner, blob.data(), blob.size(),
                                             WITH_VARIABLES, nullptr);
    CHECK_EQ(run(read), 12);
}

STEP(write_a_hit) {
    const auto owner = context();
    const auto hit = get(owner, with_variables("g", 12), WITH_VARIABLES);
    CHECK_EQ(origin(hit), OCLSHIM_ORIGIN_DISK);
    const std::string blob = bytes(oclshim_program_write, hit);
    const auto read = value<oclshim_program>(oclshim_program_read, owner, blob.data(), blob.size(),
                                             WITH_VARIABLES, nullptr);
    CHECK(bytes(oclshim_program_write, read) == blob);
    for (const auto &file : list_files(getenv("XDG_CACHE_HOME")))
        CHECK(fs::path(file).filename() != "k.so");
    CHECK_EQ(run(hit), 12);
}

TEST(writing_a_loaded_program_compiles_nothing, "pocl7") {
    write_file("k.cl", with_variables("g", 12));
    oclshim(0, {"build", "k.cl", "--", WITH_VARIABLES});
    Process::step("write_a_hit").succeed();
}

STEP(write_blob) {
    write_file("k.blob", bytes(oclshim_program_write, get(context(), read_file("k.cl"), "-DV=5")));
}

STEP(read_blob) {
    const std::string blob = read_file("k.blob");
    printf("%d", run(value<oclshim_program>(oclshim_program_read, context(), blob.data(), blob.size(),
                                            "-DV=5", nullptr)));
}

TEST(hit_repairs_the_files_that_an_earlier_hit_unpacked, "pocl pocl7") {
    needs_posix("the driver's cache to be where Linux has it");
    write_file("k.cl", K);
    const auto run = [] { return oclshim(0, application({"run", "--"}, "-DV=5", {"k.cl"})); };
    run();
    oclshim(0, {"cache", "wait"});
    CHECK_HAS(run().err, "1 hit");
    const std::string unpacked = getenv("XDG_CACHE_HOME") + std::string("/pocl/kcache/oclshim");
    std::string cut;
    for (const auto &file : list_files(unpacked))
        fs::resize_file(file, fs::file_size(file) / 3), cut += file + "\n";
    CHECK_HAS(cut, "/program.bc\n");
    CHECK_HAS(cut, "-smallgrid/k.so\n");
    const Ended again = run();
    CHECK_EQ(again.out, "5 ");
    CHECK_HAS(again.err, "1 hit");

    for (const auto &file : list_files(unpacked))
        write_file(file, std::string(fs::file_size(file), '\0'));
    const Ended after_zeroes = run();
    CHECK_EQ(after_zeroes.out, "5 ");
    CHECK_HAS(after_zeroes.err, "1 hit");
}

TEST(damage_in_the_drivers_cache_is_not_shipped, "pocl pocl7") {
    needs_posix("the driver's cache to be where Linux has it");
    write_file("k.cl", K);
    // With the flags as oclshim spells them, so that PoCL gives its build the same folder.
    CHECK_EQ(Process(application({}, "-D V=5", {"k.cl"})).succeed(), "5 ");
    size_t cut = 0;
    for (const auto &file : list_files(getenv("XDG_CACHE_HOME")))
        if (fs::path(file).filename() == "k.so")
            fs::resize_file(file, 4096), cut++;
    CHECK(cut > 0);
    oclshim(0, {"pack", "k.cl", "-o", "app.bundle", "--", "-DV=5"});
    Process::step("write_blob", {}, {{"OCLSHIM_CACHE", "off"}}).succeed();

    fs::remove_all("cache");
    Variables clean = {{"XDG_CACHE_HOME", fs::absolute("clean")}, {"OCLSHIM_CACHE_PATH", "app.bundle"}};
    const Ended shipped = oclshim(0, application({"run", "--"}, "-DV=5", {"k.cl"}), clean);
    CHECK_EQ(shipped.out, "5 ");
    CHECK_HAS(shipped.err, "1 hit");
    clean["XDG_CACHE_HOME"] = fs::absolute("also-clean");
    CHECK_EQ(Process::step("read_blob", {}, clean).succeed(), "5");
}

} // namespace builds_apart
