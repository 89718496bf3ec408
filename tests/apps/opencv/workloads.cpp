// Runs one of OpenCV's contrib algorithms on made-up frames. It is linked with the unedited files
// and with the ported ones, and knows nothing of oclshim.
// Usage: modules WORKLOAD
#include "result.hpp"

#include <bioinspired/src/retina_ocl.hpp>
#include <map>
#include <opencv2/core/hal/intrin.hpp>
#include <opencv2/optflow.hpp>
#include <opencv2/rgbd.hpp>
#include <opencv2/superres.hpp>
#include <opencv2/tracking.hpp>
#include <opencv2/ximgproc.hpp>

// These rely on the headers above.
#include <rgbd/src/fast_icp.hpp>
#include <rgbd/src/hash_tsdf.hpp>
#include <rgbd/src/kinfu_frame.hpp>
#include <rgbd/src/tsdf.hpp>

using namespace cv;

// A window that slides over a blurred random picture.
static Mat frame(int index, int type, int side = 64) {
    Mat scene(side + 16, side + 16, type);
    RNG(1).fill(scene, RNG::UNIFORM, 0, 256);
    GaussianBlur(scene, scene, Size(5, 5), 1.2);
    return scene(Rect(index, index, side, side)).clone();
}

static UMat on_device(const Mat &pixels) {
    UMat copy;
    pixels.copyTo(copy);
    return copy;
}

// Whole work-groups at each level, since the work-items beyond the edge would skip a barrier.
static const Size DEPTH_SIZE(256, 256);
static const kinfu::Intr CAMERA(200, 200, 127.5f, 127.5f);
constexpr float PER_METRE = 5000;

// A rippled wall, a metre and a half away.
static UMat depth(int index) {
    Mat_<float> distances(DEPTH_SIZE);
    distances.forEach([&](float &distance, const int *at) {
        distance = PER_METRE * float(1.5 + 0.06 * sin((at[1] + index) / 9.0) + 0.06 * cos(at[0] / 8.0));
    });
    return on_device(distances);
}

static void fuse(kinfu::Volume &volume) {
    for (int index = 0; index < 2; index++)
        volume.integrate(depth(0), PER_METRE, Matx44f::eye(), CAMERA, index);
    UMat points, normals;
    volume.raycast(Matx44f::eye(), CAMERA, DEPTH_SIZE, points, normals);
    print_result("points", points);
    print_result("normals", normals);
}

static const Matx44f VOLUME_POSE = Affine3f().translate(Vec3f(-1.5f, -1.5f, 0.5f)).matrix;

static void flow(const Ptr<DenseOpticalFlow> &method) {
    UMat motion(64, 64, CV_32FC2, Scalar::all(0));
    method->calc(on_device(frame(0, CV_8U)), on_device(frame(1, CV_8U)), motion);
    print_result("flow", motion);
}

static void anisodiff() {
    UMat smoothed;
    ximgproc::anisotropicDiffusion(on_device(frame(0, CV_8UC3)), smoothed, 0.1f, 0.05f, 1);
    // The kernel ignores its source's offset, so the first row and column come from outside the image.
    print_result("smoothed", smoothed(Rect(2, 2, 60, 60)));
}

static void gpc() {
    Mat colour, channels[3];
    frame(0, CV_8UC3, 32).convertTo(colour, CV_32F);
    split(colour, channels);
    std::vector<optflow::GPCPatchDescriptor> found;
    optflow::GPCDetails::getAllDescriptorsForImage(channels, found, optflow::GPCMatchingParams(true),
                                                   optflow::GPC_DESCRIPTOR_DCT);
    print_result("descriptors",
                 Mat(int(found.size()), optflow::GPCPatchDescriptor::nFeatures, CV_64F, found.data()));
}

static void hash_tsdf() { fuse(*kinfu::makeHashTSDFVolume(3.f / 64, VOLUME_POSE, 0.5f, 0.2f, 64, 4.f, 16)); }

static void icp() {
    std::vector<UMat> points[2], normals[2];
    for (int index = 0; index < 2; index++)
        kinfu::makeFrameFromDepth(depth(index), points[index], normals[index], CAMERA, 2, PER_METRE, 0.04f,
                                  4.5f, 7, 0);
    UMat picture;
    kinfu::renderPointsNormals(points[0][0], normals[0][0], picture, Vec3f::all(0));
    print_result("picture", picture);
    Affine3f motion;
    CV_Assert(kinfu::makeICP(CAMERA, {3, 3}, 0.5f, 0.1f)
                  ->estimateTransform(motion, points[0], normals[0], points[1], normals[1]));
    print_result("motion", motion.matrix);
}

// This builds the kernel, which only a far larger target would launch. That never ends on PoCL 3.1,
// ported or not.
static void kcf() {
    TrackerKCF::Params parameters;
    parameters.detect_thresh = 0;
    const Ptr<TrackerKCF> tracker = TrackerKCF::create(parameters);
    Rect box(20, 20, 24, 24);
    tracker->init(frame(0, CV_8UC3), box);
    for (int index = 0; index < 3; index++)
        CV_Assert(tracker->update(frame(2 * index, CV_8UC3), box));
    print_result("box", Vec4i(box.x, box.y, box.width, box.height));
}

static void motion_history() {
    UMat history(64, 64, CV_32F, Scalar(0));
    for (int index = 1; index < 4; index++)
        motempl::updateMotionHistory(on_device(frame(index, CV_8U) > 140), history, index, 1.5);
    print_result("history", history);
}

static void retina() {
    bioinspired::ocl::RetinaOCLImpl model(Size(64, 64));
    for (int index = 0; index < 3; index++)
        model.run(on_device(frame(index, CV_8UC3)));
    UMat detail, motion;
    model.getParvo(detail);
    model.getMagno(motion);
    print_result("detail", detail);
    print_result("motion", motion);
}

static void super_resolution() {
    struct Frames : superres::FrameSource {
        void nextFrame(OutputArray next) override { frame(index++, CV_8U, 32).copyTo(next); }
        void reset() override { index = 0; }
        int index = 0;
    };
    const Ptr<superres::SuperResolution> method = superres::createSuperResolution_BTVL1();
    method->setScale(2);
    method->setIterations(2);
    method->setTemporalAreaRadius(1);
    method->setInput(makePtr<Frames>());
    UMat enlarged;
    method->nextFrame(enlarged);
    print_result("enlarged", enlarged);
}

static void tsdf() {
    fuse(*kinfu::makeTSDFVolume(3.f / 64, VOLUME_POSE, 0.5f, 0.2f, 64, Point3i(64, 64, 64)));
}

// Otherwise it starts from memory that it never set, and filters in place, and no two runs agree.
static void tvl1() {
    const Ptr<optflow::DualTVL1OpticalFlow> method = optflow::createOptFlow_DualTVL1();
    method->setUseInitialFlow(true);
    method->setMedianFiltering(1);
    flow(method);
}

int main(int argc, char **argv) {
    const std::map<std::string, void (*)()> workloads = {
        {"anisodiff", anisodiff},
        {"gpc", gpc},
        {"hash_tsdf", hash_tsdf},
        {"icp", icp},
        {"kcf", kcf},
        {"motempl", motion_history},
        {"pcaflow", [] { flow(makePtr<optflow::OpticalFlowPCAFlow>(nullptr, Size(4, 4))); }},
        {"retina", retina},
        {"superres", super_resolution},
        {"tsdf", tsdf},
        {"tvl1", tvl1},
    };
    CV_Assert(argc == 2 && ocl::useOpenCL());
    // Sums then come out in one order.
    setNumThreads(0);
    workloads.at(argv[1])();
}
