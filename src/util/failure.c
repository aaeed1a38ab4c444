/* Builds error messages, and suggestions for names that are nearly right. */
#include "util/failure.h"

#include <stdint.h>
#include <string.h>

enum { MAX_COMPARED_BYTES = 64, LEAST_COMMON_BYTES = 4 };

bool fail_as(GError **error, FailureCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(
        error, g_error_new_valist(g_quark_from_static_string("kymo"), code, format, arguments));
    va_end(arguments);
    return false;
}

/* Counts the insertions, deletions, changes and swaps between two names, ignoring case. */
static unsigned edit_distance(const char *left, const char *right)
{
    size_t left_length = strnlen(left, MAX_COMPARED_BYTES);
    size_t right_length = strnlen(right, MAX_COMPARED_BYTES);
    unsigned cost[MAX_COMPARED_BYTES + 1][MAX_COMPARED_BYTES + 1];
    for (size_t i = 0; i <= left_length; i++) {
        for (size_t j = 0; j <= right_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (unsigned)(i + j);
                continue;
            }
            bool differs = g_ascii_tolower(left[i - 1]) != g_ascii_tolower(right[j - 1]);
            cost[i][j] = MIN(cost[i - 1][j - 1] + differs, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[left_length][right_length];
}

static const char *nearest_within(const char *name, const GPtrArray *known, unsigned most)
{
    size_t letters = strlen(name + strspn(name, "-"));
    const char *best = NULL;
    unsigned best_distance = most + 1;
    for (guint i = 0; i < known->len; i++) {
        const char *candidate = known->pdata[i];
        bool is_start = letters >= 3 && g_str_has_prefix(candidate, name);
        unsigned distance = is_start ? 1 : edit_distance(name, candidate);
        if (distance < best_distance) {
            best = candidate;
            best_distance = distance;
        }
    }
    return best;
}

const char *nearest_name(const char *name, const GPtrArray *known)
{
    return nearest_within(name, known, (unsigned)MAX(strlen(name + strspn(name, "-")) / 3, 1));
}

/* Returns the length of the longest text that both have. */
static size_t count_common(const char *left, const char *right)
{
    size_t longest = 0;
    for (size_t i = 0; i < strnlen(left, MAX_COMPARED_BYTES); i++) {
        for (const char *other = right; *other; other++) {
            size_t length = 0;
            while (left[i + length] && g_ascii_tolower(left[i + length]) == other[length])
                length++;
            longest = MAX(longest, length);
        }
    }
    return longest;
}

const char *most_alike_name(const char *name, const GPtrArray *known)
{
    const char *best = nearest_name(name, known);
    size_t best_length = best ? SIZE_MAX : LEAST_COMMON_BYTES - 1;
    for (guint i = 0; i < known->len; i++) {
        size_t length = count_common(name + strspn(name, "-"), known->pdata[i]);
        best = length > best_length ? known->pdata[i] : best;
        best_length = MAX(best_length, length);
    }
    return best ? best : nearest_within(name, known, 2 * MAX_COMPARED_BYTES);
}

bool fail_unknown(GError **error, const char *kind, const char *name, const GPtrArray *known)
{
    const char *suggestion = nearest_name(name, known);
    if (suggestion)
        return fail_as(error, FAILURE_MISUSE, "unknown %s '%s'; did you mean '%s'?", kind, name,
                       suggestion);
    if (!known->len)
        return fail_as(error, FAILURE_MISUSE, "unknown %s '%s'; there is none", kind, name);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < known->len; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)known->pdata[i]);
    return fail_as(error, FAILURE_MISUSE, "unknown %s '%s'; choose from %s", kind, name, list->str);
}

const void *find_named(const void *rows, size_t count, size_t row_size, const char *kind,
                       const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        char *const *row = (const void *)((const char *)rows + i * row_size);
        if (strcmp(*row, name) == 0)
            return row;
        g_ptr_array_add(known, *row);
    }
    fail_unknown(error, kind, name, known);
    return NULL;
}
