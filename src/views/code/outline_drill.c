/* The drill-down as an outline, with a topic at every level. */
#include "query/scan/derived_tasks.h"
#include "views/calls/outline.h"
#include "views/code/drill_items.h"

typedef struct DrillState {
    const FrameStyle *style;
    SourceFinder *sources;
    CodeFinder *code;
    GArray *places;
    GArray *entries;
} DrillState;

static void free_state(void *pointer)
{
    DrillState *state = pointer;
    source_finder_free(state->sources);
    code_finder_free(state->code);
    g_array_unref(state->places);
    g_array_unref(state->entries);
    g_free(state);
}

static DrillLevel level_below(const Topic *topic)
{
    DrillLevel level = LEVEL_IMAGE;
    for (; topic->parent; topic = topic->parent)
        level++;
    return level;
}

static void unfold(Outline *outline, Topic *topic)
{
    DrillState *state = outline->state;
    if (!topic->part_count)
        return;
    DrillLevel level = level_below(topic);
    Branch branch = {topic->parts, topic->part_count, level, topic->weight};
    g_autoptr(GArray) items = drill_items(branch, state->code, state->style, outline->text);
    bool is_last = level == LEVEL_INSTRUCTION;
    if (is_last && items->len == 1 && !g_array_index(items, DrillItem, 0).order)
        return;
    for (guint i = 0; i < items->len; i++) {
        const DrillItem *item = &g_array_index(items, DrillItem, i);
        const char *source = level == LEVEL_LINE ? drill_source(state->sources, item->entries) : "";
        outline_add(outline, topic,
                    (Topic){.name = item->name,
                            .key = is_last ? item->name : item->entries->names[level],
                            .detail = g_string_chunk_insert_const(outline->text, source),
                            .function = level == LEVEL_FUNCTION ? item->name : topic->function,
                            .kind = level_names[level],
                            .weight = item->weight,
                            .order = item->order,
                            .keeps_order = is_last,
                            .is_searched = level < LEVEL_LINE,
                            .parts = item->entries,
                            .part_count = item->count});
    }
}

static void warn(const Outline *outline, Result *result)
{
    source_finder_warn(((const DrillState *)outline->state)->sources, result);
}

/* Returns the name of the program that the first process came to run, after any exec. */
static const char *program_name(Recording *recording)
{
    uint64_t first[MAX_COLUMNS] = {[PROCESS_ID] = UINT64_MAX};
    g_autoptr(Scan) scan = scan_open(recording, &processes_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        if (row[PROCESS_ID] < first[PROCESS_ID])
            memcpy(first, row, processes_table.column_count * sizeof *row);
    g_autoptr(Scan) again = scan_open(recording, &processes_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(again, row);)
        if (row[PROCESS_PID] == first[PROCESS_PID] && row[PROCESS_ID] > first[PROCESS_ID])
            memcpy(first, row, processes_table.column_count * sizeof *row);
    return recording_string(recording, first[PROCESS_NAME]);
}

/* The kernel cuts a program's name short, and takes it from a link: python3 runs python3.11. */
static Topic *main_program(Outline *outline, Recording *recording)
{
    const char *program = program_name(recording);
    const GPtrArray *images = outline_children(outline, outline->root);
    for (guint i = 0; *program && i < images->len; i++) {
        Topic *image = images->pdata[i];
        if (g_str_has_prefix(path_tail(image->key), program) && !strstr(image->name, ".so"))
            return image;
    }
    return outline->root;
}

Outline *outline_of_drill(const ViewRequest *request)
{
    const Query *query = &request->query;
    uint64_t whole = 0;
    DrillState *state = g_new(DrillState, 1);
    *state = (DrillState){&query->style, source_finder_new(query->recordings, &request->paths),
                          code_finder_new(&request->paths), query_places(query, &whole)};
    Outline *outline = outline_new((Outline){.weight_name = "self",
                                             .skips_sole_children = true,
                                             .unfold = unfold,
                                             .warn = warn,
                                             .state = state,
                                             .free_state = free_state},
                                   whole);
    state->entries = drill_entries(state->places, outline->text);
    outline->root->parts = state->entries->data;
    outline->root->part_count = state->entries->len;
    outline->start = main_program(outline, query->recordings->pdata[0]);
    return outline;
}
