/* Turns the running totals of processes into rows, which add up to the command's rusage. */
#include "base/clock.h"
#include "record/resources/resource_reader.h"
#include "record/session/session.h"

/* A process that its own parent reaps is mostly gone before it can be read for the last time. So
 * while it is young it is read between its rows too, at a fraction of its age. */
#define MIN_GLANCE_NS (8 * NS_PER_MS)
enum { GLANCES_PER_AGE = 4, REST_FACTOR = 100 };

typedef struct Tracked {
    ResourceReader reader;
    const Process *process; /* NULL once it has ended */
    uint32_t id;
    ResourceReading reading; /* of its next row */
    bool is_reaped;
    uint64_t start_time;
    uint64_t end_time;
    uint64_t row_time;
    uint64_t glance_time;
    Usage usage;
    Usage written;
    SwitchCounts counted; /* of those in the process's account */
} Tracked;

typedef struct Resources {
    Session *session;
    GHashTable *tracked; /* by pid; one that has ended stays until the next flush */
    uint64_t drain_time;
    uint64_t next_row_time;
    uint64_t next_glance_time;
    Usage written; /* the sum of all rows */
    Usage reaped;  /* the kernel's account of the processes that kymo has reaped */
    bool is_root_reaped;
    struct rusage at_fork; /* the recorder's own */
} Resources;

static void free_tracked(void *pointer)
{
    resource_reader_close(&((Tracked *)pointer)->reader);
    g_free(pointer);
}

static Tracked *find(const Resources *resources, pid_t pid)
{
    return g_hash_table_lookup(resources->tracked, GINT_TO_POINTER(pid));
}

static void append(Resources *resources, const Usage *row)
{
    Session *session = resources->session;
    for (size_t i = RESOURCE_USER; i < RESOURCE_RESIDENT; i++)
        resources->written.values[i] += row->values[i];
    table_writer_append(writer_table(session->writer, &resources_table), row->values);
}

static void write_row(Resources *resources, Tracked *tracked, uint64_t time)
{
    Usage row = tracked->usage;
    for (size_t i = RESOURCE_USER; i < RESOURCE_RESIDENT; i++) {
        row.values[i] -= MIN(row.values[i], tracked->written.values[i]);
        tracked->written.values[i] += row.values[i];
    }
    row.values[RESOURCE_TIME] = time;
    row.values[RESOURCE_PROCESS] = tracked->id;
    row.values[RESOURCE_READING] = tracked->reading;
    row.values[RESOURCE_ELAPSED] = time - MIN(time, tracked->row_time);
    append(resources, &row);
    tracked->row_time = time;
    tracked->usage.values[RESOURCE_THREADS] = tracked->process ? tracked->process->threads->len : 0;
}

static void count_switches(Tracked *tracked)
{
    SwitchCounts counts = tracked->process->account.switches;
    if (!tracked->is_reaped) {
        uint64_t *values = tracked->usage.values;
        values[RESOURCE_VOLUNTARY_SWITCHES] += counts.voluntary - tracked->counted.voluntary;
        values[RESOURCE_INVOLUNTARY_SWITCHES] += counts.involuntary - tracked->counted.involuntary;
    }
    tracked->counted = counts;
}

static Tracked *track(Resources *resources, pid_t pid, uint64_t time)
{
    Tracked *tracked = g_new(Tracked, 1);
    *tracked = (Tracked){.start_time = time, .row_time = time, .glance_time = time + MIN_GLANCE_NS};
    resource_reader_open(&tracked->reader, pid);
    g_hash_table_insert(resources->tracked, GINT_TO_POINTER(pid), tracked);
    if (pid == resources->session->root_pid && resources->session->options->target.command)
        tracked->glance_time = UINT64_MAX;
    resources->next_glance_time = MIN(resources->next_glance_time, tracked->glance_time);
    return tracked;
}

