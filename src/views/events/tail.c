/* The tail view: what a zone's slowest spans have spent their extra time on. */
#include "analysis/events/tail.h"

#include "analysis/events/zone_lengths.h"
#include "query/scan/owners.h"
#include "tables/events.h"
#include "util/failure.h"
#include "util/units.h"
#include "views/core/view.h"

#include <math.h>

enum { BY_FUNCTION, BY_SPAN };
enum { LISTED_SPANS = 5, ENOUGH_SPANS = 100, ENOUGH_SAMPLES = 20, BRIEF_SPAN_NS = 100000 };

static const char *const groupings[] = {[BY_FUNCTION] = "function", [BY_SPAN] = "span", NULL};

static Cell cell_time(double ns)
{
    return (Cell){.integer = llround(ns)};
}

static Result *list_causes(const Tail *tail)
{
    static const ResultColumn columns[] = {
        {"excess", CELL_INTEGER, "ns", LOOK_SIGNED},
        {"slow", CELL_INTEGER, "ns"},
        {"typical", CELL_INTEGER, "ns"},
        {"function", CELL_TEXT},
        {"doing", CELL_TEXT},
        {"object", CELL_TEXT, .look = LOOK_MINOR},
        {"computing", CELL_INTEGER, "ns", LOOK_HIDDEN},
        {"runnable", CELL_INTEGER, "ns", LOOK_HIDDEN},
        {"blocked", CELL_INTEGER, "ns", LOOK_HIDDEN},
    };
    Result *result = result_new(WITH_COUNT(columns));
    for (guint i = 0; i < tail->causes->len; i++) {
        const TailCause *cause = tail->causes->pdata[i];
        size_t longest = 0;
        for (size_t state = 0; state < WAIT_STATE_COUNT; state++)
            longest = cause->waiting_ns[state] > cause->waiting_ns[longest] ? state : longest;
        const char *state = waits_table.columns[WAIT_STATE].states[longest].name;
        g_autofree char *doing = cause->wall_ns[SLOW_GROUP] <= 0 ? g_strdup("")
                                 : cause->computing_ns > cause->waiting_ns[longest]
                                     ? g_strdup("computing")
                                 : longest <= WAIT_RUNNABLE ? g_strdup(state)
                                                            : g_strconcat("blocked: ", state, NULL);
        double runnable_ns = cause->waiting_ns[WAIT_RUNNABLE];
        result_add_row(
            result,
            (Cell[]){
                cell_time(round(cause->wall_ns[SLOW_GROUP]) - round(cause->wall_ns[TYPICAL_GROUP])),
                cell_time(cause->wall_ns[SLOW_GROUP]), cell_time(cause->wall_ns[TYPICAL_GROUP]),
                cell_text(cause->function), cell_text(doing),
                cell_text(cause->object ? cause->object : ""), cell_time(cause->computing_ns),
                cell_time(runnable_ns),
                cell_time(cause->wall_ns[SLOW_GROUP] - cause->computing_ns - runnable_ns)});
    }
    for (guint i = 0; i < MIN(tail->slowest->len, LISTED_SPANS); i++) {
        const TailSpan *span = &g_array_index(tail->slowest, TailSpan, i);
        const Owner *thread = recording_thread(span->recording, span->thread);
        uint64_t start = span->start - recording_start(span->recording);
        result_add_note(result, "%s %s in %s: --thread %" G_GUINT64_FORMAT " --time %.6fs..%.6fs",
                        i ? "Then" : "The slowest took",
                        format_amount((double)span->duration_ns, "ns").text, thread->name,
                        thread->system_id, (double)start / 1e9,
                        (double)(start + span->duration_ns) / 1e9);
    }
    return result;
}

