// Platforms, devices, contexts, and the words for statuses.
#include "steps.hpp"

#include <CL/cl_ext.h>
#include <oclshim/cl_compat.h>

#include <thread>

// What plain OpenCL answers.
template <class Function, class Object>
static std::string ask(Function function, Object object, cl_uint query) {
    char answer[16384] = "";
    OK(function(object, query, sizeof answer, answer, nullptr));
    return answer;
}

static std::string one_space_apart(const std::string &list) {
    std::istringstream words(list);
    std::string tidy;
    for (std::string word; words >> word;)
        tidy += (tidy.empty() ? "" : " ") + word;
    return tidy;
}

template <class Function, class Handle> static std::string version_numbers(Function function, Handle handle) {
    uint32_t major, minor;
    OK(function(handle, &major, &minor));
    return "OpenCL " + std::to_string(major) + "." + std::to_string(minor);
}

template <class Function, class Handle>
static void check_whole_words(Function supports, Handle handle, const std::string &list) {
    const std::string first = list.substr(0, list.find(' ')), last = list.substr(list.rfind(' ') + 1);
    CHECK_EQ(value<int32_t>(supports, handle, first.c_str()), 1);
    CHECK_EQ(value<int32_t>(supports, handle, last.c_str()), 1);
    for (const std::string &part : {first.substr(1), first.substr(0, 6), first + " ", std::string()})
        CHECK_EQ(value<int32_t>(supports, handle, part.c_str()), 0);
}

TEST(platform_answers_as_opencl_does, REAL_DRIVERS " mock") {
    OK(oclshim_check_opencl());
    const auto platform = first_platform();
    cl_platform_id id;
    OK(clGetPlatformIDs(1, &id, nullptr));
    CHECK_EQ(value<cl_platform_id>(oclshim_platform_native, platform), id);
    CHECK(oclshim_platform_equal(value<oclshim_platform>(oclshim_platform_adopt, id), platform));
    CHECK(!oclshim_platform_equal(platform, {}));
    CHECK_EQ(text(oclshim_platform_name, platform), ask(clGetPlatformInfo, id, CL_PLATFORM_NAME));
    CHECK_EQ(text(oclshim_platform_vendor, platform), ask(clGetPlatformInfo, id, CL_PLATFORM_VENDOR));
    CHECK_EQ(text(oclshim_platform_profile, platform), ask(clGetPlatformInfo, id, CL_PLATFORM_PROFILE));
    CHECK_EQ(text(oclshim_platform_icd_suffix, platform),
             ask(clGetPlatformInfo, id, CL_PLATFORM_ICD_SUFFIX_KHR));
    const std::string version = ask(clGetPlatformInfo, id, CL_PLATFORM_VERSION);
    CHECK_EQ(text(oclshim_platform_version, platform), version);
    CHECK_EQ(text(oclshim_platform_info, platform, CL_PLATFORM_VERSION), version);
    CHECK_HAS(version, version_numbers(oclshim_platform_version_numbers, platform));
    const std::string extensions = text(oclshim_platform_extensions, platform);
    CHECK_EQ(extensions, one_space_apart(ask(clGetPlatformInfo, id, CL_PLATFORM_EXTENSIONS)));
    check_whole_words(oclshim_platform_supports_extension, platform, extensions);
    size_t needed;
    FAILS(oclshim_platform_info(platform, 0xBAD, nullptr, 0, &needed), CL_INVALID_VALUE, "clGetPlatformInfo");
    void *address;
    FAILS(oclshim_platform_extension_function(platform, "clNothing", &address), OCLSHIM_ERROR_NOT_FOUND,
          "clNothing");
    CHECK_EQ(value<size_t>(oclshim_platform_device_count, platform, OCLSHIM_DEVICE_TYPE_ALL), 1);
    if (driver() != "oclgrind") // Its device claims every type.
        CHECK_EQ(value<size_t>(oclshim_platform_device_count, platform, OCLSHIM_DEVICE_TYPE_ACCELERATOR), 0);
    FAILS(oclshim_platform_device_count(platform, 0, &needed), CL_INVALID_DEVICE_TYPE, "not a device type");
}

