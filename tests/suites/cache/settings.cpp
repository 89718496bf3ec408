// A call wins over a variable, a variable over the default, and a malformed value is reported.
#include "cache.hpp"

#include <algorithm>

static std::string all_settings() {
    return to_string(value<uint32_t>(oclshim_cache_mode)) + " " +
           fs::path(text(oclshim_cache_dir)).lexically_relative(fs::current_path()).generic_string() + " " +
           to_string(value<uint64_t>(oclshim_cache_size_limit)) + " [" + text(oclshim_cache_search_path) +
           "] " + to_string(value<int64_t>(oclshim_cache_wait_limit)) + " [" + text(oclshim_cache_log) + "]";
}

TEST(settings_come_from_calls_then_variables_then_defaults, "none") {
    unsetenv("OCLSHIM_CACHE_DIR");
    CHECK_EQ(all_settings(), "1 home/.cache/oclshim 1073741824 [] 20000 []");
    const Variables variables = {{"OCLSHIM_CACHE", " ReadOnly\r"}, {"OCLSHIM_CACHE_DIR", "named"},
                                 {"OCLSHIM_CACHE_SIZE", "2k"},     {"OCLSHIM_CACHE_PATH", "a:b"},
                                 {"OCLSHIM_CACHE_WAIT", "1.5"},    {"OCLSHIM_LOG", "stderr"}};
    for (const auto &[name, setting] : variables)
        mock::set(name.c_str(), setting);
    const std::string from_variables = "2 named 2048 [a:b] 1500 [stderr]";
    CHECK_EQ(all_settings(), from_variables);

    for (const auto status : {oclshim_cache_set_mode(OCLSHIM_CACHE_OFF), oclshim_cache_set_dir("called"),
                              oclshim_cache_set_size_limit(5), oclshim_cache_set_search_path(""),
                              oclshim_cache_set_wait_limit(0), oclshim_cache_set_log("")})
        OK(status);
    CHECK_EQ(all_settings(), "3 called 5 [] 0 []");
    for (const auto status : {oclshim_cache_set_mode(OCLSHIM_CACHE_DEFAULT), oclshim_cache_set_dir(nullptr),
                              oclshim_cache_set_size_limit(0), oclshim_cache_set_search_path(nullptr),
                              oclshim_cache_set_wait_limit(-1), oclshim_cache_set_log(nullptr)})
        OK(status);
    CHECK_EQ(all_settings(), from_variables);
}

TEST(settings_take_sizes_as_people_write_them, "none") {
    const std::map<std::string, uint64_t> sizes = {
        {"500M", 500 << 20}, {"2 GiB", 2ull << 30}, {"1.5k", 1536},      {"3 MB", 3000000},
        {"1T", 1ull << 40},  {" 77 ", 77},          {"2Gi", 2ull << 30}, {"\"512mi\"\r", 512 << 20}};
    for (const auto &[written, size] : sizes) {
        mock::set("OCLSHIM_CACHE_SIZE", written);
        CHECK_EQ(value<uint64_t>(oclshim_cache_size_limit), size);
    }
}

TEST(settings_take_modes_and_times_as_people_write_them, "none") {
    const std::map<uint32_t, Strings> modes = {
        {OCLSHIM_CACHE_ON, {"1", "true", "Yes", "ON\r", "enabled", "\"\"", " \r"}},
        {OCLSHIM_CACHE_OFF, {"0", "FALSE", "no", "'off'", " \"Off\" \r"}},
        {OCLSHIM_CACHE_READONLY, {"read-only", "READ_ONLY", "ro"}}};
    for (const auto &[mode, spellings] : modes) {
        for (const auto &written : spellings) {
            mock::set("OCLSHIM_CACHE", written);
            CHECK_EQ(value<uint32_t>(oclshim_cache_mode), mode);
        }
    }
    const std::map<std::string, int64_t> times = {{"30s", 30000},        {"500ms", 500},   {"2m", 120000},
                                                  {"'2 Min'\r", 120000}, {"1m30s", 90000}, {"0.5H", 1800000},
                                                  {"1e1", 10000},        {"0", 0},         {"1d", 86400000}};
    for (const auto &[written, milliseconds] : times) {
        mock::set("OCLSHIM_CACHE_WAIT", written);
        CHECK_EQ(value<int64_t>(oclshim_cache_wait_limit), milliseconds);
    }
}

