/*
 * oclshim: the OpenCL program layer.    SPDX-License-Identifier: MIT OR Apache-2.0
 * Generated from src/capi by `make header`; edit the Rust, not this file.
 *
 * From source to a kernel:
 *
 *     oclshim_context_default(&context);
 *     oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, "blur.cl", &source);
 *     oclshim_program_get(context, source, "-D RADIUS=3", NULL, &program);
 *     oclshim_program_create_kernel(program, "blur", &kernel);
 *
 * Statuses   0 is success, negative codes are OpenCL's, positive ones are ours.
 *            oclshim_last_error() describes the calling thread's last failure.
 * Handles    {0} is none. A stale, forged or wrong-kind handle is an error, never a crash.
 *            "Owned" marks a handle that you release; platforms and devices need no release.
 *            A failed call sets the handle or OpenCL object it would have made to none.
 * Outputs    (buffer, capacity, needed): pass a NULL buffer to ask for the size; `needed` may
 *            be NULL otherwise. Text counts its final NUL, arrays count elements. A short
 *            buffer is left untouched and gives OCLSHIM_ERROR_BUFFER_TOO_SMALL and `needed`.
 * Inputs     Everything is copied before the call returns, except by oclshim_bundle_open.
 *            NULL `flags` means none. An empty device list means all of the context's devices.
 * Options    Zero the struct and set `size` to its sizeof. NULL means all defaults.
 */

#ifndef OCLSHIM_H
#define OCLSHIM_H

#include <stddef.h>
#include <stdint.h>

/* cl_platform_id, cl_device_id, cl_context, cl_program and cl_kernel point to these. */
struct _cl_platform_id;
struct _cl_device_id;
struct _cl_context;
struct _cl_program;
struct _cl_kernel;

/**
 * The release of this header, as major * 1000000 + minor * 1000 + patch.
 */
#define OCLSHIM_VERSION 1002000

/**
 * The most bytes in a program's text or IL, all parts together: 256 MiB.
 */
#define OCLSHIM_MAX_SOURCE_SIZE 268435456

/**
 * The most bytes in a string of flags: 1 MiB.
 */
#define OCLSHIM_MAX_FLAGS_SIZE 1048576

/**
 * The most bytes in a driver binary or a written program: 1 GiB.
 */
#define OCLSHIM_MAX_BLOB_SIZE 1073741824

/**
 * The most bytes in a name, a path or a setting.
 */
#define OCLSHIM_MAX_NAME_SIZE 65536

/**
 * The most elements in an input array.
 */
#define OCLSHIM_MAX_COUNT 65536

/**
 * Device type: the platform's default device. These bits equal `CL_DEVICE_TYPE_*`.
 */
#define OCLSHIM_DEVICE_TYPE_DEFAULT 1

/**
 * Device type: a CPU.
 */
#define OCLSHIM_DEVICE_TYPE_CPU 2

/**
 * Device type: a GPU.
 */
#define OCLSHIM_DEVICE_TYPE_GPU 4

/**
 * Device type: a dedicated accelerator.
 */
#define OCLSHIM_DEVICE_TYPE_ACCELERATOR 8

/**
 * Device type: a device that runs only built-in kernels.
 */
#define OCLSHIM_DEVICE_TYPE_CUSTOM 16

/**
 * Device type: any.
 */
#define OCLSHIM_DEVICE_TYPE_ALL 4294967295

/**
 * Vendor, as OpenCV tells them apart: none of those below.
 */
#define OCLSHIM_OPENCV_VENDOR_OTHER 0

/**
 * Vendor: AMD.
 */
#define OCLSHIM_OPENCV_VENDOR_AMD 1

/**
 * Vendor: Intel.
 */
#define OCLSHIM_OPENCV_VENDOR_INTEL 2

/**
 * Vendor: NVIDIA.
 */
#define OCLSHIM_OPENCV_VENDOR_NVIDIA 3

/**
 * Adopting: oclshim takes a reference of its own, and you still release yours.
 */
#define OCLSHIM_ADOPT_RETAIN 0

/**
 * Adopting: on success your reference passes to oclshim.
 */
#define OCLSHIM_ADOPT_TAKE 1

/**
 * Source kind: OpenCL C text.
 */
#define OCLSHIM_SOURCE_TEXT 0

/**
 * Source kind: a driver's raw binary.
 */
#define OCLSHIM_SOURCE_BINARY 1

/**
 * Source kind: SPIR bitcode. `-x spir -spir-std=1.2` is added to flags that lack it.
 */
#define OCLSHIM_SOURCE_SPIR 2

/**
 * Source kind: a SPIR-V module.
 */
#define OCLSHIM_SOURCE_SPIRV 3

/**
 * Program option: compile now, and neither read nor fill the cache.
 */
#define OCLSHIM_PROGRAM_BYPASS_CACHE 1

/**
 * Program option: give a program that no other caller has, and that may be built again. If it was
 * loaded from a binary, building it with other flags gives its handle a new `cl_program`, because
 * a binary ignores flags.
 */
#define OCLSHIM_PROGRAM_UNSHARED 2

/**
 * Program option: append the flags that OpenCV appends for a text source: `-D AMD_DEVICE` or
 * `-D INTEL_DEVICE`, then `OPENCV_OPENCL_BUILD_EXTRA_OPTIONS`.
 */
#define OCLSHIM_PROGRAM_OPENCV_FLAGS 4

/**
 * Program option, for code that asks on every frame: the context also remembers a program that
 * cannot be cached, and a build failure that would happen again. It still notices an edited
 * header. Since 1.1.0.
 */
#define OCLSHIM_PROGRAM_REMEMBER 8

/**
 * Program option, for code that loads binaries itself: a cached binary is verified, but reaches
 * the driver only when a call needs the `cl_program`. Asking for the binary, the flags, the log
 * or a blob does not. Since 1.1.0.
 */
#define OCLSHIM_PROGRAM_LOAD_LATER 16

/**
 * Build state: built, compiled or linked. These values equal `CL_BUILD_*`.
 */
#define OCLSHIM_BUILD_SUCCESS 0

/**
 * Build state: not built for this device.
 */
#define OCLSHIM_BUILD_NONE -1

/**
 * Build state: the last attempt failed.
 */
#define OCLSHIM_BUILD_ERROR -2

/**
 * Build state: being built.
 */
#define OCLSHIM_BUILD_IN_PROGRESS -3

/**
 * Origin: created step by step, or adopted.
 */
#define OCLSHIM_ORIGIN_CALLER 0

/**
 * Origin: built by the driver, in this process, when it was asked for.
 */
#define OCLSHIM_ORIGIN_BUILT 1

/**
 * Origin: loaded from a cache entry held in memory.
 */
#define OCLSHIM_ORIGIN_MEMORY 2

/**
 * Origin: loaded from the cache folder.
 */
#define OCLSHIM_ORIGIN_DISK 3

/**
 * Origin: loaded from one of the further, read-only caches.
 */
#define OCLSHIM_ORIGIN_CACHE_PATH 4

/**
 * Origin: read from a blob.
 */
#define OCLSHIM_ORIGIN_BLOB 5

/**
 * Origin: compiled by a batch's worker process.
 */
#define OCLSHIM_ORIGIN_WORKER 6

/**
 * Origin: got from a bundle by its name. Since 1.1.0.
 */
#define OCLSHIM_ORIGIN_BUNDLE 7

/**
 * Origin: loaded from the shared cache that `OCLSHIM_REMOTE` names. Since 1.1.0.
 */
#define OCLSHIM_ORIGIN_REMOTE 8

/**
 * Forgetting: the context stops sharing the program, and the next request loads it afresh.
 */
#define OCLSHIM_FORGET_IN_CONTEXT 0

/**
 * Forgetting: its cache entries go too, and the next request compiles it.
 */
#define OCLSHIM_FORGET_EVERYWHERE 1

/**
 * Cache mode: whatever `OCLSHIM_CACHE` says.
 */
#define OCLSHIM_CACHE_DEFAULT 0

/**
 * Cache mode: read and write.
 */
