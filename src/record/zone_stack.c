/* Pairs the beginnings and ends of zones, and works out their own time. */
#include "record/zone_stack.h"

#include "format/tables_events.h"

typedef struct OpenZone {
    uint64_t depth;
    uint32_t name;
    uint64_t start;
    uint64_t inner_ns;
} OpenZone;

struct ZoneStack {
    TableWriter *rows;
    uint32_t process;
    uint32_t thread;
    GArray *open;
};

ZoneStack *zone_stack_new(Writer *writer, const RuntimeEvent *event)
{
    ZoneStack *zones = g_new(ZoneStack, 1);
    *zones = (ZoneStack){writer_table(writer, &zones_table), event->process, event->thread,
                         g_array_new(false, false, sizeof(OpenZone))};
    return zones;
}

static OpenZone *innermost(const ZoneStack *zones)
{
    return zones->open->len ? &g_array_index(zones->open, OpenZone, zones->open->len - 1) : NULL;
}

static void end_from(ZoneStack *zones, uint64_t depth, uint64_t time, bool is_unfinished)
{
    for (const OpenZone *zone; (zone = innermost(zones)) && zone->depth >= depth;) {
        uint64_t duration = time - MIN(time, zone->start);
        table_writer_append(
            zones->rows,
            (uint64_t[]){zone->start, zones->process,
                         zones->thread, [ZONE_NAME] = zone->name, [ZONE_DURATION] = duration,
                         [ZONE_SELF] = duration - MIN(duration, zone->inner_ns),
                         [ZONE_DEPTH] = zone->depth - 1, [ZONE_UNFINISHED] = is_unfinished});
        g_array_set_size(zones->open, zones->open->len - 1);
        OpenZone *outer = innermost(zones);
        if (outer)
            outer->inner_ns += duration;
    }
}

void zone_stack_free(ZoneStack *zones, uint64_t time)
{
    end_from(zones, 0, time, true);
    g_array_unref(zones->open);
    g_free(zones);
}

void zone_stack_begin(ZoneStack *zones, uint64_t depth, uint32_t name, uint64_t time)
{
    end_from(zones, depth, time, true);
    g_array_append_vals(zones->open, &(OpenZone){depth, name, time}, 1);
}

void zone_stack_end(ZoneStack *zones, uint64_t depth, uint64_t time)
{
    end_from(zones, depth, time, false);
}
