/* Sums waits by the name of their lock. */
#include "analysis/locks/lock_sums.h"

#include "query/filter/labels.h"
#include "tables/locks.h"
#include "util/id_map.h"

enum { MAX_DEADLOCKS = 32 };

/* The time that one call site waited for one lock, or kept others waiting for it. */
typedef struct LockCharge {
    const char *site;
    uint32_t lock;
    uint64_t duration_ns;
} LockCharge;

/* Positions in the maps count from 1. */
typedef struct LockPass {
    LockSums *sums;
    IdMap lock_positions; /* by name and kind */
    GArray *charges;
    IdMap charge_positions; /* by site and lock */
} LockPass;

static uint32_t find_lock(LockPass *pass, Recording *recording, const uint64_t *row)
{
    CallSites *sites = pass->sums->sites;
    const char *name =
        recording_label(recording, row[LOCK_PROCESS], row[LOCK_ADDRESS], row[LOCK_TIME]);
    if (!name && row[LOCK_SYMBOL])
        name = recording_string(recording, row[LOCK_SYMBOL]);
    name = name ? call_sites_intern(sites, name)
                : call_sites_describe(sites, recording, row[LOCK_FIRST_USE]);
    uint32_t *position =
        id_map_slot(&pass->lock_positions, (uintptr_t)name, (uint32_t)row[LOCK_KIND]);
    if (!*position) {
        LockSum sum = {name,
                       column_state_name(&lock_waits_table.columns[LOCK_KIND], row[LOCK_KIND]),
                       .waiter = "", .holder = ""};
        *position = g_array_append_val(pass->sums->locks, sum)->len;
    }
    return *position - 1;
}

static void charge(LockPass *pass, uint32_t lock, const char *site, uint64_t duration_ns)
{
    uint32_t *position = id_map_slot(&pass->charge_positions, (uintptr_t)site, lock);
    if (!*position)
        *position = g_array_append_vals(pass->charges, &(LockCharge){site, lock}, 1)->len;
    g_array_index(pass->charges, LockCharge, *position - 1).duration_ns += duration_ns;
}

/* Makes each lock's most charged site its waiter or its holder, and clears the charges. */
static void name_heaviest(LockPass *pass, bool are_holders)
{
    g_autofree uint64_t *most_ns = g_new0(uint64_t, pass->sums->locks->len);
    for (guint i = 0; i < pass->charges->len; i++) {
        const LockCharge *charged = &g_array_index(pass->charges, LockCharge, i);
        LockSum *sum = &g_array_index(pass->sums->locks, LockSum, charged->lock);
        if (charged->duration_ns < most_ns[charged->lock])
            continue;
        most_ns[charged->lock] = charged->duration_ns;
        *(are_holders ? &sum->holder : &sum->waiter) = charged->site;
    }
    g_array_set_size(pass->charges, 0);
    id_map_clear(&pass->charge_positions);
}

static void add_waits(LockPass *pass, const Query *query, Recording *recording)
{
    LockSums *sums = pass->sums;
    g_autoptr(Scan) scan = query_scan(query, recording, &lock_waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        uint32_t lock = find_lock(pass, recording, row);
        LockSum *sum = &g_array_index(sums->locks, LockSum, lock);
        const char *site = call_sites_describe(sums->sites, recording, row[LOCK_STACK]);
        *(row[LOCK_CONTENDED] ? &sum->wait_ns : &sum->cond_wait_ns) += row[LOCK_DURATION];
        *(row[LOCK_CONTENDED] ? &sums->wait_ns : &sums->cond_wait_ns) += row[LOCK_DURATION];
        sum->count += row[LOCK_CONTENDED] != 0;
        sum->longest_ns = MAX(sum->longest_ns, row[LOCK_DURATION]);
        charge(pass, lock, site, row[LOCK_DURATION]);
        if (row[LOCK_OUTCOME] != LOCK_DEADLOCKED || sums->deadlocks->len == MAX_DEADLOCKS)
            continue;
        const char *holder = call_sites_describe(sums->sites, recording, row[LOCK_HOLDER_STACK]);
        g_array_append_vals(sums->deadlocks, &(Deadlock){site, sum->name, holder}, 1);
    }
}

static void add_blames(LockPass *pass, const Query *query, Recording *recording)
{
    g_autoptr(Scan) scan = query_scan(query, recording, &lock_blames_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        charge(pass, find_lock(pass, recording, row),
               call_sites_describe(pass->sums->sites, recording, row[LOCK_HOLDER_STACK]),
               row[LOCK_DURATION]);
}

LockSums *lock_sums_new(const Query *query)
{
    LockSums *sums = g_new(LockSums, 1);
    *sums = (LockSums){g_array_new(false, false, sizeof(LockSum)),
                       g_array_new(false, false, sizeof(Deadlock)), .sites = call_sites_new()};
    g_autoptr(GArray) charges = g_array_new(false, false, sizeof(LockCharge));
    LockPass pass = {sums, .charges = charges};
    for (guint i = 0; i < query->recordings->len; i++)
        add_waits(&pass, query, query->recordings->pdata[i]);
    name_heaviest(&pass, false);
    for (guint i = 0; i < query->recordings->len; i++)
        add_blames(&pass, query, query->recordings->pdata[i]);
    name_heaviest(&pass, true);
    id_map_clear(&pass.lock_positions);
    return sums;
}

void lock_sums_free(LockSums *sums)
{
    g_array_unref(sums->locks);
    g_array_unref(sums->deadlocks);
    call_sites_free(sums->sites);
    g_free(sums);
}
