/* Pairs the beginnings and ends of zones, and works out their own time.
 *
 * A call is known by where its return address is. Those above it that are still open when it ends were left by
 * longjmp, or are waiting on another stack. */
#include "record/events/zone_stack.h"

#include "base/clock.h"
#include "record/events/brief_calls.h"
#include "tables/events.h"

/* A younger zone began after the watermark that follows, so no reader misses it yet. */
#define LONG_ZONE_NS (50 * NS_PER_MS)

/* Functions that only jump to one another can go on so for ever. */
enum { MOST_TAIL_CALLS = 32, MOST_OPEN_ZONES = 1 << 20 };

typedef enum ZoneOrigin { ZONE_OF_PROGRAM, ZONE_OF_CALL, ZONE_OF_PROBES } ZoneOrigin;

typedef struct OpenZone {
    uint64_t start;
    uint64_t inner_ns;
    uint64_t settled_time; /* its pieces reach this far */
    uint32_t name;         /* the id; or for the program's own, the offset in the names */
    uint32_t place;        /* as in a CallRecord */
    uint32_t depth;        /* from 1 */
    uint32_t own_depth;    /* the program's count, at the innermost of its own zones */
    ZoneOrigin origin;
    bool is_hidden; /* it is the rest of the call around it */
} OpenZone;

struct ZoneStack {
    Writer *writer;
    TableWriter *rows;
    CallTotals *totals;
    uint64_t threshold_ns;
    uint32_t process;
    uint32_t thread;
    OpenZone *open; /* the first is none, and is around all */
    size_t count;
    size_t capacity;
    GString *names; /* of the program's open zones, each with its NUL */
    uint64_t jump_time;
    BriefCalls brief;
};

ZoneStack *zone_stack_new(const Session *session, CallTotals *totals, const RuntimeEvent *event)
{
    ZoneStack zones = {session->writer,
                       writer_table(session->writer, &zones_table),
                       totals,
                       session->options->trace_threshold_ns,
                       event->process,
                       event->thread,
                       g_new0(OpenZone, 1),
                       1,
                       1,
                       g_string_new(NULL)};
    return g_memdup2(&zones, sizeof zones);
}

static OpenZone *innermost(const ZoneStack *zones)
{
    return &zones->open[zones->count - 1];
}

static uint32_t name_of(const ZoneStack *zones, const OpenZone *zone)
{
    return zone->origin == ZONE_OF_PROGRAM
               ? writer_brief_string(zones->writer, zones->names->str + zone->name)
               : zone->name;
}

static inline OpenZone *open_zone(ZoneStack *zones, ZoneOrigin origin, uint32_t name,
                                  uint32_t place, uint64_t time)
{
    if (G_UNLIKELY(zones->count == zones->capacity))
        zones->open = g_renew(OpenZone, zones->open, zones->capacity *= 2);
    const OpenZone *outer = innermost(zones);
    zones->open[zones->count++] =
        (OpenZone){time, 0, time, name, place, outer->depth + 1, outer->own_depth, origin};
    return innermost(zones);
}

/* A zone that has begun inside a call may outlast it, so this one need not be the innermost. */
static inline void end_at(ZoneStack *zones, size_t index, uint64_t time, bool is_unfinished)
{
    OpenZone *zone = &zones->open[index];
    uint64_t duration = time - MIN(time, zone->start);
    uint64_t self_ns = duration - MIN(duration, zone->inner_ns);
    bool is_traced = zone->origin != ZONE_OF_PROGRAM;
    if (is_traced && !zone->is_hidden)
        call_totals_add(zones->totals, zone->name, duration);
    if (is_traced && duration < zones->threshold_ns && !zone->is_hidden)
        brief_calls_add(&zones->brief, zone->name, zone->start, duration, self_ns);
    else if (!zone->is_hidden)
        table_writer_append(
            zones->rows,
            (uint64_t[]){zone->start, zones->process,
                         zones->thread, [ZONE_NAME] = name_of(zones, zone),
                         [ZONE_DURATION] = duration, [ZONE_SELF] = self_ns,
                         [ZONE_DEPTH] = zone->depth - 1, [ZONE_UNFINISHED] = is_unfinished});
    zone[-1].inner_ns += zone->is_hidden ? zone->inner_ns : duration;
    if (!is_traced)
        g_string_truncate(zones->names, zone->name);
    if (G_LIKELY(index == --zones->count))
        return;
    memmove(zone, zone + 1, (zones->count - index) * sizeof *zone);
    /* The time that they share is counted once, and as the later one's. */
    zone[-1].inner_ns -= MIN(zone[-1].inner_ns, time - MIN(time, zone->start));
    for (; zone < zones->open + zones->count; zone++) {
        zone->depth = zone[-1].depth + !zone->is_hidden;
        zone->own_depth = zone->origin == ZONE_OF_PROGRAM ? zone->own_depth : zone[-1].own_depth;
    }
}

