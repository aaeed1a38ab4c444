/* Loads the zones in order of thread and start, each with a link to the one around it. */
#include "query/filter/term_zone.h"

#include "base/search.h"
#include "query/filter/term_parts.h"
#include "query/scan/owners.h"
#include "query/scan/scan.h"
#include "tables/events.h"
#include "util/sorted.h"

#define NO_ZONE "[no zone]"

typedef struct Zone {
    uint64_t thread;
    uint64_t start;
    uint64_t end; /* not a part of it */
    uint32_t depth;
    guint outer; /* counted from 1 */
    const char *name;
} Zone;

static int compare_zones(const void *left_pointer, const void *right_pointer)
{
    const Zone *left = left_pointer;
    const Zone *right = right_pointer;
    int order = compare_u64(left->thread, right->thread);
    order = order ? order : compare_u64(left->start, right->start);
    return order ? order : compare_u64(left->depth, right->depth);
}

/* Goes outwards from the zone at `place`, counted from 1, to one that covers the moment; or 0. */
static guint covering(const GArray *zones, guint place, uint64_t thread, uint64_t time)
{
    while (place) {
        const Zone *zone = &g_array_index(zones, Zone, place - 1);
        if (zone->thread == thread && time < zone->end)
            break;
        place = zone->outer;
    }
    return place;
}

static GArray *load_zones(Recording *recording)
{
    GArray *zones = g_datalist_get_data(&recording->caches, "zones");
    if (zones)
        return zones;
    zones = g_array_new(false, false, sizeof(Zone));
    g_autoptr(Scan) scan = scan_open(recording, &zones_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        uint64_t start = row[EVENT_TIME_COLUMN];
        Zone zone = {row[EVENT_THREAD_COLUMN], start, start + row[ZONE_DURATION],
                     (uint32_t)row[ZONE_DEPTH],
                     .name = recording_string(recording, row[ZONE_NAME])};
        g_array_append_val(zones, zone);
    }
    g_array_sort(zones, compare_zones);
    for (guint i = 0; i < zones->len; i++) {
        Zone *zone = &g_array_index(zones, Zone, i);
        zone->outer = covering(zones, i, zone->thread, zone->start);
    }
    g_datalist_set_data_full(&recording->caches, "zones", zones, (GDestroyNotify)g_array_unref);
    return zones;
}

static const char *zone_at(const GArray *zones, uint64_t thread, uint64_t time)
{
    Zone moment = {thread, time, .depth = UINT32_MAX};
    guint place = covering(zones, count_sorted_up_to(zones, &moment, compare_zones), thread, time);
    return place ? g_array_index(zones, Zone, place - 1).name : NO_ZONE;
}

static void compute_zone(Term *term, const uint64_t *const *in, const uint64_t *active)
{
    (void)active;
    const GArray *zones = load_zones(term->program->recording);
    for (size_t i = 0; i < term->program->count; i++)
        term->values[i] = (uintptr_t)zone_at(zones, in[1][i], in[0][i]);
}

bool program_has_zones(const Program *program)
{
    return table_has_time(program->table) && table_owner_column(program->table, "thread") >= 0 &&
           recording_has_table(program->recording, &zones_table);
}

Term *term_compile_zone(Program *program, const Expr *expr)
{
    Term *term = term_new(program, expr, TYPE_TEXT);
    term->compute = compute_zone;
    term->operands[0] = term_column(program, expr, 0);
    term->operands[1] = term_column(program, expr, table_owner_column(program->table, "thread"));
    return term;
}
