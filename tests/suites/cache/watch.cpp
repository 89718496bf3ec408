// A context that is asked again resolves no includes, and must still notice every change.
#include "cache.hpp"

#ifndef _WIN32
#include <fcntl.h>
#include <sys/mman.h>
#endif

// Asks until the context has had the chance to trust the stamps.
static void settle(const std::string &content, const std::string &flags, int expected) {
    usleep(50000);
    for (int repeat = 0; repeat < 2; repeat++)
        CHECK_EQ(run(get(usual_context(), content, flags, OCLSHIM_PROGRAM_REMEMBER)), expected);
}

static int remembered(const std::string &content, const std::string &flags) {
    return run(get(usual_context(), content, flags, OCLSHIM_PROGRAM_REMEMBER));
}

TEST(watch_notices_every_kind_of_change, "mock") {
    needs_posix("symbolic links");
    const std::string content = "#include \"sub/v.h\"\n" + K, flags = "-I missing -I dangling -I link";
    fs::create_directories("project/sub");
    fs::current_path("project");
    write_file("../a/sub/v.h", define_v(1));
    write_file("../b/sub/v.h", define_v(4));
    write_file("../other/sub/v.h", define_v(9));
    write_file("../new.h", define_v(3));
    fs::create_symlink("../a", "link");
    fs::create_symlink("../later", "dangling");
    const std::function<void()> changes[] = {
        [] {
            const auto written = fs::last_write_time("link/sub/v.h");
            write_file("link/sub/v.h", define_v(2));
            fs::last_write_time("link/sub/v.h", written);
        },
        [] { fs::rename("../new.h", "link/sub/v.h"); },
        [] { fs::remove("link"), fs::create_symlink("../b", "link"); },
        [] { write_file("../later/sub/v.h", define_v(5)); },
        [] { write_file("missing/sub/v.h", define_v(6)); },
        [] { write_file("sub/v.h", define_v(7)); },
        [] { write_file("sub/v.h", define_v(8)); },
        [] { fs::current_path("../other"); },
    };
    int number = 1;
    for (const auto &change : changes) {
        settle(content, flags, number);
        change();
        CHECK_EQ(remembered(content, flags), ++number);
    }
}

TEST(watch_trusts_no_fresh_stamp, "mock") {
    for (int round = 0; round < 200; round++) {
        write_file("v.h", define_v(round % 3));
        CHECK_EQ(remembered(INCLUDING, ""), round % 3);
    }
}

TEST(watch_covers_what_an_unknown_name_may_mean, "rusticl") {
    // Only the driver knows that this is 1.
    const std::string content =
        "#define Q(x) #x\n#define S(x) Q(x)\n#include S(deep/__ENDIAN_LITTLE__.h)\n" + K;
    fs::create_directory("project");
    fs::current_path("project");
    for (const int number : {1, 2}) {
        write_file("inc/deep/1.h", define_v(number));
        const auto program = get(usual_context(), content, "-I inc", OCLSHIM_PROGRAM_REMEMBER);
        CHECK_EQ(account(program), to_string(number) + " bypass macro-include");
        settle(content, "-I inc", number);
        CHECK_EQ(get(usual_context(), content, "-I inc", OCLSHIM_PROGRAM_REMEMBER).id, program.id);
    }
    write_file("deep/1.h", define_v(3));
    CHECK_EQ(remembered(content, "-I inc"), 3);
}

TEST(watch_covers_a_forced_include, "rusticl") {
    write_file("outer.h", "#include \"v.h\"\n");
    for (const int number : {1, 2}) {
        write_file("v.h", define_v(number));
        const auto program = get(usual_context(), K, "-include outer.h", OCLSHIM_PROGRAM_REMEMBER);
        settle(K, "-include outer.h", number);
        CHECK_EQ(get(usual_context(), K, "-include outer.h", OCLSHIM_PROGRAM_REMEMBER).id, program.id);
    }
}

TEST(watch_gives_up_where_too_many_files_could_be_meant, "mock") {
    const std::string content = "#ifdef __OTHER\n#include __OTHER\n#endif\n" + K;
    for (int index = 0; index < 513; index++)
        write_file("inc/" + to_string(index) + ".h", "");
    const auto first = get(usual_context(), content, "-DV=1", OCLSHIM_PROGRAM_REMEMBER);
    CHECK(get(usual_context(), content, "-DV=1", OCLSHIM_PROGRAM_REMEMBER).id != first.id);
}

#ifndef _WIN32
// Only the first write to a mapped page changes the file's times.
TEST(watch_notices_an_edit_through_a_shared_mapping, "mock") {
    const std::string header = define_v(0);
    write_file("inc/v.h", header);
    void *mapped =
        mmap(nullptr, header.size(), PROT_READ | PROT_WRITE, MAP_SHARED, open("inc/v.h", O_RDWR), 0);
    CHECK(mapped != MAP_FAILED);
    for (const int number : {1, 2, 3}) {
        static_cast<char *>(mapped)[header.find('0')] = '0' + number;
        CHECK_EQ(remembered(INCLUDING, "-I inc"), number);
        settle(INCLUDING, "-I inc", number);
    }
}
#endif
