/* Calls every function of oclshim.h on the test driver, and checks what it gives. */
#include "expect.h"

#include <string.h>

static char buffer[65536];
static size_t needed;

#define OK(call) EXPECT((call) == OCLSHIM_OK)
/* For the (buffer, capacity, needed) arguments, and then for what they were given. */
#define INTO buffer, sizeof buffer, &needed
#define GIVES(call, text) EXPECT((call) == OCLSHIM_OK && !strcmp(buffer, text) && needed == sizeof text)
#define MENTIONS(call, text) EXPECT((call) == OCLSHIM_OK && strstr(buffer, text))
#define YIELDS(call, fact) EXPECT((call) == OCLSHIM_OK && (fact))
/* The second release is the last. */
#define COUNTS_REFERENCES(retain, release, handle)                                                           \
    EXPECT(!retain(handle) && !release(handle) && !release(handle) &&                                        \
           release(handle) == OCLSHIM_ERROR_INVALID_HANDLE)

static oclshim_platform platform;
static oclshim_device device;
static oclshim_context context;
static oclshim_source source;

static int run(oclshim_program program) {
    cl_program native;
    OK(oclshim_program_native(program, &native));
    return run_native(native, "k");
}

static int build_and_run(oclshim_program program, const char *flags) {
    OK(oclshim_program_build(program, &device, 1, flags));
    return run(program);
}

static void save(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    EXPECT(file && fwrite(bytes, 1, size, file) == size && !fclose(file));
}

static void library(void) {
    EXPECT(oclshim_version() >= OCLSHIM_VERSION);
    EXPECT((uint32_t)atoi(oclshim_version_string()) == oclshim_version() / 1000000);
    OK(oclshim_check_opencl());
    EXPECT(!strcmp(oclshim_status_name(CL_INVALID_PLATFORM), "CL_INVALID_PLATFORM"));
    EXPECT(strchr(oclshim_status_description(OCLSHIM_ERROR_IO), ' '));
    GIVES(oclshim_flags_canonicalize("-DB -DA=2", INTO), "-D A=2 -D B=1");
    EXPECT(oclshim_flags_canonicalize("-DA", buffer, 1, &needed) == OCLSHIM_ERROR_BUFFER_TOO_SMALL);
    EXPECT(oclshim_flags_canonicalize("-I", INTO) == OCLSHIM_ERROR_INVALID_FLAGS);
    EXPECT(strstr(oclshim_last_error(), "-I"));
}

static void platforms(void) {
    oclshim_platform same;
    cl_platform_id native;
    uint32_t major, minor;
    int32_t supported;
    void *address;
    YIELDS(oclshim_platform_list(&platform, 1, &needed), needed == 1);
    OK(oclshim_platform_native(platform, &native));
    YIELDS(oclshim_platform_adopt(native, &same), oclshim_platform_equal(platform, same));
    GIVES(oclshim_platform_name(platform, INTO), "Mock");
    GIVES(oclshim_platform_vendor(platform, INTO), "Toy Works");
    GIVES(oclshim_platform_profile(platform, INTO), "FULL_PROFILE");
    GIVES(oclshim_platform_icd_suffix(platform, INTO), "MOCK");
    MENTIONS(oclshim_platform_version(platform, INTO), "OpenCL 3.0");
    YIELDS(oclshim_platform_version_numbers(platform, &major, &minor), major == 3 && minor == 0);
    GIVES(oclshim_platform_extensions(platform, INTO), "cl_khr_icd cl_mock_answer");
    YIELDS(oclshim_platform_supports_extension(platform, "cl_khr_icd", &supported), supported == 1);
    GIVES(oclshim_platform_info(platform, CL_PLATFORM_NAME, INTO), "Mock");
    YIELDS(oclshim_platform_device_count(platform, OCLSHIM_DEVICE_TYPE_GPU, &needed), needed == 0);
    YIELDS(oclshim_platform_devices(platform, OCLSHIM_DEVICE_TYPE_CPU, &device, 1, &needed), needed == 1);
    YIELDS(oclshim_platform_extension_function(platform, "clAnswerMOCK", &address), address);
    OK(oclshim_platform_unload_compiler(platform));
}

