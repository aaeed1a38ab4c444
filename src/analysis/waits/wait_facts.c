/* Names the site of each wait. */
#include "analysis/waits/wait_facts.h"

#include "analysis/program_frames.h"
#include "analysis/waits/idle_workers.h"
#include "analysis/waits/wakers.h"
#include "query/scan/owners.h"
#include "tables/waits.h"
#include "util/id_map.h"

enum { NAMED_CALLERS = 3, IDLE_DISCOUNT = 50 };

typedef struct WaitPass {
    FactSink *sink;
    GArray *sites;
    GHashTable *positions; /* counted from 1, by state and text */
    IdMap by_stack;        /* likewise, by stack, recording and state */
} WaitPass;

static WaitCaller describe(const FrameStyle *style, Recording *recording, uint64_t stack,
                           WaitState state)
{
    ProgramFrames frames;
    program_frames_find(style, recording, stack, &frames);
    WaitCaller site = {state, program_frames_function(&frames),
                       frames.first_own ? frames.names[frames.first_own - 1].function : "",
                       .is_lock = program_frames_take_lock(&frames)};
    GString *where = g_string_new(site.call);
    for (size_t at = frames.first_own, named = 0; at < frames.count && named < NAMED_CALLERS;
         at++) {
        if (frames.is_own[at])
            g_string_append_printf(where, "%s%s", where->len ? " < " : "",
                                   frames.names[at].function);
        named += frames.is_own[at];
    }
    site.where = g_string_free(where, false);
    return site;
}

/* Returns the position of a stack's site, counted from 1. */
static uint32_t find_site(WaitPass *pass, Recording *recording, uint64_t stack, WaitState state)
{
    /* Where a thread was preempted says nothing of why it had to wait. */
    WaitCaller site = state == WAIT_RUNNABLE
                          ? (WaitCaller){state, NAME_RUNNABLE, "", g_strdup("for a processor")}
                          : describe(&pass->sink->query->style, recording, stack, state);
    /* A wait on a condition ends with one for its mutex, under the same call. */
    g_autofree char *key = g_strdup_printf("%d %d %s", state, site.is_lock, site.where);
    uint32_t position = GPOINTER_TO_UINT(g_hash_table_lookup(pass->positions, key));
    if (position) {
        g_free(site.where);
        return position;
    }
    position = g_array_append_val(pass->sites, site)->len;
    g_hash_table_insert(pass->positions, g_steal_pointer(&key), GUINT_TO_POINTER(position));
    return position;
}

static uint32_t site_of(WaitPass *pass, const uint64_t *row)
{
    WaitState state = row[WAIT_STATE] < WAIT_STATE_COUNT ? row[WAIT_STATE] : WAIT_OTHER;
    uint32_t *position = id_map_slot(&pass->by_stack, row[WAIT_STACK],
                                     pass->sink->position * WAIT_STATE_COUNT + state);
    if (!*position)
        *position = find_site(pass, pass->sink->recording, row[WAIT_STACK], state);
    return *position - 1;
}

/* It reads without the filter: a worker is no less idle for being looked at alone. */
static void survey_recording(WaitPass *pass)
{
    IdMap wait_of_thread = {0};
    g_autoptr(GArray) waits = g_array_new(false, false, sizeof(ThreadWait));
    g_autoptr(Scan) scan = scan_open(pass->sink->recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        ThreadWait key = {site_of(pass, row), row[WAIT_PROCESS], row[WAIT_THREAD]};
        uint32_t *wait = id_map_slot(&wait_of_thread, key.thread, key.site);
        if (!*wait)
            *wait = g_array_append_val(waits, key)->len;
        g_array_index(waits, ThreadWait, *wait - 1).duration_ns += row[WAIT_DURATION];
    }
    id_map_clear(&wait_of_thread);
    idle_workers_count(pass->sites, pass->sink->recording, waits);
}

static void clear_site(void *site)
{
    g_free(((WaitCaller *)site)->where);
}

static void label_site(FactSink *sink, WaitCaller *site)
{
    g_autofree char *cause =
        g_strconcat(column_state_name(&waits_table.columns[WAIT_STATE], site->state),
                    idle_workers_own(site) ? " (idle)" : "", NULL);
    site->labels[WAITED_CAUSE] = fact_text(sink, cause);
    site->labels[WAITED_WHERE] = fact_text(sink, site->where);
    site->labels[WAITED_FUNCTION] = fact_text(sink, site->function);
    site->labels[WAITED_CALL] = fact_text(sink, site->call);
    site->labels[WAITED_IS_IDLE] = idle_workers_own(site);
    site->labels[WAITED_DISCOUNT] = idle_workers_own(site) ? IDLE_DISCOUNT : 1;
}

static uint64_t label_waker(FactSink *sink, uint32_t id)
{
    const Owner *thread = recording_thread(sink->recording, id);
    g_autofree char *text =
        g_strdup_printf("%s (%" G_GUINT64_FORMAT ")", thread->name, thread->system_id);
    return fact_text(sink, text);
}

static void add_waits(WaitPass *pass)
{
    g_autoptr(Wakers) wakers = wakers_new(pass->sink->recording);
    g_autoptr(FactRows) waits = fact_rows_open(pass->sink, pass->sink->query, &waits_table);
    while (fact_rows_next(waits)) {
        uint32_t index = site_of(pass, waits->row);
        WaitCaller *site = &g_array_index(pass->sites, WaitCaller, index);
        if (!site->labels[WAITED_CAUSE])
            label_site(pass->sink, site);
        memcpy(waits->fact.labels, site->labels, sizeof site->labels);
        uint32_t waker = wakers_find(wakers, waits->row);
        waits->fact.labels[WAITED_WAKER] = waker ? label_waker(pass->sink, waker) : 0;
        waits->fact.values[WAITED_TIME] = waits->row[WAIT_DURATION];
        waits->fact.values[WAITED_COUNT] = waits->row[WAIT_COUNT];
        fact_add(pass->sink, &waits->fact);
    }
}

static void gather(FactSink *sink)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(WaitCaller));
    g_array_set_clear_func(sites, clear_site);
    g_autoptr(GHashTable) positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WaitPass pass = {sink, sites, positions};
    while (facts_next_recording(sink))
        survey_recording(&pass);
    while (facts_next_recording(sink))
        add_waits(&pass);
    id_map_clear(&pass.by_stack);
}

const FactKind wait_facts = {
    .gather = gather,
    .label_count = WAITED_LABELS,
    .text_labels = FACT_BIT(WAITED_IS_IDLE) - 1,
    .value_count = WAITED_VALUES,
    .spread_values = FACT_BIT(WAITED_TIME),
};
