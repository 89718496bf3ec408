// What tells one program from another, and what does not.
#include "cache.hpp"

TEST(key_holds_source_and_flags, "rusticl " GPU_DRIVERS) {
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    CHECK_EQ(ask(K, "-DV=2"), "2 built");
    CHECK_EQ(ask("#define W 3\n" + K, "-DV=W"), "3 built");
    CHECK_EQ(ask("#define W 4\n" + K, "-DV=W"), "4 built");
    CHECK_EQ(ask(K, "-DV=5 -DV=6"), "6 built");
    CHECK_EQ(ask(K, "-DV=6 -DV=5"), "5 built");
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 disk");
    CHECK_EQ(entries().size(), 6);
}

TEST(key_ignores_spelling_and_names, "rusticl " GPU_DRIVERS) {
    CHECK_EQ(ask(K, "-DV=W -DW"), "1 built");
    for (const char *flags : {"-D W=1 -D V=W", "  -DW=1\t-DV=W\r\n"}) {
        CHECK_EQ(ask(K, flags), "1 shared");
        CHECK_EQ(ask_afresh(K, flags), "1 disk");
    }
    const auto named = source(K, "other.cl");
    CHECK_EQ(
        account(value<oclshim_program>(oclshim_program_get, usual_context(), named, "-DW -DV=W", nullptr)),
        "1 disk");

    const auto plain = source(define_v(2) + K);
    CHECK_EQ(account(value<oclshim_program>(oclshim_program_get, usual_context(), plain, nullptr, nullptr)),
             "2 built");
    CHECK_EQ(ask_afresh(define_v(2) + K, " \n"), "2 disk");
}

TEST(key_holds_the_drivers_identity, "mock") {
    mock::keep_journal();
    CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"MOCK_DRIVER_VERSION", "7.1"}}), "1 built");
    const Variables others = {{"MOCK_DRIVER_VERSION", "7.2"},  {"MOCK_VENDOR", "Other Works"},
                              {"MOCK_PLATFORM_NAME", "Other"}, {"MOCK_PLATFORM_VERSION", "2.1"},
                              {"MOCK_DEVICES", "Other"},       {"MOCK_ADDRESS_BITS", "32"}};
    for (const auto &[name, other] : others) {
        Variables variables = {{"MOCK_DRIVER_VERSION", "7.1"}};
        variables[name] = other;
        CHECK_EQ(name + ask_elsewhere(K, "-DV=1", variables), name + "1 built");
    }
    CHECK_EQ(mock::binaries_received(), 0);
    CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"MOCK_DRIVER_VERSION", "7.1"}}), "1 disk");
}

TEST(key_tells_address_bits_apart, "mock") {
    mock::set("MOCK_DEVICES", "Toy|Toy");
    mock::set("MOCK_ADDRESS_BITS", "32|64");
    const auto devices = items<oclshim_device>(oclshim_context_devices, usual_context());
    for (const uint32_t expected : {OCLSHIM_ORIGIN_BUILT, OCLSHIM_ORIGIN_DISK}) {
        const auto program = get(usual_context(), K, "-DV=sizeof(size_t)");
        CHECK_EQ(origin(program), expected);
        CHECK_EQ(run(program, "k", devices.at(0)), 4);
        CHECK_EQ(run(program, "k", devices.at(1)), 8);
        CHECK_EQ(entries().size(), 2);
        OK(oclshim_cache_clear_memory());
    }
}

TEST(key_keeps_device_names_out_of_paths, "mock") {
    for (const char *device : {"Toy (A / B):x", "Toy (A _ B)_x", "../../Toy"})
        CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"MOCK_DEVICES", device}}), "1 built");
    CHECK_EQ(entries().size(), 3);
    CHECK(list_files("home").empty());
    CHECK_EQ(list_files(".").size(), list_files("cache").size());
}

TEST(key_gives_each_device_a_program_of_its_own, "mock pocl-two") {
    mock::set("MOCK_DEVICES", "Twin|Twin");
    const auto devices = items<oclshim_device>(oclshim_context_devices, usual_context());
    CHECK_EQ(devices.size(), 2);
    for (const auto &device : devices) {
        const oclshim_program_options options = {sizeof options, &device, 1, 0};
        const auto program =
            value<oclshim_program>(oclshim_program_get, usual_context(), source(K), "-DV=3", &options);
        CHECK_EQ(run(program, "k", device), 3);
    }
    wait_for_stores();
    // Alike devices share their bytes.
    CHECK_EQ(entries().size(), driver() == "mock" ? 1 : 2);
    const auto both = get(usual_context(), K, "-DV=3");
    CHECK_EQ(origin(both), OCLSHIM_ORIGIN_DISK);
    for (const auto &device : devices)
        CHECK_EQ(run(both, "k", device), 3);
}

