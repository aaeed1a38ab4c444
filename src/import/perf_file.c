/* Reads the header and the sections of features; in a pipe, the records that stand for them. */
#include "import/perf_file.h"

#include "base/hex.h"
#include "util/failure.h"
#include "util/secrets/command_line.h"

enum { PIPE_HEADER_BYTES = 16, SECTION_BYTES = 16, FEATURE_BITS = 256 };
enum { BUILD_ID_BYTES = 20, BUILD_ID_FIELD_BYTES = 24, BUILD_ID_HAS_SIZE = 1 << 15 };

enum {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_STAT = 19,
    FEATURE_SAMPLE_TIMES = 21,
    FEATURE_DIRECTORY = 24,
    FEATURE_CLOCK = 29,
};

bool perf_next_record(Cursor *data, PerfRecord *record)
{
    Cursor rest = *data;
    *record = perf_record_take(&rest);
    /* These are followed by data that their size leaves out. */
    Cursor body = record->body;
    if (record->type == PERF_TOOL_AUXTRACE || record->type == PERF_TOOL_TRACING_DATA)
        cursor_take(&rest, cursor_uint(&body, record->type == PERF_TOOL_AUXTRACE ? 8 : 4));
    if (!rest.failed)
        *data = rest;
    return !rest.failed;
}

PerfEvent *perf_file_event(const PerfFile *file, uint64_t id)
{
    uint32_t number = id_map_find(&file->event_numbers, id, 0);
    return number ? &g_array_index(file->events, PerfEvent, number - 1) : NULL;
}

