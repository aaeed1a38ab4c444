/* Calls each open source in turn. */
#include "record/source_set.h"

#include "format/notes.h"

typedef struct OpenSource {
    const Source *source;
    void *state;
} OpenSource;

/* Returns NULL past the last. */
static const OpenSource *source_at(const SourceSet *set, guint index)
{
    return set->open && index < set->open->len ? &g_array_index(set->open, OpenSource, index)
                                               : NULL;
}

bool source_set_open(SourceSet *set, Session *session, GError **error)
{
    set->open = g_array_new(false, false, sizeof(OpenSource));
    for (const Source *const *source = all_sources; *source; source++)
        if ((*source)->check && !(*source)->check(session, error))
            return false;
    bool has_noted_reason = false;
    for (const Source *const *source = all_sources; *source; source++) {
        if ((*source)->is_wanted && !(*source)->is_wanted(session))
            continue;
        OpenSource opened = {*source, (*source)->open(session, error)};
        if (opened.state) {
            g_array_append_val(set->open, opened);
            continue;
        }
        if (!(*source)->is_optional || !(*source)->is_optional(session))
            return false;
        if (!has_noted_reason)
            note_setting(session->writer, "fallback_reason", "%s", (*error)->message);
        has_noted_reason = true;
        g_clear_error(error);
    }
    return true;
}

void source_set_close(SourceSet *set)
{
    for (int is_last = 0; is_last <= 1; is_last++) {
        for (guint i = set->open ? set->open->len : 0; i-- > 0;) {
            const OpenSource *opened = source_at(set, i);
            if (opened->source->closes_last == is_last)
                opened->source->close(opened->state);
        }
    }
    g_clear_pointer(&set->open, g_array_unref);
}

bool source_set_start(const SourceSet *set, GError **error)
{
    const OpenSource *opened;
    for (guint i = 0; (opened = source_at(set, i)); i++)
        if (opened->source->start && !opened->source->start(opened->state, error))
            return false;
    return true;
}

void source_set_drain(const SourceSet *set, uint64_t time)
{
    const OpenSource *opened;
    for (guint i = 0; (opened = source_at(set, i)); i++)
        if (opened->source->drain)
            opened->source->drain(opened->state, time);
}

void source_set_settle(const SourceSet *set, uint64_t time)
{
    const OpenSource *opened;
    for (guint i = 0; (opened = source_at(set, i)); i++)
        if (opened->source->settle)
            opened->source->settle(opened->state, time);
}

void source_set_renew_stacks(const SourceSet *set, StackWriter *stacks)
{
    const OpenSource *opened;
    for (guint i = 0; (opened = source_at(set, i)); i++)
        if (opened->source->renew_stacks)
            opened->source->renew_stacks(opened->state, stacks);
}

void source_set_reaping(const SourceSet *set, pid_t pid, const struct rusage *usage)
{
    const OpenSource *opened;
    for (guint i = 0; (opened = source_at(set, i)); i++)
        if (opened->source->reaping)
            opened->source->reaping(opened->state, pid, usage);
}

void source_set_stopping(const SourceSet *set, bool is_stopping)
{
    const OpenSource *opened;
    for (guint i = 0; (opened = source_at(set, i)); i++)
        if (opened->source->stopping)
            opened->source->stopping(opened->state, is_stopping);
}
