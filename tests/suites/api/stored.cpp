// Writing a program and reading it back, prefixes, and each reason to refuse a blob.
#include "steps.hpp"

#include <csignal>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static oclshim_status try_read(oclshim_context owner, const std::string &blob, const char *flags) {
    oclshim_program program = {1};
    const oclshim_status status =
        oclshim_program_read(owner, blob.data(), blob.size(), flags, nullptr, &program);
    CHECK_EQ(program.id != 0, status == OCLSHIM_OK);
    return status;
}

STEP(read_and_run) {
    const auto program = value<oclshim_program>(oclshim_program_read_file, context(), args.at(0).c_str(),
                                                args.at(1).c_str(), nullptr);
    CHECK_EQ(origin(program), OCLSHIM_ORIGIN_BLOB);
    CHECK_EQ(state_of(program), OCLSHIM_BUILD_SUCCESS);
    CHECK_EQ(text(oclshim_program_text, program), K);
    CHECK_EQ(text(oclshim_program_info, program, CL_PROGRAM_SOURCE), K);
    printf("%s gives %d", text(oclshim_program_flags, program).c_str(), run(program));
}

TEST(read_in_a_second_process_and_refuse_damage, REAL_DRIVERS " pocl-two mock") {
    const auto owner = context();
    OK(oclshim_program_write_file(get(owner, K, "-DW=6 -DV=W*7"), "written é.bin"));
    const Variables another_user = {{"HOME", "other"},
                                    {"XDG_CACHE_HOME", getenv("HOME") + std::string("/other")}};
    CHECK_EQ(Process::step("read_and_run", {"written é.bin", "-D V=W*7 -D W=6"}, another_user).succeed(),
             "-D V=W*7 -D W=6 gives 42");

    const std::string blob = read_file("written é.bin");
    for (size_t at = 0; at < blob.size(); at += 1 + blob.size() / 40) {
        std::string flipped = blob;
        flipped[at] ^= 1;
        FAILS(try_read(owner, flipped, "-DW=6 -DV=W*7"), OCLSHIM_ERROR_DAMAGED, "damaged");
        FAILS(try_read(owner, blob.substr(0, at), "-DW=6 -DV=W*7"), OCLSHIM_ERROR_DAMAGED, "damaged");
    }
}

TEST(read_refuses_before_the_driver_sees_a_byte, "mock") {
    mock::keep_journal();
    const auto owner = context();
    const auto program = get(owner, K, "-DV=1");
    const std::string blob = bytes(oclshim_program_write, program);
    FAILS(try_read(owner, blob, "-DV=2"), OCLSHIM_ERROR_FLAGS_MISMATCH, "`-D V=1`, not `-D V=2`");
    FAILS(try_read(owner, blob, nullptr), OCLSHIM_ERROR_FLAGS_MISMATCH, "not ``");
    FAILS(try_read(owner, blob + "\n", "-DV=1"), OCLSHIM_ERROR_DAMAGED, "checksum");
    FAILS(try_read(owner, bytes(oclshim_program_binary, program, ANY_DEVICE), "-DV=1"), OCLSHIM_ERROR_DAMAGED,
          "not an oclshim program");
    // The magic, version 1000, and their checksum.
    const std::string newer("OCLSHIMP\xe8\3\0\0\0\0\0\0"
                            "\x0c\x9b\x4f\x8c\x85\x87\xff\x80\x78\x41\x91\x20\x67\xd7\x96\x55",
                            32);
    FAILS(try_read(owner, newer, "-DV=1"), OCLSHIM_ERROR_NEWER_FORMAT, "version 1000");

    const struct {
        const char *variable, *setting;
        oclshim_status status;
    } changes[] = {{"MOCK_DEVICES", "Other", OCLSHIM_ERROR_DEVICE_MISMATCH},
                   {"MOCK_VENDOR", "Rival", OCLSHIM_ERROR_DEVICE_MISMATCH},
                   {"MOCK_ADDRESS_BITS", "32", OCLSHIM_ERROR_DEVICE_MISMATCH},
                   {"MOCK_DRIVER_VERSION", "1.1", OCLSHIM_ERROR_DRIVER_MISMATCH},
                   {"MOCK_PLATFORM_NAME", "Mocked", OCLSHIM_ERROR_DRIVER_MISMATCH},
                   {"POCL_EXTRA_BUILD_FLAGS", "-DV=9", OCLSHIM_ERROR_FLAGS_MISMATCH}};
    for (const auto &[variable, setting, status] : changes) {
        mock::set(variable, setting);
        FAILS(try_read(context(), blob, "-DV=1"), status, setting);
        unsetenv(variable);
    }
    CHECK_EQ(mock::binaries_received(), 0);
    OK(try_read(context(), blob, "-DV"));
    CHECK_EQ(mock::binaries_received(), 1);
}

TEST(read_reports_a_binary_that_the_driver_refuses, "mock") {
    mock::keep_journal();
    const auto owner = context();
    const std::string blob = bytes(oclshim_program_write, get(owner, K, "-DV=1"));
    mock::set("MOCK_REFUSE_BINARIES", "1");
    FAILS(try_read(owner, blob, "-DV=1"), CL_INVALID_VALUE, "clCreateProgramWithBinary");
    mock::set("MOCK_REFUSE_AT", "build");
    FAILS(try_read(owner, blob, "-DV=1"), CL_BUILD_PROGRAM_FAILURE, "the binary is refused");
    CHECK_EQ(mock::live("program"), 1);
}

