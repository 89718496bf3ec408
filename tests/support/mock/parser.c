// Turns tokens into functions.
#include "driver.h"

#include <ctype.h>

typedef struct {
    const Job *job;
    const Token *next;
    // Receives the name of a called function. It is NULL in an #if, where an unknown name counts as 0.
    char *callee;
    bool has_failed;
} Parser;

static bool is_done(const Parser *parser) { return parser->has_failed || !*parser->next->text; }

static bool accept(Parser *parser, const char *text) {
    const bool matches = !is_done(parser) && !strcmp(parser->next->text, text);
    parser->next += matches;
    return matches;
}

static int fail(Parser *parser, const char *problem, const char *text) {
    if (!parser->has_failed)
        append(parser->job->log, "%s:%d:1: error: %s '%s'\n", parser->next->file, parser->next->line, problem,
               text);
    parser->has_failed = true;
    return 0;
}

static void expect(Parser *parser, const char *text) {
    if (!accept(parser, text))
        fail(parser, "expected", text);
}

static int sum(Parser *parser);

static int factor(Parser *parser) {
    if (accept(parser, "-"))
        return -factor(parser);
    if (accept(parser, "(")) {
        const int value = sum(parser);
        return expect(parser, ")"), value;
    }
    if (accept(parser, "sizeof")) {
        expect(parser, "("), expect(parser, "size_t"), expect(parser, ")");
        return address_bits(parser->job->device) / 8;
    }
    const char *text = parser->next->text;
    if (!isalnum((unsigned char)*text) && *text != '_')
        return fail(parser, "expected expression before", text);
    if (isdigit((unsigned char)*text) || !parser->callee)
        return parser->next++, strtol(text, NULL, 0);
    if (strcmp(parser->next[1].text, "(") || *parser->callee)
        return fail(parser, "use of undeclared identifier", text);
    snprintf(parser->callee, NAME_SIZE, "%s", text);
    parser->next += 2;
    return expect(parser, ")"), 0;
}

static int product(Parser *parser) {
    int value = factor(parser);
    while (accept(parser, "*"))
        value *= factor(parser);
    return value;
}

static int sum(Parser *parser) {
    int value = product(parser);
    for (bool adds; (adds = accept(parser, "+")) || accept(parser, "-");)
        value += adds ? product(parser) : -product(parser);
    return value;
}

bool evaluate_condition(const Job *job, const Tokens *tokens, bool *holds) {
    Parser parser = {job, tokens->items, NULL, false};
    *holds = sum(&parser);
    if (!is_done(&parser))
        fail(&parser, "unsupported in a condition:", parser.next->text);
    return !parser.has_failed;
}

static void read_body(Parser *parser, Function *function) {
    parser->callee = function->callee;
    while (!parser->has_failed && !accept(parser, "}")) {
        if (!accept(parser, "return"))
            expect(parser, "o"), expect(parser, "["), expect(parser, "0"), expect(parser, "]"),
                expect(parser, "=");
        function->constant = sum(parser);
        expect(parser, ";");
    }
}

// The name is the word before the last outermost bracket, since attributes come first.
static void read_declaration(Parser *parser, Code *code) {
    Function function = {0};
    int depth = 0;
    for (const char *previous = ""; !accept(parser, ";"); previous = parser->next++->text) {
        if (*function.name && accept(parser, "{")) {
            read_body(parser, &function);
            add_function(code, function);
            return;
        }
        if (is_done(parser)) {
            fail(parser, "expected", ";");
            return;
        }
        const char *text = parser->next->text;
        function.is_kernel |= !strcmp(text, "kernel") || !strcmp(text, "__kernel");
        if (*text == '(' && !depth++)
            snprintf(function.name, NAME_SIZE, "%s", previous);
        depth -= *text == ')';
    }
    if (!*function.name)
        fail(parser, "expected a function before", ";");
}

cl_int compile(const Job *job, Code *code) {
    Tokens tokens = {0};
    const cl_int status = preprocess(job, &tokens);
    Parser parser = {job, tokens.items, NULL, status != CL_SUCCESS};
    while (!is_done(&parser))
        read_declaration(&parser, code);
    clear_tokens(&tokens);
    return status ? status : parser.has_failed ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
}