TEST(device_answers_as_opencl_does, REAL_DRIVERS " mock") {
    const auto device = value<oclshim_device>(oclshim_device_select, "");
    const auto id = value<cl_device_id>(oclshim_device_native, device);
    CHECK(oclshim_device_equal(value<oclshim_device>(oclshim_device_adopt, id), device));
    CHECK(oclshim_platform_equal(value<oclshim_platform>(oclshim_device_platform, device), first_platform()));
    CHECK_EQ(text(oclshim_device_name, device), ask(clGetDeviceInfo, id, CL_DEVICE_NAME));
    CHECK_EQ(text(oclshim_device_vendor, device), ask(clGetDeviceInfo, id, CL_DEVICE_VENDOR));
    CHECK_EQ(text(oclshim_device_driver_version, device), ask(clGetDeviceInfo, id, CL_DRIVER_VERSION));
    CHECK_EQ(text(oclshim_device_opencl_c_version, device),
             ask(clGetDeviceInfo, id, CL_DEVICE_OPENCL_C_VERSION));
    CHECK_EQ(text(oclshim_device_version, device), ask(clGetDeviceInfo, id, CL_DEVICE_VERSION));
    CHECK_HAS(text(oclshim_device_version, device), version_numbers(oclshim_device_version_numbers, device));
    const std::string extensions = text(oclshim_device_extensions, device);
    CHECK_EQ(extensions, one_space_apart(ask(clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS)));
    check_whole_words(oclshim_device_supports_extension, device, extensions);
    CHECK_EQ(as<cl_uint>(bytes(oclshim_context_info, context(), CL_CONTEXT_NUM_DEVICES)), 1);
    const auto type = value<uint64_t>(oclshim_device_type, device);
    CHECK(type & (OCLSHIM_DEVICE_TYPE_CPU | OCLSHIM_DEVICE_TYPE_GPU));
    CHECK_EQ(as<cl_device_type>(bytes(oclshim_device_info, device, CL_DEVICE_TYPE)), type);
}

TEST(platform_finds_functions_and_devices_by_type, "mock") {
    mock::set("MOCK_DEVICES", "One|Two|Three");
    mock::set("MOCK_DEVICE_TYPE", "cpu|gpu");
    const auto platform = first_platform();
    const auto address = value<void *>(oclshim_platform_extension_function, platform, "clAnswerMOCK");
    CHECK_EQ(reinterpret_cast<int (*)()>(address)(), 42);
    const auto gpus = items<oclshim_device>(oclshim_platform_devices, platform, OCLSHIM_DEVICE_TYPE_GPU);
    CHECK_EQ(gpus.size(), 2);
    CHECK_EQ(text(oclshim_device_name, gpus[1]), "Three");
    CHECK(!oclshim_device_equal(gpus[0], gpus[1]));
    CHECK(items<oclshim_device>(oclshim_platform_devices, platform, OCLSHIM_DEVICE_TYPE_CUSTOM).empty());
    oclshim_platform adopted;
    FAILS(oclshim_platform_adopt(cl_platform_id(&adopted), &adopted), CL_INVALID_PLATFORM, "loader lists");
}

TEST(platform_of_version_1_1_refuses_newer_calls, "mock") {
    mock::set("MOCK_PLATFORM_VERSION", "1.1");
    const auto old = context();
    const auto program = created(old, K);
    const std::string module = read_file(helper("il.spv"));
    const int lacking = OCLSHIM_ERROR_UNSUPPORTED;
    oclshim_program made;
    void *address;
    FAILS(oclshim_platform_unload_compiler(first_platform()), lacking, "needs OpenCL 1.2, and Mock has 1.1");
    FAILS(oclshim_platform_extension_function(first_platform(), "clAnswerMOCK", &address), lacking, "1.2");
    FAILS(oclshim_program_compile(program, nullptr, 0, "-DV=1", nullptr, 0), lacking, "1.2");
    FAILS(oclshim_program_create_from_builtin_kernels(old, nullptr, 0, "mock.one", &made), lacking, "1.2");
    FAILS(oclshim_program_create_from_il(old, module.data(), module.size(), &made), lacking, "SPIR-V");
    built(program, "-DV=11");
    FAILS(oclshim_program_link(old, nullptr, 0, nullptr, &program, 1, &made), lacking, "1.2");
    CHECK_EQ(text(oclshim_program_kernel_names, program), "k");
    CHECK_EQ(run(read_back(old, bytes(oclshim_program_write, program), "-DV=11")), 11);
}

