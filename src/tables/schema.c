/* Looks into table declarations, and converts them to and from the bytes of a schema chunk. */
#include "tables/schema.h"

#include "tables/built_in.h"
#include "util/bytes.h"

enum { FLAG_DICTIONARY = 1 };

int table_column(const Table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return (int)i;
    return -1;
}

int table_stack_column(const Table *table)
{
    int found = -1;
    for (size_t i = table->column_count; i-- > 0;) {
        if (table->columns[i].type != COLUMN_STACK)
            continue;
        found = (int)i;
        if (strcmp(table->columns[i].name, "stack") == 0)
            break;
    }
    return found;
}

int table_duration_column(const Table *table)
{
    return table_column(table, shape_has_spans(&table->shape) ? table->shape.length : "duration");
}

bool table_has_time(const Table *table)
{
    return table->column_count && table->columns[0].type == COLUMN_TIME;
}

const char *table_short_name(const Table *table)
{
    bool has_prefix = g_str_has_prefix(table->name, BUILT_IN_PREFIX);
    return table->name + (has_prefix ? strlen(BUILT_IN_PREFIX) : 0);
}

const char *column_state_name(const Column *column, uint64_t value)
{
    return value < column->state_count ? column->states[value].name : "?";
}

void table_encode(const Table *table, GByteArray *out)
{
    bytes_put_string(out, table->name);
    bytes_put_string(out, table->doc);
    bytes_put_varint(out, table->is_dictionary ? FLAG_DICTIONARY : 0);
    bytes_put_varint(out, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        bytes_put_string(out, column->name);
        bytes_put_varint(out, column->type);
        bytes_put_string(out, column->unit);
        bytes_put_string(out, column->doc);
        bytes_put_varint(out, column->state_count);
        for (size_t state = 0; state < column->state_count; state++) {
            bytes_put_string(out, column->states[state].name);
            bytes_put_string(out, column->states[state].doc);
        }
    }
}

static const char *read_text(Cursor *cursor, GStringChunk *text)
{
    return g_string_chunk_insert_const(text, cursor_string(cursor));
}

/* Reads the length of a list whose every item takes at least a byte. */
static size_t read_count(Cursor *cursor, size_t limit)
{
    uint64_t count = cursor_varint(cursor);
    if (count <= limit && count <= cursor_left(cursor))
        return count;
    cursor_fail(cursor);
    return 0;
}

static void decode_column(Cursor *cursor, GStringChunk *text, Column *column)
{
    column->name = read_text(cursor, text);
    uint64_t type = cursor_varint(cursor);
    column->type = type < COLUMN_TYPE_COUNT ? (ColumnType)type : COLUMN_U64;
    column->unit = read_text(cursor, text);
    column->doc = read_text(cursor, text);
    column->state_count = read_count(cursor, MAX_ENUM_STATES);
    EnumState *states = g_new(EnumState, column->state_count);
    for (size_t i = 0; i < column->state_count; i++) {
        states[i].name = read_text(cursor, text);
        states[i].doc = read_text(cursor, text);
    }
    column->states = states;
}

Table *table_decode(Cursor *cursor, GStringChunk *text)
{
    Table *table = g_new0(Table, 1);
    table->name = read_text(cursor, text);
    table->doc = read_text(cursor, text);
    table->is_dictionary = cursor_varint(cursor) & FLAG_DICTIONARY;
    table->column_count = read_count(cursor, MAX_COLUMNS);
    Column *columns = g_new0(Column, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        decode_column(cursor, text, &columns[i]);
    table->columns = columns;
    if (cursor->failed)
        g_clear_pointer(&table, table_free);
    else
        table->shape = shape_of_stored_table(table);
    return table;
}

void table_free(Table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        g_free((void *)table->columns[i].states);
    g_free((void *)table->columns);
    g_free(table);
}

const char *column_type_name(ColumnType type)
{
    static const char *const names[COLUMN_TYPE_COUNT] = {
        [COLUMN_BOOL] = "bool",     [COLUMN_I32] = "i32",           [COLUMN_U32] = "u32",
        [COLUMN_I64] = "i64",       [COLUMN_U64] = "u64",           [COLUMN_F64] = "f64",
        [COLUMN_STRING] = "string", [COLUMN_ENUM] = "enum",         [COLUMN_ADDRESS] = "address",
        [COLUMN_TIME] = "time",     [COLUMN_DURATION] = "duration", [COLUMN_STACK] = "stack",
    };
    return names[type];
}
