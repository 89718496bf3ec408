// <oclshim/opencv.hpp>: oclshim's programs in the real OpenCV's kernels.
#include <oclshim/opencv.hpp>

#include "mock.hpp"
#include "programs.hpp"

#include <thread>

using namespace harness;
using shim::K;
namespace ocl = oclshim::ocl;
namespace bridge = oclshim::opencv;

static cv::String errmsg;

// OpenCV takes a CPU only when told to.
static void use_any_device() { setenv("OPENCV_OPENCL_DEVICE", ":GPU|CPU:", 1); }

static int value_in_umat(const cv::ocl::Program &program) {
    cv::UMat values(1, 1, CV_32S, cv::Scalar(0));
    cv::ocl::Kernel kernel("k", program);
    CHECK(!kernel.empty() && kernel.args(cv::ocl::KernelArg::PtrReadWrite(values)).runTask(true));
    return values.getMat(cv::ACCESS_READ).at<int>(0);
}

// Arguments: how many builds and disk hits it takes.
STEP(scale_an_image) {
    const cv::ocl::ProgramSource source(R"(
        kernel void scale(global uchar *pixels, int step, int offset, int rows, int columns) {
            int x = get_global_id(0), y = get_global_id(1);
            if (x < columns && y < rows)
                pixels[offset + y * step + x] *= FACTOR;
        })");
    cv::Mat pixels(5, 7, CV_8U);
    cv::randu(pixels, 0, 80);
    cv::UMat image;
    pixels.copyTo(image);
    cv::ocl::Kernel kernel("scale", bridge::getProg(source, "-D FACTOR=3", errmsg));
    CHECK_EQ(errmsg, "");
    size_t size[] = {7, 5}, group[] = {1, 1};
    CHECK(kernel.args(cv::ocl::KernelArg::ReadWrite(image)).run(2, size, group, true));
    CHECK_EQ(cv::norm(image.getMat(cv::ACCESS_READ), cv::Mat(pixels * 3), cv::NORM_INF), 0);
    CHECK_EQ(std::to_string(core_builds()), args[0]);
    CHECK_EQ(std::to_string(shim::counter(OCLSHIM_COUNTER_DISK_HITS)), args[1]);
}

TEST(a_kernel_runs_on_a_umat_cold_and_warm, "pocl rusticl pocl7 intel nvidia") {
    use_any_device();
    Process::step("scale_an_image", {"1", "0"}).succeed();
    shim::wait_for_stores();
    Process::step("scale_an_image", {"0", "1"}).succeed();
}

TEST(spir_reaches_opencv, "pocl intel") {
    use_any_device();
    CHECK_EQ(
        value_in_umat(bridge::getProg(source_of_module(ocl::ProgramSource::fromSPIR, "spir"), "", errmsg)),
        42);
}

TEST(a_request_is_built_and_loaded_once, "mock") {
    use_any_device();
    mock::keep_journal();
    const cv::ocl::ProgramSource source("module", "name", K, "");
    const cv::ocl::Program first = bridge::getProg(source, "-D V=1 -cl-denorms-are-zero", errmsg);
    std::thread([&] {
        CHECK(bridge::getProg(source, "-cl-denorms-are-zero -DV", errmsg).ptr() == first.ptr());
    }).join();
    CHECK_EQ(value_of(first), 1);
    CHECK_EQ(mock::source_builds(), 1);
    CHECK_EQ(mock::binaries_received(), 1);
    // Some drivers apply this flag as they load the binary.
    CHECK_HAS(mock::details("build-binary").at(0), "-cl-denorms-are-zero");
    CHECK_EQ(value_of(bridge::getProg(source, "-D V=2", errmsg)), 2);
    for (const std::string &file : list_files("home/.cache/opencv"))
        CHECK_EQ(count_of(file, ".bin"), 0);
}

