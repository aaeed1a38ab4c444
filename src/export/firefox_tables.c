/* What the threads of a Firefox profile share. An index is the catalog's id, less one. */
#include "base/clock.h"
#include "export/core/text.h"
#include "export/firefox.h"
#include "query/scan/run_facts.h"
#include "tables/cpu.h"

#include <inttypes.h>

/* The first in which threads share their stacks. The profiler upgrades older versions as it loads. */
#define PROCESSED_VERSION "60"
#define GECKO_VERSION "32"

enum { RESOURCE_IS_LIBRARY = 1 };

static const char *const categories[][2] = {
    [CATEGORY_OTHER] = {"Other", "grey"},          [CATEGORY_NATIVE] = {"Native", "blue"},
    [CATEGORY_GENERATED] = {"Generated", "green"}, [CATEGORY_KERNEL] = {"Kernel", "orange"},
    [CATEGORY_EVENTS] = {"Events", "purple"},
};

uint32_t firefox_string(Firefox *firefox, const char *text)
{
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(firefox->string_ids, text));
    if (!id) {
        g_ptr_array_add(firefox->strings, (void *)text);
        id = firefox->strings->len;
        g_hash_table_insert(firefox->string_ids, (void *)text, GUINT_TO_POINTER(id));
    }
    return id - 1;
}

void firefox_put_table(Firefox *firefox, const char *name, const char *columns)
{
    fprintf(firefox->out, "\"%s\":{\"length\":%" PRIu64 ",", name, firefox->columns.length);
    json_columns_write(&firefox->columns, columns, firefox->out);
    fputc('}', firefox->out);
}

void firefox_append_marker_type(GString *out, const Track *track)
{
    gssize start = (gssize)out->len + 1;
    append_json_text(out, track->table->name);
    g_string_insert(out, start, track->has_sums ? "sums of " : "rows of ");
}

static const char *format_of(const Column *column)
{
    ColumnType type = column->type;
    if (type == COLUMN_STRING || type == COLUMN_ENUM || type == COLUMN_STACK ||
        type == COLUMN_ADDRESS || type == COLUMN_BOOL)
        return "string";
    if (g_str_equal(column->unit, "ns"))
        return "nanoseconds";
    if (g_str_equal(column->unit, "bytes"))
        return "bytes";
    return type == COLUMN_F64 ? "decimal" : "integer";
}

static void append_marker_schema(GString *out, const Track *track)
{
    bool is_level = track->kind == ROWS_LEVELS;
    firefox_append_marker_type(g_string_append(out, "{\"name\":"), track);
    append_json_text(g_string_append(out, ",\"description\":"), track->table->doc);
    g_string_append(out, ",\"display\":[\"marker-chart\",\"marker-table\"],");
    if (is_level)
        g_string_append(out, "\"graphs\":[{\"key\":\"" FIELD_PREFIX "value\",\"type\":\"line\"}],");
    g_string_append(out, "\"fields\":[");
    for (uint64_t rest = track->fields; rest; rest &= rest - 1) {
        const Column *column = &track->table->columns[__builtin_ctzll(rest)];
        g_autofree char *key = g_strconcat(FIELD_PREFIX, is_level ? "value" : column->name, NULL);
        g_string_append(out, rest == track->fields ? "" : ",");
        append_json_text(g_string_append(out, "{\"key\":"), key);
        append_json_text(g_string_append(out, ",\"label\":"), column->name);
        g_string_append_printf(out, ",\"format\":\"%s\"}", format_of(column));
    }
    g_string_append(out, "]}");
}

void firefox_put_meta(Firefox *firefox)
{
    const SortedTimeline *timeline = firefox->timeline;
    Recording *first = timeline->query->recordings->pdata[0];
    const char *command = recording_setting(first, "command");
    const char *rate = recording_setting(first, "rate_hz");
    uint64_t rate_hz = rate ? g_ascii_strtoull(rate, NULL, 10) : 0;
    GString *text = g_string_append(
        firefox->text,
        "\"meta\":{\"version\":" GECKO_VERSION ",\"preprocessedProfileVersion\":" PROCESSED_VERSION
        ",\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,"
        "\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,"
        "\"importedFrom\":\"kymo\",\"product\":");
    append_json_text(text, command ? command : first->origin);
    append_decimal(g_string_append(text, ",\"startTime\":"), timeline->realtime_ns / NS_PER_US, 3);
    /* Left to itself, the profiler would hide the markers that follow the last sample. */
    append_decimal(g_string_append(text, ",\"profilingStartTime\":0,\"profilingEndTime\":"),
                   firefox->end_time + NS_PER_MS, 6);
    append_decimal(g_string_append(text, ",\"interval\":"),
                   rate_hz ? MAX(NS_PER_SECOND / rate_hz, 1) : NS_PER_MS, 6);
    if (timeline->query->metric == &cpu_metric)
        g_string_append(text, ",\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\","
                              "\"threadCPUDelta\":\"ns\"}");
    g_string_append(text, ",\"categories\":[");
    for (size_t i = 0; i < G_N_ELEMENTS(categories); i++)
        g_string_append_printf(text,
                               "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
                               i ? "," : "", categories[i][0], categories[i][1]);
    g_string_append(text, "],\"markerSchema\":[");
    for (guint i = 1; i < timeline->tracks->len; i++)
        append_marker_schema(g_string_append(text, i > 1 ? "," : ""), timeline->tracks->pdata[i]);
    write_out_text(g_string_append(text, "]},\n"), firefox->out);
}

/* Values that are not indexes or counts. */
enum { JSON_NULL = -2, JSON_FALSE = -3 };

