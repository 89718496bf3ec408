// One source, compiled against the real OpenCV and against oclshim. Each step notes what it sees,
// and compare.cpp holds the two accounts together.
#include <opencv2/core.hpp>

#ifdef REAL_OPENCV
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <opencv2/core/ocl.hpp>
namespace ocl = cv::ocl;
#else
#include <oclshim/ocl.hpp>
namespace ocl = oclshim::ocl;
#endif

#include "programs.hpp"

#include <iomanip>
#include <iostream>
#include <thread>

using ocl::Context;
using ocl::Device;
using ocl::Program;
using ocl::ProgramSource;
using shim::K;

// Notes an expression's value, or the code of what it throws.
#define NOTE_AS(key, ...)                                                                                    \
    try {                                                                                                    \
        note(key, (__VA_ARGS__));                                                                            \
    } catch (const cv::Exception &exception) {                                                               \
        note(key, exception);                                                                                \
    }
#define NOTE(...) NOTE_AS(#__VA_ARGS__, __VA_ARGS__)

template <class Value> static void note(const char *key, const Value &value) {
    std::ostringstream text;
    text << std::boolalpha << value;
    std::cout << "\nnote " << std::quoted(key) << " " << std::quoted(text.str()) << std::endl;
}

static void note(const char *key, const cv::Exception &exception) {
    note(key, "throws " + std::to_string(exception.code));
}

static void note_counters() {
    NOTE_AS("core builds", core_builds());
    NOTE_AS("core disk hits", shim::counter(OCLSHIM_COUNTER_DISK_HITS));
}

static bool has(const std::string &text, const char *part) { return text.find(part) != std::string::npos; }

static ProgramSource named(const std::string &text, const char *hash = "") {
    return ProgramSource("module", "name", text, hash);
}

static ProgramSource from_binary(const std::vector<char> &binary, const char *options = "") {
    return ProgramSource::fromBinary("module", "binary", reinterpret_cast<const uchar *>(binary.data()),
                                     binary.size(), options);
}

static std::vector<char> binary_of(const Program &program) {
    std::vector<char> binary = {'o', 'l', 'd'};
    program.getBinary(binary);
    return binary;
}

static std::string flags_of(const Program &program) {
    const std::string prefix = program.getPrefix();
    return prefix.substr(prefix.find("\nbuildflags=") + 12);
}

static std::string errmsg;

static Program get(const ProgramSource &source, const std::string &flags = "") {
    return Context::getDefault().getProg(source, flags, errmsg);
}

STEP(programs) {
    errmsg = "untouched";
    Program program(named("#warning mind the gap\n" + K), "-D V=7", errmsg);
    NOTE(value_of(program));
    NOTE(program.getImpl() != nullptr);
    NOTE(program.getPrefix().rfind(Program::getPrefix(""), 0));
    NOTE(has(flags_of(program), "-D V=7"));
    NOTE(Program::getPrefix("-D V=8"));
    const std::vector<char> binary = binary_of(program);
    NOTE(value_of(Program(from_binary(binary), "", errmsg)));
    NOTE_AS("errmsg after success", errmsg);

    Program copy = program;
    const Program moved = std::move(copy);
    NOTE(copy.empty());
    NOTE(moved.getImpl() == program.getImpl());
    NOTE(program.create(named("kernel void k(global int *o) { o[0] = missing; }"), "", errmsg));
    NOTE(has(errmsg, "missing"));
    NOTE(program.empty() && !program.ptr() && !program.getImpl());
    NOTE(value_of(moved));
    NOTE((program = moved).ptr() == moved.ptr());
    note_counters();
}

STEP(shared_programs) {
    Program first = get(named(K), "-D V=1");
    NOTE(get(named(K), "-D V=1").ptr() == first.ptr());
    NOTE(value_of(get(named(K), "-D V=2")));
    Context::getDefault().unloadProg(first);
    NOTE_AS("same after unloading", get(named(K), "-D V=1").ptr() == first.ptr());
    NOTE(value_of(first));
    NOTE(value_of(get(named(K), "-D V=1")));
    NOTE(get(named("#error no luck\n")).empty());
    NOTE(has(errmsg, "no luck"));
    note_counters();
}

STEP(appended_flags) {
    NOTE(Device::getDefault().vendorID());
    NOTE(Device::getDefault().isAMD());
    NOTE(Device::getDefault().isIntel());
    NOTE(Device::getDefault().isNVidia());
    const Program text(ProgramSource(K), "-D A=1", errmsg);
    NOTE(value_of(text));
    NOTE(has(flags_of(text), "-D AMD_DEVICE"));
    NOTE(has(flags_of(text), "-D INTEL_DEVICE"));
    const std::vector<char> binary = binary_of(text);
    NOTE(flags_of(Program(from_binary(binary, "-D V=2"), "-D V=1", errmsg)));
    NOTE(Program::getPrefix("-D A=1"));
}

