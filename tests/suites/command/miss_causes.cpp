// The causes of misses, in the summary of `run` and the report of `build`.
#include "command.hpp"

namespace miss_causes {

using namespace command;

// What the application printed, then the summary.
std::string run_once(const std::string &flags, const Strings &files, const std::string &option = "--") {
    const Ended ended = oclshim(0, application({"run", option}, flags, files));
    oclshim(0, {"cache", "wait"});
    return ended.out + ended.err;
}

TEST(summary_is_of_hits_in_a_second_copy_and_then_names_the_edited_header, "mock pocl rusticl") {
    for (const std::string copy : {"first", "second"}) {
        write_file(copy + "/common.h", "#define V 4\n");
        for (const std::string name : {"blur", "sharpen"})
            write_file(copy + "/" + name + ".cl",
                       "#include \"common.h\"\nkernel void " + name + "(global int *o) { o[0] = 0; }\n" + K);
    }
    const auto run_from = [](const std::string &copy) {
        return run_once("-I" + fs::absolute(copy).string(), {copy + "/blur.cl", copy + "/sharpen.cl"});
    };
    CHECK_HAS(run_from("first"), "4 4 oclshim: 0 hits, 2 misses");
    CHECK_HAS(run_from("second"), "4 4 oclshim: 2 hits, 0 misses");
    write_file("second/common.h", "#define V 5\n");
    CHECK_HAS(
        run_from("second"),
        "5 5 oclshim: 0 hits, 2 misses, 0 bypasses\n"
        "oclshim:   2 misses (header: the header `common.h` changed): kernel `blur`, kernel `sharpen`\n");
}

TEST(summary_points_out_a_source_that_changes_on_every_run, "mock") {
    const auto run_at = [](int time) {
        write_file("k.cl", "// Generated at " + std::to_string(time) + "\n" + K);
        return run_once("-DV=1", {"k.cl"});
    };
    CHECK_HAS(run_at(1), "1 miss (new: ");
    CHECK_HAS(run_at(2), "1 miss (source: the source changed): kernel `k`");
    CHECK_HAS(run_at(3), "1 miss (changing-source: its source was different in each of the last 3 runs");
    CHECK_HAS(run_at(4), "the last 4 runs");
    // A source that was hit has only been edited.
    CHECK_HAS(run_at(4), "1 hit, 0 misses");
    CHECK_HAS(run_at(5), "1 miss (source: ");
}

TEST(summary_and_json_and_log_give_the_same_cause, "mock") {
    write_file("k.cl", K);
    mock::set("OCLSHIM_LOG", "log");
    run_once("-DV=1", {"k.cl"});
    const std::string message = "the flag `-D V` changed";
    CHECK_HAS(run_once("-DV=2", {"k.cl"}), "(flags: " + message + ")");
    CHECK_EQ(
        from_json(run_once("-DV=3", {"k.cl"}, "--json").substr(2), "*j['miss_causes'][0].values(), sep='|'"),
        "flags|" + message + "|1|['kernel `k`']");
    const std::string built = oclshim(0, {"build", "--json", "k.cl", "--", "-DV=4"}).out;
    CHECK_HAS(built, "\"miss_cause\": \"flags\"");
    CHECK_HAS(built, "\"miss_message\": \"" + message);
    CHECK_EQ(count_of(read_file("log"), "(flags: " + message + ")\n"), 3);
}

} // namespace miss_causes
