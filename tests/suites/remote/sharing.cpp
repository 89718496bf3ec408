// Entries go from one machine to another: by themselves, and in bulk.
#include "servers.hpp"

#include <grp.h>
#include <sys/stat.h>

static void check_sharing() {
    CHECK_EQ(run_on("a", {"1", "2"}), "built built uploads=2 ");
    CHECK_EQ(count_of(log_of("a"), "remote uploaded"), 2);
    CHECK_HAS(stats("a"), "uploads: 2");
    CHECK_EQ(run_on("b", {"1", "2", "3"}, READER), "remote remote built hits=2 ");
    CHECK_EQ(count_of(log_of("b"), "hit remote"), 2);
    CHECK_HAS(stats("b"), "hits: 2");
    CHECK_EQ(run_on("b", {"1", "2"}, READER), "disk disk ");
}

static void check_bulk() {
    CHECK_HAS(oclshim(0, {"cache", "push"}, on("b")).out, "1 entry pushed");
    CHECK_HAS(oclshim(0, {"cache", "push", "--json"}, on("b")).out, "\"present\": 3");
    CHECK_HAS(oclshim(0, {"cache", "pull"}, on("image", READER)).out, "3 entries pulled");
    CHECK_HAS(oclshim(0, {"cache", "pull"}, on("image", READER)).out, "3 there already");
    CHECK_EQ(run_on("image", {"1", "2", "3"}, {{"OCLSHIM_REMOTE", "Off"}}), "disk disk disk ");
}

static void check_no_secret_is_kept() {
    std::string all = oclshim(0, {"info", "--json"}, on("a")).out + stats("a") + log_of("a") + log_of("b");
    for (const char *folder : {"a", "b", "recording"})
        for (const auto &file : list_files(folder))
            all += file + read_file(file);
    CHECK_EQ(count_of(all, PASSWORD) + count_of(all, secret_in("fleet.key")), 0);
}

TEST(valkey_shares_entries, "mock rusticl " GPU_DRIVERS) {
    set_up();
    const Valkey valkey;
    check_sharing();
    check_bulk();
    check_no_secret_is_kept();
    wait_until([] { return helpers().empty(); });
}

TEST(folder_shares_entries, "mock rusticl " GPU_DRIVERS) {
    set_up();
    mock::set("OCLSHIM_REMOTE", "./our fleet é");
    check_sharing();
    check_bulk();
    check_no_secret_is_kept();
    CHECK_EQ(run_on("c", {"3"}, {{"OCLSHIM_REMOTE", "file://" + fs::absolute("our%20fleet é").string()}}),
             "remote hits=1 ");
}

TEST(webdav_shares_entries, "mock") {
    set_up();
    start_webdav();
    check_sharing();
    check_bulk();
    check_no_secret_is_kept();
    CHECK_EQ(list_files("dav/our fleet é/kernels/v1").size(), 3);
}

TEST(google_cloud_storage_shares_entries, "mock") {
    set_up();
    start_gcs();
    check_sharing();
    check_bulk();
}

TEST(azure_blob_storage_shares_entries, "mock") {
    set_up();
    start_azure();
    check_sharing();
    check_bulk();
    CHECK_HAS(oclshim(2, {"cache", "pull"}, {{"OCLSHIM_REMOTE", "az://absent"}}).err, "ContainerNotFound");
}

// Runs the command as a user of the group 2000, whose own group and umask would keep the others out.
STEP(as_user) {
    const gid_t team = 2000;
    const uid_t user = std::stoi(args[0]);
    CHECK(!setgroups(1, &team) && !setgid(user) && !setuid(user));
    umask(077);
    const Strings command(args.begin() + 1, args.end());
    printf("%s", Process(command).succeed().c_str());
}

