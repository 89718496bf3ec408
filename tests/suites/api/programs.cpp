// Making, building, compiling and linking programs, and what can be asked of them.
#include "steps.hpp"

TEST(source_gives_back_what_it_was_given, "none") {
    const auto named = source(std::string("abc\0\0", 5), "letters.cl");
    CHECK_EQ(bytes(oclshim_source_bytes, named), "abc");
    CHECK_EQ(text(oclshim_source_name, named), "letters.cl");
    CHECK_EQ(value<uint32_t>(oclshim_source_kind, named), OCLSHIM_SOURCE_TEXT);
    // BLAKE3 of "abc" starts 64 37 b3 ac 38 46 51 33.
    CHECK_EQ(value<uint64_t>(oclshim_source_hash, named), 0x33514638acb33764u);
    OK(oclshim_source_retain(named));
    OK(oclshim_source_release(named));
    OK(oclshim_source_release(named));
    FAILS(oclshim_source_release(named), OCLSHIM_ERROR_INVALID_HANDLE, "released");

    const std::string raw("\r\n\0\x1a\0", 5);
    write_file("raw", raw);
    const auto binary = value<oclshim_source>(oclshim_source_create_from_file, OCLSHIM_SOURCE_BINARY, "raw");
    CHECK_EQ(bytes(oclshim_source_bytes, binary), raw);
    CHECK_EQ(value<uint32_t>(oclshim_source_kind, binary), OCLSHIM_SOURCE_BINARY);
    CHECK_EQ(text(oclshim_source_name, source("")), "");
}

TEST(program_step_by_step, REAL_DRIVERS " mock") {
    const auto owner = context();
    const auto device = devices_of(owner).at(0);
    const std::string other = "kernel void other(global int *o) { o[0] = V + 1; }\n";
    const char *strings[] = {"kernel void k(glo_ignored", "bal int *o) { o[0] = V; }\n", other.c_str()};
    const size_t sizes[] = {17, 0, other.size() + 1};
    const auto program =
        value<oclshim_program>(oclshim_program_create_from_strings, owner, strings, sizes, 3);
    const auto native = value<cl_program>(oclshim_program_native, program);
    cl_kernel kernel;
    size_t needed;
    CHECK_EQ(state_of(program), OCLSHIM_BUILD_NONE);
    FAILS(oclshim_program_create_kernel(program, "k", &kernel), CL_INVALID_PROGRAM_EXECUTABLE,
          "not been built");
    FAILS(oclshim_program_write(program, nullptr, 0, &needed), CL_INVALID_PROGRAM_EXECUTABLE,
          "not been built");

    built(program, "-w  -DV=5");
    CHECK_EQ(state_of(program, device), OCLSHIM_BUILD_SUCCESS);
    CHECK_EQ(origin(program), OCLSHIM_ORIGIN_CALLER);
    CHECK_EQ(text(oclshim_program_text, program), K + other);
    CHECK_EQ(text(oclshim_program_flags, program), "-D V=5 -w");
    CHECK_EQ(bytes(oclshim_program_il, program), "");
    CHECK(oclshim_context_equal(value<oclshim_context>(oclshim_program_context, program), owner));
    CHECK(oclshim_device_equal(items<oclshim_device>(oclshim_program_devices, program).at(0), device));
    CHECK_EQ(as<size_t>(bytes(oclshim_program_info, program, CL_PROGRAM_NUM_KERNELS)), 2);
    CHECK_HAS(text(oclshim_program_build_info, program, device, CL_PROGRAM_BUILD_OPTIONS), "-DV=5");
    const std::string names = text(oclshim_program_kernel_names, program);
    CHECK(names == "k;other" || names == "other;k");
    FAILS(oclshim_program_create_kernel(program, "K", &kernel), CL_INVALID_KERNEL_NAME, "it has `" + names);
    FAILS(oclshim_program_info(program, CL_PROGRAM_BINARIES, nullptr, 0, &needed),
          OCLSHIM_ERROR_INVALID_ARGUMENT, "oclshim_program_binary");

    const auto kernels = items<cl_kernel>(oclshim_program_create_kernels, program);
    CHECK_EQ(run(kernels.at(0)) * run(kernels.at(1)), 5 * 6);
    if (!driver_is("oclgrind nvidia amd-gpu"))
        FAILS(oclshim_program_build(program, nullptr, 0, "-DV=7"), CL_INVALID_OPERATION,
              "Release the program's");
    CHECK_EQ(text(oclshim_program_flags, program), "-D V=5 -w");
    for (const cl_kernel made : kernels)
        OK(clReleaseKernel(made));

    OK(oclshim_platform_unload_compiler(first_platform()));
    // rusticl's queue lets go of a kernel a moment after it has finished.
    wait_until([&] { return oclshim_program_build(program, nullptr, 0, "-DV=7") != CL_INVALID_OPERATION; });
    CHECK_EQ(run(program), 7);
    CHECK_EQ(value<cl_program>(oclshim_program_native, program), native);
}