static const char *flags_variable() {
    if (driver_is("intel"))
        return "OPENCL_PROGRAM_COMPILE_OPTIONS";
    return driver_is("amd-gpu") ? "AMD_OCL_BUILD_OPTIONS_APPEND" : "POCL_EXTRA_BUILD_FLAGS";
}

TEST(key_holds_the_drivers_variables, "pocl intel amd-gpu") {
    CHECK_EQ(ask_elsewhere(K, "", {{flags_variable(), "-DV=1"}}), "1 built");
    CHECK_EQ(ask_elsewhere(K, "", {{flags_variable(), "-DV=2"}}), "2 built");
    CHECK_EQ(ask_elsewhere(K, "",
                           {{flags_variable(), "-DV=1"},
                            {"POCL_MAX_PTHREAD_COUNT", "1"},
                            {"NEO4J_PASSWORD", "x"},
                            {"GPU_COUNT", "2"}}),
             "1 disk");
}

TEST(key_follows_folders_that_a_variable_adds, "pocl intel amd-gpu") {
    mock::set(flags_variable(), "-I inc");
    for (const int number : {1, 2}) {
        write_file("inc/v.h", define_v(number));
        CHECK_EQ(ask(INCLUDING), to_string(number) + " built");
    }
    write_file("k.cl", INCLUDING);
    Process({project_path("build/stage/bin/oclshim"), "build", "k.cl", "-o", "k.blob", "--depfile", "k.d"})
        .succeed();
    CHECK_HAS(read_file("k.d"), "inc/v.h");
}

TEST(key_is_given_up_when_a_variable_changes, "intel") {
    mock::set(flags_variable(), "-DV=1");
    CHECK_EQ(ask(K), "1 built");
    CHECK_EQ(ask(K), "1 shared");
    mock::set(flags_variable(), "-DV=2");
    CHECK_EQ(ask(K), "2 bypass variables-changed");
    mock::set(flags_variable(), "-DV=1");
    CHECK_EQ(ask_afresh(K), "1 bypass variables-changed");
}

TEST(key_holds_intels_debug_keys, "intel-gpu") {
    CHECK_EQ(ask_elsewhere(K, "-DV=1"), "1 built");
    CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"NEO4J_PASSWORD", "x"}, {"Path", "x"}}), "1 disk");
    CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"DisableStatelessToStatefulOptimization", "1"}}), "1 built");
    std::string keys = read_file(project_path("build/drivers/intel-gpu.env"));
    for (const char *value : {"0", "1"}) {
        write_file("igdrcl.config", keys + "DisableStatelessToStatefulOptimization=" + value + "\n");
        CHECK_EQ(ask_elsewhere(K, "-DV=1"), "1 built");
    }
    CHECK_EQ(ask_elsewhere(K, "-DV=1"), "1 disk");
}

TEST(key_holds_intels_configuration_file, "intel") {
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    write_file("cl.cfg", "CL_CONFIG_USE_FAST_RELAXED_MATH = True\n");
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 bypass variables-changed");
    CHECK_EQ(ask_elsewhere(K, "-DV=1"), "1 built");
    CHECK_EQ(ask_elsewhere(K, "-DV=1"), "1 disk");
}

TEST(key_holds_edits_to_the_installed_configuration, "intel") {
    const fs::path installed = fs::path(getenv("LD_LIBRARY_PATH")) / "intel-ocl-cpu";
    fs::create_directory("copy");
    for (const auto &file : fs::directory_iterator(installed)) {
        const std::string name = file.path().filename().string();
        if (name == "cl.cfg" || name == "libintelocl.so")
            fs::copy_file(file, "copy/" + name);
        else
            fs::create_symlink(file, "copy/" + name);
    }
    fs::create_symlink("copy/libintelocl.so", "libintelocl.so");
    write_file("vendors/intel.icd", fs::absolute("libintelocl.so").string() + "\n");
    const Variables variables = {
        {"OCL_ICD_VENDORS", fs::absolute("vendors")},
        {"LD_LIBRARY_PATH", fs::absolute("copy").string() + ":" + getenv("LD_LIBRARY_PATH")}};
    const std::string content = "#ifdef __FAST_RELAXED_MATH__\n#define V 2\n#else\n#define V 1\n#endif\n" + K;
    CHECK_EQ(ask_elsewhere(content, ""), "1 built");
    CHECK_EQ(ask_elsewhere(content, "", variables), "1 disk");
    write_file("copy/cl.cfg", "CL_CONFIG_USE_FAST_RELAXED_MATH = True\n");
    CHECK_EQ(ask_elsewhere(content, "", variables), "2 built");
}