TEST(two_users_write_one_folder_that_has_no_locks, "mock") {
    set_up();
    if (geteuid() != 0)
        skip("only the superuser can act as two users");
    // The checkout may be in a home folder that they cannot enter.
    fs::copy(project_path("build/stage/bin/oclshim"), "oclshim");
    for (const std::string user : {"3001", "3002"}) {
        write_file(user + ".pub", oclshim(0, {"keygen", user + ".key"}).out);
        run_on(user, {user, "1"}, {{"OCLSHIM_REMOTE", "off"}});
        Process({"/bin/chown", "-R", user, user, user + ".key"}).succeed();
    }
    write_file("both.pub", read_file("3001.pub") + read_file("3002.pub"));
    fs::create_directory("store");
    CHECK(!chmod(".", 0755) && !chown("store", 0, 2000) && !chmod("store", 01770));
    const auto cache = [](const std::string &user, const std::string &verb, const std::string &trust) {
        return Process::step(
                   "as_user", {user, fs::absolute("oclshim"), "cache", verb},
                   on(user, {{"OCLSHIM_REMOTE_TRUST", trust}, {"OCLSHIM_REMOTE_SIGNING_KEY", user + ".key"}}))
            .succeed();
    };
    CHECK_HAS(cache("3001", "push", "both.pub"), "2 entries pushed");
    // The second does not trust the first, and so replaces the entry that both have.
    CHECK_HAS(cache("3002", "push", "3002.pub"), "2 entries pushed");
    CHECK_HAS(cache("3001", "pull", "both.pub"), "1 entry pulled");
    CHECK_HAS(cache("3002", "pull", "both.pub"), "1 entry pulled");

    mock::set("OCLSHIM_REMOTE_TRUST", read_file("both.pub") + read_file("fleet.pub"));
    Process({"/usr/bin/strace", "-f", "-y", "-e", "trace=flock,fcntl", "-o", "calls",
             project_path("build/tests/remote/remote"), "--step", "machine", "1", "2"},
            on("traced"))
        .succeed();
    CHECK_EQ(list_files("store/v1").size(), 4);
    std::ifstream calls("calls");
    for (std::string call; getline(calls, call);)
        CHECK(!count_of(call, "/store/") || !(count_of(call, "flock(") || count_of(call, "SETLK")));
    // What the superuser made is open to the group too.
    struct stat leases;
    CHECK(!stat("store/leases", &leases) && leases.st_gid == 2000 && (leases.st_mode & 01777) == 0770);
}

TEST(pull_does_not_wait_for_a_builder, "mock") {
    set_up();
    run_on("a", {"1"});
    const Process builder = start("image", {"1"}, {{"OCLSHIM_REMOTE", "off"}, {"MOCK_PRAGMA", "pause gate"}});
    mock::wait_for_pause("gate");
    CHECK_HAS(oclshim(0, {"cache", "pull"}, on("image")).out, "1 entry pulled");
    CHECK_EQ(run_on("image", {"1"}), "disk ");
}

TEST(s3_shares_entries_with_the_usual_credentials, "mock") {
    set_up();
    start_s3();
    check_sharing();
    check_bulk();
    check_no_secret_is_kept();

    CHECK_EQ(run_on("wrong", {"1", "2"}, {{"AWS_SECRET_ACCESS_KEY", "wrong"}, *READER.begin()}),
             "built built failures=1 ");
    CHECK_HAS(log_of("wrong"), "SignatureDoesNotMatch");
    CHECK_HAS(oclshim(2, {"cache", "pull"}, {{"OCLSHIM_REMOTE", "s3://absent"}}).err, "NoSuchBucket");
    unsetenv("AWS_ACCESS_KEY_ID");
    unsetenv("AWS_SECRET_ACCESS_KEY");
    CHECK_HAS(oclshim(2, {"cache", "pull"}).err, "no AWS credentials were found");

    write_file("site/role", R"({"AccessKeyId": "fleet", "SecretAccessKey": ")" + PASSWORD +
                                R"(", "Token": "", "Expiration": "2999-01-01T00:00:00Z"})");
    const std::string role = "http://" + Proxy("http").host + "/role";
    CHECK_EQ(run_on("container", {"1"}, {{"AWS_CONTAINER_CREDENTIALS_FULL_URI", role}}), "remote hits=1 ");
    write_file(getenv("HOME") + std::string("/.aws/credentials"),
               "[ci]\r\naws_access_key_id = fleet\r\naws_secret_access_key = " + PASSWORD + "\r\n");
    CHECK_EQ(run_on("profile", {"1"}, {{"AWS_PROFILE", "ci"}}), "remote hits=1 ");
    write_file("keys.json",
               R"({"Version": 1, "AccessKeyId": "fleet", "SecretAccessKey": ")" + PASSWORD + "\"}");
    write_file(getenv("HOME") + std::string("/.aws/config"),
               "[profile tool]\ncredential_process = /bin/cat " + fs::absolute("keys.json").string() + "\n");
    CHECK_EQ(run_on("tool", {"1"}, {{"AWS_PROFILE", "tool"}}), "remote hits=1 ");
}

