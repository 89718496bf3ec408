// The platform, its devices and contexts, and the entry points that the loader looks for.
#include "driver.h"

#include <pthread.h>

#define EXPORTED __attribute__((visibility("default")))

static struct _cl_platform_id { cl_icd_dispatch *dispatch; } platform = {&dispatch};
static struct _cl_device_id devices[MAX_DEVICES];
static cl_uint device_count;
static int major, minor;

int platform_version(void) { return 100 * major + 10 * minor; }

const char *device_name(cl_device_id device, char name[NAME_SIZE]) {
    return device_setting("MOCK_DEVICES", "Toy", device, name);
}

cl_uint address_bits(cl_device_id device) {
    return atoi(device_setting("MOCK_ADDRESS_BITS", "64", device, (char[NAME_SIZE]){0}));
}

static cl_device_type device_type(cl_device_id device) {
    const char *type = device_setting("MOCK_DEVICE_TYPE", "cpu", device, (char[NAME_SIZE]){0});
    return strcmp(type, "gpu") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
}

static cl_int answer_version(Query query) {
    char text[NAME_SIZE];
    snprintf(text, sizeof text, "OpenCL %d.%d mock", major, minor);
    return answer_text(query, text);
}

static cl_int mock_clGetPlatformInfo(cl_platform_id unused, cl_platform_info name, size_t capacity,
                                     void *value, size_t *needed) {
    ENTER();
    (void)unused;
    const Query query = {capacity, value, needed};
    switch (name) {
    case CL_PLATFORM_NAME:
        return answer_text(query, setting("MOCK_PLATFORM_NAME", "Mock"));
    case CL_PLATFORM_VENDOR:
        return answer_text(query, "Toy Works");
    case CL_PLATFORM_PROFILE:
        return answer_text(query, "FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return answer_version(query);
    case CL_PLATFORM_EXTENSIONS:
        return answer_text(query, "cl_khr_icd  cl_mock_answer ");
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return answer_text(query, "MOCK");
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int mock_clGetDeviceIDs(cl_platform_id unused, cl_device_type types, cl_uint room,
                                  cl_device_id *found, cl_uint *found_count) {
    ENTER();
    (void)unused;
    cl_uint count = 0;
    for (cl_uint i = 0; i < device_count; i++) {
        if (!(types & (device_type(&devices[i]) | (i ? 0 : CL_DEVICE_TYPE_DEFAULT))))
            continue;
        if (found && count < room)
            found[count] = &devices[i];
        count++;
    }
    if (found_count)
        *found_count = count;
    return count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int mock_clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void *value,
                                   size_t *needed) {
    ENTER();
    const Query query = {capacity, value, needed};
    char text[NAME_SIZE];
    switch (name) {
    case CL_DEVICE_NAME:
        return answer_text(query, device_name(device, text));
    case CL_DEVICE_VENDOR:
        return answer_text(query, device_setting("MOCK_VENDOR", "Toy Works", device, text));
    case CL_DRIVER_VERSION:
        return answer_text(query, device_setting("MOCK_DRIVER_VERSION", "1.0", device, text));
    case CL_DEVICE_VERSION:
        return answer_version(query);
    case CL_DEVICE_OPENCL_C_VERSION:
        return answer_text(query, "OpenCL C 1.1 mock");
    case CL_DEVICE_PROFILE:
        return answer_text(query, "FULL_PROFILE");
    case CL_DEVICE_EXTENSIONS:
        return answer_text(query, setting("MOCK_IP_VERSION", NULL) ? "cl_intel_device_attribute_query"
                                                                   : "cl_khr_byte_addressable_store");
    case 0x4250: // CL_DEVICE_IP_VERSION_INTEL
        return ANSWER(query, cl_uint, atoi(setting("MOCK_IP_VERSION", "0")));
    case CL_DEVICE_BUILT_IN_KERNELS:
        return platform_version() >= 120 ? answer_text(query, "mock.one;mock.two") : CL_INVALID_VALUE;
    case CL_DEVICE_IL_VERSION:
        return platform_version() >= 210 ? answer_text(query, "") : CL_INVALID_VALUE;
    case CL_DEVICE_TYPE:
        return ANSWER(query, cl_device_type, device_type(device));
    case CL_DEVICE_PLATFORM:
        return ANSWER(query, cl_platform_id, &platform);
    case CL_DEVICE_PARENT_DEVICE:
        return ANSWER(query, cl_device_id, NULL);
    case CL_DEVICE_ADDRESS_BITS:
        return ANSWER(query, cl_uint, address_bits(device));
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER(query, size_t, 1);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
    case CL_DEVICE_HALF_FP_CONFIG:
        return ANSWER(query, cl_device_fp_config, 0);
    case CL_DEVICE_VENDOR_ID:
    case CL_DEVICE_MAX_COMPUTE_UNITS:
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
    case CL_DEVICE_ENDIAN_LITTLE:
        return ANSWER(query, cl_uint, 1);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int mock_clRetainDevice(cl_device_id device) {
    ENTER();
    return device ? CL_SUCCESS : CL_INVALID_DEVICE;
}

static cl_int mock_clReleaseDevice(cl_device_id device) {
    ENTER();
    return device ? CL_SUCCESS : CL_INVALID_DEVICE;
}

static cl_int mock_clUnloadPlatformCompiler(cl_platform_id unloaded) {
    ENTER();
    return unloaded ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

static cl_context mock_clCreateContext(const cl_context_properties *properties, cl_uint count,
                                       const cl_device_id *members,
                                       void (*notify)(const char *, const void *, size_t, void *), void *data,
                                       cl_int *code) {
    ENTER_CREATE(code);
    (void)properties, (void)notify, (void)data;
    if (!count || count > MAX_DEVICES)
        return created(NULL, CL_INVALID_VALUE, code);
    cl_context context = make_object(sizeof *context, "context", NULL, NULL);
    context->device_count = count;
    memcpy(context->devices, members, count * sizeof *members);
    return created(context, CL_SUCCESS, code);
}

COUNTED(Context, cl_context)

static cl_int mock_clGetContextInfo(cl_context context, cl_context_info name, size_t capacity, void *value,
                                    size_t *needed) {
    ENTER();
    const Query query = {capacity, value, needed};
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, context->object.references);
    case CL_CONTEXT_NUM_DEVICES:
        return ANSWER(query, cl_uint, context->device_count);
    case CL_CONTEXT_DEVICES:
        return answer(query, context->devices, context->device_count * sizeof(cl_device_id));
    case CL_CONTEXT_PROPERTIES:
        return answer(query, NULL, 0);
    default:
        return CL_INVALID_VALUE;
    }
}

static int answer_of_the_extension(void) { return 42; }

static cl_int check_built(void *unused, cl_program program) {
    (void)unused;
    if (program->object.dispatch != &dispatch)
        return CL_INVALID_PROGRAM;
    return any_executable(program) ? CL_SUCCESS : CL_INVALID_PROGRAM_EXECUTABLE;
}

static void *mock_clGetExtensionFunctionAddressForPlatform(cl_platform_id unused, const char *name) {
    (void)unused;
    if (strstr(name, "GlobalVariable") || strstr(name, "FunctionPointer") || strstr(name, "HostPipe"))
        return check_built;
    return strcmp(name, "clAnswerMOCK") ? NULL : answer_of_the_extension;
}

static void not_provided(void) {
    fputs("the test driver was called through an entry point that it lacks\n", stderr);
    abort();
}

static void start(void) {
    sscanf(setting("MOCK_PLATFORM_VERSION", "3.0"), "%d.%d", &major, &minor);
    if (setting_is("MOCK_DEVICES", "crash"))
        abort();
    device_count = !setting_is("MOCK_DEVICES", "none");
    for (const char *at = setting("MOCK_DEVICES", ""); *at && device_count < MAX_DEVICES; at++)
        device_count += *at == '|';
    for (unsigned i = 0; i < device_count; i++)
        devices[i] = (struct _cl_device_id){&dispatch, i};
    void (*const filler)(void) = not_provided;
    for (size_t at = 0; at < sizeof dispatch; at += sizeof filler)
        memcpy((char *)&dispatch + at, &filler, sizeof filler);
    PROVIDE(clGetPlatformInfo);
    PROVIDE(clGetDeviceIDs);
    PROVIDE(clGetDeviceInfo);
    PROVIDE(clCreateContext);
    PROVIDE(clRetainContext);
    PROVIDE(clReleaseContext);
    PROVIDE(clGetContextInfo);
    PROVIDE_SINCE(120, clRetainDevice);
    PROVIDE_SINCE(120, clReleaseDevice);
    PROVIDE_SINCE(120, clUnloadPlatformCompiler);
    PROVIDE_SINCE(120, clGetExtensionFunctionAddressForPlatform);
    add_program_functions();
    add_kernel_functions();
    watch_for_exit();
}

static cl_int list_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    if (platforms && room)
        *platforms = &platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

EXPORTED void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR"))
        return list_platforms;
    return strcmp(name, "clGetPlatformInfo") ? NULL : mock_clGetPlatformInfo;
}
