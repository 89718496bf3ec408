// OCLSHIM_LOG: one line for each request, and otherwise silence.
#include "cache.hpp"

// Each time becomes "T".
static std::string without_times(std::string log) {
    for (size_t end = 0; (end = log.find(" ms ", end)) != std::string::npos; end += 4) {
        const size_t start = log.rfind(' ', end - 1) + 1;
        CHECK(std::stod(log.substr(start, end - start)) >= 0);
        log.replace(start, end - start, "T");
        end = start + 1;
    }
    return log;
}

TEST(log_has_a_line_for_each_request, "mock") {
    write_file("log", "earlier\n");
    mock::set("OCLSHIM_LOG", "log");
    for (int round = 0; round < 3; round++)
        ask(K, "-DV=1");
    ask_afresh(K, "-DV=1");
    ask(K, "-DV=1 -DT=__TIME__");
    FAILS(try_get("#error no\n"), CL_BUILD_PROGRAM_FAILURE, "");
    CHECK_EQ(without_times(read_file("log")),
             "earlier\n"
             "oclshim: miss built T ms <source> `-D V=1` (new: the cache knows no program like it)\n"
             "oclshim: hit memory T ms <source> `-D V=1`\n"
             "oclshim: hit memory T ms <source> `-D V=1`\n"
             "oclshim: hit disk T ms <source> `-D V=1`\n"
             "oclshim: bypass time-macro T ms <source> `-D T=__TIME__ -D V=1` "
             "(the program depends on the time of its build: `__TIME__` in the flags)\n"
             "oclshim: miss failed T ms <source> (new: the cache knows no program like it)\n");
}

TEST(log_goes_to_stderr_only_if_asked, "mock") {
    const Ended logged = start_asking(K, "-DV=1", {{"OCLSHIM_LOG", "stderr"}}).wait();
    CHECK_EQ(without_times(logged.err),
             "oclshim: miss built T ms <source> `-D V=1` (new: the cache knows no program like it)\n");
    write_file(only_entry(), "damaged");
    for (const Variables &variables : {Variables{}, Variables{{"OCLSHIM_CACHE", "malformed"}}}) {
        const Ended silent = start_asking(K, "-DV=1", variables).wait();
        CHECK_EQ(silent.err + silent.out.substr(0, 3), "1 b");
    }
}

TEST(log_takes_words_for_what_they_look_like, "mock") {
    const auto logged = [](const std::string &setting) {
        const Ended ended = start_asking(K, "-DV=1", {{"OCLSHIM_LOG", setting}}).wait();
        CHECK_EQ(ended.out, "1 disk");
        CHECK(!fs::exists(setting));
        return without_times(ended.err);
    };
    ask(K, "-DV=1");
    const std::string line = "oclshim: hit disk T ms <source> `-D V=1`\n";
    for (const char *on : {"1", "2", "True", "STDERR", "\"stderr\"\r", "debug", "err"})
        CHECK_EQ(logged(on), line);
    for (const char *off : {"0", "off", "FALSE", "none"})
        CHECK_EQ(logged(off), "");
    for (const std::string unclear : {"stdout", "out", "file", "-", "$HOME", "~user", "%X%"}) {
        const std::string message = "OCLSHIM_LOG is `" + unclear + "`, and should be ", err = logged(unclear);
        CHECK_HAS(err, message);
        CHECK_HAS(err, line);
        OK(oclshim_cache_set_log(unclear.c_str()));
        FAILS(oclshim_cache_check(), OCLSHIM_ERROR_INVALID_SETTING, message);
    }
    const Variables files = {{"~/log", "home/log"}, {"'my log'\r", "my log"}, {" ./debug", "debug"}};
    for (const auto &[written, file] : files) {
        CHECK_EQ(logged(written), "");
        CHECK_EQ(without_times(read_file(file)), line);
    }
}

TEST(log_starts_with_a_program_that_is_in_memory, "mock") {
    ask(K, "-DV=1");
    OK(oclshim_cache_set_log("log"));
    ask(K, "-DV=1");
    CHECK_HAS(read_file("log"), "hit memory");
}

TEST(log_lines_stay_whole, "mock") {
    OK(oclshim_cache_set_log("log"));
    const auto named = source(K, "a\noclshim: forged");
    in_threads(8, [&](int) {
        for (int number = 0; number < 50; number++)
            value<oclshim_program>(oclshim_program_get, usual_context(), named, flag_v(number).c_str(),
                                   nullptr);
    });
    const std::string log = "\n" + read_file("log");
    CHECK_EQ(count_of(log, "\n"), 401);
    CHECK_EQ(count_of(log, "\noclshim: hit memory "), 350);
    CHECK_EQ(count_of(log, " ms a\\noclshim: forged `-D V="), 400);
}

TEST(log_that_cannot_be_written_fails_no_build, "mock") {
    CHECK_EQ(mkfifo("unread-pipe", 0600), 0);
    for (const char *destination : {"missing/log", "home", "unread-pipe"}) {
        OK(oclshim_cache_set_log(destination));
        CHECK_HAS(ask(K, "-DV=1"), "1 ");
        FAILS(oclshim_cache_check(), OCLSHIM_ERROR_IO, "cannot write the log " + std::string(destination));
    }
}
