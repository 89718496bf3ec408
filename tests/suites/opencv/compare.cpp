// Runs scenarios.cpp on the real OpenCV and on oclshim. Their notes must agree, but for the
// differences that a case lists, each of which is in docs/opencv.md.
#include "mock.hpp"
#include "shim.hpp"

#include <iomanip>

using namespace harness;
using shim::K;

namespace {

struct Account {
    Variables notes;
    // Everything on the standard output that is not a note.
    std::string printed;
    size_t core_builds = 0, core_disk_hits = 0;
    // On the test driver only.
    size_t driver_builds = 0;
};

struct Accounts {
    Account real, ours;
};

struct Difference {
    std::string key, real, ours;
};

size_t take_count(Variables &notes, const std::string &key) {
    const auto note = notes.extract(key);
    return note ? std::stoul(note.mapped()) : 0;
}

Account account_of(const std::string &library, const Strings &step, Variables variables) {
    mock::keep_journal();
    Strings command = {project_path("build/tests/opencv/" + library), "--step"};
    command.insert(command.end(), step.begin(), step.end());
    // OpenCV takes a CPU only when told to.
    variables.emplace("OPENCV_OPENCL_DEVICE", ":GPU|CPU:");
    std::istringstream output(Process(command, variables).succeed());
    shim::wait_for_stores();
    Account account;
    for (std::string word, key; output >> word;) {
        if (word == "note" && output >> std::quoted(key))
            CHECK(!account.notes.count(key) && output >> std::quoted(account.notes[key]));
        else
            account.printed += word + " ";
    }
    account.core_builds = take_count(account.notes, "core builds");
    account.core_disk_hits = take_count(account.notes, "core disk hits");
    account.driver_builds = mock::source_builds();
    return account;
}

Accounts compare(const Strings &step, const std::vector<Difference> &intended = {},
                 const Variables &variables = {}) {
    const Accounts both = {account_of("real", step, variables), account_of("ours", step, variables)};
    Variables real = both.real.notes, ours = both.ours.notes;
    CHECK(!real.empty() && real.size() == ours.size());
    std::string surprises;
    const auto surprise = [&](const std::string &key) {
        surprises += "\n" + key + ": OpenCV gives `" + real[key] + "`, and oclshim `" + ours[key] + "`";
    };
    for (const Difference &difference : intended) {
        if (real.at(difference.key) != difference.real || ours.at(difference.key) != difference.ours)
            surprise(difference.key);
        real.erase(difference.key);
    }
    for (const auto &[key, value] : real)
        if (ours.at(key) != value)
            surprise(key);
    CHECK_EQ(surprises, "");
    CHECK_EQ(both.real.core_builds, 0);
    CHECK_EQ(both.ours.printed, "");
    return both;
}

Strings named_program(const std::string &text, const std::string &flags = "", const std::string &hash = "") {
    return {"one_program", text, flags, "module", "name", hash};
}

const std::string ASSERTION = "throws -215", REMOVED = "throws -213", API_ERROR = "throws -220";

} // namespace

TEST(same_programs_cold_and_warm, CACHED_DRIVERS " mock") {
    const Account cold = compare({"programs"}).ours;
    CHECK_EQ(cold.notes.at("value_of(program)"), "7");
    CHECK_EQ(cold.notes.at("errmsg after success"), "untouched");
    CHECK_EQ(cold.core_builds, 2);
    CHECK_EQ(cold.core_disk_hits, 0);
    const Account warm = compare({"programs"}).ours;
    CHECK(warm.notes == cold.notes);
    // Only the broken program is compiled again.
    CHECK_EQ(warm.core_builds, 1);
    CHECK_EQ(warm.core_disk_hits, 1);
}

TEST(same_sharing_cold_and_warm, "mock") {
    const Accounts cold = compare({"shared_programs"});
    CHECK_EQ(cold.ours.core_builds, 3);
    CHECK_EQ(cold.ours.driver_builds, 3);
    CHECK_EQ(cold.real.driver_builds, 3);
    const Accounts warm = compare({"shared_programs"});
    CHECK_EQ(warm.ours.core_builds, 1);
    CHECK_EQ(warm.ours.driver_builds, 1);
    CHECK_EQ(warm.real.driver_builds, 1);
}

TEST(same_appended_flags_for_each_vendor, "mock") {
    const std::vector<Strings> devices = {{"Advanced Micro Devices, Inc.", "Toy", "1"},
                                          {"AMD", "Iris", "1"},
                                          {"AuthenticAMD", "Toy", "0"},
                                          {"Intel(R) Corporation", "Toy", "2"},
                                          {"Intel", "Toy", "2"},
                                          {"GenuineIntel", "Toy", "0"},
                                          {"Apple", "Iris Pro (\xC3\xA9) 5.2", "2"},
                                          {"NVIDIA Corporation", "Toy", "3"}};
    for (const Strings &device : devices) {
        const Variables variables = {{"MOCK_VENDOR", device[0]},
                                     {"MOCK_DEVICES", device[1]},
                                     {"MOCK_ADDRESS_BITS", device[0] == "Apple" ? "32" : "64"},
                                     {"OPENCV_OPENCL_BUILD_EXTRA_OPTIONS", "-D V=3"}};
        const Variables notes = compare({"appended_flags"}, {}, variables).ours.notes;
        CHECK_EQ(notes.at("Device::getDefault().vendorID()"), device[2]);
        CHECK_EQ(notes.at("value_of(text)"), "3");
    }
}

