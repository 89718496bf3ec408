// Stand-ins for the queues and buffers that need a GPU. Every command is done when its call returns.
#include "gpu.hpp"

#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <regex.h>
#include <set>

using gpu::answer;

static cl_icd_dispatch own;

struct _cl_command_queue {
    const cl_icd_dispatch *table = &own;
    std::atomic<int> references{1};
    cl_context context;
    cl_device_id device;
};

struct _cl_mem {
    const cl_icd_dispatch *table = &own;
    std::atomic<int> references{1};
    cl_context context;
    size_t size;
    std::vector<char> storage;
    char *bytes;
};

namespace {

// Never destroyed, since exit handlers may still launch.
std::mutex books;
auto &buffers = *new std::set<cl_mem>;
auto &first_arguments = *new std::map<cl_kernel, cl_mem>;

template <class Made> Made succeed(Made made, cl_int *status) {
    if (status)
        *status = CL_SUCCESS;
    return made;
}

template <class Properties>
cl_command_queue create_queue(cl_context context, cl_device_id device, Properties, cl_int *status) {
    const cl_command_queue queue = new _cl_command_queue;
    queue->context = context;
    queue->device = device;
    return succeed(queue, status);
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    const cl_mem buffer = new _cl_mem;
    buffer->context = context;
    buffer->size = size;
    buffer->storage.resize(flags & CL_MEM_USE_HOST_PTR ? 0 : size);
    buffer->bytes = flags & CL_MEM_USE_HOST_PTR ? static_cast<char *>(host) : buffer->storage.data();
    if (flags & CL_MEM_COPY_HOST_PTR)
        memcpy(buffer->bytes, host, size);
    const std::lock_guard lock(books);
    buffers.insert(buffer);
    return succeed(buffer, status);
}

template <class Object> cl_int retain(Object object) {
    object->references++;
    return CL_SUCCESS;
}

cl_int release_queue(cl_command_queue queue) {
    if (--queue->references == 0)
        delete queue;
    return CL_SUCCESS;
}

cl_int release_buffer(cl_mem buffer) {
    const std::lock_guard lock(books);
    if (--buffer->references == 0) {
        buffers.erase(buffer);
        delete buffer;
    }
    return CL_SUCCESS;
}

cl_int describe_queue(cl_command_queue queue, cl_uint name, size_t capacity, void *to, size_t *needed) {
    return name == CL_QUEUE_CONTEXT  ? answer(queue->context, capacity, to, needed)
           : name == CL_QUEUE_DEVICE ? answer(queue->device, capacity, to, needed)
                                     : CL_INVALID_VALUE;
}

cl_int describe_buffer(cl_mem buffer, cl_uint name, size_t capacity, void *to, size_t *needed) {
    return name == CL_MEM_CONTEXT ? answer(buffer->context, capacity, to, needed)
           : name == CL_MEM_SIZE  ? answer(buffer->size, capacity, to, needed)
                                  : CL_INVALID_VALUE;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    const std::lock_guard lock(books);
    cl_mem buffer = nullptr;
    if (value && size == sizeof buffer)
        memcpy(&buffer, value, size);
    if (!buffers.count(buffer))
        return gpu::real.clSetKernelArg(kernel, index, size, value);
    if (index == 0)
        first_arguments[kernel] = buffer;
    return CL_SUCCESS;
}

// The match and its first two groups, or nothing.
std::vector<std::string> match(const std::string &line, const std::string &pattern) {
    regex_t expression;
    regmatch_t groups[3];
    std::vector<std::string> found;
    regcomp(&expression, pattern.c_str(), REG_EXTENDED);
    if (regexec(&expression, line.c_str(), 3, groups, 0) == 0)
        for (const regmatch_t &group : groups)
            found.push_back(group.rm_so < 0 ? "" : line.substr(group.rm_so, group.rm_eo - group.rm_so));
    regfree(&expression);
    return found;
}

// What a kernel stores, if it runs straight to its only store, whose register was last given a constant.
std::optional<cl_int> stored_constant(cl_kernel kernel) {
    const std::vector<std::string> lines = gpu::instructions_of(kernel);
    std::optional<cl_int> constant;
    for (size_t at = 0; at < lines.size(); at++) {
        if (!match(lines[at], gpu::SYNTAX.load_or_branch).empty())
            return {};
        const auto store = match(lines[at], gpu::SYNTAX.store);
        if (store.empty())
            continue;
        size_t last = at;
        while (last > 0 && match(lines[--last], "\\b" + store[1] + "\\b").empty()) {
        }
        const auto assignment = match(lines[last], gpu::SYNTAX.assignment);
        if (constant || assignment.empty() || assignment[1] != store[1])
            return {};
        constant = static_cast<cl_int>(std::stoll(assignment[2], nullptr, 0));
    }
    return constant;
}

// There are no events.
cl_int done(cl_event *event) {
    if (event)
        *event = nullptr;
    return CL_SUCCESS;
}

cl_int run_task(cl_command_queue, cl_kernel kernel, cl_uint, const cl_event *, cl_event *event) {
    const std::optional<cl_int> constant = stored_constant(kernel);
    const std::lock_guard lock(books);
    const cl_mem buffer = first_arguments[kernel];
    if (!constant || !buffers.count(buffer)) {
        fputs("With no GPU, only a kernel that stores one constant can be launched.\n", stderr);
        return CL_INVALID_OPERATION;
    }
    memcpy(buffer->bytes, &*constant, sizeof *constant);
    return done(event);
}

cl_int run_range(cl_command_queue queue, cl_kernel kernel, cl_uint, const size_t *, const size_t *,
                 const size_t *, cl_uint, const cl_event *, cl_event *event) {
    return run_task(queue, kernel, 0, nullptr, event);
}

cl_int read_buffer(cl_command_queue, cl_mem buffer, cl_bool, size_t offset, size_t size, void *to, cl_uint,
                   const cl_event *, cl_event *event) {
    memmove(to, buffer->bytes + offset, size);
    return done(event);
}

cl_int write_buffer(cl_command_queue, cl_mem buffer, cl_bool, size_t offset, size_t size, const void *from,
                    cl_uint, const cl_event *, cl_event *event) {
    memmove(buffer->bytes + offset, from, size);
    return done(event);
}

cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                   size_t size, cl_uint, const cl_event *, cl_event *event) {
    return read_buffer(queue, from, CL_TRUE, from_offset, size, to->bytes + to_offset, 0, nullptr, event);
}

