/* A stack of the page is a caller and a frame, and a frame is a run of places: its real function's,
 * then one for each that is inlined there. The style is applied here, so the page knows none. */
#include "page/parts.h"
#include "query/frames/function_set.h"
#include "query/scan/derived_tasks.h"
#include "query/scan/owners.h"
#include "query/scan/scan.h"
#include "util/id_map.h"
#include "views/code/drill_path.h"

/* Shares become the whole weights of places by this factor. */
#define SHARE_SCALE 1e12

enum { STACK_BACK, STACK_PLACE, STACK_COLUMNS };
enum { FUNCTION, DEPTH, IMAGE, UNIT, FILE_NAME, LINE, ADDRESS, INSTRUCTION, PLACE_COLUMNS };

/* By the ids of one recording: the page's, or 0 if it has none yet. */
typedef struct Numbering {
    uint32_t *stacks;
    uint32_t *frames;  /* the innermost place, plus 1 */
    GHashTable *lives; /* rows of the table of threads */
} Numbering;

struct PageIndex {
    Payload *payload;
    const Query *query;
    Numbering *numberings;
    IdMap thread_ids;
    json_t *threads;
    GArray *stacks; /* the first is empty, and stands above the roots */
    GArray *places; /* of Place */
    GArray *place_rows;
    FunctionSet *functions;
    GArray *pending;
};

static GHashTable *load_lives(Recording *recording)
{
    GHashTable *lives = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(Scan) scan = scan_open(recording, &threads_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        g_hash_table_insert(lives, GSIZE_TO_POINTER(row[THREAD_ID]),
                            g_memdup2(row, threads_table.column_count * sizeof *row));
    return lives;
}

PageIndex *page_index_new(Payload *payload, const Query *query)
{
    PageIndex *index = g_new(PageIndex, 1);
    *index = (PageIndex){
        payload,
        query,
        g_new(Numbering, query->recordings->len),
        .threads = json_array(),
        .stacks = g_array_set_size(number_rows_new(STACK_COLUMNS), 1),
        .places = g_array_new(false, false, sizeof(Place)),
        .place_rows = number_rows_new(PLACE_COLUMNS),
        .functions = function_set_new(GRAIN_FUNCTION, &query->style),
        .pending = g_array_new(false, false, sizeof(uint32_t)),
    };
    json_object_set_new(payload->document, "threads", index->threads);
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        const StackDictionary *dictionary = recording_stacks(recording);
        index->numberings[i] =
            (Numbering){g_new0(uint32_t, dictionary->stacks->len),
                        g_new0(uint32_t, dictionary->frames->len), load_lives(recording)};
    }
    return index;
}

void page_index_free(PageIndex *index)
{
    for (guint i = 0; i < index->query->recordings->len; i++) {
        g_free(index->numberings[i].stacks);
        g_free(index->numberings[i].frames);
        g_hash_table_unref(index->numberings[i].lives);
    }
    g_free(index->numberings);
    id_map_clear(&index->thread_ids);
    g_array_unref(index->stacks);
    g_array_unref(index->places);
    g_array_unref(index->place_rows);
    function_set_free(index->functions);
    g_array_unref(index->pending);
    g_free(index);
}

static json_t *describe_thread(PageIndex *index, guint position, uint64_t process_id, uint64_t id)
{
    Recording *recording = index->query->recordings->pdata[position];
    const Owner *process = recording_process(recording, process_id);
    const Owner *thread = recording_thread(recording, id);
    const uint64_t *life =
        g_hash_table_lookup(index->numberings[position].lives, GSIZE_TO_POINTER(id));
    return json_pack("{si sI sI sI so so so sI sI}", "recording", position, "processId",
                     (json_int_t)process_id, "pid", (json_int_t)process->system_id, "tid",
                     (json_int_t)thread->system_id, "name", json_printable(thread->name), "process",
                     json_printable(process->name), "command", json_printable(process->command),
                     "start", (json_int_t)(life ? page_time(recording, life[THREAD_START]) : 0),
                     "end", (json_int_t)(life ? page_time(recording, life[THREAD_END]) : 0));
}

uint32_t page_index_thread(PageIndex *index, guint position, uint64_t process, uint64_t thread)
{
    uint32_t *id = id_map_slot(&index->thread_ids, process << 32 | (uint32_t)thread, position);
    if (!*id) {
        json_array_append_new(index->threads, describe_thread(index, position, process, thread));
        *id = (uint32_t)json_array_size(index->threads);
    }
    return *id - 1;
}

