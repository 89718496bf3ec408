// Stores that fail, for a moment or for good.
#include "servers.hpp"

TEST(broken_store_fails_no_build_and_is_reported_once, "mock") {
    set_up();
    needs_network();
    mock::set("OCLSHIM_REMOTE_TIMEOUT", "1500ms");
    use_bucket_at("http://127.0.0.1:" + reserve_port());
    std::map<std::string, Process> machines;
    std::map<std::string, std::string> urls;
    const auto try_stores = [&](const std::string &fault, const std::string &http, const std::string &resp) {
        const std::map<std::string, std::string> remotes = {
            {"site", "http://me:" + PASSWORD + "@" + http + "?token=" + PASSWORD},
            {"s3", "s3://kernels"},
            {"valkey", "redis://" + resp}};
        for (const auto &[kind, url] : remotes)
            machines.emplace(fault + kind, start(fault + kind, {"1", "2", "3"},
                                                 {{"OCLSHIM_REMOTE", urls[fault + kind] = url},
                                                  {"AWS_ENDPOINT_URL", "http://" + http},
                                                  *READER.begin()}));
    };
    try_stores("down", "127.0.0.1:" + reserve_port(), "127.0.0.1:" + reserve_port());
    for (const std::string fault : {"silent", "endless", "cut", "drop"})
        try_stores(fault, Proxy("http").inject(fault + " * .").host,
                   Proxy("resp").inject(fault + " * .").host);
    try_stores("busy", Proxy("http").inject("503 * .").host, Proxy("resp").inject("LOADING * .").host);
    for (auto &[name, machine] : machines) {
        CHECK_EQ(name + " " + machine.succeed(), name + " built built built failures=1 ");
        CHECK_HAS(log_of(name), "remote failed: the remote ");
        mock::set("OCLSHIM_REMOTE", urls[name]);
        CHECK_HAS(stats(name), "last failure: the remote ");
        CHECK_EQ(count_of(log_of(name) + stats(name), PASSWORD), 0);
    }
    CHECK_EQ(count_requests("leases/"), 0);
    CHECK_EQ(mock::binaries_received(), 0);
    wait_until([] { return helpers().empty(); });
}

// `read` and `write` match a request for an entry, and `fault` is one that passes.
static void check_retries(const Proxy &proxy, const std::string &fault, const std::string &read,
                          const std::string &write) {
    int round = 0;
    const auto fail_twice = [&](const std::string &pattern) {
        // A rule's uses are counted by its text.
        const std::string ending = pattern + "|" + to_string(round++) + "^\n";
        proxy.inject(fault + " 1 " + ending + "drop 1 " + ending);
    };
    fail_twice(write);
    CHECK_EQ(run_on("a", {"1", "2"}), "built built uploads=2 ");
    CHECK_HAS(stats("a"), "uploads: 2");
    fail_twice(read);
    CHECK_EQ(run_on("b", {"1", "2", "3"}, READER), "remote remote built hits=2 ");
    fail_twice(write);
    CHECK_HAS(oclshim(0, {"cache", "push"}, on("b")).out, "1 entry pushed");
    fail_twice("list-type|SCAN");
    CHECK_HAS(oclshim(0, {"cache", "pull"}, on("c")).out, "3 entries pulled");
    fail_twice(read);
    CHECK_HAS(oclshim(0, {"cache", "pull"}, on("d")).out, "3 entries pulled");
}

TEST(passing_faults_of_s3_are_retried, "mock") {
    set_up();
    check_retries(start_s3_behind_proxy(), "503:SlowDown", "^GET .*signed", "^PUT .*signed");
}

TEST(passing_faults_of_valkey_are_retried, "mock") {
    set_up();
    const Proxy proxy("resp", Valkey().port);
    mock::set("OCLSHIM_REMOTE", "valkey://:" + PASSWORD + "@" + proxy.host);
    check_retries(proxy, "LOADING", "^GET .*signed", "^SET .*signed");
}

TEST(writer_goes_on_after_a_read_that_failed, "mock") {
    set_up();
    start_s3_behind_proxy().inject("503 * ^GET");
    CHECK_EQ(run_on("a", {"1", "2"}), "built built uploads=2 failures=1 ");
    CHECK_HAS(stats("a"), "uploads: 2");
}