STEP(empty_objects) {
    NOTE(Program().empty());
    NOTE(Program().ptr());
    NOTE(Program().getPrefix());
    NOTE(binary_of(Program()).size());
    NOTE(Program(ProgramSource(), "", errmsg).empty());
    NOTE(get(ProgramSource()).empty());
    NOTE(ProgramSource().empty());
    NOTE(ProgramSource().getImpl());
    NOTE(ProgramSource().source());
    NOTE(from_binary({}).empty());
    NOTE(ProgramSource::fromSPIR("module", "name", nullptr, 4).empty());
    NOTE(from_binary({'x'}).source());
    NOTE(ProgramSource(K).source());
    NOTE(ProgramSource(K.c_str()).source());
    NOTE(named(K).source());
    NOTE(Context().empty());
    NOTE(Context().ptr());
    NOTE(Context().ndevices());
    NOTE(Context().device(0).empty());
    NOTE(Context().getProg(named(K), "", errmsg).empty());
    NOTE(Context().getUserContext(typeid(int)) == nullptr);
    NOTE(Context::fromHandle(nullptr).empty());
    NOTE(Context::fromDevice(Device()).empty());
    NOTE(Device().name());
    NOTE(Device().ptr());
    NOTE(Device().type());
    NOTE(Device().vendorID());
    NOTE(Device().deviceVersionMajor());
    NOTE(Device().isExtensionSupported("cl_khr_icd"));
    NOTE(ocl::Platform().ptr());
    NOTE(ocl::PlatformInfo().name());
    NOTE(ocl::PlatformInfo().deviceNumber());
    NOTE(ocl::PlatformInfo().versionMajor());
}

STEP(contexts) {
    NOTE(Context::getDefault(false).empty());
    Context &context = Context::getDefault();
    NOTE(Context::getDefault(false).ptr() == context.ptr());
    NOTE(context.ndevices());
    NOTE(context.device(0).name());
    NOTE(context.device(1).empty());
    NOTE(context.device(0).ptr() == Device::getDefault().ptr());
    NOTE(context.useSVM());
    NOTE((context.setUseSVM(false), "returns"));
    NOTE((context.setUseSVM(true), "returns"));
    NOTE(context.getOpenCLContextProperty(CL_CONTEXT_PLATFORM) == ocl::Platform::getDefault().ptr());
    NOTE(context.getOpenCLContextProperty(12345));
    NOTE(Context::create("").ptr() == context.ptr());
    NOTE(Context::create("nonesuch:GPU:").empty());
    NOTE(Context::create(":ALL:1").device(0).name());
    NOTE(Context::create(":ALL:1").ptr() == context.ptr());
    Context made;
    NOTE(made.create() && made.getImpl() == context.getImpl());
    NOTE(made.create(Device::TYPE_GPU));
    NOTE(made.empty());
    NOTE(Context(Device::TYPE_CPU).device(0).name());

    auto device = static_cast<cl_device_id>(context.device(0).ptr());
    NOTE(Context::fromDevice(Device(device)).device(0).ptr() == device);
    cl_context own = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    made = Context::fromHandle(own);
    OK(clReleaseContext(own));
    NOTE(made.ptr() == own);
    NOTE(Context::fromHandle(own).getImpl() == made.getImpl());

    struct Mark : Context::UserContext {};
    NOTE(made.getUserContext<Mark>() == nullptr);
    made.setUserContext(std::make_shared<Mark>());
    NOTE(Context::fromHandle(own).getUserContext<Mark>() == nullptr);
    NOTE(context.getUserContext<Mark>() == nullptr);
    context = made;
    std::thread([&] { NOTE(Context::getDefault().ptr() == own); }).join();
    NOTE((made.release(), made.empty()));
}

