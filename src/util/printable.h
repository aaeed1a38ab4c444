/* Makes a recording's untrusted text safe to print on one line. */
#pragma once

#include <stdbool.h>

/* Returns valid UTF-8 with an escape such as \x1b for each character that a terminal would act on,
 * or that would reorder or break the line. Free it with g_free. */
char *printable(const char *text);

/* Whether it is text that `printable` has no need to look at. */
bool is_plain_ascii(const char *text);
