// What the parts of the test driver share. ../mock.hpp describes its behaviour.
#pragma once

#define _GNU_SOURCE
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 8, NAME_SIZE = 256 };

// script.c

const char *setting(const char *variable, const char *fallback);
bool setting_is(const char *variable, const char *value);
// The entry for one device in a variable that has | between entries.
const char *device_setting(const char *variable, const char *fallback, cl_device_id device,
                           char entry[NAME_SIZE]);
void journal(const char *event, const char *detail);
void watch_for_exit(void);
cl_int scripted_failure(const char *function);

// Every entry point starts with one of these, and has the name of its OpenCL function after `mock_`.
#define ENTER()                                                                                              \
    for (cl_int failure = scripted_failure(__func__ + strlen("mock_")); failure;)                            \
    return failure
#define ENTER_CREATE(code)                                                                                   \
    for (cl_int failure = scripted_failure(__func__ + strlen("mock_")); failure;)                            \
    return created(NULL, failure, code)

// objects.c

extern cl_icd_dispatch dispatch;

typedef struct {
    cl_icd_dispatch *dispatch;
    const char *kind;
    atomic_uint references;
    // Kept alive by this object.
    void *parent;
    void (*destroy)(void *);
} Object;

void *make_object(size_t size, const char *kind, void *parent, void (*destroy)(void *));
cl_int retain(void *object);
cl_int release(void *object);
void *created(void *object, cl_int status, cl_int *code);

typedef struct {
    size_t capacity;
    void *value;
    size_t *needed;
} Query;

cl_int answer(Query query, const void *bytes, size_t size);
cl_int answer_text(Query query, const char *text);
#define ANSWER(query, type, value) answer(query, &(type){value}, sizeof(type))

// Adds to a string from malloc, which may be NULL.
void append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

// platform.c

struct _cl_device_id {
    cl_icd_dispatch *dispatch;
    unsigned index;
};

struct _cl_context {
    Object object;
    cl_uint device_count;
    cl_device_id devices[MAX_DEVICES];
};

// Such as 120 for OpenCL 1.2.
int platform_version(void);
const char *device_name(cl_device_id device, char name[NAME_SIZE]);
cl_uint address_bits(cl_device_id device);

// code.c

// Its value is `constant`, plus the value of `callee` if that is not empty.
typedef struct {
    char name[NAME_SIZE], callee[NAME_SIZE];
    bool is_kernel, was_created;
    int constant;
} Function;

typedef struct {
    cl_uint binary_type;
    size_t count;
    Function *functions;
} Code;

// Whether this process has been asked for a binary's bytes.
extern atomic_bool has_exported;

void add_function(Code *code, Function function);
const Function *find_function(const Code *code, const char *name);
void clear_code(Code *code);
// Replaces each call with its value.
bool resolve_calls(Code *code, char **log);
unsigned char *encode(const Code *code, cl_device_id device, size_t *size);
bool decode(const unsigned char *binary, size_t size, cl_device_id device, Code *code);

// preprocessor.c and parser.c

typedef struct {
    cl_device_id device;
    const char *source, *flags;
    cl_uint header_count;
    const char **header_names, **header_texts;
    char **log;
} Job;

typedef struct {
    char *text, *file;
    int line;
} Token;

// The last token has no text.
typedef struct {
    size_t count;
    Token *items;
} Tokens;

cl_int preprocess(const Job *job, Tokens *tokens);
void clear_tokens(Tokens *tokens);
bool evaluate_condition(const Job *job, const Tokens *tokens, bool *holds);
cl_int compile(const Job *job, Code *code);

// program.c

typedef struct {
    cl_build_status status;
    char *flags, *log;
    Code code;
} Build;

struct _cl_program {
    Object object;
    char *source;
    bool is_refused;
    atomic_uint kernel_count;
    cl_uint device_count;
    cl_device_id devices[MAX_DEVICES];
    // By the device's index.
    Build builds[MAX_DEVICES];
};

// NULL if the program is built for no device.
const Code *any_executable(cl_program program);

void add_program_functions(void);
void add_kernel_functions(void);
#define PROVIDE(function) dispatch.function = mock_##function
#define PROVIDE_SINCE(version, function)                                                                     \
    dispatch.function = platform_version() >= version ? mock_##function : NULL

#define COUNTED(Kind, type)                                                                                  \
    static cl_int mock_clRetain##Kind(type object) {                                                         \
        ENTER();                                                                                             \
        return retain(object);                                                                               \
    }                                                                                                        \
    static cl_int mock_clRelease##Kind(type object) {                                                        \
        ENTER();                                                                                             \
        return release(object);                                                                              \
    }
