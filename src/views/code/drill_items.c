/* Splits a branch of the drill-down by the names of its next level. */
#include "views/code/drill_items.h"

#include <inttypes.h>

/* A name keeps its folder only if another of the level ends in the same way. */
static void shorten_names(GArray *items, DrillLevel level)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < items->len; i++) {
        const char *tail = drill_short_name(level, g_array_index(items, DrillItem, i).name);
        if (!g_hash_table_add(seen, (void *)tail))
            g_hash_table_add(shared, (void *)tail);
    }
    for (guint i = 0; i < items->len; i++) {
        DrillItem *item = &g_array_index(items, DrillItem, i);
        if (!g_hash_table_contains(shared, drill_short_name(level, item->name)))
            item->name = drill_short_name(level, item->name);
    }
}

static void list_names(Branch branch, GArray *items)
{
    for (size_t first = 0; first < branch.count;) {
        const DrillEntry *entries = branch.entries + first;
        DrillItem item = {0, entries->names[branch.level],
                          branch.level == LEVEL_LINE ? entries->place->name.line : 0, entries,
                          drill_run_length(entries, branch.count - first, branch.level)};
        for (size_t i = 0; i < item.count; i++)
            item.weight += entries[i].place->weight;
        g_array_append_val(items, item);
        first += item.count;
    }
    shorten_names(items, branch.level);
}

/* `positions` has the index of each item, plus 1, by its name. */
static void add_instruction(GStringChunk *names, GArray *items, GHashTable *positions,
                            uint64_t address, const char *text, uint64_t weight)
{
    g_autofree char *made =
        address ? g_strdup_printf("0x%" PRIx64 "%s%s", address, *text ? "  " : "", text)
                : g_strdup(text);
    char *name = g_string_chunk_insert_const(names, made);
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, name));
    if (!position) {
        position = g_array_append_vals(items, &(DrillItem){0, name, address}, 1)->len;
        g_hash_table_insert(positions, name, GUINT_TO_POINTER(position));
    }
    g_array_index(items, DrillItem, position - 1).weight += weight;
}

/* A sample lands just after a slow instruction, so those of the line that have none are listed too. */
static void list_instructions(Branch branch, CodeFinder *code, const FrameStyle *style,
                              GStringChunk *names, GArray *items)
{
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < branch.count; i++) {
        const Place *place = branch.entries[i].place;
        const GArray *listing = code_finder_listing(code, place);
        uint64_t address = place->has_address ? place->frame->offset : 0;
        const Instruction *hit = listing ? listing_find(listing, address) : NULL;
        add_instruction(names, items, positions, hit ? hit->address : address,
                        hit       ? hit->text
                        : address ? ""
                                  : place_no_instruction(place),
                        place->weight);
        if (!hit || !g_hash_table_add(listed, (void *)listing))
            continue;
        const CodeLine *own = instruction_line(hit, style);
        for (guint j = 0; j < listing->len; j++) {
            const Instruction *other = &g_array_index(listing, Instruction, j);
            const CodeLine *line = instruction_line(other, style);
            if (line->line == own->line && g_str_equal(line->file, own->file) &&
                g_str_equal(line->function, own->function))
                add_instruction(names, items, positions, other->address, other->text, 0);
        }
    }
}

GArray *drill_items(Branch branch, CodeFinder *code, const FrameStyle *style, GStringChunk *text)
{
    GArray *items = g_array_new(false, false, sizeof(DrillItem));
    if (branch.level == LEVEL_INSTRUCTION)
        list_instructions(branch, code, style, text, items);
    else
        list_names(branch, items);
    return items;
}

const char *drill_source(SourceFinder *sources, const DrillEntry *entry)
{
    const char *text =
        source_finder_line(sources, entry->place->name.file, entry->place->name.line);
    return text ? text + strspn(text, " ") : "";
}
