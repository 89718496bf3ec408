// Turns flags and source into tokens.
#include "driver.h"

#include <ctype.h>
#include <unistd.h>

#define BLANKS " \t\r\n\v\f"
enum { MAX_DEPTH = 32 };

// Newer entries come first. A name with no value has been undefined.
typedef struct Entry {
    char *name, *value;
    struct Entry *next;
} Entry;

typedef struct {
    const Job *job;
    Tokens *tokens;
    Entry *macros, *folders, *once_only;
    bool warnings_are_errors, hides_warnings;
} State;

typedef struct {
    const char *file;
    int line, depth;
} Place;

static void push(Entry **list, const char *name, size_t length, const char *value) {
    Entry *entry = malloc(sizeof *entry);
    *entry = (Entry){strndup(name, length), value ? strdup(value) : NULL, *list};
    *list = entry;
}

static const char *look_up(const Entry *list, const char *name, size_t length) {
    for (; list; list = list->next)
        if (strlen(list->name) == length && !memcmp(list->name, name, length))
            return list->value;
    return NULL;
}

static void clear_entries(Entry *list) {
    for (Entry *next; list; list = next) {
        next = list->next;
        free(list->name), free(list->value), free(list);
    }
}

void clear_tokens(Tokens *tokens) {
    for (size_t i = 0; i < tokens->count; i++)
        free(tokens->items[i].text), free(tokens->items[i].file);
    free(tokens->items);
}

