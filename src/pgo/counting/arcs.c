/* Reads gcc's arc counters, as the words of a .gcda file that libgcov streams. */
#include "pgo/counting/counting.h"
#include "pgo/plan/gcov_tags.h"

#include <string.h>

typedef struct ArcReader {
    const CountedUnit *unit;
    uint64_t *cells; /* the unit's */
    uint64_t sign;
    const GcovFunction *function; /* NULL if the plan lacks it */
    uint64_t turn;
    uint32_t tag; /* 0 between records */
    bool has_length;
    uint32_t word_count;
    uint32_t position;
} ArcReader;

/* Functions come in the order of the table, so the search starts where the last one ended. */
static void find_function(ArcReader *reader, uint32_t ident)
{
    const CountedUnit *unit = reader->unit;
    for (uint64_t i = 0; i < unit->gcov_function_count && !reader->function; i++) {
        const GcovFunction *function =
            &unit->gcov_functions[reader->turn++ % unit->gcov_function_count];
        reader->function = function->ident == ident ? function : NULL;
    }
    if (reader->function && reader->sign == 1)
        reader->cells[reader->function->first_cell] = 1;
}

static void take_body(ArcReader *reader, uint32_t word)
{
    uint32_t at = reader->position++;
    if (reader->tag == GCOV_FUNCTION && at == 0) {
        reader->function = NULL;
        find_function(reader, word);
    }
    const GcovFunction *function = reader->function;
    if (reader->tag == GCOV_ARC_COUNTS && function && at / 2 < function->counter_count)
        reader->cells[function->first_cell + 1 + at / 2] +=
            reader->sign * ((uint64_t)word << at % 2 * 32);
}

static void take_word(ArcReader *reader, uint32_t word)
{
    if (!reader->tag) {
        reader->tag = word;
        reader->has_length = false;
        return;
    }
    if (reader->has_length) {
        take_body(reader, word);
    } else {
        /* A negative length stands for counters that are all 0. */
        reader->word_count = (int32_t)word < 0 ? 0 : word / sizeof word;
        reader->position = 0;
        reader->has_length = true;
    }
    if (reader->position == reader->word_count)
        reader->tag = 0;
}

static void take_bytes(const void *bytes, unsigned size, void *reader)
{
    for (uint32_t word, at = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        take_word(reader, word);
    }
}

static void ignore_name(const char *name, void *reader)
{
    (void)name;
    (void)reader;
}

/* Only value counters need memory, and they are not switched on. */
static void *allocate(unsigned size, void *reader)
{
    (void)reader;
    return kymo_counting_map_private(NULL, size);
}

void kymo_counting_add_arcs(uint64_t *cells, int sign)
{
    for (const CountedUnit *unit = counted_units; unit < counted_units_end; unit++) {
        /* The header is passed over like the body of a record. */
        ArcReader reader = {unit, .sign = (uint64_t)sign, .tag = GCOV_DATA_MAGIC,
                            .has_length = true, .word_count = GCOV_HEADER_WORDS};
        reader.cells = cells + unit->first_cell;
        if (unit->gcov_info)
            unit->gcov_stream(unit->gcov_info, ignore_name, take_bytes, allocate, &reader);
    }
}
