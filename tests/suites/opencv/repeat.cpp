// Asks for programs again between two marks on the standard error, and prints how often that allocated.
#include <oclshim/ocl.hpp>

#include <cstdio>
#include <cstdlib>

namespace ocl = oclshim::ocl;

static thread_local size_t allocations;

// Both C++ and Rust allocate through these.
extern "C" {
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t),
    *__libc_memalign(size_t, size_t);
void *malloc(size_t size) noexcept { return allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) noexcept { return allocations++, __libc_calloc(count, size); }
void *realloc(void *block, size_t size) noexcept { return allocations++, __libc_realloc(block, size); }
void *aligned_alloc(size_t to, size_t size) noexcept { return allocations++, __libc_memalign(to, size); }
int posix_memalign(void **block, size_t to, size_t size) noexcept {
    return (*block = aligned_alloc(to, size)) ? 0 : ENOMEM;
}
}

int main() {
    const std::string flags = "-DV=1 -D LONGER_THAN_A_SHORT_STRING";
    std::string errmsg;
    const ocl::ProgramSource text("module", "name", "kernel void k(global int *o) { o[0] = V; }", "");
    std::vector<char> bytes;
    ocl::Context::getDefault().getProg(text, flags, errmsg).getBinary(bytes);
    const ocl::ProgramSource binary = ocl::ProgramSource::fromBinary(
        "module", "name", reinterpret_cast<unsigned char *>(bytes.data()), bytes.size(), "-D W=2");
    const auto ask = [&] {
        ocl::Context &context = ocl::Context::getDefault();
        return !context.getProg(text, flags, errmsg).empty() &&
               !context.getProg(binary, flags, errmsg).empty() && !ocl::Program(text, flags, errmsg).empty();
    };

    allocations = 0;
    bool all_given = ask();
    const size_t at_first = allocations;
    oclshim_cache_reset_counters();
    std::fputs("mark", stderr);
    allocations = 0;
    for (int round = 0; round < 1000; round++)
        all_given &= ask();
    const size_t again = allocations;
    std::fputs("mark", stderr);

    uint64_t hits = 0;
    oclshim_cache_counter(OCLSHIM_COUNTER_MEMORY_HITS, &hits);
    std::printf("allocations at first: %s; again: %zu; hits: %zu\n", at_first ? "some" : "none", again,
                size_t(hits));
    return !all_given;
}
