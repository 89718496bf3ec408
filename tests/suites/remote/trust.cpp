// Which entries are trusted, and how trust is withdrawn.
#include "fleet.hpp"

TEST(only_what_a_trusted_key_signed_for_that_program_reaches_the_driver, "mock") {
    set_up();
    oclshim(0, {"keygen", "stranger.key"});
    run_on("vendor", {"1", "2", "3", "4"});
    oclshim(0, {"cache", "push", "--site", "site"}, on("vendor"));
    oclshim(0, {"cache", "push", "--site", "other"},
            on("vendor", {{"OCLSHIM_REMOTE_SIGNING_KEY", "stranger.key"}}));
    const Strings files = list_files("site");
    Strings signed_files;
    for (const auto &file : files)
        if (count_of(file, ".signed"))
            signed_files.push_back(fs::path(file).filename());
    const auto replace = [&](int index, const std::string &bytes) {
        write_file("site/v1/" + signed_files.at(index), bytes);
    };
    const std::string good = read_file("site/v1/" + signed_files.at(3));
    replace(0, good);
    replace(1, read_file("other/v1/" + signed_files[1]));
    replace(2, read_file("vendor/entries/" + signed_files[2].substr(0, 64) + ".entry"));
    replace(3, good.substr(0, good.size() - 20));
    mock::set("OCLSHIM_REMOTE", "./site");

    CHECK_EQ(run_on("a", {"1", "2", "3", "4"}, READER), "built built built built rejected=4 ");
    CHECK_EQ(mock::binaries_received(), 0);
    for (const char *why :
         {"another entry's name", "is not trusted", "not an oclshim signed entry", "cut short"})
        CHECK_HAS(log_of("a"), why);
    CHECK_HAS(stats("a"), "rejected: 4");
    CHECK_HAS(oclshim(1, {"cache", "pull"}, on("image")).out, "4 skipped");
    CHECK(list_files("image/entries").empty());
}

TEST(writer_replaces_an_entry_of_a_retired_key_or_one_that_the_driver_refuses, "mock") {
    set_up();
    const std::string old_key = oclshim(0, {"keygen", "old.key"}).out;
    run_on("a", {"1"},
           {{"OCLSHIM_REMOTE_TRUST", old_key}, {"OCLSHIM_REMOTE_SIGNING_KEY", read_file("old.key")}});
    CHECK_EQ(run_on("b", {"1"}, {{"OCLSHIM_REMOTE_TRUST", old_key + "," + read_file("fleet.pub")}}),
             "remote hits=1 ");
    CHECK_EQ(run_on("c", {"1"}), "built uploads=1 rejected=1 ");
    CHECK_EQ(run_on("d", {"1"}, {{"MOCK_REFUSE_BINARIES", "1"}}), "built uploads=1 ");
    write_file("saved é.pub",
               "\xEF\xBB\xBF# caf\xE9\r\nED25519" + read_file("fleet.pub").substr(7, 65) + "\r\n");
    CHECK_EQ(run_on("e", {"1"}, {{"OCLSHIM_REMOTE_TRUST", " \"saved é.pub\" "}}), "remote hits=1 ");
}

// The key `old.key` has signed the entries 1 and 2. Both it and the fleet's key are in the file `trust`.
static void set_up_with_an_old_key() {
    set_up();
    write_file("trust", read_file("fleet.pub") + oclshim(0, {"keygen", "old.key"}).out);
    mock::set("OCLSHIM_REMOTE_TRUST", "trust");
    run_on("old", {"1", "2"}, {{"OCLSHIM_REMOTE_SIGNING_KEY", "old.key"}});
}

static void retire_the_old_key() { write_file("trust", read_file("fleet.pub")); }

TEST(retiring_a_key_stops_its_local_copies, "mock") {
    set_up_with_an_old_key();
    oclshim(0, {"cache", "pull"}, on("image"));
    CHECK_EQ(run_on("a", {"1"}), "remote hits=1 ");
    CHECK_EQ(run_on("a", {"1"}), "disk ");
    CHECK_HAS(oclshim(0, {"cache", "list", "--json"}, on("a")).out, "ed25519:");
    retire_the_old_key();

    const size_t loaded = mock::binaries_received();
    const Variables offline = {{"OCLSHIM_REMOTE", "off"}};
    CHECK_EQ(run_on("a", {"1"}, offline), "built rejected=1 ");
    CHECK_HAS(log_of("a"), "is not trusted");
    CHECK_EQ(run_on("b", {"2"}, {{"OCLSHIM_REMOTE", "off"}, {"OCLSHIM_CACHE_PATH", fs::absolute("image")}}),
             "built rejected=1 ");
    CHECK_HAS(oclshim(2, {"pack", "image", "-o", "retired.bundle"}).err, "is not trusted");
    // A list that cannot be read trusts nothing.
    CHECK_EQ(run_on("image", {"1"}, {{"OCLSHIM_REMOTE", "off"}, {"OCLSHIM_REMOTE_TRUST", "absent"}}),
             "built rejected=1 ");
    CHECK_EQ(mock::binaries_received(), loaded);
    CHECK_EQ(run_on("a", {"1"}, offline), "disk ");
    // A container that has no list uses what its image was given.
    CHECK_EQ(run_on("image", {"2"}, {{"OCLSHIM_REMOTE", ""}, {"OCLSHIM_REMOTE_TRUST", ""}}), "disk ");
}

