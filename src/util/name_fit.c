/* Names that collide are sorted, so that each differs least from its neighbours. */
#include "util/name_fit.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_FORKS = 3, LEAST_FORK_WIDTH = 7, MAX_LEAD_BYTES = 12 };

typedef struct LongName {
    const char *whole;
    char *brief;
    size_t width;
    guint index;
} LongName;

static size_t character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    if (character < 0x80)
        return 1;
    return g_unichar_iszerowidth(character) ? 0 : 1 + (size_t)g_unichar_iswide(character);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

const char *text_end_within(const char *text, size_t width)
{
    for (; *text && character_width(text) <= width; text = g_utf8_next_char(text))
        width -= character_width(text);
    return text;
}

static bool fits(const char *text, size_t width)
{
    return !*text_end_within(text, width);
}

static bool is_word(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character & 0x80;
}

/* Puts the mark in place of what is between each pair of brackets that follows a name. */
static void empty_brackets(GString *text, char open, char close, const char *mark)
{
    for (gsize at = 1; at < text->len; at++) {
        char before = text->str[at - 1];
        bool is_operator = at >= 8 && g_str_has_prefix(text->str + at - 8, "operator");
        if (text->str[at] != open || is_operator ||
            !(is_word(before) || (open == '(' && strchr(">)", before))))
            continue;
        gsize end = at;
        for (int depth = 1; depth && ++end < text->len;)
            depth += (text->str[end] == open) - (text->str[end] == close);
        if (end == text->len)
            return;
        if (end - at - 1 > 1)
            g_string_insert(g_string_erase(text, (gssize)at + 1, (gssize)(end - at - 1)),
                            (gssize)at + 1, mark);
    }
}

/* A function and its class say more than the namespaces around them. */
static void drop_scopes(GString *text, size_t width, const char *mark)
{
    gsize start = 0;
    for (const char *scope; !fits(text->str + start, width - MIN(width, start ? 1 : 0)) &&
                            (scope = strstr(text->str + start + 1, "::")) &&
                            strstr(scope + 2, "::") &&
                            !memchr(text->str, ' ', (size_t)(scope - text->str));)
        start = (gsize)(scope - text->str);
    if (start)
        g_string_prepend(g_string_erase(text, 0, (gssize)start), mark);
}

static void append_within(GString *text, const char *more, size_t width, const char *mark)
{
    if (fits(more, width))
        g_string_append(text, more);
    else
        g_string_append(
            g_string_append_len(text, more, text_end_within(more, MAX(width, 1) - 1) - more), mark);
}

char *name_fit(const char *name, size_t width, const char *mark)
{
    g_autoptr(GString) text = g_string_new(name);
    if (!fits(text->str, width))
        empty_brackets(text, '<', '>', mark);
    if (!fits(text->str, width))
        empty_brackets(text, '(', ')', mark);
    drop_scopes(text, width, mark);
    GString *fitted = g_string_new(NULL);
    append_within(fitted, text->str, width, mark);
    return g_string_free(fitted, false);
}

static int compare_names(const void *left_pointer, const void *right_pointer)
{
    const LongName *left = left_pointer;
    const LongName *right = right_pointer;
    int order = strcmp(left->brief, right->brief);
    return order ? order : strcmp(left->whole, right->whole);
}

/* Returns the offset of the word in which two names first differ, or -1 if they are equal. */
static gssize fork_of(const char *left, const char *right)
{
    gssize at = 0;
    while (left[at] && left[at] == right[at])
        at++;
    if (left[at] == right[at])
        return -1;
    gssize start = at;
    while (start && is_word(left[start - 1]) &&
           (at - start < MAX_LEAD_BYTES || (left[start] & 0xc0) == 0x80))
        start--;
    return start;
}

/* Gives the last places, in order, at which a name parts from the others; returns how many. */
static size_t find_forks(const gssize *neighbour_forks, size_t count, size_t index, gssize *forks,
                         size_t most)
{
    gssize found[2 * MAX_FORKS];
    size_t found_count = 0;
    for (int step = -1; step <= 1; step += 2) {
        gssize least = G_MAXSSIZE;
        size_t taken = 0;
        size_t at = index - (step < 0);
        for (size_t steps = 0; at + 1 < count && at < count && taken < most && steps < 64;
             at += (size_t)step, steps++) {
            if (neighbour_forks[at] >= 0 && neighbour_forks[at] < least) {
                found[found_count++] = least = neighbour_forks[at];
                taken++;
            }
        }
    }
    size_t kept = 0;
    for (gssize below = G_MAXSSIZE; kept < most; kept++) {
        gssize next = -1;
        for (size_t i = 0; i < found_count; i++)
            next = found[i] < below ? MAX(next, found[i]) : next;
        if (next < 0)
            break;
        memmove(forks + 1, forks, kept * sizeof *forks);
        forks[0] = below = next;
    }
    return kept;
}

/* Gives the start of the name in brief, and then a piece from each fork on. */
static char *tell_apart(const LongName *name, const gssize *forks, size_t count, const char *mark)
{
    g_autofree char *head = name_fit(name->whole, name->width * 3 / 5, mark);
    GString *text = g_string_new(head);
    for (size_t i = 0; i < count; i++) {
        g_string_append(text, i ? "" : " ");
        size_t room = (name->width - MIN(name->width, text_width(text->str))) / (count - i);
        g_autofree char *piece =
            i + 1 < count ? g_strndup(name->whole + forks[i], (gsize)(forks[i + 1] - forks[i]))
                          : g_strdup(name->whole + forks[i]);
        append_within(text, piece, room, mark);
    }
    return g_string_free(text, false);
}

static void fit_alike(GPtrArray *names, const LongName *alike, size_t count, const char *mark)
{
    g_autofree gssize *neighbour_forks = g_new0(gssize, count);
    for (size_t i = 0; i + 1 < count; i++)
        neighbour_forks[i] = fork_of(alike[i].whole, alike[i + 1].whole);
    for (size_t i = 0; i < count; i++) {
        gssize forks[MAX_FORKS];
        size_t most = MIN(MAX_FORKS, alike[i].width * 2 / 5 / LEAST_FORK_WIDTH);
        size_t fork_count = find_forks(neighbour_forks, count, i, forks, most);
        char *fitted =
            fork_count ? tell_apart(&alike[i], forks, fork_count, mark) : g_strdup(alike[i].brief);
        g_free(names->pdata[alike[i].index]);
        names->pdata[alike[i].index] = fitted;
    }
}

void names_fit(GPtrArray *names, const size_t *indents, size_t width, const char *mark)
{
    g_autoptr(GArray) longs = g_array_new(false, false, sizeof(LongName));
    for (guint i = 0; i < names->len; i++) {
        LongName name = {names->pdata[i], NULL, width - MIN(width, indents ? indents[i] : 0), i};
        if (fits(name.whole, name.width))
            continue;
        name.brief = name_fit(name.whole, name.width, mark);
        g_array_append_val(longs, name);
    }
    g_array_sort(longs, compare_names);
    const LongName *all = (const LongName *)(void *)longs->data;
    for (guint first = 0, end = 0; first < longs->len; first = end) {
        while (end < longs->len && g_str_equal(all[end].brief, all[first].brief))
            end++;
        fit_alike(names, all + first, end - first, mark);
    }
    for (guint i = 0; i < longs->len; i++)
        g_free(all[i].brief);
}