// OpenCV 4.6 does not know this name. Later releases do.
TEST(differs_in_knowing_intels_name_on_macos, "mock") {
    const Variables notes = account_of("ours", {"appended_flags"},
                                       {{"MOCK_VENDOR", "Intel Inc."},
                                        {"OPENCV_OPENCL_BUILD_EXTRA_OPTIONS", "-D V=INTEL_DEVICE"}})
                                .notes;
    CHECK_EQ(notes.at("Device::getDefault().vendorID()"), "2");
    CHECK_EQ(notes.at("value_of(text)"), "1");
}

TEST(same_empty_objects, "mock") {
    CHECK_EQ(compare({"empty_objects"}).ours.notes.at("binary_of(Program()).size()"), ASSERTION);
}

TEST(same_contexts, "pocl-two mock") { compare({"contexts"}, {}, {{"MOCK_DEVICES", "First|Second"}}); }

TEST(same_platforms_and_devices, REAL_DRIVERS " pocl-two") {
    // Without a limit, PoCL's sizes follow the free memory.
    compare({"platforms"}, {}, {{"POCL_MEMORY_LIMIT", "1"}});
}

TEST(same_error_strings, "none") {
    Strings step = {"error_strings"};
    for (int code = 0; code >= -70; code = code == -19 ? -30 : code - 1)
        step.push_back(std::to_string(code));
    step.push_back("-1001");
    CHECK_EQ(compare(step).ours.notes.at("-42"), "CL_INVALID_BINARY");
}

TEST(same_type_names, "none") {
    const Variables notes = compare({"type_names"}).ours.notes;
    CHECK_EQ(notes.at("type 29"), "float4 int4 int4");
    CHECK_EQ(notes.at("type 32"), ASSERTION);
    CHECK_EQ(notes.at("convert 5 2 16"), "convert_ushort16_sat_rte");
}

TEST(same_use_of_opencl, "mock none") {
    CHECK_EQ(compare({"use_of_opencl"}).ours.notes.at("at first"), driver() == "mock" ? "true" : "false");
}

TEST(differs_in_attaching_a_context, "mock") {
    const Accounts both = compare(
        {"attached_context"}, {{"in another thread", "false", "true"}, {"wrong name", API_ERROR, ASSERTION}},
        {{"MOCK_DEVICES", "First|Second"}});
    CHECK_EQ(both.ours.notes.at("Device::getDefault().name()"), "Second");
}

TEST(same_default_device, "mock") {
    mock::set("MOCK_DEVICES", "First|Second|Third");
    mock::set("MOCK_DEVICE_TYPE", "cpu|gpu|gpu");
    const Variables chosen = {{"", "Second"},       {":CPU:", "First"},          {":GPU:1", "Third"},
                              {"::Third", "Third"}, {"Mock:GPU|CPU:", "Second"}, {":iGPU:", "Second"}};
    for (const auto &[selector, name] : chosen)
        CHECK_EQ(
            compare({"default_device"}, {}, {{"OPENCV_OPENCL_DEVICE", selector}}).ours.notes.at("device"),
            name);
}

TEST(differs_in_saying_why_there_is_no_device, "mock") {
    for (const char *selector : {"disabled", "nonesuch::", ":dGPU:", ":toaster:"})
        compare({"default_device"}, {{"says why", "false", "true"}}, {{"OPENCV_OPENCL_DEVICE", selector}});
}

TEST(differs_in_saying_why_there_is_no_driver, "none") {
    CHECK_EQ(compare({"default_device"}, {{"says why", "false", "true"}}).ours.notes.at("have"), "false");
}

TEST(differs_in_falling_back_to_a_cpu, "mock") {
    compare({"default_device"}, {{"device", "", "Toy"}, {"built", "false", "true"}},
            {{"OPENCV_OPENCL_DEVICE", ""}});
}

TEST(differs_in_putting_its_own_variable_first, "mock") {
    compare({"default_device"}, {{"device", "First", "Second"}},
            {{"MOCK_DEVICES", "First|Second"}, {"OCLSHIM_DEVICE", ":ALL:1"}});
}