static void add_token(Tokens *tokens, const char *text, size_t length, Place place) {
    tokens->items = realloc(tokens->items, (tokens->count + 1) * sizeof(Token));
    tokens->items[tokens->count++] = (Token){strndup(text, length), strdup(place.file), place.line};
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static const char *skip_blanks(const char *text) { return text + strspn(text, BLANKS); }

static bool is_word(const char *text, const char *word) {
    return word_length(text) == strlen(word) && !strncmp(text, word, strlen(word));
}

static const char *after_word(const char *text) { return skip_blanks(text + word_length(text)); }

static void expand(const State *state, const char *text, Place place, int depth, Tokens *tokens) {
    for (size_t length; *(text = skip_blanks(text)); text += length) {
        length = word_length(text) ? word_length(text) : 1;
        const char *value = depth < MAX_DEPTH ? look_up(state->macros, text, length) : NULL;
        if (value)
            expand(state, value, place, depth + 1, tokens);
        else
            add_token(tokens, text, length, place);
    }
}

static bool report(const State *state, Place place, const char *kind, const char *text) {
    append(state->job->log, "%s:%d:1: %s: %s\n", place.file, place.line, kind, text);
    return false;
}

static char *read_file(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t size = 0;
    if (getdelim(&text, &size, 0, file) < 0) {
        free(text);
        text = ferror(file) ? NULL : strdup("");
    }
    fclose(file);
    return text;
}

static char *read_in(const char *folder, size_t length, const char *name, char **path) {
    free(*path), *path = NULL;
    append(path, "%.*s%s%s", (int)length, folder, length ? "/" : "", name);
    return read_file(*path);
}

static char *read_in_folders(const Entry *folders, const char *name, char **path) {
    if (!folders)
        return NULL;
    char *text = read_in_folders(folders->next, name, path);
    return text ? text : read_in(folders->name, strlen(folders->name), name, path);
}

static char *find_header(const State *state, const char *name, const char *includer, char **path) {
    for (cl_uint i = 0; i < state->job->header_count; i++)
        if (!strcmp(state->job->header_names[i], name))
            return *path = strdup(name), strdup(state->job->header_texts[i]);
    const char *slash = *name == '/' ? NULL : strrchr(includer, '/');
    char *text = slash ? read_in(includer, slash - includer, name, path) : NULL;
    text = text ? text : read_in("", 0, name, path);
    return text ? text : read_in_folders(state->folders, name, path);
}

static bool read_text(State *state, char *text, Place place);

static bool include(State *state, const char *rest, Place place) {
    const char *value = look_up(state->macros, rest, word_length(rest));
    rest = value ? value : rest;
    if ((*rest != '"' && *rest != '<') || place.depth == MAX_DEPTH)
        return report(state, place, "error", "malformed or endless #include");
    char *name = strndup(rest + 1, strcspn(rest + 1, "\">")), *path = NULL;
    char *text = find_header(state, name, place.file, &path);
    if (!text)
        append(state->job->log, "%s:%d:1: error: '%s' file not found\n", place.file, place.line, name);
    const bool worked = text && (look_up(state->once_only, path, strlen(path)) ||
                                 read_text(state, text, (Place){path, 0, place.depth + 1}));
    free(name), free(path), free(text);
    return worked;
}

static void pause_until(const char *path, bool sleeps) {
    char *sign = NULL;
    append(&sign, "%s.paused", path);
    fclose(fopen(sign, "we"));
    free(sign);
    while (access(path, F_OK))
        if (sleeps)
            usleep(2000);
}

static bool obey(const State *state, const char *order, Place place) {
    const char *rest = after_word(order);
    if (is_word(order, "fail"))
        return (unsigned)atoi(rest) != state->job->device->index ||
               report(state, place, "error", after_word(rest));
    if (is_word(order, "pause") || is_word(order, "spin"))
        return pause_until(rest, is_word(order, "pause")), true;
    if (is_word(order, "crash"))
        abort();
    while (is_word(order, "hang"))
        pause();
    return report(state, place, "error", "unknown #pragma mock");
}

static bool run_directive(State *state, const char *directive, Place place) {
    const char *rest = after_word(directive);
    if (is_word(directive, "include"))
        return include(state, rest, place);
    if (is_word(directive, "error") || (is_word(directive, "warning") && state->warnings_are_errors))
        return report(state, place, "error", rest);
    if (is_word(directive, "pragma") && is_word(rest, "mock"))
        return obey(state, after_word(rest), place);
    if (is_word(directive, "pragma") && is_word(rest, "once"))
        push(&state->once_only, place.file, strlen(place.file), "");
    else if (is_word(directive, "define") || is_word(directive, "undef"))
        push(&state->macros, rest, word_length(rest), *directive == 'd' ? after_word(rest) : NULL);
    else if (is_word(directive, "warning") && !state->hides_warnings)
        report(state, place, "warning", rest);
    return true;
}

static bool test_condition(const State *state, const char *directive, Place place, bool *holds) {
    const char *rest = after_word(directive);
    if (!is_word(directive, "if")) {
        *holds = !look_up(state->macros, rest, word_length(rest)) == is_word(directive, "ifndef");
        return true;
    }
    Tokens tokens = {0};
    expand(state, rest, place, 0, &tokens);
    add_token(&tokens, "", 0, place);
    const bool worked = evaluate_condition(state->job, &tokens, holds);
    clear_tokens(&tokens);
    return worked;
}

static void blank_out_comments(char *text) {
    if (!strncmp(text, "\xEF\xBB\xBF", 3))
        memset(text, ' ', 3);
    while (*text) {
        char *end = text;
        if (!strncmp(text, "//", 2))
            end = strchrnul(text, '\n');
        else if (!strncmp(text, "/*", 2))
            end = strstr(text + 2, "*/") ? strstr(text + 2, "*/") + 2 : strchr(text, 0);
        else if (*text++ == '"')
            text += strcspn(text, "\"\n"), text += *text == '"';
        for (; text < end; text++)
            *text = *text == '\n' ? '\n' : ' ';
    }
}

static bool read_text(State *state, char *text, Place place) {
    blank_out_comments(text);
    // How many conditions deep we are, counted from the outermost that failed.
    int skipping = 0;
    for (char *line; place.line++, (line = strsep(&text, "\n"));) {
        for (char *end = strchr(line, 0); end > line && strchr(BLANKS, end[-1]);)
            *--end = 0;
        const char *start = skip_blanks(line), *directive = *start == '#' ? skip_blanks(start + 1) : NULL;
        bool holds = false;
        if (!directive) {
            expand(state, skipping ? "" : start, place, 0, state->tokens);
        } else if (!strncmp(directive, "if", 2)) {
            if (!skipping && !test_condition(state, directive, place, &holds))
                return false;
            skipping += !holds;
        } else if (is_word(directive, "else")) {
            skipping = skipping > 1 ? skipping : !skipping;
        } else if (is_word(directive, "endif")) {
            skipping -= skipping > 0;
        } else if (!skipping && !run_directive(state, directive, place)) {
            return false;
        }
    }
    return true;
}

static bool read_flags(State *state, char *flags) {
    char *rest;
    for (char *word = strtok_r(flags, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
        state->warnings_are_errors |= !strcmp(word, "-Werror");
        state->hides_warnings |= !strcmp(word, "-w");
        if (!strncmp(word, "-cl-", 4) || !strcmp(word, "-w") || !strcmp(word, "-Werror") ||
            !strcmp(word, "-g") || !strcmp(word, "-legacy") || !strncmp(word, "-qcom-", 6))
            continue;
        if (!strcmp(word, "-igc_opts") && strtok_r(NULL, BLANKS, &rest))
            continue;
        const bool is_known = word[0] == '-' && word[1] && strchr("DUI", word[1]);
        const char *argument = !is_known ? NULL : word[2] ? word + 2 : strtok_r(NULL, BLANKS, &rest);
        if (!argument)
            return append(state->job->log, "error: invalid option '%s'\n", word), false;
        const char *equals = strchrnul(argument, '=');
        if (word[1] == 'I')
            push(&state->folders, argument, strlen(argument), NULL);
        else
            push(&state->macros, argument, equals - argument,
                 word[1] == 'U' ? NULL
                 : *equals      ? equals + 1
                                : "1");
    }
    return true;
}

cl_int preprocess(const Job *job, Tokens *tokens) {
    State state = {.job = job, .tokens = tokens};
    char *flags = strdup(job->flags ? job->flags : ""), *source = strdup(job->source);
    const Place top = {"input.cl", 0, 0};
    const char *order = setting("MOCK_PRAGMA", NULL);
    cl_int status = CL_SUCCESS;
    push(&state.macros, "__OPENCL_VERSION__", strlen("__OPENCL_VERSION__"), "120");
    if (!read_flags(&state, flags))
        status = CL_INVALID_BUILD_OPTIONS;
    else if ((order && !obey(&state, order, top)) || !read_text(&state, source, top))
        status = CL_BUILD_PROGRAM_FAILURE;
    add_token(tokens, "", 0, top);
    clear_entries(state.macros), clear_entries(state.folders), clear_entries(state.once_only);
    free(flags), free(source);
    return status;
}