#define OCLSHIM_CACHE_ON 1

/**
 * Cache mode: read, and change nothing on disk.
 */
#define OCLSHIM_CACHE_READONLY 2

/**
 * Cache mode: no cache, in memory or on disk.
 */
#define OCLSHIM_CACHE_OFF 3

/**
 * Storing: whatever `OCLSHIM_CACHE_STORE` says. If that is unset, a program is stored in the
 * background on drivers that compile when asked for a binary, such as PoCL, and at once on others.
 * Since 1.1.0.
 */
#define OCLSHIM_STORE_DEFAULT 0

/**
 * Storing: before the call that built the program returns.
 */
#define OCLSHIM_STORE_NOW 1

/**
 * Storing: by a worker process, which builds the program again while the caller goes on. If the
 * worker is stopped, the store stays pending, and a later worker or `oclshim cache wait` finishes
 * it.
 */
#define OCLSHIM_STORE_BACKGROUND 2

/**
 * Counter: requests answered from memory.
 */
#define OCLSHIM_COUNTER_MEMORY_HITS 0

/**
 * Counter: requests answered from the cache folder.
 */
#define OCLSHIM_COUNTER_DISK_HITS 1

/**
 * Counter: requests answered from the further, read-only caches.
 */
#define OCLSHIM_COUNTER_CACHE_PATH_HITS 2

/**
 * Counter: cacheable requests that had to be compiled, failed builds included.
 */
#define OCLSHIM_COUNTER_MISSES 3

/**
 * Counter: requests that were built and could not be stored, for any `OCLSHIM_BYPASS_*` reason.
 */
#define OCLSHIM_COUNTER_BYPASSES 4

/**
 * Counter: entries that failed their checksum, and never reached the driver.
 */
#define OCLSHIM_COUNTER_DAMAGED 5

/**
 * Counter: entries that passed their checksum, and that the driver refused.
 */
#define OCLSHIM_COUNTER_REFUSED 6

/**
 * Counter: entries removed to keep the folder within its size.
 */
#define OCLSHIM_COUNTER_EVICTED 7

/**
 * Counter: the time saved, which is each loaded entry's first build time minus its load time,
 * summed.
 */
#define OCLSHIM_COUNTER_MICROSECONDS_SAVED 8

/**
 * Counter: requests answered from the remote. Since 1.1.0.
 */
#define OCLSHIM_COUNTER_REMOTE_HITS 9

/**
 * Counter: entries handed over for upload to the remote, which happens in the background. Since 1.1.0.
 */
#define OCLSHIM_COUNTER_REMOTE_UPLOADS 10

/**
 * Counter: entries of the remote that no trusted key had signed, and that never reached the driver. Since 1.1.0.
 */
#define OCLSHIM_COUNTER_REMOTE_REJECTED 11

/**
 * Counter: times that the remote was down, slow, refusing or wrongly set up. Since 1.1.0.
 */
#define OCLSHIM_COUNTER_REMOTE_FAILURES 12

/**
 * Bypass reason: none.
 */
#define OCLSHIM_BYPASS_NONE 0

/**
 * Bypass reason: the cache is off.
 */
#define OCLSHIM_BYPASS_DISABLED 1

/**
 * Bypass reason: the caller asked to bypass the cache.
 */
#define OCLSHIM_BYPASS_REQUESTED 2

/**
 * Bypass reason: a cache setting is malformed.
 */
#define OCLSHIM_BYPASS_INVALID_SETTING 3

/**
 * Bypass reason: the source is a binary already. The program is still shared in memory.
 */
#define OCLSHIM_BYPASS_ALREADY_BINARY 4

/**
 * Bypass reason: a macro names an included file.
 */
#define OCLSHIM_BYPASS_MACRO_INCLUDE 5

/**
 * Bypass reason: the program uses `__DATE__`, `__TIME__` or `__TIMESTAMP__`.
 */
#define OCLSHIM_BYPASS_TIME_MACRO 6

/**
 * Bypass reason: a flag forces an include.
 */
#define OCLSHIM_BYPASS_FORCED_INCLUDE 7

/**
 * Bypass reason: a flag that oclshim cannot interpret may make the compiler read files.
 */
#define OCLSHIM_BYPASS_UNKNOWN_FLAG 8

/**
 * Bypass reason: an included name leads to something other than a readable regular file.
 */
#define OCLSHIM_BYPASS_UNREADABLE_INCLUDE 9

/**
 * Bypass reason: the includes are too deep, too many or too large.
 */
#define OCLSHIM_BYPASS_INCLUDE_LIMIT 10

/**
 * Bypass reason: the text has a construct whose effect on includes is uncertain.
 */
#define OCLSHIM_BYPASS_UNCERTAIN_SOURCE 11

/**
 * Bypass reason: a flag or a debugger needs something that this driver's binaries lose.
 * The program is still shared in memory.
 */
#define OCLSHIM_BYPASS_LOST_IN_BINARY 12

/**
 * Bypass reason: one of the driver's environment variables changed while the process ran.
 */
#define OCLSHIM_BYPASS_VARIABLES_CHANGED 13

/**
 * Bypass reason: a header changed during the build.
 */
#define OCLSHIM_BYPASS_INPUTS_CHANGED 14

/**
 * Bypass reason: the cache folder cannot be made, written or trusted.
 */
#define OCLSHIM_BYPASS_UNUSABLE_DIR 15

/**
 * Bypass reason: another builder of the same program did not finish in time.
 */
#define OCLSHIM_BYPASS_WAIT_EXPIRED 16

/**
 * Bypass reason: the driver gave no usable binary.
 */
#define OCLSHIM_BYPASS_EXPORT_FAILED 17

/**
 * Bypass reason: the entry could not be written, or is larger than the cache.
 */
#define OCLSHIM_BYPASS_STORE_FAILED 18

/**
 * Bypass reason: the layer saw a device that is listed twice, or is not the context's.
 */
#define OCLSHIM_BYPASS_SOME_DEVICES 19

/**
 * Bypass reason: it was to be stored in the background, and the `oclshim` command cannot be
 * started. Since 1.1.0.
 */
#define OCLSHIM_BYPASS_NO_WORKER 20

/**
 * Bypass reason: the layer saw a program with specialization constants. Since 1.1.0.
 */
#define OCLSHIM_BYPASS_SPECIALIZED 21

/**
 * Bypass reason: the layer saw a link of a part whose source is not known, such as a binary.
 * Since 1.1.0.
 */
#define OCLSHIM_BYPASS_UNKNOWN_PART 22

/**
 * Miss cause: none, because the request was not a miss. Since 1.2.0.
 */
#define OCLSHIM_MISS_NONE 0

/**
 * Miss cause: the cache knows no program like it. Since 1.2.0.
 */
#define OCLSHIM_MISS_NEW 1

/**
 * Miss cause: the source, or a linked part, differs from that of an earlier build. Since 1.2.0.
 */
#define OCLSHIM_MISS_SOURCE 2

/**
 * Miss cause: the source has been different on each of three or more runs in a row. Since 1.2.0.
 */
#define OCLSHIM_MISS_CHANGING_SOURCE 3

/**
 * Miss cause: a header differs. Since 1.2.0.
 */
#define OCLSHIM_MISS_HEADER 4

/**
 * Miss cause: a flag differs. Since 1.2.0.
 */
#define OCLSHIM_MISS_FLAGS 5

/**
 * Miss cause: one of the driver's variables or settings files differs. Since 1.2.0.
 */
#define OCLSHIM_MISS_VARIABLE 6

/**
 * Miss cause: it was built for another device. Since 1.2.0.
 */
#define OCLSHIM_MISS_DEVICE 7

/**
 * Miss cause: the driver's version or build differs. Since 1.2.0.
 */
#define OCLSHIM_MISS_DRIVER 8

/**
 * Miss cause: its entry was evicted. Since 1.2.0.
 */
#define OCLSHIM_MISS_EVICTED 9

/**
 * Miss cause: its entry was removed in another way, or never written. Since 1.2.0.
 */