TEST(differs_in_ignoring_opencvs_runtime_and_cache_variables, "mock") {
    compare({"default_device"},
            {{"have", "false", "true"},
             {"device", "", "Toy"},
             {"built", "false", "true"},
             {"platforms", API_ERROR, "1"}},
            {{"OPENCV_OPENCL_RUNTIME", "disabled"}});
    mock::set("OPENCV_OPENCL_CACHE_ENABLE", "0");
    compare(named_program(K, "-D V=5"));
    const Accounts warm = compare(named_program(K, "-D V=5"));
    CHECK_EQ(warm.real.driver_builds, 1);
    CHECK_EQ(warm.ours.driver_builds, 0);
}

TEST(differs_in_caching_anonymous_sources, "mock") {
    CHECK_EQ(compare({"one_program", K, "-D V=4"}).ours.driver_builds, 1);
    const Accounts warm = compare({"one_program", K, "-D V=4"});
    CHECK_EQ(warm.ours.notes.at("value"), "4");
    CHECK_EQ(warm.real.driver_builds, 1);
    CHECK_EQ(warm.ours.driver_builds, 0);
}

TEST(differs_in_noticing_an_edited_header, "mock") {
    const Strings step = named_program("#include \"v.h\"\n" + K);
    write_file("v.h", "#define V 3\n");
    compare(step);
    write_file("v.h", "#define V 4\n");
    compare(step, {{"value", "3", "4"}});
}

TEST(differs_in_ignoring_a_stale_hash, "mock") {
    compare(named_program("#define V 3\n" + K, "", "same"));
    compare(named_program("#define V 4\n" + K, "", "same"), {{"value", "3", "4"}});
}

TEST(differs_in_repairing_a_damaged_cache, "mock") {
    const Strings step = named_program(K, "-D V=6");
    compare(step);
    for (const char *folder : {"cache", "home/.cache/opencv"})
        for (const std::string &file : list_files(folder))
            std::filesystem::resize_file(file, std::filesystem::file_size(file) * 9 / 10);
    CHECK_EQ(compare(step).ours.driver_builds, 1);
    const Accounts later = compare(step);
    CHECK_EQ(later.real.driver_builds, 1);
    CHECK_EQ(later.ours.driver_builds, 0);
}

TEST(same_single_build_of_what_cannot_be_cached, "mock") {
    const Variables modes = {
        {"#error no luck\n", "on"}, {"#define V 1\n#define NOW __TIME__\n", "on"}, {"#define V 1\n", "off"}};
    for (const auto &[preamble, mode] : modes) {
        const Accounts both = compare({"twice", preamble + K}, {}, {{"OCLSHIM_CACHE", mode}});
        CHECK_EQ(both.real.driver_builds, 1);
        CHECK_EQ(both.ours.driver_builds, 1);
    }
}

TEST(differs_in_reporting_failures, "pocl") {
    const Accounts both = compare({"failures"}, {{"log names the source", "false", "true"},
                                                 {"second log", "false", "true"},
                                                 {"junk says why", "false", "true"},
                                                 {"no context says why", "false", "true"}});
    CHECK_HAS(both.real.printed, "no luck");
}

TEST(differs_in_refusing_malformed_input, "pocl") {
    compare({"malformed_input"},
            {{"NUL builds", "true", "false"}, {"NUL named", "false", "true"}, {"prefix", "true", ASSERTION}});
}

TEST(differs_in_refusing_a_flag_that_crashes_the_driver, "pocl") {
    CHECK_EQ(account_of("ours", {"dangling_flag"}, {}).notes.at("has(errmsg, \"-I\")"), "true");
}

TEST(differs_in_having_the_removed_members, "mock") {
    compare({"removed_members"}, {{"write", REMOVED, "true"},
                                  {"read", REMOVED, "3"},
                                  {"source", REMOVED, "true"},
                                  {"hash", REMOVED, "true"}});
}

TEST(differs_in_what_counts_as_the_same_program, "mock") {
    compare({"identity"}, {{"second binary", "1", "2"},
                           {"flags", "-DW -DV=3", "-D V=3 -D W=1"},
                           {"spellings share", "false", "true"},
                           {"constructor shares", "false", "true"},
                           {"bytes are copied", "false", "true"}});
}

TEST(differs_in_its_contexts, "mock") {
    compare({"other_context"},
            {{"built in its own context", "false", "true"},
             {"fromDevice reuses", "false", "true"},
             {"by kind of GPU", "false", "true"}},
            {{"MOCK_DEVICES", "First|Second"}, {"MOCK_DEVICE_TYPE", "gpu"}});
}

TEST(differs_in_adding_the_spir_flags, "pocl") {
    CHECK_EQ(compare({"spir"}, {{"flags", "", "-x spir -spir-std=1.2"}}).ours.notes.at("value"), "42");
}

TEST(differs_in_naming_more_errors, "none") {
    compare({"error_strings", "-72", "10"},
            {{"-72", "Unknown OpenCL error", "CL_MAX_SIZE_RESTRICTION_EXCEEDED"},
             {"10", "Unknown OpenCL error", "OCLSHIM_ERROR_DAMAGED"}});
}