TEST(program_in_one_call_is_shared_unless_asked, "mock") {
    mock::keep_journal();
    const auto owner = context();
    const auto shared = get(owner, K, "-DV=1");
    CHECK_EQ(origin(shared), OCLSHIM_ORIGIN_BUILT);
    CHECK_EQ(value<uint32_t>(oclshim_program_bypass_reason, shared), OCLSHIM_BYPASS_NONE);
    CHECK_EQ(text(oclshim_program_bypass_message, shared), "");
    CHECK(oclshim_program_equal(get(owner, K, " -D V "), shared));
    FAILS(oclshim_program_build(shared, nullptr, 0, "-DV=2"), OCLSHIM_ERROR_NOT_REBUILDABLE, "UNSHARED");

    const auto own = get(owner, K, "-DV=1", OCLSHIM_PROGRAM_UNSHARED);
    CHECK(!oclshim_program_equal(own, shared));
    CHECK_EQ(mock::source_builds(), 1);
    CHECK_EQ(run(built(own, "-DV=2")), 2);
    CHECK_EQ(run(shared), 1);

    OK(oclshim_program_forget(shared, OCLSHIM_FORGET_EVERYWHERE));
    CHECK_EQ(origin(get(owner, K, "-DV=1")), OCLSHIM_ORIGIN_BUILT);
    const auto fresh = get(owner, K, "-DV=1", OCLSHIM_PROGRAM_BYPASS_CACHE);
    CHECK_EQ(value<uint32_t>(oclshim_program_bypass_reason, fresh), OCLSHIM_BYPASS_REQUESTED);
    CHECK_EQ(mock::source_builds(), 4);
}

TEST(program_from_raw_binaries, QUICK_DRIVERS " mock") {
    const auto owner = context();
    const std::string raw = bytes(oclshim_program_binary, get(owner, K, "-DV=8"), ANY_DEVICE);
    const void *start = raw.data();
    size_t size = raw.size();
    oclshim_status status = -1;
    auto program = value<oclshim_program>(oclshim_program_create_from_binaries, owner, nullptr, &start, &size,
                                          1, &status);
    OK(status);
    if (oclshim_program_binary(program, ANY_DEVICE, nullptr, 0, &size) == OCLSHIM_OK)
        CHECK(size > 0);
    else
        CHECK_HAS(oclshim_last_error(), "has not been built");
    CHECK_EQ(run(built(program)), 8);
    CHECK_EQ(text(oclshim_program_text, program), "");
    CHECK_EQ(run(read_back(owner, bytes(oclshim_program_write, program), nullptr)), 8);

    write_file("k.bin", raw);
    CHECK_EQ(run(built(value<oclshim_program>(oclshim_program_create_from_binary_file, owner, "k.bin"))), 8);
    const auto as_source = source(raw, nullptr, OCLSHIM_SOURCE_BINARY);
    CHECK_EQ(run(value<oclshim_program>(oclshim_program_get, owner, as_source, nullptr, nullptr)), 8);

    const std::string blob = bytes(oclshim_program_write, program);
    const std::pair<std::string, const char *> wrong[] = {
        {"", "empty"}, {blob, "oclshim_program_read"}, {K, ""}};
    for (const auto &[junk, why] : wrong) {
        // NVIDIA's binaries are text, and any text is accepted until it is built.
        if (junk == K && driver() == "nvidia")
            continue;
        start = junk.data(), size = junk.size();
        FAILS(oclshim_program_create_from_binaries(owner, nullptr, &start, &size, 1, &status, &program),
              CL_INVALID_BINARY, why);
        CHECK_EQ(status, CL_INVALID_BINARY);
    }
}