TEST(read_programs_are_rebuilt_only_if_unshared, "mock") {
    const auto owner = context();
    const std::string blob = bytes(oclshim_program_write, get(owner, K, "-DV=1"));
    const auto read = read_back(owner, blob, "-DV=1");
    CHECK(bytes(oclshim_program_write, read) == blob);
    FAILS(oclshim_program_build(read, nullptr, 0, "-DV=2"), OCLSHIM_ERROR_NOT_REBUILDABLE,
          "read from a blob");
    const oclshim_program_options options = {sizeof options, nullptr, 0, OCLSHIM_PROGRAM_UNSHARED};
    const auto own =
        value<oclshim_program>(oclshim_program_read, owner, blob.data(), blob.size(), "-DV=1", &options);
    CHECK_EQ(run(built(own, "-DV=2")), 2);
}

TEST(read_takes_the_format_of_opencv_3, QUICK_DRIVERS " mock") {
    const auto owner = context();
    const auto device = devices_of(owner).at(0);
    const std::string name = text(oclshim_device_name, device),
                      version = text(oclshim_device_driver_version, device);
    const std::string raw = bytes(oclshim_program_binary, get(owner, K, "-DV=3 -DW"), device);
    const auto old = [&](const std::string &named, const std::string &versioned) {
        return "name=" + named + "\ndriver=" + versioned + "\nbuildflags= -D W -D V=3\n" + raw;
    };
    const auto read = read_back(owner, old(name, version), "-DV=3 -DW");
    CHECK_EQ(run(read), 3);
    CHECK_EQ(text(oclshim_program_text, read), "");
    CHECK_EQ(run(read_back(owner, bytes(oclshim_program_write, read), "-DV=3 -DW")), 3);
    FAILS(try_read(owner, old(name, version), "-DV=4 -DW"), OCLSHIM_ERROR_FLAGS_MISMATCH, "V=4");
    FAILS(try_read(owner, old("Other", version), "-DV=3 -DW"), OCLSHIM_ERROR_DEVICE_MISMATCH, "Other");
    FAILS(try_read(owner, old(name, "0.0"), "-DV=3 -DW"), OCLSHIM_ERROR_DRIVER_MISMATCH, "`0.0`");
    FAILS(try_read(owner, "name=" + name + "\ndriver=" + version + "\nbuildflags=\n", ""),
          OCLSHIM_ERROR_DAMAGED, "");
}

TEST(write_file_is_all_or_nothing, "mock") {
    mock::set("MOCK_BINARY_SIZE", "5000");
    const auto owner = context();
    const auto program = get(owner, K, "-DV=1");
    write_file("out/k.bin", "old");
    CHECK_EQ(chmod("out/k.bin", 0664), 0);
    CHECK_EQ(symlink("out/k.bin", "link"), 0);
    umask(077);

    // A full disk, as near as a test can have one.
    rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit small = {1000, limit.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const oclshim_status status = oclshim_program_write_file(program, "link");
    setrlimit(RLIMIT_FSIZE, &limit);
    FAILS(status, OCLSHIM_ERROR_IO, "cannot write link: File too large");
    CHECK_EQ(read_file("out/k.bin"), "old");
    CHECK_EQ(list_files("out").size(), 1);

    OK(oclshim_program_write_file(program, "link"));
    CHECK(read_file("out/k.bin") == bytes(oclshim_program_write, program));
    struct stat written;
    CHECK_EQ(stat("out/k.bin", &written), 0);
    CHECK_EQ(written.st_mode & 0777, 0664);

    FAILS(oclshim_program_write_file(program, "absent/k.bin"), OCLSHIM_ERROR_IO, "cannot write absent/k.bin");
    FAILS(oclshim_program_write_file(program, "out"), OCLSHIM_ERROR_IO, "Is a directory");
    oclshim_program read;
    FAILS(oclshim_program_read_file(owner, "absent", "", nullptr, &read), OCLSHIM_ERROR_IO,
          "cannot read absent");
    FAILS(oclshim_program_read_file(owner, "link", "", nullptr, &read), OCLSHIM_ERROR_FLAGS_MISMATCH,
          "link: ");
}

TEST(prefix_is_opencvs_text_with_canonical_flags, "mock") {
    mock::set("MOCK_DEVICES", "Toy (A-1)");
    mock::set("MOCK_VENDOR", "AMD");
    const auto owner = context();
    const std::string start = "opencl=AMD--Toy__A-1_--1_0\nbuildflags=";
    CHECK_EQ(text(oclshim_context_opencv_prefix, owner, nullptr), start);
    CHECK_EQ(text(oclshim_context_opencv_prefix, owner, "-DW -DV=2"), start + "-D V=2 -D W=1");
    CHECK_EQ(text(oclshim_program_opencv_prefix, built(created(owner, K), "-DW -DV=2")),
             start + "-D V=2 -D W=1");
    mock::set("OPENCV_OPENCL_BUILD_EXTRA_OPTIONS", "-DV=AMD_DEVICE+4");
    const auto like_opencv = get(owner, K, "", OCLSHIM_PROGRAM_OPENCV_FLAGS);
    CHECK_EQ(text(oclshim_program_opencv_prefix, like_opencv), start + "-D AMD_DEVICE=1 -D V=AMD_DEVICE+4");
    CHECK_EQ(run(like_opencv), 5);
    CHECK_EQ(value<uint32_t>(oclshim_device_opencv_vendor, devices_of(owner).at(0)),
             OCLSHIM_OPENCV_VENDOR_AMD);
    mock::set("MOCK_ADDRESS_BITS", "32");
    CHECK_HAS(text(oclshim_context_opencv_prefix, context(), ""), "opencl=32-bit--AMD--");
}
