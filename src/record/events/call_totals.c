/* Names the briefest of the functions that were called often. */
#include "record/events/call_totals.h"

#include "format/notes.h"

/* A tenth or more of such a call's measured time is the tracer's. */
enum { BRIEF_CALL_NS = 200, MANY_CALLS = 10000, NAMED_FUNCTIONS = 3 };

bool call_totals_grow(CallTotals *totals, uint32_t name)
{
    size_t count = string_set_last_id(writer_strings(totals->writer)) + 1ULL;
    if (name >= count)
        return false;
    totals->by_name = g_renew(CallTotal, totals->by_name, count);
    memset(totals->by_name + totals->count, 0, (count - totals->count) * sizeof(CallTotal));
    totals->count = count;
    return true;
}

static int compare_counts(const void *left, const void *right)
{
    uint64_t first = (*(const CallTotal *const *)left)->count;
    uint64_t second = (*(const CallTotal *const *)right)->count;
    return (first < second) - (first > second);
}

void call_totals_finish(CallTotals *totals)
{
    g_autoptr(GPtrArray) brief = g_ptr_array_new();
    for (size_t name = 0; name < totals->count; name++) {
        CallTotal *total = &totals->by_name[name];
        if (total->count >= MANY_CALLS && total->total_ns / total->count < BRIEF_CALL_NS)
            g_ptr_array_add(brief, total);
    }
    g_ptr_array_sort(brief, compare_counts);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < MIN(brief->len, NAMED_FUNCTIONS); i++)
        g_string_append_printf(
            names, "%s%s", i ? ", " : "",
            string_set_text(writer_strings(totals->writer),
                            (uint64_t)((CallTotal *)brief->pdata[i] - totals->by_name)));
    if (brief->len > NAMED_FUNCTIONS)
        g_string_append_printf(names, " and %u more", brief->len - NAMED_FUNCTIONS);
    if (brief->len)
        note_warning(totals->writer,
                     "calls of %s take under %d ns, so tracing distorts their times and their "
                     "callers'; the counts "
                     "are right, and for true times trace fewer functions",
                     names->str, BRIEF_CALL_NS);
    g_free(totals->by_name);
}