void *map_buffer(cl_command_queue, cl_mem buffer, cl_bool, cl_map_flags, size_t offset, size_t, cl_uint,
                 const cl_event *, cl_event *event, cl_int *status) {
    done(event);
    return succeed(buffer->bytes + offset, status);
}

cl_int unmap(cl_command_queue, cl_mem, void *, cl_uint, const cl_event *, cl_event *event) {
    return done(event);
}

void needs_a_gpu() {
    fputs("This call on a queue or a buffer needs a GPU; see tests/support/gpu/launch.cpp.\n", stderr);
    abort();
}

} // namespace

void gpu::replace_queues_and_buffers(cl_icd_dispatch &table) {
    table.clCreateCommandQueue = create_queue;
    table.clCreateCommandQueueWithProperties = create_queue;
    table.clCreateBuffer = create_buffer;
    table.clSetKernelArg = set_argument;

    const std::vector<void (*)()> refusals(sizeof own / sizeof(void *), needs_a_gpu);
    memcpy(&own, refusals.data(), sizeof own);
    own.clRetainCommandQueue = retain;
    own.clReleaseCommandQueue = release_queue;
    own.clRetainMemObject = retain;
    own.clReleaseMemObject = release_buffer;
    own.clGetCommandQueueInfo = describe_queue;
    own.clGetMemObjectInfo = describe_buffer;
    own.clFlush = own.clFinish = [](cl_command_queue) { return CL_SUCCESS; };
    own.clEnqueueTask = run_task;
    own.clEnqueueNDRangeKernel = run_range;
    own.clEnqueueReadBuffer = read_buffer;
    own.clEnqueueWriteBuffer = write_buffer;
    own.clEnqueueCopyBuffer = copy_buffer;
    own.clEnqueueMapBuffer = map_buffer;
    own.clEnqueueUnmapMemObject = unmap;
}
