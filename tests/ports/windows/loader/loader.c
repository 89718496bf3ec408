// An OpenCL.dll for the tests, which leads from Wine to the host's loader and its drivers.
//
// Wine's own cannot compile, link, call back or run layers, and tells a driver nothing of Windows paths,
// or of a change to the variables or the working directory. This one does, so that a Linux driver
// behaves as one for Windows would.
#include "dlsym_slot.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

// No OpenCL function has more arguments, and none that is a float, so one type serves for all.
typedef intptr_t Word;
#define PARAMETERS                                                                                           \
    Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, Word m,  \
        Word n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n
typedef Word Function(PARAMETERS);
#define LINUX __attribute__((sysv_abi))
typedef LINUX Word HostFunction(Word, ...);

// functions.h has FUNCTION(name) for each entry of cl_icd_dispatch.
enum {
#define FUNCTION(name) name##_slot,
#include "functions.h"
#undef FUNCTION
    SLOTS
};

static HostFunction *host[SLOTS];

static void *host_symbol(Word library, const char *name) {
    return (void *)((HostFunction *)*DLSYM_SLOT)(library, name);
}
#define LIBC(name, first, ...) ((HostFunction *)host_symbol(0, #name))((Word)(first), ##__VA_ARGS__)

// Appends the host's name for a Windows path, whose end need not exist.
static void append_host_path(char *to, const char *path, size_t length) {
    wchar_t wide[1 << 15] = {0};
    char *(*convert)(const wchar_t *) =
        (void *)GetProcAddress(GetModuleHandleA("kernel32"), "wine_get_unix_file_name");
    size_t known = length;
    for (char *found; known > 0; known--) {
        wide[MultiByteToWideChar(CP_UTF8, 0, path, known, wide, (1 << 15) - 1)] = 0;
        if ((known == length || strchr("\\/", path[known])) && (found = convert(wide))) {
            strcat(to, found);
            HeapFree(GetProcessHeap(), 0, found);
            break;
        }
    }
    for (to += strlen(to); known < length; known++)
        *to++ = path[known] == '\\' ? '/' : path[known];
    *to = 0;
}

static int has_drive(const char *path) {
    return path[0] && path[1] == ':' && (path[2] == '\\' || path[2] == '/');
}

static int is_for_drivers(const char *entry) {
    const char *starts[] = {"MOCK_", "POCL_", "OCL_ICD_", "RUSTICL_", "MESA_", "HOME=", "XDG_CACHE_HOME="};
    for (size_t index = 0; index < ARRAYSIZE(starts); index++)
        if (!strncmp(entry, starts[index], strlen(starts[index])))
            return 1;
    return 0;
}

static void pass_variables(const wchar_t *block) {
    static char entry[1 << 16], path[1 << 16];
    char ***host_variables = host_symbol(0, "environ");
    for (size_t index = 0; (*host_variables)[index];) {
        snprintf(entry, sizeof entry, "%s", (*host_variables)[index]);
        if (is_for_drivers(entry) && !GetEnvironmentVariableA(strtok(entry, "="), NULL, 0))
            LIBC(unsetenv, entry);
        else
            index++;
    }
    for (; *block; block += wcslen(block) + 1) {
        if (!WideCharToMultiByte(CP_UTF8, 0, block, -1, entry, sizeof entry, NULL, NULL) ||
            !is_for_drivers(entry))
            continue;
        char *value = strchr(entry, '=');
        *value++ = path[0] = 0;
        if (has_drive(value))
            append_host_path(path, value, strlen(value));
        LIBC(setenv, entry, path[0] ? path : value, 1);
    }
}

// Gives the host this process's variables and working directory, if they have changed.
static void sync_with_host(void) {
    static SRWLOCK lock;
    static wchar_t *last_block, last_dir[MAX_PATH];
    static size_t last_length;
    AcquireSRWLockExclusive(&lock);
    wchar_t *block = GetEnvironmentStringsW(), dir[MAX_PATH];
    size_t length = 0;
    while (block[length])
        length += wcslen(block + length) + 1;
    if (length != last_length || wmemcmp(block, last_block, length))
        pass_variables(block);
    FreeEnvironmentStringsW(last_block);
    last_block = block, last_length = length;
    if (GetCurrentDirectoryW(MAX_PATH, dir) && wcscmp(dir, last_dir)) {
        char path[8 * MAX_PATH] = "";
        append_host_path(path, ".", 1);
        LIBC(chdir, path);
        wcscpy(last_dir, dir);
    }
    ReleaseSRWLockExclusive(&lock);
}

