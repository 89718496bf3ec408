// The classes of <oclshim/opencv.hpp>, in place of cv::ocl's.
#include <oclshim/opencv.hpp>

#include "mock.hpp"
#include "programs.hpp"

#include <csignal>
#include <dlfcn.h>
#include <malloc.h>

using namespace harness;
using namespace oclshim::opencv::unqualified;
using shim::K;

// As OpenCV's build generates it: after our header, and in OpenCV's namespace.
namespace cv::ocl::toy {
static internal::ProgramEntry k_oclsrc = {"toy", "k", "kernel void k(global int *o) { o[0] = V; }", "stale",
                                          nullptr};
static internal::ProgramEntry broken_oclsrc = {"toy", "broken", "#error no luck\n", "stale", nullptr};
} // namespace cv::ocl::toy

namespace toy = oclshim::opencv::toy;

static cv::String errmsg;

static void start(const std::string &devices = "Toy") {
    // OpenCV takes a CPU only when told to.
    setenv("OPENCV_OPENCL_DEVICE", ":GPU|CPU:", 1);
    mock::set("MOCK_DEVICES", devices);
    mock::keep_journal();
}

static int value_from(const cv::ocl::Kernel &kernel) {
    CHECK(!kernel.empty());
    return shim::run(static_cast<cl_kernel>(kernel.ptr()));
}

static cv::String blob_of(const Program &program) {
    cv::String blob;
    CHECK(program.write(blob));
    return blob;
}

// The files of OpenCV's own disk cache that hold programs of the module `toy`.
static size_t stored_by_opencv() {
    size_t count = 0;
    for (const std::string &file : list_files("home/.cache/opencv"))
        count += count_of(file, "/toy--");
    return count;
}

// Prints how many programs oclshim compiled.
STEP(three_frames) {
    for (int frame = 0; frame < 3; frame++) {
        if (driver_is(GPU_DRIVERS)) {
            CHECK_EQ(value_from(Kernel("k", toy::k_oclsrc, "-D V=7")), 7);
            continue;
        }
        cv::UMat out(1, 1, CV_32S);
        CHECK(Kernel("k", toy::k_oclsrc, "-D V=7").args(KernelArg::PtrWriteOnly(out)).runTask(true));
        CHECK_EQ(out.getMat(cv::ACCESS_READ).at<int>(0), 7);
    }
    printf("%d", int(core_builds() + shim::counter(OCLSHIM_COUNTER_BYPASSES)));
}

STEP(read_and_run) {
    Program program;
    CHECK(program.read(read_file("blob"), "-DV=5"));
    CHECK_EQ(value_from(Kernel("k", program)), 5);
    CHECK_EQ(program.source().source(), K);
    CHECK_EQ(program.getPrefix(), args[0]);
    CHECK_EQ(core_builds(), 0);
}

TEST(frames_compile_once_and_a_blob_runs_in_another_process, REAL_DRIVERS) {
    start();
    CHECK_EQ(Process::step("three_frames").succeed(), "1");
    shim::wait_for_stores();
    // Oclgrind's reports need the source, so it is promised no hit.
    if (driver() != "oclgrind")
        CHECK_EQ(Process::step("three_frames").succeed(), "0");
    CHECK_EQ(stored_by_opencv(), 0);

    const Program program(ProgramSource(K), "-D V=5", errmsg);
    write_file("blob", blob_of(program));
    Process::step("read_and_run", {program.getPrefix()}).succeed();
}

STEP(one_kernel) { CHECK_EQ(value_from(Kernel("k", toy::k_oclsrc, "-D V=7")), 7); }

TEST(a_warm_start_loads_each_binary_once, "mock") {
    start();
    Process::step("one_kernel").succeed();
    mock::keep_journal();
    in_threads(8, [](int) { CHECK_EQ(value_from(Kernel("k", toy::k_oclsrc, "-D V=7")), 7); });
    CHECK_EQ(mock::source_builds(), 0);
    CHECK_EQ(mock::binaries_received(), 1);
}

