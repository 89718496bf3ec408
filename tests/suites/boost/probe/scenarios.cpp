// What must be the same with Boost's headers and with the overlay.
#include "probe.hpp"

#include <thread>

using compute::program;
using Strings = std::vector<std::string>;

SCENARIO(platform_queries) {
    const compute::device device = context().get_device();
    compute::platform platform = device.platform();
    SHOW("name", platform.name() + "/" + platform.get_info<CL_PLATFORM_NAME>());
    SHOW("vendor", platform.vendor() + "/" + platform.get_info<CL_PLATFORM_VENDOR>());
    SHOW("profile", platform.profile() + "/" + platform.get_info<CL_PLATFORM_PROFILE>());
    SHOW("version", platform.version() + "/" + platform.get_info<CL_PLATFORM_VERSION>());
    SHOW("extension text", platform.get_info<CL_PLATFORM_EXTENSIONS>());
    for (const std::string &name : platform.extensions())
        if (!name.empty())
            SHOW(name.c_str(), platform.supports_extension(name));
    SHOW("part of an extension", platform.supports_extension("cl_khr"));
    SHOW("timer", platform.get_info<CL_PLATFORM_HOST_TIMER_RESOLUTION>());
    SHOW("unknown query", platform.get_info<std::string>(0x7777));
    SHOW("value too small", platform.get_info<char>(CL_PLATFORM_NAME));
    for (const int major : {-1, 1, 2, 3, 4})
        SHOW("at least", platform.check_version(major, 0) + platform.check_version(major, 3));
    for (const cl_device_type type : {CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR})
        SHOW("devices of a type", platform.device_count(type) * 10 + platform.devices(type).size());
    SHOW("all devices", platform.devices() == context().get_devices());
    SHOW("a function", platform.get_extension_function_address("clIcdGetPlatformIDsKHR") != nullptr);
    SHOW("no function", platform.get_extension_function_address("clNoSuchThing") != nullptr);
    compute::platform copy(nullptr);
    SHOW("unequal", copy != platform);
    copy = platform;
    SHOW("equal", copy == compute::system::platforms()[0] && copy.id() == platform.id());
    TRY("unload", platform.unload_compiler());
}

SCENARIO(ownership) {
    program empty;
    SHOW("empty", empty.get() == nullptr && empty == program(nullptr));
    SHOW("empty source", empty.source());
    TRY("empty build", empty.build());
    TRY("no context", program::create_with_source(K, compute::context()));

    const char *text = K;
    const cl_program raw = clCreateProgramWithSource(context(), 1, &text, nullptr, nullptr);
    const auto references = [&] {
        cl_uint count = 0;
        clGetProgramInfo(raw, CL_PROGRAM_REFERENCE_COUNT, sizeof count, &count, nullptr);
        return count;
    };
    {
        program first(raw), second = first, &alias = first;
        const cl_uint with_two = references();
        program third(std::move(second));
        SHOW("moved", second.get() == nullptr && third == first && third != second);
        first = alias;
        second = first;
        SHOW("a copy adds", references() - with_two);
        second = program();
        first.build("-DV=2");
        SHOW("a copy sees the build", third.get_info<CL_PROGRAM_KERNEL_NAMES>());
        SHOW("the same pointer", first.get() == raw && static_cast<cl_program>(third) == raw);
        SHOW("reinterpreted",
             *reinterpret_cast<cl_program *>(&third) == raw && &third.get() == (void *)&third);
    }
    SHOW("references left", references());
    clRetainProgram(raw);
    TRY("taken", program(raw, false));
    {
        program filled;
        clRetainProgram(raw);
        filled.get() = raw;
        SHOW("stored through get", filled.source());
        const program copy = filled;
        filled = program();
        SHOW("its copy", copy.source());
    }
    SHOW("references at the end", references());
    // Last, since a driver may hold a kernel for a while after it has run.
    SHOW("value", run(program(raw, false)));
}

SCENARIO(cached_queries) {
    const std::string text = std::string("#warning mind the gap\n") + K;
    const compute::device device = context().get_device();
    const program built = program::build_with_source(text, context(), "-D V=5");
    SHOW("value", run(built));
    SHOW("source", built.source() == text && built.get_info<CL_PROGRAM_SOURCE>() == text);
    SHOW("warning", has(built.build_log(), "mind the gap"));
    SHOW("raw log", has(built.get_build_info<std::string>(CL_PROGRAM_BUILD_LOG, device), "mind the gap"));
    SHOW("status", built.get_build_info<cl_build_status>(CL_PROGRAM_BUILD_STATUS, device));
    SHOW("context",
         built.get_context() == context() && built.get_info<CL_PROGRAM_CONTEXT>() == context().get());
    SHOW("devices", built.get_devices() == context().get_devices());
    SHOW("device count",
         built.get_info<CL_PROGRAM_NUM_DEVICES>() * built.get_info<CL_PROGRAM_DEVICES>().size());
    SHOW("kernels", built.get_info<CL_PROGRAM_KERNEL_NAMES>());
    SHOW("kernel count", built.get_info<CL_PROGRAM_NUM_KERNELS>());
    SHOW("unknown query", built.get_info<int>(0x7777));
    SHOW("value too small", built.get_info<char>(CL_PROGRAM_NUM_DEVICES));
    TRY("unknown kernel", built.create_kernel("nothing"));
    SHOW("through a kernel", built.create_kernel("k").get_program().source() == text);
    SHOW("one of its own", program::build_with_source(text, context(), "-D V=5") != built);
    SHOW("kernel from source",
         run(compute::kernel::create_with_source("#define V 6\n" + text, "k", context())));
}

