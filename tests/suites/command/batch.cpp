// oclshim_batch_build.
#include "command.hpp"

#include <csignal>
#include <sys/wait.h>
#include <thread>

using namespace command;
using namespace shim;

namespace {

struct Item {
    std::string source, flags;
};

struct Batch {
    oclshim_batch handle;

    Batch(oclshim_context context, const std::vector<Item> &items, oclshim_batch_options options = {}) {
        std::vector<oclshim_source> sources;
        std::vector<const char *> flags;
        for (const Item &item : items) {
            sources.push_back(source(item.source, "item.cl"));
            flags.push_back(item.flags.c_str());
        }
        options.size = sizeof options;
        options.jobs += !options.jobs * 2;
        handle = value<oclshim_batch>(oclshim_batch_build, context, sources.data(), flags.data(),
                                      items.size(), &options);
        // A batch of hits starts no worker, but may leave an entry to one in the background.
        CHECK(worker_count() == 0 || workers().empty());
        CHECK(ON_WINDOWS || (waitpid(-1, nullptr, WNOHANG) == -1 && errno == ECHILD));
    }
    ~Batch() { OK(oclshim_batch_release(handle)); }

    oclshim_program program(size_t index) const {
        return value<oclshim_program>(oclshim_batch_program, handle, index);
    }
    oclshim_status status(size_t index) const {
        return value<oclshim_status>(oclshim_batch_status, handle, index);
    }
    std::string log(size_t index) const { return text(oclshim_batch_build_log, handle, index); }
    size_t worker_count() const { return value<size_t>(oclshim_batch_worker_count, handle); }
    std::string fallback() const { return text(oclshim_batch_fallback_message, handle); }
};

oclshim_batch_options with_progress(std::function<bool(size_t, size_t)> &cancels) {
    oclshim_batch_options options = {};
    options.user_data = &cancels;
    options.progress = [](size_t done, size_t total, void *data) -> int32_t {
        return (*static_cast<std::function<bool(size_t, size_t)> *>(data))(done, total);
    };
    return options;
}

} // namespace

TEST(batch_gives_each_program_its_value_status_and_log, CACHED_DRIVERS " pocl-two") {
    write_file("inc/v.h", "#define V 3\n");
    const std::vector<Item> items = {{"#warning mind the gap\n" + K, "-DV=1"},
                                     {"\n" + K, ""},
                                     {"#include \"v.h\"\n" + K, "-I inc"},
                                     {K, "-D"}};
    const Batch cold(context(), items);
    CHECK(cold.worker_count() >= 1 && cold.fallback().empty());
    CHECK_EQ(run(cold.program(0)), 1);
    CHECK_EQ(run(cold.program(2)), 3);
    CHECK_EQ(origin(cold.program(0)), OCLSHIM_ORIGIN_WORKER);
    if (driver() != "rusticl")
        CHECK_HAS(cold.log(0), "mind the gap");
    CHECK_EQ(cold.status(1), CL_BUILD_PROGRAM_FAILURE);
    CHECK_HAS(cold.log(1), "item.cl:2:");
    oclshim_program none;
    FAILS(oclshim_batch_program(cold.handle, 1, &none), CL_BUILD_PROGRAM_FAILURE, "item.cl:2:");
    CHECK_EQ(cold.status(3), OCLSHIM_ERROR_INVALID_FLAGS);

    const Batch warm(context(), {items[0], items[2]});
    CHECK_EQ(warm.worker_count(), 0);
    CHECK_EQ(origin(warm.program(1)), OCLSHIM_ORIGIN_DISK);
    CHECK_EQ(run(warm.program(1)), 3);
}

