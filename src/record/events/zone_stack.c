/* Pairs the beginnings and ends of zones, and works out their own time. */
#include "record/events/zone_stack.h"

#include "base/clock.h"
#include "tables/events.h"

/* A younger zone began after the watermark that follows, so no reader misses it yet. */
#define LONG_ZONE_NS (50 * NS_PER_MS)

typedef struct OpenZone {
    uint64_t depth;
    size_t name; /* its offset in the names */
    uint64_t start;
    uint64_t inner_ns;
    uint64_t settled_time; /* its pieces reach this far */
} OpenZone;

struct ZoneStack {
    Writer *writer;
    TableWriter *rows;
    uint32_t process;
    uint32_t thread;
    GArray *open;
    GString *names; /* of the open zones, each with its NUL */
};

ZoneStack *zone_stack_new(Writer *writer, const RuntimeEvent *event)
{
    ZoneStack *zones = g_new(ZoneStack, 1);
    *zones =
        (ZoneStack){writer,        writer_table(writer, &zones_table),          event->process,
                    event->thread, g_array_new(false, false, sizeof(OpenZone)), g_string_new(NULL)};
    return zones;
}

static OpenZone *innermost(const ZoneStack *zones)
{
    return zones->open->len ? &g_array_index(zones->open, OpenZone, zones->open->len - 1) : NULL;
}

static uint32_t name_of(const ZoneStack *zones, const OpenZone *zone)
{
    return writer_brief_string(zones->writer, zones->names->str + zone->name);
}

static void end_from(ZoneStack *zones, uint64_t depth, uint64_t time, bool is_unfinished)
{
    for (const OpenZone *zone; (zone = innermost(zones)) && zone->depth >= depth;) {
        uint64_t duration = time - MIN(time, zone->start);
        table_writer_append(
            zones->rows,
            (uint64_t[]){
                zone->start, zones->process, zones->thread, [ZONE_NAME] = name_of(zones, zone),
                [ZONE_DURATION] = duration, [ZONE_SELF] = duration - MIN(duration, zone->inner_ns),
                [ZONE_DEPTH] = zone->depth - 1, [ZONE_UNFINISHED] = is_unfinished});
        g_string_truncate(zones->names, zone->name);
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
    g_string_free(zones->names, true);
    g_free(zones);
}

void zone_stack_begin(ZoneStack *zones, uint64_t depth, const char *name, uint64_t time)
{
    end_from(zones, depth, time, true);
    g_array_append_vals(zones->open, &(OpenZone){depth, zones->names->len, time, 0, time}, 1);
    g_string_append_len(zones->names, name, (gssize)strlen(name) + 1);
}

void zone_stack_settle(ZoneStack *zones, uint64_t time)
{
    for (guint i = 0; i < zones->open->len; i++) {
        OpenZone *zone = &g_array_index(zones->open, OpenZone, i);
        if (zone->start + LONG_ZONE_NS > time || zone->settled_time >= time)
            return;
        writer_add_row(zones->writer, &open_zones_table, zone->settled_time, zones->process,
                       zones->thread, name_of(zones, zone), time - zone->settled_time,
                       zone->depth - 1);
        zone->settled_time = time;
    }
}

void zone_stack_end(ZoneStack *zones, uint64_t depth, uint64_t time)
{
    end_from(zones, depth, time, false);
}
