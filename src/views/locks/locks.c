/* Sums waits by the name of their lock. */
#include "views/locks/locks.h"

#include "query/filter/labels.h"
#include "tables/locks.h"
#include "util/id_map.h"
#include "views/core/call_site.h"
#include "views/core/units.h"

enum { NAME, KIND, WAIT, COUNT, LONGEST, COND_WAIT, WAITER, HOLDER };
enum { MAX_DEADLOCK_NOTES = 32 };

typedef struct LockSum {
    const char *name;
    uint64_t kind;
    uint64_t wait_ns;
    uint64_t count;
    uint64_t longest_ns;
    uint64_t cond_wait_ns;
    GHashTable *waiters; /* nanoseconds by call site */
    GHashTable *holders;
} LockSum;

typedef struct Sums {
    CallSites *sites;
    IdMap positions; /* by name and kind, counted from 1 */
    GArray *locks;
} Sums;

static LockSum *sum_for(Sums *sums, Recording *recording, const uint64_t *row)
{
    const char *name =
        recording_label(recording, row[LOCK_PROCESS], row[LOCK_ADDRESS], row[LOCK_TIME]);
    if (!name && row[LOCK_SYMBOL])
        name = recording_string(recording, row[LOCK_SYMBOL]);
    name = name ? call_sites_intern(sums->sites, name)
                : call_sites_describe(sums->sites, recording, row[LOCK_FIRST_USE]);
    uint32_t *position = id_map_slot(&sums->positions, (uintptr_t)name, (uint32_t)row[LOCK_KIND]);
    if (!*position) {
        LockSum sum = {name, row[LOCK_KIND], .waiters = g_hash_table_new(NULL, NULL),
                       .holders = g_hash_table_new(NULL, NULL)};
        *position = g_array_append_val(sums->locks, sum)->len;
    }
    return &g_array_index(sums->locks, LockSum, *position - 1);
}

static void charge(GHashTable *by_site, const char *site, uint64_t duration_ns)
{
    gsize before = GPOINTER_TO_SIZE(g_hash_table_lookup(by_site, site));
    g_hash_table_insert(by_site, (void *)site, GSIZE_TO_POINTER(before + duration_ns));
}

static const char *heaviest(GHashTable *by_site)
{
    const char *best = "";
    void *most = NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_site);
    for (void *site, *weight; g_hash_table_iter_next(&iterator, &site, &weight);) {
        if (GPOINTER_TO_SIZE(weight) >= GPOINTER_TO_SIZE(most)) {
            best = site;
            most = weight;
        }
    }
    return best;
}

static void add_recording(Sums *sums, Result *result, const Query *query, Recording *recording)
{
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) waits = query_scan(query, recording, &lock_waits_table, ALL_COLUMNS);
    while (scan_next_row(waits, row)) {
        LockSum *sum = sum_for(sums, recording, row);
        const char *site = call_sites_describe(sums->sites, recording, row[LOCK_STACK]);
        *(row[LOCK_CONTENDED] ? &sum->wait_ns : &sum->cond_wait_ns) += row[LOCK_DURATION];
        sum->count += row[LOCK_CONTENDED] != 0;
        sum->longest_ns = MAX(sum->longest_ns, row[LOCK_DURATION]);
        charge(sum->waiters, site, row[LOCK_DURATION]);
        if (row[LOCK_OUTCOME] == LOCK_DEADLOCKED && result->notes->len < MAX_DEADLOCK_NOTES)
            result_add_note(result, "Deadlock: %s waits for %s, whose holder waits in %s.", site,
                            sum->name,
                            call_sites_describe(sums->sites, recording, row[LOCK_HOLDER_STACK]));
    }
    g_autoptr(Scan) blames = query_scan(query, recording, &lock_blames_table, ALL_COLUMNS);
    while (scan_next_row(blames, row))
        charge(sum_for(sums, recording, row)->holders,
               call_sites_describe(sums->sites, recording, row[LOCK_HOLDER_STACK]),
               row[LOCK_DURATION]);
}

Result *build_locks_view(const ViewRequest *request, GError **error)
{
    (void)error;
    static const ResultColumn columns[] = {
        [NAME] = {"lock", CELL_TEXT},
        [KIND] = {"kind", CELL_TEXT, .look = LOOK_MINOR},
        [WAIT] = {"wait", CELL_INTEGER, "ns", LOOK_SHARE | LOOK_BAR},
        [COUNT] = {"count", CELL_INTEGER, ""},
        [LONGEST] = {"longest", CELL_INTEGER, "ns", LOOK_HIDDEN},
        [COND_WAIT] = {"cond_wait", CELL_INTEGER, "ns"},
        [WAITER] = {"waiter", CELL_TEXT, .look = LOOK_MINOR},
        [HOLDER] = {"holder", CELL_TEXT, .look = LOOK_MINOR},
    };
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(CallSites) sites = call_sites_new();
    g_autoptr(GArray) locks = g_array_new(false, false, sizeof(LockSum));
    Sums sums = {sites, .locks = locks};
    for (guint i = 0; i < request->query.recordings->len; i++)
        add_recording(&sums, result, &request->query, request->query.recordings->pdata[i]);
    id_map_clear(&sums.positions);

    uint64_t cond_wait_ns = 0;
    for (guint i = 0; i < locks->len; i++) {
        const LockSum *sum = &g_array_index(locks, LockSum, i);
        const char *kind = column_state_name(&lock_waits_table.columns[LOCK_KIND], sum->kind);
        result_add_row(result,
                       (Cell[]){cell_text(sum->name), cell_text(kind), cell_count(sum->wait_ns),
                                cell_count(sum->count), cell_count(sum->longest_ns),
                                cell_count(sum->cond_wait_ns), cell_text(heaviest(sum->waiters)),
                                cell_text(heaviest(sum->holders))});
        result->whole += sum->wait_ns;
        cond_wait_ns += sum->cond_wait_ns;
        g_hash_table_unref(sum->waiters);
        g_hash_table_unref(sum->holders);
    }
    static const size_t order[] = {WAIT, COND_WAIT, NAME};
    result_sort(result, WITH_COUNT(order));
    result->title = g_strdup_printf("Locks: %s waiting for holders, %s waiting for events",
                                    format_amount((double)result->whole, "ns").text,
                                    format_amount((double)cond_wait_ns, "ns").text);
    result_add_note(result,
                    "A lock that is not a global is named by where it was first used. "
                    "--metric lock_wait and lock_blame give the stacks of waiters and holders.");
    return result;
}
