/* Declares and fills the tables of stacks, tags and recordings. */
#include "export/warehouse/warehouse_tables.h"

#include "base/clock.h"
#include "base/hex.h"
#include "export/core/selection.h"
#include "query/scan/run_facts.h"
#include "query/scan/runs.h"

const char timestamp_unit[] = "us";

#define RECORDING_COLUMN                                   \
    {                                                      \
        "recording", COLUMN_I64, "", "Id of the recording" \
    }

static const Column stack_columns[] = {
    {"id", COLUMN_STACK, "", "A hash of the stack's frames"},
    {"parent", COLUMN_STACK, "", "Id of the stack of its callers, or 0"},
    {"frame", COLUMN_I64, "", "Id of its innermost frame"},
};
static const Table shared_stacks = {"kymo_stacks", "Call stacks, as a tree of frames",
                                    WITH_COUNT(stack_columns)};

static const Column frame_columns[] = {
    {"id", COLUMN_I64, "", "A hash of the frame and its symbols"},
    {"kind", COLUMN_STRING, "", "What sort of code it is, such as native or generated"},
    {"image", COLUMN_STRING, "", "File name of its executable or library"},
    {"build_id", COLUMN_STRING, "", "GNU build id of that file"},
    {"offset", COLUMN_ADDRESS, "", "ELF address in that file, or 0"},
};
static const Table shared_frames = {"kymo_frames", "Places in code that stacks pass through",
                                    WITH_COUNT(frame_columns)};

static const Column symbol_columns[] = {
    {"frame", COLUMN_I64, "", "Id of the frame"},
    {"depth", COLUMN_I32, "", "0 for its function; 1, 2, ... for inlined calls"},
    {"function", COLUMN_STRING, "", "Readable name of the function"},
    {"mangled", COLUMN_STRING, "", "Its linker name, where that differs"},
    {"file", COLUMN_STRING, "", "Source file of the code, or of the inlined call"},
    {"line", COLUMN_U32, "", "Line in that file, or 0"},
};
static const Table shared_symbols = {"kymo_symbols", "Names and source lines of frames",
                                     WITH_COUNT(symbol_columns)};

static const Column folded_columns[] = {
    {"stack", COLUMN_STACK, "", "Id of the stack"},
    {"function", COLUMN_STRING, "", "Its innermost function"},
    {"image", COLUMN_STRING, "", "File name of that function's executable or library"},
    {"folded", COLUMN_STRING, "", "All of its functions, as root;...;leaf"},
};
static const Table shared_folded = {"kymo_folded", "The stacks that rows refer to, as text",
                                    WITH_COUNT(folded_columns)};

static const Column tag_columns[] = {
    RECORDING_COLUMN,
    {"key", COLUMN_STRING, "", "The KEY of --tag KEY=VALUE"},
    {"value", COLUMN_STRING, "", "Its VALUE"},
};
static const Table tags_table = {"kymo_tags", "The tags of each recording",
                                 WITH_COUNT(tag_columns)};

static const Column recording_columns[] = {
    RECORDING_COLUMN,
    {"uuid", COLUMN_STRING, "", "The id in the file's header, in hex"},
    {"started", COLUMN_I64, timestamp_unit, "When it began, in UTC"},
    {"duration", COLUMN_DURATION, "ns", "How much time it covers"},
    {"command", COLUMN_STRING, "", "What was recorded"},
    {"origin", COLUMN_STRING, "", "The name of its file"},
    {"size", COLUMN_I64, "bytes", "The size of that file"},
    {"complete", COLUMN_BOOL, "", "Whether the recorder had finished it"},
    {"selection", COLUMN_STRING, "", "The options that chose its rows"},
    {"host", COLUMN_STRING, "", "The machine that it was recorded on"},
};
const Table recordings_table = {"kymo_recordings", "The recordings that have been added",
                                WITH_COUNT(recording_columns)};

