// Programs: creating, building, compiling, linking and asking.
#include "driver.h"

#include <pthread.h>

typedef void (*Callback)(cl_program, void *);

static void clear_build(Build *build) {
    free(build->flags), free(build->log);
    clear_code(&build->code);
    build->flags = build->log = NULL;
}

static void destroy_program(void *object) {
    cl_program program = object;
    free(program->source);
    for (int i = 0; i < MAX_DEVICES; i++)
        clear_build(&program->builds[i]);
}

static bool are_among(cl_uint count, const cl_device_id *devices, cl_uint all_count,
                      const cl_device_id *all) {
    cl_uint found = 0;
    for (cl_uint i = 0; i < count; i++)
        for (cl_uint j = 0; j < all_count; j++)
            found += devices[i] == all[j];
    return found == count && count <= MAX_DEVICES;
}

// No devices means all of the context's. NULL if one is not among those.
static cl_program make_program(cl_context context, cl_uint count, const cl_device_id *devices) {
    if (!are_among(count, devices, context->device_count, context->devices))
        return NULL;
    cl_program program = make_object(sizeof *program, "program", context, destroy_program);
    program->device_count = count ? count : context->device_count;
    memcpy(program->devices, count ? devices : context->devices, program->device_count * sizeof *devices);
    for (int i = 0; i < MAX_DEVICES; i++)
        program->builds[i].status = CL_BUILD_NONE;
    return program;
}

static cl_program discard(cl_program program, cl_int status, cl_int *code) {
    release(program);
    return created(NULL, status, code);
}

static cl_program mock_clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                                 const size_t *lengths, cl_int *code) {
    ENTER_CREATE(code);
    if (!count || !texts)
        return created(NULL, CL_INVALID_VALUE, code);
    cl_program program = make_program(context, 0, NULL);
    for (cl_uint i = 0; i < count; i++) {
        if (!texts[i])
            return discard(program, CL_INVALID_VALUE, code);
        append(&program->source, "%.*s", lengths && lengths[i] ? (int)lengths[i] : -1, texts[i]);
    }
    return created(program, CL_SUCCESS, code);
}

static cl_program mock_clCreateProgramWithBinary(cl_context context, cl_uint count,
                                                 const cl_device_id *devices, const size_t *sizes,
                                                 const unsigned char **binaries, cl_int *statuses,
                                                 cl_int *code) {
    ENTER_CREATE(code);
    static atomic_uint received;
    journal("binary-received", NULL);
    if (!count || !sizes || !binaries)
        return created(NULL, CL_INVALID_VALUE, code);
    cl_program program = make_program(context, count, devices);
    if (!program)
        return created(NULL, CL_INVALID_DEVICE, code);
    const unsigned period = atoi(setting("MOCK_REFUSE_BINARIES", "0"));
    program->is_refused = period && ++received % period == 0;
    cl_int worst = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        cl_int status = CL_SUCCESS;
        if (!sizes[i] || !binaries[i] || (program->is_refused && !setting_is("MOCK_REFUSE_AT", "build")))
            status = CL_INVALID_VALUE;
        else if (!decode(binaries[i], sizes[i], devices[i], &program->builds[devices[i]->index].code))
            status = CL_INVALID_BINARY;
        if (statuses)
            statuses[i] = status;
        worst = status ? status : worst;
    }
    if (worst || program->is_refused)
        journal("binary-refused", NULL);
    return worst ? discard(program, worst, code) : created(program, CL_SUCCESS, code);
}

static cl_program mock_clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                                         const cl_device_id *devices, const char *names,
                                                         cl_int *code) {
    ENTER_CREATE(code);
    cl_program program = count ? make_program(context, count, devices) : NULL;
    if (!program)
        return created(NULL, CL_INVALID_DEVICE, code);
    for (size_t length; *names; names += length + (names[length] == ';')) {
        Function function = {.is_kernel = true};
        snprintf(function.name, NAME_SIZE, "%.*s", (int)(length = strcspn(names, ";")), names);
        function.constant = !strcmp(function.name, "mock.one") + 2 * !strcmp(function.name, "mock.two");
        if (!function.constant)
            return discard(program, CL_INVALID_VALUE, code);
        for (cl_uint i = 0; i < count; i++) {
            Build *build = &program->builds[devices[i]->index];
            add_function(&build->code, function);
            build->code.binary_type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
            build->status = CL_BUILD_SUCCESS;
        }
    }
    return created(program, CL_SUCCESS, code);
}

// What a 3.0 driver says when no device takes IL.
static cl_program mock_clCreateProgramWithIL(cl_context context, const void *il, size_t size, cl_int *code) {
    ENTER_CREATE(code);
    (void)context, (void)il, (void)size;
    return created(NULL, CL_INVALID_OPERATION, code);
}

COUNTED(Program, cl_program)

