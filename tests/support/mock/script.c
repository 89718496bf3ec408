// The variables that script the driver, and its journal.
#include "driver.h"

#include <fcntl.h>
#include <unistd.h>

const char *setting(const char *variable, const char *fallback) {
    const char *value = getenv(variable);
    return value && *value ? value : fallback;
}

bool setting_is(const char *variable, const char *value) { return !strcmp(setting(variable, ""), value); }

const char *device_setting(const char *variable, const char *fallback, cl_device_id device,
                           char entry[NAME_SIZE]) {
    const char *rest = setting(variable, fallback);
    for (unsigned skipped = 0; skipped < device->index && strchr(rest, '|'); skipped++)
        rest = strchr(rest, '|') + 1;
    snprintf(entry, NAME_SIZE, "%.*s", (int)strcspn(rest, "|"), rest);
    return entry;
}

void journal(const char *event, const char *detail) {
    const char *path = setting("MOCK_JOURNAL", NULL);
    if (!path)
        return;
    char *line = NULL;
    append(&line, "%s %s\n", event, detail ? detail : "");
    for (char *end; (end = strchr(line, '\n'))[1];)
        *end = '\v';
    // One write, so that the lines of several processes do not mix.
    const int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0 || write(file, line, strlen(line)) < 0)
        perror(path);
    close(file);
    free(line);
}

static atomic_bool is_exiting;

static void note_exit(void *unused) {
    (void)unused;
    is_exiting = true;
}

extern void *__dso_handle;
int __cxa_atexit(void (*)(void *), void *, void *);
int __cxa_thread_atexit_impl(void (*)(void *), void *, void *);

void watch_for_exit(void) {
    // The main thread's destructors run before every exit handler, whenever that was added.
    (gettid() == getpid() ? __cxa_thread_atexit_impl : __cxa_atexit)(note_exit, NULL, &__dso_handle);
}

cl_int scripted_failure(const char *function) {
    if (is_exiting) {
        journal("call-after-exit", function);
        if (setting_is("MOCK_FAIL_AT_EXIT", "1"))
            return CL_INVALID_OPERATION;
    }
    const char *failing = setting("MOCK_FAIL_CALL", "");
    const size_t length = strlen(function);
    return !strncmp(failing, function, length) && failing[length] == ' ' ? atoi(failing + length)
                                                                         : CL_SUCCESS;
}