static uint32_t innermost_place(PageIndex *index, guint position, uint32_t frame)
{
    Recording *recording = index->query->recordings->pdata[position];
    const StackDictionary *dictionary = recording_stacks(recording);
    const FrameStyle *style = &index->query->style;
    frame = frame < dictionary->frames->len ? frame : 0;
    uint32_t *known = &index->numberings[position].frames[frame];
    if (*known)
        return *known - 1;
    const FrameEntry *entry = dictionary_frame(dictionary, frame);
    const uint32_t *functions;
    size_t count = function_set_at_frame(index->functions, recording, frame, &functions);
    for (size_t depth = 0; depth < count; depth++) {
        Place place = {recording, entry, frame_name(style, recording, frame, depth),
                       frame_name(style, recording, frame, 0)};
        place.has_address =
            entry->offset && entry->kind <= FRAME_GENERATED && !place.name.is_folded;
        g_array_append_val(index->places, place);
        const uint64_t row[PLACE_COLUMNS] = {
            [FUNCTION] = functions[depth], [DEPTH] = depth, [LINE] = place.name.line};
        g_array_append_vals(index->place_rows, row, 1);
    }
    *known = index->places->len;
    return *known - 1;
}

uint32_t page_index_stack(PageIndex *index, guint position, uint64_t stack)
{
    Recording *recording = index->query->recordings->pdata[position];
    const StackDictionary *dictionary = recording_stacks(recording);
    uint32_t *ids = index->numberings[position].stacks;
    uint32_t at = stack < dictionary->stacks->len ? (uint32_t)stack : 0;
    if (ids[at])
        return ids[at];
    do {
        g_array_append_val(index->pending, at);
        at = dictionary_stack(dictionary, at)->parent;
    } while (at && !ids[at]);
    uint32_t id = at ? ids[at] : 0;
    for (guint i = index->pending->len; i-- > 0;) {
        at = g_array_index(index->pending, uint32_t, i);
        if (!id || !stack_is_folded(&index->query->style, recording, at)) {
            const uint64_t row[STACK_COLUMNS] = {
                index->stacks->len - id,
                innermost_place(index, position, dictionary_stack(dictionary, at)->frame)};
            id = g_array_append_vals(index->stacks, row, 1)->len - 1;
        }
        ids[at] = id;
    }
    g_array_set_size(index->pending, 0);
    return id;
}

void page_index_weigh(PageIndex *index, uint32_t stack, double share)
{
    uint64_t place = number_row(index->stacks, stack)[STACK_PLACE];
    g_array_index(index->places, Place, place).weight +=
        1 + (uint64_t)(MIN(share, 1) * SHARE_SCALE);
}

static json_t *pack_functions(PageIndex *index)
{
    g_autoptr(GArray) rows = number_rows_new(2);
    for (uint32_t id = 0; id < function_set_count(index->functions); id++) {
        const Function *function = function_set_get(index->functions, id);
        const uint64_t row[] = {payload_text(index->payload, function->name),
                                payload_text(index->payload, function->image)};
        g_array_append_vals(rows, row, 1);
    }
    return payload_pack_named(index->payload, rows, (const char *[]){"name", "image", NULL});
}

static json_t *pack_places(PageIndex *index, const PageRequest *request)
{
    Payload *payload = index->payload;
    g_autofree uint32_t *instructions = page_add_code(payload, request, index->places);
    g_autoptr(GStringChunk) text = g_string_chunk_new(1 << 16);
    g_autoptr(GArray) entries = drill_entries(index->places, text);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        const Place *place = entry->place;
        size_t at = (size_t)(place - &g_array_index(index->places, Place, 0));
        uint64_t *row = number_row(index->place_rows, at);
        row[IMAGE] = payload_text(payload, entry->names[LEVEL_IMAGE]);
        row[UNIT] = payload_text(payload, entry->names[LEVEL_UNIT]);
        row[FILE_NAME] = payload_text(payload, entry->names[LEVEL_FILE]);
        row[ADDRESS] = place->has_address && place->weight ? place->frame->offset : 0;
        row[INSTRUCTION] = instructions[at];
    }
    return payload_pack_named(payload, index->place_rows,
                              (const char *[]){"fn", "depth", "image", "unit", "file", "line",
                                               "address", "instruction", NULL});
}

void page_index_finish(PageIndex *index, const PageRequest *request)
{
    json_t *document = index->payload->document;
    json_object_set_new(
        document, "stacks",
        payload_pack_named(index->payload, index->stacks, (const char *[]){"back", "place", NULL}));
    json_object_set_new(document, "functions", pack_functions(index));
    json_object_set_new(document, "places", pack_places(index, request));
}
