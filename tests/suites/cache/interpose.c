// Preloaded into a process, to catch it at moments that timing could not, and to count its allocations.
//   TEST_SIGNAL_IN_WRITE   the number of a signal to raise when half of the first cache entry is written
//   TEST_PID               what getpid gives
//   TEST_FLOCK_ERROR       the number of the error that flock fails with
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int file, const void *bytes, size_t size) {
    static int entries;
    const char *number = getenv("TEST_SIGNAL_IN_WRITE");
    if (!number || size < 8 || memcmp(bytes, "OCLSHIMC", 8) || entries++)
        return syscall(SYS_write, file, bytes, size);
    const ssize_t written = syscall(SYS_write, file, bytes, size / 2);
    raise(atoi(number));
    return written;
}

int flock(int file, int how) {
    const char *number = getenv("TEST_FLOCK_ERROR");
    return number ? (errno = atoi(number), -1) : syscall(SYS_flock, file, how);
}

pid_t getpid(void) { return getenv("TEST_PID") ? atoi(getenv("TEST_PID")) : syscall(SYS_getpid); }

_Thread_local size_t allocations;

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return allocations++, __libc_realloc(old, size); }
