// A call wins over a variable, a variable over the default, and a malformed value is reported.
#include "cache.hpp"

static std::string all_settings() {
    return to_string(value<uint32_t>(oclshim_cache_mode)) + " " +
           fs::path(text(oclshim_cache_dir)).lexically_relative(fs::current_path()).string() + " " +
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
    const std::map<std::string, uint64_t> sizes = {{"500M", 500 << 20}, {"2 GiB", 2ull << 30}, {"1.5k", 1536},
                                                   {"3 MB", 3000000},   {"1T", 1ull << 40},    {" 77 ", 77}};
    for (const auto &[written, size] : sizes) {
        mock::set("OCLSHIM_CACHE_SIZE", written);
        CHECK_EQ(value<uint64_t>(oclshim_cache_size_limit), size);
    }
}

TEST(settings_that_are_malformed_are_reported_and_fail_no_build, "mock") {
    const std::map<std::string, Strings> malformed = {
        {"OCLSHIM_CACHE", {"0", "of", "on off"}},
        {"OCLSHIM_CACHE_SIZE", {"lots", "-1", "0", "1,5G", "1e3", "5 Mb/s", "1.2.3", "G", "99999999999T"}},
        {"OCLSHIM_CACHE_WAIT", {"soon", "-1", "nan", "inf", "5s"}}};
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
    CHECK(!fs::exists("cache"));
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
