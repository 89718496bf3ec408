// Lets the cases compile for Windows. What has a meaning there is defined in windows.cpp. Any other
// POSIX function skips the rest of its case, and is named as the reason.
#pragma once

#include <csignal>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

int setenv(const char *name, const char *value, int overwrite);
int unsetenv(const char *name);
// SIGKILL ends the process. SIGINT is Ctrl-C, and so reaches every process on the case's console.
int kill(pid_t process, int signal);

template <class... Unused> int posix_only(const char *function, const Unused &...) {
    harness::needs_posix(function);
    return -1;
}

#define alarm(...) posix_only("alarm", __VA_ARGS__)
#define chmod(...) posix_only("chmod", __VA_ARGS__)
#define chown(...) posix_only("chown", __VA_ARGS__)
#define flock(...) posix_only("flock", __VA_ARGS__)
#define fork() posix_only("fork")
#define getgid() posix_only("getgid")
#define getrlimit(...) posix_only("getrlimit", __VA_ARGS__)
#define getuid() posix_only("getuid")
#define mkfifo(...) posix_only("mkfifo", __VA_ARGS__)
#define mount(...) posix_only("mount", __VA_ARGS__)
#define pause() posix_only("pause")
#define pipe(...) posix_only("pipe", __VA_ARGS__)
#define getpriority(...) posix_only("getpriority", __VA_ARGS__)
#define setgid(...) posix_only("setgid", __VA_ARGS__)
#define setrlimit(...) posix_only("setrlimit", __VA_ARGS__)
#define setuid(...) posix_only("setuid", __VA_ARGS__)
#define symlink(...) posix_only("symbolic links", __VA_ARGS__)
#define umask(...) posix_only("umask", __VA_ARGS__)
#define unshare(...) posix_only("unshare", __VA_ARGS__)
#define waitid(...) posix_only("waitid", __VA_ARGS__)
#define waitpid(...) posix_only("waitpid", __VA_ARGS__)
#define WIFSTOPPED(...) posix_only("WIFSTOPPED", __VA_ARGS__)
#define create_symlink(...) path(std::to_string(posix_only("symbolic links", __VA_ARGS__)))
#define create_directory_symlink create_symlink

// These only have to compile: a case is skipped before it uses their values.
constexpr int SIGHUP = 1, SIGKILL = 9, SIGUSR1 = 10, SIGPIPE = 13, SIGCHLD = 17, SIGCONT = 18, SIGSTOP = 19,
              SIGTSTP = 20, SIGXFSZ = 25;
enum { CLONE_NEWNS, CLONE_NEWUSER, LOCK_EX, MS_PRIVATE, MS_RDONLY, MS_REC, MS_REMOUNT, P_PID, RLIMIT_FSIZE };
enum { PRIO_PROCESS, WEXITED, WNOHANG, WNOWAIT, WSTOPPED, WUNTRACED };
using rlim_t = uint64_t;
constexpr rlim_t RLIM_INFINITY = -1;
struct rlimit {
    rlim_t rlim_cur, rlim_max;
};
struct siginfo_t {
    int si_status;
};
