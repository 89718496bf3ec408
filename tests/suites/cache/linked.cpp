// Programs that are compiled and linked in one call.
#include "cache.hpp"

static oclshim_part part_of(const std::string &content, const char *name) {
    oclshim_part part = {};
    part.size = sizeof part;
    part.source = source(content, name);
    return part;
}

// A kernel with a header in memory, and a library.
static std::string ask_linked(int in_header, int in_library) {
    const oclshim_source header = source("#define H " + to_string(in_header) + "\n", "h.h");
    const oclshim_part inner = part_of("int g(void) { return " + to_string(in_library) + "; }\n", "g.cl");
    oclshim_part parts[2] = {part_of("#include \"h.h\"\nint g(void);\n" + K, "k.cl"), {}};
    parts[0].flags = "-D V=H+g()";
    parts[0].headers = &header, parts[0].header_count = 1;
    parts[1].size = sizeof parts[1];
    OK(oclshim_cache_clear_memory());
    OK(oclshim_cache_reset_counters());
    OK(oclshim_program_get_linked(usual_context(), &inner, 1, "-create-library", nullptr, &parts[1].library));
    const auto program =
        value<oclshim_program>(oclshim_program_get_linked, usual_context(), parts, 2, nullptr, nullptr);
    return account(program) + ", steps: " + to_string(counter(OCLSHIM_COUNTER_MISSES));
}

STEP(ask_linked) { printf("%s", ask_linked(2, 40).c_str()); }

TEST(linked_program_is_cached_whole_and_in_parts, "pocl pocl7 intel nvidia mock " GPU_DRIVERS) {
    CHECK_HAS(Process::step("ask_linked").succeed(), "42 built");
    CHECK_EQ(ask_linked(2, 40), "42 disk, steps: 0");
    // Stored objects lose the names of arguments there, so each new link compiles its parts.
    CHECK_HAS(ask_linked(3, 40), driver() == "intel" ? "43 built" : "43 built, steps: 2");
    CHECK_HAS(ask_linked(3, 50), driver() == "intel" ? "53 built" : "53 built, steps: 3");
}

TEST(linked_program_is_recorded_and_warmed, "pocl mock") {
    const std::string command = project_path("build/stage/bin/oclshim");
    fs::create_directory("recording");
    Process::step("ask_linked", {}, {{"OCLSHIM_RUN_RECORD", "recording"}, {"OCLSHIM_CACHE", "off"}})
        .succeed();
    Process({command, "warm", "recording"}).succeed();
    CHECK_EQ(ask_linked(2, 40), "42 disk, steps: 0");
}

TEST(linked_program_names_the_part_at_fault, "mock") {
    oclshim_program none;
    oclshim_part parts[2] = {part_of("int g(void) { return 1; }\n", "good.cl"),
                             part_of("#error oh\n", "bad.cl")};
    const auto link = [&](size_t count) {
        return oclshim_program_get_linked(usual_context(), parts, count, nullptr, nullptr, &none);
    };
    FAILS(link(2), CL_COMPILE_PROGRAM_FAILURE, "bad.cl:1");
    FAILS(link(0), OCLSHIM_ERROR_INVALID_ARGUMENT, "no parts");
    parts[1].source = {};
    FAILS(link(2), OCLSHIM_ERROR_INVALID_ARGUMENT, "part 1");
    parts[1].library = get(usual_context(), K, "-DV=1");
    FAILS(link(2), OCLSHIM_ERROR_INVALID_ARGUMENT, "-create-library");
    parts[0].size = 8;
    FAILS(link(1), OCLSHIM_ERROR_INVALID_ARGUMENT, "sizeof");
}
