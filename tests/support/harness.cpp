// What a running case uses: checks, files and processes.
#include "os/os.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>
#include <unistd.h>

namespace fs = std::filesystem;

namespace harness {

void fail(const char *file, int line, const std::string &what) {
    std::cerr << file << ":" << line << ": failed: " << what << std::endl;
    _exit(1);
}

void skip(const std::string &why) {
    std::cout << why << std::flush;
    _exit(77);
}

void needs_posix(const std::string &what) {
    if (ON_WINDOWS)
        skip("it needs " + what);
}

void skip_under_valgrind(const std::string &why) {
    if (getenv("TEST_WRAPPER"))
        skip("Valgrind " + why);
}

void check_has(const std::string &text, const std::string &part, const char *file, int line,
               const char *what) {
    if (text.find(part) == std::string::npos)
        fail(file, line, std::string(what) + " lacks `" + part + "`; it is:\n" + text);
}

std::string driver() { return getenv("TEST_DRIVER"); }

bool driver_is(const std::string &names) { return count_of(" " + names + " ", " " + driver() + " ") > 0; }

void write_file(const Text &path, const std::string &bytes) {
    fs::create_directories(fs::absolute(os::path_of(path)).parent_path());
    std::ofstream file(os::path_of(path), std::ios::binary);
    CHECK(file << bytes << std::flush);
}

std::string read_file(const Text &path) {
    std::ifstream file(os::path_of(path), std::ios::binary);
    if (!file)
        fail(__FILE__, __LINE__, "cannot read " + path);
    std::ostringstream bytes;
    bytes << file.rdbuf();
    return bytes.str();
}

Strings list_files(const Text &folder) {
    Strings files;
    std::error_code missing;
    for (const auto &entry : fs::recursive_directory_iterator(os::path_of(folder), missing))
        if (entry.is_regular_file(missing))
            files.push_back(entry.path().generic_string());
    std::sort(files.begin(), files.end());
    return files;
}

size_t count_of(const std::string &text, const std::string &part) {
    size_t count = 0;
    for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + part.size()))
        count++;
    return count;
}

void wait_until(const std::function<bool()> &condition) {
    for (int tries = 0; !condition(); tries++) {
        CHECK(tries < 12000);
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
}

void in_threads(int count, const std::function<void(int)> &body) {
    std::vector<std::thread> threads;
    for (int index = 0; index < count; index++)
        threads.emplace_back(body, index);
    for (auto &thread : threads)
        thread.join();
}

Process Process::step(const std::string &name, const Strings &args, const Variables &variables) {
    Strings command = {os::own_file(), "--step", name};
    command.insert(command.end(), args.begin(), args.end());
    return Process(command, variables);
}

std::string Process::succeed() {
    Ended ended = wait();
    if (ON_WINDOWS && ended.status == 77)
        skip(ended.out);
    if (ended.status != 0)
        fail(__FILE__, __LINE__,
             name_ + "gave " + std::to_string(ended.status) + ":\n" + ended.out + ended.err);
    return ended.out;
}

} // namespace harness
