// liboclshim-opencl.
#include "doors.hpp"

#include <CL/cl_icd.h>
#include <iterator>
#include <set>

using namespace doors;

namespace {

std::set<std::string> exports(const std::string &library) {
    std::istringstream names(Process({"nm", "-D", "--defined-only", "-j", library}).succeed());
    return {std::istream_iterator<std::string>(names), {}};
}

uint64_t pattern(size_t index) { return 0x0101010101010101 * (index + 1); }

template <class T> uint64_t cut_to(uint64_t word) { return sizeof(T) == 8 ? word : uint32_t(word); }

template <class Result, class... Argument, size_t... index>
void check_passed_on(Result (*function)(Argument...), [[maybe_unused]] const uint64_t *seen,
                     std::index_sequence<index...>) {
    if constexpr (std::is_void_v<Result>)
        function(Argument(pattern(index))...);
    else
        CHECK_EQ(uint64_t(function(Argument(pattern(index))...)), cut_to<Result>(0x1122334455667788));
    (CHECK_EQ(cut_to<Argument>(seen[index]), cut_to<Argument>(pattern(index))), ...);
}

template <class Result, class... Argument>
void check_passed_on(Result (*function)(Argument...), const uint64_t *seen) {
    check_passed_on(function, seen, std::index_sequence_for<Argument...>());
}

} // namespace

TEST(forwarder_exports_what_the_newest_loader_does_with_the_same_versions, "none") {
    std::string differences;
    std::set<std::string> ours = exports(forwarder());
    for (const std::string &name : exports(loader("wheel")))
        differences += ours.erase(name) || name.rfind("OPENCL_", 0) == 0 ? "" : "-" + name;
    for (const std::string &name : ours)
        differences += "+" + name.substr(0, name.find('@'));
    CHECK_EQ(differences, "+clIsForwarderOCLSHIM");
}

