/* Goes by how each thread has spent its life. docs/waiting.md has the rules. */
#include "analysis/waits/idle_workers.h"

#include "query/scan/owners.h"

enum { PARKED_PERCENT = 90, HOME_PERCENT = 75, IDLE_PERCENT = 55 };

/* A thread's life, without the time that it queued for a processor or that is unknown. */
typedef struct Life {
    uint64_t run_ns;
    uint64_t blocked_ns;
    uint64_t outward_ns; /* of that, what it waited for time or for input and output */
    uint32_t home;       /* the site of over half of its blocked time, counted from 1; or 0 */
} Life;

/* The threads of one recording. */
typedef struct Crew {
    GArray *sites;
    Recording *recording;
    const GArray *waits;
    GHashTable *lives; /* by thread */
    uint64_t lead;     /* the thread that does the program's work, or 0 */
} Crew;

/* The threads whose home is one site. */
typedef struct Residents {
    uint64_t longest_ns; /* that one of them waited there */
    uint64_t other_ns;   /* that they spent elsewhere */
    bool are_the_work;
} Residents;

static const ThreadWait *wait_at(const Crew *crew, guint index)
{
    return &g_array_index(crew->waits, ThreadWait, index);
}

static WaitCaller *site_of(const Crew *crew, const ThreadWait *wait)
{
    return &g_array_index(crew->sites, WaitCaller, wait->site);
}

static Life *life_of(const Crew *crew, const ThreadWait *wait)
{
    return g_hash_table_lookup(crew->lives, GSIZE_TO_POINTER(wait->thread));
}

static bool is_blocked(WaitState state)
{
    return state != WAIT_RUNNABLE && state != WAIT_UNKNOWN;
}

static bool awaits_events(WaitState state)
{
    return state == WAIT_POLL || state == WAIT_SIGNAL || state == WAIT_CHILD;
}

static bool fills(uint64_t part_ns, uint64_t whole_ns)
{
    return part_ns >= whole_ns / 100 * PARKED_PERCENT;
}

static bool is_main_thread(const Crew *crew, const ThreadWait *wait)
{
    return recording_thread(crew->recording, wait->thread)->system_id ==
           recording_process(crew->recording, wait->process)->system_id;
}

static bool is_join(const WaitCaller *site)
{
    return site->state == WAIT_FUTEX && strstr(site->call, "join");
}

static void add_up_lives(Crew *crew)
{
    for (guint i = 0; i < crew->waits->len; i++) {
        const ThreadWait *wait = wait_at(crew, i);
        Life *life = life_of(crew, wait);
        if (!life) {
            life = g_new0(Life, 1);
            life->run_ns = owner_lifetime_ns(recording_thread(crew->recording, wait->thread));
            g_hash_table_insert(crew->lives, GSIZE_TO_POINTER(wait->thread), life);
        }
        WaitState state = site_of(crew, wait)->state;
        life->run_ns -= MIN(life->run_ns, wait->duration_ns);
        life->blocked_ns += is_blocked(state) ? wait->duration_ns : 0;
        if (is_blocked(state) && state != WAIT_FUTEX && state != WAIT_SIGNAL && state != WAIT_CHILD)
            life->outward_ns += wait->duration_ns;
    }
    for (guint i = 0; i < crew->waits->len; i++) {
        const ThreadWait *wait = wait_at(crew, i);
        if (is_blocked(site_of(crew, wait)->state) &&
            wait->duration_ns > life_of(crew, wait)->blocked_ns / 2)
            life_of(crew, wait)->home = wait->site + 1;
    }
}

static uint64_t find_busiest(const Crew *crew)
{
    uint64_t busiest = 0;
    uint64_t most_ns = 0;
    for (guint i = 0; i < crew->waits->len; i++) {
        const ThreadWait *wait = wait_at(crew, i);
        busiest = life_of(crew, wait)->run_ns > most_ns ? wait->thread : busiest;
        most_ns = MAX(most_ns, life_of(crew, wait)->run_ns);
    }
    return busiest;
}

/* It is the thread that has run longest, unless its process has a launcher, as a virtual machine
 * does. That only starts one thread, and joins it. */
static uint64_t find_lead(const Crew *crew)
{
    uint64_t busiest = find_busiest(crew);
    uint64_t first = UINT64_MAX;
    uint64_t joining_ns = 0;
    for (guint i = 0; busiest && i < crew->waits->len; i++) {
        const ThreadWait *wait = wait_at(crew, i);
        const Life *life = life_of(crew, wait);
        if (wait->process != recording_thread(crew->recording, busiest)->process)
            continue;
        if (!is_main_thread(crew, wait))
            first = MIN(first, wait->thread);
        else if (is_join(site_of(crew, wait)) &&
                 fills(wait->duration_ns, life->run_ns + life->blocked_ns))
            joining_ns = wait->duration_ns;
    }
    bool is_launched =
        joining_ns && first != UINT64_MAX &&
        fills(owner_lifetime_ns(recording_thread(crew->recording, first)), joining_ns);
    return is_launched ? first : busiest;
}

