/* Reads a line table's header, and runs its program (DWARF 5, 6.2). */
#include "symbols/dwarf/line_table.h"

#include "base/search.h"
#include "symbols/dwarf/values.h"

#include <dwarf.h>

enum { MAX_FOLDED_SEQUENCES = 64 };

typedef struct ListedFile {
    const char *name;
    uint64_t folder;
    const char *path; /* once it is asked for */
} ListedFile;

typedef struct LineRow {
    uint32_t offset; /* from the start of its sequence */
    uint32_t file;
    uint32_t line;
} LineRow;

typedef struct LineSequence {
    uint64_t start;
    uint64_t end;
    uint32_t first_row;
    uint32_t row_count;
} LineSequence;

struct LineTable {
    GArray *folders; /* of ListedFile, as the files are */
    GArray *files;
    GArray *sequences; /* sorted */
    LineRow *rows;
};

typedef struct LineProgram {
    DwarfFormat format;
    uint8_t instruction_bytes;
    int8_t line_base;
    uint8_t line_range;
    uint8_t first_special;
    Cursor operand_counts;
    Cursor code;

    uint64_t address;
    LineRow row;
    LineSequence sequence;
    GArray *rows;
} LineProgram;

void line_table_free(LineTable *table)
{
    g_array_unref(table->folders);
    g_array_unref(table->files);
    g_array_unref(table->sequences);
    g_free(table->rows);
    g_free(table);
}

/* Before DWARF 5, where number 0 is not listed. */
static void read_plain_list(const DwarfUnit *unit, Cursor *header, GArray *list, bool has_folders)
{
    g_array_append_vals(list, &(ListedFile){has_folders ? NULL : unit->folder}, 1);
    for (const char *name; *(name = cursor_string(header));) {
        ListedFile file = {g_string_chunk_insert_const(unit->file->store->text, name)};
        file.folder = has_folders ? cursor_varint(header) : 0;
        for (int unused = 0; has_folders && unused < 2; unused++)
            cursor_varint(header);
        g_array_append_val(list, file);
    }
}

static void read_described_list(const DwarfUnit *unit, Cursor *header, DwarfFormat format,
                                GArray *list)
{
    unsigned column_count = cursor_u8(header);
    Cursor columns = *header;
    for (unsigned i = 0; i < 2 * column_count; i++)
        cursor_varint(header);
    uint64_t count = cursor_varint(header);
    for (count = MIN(count, cursor_left(header)); count--;) {
        ListedFile file = {0};
        Cursor column = columns;
        for (unsigned i = 0; i < column_count; i++) {
            uint64_t content = cursor_varint(&column);
            DwarfValue value = dwarf_read_value(header, format, cursor_varint(&column));
            if (content == DW_LNCT_path)
                file.name = dwarf_text_of(unit, value);
            else if (content == DW_LNCT_directory_index)
                file.folder = value.number;
        }
        g_array_append_val(list, file);
    }
}

static bool read_header(const DwarfUnit *unit, Cursor body, LineProgram *program, LineTable *table)
{
    uint16_t version = cursor_u16(&body);
    program->format.version = (uint8_t)version;
    cursor_take(&body, version >= 5 ? 2 : 0);
    Cursor header = cursor_slice(&body, cursor_uint(&body, program->format.offset_bytes));
    program->code = body;
    program->instruction_bytes = cursor_u8(&header);
    cursor_take(&header, version >= 4 ? 2 : 1);
    program->line_base = (int8_t)cursor_u8(&header);
    program->line_range = cursor_u8(&header);
    program->first_special = cursor_u8(&header);
    program->operand_counts = cursor_slice(&header, program->first_special - 1ULL);
    if (version >= 5) {
        read_described_list(unit, &header, program->format, table->folders);
        read_described_list(unit, &header, program->format, table->files);
    } else {
        read_plain_list(unit, &header, table->folders, false);
        read_plain_list(unit, &header, table->files, true);
    }
    return !header.failed && version >= 2 && version <= 5 && program->line_range;
}

/* Of several rows for one address the last holds, and a row that repeats its line adds nothing. */
static void add_row(LineProgram *program)
{
    LineSequence *sequence = &program->sequence;
    GArray *rows = program->rows;
    if (rows->len == sequence->first_row)
        sequence->start = program->address;
    program->row.offset = (uint32_t)(program->address - sequence->start);
    LineRow *last =
        rows->len > sequence->first_row ? &g_array_index(rows, LineRow, rows->len - 1) : NULL;
    if (last && last->offset == program->row.offset)
        *last = program->row;
    else if (!last || last->line != program->row.line || last->file != program->row.file)
        g_array_append_val(rows, program->row);
}

static void end_sequence(const DwarfUnit *unit, LineProgram *program, LineTable *table)
{
    LineSequence sequence = program->sequence;
    sequence.end = program->address;
    sequence.row_count = program->rows->len - sequence.first_row;
    if (sequence.row_count && !dwarf_is_dropped(unit, sequence.start) &&
        sequence.end > sequence.start)
        g_array_append_val(table->sequences, sequence);
    else
        g_array_set_size(program->rows, sequence.first_row);
    program->sequence = (LineSequence){.first_row = program->rows->len};
    program->address = 0;
    program->row = (LineRow){.file = 1, .line = 1};
}

