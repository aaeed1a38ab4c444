/* The layouts are those of Go's runtime/symtab.go and runtime2.go. */
#include "symbols/go/go_table.h"

#include "symbols/go/go_sections.h"

enum { WORD = sizeof(uint64_t), FLAG_TOP_FRAME = 1, FLAG_WRITES_SP = 2 };
enum { INLINE_INDEX_TABLE = 2, INLINE_TREE_DATA = 3 };

/* Which words of the runtime's moduledata these are. Go 1.20 put two more before the second. */
enum { MODULE_TEXT = 22, MODULE_FUNCTION_DATA = 38 };

struct GoTable {
    const Binary *binary;
    GoSections sections;
    size_t count;
    size_t field_bytes; /* of an address or an offset in the index */
    unsigned instruction_bytes;
    uint64_t text_start;
    uint64_t data_start;
    Cursor names;
    Cursor unit_files;
    Cursor file_names;
    Cursor values;
    Cursor index; /* and the functions' records, after it */
    bool lacks_inlining;
};

static Cursor from(Cursor part, uint64_t offset)
{
    cursor_take(&part, offset);
    return part;
}

static uint64_t item_at(Cursor part, uint64_t index, size_t size)
{
    part = from(part, index * size);
    return cursor_uint(&part, size);
}

static const char *text_at(Cursor part, uint64_t offset)
{
    part = from(part, offset);
    const char *text = cursor_string(&part);
    return *text ? text : NULL;
}

bool binary_is_go(const Binary *binary)
{
    return binary_section(binary, ".noptrdata");
}

GoTable *go_table_open(const Binary *binary)
{
    GoSections sections;
    if (!binary_is_go(binary) || !go_sections_read(binary, &sections))
        return NULL;
    GoTable *table = g_new(GoTable, 1);
    bool has_offsets = sections.release >= GO_1_18;
    *table = (GoTable){binary, sections, .field_bytes = has_offsets ? sizeof(uint32_t) : WORD};
    const Cursor whole = cursor_over(sections.table, sections.table_bytes);
    Cursor header = from(whole, 6);
    table->instruction_bytes = cursor_u8(&header);
    cursor_u8(&header);
    uint64_t count = cursor_u64(&header);
    cursor_take(&header, has_offsets ? 2 * WORD : WORD);
    Cursor *const parts[] = {&table->names, &table->unit_files, &table->file_names, &table->values,
                             &table->index};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        *parts[i] = from(whole, cursor_u64(&header));
    table->count = MIN(count, cursor_left(&table->index) / (2 * table->field_bytes));
    if (has_offsets) {
        table->text_start = sections.module[MODULE_TEXT];
        table->data_start =
            sections.module[MODULE_FUNCTION_DATA + (sections.release >= GO_1_20 ? 2 : 0)];
    }
    return table;
}

void go_table_close(GoTable *table)
{
    g_free(table->sections.table);
    g_free(table);
}

size_t go_table_count(const GoTable *table)
{
    return table->count;
}

static uint64_t start_of(const GoTable *table, size_t index)
{
    return table->text_start + item_at(table->index, 2 * index, table->field_bytes);
}

bool go_table_get(const GoTable *table, size_t index, GoFunction *function)
{
    Cursor record = from(table->index, item_at(table->index, 2 * index + 1, table->field_bytes));
    cursor_take(&record, table->field_bytes);
    *function = (GoFunction){start_of(table, index), start_of(table, index + 1),
                             text_at(table->names, cursor_u32(&record))};
    cursor_take(&record, 2 * sizeof(uint32_t));
    function->frame_sizes = cursor_u32(&record);
    function->files = cursor_u32(&record);
    function->lines = cursor_u32(&record);
    uint64_t table_count = cursor_u32(&record);
    function->first_file = cursor_u32(&record);
    cursor_take(&record, table->sections.release >= GO_1_20 ? sizeof(uint32_t) + 1 : 1);
    uint8_t flags = cursor_u8(&record);
    function->is_outermost = flags & FLAG_TOP_FRAME;
    function->writes_sp = flags & FLAG_WRITES_SP;
    cursor_u8(&record);
    uint64_t data_count = cursor_u8(&record);
    function->tables = cursor_slice(&record, table_count * sizeof(uint32_t));
    if (data_count)
        cursor_take(&record, (uint64_t)(record.at - table->sections.table) % table->field_bytes);
    function->data = cursor_slice(&record, data_count * table->field_bytes);
    return !record.failed && function->name && function->frame_sizes &&
           function->end > function->start;
}