TEST(a_cached_binary_that_the_driver_refuses_is_replaced_once, "mock") {
    start();
    Process::step("one_kernel").succeed();
    mock::keep_journal();
    mock::set("MOCK_REFUSE_BINARIES", "1");
    CHECK_EQ(value_from(Kernel("k", toy::k_oclsrc, "-D V=7", &errmsg)), 7);
    CHECK_EQ(errmsg, "");
    CHECK_EQ(core_builds(), 1);
    mock::keep_journal();
    CHECK_EQ(value_from(Kernel("k", toy::k_oclsrc, "-D V=7")), 7);
    CHECK_EQ(mock::source_builds() + mock::binaries_received(), 0);
    CHECK_EQ(stored_by_opencv(), 0);
}

TEST(every_way_to_build_shares_one_program, "mock") {
    start();
    const ProgramSource source(K);
    const Program first(source, "-D V=3", errmsg);
    Program created;
    CHECK(created.create(cv::ocl::ProgramSource(K), "-DV=3", errmsg));
    Kernel kernel;
    CHECK(kernel.create("k", ProgramSource(K.c_str()), "-D V=3"));
    CHECK_EQ(value_from(kernel), 3);
    for (const Program &same :
         {created, Context::getDefault().getProg(source, "-D V=3", errmsg),
          OpenCLExecutionContext::getCurrent().getContext().getProg(source, "-D V=3", errmsg),
          Program(oclshim::opencv::getProg(source, "-D V=3", errmsg))})
        CHECK(same.getImpl() == first.getImpl());
    CHECK_EQ(core_builds(), 1);
    CHECK_EQ(mock::source_builds(), 1);
    CHECK_EQ(mock::binaries_received(), 1);

    Context::getDefault().unloadProg(created);
    CHECK(Program(source, "-D V=3", errmsg).ptr() != first.ptr());
    CHECK_EQ(value_of(created), 3);
    CHECK(!kernel.create("missing", source, "-D V=3") && kernel.empty());
    CHECK_EQ(errmsg, "");
}

TEST(generated_sources_keep_their_text_and_name, "mock") {
    start();
    OK(oclshim_cache_set_log("log"));
    // Until oclshim has seen the entry, OpenCV's source for it is opaque.
    const cv::ocl::ProgramSource &theirs = toy::k_oclsrc;
    CHECK_EQ(value_from(Kernel("k", theirs, "-D V=1")), 1);
    CHECK_EQ(core_builds(), 0);

    ProgramSource source = toy::k_oclsrc;
    CHECK_EQ(source.source(), toy::k_oclsrc.programCode);
    CHECK_EQ(source.hash(), oclshim::opencv::fromOpenCV(toy::k_oclsrc).hash());
    CHECK_EQ(value_from(Kernel("k", source, "-D V=2")), 2);
    CHECK_EQ(value_from(Kernel("k", theirs, "-D V=3")), 3);
    CHECK_EQ(value_of(oclshim::opencv::getProg(toy::k_oclsrc, "-D V=4", errmsg)), 4);
    CHECK_EQ(core_builds(), 3);
    CHECK_EQ(count_of(read_file("log"), "toy/k"), 3);
    source = toy::broken_oclsrc;
    CHECK(Kernel("k", source, "", &errmsg).empty());
    CHECK_HAS(errmsg, "toy/broken:1");
}

TEST(objects_pass_through_code_that_knows_only_opencv, "mock") {
    start();
    ProgramSource source("toy", "named", K, "");
    const cv::ocl::ProgramSource sliced = source;
    CHECK_EQ(value_from(cv::ocl::Kernel("k", sliced, "-D V=1")), 1);
    CHECK_EQ(core_builds(), 0);
    Program program(sliced, "-D V=2", errmsg);
    CHECK_EQ(shim::text(oclshim_source_name, oclshim::opencv::fromOpenCV(program.source()).handle()),
             "toy/named");
    CHECK_EQ(value_from(cv::ocl::Kernel("k", program)), 2);
    CHECK_EQ(blob_of(cv::ocl::Program(program)), blob_of(program));

    // What is assigned through the base wins over what the object knew.
    static_cast<cv::ocl::ProgramSource &>(source) = cv::ocl::ProgramSource("#define V 4\n" + K);
    CHECK_EQ(value_from(Kernel("k", source)), 4);
    CHECK_HAS(source.source(), "V 4");
    CHECK(static_cast<cv::ocl::Program &>(program).create(sliced, "-D V=5", errmsg));
    CHECK(program.source().empty());
    CHECK_HAS(program.getPrefix(), "buildflags=-D V=5");
    CHECK(program.read(blob_of(program), "-D V=5"));
    CHECK_EQ(value_of(program), 5);

    CHECK(&Context::getDefault() == &cv::ocl::Context::getDefault());
    CHECK(&OpenCLExecutionContext::getCurrentRef() == &cv::ocl::OpenCLExecutionContext::getCurrentRef());
}

