// Entries go from one machine to another: by themselves, and in bulk.
#include "fleet.hpp"

#include <fcntl.h>
#include <sys/file.h>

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
    const std::string key = read_file("fleet.key"), seed = key.substr(key.rfind(':') + 1, 64);
    std::string all = oclshim(0, {"info", "--json"}, on("a")).out + stats("a") + log_of("a") + log_of("b");
    for (const char *folder : {"a", "b", "recording"})
        for (const auto &file : list_files(folder))
            all += file + read_file(file);
    CHECK_EQ(count_of(all, PASSWORD) + count_of(all, seed), 0);
}

TEST(valkey_shares_entries, "mock rusticl " GPU_DRIVERS) {
    set_up();
    start_valkey();
    check_sharing();
    check_bulk();
    check_no_secret_is_kept();
    wait_until([] { return helpers().empty(); });
}

TEST(pull_counts_only_what_it_stored, "mock") {
    set_up();
    start_valkey();
    run_on("a", {"1"});
    const fs::path lock = "image/work" / fs::path(list_files("a/entries").at(0)).stem().concat(".lock");
    oclshim(0, {"info"}, on("image"));
    const int builder = open(lock.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    CHECK_EQ(flock(builder, LOCK_EX), 0);
    const Ended blocked = oclshim(1, {"cache", "pull"}, on("image", {{"OCLSHIM_CACHE_WAIT", "10ms"}}));
    CHECK_HAS(blocked.out, "0 entries pulled");
    CHECK_HAS(blocked.err, "another process is building it");
    close(builder);
    CHECK_HAS(oclshim(0, {"cache", "pull"}, on("image")).out, "1 entry pulled");
}

TEST(s3_shares_entries_with_the_usual_credentials, "mock") {
    set_up();
    start_s3();
    check_sharing();
    check_bulk();
    check_no_secret_is_kept();

    CHECK_EQ(run_on("wrong", {"1", "2"}, {{"AWS_SECRET_ACCESS_KEY", "wrong"}}), "built built failures=1 ");
    CHECK_HAS(log_of("wrong"), "SignatureDoesNotMatch");
    CHECK_HAS(oclshim(2, {"cache", "pull"}, {{"OCLSHIM_REMOTE", "s3://absent"}}).err, "NoSuchBucket");
    unsetenv("AWS_ACCESS_KEY_ID");
    unsetenv("AWS_SECRET_ACCESS_KEY");
    CHECK_HAS(oclshim(2, {"cache", "pull"}).err, "no AWS credentials were found");

    write_file("site/role", R"({"AccessKeyId": "fleet", "SecretAccessKey": ")" + PASSWORD +
                                R"(", "Token": "", "Expiration": "2999-01-01T00:00:00Z"})");
    const std::string role = "http://" + start_server("http", "plain") + "/role";
    CHECK_EQ(run_on("container", {"1"}, {{"AWS_CONTAINER_CREDENTIALS_FULL_URI", role}}), "remote hits=1 ");
    write_file(getenv("HOME") + std::string("/.aws/credentials"),
               "[ci]\r\naws_access_key_id = fleet\r\naws_secret_access_key = " + PASSWORD + "\r\n");
    CHECK_EQ(run_on("profile", {"1"}, {{"AWS_PROFILE", "ci"}}), "remote hits=1 ");
}

TEST(site_is_read_over_https, "mock") {
    set_up();
    run_on("vendor", {"1", "2"});
    CHECK_HAS(oclshim(0, {"cache", "push", "--site", "site/app"}, on("vendor")).out, "2 entries pushed");
    make_certificate();
    const std::string host = start_server("https", "plain");
    mock::set("OCLSHIM_REMOTE", "HTTPS://me:p%2Fw@" + host + "/app/?token=" + PASSWORD);
    CHECK_EQ(run_on("wary", {"1"}), "built failures=1 ");
    CHECK_HAS(log_of("wary"), "certificate");

    mock::set("SSL_CERT_FILE", fs::absolute("tls.pem"));
    CHECK_EQ(run_on("a", {"1", "3"}), "remote built hits=1 ");
    CHECK_HAS(read_file("requests"), ".signed?token=" + PASSWORD);
    CHECK_HAS(read_file("requests"), "Basic bWU6cC93");
    CHECK_HAS(oclshim(0, {"cache", "pull"}, on("image", READER)).out, "2 entries pulled");
    CHECK_HAS(oclshim(2, {"cache", "push"}, on("a")).err, "--site");
    CHECK_EQ(count_of(log_of("wary") + stats("wary"), PASSWORD), 0);
}