// A copy of a library comes first in the search, and then becomes another build.
static void check_upgrade(const fs::path &library, const Variables &variables) {
    const std::string copy = ("upgrade" / library.filename()).string();
    std::string bytes = read_file(library);
    write_file(copy, bytes);
    CHECK_EQ(ask_elsewhere(K, "-DV=1", variables), "1 disk");
    const size_t note = bytes.find(std::string("\3\0\0\0GNU\0", 8));
    CHECK(note != std::string::npos);
    bytes[note + 8] ^= 1;
    write_file(copy, bytes);
    CHECK_EQ(ask_elsewhere(K, "-DV=1", variables), "1 built");
    fs::remove(copy);
}

TEST(key_holds_the_compilers_build, GPU_DRIVERS) {
    const std::string installed = getenv("LD_LIBRARY_PATH");
    const Variables variables = {{"LD_LIBRARY_PATH", fs::absolute("upgrade").string() + ":" + installed}};
    CHECK_EQ(ask_elsewhere(K, "-DV=1"), "1 built");
    for (const std::string name :
         {"libigc.so.1", "libigdfcl.so.1", "libopencl-clang.so.14", "libamd_comgr.so.2"})
        if (fs::exists(installed + "/" + name))
            check_upgrade(installed + "/" + name, variables);
    CHECK_EQ(entries().size(), driver() == "amd-gpu" ? 2 : 4);
}

// The test driver never loads these, as a real one need not before its first compile.
TEST(key_holds_a_compiler_that_is_not_loaded, "mock") {
    needs_posix("ELF libraries");
    const Variables intel = {{"MOCK_PLATFORM_NAME", "Intel(R) OpenCL Graphics"},
                             {"LD_LIBRARY_PATH", fs::absolute("upgrade")}};
    write_file("libigc.so.2", read_file(project_path("build/tests/libmock_icd.so")));
    write_file("upgrade/libigc.so.2", read_file("libigc.so.2"));
    CHECK_EQ(ask_elsewhere(K, "-DV=1", intel), "1 built");
    // On Windows it comes with the driver, whose version stands for it.
    if (!ON_WINDOWS)
        check_upgrade("libigc.so.2", intel);

    const Variables clvk = {{"MOCK_PLATFORM_NAME", "clvk"}, {"CLVK_CLSPV_PATH", "./clspv"}};
    for (const char *how : {"1 built", "1 disk"}) {
        for (const char *version : {"old", "new"}) {
            write_file("clspv", version);
            CHECK_EQ(ask_elsewhere(K, "-DV=1", clvk), how);
        }
    }
}

TEST(key_takes_vendor_options_that_read_no_file, GPU_DRIVERS) {
    const std::string flags =
        driver() == "amd-gpu" ? "-DV=1 -legacy" : "-DV=1 -igc_opts 'DisableRecompilation=1'";
    CHECK_EQ(ask(K, flags), "1 built");
    CHECK_EQ(ask_afresh(K, flags), "1 disk");
}

// Writes K with this value as SPIR bitcode, or as SPIR-V.
static std::string compile_il(int number, bool spirv) {
    write_file("k.cl", K);
    Process({"clang-15", "-cc1", "-triple", "spir64", "-no-opaque-pointers", "-emit-llvm-bc", flag_v(number),
             "k.cl", "-o", "k.bc"})
        .succeed();
    if (spirv)
        Process({"llvm-spirv-15", "k.bc", "-o", "k.spv"}).succeed();
    return read_file(spirv ? "k.spv" : "k.bc");
}

TEST(key_holds_il, "pocl intel intel-gpu") {
    const bool spirv = driver() != "pocl";
    for (const char *how : {" built", " disk"}) {
        for (const int number : {1, 2}) {
            const auto il = source(compile_il(number, spirv), nullptr,
                                   spirv ? OCLSHIM_SOURCE_SPIRV : OCLSHIM_SOURCE_SPIR);
            CHECK_EQ(account(value<oclshim_program>(oclshim_program_get, usual_context(), il, "", nullptr)),
                     to_string(number) + how);
        }
        OK(oclshim_cache_clear_memory());
    }
}