static void devices(void) {
    oclshim_device same;
    oclshim_platform owner;
    cl_device_id native;
    uint64_t types;
    uint32_t major, minor, vendor;
    int32_t supported;
    YIELDS(oclshim_device_select("Mock:CPU:0", &same), oclshim_device_equal(device, same));
    OK(oclshim_device_native(device, &native));
    YIELDS(oclshim_device_adopt(native, &same), same.id == device.id);
    YIELDS(oclshim_device_platform(device, &owner), owner.id == platform.id);
    YIELDS(oclshim_device_type(device, &types), types & OCLSHIM_DEVICE_TYPE_CPU);
    GIVES(oclshim_device_name(device, INTO), "Toy");
    GIVES(oclshim_device_vendor(device, INTO), "Toy Works");
    YIELDS(oclshim_device_opencv_vendor(device, &vendor), vendor == 0);
    GIVES(oclshim_device_driver_version(device, INTO), "1.0");
    MENTIONS(oclshim_device_opencl_c_version(device, INTO), "OpenCL C ");
    MENTIONS(oclshim_device_version(device, INTO), "OpenCL 3.0");
    YIELDS(oclshim_device_version_numbers(device, &major, &minor), major == 3 && minor == 0);
    MENTIONS(oclshim_device_extensions(device, INTO), "cl_");
    YIELDS(oclshim_device_supports_extension(device, "cl_", &supported), supported == 0);
    GIVES(oclshim_device_info(device, CL_DEVICE_NAME, INTO), "Toy");
}

static void contexts(void) {
    oclshim_context other;
    oclshim_device first;
    cl_context native;
    cl_uint count;
    YIELDS(oclshim_context_peek_default(&other), other.id == 0);
    OK(oclshim_context_default_with_selector(":CPU:", &other));
    YIELDS(oclshim_context_create(&device, 1, &context), !oclshim_context_equal(context, other));
    OK(oclshim_context_set_default(context));
    COUNTS_REFERENCES(oclshim_context_retain, oclshim_context_release, other);
    YIELDS(oclshim_context_default(&other), oclshim_context_equal(context, other));
    OK(oclshim_context_native(context, &native));
    YIELDS(oclshim_context_adopt(native, OCLSHIM_ADOPT_RETAIN, &other), other.id == context.id);
    YIELDS(oclshim_context_devices(context, &first, 1, NULL), first.id == device.id);
    YIELDS(oclshim_context_info(context, CL_CONTEXT_NUM_DEVICES, &count, sizeof count, NULL), count == 1);
    GIVES(oclshim_context_opencv_prefix(context, "-DV", INTO),
          "opencl=Toy_Works--Toy--1_0\nbuildflags=-D V=1");
}

static void sources(void) {
    oclshim_source empty;
    uint32_t kind;
    uint64_t hash;
    save("k.cl", KERNEL, strlen(KERNEL));
    OK(oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, "k.cl", &source));
    YIELDS(oclshim_source_kind(source, &kind), kind == OCLSHIM_SOURCE_TEXT);
    YIELDS(oclshim_source_bytes(source, INTO), needed == strlen(KERNEL) && !memcmp(buffer, KERNEL, needed));
    GIVES(oclshim_source_name(source, INTO), "k.cl");
    OK(oclshim_source_create(OCLSHIM_SOURCE_TEXT, "", 0, NULL, &empty));
    /* BLAKE3 of nothing starts af 13 49 b9 f5 f9 a1 a6. */
    YIELDS(oclshim_source_hash(empty, &hash), hash == 0xa6a1f9f5b94913af);
    COUNTS_REFERENCES(oclshim_source_retain, oclshim_source_release, empty);
}