#define OCLSHIM_MISS_REMOVED 10

/**
 * Miss cause: it is still being stored in the background. Since 1.2.0.
 */
#define OCLSHIM_MISS_PENDING 11

/**
 * Miss cause: its entry was damaged. Since 1.2.0.
 */
#define OCLSHIM_MISS_DAMAGED 12

/**
 * Miss cause: the driver refused its entry. Since 1.2.0.
 */
#define OCLSHIM_MISS_REFUSED 13

/**
 * Miss cause: a cache or an entry cannot be read or trusted. Since 1.2.0.
 */
#define OCLSHIM_MISS_UNREADABLE 14

/**
 * Miss cause: no stored binary could serve this request. Since 1.2.0.
 */
#define OCLSHIM_MISS_NOT_LOADABLE 15

/**
 * 0 for success, OpenCL's negative codes unchanged, or a positive `OCLSHIM_ERROR_*`.
 */
typedef int32_t oclshim_status;

/**
 * An OpenCL platform. It lasts as long as the process, and needs no release.
 */
typedef struct {
    uint64_t id;
} oclshim_platform;

/**
 * An OpenCL device. It lasts as long as the process, even a sub-device, and needs no release.
 */
typedef struct {
    uint64_t id;
} oclshim_device;

/**
 * An OpenCL context, and the built programs that its callers share.
 */
typedef struct {
    uint64_t id;
} oclshim_context;

/**
 * Called with each line that `OCLSHIM_LOG` would get about a context's programs, without its
 * newline, on the thread that asked. It must not ask for a program, and must not throw.
 * `line` is valid only during the call. Since 1.1.0.
 */
typedef void (*oclshim_log_callback)(const char *line, void *user_data);

/**
 * One context's own cache folder and log. Since 1.1.0.
 */
typedef struct {
    /**
     * `sizeof(oclshim_cache_options)`.
     */
    size_t size;
    /**
     * Its cache folder. Default: the process's.
     */
    const char *dir;
    /**
     * NULL, or called for each request, whether or not the process has a log.
     */
    oclshim_log_callback log;
    /**
     * Passed to `log`.
     */
    void *user_data;
} oclshim_cache_options;

/**
 * What a program is made from. It never changes, belongs to no context, and needs no OpenCL.
 */
typedef struct {
    uint64_t id;
} oclshim_source;

/**
 * Options for getting or reading a built program.
 */
typedef struct {
    /**
     * `sizeof(oclshim_program_options)`.
     */
    size_t size;
    /**
     * The devices to build for; with none, all of the context's.
     */
    const oclshim_device *devices;
    size_t device_count;
    /**
     * Any of `OCLSHIM_PROGRAM_*`.
     */
    uint64_t bits;
} oclshim_program_options;

/**
 * An OpenCL program. It keeps its context's `cl_context` alive.
 */
typedef struct {
    uint64_t id;
} oclshim_program;

/**
 * One part of a linked program: a source to compile, or a library. Since 1.1.0.
 */
typedef struct {
    /**
     * `sizeof(oclshim_part)`.
     */
    size_t size;
    /**
     * What to compile; none for a library.
     */
    oclshim_source source;
    /**
     * The flags to compile `source` with.
     */
    const char *flags;
    /**
     * Text sources, which `source` includes by their names.
     */
    const oclshim_source *headers;
    size_t header_count;
    /**
     * In place of `source`, `flags` and `headers`: a program that `oclshim_program_get_linked` gave
     * for the flag `-create-library`.
     */
    oclshim_program library;
} oclshim_part;

/**
 * Called exactly once, on the task's thread, if the `_async` call succeeded. `status` is the
 * work's, and `oclshim_last_error` describes a failure. `program` is borrowed, and is none after
 * a failed link. It may call oclshim; it must not throw.
 */
typedef void (*oclshim_task_callback)(oclshim_status status,
                                      oclshim_program program,
                                      void *user_data);

/**
 * Work that an `_async` call started. Wait for it before the process exits.
 */
typedef struct {
    uint64_t id;
} oclshim_task;

/**
 * Called on the thread that called `oclshim_batch_build`: at the start, as each program ends,
 * and several times a second while workers compile. Return 0 to go on, or anything else to
 * cancel. It may call oclshim; it must not throw.
 */
typedef int32_t (*oclshim_batch_callback)(size_t done, size_t total, void *user_data);

/**
 * Options for a batch.
 */
typedef struct {
    /**
     * `sizeof(oclshim_batch_options)`.
     */
    size_t size;
    /**
     * The most workers at once, up to 256. Default: one for each core, up to 8.
     */
    size_t jobs;
    /**
     * The time allowed for each program in a worker. Default: ten minutes.
     */
    uint64_t timeout_milliseconds;
    /**
     * The `oclshim` command to start as a worker. Default: `OCLSHIM_WORKER`, else the one
     * installed with the library, else the one on `PATH`.
     */
    const char *worker;
    /**
     * For every program, as in `oclshim_program_get`.
     */
    const oclshim_program_options *program_options;
    oclshim_batch_callback progress;
    void *user_data;
} oclshim_batch_options;

/**
 * The outcomes of `oclshim_batch_build`. It keeps its programs alive.
 */
typedef struct {
    uint64_t id;
} oclshim_batch;

/**
 * Programs for many devices in one file, as `oclshim pack` makes it. Since 1.1.0, as is every
 * `oclshim_bundle_*` function.
 */
typedef struct {
    uint64_t id;
} oclshim_bundle;

/**
 * The call succeeded.
 */
#define OCLSHIM_OK 0

/**
 * An argument is NULL, out of range or inconsistent with another.
 */
#define OCLSHIM_ERROR_INVALID_ARGUMENT 1

/**
 * The handle is none, released, forged or of another kind.
 */
#define OCLSHIM_ERROR_INVALID_HANDLE 2

/**
 * The output buffer is too small for the value.
 */
#define OCLSHIM_ERROR_BUFFER_TOO_SMALL 3

/**
 * The input is larger than a stated limit.
 */
#define OCLSHIM_ERROR_LIMIT_EXCEEDED 4

/**
 * No OpenCL loader is installed.
 */
#define OCLSHIM_ERROR_NO_LOADER 5

/**
 * The platform, the device or this release lacks the feature.
 */
#define OCLSHIM_ERROR_UNSUPPORTED 6

/**
 * The build flags are malformed, or would crash this driver.
 */
#define OCLSHIM_ERROR_INVALID_FLAGS 7

/**
 * The source is not of the kind that it was given as.
 */
#define OCLSHIM_ERROR_INVALID_SOURCE 8

/**
 * A file could not be read or written.
 */
#define OCLSHIM_ERROR_IO 9

/**
 * The stored data is cut short, altered or not ours.
 */
#define OCLSHIM_ERROR_DAMAGED 10

/**
 * The stored data was written by a newer release of oclshim.
 */
#define OCLSHIM_ERROR_NEWER_FORMAT 11

/**
 * The stored program was built with other flags.
 */
#define OCLSHIM_ERROR_FLAGS_MISMATCH 12

/**
 * The stored program was built for another device.
 */
#define OCLSHIM_ERROR_DEVICE_MISMATCH 13

/**
 * The stored program was built by another driver or driver version.
 */
#define OCLSHIM_ERROR_DRIVER_MISMATCH 14

/**
 * The program may be shared, or was stored without its source, so it cannot be built again.
 */
#define OCLSHIM_ERROR_NOT_REBUILDABLE 15

/**
 * The thing asked for does not exist.
 */
#define OCLSHIM_ERROR_NOT_FOUND 16

/**
 * A setting or an environment variable is malformed or unusable.
 */
#define OCLSHIM_ERROR_INVALID_SETTING 17

/**
 * OpenCL was started before this process was forked, and cannot be used in it.
 */
#define OCLSHIM_ERROR_FORKED 18

/**
 * The compiler did not finish in the time allowed.
 */
#define OCLSHIM_ERROR_TIMEOUT 19

/**
 * The caller cancelled the work.
 */
#define OCLSHIM_ERROR_CANCELLED 20