STEP(platforms) {
    NOTE(ocl::haveOpenCL());
    std::vector<ocl::PlatformInfo> all(1);
    ocl::getPlatfomsInfo(all);
    NOTE(all.size());
    void *id = ocl::Platform::getDefault().ptr();
    NOTE(ocl::PlatformInfo(&id).name());
    const ocl::PlatformInfo &platform = all.at(1);
    NOTE(platform.name());
    NOTE(platform.vendor());
    NOTE(platform.version());
    NOTE(platform.versionMajor());
    NOTE(platform.versionMinor());
    NOTE(platform.deviceNumber());
    Device device;
    NOTE((platform.getDevice(device, platform.deviceNumber()), device.empty()));
    platform.getDevice(device, platform.deviceNumber() - 1);
    NOTE(Device::fromHandle(device.ptr()).name());

#define Q(member) NOTE(device.member());
    // clang-format off
    Q(name) Q(extensions) Q(version) Q(vendorName) Q(OpenCL_C_Version) Q(deviceVersionMajor)
    Q(deviceVersionMinor) Q(driverVersion) Q(type) Q(addressBits) Q(available) Q(compilerAvailable)
    Q(linkerAvailable) Q(doubleFPConfig) Q(singleFPConfig) Q(halfFPConfig) Q(endianLittle)
    Q(errorCorrectionSupport) Q(executionCapabilities) Q(globalMemCacheSize) Q(globalMemCacheType)
    Q(globalMemCacheLineSize) Q(globalMemSize) Q(localMemSize) Q(localMemType) Q(hostUnifiedMemory)
    Q(imageSupport) Q(imageFromBufferSupport) Q(imagePitchAlignment) Q(imageBaseAddressAlignment)
    Q(intelSubgroupsSupport) Q(image2DMaxWidth) Q(image2DMaxHeight) Q(image3DMaxWidth) Q(image3DMaxHeight)
    Q(image3DMaxDepth) Q(imageMaxBufferSize) Q(imageMaxArraySize) Q(vendorID) Q(maxClockFrequency)
    Q(maxComputeUnits) Q(maxConstantArgs) Q(maxConstantBufferSize) Q(maxMemAllocSize) Q(maxParameterSize)
    Q(maxReadImageArgs) Q(maxWriteImageArgs) Q(maxSamplers) Q(maxWorkGroupSize) Q(maxWorkItemDims)
    Q(memBaseAddrAlign) Q(nativeVectorWidthChar) Q(nativeVectorWidthShort) Q(nativeVectorWidthInt)
    Q(nativeVectorWidthLong) Q(nativeVectorWidthFloat) Q(nativeVectorWidthDouble) Q(nativeVectorWidthHalf)
    Q(preferredVectorWidthChar) Q(preferredVectorWidthShort) Q(preferredVectorWidthInt)
    Q(preferredVectorWidthLong) Q(preferredVectorWidthFloat) Q(preferredVectorWidthDouble)
    Q(preferredVectorWidthHalf) Q(printfBufferSize) Q(profilingTimerResolution) Q(OpenCLVersion)
        // clang-format on
        NOTE(device.isExtensionSupported("cl_khr_byte_addressable_store"));
    NOTE(device.isExtensionSupported("cl_khr_byte"));
    size_t sizes[32] = {};
    device.maxWorkItemSizes(sizes);
    NOTE(std::to_string(sizes[0]) + " " + std::to_string(sizes[2]) + " " + std::to_string(sizes[3]));
}

STEP(error_strings) {
    for (const std::string &code : args)
        NOTE_AS(code.c_str(), ocl::getOpenCLErrorString(std::stoi(code)));
}

STEP(type_names) {
    for (int type = 0; type < 17 * 8; type++)
        NOTE_AS(("type " + std::to_string(type)).c_str(),
                cv::format("%s %s %s", ocl::typeToStr(type), ocl::memopTypeToStr(type),
                           ocl::vecopTypeToStr(type)));
    char name[25];
    for (int from = CV_8U; from <= CV_16F; from++)
        for (int to = CV_8U; to <= CV_16F; to++)
            for (const int channels : {1, 3, 5, 16})
                NOTE_AS(cv::format("convert %d %d %d", from, to, channels).c_str(),
                        ocl::convertTypeStr(from, to, channels, name));
}

STEP(use_of_opencl) {
    NOTE_AS("at first", ocl::useOpenCL());
    NOTE((ocl::setUseOpenCL(false), ocl::useOpenCL()));
    NOTE(Program().create(named(K), "-D V=1", errmsg));
    NOTE((ocl::setUseOpenCL(true), ocl::useOpenCL()));
    NOTE(ocl::haveSVM() || ocl::haveAmdBlas() || ocl::haveAmdFft());
}

STEP(attached_context) {
    void *const first = Device::getDefault().ptr(), *const platform = ocl::Platform::getDefault().ptr();
    auto second = static_cast<cl_device_id>(Context::create(":ALL:1").device(0).ptr());
    cl_context own = clCreateContext(nullptr, 1, &second, nullptr, nullptr, nullptr);
    NOTE_AS("wrong name", (ocl::attachContext("Other", platform, own, second), "returns"));
    NOTE_AS("wrong device", (ocl::attachContext("Mock", platform, own, first), "returns"));
    ocl::attachContext("Mock", platform, own, second);
    NOTE(Context::getDefault().ptr() == own);
    NOTE(Device::getDefault().name());
    NOTE(value_of(get(named(K), "-D V=4")));
    std::thread([&] { NOTE_AS("in another thread", Context::getDefault().ptr() == own); }).join();
}