PerfEvent *perf_file_event_of(const PerfFile *file, const PerfRecord *record)
{
    PerfEvent *first = &g_array_index(file->events, PerfEvent, 0);
    if (file->events->len == 1 ||
        !(first->attr.sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return first;
    PerfEvent *event = perf_file_event(file, perf_record_id(&first->attr, record));
    return event || record->type == PERF_RECORD_SAMPLE ? event : first;
}

static const char *perf_file_build_id(PerfFile *file, const uint8_t *bytes, size_t size)
{
    char hex[2 * BUILD_ID_BYTES + 1];
    hex_write(hex, bytes, bytes ? MIN(size, BUILD_ID_BYTES) : 0);
    return *hex ? g_string_chunk_insert_const(file->text, hex) : NULL;
}

static void add_event(PerfFile *file, Cursor attr, Cursor ids)
{
    if (file->events->len > MAX_IMPORTED_METRICS)
        return;
    PerfEvent event = {0};
    cursor_copy(&attr, &event.attr, MIN(cursor_left(&attr), sizeof event.attr));
    g_array_append_val(file->events, event);
    while (cursor_left(&ids) >= sizeof(uint64_t) && file->event_numbers.count < 1 << 22)
        *id_map_slot(&file->event_numbers, cursor_u64(&ids), 0) = file->events->len;
}

static void add_build_id(PerfFile *file, PerfRecord record)
{
    cursor_take(&record.body, sizeof(pid_t));
    const uint8_t *bytes = cursor_take(&record.body, BUILD_ID_FIELD_BYTES);
    const char *path = cursor_string(&record.body);
    if (record.body.failed)
        return;
    size_t size = record.flags & BUILD_ID_HAS_SIZE ? bytes[BUILD_ID_BYTES] : BUILD_ID_BYTES;
    /* An older perf pads a short id with zeroes. */
    while (!(record.flags & BUILD_ID_HAS_SIZE) && size &&
           memcmp(bytes + size - 4, "\0\0\0", 4) == 0)
        size -= 4;
    g_hash_table_insert(file->build_ids, (void *)path,
                        (void *)perf_file_build_id(file, bytes, size));
}

static const char *read_text(Cursor *bytes)
{
    Cursor padded = cursor_slice(bytes, cursor_u32(bytes));
    const char *text = cursor_string(&padded);
    return padded.failed ? NULL : text;
}

static void read_command(PerfFile *file, Cursor bytes)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    const char *word;
    size_t size = 0;
    for (uint32_t count = cursor_u32(&bytes);
         count-- && size < MAX_STRING_BYTES && (word = read_text(&bytes)); size += strlen(word) + 1)
        g_ptr_array_add(words, (char *)word);
    g_ptr_array_add(words, NULL);
    g_autofree char *line = quote_command((char **)words->pdata);
    file->command = g_string_chunk_insert(file->text, line);
}

static void read_event_names(PerfFile *file, Cursor bytes)
{
    uint32_t count = cursor_u32(&bytes);
    uint32_t attr_bytes = cursor_u32(&bytes);
    for (guint i = 0; i < MIN(count, file->events->len); i++) {
        cursor_take(&bytes, attr_bytes);
        uint64_t id_count = cursor_u32(&bytes);
        g_array_index(file->events, PerfEvent, i).name = read_text(&bytes);
        cursor_take(&bytes, id_count * sizeof(uint64_t));
    }
}

static void read_feature(PerfFile *file, uint64_t feature, Cursor bytes)
{
    if (feature == FEATURE_BUILD_IDS) {
        for (PerfRecord record; perf_next_record(&bytes, &record);)
            add_build_id(file, record);
    } else if (feature == FEATURE_HOST) {
        file->host = read_text(&bytes);
    } else if (feature == FEATURE_RELEASE) {
        file->release = read_text(&bytes);
    } else if (feature == FEATURE_ARCHITECTURE) {
        file->architecture = read_text(&bytes);
    } else if (feature == FEATURE_COMMAND) {
        read_command(file, bytes);
    } else if (feature == FEATURE_EVENT_NAMES) {
        read_event_names(file, bytes);
    } else if (feature == FEATURE_SAMPLE_TIMES) {
        uint64_t first = cursor_u64(&bytes);
        file->sampled_ns = cursor_u64(&bytes) - first;
    } else if (feature == FEATURE_CLOCK) {
        cursor_take(&bytes, 2 * sizeof(uint32_t)); /* the version, and the clock's id */
        file->realtime_ns = cursor_u64(&bytes);
    }
}

static void read_pipe(PerfFile *file, Cursor rest)
{
    file->data = rest;
    for (PerfRecord record;
         perf_next_record(&rest, &record) && record.type != PERF_RECORD_SAMPLE;) {
        Cursor body = record.body;
        if (record.type == PERF_TOOL_ATTR) {
            cursor_take(&body, sizeof(uint32_t));
            Cursor attr = cursor_slice(&record.body, cursor_u32(&body));
            add_event(file, attr, record.body);
        } else if (record.type == PERF_TOOL_FEATURE) {
            uint64_t feature = cursor_u64(&body);
            read_feature(file, feature, body);
        } else if (record.type == PERF_TOOL_BUILD_ID) {
            add_build_id(file, record);
        }
    }
}

static Cursor read_section(Cursor whole, Cursor *header)
{
    cursor_take(&whole, cursor_u64(header));
    return cursor_slice(&whole, cursor_u64(header));
}

static bool has_feature(const uint8_t *features, unsigned feature)
{
    return features[feature / 8] >> feature % 8 & 1;
}

/* Returns NULL, or else what is wrong. */
static const char *read_file(PerfFile *file, Cursor whole, Cursor header)
{
    uint64_t entry_bytes = cursor_u64(&header);
    Cursor entries = read_section(whole, &header);
    Cursor rest = whole;
    cursor_take(&rest, cursor_u64(&header));
    uint64_t data_bytes = cursor_u64(&header);
    cursor_take(&header, SECTION_BYTES);
    const uint8_t *features = cursor_take(&header, FEATURE_BITS / 8);
    if (!features || entries.failed || entry_bytes < PERF_ATTR_SIZE_VER0 + SECTION_BYTES)
        return "has a header that is cut short or damaged";
    if (has_feature(features, FEATURE_DIRECTORY))
        return "is a part of a folder; record again without --threads";
    if (has_feature(features, FEATURE_STAT))
        return "is from 'perf stat', and has no samples; use 'perf record'";
    while (cursor_left(&entries) >= entry_bytes) {
        Cursor attr = cursor_slice(&entries, entry_bytes - SECTION_BYTES);
        add_event(file, attr, read_section(whole, &entries));
    }
    /* perf fills in the size, and writes the features, only as it ends. */
    file->is_cut |= !data_bytes || data_bytes > cursor_left(&rest);
    file->data = cursor_slice(&rest, file->is_cut ? cursor_left(&rest) : data_bytes);
    for (unsigned feature = 0; feature < FEATURE_BITS; feature++)
        if (has_feature(features, feature) && cursor_left(&rest))
            read_feature(file, feature, read_section(whole, &rest));
    return NULL;
}

bool perf_file_open(PerfFile *file, const Input *input, GError **error)
{
    *file = (PerfFile){
        .is_cut = input->is_cut,
        .events = g_array_new(false, false, sizeof(PerfEvent)),
        .build_ids = g_hash_table_new(g_str_hash, g_str_equal),
        .text = g_string_chunk_new(1 << 12),
    };
    Cursor header = input->bytes;
    cursor_take(&header, strlen("PERFILE2"));
    const char *problem = NULL;
    if (cursor_u64(&header) == PIPE_HEADER_BYTES)
        read_pipe(file, header);
    else
        problem = read_file(file, input->bytes, header);
    if (!problem && !file->events->len)
        problem = "is cut short or damaged, and describes no event";
    if (file->events->len > MAX_IMPORTED_METRICS)
        problem = "has more than 1024 events";
    return !problem || fail(error, "%s: the perf.data %s", input->name, problem);
}

void perf_file_clear(PerfFile *file)
{
    g_array_unref(file->events);
    id_map_clear(&file->event_numbers);
    g_hash_table_unref(file->build_ids);
    g_string_chunk_free(file->text);
}
