// Compiled functions, and their form as a binary.
#include "driver.h"

// Bytes that text-mode files and C strings would damage.
static const char MAGIC[8] = {'M', 'O', 'C', 'K', 0x0A, 0x0D, 0x00, 0x1A};

atomic_bool has_exported;

void add_function(Code *code, Function function) {
    code->functions = realloc(code->functions, (code->count + 1) * sizeof function);
    code->functions[code->count++] = function;
}

const Function *find_function(const Code *code, const char *name) {
    for (size_t i = 0; i < code->count; i++)
        if (!strcmp(code->functions[i].name, name))
            return &code->functions[i];
    return NULL;
}

void clear_code(Code *code) {
    free(code->functions);
    *code = (Code){0};
}

bool resolve_calls(Code *code, char **log) {
    for (size_t i = 0; i < code->count; i++) {
        Function *caller = &code->functions[i];
        for (size_t depth = 0; *caller->callee; depth++) {
            const Function *callee = find_function(code, caller->callee);
            if (!callee || depth == code->count) {
                append(log, "error: undefined reference to '%s'\n", caller->callee);
                return false;
            }
            caller->constant += callee->constant;
            memmove(caller->callee, callee->callee, NAME_SIZE);
        }
    }
    return true;
}

// The padding is derived from the text before it, and does not compress.
static void fill_padding(const char *text, unsigned char *padding, size_t size) {
    uint32_t state = 1;
    for (; *text; text++)
        state = state * 31 + (unsigned char)*text;
    for (size_t i = 0; i < size; i++)
        padding[i] = (state = state * 1664525 + 1013904223) >> 24;
}

unsigned char *encode(const Code *code, cl_device_id device, size_t *size) {
    char *text = NULL;
    append(&text, "%s\n%u\n", device_name(device, (char[NAME_SIZE]){0}), code->binary_type);
    for (size_t i = 0; i < code->count; i++) {
        const Function *function = &code->functions[i];
        append(&text, "%d %s %d %s\n", function->is_kernel ? (function->was_created ? 11 : 1) : 0,
               function->name, function->constant, *function->callee ? function->callee : "-");
    }
    if (setting("MOCK_BINARY_TEXT", NULL))
        append(&text, "%s", setting("MOCK_BINARY_TEXT", NULL));
    const size_t growth = has_exported ? atol(setting("MOCK_BINARY_GROWTH", "0")) : 0;
    const size_t used = sizeof MAGIC + strlen(text) + 1,
                 wanted = atol(setting("MOCK_BINARY_SIZE", "0")) + growth;
    *size = wanted > used ? wanted : used;
    unsigned char *binary = malloc(*size);
    memcpy(binary, MAGIC, sizeof MAGIC);
    strcpy((char *)binary + sizeof MAGIC, text);
    fill_padding(text, binary + used, *size - used);
    free(text);
    return binary;
}

bool decode(const unsigned char *binary, size_t size, cl_device_id device, Code *code) {
    if (size <= sizeof MAGIC || memcmp(binary, MAGIC, sizeof MAGIC) ||
        !memchr(binary + sizeof MAGIC, 0, size - sizeof MAGIC))
        return false;
    char name[NAME_SIZE];
    const char *text = (const char *)binary + sizeof MAGIC;
    size_t at = strlen(device_name(device, name));
    int length, is_kernel;
    if (strncmp(text, name, at) || text[at] != '\n' ||
        sscanf(text + at, "%u %n", &code->binary_type, &length) != 1)
        return false;
    for (at += length; text[at]; at += length) {
        Function function = {0};
        if (sscanf(text + at, "%d %255s %d %255s %n", &is_kernel, function.name, &function.constant,
                   function.callee, &length) != 4)
            return false;
        function.is_kernel = is_kernel;
        function.was_created = is_kernel == 11;
        if (*function.callee == '-')
            *function.callee = 0;
        add_function(code, function);
    }
    return true;
}
