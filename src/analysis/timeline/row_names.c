/* Turns each naming column into text, and remembers the texts that are costly to make. */
#include "analysis/timeline/row_names.h"

#include "analysis/block_site.h"
#include "analysis/call_site.h"
#include "query/filter/labels.h"
#include "query/scan/scan.h"
#include "util/id_map.h"

struct RowNames {
    Recording *recording;
    const Table *table;
    const char *fallback;
    int columns[MAX_NAMING_COLUMNS];
    size_t column_count;
    int process_column; /* for labels on addresses; -1 if none is needed or there is none */
    CallSites *sites;

    GPtrArray *texts; /* the two maps hold positions in it, counted from 1 */
    IdMap by_stack;
    IdMap by_words; /* by the last word of a joined name, and the position of the words before it */
};

RowNames *row_names_new(Recording *recording, const Table *table, uint64_t *wanted)
{
    const RowLabel *label = &table->shape.label;
    RowNames *names = g_new(RowNames, 1);
    *names = (RowNames){
        .recording = recording,
        .table = table,
        .fallback = label->fallback ? label->fallback : table_short_name(table),
        .process_column = -1,
        .sites = call_sites_new(),
        .texts = g_ptr_array_new(),
    };
    for (size_t i = 0; i < MAX_NAMING_COLUMNS; i++) {
        int column = scan_want(table, label->columns[i], wanted);
        if (column < 0)
            continue;
        names->columns[names->column_count++] = column;
        if (table->columns[column].type == COLUMN_ADDRESS) {
            names->process_column = scan_want(table, "process", wanted);
            *wanted |= COLUMN_BIT(0);
        }
    }
    return names;
}

void row_names_free(RowNames *names)
{
    call_sites_free(names->sites);
    g_ptr_array_unref(names->texts);
    id_map_clear(&names->by_stack);
    id_map_clear(&names->by_words);
    g_free(names);
}

static uint32_t keep_text(RowNames *names, const char *text)
{
    g_ptr_array_add(names->texts, g_string_chunk_insert_const(names->recording->text, text));
    return names->texts->len;
}

static const char *site_name(RowNames *names, uint64_t stack)
{
    uint32_t *position = id_map_slot(&names->by_stack, stack, 0);
    if (!*position) {
        const RowLabel *label = &names->table->shape.label;
        g_autofree char *block =
            label->function_of_block ? block_site_name(names->recording, label, stack) : NULL;
        *position = keep_text(
            names, block ? block : call_sites_describe(names->sites, names->recording, stack));
    }
    return names->texts->pdata[*position - 1];
}

static const char *address_label(const RowNames *names, const RowBuffer *rows, size_t row,
                                 uint64_t address)
{
    if (names->process_column < 0)
        return "";
    const char *label = recording_label(names->recording, rows->columns[names->process_column][row],
                                        address, rows->columns[0][row]);
    return label ? label : "";
}

/* Returns "" if the column gives nothing. */
static const char *word_at(RowNames *names, const RowBuffer *rows, size_t row, int index)
{
    const Column *column = &names->table->columns[index];
    uint64_t value = rows->columns[index][row];
    switch (column->type) {
    case COLUMN_STRING:
        return recording_string(names->recording, value);
    case COLUMN_ENUM:
        return column_state_name(column, value);
    case COLUMN_ADDRESS:
        return address_label(names, rows, row, value);
    case COLUMN_STACK:
        return value ? site_name(names, value) : "";
    default:
        return "";
    }
}

/* Returns the position of the text at position `before`, or of none for 0, with `word` added. */
static uint32_t join(RowNames *names, uint32_t before, const char *word)
{
    uint32_t *position = id_map_slot(&names->by_words, (uintptr_t)word, before);
    if (!*position) {
        g_autofree char *text =
            before ? g_strconcat(names->texts->pdata[before - 1], ", ", word, NULL) : NULL;
        *position = keep_text(names, text ? text : word);
    }
    return *position;
}

const char *row_names_at(RowNames *names, const RowBuffer *rows, size_t row)
{
    uint32_t joined = 0;
    for (size_t i = 0; i < names->column_count; i++) {
        const char *word = word_at(names, rows, row, names->columns[i]);
        if (!*word)
            continue;
        if (!names->table->shape.label.joins)
            return word;
        joined = join(names, joined, word);
    }
    return joined ? names->texts->pdata[joined - 1] : names->fallback;
}
