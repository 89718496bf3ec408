// What the cache's tests share. Most compare an account of one request, such as "7 built",
// "7 disk" or "7 bypass time-macro": the value that the kernel wrote, and how the program was got.
#pragma once

#include <mock.hpp>
#include <shim.hpp>

#include <csignal>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace fs = std::filesystem;
using namespace harness;
using namespace shim;
using std::to_string;

// K, with its value from a header.
inline const std::string INCLUDING = "#include \"v.h\"\n" + K;

inline std::string define_v(int value) { return "#define V " + to_string(value) + "\n"; }
inline std::string flag_v(int value) { return "-DV=" + to_string(value); }

inline oclshim_context usual_context() {
    static const oclshim_context made = context();
    return made;
}

inline std::string account(oclshim_program program) {
    const char *origins[] = {"caller", "built", "memory", "disk", "path"};
    const auto reason = value<uint32_t>(oclshim_program_bypass_reason, program);
    const int result = run(program);
    if (origin(program) == OCLSHIM_ORIGIN_BUILT)
        wait_for_stores();
    return to_string(result) + " " +
           (reason ? "bypass " + text(oclshim_cache_bypass_name, reason) : origins[origin(program)]);
}

// Its account says "shared" if the context had the program already.
inline std::string ask(const std::string &content, const std::string &flags = "", uint64_t bits = 0) {
    const uint64_t hits = counter(OCLSHIM_COUNTER_MEMORY_HITS);
    const auto program = get(usual_context(), content, flags, bits);
    const bool shared = !bits && counter(OCLSHIM_COUNTER_MEMORY_HITS) > hits;
    const std::string result = shared ? to_string(run(program)) + " shared" : account(program);
    OK(oclshim_program_release(program));
    return result;
}

// As a new process would ask, but without the cost of starting a driver.
inline std::string ask_afresh(const std::string &content, const std::string &flags = "") {
    OK(oclshim_cache_clear_memory());
    return ask(content, flags);
}

STEP(ask) { printf("%s", ask(args.at(0), args.at(1)).c_str()); }

inline Process start_asking(const std::string &content, const std::string &flags,
                            const Variables &variables = {}) {
    return Process::step("ask", {content, flags}, variables);
}

inline std::string ask_elsewhere(const std::string &content, const std::string &flags,
                                 const Variables &variables = {}) {
    return start_asking(content, flags, variables).succeed();
}

// The status of a request that should fail.
inline oclshim_status try_get(const std::string &content, const std::string &flags = "") {
    oclshim_program program;
    return oclshim_program_get(usual_context(), source(content), flags.c_str(), nullptr, &program);
}

inline std::string bypass_message(const std::string &content, const std::string &flags = "") {
    return text(oclshim_program_bypass_message, get(usual_context(), content, flags));
}

inline Strings entries(const std::string &cache = "cache") { return list_files(cache + "/entries"); }

inline std::string only_entry() {
    CHECK_EQ(entries().size(), 1);
    return entries()[0];
}

// Locks and temporary files.
inline Strings strays(const std::string &cache = "cache") {
    Strings found;
    for (const auto &file : list_files(cache + "/work"))
        if (fs::path(file).filename() != "oclshim.total")
            found.push_back(file);
    return found;
}

// Every file under a folder, with its time and contents.
inline std::string snapshot(const std::string &folder) {
    std::string all;
    for (const auto &file : list_files(folder))
        all += file + to_string(fs::last_write_time(file).time_since_epoch().count()) + read_file(file);
    return all;
}

// Adds what interpose.c needs.
inline Variables interposed(Variables variables = {}) {
    needs_posix("LD_PRELOAD");
    variables["LD_PRELOAD"] = project_path("build/tests/cache/interpose.so");
    return variables;
}
