/* Numbers with units, strings, patterns and names. */
#include "query/filter/formula_lexer.h"

#include "util/amount.h"

#include <errno.h>
#include <string.h>

static void move_to(Lexer *lexer, const char *at)
{
    while (g_ascii_isspace(*at))
        at++;
    lexer->at = at;
}

static bool is_name_part(char character)
{
    return g_ascii_isalnum(character) || character == '_' || (character & 0x80);
}

static const char *name_end(const char *at)
{
    while (is_name_part(*at))
        at++;
    return at;
}

Lexer lexer_for(const Formula *formula, GError **error)
{
    Lexer lexer = {formula, .error = error};
    move_to(&lexer, formula->text);
    return lexer;
}

bool lexer_sees(const Lexer *lexer, const char *word)
{
    size_t length = strlen(word);
    return strncmp(lexer->at, word, length) == 0 &&
           !(is_name_part(*word) && is_name_part(lexer->at[length]));
}

bool lexer_takes(Lexer *lexer, const char *word)
{
    bool is_seen = lexer_sees(lexer, word);
    if (is_seen)
        move_to(lexer, lexer->at + strlen(word));
    return is_seen;
}

static bool apply_unit(Lexer *lexer, Expr *expr, const char *start)
{
    g_autofree char *name = g_strndup(start, (size_t)(name_end(start) - start));
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const AmountUnit *unit = amount_units; unit->name; unit++) {
        g_ptr_array_add(known, (void *)unit->name);
        if (!g_str_equal(unit->name, name))
            continue;
        expr->unit = unit->base;
        bool is_too_large;
        if (expr->kind == EXPR_INTEGER) {
            is_too_large = __builtin_mul_overflow(expr->integer, unit->scale, &expr->integer);
        } else {
            double rounded = expr->real * (double)unit->scale + 0.5;
            is_too_large = rounded >= 0x1p64;
            expr->integer = is_too_large ? 0 : (uint64_t)rounded;
            expr->kind = EXPR_INTEGER;
        }
        return !is_too_large || expr_fail(expr, lexer->error, "this does not fit in 64 bits");
    }
    Expr place = {expr->formula, (size_t)(start - expr->formula->text), .text = name};
    return expr_fail_unknown(&place, "unit", NULL, known, lexer->error);
}

static bool read_number(Lexer *lexer, Expr *expr)
{
    const char *start = lexer->at;
    bool is_hex = start[0] == '0' && g_ascii_tolower(start[1]) == 'x';
    char *end;
    char *real_end;
    expr->real = g_ascii_strtod(start, &real_end);
    errno = 0;
    expr->integer = g_ascii_strtoull(start, &end, is_hex ? 16 : 10);
    expr->kind = !is_hex && real_end > end ? EXPR_REAL : EXPR_INTEGER;
    if (expr->kind == EXPR_REAL)
        end = real_end;
    else if (errno == ERANGE)
        return expr_fail(expr, lexer->error, "this does not fit in 64 bits");
    move_to(lexer, name_end(end));
    return !is_name_part(*end) || apply_unit(lexer, expr, end);
}

/* A backslash takes away the meaning of the closing mark, and in a string its own. Any other stays,
 * so that "\d" means the same in a string as in a pattern. */
static bool read_quoted(Lexer *lexer, Expr *expr)
{
    char mark = *lexer->at;
    GString *text = g_string_new(NULL);
    const char *at = lexer->at + 1;
    for (; *at && *at != mark; at++) {
        if (*at == '\\' && (at[1] == mark || at[1] == '\\')) {
            if (mark == '/')
                g_string_append_c(text, '\\');
            at++;
        }
        g_string_append_c(text, *at);
    }
    expr->text = g_string_free(text, false);
    expr->kind = mark == '/' ? EXPR_PATTERN : mark == '`' ? EXPR_NAME : EXPR_TEXT;
    if (!*at)
        return expr_fail(expr, lexer->error, "this %c is never closed", mark);
    move_to(lexer, at + 1);
    return true;
}

bool lexer_read_atom(Lexer *lexer, Expr *expr)
{
    const char *at = lexer->at;
    if (g_ascii_isdigit(at[0]) || (at[0] == '.' && g_ascii_isdigit(at[1])))
        return read_number(lexer, expr);
    if (*at && strchr("\"'`/", *at))
        return read_quoted(lexer, expr);
    if (!is_name_part(*at))
        return expr_fail(expr, lexer->error, "expected a name, a number or a string");
    expr->kind = EXPR_NAME;
    expr->text = g_strndup(at, (size_t)(name_end(at) - at));
    move_to(lexer, name_end(at));
    return true;
}

char *formula_quote(const char *text)
{
    GString *quoted = g_string_new("\"");
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            g_string_append_c(quoted, '\\');
        g_string_append_c(quoted, *text);
    }
    return g_string_free(g_string_append_c(quoted, '"'), false);
}