// No name is looked up here, since every request goes to the proxy.
TEST(s3_endpoint_is_found_and_addressed_as_aws_tools_would, "mock") {
    set_up();
    const Proxy proxy("http", start_s3());
    run_on("a", {"1"});
    unsetenv("AWS_ENDPOINT_URL");
    mock::set("all_proxy", "http://" + proxy.host);
    int count = 0;
    const auto hosts_asked = [&](const std::string &config) {
        write_file(getenv("HOME") + std::string("/.aws/config"), config);
        fs::remove("requests");
        CHECK_EQ(run_on("m" + to_string(count++), {"1"}), "remote hits=1 ");
        return to_string(count_requests("GET http://store.test/kernels/")) + " by path, " +
               to_string(count_requests("GET http://kernels.store.test/our")) + " by host";
    };
    const std::string profile = "[default]\nendpoint_url = http://store.test\n";
    CHECK_EQ(hosts_asked(profile), "1 by path, 0 by host");
    CHECK_EQ(hosts_asked("[default]\r\nservices = ours\r\n[services ours]\r\ns3 =\r\n  endpoint_url = "
                         "http://store.test\r\n"),
             "1 by path, 0 by host");
    CHECK_EQ(hosts_asked(profile + "s3 =\n  addressing_style = virtual\n"), "0 by path, 1 by host");
    proxy.inject("403:SecondLevelDomainForbidden * http://store.test");
    CHECK_EQ(hosts_asked(profile), "1 by path, 1 by host");

    // A host whose name starts with the bucket's is still that host.
    proxy.inject("404:NoSuchBucket * .");
    oclshim(2, {"cache", "pull"}, {{"AWS_ENDPOINT_URL", "http://kernels.example.test"}});
    CHECK_EQ(count_requests("GET http://kernels.example.test/kernels/"), 1);
}

TEST(proxy_variables_and_certificates_are_those_of_other_tools, "mock") {
    set_up();
    const std::string port = start_s3();
    const Proxy proxy("http", port);
    const auto is_proxied = [&](const Variables &variables) {
        fs::remove("requests");
        oclshim(0, {"cache", "pull"}, variables);
        return count_requests("GET ") > 0;
    };
    const std::string url = "http://" + proxy.host;
    CHECK(is_proxied({{"http_proxy", url}}));
    CHECK(!is_proxied({{"https_proxy", url}}));
    CHECK(!is_proxied({{"http_proxy", url}, {"no_proxy", "localhost, 127.0.0.1"}}));
    CHECK(!is_proxied({{"HTTP_PROXY", url}, {"NO_PROXY", "127.0.0.0/8"}}));
    // An image with no certificates can still use a store that needs none.
    fs::create_directory("none");
    oclshim(0, {"cache", "pull"}, {{"SSL_CERT_FILE", "/dev/null"}, {"SSL_CERT_DIR", "none"}});

    make_certificate();
    use_bucket_at("https://" + Proxy("https", port).host);
    CHECK_HAS(oclshim(2, {"cache", "pull"}).err, "certificate");
    CHECK_HAS(oclshim(2, {"cache", "pull"}, {{"AWS_CA_BUNDLE", "k.cl"}}).err, "AWS_CA_BUNDLE");
    CHECK_EQ(run_on("a", {"1"}, {{"AWS_CA_BUNDLE", "tls.pem"}}), "built uploads=1 ");
    CHECK_HAS(stats("a"), "uploads: 1");
}

TEST(site_is_read_over_https, "mock") {
    set_up();
    run_on("vendor", {"1", "2"});
    CHECK_HAS(oclshim(0, {"cache", "push", "--site", "site/app"}, on("vendor")).out, "2 entries pushed");
    make_certificate();
    const std::string host = Proxy("https").host;
    mock::set("OCLSHIM_REMOTE", "HTTPS://me:p%2Fw@" + host + "/app/?token=" + PASSWORD);
    CHECK_EQ(run_on("wary", {"1"}), "built failures=1 ");
    CHECK_HAS(log_of("wary"), "certificate");

    mock::set("SSL_CERT_FILE", fs::absolute("tls.pem"));
    CHECK_EQ(run_on("a", {"1", "3"}), "remote built hits=1 ");
    CHECK_HAS(read_file("requests"), ".signed?token=" + PASSWORD);
    CHECK_HAS(read_file("requests"), "Basic bWU6cC93");
    CHECK_EQ(count_requests("leases"), 0);
    CHECK_HAS(oclshim(0, {"cache", "pull"}, on("image", READER)).out, "2 entries pulled");
    CHECK_HAS(oclshim(2, {"cache", "push"}, on("a")).err, "--site");
    CHECK_EQ(count_of(log_of("wary") + stats("wary"), PASSWORD), 0);
}