static Result *list_spans(const Tail *tail)
{
    static const ResultColumn columns[] = {
        {"duration", CELL_INTEGER, "ns"},
        {"time", CELL_INTEGER, "ns", LOOK_EXACT | LOOK_KEY},
        {"tid", CELL_INTEGER},
        {"thread", CELL_TEXT},
    };
    Result *result = result_new(WITH_COUNT(columns));
    for (guint i = 0; i < tail->slowest->len; i++) {
        const TailSpan *span = &g_array_index(tail->slowest, TailSpan, i);
        const Owner *thread = recording_thread(span->recording, span->thread);
        result_add_row(result, (Cell[]){cell_count(span->duration_ns),
                                        cell_count(span->start - recording_start(span->recording)),
                                        cell_count(thread->system_id), cell_text(thread->name)});
    }
    return result;
}

static void warn_of_too_few(const Tail *tail, Result *result)
{
    if (tail->span_count < ENOUGH_SPANS)
        g_ptr_array_add(
            result->warnings,
            g_strdup_printf("%" G_GUINT64_FORMAT
                            " is too few spans to tell the slowest 1%%, so this is only "
                            "the slowest one; record %d or more",
                            tail->span_count, ENOUGH_SPANS));
    if (tail->slowest->len < tail->slow_count)
        g_ptr_array_add(result->warnings,
                        g_strdup_printf("only %u of the slowest %" G_GUINT64_FORMAT
                                        " calls were kept as spans; for all, "
                                        "record with a lower --trace-threshold",
                                        tail->slowest->len, tail->slow_count));
    if (tail->slowest->len && tail->mean_ns[SLOW_GROUP] < BRIEF_SPAN_NS &&
        2 * tail->sample_count > tail->slowest->len)
        g_ptr_array_add(result->warnings,
                        g_strdup("most of the slow spans are slow only because a sample "
                                 "interrupted them; record with a lower --rate"));
    if (tail->is_estimated && tail->sample_count < ENOUGH_SAMPLES)
        g_ptr_array_add(result->warnings,
                        g_strdup_printf("the slow spans have %" G_GUINT64_FORMAT
                                        " samples, which are too few to tell "
                                        "how their time is shared; record for longer",
                                        tail->sample_count));
}

/* A recording of one zone needs no name for it. */
static const char *only_zone(const Query *query, GError **error)
{
    g_autoptr(GHashTable) all = zone_lengths_new(query, "*");
    g_autoptr(GList) names = g_hash_table_get_keys(all);
    if (names && names->next)
        fail_as(error, FAILURE_MISUSE,
                "the tail view needs --zone NAME; --view zones lists the names");
    return !names ? "*" : names->next ? NULL : names->data;
}

static Result *build(const ViewRequest *request, GError **error)
{
    const Query *query = &request->query;
    const char *zone = request->zone ? request->zone : only_zone(query, error);
    g_autoptr(Tail) tail = zone ? tail_new(query, zone) : NULL;
    if (zone && !tail)
        zone_fail_unknown(query, zone, error);
    if (!tail)
        return NULL;
    Result *result =
        view_grouping(request, groupings) == BY_SPAN ? list_spans(tail) : list_causes(tail);
    g_autofree char *subject =
        !tail->slowest->len
            ? g_strdup_printf("No call of %s was kept as a span", zone)
            : g_strdup_printf("The slowest %u of %" G_GUINT64_FORMAT
                              " spans of %s take %s each, and typical ones %s,",
                              tail->slowest->len, tail->span_count, zone,
                              format_amount(tail->mean_ns[SLOW_GROUP], "ns").text,
                              format_amount(tail->mean_ns[TYPICAL_GROUP], "ns").text);
    result->title = view_title_of(query, subject);
    warn_of_too_few(tail, result);
    return result;
}

/* It needs a zone's name. */
static bool is_called_for(const Query *query)
{
    (void)query;
    return false;
}

const View tail_view = {
    .name = "tail",
    .doc = "what the slowest 1% of the spans of --zone do that typical ones do not; also --by span",
    .build = build,
    .table = &zones_table,
    .remedy = "record it with --trace FUNCTION, or give the program zones with kymo.h",
    .groupings = groupings,
    .options = TAKES_ZONE | TAKES_STYLE,
    .is_called_for = is_called_for,
};