TEST(settings_take_paths_as_people_write_them, "mock") {
    const std::string home = getenv("HOME"), here = fs::current_path().string();
    fs::create_directory("$REAL");
    const Variables folders = {
        {"~/oc", home + "/oc"}, {" \"~/my oc\"\r", home + "/my oc"}, {"plain\r", here + "/plain"},
        {"./~", here + "/~"},   {"a~/50%/c$", here + "/a~/50%/c$"},  {here + "/$REAL/x", here + "/$REAL/x"}};
    for (const auto &[written, folder] : folders) {
        mock::set("OCLSHIM_CACHE_DIR", written);
        CHECK_EQ(text(oclshim_cache_dir), fs::path(folder.c_str()).make_preferred().string());
    }
    CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"OCLSHIM_CACHE_DIR", "~/shipped"}}), "1 built");
    CHECK_EQ(entries("home/shipped").size(), 1);
    for (std::string written : {"\"a:~/shipped\"\r", "'a':'~/shipped'", "a : ~/shipped : "}) {
        std::replace(written.begin(), written.end(), ':', LIST_SEPARATOR[0]);
        mock::set("OCLSHIM_CACHE_PATH", written);
        CHECK_EQ(text(oclshim_cache_search_path),
                 "a" + LIST_SEPARATOR + (fs::path(home) / "shipped").string());
    }
    CHECK_EQ(ask(K, "-DV=1"), "1 path");
    CHECK(!fs::exists("~"));
}

TEST(settings_take_the_worker_below_the_home_folder, "mock") {
    needs_posix("a link to a command");
    fs::create_symlink(project_path("build/stage/bin/oclshim"), "home/worker");
    mock::set("OCLSHIM_WORKER", "'~/worker'");
    const oclshim_source sources[] = {source(K), source(K)};
    const char *flags[] = {"-DV=1", "-DV=2"};
    const auto batch = value<oclshim_batch>(oclshim_batch_build, usual_context(), sources, flags, 2, nullptr);
    CHECK_EQ(text(oclshim_batch_fallback_message, batch), "");
}

TEST(settings_that_are_malformed_are_reported_and_fail_no_build, "mock") {
    const std::map<std::string, Strings> malformed = {
        {"OCLSHIM_CACHE", {"2", "of", "on off", "\"on"}},
        {"OCLSHIM_CACHE_SIZE", {"lots", "-1", "0", "1,5G", "1e3", "5 Mb/s", "1.2.3", "G", "99999999999T"}},
        {"OCLSHIM_CACHE_WAIT", {"soon", "-1", "nan", "inf", "5x", "s", "1,5s", "1m30", "-1s"}},
        {"OCLSHIM_CACHE_STORE", {"later", "1"}},
        {"OCLSHIM_CACHE_STORE_TIMEOUT", {"never", "0"}},
        {"OCLSHIM_CACHE_PATH", {"a" + LIST_SEPARATOR + "~user/x", "$HOME/x", "s3://bucket/x"}},
        {"OCLSHIM_CACHE_DIR",
         {"~user/x", "$HOME/x", "${HOME}/x", "%X%", "%h/x", "a/$USER/x", "a/b-${user}", "a/%X%", "\"~/x",
          "off", "1", "readonly", "default", "s3://bucket/x", "file:///x", "a/$user/x", "a/$(whoami)"}}};
    const auto names = [] { return std::distance(fs::directory_iterator("."), {}); };
    usual_context();
    const auto before = names();
    for (const auto &[name, settings] : malformed) {
        for (const auto &setting : settings) {
            mock::set(name.c_str(), setting);
            const std::string message = name + " is `" + setting + "`, and should be ";
            uint32_t mode;
            FAILS(oclshim_cache_check(), OCLSHIM_ERROR_INVALID_SETTING, message);
            FAILS(oclshim_cache_mode(&mode), OCLSHIM_ERROR_INVALID_SETTING, message);
            CHECK_EQ(ask(K, "-DV=1"), "1 bypass invalid-setting");
            CHECK_HAS(bypass_message(K, "-DV=1"), message);
        }
        unsetenv(name.c_str());
    }
    CHECK_EQ(names(), before);
    CHECK(!fs::exists("home/.cache/oclshim"));
    mock::set("OCLSHIM_CACHE_SIZE", "lots");
    OK(oclshim_cache_set_size_limit(UINT64_MAX));
    OK(oclshim_cache_set_wait_limit(INT64_MAX));
    OK(oclshim_cache_check());
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
}

TEST(settings_act_on_the_next_request, "mock") {
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    mock::set("OCLSHIM_CACHE", "off");
    CHECK_EQ(ask(K, "-DV=1"), "1 bypass disabled");
    CHECK_EQ(ask(K, "-DV=1"), "1 bypass disabled");
    OK(oclshim_cache_set_mode(OCLSHIM_CACHE_ON));
    CHECK_EQ(ask(K, "-DV=1"), "1 shared");
    // Memory does not keep a new folder from being filled, and the folder stays where it was named.
    OK(oclshim_cache_set_dir("second"));
    fs::current_path("home");
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    CHECK_EQ(entries("../second").size(), 1);
}
