// What the classes do beyond OpenCV's, in a program that has no OpenCV.
#include <oclshim/ocl.hpp>

#include "mock.hpp"
#include "programs.hpp"

#include <thread>

using namespace harness;
using namespace oclshim::ocl;
using shim::K;

static String errmsg;

static Program built(const String &flags) { return Program(ProgramSource(K), flags, errmsg); }

static String blob_of(const Program &program) {
    String blob;
    CHECK(program.write(blob));
    return blob;
}

STEP(read_and_run) {
    Program program;
    CHECK(program.read(read_file("blob"), "-DV=5"));
    CHECK_EQ(value_of(program), 5);
    CHECK_EQ(program.source().source(), K);
    CHECK_EQ(program.getPrefix(), args[0]);
    CHECK_EQ(core_builds(), 0);
}

STEP(read_the_commands_blob) {
    Program program;
    CHECK(Device::getDefault().isIntel() || Device::getDefault().isAMD());
    CHECK(program.read(read_file("blob"), "-D V=5"));
    CHECK_EQ(value_of(program), 5);
}

TEST(a_written_program_runs_in_another_process, REAL_DRIVERS) {
    const Program program = built("-D V=5");
    write_file("blob", blob_of(program));
    Process::step("read_and_run", {program.getPrefix()}).succeed();
}

TEST(read_gives_false_for_a_blob_that_it_refuses, "mock") {
    const Program good = built("-D V=5");
    const String blob = blob_of(good);
    String flipped = blob;
    flipped[blob.size() / 2] ^= 1;
    mock::keep_journal();
    for (const String &bad : {String(), String("junk"), blob.substr(0, blob.size() - 1), flipped}) {
        Program program = good;
        CHECK(!program.read(bad, "-D V=5") && program.empty());
    }
    CHECK(!Program().read(blob, "-D V=6"));
    CHECK_HAS(oclshim_last_error(), "V=6");
    CHECK_EQ(mock::binaries_received(), 0);
    CHECK_EQ(value_of(good), 5);

    String kept = "kept";
    CHECK(!Program().write(kept));
    CHECK_EQ(kept, "kept");
    CHECK(Program().source().empty());
}

TEST(read_takes_what_opencv_3_wrote, "pocl mock") {
    std::vector<char> binary;
    built("-D V=3").getBinary(binary);
    const Device &device = Device::getDefault();
    const auto blob = [&](const String &version) {
        return "name=" + device.name() + "\ndriver=" + version + "\nbuildflags=-D V=3\n" +
               String(binary.begin(), binary.end());
    };
    Program program;
    CHECK(!program.read(blob("older"), "-D V=3"));
    CHECK(program.read(blob(device.driverVersion()), "-D V=3"));
    CHECK_EQ(value_of(program), 3);
    CHECK(program.source().empty());
}

TEST(read_takes_what_the_command_built_on_any_vendors_device, "mock") {
    write_file("k.cl", K);
    for (const char *vendor : {"Intel", "AMD"})
        for (const Strings &command :
             {Strings{project_path("build/stage/bin/oclshim"), "build", "k.cl", "-o", "blob", "--", "-DV=5"},
              Strings{project_path("build/tests/opencv/opencv"), "--step", "read_the_commands_blob"}})
            Process(command, {{"MOCK_VENDOR", vendor}}).succeed();
}

TEST(a_failure_is_remembered_until_a_header_changes_unless_it_may_pass, "mock") {
    mock::keep_journal();
    const ProgramSource source("#include \"v.h\"\n" + K);
    write_file("v.h", "#error no luck\n");
    for (int frame = 0; frame < 3; frame++) {
        String log;
        CHECK(Program(source, "", log).empty());
        CHECK_HAS(log, "no luck");
    }
    CHECK_EQ(mock::source_builds(), 1);
    write_file("v.h", "#define V 3\n");
    mock::set("MOCK_FAIL_CALL", "clBuildProgram -6");
    CHECK(Program(source, "", errmsg).empty());
    unsetenv("MOCK_FAIL_CALL");
    CHECK_EQ(value_of(Program(source, "", errmsg)), 3);
}