static cl_int translate(cl_program program, Job job, cl_uint binary_type) {
    Build *build = &program->builds[job.device->index];
    cl_int status = CL_SUCCESS;
    if (program->source)
        clear_build(build);
    free(build->flags);
    build->flags = strdup(job.flags ? job.flags : "");
    build->status = CL_BUILD_IN_PROGRESS;
    job.log = &build->log;
    if (program->source)
        status = compile(&job, &build->code);
    else if (program->is_refused)
        append(job.log, "error: the binary is refused\n"), status = CL_BUILD_PROGRAM_FAILURE;
    if (!status && binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE && !resolve_calls(&build->code, job.log))
        status = CL_BUILD_PROGRAM_FAILURE;
    build->code.binary_type = status ? CL_PROGRAM_BINARY_TYPE_NONE : binary_type;
    build->status = status ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
    return status;
}

static cl_int translate_for(cl_program program, cl_uint count, const cl_device_id *devices, Job job,
                            cl_uint binary_type) {
    if (!count != !devices)
        return CL_INVALID_VALUE;
    if (!are_among(count, devices, program->device_count, program->devices))
        return CL_INVALID_DEVICE;
    if (program->kernel_count)
        return CL_INVALID_OPERATION;
    cl_int worst = CL_SUCCESS;
    for (cl_uint i = 0; i < (count ? count : program->device_count); i++) {
        job.device = count ? devices[i] : program->devices[i];
        const cl_int status = translate(program, job, binary_type);
        worst = status ? status : worst;
    }
    return worst;
}

static void call_back(Callback callback, cl_program program, void *data) {
    if (callback && !setting_is("MOCK_CALLBACKS", "never"))
        callback(program, data);
}

typedef struct {
    cl_program program;
    char *flags;
    Callback callback;
    void *data;
} Later;

static void *build_later(void *argument) {
    Later *later = argument;
    const Job job = {.source = later->program->source, .flags = later->flags};
    translate_for(later->program, 0, NULL, job, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    later->callback(later->program, later->data);
    release(later->program);
    free(later->flags), free(later);
    return NULL;
}

// For all of the program's devices.
static cl_int start_build(cl_program program, const char *flags, Callback callback, void *data) {
    Later *later = malloc(sizeof *later);
    *later = (Later){program, strdup(flags ? flags : ""), callback, data};
    retain(program);
    for (cl_uint i = 0; i < program->device_count; i++)
        program->builds[program->devices[i]->index].status = CL_BUILD_IN_PROGRESS;
    pthread_t thread;
    return pthread_create(&thread, NULL, build_later, later) || pthread_detach(thread) ? CL_OUT_OF_RESOURCES
                                                                                       : CL_SUCCESS;
}

static cl_int mock_clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                                  const char *flags, Callback callback, void *data) {
    ENTER();
    journal(program->source ? "build-source" : "build-binary", flags);
    if (callback && setting_is("MOCK_CALLBACKS", "later"))
        return start_build(program, flags, callback, data);
    const Job job = {.source = program->source, .flags = flags};
    const cl_int status = translate_for(program, count, devices, job, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    call_back(callback, program, data);
    return status;
}

static cl_int mock_clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                                    const char *flags, cl_uint header_count, const cl_program *headers,
                                    const char **names, Callback callback, void *data) {
    ENTER();
    journal("compile", flags);
    if (!program->source)
        return CL_INVALID_OPERATION;
    const char *texts[header_count + 1];
    for (cl_uint i = 0; i < header_count; i++)
        texts[i] = headers[i]->source;
    const Job job = {NULL, program->source, flags, header_count, names, texts, NULL};
    const cl_int status = translate_for(program, count, devices, job, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    call_back(callback, program, data);
    if (status == CL_INVALID_BUILD_OPTIONS)
        return CL_INVALID_COMPILER_OPTIONS;
    return status == CL_BUILD_PROGRAM_FAILURE ? CL_COMPILE_PROGRAM_FAILURE : status;
}

static cl_int link_into(Build *build, cl_device_id device, const char *flags, cl_uint count,
                        const cl_program *inputs) {
    build->flags = strdup(flags ? flags : "");
    build->status = CL_BUILD_ERROR;
    for (cl_uint i = 0; i < count; i++) {
        const Code *input = &inputs[i]->builds[device->index].code;
        if (!(input->binary_type & (CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT | CL_PROGRAM_BINARY_TYPE_LIBRARY)))
            return CL_INVALID_OPERATION;
        for (size_t j = 0; j < input->count; j++)
            add_function(&build->code, input->functions[j]);
    }
    const bool is_library = strstr(build->flags, "-create-library");
    if (!is_library && !resolve_calls(&build->code, &build->log))
        return CL_LINK_PROGRAM_FAILURE;
    build->code.binary_type = is_library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    build->status = CL_BUILD_SUCCESS;
    return CL_SUCCESS;
}

static cl_program mock_clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const char *flags, cl_uint input_count, const cl_program *inputs,
                                     Callback callback, void *data, cl_int *code) {
    ENTER_CREATE(code);
    journal("link", flags);
    if (!input_count || !inputs)
        return created(NULL, CL_INVALID_VALUE, code);
    cl_program program = make_program(context, count, devices);
    if (!program)
        return created(NULL, CL_INVALID_DEVICE, code);
    cl_int worst = CL_SUCCESS;
    for (cl_uint i = 0; i < program->device_count; i++) {
        cl_device_id device = program->devices[i];
        const cl_int status = link_into(&program->builds[device->index], device, flags, input_count, inputs);
        worst = status ? status : worst;
    }
    if (worst && !(worst == CL_LINK_PROGRAM_FAILURE && setting_is("MOCK_LINK_FAILURE", "handle")))
        return discard(program, worst, code);
    call_back(callback, program, data);
    return created(program, worst, code);
}