TEST(forwarder_passes_on_every_argument_of_every_function, "none") {
    setenv("OCLSHIM_LOADER", built("librecording.so").c_str(), 1);
    void *const ours = dlopen(forwarder().c_str(), RTLD_NOW);
    // It has done nothing yet.
    CHECK(ours && !dlopen(getenv("OCLSHIM_LOADER"), RTLD_NOW | RTLD_NOLOAD));
    void *const real = dlopen(getenv("OCLSHIM_LOADER"), RTLD_NOW);
    const auto seen = static_cast<const uint64_t *>(dlsym(real, "last_arguments"));
    const auto called = static_cast<const char *const *>(dlsym(real, "last_function"));
#define X(name)                                                                                              \
    check_passed_on(decltype(cl_icd_dispatch::name)(dlsym(ours, #name)), seen);                              \
    CHECK_EQ(std::string(*called), #name);
#include "functions.inc"
#undef X
}

TEST(forwarder_refuses_what_the_real_loader_lacks, "mock") {
    setenv("OCLSHIM_LOADER", loader("cuda").c_str(), 1);
    void *const ours = dlopen(forwarder().c_str(), RTLD_NOW);
    CHECK_EQ(cl_api_clRetainDeviceEXT(dlsym(ours, "clRetainDeviceEXT"))(nullptr), CL_INVALID_OPERATION);
    cl_int code = 0;
    CHECK(!cl_api_clCreateEventFromGLsyncKHR(dlsym(ours, "clCreateEventFromGLsyncKHR"))(nullptr, nullptr,
                                                                                        &code));
    CHECK_EQ(code, CL_INVALID_OPERATION);
}

TEST(forwarder_caches_when_linked, "mock rusticl nvidia " GPU_DRIVERS) {
    check_cached(app("forwarded", {"7"}), {{"LD_LIBRARY_PATH", path_with(folder_of("cuda"))}});
}

TEST(forwarder_caches_however_it_is_loaded, "mock") {
    for (const std::string &behind : {":" + folder_of("cuda"), std::string()}) {
        const Variables drop_in = {{"LD_LIBRARY_PATH", drop_in_folder() + behind}};
        check_cached(app("linked", {"7"}), drop_in);
        check_cached(app("opening", {"open=libOpenCL.so", "7"}), drop_in);
    }
    check_cached(app("rpath", {"7"}), {{"LD_PRELOAD", forwarder()}});
    const std::string open = "open=" + forwarder();
    CHECK_EQ(outcome(app("opening", {open, "7", "close", open, "7"})), "7 7 | hit hit");
}

TEST(forwarder_takes_the_loader_that_the_application_would_have_had, "mock") {
    const auto name = [](const char *kind, const Variables &variables) {
        return outcome(app(kind, {"loader"}), variables);
    };
    CHECK_EQ(name("linked", {{"LD_LIBRARY_PATH", drop_in_folder()}}), "ocl-icd |");
    CHECK_EQ(name("linked", {{"LD_LIBRARY_PATH", drop_in_folder() + ":" + folder_of("cuda")}}), "other |");
    CHECK_EQ(name("runpath", {{"LD_LIBRARY_PATH", drop_in_folder()}}), "other |");
    CHECK_EQ(name("rpath", {{"LD_PRELOAD", forwarder()}}), "other |");
    CHECK_EQ(name("forwarded", {{"OCLSHIM_LOADER", loader("cuda")}}), "other |");
}

TEST(loader_is_named_as_people_type_a_path, "mock") {
    fs::create_symlink(loader("cuda"), "home/my loader");
    const Variables typed = {{"OCLSHIM_LOADER", " \"~/my loader\"\r"}};
    CHECK_EQ(outcome(app("forwarded", {"loader"}), typed), "other |");
    check_cached(app("linked-static", {"library", "7"}), typed);
    const Variables blank = {{"OCLSHIM_LOADER", "''"}};
    CHECK_EQ(outcome(app("forwarded", {"loader"}), blank), "ocl-icd |");
    check_cached(app("linked-static", {"library", "7"}), blank);
}

TEST(forwarder_passes_over_a_copy_of_itself, "mock") {
    fs::create_directory("copy é");
    fs::copy_file(forwarder(), "copy é/libOpenCL.so.1");
    const std::string copy = fs::absolute("copy é");
    check_cached(app("linked", {"7"}), {{"LD_LIBRARY_PATH", drop_in_folder() + ":" + copy}});
    check_cached(app("linked", {"7"}), {{"LD_PRELOAD", forwarder()}, {"LD_LIBRARY_PATH", copy}});
    const Ended alone = Process(app("linked", {"7"}), {{"LD_LIBRARY_PATH", copy}}).wait();
    CHECK_EQ(alone.out, "7 ");
    CHECK_HAS(alone.err, "keep it beside");
}

TEST(forwarder_with_no_opencl_has_no_platforms, "none") {
    CHECK_EQ(outcome(app("forwarded", {"platforms"})), "-1001 0 |");
    // With drivers, which a loader would list.
    write_file("vendors/mock.icd", project_path("build/tests/libmock_icd.so") + "\n");
    setenv("OCL_ICD_VENDORS", "vendors", 1);
    CHECK_EQ(outcome(app("forwarded", {"platforms"})), "0 1 |");
    CHECK_EQ(outcome(app("forwarded", {"platforms"}), {{"LD_AUDIT", built("libhiding.so")}}), "-1001 0 |");
}

TEST(wrong_loader_variable_is_a_clear_error, "mock") {
    for (const auto &[file, cause] : Variables{{"/no/such.so", "No such file"},
                                               {"libm.so.6", "lacks clGetPlatformIDs"},
                                               {forwarder(), "oclshim's forwarder"}}) {
        const Variables named = {{"OCLSHIM_LOADER", file}};
        const Ended forwarded = Process(app("forwarded", {"platforms"}), named).wait();
        CHECK_EQ(forwarded.out, "-1001 0 ");
        for (const std::string &said :
             {forwarded.err, Process(app("linked-static", {"library", "7"}), named).wait().err,
              Process({command(), "run", "true"}, named).wait().err}) {
            CHECK_HAS(said, "OCLSHIM_LOADER is " + file + ", which is no OpenCL loader");
            CHECK_HAS(said, cause);
        }
    }
}

TEST(loader_that_calls_by_name_is_cached_once, "mock") {
    check_cached(app("linked", {"7"}),
                 {{"LD_PRELOAD", forwarder()}, {"OCLSHIM_LOADER", built("libnesting.so")}});
}

TEST(every_mix_of_doors_caches_a_program_once, "mock") {
    const std::vector<Variables> mixes = {
        {{"LD_PRELOAD", forwarder()}},
        {{"LD_PRELOAD", forwarder()}, {"OPENCL_LAYERS", layer()}},
        {{"LD_LIBRARY_PATH", drop_in_folder()}, {"OPENCL_LAYERS", layer()}},
        {{"LD_LIBRARY_PATH", drop_in_folder()},
         {"OPENCL_LAYERS", layer()},
         {"OCLSHIM_LOADER", loader("cuda")}},
        {{"LD_LIBRARY_PATH", drop_in_folder()},
         {"OPENCL_LAYERS", layer()},
         {"OCLSHIM_LOADER", loader("wheel")}},
    };
    for (const char *kind : {"linked-shared", "linked-static", "forwarded-shared", "forwarded-static"})
        for (const Variables &mix : mixes) {
            check_cached(app(kind, {"library", "7"}), mix);
            check_cached(app(kind, {"7"}), mix);
            // The library must see the build that a hidden program stands for.
            CHECK_EQ(outcome(app(kind, {"adopt", "7"}), mix).substr(0, 7), "7 | hit");
        }
}

TEST(workers_start_under_the_forwarder, "mock") {
    write_file("a.cl", "kernel void k(global int *o) { o[0] = 7; }\n");
    write_file("b.cl", "kernel void k(global int *o) { o[0] = 8; }\n");
    for (const Variables &door :
         {Variables{{"LD_PRELOAD", forwarder()}},
          Variables{{"LD_LIBRARY_PATH", drop_in_folder() + ":" + folder_of("cuda")}}}) {
        fs::remove_all("cache");
        mock::keep_journal();
        CHECK_HAS(Process({command(), "build", "--json", "-j2", "a.cl", "b.cl"}, door).succeed(),
                  "\"workers\": 2");
        CHECK_EQ(mock::source_builds(), 2);
        CHECK_EQ(outcome(app("linked", {"7", "8"}), door), "7 8 | hit hit");
        Variables later = door;
        later["OCLSHIM_CACHE_STORE"] = "background";
        check_cached(app("linked", {"7"}), later);
    }
}

TEST(forwarder_is_opencvs_runtime, "pocl") {
    const Strings line = {project_path("build/tests/layer/opencv_pipeline"), "1"};
    Variables variables = {{"OPENCV_OPENCL_DEVICE", ":CPU:"}, {"OPENCV_OPENCL_CACHE_ENABLE", "0"}};
    const std::string alone = outcome(line, variables);
    variables.insert({{"OPENCV_OPENCL_RUNTIME", forwarder()}, {"OCLSHIM_LOADER", loader("cuda")}});
    CHECK_HAS(outcome(line, variables), alone + " miss");
    const std::string warm = outcome(line, variables);
    CHECK_HAS(warm, alone + " hit");
    CHECK_EQ(count_of(warm, " miss"), 0);
}

TEST(random_calls_get_the_same_answers_through_the_forwarder, "mock rusticl nvidia") {
    const bool is_mock = driver() == "mock";
    const Strings line = {project_path("build/tests/layer/layer"), "--step", "random_calls",
                          is_mock ? "20" : "1", is_mock ? "200" : "130"};
    // A build that NVIDIA's own cache answers has no log.
    Variables variables = {{"CUDA_CACHE_DISABLE", "1"}, {"LD_LIBRARY_PATH", path_with(folder_of("cuda"))}};
    const std::string alone = Process(line, variables).succeed();
    CHECK_HAS(alone, "value #");
    variables["LD_LIBRARY_PATH"] = drop_in_folder() + ":" + variables["LD_LIBRARY_PATH"];
    for (const char *log : {"cold", "warm"}) {
        variables["OCLSHIM_LOG"] = fs::absolute(log);
        CHECK_EQ(Process(line, variables).succeed(), alone);
    }
    CHECK(count_of(read_file("warm"), "oclshim: hit") > count_of(read_file("cold"), "oclshim: hit"));
}
