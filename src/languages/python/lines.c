/* The three formats, from CPython's Objects/lnotab_notes.txt and InternalDocs/code_objects.md. */
#include "languages/python/lines.h"

enum { CODE_UNIT_BYTES = 2, NO_LINE_CHANGE = -128 };
enum { ENTRY_MARK = 0x80, FIRST_ONE_LINE_FORM = 10, NO_COLUMN_FORM = 13, LONG_FORM = 14 };

typedef struct TableCursor {
    ObjectReader *reader;
    ObjectText table;
    uint64_t at;
    uint64_t word;
} TableCursor;

static bool has_more(const TableCursor *cursor)
{
    return cursor->at < cursor->table.bytes && !cursor->reader->has_failed;
}

static uint8_t next_byte(TableCursor *cursor)
{
    if (!has_more(cursor))
        return 0;
    cursor->word = cursor->at % 8 ? cursor->word >> 8
                                  : object_word(cursor->reader, cursor->table.address + cursor->at);
    cursor->at++;
    return (uint8_t)cursor->word;
}

/* Each pair says where the next line begins. */
static uint32_t line_by_starts(TableCursor *cursor, uint32_t line, uint64_t offset)
{
    for (uint64_t start = next_byte(cursor); has_more(cursor) && start <= offset;
         start += next_byte(cursor))
        line += (uint32_t)(int8_t)next_byte(cursor);
    return line;
}

/* Each pair gives the length of a range, and its line. */
static uint32_t line_by_ranges(TableCursor *cursor, uint32_t line, uint64_t offset)
{
    for (uint64_t end = 0; has_more(cursor) && end <= offset;) {
        end += next_byte(cursor);
        int8_t change = (int8_t)next_byte(cursor);
        line += change == NO_LINE_CHANGE ? 0 : (uint32_t)change;
    }
    return line;
}

static uint32_t next_signed(TableCursor *cursor)
{
    uint32_t value = 0;
    for (unsigned shift = 0, byte = 0x40; byte & 0x40 && shift < 32; shift += 6) {
        byte = next_byte(cursor);
        value |= (byte & 0x3f) << shift;
    }
    return value % 2 ? -(value / 2) : value / 2;
}

/* Only the first byte of an entry has the mark, so the columns need not be decoded. */
static uint32_t line_by_locations(TableCursor *cursor, uint32_t line, uint64_t offset)
{
    for (uint64_t end = 0; has_more(cursor) && end <= offset;) {
        uint8_t first = next_byte(cursor);
        if (!(first & ENTRY_MARK))
            continue;
        unsigned form = first >> 3 & 15;
        end += ((first & 7) + 1ULL) * CODE_UNIT_BYTES;
        if (form == NO_COLUMN_FORM || form == LONG_FORM)
            line += next_signed(cursor);
        else if (form >= FIRST_ONE_LINE_FORM && form < NO_COLUMN_FORM)
            line += form - FIRST_ONE_LINE_FORM;
    }
    return line;
}

uint32_t python_line_at(ObjectReader *reader, ObjectText table, uint32_t first_line,
                        uint64_t offset)
{
    TableCursor cursor = {reader, table};
    int minor = reader->interpreter->minor;
    uint32_t line = minor == 9    ? line_by_starts(&cursor, first_line, offset)
                    : minor == 10 ? line_by_ranges(&cursor, first_line, offset)
                                  : line_by_locations(&cursor, first_line, offset);
    /* A module's first instruction is on line 0. */
    return (int32_t)line > 0 ? line : first_line;
}
