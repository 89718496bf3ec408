// Seeded random calls must get the same answers with the layer, cold and warm, as without it.
#include "layered.hpp"

#include <algorithm>
#include <iostream>
#include <random>

using namespace layered;

namespace {

const Strings SOURCES = {
    "#warning mind the gap\n" + shim::K,
    "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(global int *out) { out[0] = V + 10; }\n"
    "kernel void other(global const float *restrict in, local uint *shared, int n) {}\n",
};
const Strings MOCK_SOURCES = {SOURCES[0], "kernel void k(global int *o) { o[0] = V + 10; }\n"
                                          "kernel void other(global int *o) { o[0] = 0; }\n"};
// The first two are spellings of one program. The last two fail: V is undefined, or the option is.
const char *const OPTIONS[] = {"-DV=1", " -D  V=1", "-DV=2 -cl-kernel-arg-info", nullptr, "-cl-bogus"};

// A hit repeats the stored build's log, with its temporary file's name and its spelling of the flags.
std::string comparable(const std::string &log) {
    std::istringstream words(log);
    std::string result;
    for (std::string word; words >> word;)
        result += (std::count(word.begin(), word.end(), ':') >= 3 ? word.substr(word.find(':')) : word) +
                  (word == "-D" ? "" : " ");
    return result;
}

struct Program {
    cl_program handle;
    int references = 1;
    // Some drivers allow a rebuild or a compile under live kernels, which can then only be released.
    int builds = 0;
    bool is_linked = false;
};

struct Kernel {
    cl_kernel handle;
    size_t program;
    int build;
    int references = 1;
};

class Sequence {
public:
    explicit Sequence(unsigned seed) : random_(seed) {}

    void run(int steps) {
        while (steps--) {
            const size_t roll = pick(100);
            const auto program = any(programs_), kernel = any(kernels_);
            if (roll < 8 || program < 0)
                create();
            else if (roll < 62 || kernel < 0)
                use_program(program);
            else
                use_kernel(kernel);
        }
        for (long kernel, program; (kernel = any(kernels_)) + (program = any(programs_)) > -2;) {
            if (kernel >= 0 && (program < 0 || pick(2)))
                release_kernel(kernel);
            else
                release_program(program);
        }
    }

private:
    size_t pick(size_t count) { return random_() % count; }

    // One of the newest few that are live, or -1.
    template <class Item> long any(const std::vector<Item> &items) {
        std::vector<long> live;
        for (size_t index = items.size(); index-- && live.size() < 3;)
            if (items[index].references > 0)
                live.push_back(index);
        return live.empty() ? -1 : live[pick(live.size())];
    }

    void note(const std::string &call, size_t index, cl_int code, const std::string &answer = "") {
        std::cout << call << " #" << index << " -> " << code << " ";
        for (const unsigned char byte : answer)
            std::cout << (isprint(byte) ? std::string(1, byte) : "\\" + std::to_string(byte));
        std::cout << std::endl;
    }

    // Asks for the size, then with too little room, then for the value.
    template <class Ask> std::string query(Ask ask) {
        size_t size = 0;
        if (const cl_int code = ask(0, nullptr, &size))
            return "error " + std::to_string(code);
        std::string value(size, '\0');
        const cl_int cramped = size > 1 ? ask(size - 1, value.data(), nullptr) : CL_INVALID_VALUE;
        const cl_int code = size ? ask(size, value.data(), nullptr) : 0;
        return value +
               (cramped != CL_INVALID_VALUE || code ? " (" + std::to_string(cramped + code) + ")" : "");
    }

    void create() {
        const size_t source = pick(SOURCES.size());
        programs_.push_back({devices_.create((driver() == "mock" ? MOCK_SOURCES : SOURCES)[source])});
        note("create", programs_.size() - 1, 0, std::to_string(source));
        if (const size_t roll = pick(8); roll >= 4) {
            build(programs_.size() - 1, pick(3));
        } else if (roll >= 1) {
            compile(programs_.size() - 1);
            link(programs_.size() - 1);
        }
    }

    void use_program(size_t index) {
        const size_t roll = pick(100);
        // Real drivers may crash when a linked program is built again.
        const bool may_build = !programs_[index].is_linked || driver() == "mock";
        if (roll < 13 && may_build)
            build(index, pick(std::size(OPTIONS)));
        else if (roll < 16 && may_build)
            compile(index);
        else if (roll < 22)
            link(index);
        else if (roll < 40)
            create_kernel(index, pick(5) ? "k" : pick(2) ? "other" : "missing");
        else if (roll < 46)
            create_all_kernels(index);
        else if (roll < 51)
            programs_[index].references++, note("retain", index, clRetainProgram(programs_[index].handle));
        else if (roll < 63)
            release_program(index);
        else
            describe_program(index);
    }