TEST(platform_list_is_empty_with_no_driver, "none") {
    CHECK(items<oclshim_platform>(oclshim_platform_list).empty());
    CHECK_HAS(oclshim_last_error(), "apt install pocl-opencl-icd");
    FAILS(oclshim_check_opencl(), CL_PLATFORM_NOT_FOUND_KHR, "no OpenCL platform was found");
    oclshim_context missing = {1};
    FAILS(oclshim_context_default(&missing), CL_PLATFORM_NOT_FOUND_KHR, "install");
    CHECK_EQ(missing.id, 0);
}

TEST(platform_with_no_device_lists_none, "mock") {
    mock::set("MOCK_DEVICES", "none");
    CHECK_EQ(value<size_t>(oclshim_platform_device_count, first_platform(), OCLSHIM_DEVICE_TYPE_ALL), 0);
    oclshim_context missing;
    FAILS(oclshim_context_default(&missing), CL_DEVICE_NOT_FOUND, "Mock [no device]");
}

TEST(device_selectors_have_opencv_syntax, "mock") {
    mock::set("MOCK_DEVICES", "Slow|RTX 4090|gfx90a:xnack-");
    mock::set("MOCK_DEVICE_TYPE", "cpu|gpu");
    const std::pair<const char *, const char *> choices[] = {{"", "RTX 4090"},
                                                             {":CPU:", "Slow"},
                                                             {"Mock:gpu:1", "gfx90a:xnack-"},
                                                             {"::0", "Slow"},
                                                             {"::4090", "RTX 4090"},
                                                             {"::90a:xnack", "gfx90a:xnack-"},
                                                             {":iGPU:", "RTX 4090"},
                                                             {":ACCELERATOR|CPU:", "Slow"}};
    for (const auto &[selector, name] : choices)
        CHECK_EQ(text(oclshim_device_name, value<oclshim_device>(oclshim_device_select, selector)), name);
    oclshim_device device;
    for (const char *absent : {"Other::", ":GPU:2", ":dGPU:", "::Fast"})
        FAILS(oclshim_device_select(absent, &device), CL_DEVICE_NOT_FOUND, "found Mock [Slow, RTX 4090");
    FAILS(oclshim_device_select("disabled", &device), CL_DEVICE_NOT_FOUND, "turned off");
    FAILS(oclshim_device_select(":TPU:", &device), OCLSHIM_ERROR_INVALID_SETTING, "`TPU`");
}

static std::string device_name(oclshim_context owner) {
    return text(oclshim_device_name, devices_of(owner).at(0));
}

TEST(context_default_follows_the_variable_and_can_be_replaced, "mock") {
    mock::set("MOCK_DEVICES", "Slow|Fast|Spare");
    mock::set("MOCK_DEVICE_TYPE", "cpu|gpu");
    CHECK_EQ(value<oclshim_context>(oclshim_context_peek_default).id, 0);
    const auto first = value<oclshim_context>(oclshim_context_default);
    CHECK_EQ(device_name(first), "Fast");
    CHECK(oclshim_context_equal(value<oclshim_context>(oclshim_context_peek_default), first));
    CHECK(
        oclshim_context_equal(value<oclshim_context>(oclshim_context_default_with_selector, ":CPU:"), first));

    const auto own = context();
    CHECK(!oclshim_context_equal(own, first));
    OK(oclshim_context_set_default(own));
    OK(oclshim_context_release(own));
    CHECK_EQ(devices_of(value<oclshim_context>(oclshim_context_default)).size(), 3);

    OK(oclshim_context_set_default({}));
    CHECK_EQ(device_name(value<oclshim_context>(oclshim_context_default_with_selector, ":CPU:")), "Slow");
    OK(oclshim_context_set_default({}));
    mock::set("OCLSHIM_DEVICE", ":TPU:");
    oclshim_context missing;
    FAILS(oclshim_context_default(&missing), OCLSHIM_ERROR_INVALID_SETTING, "OCLSHIM_DEVICE");
    mock::set("OCLSHIM_DEVICE", "\"::Spare\"\r");
    CHECK_EQ(device_name(value<oclshim_context>(oclshim_context_default_with_selector, ":CPU:")), "Spare");
}

