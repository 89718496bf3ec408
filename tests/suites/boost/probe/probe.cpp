#include "probe.hpp"

#include <map>

static std::map<std::string, void (*)()> &scenarios() {
    static std::map<std::string, void (*)()> all;
    return all;
}

static const compute::context *current_context;
static int direct_builds;

// The linker sends the probe's own calls here. The library's go straight to the loader.
extern "C" decltype(clBuildProgram) __real_clBuildProgram;
extern "C" cl_int __wrap_clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                                        const char *options, void (*notify)(cl_program, void *), void *data) {
    direct_builds++;
    return __real_clBuildProgram(program, count, devices, options, notify, data);
}

bool add_scenario(const char *name, void (*body)()) { return scenarios().emplace(name, body).second; }

void show(const char *label, const std::function<void()> &print) {
    std::cout << label << ": ";
    try {
        print();
    } catch (const compute::program_build_failure &error) {
        std::cout << "program_build_failure " << error.error_code();
    } catch (const compute::opencl_error &error) {
        std::cout << "opencl_error " << error.error_code();
    } catch (const std::ios_base::failure &) {
        std::cout << "ios_base::failure";
    }
    std::cout << std::endl;
}

const compute::context &context() { return *current_context; }

int run(compute::kernel kernel) {
    compute::command_queue queue(context(), context().get_device());
    compute::buffer out(context(), sizeof(int));
    kernel.set_arg(0, out);
    queue.enqueue_1d_range_kernel(kernel, 0, 1, 1);
    int value = -1;
    queue.enqueue_read_buffer(out, 0, sizeof value, &value);
    queue.finish();
    return value;
}

int run(const compute::program &program) { return run(program.create_kernel("k")); }

void write_file(const std::string &path, const std::string &bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
}

bool has(const std::string &text, const std::string &part) { return text.find(part) != std::string::npos; }

int main(int argc, char **argv) {
    const compute::context all(compute::system::platforms().at(0).devices());
    current_context = &all;
    for (int index = 1; index < argc; index++)
        scenarios().at(argv[index])();

    std::cerr << "direct builds: " << direct_builds << "\n";
#ifdef OCLSHIM_BOOST_OVERLAY
    const auto count = [](uint32_t counter) {
        uint64_t value;
        oclshim_cache_counter(counter, &value);
        return value;
    };
    std::cerr << "misses: " << count(OCLSHIM_COUNTER_MISSES)
              << "\nhits: " << count(OCLSHIM_COUNTER_MEMORY_HITS) + count(OCLSHIM_COUNTER_DISK_HITS) << "\n";
#endif
}