bool go_table_find(const GoTable *table, uint64_t address, GoFunction *function)
{
    if (!table->count || address < start_of(table, 0) || address >= start_of(table, table->count))
        return false;
    size_t index = 0;
    for (size_t left = table->count; left > 1; left -= left / 2)
        index += start_of(table, index + left / 2) <= address ? left / 2 : 0;
    return go_table_get(table, index, function);
}

/* A table of values is a list of changes, each with how much code it lasts for. */
static int32_t value_at(const GoTable *table, const GoFunction *function, uint64_t offset,
                        uint64_t address)
{
    Cursor changes = from(table->values, offset);
    uint32_t value = UINT32_MAX;
    for (uint64_t end = function->start; offset && !changes.failed;) {
        uint32_t change = (uint32_t)cursor_varint(&changes);
        if (!change && end != function->start)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += cursor_varint(&changes) * table->instruction_bytes;
        if (address < end)
            return (int32_t)value;
    }
    return -1;
}

int32_t go_table_frame_bytes(const GoTable *table, const GoFunction *function, uint64_t address)
{
    return value_at(table, function, function->frame_sizes, address);
}

static SourcePlace position_at(const GoTable *table, const GoFunction *function, uint64_t address)
{
    int32_t number = value_at(table, function, function->files, address);
    int32_t line = value_at(table, function, function->lines, address);
    const char *file =
        number < 0 ? NULL
                   : text_at(table->file_names,
                             item_at(table->unit_files, function->first_file + (uint64_t)number,
                                     sizeof(uint32_t)));
    return (SourcePlace){.declared_in = file, .file = file, .line = (uint32_t)MAX(line, 0)};
}

const char *go_table_file(const GoTable *table, const GoFunction *function)
{
    return position_at(table, function, function->start).file;
}

/* Gives the name of the function that is inlined at the address, and replaces the address with one
 * that has the place of its call. Returns false if none is inlined there. */
static bool leave_inlined(GoTable *table, const GoFunction *function, uint64_t *address,
                          const char **name)
{
    int32_t index = value_at(
        table, function, item_at(function->tables, INLINE_INDEX_TABLE, sizeof(uint32_t)), *address);
    if (index < 0)
        return false;
    /* An entry is four or five numbers. */
    bool is_short = table->sections.release >= GO_1_20;
    uint32_t entry[5] = {0};
    size_t size = (is_short ? 4 : 5) * sizeof *entry;
    uint64_t tree =
        table->data_start + item_at(function->data, INLINE_TREE_DATA, table->field_bytes);
    bool is_read = binary_read(table->binary, tree + (uint64_t)index * size, entry, size) == size;
    uint32_t name_offset = entry[is_short ? 1 : 3];
    uint64_t call = function->start + entry[is_short ? 2 : 4];
    *name = text_at(table->names, name_offset);
    bool is_sound = is_read && *name && (!name_offset || !(*name)[-1]) && call < function->end &&
                    call != *address;
    table->lacks_inlining |= !is_sound;
    *address = is_sound ? call : *address;
    return is_sound;
}

size_t go_table_lookup(GoTable *table, uint64_t address, SourcePlace places[MAX_INLINE_DEPTH])
{
    GoFunction function;
    if (!go_table_find(table, address, &function))
        return 0;
    /* They are found innermost first. */
    SourcePlace *first = places + MAX_INLINE_DEPTH;
    do
        *--first = position_at(table, &function, address);
    while (first > places && leave_inlined(table, &function, &address, &first->name));
    first->name = function.name;
    first->declared_in = go_table_file(table, &function);
    size_t count = (size_t)(places + MAX_INLINE_DEPTH - first);
    memmove(places, first, count * sizeof *places);
    return count;
}

bool go_table_lacks_inlining(const GoTable *table)
{
    return table->lacks_inlining;
}
