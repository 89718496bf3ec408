// A cache that one user fills for another, as in an image.
#include "cache.hpp"

namespace other_user {

Ended command(Strings arguments) {
    arguments.insert(arguments.begin(), project_path("build/stage/bin/oclshim"));
    return Process(arguments).wait();
}

// Says what a service's user gets, then what the check says.
STEP(ask_as_service) {
    usual_context();
    fs::create_directory("service");
    CHECK(chown("service", 54321, 54321) == 0 && setgid(54321) == 0 && setuid(54321) == 0);
    mock::set("OCLSHIM_CACHE_DIR", "service/cache" + to_string(getpid()));
    mock::set(args.at(0).c_str(), args.at(1));
    mock::set("OCLSHIM_LOG", "stderr");
    printf("%s; ", ask(K, "-DV=9").c_str());
    printf("%s", oclshim_cache_check() == OCLSHIM_OK ? "sound" : oclshim_last_error());
}

TEST(other_user_is_served_by_the_copy_that_the_message_names, "mock") {
    needs_posix("a superuser");
    write_file("probe", "");
    if (chown("probe", 54321, 54321) != 0)
        skip("only the superuser can become another user");
    chmod(".", 0755);
    for (fs::path dir = fs::current_path(); dir != dir.root_path(); dir = dir.parent_path())
        if ((fs::status(dir).permissions() & fs::perms::others_exec) == fs::perms::none)
            skip("another user cannot reach the folder of this case");
    CHECK_EQ(ask(K, "-DV=9"), "9 built");
    // Opening the folders, one after the other, is what people try.
    for (const char *opened : {"service", "cache", "cache/entries"}) {
        chmod(opened, 0755);
        const Ended ended = Process::step("ask_as_service", {"OCLSHIM_CACHE_PATH", "cache"}).wait();
        CHECK_HAS(ended.out, "9 built; cannot ");
        for (const auto &said : {ended.out, ended.err})
            CHECK_HAS(said, "run `oclshim cache export DIR`, and name DIR in OCLSHIM_CACHE_PATH");
    }
    umask(077);
    CHECK_HAS(command({"cache", "export", "opt/app/kernels"}).out, "1 entry copied");
    CHECK_EQ(Process::step("ask_as_service", {"OCLSHIM_CACHE_PATH", "opt/app/kernels"}).succeed(),
             "9 path; sound");
    CHECK_EQ(unsigned(fs::status(only_entry()).permissions()), 0600);
    chmod("cache", 0700);
    CHECK_HAS(Process::step("ask_as_service", {"OCLSHIM_CACHE_DIR", "cache"}).succeed(),
              "oclshim cache export");
}

TEST(other_users_copy_has_every_sound_entry_and_opens_nothing_else, "mock") {
    CHECK_HAS(command({"cache", "export", "copy"}).err, "has no entries");
    CHECK(!fs::exists("copy"));
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    write_file(only_entry(), "damaged");
    CHECK_EQ(ask_elsewhere(K, "-DV=2", {{"OCLSHIM_CACHE_STORE", "background"}}), "2 built");
    CHECK_HAS(command({"cache", "export", "copy"}).out, "1 entry copied");
    CHECK_EQ(ask(K, "-DV=3"), "3 built");
    CHECK_HAS(command({"cache", "export", "copy"}).out, "2 entries copied");
    CHECK_EQ(ask_elsewhere(K, "-DV=2", {{"OCLSHIM_CACHE_DIR", "new"}, {"OCLSHIM_CACHE_PATH", "copy"}}),
             "2 path");

    write_file("mine/thesis.tex", "private");
    CHECK_HAS(command({"cache", "export", "mine"}).err, "is not an empty folder or an earlier copy");
    CHECK_HAS(command({"cache", "export", "mine/thesis.tex"}).err, "is not an empty folder");
    CHECK_HAS(command({"cache", "export", "./cache"}).err, "is the cache itself");
    needs_posix("modes of folders");
    chmod("mine", 0700);
    CHECK_HAS(command({"cache", "export", "mine/copy"}).err, "other users cannot enter");
}

} // namespace other_user