static void cache_settings(void) {
    uint32_t mode;
    uint64_t bytes;
    int64_t wait;
    OK(oclshim_cache_set_mode(OCLSHIM_CACHE_READONLY));
    YIELDS(oclshim_cache_mode(&mode), mode == OCLSHIM_CACHE_READONLY);
    OK(oclshim_cache_set_mode(OCLSHIM_CACHE_ON));
    OK(oclshim_cache_set_dir("own-cache"));
    MENTIONS(oclshim_cache_dir(INTO), "own-cache");
    OK(oclshim_cache_set_size_limit(5000000000));
    YIELDS(oclshim_cache_size_limit(&bytes), bytes == 5000000000);
    OK(oclshim_cache_set_search_path("shipped"));
    MENTIONS(oclshim_cache_search_path(INTO), "shipped");
    OK(oclshim_cache_set_search_path(NULL));
    OK(oclshim_cache_set_wait_limit(1500));
    YIELDS(oclshim_cache_wait_limit(&wait), wait == 1500);
#if OCLSHIM_VERSION >= 1001000
    uint32_t when;
    OK(oclshim_cache_set_store(OCLSHIM_STORE_NOW));
    YIELDS(oclshim_cache_store(&when), when == OCLSHIM_STORE_NOW);
#endif
    OK(oclshim_cache_set_log("requests.log"));
    MENTIONS(oclshim_cache_log(INTO), "requests.log");
    OK(oclshim_cache_check());
}

static void one_call(void) {
    const oclshim_program_options bypass = {.size = sizeof bypass, .bits = OCLSHIM_PROGRAM_BYPASS_CACHE};
    oclshim_program program, other;
    uint32_t code;
    uint64_t count, bytes;
    YIELDS(oclshim_program_get(context, source, "-DV=1", NULL, &program), run(program) == 1);
#if OCLSHIM_VERSION >= 1002000
    YIELDS(oclshim_program_miss_cause(program, &code), code == OCLSHIM_MISS_NEW);
    YIELDS(oclshim_program_miss_message(program, INTO), needed > 1);
    GIVES(oclshim_cache_miss_name(code, INTO), "new");
    YIELDS(oclshim_cache_miss_count(code, &count), count >= 1);
#endif
    YIELDS(oclshim_program_get(context, source, "-D V", NULL, &other), oclshim_program_equal(program, other));
    YIELDS(oclshim_cache_counter(OCLSHIM_COUNTER_MEMORY_HITS, &count), count == 1);
    YIELDS(oclshim_cache_usage(&count, &bytes), count == 1 && bytes > 1);
    OK(oclshim_program_forget(program, OCLSHIM_FORGET_IN_CONTEXT));
    OK(oclshim_cache_clear_memory());
    YIELDS(oclshim_program_get(context, source, "-DV=1", NULL, &other), run(other) == 1);
    YIELDS(oclshim_program_origin(other, &code), code == OCLSHIM_ORIGIN_DISK);
    EXPECT(oclshim_program_build(other, NULL, 0, NULL) == OCLSHIM_ERROR_NOT_REBUILDABLE);

    YIELDS(oclshim_program_get(context, source, "-DV=2", &bypass, &other), run(other) == 2);
    YIELDS(oclshim_program_bypass_reason(other, &code), code == OCLSHIM_BYPASS_REQUESTED);
    YIELDS(oclshim_program_bypass_message(other, INTO), needed > 1);
    GIVES(oclshim_cache_bypass_name(code, INTO), "requested");
    YIELDS(oclshim_cache_bypass_count(code, &count), count == 1);
    OK(oclshim_cache_reset_counters());
    YIELDS(oclshim_cache_bypass_count(code, &count), count == 0);
    COUNTS_REFERENCES(oclshim_program_retain, oclshim_program_release, other);

    EXPECT(oclshim_program_get(context, source, "-DV=nonsense", NULL, &other) == CL_BUILD_PROGRAM_FAILURE);
    EXPECT(other.id == 0 && strstr(oclshim_last_build_log(), "nonsense"));
    OK(oclshim_cache_clear());
    YIELDS(oclshim_cache_usage(&count, &bytes), count == 0);
}

