// The cache folder: whose it is, and what happens when it cannot be used.
#include "cache.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>

static unsigned mode_of(const std::string &path) { return unsigned(fs::status(path).permissions()); }

TEST(folder_is_private_and_tagged, "mock " GPU_DRIVERS) {
    umask(0);
    CHECK_EQ(ask(K, "-DV=9"), "9 built");
    for (const char *folder : {"cache", "cache/entries", "cache/work"})
        CHECK_EQ(mode_of(folder), 0700);
    CHECK_EQ(mode_of(only_entry()), 0600);
    CHECK_EQ(read_file("cache/CACHEDIR.TAG").substr(0, 43), "Signature: 8a477f597d28d172789f06886806bc55");
    CHECK_EQ(ask_afresh(K, "-DV=9"), "9 disk");
}

TEST(folder_with_the_users_files_stays_in_backups, "mock") {
    write_file("cache/thesis.tex", "mine");
    CHECK_EQ(ask(K, "-DV=9"), "9 built");
    CHECK(!fs::exists("cache/CACHEDIR.TAG"));
    CHECK(fs::exists("cache/entries/CACHEDIR.TAG"));
}

TEST(folder_is_in_the_users_cache_by_default, "mock") {
    const std::string odd =
        fs::absolute("my caf").string() + per_system("\xC3\xA9 \xE9$(x)", "\xC3\xA9 \xE6\x97\xA5%x%");
    const std::string variable = per_system("XDG_CACHE_HOME", "LOCALAPPDATA");
    CHECK_EQ(ask_elsewhere(K, "-DV=9", {{"OCLSHIM_CACHE_DIR", ""}, {variable, odd}}), "9 built");
    CHECK_EQ(entries(odd + "/oclshim").size(), 1);
    // Without its variable, Windows names a folder outside this case's.
    if (ON_WINDOWS)
        return;
    CHECK_EQ(ask_elsewhere(K, "-DV=9", {{"OCLSHIM_CACHE_DIR", ""}, {variable, ""}}), "9 built");
    CHECK_EQ(entries("home/.cache/oclshim").size(), 1);
}

TEST(folder_is_not_needed_without_a_home, "mock") {
    // A user without an account, or the system's list of users would supply a real home.
    const auto in_use = usual_context();
    if (setuid(54321) != 0)
        skip("only the superuser can become a user without a home");
    for (const char *variable : {"OCLSHIM_CACHE_DIR", "XDG_CACHE_HOME", "HOME"})
        unsetenv(variable);
    CHECK_EQ(account(get(in_use, K, "-DV=9")), "9 bypass unusable-dir");
    CHECK_HAS(bypass_message(K, "-DV=9"), "there is no home folder; set OCLSHIM_CACHE_DIR");
    // What service accounts are given instead.
    for (const char *home : {"/nonexistent", "/", "~"}) {
        mock::set("HOME", home);
        CHECK(oclshim_cache_check() != OCLSHIM_OK);
        CHECK_HAS(oclshim_last_error(), "; set OCLSHIM_CACHE_DIR to a folder that this user can write");
    }
}

static void check_unusable(const std::string &why) {
    CHECK_EQ(ask_afresh(K, "-DV=9"), "9 bypass unusable-dir");
    CHECK_HAS(bypass_message(K, "-DV=9"), why);
    CHECK(oclshim_cache_check() != OCLSHIM_OK);
    CHECK_HAS(oclshim_last_error(), why);
    CHECK_EQ(ask(K, "-DV=9"), "9 shared");
}

TEST(folder_that_is_a_file_is_left_alone, "mock") {
    write_file("cache", "mine");
    check_unusable("not a directory");
    OK(oclshim_cache_set_dir("cache/below"));
    check_unusable(per_system("Not a directory", "already exists"));
    CHECK_EQ(read_file("cache"), "mine");
}

