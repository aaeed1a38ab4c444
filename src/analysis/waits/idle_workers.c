/* Goes by how each thread has spent its life. docs/waiting.md has the rules. */
#include "analysis/waits/idle_workers.h"

#include "query/scan/owners.h"

enum { PARKED_PERCENT = 90, HOME_PERCENT = 75 };

/* A thread's life, without the time that it queued for a processor or that is unknown. */
typedef struct Life {
    uint64_t run_ns;
    uint64_t blocked_ns;
} Life;

/* Returns the Life of each thread that has waited, by its id. */
static GHashTable *lives_new(const GArray *sites, Recording *recording, const GArray *waits)
{
    GHashTable *lives = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < waits->len; i++) {
        const ThreadWait *wait = &g_array_index(waits, ThreadWait, i);
        Life *life = g_hash_table_lookup(lives, GSIZE_TO_POINTER(wait->thread));
        if (!life) {
            life = g_new0(Life, 1);
            life->run_ns = owner_lifetime_ns(recording_thread(recording, wait->thread));
            g_hash_table_insert(lives, GSIZE_TO_POINTER(wait->thread), life);
        }
        WaitState state = g_array_index(sites, WaitCaller, wait->site).state;
        life->run_ns -= MIN(life->run_ns, wait->duration_ns);
        if (state != WAIT_RUNNABLE && state != WAIT_UNKNOWN)
            life->blocked_ns += wait->duration_ns;
    }
    return lives;
}

static bool fills(uint64_t part_ns, uint64_t whole_ns)
{
    return part_ns >= whole_ns / 100 * PARKED_PERCENT;
}

static const Life *life_of(GHashTable *lives, const ThreadWait *wait)
{
    return g_hash_table_lookup(lives, GSIZE_TO_POINTER(wait->thread));
}

static uint64_t find_busiest(GHashTable *lives, const GArray *waits)
{
    uint64_t busiest = 0;
    uint64_t most_ns = 0;
    for (guint i = 0; i < waits->len; i++) {
        const ThreadWait *wait = &g_array_index(waits, ThreadWait, i);
        busiest = life_of(lives, wait)->run_ns > most_ns ? wait->thread : busiest;
        most_ns = MAX(most_ns, life_of(lives, wait)->run_ns);
    }
    return busiest;
}

static bool is_main_thread(Recording *recording, const ThreadWait *wait)
{
    return recording_thread(recording, wait->thread)->system_id ==
           recording_process(recording, wait->process)->system_id;
}

/* Returns the thread that does the program's work: the one that has run longest, unless its process
 * has a launcher, as a virtual machine does. That only starts one thread, and joins it. */
static uint64_t find_lead(const GArray *sites, Recording *recording, GHashTable *lives,
                          const GArray *waits)
{
    uint64_t busiest = find_busiest(lives, waits);
    uint64_t first = UINT64_MAX;
    uint64_t joining_ns = 0;
    for (guint i = 0; busiest && i < waits->len; i++) {
        const ThreadWait *wait = &g_array_index(waits, ThreadWait, i);
        const Life *life = life_of(lives, wait);
        if (wait->process != recording_thread(recording, busiest)->process)
            continue;
        if (!is_main_thread(recording, wait))
            first = MIN(first, wait->thread);
        else if (strstr(g_array_index(sites, WaitCaller, wait->site).call, "join") &&
                 fills(wait->duration_ns, life->run_ns + life->blocked_ns))
            joining_ns = wait->duration_ns;
    }
    bool is_launched = joining_ns && first != UINT64_MAX &&
                       fills(owner_lifetime_ns(recording_thread(recording, first)), joining_ns);
    return is_launched ? first : busiest;
}

/* A helper, such as a JIT compiler, goes back to one futex between its jobs. Where the leading
 * thread waits too, the futex may be a lock of the program's own. */
static bool is_parked(const ThreadWait *wait, const Life *life, const WaitCaller *site)
{
    if (site->state == WAIT_FUTEX && !site->holds_lead)
        return wait->duration_ns >= MAX(life->run_ns, life->blocked_ns / 100 * HOME_PERCENT);
    uint64_t blocked_ns = life->blocked_ns + (site->state == WAIT_UNKNOWN ? wait->duration_ns : 0);
    return fills(wait->duration_ns, life->run_ns + blocked_ns);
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

void idle_workers_count(GArray *sites, Recording *recording, const GArray *waits)
{
    g_autoptr(GHashTable) lives = lives_new(sites, recording, waits);
    uint64_t lead = find_lead(sites, recording, lives, waits);
    bool has_others = has_several_processes(waits);
    for (guint i = 0; i < waits->len; i++) {
        const ThreadWait *wait = &g_array_index(waits, ThreadWait, i);
        g_array_index(sites, WaitCaller, wait->site).holds_lead |= wait->thread == lead;
    }
    for (guint i = 0; i < waits->len; i++) {
        const ThreadWait *wait = &g_array_index(waits, ThreadWait, i);
        WaitCaller *site = &g_array_index(sites, WaitCaller, wait->site);
        site->threads++;
        /* A main thread is idle too, if it waits for the worker, or for events while another program works. */
        bool may_idle = !is_main_thread(recording, wait) || (lead && strstr(site->call, "join")) ||
                        (awaits_events(site->state) && lead &&
                         recording_thread(recording, lead)->process != wait->process);
        /* A shell may well run for longer than any one of its brief children. */
        bool is_parent = site->state == WAIT_CHILD && has_others;
        site->parked_threads += (is_parent || (wait->thread != lead && may_idle)) &&
                                is_parked(wait, life_of(lives, wait), site);
    }
}

/* A lone thread that sleeps or reads is not idle: it may be the one that the others wait for. */
bool idle_workers_own(const WaitCaller *site)
{
    bool awaits_work = site->state == WAIT_FUTEX || awaits_events(site->state) || site->threads > 1;
    return awaits_work && !site->is_lock && site->state != WAIT_RUNNABLE &&
           site->state != WAIT_FILE && 2 * site->parked_threads + !site->holds_lead > site->threads;
}
