// The few functions of Debian 13's C and C++ libraries that AMD's driver calls and Debian 12's lack.
// scripts/fetch-gpu-driver.sh puts this library between the two, so the driver loads in any process.
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <ios>

// The linker gives each function the symbol that the driver asks for.
#define AS(symbol) extern "C" __attribute__((symver(symbol)))

AS("__isoc23_strtol@GLIBC_2.38") long to_long(const char *text, char **end, int base) {
    return strtol(text, end, base);
}

AS("__isoc23_strtoll@GLIBC_2.38") long long to_long_long(const char *text, char **end, int base) {
    return strtoll(text, end, base);
}

AS("__isoc23_strtoul@GLIBC_2.38") unsigned long to_unsigned(const char *text, char **end, int base) {
    return strtoul(text, end, base);
}

AS("__isoc23_strtoull@GLIBC_2.38")
unsigned long long to_unsigned_long(const char *text, char **end, int base) {
    return strtoull(text, end, base);
}

AS("__isoc23_sscanf@GLIBC_2.38") int scan_text(const char *text, const char *format, ...) {
    va_list targets;
    va_start(targets, format);
    const int count = vsscanf(text, format, targets);
    va_end(targets);
    return count;
}

AS("__isoc23_scanf@GLIBC_2.38") int scan_input(const char *format, ...) {
    va_list targets;
    va_start(targets, format);
    const int count = vscanf(format, targets);
    va_end(targets);
    return count;
}

// The long double form is exact too. Calling fmod itself would recurse into this function.
AS("fmod@GLIBC_2.38") double double_remainder(double x, double y) { return fmodl(x, y); }
AS("fmodf@GLIBC_2.38") float float_remainder(float x, float y) { return fmodl(x, y); }

AS("__cxa_call_terminate@CXXABI_1.3.15") void call_terminate(void *) { std::terminate(); }

// Newer programs refer to this symbol to require a libstdc++ that initialises the standard streams itself.
AS("_ZSt21ios_base_library_initv@GLIBCXX_3.4.32") void streams_are_started() {}
static const std::ios_base::Init streams;
