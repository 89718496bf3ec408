// Settings that are wrong, and secrets in them.
#include "servers.hpp"

static void check_is_explained(const Variables &variables, const std::string &why) {
    static int count = 0;
    const std::string machine = "m" + to_string(count++);
    const std::string account = start(machine, {"1", "2"}, variables).succeed();
    const std::string warning = wait_for_uploads(machine);
    CHECK_HAS(warning, "2 entries were not uploaded");
    CHECK_HAS(warning, why);
    CHECK_EQ(count_of(account, "built"), 2);
    CHECK_HAS(account, "failures=1 ");
    const std::string info = oclshim(0, {"info", "--json"}, on(machine, variables)).out;
    CHECK_HAS(info, why);
    CHECK_HAS(log_of(machine), why);
    std::string all = info + warning + log_of(machine);
    for (const auto &file : list_files(machine))
        all += read_file(file);
    CHECK_EQ(count_of(all, PASSWORD) + count_of(all, secret_in("fleet.key")), 0);
}

TEST(wrong_setting_fails_no_build_and_info_says_why, "mock") {
    set_up();
    oclshim(0, {"keygen", "stranger.key"});
    check_is_explained({{"OCLSHIM_REMOTE_TRUST", ""}},
                       "OCLSHIM_REMOTE_TRUST is not set, so the remote is not used");
    check_is_explained({{"OCLSHIM_REMOTE_TRUST", read_file("fleet.key")}}, "a secret key");
    check_is_explained({{"OCLSHIM_REMOTE_TRUST", "ed25519:12"}}, "64 hexadecimal digits");
    check_is_explained({{"OCLSHIM_REMOTE_TRUST", secret_in("fleet.key")}}, "neither a key nor a file");
    check_is_explained({{"OCLSHIM_REMOTE_TIMEOUT", "soon"}}, "should be a time");
    check_is_explained({{"OCLSHIM_REMOTE", "me:" + PASSWORD + "@127.0.0.1"}}, "should be a folder");
    check_is_explained({{"OCLSHIM_REMOTE", "./unmounted/store"}}, "mount its file system");
    check_is_explained({{"OCLSHIM_REMOTE", "./k.cl"}}, "should name a folder");
    check_is_explained({{"OCLSHIM_REMOTE_SIGNING_KEY", secret_in("fleet.key")}}, "neither a key nor a file");
    check_is_explained({{"OCLSHIM_REMOTE_SIGNING_KEY", "stranger.key"}}, "is not a trusted key");
    CHECK_HAS(oclshim(2, {"cache", "push"}, READER).err, "OCLSHIM_REMOTE_SIGNING_KEY is not set");
    CHECK_EQ(run_on("alone", {"1"}, {{"OCLSHIM_WORKER", "/absent/oclshim"}}), "built failures=1 ");
    CHECK(!fs::exists("store"));
}

TEST(malformed_url_is_explained_without_its_password, "mock") {
    set_up();
    needs_network();
    for (const std::string &url : {"valkey://ci:" + PASSWORD, "valkey://:" + PASSWORD,
                                   "https://ci:" + PASSWORD + "/a", "redis://:a/" + PASSWORD + "@127.0.0.1"})
        check_is_explained({{"OCLSHIM_REMOTE", url}}, "%2F");
    check_is_explained({{"OCLSHIM_REMOTE", "s3://fleet:" + PASSWORD + "@kernels"}}, "AWS_SECRET_ACCESS_KEY");
    check_is_explained(
        {{"OCLSHIM_REMOTE", "s3://kernels"}, {"AWS_ENDPOINT_URL", "me:" + PASSWORD + "@127.0.0.1"}},
        "AWS_ENDPOINT_URL should be a URL");
    check_is_explained(
        {{"OCLSHIM_REMOTE", "az://kernels"}, {"AZURE_STORAGE_CONNECTION_STRING", "AccountKey=a;" + PASSWORD}},
        "should be an account's connection string");
    check_is_explained({{"OCLSHIM_REMOTE", "az://kernels"}}, "AZURE_STORAGE_ACCOUNT is not set");
}

TEST(compiler_inherits_no_secret, "mock") {
    set_up();
    const Variables secrets = {{"OCLSHIM_REMOTE_SIGNING_KEY", read_file("fleet.key")},
                               {"AWS_SECRET_ACCESS_KEY", PASSWORD},
                               {"MOCK_PRAGMA", "pause " + fs::absolute("gate").string()}};
    Process batch({project_path("build/stage/bin/oclshim"), "build", "k.cl", "--", "-DV=1"},
                  on("a", secrets));
    mock::wait_for_pause("gate");
    const std::string variables =
        read_file("/proc/" + to_string(processes_with("compiler").at(0)) + "/environ");
    CHECK_HAS(variables, "MOCK_PRAGMA=");
    CHECK_EQ(count_of(variables, PASSWORD) + count_of(variables, secret_in("fleet.key")) +
                 count_of(variables, "OCLSHIM_REMOTE="),
             0);
    mock::resume("gate");
    batch.succeed();
    wait_for_uploads("a");
    CHECK_EQ(run_on("b", {"1"}), "remote hits=1 ");
}
