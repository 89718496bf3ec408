// Just over each stated limit is a clear refusal, which reads no more than it must and needs little memory.
#include "stress.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#define REFUSED(call, limit) FAILS(call, OCLSHIM_ERROR_LIMIT_EXCEEDED, "the limit of " + to_string(limit))

namespace {

void cap_memory(size_t more) {
    skip_under_valgrind("needs more memory than the cap allows");
    const rlimit cap = {memory_figure("VmSize:") + more, RLIM_INFINITY};
    CHECK_EQ(setrlimit(RLIMIT_AS, &cap), 0);
}

// Reading any of it crashes, so a refusal cannot have taken time.
template <class Item = char> const Item *unreadable(size_t count) {
    void *memory = mmap(nullptr, count * sizeof(Item), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return static_cast<const Item *>(memory);
}

const char *sparse_file(const char *path, size_t size) {
    write_file(path, "");
    fs::resize_file(path, size);
    return path;
}

void check_include_limit(const std::string &within, const std::string &over, const std::string &message) {
    const auto in_use = context();
    CHECK_EQ(value<uint32_t>(oclshim_program_bypass_reason, get(in_use, within, "-DV=1")),
             OCLSHIM_BYPASS_NONE);
    cap_memory(48 << 20);
    const auto program = get(in_use, over, "-DV=1");
    CHECK_EQ(value<uint32_t>(oclshim_program_bypass_reason, program), OCLSHIM_BYPASS_INCLUDE_LIMIT);
    CHECK_HAS(text(oclshim_program_bypass_message, program), message);
    CHECK_EQ(run(program), 1);
}

} // namespace

TEST(limit_on_the_size_of_a_source, "mock") {
    const size_t limit = OCLSHIM_MAX_SOURCE_SIZE;
    const auto in_use = context();
    const char *huge = unreadable(limit + 1), *halves[] = {huge, huge};
    const char *paths[] = {sparse_file("huge.cl", limit + 1)};
    const size_t sizes[] = {limit / 2, limit / 2 + 1};
    oclshim_source made;
    oclshim_program program;
    cap_memory(16 << 20);
    for (const uint32_t kind : {OCLSHIM_SOURCE_TEXT, OCLSHIM_SOURCE_SPIR, OCLSHIM_SOURCE_SPIRV}) {
        REFUSED(oclshim_source_create(kind, huge, limit + 1, nullptr, &made), limit);
        REFUSED(oclshim_source_create_from_file(kind, paths[0], &made), limit);
    }
    REFUSED(oclshim_program_create_from_il(in_use, huge, limit + 1, &program), limit);
    REFUSED(oclshim_program_create_from_strings(in_use, halves, sizes, 2, &program), limit);
    REFUSED(oclshim_program_create_from_files(in_use, paths, 1, &program), limit);
}

TEST(limit_on_a_source_that_never_ends, "none") {
    oclshim_source made;
    cap_memory(16 << 20);
    FAILS(oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, "/dev/zero", &made), OCLSHIM_ERROR_IO,
          "out of memory");
    cap_memory(size_t(OCLSHIM_MAX_SOURCE_SIZE) * 2 + (16 << 20));
    REFUSED(oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, "/dev/zero", &made),
            OCLSHIM_MAX_SOURCE_SIZE);
}

TEST(limit_on_the_size_of_a_binary, "mock") {
    const size_t limit = OCLSHIM_MAX_BLOB_SIZE, over = limit + 1;
    const auto in_use = context();
    const void *huge = unreadable(over);
    const char *path = sparse_file("huge.bin", over);
    oclshim_source made;
    oclshim_program program;
    cap_memory(16 << 20);
    REFUSED(oclshim_source_create(OCLSHIM_SOURCE_BINARY, huge, over, nullptr, &made), limit);
    REFUSED(oclshim_program_read(in_use, huge, over, "", nullptr, &program), limit);
    REFUSED(oclshim_program_read_file(in_use, path, "", nullptr, &program), limit);
    REFUSED(oclshim_program_create_from_binary_file(in_use, path, &program), limit);
    REFUSED(oclshim_program_create_from_binaries(in_use, nullptr, &huge, &over, 1, nullptr, &program), limit);
}

TEST(limit_on_the_size_of_flags, "mock") {
    const size_t limit = OCLSHIM_MAX_FLAGS_SIZE;
    const auto in_use = context();
    const std::string most = "-D V=1" + std::string(limit - 6, ' '), over = most + " ";
    CHECK_EQ(run(get(in_use, K, most)), 1);
    oclshim_program program;
    size_t needed;
    cap_memory(16 << 20);
    REFUSED(oclshim_flags_canonicalize(over.c_str(), nullptr, 0, &needed), limit);
    REFUSED(oclshim_program_get(in_use, source(K), over.c_str(), nullptr, &program), limit);
    // Within the limit as written, but not as `-D A=1`.
    const std::string growing = repeated("-DA ", limit / 7 + 1);
    cap_memory(96 << 20);
    REFUSED(oclshim_flags_canonicalize(growing.c_str(), nullptr, 0, &needed), limit);
}

TEST(limit_on_names_and_counts, "mock") {
    const auto in_use = context();
    const std::string longest(OCLSHIM_MAX_NAME_SIZE, 'n'), name = longest + "n";
    CHECK_EQ(text(oclshim_source_name, source(K, longest.c_str())).size(), longest.size());
    const size_t count = OCLSHIM_MAX_COUNT + 1;
    const auto *devices = unreadable<oclshim_device>(count);
    const auto *inputs = unreadable<oclshim_program>(count);
    const auto *strings = unreadable<const char *>(count);
    oclshim_source made;
    oclshim_context new_context;
    oclshim_program program;
    cap_memory(16 << 20);
    REFUSED(oclshim_source_create(OCLSHIM_SOURCE_TEXT, "", 0, name.c_str(), &made), longest.size());
    REFUSED(oclshim_cache_set_dir(name.c_str()), longest.size());
    REFUSED(oclshim_context_create(devices, count, &new_context), count - 1);
    REFUSED(oclshim_program_link(in_use, nullptr, 0, "", inputs, count, &program), count - 1);
    REFUSED(oclshim_program_create_from_strings(in_use, strings, nullptr, count, &program), count - 1);
}

TEST(limit_on_the_depth_of_includes, "mock") {
    for (size_t level = 0; level < 64; level++)
        write_file(to_string(level) + ".h", include_line(level + 1));
    write_file("64.h", "");
    check_include_limit(skipping(include_line(1)), skipping(include_line(0)), "more than 64 levels");
}

TEST(limit_on_the_number_of_headers, "mock") {
    const std::string most = with_headers(4096);
    write_file("one-more.h", "");
    check_include_limit(most, "#include \"one-more.h\"\n" + most, "more than 4096 headers");
}

TEST(limit_on_the_size_of_headers, "mock") {
    write_file("0.h", "\n");
    sparse_file("1.h", OCLSHIM_MAX_SOURCE_SIZE);
    check_include_limit(skipping(include_line(0)), skipping(include_line(0) + include_line(1)),
                        "more than 268435456 bytes");
}

TEST(limit_on_places_to_look, "mock") {
    // A missing header is looked for in the working directory, its include folder, and two system folders.
    const auto naming = [](size_t count) { return skipping(repeated(include_line(0), count)); };
    check_include_limit(naming(50000), naming(50001), "more than 200000 places");
}