TEST(floating_point_queries_follow_the_extensions, REAL_DRIVERS) {
    const Device &device = Device::getDefault();
    for (const auto &[extension, has] :
         {std::pair("cl_khr_fp64", device.hasFP64()), std::pair("cl_khr_fp16", device.hasFP16())})
        CHECK_EQ(has, count_of(device.extensions() + " ", extension + String(" ")) > 0);
    CHECK(!Device().hasFP64() && !Device().hasFP16());
}

TEST(a_conversions_name_never_overruns_its_buffer, "none") {
    char name[] = "convert_float4!";
    CHECK_EQ(String(convertTypeStr(0, 5, 4, name, 15)), "convert_float4");
    try {
        convertTypeStr(0, 6, 4, name, 15);
    } catch (const StatusError &error) {
        CHECK_HAS(error.what(), "too short");
        return;
    }
    CHECK(false);
}

TEST(a_program_can_be_made_again_from_its_own_source, "mock") {
    Program program(ProgramSource("module", "name", K, ""), "-D V=1", errmsg);
    CHECK(&program.source() == &program.source());
    CHECK(program.create(program.source(), "-D V=2", errmsg));
    CHECK_EQ(value_of(program), 2);
    CHECK_EQ(shim::text(oclshim_source_name, program.source().handle()), "module/name");
    program = Program(ProgramSource("#define V 3\n" + K), "", errmsg);
    CHECK_HAS(program.source().source(), "#define V 3");
}

TEST(spirv_runs_and_is_cached, "pocl7 intel") {
    const ProgramSource source = source_of_module(ProgramSource::fromSPIRV, "spv");
    Program program(source, "", errmsg);
    CHECK_EQ(errmsg, "");
    Context::getDefault().unloadProg(program);
    shim::wait_for_stores();
    OK(oclshim_cache_clear_memory());
    program = Program(source, "", errmsg);
    CHECK_EQ(shim::origin(program.handle()), OCLSHIM_ORIGIN_DISK);
    CHECK_EQ(value_of(program), 42);
}

TEST(unusable_sources_and_flags_fail_with_the_cause, "mock") {
    CHECK(Program(source_of_module(ProgramSource::fromSPIRV, "spv"), "", errmsg).empty());
    CHECK_HAS(errmsg, "SPIR-V");
    const unsigned char junk[] = "junk";
    const ProgramSource spir = ProgramSource::fromSPIR("module", "name", junk, 4);
    CHECK_EQ(spir.faultStatus(), OCLSHIM_ERROR_INVALID_SOURCE);
    CHECK(Program(spir, "", errmsg).empty());
    CHECK_HAS(errmsg, "module/name: SPIR is LLVM bitcode");
    CHECK(built("-D V=1 -I").empty());
    CHECK_HAS(errmsg, "-I");
}

TEST(a_sources_options_follow_flags_of_any_length, "mock") {
    std::vector<char> bytes;
    built("-D V=1").getBinary(bytes);
    const ProgramSource source = ProgramSource::fromBinary(
        "", "", reinterpret_cast<unsigned char *>(bytes.data()), bytes.size(), "-D W=2");
    // Around the size of the buffer that joins them.
    for (size_t length = 4080; length < 4088; length++) {
        const String flags = "-D W=" + String(length, '1');
        CHECK_HAS(Program(source, flags, errmsg).getPrefix(), "buildflags=" + flags + " -D W=2");
    }
}

TEST(without_opencv_a_standard_exception_is_thrown, "none") {
    int caught = 0;
    try {
        ProgramSource(static_cast<const char *>(nullptr));
    } catch (const std::runtime_error &error) {
        caught++;
        CHECK_EQ(String(error.what()), "ProgramSource: the text is null");
    }
    try {
        Program(oclshim_program{12345});
    } catch (const StatusError &error) {
        caught++;
        CHECK_EQ(error.status(), OCLSHIM_ERROR_INVALID_HANDLE);
        CHECK_HAS(error.what(), "never given out");
    }
    CHECK_EQ(caught, 2);
}

TEST(the_classes_and_the_c_interface_share_their_objects, "mock") {
    const oclshim_context context = shim::context();
    OK(oclshim_context_set_default(context));
    CHECK_EQ(Context::getDefault().handle().id, context.id);
    const oclshim_program raw = shim::get(context, K, "-D V=9");
    const Program program(raw);
    OK(oclshim_program_release(raw));
    CHECK(built("-D V=9").ptr() == program.ptr());
    CHECK_EQ(shim::run(program.handle()), 9);

    OK(oclshim_context_set_default({}));
    CHECK(Context::getDefault().handle().id != context.id);
    std::vector<PlatformInfo> platforms;
    getPlatformsInfo(platforms);
    CHECK_EQ(platforms.at(0).handle().id, Platform::getDefault().handle().id);
}

