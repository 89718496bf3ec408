// Machines that start together. They are willing to wait for longer than a case may take.
#include "servers.hpp"

static void check_eight_compile_once() {
    std::vector<Process> machines;
    for (int index = 0; index < 8; index++)
        machines.push_back(
            start("m" + to_string(index), index % 2 ? Strings{"1", "2", "3"} : Strings{"3", "1", "2"}));
    std::string all;
    for (auto &machine : machines)
        all += machine.succeed();
    CHECK_EQ(count_of(all, "built"), 3);
    CHECK_EQ(count_of(all, "remote"), 21);
    if (driver() == "mock")
        CHECK_EQ(mock::source_builds(), 3);
}

// It has the lease, and builds when the file `<machine>.gate` exists.
static Process start_holder(const std::string &machine, const std::string &value, Variables variables = {}) {
    variables["MOCK_PRAGMA"] = "pause " + machine + ".gate";
    const Process holder = start(machine, {value}, variables);
    mock::wait_for_pause(machine + ".gate");
    return holder;
}

static Process start_waiter(const std::string &machine, const std::string &value,
                            const Variables &variables = {}) {
    const Process waiter = start(machine, {value}, variables);
    wait_until([&] { return count_of(log_of(machine), "remote waiting"); });
    return waiter;
}

// The living holder took its lease first, so that one has been renewed by the time that the other expires.
static void check_only_a_dead_machines_lease_expires() {
    wait_until([] { return helpers().empty(); });
    Process living = start_holder("living", "5");
    const pid_t living_helper = helpers().at(0);
    sleep(1);
    Process dead = start_holder("dead", "4");
    for (const pid_t helper : helpers())
        if (helper != living_helper)
            kill(helper, SIGKILL);
    kill(dead.pid, SIGKILL);
    Process reader = start_waiter("reader", "5", READER), heir = start_waiter("heir", "4");
    CHECK_EQ(heir.succeed(), "built uploads=1 ");
    mock::resume("living.gate");
    CHECK_EQ(reader.succeed(), "remote hits=1 ");
}

TEST(eight_machines_compile_each_program_once_through_valkey, "mock rusticl") {
    set_up();
    const Valkey valkey;
    check_eight_compile_once();
    if (driver() == "mock")
        check_only_a_dead_machines_lease_expires();
}

TEST(eight_machines_compile_each_program_once_through_s3, "mock") {
    set_up();
    // As Ceph does for a quoted ETag.
    start_s3_behind_proxy().inject("412:PreconditionFailed * if-match");
    check_eight_compile_once();
    check_only_a_dead_machines_lease_expires();
}

TEST(eight_machines_compile_each_program_once_through_a_folder, "mock") {
    set_up();
    check_eight_compile_once();
    check_only_a_dead_machines_lease_expires();
    CHECK(list_files("store/leases").empty());
}

TEST(lease_outlives_renewals_that_fail, "mock") {
    set_up();
    const Proxy proxy = start_s3_behind_proxy();
    Process holder = start_holder("a", "1");
    // All four attempts of one renewal.
    proxy.inject("503 4 ^PUT .*leases");
    Process waiter = start_waiter("b", "1");
    // By then a lease that was no longer renewed would have expired.
    wait_until([] { return count_requests("PUT ") >= 11; });
    mock::resume("a.gate");
    CHECK_EQ(waiter.succeed(), "remote hits=1 ");
}

TEST(store_with_wrong_conditional_writes_costs_no_wait_and_no_upload, "mock") {
    set_up();
    const Proxy proxy = start_s3_behind_proxy();
    int count = 0;
    for (const char *fault : {"400:InvalidArgument * if-none-match", "501:NotImplemented * if-none-match",
                              "412:PreconditionFailed * if-none-match", "unconditional * if-none-match",
                              "swapped * ^GET .*leases", "throttled * ^(PUT|DELETE)"}) {
        proxy.inject(fault);
        const std::string machine = "m" + to_string(++count);
        CHECK_EQ(run_on(machine, {machine.substr(1) + "1", machine.substr(1) + "2"}),
                 "built built uploads=2 ");
        CHECK_EQ(count_of(log_of(machine), "waiting"), 0);
        CHECK_EQ(count_of(log_of(machine), "remote uploaded"), 2);
    }
}

TEST(store_without_conditional_writes_still_has_leases, "mock") {
    set_up();
    start_s3_behind_proxy().inject("400:InvalidArgument * if-(none-)?match");
    Process holder = start_holder("a", "1"), waiter = start_waiter("b", "1");
    mock::resume("a.gate");
    CHECK_EQ(waiter.succeed(), "remote hits=1 ");
}

