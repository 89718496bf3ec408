// The main function of every suite: runs each case on each of its drivers, and counts.
#include "harness.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <mutex>
#include <thread>
#include <unistd.h>

namespace fs = std::filesystem;
using namespace harness;

namespace {

constexpr unsigned CASE_SECONDS = 240;

struct Case {
    std::string drivers;
    void (*body)();
};

std::map<std::string, Case> &cases() {
    static std::map<std::string, Case> all;
    return all;
}

std::map<std::string, void (*)(const Strings &)> &steps() {
    static std::map<std::string, void (*)(const Strings &)> all;
    return all;
}

Strings split(const std::string &text, char separator) {
    Strings parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);)
        parts.push_back(part);
    return parts;
}

Ended run_case(const std::string &name, const std::string &driver) {
    const std::string described = project_path("build/drivers/" + driver);
    if (fs::exists(described + ".missing"))
        return {77, split(read_file(described + ".missing"), '\n')[0], ""};
    std::string folder = fs::temp_directory_path() / "oclshim-test-XXXXXX";
    CHECK(mkdtemp(folder.data()));
    fs::create_directories(folder + "/home/.cache");
    Variables variables = {
        {"OPENCL_LAYERS", ""}, {"OCL_ICD_FILENAMES", ""}, {"OCL_ICD_VENDORS", folder + "/home"}};
    for (char **entry = environ; *entry; entry++)
        if (std::string(*entry).rfind("OCLSHIM_", 0) == 0 &&
            std::string(*entry).rfind("OCLSHIM_TEST_", 0) != 0)
            variables[split(*entry, '=')[0]] = "";
    variables["TEST_DRIVER"] = driver;
    variables["HOME"] = folder + "/home";
    variables["XDG_CACHE_HOME"] = folder + "/home/.cache";
    variables["OCLSHIM_CACHE_DIR"] = folder + "/cache";
    for (const auto &line : driver == "none" ? Strings() : split(read_file(described + ".env"), '\n'))
        variables[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);

    // TEST_WRAPPER is a command to run each case under, such as Valgrind.
    Strings command = split(getenv("TEST_WRAPPER") ? getenv("TEST_WRAPPER") : "", ' ');
    command.insert(command.end(), {fs::read_symlink("/proc/self/exe"), "--case", name, folder});
    Process process(command, variables);
    Ended ended = process.wait();
    kill(-process.pid, SIGKILL);
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    return ended;
}

int run_suite(const std::string &only_driver, const std::string &only_named) {
    std::vector<std::pair<std::string, std::string>> runs;
    for (const auto &[name, test] : cases())
        for (const auto &driver : split(test.drivers, ' '))
            if (name.find(only_named) != std::string::npos && (only_driver.empty() || driver == only_driver))
                runs.emplace_back(name, driver);

    std::atomic<size_t> next{0};
    std::mutex printing;
    std::map<std::string, Strings> skips;
    size_t passed = 0, failed = 0;
    auto work = [&] {
        for (size_t index; (index = next++) < runs.size();) {
            const auto &[name, driver] = runs[index];
            const auto start = std::chrono::steady_clock::now();
            const Ended ended = run_case(name, driver);
            const auto seconds = (std::chrono::steady_clock::now() - start) / std::chrono::seconds(1);
            std::lock_guard<std::mutex> lock(printing);
            if (ended.status == 77) {
                skips[driver + ", because " + ended.out].push_back(name);
            } else if (ended.status != 0) {
                failed++;
                std::cout << "FAILED " << name << " on " << driver << " (status " << ended.status << ")\n"
                          << ended.out << ended.err << std::endl;
            } else if (passed++, seconds >= 10) {
                std::cout << "slow: " << name << " on " << driver << ", " << seconds << " s" << std::endl;
            }
        }
    };
    std::vector<std::thread> threads(std::max(1u, std::thread::hardware_concurrency()));
    for (auto &thread : threads)
        thread = std::thread(work);
    for (auto &thread : threads)
        thread.join();
    for (const auto &[why, names] : skips)
        std::cout << "skipped " << (names.size() == 1 ? names[0] : std::to_string(names.size()) + " cases")
                  << " on " << why << "\n";
    std::cout << passed << " passed, " << failed << " failed, " << runs.size() - passed - failed
              << " skipped\n";
    return failed != 0 || runs.empty();
}

} // namespace

bool harness::add_case(const char *name, const char *drivers, void (*body)()) {
    CHECK(cases().emplace(name, Case{drivers, body}).second);
    return true;
}

bool harness::add_step(const char *name, void (*body)(const Strings &)) {
    CHECK(steps().emplace(name, body).second);
    return true;
}

int main(int argc, char **argv) {
    Strings args(argv + 1, argv + argc);
    if (args.size() == 3 && args[0] == "--case") {
        // Its own group, so that the runner can end whatever it leaves behind.
        setpgid(0, 0);
        alarm(CASE_SECONDS);
        fs::current_path(args[2]);
        cases().at(args[1]).body();
        return 0;
    }
    if (args.size() >= 2 && args[0] == "--step") {
        steps().at(args[1])(Strings(args.begin() + 2, args.end()));
        return 0;
    }
    const bool names_driver = args.size() >= 2 && args[0] == "--driver";
    return run_suite(names_driver ? args[1] : "", args.size() % 2 ? args.back() : "");
}
