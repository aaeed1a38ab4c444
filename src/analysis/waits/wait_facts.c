/* Names the site of each wait, and tells idle workers from the rest. */
#include "analysis/waits/wait_facts.h"

#include "analysis/program_frames.h"
#include "analysis/waits/wakers.h"
#include "query/scan/owners.h"
#include "tables/waits.h"
#include "util/id_map.h"

enum { NAMED_CALLERS = 3, PARKED_PERCENT = 90, IDLE_DISCOUNT = 50 };

typedef struct WaitCaller {
    WaitState state;
    const char *function;
    const char *call;
    char *where;
    bool is_lock; /* the wait is for a mutex or a read-write lock */
    uint64_t threads;
    uint64_t parked_threads; /* workers that spent nearly all of their lives here */
    uint64_t labels[WAITED_LABELS];
} WaitCaller;

/* What one thread waited at one site. */
typedef struct ThreadWait {
    uint32_t site;
    uint64_t process;
    uint64_t thread;
    uint64_t duration_ns;
} ThreadWait;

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
    WaitCaller site = {state, program_frames_function(&frames), .call = ""};
    for (size_t at = 0; at < frames.first_own; at++) {
        site.call = frames.names[at].function;
        site.is_lock |= strstr(site.call, "mutex") || strstr(site.call, "rwlock");
    }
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
    g_autofree char *key = g_strdup_printf("%d %s", state, site.where);
    uint32_t position = GPOINTER_TO_UINT(g_hash_table_lookup(pass->positions, key));
    if (position) {
        g_free(site.where);
        return position;
    }
    position = g_array_append_val(pass->sites, site)->len;
    g_hash_table_insert(pass->positions, g_steal_pointer(&key), GUINT_TO_POINTER(position));
    return position;
}

/* Returns the thread that has run longest. It does the program's work, and under the launcher of a
 * virtual machine it is not the main thread. */
static uint64_t find_busiest(Recording *recording, const GArray *waits)
{
    g_autoptr(GHashTable) waited = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < waits->len; i++) {
        const ThreadWait *wait = &g_array_index(waits, ThreadWait, i);
        void *thread = GSIZE_TO_POINTER(wait->thread);
        uint64_t sum_ns = GPOINTER_TO_SIZE(g_hash_table_lookup(waited, thread)) + wait->duration_ns;
        g_hash_table_insert(waited, thread, GSIZE_TO_POINTER(sum_ns));
    }
    uint64_t busiest = 0;
    int64_t most_ns = 0;
    for (guint i = 0; i < waits->len; i++) {
        uint64_t thread = g_array_index(waits, ThreadWait, i).thread;
        int64_t run_ns =
            (int64_t)(owner_lifetime_ns(recording_thread(recording, thread)) -
                      GPOINTER_TO_SIZE(g_hash_table_lookup(waited, GSIZE_TO_POINTER(thread))));
        busiest = run_ns > most_ns ? thread : busiest;
        most_ns = MAX(most_ns, run_ns);
    }
    return busiest;
}

static bool awaits_events(WaitState state)
{
    return state == WAIT_POLL || state == WAIT_SIGNAL || state == WAIT_CHILD;
}

static bool has_several_processes(const GArray *waits)
{
    const ThreadWait *all = (const void *)waits->data;
    for (guint i = 1; i < waits->len; i++)
        if (all[i].process != all[0].process)
            return true;
    return false;
}

static void count_threads(GArray *sites, Recording *recording, const GArray *waits)
{
    uint64_t busiest = find_busiest(recording, waits);
    bool has_others = has_several_processes(waits);
    for (guint i = 0; i < waits->len; i++) {
        const ThreadWait *wait = &g_array_index(waits, ThreadWait, i);
        const Owner *thread = recording_thread(recording, wait->thread);
        bool is_main = thread->system_id == recording_process(recording, wait->process)->system_id;
        WaitCaller *site = &g_array_index(sites, WaitCaller, wait->site);
        site->threads++;
        /* A main thread is idle too, if it waits for the worker, or for events while another program works. */
        bool may_idle = !is_main || (busiest && strstr(site->call, "join")) ||
                        (awaits_events(site->state) && busiest &&
                         recording_thread(recording, busiest)->process != wait->process);
        /* A shell may well run for longer than any one of its brief children. */
        bool is_parent = site->state == WAIT_CHILD && has_others;
        site->parked_threads +=
            (is_parent || (wait->thread != busiest && may_idle)) &&
            wait->duration_ns >= owner_lifetime_ns(thread) / 100 * PARKED_PERCENT;
    }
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
    count_threads(pass->sites, pass->sink->recording, waits);
}

/* A lone thread that sleeps or reads is not idle: it may be the one that the others wait for. */
static bool is_idle(const WaitCaller *site)
{
    bool awaits_work = site->state == WAIT_FUTEX || awaits_events(site->state) || site->threads > 1;
    return awaits_work && !site->is_lock && site->state != WAIT_RUNNABLE &&
           site->state != WAIT_FILE && 2 * site->parked_threads > site->threads;
}

static void clear_site(void *site)
{
    g_free(((WaitCaller *)site)->where);
}

static void label_site(FactSink *sink, WaitCaller *site)
{
    g_autofree char *cause =
        g_strconcat(column_state_name(&waits_table.columns[WAIT_STATE], site->state),
                    is_idle(site) ? " (idle)" : "", NULL);
    site->labels[WAITED_CAUSE] = fact_text(sink, cause);
    site->labels[WAITED_WHERE] = fact_text(sink, site->where);
    site->labels[WAITED_FUNCTION] = fact_text(sink, site->function);
    site->labels[WAITED_CALL] = fact_text(sink, site->call);
    site->labels[WAITED_IS_IDLE] = is_idle(site);
    site->labels[WAITED_DISCOUNT] = is_idle(site) ? IDLE_DISCOUNT : 1;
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