TEST(valkey_is_reached_over_tls, "mock") {
    set_up();
    make_certificate();
    const std::string port = reserve_port();
    start_valkey({"--tls-port", port, "--tls-cert-file", "tls.pem", "--tls-key-file", "tls.key",
                  "--tls-auth-clients", "no"});
    mock::set("OCLSHIM_REMOTE", "rediss://:" + PASSWORD + "@127.0.0.1:" + port + "/2");
    CHECK_EQ(run_on("wary", {"1"}), "built failures=1 ");
    mock::set("SSL_CERT_FILE", fs::absolute("tls.pem"));
    check_sharing();
}

// A plain OpenCL application.
STEP(application) {
    const auto context = shim::value<cl_context>(oclshim_context_native, shim::context());
    const char *text = K.c_str();
    const cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    OK(clBuildProgram(program, 0, nullptr, "-DV=5", nullptr, nullptr));
    CHECK_EQ(shim::run(clCreateKernel(program, "k", nullptr)), 5);
}

TEST(layer_uploads_what_a_worker_stores, "pocl") {
    set_up();
    start_valkey();
    const Strings command = {
        "run",    "--record",   "recording", "--", project_path("build/tests/remote/remote"),
        "--step", "application"};
    CHECK_HAS(oclshim(0, command, on("a", {{"OCLSHIM_LOG", "stderr"}})).err, "miss built");
    wait_for_uploads("a");
    CHECK_HAS(stats("a"), "uploads: 1");
    write_file("a.log", "");
    oclshim(0, command, on("b", {{"OCLSHIM_LOG", "b.log"}}));
    CHECK_HAS(log_of("b"), "hit remote");
    check_no_secret_is_kept();
}

TEST(batch_has_uploaded_when_it_ends, "mock") {
    set_up();
    const auto valkey = start_valkey();
    write_file("l.cl", K + "\n");
    for (const char *machine : {"a", "b"}) {
        oclshim(0, {"build", "-j2", "k.cl", "l.cl", "--", "-DV=1"}, on(machine));
        CHECK_EQ(count_of(valkey({"keys", "*"}), ".signed"), 2);
        CHECK_EQ(mock::source_builds(), 2);
    }
}

TEST(read_only_cache_reads_the_remote_and_writes_nothing, "mock") {
    set_up();
    const auto valkey = start_valkey();
    run_on("a", {"1"});
    CHECK_EQ(run_on("b", {"1", "2"}, {{"OCLSHIM_CACHE", "readonly"}}), "remote built hits=1 ");
    CHECK(!fs::exists("b"));
    CHECK_EQ(count_of(valkey({"keys", "*"}), ".signed"), 1);
}

TEST(upload_outlives_its_process_and_is_waited_for, "mock") {
    set_up();
    const auto valkey = start_valkey();
    Process builder = start("a", {"1"}, {{"MOCK_PRAGMA", "pause gate"}});
    mock::wait_for_pause("gate");
    valkey({"client", "pause", "600000", "write"});
    mock::resume("gate");
    CHECK_EQ(builder.succeed(), "built uploads=1 ");
    CHECK_HAS(oclshim(1, {"cache", "wait", "--timeout", "100ms"}, on("a")).out, "1 store still pending");
    valkey({"client", "unpause"});
    wait_for_uploads("a");
    CHECK_EQ(run_on("b", {"1"}), "remote hits=1 ");
}

TEST(one_helper_serves_a_process_and_holds_nothing_of_it, "mock") {
    set_up();
    start_valkey();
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