static void run_instruction(const DwarfUnit *unit, LineProgram *program, LineTable *table)
{
    Cursor *code = &program->code;
    unsigned opcode = cursor_u8(code);
    if (opcode >= program->first_special) {
        opcode -= program->first_special;
        program->address += (uint64_t)(opcode / program->line_range) * program->instruction_bytes;
        program->row.line += (uint32_t)program->line_base + opcode % program->line_range;
        add_row(program);
    } else if (!opcode) {
        Cursor extended = cursor_slice(code, cursor_varint(code));
        opcode = cursor_u8(&extended);
        if (opcode == DW_LNE_end_sequence)
            end_sequence(unit, program, table);
        else if (opcode == DW_LNE_set_address)
            program->address = cursor_uint(&extended, unit->format.address_bytes);
    } else if (opcode == DW_LNS_copy) {
        add_row(program);
    } else if (opcode == DW_LNS_advance_pc) {
        program->address += cursor_varint(code) * program->instruction_bytes;
    } else if (opcode == DW_LNS_advance_line) {
        program->row.line += (uint32_t)cursor_signed_varint(code);
    } else if (opcode == DW_LNS_set_file) {
        program->row.file = (uint32_t)cursor_varint(code);
    } else if (opcode == DW_LNS_const_add_pc) {
        program->address += (uint64_t)((255U - program->first_special) / program->line_range) *
                            program->instruction_bytes;
    } else if (opcode == DW_LNS_fixed_advance_pc) {
        program->address += cursor_u16(code);
    } else {
        for (unsigned i = 0; i < program->operand_counts.at[opcode - 1]; i++)
            cursor_varint(code);
    }
}

static void read_table(const DwarfUnit *unit, LineTable *table)
{
    enum { MAX_LENGTH_BYTES = 12 };
    DebugSection *section = unit->file->parts[PART_LINES];
    g_autoptr(GBytes) start = debug_section_read(section, unit->lines_offset, MAX_LENGTH_BYTES);
    Cursor head = cursor_over(g_bytes_get_data(start, NULL), g_bytes_get_size(start));
    LineProgram program = {unit->format, .row = {.file = 1, .line = 1}};
    uint64_t length = dwarf_read_length(&head, &program.format);
    g_autoptr(GBytes) bytes = debug_section_read(
        section, unit->lines_offset + g_bytes_get_size(start) - cursor_left(&head), length);
    Cursor body = cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    if (cursor_left(&body) != length || !read_header(unit, body, &program, table)) {
        unit->file->store->is_damaged = true;
        g_array_set_size(table->files, 0);
        return;
    }
    g_autoptr(GArray) rows = program.rows = g_array_new(false, false, sizeof(LineRow));
    while (cursor_left(&program.code))
        run_instruction(unit, &program, table);
    unit->file->store->is_damaged |= program.code.failed;
    table->rows = g_memdup2(rows->data, rows->len * sizeof(LineRow));
    g_array_sort(table->sequences, compare_leading_key);
}

static LineTable *table_of(DwarfUnit *unit)
{
    if (unit->lines)
        return unit->lines;
    unit->lines = g_new(LineTable, 1);
    *unit->lines = (LineTable){g_array_new(false, false, sizeof(ListedFile)),
                               g_array_new(false, false, sizeof(ListedFile)),
                               g_array_new(false, false, sizeof(LineSequence))};
    if (unit->has_lines)
        read_table(unit, unit->lines);
    return unit->lines;
}

const char *dwarf_full_path(const DwarfUnit *unit, const char *name)
{
    if (!name)
        return NULL;
    /* Reproducible builds make the folder relative too; a root is lent to it while tidying. */
    const char *folder =
        unit->skeleton && unit->skeleton->folder ? unit->skeleton->folder : unit->folder;
    bool has_folder = folder && g_path_is_absolute(folder);
    g_autofree char *tidy = g_canonicalize_filename(name, has_folder ? folder : "/");
    bool is_rooted = has_folder || g_path_is_absolute(name);
    return g_string_chunk_insert_const(unit->file->store->text, is_rooted ? tidy : tidy + 1);
}

const char *dwarf_file_path(DwarfUnit *unit, uint64_t number)
{
    unit = unit->skeleton ? unit->skeleton : unit;
    const LineTable *table = table_of(unit);
    ListedFile *file =
        number < table->files->len ? &g_array_index(table->files, ListedFile, number) : NULL;
    if (!file || !file->name || file->path)
        return file ? file->path : NULL;
    const char *folder = file->folder < table->folders->len && !g_path_is_absolute(file->name)
                             ? g_array_index(table->folders, ListedFile, file->folder).name
                             : NULL;
    g_autofree char *joined = g_build_filename(folder ? folder : "", file->name, NULL);
    return file->path = dwarf_full_path(unit, joined);
}

static uint32_t distance_of(const LineTable *table, const LineSequence *sequence, uint32_t line)
{
    uint32_t first = table->rows[sequence->first_row].line;
    return MAX(first, line) - MIN(first, line);
}

SourceLine dwarf_line_at(DwarfUnit *unit, uint64_t address, uint32_t declared_line)
{
    unit = unit->skeleton ? unit->skeleton : unit;
    const LineTable *table = table_of(unit);
    const LineSequence *sequences = (const void *)table->sequences->data;
    size_t count = count_at_most(sequences, table->sequences->len, sizeof *sequences, address);
    const LineSequence *best = NULL;
    for (size_t back = 1; back <= MIN(count, MAX_FOLDED_SEQUENCES); back++) {
        const LineSequence *sequence = &sequences[count - back];
        if (best && sequence->start != best->start)
            break;
        if (address < sequence->end && (!best || distance_of(table, sequence, declared_line) <=
                                                     distance_of(table, best, declared_line)))
            best = sequence;
    }
    if (!best)
        return (SourceLine){0};
    const LineRow *row = table->rows + best->first_row;
    for (size_t left = best->row_count; left > 1; left -= left / 2)
        row += row[left / 2].offset <= address - best->start ? left / 2 : 0;
    return (SourceLine){dwarf_file_path(unit, row->file), row->line};
}
