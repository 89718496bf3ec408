// Stores that misbehave, entries that cannot be trusted, and settings that are wrong.
#include "fleet.hpp"

TEST(faulty_store_is_asked_once_and_fails_no_build, "mock") {
    set_up();
    mock::set("OCLSHIM_REMOTE_TIMEOUT", "1500ms");
    mock::set("AWS_ACCESS_KEY_ID", "fleet");
    mock::set("AWS_SECRET_ACCESS_KEY", PASSWORD);
    std::map<std::string, Process> machines;
    std::map<std::string, std::string> urls;
    const auto try_stores = [&](const std::string &fault, const std::string &http, const std::string &resp) {
        const std::map<std::string, std::string> remotes = {{"site", "http://me:" + PASSWORD + "@" + http},
                                                            {"s3", "s3://kernels"},
                                                            {"valkey", "redis://" + resp}};
        for (const auto &[kind, url] : remotes)
            machines.emplace(fault + kind, start(fault + kind, {"1", "2", "3"},
                                                 {{"OCLSHIM_REMOTE", urls[fault + kind] = url},
                                                  {"AWS_ENDPOINT_URL", "http://" + http}}));
    };
    try_stores("down", "127.0.0.1:" + reserve_port(), "127.0.0.1:" + reserve_port());
    for (const char *fault : {"silent", "endless", "cut", "refusing"})
        try_stores(fault, start_server("http", fault), start_server("resp", fault));
    for (auto &[name, machine] : machines) {
        CHECK_EQ(name + " " + machine.succeed(), name + " built built built failures=1 ");
        CHECK_HAS(log_of(name), "remote failed: the remote ");
        mock::set("OCLSHIM_REMOTE", urls[name]);
        CHECK_HAS(stats(name), "last failure: the remote ");
        CHECK_EQ(count_of(log_of(name) + stats(name), PASSWORD), 0);
    }
    CHECK(count_of(read_file("requests"), "\n") <= 12);
    CHECK_EQ(mock::binaries_received(), 0);
    wait_until([] { return helpers().empty(); });
}

TEST(swapped_reply_is_not_taken_for_a_lease, "mock") {
    set_up();
    mock::set("OCLSHIM_CACHE_WAIT", "1s");
    mock::set("AWS_ENDPOINT_URL", "http://" + start_server("http", "swapped"));
    for (const std::string &url :
         {std::string("s3://kernels"), "redis://" + start_server("resp", "swapped")}) {
        const std::string machine = url.substr(0, 2);
        CHECK_EQ(start(machine, {"1"}, {{"OCLSHIM_REMOTE", url}, *READER.begin()}).succeed(),
                 "built rejected=1 ");
        CHECK_EQ(count_of(log_of(machine), "waiting"), 0);
    }
}

TEST(slow_answers_share_one_timeout, "mock") {
    set_up();
    mock::set("OCLSHIM_REMOTE", "http://" + start_server("http", "slow"));
    mock::set("OCLSHIM_REMOTE_TIMEOUT", "1s");
    CHECK_HAS(run_on("a", {"1", "2", "3", "4", "5", "6"}), "built failures=1 ");
    CHECK_HAS(log_of("a"), "took more than 1 s");
    CHECK(count_of(read_file("requests"), "\n") <= 3);
}

TEST(full_store_is_still_read, "mock") {
    set_up();
    const auto valkey = start_valkey();
    run_on("a", {"1"});
    Process builder = start("b", {"2"}, {{"MOCK_PRAGMA", "pause gate"}});
    mock::wait_for_pause("gate");
    valkey({"config", "set", "maxmemory", "1"});
    mock::resume("gate");
    builder.succeed();
    wait_for_uploads("b");
    CHECK_HAS(log_of("b"), "was not uploaded: the remote refused: it is full");
    CHECK_HAS(stats("b"), "uploads: 0");
    CHECK_EQ(run_on("c", {"2", "3", "1"}), "built built remote hits=1 failures=1 ");
    CHECK_HAS(oclshim(2, {"cache", "push"}, on("c")).err, "it is full");
}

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
    mock::set("OCLSHIM_REMOTE", "http://" + start_server("http", "plain"));

    CHECK_EQ(run_on("a", {"1", "2", "3", "4"}), "built built built built rejected=4 ");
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
    start_valkey();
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

TEST(wrong_setting_fails_no_build_and_info_says_why, "mock") {
    set_up();
    const std::string host = start_server("http", "plain"), key = read_file("fleet.key");
    const std::string seed = key.substr(key.rfind(':') + 1, 64);
    mock::set("OCLSHIM_REMOTE", "http://" + host);
    int count = 0;
    const auto check = [&](const Variables &variables, const std::string &why) {
        const std::string machine = "m" + to_string(count++);
        CHECK_EQ(run_on(machine, {"1", "2"}, variables), "built built failures=1 ");
        const std::string info = oclshim(0, {"info"}, on("new", variables)).out;
        CHECK_HAS(info, why);
        CHECK_HAS(log_of(machine), why);
        CHECK_EQ(count_of(info + log_of(machine), PASSWORD) + count_of(info + log_of(machine), seed), 0);
    };
    check({{"OCLSHIM_REMOTE_TRUST", ""}}, "OCLSHIM_REMOTE_TRUST is not set, so the remote is not used");
    check({{"OCLSHIM_REMOTE_TRUST", key}}, "has a secret key");
    check({{"OCLSHIM_REMOTE_TRUST", "ed25519:12"}}, "64 hexadecimal digits");
    check({{"OCLSHIM_REMOTE_TIMEOUT", "soon"}}, "should be a time");
    check({{"OCLSHIM_REMOTE", "me:" + PASSWORD + "@" + host}}, "should be a URL");
    check({{"OCLSHIM_REMOTE", "redis://:a/" + PASSWORD + "@" + host}}, "%2F");
    CHECK(!fs::exists("requests"));

    start_valkey();
    oclshim(0, {"keygen", "stranger.key"});
    check({{"OCLSHIM_REMOTE_SIGNING_KEY", seed}}, "neither a key nor a file");
    check({{"OCLSHIM_REMOTE_SIGNING_KEY", "stranger.key"}}, "is not a trusted key");
    CHECK_HAS(oclshim(2, {"cache", "push"}, READER).err, "OCLSHIM_REMOTE_SIGNING_KEY is not set");
    CHECK_EQ(run_on("alone", {"1"}, {{"OCLSHIM_WORKER", "/absent/oclshim"}}), "built failures=1 ");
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
    for (const auto &file : list_files(samples / "stored/signed-1")) {
        fs::copy(file, "site/v1");
        write_file("site/v1/index", fs::path(file).filename().string() + "\r\n");
    }
    const Variables site = {{"OCLSHIM_REMOTE", "http://" + start_server("http", "plain")},
                            {"OCLSHIM_REMOTE_TRUST", samples / "signer.pub"}};
    CHECK_HAS(oclshim(0, {"cache", "pull"}, site).out, "1 entry pulled");
    CHECK(read_file(list_files("cache/entries").at(0)) ==
          read_file(list_files(samples / "stored/entry-1").at(0)));
}
