// The applications, the loaders and the doors, and what a run made of the cache.
#pragma once

#include "mock.hpp"

#include <cstring>
#include <dlfcn.h>

namespace doors {

using namespace harness;
namespace fs = std::filesystem;

inline std::string built(const std::string &name) { return project_path("build/tests/doors/" + name); }
inline std::string command() { return project_path("build/stage/bin/oclshim"); }
inline std::string layer() { return project_path("build/stage/lib/liboclshim.so.1"); }
inline std::string forwarder() { return project_path("build/stage/lib/liboclshim-opencl.so.1"); }
inline std::string drop_in_folder() { return project_path("build/stage/lib/oclshim"); }

// "cuda" runs no layers, "wheel" is ocl-icd 2.3.5, and "khronos" has the older layer interface.
inline std::string folder_of(const std::string &name) {
    if (fs::exists(built("loaders/" + name + ".missing")))
        skip(read_file(built("loaders/" + name + ".missing")));
    // CUDA's loader puts nothing between the folder and a file's name.
    const std::string vendors = getenv("OCL_ICD_VENDORS");
    setenv("OCL_ICD_VENDORS", (fs::path(vendors) / "").c_str(), 1);
    return built("loaders/" + name);
}

inline std::string loader(const std::string &name) { return folder_of(name) + "/libOpenCL.so.1"; }

// A library path with these folders ahead of what the driver needs.
inline std::string path_with(const std::string &folders) {
    return getenv("LD_LIBRARY_PATH") ? folders + ":" + getenv("LD_LIBRARY_PATH") : folders;
}

// See helpers/app.c.
inline Strings app(const std::string &kind, Strings words) {
    words.insert(words.begin(), built("app-" + kind));
    return words;
}

inline Strings joined(Strings first, const Strings &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

// The output, and then a word for each line of the log, such as "7 8 | miss hit".
// Nobody may complain, and a wait for a lock would outlast the case.
inline std::string outcome(const Strings &line, Variables variables = {}) {
    write_file("log", "");
    variables.insert({{"OCLSHIM_LOG", fs::absolute("log")},
                      {"OCLSHIM_CACHE_WAIT", "1000"},
                      {"OCLSHIM_CACHE_STORE", "now"}});
    const Ended ended = Process(line, variables).wait();
    CHECK_EQ(ended.err, "");
    CHECK_EQ(ended.status, 0);
    Process({command(), "cache", "wait"}).succeed();
    std::string text = ended.out + "|";
    std::istringstream log(read_file("log"));
    for (std::string prefix, word, rest; log >> prefix >> word && std::getline(log, rest);)
        text += " " + word;
    return text;
}

// The line builds the program 7, which must be a miss in an empty cache and then a hit.
inline void check_cached(const Strings &line, const Variables &variables = {}) {
    fs::remove_all("cache");
    CHECK_EQ(outcome(line, variables), "7 | miss");
    mock::keep_journal();
    CHECK_EQ(outcome(line, variables), "7 | hit");
    if (driver() == "mock")
        CHECK(mock::source_builds() == 0 && mock::binaries_received() == 1);
}

} // namespace doors