TEST(leftover_lease_costs_no_wait, "mock") {
    set_up();
    Process holder = start_holder("a", "1");
    const std::string lease = list_files("store/leases").at(0);
    mock::resume("a.gate");
    holder.succeed();
    wait_until([] { return helpers().empty(); });
    int count = 0;
    for (const std::string &content :
         {read_file(project_path("tests/release/samples/lease-1")), std::string("other")}) {
        const std::string machine = "m" + to_string(count++);
        fs::remove_all("store/v1");
        write_file(lease, content);
        CHECK_EQ(run_on(machine, {"1"}), "built uploads=1 ");
        CHECK_EQ(count_of(log_of(machine), "waiting"), 0);
        wait_until([] { return helpers().empty(); });
        CHECK(!fs::exists(lease));
    }
}

TEST(lease_of_a_killed_process_passes_to_one_who_waits, "mock") {
    set_up();
    const Process holder = start_holder("a", "1");
    Process first = start_waiter("b", "1"), second = start_waiter("c", "1");
    kill(holder.pid, SIGKILL);
    CHECK_EQ(count_of(first.succeed() + second.succeed(), "built"), 1);
}

TEST(after_a_failed_build_nobody_waits_for_another, "mock") {
    set_up();
    Process holder = start_holder("a", "+");
    Process first = start_waiter("b", "+", {{"MOCK_PRAGMA", "pause b.gate"}});
    Process second = start_waiter("c", "+", {{"MOCK_PRAGMA", "pause c.gate"}});
    mock::resume("a.gate");
    CHECK_EQ(holder.succeed(), "failed ");
    mock::wait_for_pause("b.gate");
    mock::wait_for_pause("c.gate");
}

// The worker has its lease, and builds when the file `worker.gate` exists.
static void leave_to_a_paused_worker(const std::string &machine) {
    write_file("worker", "#!/bin/sh\nMOCK_PRAGMA='pause " + fs::absolute("worker.gate").string() +
                             "' exec '" + project_path("build/stage/bin/oclshim") + "' \"$@\"\n");
    fs::permissions("worker", fs::perms::owner_all);
    start(machine, {"1"}, {{"OCLSHIM_CACHE_STORE", "background"}, {"OCLSHIM_WORKER", fs::absolute("worker")}})
        .succeed();
    mock::wait_for_pause("worker.gate");
}

TEST(one_worker_exports_for_the_fleet_however_long_it_takes, "mock") {
    set_up();
    const Valkey valkey;
    leave_to_a_paused_worker("first");
    CHECK_HAS(oclshim(2, {"pack", "first", "-o", "early.bundle"}).err, "oclshim cache wait");
    const auto claims = [&] {
        const std::string report = valkey({"info", "commandstats"}), mark = "cmdstat_set:calls=";
        return std::stoi(report.substr(report.find(mark) + mark.size()));
    };
    const int before = claims();
    start("second", {"1"}, {{"OCLSHIM_CACHE_STORE", "background"}, {"OCLSHIM_CACHE_WAIT", "0"}}).succeed();
    wait_until([&] { return claims() > before + 4 || mock::count("binary-exported"); });
    mock::resume("worker.gate");
    wait_for_uploads("first");
    wait_for_uploads("second");
    CHECK_EQ(mock::source_builds(), 3);
    CHECK_HAS(stats("second"), "hits: 1");
    CHECK_EQ(run_on("second", {"1"}), "disk ");
}

TEST(nobody_waits_for_a_machine_that_will_not_upload_soon, "mock") {
    set_up();
    const Valkey valkey;
    valkey({"acl", "setuser", "guest", "on", ">guest", "~*", "+get"});
    std::string guest = getenv("OCLSHIM_REMOTE");
    guest.replace(guest.find(":" + PASSWORD), PASSWORD.size() + 1, "guest:guest");
    start_holder("reader", "1", READER);
    start_holder("leaving", "1", {{"OCLSHIM_CACHE_STORE", "background"}});
    start_holder("guest", "1", {{"OCLSHIM_REMOTE", guest}});
    CHECK_HAS(log_of("guest"), "NOPERM; the user needs");

    leave_to_a_paused_worker("idle");

    CHECK_EQ(run_on("a", {"1"}), "built uploads=1 ");
    CHECK_EQ(count_of(log_of("a"), "waiting"), 0);
    CHECK_EQ(start("b", {"2", "1"}, {{"OCLSHIM_REMOTE", guest}}).succeed(),
             "built remote hits=1 failures=1 ");
    CHECK_HAS(wait_for_uploads("b"), "1 entry was not uploaded: the remote refused: NOPERM");
    mock::resume("worker.gate");
    wait_for_uploads("idle");
}

TEST(waits_that_bring_no_entry_share_one_limit, "mock") {
    set_up();
    for (const auto &value : values_up_to(3))
        start_holder("holder" + value, value);
    CHECK_EQ(run_on("b", values_up_to(3), {{"OCLSHIM_CACHE_WAIT", "500ms"}}), "built built built uploads=3 ");
    CHECK_EQ(count_of(log_of("b"), "waiting"), 1);
}
