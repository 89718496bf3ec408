// A folder whose file system gives no locks.
#include "cache.hpp"

namespace no_flock {

Variables lockless(Variables variables = {}) {
    variables.emplace("TEST_FLOCK_ERROR", to_string(ENOLCK));
    return interposed(variables);
}

TEST(no_flock_still_gives_a_cache, "mock rusticl") {
    for (const int error : {ENOLCK, ENOSYS, EOPNOTSUPP}) {
        const Variables variables = lockless({{"TEST_FLOCK_ERROR", to_string(error)}});
        CHECK_EQ(ask_elsewhere(K, flag_v(error), variables), to_string(error) + " built");
        CHECK_EQ(ask_elsewhere(K, flag_v(error), variables), to_string(error) + " disk");
        CHECK(strays().empty());
    }
    CHECK_HAS(Process({project_path("build/stage/bin/oclshim"), "cache", "clear"}, lockless()).succeed(),
              "3 entries removed");
}

TEST(no_flock_has_a_crowd_compile_once, "mock") {
    mock::keep_journal();
    const std::string content = "#pragma mock pause gate\n" + K;
    std::vector<Process> crowd;
    while (crowd.size() < 4)
        crowd.push_back(start_asking(content, "-DV=9", lockless()));
    mock::wait_for_pause("gate");
    mock::resume("gate");
    for (auto &process : crowd)
        CHECK_HAS(process.succeed(), "9 ");
    CHECK_EQ(mock::source_builds(), 1);
    CHECK(strays().empty());
}

TEST(no_flock_is_not_blocked_by_a_killed_builder, "mock") {
    for (const bool is_on_this_machine : {true, false}) {
        const std::string gate = "gate" + to_string(is_on_this_machine);
        const std::string content = "#pragma mock pause " + gate + "\n" + K;
        auto builder = start_asking(content, "-DV=9", lockless());
        mock::wait_for_pause(gate);
        kill(builder.pid, SIGKILL);
        builder.wait();
        mock::resume(gate);
        CHECK_EQ(strays().size(), 2);
        if (!is_on_this_machine)
            write_file(strays()[1], "1\nanother machine\n");
        const Variables patient = lockless({{"OCLSHIM_CACHE_WAIT", is_on_this_machine ? "10000" : "1.5"}});
        CHECK_EQ(ask_elsewhere(content, "-DV=9", patient), "9 built");
        CHECK_EQ(ask_elsewhere(content, "-DV=9", patient), "9 disk");
        CHECK(strays().empty());
    }
}

TEST(no_flock_stores_in_the_background, "mock pocl") {
    const Variables variables = lockless({{"OCLSHIM_CACHE_STORE", "background"}});
    CHECK_EQ(ask_elsewhere(K, "-DV=9", variables), "9 built");
    Process({project_path("build/stage/bin/oclshim"), "cache", "wait"}, variables).succeed();
    CHECK_EQ(ask_elsewhere(K, "-DV=9", variables), "9 disk");
}

} // namespace no_flock