TEST(program_from_spir, REAL_DRIVERS) {
    const auto owner = context();
    const std::string bitcode = read_file(helper("il.spir"));
    const auto spir = source(bitcode, "k.spir", OCLSHIM_SOURCE_SPIR);
    oclshim_program program;
    if (!driver_is("pocl oclgrind intel intel-gpu"))
        return FAILS(oclshim_program_get(owner, spir, nullptr, nullptr, &program), OCLSHIM_ERROR_UNSUPPORTED,
                     "does not take SPIR");
    OK(oclshim_program_get(owner, spir, nullptr, nullptr, &program));
    CHECK_EQ(run(program), 42);
    CHECK_EQ(text(oclshim_program_flags, program), "-x spir -spir-std=1.2");
    CHECK_EQ(run(built(value<oclshim_program>(oclshim_program_create, owner, spir))), 42);
    const auto read = read_back(owner, bytes(oclshim_program_write, program), nullptr);
    CHECK_EQ(run(read), 42);
    CHECK(bytes(oclshim_program_il, read) == bitcode);
    CHECK_EQ(text(oclshim_program_binary_flags, read), "");
    CHECK_EQ(text(oclshim_source_name, value<oclshim_source>(oclshim_program_source, read)), "k.spir");
}

TEST(program_from_spirv, REAL_DRIVERS) {
    const auto owner = context();
    const std::string module = read_file(helper("il.spv"));
    oclshim_program program;
    const oclshim_status status =
        oclshim_program_create_from_il(owner, module.data(), module.size(), &program);
    const bool must_work = driver_is("pocl7 intel intel-gpu");
    if (!must_work && status != OCLSHIM_OK)
        return FAILS(status, OCLSHIM_ERROR_UNSUPPORTED, "does not take SPIR-V");
    OK(status);
    CHECK_EQ(run(built(program)), 42);
    const auto spirv = source(module, nullptr, OCLSHIM_SOURCE_SPIRV);
    CHECK_EQ(run(value<oclshim_program>(oclshim_program_get, owner, spirv, nullptr, nullptr)), 42);
    const auto read = read_back(owner, bytes(oclshim_program_write, program), nullptr);
    CHECK_EQ(run(read), 42);
    CHECK(bytes(oclshim_program_il, read) == module);
    CHECK(bytes(oclshim_program_info, read, CL_PROGRAM_IL) == module);

    // Intel's runtime ends the process on a module that is cut short.
    for (size_t size = module.find("\x0f\0\4\0", 0, 4) + 4; size < module.size(); size++)
        FAILS(oclshim_program_create_from_il(owner, module.data(), size, &program),
              OCLSHIM_ERROR_INVALID_SOURCE, "");
}

TEST(program_of_built_in_kernels_runs, "mock") {
    const auto program = value<oclshim_program>(oclshim_program_create_from_builtin_kernels, context(),
                                                nullptr, 0, "mock.two; mock.one;");
    CHECK_EQ(text(oclshim_program_kernel_names, program), "mock.two;mock.one");
    CHECK_EQ(run(program, "mock.one"), 1);
    CHECK_EQ(run(program, "mock.two"), 2);
}

TEST(program_of_unknown_built_in_kernels_is_refused, REAL_DRIVERS " mock") {
    const auto owner = context();
    oclshim_program program;
    for (const std::string names : {"mock", "", ";"})
        FAILS(oclshim_program_create_from_builtin_kernels(owner, nullptr, 0, names.c_str(), &program),
              CL_INVALID_VALUE, "no built-in kernel `" + names + "`");
}

TEST(program_with_no_kernels_has_none, QUICK_DRIVERS) {
    const auto owner = context();
    const auto read = read_back(owner, bytes(oclshim_program_write, built(created(owner, ""))), nullptr);
    CHECK_EQ(text(oclshim_program_kernel_names, read), "");
    CHECK(items<cl_kernel>(oclshim_program_create_kernels, read).empty());
}

// Intel's CPU runtime calls such a program built. It and AMD's driver crash if asked for its kernels.
TEST(program_adopted_as_a_binary_has_kernels_only_once_built, "intel pocl amd-gpu") {
    const auto owner = context();
    const std::string raw = bytes(oclshim_program_binary, get(owner, K, "-DV=8"), ANY_DEVICE);
    const auto device = value<cl_device_id>(oclshim_device_native, devices_of(owner).at(0));
    const auto *start = reinterpret_cast<const unsigned char *>(raw.data());
    const size_t size = raw.size();
    const cl_program native = clCreateProgramWithBinary(value<cl_context>(oclshim_context_native, owner), 1,
                                                        &device, &size, &start, nullptr, nullptr);
    const auto program = value<oclshim_program>(oclshim_program_adopt, native, OCLSHIM_ADOPT_TAKE);
    size_t count;
    CHECK_EQ(oclshim_program_create_kernels(program, nullptr, 0, &count), CL_INVALID_PROGRAM_EXECUTABLE);
    OK(clBuildProgram(native, 0, nullptr, "", nullptr, nullptr));
    CHECK_EQ(run(program), 8);
}