TEST(binaries_and_blobs_are_checked, "mock") {
    start();
    std::vector<char> bytes;
    for (const int value : {1, 2}) {
        Program(ProgramSource(K), "-D V=" + std::to_string(value), errmsg).getBinary(bytes);
        const auto source =
            ProgramSource::fromBinary("toy", "same", reinterpret_cast<uchar *>(bytes.data()), bytes.size());
        CHECK_EQ(value_from(Kernel("k", source)), value);
        CHECK_EQ(value_from(Kernel("k", Program(source, "", errmsg).source())), value);
    }
    const uchar junk[] = "junk";
    CHECK(Kernel("k", ProgramSource::fromBinary("toy", "junk", junk, 4), "", &errmsg).empty());
    CHECK_HAS(errmsg, "toy/junk");

    Program program(ProgramSource(K), "-D V=1", errmsg);
    const cv::String blob = blob_of(program);
    CHECK_EQ(program.getPrefix(), Program::getPrefix("-DV"));
    CHECK(!program.read(blob, "-D V=2") && program.empty());
    CHECK_HAS(oclshim_last_error(), "V=2");
    CHECK(!program.read(blob.substr(1), "-D V=1"));
    mock::set("MOCK_REFUSE_BINARIES", "1");
    CHECK(!program.read(blob, "-D V=1"));
    CHECK_HAS(oclshim_last_error(), "CL_INVALID");
    CHECK(!program.write(errmsg) && program.getPrefix().empty() && program.source().empty());
}

TEST(spir_and_spirv_reach_a_kernel, "pocl pocl7 intel") {
    start();
    const ProgramSource source =
        driver() == "pocl" ? source_of_module(ProgramSource::fromSPIR, "spir")
                           : ProgramSource(source_of_module(oclshim::ocl::ProgramSource::fromSPIRV, "spv"));
    CHECK_EQ(value_from(Kernel("k", source)), 42);
    CHECK_EQ(core_builds(), 1);
}

TEST(no_kind_of_repeat_compiles_or_grows, "mock") {
    start();
    const std::string padding = "//" + std::string(20000, 'x') + "\n";
    const ProgramSource timed("#define NOW __TIME__\n" + K);
    const auto frames = [&](int count) {
        for (int frame = 0; frame < count; frame++) {
            errmsg.clear();
            CHECK(Kernel("k", toy::broken_oclsrc, "", &errmsg).empty());
            CHECK_HAS(errmsg, "no luck");
            CHECK(!Kernel("k", timed, "-D V=1").empty());
            CHECK(!Kernel("k", ProgramSource("toy", "renamed", padding + K, ""), "-D V=2").empty());
            CHECK(!Kernel("k", ProgramSource(padding + K), "-D V=2").empty());
            CHECK(!Kernel("k", cv::ocl::ProgramSource(padding + K), "-D V=2").empty());
        }
        return mallinfo2().uordblks;
    };
    const size_t early = frames(300), late = frames(600);
    CHECK(late < early + 20000);
    CHECK_EQ(mock::source_builds(), 3);
    CHECK_EQ(mock::binaries_received(), 3);
}