static void queries(void) {
    oclshim_program program, same;
    oclshim_context owner;
    oclshim_device first;
    oclshim_source origin;
    cl_program native;
    cl_kernel kernel;
    int32_t state;
    OK(oclshim_program_create(context, source, &program));
    YIELDS(oclshim_program_build_state(program, device, &state), state == OCLSHIM_BUILD_NONE);
    EXPECT(oclshim_program_build(program, NULL, 0, "-DV=nonsense") == CL_BUILD_PROGRAM_FAILURE);
    MENTIONS(oclshim_program_build_log(program, device, INTO), "nonsense");
    EXPECT(build_and_run(program, "-DV=3") == 3);
    YIELDS(oclshim_program_create_kernel(program, "k", &kernel), launch(kernel, 0) == 3);
    YIELDS(oclshim_program_create_kernels(program, &kernel, 1, &needed), launch(kernel, 0) == 3);
    YIELDS(oclshim_program_context(program, &owner), owner.id == context.id);
    YIELDS(oclshim_program_devices(program, &first, 1, NULL), first.id == device.id);
    OK(oclshim_program_source(program, &origin));
    GIVES(oclshim_source_name(origin, INTO), "k.cl");
    GIVES(oclshim_program_text(program, INTO), KERNEL);
    YIELDS(oclshim_program_il(program, INTO), needed == 0);
    GIVES(oclshim_program_kernel_names(program, INTO), "k");
    GIVES(oclshim_program_flags(program, INTO), "-D V=3");
    GIVES(oclshim_program_opencv_prefix(program, INTO), "opencl=Toy_Works--Toy--1_0\nbuildflags=-D V=3");
    GIVES(oclshim_program_info(program, CL_PROGRAM_KERNEL_NAMES, INTO), "k");
    MENTIONS(oclshim_program_build_info(program, device, CL_PROGRAM_BUILD_OPTIONS, INTO), "V=3");
    OK(oclshim_program_native(program, &native));
    YIELDS(oclshim_program_find(context, native, &same), same.id == program.id);
    YIELDS(oclshim_program_adopt(native, OCLSHIM_ADOPT_RETAIN, &same), same.id == program.id);
}

static void stored(void) {
    const char *const flags = "-DV=4 -cl-mad-enable";
    const void *const binary = buffer;
    oclshim_program program, made;
    oclshim_status status = -1;
    OK(oclshim_program_get(context, source, flags, NULL, &program));
    OK(oclshim_program_write(program, INTO));
    YIELDS(oclshim_program_read(context, buffer, needed, flags, NULL, &made), run(made) == 4);
    EXPECT(oclshim_program_read(context, buffer, needed - 1, flags, NULL, &made) == OCLSHIM_ERROR_DAMAGED);
    OK(oclshim_program_write_file(program, "k.blob"));
    YIELDS(oclshim_program_read_file(context, "k.blob", flags, NULL, &made), run(made) == 4);
    EXPECT(oclshim_program_read_file(context, "k.blob", "", NULL, &made) == OCLSHIM_ERROR_FLAGS_MISMATCH);

    MENTIONS(oclshim_program_binary_flags(program, INTO), "-cl-mad-enable");
#if OCLSHIM_VERSION >= 1002000
    int32_t prefers = 0;
    YIELDS(oclshim_program_prefers_binary(program, &prefers), prefers == 1);
#endif
    OK(oclshim_program_binary(program, device, INTO));
    save("k.bin", buffer, needed);
    OK(oclshim_program_create_from_binaries(context, &device, &binary, &needed, 1, &status, &made));
    EXPECT(status == OCLSHIM_OK && build_and_run(made, NULL) == 4);
    YIELDS(oclshim_program_create_from_binary_file(context, "k.bin", &made), build_and_run(made, NULL) == 4);
}

static void steps(void) {
    const char *const strings[] = {"#include \"v.h\"\n", KERNEL}, *const path = "k.cl";
    oclshim_program program, linked;
    oclshim_source header;
    cl_program native;
    OK(oclshim_source_create(OCLSHIM_SOURCE_TEXT, "#define V 5\n", 12, "v.h", &header));
    OK(oclshim_program_create_from_strings(context, strings, NULL, 2, &program));
    OK(oclshim_program_compile(program, NULL, 0, NULL, &header, 1));
    YIELDS(oclshim_program_link(context, NULL, 0, NULL, &program, 1, &linked), run(linked) == 5);
#if OCLSHIM_VERSION >= 1001000
    const oclshim_part part = {.size = sizeof part, .source = source, .flags = "-DV=8"};
    YIELDS(oclshim_program_get_linked(context, &part, 1, NULL, NULL, &linked), run(linked) == 8);
#endif
    OK(oclshim_program_create_from_files(context, &path, 1, &program));
    EXPECT(build_and_run(program, "-DV=6") == 6);
    OK(oclshim_program_create_from_builtin_kernels(context, &device, 1, "mock.two", &program));
    YIELDS(oclshim_program_native(program, &native), run_native(native, "mock.two") == 2);
    EXPECT(oclshim_program_create_from_il(context, KERNEL, sizeof KERNEL, &program) ==
           OCLSHIM_ERROR_INVALID_SOURCE);
}