/**
 * The compiler crashed in a worker process.
 */
#define OCLSHIM_ERROR_COMPILER_CRASHED 21

/**
 * oclshim met a fault of its own; please report it.
 */
#define OCLSHIM_ERROR_INTERNAL 22

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The library's release, to compare with `OCLSHIM_VERSION`. Thread-safe.
 */
uint32_t oclshim_version(void);

/**
 * The library's release as text, such as "1.0.0". Never freed. Thread-safe.
 */
const char *oclshim_version_string(void);

/**
 * Succeeds if there is an OpenCL loader and a platform; otherwise the last error says what
 * to install. Thread-safe.
 */
oclshim_status oclshim_check_opencl(void);

/**
 * The calling thread's last failure in words, with the build log where there is one; "" if
 * there has been none. The library owns it, until this thread's next failure. Thread-safe,
 * and works in a static destructor.
 */
const char *oclshim_last_error(void);

/**
 * Only the build log of the calling thread's last failure; "" if it has none. Owned and
 * thread-safe as `oclshim_last_error` is.
 */
const char *oclshim_last_build_log(void);

/**
 * The name of any OpenCL or oclshim status, such as "CL_INVALID_PLATFORM". The text for an
 * unknown one has its number. Never NULL, never freed. Thread-safe.
 */
const char *oclshim_status_name(oclshim_status status);

/**
 * A plain sentence on any OpenCL or oclshim status. Never NULL, never freed. Thread-safe.
 */
const char *oclshim_status_description(oclshim_status status);

/**
 * Copies out the canonical form of `flags`. Two strings share one only if they must give the
 * same program. Needs no OpenCL. Thread-safe.
 */
oclshim_status oclshim_flags_canonicalize(const char *flags,
                                          char *buffer,
                                          size_t capacity,
                                          size_t *needed);

/**
 * Copies out every platform. With no loader or no driver the list is empty, the call succeeds,
 * and `oclshim_last_error` is replaced by what to install. Thread-safe.
 */
oclshim_status oclshim_platform_list(oclshim_platform *platforms, size_t capacity, size_t *needed);

/**
 * Gives the handle of a `cl_platform_id`. One that the loader does not list is an error.
 * Thread-safe.
 */
oclshim_status oclshim_platform_adopt(struct _cl_platform_id *native, oclshim_platform *platform);

/**
 * Gives the `cl_platform_id`, which you do not release. Thread-safe.
 */
oclshim_status oclshim_platform_native(oclshim_platform platform, struct _cl_platform_id **native);

/**
 * 1 if both are the same platform, else 0. Thread-safe.
 */
int32_t oclshim_platform_equal(oclshim_platform a, oclshim_platform b);

/**
 * Copies out its name. Thread-safe.
 */
oclshim_status oclshim_platform_name(oclshim_platform platform,
                                     char *buffer,
                                     size_t capacity,
                                     size_t *needed);

/**
 * Copies out its vendor. Thread-safe.
 */
oclshim_status oclshim_platform_vendor(oclshim_platform platform,
                                       char *buffer,
                                       size_t capacity,
                                       size_t *needed);

/**
 * Copies out "FULL_PROFILE" or "EMBEDDED_PROFILE". Thread-safe.
 */
oclshim_status oclshim_platform_profile(oclshim_platform platform,
                                        char *buffer,
                                        size_t capacity,
                                        size_t *needed);

/**
 * Copies out the suffix of its extension functions, such as "NV". Thread-safe.
 */
oclshim_status oclshim_platform_icd_suffix(oclshim_platform platform,
                                           char *buffer,
                                           size_t capacity,
                                           size_t *needed);

/**
 * Copies out its version, such as "OpenCL 3.0 CUDA". Thread-safe.
 */
oclshim_status oclshim_platform_version(oclshim_platform platform,
                                        char *buffer,
                                        size_t capacity,
                                        size_t *needed);

/**
 * Gives the numbers in the platform's OpenCL version. Thread-safe.
 */
oclshim_status oclshim_platform_version_numbers(oclshim_platform platform,
                                                uint32_t *major,
                                                uint32_t *minor);

/**
 * Copies out the names of its extensions, one space apart. Thread-safe.
 */
oclshim_status oclshim_platform_extensions(oclshim_platform platform,
                                           char *buffer,
                                           size_t capacity,
                                           size_t *needed);

/**
 * Gives 1 if `name` is the whole name of one of its extensions, else 0. Thread-safe.
 */
oclshim_status oclshim_platform_supports_extension(oclshim_platform platform,
                                                   const char *name,
                                                   int32_t *supported);

/**
 * Copies out the bytes that `clGetPlatformInfo` gives for `query`. Thread-safe.
 */
oclshim_status oclshim_platform_info(oclshim_platform platform,
                                     uint32_t query,
                                     void *buffer,
                                     size_t capacity,
                                     size_t *needed);

/**
 * Copies out its devices of the `OCLSHIM_DEVICE_TYPE_*` bits in `types`. None is an empty list,
 * not an error. Thread-safe.
 */
oclshim_status oclshim_platform_devices(oclshim_platform platform,
                                        uint64_t types,
                                        oclshim_device *devices,
                                        size_t capacity,
                                        size_t *needed);

/**
 * Gives the number of devices that `oclshim_platform_devices` would list. Thread-safe.
 */
oclshim_status oclshim_platform_device_count(oclshim_platform platform,
                                             uint64_t types,
                                             size_t *count);

/**
 * Gives the address of an extension function, which the driver owns, or
 * `OCLSHIM_ERROR_NOT_FOUND`. Thread-safe.
 */
oclshim_status oclshim_platform_extension_function(oclshim_platform platform,
                                                   const char *name,
                                                   void **address);

/**
 * Lets the driver free its compiler, which a later build loads again. Thread-safe.
 */
oclshim_status oclshim_platform_unload_compiler(oclshim_platform platform);

/**
 * Gives the device that matches `<platform>:<type>:<name or index>`, such as "NVIDIA:GPU:0" or
 * ":CPU:". Any part may be empty; "" is the first GPU, else any device. Thread-safe.
 */
oclshim_status oclshim_device_select(const char *selector, oclshim_device *device);

/**
 * Gives the handle of a valid `cl_device_id`. Your own reference stays yours. Thread-safe.
 */
oclshim_status oclshim_device_adopt(struct _cl_device_id *native, oclshim_device *device);

/**
 * Gives the `cl_device_id`, which you do not release. Thread-safe.
 */
oclshim_status oclshim_device_native(oclshim_device device, struct _cl_device_id **native);

/**
 * 1 if both are the same device, else 0. Thread-safe.
 */
int32_t oclshim_device_equal(oclshim_device a, oclshim_device b);

/**
 * Gives its platform. Thread-safe.
 */
oclshim_status oclshim_device_platform(oclshim_device device, oclshim_platform *platform);

/**
 * Gives its `OCLSHIM_DEVICE_TYPE_*` bits. Thread-safe.
 */
oclshim_status oclshim_device_type(oclshim_device device, uint64_t *types);

/**
 * Copies out its name. Thread-safe.
 */
oclshim_status oclshim_device_name(oclshim_device device,
                                   char *buffer,
                                   size_t capacity,
                                   size_t *needed);

/**
 * Copies out its vendor. Thread-safe.
 */
oclshim_status oclshim_device_vendor(oclshim_device device,
                                     char *buffer,
                                     size_t capacity,
                                     size_t *needed);

/**
 * Gives its vendor as OpenCV classifies it, an `OCLSHIM_OPENCV_VENDOR_*`. That decides what
 * `OCLSHIM_PROGRAM_OPENCV_FLAGS` appends. Thread-safe.
 */
oclshim_status oclshim_device_opencv_vendor(oclshim_device device, uint32_t *vendor);

/**
 * Copies out its driver's version. Thread-safe.
 */
oclshim_status oclshim_device_driver_version(oclshim_device device,
                                             char *buffer,
                                             size_t capacity,
                                             size_t *needed);