TEST(folder_that_others_can_write_is_not_used, "mock") {
    mock::keep_journal();
    CHECK_EQ(ask(K, "-DV=9"), "9 built");
    for (const char *folder : {"cache", "cache/entries"}) {
        chmod(folder, 01777);
        const std::string before = snapshot("cache");
        check_unusable(folder + std::string(" can be written by other users"));
        CHECK(snapshot("cache") == before);
        chmod(folder, 0700);
    }
    chmod(only_entry().c_str(), 0666);
    CHECK_EQ(ask_afresh(K, "-DV=9"), "9 built");
    CHECK_EQ(mode_of(only_entry()), 0600);
    CHECK_EQ(mock::binaries_received(), 0);
}

TEST(folder_of_another_user_is_used_only_if_named_as_shipped, "mock") {
    mock::keep_journal();
    CHECK_EQ(ask(K, "-DV=9"), "9 built");
    if (chown("cache", 54321, 54321) != 0)
        skip("only the superuser can give a folder away");
    check_unusable("belongs to another user");
    CHECK_EQ(chown("cache", 0, 54321), 0);
    chmod("cache", 0770);
    check_unusable("can be written by other users");
    CHECK_EQ(mock::binaries_received(), 0);

    Process({"chown", "-R", "54321", "cache"}).succeed();
    chmod("cache", 0755);
    OK(oclshim_cache_set_dir("own"));
    OK(oclshim_cache_set_search_path("cache"));
    CHECK_EQ(ask_afresh(K, "-DV=9"), "9 path");
}

TEST(folder_of_pocl_is_not_made_in_a_users_home_by_the_command, "pocl") {
    needs_posix("a superuser");
    fs::create_directory("user");
    if (chown("user", 54321, 54321) != 0)
        skip("only the superuser can give a folder away");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("POCL_CACHE_DIR");
    mock::set("HOME", fs::absolute("user"));
    CHECK_HAS(Process({project_path("build/stage/bin/oclshim"), "flags"}).succeed(), "prefix: ");
    CHECK(fs::is_empty("user"));
}

TEST(folder_in_a_users_home_is_left_alone_by_the_superuser, "mock") {
    mock::keep_journal();
    CHECK_EQ(ask(K, "-DV=9"), "9 built");
    if (chown("home", 54321, 54321) != 0)
        skip("only the superuser can give a folder away");
    const auto check_left_alone = [] {
        const auto listing = [] { return Process({"find", "home", "-printf", "%p %U %m %T@\n"}).succeed(); };
        const std::string before = listing();
        check_unusable("home belongs to another user, so the superuser keeps no cache in it; use `sudo -H`");
        CHECK_EQ(listing(), before);
    };
    unsetenv("XDG_CACHE_HOME");
    mock::set("OCLSHIM_CACHE_DIR", "~/named");
    check_left_alone();
    unsetenv("OCLSHIM_CACHE_DIR");
    check_left_alone();
    fs::create_directory("home/.cache");
    CHECK_EQ(chown("home/.cache", 54321, 54321), 0);
    check_left_alone();
    // Even the superuser's own entries are the user's to replace there.
    Process({"cp", "-a", "cache", "home/.cache/oclshim"}).succeed();
    check_left_alone();
    Process({"chown", "-R", "54321:54321", "home"}).succeed();
    check_left_alone();

    mock::set("XDG_CACHE_HOME", fs::absolute("home/absent"));
    mock::set("HOME", fs::absolute("own"));
    check_unusable("home/absent belongs to another user");
    CHECK(!fs::exists("home/absent"));
    CHECK_EQ(mock::binaries_received(), 0);
    unsetenv("XDG_CACHE_HOME");
    CHECK_EQ(ask_afresh(K, "-DV=9"), "9 built");
}