    // No list, all of the devices, or one.
    std::pair<cl_uint, const cl_device_id *> pick_devices() {
        // PoCL 3.1 overruns its own arrays when a program is built again for other devices.
        if (devices_.ids.size() > 1 && driver() == "mock" && !pick(3))
            return {1, &devices_.ids[pick(2)]};
        if (pick(2))
            return {devices_.ids.size(), devices_.ids.data()};
        return {0, nullptr};
    }

    void build(size_t index, size_t options) {
        Program &program = programs_[index];
        const auto [count, list] = pick_devices();
        struct Called {
            int times = 0;
            cl_program program = nullptr;
            cl_build_status status = 1;
            cl_device_id device;
        } called = {0, nullptr, 1, devices_.ids[0]};
        const auto callback = [](cl_program given, void *data) {
            auto &called = *static_cast<Called *>(data);
            called.times++, called.program = given;
            clGetProgramBuildInfo(given, called.device, CL_PROGRAM_BUILD_STATUS, sizeof called.status,
                                  &called.status, nullptr);
        };
        const bool calls_back = !pick(3);
        const cl_int code = clBuildProgram(program.handle, count, list, OPTIONS[options],
                                           calls_back ? +callback : nullptr, calls_back ? &called : nullptr);
        program.builds += code != CL_INVALID_OPERATION;
        CHECK(!called.times || called.program == program.handle);
        note("build", index, code,
             "options " + std::to_string(options) + ", " + std::to_string(count) + " devices, " +
                 std::to_string(called.times) + " callbacks, status " + std::to_string(called.status));
    }

    void compile(size_t index) {
        const auto [count, list] = pick_devices();
        const cl_uint headers = pick(2);
        const cl_program header = devices_.create("#define UNUSED 1\n");
        const char *name = "unused.h";
        const cl_int code =
            clCompileProgram(programs_[index].handle, count, list, OPTIONS[1 + pick(2)], headers,
                             headers ? &header : nullptr, headers ? &name : nullptr, nullptr, nullptr);
        OK(clReleaseProgram(header));
        programs_[index].builds += code != CL_INVALID_OPERATION;
        note("compile", index, code);
    }

    void link(size_t index) {
        const cl_uint type = build_number(index, CL_PROGRAM_BINARY_TYPE);
        const bool is_part =
            build_number(index, CL_PROGRAM_BUILD_STATUS) == CL_BUILD_SUCCESS &&
            (type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT || type == CL_PROGRAM_BINARY_TYPE_LIBRARY);
        if (!is_part && driver() != "mock")
            return;
        cl_program given = nullptr;
        const auto callback = [](cl_program program, void *data) {
            *static_cast<cl_program *>(data) = program;
        };
        const bool calls_back = pick(2);
        const char *const flags[] = {"-create-library", "", nullptr};
        cl_int code;
        const cl_program linked =
            clLinkProgram(devices_.context, 0, nullptr, flags[pick(3)], 1, &programs_[index].handle,
                          calls_back ? +callback : nullptr, calls_back ? &given : nullptr, &code);
        note("link", index, code, given == linked ? "called back" : "");
        if (linked)
            programs_.push_back({linked, 1, 1, true});
    }

    cl_uint build_number(size_t index, cl_program_build_info name) {
        cl_uint value = 99;
        clGetProgramBuildInfo(programs_[index].handle, devices_.ids[0], name, sizeof value, &value, nullptr);
        return value;
    }

    bool has_executable(size_t index) {
        return build_number(index, CL_PROGRAM_BUILD_STATUS) == CL_BUILD_SUCCESS &&
               build_number(index, CL_PROGRAM_BINARY_TYPE) == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    }

    // Intel's runtime refuses a released program's handle, even while its kernels live.
    bool is_valid(size_t index) { return programs_[index].references > 0 || driver() != "intel"; }

    // Real drivers may crash when a program that has no executable is asked for kernels or binaries.
    bool may_ask_for_code(size_t index) { return has_executable(index) || driver() == "mock"; }

