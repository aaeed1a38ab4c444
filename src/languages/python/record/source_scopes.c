/* Follows strings, brackets and indentation just far enough to see which `def` or `class` each line is in. */
#include "languages/python/record/source_scopes.h"

#include <stdbool.h>

typedef struct SourceScope {
    const struct SourceScope *outer; /* or NULL */
    char *name;
    size_t indent;
    uint32_t first_line; /* that of its first decorator */
    uint32_t body_line;  /* the first after its header */
    bool is_class;
} SourceScope;

struct SourceScopes {
    GPtrArray *all;
    GPtrArray
        *by_line; /* the innermost scope, or NULL; a decorator's line has the one that it is for */
};

/* What a line leaves open. */
typedef struct LineState {
    char quote;
    bool is_triple;
    int brackets;
    bool is_continued;
} LineState;

static bool is_triple_at(const char *text)
{
    return text[1] == text[0] && text[2] == text[0];
}

static void scan_line(const char *text, LineState *state)
{
    state->is_continued = false;
    for (; *text && (state->quote || *text != '#'); text++) {
        if (*text == '\\') {
            state->is_continued = !text[1];
            text += text[1] != '\0';
        } else if (state->quote) {
            if (*text == state->quote && (!state->is_triple || is_triple_at(text))) {
                text += state->is_triple ? 2 : 0;
                state->quote = '\0';
            }
        } else if (*text == '"' || *text == '\'') {
            state->quote = *text;
            state->is_triple = is_triple_at(text);
            text += state->is_triple ? 2 : 0;
        } else {
            state->brackets += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL);
        }
    }
    if (!state->is_triple && !state->is_continued)
        state->quote = '\0';
}

static bool skip_word(const char **text, const char *word)
{
    if (!g_str_has_prefix(*text, word) || !g_ascii_isspace((*text)[strlen(word)]))
        return false;
    *text += strlen(word);
    *text += strspn(*text, " \t");
    return true;
}

static SourceScope *scope_of_statement(const char *text)
{
    skip_word(&text, "async");
    bool is_class = skip_word(&text, "class");
    if (!is_class && !skip_word(&text, "def"))
        return NULL;
    SourceScope scope = {.name = g_strndup(text, strcspn(text, "(: \t\\")), .is_class = is_class};
    return g_memdup2(&scope, sizeof scope);
}

/* A body may follow its header in the same line. */
static uint32_t body_of(const char *header, uint32_t line)
{
    int brackets = 0;
    for (const char *at = header; *at && !g_str_has_prefix(at, "lambda"); at++) {
        brackets += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        if (*at == ':' && !brackets)
            return line;
    }
    return UINT32_MAX;
}

static void scope_free(void *scope)
{
    g_free(((SourceScope *)scope)->name);
    g_free(scope);
}

SourceScopes *source_scopes_new(const SourceFile *file)
{
    SourceScopes *scopes = g_new(SourceScopes, 1);
    *scopes = (SourceScopes){g_ptr_array_new_with_free_func(scope_free), g_ptr_array_new()};
    g_ptr_array_set_size(scopes->by_line, (int)file->lines->len + 1);
    LineState state = {0};
    const SourceScope *current = NULL;
    SourceScope *opening = NULL;
    uint32_t decorator_line = 0;
    const char *text;
    for (uint32_t line = 1; (text = source_file_line(file, line)); line++) {
        size_t indent = strspn(text, " \t\f");
        if (!state.quote && state.brackets <= 0 && !state.is_continued && text[indent] &&
            text[indent] != '#') {
            if (opening)
                opening->body_line = MIN(opening->body_line, line);
            while (current && current->indent >= indent)
                current = current->outer;
            uint32_t first_line = decorator_line ? decorator_line : line;
            decorator_line = text[indent] == '@' ? first_line : 0;
            if ((opening = scope_of_statement(text + indent))) {
                *opening = (SourceScope){current,    opening->name,       indent,
                                         first_line, body_of(text, line), opening->is_class};
                g_ptr_array_add(scopes->all, opening);
                current = scopes->by_line->pdata[first_line] = opening;
            }
        }
        scopes->by_line->pdata[line] = (void *)current;
        scan_line(text, &state);
    }
    return scopes;
}

void source_scopes_free(SourceScopes *scopes)
{
    if (!scopes)
        return;
    g_ptr_array_unref(scopes->all);
    g_ptr_array_unref(scopes->by_line);
    g_free(scopes);
}

char *source_scopes_qualify(const SourceScopes *scopes, const char *name, uint32_t first_line)
{
    const SourceScope *scope =
        first_line < scopes->by_line->len ? scopes->by_line->pdata[first_line] : NULL;
    if (!scope || g_str_equal(name, "<module>"))
        return g_strdup(name);
    /* A lambda or a comprehension has no statement. One in a header is taken for a default value. */
    if (*name != '<' && (scope->first_line != first_line || !g_str_equal(scope->name, name)))
        return g_strdup(name);
    GString *qualified = g_string_new(name);
    for (scope = *name != '<' || first_line < scope->body_line ? scope->outer : scope; scope;
         scope = scope->outer)
        g_string_prepend(g_string_prepend(qualified, scope->is_class ? "." : ".<locals>."),
                         scope->name);
    return g_string_free(qualified, false);
}