TEST(misses_share_one_timeout_and_a_writer_still_uploads, "mock") {
    set_up();
    start_s3_behind_proxy().inject("slow * ^GET");
    mock::set("OCLSHIM_REMOTE_TIMEOUT", "3s");
    fs::remove("requests");
    CHECK_HAS(run_on("a", values_up_to(30)), "built uploads=30 failures=1 ");
    CHECK_HAS(log_of("a"), "OCLSHIM_REMOTE_TIMEOUT");
    // Each takes a quarter of a second.
    CHECK(count_requests("GET ") <= 12);
    CHECK_HAS(stats("a"), "uploads: 30");
}

TEST(each_refusal_names_its_remedy, "mock") {
    set_up();
    const Proxy proxy("http");
    use_bucket_at("http://" + proxy.host);
    mock::set("AWS_SESSION_TOKEN", PASSWORD);
    for (const auto &[fault, remedy] :
         std::map<std::string, std::string>{{"400:ExpiredToken", "have expired; get new ones"},
                                            {"403:RequestTimeTooSkewed", "clock is wrong"},
                                            {"301:PermanentRedirect", "set AWS_REGION=eu-west-3"},
                                            {"400:AuthorizationHeaderMalformed", "another region"},
                                            {"403:AccessDenied", "list the bucket"},
                                            {"403:InvalidAccessKeyId", "check the key"},
                                            {"404:NoSuchBucket", "create the bucket"},
                                            {"507:XMinioStorageFull", "is full"}}) {
        proxy.inject(fault + " * .");
        fs::remove("requests");
        const std::string message = oclshim(2, {"cache", "pull"}).err;
        CHECK_HAS(message, remedy);
        CHECK_EQ(count_of(message, PASSWORD), 0);
        CHECK_EQ(count_requests("GET "), 1);
    }
    const Valkey valkey;
    for (const char *login : {"", ":wrong@"})
        CHECK_HAS(oclshim(2, {"cache", "pull"},
                          {{"OCLSHIM_REMOTE", "valkey://" + (login + ("127.0.0.1:" + valkey.port))}})
                      .err,
                  "check the user and password");
}

TEST(full_store_is_still_read, "mock") {
    set_up();
    const Valkey valkey;
    run_on("a", {"1"});
    Process builder = start("b", {"2"}, {{"MOCK_PRAGMA", "pause gate"}});
    mock::wait_for_pause("gate");
    valkey({"config", "set", "maxmemory", "1", "maxmemory-policy", "volatile-lru"});
    mock::resume("gate");
    builder.succeed();
    CHECK_HAS(wait_for_uploads("b"), "1 entry was not uploaded");
    CHECK_HAS(
        log_of("b"),
        "was not uploaded: the remote refused: OOM; it is full; set its maxmemory-policy to allkeys-lru");
    CHECK_HAS(stats("b"), "uploads: 0");
    CHECK_EQ(run_on("c", {"2", "3", "1"}), "built built remote hits=1 failures=1 ");
    CHECK_HAS(oclshim(2, {"cache", "push"}, on("c")).err, "it is full");
}

TEST(failed_upload_is_reported_by_the_next_command_that_waits, "mock") {
    set_up();
    const auto block_uploads_while = [](Process builder, const std::string &gate) {
        mock::wait_for_pause(gate);
        fs::create_symlink("/proc/version", "store/v1");
        mock::resume(gate);
        const Ended ended = builder.wait();
        CHECK_EQ(ended.status, 0);
        return ended.err;
    };
    block_uploads_while(start("a", {"1"}, {{"MOCK_PRAGMA", "pause gate"}}), "gate");
    const std::string warning = wait_for_uploads("a");
    CHECK_HAS(warning, "1 entry was not uploaded: the remote refused");
    CHECK_HAS(warning, "oclshim cache push");
    CHECK_EQ(wait_for_uploads("a"), "");

    fs::remove("store/v1");
    const std::string gate = fs::absolute("batch.gate");
    const Process batch({project_path("build/stage/bin/oclshim"), "build", "k.cl", "--", "-DV=2"},
                        on("a", {{"MOCK_PRAGMA", "pause " + gate}}));
    CHECK_HAS(block_uploads_while(batch, gate), "1 entry was not uploaded");
}
