// 16 processes share one small cache, while they are killed and its files are damaged at random.
#include "stress.hpp"

#include <csignal>
#include <fcntl.h>

namespace {

constexpr int PROGRAMS = 40, ROOM = 24;

void build_and_check(oclshim_context in_use, int number) {
    const auto program = get(in_use, "#include \"v.h\"\n" + K, "-DW=" + to_string(number));
    CHECK_EQ(run(program), 1000 + number);
    OK(oclshim_program_release(program));
    OK(oclshim_cache_clear_memory());
}

// In place, so that a reader may see it half done. The file may be gone already.
void damage(const std::string &path, std::mt19937 &random) {
    const int file = open(path.c_str(), O_RDWR);
    const off_t at = random() % std::max<off_t>(1, lseek(file, 0, SEEK_END));
    char byte = 0;
    if (random() % 8 == 0)
        unlink(path.c_str());
    else if (random() % 3 == 0)
        std::ignore = ftruncate(file, at);
    else if (pread(file, &byte, 1, at) == 1)
        std::ignore = pwrite(file, &(byte ^= 1 << random() % 8), 1, at);
    close(file);
}

// Files come and go while it looks.
Strings files_now(const std::string &folder) {
    Strings files;
    for (const auto &file : fs::directory_iterator(folder))
        files.push_back(file.path());
    return files;
}

} // namespace

// Adds a byte to "checked" for each kernel that gave its value: damaged, evicted, hit or built.
STEP(build_at_random) {
    std::mt19937 random(std::stoi(args.at(0)));
    const auto in_use = context();
    const int checked = open("checked", O_WRONLY | O_APPEND);
    while (!fs::exists("stop")) {
        OK(oclshim_cache_reset_counters());
        build_and_check(in_use, random() % PROGRAMS);
        // Damage that reached the driver would show here, if it did not crash it.
        CHECK_EQ(counter(OCLSHIM_COUNTER_REFUSED), 0);
        const char outcome = counter(OCLSHIM_COUNTER_DAMAGED)     ? 'd'
                             : counter(OCLSHIM_COUNTER_EVICTED)   ? 'e'
                             : counter(OCLSHIM_COUNTER_DISK_HITS) ? 'h'
                                                                  : 'b';
        CHECK_EQ(write(checked, &outcome, 1), 1);
    }
}

TEST(processes_share_a_small_cache_under_kills_and_damage, "mock rusticl") {
    const size_t wanted = start_long_form() ? 10000 : driver() == "mock" ? 2000 : 120;
    mock::set("MOCK_BINARY_SIZE", "20000");
    // Longer than the case may take, so that a lock which outlives its holder is a hang.
    mock::set("OCLSHIM_CACHE_WAIT", "100000");
    write_file("v.h", "#define V (1000 + W)\n");
    write_file("checked", "");
    const auto in_use = context();
    build_and_check(in_use, 0);
    const uint64_t limit = ROOM * fs::file_size(list_files("cache/entries").at(0));
    mock::set("OCLSHIM_CACHE_SIZE", to_string(limit));

    int started = 0;
    const auto start = [&] { return Process::step("build_at_random", {to_string(started++)}); };
    std::vector<Process> crowd;
    while (crowd.size() < 16)
        crowd.push_back(start());
    std::mt19937 random(1);
    size_t damages = 0;
    // By the count of builds rather than the clock, and at least one build apart.
    for (size_t due = 0, seen = 0; due < wanted; due += 5) {
        wait_until([&] { return fs::file_size("checked") > std::max(due, seen); });
        seen = fs::file_size("checked");
        const Strings files = files_now(random() % 8 ? "cache/entries" : "cache/work");
        if (!files.empty())
            damage(files[random() % files.size()], random), damages++;
        if (due % 25 == 0) {
            Process &victim = crowd[random() % crowd.size()];
            kill(victim.pid, SIGKILL);
            const Ended ended = victim.wait();
            CHECK_EQ(ended.err + to_string(ended.status), to_string(128 + SIGKILL));
            victim = start();
        }
    }
    wait_until([&] { return fs::file_size("checked") >= wanted; });
    write_file("stop", "");
    for (auto &process : crowd)
        process.succeed();

    // One more store sweeps what the killed left.
    wait_for_stores();
    build_and_check(in_use, PROGRAMS);
    wait_for_stores();
    uint64_t count, size;
    OK(oclshim_cache_usage(&count, &size));
    // A store whose running total was deleted under it may go uncounted until the next eviction.
    CHECK(size <= limit + limit / ROOM);
    CHECK(list_files("cache/work") == Strings{"cache/work/oclshim.total"});

    const std::string outcomes = read_file("checked");
    const auto tally = [&](const char *letter) { return to_string(count_of(outcomes, letter)); };
    if (wanted >= 2000)
        CHECK(tally("h") != "0" && tally("d") != "0" && tally("e") != "0");
    record("16 processes checked " + to_string(outcomes.size()) + " builds through " +
           to_string(started - 16) + " kills and " + to_string(damages) + " damaged files: " + tally("h") +
           " hit, " + tally("d") + " met damage, " + tally("e") + " evicted");
}