TEST(an_edited_header_gives_a_new_program, "mock") {
    use_any_device();
    const cv::ocl::ProgramSource source("#include \"v.h\"\n" + K);
    for (const int value : {3, 4, 3}) {
        write_file("v.h", "#define V " + std::to_string(value) + "\n");
        CHECK_EQ(value_of(bridge::getProg(source, "", errmsg)), value);
    }
}

TEST(it_follows_opencvs_current_context, "mock") {
    use_any_device();
    mock::set("MOCK_DEVICES", "First|Second");
    const ocl::ProgramSource source(K);
    const ocl::Program on_first = bridge::currentContext().getProg(source, "-D V=1", errmsg);
    const cv::ocl::Program before = bridge::getProg(source, "-D V=1", errmsg);
    {
        const cv::ocl::Context second = cv::ocl::Context::create(":ALL:1");
        const cv::ocl::OpenCLExecutionContextScope scope(
            cv::ocl::OpenCLExecutionContext::create(second, second.device(0)));
        CHECK(bridge::currentContext().ptr() == second.ptr());
        const cv::ocl::Program program = bridge::getProg(source, "-D V=1", errmsg);
        CHECK(program.ptr() != before.ptr());
        CHECK_EQ(value_of(program), 1);
        CHECK(bridge::toOpenCV(on_first, errmsg).empty());
        CHECK_HAS(errmsg, "no binary for OpenCV's device");
    }
    CHECK(bridge::getProg(source, "-D V=1", errmsg).ptr() == before.ptr());
}

TEST(a_batch_or_a_blob_reaches_opencv, "mock") {
    use_any_device();
    const ocl::BatchResult batch =
        ocl::buildBatch(bridge::currentContext(), {{ocl::ProgramSource(K), "-D V=6"}});
    CHECK_EQ(value_of(bridge::toOpenCV(batch.outcomes.at(0).program, errmsg)), 6);
    cv::String blob;
    ocl::Program read;
    CHECK(batch.outcomes[0].program.write(blob) && read.read(blob, "-D V=6"));
    CHECK_EQ(value_of(bridge::toOpenCV(read, errmsg)), 6);
}

TEST(failures_give_an_empty_program_and_the_cause, "mock") {
    use_any_device();
    CHECK(bridge::getProg(cv::ocl::ProgramSource("#error no luck\n"), "", errmsg).empty());
    CHECK_HAS(errmsg, "no luck");
    mock::set("MOCK_REFUSE_BINARIES", "1");
    const ocl::Program built = bridge::currentContext().getProg(ocl::ProgramSource(K), "-D V=1", errmsg);
    CHECK(bridge::toOpenCV(built, errmsg).empty());
    CHECK_HAS(errmsg, "OpenCV could not load");
}

TEST(without_a_context_it_says_what_opencv_needs, "mock none") {
    unsetenv("OPENCV_OPENCL_DEVICE");
    CHECK(bridge::currentContext().empty());
    CHECK(bridge::getProg(cv::ocl::ProgramSource(K), "-D V=1", errmsg).empty());
    CHECK_HAS(errmsg, "OPENCV_OPENCL_DEVICE");
}

TEST(beside_opencv_its_exception_is_thrown, "none") {
    int caught = 0;
    try {
        bridge::toOpenCV(ocl::Program(), errmsg);
    } catch (const cv::Exception &exception) {
        caught++;
        CHECK_EQ(exception.code, cv::Error::StsAssert);
        CHECK_HAS(exception.what(), "the Program is empty");
        CHECK_EQ(dynamic_cast<const ocl::StatusError &>(exception).status(), OCLSHIM_ERROR_INVALID_ARGUMENT);
    }
    try {
        const unsigned char byte = 1;
        bridge::fromOpenCV(cv::ocl::ProgramSource::fromBinary("module", "name", &byte, 1));
    } catch (const cv::Exception &) {
        caught++;
    }
    CHECK_EQ(caught, 2);
}