SCENARIO(rebuilding) {
    program built = program::build_with_source(K, context(), "-DV=1");
    const program other = program::build_with_source(K, context(), "-DV=1");
    const std::vector<program> copies(3, built);
    built.build("-DV=2");
    SHOW("rebuilt", built.source() + built.build_log());
    SHOW("equal", copies[0] == built && copies[1].get() == built.get());
    std::vector<std::thread> threads;
    for (int count = 0; count < 4; count++)
        threads.emplace_back([&] { program(copies[2]).get(); });
    for (std::thread &thread : threads)
        thread.join();
    built = program();
    SHOW("an earlier copy", run(copies[2]));
    SHOW("another request", run(other));
}

SCENARIO(sources) {
    write_file("v.cl", "#define V 7\n");
    write_file("é k.cl", K);
    write_file("marked.cl", "\xEF\xBB\xBF// \xE9\r\nkernel void k(global int *o) { o[0] = V; }\r\n");
    const auto value = [](program made) {
        made.build();
        return made.source() + std::to_string(run(made));
    };
    SHOW("strings", value(program::create_with_source(Strings{"#define V ", "", "7\n", K}, context())));
    SHOW("files", value(program::create_with_source_file(Strings{"v.cl", "é k.cl"}, context())));
    SHOW("file", program::create_with_source_file("marked.cl", context()).source());
    SHOW("built file", run(program::build_with_source_file("marked.cl", context(), "-DV=8")));
    SHOW("cut at a NUL", program::create_with_source(std::string("// a\0b", 6), context()).source());
    TRY("no strings", program::create_with_source(Strings(), context()));
    TRY("no files", program::create_with_source_file(Strings(), context()));
    for (const char *path : {"missing.cl", "", "."}) {
        TRY("bad file", program::create_with_source_file(path, context()));
        TRY("bad second file", program::create_with_source_file(Strings{"v.cl", path}, context()));
        TRY("bad file to build", program::build_with_source_file(path, context()));
    }
}

SCENARIO(failures) {
    program broken = program::create_with_source(K, context());
    try {
        broken.build("-DV=nonsense");
    } catch (const compute::program_build_failure &error) {
        SHOW("code", error.error_code());
        SHOW("log", has(error.build_log(), "nonsense") && error.build_log() == broken.build_log());
        SHOW("what", error.what());
    }
    SHOW("source", broken.source());
    SHOW("status", broken.get_build_info<cl_build_status>(CL_PROGRAM_BUILD_STATUS, context().get_device()));
    TRY("kernel", broken.create_kernel("k"));
    try {
        program::build_with_source(K, context(), "-DV=nonsense");
    } catch (const compute::program_build_failure &error) {
        SHOW("one call", has(error.build_log(), "nonsense"));
    }
    TRY("compile", program::create_with_source(K, context()).compile("-DV=nonsense"));
}

SCENARIO(unknown_option) {
    TRY("unknown option", program::build_with_source(K, context(), "-DV=1 -cl-bogus"));
}

SCENARIO(binaries) {
    const program built = program::build_with_source(K, context(), "-DV=9");
    const std::vector<unsigned char> binary = built.binary();
    SHOW("size", built.get_info<CL_PROGRAM_BINARY_SIZES>().at(0) == binary.size());
    write_file("k.bin", std::string(binary.begin(), binary.end()));
    for (program loaded : {program::create_with_binary(binary, context()),
                           program::create_with_binary(binary.data(), binary.size(), context()),
                           program::create_with_binary_file("k.bin", context())}) {
        loaded.build();
        SHOW("loaded", run(loaded));
        SHOW("its source", loaded.source().c_str());
    }
}

SCENARIO(linking) {
    program caller = program::create_with_source(std::string("#include \"v.h\"\n") + K, context());
    caller.compile("-DW=4", {{"v.h", program::create_with_source("#define V (W + 6)\n", context())}});
    SHOW("linked", run(program::link({caller}, context())));
    const program library = program::link({caller}, context(), "-create-library");
    SHOW("type", library.get_build_info<cl_uint>(CL_PROGRAM_BINARY_TYPE, context().get_device()));
}

// Needs k.spv.
SCENARIO(il) {
    program from_file = program::create_with_il_file("k.spv", context());
    const std::vector<unsigned char> il = from_file.il_binary();
    SHOW("IL", il.size() + from_file.get_info<CL_PROGRAM_IL>().size());
    for (program made : {from_file, program::create_with_il(il, context()),
                         program::create_with_il(il.data(), il.size(), context())}) {
        made.build();
        SHOW("value", run(made));
    }
    TRY("missing", program::create_with_il_file("missing.spv", context()));
}

SCENARIO(built_in) {
    const std::vector<compute::device> devices = context().get_devices();
    SHOW("known",
         program::create_with_builtin_kernels(context(), devices, "pocl.add.i8").get_devices() == devices);
    TRY("unknown", program::create_with_builtin_kernels(context(), devices, "nothing"));
}

static program global;

SCENARIO(global_at_exit) {
    global = program::build_with_source(K, context(), "-DV=11");
    SHOW("value", run(global));
}