TEST(program_adopted_from_opencl, QUICK_DRIVERS " mock") {
    const auto owner = context();
    const char *content = K.c_str();
    const cl_program native = clCreateProgramWithSource(value<cl_context>(oclshim_context_native, owner), 1,
                                                        &content, nullptr, nullptr);
    OK(clBuildProgram(native, 0, nullptr, "-DV=6", nullptr, nullptr));
    oclshim_program found;
    FAILS(oclshim_program_find(owner, native, &found), OCLSHIM_ERROR_NOT_FOUND, "no program");

    const auto program = value<oclshim_program>(oclshim_program_adopt, native, OCLSHIM_ADOPT_TAKE);
    CHECK(oclshim_program_equal(value<oclshim_program>(oclshim_program_find, owner, native), program));
    CHECK(oclshim_program_equal(value<oclshim_program>(oclshim_program_find, oclshim_context{}, native),
                                program));
    FAILS(oclshim_program_find(context(), native, &found), OCLSHIM_ERROR_NOT_FOUND, "no program");
    CHECK(oclshim_context_equal(value<oclshim_context>(oclshim_program_context, program), owner));
    CHECK_EQ(text(oclshim_program_text, program), K);
    CHECK_EQ(run(read_back(owner, bytes(oclshim_program_write, program), "-D V=6")), 6);
}

TEST(program_references_are_counted, "mock") {
    mock::keep_journal();
    const auto program = built(created(context(), K), "-DV=1");
    const auto native = value<cl_program>(oclshim_program_native, program);
    CHECK(oclshim_program_equal(value<oclshim_program>(oclshim_program_adopt, native, OCLSHIM_ADOPT_RETAIN),
                                program));
    OK(clRetainProgram(native));
    CHECK(oclshim_program_equal(value<oclshim_program>(oclshim_program_adopt, native, OCLSHIM_ADOPT_TAKE),
                                program));
    OK(oclshim_program_retain(program));

    // A build behind our back is noticed.
    OK(clBuildProgram(native, 0, nullptr, "-DV=2", nullptr, nullptr));
    CHECK_EQ(text(oclshim_program_flags, program), "-D V=2");

    cl_kernel kernel;
    size_t needed;
    OK(oclshim_program_create_kernels(program, nullptr, 0, &needed));
    FAILS(oclshim_program_create_kernels(program, &kernel, 0, &needed), OCLSHIM_ERROR_BUFFER_TOO_SMALL, "");
    CHECK_EQ(mock::live("kernel"), 0);
    for (int references = 4; references > 0; references--) {
        CHECK_EQ(mock::live("program"), 1);
        OK(oclshim_program_release(program));
    }
    CHECK_EQ(mock::live("program"), 0);
    oclshim_program found;
    FAILS(oclshim_program_find({}, native, &found), OCLSHIM_ERROR_NOT_FOUND, "");
}

TEST(link_uses_the_header_given_each_time, QUICK_DRIVERS " mock") {
    const auto owner = context();
    for (const int wanted : {5, 6, 5}) {
        const auto header = source("#define V " + std::to_string(wanted) + "\n", "v.h");
        CHECK_EQ(run(linked(owner, {compiled(created(owner, "#include \"v.h\"\n" + K), nullptr, {header})})),
                 wanted);
    }
}

// Mesa 22 fails to link most pairs of objects, whoever asks.
TEST(link_objects_and_libraries_also_after_a_read, "pocl oclgrind intel nvidia mock " GPU_DRIVERS) {
    const auto owner = context();
    const auto caller = compiled(created(owner, CALLER));
    const auto library = linked(owner, {compiled(created(owner, CALLEE), "-DV=9")}, "-create-library");
    CHECK_EQ(as<cl_uint>(bytes(oclshim_program_build_info, library, ANY_DEVICE, CL_PROGRAM_BINARY_TYPE)),
             CL_PROGRAM_BINARY_TYPE_LIBRARY);
    const auto whole =
        linked(owner, {read_back(owner, bytes(oclshim_program_write, caller), nullptr),
                       read_back(owner, bytes(oclshim_program_write, library), "-create-library")});
    CHECK_EQ(run(whole), 9);
    CHECK_EQ(value<oclshim_source>(oclshim_program_source, whole).id, 0);
    CHECK_EQ(run(read_back(owner, bytes(oclshim_program_write, whole), nullptr)), 9);
}