TEST(retiring_a_key_reaches_a_process_that_is_running, "mock") {
    set_up_with_an_old_key();
    CHECK_EQ(shim::origin(shim::get(shim::context(), K, "-DV=1")), OCLSHIM_ORIGIN_REMOTE);
    retire_the_old_key();
    for (const char *flags : {"-DV=1", "-DV=2"})
        CHECK_EQ(shim::origin(shim::get(shim::context(), K, flags)), OCLSHIM_ORIGIN_BUILT);
}

TEST(push_signs_only_what_this_machine_built, "mock") {
    set_up_with_an_old_key();
    oclshim(0, {"cache", "pull"}, on("writer"));
    run_on("writer", {"3"}, {{"OCLSHIM_REMOTE", "off"}});
    // While the key is trusted, its entries are passed on under its own signature.
    CHECK_HAS(oclshim(0, {"cache", "push"}, on("writer", {{"OCLSHIM_REMOTE", "./mirror"}})).out,
              "3 entries pushed");
    for (const auto &file : list_files("store/v1"))
        CHECK(read_file("mirror/v1" / fs::path(file).filename()) == read_file(file));

    retire_the_old_key();
    for (const Strings &push : {Strings{"cache", "push"}, Strings{"cache", "push", "--site", "site"}}) {
        const Ended pushed = oclshim(1, push, on("writer"));
        CHECK_HAS(pushed.out, "1 entry pushed");
        CHECK_EQ(count_of(pushed.err, "is not trusted"), 2);
    }
    CHECK_EQ(run_on("reader", {"1", "2", "3"}, READER), "built built remote hits=1 rejected=2 ");
}

TEST(push_does_not_sign_an_entry_whose_origin_was_not_recorded, "mock") {
    set_up();
    run_on("a", {"1"}, {{"OCLSHIM_REMOTE", "off"}});
    fs::copy(project_path("tests/release/samples/stored/entry-1"), "a/entries");
    const Ended pushed = oclshim(0, {"cache", "push"}, on("a"));
    CHECK_HAS(pushed.out, "1 entry pushed");
    CHECK_HAS(pushed.err, "1 entry of an earlier release");
    CHECK_EQ(list_files("store/v1").size(), 1);
}

TEST(trust_file_takes_labels_and_comments_and_refuses_other_lines, "mock") {
    set_up();
    run_on("a", {"1"});
    const std::string key = read_file("fleet.pub").substr(0, 72),
                      other = oclshim(0, {"keygen", "other.key"}).out;
    int count = 0;
    const auto pull = [&](int status, const std::string &text) {
        write_file("trust", other + text);
        const Ended ended = oclshim(status, {"cache", "pull"},
                                    on("m" + to_string(count++), {{"OCLSHIM_REMOTE_TRUST", "trust"}}));
        return ended.out + ended.err;
    };
    for (const std::string &line :
         {key + " CI, since 2026 (caf\xE9)", "\t" + key + "# CI\r\n", other.substr(0, 72) + ", " + key})
        CHECK_HAS(pull(0, line), "1 entry pulled");
    for (const std::string &line : {"#" + key, " # old: " + key, other.substr(0, 72) + " # replaces " + key})
        CHECK_HAS(pull(1, line), "is not trusted");
    for (const std::string &line :
         {";" + key, "// " + key, "REM " + key, "\xEF\xBC\x83" + key, "-" + key, key + "0", key.substr(0, 71),
          other.substr(0, 72) + " ; " + key, "/*\n" + key + "\n*/"})
        CHECK_HAS(pull(2, line), "OCLSHIM_REMOTE_TRUST, line 2");
}

TEST(keygen_makes_a_private_file_and_replaces_none, "mock") {
    set_up();
    const std::string key = read_file("fleet.key");
    CHECK(fs::status("fleet.key").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
    CHECK_HAS(oclshim(2, {"keygen", "fleet.key"}).err, "exists");
    CHECK_EQ(read_file("fleet.key"), key);
    CHECK(oclshim(0, {"keygen", "second.key"}).out != read_file("fleet.pub"));
}

TEST(stored_signed_entry_still_verifies, "mock") {
    set_up();
    const fs::path samples = project_path("tests/release/samples");
    fs::create_directories("site/v1");
    const std::string sample = list_files(samples / "stored/signed-1").at(0);
    fs::copy(sample, "site/v1");
    const Variables site = {{"OCLSHIM_REMOTE", "./site"}, {"OCLSHIM_REMOTE_TRUST", samples / "signer.pub"}};
    CHECK_HAS(oclshim(0, {"cache", "pull"}, site).out, "1 entry pulled");
    CHECK(read_file(list_files("cache/entries").at(0)) == read_file(sample));
    CHECK_HAS(oclshim(0, {"cache", "verify"}, site).out, "1 entry checked, 0 damaged");
}
