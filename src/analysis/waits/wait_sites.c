/* Names the site of each wait, sums by site and thread, and tells idle workers from the rest. */
#include "analysis/waits/wait_sites.h"

#include "query/scan/owners.h"
#include "util/id_map.h"

enum { NAMED_CALLERS = 3, MAX_FRAMES = 32, PARKED_PERCENT = 90, IDLE_DISCOUNT = 50 };

/* What one thread waited at one site. */
typedef struct ThreadWait {
    uint32_t site;
    uint64_t process;
    uint64_t thread;
    uint64_t duration_ns;
} ThreadWait;

typedef struct WaitPass {
    const Query *query;
    GArray *sites;
    GHashTable *positions; /* counted from 1, by state and text */
} WaitPass;

static bool is_in_system_library(const FrameName *frame)
{
    static const char *const libraries[] = {"libc.so",   "libc-",  "libpthread", "ld-linux",
                                            "libstdc++", "libc++", "libkymo"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (g_str_has_prefix(frame->image, libraries[i]))
            return true;
    /* C++ and Rust compile their standard libraries into the program. */
    const char *name = frame->function + (*frame->function == '<');
    return g_str_has_prefix(name, "std::") || g_str_has_prefix(name, "core::") ||
           g_str_has_prefix(name, "__");
}

static bool is_machinery(const FrameName *frame)
{
    return g_str_has_prefix(frame->image, KERNEL_IMAGE_PREFIX) ||
           g_str_equal(frame->function, NAME_KERNEL) || g_str_equal(frame->function, NAME_RUNTIME);
}

static bool is_root(const char *name)
{
    return g_str_equal(name, "_start") || g_str_equal(name, "start_thread") ||
           strstr(name, "__libc_start");
}

/* Returns the FrameName of each function of a stack, innermost first, without the kernel's, kymo's and those
 * that start a thread. */
static GArray *list_functions(const FrameStyle *style, Recording *recording, uint64_t stack)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    GArray *names = g_array_new(false, false, sizeof(FrameName));
    while (stack && names->len < MAX_FRAMES) {
        const StackEntry *entry = dictionary_stack(dictionary, stack);
        for (size_t depth = frame_name_count(style, recording, entry->frame); depth-- > 0;) {
            FrameName name = frame_name(style, recording, entry->frame, depth);
            if (is_root(name.function))
                return names;
            if (!is_machinery(&name))
                g_array_append_val(names, name);
        }
        stack = entry->parent;
    }
    return names;
}

static WaitSiteSum describe(const FrameStyle *style, Recording *recording, uint64_t stack,
                            WaitState state)
{
    g_autoptr(GArray) listed = list_functions(style, recording, stack);
    const FrameName *names = (const FrameName *)(void *)listed->data;
    WaitSiteSum site = {state, .call = ""};
    guint at = 0;
    for (; at < listed->len && is_in_system_library(&names[at]); at++) {
        site.call = names[at].function;
        site.is_lock |= strstr(site.call, "mutex") || strstr(site.call, "rwlock");
    }
    site.function = at < listed->len ? names[at].function : site.call;
    GString *where = g_string_new(site.call);
    for (int named = 0; at < listed->len && named < NAMED_CALLERS; at++) {
        if (is_in_system_library(&names[at]))
            continue;
        g_string_append_printf(where, "%s%s", where->len ? " < " : "", names[at].function);
        named++;
    }
    site.where = g_string_free(where, false);
    return site;
}

/* Returns the position of a stack's site, counted from 1. */
static uint32_t find_site(WaitPass *pass, Recording *recording, uint64_t stack, WaitState state)
{
    /* Where a thread was preempted says nothing of why it had to wait. */
    WaitSiteSum site = state == WAIT_RUNNABLE
                           ? (WaitSiteSum){state, NAME_RUNNABLE, "", g_strdup("for a processor")}
                           : describe(&pass->query->style, recording, stack, state);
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

static void count_threads(GArray *sites, Recording *recording, const GArray *waits)
{
    uint64_t busiest = find_busiest(recording, waits);
    for (guint i = 0; i < waits->len; i++) {
        const ThreadWait *wait = &g_array_index(waits, ThreadWait, i);
        const Owner *thread = recording_thread(recording, wait->thread);
        bool is_main = thread->system_id == recording_process(recording, wait->process)->system_id;
        WaitSiteSum *site = &g_array_index(sites, WaitSiteSum, wait->site);
        site->longest_ns = MAX(site->longest_ns, wait->duration_ns);
        site->threads++;
        site->parked_threads +=
            wait->thread != busiest && !is_main &&
            wait->duration_ns >= owner_lifetime_ns(thread) / 100 * PARKED_PERCENT;
    }
}

static void add_recording(WaitPass *pass, Recording *recording)
{
    IdMap site_of_stack = {0};
    IdMap wait_of_thread = {0};
    g_autoptr(GArray) waits = g_array_new(false, false, sizeof(ThreadWait));
    g_autoptr(Scan) scan = query_scan(pass->query, recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        WaitState state = row[WAIT_STATE] < WAIT_STATE_COUNT ? row[WAIT_STATE] : WAIT_OTHER;
        uint32_t *position = id_map_slot(&site_of_stack, row[WAIT_STACK], state);
        if (!*position)
            *position = find_site(pass, recording, row[WAIT_STACK], state);
        ThreadWait key = {*position - 1, row[WAIT_PROCESS], row[WAIT_THREAD]};
        uint32_t *wait = id_map_slot(&wait_of_thread, key.thread, key.site);
        if (!*wait)
            *wait = g_array_append_val(waits, key)->len;
        g_array_index(waits, ThreadWait, *wait - 1).duration_ns += row[WAIT_DURATION];
        WaitSiteSum *site = &g_array_index(pass->sites, WaitSiteSum, key.site);
        site->total_ns += row[WAIT_DURATION];
        site->count += row[WAIT_COUNT];
    }
    id_map_clear(&site_of_stack);
    id_map_clear(&wait_of_thread);
    count_threads(pass->sites, recording, waits);
}

/* A lone thread that sleeps or reads is not idle: it may be the one that the others wait for. */
static bool is_idle(const WaitSiteSum *site)
{
    bool awaits_work = site->state == WAIT_FUTEX || site->state == WAIT_POLL ||
                       site->state == WAIT_SIGNAL || site->threads > 1;
    return awaits_work && !site->is_lock && site->state != WAIT_RUNNABLE &&
           site->state != WAIT_FILE && 2 * site->parked_threads > site->threads;
}

static void clear_site(void *site)
{
    g_free(((WaitSiteSum *)site)->where);
}

GArray *wait_sites_find(const Query *query)
{
    GArray *sites = g_array_new(false, false, sizeof(WaitSiteSum));
    g_array_set_clear_func(sites, clear_site);
    g_autoptr(GHashTable) positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < query->recordings->len; i++)
        add_recording(&(WaitPass){query, sites, positions}, query->recordings->pdata[i]);
    for (guint i = 0; i < sites->len; i++) {
        WaitSiteSum *site = &g_array_index(sites, WaitSiteSum, i);
        site->is_idle = is_idle(site);
        site->rank_ns = site->is_idle ? site->longest_ns / IDLE_DISCOUNT : site->longest_ns;
    }
    return sites;
}
