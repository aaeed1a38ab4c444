/* The sources that are open in a session, driven as one. */
#pragma once

#include "record/session/session.h"

typedef struct SourceSet {
    GArray *open; /* NULL once closed, when the other functions do nothing */
} SourceSet;

/* Opens the wanted sources. Close the set even if this fails. */
bool source_set_open(SourceSet *set, Session *session, GError **error);
void source_set_close(SourceSet *set);

/* Each calls the Source's function of that name. */
bool source_set_start(const SourceSet *set, GError **error);
void source_set_drain(const SourceSet *set, uint64_t time);
void source_set_settle(const SourceSet *set, uint64_t time);
void source_set_renew_stacks(const SourceSet *set, StackWriter *stacks);
void source_set_stopping(const SourceSet *set, bool is_stopping);
void source_set_reaping(const SourceSet *set, pid_t pid, const struct rusage *usage);
