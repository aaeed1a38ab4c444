/* How long work tells whoever is waiting for it how far it has come. */
#pragma once

#include <stdint.h>

typedef struct Progress Progress;

struct Progress {
    void (*update)(Progress *progress, const char *activity, uint64_t done, uint64_t total);
};

/* `progress` may be NULL. */
static inline void progress_update(Progress *progress, const char *activity, uint64_t done,
                                   uint64_t total)
{
    if (progress)
        progress->update(progress, activity, done, total);
}
