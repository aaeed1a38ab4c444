/* Finds the name of a Rust async function in its source, for debug information that leaves it out.
 * Both return NULL unless the file is no newer than `built_ns`, and shows the name plainly. `path`
 * may be NULL. Free the result with g_free. */
#pragma once

#include <stdint.h>

/* The one whose body has this line. */
char *async_fn_around(const char *path, uint32_t line, uint64_t built_ns);

/* The one in NAME(...).await, where that word is at this line and column. */
char *async_fn_awaited(const char *path, uint32_t line, uint32_t column, uint64_t built_ns);
