/* The copy is where the image's code was seen before, or else beside another part of its file. */
#include "stacks/moved_code.h"

enum { PROBES = 8, PROBE_BYTES = 64 };

typedef enum Likeness { LIKENESS_UNKNOWN, LIKENESS_SAME, LIKENESS_OTHER } Likeness;

/* A debugger or a tracer may have patched a few places. */
static Likeness compare(const AddressSpace *space, Mapping copy)
{
    static const uint8_t zeroes[PROBE_BYTES];
    const GArray *segments = copy.image->binary->segments;
    int same = 0;
    int other = 0;
    for (guint i = 0; i < segments->len; i++) {
        const Segment *segment = &g_array_index(segments, Segment, i);
        uint64_t start = MAX(copy.start, segment->address + copy.bias);
        uint64_t end = MIN(copy.end, segment->address + copy.bias + segment->size);
        for (uint64_t probe = 0;
             space->pid && segment->is_executable && start + PROBE_BYTES <= end && probe < PROBES;
             probe++) {
            uint64_t address = start + (end - start - PROBE_BYTES) / (PROBES - 1) * probe;
            uint8_t live[PROBE_BYTES];
            uint8_t stored[PROBE_BYTES];
            if (live_process_read(space->pid, address, live, sizeof live) == sizeof live &&
                memcmp(live, zeroes, sizeof live) != 0 &&
                binary_read(copy.image->binary, address - copy.bias, stored, sizeof stored) ==
                    sizeof stored)
                *(memcmp(live, stored, sizeof live) == 0 ? &same : &other) += 1;
        }
    }
    return same > other ? LIKENESS_SAME : other ? LIKENESS_OTHER : LIKENESS_UNKNOWN;
}

static bool map_beside(ImageSet *images, AddressSpace *space, const MapEvent *event,
                       const MapEvent *beside)
{
    /* Code that is generated at run time often lies next to some library. */
    g_autoptr(Binary) binary = beside ? binary_open(beside->path, beside->path) : NULL;
    for (guint i = 0; binary && i < binary->segments->len; i++) {
        const Segment *segment = &g_array_index(binary->segments, Segment, i);
        Mapping copy = {event->start, event->start + event->size,
                        beside->start - beside->file_offset + segment->file_offset -
                            segment->address,
                        &(Image){.binary = binary}};
        if (compare(space, copy) == LIKENESS_SAME &&
            (copy.image = image_set_get(images, space->pid, beside))) {
            address_space_put(space, copy, event->time);
            return true;
        }
    }
    return false;
}

bool moved_code_map(ImageSet *images, AddressSpace *space, const MapEvent *event)
{
    /* The copy may be rounded to huge pages, and so start before the code. */
    const Mapping *old = address_space_find_first(space, event->start, event->start + event->size);
    if (!old || !old->image || !old->image->binary)
        return map_beside(images, space, event, event->before) ||
               map_beside(images, space, event, event->after);
    Mapping copy = {event->start, event->start + event->size, old->bias, old->image};
    Likeness likeness = compare(space, copy);
    if (likeness == LIKENESS_OTHER)
        return false;
    address_space_put(space, copy, event->time);
    if (likeness == LIKENESS_UNKNOWN) {
        space->doubted = space->doubted ? space->doubted : g_array_new(false, false, sizeof copy);
        g_array_append_val(space->doubted, copy);
    }
    return true;
}

void moved_code_check(AddressSpace *space)
{
    g_autoptr(GArray) doubted = g_steal_pointer(&space->doubted);
    for (guint i = 0; i < doubted->len; i++) {
        Mapping copy = g_array_index(doubted, Mapping, i);
        const Mapping *now = address_space_find(space, copy.start);
        Likeness likeness = now && now->image == copy.image ? compare(space, copy) : LIKENESS_SAME;
        /* A library may have been unloaded, and its place taken. A program is never unloaded. */
        if (likeness == LIKENESS_OTHER ||
            (likeness == LIKENESS_UNKNOWN && !copy.image->binary->is_program))
            address_space_put(space, (Mapping){copy.start, copy.end}, space->replace_time);
    }
}
