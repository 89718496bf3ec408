// The harness on Linux.
#include "os.hpp"

#include <csignal>
#include <cstring>
#include <fstream>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace harness {

Strings os::start(int argc, char **argv) {
    // A shell's background job ignores these, and so would every process that a case interrupts.
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    return Strings(argv + 1, argv + argc);
}

std::string os::own_file() { return fs::read_symlink("/proc/self/exe"); }

fs::path os::path_of(const std::string &text) { return text; }

Variables os::environment() {
    Variables all;
    for (char **entry = environ; *entry; entry++)
        if (const char *equals = strchr(*entry, '='))
            all.emplace(std::string(*entry, equals - *entry), equals + 1);
    return all;
}

std::string os::make_case_folder() {
    std::string folder = fs::temp_directory_path() / "oclshim-test-XXXXXX";
    CHECK(mkdtemp(folder.data()));
    return folder;
}

Variables os::home_variables(const std::string &home) {
    return {{"HOME", home}, {"XDG_CACHE_HOME", home + "/.cache"}};
}

void os::begin_case(unsigned seconds) {
    // Its own group, so that the runner can end whatever it leaves behind.
    setpgid(0, 0);
    alarm(seconds);
}

void os::clear_up_after(const Process &ended, const std::string &folder) {
    kill(-ended.pid, SIGKILL);
    std::error_code ignored;
    fs::remove_all(folder, ignored);
}

std::string project_path(const std::string &relative) {
    // Every suite is built as build/tests/<folder>/<suite>.
    return fs::canonical(fs::path(os::own_file()).parent_path() / "../../..") / relative;
}

std::vector<pid_t> processes_with(const std::string &argument) {
    const auto holds = [](const fs::path &file, const std::string &part) {
        std::ifstream stream(file);
        for (std::string item; std::getline(stream, item, '\0');)
            if (item == part)
                return true;
        return false;
    };
    std::vector<pid_t> found;
    for (const auto &process : fs::directory_iterator("/proc"))
        if (holds(process.path() / "cmdline", argument) &&
            holds(process.path() / "environ", std::string("HOME=") + getenv("HOME")))
            found.push_back(atoi(process.path().filename().c_str()));
    return found;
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

} // namespace harness