TEST(a_failure_is_remembered_however_the_driver_words_it, "rusticl") {
    start();
    const ProgramSource source("int g(void);\n" + K);
    for (const std::string flags : {"-D V=g()", "-D V=quota", "-cl-nonsense"}) {
        const uint64_t before = shim::counter(OCLSHIM_COUNTER_MEMORY_HITS);
        CHECK(Kernel("k", source, flags).empty() && Kernel("k", source, flags).empty());
        CHECK_EQ(flags + std::to_string(shim::counter(OCLSHIM_COUNTER_MEMORY_HITS) - before), flags + "1");
    }
}

STEP(two_failures_on_every_frame) {
    for (int frame = 0; frame < 3; frame++) {
        CHECK(Kernel("k", toy::broken_oclsrc, "-D V=1").empty());
        CHECK(Program(ProgramSource(K), "-D V=nonsense", errmsg).empty());
        CHECK(!Kernel("k", toy::k_oclsrc, "-D V=1").empty());
    }
}

TEST(each_failed_build_prints_its_log_once, "mock rusticl") {
    start();
    const std::string printed = Process::step("two_failures_on_every_frame").succeed();
    CHECK_HAS(printed,
              "OpenCL program build log: toy/broken\nStatus -11: CL_BUILD_PROGRAM_FAILURE\n-D V=1\n");
    CHECK_HAS(printed, "no luck");
    CHECK_EQ(count_of(printed, "OpenCL program build log"), 2);
}

TEST(it_works_without_exceptions_and_with_the_code_for_old_releases, "rusticl pocl") {
    start();
    const std::string limited = project_path("build/tests/opencv/limited");
    CHECK_HAS(Process({limited}).succeed(), "values 7 7 8, compiled 2");
    shim::wait_for_stores();
    CHECK_HAS(Process({limited}).succeed(), "values 7 7 8, compiled 0");
    const Ended misused = Process({limited, "misuse"}).wait();
    CHECK_EQ(misused.status, 128 + SIGABRT);
    CHECK_HAS(misused.err, "the ProgramSource is empty");
}

TEST(an_edited_header_is_noticed_and_its_old_program_let_go, "mock") {
    start();
    for (const uint32_t mode : {OCLSHIM_CACHE_ON, OCLSHIM_CACHE_OFF}) {
        OK(oclshim_cache_set_mode(mode));
        const ProgramSource source("#include \"v.h\"\n" + K);
        write_file("v.h", "#error no luck\n");
        CHECK(Kernel("k", source).empty());
        long live = 0;
        for (int value = 0; value < 10; value++) {
            write_file("v.h", "#define V " + std::to_string(value) + "\n");
            CHECK_EQ(value_from(Kernel("k", source)), value);
            live = value == 1 ? mock::live("program") : live;
        }
        CHECK_EQ(mock::live("program"), live);
    }
}

TEST(a_program_in_use_outlasts_any_number_of_others, "mock") {
    start();
    OK(oclshim_cache_set_mode(OCLSHIM_CACHE_READONLY));
    const ProgramSource source(K);
    for (int value = 1; value <= 1100; value++)
        CHECK(!Kernel("k", source, "-D V=0").empty() &&
              !Kernel("k", source, cv::format("-D V=%d", value)).empty());
    CHECK_EQ(mock::source_builds(), 1101);
    CHECK_EQ(mock::binaries_received(), 1101);
    // Ours, and OpenCV's copy of it.
    CHECK(mock::live("program") <= 2 * 1024);
}

TEST(a_failure_that_may_pass_does_not_stick, "mock") {
    start();
    Kernel kernel("k", toy::k_oclsrc, "-D V=1");
    mock::set("MOCK_FAIL_CALL", "clBuildProgram -6");
    CHECK(!kernel.create("k", toy::k_oclsrc, "-D V=2", &errmsg) && kernel.empty());
    unsetenv("MOCK_FAIL_CALL");
    CHECK_EQ(value_from(Kernel("k", toy::k_oclsrc, "-D V=2")), 2);
}

