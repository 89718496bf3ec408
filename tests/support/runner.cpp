// The main function of every suite: runs each case on each of its drivers, and counts.
#include "os/os.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <iostream>
#include <mutex>
#include <thread>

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

bool is_among(const std::string &names, const std::string &driver) {
    return count_of(" " + names + " ", " " + driver + " ") > 0;
}

bool holds_any(const std::string &name, const Strings &parts) {
    return std::any_of(parts.begin(), parts.end(),
                       [&](const auto &part) { return name.find(part) != std::string::npos; });
}

Ended run_case(const std::string &name, const std::string &driver) {
    const std::string described = project_path("build/drivers/" + driver);
    if (const char *skipped = getenv("SKIP_DRIVERS"); skipped && is_among(skipped, driver))
        return {77, "this run leaves that driver out; `make suites` runs it", ""};
    if (fs::exists(described + ".missing"))
        return {77, split(read_file(described + ".missing"), '\n')[0], ""};
    if (driver != "none" && !fs::exists(described + ".env"))
        return {1, "the driver is not set up; run scripts/drivers.sh " + driver, ""};
    const std::string folder = os::make_case_folder();
    fs::create_directories(folder + "/home/.cache");
    Variables variables = {
        {"OPENCL_LAYERS", ""}, {"OCL_ICD_FILENAMES", ""}, {"OCL_ICD_VENDORS", folder + "/home"}};
    for (const auto &[variable, value] : os::environment())
        if (variable.rfind("OCLSHIM_", 0) == 0 && variable.rfind("OCLSHIM_TEST_", 0) != 0)
            variables[variable] = "";
    variables.merge(os::home_variables(folder + "/home"));
    variables["TEST_DRIVER"] = driver;
    variables["OCLSHIM_CACHE_DIR"] = folder + "/cache";
    for (const auto &line : driver == "none" ? Strings() : split(read_file(described + ".env"), '\n'))
        variables[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);

    // TEST_WRAPPER is a command to run each case under, such as Valgrind.
    Strings command = split(getenv("TEST_WRAPPER") ? getenv("TEST_WRAPPER") : "", ' ');
    command.insert(command.end(), {os::own_file(), "--case", name, folder});
    Process process(command, variables);
    Ended ended = process.wait();
    os::clear_up_after(process, folder);
    return ended;
}

int run_suite(const std::string &only_drivers, const Strings &texts) {
    Strings only_named, left_out;
    for (const auto &text : texts)
        text[0] == '-' ? left_out.push_back(text.substr(1)) : only_named.push_back(text);
    std::vector<std::pair<std::string, std::string>> runs;
    for (const auto &[name, test] : cases())
        for (const auto &driver : split(test.drivers, ' '))
            if ((only_named.empty() || holds_any(name, only_named)) &&
                (only_drivers.empty() ? !is_among(GPU_DRIVERS, driver) : is_among(only_drivers, driver)))
                runs.emplace_back(name, driver);

    std::atomic<size_t> next{0};
    std::mutex printing;
    std::map<std::string, Strings> skips;
    size_t passed = 0, failed = 0;
    auto work = [&] {
        for (size_t index; (index = next++) < runs.size();) {
            const auto &[name, driver] = runs[index];
            const auto start = std::chrono::steady_clock::now();
            const Ended ended =
                holds_any(name, left_out) ? Ended{77, "it was left out by name", ""} : run_case(name, driver);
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
    if (passed + failed == 0)
        std::cout << "FAILED, since no case ran\n";
    return failed != 0 || passed == 0;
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
    const Strings args = os::start(argc, argv);
    if (args.size() == 3 && args[0] == "--case") {
        os::begin_case(CASE_SECONDS);
        fs::current_path(args[2]);
        cases().at(args[1]).body();
        return 0;
    }
    if (args.size() >= 2 && args[0] == "--step") {
        steps().at(args[1])(Strings(args.begin() + 2, args.end()));
        return 0;
    }
    const bool names_driver = args.size() >= 2 && args[0] == "--driver";
    return run_suite(names_driver ? args[1] : "", Strings(args.begin() + 2 * names_driver, args.end()));
}