TEST(link_a_hundred_times, "oclgrind mock") {
    mock::keep_journal();
    const auto owner = context();
    for (int round = 0; round < 100; round++) {
        const auto object = compiled(created(owner, K), "-DV=1");
        const auto program = linked(owner, {object});
        OK(oclshim_program_release(object));
        CHECK_EQ(run(program), 1);
        OK(oclshim_program_release(program));
    }
    CHECK_EQ(mock::live("program"), 0);
}

// Each of these crashes some driver.
TEST(link_and_kernels_in_the_wrong_state_give_a_status, QUICK_DRIVERS " mock") {
    const auto owner = context();
    const auto object = created(owner, K);
    CHECK_EQ(text(oclshim_program_build_log, object, ANY_DEVICE), "");
    compiled(object, "-DV=1");
    cl_kernel kernel;
    size_t needed;
    const int unlinked = CL_INVALID_PROGRAM_EXECUTABLE;
    if (driver() != "oclgrind") // It runs objects.
        FAILS(oclshim_program_create_kernel(object, "k", &kernel), unlinked,
              "a compiled object; link it first");
    if (driver_is("intel amd-gpu")) {
        FAILS(oclshim_program_create_kernels(object, nullptr, 0, &needed), unlinked, "link it first");
        FAILS(oclshim_program_kernel_names(object, nullptr, 0, &needed), unlinked, "link it first");
    }
    const oclshim_program twice[] = {object, object};
    oclshim_program program;
    FAILS(oclshim_program_link(owner, nullptr, 0, "", twice, 2, &program), OCLSHIM_ERROR_INVALID_ARGUMENT,
          "programs 0 and 1 are the same");

    // Some drivers need no build after a binary.
    const std::string raw = bytes(oclshim_program_binary, linked(owner, {object}), ANY_DEVICE);
    const auto unbuilt = created(owner, raw, nullptr, OCLSHIM_SOURCE_BINARY);
    if (const oclshim_status status = oclshim_program_kernel_names(unbuilt, nullptr, 0, &needed))
        FAILS(status, unlinked, "built");
    OK(clBuildProgram(value<cl_program>(oclshim_program_native, unbuilt), 0, nullptr, nullptr, nullptr,
                      nullptr));
    CHECK_EQ(run(unbuilt), 1);
}

TEST(link_refuses_wrong_inputs, "mock") {
    const auto owner = context();
    const oclshim_program inputs[] = {compiled(created(owner, CALLER)), created(owner, CALLEE)};
    oclshim_program program;
    FAILS(oclshim_program_link(owner, nullptr, 0, "", inputs, 2, &program), CL_INVALID_OPERATION,
          "program 1 has not been compiled");
    FAILS(oclshim_program_link(context(), nullptr, 0, "", inputs, 1, &program), CL_INVALID_CONTEXT,
          "program 0");
    const auto nameless = source("#define V 1\n");
    FAILS(oclshim_program_compile(inputs[1], nullptr, 0, "", &nameless, 1), OCLSHIM_ERROR_INVALID_ARGUMENT,
          "header 0 must be a text source with a name");
}