TEST(batch_compiles_side_by_side_and_each_program_once, "mock") {
    mock::keep_journal();
    // Each build goes on only once both have started.
    std::function<bool(size_t, size_t)> progress = [](size_t, size_t) {
        if (fs::exists("a.paused") && fs::exists("b.paused"))
            mock::resume("a"), mock::resume("b");
        return false;
    };
    std::vector<Item> items = {{"#pragma mock pause a\n" + K, "-DV=100"},
                               {"#pragma mock pause b\n" + K, "-DV=101"}};
    for (int index = 0; index < 40; index++)
        items.push_back({K, (index < 20 ? "-DV=" : "-D V=") + std::to_string(index % 20)});
    const oclshim_context owner = context();
    const Batch batch(owner, items, with_progress(progress));
    CHECK_EQ(batch.worker_count(), 2);
    CHECK_EQ(mock::source_builds(), 22);
    for (int index = 0; index < 40; index++)
        CHECK_EQ(run(batch.program(index + 2)), index % 20);
    CHECK_EQ(value<oclshim_program>(oclshim_program_get, owner, source(K, "item.cl"), "-DV=7", nullptr).id,
             batch.program(9).id);
}

TEST(batch_outlives_a_compiler_that_crashes_or_hangs, "mock") {
    oclshim_batch_options options = {};
    options.jobs = 1;
    options.timeout_milliseconds = 3000;
    const Batch batch(
        context(),
        {{K, "-DV=1"}, {"#pragma mock crash\n" + K, ""}, {"#pragma mock hang\n" + K, ""}, {K, "-DV=2"}},
        options);
    CHECK_EQ(batch.status(1), OCLSHIM_ERROR_COMPILER_CRASHED);
    CHECK_HAS(batch.log(1), per_system("SIGABRT", "exit code: 0x8"));
    CHECK_EQ(batch.status(2), OCLSHIM_ERROR_TIMEOUT);
    CHECK_HAS(batch.log(2), "did not finish in 3 s");
    CHECK_EQ(run(batch.program(0)), 1);
    CHECK_EQ(run(batch.program(3)), 2);
}

TEST(batch_outlives_a_real_compilers_crash, "pocl") {
    const Batch batch(context(), {{"#pragma clang __debug crash\n" + K, "-DV=1"}, {K, "-DV=2"}});
    CHECK_EQ(batch.status(0), OCLSHIM_ERROR_COMPILER_CRASHED);
    CHECK_EQ(run(batch.program(1)), 2);
}

TEST(batch_reports_progress_on_its_own_thread_and_can_be_cancelled, "mock") {
    const auto caller = std::this_thread::get_id();
    std::vector<size_t> seen;
    std::function<bool(size_t, size_t)> progress = [&](size_t done, size_t total) {
        CHECK(std::this_thread::get_id() == caller && total == 2);
        seen.push_back(done);
        return done == 1 && fs::exists("never.paused");
    };
    const Batch batch(context(), {{"#pragma mock pause never\n" + K, "-DV=1"}, {K, "-DV=2"}},
                      with_progress(progress));
    CHECK(seen.front() == 0 && seen.back() == 1);
    CHECK_EQ(batch.status(0), OCLSHIM_ERROR_CANCELLED);
    CHECK_EQ(run(batch.program(1)), 2);
}

TEST(batch_builds_in_process_and_says_so_when_there_is_no_worker, "mock") {
    int value = 0;
    for (const char *worker : {"./missing", "/bin/true"}) {
        oclshim_batch_options options = {};
        options.worker = worker;
        const Batch batch(context(), {{K, "-DV=" + std::to_string(++value)}}, options);
        CHECK_EQ(batch.worker_count(), 0);
        CHECK_HAS(batch.fallback(), fs::path(worker).filename().string());
        CHECK_EQ(origin(batch.program(0)), OCLSHIM_ORIGIN_BUILT);
        CHECK_EQ(run(batch.program(0)), value);
    }
}