static void thread_began(void *context, Thread *thread, uint64_t time)
{
    Resources *resources = context;
    const Process *process = thread->process;
    Tracked *tracked = find(resources, process->pid);
    /* The kernel's totals run on through exec, and so the new program takes over the old one's. */
    if (tracked && !tracked->process && tracked->end_time && tracked->end_time != time) {
        write_row(resources, tracked, tracked->end_time);
        tracked = NULL;
    }
    if (!tracked)
        tracked = track(resources, process->pid, time);
    if (!tracked->id && resources->session->is_attaching) {
        tracked->reader.had_threads = true;
        resource_reader_read(&tracked->reader, &tracked->usage, true);
        tracked->written = tracked->usage;
    }
    uint64_t *values = tracked->usage.values;
    if (tracked->id && tracked->id != process->id)
        values[RESOURCE_PEAK_RESIDENT] = 0;
    if (!tracked->process)
        tracked->counted = process->account.switches;
    tracked->process = process;
    tracked->id = process->id;
    tracked->reading = READING_INTERVAL;
    tracked->reader.had_threads |= process->threads->len > 1;
    values[RESOURCE_THREADS] = MAX(values[RESOURCE_THREADS], process->threads->len);
}

static void thread_ending(void *context, Thread *thread, uint64_t time)
{
    Resources *resources = context;
    const Process *process = thread->process;
    Tracked *tracked = find(resources, process->pid);
    if (process->threads->len > 1)
        return;
    count_switches(tracked);
    tracked->process = NULL;
    tracked->end_time = time;
    tracked->reading = READING_EXIT;
    if (tracked->is_reaped || resource_reader_read(&tracked->reader, &tracked->usage, true))
        return;
    resource_reader_close(&tracked->reader);
    tracked->reading = READING_GONE;
    /* Its samples tell its CPU time, which is split as it was so far. */
    const uint64_t *values = tracked->usage.values;
    double system_share = (double)values[RESOURCE_SYSTEM] /
                          (double)MAX(values[RESOURCE_USER] + values[RESOURCE_SYSTEM], 1);
    uint64_t cpu_ns = process->account.charged_ns;
    usage_raise_cpu(&tracked->usage, cpu_ns, (uint64_t)((double)cpu_ns * system_share));
    tracked->usage.values[RESOURCE_RESIDENT] = 0;
}

static void reaping(void *state, pid_t pid, const struct rusage *totals)
{
    Resources *resources = state;
    Tracked *tracked = find(resources, pid);
    resources->is_root_reaped |= pid == resources->session->root_pid;
    resource_reader_add_tree(tracked ? &tracked->reader : NULL, totals, &resources->reaped);
    if (!tracked || !resource_reader_read(&tracked->reader, &tracked->usage, true) ||
        tracked->reader.had_children)
        return;
    Usage exact = {0};
    resource_reader_add_tree(&tracked->reader, totals, &exact);
    uint64_t *values = tracked->usage.values;
    for (size_t i = RESOURCE_USER; i < RESOURCE_READ_BYTES; i++)
        values[i] = exact.values[i];
    /* The peak in rusage is at least that of the recorder, which the process was forked from. */
    if (totals->ru_maxrss > resources->at_fork.ru_maxrss)
        values[RESOURCE_PEAK_RESIDENT] = exact.values[RESOURCE_PEAK_RESIDENT];
    tracked->is_reaped = true;
    tracked->reading = READING_EXIT;
}

static void write_rows(Resources *resources, uint64_t time)
{
    g_autoptr(GList) all = g_hash_table_get_values(resources->tracked);
    for (GList *link = all; link; link = link->next) {
        Tracked *tracked = link->data;
        if (!tracked->process || time <= tracked->row_time)
            continue;
        if (!tracked->is_reaped)
            resource_reader_read(&tracked->reader, &tracked->usage, false);
        count_switches(tracked);
        write_row(resources, tracked, time);
    }
}

