// The C++ form of the batch call.
#include <oclshim/ocl.hpp>

#include "mock.hpp"
#include "programs.hpp"

#include <sys/wait.h>
#include <thread>

using namespace oclshim::ocl;
using shim::K;

// K, for each V from 0.
static std::vector<BatchItem> counting(int count) {
    std::vector<BatchItem> items;
    for (int value = 0; value < count; value++)
        items.push_back({ProgramSource(K), "-D V=" + std::to_string(value)});
    return items;
}

static BatchOptions with_jobs(size_t jobs) {
    BatchOptions options;
    options.jobs = jobs;
    return options;
}

static bool has_no_child() { return waitpid(-1, nullptr, WNOHANG) == -1 && errno == ECHILD; }

TEST(batch_gives_each_item_a_program_a_status_and_a_log, "pocl mock") {
    const std::vector<BatchItem> items = {{ProgramSource("#warning mind the gap\n" + K), "-D V=1"},
                                          {ProgramSource(String("a\0b", 3)), ""},
                                          {ProgramSource("#error no luck\n"), ""},
                                          {ProgramSource(K), "-D"},
                                          {ProgramSource(K), "-D V=5"}};
    BatchOptions options = with_jobs(1);
    size_t last = 0;
    options.progress = [&, caller = std::this_thread::get_id()](size_t done, size_t total) {
        CHECK(done >= last && total == items.size() && std::this_thread::get_id() == caller);
        last = done;
        return true;
    };
    const BatchResult result = buildBatch(Context::getDefault(), items, options);
    CHECK_EQ(result.fallbackMessage, "");
    CHECK_EQ(result.workerCount, 1);
    CHECK_EQ(last, items.size());

    const std::pair<oclshim_status, String> expected[] = {{OCLSHIM_OK, "mind the gap"},
                                                          {OCLSHIM_ERROR_INVALID_SOURCE, "NUL"},
                                                          {CL_BUILD_PROGRAM_FAILURE, "no luck"},
                                                          {OCLSHIM_ERROR_INVALID_FLAGS, "-D"},
                                                          {OCLSHIM_OK, ""}};
    CHECK_EQ(result.outcomes.size(), items.size());
    for (size_t index = 0; index < items.size(); index++) {
        const BatchOutcome &outcome = result.outcomes[index];
        CHECK_EQ(outcome.status, expected[index].first);
        CHECK_HAS(outcome.log, expected[index].second);
        CHECK_EQ(outcome.program.empty(), outcome.status != OCLSHIM_OK);
    }
    CHECK_EQ(value_of(result.outcomes[0].program), 1);
    CHECK_EQ(value_of(result.outcomes[4].program), 5);
    CHECK_EQ(shim::origin(result.outcomes[4].program.handle()), OCLSHIM_ORIGIN_WORKER);
}

TEST(batch_builds_what_get_prog_asks_for, "mock") {
    mock::set("MOCK_VENDOR", "AMD");
    mock::keep_journal();
    std::vector<BatchItem> items = counting(3);
    const BatchResult cold = buildBatch(Context::getDefault(), items);
    std::vector<char> bytes;
    cold.outcomes.at(2).program.getBinary(bytes);
    const auto *binary = reinterpret_cast<unsigned char *>(bytes.data());
    items.push_back({ProgramSource::fromBinary("", "", binary, bytes.size(), "-D W=2"), "-D W=1"});
    const BatchResult warm = buildBatch(Context::getDefault(), items);
    String errmsg;
    for (size_t index = 0; index < items.size(); index++) {
        const Program program =
            Context::getDefault().getProg(items[index].source, items[index].flags, errmsg);
        CHECK(program.ptr() && program.ptr() == warm.outcomes.at(index).program.ptr());
    }
    CHECK_HAS(cold.outcomes[0].program.getPrefix(), "AMD_DEVICE");
    CHECK_EQ(mock::source_builds(), 3);
}

TEST(batch_survives_a_compiler_that_crashes_or_hangs, "mock") {
    BatchOptions options = with_jobs(3);
    options.timeout = std::chrono::seconds(2);
    const BatchResult result = buildBatch(Context::getDefault(),
                                          {{ProgramSource("#pragma mock crash\n"), ""},
                                           {ProgramSource("#pragma mock hang\n"), ""},
                                           {ProgramSource(K), "-D V=3"}},
                                          options);
    CHECK_EQ(result.outcomes[0].status, OCLSHIM_ERROR_COMPILER_CRASHED);
    CHECK_EQ(result.outcomes[1].status, OCLSHIM_ERROR_TIMEOUT);
    CHECK_EQ(value_of(result.outcomes[2].program), 3);
}

TEST(batch_without_a_worker_builds_in_process_and_says_so, "mock") {
    BatchOptions options;
    options.worker = "./no-such-worker";
    const BatchResult result = buildBatch(Context::getDefault(), counting(2), options);
    CHECK_EQ(result.workerCount, 0);
    CHECK_HAS(result.fallbackMessage, "no-such-worker");
    CHECK_EQ(value_of(result.outcomes[1].program), 1);
}

TEST(batch_is_cancelled_by_its_callback, "mock") {
    std::vector<BatchItem> items = counting(1);
    items.push_back({ProgramSource("#pragma mock hang\n"), ""});
    BatchOptions options = with_jobs(2);
    options.progress = [](size_t done, size_t) { return done == 0; };
    const BatchResult result = buildBatch(Context::getDefault(), items, options);
    CHECK_EQ(value_of(result.outcomes[0].program), 0);
    CHECK_EQ(result.outcomes[1].status, OCLSHIM_ERROR_CANCELLED);
    CHECK(has_no_child());
}

// An exception that unwound into the library would abort the process.
TEST(batch_rethrows_what_its_callback_throws, "mock") {
    struct Own {
        size_t done;
    };
    for (const size_t throw_at : {0, 1, 4}) {
        BatchOptions options = with_jobs(2);
        int thrown = 0;
        options.progress = [&](size_t done, size_t) {
            if (done < throw_at)
                return true;
            thrown++;
            throw Own{done};
        };
        try {
            buildBatch(Context::getDefault(), counting(4), options);
            CHECK(!"it returned");
        } catch (const Own &own) {
            CHECK_EQ(own.done, throw_at);
        }
        CHECK_EQ(thrown, 1);
        CHECK(has_no_child());
    }
    CHECK_EQ(value_of(buildBatch(Context::getDefault(), counting(4)).outcomes[3].program), 3);
}

TEST(batch_refuses_bad_arguments_and_takes_an_empty_list, "mock") {
    const auto refusal = [](const Context &context, const std::vector<BatchItem> &items,
                            const BatchOptions &options) {
        try {
            buildBatch(context, items, options);
        } catch (const StatusError &error) {
            return String(error.what());
        }
        return String("it returned");
    };
    const Context &context = Context::getDefault();
    BatchOptions negative;
    negative.timeout = std::chrono::seconds(-1);
    CHECK_HAS(refusal(Context(), counting(1), {}), "Context is empty");
    CHECK_HAS(refusal(context, {BatchItem()}, {}), "ProgramSource is empty");
    CHECK_HAS(refusal(context, counting(1), with_jobs(257)), "jobs");
    CHECK_HAS(refusal(context, counting(1), negative), "timeout");
    CHECK(buildBatch(context, {}).outcomes.empty());
}
