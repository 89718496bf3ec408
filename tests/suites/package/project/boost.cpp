// Plain Boost.Compute, with no word of oclshim.
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/system.hpp>

namespace compute = boost::compute;

int main() {
    compute::command_queue &queue = compute::system::default_queue();
    compute::kernel kernel = compute::kernel::create_with_source(
        "kernel void k(global int *o) { o[0] = 42; }", "k", queue.get_context());
    compute::buffer out(queue.get_context(), sizeof(int));
    kernel.set_arg(0, out);
    queue.enqueue_1d_range_kernel(kernel, 0, 1, 1);
    int value = 0;
    queue.enqueue_read_buffer(out, 0, sizeof value, &value);
    return value != 42;
}