static void add_values(Firefox *firefox, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        GString *text = json_columns_next(&firefox->columns, i);
        if (values[i] >= 0)
            append_unsigned(text, (uint64_t)values[i]);
        else
            g_string_append(text, values[i] == JSON_NULL    ? "null"
                                  : values[i] == JSON_FALSE ? "false"
                                                            : "-1");
    }
}

#define add_row(firefox, ...) \
    add_values(firefox, (int64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((int64_t[]){__VA_ARGS__})))

static void end_table(Firefox *firefox, const char *name, const char *columns)
{
    firefox_put_table(firefox, name, columns);
    fputs(",\n", firefox->out);
}

/* Breakpad's id is the build id's first 16 bytes as a little-endian GUID, and then a 0. */
static void append_breakpad_id(GString *out, const char *build_id)
{
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < 2 * sizeof order; i++) {
        size_t at = 2 * (size_t)order[i / 2] + i % 2;
        bool is_digit = at < strlen(build_id) && g_ascii_isxdigit(build_id[at]);
        g_string_append_c(out, is_digit ? g_ascii_toupper(build_id[at]) : '0');
    }
    g_string_append_c(out, '0');
}

static void put_libraries(Firefox *firefox, const Catalog *catalog)
{
    GString *text = g_string_append(firefox->text, "\"libs\":[");
    for (guint id = 1; id < catalog->images->len; id++) {
        const CatalogImage *image = catalog_image(catalog, id);
        const char *name = catalog_image_name(catalog, id);
        append_json_text(g_string_append(text, id > 1 ? ",{\"name\":" : "{\"name\":"), name);
        append_json_text(g_string_append(text, ",\"debugName\":"), name);
        append_json_text(g_string_append(text, ",\"path\":"), image->path);
        append_json_text(g_string_append(text, ",\"debugPath\":"), image->path);
        append_json_text(g_string_append(text, ",\"codeId\":"), image->build_id);
        append_breakpad_id(g_string_append(text, ",\"breakpadId\":\""), image->build_id);
        g_string_append(text, "\",\"arch\":\"\"}");
        add_row(firefox, id - 1, firefox_string(firefox, name), JSON_NULL, RESOURCE_IS_LIBRARY);
    }
    write_out_text(g_string_append(text, "],\n\"shared\":{"), firefox->out);
    end_table(firefox, "resourceTable", "lib name host type");
}

static void put_functions(Firefox *firefox, const Catalog *catalog)
{
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(uint32_t));
    IdMap source_ids = {0};
    for (guint id = 1; id < catalog->functions->len; id++) {
        const CatalogFunction *function = catalog_function(catalog, id);
        int64_t source = JSON_NULL;
        if (*function->file) {
            uint32_t file = firefox_string(firefox, function->file);
            uint32_t *known = id_map_slot(&source_ids, file, 0);
            *known = *known ? *known : g_array_append_val(sources, file)->len;
            source = *known - 1;
        }
        add_row(firefox, firefox_string(firefox, function->name), JSON_FALSE, JSON_FALSE,
                (int64_t)function->image - 1, source, JSON_NULL, JSON_NULL);
    }
    id_map_clear(&source_ids);
    end_table(firefox, "funcTable",
              "name isJS relevantForJS resource source lineNumber columnNumber");
    for (guint i = 0; i < sources->len; i++)
        add_row(firefox, g_array_index(sources, uint32_t, i), JSON_NULL);
    end_table(firefox, "sources", "filename uuid");
}

static FirefoxCategory category_of(const Catalog *catalog, const CatalogLine *line)
{
    const CatalogFrame *frame = catalog_frame(catalog, line->frame);
    if (g_str_equal(catalog_function(catalog, line->function)->name, NAME_KERNEL) ||
        g_str_has_prefix(catalog_image_name(catalog, frame->image), KERNEL_IMAGE_PREFIX))
        return CATEGORY_KERNEL;
    if (frame->kind == FRAME_SYNTHETIC)
        return CATEGORY_OTHER;
    return frame->kind == FRAME_NATIVE ? CATEGORY_NATIVE : CATEGORY_GENERATED;
}

void firefox_put_shared(Firefox *firefox)
{
    const Catalog *catalog = firefox->timeline->catalog;
    put_libraries(firefox, catalog);
    put_functions(firefox, catalog);
    for (guint id = 1; id < catalog->lines->len; id++) {
        const CatalogLine *line = catalog_line(catalog, id);
        const CatalogFrame *frame = catalog_frame(catalog, line->frame);
        bool has_address = frame->image && frame->address <= INT32_MAX;
        bool has_line = line->number &&
                        g_str_equal(line->file, catalog_function(catalog, line->function)->file);
        add_row(firefox, has_address ? (int64_t)frame->address : -1, id - frame->first_line,
                category_of(catalog, line), 0, line->function - 1, JSON_NULL, 0,
                has_line ? (int64_t)line->number : JSON_NULL, JSON_NULL);
    }
    end_table(firefox, "frameTable",
              "address inlineDepth category subcategory func nativeSymbol innerWindowID line "
              "column");
    for (guint id = 1; id < catalog->calls->len; id++) {
        const CatalogCall *call = catalog_call(catalog, id);
        add_row(firefox, call->line - 1, call->parent ? (int64_t)call->parent - 1 : JSON_NULL);
    }
    end_table(firefox, "stackTable", "frame prefix");
    end_table(firefox, "nativeSymbols", "libIndex address name functionSize");
    for (guint i = 0; i < firefox->strings->len; i++)
        append_json_text(json_columns_next(&firefox->columns, 0), firefox->strings->pdata[i]);
    json_columns_write(&firefox->columns, "stringArray", firefox->out);
    fputc('}', firefox->out);
}