static void end_own_from(ZoneStack *zones, uint64_t depth, uint64_t time, bool is_unfinished)
{
    for (size_t at = zones->count; --at && zones->open[at].own_depth >= MAX(depth, 1);)
        if (zones->open[at].origin == ZONE_OF_PROGRAM)
            end_at(zones, at, time, is_unfinished);
}

void zone_stack_begin(ZoneStack *zones, uint64_t depth, const char *name, uint64_t time)
{
    end_own_from(zones, depth, time, true);
    OpenZone *zone = open_zone(zones, ZONE_OF_PROGRAM, (uint32_t)zones->names->len, 0, time);
    depth = MAX(depth, zone->own_depth + 1);
    zone->depth += (uint32_t)depth - zone->own_depth - 1;
    zone->own_depth = (uint32_t)depth;
    g_string_append_len(zones->names, name, (gssize)strlen(name) + 1);
}

void zone_stack_end(ZoneStack *zones, uint64_t depth, uint64_t time)
{
    end_own_from(zones, depth, time, false);
}

/* By how much an open zone's place is deeper in the stack than another. */
static int32_t depth_past(const OpenZone *zone, uint32_t place)
{
    return (int32_t)((place & ~(uint32_t)CALL_FLAGS) - (zone->place & ~(uint32_t)CALL_FLAGS));
}

static bool are_on_own_stack(const OpenZone *zone, uint32_t place)
{
    return zone->place & place & CALL_IS_ON_OWN_STACK;
}

static void end_left(ZoneStack *zones, size_t index, uint64_t time)
{
    bool has_jumped = zones->jump_time >= zones->open[index].start;
    end_at(zones, index, has_jumped ? zones->jump_time : time, !has_jumped);
}

static bool is_left(const OpenZone *zone, uint32_t place)
{
    int32_t past = depth_past(zone, place);
    return zone->origin == ZONE_OF_CALL &&
           (past ? past > 0 && are_on_own_stack(zone, place) : !(place & CALL_IS_TAIL));
}

static inline void enter(ZoneStack *zones, CallRecord call, uint64_t time)
{
    while (G_UNLIKELY(is_left(innermost(zones), call.place)))
        end_left(zones, zones->count - 1, time);
    bool has_loop = call.zone & ZONE_HAS_LOOP;
    call.zone &= ~ZONE_HAS_LOOP;
    const OpenZone *outer = innermost(zones);
    bool is_same = outer->origin == ZONE_OF_CALL && outer->name == call.zone;
    if (G_UNLIKELY(call.place & CALL_IS_TAIL)) {
        if (has_loop && is_same && !depth_past(outer, call.place))
            return;
        if (zones->count > MOST_TAIL_CALLS && outer->origin == ZONE_OF_CALL &&
            !depth_past(outer + 1 - MOST_TAIL_CALLS, call.place))
            end_at(zones, zones->count - 1, time, false);
    }
    if (G_UNLIKELY(zones->count > MOST_OPEN_ZONES || !call_totals_has(zones->totals, call.zone)))
        return;
    bool is_hidden = is_same && call.place & ~outer->place & CALL_IS_PART;
    OpenZone *zone = open_zone(zones, ZONE_OF_CALL, call.zone, call.place, time);
    zone->is_hidden = is_hidden;
    zone->depth -= is_hidden;
}

static __attribute__((noinline)) void leave_slowly(ZoneStack *zones, uint32_t place, uint64_t time)
{
    size_t found = 0;
    for (size_t at = zones->count; --at;) {
        const OpenZone *zone = &zones->open[at];
        if (zone->origin != ZONE_OF_CALL)
            continue;
        if (!depth_past(zone, place))
            found = at;
        else if (found || (depth_past(zone, place) < 0 && are_on_own_stack(zone, place)))
            break;
    }
    for (size_t at = zones->count; found && at-- > found;) {
        if (zones->open[at].origin != ZONE_OF_CALL)
            continue;
        if (depth_past(&zones->open[at], place))
            end_left(zones, at, time);
        else
            end_at(zones, at, time, false);
    }
}