// The flags with each folder after -I as the host names it. To be freed.
static char *host_flags(const char *flags) {
    if (!flags)
        return NULL;
    char *result = calloc(strlen(flags) + (1 << 16), 1), *end = result;
    while (*flags) {
        if (strncmp(flags, "-I", 2) || (end > result && end[-1] != ' ')) {
            *end++ = *flags++;
            continue;
        }
        const size_t start = 2 + strspn(flags + 2, " \""),
                     length = strcspn(flags + start, flags[start - 1] == '"' ? "\"" : " ");
        strncat(end, flags, start);
        flags += start;
        if (has_drive(flags) || memchr(flags, '\\', length))
            append_host_path(end, flags, length);
        else
            strncat(end, flags, length);
        flags += length, end += strlen(end);
    }
    return result;
}

typedef struct {
    void (*function)(Word program, Word data);
    Word data;
} Callback;

// The drivers that are tested call back before the build returns, on the caller's thread.
static LINUX void call_back(Word program, Callback *callback) { callback->function(program, callback->data); }

// No case holds two extension functions at once.
static HostFunction *last_extension;
static Word call_last_extension(PARAMETERS) { return last_extension(ARGUMENTS); }

static Word call_host(int slot, PARAMETERS) {
    sync_with_host();
    if (slot == clGetExtensionFunctionAddress_slot || slot == clGetExtensionFunctionAddressForPlatform_slot) {
        const Word found = host[slot](ARGUMENTS);
        return found ? (last_extension = (HostFunction *)found, (Word)call_last_extension) : 0;
    }
    if (slot == clCreateContext_slot)
        d = e = 0;
    if (slot == clCreateContextFromType_slot)
        c = d = 0;
    if (slot != clBuildProgram_slot && slot != clCompileProgram_slot && slot != clLinkProgram_slot)
        return host[slot](ARGUMENTS);

    Word *function = slot == clBuildProgram_slot ? &e : slot == clLinkProgram_slot ? &g : &h;
    Word *data = slot == clBuildProgram_slot ? &f : slot == clLinkProgram_slot ? &h : &i;
    Callback callback = {(void *)*function, *data};
    if (*function)
        *function = (Word)call_back, *data = (Word)&callback;
    d = (Word)host_flags((char *)d);
    const Word result = host[slot](ARGUMENTS);
    free((char *)d);
    return result;
}

#define FUNCTION(name)                                                                                       \
    static Word name##_on_host(PARAMETERS) { return call_host(name##_slot, ARGUMENTS); }
#include "functions.h"
#undef FUNCTION

static Function **top = (Function *[]){
#define FUNCTION(name) name##_on_host,
#include "functions.h"
#undef FUNCTION
};

// As the Khronos loader does: the last layer is nearest the application.
static void add_layers(void) {
    static wchar_t names[1 << 15];
    GetEnvironmentVariableW(L"OPENCL_LAYERS", names, ARRAYSIZE(names));
    for (wchar_t *rest, *name = wcstok_s(names, L";", &rest); name; name = wcstok_s(NULL, L";", &rest)) {
        int (*start)(unsigned, Function **, unsigned *, Function ***) =
            (void *)GetProcAddress(LoadLibraryW(name), "clInitLayer");
        Function **hooks;
        unsigned count;
        if (!start || start(SLOTS, top, &count, &hooks) != 0)
            continue;
        Function **table = calloc(SLOTS, sizeof *table);
        for (unsigned slot = 0; slot < SLOTS; slot++)
            table[slot] = slot < count && hooks[slot] ? hooks[slot] : top[slot];
        top = table;
    }
}

static BOOL CALLBACK start(INIT_ONCE *once, void *parameter, void **context) {
    (void)once, (void)parameter, (void)context;
    const Word lazily = 1, loader = LIBC(dlopen, "libOpenCL.so.1", lazily);
#define FUNCTION(name) host[name##_slot] = host_symbol(loader, #name);
#include "functions.h"
#undef FUNCTION
    add_layers();
    return TRUE;
}

static INIT_ONCE started;

#define FUNCTION(name)                                                                                       \
    __declspec(dllexport) Word name(PARAMETERS) {                                                            \
        InitOnceExecuteOnce(&started, start, NULL, NULL);                                                    \
        return top[name##_slot](ARGUMENTS);                                                                  \
    }
#include "functions.h"