TEST(get_prog_builds_for_all_devices_of_a_context, "pocl-two") {
    Context context(shim::context());
    CHECK_EQ(context.ndevices(), 2);
    const Program program = context.getProg(ProgramSource(K), "-D V=2", errmsg);
    for (size_t index = 0; index < 2; index++)
        CHECK_EQ(shim::run(program.handle(), "k", context.device(index).handle()), 2);
}

TEST(unload_prog_leaves_other_contexts_alone, "mock") {
    Program program = built("-D V=1"), none;
    Context other(shim::context());
    other.unloadProg(program);
    Context().unloadProg(program);
    Context::getDefault().unloadProg(none);
    CHECK(built("-D V=1").ptr() == program.ptr());
}

TEST(nothing_outlives_its_last_owner, "mock") {
    mock::keep_journal();
    {
        Program survivor;
        {
            Context context =
                Context::fromDevice(Device(shim::value<oclshim_device>(oclshim_device_select, "")));
            survivor = context.getProg(ProgramSource(K), "-D V=1", errmsg);
            context.getProg(survivor.source(), "-D V=2", errmsg);
            context.getProg(survivor.source(), "", errmsg);
        }
        CHECK_EQ(mock::live("program"), 1);
        CHECK_EQ(value_of(survivor), 1);
    }
    CHECK_EQ(mock::live("program"), 0);
    CHECK_EQ(mock::live("context"), 0);
}

TEST(threads_share_one_default_context_and_one_build, "mock") {
    mock::keep_journal();
    const ProgramSource source(K);
    std::vector<std::thread> threads;
    for (int index = 0; index < 8; index++)
        threads.emplace_back([&] {
            String log;
            for (int value = 0; value < 20; value++) {
                const Program program(source, "-D V=" + std::to_string(value), log);
                CHECK_EQ(value_of(program), value);
                CHECK_EQ(source.source(), K);
            }
        });
    for (auto &thread : threads)
        thread.join();
    CHECK_EQ(mock::source_builds(), 20);
}

TEST(asking_again_allocates_nothing_and_makes_no_system_call, "pocl mock") {
    const std::string printed =
        Process({"strace", "-o", "calls", project_path("build/tests/opencv/repeat")}).succeed();
    CHECK_EQ(printed, "allocations at first: some; again: 0; hits: 3000\n");
    const std::string calls = read_file("calls"), mark = "write(2, \"mark\"";
    CHECK_EQ(count_of(calls, mark), 2);
    const size_t after_first = calls.find('\n', calls.find(mark)) + 1;
    CHECK_EQ(calls.substr(after_first, calls.rfind(mark) - after_first), "");
}

// Made before the driver is loaded, and so destroyed after the driver's own globals.
static struct Globals {
    Globals() {
        if (getenv("BUILD_BEFORE_MAIN"))
            before_main = built("-D V=1");
    }
    ~Globals() {
        if (in_main.empty())
            return;
        const Program copy = in_main;
        CHECK(copy.ptr() && !Context::getDefault().empty());
        printf("destroyed\n");
    }
    Program before_main, in_main;
    Context context;
} globals;

STEP(exit_with_globals) {
    CHECK_EQ(value_of(globals.before_main), 1);
    globals.context = Context(shim::context());
    // The global is now the only owner, so its destructor is what lets go of the context.
    OK(oclshim_context_release(globals.context.handle()));
    globals.in_main = globals.context.getProg(ProgramSource(K), "-D V=1", errmsg);
    CHECK(!globals.in_main.empty());
}

TEST(a_global_program_is_safe_at_exit, REAL_DRIVERS " mock") {
    mock::keep_journal();
    const Variables variables = {{"BUILD_BEFORE_MAIN", "1"}, {"MOCK_FAIL_AT_EXIT", "1"}};
    CHECK_EQ(Process::step("exit_with_globals", {}, variables).succeed(), "destroyed\n");
    CHECK_EQ(mock::count("call-after-exit"), 0);
}