static inline void leave(ZoneStack *zones, uint32_t place, uint64_t time)
{
    const OpenZone *zone = innermost(zones);
    if (G_LIKELY(zone->origin == ZONE_OF_CALL && !depth_past(zone, place) &&
                 !(zone->place & CALL_IS_TAIL)))
        end_at(zones, zones->count - 1, time, false);
    else
        leave_slowly(zones, place, time);
}

/* Returns the index of the innermost, or 0. A `name` of 0 is any. */
static size_t find(const ZoneStack *zones, ZoneOrigin origin, uint32_t name)
{
    size_t at = zones->count - 1;
    while (at && (zones->open[at].origin != origin || (name && zones->open[at].name != name)))
        at--;
    return at;
}

/* An error may have jumped past the probe that ends a zone. The next start then finds it open. */
static void start_between_probes(ZoneStack *zones, CallRecord call, uint64_t time)
{
    size_t at = find(zones, ZONE_OF_PROBES, call.zone);
    if (at && zones->jump_time >= zones->open[at].start &&
        depth_past(&zones->open[at], call.place) >= 0)
        end_left(zones, at, time);
    if (zones->count <= MOST_OPEN_ZONES && call_totals_has(zones->totals, call.zone))
        open_zone(zones, ZONE_OF_PROBES, call.zone, call.place, time);
}

void zone_stack_take_call(ZoneStack *zones, RecordKind kind, CallRecord call, uint64_t time)
{
    size_t at = kind == RECORD_CALL_UNWOUND ? find(zones, ZONE_OF_CALL, 0)
                : kind == RECORD_CALL_DONE  ? find(zones, ZONE_OF_PROBES, call.zone)
                                            : 0;
    if (kind == RECORD_CALL_ENTER)
        enter(zones, call, time);
    else if (kind == RECORD_CALL_LEAVE)
        leave(zones, call.place, time);
    else if (kind == RECORD_CALL_JUMP)
        zones->jump_time = time;
    else if (kind == RECORD_CALL_START)
        start_between_probes(zones, call, time);
    else if (at && kind == RECORD_CALL_UNWOUND)
        leave(zones, zones->open[at].place, time);
    else if (at)
        end_at(zones, at, time, false);
}

size_t zone_stack_take_run(ZoneStack *zones, RecordRun *run)
{
    struct {
        Record header;
        CallRecord call;
    } record;
    const TickClock clock = *run->clock;
    const uint8_t *at = run->records.at;
    uint64_t time = run->time;
    for (; at + sizeof record <= run->records.end; at += sizeof record) {
        memcpy(&record, at, sizeof record);
        RecordKind kind = record.header.kind;
        if ((kind != RECORD_CALL_ENTER && kind != RECORD_CALL_LEAVE) ||
            record.header.size != sizeof record || record.header.ticks > run->last_ticks)
            break;
        uint64_t own_time = tick_clock_time(&clock, record.header.ticks);
        time = MAX(time, own_time);
        if (kind == RECORD_CALL_ENTER)
            enter(zones, record.call, time);
        else
            leave(zones, record.call.place, time);
    }
    run->time = time;
    return (size_t)(at - run->records.at);
}

void zone_stack_settle(ZoneStack *zones, uint64_t time)
{
    brief_calls_write(&zones->brief, zones->writer, zones->process, zones->thread);
    for (OpenZone *zone = zones->open + 1; zone < zones->open + zones->count; zone++) {
        if (zone->start + MAX(LONG_ZONE_NS, zones->threshold_ns) > time ||
            zone->settled_time >= time)
            return;
        if (!zone->is_hidden)
            writer_add_row(zones->writer, &open_zones_table, zone->settled_time, zones->process,
                           zones->thread, name_of(zones, zone), time - zone->settled_time,
                           zone->depth - 1);
        zone->settled_time = time;
    }
}

void zone_stack_free(ZoneStack *zones, uint64_t time)
{
    while (zones->count > 1)
        end_at(zones, zones->count - 1, time, true);
    brief_calls_write(&zones->brief, zones->writer, zones->process, zones->thread);
    g_free(zones->open);
    g_string_free(zones->names, true);
    g_free(zones);
}
