/* Numbers the page's threads, stacks and places. A frame has one place for its real function, then
 * one for each function inlined there. The style is applied here, so the page knows nothing of it. */
#include "page/parts.h"
#include "query/frames/function_set.h"
#include "query/frames/stack_merger.h"
#include "query/scan/owners.h"
#include "query/scan/runs.h"
#include "util/id_map.h"
#include "views/code/drill_path.h"

/* Shares become the whole weights of places by this factor. */
#define SHARE_SCALE 1e12

enum { FUNCTION, DEPTH, IMAGE, UNIT, FILE_NAME, LINE, ADDRESS, INSTRUCTION, PLACE_COLUMNS };

struct PageIndex {
    Payload *payload;
    const Query *query;
    IdMap thread_ids;
    guint *runs; /* by position, once known; plus 1 */
    json_t *threads;
    StackMerger *merger; /* a key is the innermost place of a frame */
    GArray *places;      /* of Place */
    GArray *place_rows;
    FunctionSet *functions;
};

static void add_places(void *context, Recording *recording, uint32_t frame, GArray *keys)
{
    PageIndex *index = context;
    const FrameStyle *style = &index->query->style;
    size_t count = frame_name_count(style, recording, frame);
    for (size_t depth = 0; depth < count; depth++) {
        Place place = place_at(style, recording, frame, depth);
        g_array_append_val(index->places, place);
        const uint64_t row[PLACE_COLUMNS] = {
            [FUNCTION] =
                function_set_add_name(index->functions, recording, &place.name, GRAIN_FUNCTION),
            [DEPTH] = depth,
            [LINE] = place.name.line};
        g_array_append_vals(index->place_rows, row, 1);
    }
    g_array_append_vals(keys, &(uint32_t){index->places->len - 1}, 1);
}

PageIndex *page_index_new(Payload *payload, const Query *query)
{
    PageIndex *index = g_new(PageIndex, 1);
    *index = (PageIndex){
        payload,
        query,
        .runs = g_new0(guint, query->recordings->len),
        .threads = json_array(),
        .merger = stack_merger_new(&query->style, MERGE_NO_CALLS, add_places, index),
        .places = g_array_new(false, false, sizeof(Place)),
        .place_rows = number_rows_new(PLACE_COLUMNS),
        .functions = function_set_new(),
    };
    json_object_set_new(payload->document, "threads", index->threads);
    return index;
}

void page_index_free(PageIndex *index)
{
    id_map_clear(&index->thread_ids);
    g_free(index->runs);
    stack_merger_free(index->merger);
    g_array_unref(index->places);
    g_array_unref(index->place_rows);
    function_set_free(index->functions);
    g_free(index);
}

/* The files of one run share their ids. */
static guint run_of(PageIndex *index, guint position)
{
    if (!index->runs[position])
        index->runs[position] = runs_first_position(index->query->recordings, position) + 1;
    return index->runs[position] - 1;
}

static json_t *describe_thread(PageIndex *index, guint position, uint64_t process_id, uint64_t id)
{
    Recording *recording = index->query->recordings->pdata[position];
    const Owner *process = recording_process(recording, process_id);
    const Owner *thread = recording_thread(recording, id);
    return json_pack("{si si sI sI sI sI so so so sI sI}", "recording", position, "run",
                     run_of(index, position), "threadId", (json_int_t)id, "processId",
                     (json_int_t)process_id, "pid", (json_int_t)process->system_id, "tid",
                     (json_int_t)thread->system_id, "name", json_printable(thread->name), "process",
                     json_printable(process->name), "command", json_printable(process->command),
                     "start", (json_int_t)page_time(recording, thread->start_time), "end",
                     (json_int_t)page_time(recording, thread->end_time));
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

uint32_t page_index_stack(PageIndex *index, guint position, uint64_t stack)
{
    return stack_merger_add(index->merger, index->query->recordings->pdata[position], stack);
}

void page_index_weigh(PageIndex *index, uint32_t stack, double share)
{
    uint32_t place = g_array_index(stack_merger_nodes(index->merger), MergedNode, stack).key;
    g_array_index(index->places, Place, place).weight +=
        1 + (uint64_t)(MIN(share, 1) * SHARE_SCALE);
}

static json_t *pack_stacks(PageIndex *index)
{
    const GArray *nodes = stack_merger_nodes(index->merger);
    g_autoptr(GArray) rows = number_rows_new(2);
    for (uint32_t id = 0; id < nodes->len; id++) {
        MergedNode node = g_array_index(nodes, MergedNode, id);
        g_array_append_vals(rows, (uint64_t[]){id - node.parent, node.key}, 1);
    }
    return payload_pack_named(index->payload, rows, (const char *[]){"back", "place", NULL});
}

static json_t *pack_places(PageIndex *index, const PageRequest *request)
{
    Payload *payload = index->payload;
    g_autofree uint32_t *instructions = page_add_code(payload, request, index->places);
    g_autoptr(GStringChunk) text = g_string_chunk_new(1 << 16);
    g_autoptr(GArray) entries = drill_entries(index->places, text);
    for (guint i = 0; i < entries->len; i++) {
        const DrillEntry *entry = &g_array_index(entries, DrillEntry, i);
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
    json_object_set_new(document, "stacks", pack_stacks(index));
    json_object_set_new(document, "functions",
                        page_pack_functions(index->payload, index->functions));
    json_object_set_new(document, "places", pack_places(index, request));
}