TEST(several_devices_each_get_their_binary, "pocl-two mock") {
    mock::set("MOCK_DEVICES", "One|Two");
    const auto both = context();
    const auto devices = devices_of(both);
    const auto program = built(created(both, K), "-DV=3");
    const auto read = read_back(both, bytes(oclshim_program_write, program), "-DV=3");
    CHECK_EQ(run(read, "k", devices.at(0)) + run(read, "k", devices.at(1)), 6);

    const std::string first = bytes(oclshim_program_binary, program, devices[0]),
                      second = bytes(oclshim_program_binary, program, devices[1]);
    const oclshim_device reversed[] = {devices[1], devices[0]};
    const void *binaries[] = {second.data(), first.data()};
    size_t sizes[] = {second.size(), first.size()};
    oclshim_status statuses[2];
    oclshim_program made;
    OK(oclshim_program_create_from_binaries(both, reversed, binaries, sizes, 2, statuses, &made));
    CHECK_EQ(run(built(made), "k", devices[0]) + run(made, "k", devices[1]), 6);
    CHECK(bytes(oclshim_program_binary, made, devices[0]) != bytes(oclshim_program_binary, made, devices[1]));
    CHECK_EQ(run(read_back(both, bytes(oclshim_program_write, made), nullptr), "k", devices[1]), 3);

    binaries[1] = second.data(), sizes[1] = second.size();
    FAILS(oclshim_program_create_from_binaries(both, reversed, binaries, sizes, 2, statuses, &made),
          CL_INVALID_BINARY, "");
    CHECK_EQ(statuses[0], CL_SUCCESS);
    CHECK_EQ(statuses[1], CL_INVALID_BINARY);
    FAILS(oclshim_program_create_from_binaries(both, nullptr, binaries, sizes, 1, statuses, &made),
          OCLSHIM_ERROR_INVALID_ARGUMENT, "one binary for each device");
}

TEST(several_devices_second_only, "pocl-two mock") {
    mock::set("MOCK_DEVICES", "One|Two");
    const auto both = context();
    const auto devices = devices_of(both);
    const auto program = created(both, K);
    OK(oclshim_program_build(program, &devices.at(1), 1, "-DV=2"));
    CHECK_EQ(state_of(program, devices[0]), OCLSHIM_BUILD_NONE);
    CHECK_EQ(state_of(program, devices[1]), OCLSHIM_BUILD_SUCCESS);
    CHECK_EQ(bytes(oclshim_program_binary, program, devices[0]), "");
    const auto only_second = value<oclshim_context>(oclshim_context_create, &devices[1], 1);
    const std::string raw = bytes(oclshim_program_binary, program, devices[1]);
    CHECK_EQ(run(built(created(only_second, raw, nullptr, OCLSHIM_SOURCE_BINARY))), 2);

    const std::string blob = bytes(oclshim_program_write, program);
    const auto read = read_back(both, blob, "-DV=2");
    CHECK_EQ(items<oclshim_device>(oclshim_program_devices, read).size(), 1);
    CHECK_EQ(run(read, "k", devices[1]), 2);
    CHECK_EQ(text(oclshim_program_opencv_prefix, program),
             text(oclshim_context_opencv_prefix, only_second, "-DV=2"));
    const oclshim_program_options options = {sizeof options, devices.data(), 2, 0};
    oclshim_program refused;
    FAILS(oclshim_program_read(both, blob.data(), blob.size(), "-DV=2", &options, &refused),
          OCLSHIM_ERROR_DEVICE_MISMATCH, "not for `" + text(oclshim_device_name, devices[0]));
    FAILS(oclshim_program_build(created(only_second, K), &devices[0], 1, ""), CL_INVALID_DEVICE, "device 0");
}

TEST(several_devices_built_one_after_another, "mock") {
    mock::set("MOCK_DEVICES", "One|Two");
    const auto both = context();
    const auto devices = devices_of(both);
    const auto program = created(both, K);
    for (const auto &device : devices)
        OK(oclshim_program_build(program, &device, 1, "-DV=2"));
    CHECK_EQ(state_of(program, devices[0]), OCLSHIM_BUILD_SUCCESS);
    const auto read = read_back(both, bytes(oclshim_program_write, program), "-DV=2");
    CHECK_EQ(run(read, "k", devices[0]) + run(read, "k", devices[1]), 4);

    // A blob has one set of flags, so it must not take the binary that has the old ones.
    OK(oclshim_program_build(program, &devices[1], 1, "-DV=3"));
    CHECK_EQ(state_of(read_back(both, bytes(oclshim_program_write, program), "-DV=3"), devices[0]),
             OCLSHIM_BUILD_NONE);
}

TEST(several_devices_with_one_name, "mock") {
    mock::set("MOCK_DEVICES", "Twin|Twin");
    const auto both = context();
    for (const auto &device : devices_of(both)) {
        const oclshim_program_options options = {sizeof options, &device, 1, 0};
        const auto program = value<oclshim_program>(oclshim_program_get, both, source(K), "-DV=5", &options);
        CHECK_EQ(state_of(program, device), OCLSHIM_BUILD_SUCCESS);
        CHECK_EQ(run(program, "k", device), 5);
    }
}
