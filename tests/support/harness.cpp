// What a running case uses: checks, files and processes.
#include "harness.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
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

void check_has(const std::string &text, const std::string &part, const char *file, int line,
               const char *what) {
    if (text.find(part) == std::string::npos)
        fail(file, line, std::string(what) + " lacks `" + part + "`; it is:\n" + text);
}

std::string driver() { return getenv("TEST_DRIVER"); }

std::string project_path(const std::string &relative) {
    // Every suite is built as build/tests/<folder>/<suite>.
    return fs::canonical(fs::read_symlink("/proc/self/exe").parent_path() / "../../..") / relative;
}

void write_file(const std::string &path, const std::string &bytes) {
    fs::create_directories(fs::absolute(path).parent_path());
    std::ofstream file(path, std::ios::binary);
    CHECK(file << bytes << std::flush);
}

std::string read_file(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    if (!file)
        fail(__FILE__, __LINE__, "cannot read " + path);
    std::ostringstream bytes;
    bytes << file.rdbuf();
    return bytes.str();
}

Strings list_files(const std::string &folder) {
    Strings files;
    std::error_code missing;
    for (const auto &entry : fs::recursive_directory_iterator(folder, missing))
        if (entry.is_regular_file(missing))
            files.push_back(entry.path());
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
        usleep(5000);
    }
}

void in_threads(int count, const std::function<void(int)> &body) {
    std::vector<std::thread> threads;
    for (int index = 0; index < count; index++)
        threads.emplace_back(body, index);
    for (auto &thread : threads)
        thread.join();
}

static std::vector<char *> pointers(const Strings &strings) {
    std::vector<char *> result;
    for (const auto &text : strings)
        result.push_back(const_cast<char *>(text.c_str()));
    result.push_back(nullptr);
    return result;
}

Process::Process(const Strings &command, const Variables &variables)
    : out_(memfd_create("out", MFD_CLOEXEC)), err_(memfd_create("err", MFD_CLOEXEC)) {
    for (const auto &word : command)
        name_ += word.substr(0, 200) + " ";
    Strings environment;
    for (char **entry = environ; *entry; entry++)
        if (!variables.count(std::string(*entry, strcspn(*entry, "="))))
            environment.push_back(*entry);
    for (const auto &[name, value] : variables)
        if (!value.empty())
            environment.push_back(name + "=" + value);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out_, 1);
    posix_spawn_file_actions_adddup2(&actions, err_, 2);
    if (posix_spawnp(&pid, command[0].c_str(), &actions, nullptr, pointers(command).data(),
                     pointers(environment).data()))
        fail(__FILE__, __LINE__, "cannot start " + name_);
    posix_spawn_file_actions_destroy(&actions);
}

Process Process::step(const std::string &name, const Strings &args, const Variables &variables) {
    Strings command = {fs::read_symlink("/proc/self/exe"), "--step", name};
    command.insert(command.end(), args.begin(), args.end());
    return Process(command, variables);
}

static std::string drain(int file) {
    std::string text = read_file("/proc/self/fd/" + std::to_string(file));
    close(file);
    return text;
}

Ended Process::wait() {
    int status = 0;
    while (waitpid(pid, &status, 0) != pid)
        CHECK(errno == EINTR);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), drain(out_), drain(err_)};
}

std::string Process::succeed() {
    Ended ended = wait();
    if (ended.status != 0)
        fail(__FILE__, __LINE__,
             name_ + "gave " + std::to_string(ended.status) + ":\n" + ended.out + ended.err);
    return ended.out;
}

} // namespace harness
