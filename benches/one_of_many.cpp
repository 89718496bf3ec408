// A plain OpenCL application that builds a program of 150 kernels, and runs one of them.
#include <CL/cl.h>
#include <cstdio>
#include <string>

int main() {
    std::string source;
    for (int index = 0; index < 150; index++) {
        const std::string number = std::to_string(index);
        source += "kernel void k" + number + "(global float *o) { for (int i = 0; i < " + number +
                  "; i++) o[get_global_id(0)] += sin(o[0] + i); }\n";
    }
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, nullptr) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr))
        return 1;
    const cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    const char *text = source.c_str();
    const cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    if (clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr))
        return 1;
    float value = 1;
    const size_t one = 1;
    const cl_kernel kernel = clCreateKernel(program, "k1", nullptr);
    const cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    const cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, nullptr);
    return clSetKernelArg(kernel, 0, sizeof buffer, &buffer) ||
           clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr) ||
           clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr) ||
           !(value > 1.84f && value < 1.85f);
}
