// NULL, wrong handles, short buffers and sizes past the limits each give a status and a message.
#include "steps.hpp"

#include <thread>
#include <unistd.h>

static const int ARGUMENT = OCLSHIM_ERROR_INVALID_ARGUMENT, HANDLE = OCLSHIM_ERROR_INVALID_HANDLE,
                 LIMIT = OCLSHIM_ERROR_LIMIT_EXCEEDED;

// Calls a function with a first argument, and zero or NULL for all the others.
template <class First, class... Rest>
static oclshim_status with_zeros(oclshim_status (*function)(First, Rest...), First first) {
    return function(first, Rest{}...);
}

// Likewise, but the last argument has somewhere to go.
template <class First, class... Rest>
static oclshim_status with_output(oclshim_status (*function)(First, Rest...), uint64_t id) {
    uint64_t output[8] = {};
    size_t left = sizeof...(Rest);
    [[maybe_unused]] const auto make = [&](auto zero) {
        if constexpr (std::is_pointer_v<decltype(zero)>)
            return --left == 0 ? reinterpret_cast<decltype(zero)>(output) : zero;
        else
            return --left, zero;
    };
    return std::apply(function, std::tuple<First, Rest...>{First{id}, make(Rest{})...});
}

// For functions whose first argument is a handle, and whose last is an output.
#define CHECK_QUERIES(handle, ...) check_queries(__LINE__, handle, __VA_ARGS__)
template <class Handle, class... Functions>
static void check_queries(int line, Handle good, Functions... functions) {
    const uint64_t other_kind = source("").id;
    const auto check = [&](auto function) {
        check_status(with_zeros(function, good), ARGUMENT, "NULL", __FILE__, line, "a call with no output");
        for (const uint64_t id : {uint64_t{0}, good.id + 1000, ~good.id,
                                  std::is_same_v<Handle, oclshim_source> ? context().id : other_kind})
            check_status(with_output(function, id), HANDLE, "handle", __FILE__, line,
                         "a call with a wrong handle");
    };
    (check(functions), ...);
}

TEST(bad_handles_and_outputs_of_every_query, "mock") {
    const auto owner = context();
    CHECK_QUERIES(first_platform(), oclshim_platform_native, oclshim_platform_name, oclshim_platform_vendor,
                  oclshim_platform_profile, oclshim_platform_icd_suffix, oclshim_platform_version,
                  oclshim_platform_extensions, oclshim_platform_supports_extension,
                  oclshim_platform_device_count, oclshim_platform_extension_function);
    CHECK_QUERIES(devices_of(owner).at(0), oclshim_device_native, oclshim_device_platform,
                  oclshim_device_type, oclshim_device_name, oclshim_device_vendor,
                  oclshim_device_driver_version, oclshim_device_opencl_c_version, oclshim_device_version,
                  oclshim_device_extensions, oclshim_device_supports_extension);
    CHECK_QUERIES(owner, oclshim_context_native, oclshim_context_devices, oclshim_context_opencv_prefix);
    CHECK_QUERIES(source(K), oclshim_source_kind, oclshim_source_bytes, oclshim_source_name,
                  oclshim_source_hash);
    const auto task = value<oclshim_task>(oclshim_program_build_async, created(owner, K), nullptr, 0, "-DV=1",
                                          nullptr, nullptr);
    CHECK_QUERIES(value<oclshim_program>(oclshim_task_wait_for_program, task), oclshim_program_create_kernel,
                  oclshim_program_create_kernels, oclshim_program_write, oclshim_program_native,
                  oclshim_program_context, oclshim_program_devices, oclshim_program_text, oclshim_program_il,
                  oclshim_program_binary, oclshim_program_kernel_names, oclshim_program_flags,
                  oclshim_program_opencv_prefix, oclshim_program_build_log, oclshim_program_build_state,
                  oclshim_program_origin, oclshim_program_bypass_reason, oclshim_program_bypass_message);
    CHECK_QUERIES(task, oclshim_task_is_done, oclshim_task_wait_for_program);
}

