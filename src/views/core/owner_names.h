/* Finds a recording's processes and threads by their ids. */
#pragma once

#include "format/recording.h"

typedef struct Owner {
    uint64_t pid; /* 0 if it is unknown */
    uint64_t tid;
    const char *process;
    const char *command;
    const char *thread;
    uint64_t lifetime_ns; /* of the thread */
} Owner;

typedef struct OwnerNames OwnerNames;

OwnerNames *owner_names_load(Recording *recording);
void owner_names_free(OwnerNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnerNames, owner_names_free)

/* Takes any ids. The text lives as long as the recording. */
Owner owner_names_get(const OwnerNames *names, uint64_t process, uint64_t thread);
