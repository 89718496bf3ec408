// A small CLBlast application: one call each of AXPY, DOT and GEMV, checked.
#include <clblast_c.h>
#include <vector>

int main() {
    constexpr size_t N = 64;
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, nullptr) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr))
        return 1;
    const cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    const auto ones = [&](size_t count) {
        std::vector<float> values(count, 1);
        return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(float), values.data(), nullptr);
    };
    const cl_mem matrix = ones(N * N), x = ones(N), y = ones(N), sum = ones(1);
    float result = 0;
    // y = 3, then x = 3 N, then their dot product.
    const bool failed =
        CLBlastSaxpy(N, 2, x, 0, 1, y, 0, 1, &queue, nullptr) ||
        CLBlastSgemv(CLBlastLayoutRowMajor, CLBlastTransposeNo, N, N, 1, matrix, 0, N, y, 0, 1, 0, x, 0, 1,
                     &queue, nullptr) ||
        CLBlastSdot(N, sum, 0, x, 0, 1, y, 0, 1, &queue, nullptr) ||
        clEnqueueReadBuffer(queue, sum, CL_TRUE, 0, sizeof result, &result, 0, nullptr, nullptr);
    return failed || result != 9 * N * N;
}