    void describe_program(size_t index) {
        const cl_program handle = programs_[index].handle;
        const auto info = [&](cl_program_info name) {
            return query([&](auto... out) { return clGetProgramInfo(handle, name, out...); });
        };
        for (const auto name :
             {CL_PROGRAM_REFERENCE_COUNT, CL_PROGRAM_NUM_DEVICES, CL_PROGRAM_SOURCE, 0x7777})
            note("program info", index, name, info(name));
        CHECK_EQ(info(CL_PROGRAM_CONTEXT).substr(0, 8),
                 std::string(reinterpret_cast<char *>(&devices_.context), 8));
        if (may_ask_for_code(index)) {
            note("kernel count", index, 0, info(CL_PROGRAM_NUM_KERNELS));
            // rusticl's own order can differ from run to run; hits.cpp checks that a hit keeps it.
            std::string names = info(CL_PROGRAM_KERNEL_NAMES);
            if (driver() == "rusticl")
                std::sort(names.begin(), names.end());
            note("kernel names", index, 0, names);
            if (!pick(6))
                reload(index);
        }
        const cl_device_id device = devices_.ids[pick(devices_.ids.size())];
        for (const auto name : {CL_PROGRAM_BUILD_STATUS, CL_PROGRAM_BUILD_OPTIONS, CL_PROGRAM_BUILD_LOG,
                                CL_PROGRAM_BINARY_TYPE}) {
            // Oclgrind never sets the type of a program that has not been built well.
            if (name == CL_PROGRAM_BINARY_TYPE && driver() == "oclgrind" &&
                build_number(index, CL_PROGRAM_BUILD_STATUS))
                continue;
            const auto answer =
                query([&](auto... out) { return clGetProgramBuildInfo(handle, device, name, out...); });
            note("build info", index, name, name == CL_PROGRAM_BUILD_LOG ? comparable(answer) : answer);
        }
    }

    // A binary's bytes differ from build to build, so what it computes is compared.
    void reload(size_t index) {
        size_t sizes[8] = {};
        const size_t count = devices_.ids.size();
        cl_int code = clGetProgramInfo(programs_[index].handle, CL_PROGRAM_BINARY_SIZES,
                                       count * sizeof *sizes, sizes, nullptr);
        note("binary size", index, code, sizes[0] ? "some" : "none");
        if (code || !sizes[0] || !has_executable(index))
            return;
        const cl_program loaded = from_binary_of(programs_[index].handle, devices_);
        OK(clBuildProgram(loaded, 1, devices_.ids.data(), nullptr, nullptr, nullptr));
        note("reloaded", index, value_of(loaded));
        OK(clReleaseProgram(loaded));
    }

    void release_program(size_t index) {
        programs_[index].references--;
        note("release", index, clReleaseProgram(programs_[index].handle));
    }

    void create_kernel(size_t index, const char *name) {
        if (programs_[index].builds && !may_ask_for_code(index))
            return;
        cl_int code;
        if (const cl_kernel made = clCreateKernel(programs_[index].handle, name, &code))
            kernels_.push_back({made, index, programs_[index].builds});
        note("create kernel", index, code, name);
    }

    void create_all_kernels(size_t index) {
        if (!may_ask_for_code(index))
            return;
        cl_kernel made[2] = {};
        cl_uint count = 0;
        const cl_int code = clCreateKernelsInProgram(programs_[index].handle, 2, made, &count);
        char first[8] = "k";
        if (driver() == "rusticl" && count == 2)
            OK(clGetKernelInfo(made[0], CL_KERNEL_FUNCTION_NAME, sizeof first, first, nullptr));
        if (*first != 'k')
            std::swap(made[0], made[1]);
        for (cl_uint each = 0; !code && each < count; each++)
            kernels_.push_back({made[each], index, programs_[index].builds});
        note("create kernels", index, code, std::to_string(count));
    }

    void use_kernel(size_t index) {
        const Kernel kernel = kernels_[index];
        const size_t roll = pick(100);
        const bool is_current = kernel.build == programs_[kernel.program].builds;
        if (roll < 45 || !is_current) {
            release_kernel(index);
        } else if (roll < 50) {
            kernels_[index].references++;
            note("retain kernel", index, clRetainKernel(kernel.handle));
        } else if (roll < 56 && driver() != "oclgrind" && driver() != "rusticl") {
            // Oclgrind's clCloneKernel never returns, and rusticl's spoils its count of live kernels.
            cl_int code;
            if (const cl_kernel clone = clCloneKernel(kernel.handle, &code))
                kernels_.push_back({clone, kernel.program, kernel.build});
            note("clone", index, code);
        } else {
            describe_kernel(index);
        }
    }

