// A test harness in which every case runs in a process of its own, once for each of its drivers.
//
// A case starts in an empty folder, which holds its HOME, its OCLSHIM_CACHE_DIR ("cache") and
// the driver's own cache. `suite [--driver NAMES] [TEXT...]` runs the cases whose names hold a TEXT, and
// skips those that hold a -TEXT. The same cases run on Windows, where one that calls a POSIX function is
// skipped; see os/posix.hpp.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <sys/types.h>
#include <vector>

// Drivers are named as in scripts/drivers.sh; "none" is a loader with no driver.
// The GPU_DRIVERS run only when `--driver` names one. They have no GPU, and can launch only a kernel
// that stores one constant; see gpu/gpu.hpp.
#define GPU_DRIVERS "intel-gpu amd-gpu"
#define REAL_DRIVERS "pocl rusticl oclgrind pocl7 intel nvidia " GPU_DRIVERS

#define TEST(name, drivers)                                                                                  \
    static void test_##name();                                                                               \
    static const bool name##_is_listed = harness::add_case(#name, drivers, test_##name);                     \
    static void test_##name()

// The main function of a further process, for `Process::step`. It sees its arguments as `args`.
#define STEP(name)                                                                                           \
    static void step_##name(const harness::Strings &args);                                                   \
    static const bool name##_is_a_step = harness::add_step(#name, step_##name);                              \
    static void step_##name([[maybe_unused]] const harness::Strings &args)

#define CHECK(condition) ((condition) ? void() : harness::fail(__FILE__, __LINE__, #condition))
#define CHECK_EQ(actual, expected) harness::check_equal((actual), (expected), __FILE__, __LINE__, #actual)
#define CHECK_HAS(text, part) harness::check_has((text), (part), __FILE__, __LINE__, #text)

namespace harness {

using Strings = std::vector<std::string>;

// A string that can be made from a path, which on Windows no std::string can.
struct Text : std::string {
    using std::string::string;
    Text(std::string text = "") : std::string(std::move(text)) {}
    Text(const std::filesystem::path &path) : std::string(path.string()) {}
};

using Variables = std::map<std::string, Text>;

#ifdef _WIN32
constexpr bool ON_WINDOWS = true;
#else
constexpr bool ON_WINDOWS = false;
#endif
inline std::string per_system(const char *on_linux, const char *on_windows) {
    return ON_WINDOWS ? on_windows : on_linux;
}
// Part of the system's message for a missing file.
inline const std::string NO_SUCH_FILE = per_system("No such file", "File not found");
// Between the folders in a variable such as OCLSHIM_CACHE_PATH.
inline const std::string LIST_SEPARATOR = per_system(":", ";");

bool add_case(const char *name, const char *drivers, void (*body)());
bool add_step(const char *name, void (*body)(const Strings &));

[[noreturn]] void fail(const char *file, int line, const std::string &what);
[[noreturn]] void skip(const std::string &why);
// On Windows, skips the rest of the case, "because it needs" this.
void needs_posix(const std::string &what);
// Under `make memcheck`, skips the rest of the case, "because Valgrind" does this.
void skip_under_valgrind(const std::string &why);
void check_has(const std::string &text, const std::string &part, const char *file, int line,
               const char *what);

template <class A, class B>
void check_equal(const A &actual, const B &expected, const char *file, int line, const char *what) {
    if (!(actual == static_cast<A>(expected))) {
        std::ostringstream message;
        message << what << " is `" << actual << "`, not `" << expected << "`";
        fail(file, line, message.str());
    }
}

// The driver that this case is running on.
std::string driver();
// Whether that driver is one of these names, which are separated by spaces.
bool driver_is(const std::string &names);
// An absolute path in the checkout, such as "build/stage/bin/oclshim".
std::string project_path(const std::string &relative);

// Makes the folders that lead to it.
void write_file(const Text &path, const std::string &bytes);
std::string read_file(const Text &path);
// The regular files under a folder, sorted; none if it is missing.
Strings list_files(const Text &folder);
size_t count_of(const std::string &text, const std::string &part);
// Fails the case if `condition` is still false after a generous time.
void wait_until(const std::function<bool()> &condition);
// Runs `body` on that many threads at once, each with its index, and waits for them.
void in_threads(int count, const std::function<void(int)> &body);

// The live processes of this case that were given this argument.
std::vector<pid_t> processes_with(const std::string &argument);

struct Ended {
    // The exit status, or 128 plus the signal.
    int status;
    std::string out, err;
};

class Process {
public:
    // A variable whose value is empty is unset.
    explicit Process(const Strings &command, const Variables &variables = {});
    static Process step(const std::string &name, const Strings &args = {}, const Variables &variables = {});
    Ended wait();
    // Waits, fails the case unless the status is 0, and gives the standard output.
    std::string succeed();

    pid_t pid = 0;

private:
    std::string name_;
    intptr_t handle_ = 0, out_, err_;
};

} // namespace harness

#ifdef _WIN32
#include "os/posix.hpp"
#endif
