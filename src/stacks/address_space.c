/* Keeps a process's executable mappings, sorted and without overlap. */
#include "stacks/address_space.h"

#include "base/clock.h"
#include "base/search.h"

AddressSpace *address_space_new(StackWriter *stacks, pid_t pid, uint64_t start_time,
                                const AddressSpace *parent)
{
    AddressSpace *space = g_new0(AddressSpace, 1);
    space->pid = pid;
    space->mappings = g_array_new(false, false, sizeof(Mapping));
    space->generated = generated_code_new(stacks, pid, start_time);
    space->attachments = attachments_new();
    if (parent) {
        g_array_append_vals(space->mappings, parent->mappings->data, parent->mappings->len);
        space->inherited = generated_code_ref(parent->generated);
    }
    return space;
}

void address_space_free(AddressSpace *space)
{
    g_array_unref(space->mappings);
    generated_code_unref(space->generated);
    g_clear_pointer(&space->inherited, generated_code_unref);
    attachments_unref(space->attachments);
    id_map_clear(&space->live_marks);
    g_clear_pointer(&space->doubted, g_array_unref);
    g_free(space->rules);
    g_free(space->plain_calls);
    g_free(space);
}

void address_space_share_providers(AddressSpace *space, const AddressSpace *first)
{
    attachments_unref(space->attachments);
    space->attachments = g_rc_box_acquire(first->attachments);
}

static uint64_t bias_of(const MapEvent *event, const Image *image)
{
    uint64_t file_start = event->start - event->file_offset;
    const GArray *segments = image && image->binary ? image->binary->segments : NULL;
    const Segment *best = NULL;
    /* Segments may share a page of the file, so the offset alone does not tell which this is. */
    for (guint i = 0; segments && i < segments->len; i++) {
        const Segment *segment = &g_array_index(segments, Segment, i);
        if (segment->file_offset < event->file_offset + event->size &&
            event->file_offset < segment->file_offset + segment->size &&
            (!best || segment->is_executable > best->is_executable))
            best = segment;
    }
    return best ? file_start + best->file_offset - best->address : file_start;
}

static guint count_starting_by(const AddressSpace *space, uint64_t address)
{
    return (guint)count_at_most(space->mappings->data, space->mappings->len, sizeof(Mapping),
                                address);
}

void address_space_map(AddressSpace *space, const MapEvent *event, Image *image)
{
    address_space_put(
        space, (Mapping){event->start, event->start + event->size, bias_of(event, image), image},
        event->time);
}

void address_space_put(AddressSpace *space, Mapping added, uint64_t time)
{
    if (added.end <= added.start)
        return;
    GArray *mappings = space->mappings;
    guint at = count_starting_by(space, added.end - 1);
    bool changes_meaning = false;
    while (at > 0 && g_array_index(mappings, Mapping, at - 1).end > added.start) {
        Mapping old = g_array_index(mappings, Mapping, --at);
        changes_meaning |= old.image != added.image || (added.image && old.bias != added.bias);
        g_array_remove_index(mappings, at);
        if (old.end > added.end)
            g_array_insert_vals(mappings, at, &(Mapping){added.end, old.end, old.bias, old.image},
                                1);
        if (old.start < added.start) {
            old.end = added.start;
            g_array_insert_val(mappings, at, old);
            at++;
        }
    }
    g_array_insert_val(mappings, at, added);
    space->version++;
    space->replace_time = changes_meaning ? time : space->replace_time;
    if (changes_meaning && space->rules)
        rule_cache_clear(space->rules);
}

const Mapping *address_space_find(const AddressSpace *space, uint64_t address)
{
    guint count = count_starting_by(space, address);
    const Mapping *mapping = count ? &g_array_index(space->mappings, Mapping, count - 1) : NULL;
    return mapping && address < mapping->end ? mapping : NULL;
}

const Mapping *address_space_find_first(const AddressSpace *space, uint64_t start, uint64_t end)
{
    const Mapping *mapping = address_space_find(space, start);
    guint next = count_starting_by(space, start);
    if (mapping || next == space->mappings->len)
        return mapping;
    mapping = &g_array_index(space->mappings, Mapping, next);
    return mapping->start < end ? mapping : NULL;
}

GeneratedCode *address_space_generated(AddressSpace *space, uint64_t address, uint64_t time)
{
    if (time >= space->generated_refresh_time) {
        space->generated_refresh_time = clock_now_ns();
        if (space->pid)
            generated_code_search(space->generated, space->pid);
        generated_code_refresh(space->generated);
        if (space->inherited)
            generated_code_refresh(space->inherited);
    }
    generated_code_advance(space->generated, time);
    bool is_inherited = space->inherited && !generated_code_start(space->generated, address) &&
                        generated_code_start(space->inherited, address);
    return is_inherited ? space->inherited : space->generated;
}

size_t address_space_read_code(const AddressSpace *space, uint64_t address, void *out, size_t size)
{
    const Mapping *mapping = address_space_find(space, address);
    if (mapping && mapping->image && mapping->image->binary)
        return binary_read(mapping->image->binary, address - mapping->bias, out, size);
    return mapping && space->pid ? live_process_read(space->pid, address, out, size) : 0;
}