TEST(key_holds_the_drivers_build, "mock") {
    needs_posix("ELF libraries");
    const std::string installed = read_file(project_path("build/tests/libmock_icd.so"));
    write_file("vendors/mock.icd", fs::absolute("driver.so").string() + "\n");
    const auto ask_with = [](const std::string &library) {
        write_file("driver.so", library);
        return ask_elsewhere(K, "-DV=1", {{"OCL_ICD_VENDORS", fs::absolute("vendors").string()}});
    };
    CHECK_EQ(ask_elsewhere(K, "-DV=1"), "1 built");
    CHECK_EQ(ask_with(installed), "1 disk");
    const size_t note = installed.find(std::string("\3\0\0\0GNU\0", 8));
    CHECK(note != std::string::npos);
    std::string rebuilt = installed;
    rebuilt[note + 8] ^= 1;
    CHECK_EQ(ask_with(rebuilt), "1 built");
    // With no build ID, its contents count.
    rebuilt[note] = 0;
    CHECK_EQ(ask_with(rebuilt), "1 built");
    CHECK_EQ(ask_with(rebuilt), "1 disk");
    rebuilt[note + 9] ^= 1;
    CHECK_EQ(ask_with(rebuilt), "1 built");
}

TEST(key_holds_a_gpus_generation_and_its_compiler_variables, "mock") {
    Variables intel = {{"MOCK_PLATFORM_NAME", "Intel(R) OpenCL Graphics"}, {"MOCK_DEVICE_TYPE", "gpu"}};
    for (const char *how : {"1 built", "1 disk"}) {
        for (const char *version : {"12", "20"}) {
            intel["MOCK_IP_VERSION"] = version;
            CHECK_EQ(ask_elsewhere(K, "-DV=1", intel), how);
        }
    }
    intel["ZE_AFFINITY_MASK"] = "0";
    intel["NEO_API_TOKEN"] = "secret";
    CHECK_EQ(ask_elsewhere(K, "-DV=1", intel), "1 disk");
    intel["ONEAPI_PVC_SEND_WAR_WA"] = "0";
    CHECK_EQ(ask_elsewhere(K, "-DV=1", intel), "1 built");
}

TEST(key_notices_an_edit_to_a_string_given_to_putenv, "mock") {
    needs_posix("putenv");
    static char variable[] = "POCL_EXTRA_BUILD_FLAGS=-DW=1";
    putenv(variable);
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    CHECK_EQ(ask(K, "-DV=1"), "1 shared");
    variable[sizeof variable - 2] = '2';
    CHECK_EQ(ask(K, "-DV=1"), "1 bypass variables-changed");
}

TEST(key_ignores_flags_that_are_repeated_to_no_effect, "rusticl intel") {
    write_file("inc/v.h", "");
    const std::string flags = "-DV=3 -cl-mad-enable -I inc -cl-std=CL1.2";
    CHECK_EQ(ask(INCLUDING, flags), "3 built");
    CHECK_EQ(ask(INCLUDING, flags + " " + flags), "3 disk");
    CHECK_EQ(ask(K, "-DV=1 -DV=2"), "2 built");
    CHECK_EQ(ask(K, "-DV=1 -DV=2 -DV=1"), "1 built");
    // A program that includes nothing has no use for `-I`.
    CHECK_EQ(ask(K, "-DV=1 -DV=2 -I inc"), "2 disk");
}

// The test driver gives its CPU one name on every machine, as Intel's runtime does under a hypervisor.
TEST(key_holds_the_cpus_features, "mock") {
    const std::string emulator = "/usr/bin/qemu-x86_64-static";
#if !defined(__x86_64__) || defined(_WIN32)
    skip("it emulates an x86-64 Linux");
#endif
    if (!fs::exists(emulator))
        skip("it needs QEMU; run scripts/packages.sh qemu");
    const auto ask_on = [&](const std::string &cpu) {
        return Process({emulator, "-cpu", cpu, project_path("build/tests/cache/cache"), "--step", "ask", K,
                        "-DV=1"})
            .succeed();
    };
    CHECK_EQ(ask_on("Nehalem"), "1 built");
    CHECK_EQ(ask_on("Westmere,+movbe"), "1 built");
    CHECK_EQ(ask_on("Nehalem"), "1 disk");
}