static void glance(Resources *resources, uint64_t time)
{
    resources->next_glance_time = UINT64_MAX;
    g_autoptr(GList) all = g_hash_table_get_values(resources->tracked);
    for (GList *link = all; link; link = link->next) {
        Tracked *tracked = link->data;
        if (!tracked->process)
            continue;
        if (time >= tracked->glance_time) {
            resource_reader_read(&tracked->reader, &tracked->usage, false);
            uint64_t rest_ns = MAX(MIN_GLANCE_NS, (time - tracked->start_time) / GLANCES_PER_AGE);
            tracked->glance_time = rest_ns < DEFAULT_INTERVAL_NS ? time + rest_ns : UINT64_MAX;
        }
        resources->next_glance_time = MIN(resources->next_glance_time, tracked->glance_time);
    }
}

static void drain(void *state, uint64_t time)
{
    Resources *resources = state;
    uint64_t interval_ns = resources->session->options->interval_ns;
    resources->drain_time = time;
    if (time >= resources->next_row_time) {
        uint64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        write_rows(resources, time);
        uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
        resources->next_row_time = MAX(resources->next_row_time + interval_ns,
                                       time + MAX(interval_ns / 2, cost_ns * REST_FACTOR / 4));
    } else if (time >= resources->next_glance_time) {
        uint64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        glance(resources, time);
        uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
        resources->next_glance_time =
            MAX(resources->next_glance_time, time + cost_ns * REST_FACTOR);
    }
    session_drain_within(resources->session, resources->next_row_time - time);
}

static void write_ended(Resources *resources)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, resources->tracked);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        Tracked *tracked = value;
        if (!tracked->process && tracked->end_time) {
            write_row(resources, tracked, tracked->end_time);
            g_hash_table_iter_remove(&all);
        }
    }
}

static void settle(void *state, uint64_t time)
{
    Resources *resources = state;
    if (resources->session->is_ending)
        return;
    if (resources->session->is_pausing)
        write_rows(resources, time);
    write_ended(resources);
}

static void write_remainder(Resources *resources)
{
    Session *session = resources->session;
    if (!resources->is_root_reaped || session->was_paused || session->has_forgotten ||
        session->options->target.omits_children || tasks_seen_count(session->tasks) == 1)
        return;
    const uint64_t *reaped = resources->reaped.values;
    const uint64_t *written = resources->written.values;
    Usage row = resources->written;
    usage_raise_cpu(&row, reaped[RESOURCE_USER] + reaped[RESOURCE_SYSTEM], reaped[RESOURCE_SYSTEM]);
    for (size_t i = RESOURCE_USER; i < RESOURCE_RESIDENT; i++)
        row.values[i] =
            (i > RESOURCE_SYSTEM ? MAX(reaped[i], written[i]) : row.values[i]) - written[i];
    row.values[RESOURCE_TIME] = resources->drain_time;
    row.values[RESOURCE_READING] = READING_REMAINDER;
    append(resources, &row);
}

static void *open_resources(Session *session, GError **error)
{
    (void)error;
    Resources *resources = g_new(Resources, 1);
    *resources = (Resources){session, g_hash_table_new_full(NULL, NULL, NULL, free_tracked),
                             .next_row_time = clock_now_ns() + session->options->interval_ns,
                             .next_glance_time = UINT64_MAX};
    writer_table(session->writer, &resources_table);
    tasks_observe(session->tasks, (TaskObserver){.thread_began = thread_began,
                                                 .thread_ending = thread_ending,
                                                 .context = resources});
    return resources;
}

/* Opens the program's files at once, as a brief one may end before the first drain. */
static bool start(void *state, GError **error)
{
    (void)error;
    Resources *resources = state;
    getrusage(RUSAGE_SELF, &resources->at_fork);
    if (resources->session->options->target.command &&
        !find(resources, resources->session->root_pid))
        track(resources, resources->session->root_pid, clock_now_ns());
    return true;
}

static void close_resources(void *state)
{
    Resources *resources = state;
    write_rows(resources, resources->drain_time);
    write_ended(resources);
    write_remainder(resources);
    tasks_stop_observing(resources->session->tasks, resources);
    g_hash_table_unref(resources->tracked);
    g_free(resources);
}

const Source resources_source = {
    .open = open_resources,
    .drain = drain,
    .close = close_resources,
    .start = start,
    .settle = settle,
    .reaping = reaping,
    .closes_last = true,
};