STEP(default_device) {
    NOTE_AS("have", ocl::haveOpenCL());
    NOTE_AS("device", Device::getDefault().name());
    NOTE_AS("built", Program().create(named(K), "-D V=1", errmsg));
    NOTE_AS("says why", !errmsg.empty());
    std::vector<ocl::PlatformInfo> all;
    NOTE_AS("platforms", (ocl::getPlatfomsInfo(all), all.size()));
}

// Arguments: the text, the flags, and the module, name and hash if it has them.
STEP(one_program) {
    const Program program =
        get(args.size() == 2 ? ProgramSource(args[0]) : ProgramSource(args[2], args[3], args[0], args[4]),
            args[1]);
    NOTE_AS("value", program.empty() ? "none" : std::to_string(value_of(program)));
    note_counters();
}

STEP(twice) {
    NOTE_AS("first", get(ProgramSource(args[0])).empty());
    NOTE_AS("second", get(ProgramSource(args[0])).empty());
}

STEP(failures) {
    const ProgramSource broken = named("#error no luck\n");
    get(broken);
    NOTE_AS("log names the source", has(errmsg, "module/name:1"));
    errmsg.clear();
    get(broken);
    NOTE_AS("second log", has(errmsg, "no luck"));
    errmsg.clear();
    NOTE_AS("junk", Program(from_binary({'j', 'u', 'n', 'k'}), "", errmsg).empty());
    NOTE_AS("junk says why", !errmsg.empty());
    errmsg.clear();
    NOTE_AS("no context says why", (Context().getProg(broken, "", errmsg), !errmsg.empty()));
}

STEP(malformed_input) {
    NOTE_AS("NUL builds", Program().create(ProgramSource(K + '\0' + "lost"), "-D V=1", errmsg));
    NOTE_AS("NUL named", has(errmsg, "NUL"));
    NOTE_AS("prefix", has(Program::getPrefix("-D V=1 -I"), "buildflags="));
}

STEP(dangling_flag) {
    Program(named(K), "-D V=1 -I", errmsg);
    NOTE(has(errmsg, "-I"));
}

STEP(removed_members) {
    const Program program(named(K), "-D V=3", errmsg);
    std::string blob;
    Program loaded;
    NOTE_AS("write", program.write(blob));
    NOTE_AS("read", loaded.read(blob, "-D V=3") ? value_of(loaded) : 0);
    NOTE_AS("source", program.source().source() == K);
    NOTE_AS("hash", named(K).hash() == ProgramSource(K).hash() && named(K).hash() != named(K + " ").hash());
}

STEP(identity) {
    const std::vector<char> one = binary_of(get(named(K), "-D V=1")),
                            two = binary_of(get(named(K), "-D V=2"));
    NOTE_AS("first binary", value_of(get(from_binary(one))));
    NOTE_AS("second binary", value_of(get(from_binary(two))));
    const Program spelled = get(named(K), "-DW -DV=3");
    NOTE_AS("flags", flags_of(spelled));
    NOTE_AS("spellings share", get(named(K), "-D V=3 -D W=1").ptr() == spelled.ptr());
    NOTE_AS("constructor shares", Program(named(K), "-DW -DV=3", errmsg).ptr() == spelled.ptr());

    std::vector<char> reused = one;
    const ProgramSource source = from_binary(reused);
    std::fill(reused.begin(), reused.end(), 'x');
    NOTE_AS("bytes are copied", Program().create(source, "", errmsg));
}

STEP(other_context) {
    Context::getDefault();
    Context other = Context::create(":ALL:1");
    const Program program = other.getProg(named(K), "-D V=1", errmsg);
    cl_context owner;
    OK(clGetProgramInfo(static_cast<cl_program>(program.ptr()), CL_PROGRAM_CONTEXT, sizeof owner, &owner,
                        nullptr));
    NOTE_AS("built in its own context", owner == other.ptr());
    NOTE_AS("fromDevice reuses", Context::fromDevice(other.device(0)).ptr() == other.ptr());
    NOTE_AS("by kind of GPU", Context().create(Device::TYPE_IGPU));
}

STEP(spir) {
    const Program program(source_of_module(ProgramSource::fromSPIR, "spir"), "", errmsg);
    NOTE_AS("value", value_of(program));
    NOTE_AS("flags", flags_of(program));
}