const Code *any_executable(cl_program program) {
    for (const Build *build = program->builds; build < program->builds + MAX_DEVICES; build++)
        if (build->status == CL_BUILD_SUCCESS && build->code.binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
            return &build->code;
    return NULL;
}

static cl_int answer_binaries(cl_program program, Query query, bool only_sizes) {
    size_t sizes[MAX_DEVICES] = {0};
    if (query.value && query.capacity < program->device_count * sizeof(size_t))
        return CL_INVALID_VALUE;
    unsigned char **targets = only_sizes ? NULL : query.value;
    if (targets)
        has_exported = true;
    for (cl_uint i = 0; i < program->device_count; i++) {
        const Code *code = &program->builds[program->devices[i]->index].code;
        unsigned char *binary = code->binary_type ? encode(code, program->devices[i], &sizes[i]) : NULL;
        if (binary && targets && targets[i])
            memcpy(targets[i], binary, sizes[i]);
        free(binary);
    }
    if (targets)
        journal("binary-exported", NULL), query.value = NULL;
    return answer(query, sizes, program->device_count * sizeof(size_t));
}

static cl_int answer_kernels(cl_program program, Query query, bool only_count) {
    const Code *code = any_executable(program);
    if (platform_version() < 120 || !code)
        return platform_version() < 120 ? CL_INVALID_VALUE : CL_INVALID_PROGRAM_EXECUTABLE;
    char *names = NULL;
    size_t count = 0;
    for (size_t i = 0; i < code->count; i++)
        if (code->functions[i].is_kernel)
            append(&names, "%s%s", count++ ? ";" : "", code->functions[i].name);
    const cl_int status = only_count ? ANSWER(query, size_t, count) : answer_text(query, names);
    free(names);
    return status;
}

static cl_int mock_clGetProgramInfo(cl_program program, cl_program_info name, size_t capacity, void *value,
                                    size_t *needed) {
    ENTER();
    const Query query = {capacity, value, needed};
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, program->object.references);
    case CL_PROGRAM_CONTEXT:
        return ANSWER(query, cl_context, program->object.parent);
    case CL_PROGRAM_NUM_DEVICES:
        return ANSWER(query, cl_uint, program->device_count);
    case CL_PROGRAM_DEVICES:
        return answer(query, program->devices, program->device_count * sizeof(cl_device_id));
    case CL_PROGRAM_SOURCE:
        return answer_text(query, program->source);
    case CL_PROGRAM_IL:
        return platform_version() >= 210 ? answer(query, NULL, 0) : CL_INVALID_VALUE;
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES:
        return answer_binaries(program, query, name == CL_PROGRAM_BINARY_SIZES);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return answer_kernels(program, query, name == CL_PROGRAM_NUM_KERNELS);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int mock_clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                                         size_t capacity, void *value, size_t *needed) {
    ENTER();
    if (!are_among(1, &device, program->device_count, program->devices))
        return CL_INVALID_DEVICE;
    const Query query = {capacity, value, needed};
    const Build *build = &program->builds[device->index];
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return ANSWER(query, cl_build_status, build->status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return answer_text(query, build->flags);
    case CL_PROGRAM_BUILD_LOG:
        return answer_text(query, build->log);
    case CL_PROGRAM_BINARY_TYPE:
        return platform_version() >= 120 ? ANSWER(query, cl_uint, build->code.binary_type) : CL_INVALID_VALUE;
    default:
        return CL_INVALID_VALUE;
    }
}

void add_program_functions(void) {
    PROVIDE(clCreateProgramWithSource);
    PROVIDE(clCreateProgramWithBinary);
    PROVIDE(clRetainProgram);
    PROVIDE(clReleaseProgram);
    PROVIDE(clBuildProgram);
    PROVIDE(clGetProgramInfo);
    PROVIDE(clGetProgramBuildInfo);
    PROVIDE_SINCE(120, clCreateProgramWithBuiltInKernels);
    PROVIDE_SINCE(120, clCompileProgram);
    PROVIDE_SINCE(120, clLinkProgram);
    PROVIDE_SINCE(210, clCreateProgramWithIL);
}