/**
 * Copies out its language version, such as "OpenCL C 1.2". Thread-safe.
 */
oclshim_status oclshim_device_opencl_c_version(oclshim_device device,
                                               char *buffer,
                                               size_t capacity,
                                               size_t *needed);

/**
 * Copies out its version, such as "OpenCL 3.0 CUDA". Thread-safe.
 */
oclshim_status oclshim_device_version(oclshim_device device,
                                      char *buffer,
                                      size_t capacity,
                                      size_t *needed);

/**
 * Gives the numbers in the device's OpenCL version. Thread-safe.
 */
oclshim_status oclshim_device_version_numbers(oclshim_device device,
                                              uint32_t *major,
                                              uint32_t *minor);

/**
 * Copies out the names of its extensions, one space apart. Thread-safe.
 */
oclshim_status oclshim_device_extensions(oclshim_device device,
                                         char *buffer,
                                         size_t capacity,
                                         size_t *needed);

/**
 * Gives 1 if `name` is the whole name of one of its extensions, else 0. Thread-safe.
 */
oclshim_status oclshim_device_supports_extension(oclshim_device device,
                                                 const char *name,
                                                 int32_t *supported);

/**
 * Copies out the bytes that `clGetDeviceInfo` gives for `query`. Thread-safe.
 */
oclshim_status oclshim_device_info(oclshim_device device,
                                   uint32_t query,
                                   void *buffer,
                                   size_t capacity,
                                   size_t *needed);

/**
 * Gives the process's default context, owned. It is made on first use, for the device that
 * `OCLSHIM_DEVICE` selects; unset, that is the first GPU, else any device. Thread-safe.
 */
oclshim_status oclshim_context_default(oclshim_context *context);

/**
 * As `oclshim_context_default`, owned. If the default context has yet to be made and
 * `OCLSHIM_DEVICE` is unset, `selector` chooses its device (see `oclshim_device_select`).
 * Thread-safe.
 */
oclshim_status oclshim_context_default_with_selector(const char *selector,
                                                     oclshim_context *context);

/**
 * Gives the default context, owned, or none if it has yet to be made. Thread-safe.
 */
oclshim_status oclshim_context_peek_default(oclshim_context *context);

/**
 * Replaces the default context, keeping a reference of its own. With none, the next use makes
 * a new one. Thread-safe.
 */
oclshim_status oclshim_context_set_default(oclshim_context context);

/**
 * Creates a context, owned, for one or more devices of one platform. Thread-safe.
 */
oclshim_status oclshim_context_create(const oclshim_device *devices,
                                      size_t device_count,
                                      oclshim_context *context);

/**
 * Gives the handle, owned, of a valid `cl_context`; one that has a handle gets the same one.
 * `ownership` is an `OCLSHIM_ADOPT_*`. Thread-safe.
 */
oclshim_status oclshim_context_adopt(struct _cl_context *native,
                                     uint32_t ownership,
                                     oclshim_context *context);

/**
 * Gives the `cl_context`, borrowed: retain it to keep it longer than the handle. Thread-safe.
 */
oclshim_status oclshim_context_native(oclshim_context context, struct _cl_context **native);

/**
 * 1 if both live handles are the same context, else 0. Thread-safe.
 */
int32_t oclshim_context_equal(oclshim_context a, oclshim_context b);

/**
 * Copies out its devices. Thread-safe.
 */
oclshim_status oclshim_context_devices(oclshim_context context,
                                       oclshim_device *devices,
                                       size_t capacity,
                                       size_t *needed);

/**
 * Copies out the bytes that `clGetContextInfo` gives for `query`. Thread-safe.
 */
oclshim_status oclshim_context_info(oclshim_context context,
                                    uint32_t query,
                                    void *buffer,
                                    size_t capacity,
                                    size_t *needed);

/**
 * Copies out the prefix that a program built here with `flags` would have; see
 * `oclshim_program_opencv_prefix`. Thread-safe.
 */
oclshim_status oclshim_context_opencv_prefix(oclshim_context context,
                                             const char *flags,
                                             char *buffer,
                                             size_t capacity,
                                             size_t *needed);

/**
 * Gives a context its own cache folder and log, as a library in someone else's process needs.
 * They replace its earlier ones, and last until its last release; NULL undoes them. A request
 * that is under way may still call the earlier log. Thread-safe. Since 1.1.0.
 */
oclshim_status oclshim_context_set_cache(oclshim_context context,
                                         const oclshim_cache_options *options);

/**
 * Adds a reference, which you release. Thread-safe.
 */
oclshim_status oclshim_context_retain(oclshim_context context);

/**
 * Gives up a reference. Releasing none does nothing. With the last one, it lets go of the
 * programs that it shares; those that you hold go on working. Thread-safe.
 */
oclshim_status oclshim_context_release(oclshim_context context);

/**
 * Creates a source, owned, of an `OCLSHIM_SOURCE_*` kind. `size` is always the count of bytes:
 * 0 gives an empty source, so pass `strlen` for a C string. Text may end in NULs, but may not
 * hold one. `name` is what messages call it, and may be NULL. Thread-safe.
 */
oclshim_status oclshim_source_create(uint32_t kind,
                                     const void *bytes,
                                     size_t size,
                                     const char *name,
                                     oclshim_source *source);

/**
 * Creates a source, owned, from what a file holds now, and names it by `path`. As in OpenCL,
 * headers beside the file are found only through `-I`. Thread-safe.
 */
oclshim_status oclshim_source_create_from_file(uint32_t kind,
                                               const char *path,
                                               oclshim_source *source);

/**
 * Gives its `OCLSHIM_SOURCE_*` kind. Thread-safe.
 */
oclshim_status oclshim_source_kind(oclshim_source source, uint32_t *kind);

/**
 * Copies out its bytes, with no NUL added. Thread-safe.
 */
oclshim_status oclshim_source_bytes(oclshim_source source,
                                    void *buffer,
                                    size_t capacity,
                                    size_t *needed);

/**
 * Copies out its name, or "". Thread-safe.
 */
oclshim_status oclshim_source_name(oclshim_source source,
                                   char *buffer,
                                   size_t capacity,
                                   size_t *needed);

/**
 * Gives a hash of its bytes that is the same in every release: the first 8 bytes of their
 * BLAKE3 hash, little-endian. Thread-safe.
 */
oclshim_status oclshim_source_hash(oclshim_source source, uint64_t *hash);

/**
 * Adds a reference, which you release. Thread-safe.
 */
oclshim_status oclshim_source_retain(oclshim_source source);

/**
 * Gives up a reference. Releasing none does nothing. Thread-safe.
 */
oclshim_status oclshim_source_release(oclshim_source source);

/**
 * Gives a built program, owned: from memory, from the disk cache, or by building `source`.
 * On failure, `oclshim_last_error` has the log. Other callers may get the same program, so it
 * cannot be built again unless you ask for `OCLSHIM_PROGRAM_UNSHARED`. Thread-safe.
 */
oclshim_status oclshim_program_get(oclshim_context context,
                                   oclshim_source source,
                                   const char *flags,
                                   const oclshim_program_options *options,
                                   oclshim_program *program);

/**
 * Creates a `cl_kernel`, which you release with `clReleaseKernel`. Thread-safe.
 */
oclshim_status oclshim_program_create_kernel(oclshim_program program,
                                             const char *name,
                                             struct _cl_kernel **kernel);

/**
 * Creates a `cl_kernel` for each of its kernels, which you release with `clReleaseKernel`. After a
 * size query or a short buffer there are none to release. Thread-safe.
 */
oclshim_status oclshim_program_create_kernels(oclshim_program program,
                                              struct _cl_kernel **kernels,
                                              size_t capacity,
                                              size_t *needed);

/**
 * Copies out a built, compiled or linked program as one checksummed blob, with its devices,
 * driver, flags, source and log. Running a kernel can make the next blob larger. Thread-safe.
 */
oclshim_status oclshim_program_write(oclshim_program program,
                                     void *buffer,
                                     size_t capacity,
                                     size_t *needed);

