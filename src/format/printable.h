/* Makes a recording's untrusted text safe to print on one line. */
#pragma once

/* Returns valid UTF-8 with an escape such as \x1b for each character that a terminal would act on,
 * or that would reorder or break the line. Free it with g_free. */
char *printable(const char *text);
