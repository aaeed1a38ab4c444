/* Who ended the waits of one recording. */
#pragma once

#include "format/recording.h"

typedef struct Wakers Wakers;

Wakers *wakers_new(Recording *recording);
void wakers_free(Wakers *wakers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wakers, wakers_free)

/* Returns the id of the thread that ended a row of kymo_waits, or 0. For a sum it is the one that the thread has
 * waited for longest in its brief waits. */
uint32_t wakers_find(const Wakers *wakers, const uint64_t *wait);
