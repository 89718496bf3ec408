// Reference counts, and the answers to queries.
#include "driver.h"

#include <stdarg.h>

cl_icd_dispatch dispatch;

void *make_object(size_t size, const char *kind, void *parent, void (*destroy)(void *)) {
    Object *object = calloc(1, size);
    *object = (Object){&dispatch, kind, 1, parent, destroy};
    if (parent)
        retain(parent);
    journal("made", kind);
    return object;
}

cl_int retain(void *object) {
    ((Object *)object)->references++;
    return CL_SUCCESS;
}

cl_int release(void *released) {
    Object *object = released;
    if (--object->references)
        return CL_SUCCESS;
    if (object->destroy)
        object->destroy(object);
    journal("freed", object->kind);
    if (object->parent)
        release(object->parent);
    free(object);
    return CL_SUCCESS;
}

void *created(void *object, cl_int status, cl_int *code) {
    if (code)
        *code = status;
    return object;
}

cl_int answer(Query query, const void *bytes, size_t size) {
    if (query.value && query.capacity < size)
        return CL_INVALID_VALUE;
    if (query.value && size)
        memcpy(query.value, bytes, size);
    if (query.needed)
        *query.needed = size;
    return CL_SUCCESS;
}

cl_int answer_text(Query query, const char *text) {
    return text ? answer(query, text, strlen(text) + 1) : answer(query, "", 1);
}

void append(char **text, const char *format, ...) {
    char *added;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&added, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    const size_t old_length = *text ? strlen(*text) : 0;
    *text = realloc(*text, old_length + length + 1);
    strcpy(*text + old_length, added);
    free(added);
}
