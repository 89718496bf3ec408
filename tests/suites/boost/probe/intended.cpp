// What docs/boost.md says is different.
#include "probe.hpp"

using compute::program;

SCENARIO(edited_header) {
    for (const char *value : {"1", "2"}) {
        write_file("v.h", std::string("#define V ") + value);
        SHOW("value",
             run(program::build_with_source(std::string("#include \"v.h\"\n") + K, context(), "-I .")));
    }
}

SCENARIO(loaded_program) {
    const auto get = [] { return program::build_with_source(K, context(), "-DV=1"); };
    get();
    program loaded = get();
    const cl_program before = loaded.get();
    size_t size = 0;
    clGetProgramInfo(before, CL_PROGRAM_SOURCE, 0, nullptr, &size);
    SHOW("the driver has the source", size > 1);
    SHOW("a kernel alone leads to the source", [&] {
        const compute::kernel kernel = get().create_kernel("k");
        return has(kernel.get_program().source(), "kernel");
    }());
    program in_use = get();
    const compute::kernel live = in_use.create_kernel("k");
    TRY("rebuild with a live kernel", in_use.build("-DV=2"));
    SHOW("that kernel", run(live));
    loaded.build("-DV=3");
    SHOW("the same cl_program", loaded.get() == before);
    SHOW("value", run(loaded));
}

SCENARIO(reports) {
    const program built = program::build_with_source(K, context(), "-DW -DV=1");
    SHOW("options", built.get_build_info<std::string>(CL_PROGRAM_BUILD_OPTIONS, context().get_device()));
    SHOW("references", program::create_with_source(K, context()).get_info<CL_PROGRAM_REFERENCE_COUNT>());
    write_file("first.cl", "// no final newline");
    write_file("second.cl", "\nnonsense\n");
    program broken =
        program::create_with_source_file(std::vector<std::string>{"first.cl", "second.cl"}, context());
    SHOW("a newline between files", has(broken.source(), "newline\n\n"));
    TRY("build", broken.build());
    SHOW("the log names the file", has(broken.build_log(), "second.cl:2"));
    write_file("wide.cl", std::string("\xFF\xFE/\0/\0", 6));
    TRY("UTF-16", program::create_with_source_file("wide.cl", context()));
    SHOW("null platform", !compute::platform(nullptr).name().empty());
}

SCENARIO(uniform_errors) {
    program caller =
        program::create_with_source("int g(void); kernel void k(global int *o) { o[0] = g(); }", context());
    caller.compile();
    TRY("unresolved symbol", program::link({caller}, context()));
    TRY("nothing to link", program::link({}, context()));
    TRY("unknown built-in kernel",
        program::create_with_builtin_kernels(context(), context().get_devices(), "x"));
    TRY("empty binary", program::create_with_binary(std::vector<unsigned char>(), context()));
    TRY("binary before a build", program::create_with_source(K, context()).binary());
}

SCENARIO(two_device_binary) {
    SHOW("binary", !program::build_with_source(K, context(), "-DV=1").binary().empty());
}

SCENARIO(dangling_option) {
    TRY("compile", program::create_with_source(K, context()).compile("-DV=1 -I"));
    TRY("link", program::link({program::create_with_source(K, context())}, context(), "-I"));
    try {
        program::build_with_source(K, context(), "-DV=1 -D");
    } catch (const compute::program_build_failure &error) {
        SHOW("build", error.error_code());
        SHOW("the log says why", has(error.build_log(), "-D"));
    }
}

SCENARIO(empty_extensions) {
    const std::vector<std::string> names = context().get_device().platform().extensions();
    SHOW("empty names", std::count(names.begin(), names.end(), ""));
}