TEST(bad_handles_are_told_apart_and_never_come_back, "mock") {
    const auto owner = context();
    const auto stale = created(owner, K);
    OK(oclshim_program_release(stale));
    const auto successor = created(owner, K);
    CHECK(!oclshim_program_equal(stale, successor));
    FAILS(oclshim_program_build(stale, nullptr, 0, ""), HANDLE, "the program handle has been released");
    FAILS(oclshim_program_release(stale), HANDLE, "released");
    FAILS(oclshim_program_release({owner.id}), HANDLE, "the program handle is really a context handle");
    FAILS(oclshim_program_retain({12345}), HANDLE, "0x3039 was never given out");
    FAILS(oclshim_context_set_default({successor.id}), HANDLE, "really a program");
    const oclshim_device no_device = {};
    FAILS(oclshim_program_build(successor, &no_device, 1, ""), HANDLE, "the device handle is none");
    OK(oclshim_program_release({}) | oclshim_context_release({}) | oclshim_task_release({}));
    CHECK_EQ(run(built(successor, "-DV=1")), 1);
}

TEST(bad_handles_released_by_another_thread_are_safe, "mock") {
    mock::keep_journal();
    const auto owner = context();
    for (int round = 0; round < 100; round++) {
        const auto program = created(owner, K);
        std::thread releaser([&] { OK(oclshim_program_release(program)); });
        oclshim_status status;
        while ((status = oclshim_program_build(program, nullptr, 0, "-DV=1")) == OCLSHIM_OK)
            std::this_thread::yield();
        FAILS(status, HANDLE, "released");
        releaser.join();
    }
    CHECK_EQ(mock::live("program"), 0);
}

TEST(bad_null_inputs, "mock") {
    const auto owner = context();
    const auto program = built(created(owner, K), "-DV=1");
    const char *no_string = nullptr;
    const void *no_binary = nullptr;
    const size_t one = 1;
    oclshim_platform platform;
    oclshim_device device;
    oclshim_context other;
    oclshim_source content;
    oclshim_program made;
    cl_kernel kernel;
    uint32_t number;
    int32_t answer;
    void *address;
    FAILS(oclshim_platform_list(nullptr, 0, nullptr), ARGUMENT, "both NULL");
    FAILS(oclshim_platform_adopt(nullptr, &platform), ARGUMENT, "the cl_platform_id is NULL");
    FAILS(oclshim_platform_version_numbers(first_platform(), &number, nullptr), ARGUMENT, "NULL");
    FAILS(oclshim_platform_supports_extension(first_platform(), nullptr, &answer), ARGUMENT, "name is NULL");
    FAILS(oclshim_platform_extension_function(first_platform(), nullptr, &address), ARGUMENT, "name is NULL");
    FAILS(oclshim_device_select(nullptr, &device), ARGUMENT, "the selector is NULL");
    FAILS(oclshim_device_adopt(nullptr, &device), ARGUMENT, "the cl_device_id is NULL");
    FAILS(oclshim_context_default(nullptr), ARGUMENT, "the output pointer is NULL");
    FAILS(oclshim_context_create(nullptr, 1, &other), ARGUMENT, "devices is NULL");
    FAILS(oclshim_context_create(nullptr, 0, &other), ARGUMENT, "needs a device");
    FAILS(oclshim_context_adopt(nullptr, OCLSHIM_ADOPT_TAKE, &other), ARGUMENT, "the cl_context is NULL");
    FAILS(oclshim_source_create(OCLSHIM_SOURCE_TEXT, nullptr, 1, nullptr, &content), ARGUMENT,
          "source is NULL");
    FAILS(oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, nullptr, &content), ARGUMENT,
          "the path is NULL");
    FAILS(oclshim_program_create_kernel(program, nullptr, &kernel), ARGUMENT, "name is NULL");
    FAILS(oclshim_program_write_file(program, nullptr), ARGUMENT, "the path is NULL");
    FAILS(oclshim_program_read(owner, nullptr, 1, "", nullptr, &made), ARGUMENT, "blob is NULL");
    FAILS(oclshim_program_read_file(owner, nullptr, "", nullptr, &made), ARGUMENT, "the path is NULL");
    FAILS(oclshim_program_adopt(nullptr, OCLSHIM_ADOPT_RETAIN, &made), ARGUMENT, "the cl_program is NULL");
    FAILS(oclshim_program_find(owner, nullptr, &made), ARGUMENT, "the cl_program is NULL");
    FAILS(oclshim_program_create_from_strings(owner, nullptr, nullptr, 1, &made), ARGUMENT,
          "strings is NULL");
    FAILS(oclshim_program_create_from_strings(owner, &no_string, nullptr, 1, &made), ARGUMENT,
          "string is NULL");
    FAILS(oclshim_program_create_from_strings(owner, &no_string, nullptr, 0, &made), ARGUMENT, "no strings");
    FAILS(oclshim_program_create_from_files(owner, &no_string, 1, &made), ARGUMENT, "the path is NULL");
    FAILS(oclshim_program_create_from_binaries(owner, nullptr, &no_binary, &one, 1, nullptr, &made), ARGUMENT,
          "binary is NULL");
    FAILS(oclshim_program_create_from_binaries(owner, nullptr, &no_binary, nullptr, 1, nullptr, &made),
          ARGUMENT, "sizes is NULL");
    FAILS(oclshim_program_create_from_binary_file(owner, nullptr, &made), ARGUMENT, "the path is NULL");
    FAILS(oclshim_program_create_from_il(owner, nullptr, 4, &made), ARGUMENT, "IL is NULL");
    FAILS(oclshim_program_create_from_builtin_kernels(owner, nullptr, 0, nullptr, &made), ARGUMENT,
          "names is NULL");
    FAILS(oclshim_program_build(program, nullptr, 1, ""), ARGUMENT, "devices is NULL");
    FAILS(oclshim_program_compile(program, nullptr, 0, "", nullptr, 1), ARGUMENT, "headers is NULL");
    FAILS(oclshim_program_link(owner, nullptr, 0, "", nullptr, 0, &made), ARGUMENT, "no programs to link");
    CHECK_EQ(run(program), 1);
}