/**
 * Writes that blob to a file, which ends up with its old contents or all of the new. Thread-safe.
 */
oclshim_status oclshim_program_write_file(oclshim_program program, const char *path);

/**
 * Reads a blob that oclshim or OpenCV 3 wrote, and gives the built program, owned. `flags` are
 * those that it must have been built with. The driver sees nothing of a blob that gives
 * `OCLSHIM_ERROR_DAMAGED`, `_NEWER_FORMAT`, `_FLAGS_MISMATCH`, `_DEVICE_MISMATCH` or
 * `_DRIVER_MISMATCH`. Unless `options` names devices, the program is for those of the context that
 * the blob has a binary for. Thread-safe.
 */
oclshim_status oclshim_program_read(oclshim_context context,
                                    const void *blob,
                                    size_t size,
                                    const char *flags,
                                    const oclshim_program_options *options,
                                    oclshim_program *program);

/**
 * As `oclshim_program_read`, owned, from a file. Thread-safe.
 */
oclshim_status oclshim_program_read_file(oclshim_context context,
                                         const char *path,
                                         const char *flags,
                                         const oclshim_program_options *options,
                                         oclshim_program *program);

/**
 * Gives the handle, owned, of a valid `cl_program`; one that has a handle gets the same one.
 * `ownership` is an `OCLSHIM_ADOPT_*`. Thread-safe.
 */
oclshim_status oclshim_program_adopt(struct _cl_program *native,
                                     uint32_t ownership,
                                     oclshim_program *program);

/**
 * Gives the handle, owned, that `context` has for a `cl_program`, or
 * `OCLSHIM_ERROR_NOT_FOUND`. With no context it looks in all. `native` is only compared, so it
 * may be stale. Thread-safe.
 */
oclshim_status oclshim_program_find(oclshim_context context,
                                    struct _cl_program *native,
                                    oclshim_program *program);

/**
 * Gives the `cl_program`, borrowed: retain it to keep it longer than the handle. Do not build
 * a shared program through it. Thread-safe.
 */
oclshim_status oclshim_program_native(oclshim_program program, struct _cl_program **native);

/**
 * 1 if both live handles are the same program, else 0. Thread-safe.
 */
int32_t oclshim_program_equal(oclshim_program a, oclshim_program b);

/**
 * Removes a program from the cache; an `OCLSHIM_FORGET_*` says from which parts of it. Your handle
 * stays yours, and goes on working. Thread-safe.
 */
oclshim_status oclshim_program_forget(oclshim_program program, uint32_t extent);

/**
 * Adds a reference, which you release. Thread-safe.
 */
oclshim_status oclshim_program_retain(oclshim_program program);

/**
 * Gives up a reference. Releasing none does nothing. Thread-safe.
 */
oclshim_status oclshim_program_release(oclshim_program program);

/**
 * As `oclshim_program_get`, owned, for a program that is linked from parts with `flags`. The
 * result and each part are cached, so a change to one part compiles only that. Thread-safe.
 * Since 1.1.0.
 */
oclshim_status oclshim_program_get_linked(oclshim_context context,
                                          const oclshim_part *parts,
                                          size_t part_count,
                                          const char *flags,
                                          const oclshim_program_options *options,
                                          oclshim_program *program);

/**
 * Creates an unbuilt program, owned, from a source of any kind. Thread-safe.
 */
oclshim_status oclshim_program_create(oclshim_context context,
                                      oclshim_source source,
                                      oclshim_program *program);

/**
 * Creates an unbuilt program, owned, from concatenated strings. As in OpenCL, a string ends at its
 * NUL if `sizes` is NULL or its size is 0. Thread-safe.
 */
oclshim_status oclshim_program_create_from_strings(oclshim_context context,
                                                   const char *const *strings,
                                                   const size_t *sizes,
                                                   size_t count,
                                                   oclshim_program *program);

/**
 * Creates an unbuilt program, owned, from concatenated text files. Messages name each file and its
 * own lines. Thread-safe.
 */
oclshim_status oclshim_program_create_from_files(oclshim_context context,
                                                 const char *const *paths,
                                                 size_t count,
                                                 oclshim_program *program);

/**
 * Creates an unbuilt program, owned, from one raw binary for each of `count` devices. NULL
 * `devices` means the context's, in order. `statuses`, unless NULL, gets a status for each
 * binary. A raw binary has no checksum, and a damaged one can crash the driver: prefer
 * `oclshim_program_read`. Thread-safe.
 */
oclshim_status oclshim_program_create_from_binaries(oclshim_context context,
                                                    const oclshim_device *devices,
                                                    const void *const *binaries,
                                                    const size_t *sizes,
                                                    size_t count,
                                                    oclshim_status *statuses,
                                                    oclshim_program *program);

/**
 * Creates an unbuilt program, owned, from a file that holds a raw binary, for all of the
 * context's devices. Thread-safe.
 */
oclshim_status oclshim_program_create_from_binary_file(oclshim_context context,
                                                       const char *path,
                                                       oclshim_program *program);

/**
 * Creates an unbuilt program, owned, from a SPIR-V module. Thread-safe.
 */
oclshim_status oclshim_program_create_from_il(oclshim_context context,
                                              const void *il,
                                              size_t size,
                                              oclshim_program *program);

/**
 * Creates a program, owned, of the devices' built-in kernels. `names` are separated by
 * semicolons. Thread-safe.
 */
oclshim_status oclshim_program_create_from_builtin_kernels(oclshim_context context,
                                                           const oclshim_device *devices,
                                                           size_t device_count,
                                                           const char *names,
                                                           oclshim_program *program);

/**
 * Builds a program in place. On failure, `oclshim_last_error` has each device's log, and the
 * program stays yours. Thread-safe.
 */
oclshim_status oclshim_program_build(oclshim_program program,
                                     const oclshim_device *devices,
                                     size_t device_count,
                                     const char *flags);

/**
 * Compiles a program in place, for `oclshim_program_link`. Each of `headers` is a text source,
 * which the program includes by its name, and which stays yours. Thread-safe.
 */
oclshim_status oclshim_program_compile(oclshim_program program,
                                       const oclshim_device *devices,
                                       size_t device_count,
                                       const char *flags,
                                       const oclshim_source *headers,
                                       size_t header_count);

/**
 * Links compiled programs and libraries into a new program, owned; with `-create-library` in
 * `flags`, into a library. Thread-safe.
 */
oclshim_status oclshim_program_link(oclshim_context context,
                                    const oclshim_device *devices,
                                    size_t device_count,
                                    const char *flags,
                                    const oclshim_program *inputs,
                                    size_t input_count,
                                    oclshim_program *program);

/**
 * Gives its context, owned. Thread-safe.
 */
oclshim_status oclshim_program_context(oclshim_program program, oclshim_context *context);

/**
 * Copies out the devices that it is, or may be, built for. Thread-safe.
 */
oclshim_status oclshim_program_devices(oclshim_program program,
                                       oclshim_device *devices,
                                       size_t capacity,
                                       size_t *needed);

/**
 * Gives the source that it was made from, owned, also after a cache hit or a read; none if that
 * is not known, as for a linked program. Thread-safe.
 */
oclshim_status oclshim_program_source(oclshim_program program, oclshim_source *source);

/**
 * Copies out its source text, also after a cache hit or a read; "" if it was not made from text.
 * Thread-safe.
 */
oclshim_status oclshim_program_text(oclshim_program program,
                                    char *buffer,
                                    size_t capacity,
                                    size_t *needed);

/**
 * Copies out the SPIR-V or SPIR that it was made from; 0 bytes if it was not. Thread-safe.
 */
oclshim_status oclshim_program_il(oclshim_program program,
                                  void *buffer,
                                  size_t capacity,
                                  size_t *needed);

/**
 * Copies out the driver's raw binary for `device`; 0 bytes if the build left that device out.
 * With no device: the first that it was built for. Thread-safe.
 */
oclshim_status oclshim_program_binary(oclshim_program program,
                                      oclshim_device device,
                                      void *buffer,
                                      size_t capacity,
                                      size_t *needed);

