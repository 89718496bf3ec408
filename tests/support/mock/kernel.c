// Kernels, and the queues and buffers that it takes to run one. Every command ends at once.
#include "driver.h"

struct _cl_kernel {
    Object object;
    char name[NAME_SIZE];
    cl_mem argument;
};

struct _cl_command_queue {
    Object object;
    cl_device_id device;
};

struct _cl_mem {
    Object object;
    size_t size;
    char bytes[];
};

static cl_program program_of(cl_kernel kernel) { return kernel->object.parent; }

static void destroy_kernel(void *kernel) { program_of(kernel)->kernel_count--; }

static cl_kernel make_kernel(cl_program program, const char *name) {
    cl_kernel kernel = make_object(sizeof *kernel, "kernel", program, destroy_kernel);
    strcpy(kernel->name, name);
    program->kernel_count++;
    Function *function = (Function *)find_function(any_executable(program), name);
    if (setting_is("MOCK_COMPILES_AT", "create") && !function->was_created) {
        function->was_created = true;
        journal("kernel-compiled", name);
    }
    return kernel;
}

static cl_kernel mock_clCreateKernel(cl_program program, const char *name, cl_int *code) {
    ENTER_CREATE(code);
    const Code *executable = any_executable(program);
    if (!executable || !name)
        return created(NULL, name ? CL_INVALID_PROGRAM_EXECUTABLE : CL_INVALID_VALUE, code);
    const Function *function = find_function(executable, name);
    if (!function || !function->is_kernel)
        return created(NULL, CL_INVALID_KERNEL_NAME, code);
    return created(make_kernel(program, name), CL_SUCCESS, code);
}

static cl_int mock_clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                            cl_uint *needed) {
    ENTER();
    const Code *code = any_executable(program);
    if (!code)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    cl_uint count = 0;
    for (size_t i = 0; i < code->count; i++)
        count += code->functions[i].is_kernel;
    if (kernels && room < count)
        return CL_INVALID_VALUE;
    for (size_t i = 0; kernels && i < code->count; i++)
        if (code->functions[i].is_kernel)
            *kernels++ = make_kernel(program, code->functions[i].name);
    if (needed)
        *needed = count;
    return CL_SUCCESS;
}

static cl_kernel mock_clCloneKernel(cl_kernel kernel, cl_int *code) {
    ENTER_CREATE(code);
    cl_kernel clone = make_kernel(program_of(kernel), kernel->name);
    clone->argument = kernel->argument;
    return created(clone, CL_SUCCESS, code);
}

COUNTED(Kernel, cl_kernel)

static cl_int mock_clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t capacity, void *value,
                                   size_t *needed) {
    ENTER();
    const Query query = {capacity, value, needed};
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return answer_text(query, kernel->name);
    case CL_KERNEL_NUM_ARGS:
        return ANSWER(query, cl_uint, 1);
    case CL_KERNEL_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, kernel->object.references);
    case CL_KERNEL_CONTEXT:
        return ANSWER(query, cl_context, program_of(kernel)->object.parent);
    case CL_KERNEL_PROGRAM:
        return ANSWER(query, cl_program, program_of(kernel));
    case CL_KERNEL_ATTRIBUTES:
        return answer_text(query, "");
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int mock_clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                                      size_t capacity, void *value, size_t *needed) {
    ENTER();
    if (index || !program_of(kernel)->source)
        return index ? CL_INVALID_ARG_INDEX : CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    const Query query = {capacity, value, needed};
    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return ANSWER(query, cl_uint, CL_KERNEL_ARG_ADDRESS_GLOBAL);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return ANSWER(query, cl_uint, CL_KERNEL_ARG_ACCESS_NONE);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return ANSWER(query, cl_bitfield, CL_KERNEL_ARG_TYPE_NONE);
    case CL_KERNEL_ARG_TYPE_NAME:
        return answer_text(query, "int*");
    case CL_KERNEL_ARG_NAME:
        return answer_text(query, "o");
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int mock_clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    ENTER();
    if (index || size != sizeof(cl_mem))
        return index ? CL_INVALID_ARG_INDEX : CL_INVALID_ARG_SIZE;
    memcpy(&kernel->argument, value, size);
    return CL_SUCCESS;
}

static cl_command_queue mock_clCreateCommandQueue(cl_context context, cl_device_id device,
                                                  cl_command_queue_properties properties, cl_int *code) {
    ENTER_CREATE(code);
    (void)properties;
    cl_command_queue queue = make_object(sizeof *queue, "queue", context, NULL);
    queue->device = device;
    return created(queue, CL_SUCCESS, code);
}

static cl_command_queue mock_clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                                const cl_queue_properties *properties,
                                                                cl_int *code) {
    (void)properties;
    return mock_clCreateCommandQueue(context, device, 0, code);
}

COUNTED(CommandQueue, cl_command_queue)

static cl_mem mock_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                                  cl_int *code) {
    ENTER_CREATE(code);
    cl_mem buffer = make_object(sizeof *buffer + size, "buffer", context, NULL);
    buffer->size = size;
    if (flags & CL_MEM_COPY_HOST_PTR)
        memcpy(buffer->bytes, host, size);
    return created(buffer, CL_SUCCESS, code);
}

COUNTED(MemObject, cl_mem)

static cl_int mock_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                          const size_t *offset, const size_t *global, const size_t *local,
                                          cl_uint wait_count, const cl_event *waits, cl_event *event) {
    ENTER();
    (void)dimensions, (void)offset, (void)global, (void)local, (void)wait_count, (void)waits;
    const Build *build = &program_of(kernel)->builds[queue->device->index];
    const Function *function = find_function(&build->code, kernel->name);
    if (build->status != CL_BUILD_SUCCESS || !function)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (event || !kernel->argument || kernel->argument->size < sizeof(int))
        return event ? CL_INVALID_OPERATION : CL_INVALID_KERNEL_ARGS;
    memcpy(kernel->argument->bytes, &function->constant, sizeof(int));
    return CL_SUCCESS;
}

static cl_int mock_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                                       size_t size, void *host, cl_uint wait_count, const cl_event *waits,
                                       cl_event *event) {
    ENTER();
    (void)queue, (void)blocks, (void)wait_count, (void)waits;
    if (event || offset + size > buffer->size)
        return event ? CL_INVALID_OPERATION : CL_INVALID_VALUE;
    memcpy(host, buffer->bytes + offset, size);
    return CL_SUCCESS;
}

static cl_int mock_clFinish(cl_command_queue queue) {
    ENTER();
    return queue ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

void add_kernel_functions(void) {
    PROVIDE(clCreateKernel);
    PROVIDE(clCreateKernelsInProgram);
    PROVIDE(clRetainKernel);
    PROVIDE(clReleaseKernel);
    PROVIDE(clGetKernelInfo);
    PROVIDE(clSetKernelArg);
    PROVIDE(clCreateCommandQueue);
    PROVIDE(clRetainCommandQueue);
    PROVIDE(clReleaseCommandQueue);
    PROVIDE(clCreateBuffer);
    PROVIDE(clRetainMemObject);
    PROVIDE(clReleaseMemObject);
    PROVIDE(clEnqueueNDRangeKernel);
    PROVIDE(clEnqueueReadBuffer);
    PROVIDE(clFinish);
    dispatch.clFlush = mock_clFinish;
    PROVIDE_SINCE(120, clGetKernelArgInfo);
    PROVIDE_SINCE(200, clCreateCommandQueueWithProperties);
    PROVIDE_SINCE(210, clCloneKernel);
}