    void describe_kernel(size_t index) {
        const Kernel kernel = kernels_[index];
        const auto info = [&](cl_kernel_info name) {
            return query([&](auto... out) { return clGetKernelInfo(kernel.handle, name, out...); });
        };
        for (const auto name :
             {CL_KERNEL_FUNCTION_NAME, CL_KERNEL_NUM_ARGS, CL_KERNEL_REFERENCE_COUNT, CL_KERNEL_ATTRIBUTES})
            // Oclgrind starts the attributes with bytes that it never wrote.
            if (name != CL_KERNEL_ATTRIBUTES || driver() != "oclgrind")
                note("kernel info", index, name, info(name));
        cl_program owner;
        OK(clGetKernelInfo(kernel.handle, CL_KERNEL_PROGRAM, sizeof owner, &owner, nullptr));
        CHECK(owner == programs_[kernel.program].handle);
        // The application may have released it, and still reach it this way.
        if (!pick(3) && is_valid(kernel.program))
            describe_program(kernel.program);
        const cl_uint argument = pick(4);
        for (cl_uint name = CL_KERNEL_ARG_ADDRESS_QUALIFIER; name <= CL_KERNEL_ARG_NAME; name++)
            note("argument info", index, name, query([&](auto... out) {
                     return clGetKernelArgInfo(kernel.handle, argument, name, out...);
                 }));
        for (cl_uint name = CL_KERNEL_WORK_GROUP_SIZE; name <= CL_KERNEL_PRIVATE_MEM_SIZE; name++)
            if (driver() != "mock")
                note("group info", index, name, query([&](auto... out) {
                         return clGetKernelWorkGroupInfo(kernel.handle, devices_.ids[0], name, out...);
                     }));
        if (info(CL_KERNEL_FUNCTION_NAME)[0] == 'k' &&
            (!is_valid(kernel.program) || has_executable(kernel.program)) && !pick(3)) {
            const std::string references = info(CL_KERNEL_REFERENCE_COUNT);
            note("value", index, shim::run(kernel.handle));
            // A driver's own thread may hold the kernel a little longer than its run.
            wait_until([&] { return info(CL_KERNEL_REFERENCE_COUNT) == references; });
        }
    }

    void release_kernel(size_t index) {
        kernels_[index].references--;
        note("release kernel", index, clReleaseKernel(kernels_[index].handle));
    }

    std::mt19937 random_;
    Devices devices_;
    std::vector<Program> programs_;
    std::vector<Kernel> kernels_;
};

void check_same(const std::string &actual, const std::string &expected, const std::string &when) {
    const size_t at =
        std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end()).first - actual.begin();
    if (actual == expected)
        return;
    const size_t from = at < 600 ? 0 : at - 600;
    fail(__FILE__, __LINE__,
         when + ", the layer gave\n" + actual.substr(from, at - from + 100) + "\nand the driver alone\n" +
             expected.substr(from, at - from + 100));
}

void compare(int seeds, int steps, const Variables &variables = {}) {
    // OCLSHIM_TEST_SEEDS=N makes the test N times as long.
    seeds *= getenv("OCLSHIM_TEST_SEEDS") ? atoi(getenv("OCLSHIM_TEST_SEEDS")) : 1;
    const Strings command = step("random_calls", {std::to_string(seeds), std::to_string(steps)});
    const Run alone = without(command, variables), cold = with(command, variables),
              warm = with(command, variables);
    check_same(cold.out, alone.out, "cold");
    check_same(warm.out, alone.out, "warm");
    CHECK_HAS(alone.out, "value #");
    CHECK_HAS(alone.out, "link #");
    if (driver() != "oclgrind")
        CHECK(warm.from_source < alone.from_source &&
              warm.compiles + warm.links < alone.compiles + alone.links);
}

} // namespace

STEP(random_calls) {
    for (int seed = 1; seed <= std::stoi(args[0]); seed++) {
        std::cout << "seed " << seed << std::endl;
        // A cache for each, so that programs are first stored in many different circumstances.
        setenv("OCLSHIM_CACHE_DIR", ("cache-" + std::to_string(seed)).c_str(), 1);
        Sequence(seed).run(std::stoi(args[1]));
    }
}

// A build that NVIDIA's own cache answers has no log, so with that on it would differ from itself.
TEST(random_calls_get_the_same_answers, REAL_DRIVERS " pocl-two") {
    compare(1, 130, {{"CUDA_CACHE_DISABLE", "1"}});
}
TEST(many_random_calls_get_the_same_answers, "mock") { compare(40, 200); }
TEST(many_random_calls_on_two_devices_get_the_same_answers, "mock") {
    compare(40, 200, {{"MOCK_DEVICES", "Toy|Other"}});
}
