// The cache in memory: quick, bounded, and gone with its context.
#include "cache.hpp"

#ifdef __linux__
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

TEST(memory_answers_repeats_without_the_disk, "mock") {
    mock::keep_journal();
    write_file("v.h", define_v(1));
    const std::string contents[] = {define_v(1) + K, INCLUDING};
    for (const auto &content : contents) {
        CHECK_EQ(ask(content), "1 built");
        CHECK_EQ(ask(content, "", OCLSHIM_PROGRAM_UNSHARED), "1 disk");
    }
    // Reading one now would count as damage.
    for (const auto &entry : entries())
        write_file(entry, "");
    for (int round = 0; round < 1000; round++) {
        CHECK_EQ(ask(contents[round % 2]), "1 shared");
        CHECK_EQ(ask(contents[round % 2], "", OCLSHIM_PROGRAM_UNSHARED), "1 memory");
    }
    CHECK_EQ(mock::source_builds(), 2);
    CHECK_EQ(counter(OCLSHIM_COUNTER_DAMAGED), 0);
}

#ifdef __linux__
// From here on, any system call but the one that ends the process kills it.
static void forbid_system_calls() {
    sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                           BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
    const sock_fprog filter = {std::size(rules), rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        skip("this system has no filter for system calls");
}

STEP(repeat_in_confinement) {
    const auto *allocations = static_cast<volatile size_t *>(dlsym(RTLD_DEFAULT, "allocations"));
    const auto in_use = usual_context();
    const auto made = source(K, "k.cl");
    OK(oclshim_program_release(value<oclshim_program>(oclshim_program_get, in_use, made, "-DV=1", nullptr)));
    const size_t before = *allocations;
    CHECK(before > 0);
    forbid_system_calls();
    oclshim_program program;
    for (int round = 0; round < 1000; round++)
        if (oclshim_program_get(in_use, made, "-DV=1", nullptr, &program) || oclshim_program_release(program))
            _exit(2);
    _exit(*allocations == before ? 0 : 3);
}
#endif

TEST(memory_hit_neither_allocates_nor_calls_the_system, "mock") {
    needs_posix("seccomp");
    skip_under_valgrind("has an allocator and system calls of its own");
    const Ended ended = Process::step("repeat_in_confinement", {}, interposed()).wait();
    if (ended.status == 77)
        skip(ended.out);
    CHECK_EQ(ended.status, 0);
}

TEST(memory_is_for_one_context_and_goes_with_it, "mock") {
    mock::keep_journal();
    const auto first = context(), second = context();
    const auto held = get(first, K, "-DV=1");
    OK(oclshim_program_release(get(first, K, "-DV=2")));
    OK(oclshim_program_release(get(first, K, "-DV=3", OCLSHIM_PROGRAM_UNSHARED)));
    const auto other = get(second, K, "-DV=1");
    CHECK_EQ(account(other), "1 disk");
    CHECK_EQ(value<oclshim_context>(oclshim_program_context, other).id, second.id);
    for (const auto status : {oclshim_program_release(other), oclshim_context_release(second),
                              oclshim_context_release(second), oclshim_context_release(first)})
        OK(status);
    CHECK_EQ(mock::live("program"), 1);
    CHECK_EQ(run(held), 1);
    OK(oclshim_program_release(held));
    CHECK_EQ(mock::live("program"), 0);
    CHECK_EQ(mock::live("context"), 0);
}

TEST(memory_keeps_the_1024_latest_programs, "mock") {
    mock::keep_journal();
    for (int number = 0; number < 1100; number++)
        for (const int wanted : {number, 0})
            OK(oclshim_program_release(get(usual_context(), K, flag_v(wanted))));
    CHECK_EQ(mock::live("program"), 1024);
    CHECK_EQ(ask(K, "-DV=0"), "0 shared");
    CHECK_EQ(ask(K, "-DV=77"), "77 shared");
    CHECK_EQ(ask(K, "-DV=76"), "76 disk");
}

TEST(memory_keeps_64_mib_of_entries, "mock") {
    mock::set("MOCK_BINARY_SIZE", to_string(22 << 20));
    for (const int number : {1, 2, 3})
        CHECK_HAS(ask(K, flag_v(number), OCLSHIM_PROGRAM_UNSHARED), " built");
    CHECK_EQ(ask(K, "-DV=2", OCLSHIM_PROGRAM_UNSHARED), "2 memory");
    CHECK_EQ(ask(K, "-DV=1", OCLSHIM_PROGRAM_UNSHARED), "1 disk");
}