static uint64_t active_ns(const Life *life)
{
    return life->run_ns + life->outward_ns;
}

/* Threads that wait in one place are what the program is doing if no other thread is active for long.
 * On a futex, they must also have filled the time by turns. */
static Residents *judge_residents(const Crew *crew)
{
    Residents *all = g_new0(Residents, crew->sites->len);
    Life most_active = {0};
    uint64_t rival_ns = 0; /* the most of a thread that has another home than that one */
    for (guint i = 0; i < crew->waits->len; i++) {
        const ThreadWait *wait = wait_at(crew, i);
        const Life *life = life_of(crew, wait);
        most_active = active_ns(life) > active_ns(&most_active) ? *life : most_active;
        if (life->home != wait->site + 1)
            continue;
        all[wait->site].longest_ns = MAX(all[wait->site].longest_ns, wait->duration_ns);
        all[wait->site].other_ns += life->run_ns + life->blocked_ns - wait->duration_ns;
    }
    for (guint i = 0; i < crew->waits->len; i++)
        if (life_of(crew, wait_at(crew, i))->home != most_active.home)
            rival_ns = MAX(rival_ns, active_ns(life_of(crew, wait_at(crew, i))));
    for (guint i = 0; i < crew->sites->len; i++) {
        WaitState state = g_array_index(crew->sites, WaitCaller, i).state;
        uint64_t half_ns = all[i].longest_ns / 2;
        all[i].are_the_work =
            (most_active.home == i + 1 ? rival_ns : active_ns(&most_active)) < half_ns &&
            !awaits_events(state) && (state != WAIT_FUTEX || all[i].other_ns >= half_ns);
    }
    return all;
}

/* A main thread may idle while another program works. */
static bool may_idle(const Crew *crew, const ThreadWait *wait, WaitState state)
{
    if (!is_main_thread(crew, wait))
        return wait->thread != crew->lead;
    return (awaits_events(state) || state == WAIT_PIPE || state == WAIT_FUTEX) && crew->lead &&
           recording_thread(crew->recording, crew->lead)->process != wait->process;
}

/* A helper, such as a JIT compiler, goes back to one futex between its jobs. Where the leading
 * thread waits too, the futex may be a lock of the program's own. */
static bool is_parked(const Crew *crew, const ThreadWait *wait, const WaitCaller *site)
{
    const Life *life = life_of(crew, wait);
    if (site->state == WAIT_FUTEX && !site->holds_lead && !is_main_thread(crew, wait))
        return wait->duration_ns >= MAX(life->run_ns, life->blocked_ns / 100 * HOME_PERCENT);
    uint64_t blocked_ns = life->blocked_ns + (site->state == WAIT_UNKNOWN ? wait->duration_ns : 0);
    return fills(wait->duration_ns, life->run_ns + blocked_ns);
}

static bool has_several_processes(const Crew *crew)
{
    for (guint i = 1; i < crew->waits->len; i++)
        if (wait_at(crew, i)->process != wait_at(crew, 0)->process)
            return true;
    return false;
}

void idle_workers_count(GArray *sites, Recording *recording, const GArray *waits)
{
    g_autoptr(GHashTable) lives = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Crew crew = {sites, recording, waits, lives};
    add_up_lives(&crew);
    crew.lead = find_lead(&crew);
    g_autofree Residents *residents = judge_residents(&crew);
    bool has_children = has_several_processes(&crew);
    for (guint i = 0; i < waits->len; i++)
        site_of(&crew, wait_at(&crew, i))->holds_lead |= wait_at(&crew, i)->thread == crew.lead;
    for (guint i = 0; i < waits->len; i++) {
        const ThreadWait *wait = wait_at(&crew, i);
        WaitCaller *site = site_of(&crew, wait);
        bool is_parent = is_join(site) || (site->state == WAIT_CHILD && has_children);
        site->threads++;
        site->total_ns += wait->duration_ns;
        if (is_parent || (!residents[wait->site].are_the_work &&
                          may_idle(&crew, wait, site->state) && is_parked(&crew, wait, site)))
            site->parked_ns += wait->duration_ns;
    }
}

/* A lone thread that sleeps or reads is not idle: it may be the one that the others wait for. */
bool idle_workers_own(const WaitCaller *site)
{
    bool awaits_work = site->state == WAIT_FUTEX || site->state == WAIT_PIPE ||
                       awaits_events(site->state) || site->threads > 1;
    return awaits_work && !site->is_lock && site->state != WAIT_RUNNABLE &&
           site->state != WAIT_FILE && site->parked_ns > site->total_ns / 100 * IDLE_PERCENT;
}