TEST(bad_values_and_options, "mock") {
    const auto owner = context();
    const auto program = get(owner, K, "-DV=1");
    oclshim_source content;
    oclshim_program made;
    FAILS(oclshim_source_create(4, "", 0, nullptr, &content), ARGUMENT, "OCLSHIM_SOURCE_*");
    FAILS(oclshim_program_forget(program, 2), ARGUMENT, "OCLSHIM_FORGET_*");
    FAILS(oclshim_program_adopt(value<cl_program>(oclshim_program_native, program), 2, &made), ARGUMENT,
          "OCLSHIM_ADOPT_*");
    const int wrong_kind = OCLSHIM_ERROR_INVALID_SOURCE;
    FAILS(oclshim_source_create(OCLSHIM_SOURCE_TEXT, "a\nb\0c", 5, "k.cl", &content), wrong_kind,
          "k.cl: line 2 holds a NUL");
    FAILS(oclshim_source_create(OCLSHIM_SOURCE_SPIR, "text", 4, nullptr, &content), wrong_kind, "bitcode");
    FAILS(oclshim_source_create(OCLSHIM_SOURCE_SPIRV, "text", 4, nullptr, &content), wrong_kind,
          "magic number");

    // As a later release's header would declare it.
    struct {
        oclshim_program_options known;
        uint64_t added;
    } options = {};
    const auto try_get = [&] {
        return oclshim_program_get(owner, source(K), "-DV=1", &options.known, &made);
    };
    OK(try_get());
    options.known.size = sizeof options;
    OK(try_get());
    options.added = 1;
    FAILS(try_get(), OCLSHIM_ERROR_UNSUPPORTED, "does not know");
    options.known = {sizeof options.known, nullptr, 0, uint64_t{1} << 63};
    FAILS(try_get(), OCLSHIM_ERROR_UNSUPPORTED, "0x8000000000000000");
    for (const size_t size : {size_t{0}, size_t{8}, SIZE_MAX})
        options.known.size = size, FAILS(try_get(), ARGUMENT, "sizeof");
}