TEST(context_adopting_counts_references, "mock") {
    mock::keep_journal();
    const auto id =
        value<cl_device_id>(oclshim_device_native, value<oclshim_device>(oclshim_device_select, ""));
    const cl_context native = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
    const auto kept = value<oclshim_context>(oclshim_context_adopt, native, OCLSHIM_ADOPT_RETAIN);
    CHECK_EQ(value<cl_context>(oclshim_context_native, kept), native);
    OK(oclshim_context_release(kept));
    CHECK_EQ(mock::live("context"), 1);

    const auto taken = value<oclshim_context>(oclshim_context_adopt, native, OCLSHIM_ADOPT_TAKE);
    CHECK(oclshim_context_equal(value<oclshim_context>(oclshim_context_adopt, native, OCLSHIM_ADOPT_RETAIN),
                                taken));
    OK(oclshim_context_retain(taken));
    const auto program = get(taken, K, "-DV=3");
    for (int references = 3; references > 0; references--)
        OK(oclshim_context_release(taken));
    FAILS(oclshim_context_retain(taken), OCLSHIM_ERROR_INVALID_HANDLE, "released");

    // The program keeps its context alive, and can give it a handle again.
    CHECK_EQ(run(program), 3);
    const auto revived = value<oclshim_context>(oclshim_program_context, program);
    CHECK_EQ(value<cl_context>(oclshim_context_native, revived), native);
    OK(oclshim_context_release(revived));
    OK(oclshim_program_release(program));
    CHECK_EQ(mock::live("context"), 0);
    CHECK_EQ(mock::live("program"), 0);
}

TEST(context_of_a_sub_device_builds_and_writes, "pocl intel") {
    const auto whole =
        value<cl_device_id>(oclshim_device_native, value<oclshim_device>(oclshim_device_select, ""));
    const cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    cl_device_id part;
    if (clCreateSubDevices(whole, one_unit, 1, &part, nullptr))
        skip("the device cannot be partitioned");
    const auto device = value<oclshim_device>(oclshim_device_adopt, part);
    OK(clReleaseDevice(part));
    const auto owner = value<oclshim_context>(oclshim_context_create, &device, 1);
    CHECK_EQ(
        run(read_back(owner, bytes(oclshim_program_write, get(owner, K, "-DV=4")), "-DV=4"), "k", device), 4);
}

TEST(statuses_have_names_and_sentences, "none") {
    const std::pair<int, const char *> known[] = {{0, "CL_SUCCESS"},
                                                  {-32, "CL_INVALID_PLATFORM"},
                                                  {-72, "CL_MAX_SIZE_RESTRICTION_EXCEEDED"},
                                                  {-1001, "CL_PLATFORM_NOT_FOUND_KHR"},
                                                  {OCLSHIM_ERROR_DAMAGED, "OCLSHIM_ERROR_DAMAGED"}};
    for (const auto &[status, name] : known) {
        CHECK_EQ(std::string(oclshim_status_name(status)), name);
        CHECK_EQ(std::string(oclshim_status_description(status)).back(), '.');
    }
    const char *unknown = oclshim_status_name(-7777);
    CHECK_HAS(oclshim_status_name(INT32_MIN), "-2147483648");
    CHECK_HAS(oclshim_status_description(-7777), "-7777");
    CHECK_HAS(unknown, "-7777");
}

TEST(statuses_last_error_is_per_thread, "none") {
    CHECK_EQ(std::string(oclshim_last_error()) + oclshim_last_build_log(), "");
    FAILS(oclshim_task_wait({}), OCLSHIM_ERROR_INVALID_HANDLE, "task");
    const char *mine = oclshim_last_error();
    std::thread([] {
        CHECK_EQ(std::string(oclshim_last_error()), "");
        FAILS(oclshim_source_retain({}), OCLSHIM_ERROR_INVALID_HANDLE, "source");
    }).join();
    OK(oclshim_source_release({}));
    CHECK_EQ(std::string(mine), "the task handle is none");
}

TEST(version_of_the_library_is_that_of_the_header, "none") {
    CHECK_EQ(oclshim_version(), OCLSHIM_VERSION);
    unsigned major, minor, patch;
    CHECK_EQ(sscanf(oclshim_version_string(), "%u.%u.%u", &major, &minor, &patch), 3);
    CHECK_EQ(major * 1000000 + minor * 1000 + patch, OCLSHIM_VERSION);
}