TEST(batch_uses_workers_without_a_cache_and_for_what_cannot_be_cached, "mock") {
    mock::keep_journal();
    write_file("v.h", "#define V 5\n");
    OK(oclshim_cache_set_mode(OCLSHIM_CACHE_OFF));
    CHECK_EQ(origin(Batch(context(), {{K, "-DV=4"}}).program(0)), OCLSHIM_ORIGIN_WORKER);
    OK(oclshim_cache_set_mode(OCLSHIM_CACHE_ON));
    CHECK_EQ(run(Batch(context(), {{"#ifdef __OTHER\n#include __OTHER\n#endif\n#include \"v.h\"\n" + K, ""}})
                     .program(0)),
             5);
    CHECK_EQ(mock::source_builds(), 2);
    CHECK(list_files("cache/entries").empty());
    mock::set("MOCK_REFUSE_BINARIES", "1");
    CHECK_EQ(run(Batch(context(), {{K, "-DV=6"}}).program(0)), 6);
}

TEST(batch_leaves_the_hosts_signals_alone, "mock") {
    needs_posix("signals");
    const auto handling = [] {
        const std::string status = read_file("/proc/thread-self/status");
        return status.substr(status.find("SigBlk"), status.find("CapInh") - status.find("SigBlk"));
    };
    // The C library installs handlers of its own with the first thread.
    std::thread([] {}).join();
    // With SIGCHLD ignored there is no status to collect, and a default SIGPIPE would end us.
    signal(SIGCHLD, SIG_IGN);
    const std::string before = handling(), large = "//" + std::string(4 << 20, 'x') + "\n" + K;
    const Batch batch(context(), {{"#pragma mock crash\n" + K, ""}, {large, "-DV=2"}});
    CHECK_EQ(batch.status(0), OCLSHIM_ERROR_COMPILER_CRASHED);
    CHECK_EQ(run(batch.program(1)), 2);
    oclshim_batch_options options = {};
    options.worker = "/bin/true";
    for (int value = 0; value < 5; value++)
        CHECK_EQ(run(Batch(context(), {{K, "-DV=" + std::to_string(value)}}, options).program(0)), value);
    CHECK_EQ(handling(), before);
}

STEP(batch_that_hangs) { Batch(context(), {{"#pragma mock pause never\n" + K, ""}}); }

TEST(batch_workers_end_with_a_killed_host, "mock") {
    Process host = Process::step("batch_that_hangs");
    mock::wait_for_pause("never");
    CHECK_EQ(workers().size(), 1);
    kill(host.pid, SIGKILL);
    wait_until([] { return workers().empty(); });
}

TEST(batch_refuses_bad_arguments, "mock") {
    const oclshim_source sources[] = {source("#define V 1\n" + K), {}};
    oclshim_batch batch;
    oclshim_batch_options options = {};
    options.size = sizeof options;
    options.jobs = 257;
    FAILS(oclshim_batch_build(context(), sources, nullptr, 1, &options, &batch), OCLSHIM_ERROR_LIMIT_EXCEEDED,
          "jobs");
    FAILS(oclshim_batch_build(context(), sources, nullptr, 2, nullptr, &batch), OCLSHIM_ERROR_INVALID_HANDLE,
          "source");
    FAILS(oclshim_batch_build(context(), nullptr, nullptr, 1, nullptr, &batch),
          OCLSHIM_ERROR_INVALID_ARGUMENT, "sources");
    OK(oclshim_batch_build(context(), nullptr, nullptr, 0, nullptr, &batch));
    OK(oclshim_batch_build(context(), sources, nullptr, 1, nullptr, &batch));
    oclshim_program program;
    FAILS(oclshim_batch_program(batch, 1, &program), OCLSHIM_ERROR_INVALID_ARGUMENT, "index 1");
    OK(oclshim_batch_retain(batch));
    OK(oclshim_batch_release(batch));
    OK(oclshim_batch_program(batch, 0, &program));
    OK(oclshim_batch_release(batch));
    FAILS(oclshim_batch_release(batch), OCLSHIM_ERROR_INVALID_HANDLE, "batch");
    CHECK_EQ(run(program), 1);
}