TEST(opencv_builds_the_text_where_one_binary_cannot_serve, "pocl-two") {
    start();
    const oclshim_context both = shim::context();
    const Context context = Context::fromHandle(shim::value<cl_context>(oclshim_context_native, both));
    const OpenCLExecutionContextScope scope(OpenCLExecutionContext::create(context, context.device(1)));
    const Kernel kernel("k", toy::k_oclsrc, "-D V=6");
    for (size_t index = 0; index < 2; index++)
        CHECK_EQ(shim::run(static_cast<cl_kernel>(kernel.ptr()),
                           static_cast<cl_device_id>(context.device(index).ptr())),
                 6);
    CHECK_EQ(stored_by_opencv(), 0);
}

TEST(a_program_with_debug_information_keeps_its_source, "pocl") {
    start();
    const Program program(toy::k_oclsrc, "-g -D V=6", errmsg);
    size_t size = 0;
    OK(clGetProgramInfo(static_cast<cl_program>(program.ptr()), CL_PROGRAM_SOURCE, 0, nullptr, &size));
    CHECK_EQ(size, strlen(toy::k_oclsrc.programCode) + 1);
    CHECK_EQ(value_of(program), 6);
    CHECK(Program(toy::k_oclsrc, "-g -D V=6", errmsg).ptr() == program.ptr());
}

STEP(beside_a_kernel_whose_export_crashes) {
    const ProgramSource source(K + "int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }\n"
                                   "kernel void unused(global int *o) { o[0] = f(o[0]); }\n");
    CHECK_EQ(value_from(Kernel("k", source, "-D V=3")), 3);
}

TEST(pocl_exports_only_what_is_to_be_stored_at_once, "pocl") {
    start();
    Process::step("beside_a_kernel_whose_export_crashes", {}, {{"OCLSHIM_CACHE", "off"}}).succeed();
    // With no worker, so that none outlives the case.
    Process::step("beside_a_kernel_whose_export_crashes", {},
                  {{"OCLSHIM_CACHE_STORE", "background"}, {"OCLSHIM_WORKER", "/nonexistent"}})
        .succeed();
}

TEST(an_unloaded_plugin_leaves_the_context_usable, "mock") {
    start();
    void *const plugin = dlopen(project_path("build/tests/opencv/plugin.so").c_str(), RTLD_NOW);
    CHECK(plugin && reinterpret_cast<bool (*)(const char *)>(dlsym(plugin, "use"))(K.c_str()));
    CHECK_EQ(dlclose(plugin), 0);
    CHECK_EQ(value_from(Kernel("k", ProgramSource(K), "-D V=1")), 1);
    CHECK_EQ(core_builds(), 1);
}

TEST(each_thread_builds_in_its_own_context_which_then_goes, "mock") {
    start("First|Second");
    const OpenCLExecutionContext first = OpenCLExecutionContext::getCurrent();
    std::vector<Context> contexts = {Context::fromDevice(first.getDevice()), Context::create(":ALL:1")};
    in_threads(8, [&](int index) {
        const Context &own = contexts[index % 2];
        const OpenCLExecutionContext bound = OpenCLExecutionContext::create(own, own.device(0));
        bound.bind();
        for (int frame = 0; frame < 40; frame++) {
            const Kernel kernel("k", toy::k_oclsrc, "-D V=" + std::to_string(frame % 4));
            void *owner = nullptr;
            OK(clGetKernelInfo(static_cast<cl_kernel>(kernel.ptr()), CL_KERNEL_CONTEXT, sizeof owner, &owner,
                               nullptr));
            CHECK(owner == own.ptr());
            CHECK_EQ(value_from(kernel), frame % 4);
        }
        first.bind();
    });
    CHECK_EQ(mock::source_builds(), 2 * 4);
    CHECK_EQ(mock::binaries_received(), 2 * 4);
    contexts.clear();
    CHECK_EQ(mock::live("program"), 0);
    CHECK_EQ(mock::live("context"), 1);
}

TEST(with_no_context_everything_is_empty, "none") {
    CHECK(!useOpenCL());
    CHECK(Kernel("k", toy::k_oclsrc).empty());
    CHECK(Context::getDefault().getProg(toy::k_oclsrc, "", errmsg).empty());
    CHECK_HAS(errmsg, "OPENCV_OPENCL_DEVICE");
    CHECK(!Program().read("blob", ""));
}