TEST(bad_short_buffers_are_left_untouched, "mock") {
    char buffer[8] = "1234567";
    size_t needed = 0;
    FAILS(oclshim_platform_name(first_platform(), buffer, 4, &needed), OCLSHIM_ERROR_BUFFER_TOO_SMALL,
          "needs 5");
    CHECK_EQ(needed, 5);
    CHECK_EQ(std::string(buffer), "1234567");
    OK(oclshim_platform_name(first_platform(), buffer, 5, nullptr));
    CHECK_EQ(std::string(buffer, 7), std::string("Mock\0"
                                                 "67",
                                                 7));
    oclshim_platform platform = {};
    FAILS(oclshim_platform_list(&platform, 0, &needed), OCLSHIM_ERROR_BUFFER_TOO_SMALL, "needs 1");
    CHECK_EQ(platform.id, 0);
    OK(oclshim_platform_list(&platform, SIZE_MAX, &needed));
}

TEST(bad_sizes_just_over_each_limit, "mock") {
    const auto owner = context();
    const auto program = created(owner, K);
    oclshim_source content;
    oclshim_program made;
    size_t needed;
    // Nothing of these sizes is there, so each has to be refused unread.
    const char *tiny = "";
    const void *binary = tiny;
    for (const size_t over : {size_t{1}, SIZE_MAX - OCLSHIM_MAX_BLOB_SIZE}) {
        const size_t source_size = OCLSHIM_MAX_SOURCE_SIZE + over, blob_size = OCLSHIM_MAX_BLOB_SIZE + over,
                     count = OCLSHIM_MAX_COUNT + over;
        FAILS(oclshim_source_create(OCLSHIM_SOURCE_TEXT, tiny, source_size, nullptr, &content), LIMIT,
              "268435456");
        FAILS(oclshim_source_create(OCLSHIM_SOURCE_BINARY, tiny, blob_size, nullptr, &content), LIMIT,
              "1073741824");
        FAILS(oclshim_program_create_from_strings(owner, &tiny, &source_size, 1, &made), LIMIT, "source");
        FAILS(oclshim_program_create_from_strings(owner, &tiny, nullptr, count, &made), LIMIT, "65536");
        FAILS(oclshim_program_create_from_il(owner, tiny, source_size, &made), LIMIT, "the IL");
        FAILS(oclshim_program_create_from_binaries(owner, nullptr, &binary, &blob_size, 1, nullptr, &made),
              LIMIT, "binary");
        FAILS(oclshim_program_read(owner, tiny, blob_size, "", nullptr, &made), LIMIT, "the blob");
        FAILS(oclshim_program_link(owner, nullptr, 0, "", &program, count, &made), LIMIT, "programs to link");
    }
    write_file("huge", "");
    CHECK_EQ(truncate("huge", OCLSHIM_MAX_SOURCE_SIZE + 1), 0);
    FAILS(oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, "huge", &content), LIMIT, "the size of huge");
    CHECK_EQ(truncate("huge", OCLSHIM_MAX_BLOB_SIZE + 1), 0);
    FAILS(oclshim_program_read_file(owner, "huge", "", nullptr, &made), LIMIT, "the size of huge");

    // Together these are 2 TiB, which would take minutes to measure.
    const std::string part(32 << 20, ' ');
    const std::vector<const char *> parts(OCLSHIM_MAX_COUNT, part.c_str());
    FAILS(oclshim_program_create_from_strings(owner, parts.data(), nullptr, parts.size(), &made), LIMIT,
          "268435456");

    std::string flags = "-D V=" + std::string(OCLSHIM_MAX_FLAGS_SIZE - 5, '1'),
                name(OCLSHIM_MAX_NAME_SIZE, 'n');
    CHECK(text(oclshim_flags_canonicalize, flags.c_str()) == flags);
    CHECK(text(oclshim_source_name, source(K, name.c_str())) == name);
    flags += '1', name += 'n';
    FAILS(oclshim_flags_canonicalize(flags.c_str(), nullptr, 0, &needed), LIMIT, "1048576");
    FAILS(oclshim_program_build(program, nullptr, 0, flags.c_str()), LIMIT, "the flags");
    FAILS(oclshim_source_create(OCLSHIM_SOURCE_TEXT, "", 0, name.c_str(), &content), LIMIT, "the name");
}
