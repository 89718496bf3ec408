// The forms of build, compile and link that return at once.
#include "steps.hpp"

#include <atomic>
#include <thread>

namespace {

struct Calls {
    std::atomic<int> count{0};
    oclshim_status status = -1;
    oclshim_program program = {};
    std::string error;
};

void record(oclshim_status status, oclshim_program program, void *user_data) {
    auto &calls = *static_cast<Calls *>(user_data);
    calls.status = status;
    calls.program = program;
    calls.error = oclshim_last_error();
    calls.count++;
}

// Waits, and checks that the one callback had the status and the message that the wait has.
oclshim_status finish(oclshim_task task, const Calls &calls) {
    const oclshim_status status = oclshim_task_wait(task);
    CHECK_EQ(calls.count.load(), 1);
    CHECK_EQ(calls.status, status);
    if (status != OCLSHIM_OK)
        CHECK_EQ(calls.error, oclshim_last_error());
    return status;
}

oclshim_task build_async(oclshim_program program, const char *flags, Calls &calls) {
    return value<oclshim_task>(oclshim_program_build_async, program, nullptr, 0, flags, record, &calls);
}

} // namespace

TEST(async_calls_back_once_whatever_happens, QUICK_DRIVERS " mock") {
    mock::set("MOCK_CALLBACKS", "never");
    const auto owner = context();
    Calls good, undefined, unknown, dangling, compiling, linking, not_compiling;
    const auto program = created(owner, K);
    OK(finish(build_async(program, "-DV=4", good), good));
    CHECK(oclshim_program_equal(good.program, program));
    CHECK_EQ(run(program), 4);

    const auto failing = created(owner, K, "k.cl");
    FAILS(finish(build_async(failing, "", undefined), undefined), CL_BUILD_PROGRAM_FAILURE, "k.cl:1:");
    CHECK(oclshim_program_equal(undefined.program, failing));
    CHECK(finish(build_async(created(owner, K), "-DV=1 -fbogus", unknown), unknown) < 0);
    FAILS(finish(build_async(created(owner, K), "-D", dangling), dangling), OCLSHIM_ERROR_INVALID_FLAGS,
          "`-D`");

    const auto header = source("#define V 5\n", "v.h");
    const auto object = created(owner, "#include \"v.h\"\n" + K);
    auto task = value<oclshim_task>(oclshim_program_compile_async, object, nullptr, 0, nullptr, &header, 1,
                                    record, &compiling);
    OK(oclshim_source_release(header));
    OK(finish(task, compiling));
    task = value<oclshim_task>(oclshim_program_link_async, owner, nullptr, 0, nullptr, &object, 1, record,
                               &linking);
    CHECK_EQ(run(value<oclshim_program>(oclshim_task_wait_for_program, task)), 5);
    OK(finish(task, linking));
    task = value<oclshim_task>(oclshim_program_compile_async, created(owner, K), nullptr, 0, nullptr, nullptr,
                               0, record, &not_compiling);
    CHECK(finish(task, not_compiling) < 0);
    CHECK_EQ(good.count + undefined.count + unknown.count + dangling.count + compiling.count + linking.count,
             6);
}

TEST(async_link_that_fails_has_no_program, "mock") {
    const auto owner = context();
    const auto caller = compiled(created(owner, CALLER));
    for (const char *behaviour : {"null", "handle"}) {
        mock::set("MOCK_LINK_FAILURE", behaviour);
        Calls calls;
        const auto task = value<oclshim_task>(oclshim_program_link_async, owner, nullptr, 0, nullptr, &caller,
                                              1, record, &calls);
        FAILS(finish(task, calls), CL_LINK_PROGRAM_FAILURE, "linking");
        CHECK_EQ(calls.program.id, 0);
        oclshim_program program;
        FAILS(oclshim_task_wait_for_program(task, &program), CL_LINK_PROGRAM_FAILURE, "linking");
    }
}

TEST(async_returns_while_the_driver_is_busy, "mock") {
    const auto owner = context();
    const auto program = created(owner, "#pragma mock pause gate\n" + K);
    Calls calls;
    char flags[] = "-DV=1";
    const auto task = build_async(program, flags, calls);
    flags[4] = '2';
    mock::wait_for_pause("gate");
    CHECK_EQ(value<int32_t>(oclshim_task_is_done, task), 0);
    CHECK_EQ(calls.count.load(), 0);
    CHECK_EQ(state_of(program), OCLSHIM_BUILD_IN_PROGRESS);
    CHECK_EQ(run(built(created(owner, K), "-DV=3")), 3);

    // The task keeps what it needs.
    OK(oclshim_program_release(program));
    OK(oclshim_context_release(owner));
    OK(oclshim_task_retain(task));
    OK(oclshim_task_release(task));
    std::thread other([&] { OK(finish(task, calls)); });
    mock::resume("gate");
    OK(finish(task, calls));
    other.join();
    CHECK_EQ(value<int32_t>(oclshim_task_is_done, task), 1);
    CHECK_EQ(run(value<oclshim_program>(oclshim_task_wait_for_program, task)), 1);
    OK(oclshim_task_release(task));
    FAILS(oclshim_task_wait(task), OCLSHIM_ERROR_INVALID_HANDLE, "released");
}

TEST(async_needs_neither_task_nor_callback, "mock") {
    const auto owner = context();
    Calls calls;
    OK(oclshim_program_build_async(created(owner, K), nullptr, 0, "-DV=1", record, &calls, nullptr));
    wait_until([&] { return calls.count == 1; });
    CHECK_EQ(run(calls.program), 1);
    const auto task = value<oclshim_task>(oclshim_program_build_async, created(owner, K), nullptr, 0, "-DV=2",
                                          nullptr, nullptr);
    CHECK_EQ(run(value<oclshim_program>(oclshim_task_wait_for_program, task)), 2);

    // A call that fails starts nothing.
    oclshim_task none = {1};
    FAILS(oclshim_program_build_async({}, nullptr, 0, "", record, &calls, &none),
          OCLSHIM_ERROR_INVALID_HANDLE, "");
    CHECK_EQ(none.id, 0);
    CHECK_EQ(calls.count.load(), 1);
}

TEST(async_callback_may_use_the_program_and_its_own_task, "mock") {
    static oclshim_task task;
    const auto use = [](oclshim_status, oclshim_program program, void *result) {
        OK(oclshim_task_wait(task));
        *static_cast<int *>(result) = run(built(program, "-DV=2"));
    };
    int result = 0;
    OK(oclshim_program_build_async(created(context(), "#pragma mock pause gate\n" + K), nullptr, 0, "-DV=1",
                                   use, &result, &task));
    mock::resume("gate");
    OK(oclshim_task_wait(task));
    CHECK_EQ(result, 2);
}

// Or the process could start to exit while the task's thread is still in the driver.
TEST(async_leaves_nothing_running_after_the_wait, "mock") {
    static std::atomic<int> threads_ended{0};
    const auto note_the_thread = [](oclshim_status, oclshim_program, void *) {
        thread_local struct Ending {
            ~Ending() { std::this_thread::yield(), threads_ended++; }
        } ending;
    };
    mock::keep_journal();
    const auto owner = context();
    for (int round = 1; round <= 50; round++) {
        const auto program = created(owner, K);
        const auto task = value<oclshim_task>(oclshim_program_build_async, program, nullptr, 0, "-DV=1",
                                              note_the_thread, nullptr);
        OK(oclshim_task_wait(task));
        CHECK_EQ(threads_ended.load(), round);
        OK(oclshim_task_release(task));
        OK(oclshim_program_release(program));
        CHECK_EQ(mock::live("program"), 0);
    }
}
