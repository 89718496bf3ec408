// At ten times the usual size, time and memory grow in proportion. It measures, so it is for the long form.
#include "stress.hpp"

#include <ctime>
#include <malloc.h>

namespace {

using Work = std::function<void()>;

// A request that hits, so that the time is oclshim's and not the compiler's.
Work asking(const std::string &content, const std::string &flags = "-DV=1") {
    const auto in_use = context();
    OK(oclshim_program_release(get(in_use, content, flags)));
    OK(oclshim_cache_clear_memory());
    return [=] { CHECK_EQ(origin(get(in_use, content, flags)), OCLSHIM_ORIGIN_DISK); };
}

struct Load {
    size_t usual;
    // Sets up for a size, and gives the work to measure.
    std::function<Work(size_t)> prepare;
};

const std::map<std::string, Load> LOADS = {
    {"lines of source",
     {100000, [](size_t count) { return asking(skipping(repeated("x = 'a' ? \"b\" : c; // d\n", count))); }}},
    {"headers", {400, [](size_t count) { return asking(with_headers(count)); }}},
    {"missing headers",
     {4500,
      [](size_t count) {
          std::string lines;
          while (count--)
              lines += include_line(count);
          return asking(skipping(lines));
      }}},
    {"flags",
     {6000,
      [](size_t count) -> Work {
          std::string flags;
          while (count--)
              flags += " -DM" + to_string(count);
          return [=] { CHECK(text(oclshim_flags_canonicalize, flags.c_str()).size() > flags.size()); };
      }}},
    {"bytes of a cache entry",
     {10000000,
      [](size_t size) {
          mock::set("MOCK_BINARY_SIZE", to_string(size));
          return asking(K);
      }}},
    {"bytes of a written program",
     {10000000,
      [](size_t size) -> Work {
          mock::set("MOCK_BINARY_SIZE", to_string(size));
          const auto in_use = context();
          OK(oclshim_program_write_file(get(in_use, K, "-DV=1"), "written"));
          return [=] {
              CHECK_EQ(
                  run(value<oclshim_program>(oclshim_program_read_file, in_use, "written", "-DV=1", nullptr)),
                  1);
          };
      }}},
    {"stored programs",
     {2000,
      [](size_t count) -> Work {
          return [count, in_use = context()] {
              for (size_t number = 0; number < count; number++)
                  CHECK_EQ(origin(get(in_use, K, "-DV=" + to_string(number))), OCLSHIM_ORIGIN_BUILT);
          };
      }}},
    {"live handles",
     {100000,
      [](size_t count) -> Work {
          return [=] {
              for (size_t made = 0; made < count; made++)
                  source(K);
          };
      }}},
};

} // namespace

// Prints milliseconds of processor time, and the most megabytes that the work added.
STEP(measure) {
    const Work work = LOADS.at(args.at(0)).prepare(std::stoul(args.at(1)));
    malloc_trim(0);
    // This resets the peak.
    write_file("/proc/self/clear_refs", "5");
    const size_t before = memory_figure("VmRSS:");
    const clock_t start = clock();
    work();
    const double milliseconds = 1e3 * (clock() - start) / CLOCKS_PER_SEC;
    printf("%.1f %.1f", milliseconds, (double(memory_figure("VmHWM:")) - before) / 1e6);
}

TEST(growth_is_in_proportion, "mock") {
    require_long_form();
    for (const auto &[name, load] : LOADS) {
        double time[2] = {1e9, 1e9}, memory[2];
        for (int round = 0; round < 6; round++) {
            const int large = round % 2;
            fs::remove_all("cache");
            double once;
            std::istringstream(
                Process::step("measure", {name, to_string(load.usual * (large ? 10 : 1))}).succeed()) >>
                once >> memory[large];
            time[large] = std::min(time[large], once);
        }
        std::ostringstream line;
        line << load.usual << " " << name << " take " << time[0] << " ms and " << memory[0]
             << " MB; ten times as many, " << time[1] << " ms and " << memory[1] << " MB";
        record(line.str());
        // A cost that grew as the square would be a hundred times as much.
        if (time[1] > 25 * time[0] || memory[1] > 15 * memory[0] + 2)
            fail(__FILE__, __LINE__, line.str());
    }
}
