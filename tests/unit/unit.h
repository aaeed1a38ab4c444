/* cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* cmocka's own, which would hide kymo's. */
#undef fail

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

static inline uint64_t random_u64(GRand *random)
{
    return (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
}

static inline size_t random_below(GRand *random, size_t limit)
{
    return (size_t)(random_u64(random) % limit);
}