static void count_task(oclshim_status status, oclshim_program program, void *calls) {
    *(int *)calls += status == OCLSHIM_OK && program.id != 0;
}

static void tasks(void) {
    oclshim_program program, linked;
    oclshim_task task;
    int32_t done;
    int calls = 0;
    OK(oclshim_program_create(context, source, &program));
    OK(oclshim_program_build_async(program, NULL, 0, "-DV=7", count_task, &calls, &task));
    YIELDS(oclshim_task_wait(task), calls == 1 && run(program) == 7);
    YIELDS(oclshim_task_is_done(task, &done), done == 1);
    COUNTS_REFERENCES(oclshim_task_retain, oclshim_task_release, task);
    OK(oclshim_program_compile_async(program, NULL, 0, "-DV=8", NULL, 0, count_task, &calls, &task));
    OK(oclshim_task_wait(task));
    OK(oclshim_program_link_async(context, NULL, 0, NULL, &program, 1, count_task, &calls, &task));
    YIELDS(oclshim_task_wait_for_program(task, &linked), calls == 3 && run(linked) == 8);
}

static int32_t note_progress(size_t done, size_t total, void *left) {
    *(size_t *)left = total - done;
    return 0;
}

static void batches(void) {
    const oclshim_source both[] = {source, source};
    const char *const flags[] = {"-DV=9", "-DV=nonsense"};
    size_t left = 2;
    const oclshim_batch_options options = {
        .size = sizeof options, .jobs = 1, .progress = note_progress, .user_data = &left};
    oclshim_batch batch;
    oclshim_program program;
    oclshim_status status;
    YIELDS(oclshim_batch_build(context, both, flags, 2, &options, &batch), left == 0);
    YIELDS(oclshim_batch_count(batch, &needed), needed == 2);
    YIELDS(oclshim_batch_program(batch, 0, &program), run(program) == 9);
    YIELDS(oclshim_batch_status(batch, 1, &status), status == CL_BUILD_PROGRAM_FAILURE);
    MENTIONS(oclshim_batch_build_log(batch, 1, INTO), "nonsense");
    YIELDS(oclshim_batch_worker_count(batch, &needed), needed == 1);
    GIVES(oclshim_batch_fallback_message(batch, INTO), "");
    COUNTS_REFERENCES(oclshim_batch_retain, oclshim_batch_release, batch);
}

#if OCLSHIM_VERSION >= 1001000
static void count_line(const char *line, void *lines) { *(int *)lines += strstr(line, "sample.cl") != NULL; }

static void bundles(void) {
    static char bytes[65536];
    int lines = 0;
    const oclshim_cache_options own = {.size = sizeof own, .log = count_line, .user_data = &lines};
    oclshim_bundle bundle;
    oclshim_program program;
    FILE *file = fopen("sample.bundle", "rb");
    OK(oclshim_bundle_open(bytes, fread(bytes, 1, sizeof bytes, file), &bundle));
    YIELDS(oclshim_bundle_count(bundle, &needed), needed == 1);
    GIVES(oclshim_bundle_name(bundle, 0, INTO), "sample.cl");
    GIVES(oclshim_bundle_flags(bundle, 0, INTO), "-D V=40 -I include");
    COUNTS_REFERENCES(oclshim_bundle_retain, oclshim_bundle_release, bundle);
    OK(oclshim_bundle_open_file("sample.bundle", &bundle));
    OK(oclshim_context_set_cache(context, &own));
    YIELDS(oclshim_bundle_program(bundle, context, "sample.cl", NULL, NULL, &program),
           run(program) == 42 && lines == 1);
    OK(oclshim_context_set_cache(context, NULL));
}
#endif

int main(void) {
    library();
    platforms();
    devices();
    contexts();
    sources();
    cache_settings();
    one_call();
    queries();
    stored();
    steps();
    tasks();
    batches();
#if OCLSHIM_VERSION >= 1001000
    bundles();
#endif
    OK(oclshim_cache_clear());
    return 0;
}