/**
 * Copies out the names of its kernels, separated by semicolons. Thread-safe.
 */
oclshim_status oclshim_program_kernel_names(oclshim_program program,
                                            char *buffer,
                                            size_t capacity,
                                            size_t *needed);

/**
 * Copies out the canonical form of the flags that it was last built with. Thread-safe.
 */
oclshim_status oclshim_program_flags(oclshim_program program,
                                     char *buffer,
                                     size_t capacity,
                                     size_t *needed);

/**
 * Copies out the flags to build its raw binary with: its own, less those that describe SPIR.
 * On some drivers a binary that is built without them gives other results. Thread-safe.
 */
oclshim_status oclshim_program_binary_flags(oclshim_program program,
                                            char *buffer,
                                            size_t capacity,
                                            size_t *needed);

/**
 * For a caller that needs a `cl_program` of its own: gives 1 if it should load this program's binary on all
 * its devices, and 0 if it should build the source again, because the binary would lose something or asking
 * for it would compile. Thread-safe. Since 1.2.0.
 */
oclshim_status oclshim_program_prefers_binary(oclshim_program program,
                                              int32_t *prefers);

/**
 * Copies out the text by which OpenCV tells stored programs apart, with canonical flags:
 * "opencl=<vendor>--<device>--<driver>", a newline, and "buildflags=<flags>". Thread-safe.
 */
oclshim_status oclshim_program_opencv_prefix(oclshim_program program,
                                             char *buffer,
                                             size_t capacity,
                                             size_t *needed);

/**
 * Copies out the build log for `device`, with your file names and lines, also after a cache hit
 * or a read. With no device: the first that it was built for. Thread-safe.
 */
oclshim_status oclshim_program_build_log(oclshim_program program,
                                         oclshim_device device,
                                         char *buffer,
                                         size_t capacity,
                                         size_t *needed);

/**
 * Gives the `OCLSHIM_BUILD_*` state for `device`. With no device: the first that it was built
 * for. Thread-safe.
 */
oclshim_status oclshim_program_build_state(oclshim_program program,
                                           oclshim_device device,
                                           int32_t *state);

/**
 * Copies out the bytes that `clGetProgramInfo` gives for `query`, answering for a loaded
 * program as its first build did. For `CL_PROGRAM_BINARIES`, use `oclshim_program_binary`.
 * Thread-safe.
 */
oclshim_status oclshim_program_info(oclshim_program program,
                                    uint32_t query,
                                    void *buffer,
                                    size_t capacity,
                                    size_t *needed);

/**
 * Copies out the bytes that `clGetProgramBuildInfo` gives for `device` and `query`, likewise.
 * With no device: the first that it was built for. Thread-safe.
 */
oclshim_status oclshim_program_build_info(oclshim_program program,
                                          oclshim_device device,
                                          uint32_t query,
                                          void *buffer,
                                          size_t capacity,
                                          size_t *needed);

/**
 * Gives the `OCLSHIM_ORIGIN_*` that says where it came from. A shared program keeps the origin
 * that it had for its first caller; `OCLSHIM_COUNTER_MEMORY_HITS` counts later callers.
 * Thread-safe.
 */
oclshim_status oclshim_program_origin(oclshim_program program, uint32_t *origin);

/**
 * Gives the `OCLSHIM_BYPASS_*` reason why it was not stored in the cache. Thread-safe.
 */
oclshim_status oclshim_program_bypass_reason(oclshim_program program, uint32_t *reason);

/**
 * Copies out that reason in words, naming the file, flag or setting; "" if there is none.
 * Thread-safe.
 */
oclshim_status oclshim_program_bypass_message(oclshim_program program,
                                              char *buffer,
                                              size_t capacity,
                                              size_t *needed);

/**
 * Gives the `OCLSHIM_MISS_*` cause why the cache did not have the program when it was made.
 * Thread-safe. Since 1.2.0.
 */
oclshim_status oclshim_program_miss_cause(oclshim_program program, uint32_t *cause);

/**
 * Copies out that cause in words, naming each header, flag or variable that differs; "" if there
 * is none. Thread-safe. Since 1.2.0.
 */
oclshim_status oclshim_program_miss_message(oclshim_program program,
                                            char *buffer,
                                            size_t capacity,
                                            size_t *needed);

/**
 * Starts `oclshim_program_build` on a new thread, and returns at once. `callback` and `task`
 * may each be NULL; the task is owned. Thread-safe.
 */
oclshim_status oclshim_program_build_async(oclshim_program program,
                                           const oclshim_device *devices,
                                           size_t device_count,
                                           const char *flags,
                                           oclshim_task_callback callback,
                                           void *user_data,
                                           oclshim_task *task);

/**
 * Starts `oclshim_program_compile` on a new thread, and returns at once. `callback` and `task`
 * may each be NULL; the task is owned. Thread-safe.
 */
oclshim_status oclshim_program_compile_async(oclshim_program program,
                                             const oclshim_device *devices,
                                             size_t device_count,
                                             const char *flags,
                                             const oclshim_source *headers,
                                             size_t header_count,
                                             oclshim_task_callback callback,
                                             void *user_data,
                                             oclshim_task *task);

/**
 * Starts `oclshim_program_link` on a new thread, and returns at once. `callback` and `task`
 * may each be NULL; the task is owned. Thread-safe.
 */
oclshim_status oclshim_program_link_async(oclshim_context context,
                                          const oclshim_device *devices,
                                          size_t device_count,
                                          const char *flags,
                                          const oclshim_program *inputs,
                                          size_t input_count,
                                          oclshim_task_callback callback,
                                          void *user_data,
                                          oclshim_task *task);

/**
 * Waits until the work has ended and its callback has returned, and returns the work's status.
 * From that callback, it returns at once. Thread-safe, and may be called more than once.
 */
oclshim_status oclshim_task_wait(oclshim_task task);

/**
 * Gives 1 if `oclshim_task_wait` would return at once, else 0. Thread-safe.
 */
oclshim_status oclshim_task_is_done(oclshim_task task, int32_t *done);

/**
 * Waits as `oclshim_task_wait` does, and on success gives the program, owned. Thread-safe.
 */
oclshim_status oclshim_task_wait_for_program(oclshim_task task, oclshim_program *program);

/**
 * Adds a reference, which you release. Thread-safe.
 */
oclshim_status oclshim_task_retain(oclshim_task task);

/**
 * Gives up a reference. Releasing none does nothing. The work goes on. Thread-safe.
 */
oclshim_status oclshim_task_release(oclshim_task task);

/**
 * Gets `count` programs as `oclshim_program_get` would, compiling the misses in parallel in worker
 * processes. It starts threads and processes, and all have ended when it returns. If no worker can
 * be started, it compiles in this process. `flags` is NULL, or has a string or NULL for each
 * source. It succeeds, and gives the batch, owned, even if programs fail or it is cancelled: ask
 * the batch about each. Thread-safe.
 */
oclshim_status oclshim_batch_build(oclshim_context context,
                                   const oclshim_source *sources,
                                   const char *const *flags,
                                   size_t count,
                                   const oclshim_batch_options *options,
                                   oclshim_batch *batch);

/**
 * Gives the number of its programs, built or not. Thread-safe.
 */
oclshim_status oclshim_batch_count(oclshim_batch batch, size_t *count);

/**
 * Gives the program at `index`, owned. If it failed, this call fails as `oclshim_program_get`
 * did, log and all, or with `OCLSHIM_ERROR_COMPILER_CRASHED`, `_TIMEOUT` or `_CANCELLED`.
 * Thread-safe.
 */
oclshim_status oclshim_batch_program(oclshim_batch batch, size_t index, oclshim_program *program);

/**
 * Gives the status of the program at `index`. Thread-safe.
 */
oclshim_status oclshim_batch_status(oclshim_batch batch, size_t index, oclshim_status *status);

/**
 * Copies out the build log of the program at `index`; for a failure that has none, its
 * message. Thread-safe.
 */