static void pour_frames(const Catalog *catalog, Sink *sink)
{
    const Column *kinds = &frames_table.columns[FRAME_KIND];
    sink->begin(sink, &shared_frames, 1);
    for (guint id = 1; id < catalog->frames->len; id++) {
        const CatalogFrame *frame = catalog_frame(catalog, id);
        const char *build_id = frame->image ? catalog_image(catalog, frame->image)->build_id : "";
        sink->add(sink, (SinkValue[]){{frame->hash},
                                      {.text = column_state_name(kinds, frame->kind)},
                                      {.text = catalog_image_name(catalog, frame->image)},
                                      {.text = build_id},
                                      {frame->address}});
    }
    sink->end(sink);
    sink->begin(sink, &shared_symbols, 2);
    for (guint id = 1; id < catalog->lines->len; id++) {
        const CatalogLine *line = catalog_line(catalog, id);
        const CatalogFrame *frame = catalog_frame(catalog, line->frame);
        const CatalogFunction *function = catalog_function(catalog, line->function);
        sink->add(sink, (SinkValue[]){{frame->hash},
                                      {id - frame->first_line},
                                      {.text = function->name},
                                      {.text = line->mangled},
                                      {.text = line->file},
                                      {line->number}});
    }
    sink->end(sink);
}

void pour_stacks(Catalog *catalog, const GByteArray *is_used, Sink *sink)
{
    pour_frames(catalog, sink);
    sink->begin(sink, &shared_stacks, 1);
    for (guint id = 1; id < catalog->stacks->len; id++) {
        MergedNode node = catalog_node(catalog, id);
        sink->add(sink, (SinkValue[]){{catalog_stack(catalog, id)->hash},
                                      {catalog_stack(catalog, node.parent)->hash},
                                      {catalog_frame(catalog, (uint32_t)node.key)->hash}});
    }
    sink->end(sink);
    g_autoptr(GString) folded = g_string_new(NULL);
    sink->begin(sink, &shared_folded, 1);
    for (guint id = 1; id < is_used->len && !sink->error; id++) {
        if (!is_used->data[id])
            continue;
        const CatalogStack *stack = catalog_stack(catalog, id);
        const CatalogFunction *leaf =
            catalog_function(catalog, catalog_called(catalog, stack->call));
        catalog_fold(catalog, stack->call, folded);
        sink->add(sink, (SinkValue[]){{stack->hash},
                                      {.text = leaf->name},
                                      {.text = catalog_image_name(catalog, leaf->image)},
                                      {.text = folded->str}});
    }
    sink->end(sink);
}

uint64_t warehouse_key(const Recording *recording)
{
    Cursor id = cursor_over(recording->file->header.recording_id, ID_BYTES);
    uint64_t first = cursor_u64(&id);
    return first ^ cursor_u64(&id);
}

char *warehouse_uuid(const Recording *recording)
{
    return hex_write(g_malloc(2 * ID_BYTES + 1), recording->file->header.recording_id, ID_BYTES);
}

void pour_identity(const Warehouse *warehouse, Recording *recording, Sink *sink)
{
    uint64_t key = warehouse_key(recording);
    g_autoptr(GArray) settings = recording_settings(recording);
    sink->begin(sink, &tags_table, 0);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *setting = &g_array_index(settings, Setting, i);
        const char *tag = tag_of_setting(setting->name);
        if (tag)
            sink->add(sink, (SinkValue[]){{key}, {.text = tag}, {.text = setting->value}});
    }
    sink->end(sink);

    const FileHeader *header = &recording->file->header;
    const char *command = recording_setting(recording, "command");
    g_autofree char *uuid = warehouse_uuid(recording);
    Table table = recordings_table;
    table.column_count -= sink->is_partitioned;
    sink->begin(sink, &table, 1);
    sink->add(sink, (SinkValue[]){{key},
                                  {.text = uuid},
                                  {header->realtime_ns / NS_PER_US},
                                  {recording->end_time - recording_start(recording)},
                                  {.text = command ? command : ""},
                                  {.text = recording->origin},
                                  {recording->file->size},
                                  {recording->is_complete},
                                  {.text = warehouse->selection},
                                  {.text = header->host}});
    sink->end(sink);
}
