// 16 threads make random calls on handles that any of them may release at any moment.
#include "stress.hpp"

#include <atomic>

namespace {

// The source or program in slot N writes N. A slot keeps its handle after a release.
constexpr int SLOTS = 6;

template <class Handle> struct Slots {
    std::atomic<uint64_t> ids[SLOTS] = {};
    oclshim_status (*release)(Handle);

    Handle operator[](int slot) const { return {ids[slot]}; }

    void put(int slot, Handle made) {
        const Handle old = {ids[slot].exchange(made.id)};
        while (old.id && old.id != made.id && release(old) == OCLSHIM_OK)
            continue;
    }
};

Slots<oclshim_context> contexts = {{}, oclshim_context_release};
Slots<oclshim_source> sources = {{}, oclshim_source_release};
Slots<oclshim_program> programs = {{}, oclshim_program_release};
Slots<oclshim_task> tasks = {{}, oclshim_task_release};
std::atomic<long> stale_calls, kernels_run, callbacks_due;

// A stale handle may fail any call, and `excuses` are this one's other honest failures.
bool worked(oclshim_status status, std::initializer_list<oclshim_status> excuses = {}) {
    stale_calls += status == OCLSHIM_ERROR_INVALID_HANDLE;
    bool excused = status == OCLSHIM_ERROR_INVALID_HANDLE;
    for (const auto excuse : excuses)
        excused |= status == excuse;
    if (!excused)
        OK(status);
    return status == OCLSHIM_OK;
}

// Not built yet, or being built again.
bool worked_if_built(oclshim_status status) { return worked(status, {CL_INVALID_PROGRAM_EXECUTABLE}); }
// Shared, or its kernels are alive.
bool worked_if_free(oclshim_status status) {
    return worked(status, {OCLSHIM_ERROR_NOT_REBUILDABLE, CL_INVALID_OPERATION});
}

std::string content_for(int slot) {
    return (slot % 2 ? "#include \"empty.h\"\n#define V " : "#define V ") + to_string(slot) + "\n" + K;
}

void count_callback(oclshim_status status, oclshim_program, void *) {
    worked_if_free(status);
    callbacks_due--;
}

void make_something(std::mt19937 &random, int slot) {
    const oclshim_context some_context = contexts[random() % 2];
    const oclshim_program_options options = {sizeof options, nullptr, 0, random() % 3};
    oclshim_program made = {};
    oclshim_task task;
    std::vector<char> blob;
    size_t size;
    switch (random() % 12) {
    case 0:
        return contexts.put(random() % 2, context());
    case 1:
    case 2:
        return sources.put(slot, source(content_for(slot)));
    case 3:
        worked(oclshim_program_create(some_context, sources[slot], &made));
        break;
    case 4:
        worked_if_free(oclshim_program_build(programs[slot], nullptr, 0, ""));
        break;
    case 5:
        callbacks_due++;
        if (worked(
                oclshim_program_build_async(programs[slot], nullptr, 0, "", count_callback, nullptr, &task)))
            tasks.put(slot, task);
        else
            callbacks_due--;
        break;
    case 6:
        blob.resize(1 << 18);
        if (worked_if_built(oclshim_program_write(programs[slot], blob.data(), blob.size(), &size)))
            worked(oclshim_program_read(some_context, blob.data(), size, "", nullptr, &made));
        break;
    default:
        worked(oclshim_program_get(some_context, sources[slot], "", &options, &made));
    }
    if (made.id)
        programs.put(slot, made);
}

void use_something(std::mt19937 &random, int slot) {
    const oclshim_program program = programs[slot];
    char buffer[4096];
    size_t size;
    cl_kernel kernel;
    switch (random() % 10) {
    case 0:
        if (worked(oclshim_program_text(program, buffer, sizeof buffer, &size)))
            CHECK_EQ(std::string(buffer), content_for(slot));
        break;
    case 1:
        if (worked(oclshim_source_bytes(sources[slot], buffer, sizeof buffer, &size)))
            CHECK_EQ(std::string(buffer, size), content_for(slot));
        break;
    case 2:
        if (worked_if_built(oclshim_program_kernel_names(program, buffer, sizeof buffer, &size)))
            CHECK_EQ(std::string(buffer), "k");
        break;
    case 3:
        worked(oclshim_program_build_log(program, {}, buffer, sizeof buffer, &size));
        break;
    case 4:
        worked_if_free(oclshim_task_wait(tasks[slot]));
        break;
    case 5:
        CHECK_EQ(oclshim_program_retain({sources[slot].id}), OCLSHIM_ERROR_INVALID_HANDLE);
        CHECK_EQ(oclshim_source_retain({sources[slot].id ^ 1ull << 50}), OCLSHIM_ERROR_INVALID_HANDLE);
        break;
    default:
        if (worked_if_built(oclshim_program_create_kernel(program, "k", &kernel))) {
            CHECK_EQ(run(kernel), slot);
            OK(clReleaseKernel(kernel));
            kernels_run++;
        }
    }
}

void drop_something(std::mt19937 &random, int slot) {
    switch (random() % 8) {
    case 0:
        worked(oclshim_context_release(contexts[slot]));
        break;
    case 1:
        worked(oclshim_source_release(sources[slot]));
        break;
    case 2:
        worked(oclshim_task_release(tasks[slot]));
        break;
    case 3:
        worked(oclshim_program_retain(programs[slot]));
        break;
    case 4:
        worked(oclshim_program_forget(programs[slot], random() % 2));
        break;
    case 5:
        OK(random() % 8 ? oclshim_cache_clear_memory() : oclshim_cache_clear());
        break;
    default:
        worked(oclshim_program_release(programs[slot]));
    }
}

void make_random_calls(int calls_each) {
    write_file("empty.h", "");
    in_threads(16, [=](int seed) {
        std::mt19937 random(seed);
        for (int call = 0; call < calls_each; call++) {
            const unsigned choice = random() % 5, slot = random() % SLOTS;
            (choice < 2 ? make_something : choice < 4 ? use_something : drop_something)(random, slot);
        }
    });
    wait_until([] { return callbacks_due == 0; });
    for (int slot = 0; slot < SLOTS; slot++) {
        contexts.put(slot, {});
        sources.put(slot, {});
        programs.put(slot, {});
        tasks.put(slot, {});
    }
    CHECK(stale_calls > 0 && kernels_run > 0);
    record("16 threads made " + to_string(16 * calls_each) + " random calls: " + to_string(stale_calls) +
           " met a stale handle, and " + to_string(kernels_run) + " ran a kernel");
}

} // namespace

TEST(threads_make_random_calls_and_leak_nothing, "mock") {
    mock::keep_journal();
    const int calls_each = start_long_form() ? 62500 : 2500;
    make_random_calls(getenv("TEST_WRAPPER") ? calls_each / 20 : calls_each);
    // A task's thread lets go of its program a moment after the callback.
    wait_until([] { return mock::live("program") == 0 && mock::live("context") == 0; });
}

TEST(threads_start_opencl_together, REAL_DRIVERS) {
    in_threads(16, [](int) { OK(oclshim_context_release(context())); });
}

TEST(threads_make_random_calls_on_a_real_driver, "pocl") {
    require_long_form();
    make_random_calls(500);
}

TEST(threads_wait_for_a_build_before_taking_its_kernels, "mock") {
    const auto program = value<oclshim_program>(oclshim_program_create, context(), source(K));
    mock::set("MOCK_PRAGMA", "pause gate");
    in_threads(3, [&](int role) {
        if (role == 0)
            return OK(oclshim_program_build(program, nullptr, 0, "-DV=4"));
        mock::wait_for_pause("gate");
        if (role == 1)
            return CHECK_EQ(run(program), 4);
        usleep(100000);
        mock::resume("gate");
    });
}
