/* A label is text or a number, and a key that is used for both gets a column for each. */
#include "import/pprof_labels.h"

#include "format/notes.h"
#include "tables/run.h"

typedef enum OwnerLabel { PROCESS_NAME, THREAD_NAME, PID, TID, OWNER_LABEL_COUNT } OwnerLabel;

static const char *const owner_keys[] = {"process", "thread", "pid", "tid"};

typedef struct Label {
    const char *key;
    const char *text; /* NULL for a number */
    uint64_t number;
    const char *unit;
} Label;

static bool next_label(Profile *profile, Cursor *sample, Label *label)
{
    for (Field field; profile_next_field(profile, sample, &field);) {
        if (field.number != PPROF_SAMPLE_LABEL)
            continue;
        Numbers fields = profile_numbers(profile, field.bytes);
        uint64_t text = fields.of[PPROF_LABEL_TEXT];
        *label = (Label){profile_text(profile, fields.of[PPROF_LABEL_KEY]),
                         text ? profile_text(profile, text) : NULL, fields.of[PPROF_LABEL_NUMBER],
                         profile_text(profile, fields.of[PPROF_LABEL_UNIT])};
        if (text || label->number)
            return true;
    }
    return false;
}

static OwnerLabel owner_label(const Label *label)
{
    OwnerLabel first = label->text ? PROCESS_NAME : PID;
    for (OwnerLabel which = first; which < first + 2; which++)
        if (g_str_equal(label->key, owner_keys[which]) && label->number <= UINT32_MAX)
            return which;
    return OWNER_LABEL_COUNT;
}

/* Returns the count of columns if there is none. */
static size_t find_column(const Labels *labels, const Label *label)
{
    size_t i = 0;
    while (i < labels->column_count &&
           ((labels->columns[i].type == COLUMN_STRING) != (label->text != NULL) ||
            !g_str_equal(labels->columns[i].doc + strlen(LABEL_COLUMN_DOC), label->key)))
        i++;
    return i;
}

static void add_column(Labels *labels, const Label *label)
{
    GStringChunk *text = labels->import->text;
    Table known = {.columns = labels->columns, .column_count = labels->column_count};
    /* A filter can name only such a word. */
    g_autoptr(GString) name = g_string_new(label->key);
    g_strcanon(name->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    while (!g_ascii_isalpha(*name->str) || table_column(&samples_table, name->str) >= 0 ||
           table_column(&known, name->str) >= 0)
        g_string_prepend(name, "label_");
    g_autofree char *doc = g_strconcat(LABEL_COLUMN_DOC, label->key, NULL);
    const char *unit = label->text ? "" : label->unit;
    labels->columns[labels->column_count++] =
        (Column){g_string_chunk_insert(text, name->str), label->text ? COLUMN_STRING : COLUMN_I64,
                 g_string_chunk_insert(text, g_str_equal(unit, "nanoseconds") ? "ns" : unit),
                 g_string_chunk_insert(text, doc)};
}

void labels_init(Labels *labels, Import *import, Profile *profile)
{
    *labels = (Labels){import, profile};
    Cursor rest = profile->bytes;
    for (Field field; profile_next_field(profile, &rest, &field);)
        for (Label label;
             field.number == PPROF_SAMPLE && next_label(profile, &field.bytes, &label);)
            if (labels->column_count < MAX_LABEL_COLUMNS &&
                owner_label(&label) == OWNER_LABEL_COUNT &&
                find_column(labels, &label) == labels->column_count)
                add_column(labels, &label);
}

void labels_clear(Labels *labels)
{
    if (labels->has_dropped)
        note_warning(labels->import->writer,
                     "some labels were left out, as a recording holds %d keys, and one value of "
                     "each for a sample; remove some with 'go tool pprof -taghide'",
                     MAX_LABEL_COLUMNS);
    id_map_clear(&labels->processes);
    id_map_clear(&labels->threads);
}

static void find_owners(Labels *labels, const uint64_t *owner, uint64_t *row)
{
    Writer *writer = labels->import->writer;
    uint64_t time = labels->import->start_time;
    if (owner[PID] || owner[PROCESS_NAME]) {
        uint32_t *id = id_map_slot(&labels->processes, owner[PID], (uint32_t)owner[PROCESS_NAME]);
        if (!*id)
            writer_add_row(
                writer, &process_events_table, [PROCESS_EVENT_TIME] = time,
                [PROCESS_EVENT_PROCESS] = *id = (uint32_t)labels->processes.count,
                [PROCESS_EVENT_PID] = owner[PID], [PROCESS_EVENT_NAME] = owner[PROCESS_NAME]);
        row[SAMPLE_PROCESS] = *id;
    }
    if (owner[TID] || owner[THREAD_NAME]) {
        uint32_t *id = id_map_slot(&labels->threads, owner[TID] << 32 | owner[THREAD_NAME],
                                   (uint32_t)row[SAMPLE_PROCESS]);
        if (!*id)
            writer_add_row(
                writer, &thread_events_table, [THREAD_EVENT_TIME] = time,
                [THREAD_EVENT_THREAD] = *id = (uint32_t)labels->threads.count,
                [THREAD_EVENT_PROCESS] = row[SAMPLE_PROCESS], [THREAD_EVENT_TID] = owner[TID],
                [THREAD_EVENT_NAME] = owner[THREAD_NAME]);
        row[SAMPLE_THREAD] = *id;
    }
}

void labels_read(Labels *labels, Cursor sample, uint64_t row[MAX_COLUMNS])
{
    uint64_t owner[OWNER_LABEL_COUNT] = {0};
    for (Label label; next_label(labels->profile, &sample, &label);) {
        OwnerLabel which = owner_label(&label);
        size_t column = find_column(labels, &label);
        uint64_t *value = which < OWNER_LABEL_COUNT       ? &owner[which]
                          : column < labels->column_count ? &row[FIRST_EXTRA_COLUMN + column]
                                                          : NULL;
        if (value && !*value)
            *value = label.text ? writer_string(labels->import->writer, label.text) : label.number;
        else
            labels->has_dropped = true;
    }
    find_owners(labels, owner, row);
}