TEST(folder_inside_a_shared_volume_is_the_remedy_for_it, "mock") {
    usual_context();
    fs::create_directory("cache");
    if (chown("cache", 0, 2000) != 0)
        skip("only the superuser can give a folder away");
    chmod("cache", 02775);
    chmod(".", 0755);
    umask(002);
    CHECK(setgid(2000) == 0 && setuid(54321) == 0);
    if (access(fs::absolute("cache").string().c_str(), W_OK) != 0)
        skip("another user cannot reach the folder of this case");
    check_unusable("cache can be written by other users");
    const std::string message = bypass_message(K, "-DV=9"), setting = "set OCLSHIM_CACHE_DIR=";
    CHECK_HAS(message, setting);
    mock::set("OCLSHIM_CACHE_DIR", message.substr(message.find(setting) + setting.size()));
    CHECK_EQ(ask_afresh(K, "-DV=9"), "9 built");
    CHECK_EQ(ask_afresh(K, "-DV=9"), "9 disk");
    CHECK_EQ(mode_of("cache/oclshim-54321") & 0777, 0700);
}

// Puts a file system of 256 KiB at "cache", which only this process and its children see.
static void mount_small_disk() {
    const std::string user = to_string(getuid()), group = to_string(getgid());
    if (unshare(CLONE_NEWNS) != 0) {
        if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0 || access("/proc/self/setgroups", W_OK) != 0)
            skip("this system lets a test mount no file system of its own");
        write_file("/proc/self/setgroups", "deny");
        write_file("/proc/self/uid_map", user + " " + user + " 1");
        write_file("/proc/self/gid_map", group + " " + group + " 1");
    }
    fs::create_directory("cache");
    if (mount("none", "/", "none", MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("none", "cache", "tmpfs", 0, "size=256k,mode=700") != 0)
        skip("this system lets a test mount no file system of its own");
}

TEST(folder_on_a_full_disk_costs_only_time, "mock") {
    mount_small_disk();
    mock::set("MOCK_BINARY_SIZE", "50000");
    // Room for a part of the test driver's entry.
    write_file("cache/filler", std::string(224 << 10, 'x'));
    CHECK_EQ(ask(K, "-DV=9"), "9 bypass store-failed");
    CHECK_HAS(bypass_message(K, "-DV=9"), "No space left on device");
    CHECK_HAS(bypass_message(K, "-DV=9"), "; make room");
    CHECK(strays().empty());
    uint64_t count, size;
    OK(oclshim_cache_usage(&count, &size));
    CHECK_EQ(count, 0);

    fs::remove("cache/filler");
    CHECK_EQ(ask_afresh(K, "-DV=9"), "9 built");
    CHECK_EQ(ask_afresh(K, "-DV=9"), "9 disk");
}

TEST(folder_on_a_read_only_disk_gives_hits, "mock") {
    mount_small_disk();
    CHECK_EQ(ask(K, "-DV=8"), "8 built");
    CHECK_EQ(mount("none", "cache", "tmpfs", MS_REMOUNT | MS_RDONLY, nullptr), 0);
    CHECK_EQ(ask_afresh(K, "-DV=8"), "8 disk");
    check_unusable("Read-only file system");
    OK(oclshim_cache_set_dir("cache/empty"));
    check_unusable("Read-only file system");
}

TEST(folder_is_not_written_past_the_limit_on_file_size, "mock") {
    // The signal for that would end the process.
    rlimit usual, limit;
    getrlimit(RLIMIT_FSIZE, &usual);
    limit = {0, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
    OK(oclshim_cache_set_log("log"));
    const std::string result = ask(K, "-DV=9");
    const oclshim_status cleared = oclshim_cache_clear();
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK_EQ(result, "9 bypass store-failed");
    FAILS(cleared, OCLSHIM_ERROR_IO, "File too large");
}

TEST(folder_may_be_deleted_at_any_time, "mock") {
    needs_posix("to remove a folder in which a file is open");
    const std::string content = "#pragma mock pause gate\n" + K;
    auto builder = start_asking(content, "-DV=9");
    mock::wait_for_pause("gate");
    fs::remove_all("cache");
    mock::resume("gate");
    CHECK_EQ(builder.succeed(), "9 bypass store-failed");
    CHECK_EQ(ask(content, "-DV=9"), "9 built");
    fs::remove_all("cache");
    CHECK_EQ(ask_afresh(content, "-DV=9"), "9 built");
    CHECK_EQ(ask_afresh(content, "-DV=9"), "9 disk");
}