oclshim_status oclshim_batch_build_log(oclshim_batch batch,
                                       size_t index,
                                       char *buffer,
                                       size_t capacity,
                                       size_t *needed);

/**
 * Gives the number of workers that ran in parallel: 0 if none was needed, or none could be
 * started. Thread-safe.
 */
oclshim_status oclshim_batch_worker_count(oclshim_batch batch, size_t *count);

/**
 * Copies out why no worker could be started, if programs were compiled in this process for that
 * reason; otherwise "". Thread-safe.
 */
oclshim_status oclshim_batch_fallback_message(oclshim_batch batch,
                                              char *buffer,
                                              size_t capacity,
                                              size_t *needed);

/**
 * Adds a reference, which you release. Thread-safe.
 */
oclshim_status oclshim_batch_retain(oclshim_batch batch);

/**
 * Gives up a reference. Releasing none does nothing. Thread-safe.
 */
oclshim_status oclshim_batch_release(oclshim_batch batch);

/**
 * Opens a bundle, owned. The file stays open, and each part is read and checked when it is
 * needed. Needs no OpenCL. Thread-safe.
 */
oclshim_status oclshim_bundle_open_file(const char *path, oclshim_bundle *bundle);

/**
 * Opens a bundle that is in memory, owned. Unlike any other input, `bytes` are NOT copied: they
 * must stay as they are until the bundle is released. Programs that you got from it stay valid
 * after that. Thread-safe.
 */
oclshim_status oclshim_bundle_open(const void *bytes, size_t size, oclshim_bundle *bundle);

/**
 * Gives the number of its named programs. Thread-safe.
 */
oclshim_status oclshim_bundle_count(oclshim_bundle bundle, size_t *count);

/**
 * Copies out the name of the program at `index`. They are sorted by name. Thread-safe.
 */
oclshim_status oclshim_bundle_name(oclshim_bundle bundle,
                                   size_t index,
                                   char *buffer,
                                   size_t capacity,
                                   size_t *needed);

/**
 * Copies out the canonical flags that the program at `index` was packed with. Thread-safe.
 */
oclshim_status oclshim_bundle_flags(oclshim_bundle bundle,
                                    size_t index,
                                    char *buffer,
                                    size_t capacity,
                                    size_t *needed);

/**
 * Gives the built program, owned, that was packed with this name and these `flags`. `flags` may
 * be NULL if the name is there only once. Where no binary fits, it builds the bundle's source as
 * `oclshim_program_get` would. With no source it gives `OCLSHIM_ERROR_DEVICE_MISMATCH` or
 * `_DRIVER_MISMATCH`, and the last error lists the binaries that there are. Thread-safe.
 */
oclshim_status oclshim_bundle_program(oclshim_bundle bundle,
                                      oclshim_context context,
                                      const char *name,
                                      const char *flags,
                                      const oclshim_program_options *options,
                                      oclshim_program *program);

/**
 * Adds a reference, which you release. Thread-safe.
 */
oclshim_status oclshim_bundle_retain(oclshim_bundle bundle);

/**
 * Gives up a reference. Releasing none does nothing. Thread-safe.
 */
oclshim_status oclshim_bundle_release(oclshim_bundle bundle);

/**
 * Sets the `OCLSHIM_CACHE_*` mode for the process, in place of `OCLSHIM_CACHE`. Thread-safe.
 */
oclshim_status oclshim_cache_set_mode(uint32_t mode);

/**
 * Gives the mode in force. Like the other getters, it reports a malformed variable. Thread-safe.
 */
oclshim_status oclshim_cache_mode(uint32_t *mode);

/**
 * Sets the cache folder, in place of `OCLSHIM_CACHE_DIR`; NULL or "" undoes that. Thread-safe.
 */
oclshim_status oclshim_cache_set_dir(const char *dir);

/**
 * Copies out the cache folder in force. Thread-safe.
 */
oclshim_status oclshim_cache_dir(char *buffer, size_t capacity, size_t *needed);

/**
 * Sets the cache folder's size limit in bytes, in place of `OCLSHIM_CACHE_SIZE`; 0 undoes that.
 * Thread-safe.
 */
oclshim_status oclshim_cache_set_size_limit(uint64_t bytes);

/**
 * Gives the size limit in force. Thread-safe.
 */
oclshim_status oclshim_cache_size_limit(uint64_t *bytes);

/**
 * Sets the further, read-only caches and bundles, in place of `OCLSHIM_CACHE_PATH`; NULL undoes
 * that. They are separated by colons, or on Windows by semicolons. Thread-safe.
 */
oclshim_status oclshim_cache_set_search_path(const char *folders);

/**
 * Copies out the further caches in force, separated in the same way. Thread-safe.
 */
oclshim_status oclshim_cache_search_path(char *buffer, size_t capacity, size_t *needed);

/**
 * Sets when a new entry is stored, as an `OCLSHIM_STORE_*`, in place of `OCLSHIM_CACHE_STORE`.
 * Thread-safe. Since 1.1.0.
 */
oclshim_status oclshim_cache_set_store(uint32_t when);

/**
 * Gives the `OCLSHIM_STORE_*` in force. Thread-safe. Since 1.1.0.
 */
oclshim_status oclshim_cache_store(uint32_t *when);

/**
 * Sets how long to wait for another builder of the same program before building it too, in
 * place of `OCLSHIM_CACHE_WAIT`; a negative time undoes that. Thread-safe.
 */
oclshim_status oclshim_cache_set_wait_limit(int64_t milliseconds);

/**
 * Gives the wait limit in force. Thread-safe.
 */
oclshim_status oclshim_cache_wait_limit(int64_t *milliseconds);

/**
 * Sets where a line for each request goes, in place of `OCLSHIM_LOG`: "stderr", a file, or ""
 * for nowhere; NULL undoes that. Thread-safe.
 */
oclshim_status oclshim_cache_set_log(const char *destination);

/**
 * Copies out the log's destination in force, or "". Thread-safe.
 */
oclshim_status oclshim_cache_log(char *buffer, size_t capacity, size_t *needed);

/**
 * Fails on a problem that builds would silently work around: a malformed setting, or a folder or
 * log that cannot be used. Thread-safe.
 */
oclshim_status oclshim_cache_check(void);

/**
 * Gives this process's count for an `OCLSHIM_COUNTER_*`. Thread-safe.
 */
oclshim_status oclshim_cache_counter(uint32_t counter, uint64_t *count);

/**
 * Gives this process's count of bypasses for an `OCLSHIM_BYPASS_*` reason. Thread-safe.
 */
oclshim_status oclshim_cache_bypass_count(uint32_t reason, uint64_t *count);

/**
 * Copies out the short name that the log gives an `OCLSHIM_BYPASS_*` reason. It never
 * changes. Thread-safe.
 */
oclshim_status oclshim_cache_bypass_name(uint32_t reason,
                                         char *buffer,
                                         size_t capacity,
                                         size_t *needed);

/**
 * Gives this process's count of misses for an `OCLSHIM_MISS_*` cause. Thread-safe. Since 1.2.0.
 */
oclshim_status oclshim_cache_miss_count(uint32_t cause, uint64_t *count);

/**
 * Copies out the short name that the log gives an `OCLSHIM_MISS_*` cause. It never changes.
 * Thread-safe. Since 1.2.0.
 */
oclshim_status oclshim_cache_miss_name(uint32_t cause,
                                       char *buffer,
                                       size_t capacity,
                                       size_t *needed);

/**
 * Sets every count to 0. Thread-safe.
 */
oclshim_status oclshim_cache_reset_counters(void);

/**
 * Gives the number of entries in the cache folder, and their size. Thread-safe.
 */
oclshim_status oclshim_cache_usage(uint64_t *entries, uint64_t *bytes);

/**
 * Empties the cache in memory. Programs that you hold go on working. Thread-safe.
 */
oclshim_status oclshim_cache_clear_memory(void);

/**
 * Empties the cache in memory and in its folder, removing only oclshim's own files. Programs
 * that you hold go on working. Thread-safe.
 */
oclshim_status oclshim_cache_clear(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* OCLSHIM_H */