TEST(valkey_is_reached_over_tls, "mock") {
    set_up();
    make_certificate();
    const std::string port = reserve_port();
    const Valkey valkey({"--tls-port", port, "--tls-cert-file", "tls.pem", "--tls-key-file", "tls.key",
                         "--tls-auth-clients", "no"});
    mock::set("OCLSHIM_REMOTE", "rediss://:" + PASSWORD + "@127.0.0.1:" + port + "/2");
    CHECK_EQ(run_on("wary", {"1"}, READER), "built failures=1 ");
    CHECK_HAS(log_of("wary"), "certificate");
    mock::set("SSL_CERT_FILE", fs::absolute("tls.pem"));
    check_sharing();
}

TEST(batch_has_uploaded_when_it_ends, "mock") {
    set_up();
    write_file("l.cl", K + "\n");
    for (const char *machine : {"a", "b"}) {
        oclshim(0, {"build", "-j2", "k.cl", "l.cl", "--", "-DV=1"}, on(machine));
        CHECK_EQ(list_files("store/v1").size(), 2);
        CHECK_EQ(mock::source_builds(), 2);
    }
}

TEST(read_only_cache_reads_the_remote_and_writes_nothing, "mock") {
    set_up();
    run_on("a", {"1"});
    CHECK_EQ(run_on("b", {"1", "2"}, {{"OCLSHIM_CACHE", "readonly"}}), "remote built hits=1 ");
    CHECK(!fs::exists("b"));
    CHECK_EQ(list_files("store/v1").size(), 1);
}

TEST(upload_outlives_its_process_and_is_waited_for, "mock") {
    set_up();
    const Valkey valkey;
    Process builder = start("a", {"1"}, {{"MOCK_PRAGMA", "pause gate"}});
    mock::wait_for_pause("gate");
    valkey({"client", "pause", "600000", "write"});
    mock::resume("gate");
    CHECK_EQ(builder.succeed(), "built uploads=1 ");
    CHECK_HAS(oclshim(1, {"cache", "wait", "--timeout", "100ms"}, on("a")).out, "still pending");
    valkey({"client", "unpause"});
    wait_for_uploads("a");
    CHECK_EQ(run_on("b", {"1"}), "remote hits=1 ");
}

TEST(one_helper_serves_a_process_and_holds_nothing_of_it, "mock") {
    set_up();
    int ends[2];
    CHECK(!pipe(ends));
    const oclshim_context context = shim::context();
    in_threads(4, [&](int index) { shim::get(context, K, "-DV=" + to_string(index)); });
    CHECK_EQ(helpers().size(), 1);
    char byte;
    close(ends[1]);
    CHECK_EQ(read(ends[0], &byte, 1), 0);
    const pid_t helper = helpers()[0];
    CHECK_EQ(waitpid(helper, nullptr, WNOHANG | __WALL), -1);
    const std::string folder = "/proc/" + to_string(helper);
    CHECK_EQ(fs::read_symlink(folder + "/fd/1").string() + fs::read_symlink(folder + "/fd/2").string(),
             "/dev/null/dev/null");
    CHECK_EQ(count_of(read_file(folder + "/cmdline"), PASSWORD), 0);

    kill(helper, SIGKILL);
    wait_until([] { return helpers().empty(); });
    CHECK_EQ(shim::run(shim::get(context, K, "-DV=9")), 9);
    CHECK_EQ(shim::counter(OCLSHIM_COUNTER_REMOTE_FAILURES), 1);
}

TEST(remote_events_go_to_the_folder_and_the_log_of_their_context, "mock") {
    set_up();
    CHECK_EQ(run_on("first", {"1"}), "built uploads=1 ");
    write_file(list_files("store/v1").at(0), "damaged");
    mock::set("OCLSHIM_LOG", fs::absolute("process.log"));
    mock::set("OCLSHIM_REMOTE_SIGNING_KEY", "");
    std::string heard;
    const auto listen = [](const char *line, void *to) { *static_cast<std::string *>(to) += line; };
    const oclshim_cache_options options = {sizeof options, "own", listen, &heard};
    const oclshim_context context = shim::context();
    OK(oclshim_context_set_cache(context, &options));
    CHECK_EQ(shim::run(shim::get(context, K, "-DV=1")), 1);
    CHECK_HAS(heard, "remote");
    CHECK(!fs::exists("cache"));
    CHECK_EQ(count_of(read_file("process.log"), "remote"), count_of(heard, "remote"));
    CHECK_HAS(stats("own"), "rejected: 1");
}
