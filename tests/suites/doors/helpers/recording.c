// A loader whose functions keep their name and their arguments, and return a pattern.
// On a 64-bit Linux, each of OpenCL's arguments takes one register or one word of the stack.
#include <stdint.h>
#include <string.h>

typedef uint64_t word;

const char *last_function;
word last_arguments[14];

#define X(name)                                                                                              \
    word name(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k,        \
              word l, word m, word n) {                                                                      \
        const word given[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n};                                     \
        memcpy(last_arguments, given, sizeof given);                                                         \
        last_function = #name;                                                                               \
        return 0x1122334455667788;                                                                           \
    }
#include "functions.inc"
