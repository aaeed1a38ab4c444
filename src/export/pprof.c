/* pprof's profile.proto, compressed by gzip: all of it but the samples. */
#include "export/pprof.h"

#include "base/clock.h"
#include "export/core/exporter.h"
#include "export/core/selection.h"
#include "query/scan/run_facts.h"
#include "tables/cpu.h"
#include "util/bytes.h"
#include "util/failure.h"

#include <errno.h>
#include <unistd.h>

void pprof_put_number(GByteArray *message, unsigned field, uint64_t value)
{
    if (!value)
        return;
    bytes_put_varint(message, field << 3 | WIRE_VARINT);
    bytes_put_varint(message, value);
}

void pprof_put_inner(GByteArray *message, unsigned field, GByteArray *inner)
{
    bytes_put_varint(message, field << 3 | WIRE_BYTES);
    bytes_put_varint(message, inner->len);
    g_byte_array_append(message, inner->data, inner->len);
    g_byte_array_set_size(inner, 0);
}

static void write_head(Pprof *pprof, unsigned field, unsigned wire_type, uint64_t value)
{
    uint8_t head[2 * VARINT_MAX_BYTES];
    size_t size = varint_put(head, field << 3 | wire_type);
    gzfwrite(head, 1, size + varint_put(head + size, value), pprof->file);
}

void pprof_write(Pprof *pprof, unsigned field)
{
    write_head(pprof, field, WIRE_BYTES, pprof->message->len);
    gzfwrite(pprof->message->data, 1, pprof->message->len, pprof->file);
    g_byte_array_set_size(pprof->message, 0);
}

uint64_t pprof_string(Pprof *pprof, const char *text)
{
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(pprof->string_ids, text));
    if (!id) {
        id = g_hash_table_size(pprof->string_ids) + 1;
        g_hash_table_insert(pprof->string_ids, g_strdup(text), GUINT_TO_POINTER(id));
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        write_head(pprof, PPROF_STRING, WIRE_BYTES, strlen(valid));
        gzputs(pprof->file, valid);
    }
    return id - 1;
}

static void put_text(Pprof *pprof, unsigned field, const char *text)
{
    pprof_put_number(pprof->message, field, pprof_string(pprof, text));
}

static void write_type(Pprof *pprof, unsigned field, const Metric *metric)
{
    const char *unit = *metric->unit ? metric->unit : "count";
    put_text(pprof, PPROF_TYPE_NAME, metric->name);
    put_text(pprof, PPROF_TYPE_UNIT, g_str_equal(unit, "ns") ? "nanoseconds" : unit);
    pprof_write(pprof, field);
}

static void write_facts(Pprof *pprof, const Query *query, const GPtrArray *metrics)
{
    for (guint i = 0; i < metrics->len; i++)
        write_type(pprof, PPROF_SAMPLE_TYPE, metrics->pdata[i]);
    const Metric *usual = metrics->pdata[0];
    write_head(pprof, PPROF_DEFAULT_TYPE, WIRE_VARINT, pprof_string(pprof, usual->name));
    uint64_t start = UINT64_MAX;
    uint64_t duration = 0;
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        start = MIN(start, recording->file->header.realtime_ns);
        duration += recording_outcome(recording).wall_ns;
    }
    write_head(pprof, PPROF_TIME, WIRE_VARINT, start);
    write_head(pprof, PPROF_DURATION, WIRE_VARINT, duration);
    const char *rate = recording_setting(query->recordings->pdata[0], "rate_hz");
    uint64_t rate_hz = rate && usual == &cpu_metric ? g_ascii_strtoull(rate, NULL, 10) : 0;
    write_type(pprof, PPROF_PERIOD_TYPE, usual);
    write_head(pprof, PPROF_PERIOD, WIRE_VARINT, rate_hz ? NS_PER_SECOND / rate_hz : 1);
}

/* A mapping that spans all of memory tells pprof that addresses are those of the ELF file. */
static void write_mapping(Pprof *pprof, uint32_t id)
{
    const CatalogImage *image = catalog_image(pprof->catalog, id);
    pprof_put_number(pprof->message, PPROF_ID, id);
    pprof_put_number(pprof->message, PPROF_MAPPING_LIMIT, UINT64_MAX);
    put_text(pprof, PPROF_MAPPING_FILE, image->path);
    put_text(pprof, PPROF_MAPPING_BUILD_ID, image->build_id);
    for (unsigned flag = PPROF_MAPPING_HAS_FUNCTIONS; flag <= PPROF_MAPPING_HAS_INLINING; flag++)
        pprof_put_number(pprof->message, flag, true);
    pprof_write(pprof, PPROF_MAPPING);
}

/* pprof takes the first for the program, so libraries come last. */
static void write_mappings(Pprof *pprof)
{
    for (int are_libraries = false; are_libraries <= true; are_libraries++) {
        for (guint id = 1; id < pprof->catalog->images->len; id++) {
            const char *name = catalog_image_name(pprof->catalog, id);
            if ((*name == '[' || strstr(name, ".so")) == are_libraries)
                write_mapping(pprof, id);
        }
    }
}

/* A line has no file of its own, so a function is written once for each file that it has lines in. */
static uint32_t write_function(Pprof *pprof, IdMap *written, const CatalogLine *line)
{
    uint32_t *id = id_map_slot(written, pprof_string(pprof, line->file), line->function);
    if (*id)
        return *id;
    *id = (uint32_t)written->count;
    const CatalogFunction *function = catalog_function(pprof->catalog, line->function);
    /* pprof strips the brackets from a name that is the same as its linker name. */
    const char *plain = strpbrk(function->name, "(<") ? "" : function->name;
    pprof_put_number(pprof->message, PPROF_ID, *id);
    put_text(pprof, PPROF_FUNCTION_NAME, function->name);
    put_text(pprof, PPROF_FUNCTION_MANGLED, *line->mangled ? line->mangled : plain);
    put_text(pprof, PPROF_FUNCTION_FILE, line->file);
    pprof_write(pprof, PPROF_FUNCTION);
    return *id;
}

static void write_locations(Pprof *pprof)
{
    const Catalog *catalog = pprof->catalog;
    IdMap written = {0};
    g_autofree uint32_t *functions = g_new(uint32_t, catalog->lines->len);
    for (guint id = 1; id < catalog->lines->len; id++)
        functions[id] = write_function(pprof, &written, catalog_line(catalog, id));
    id_map_clear(&written);
    for (guint id = 1; id < catalog->frames->len; id++) {
        const CatalogFrame *frame = catalog_frame(catalog, id);
        pprof_put_number(pprof->message, PPROF_ID, id);
        pprof_put_number(pprof->message, PPROF_LOCATION_MAPPING, frame->image);
        pprof_put_number(pprof->message, PPROF_LOCATION_ADDRESS, frame->address);
        for (uint32_t line = frame->first_line + frame->line_count; line-- > frame->first_line;) {
            pprof_put_number(pprof->inner, PPROF_LINE_FUNCTION, functions[line]);
            pprof_put_number(pprof->inner, PPROF_LINE_NUMBER, catalog_line(catalog, line)->number);
            pprof_put_inner(pprof->message, PPROF_LOCATION_LINE, pprof->inner);
        }
        pprof_write(pprof, PPROF_LOCATION);
    }
}

bool export_pprof(const Query *query, FILE *out, GError **error)
{
    g_autoptr(GPtrArray) metrics = selected_metrics(query, error);
    if (!metrics)
        return false;
    g_autoptr(Catalog) catalog = catalog_new(&query->style);
    g_autoptr(GHashTable) string_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GByteArray) message = g_byte_array_new();
    g_autoptr(GByteArray) inner = g_byte_array_new();
    Pprof pprof = {gzdopen(dup(fileno(out)), "wb4"), catalog, string_ids, message, inner};
    if (!pprof.file)
        return fail(error, "cannot write the profile: %s", g_strerror(errno));
    pprof_string(&pprof, "");
    write_facts(&pprof, query, metrics);
    for (guint i = 0; i < query->recordings->len; i++)
        pprof_write_samples(&pprof, query, metrics, query->recordings->pdata[i]);
    write_mappings(&pprof);
    write_locations(&pprof);
    g_autoptr(GPtrArray) warnings = query_warnings(query);
    for (guint i = 0; i < warnings->len; i++)
        write_head(&pprof, PPROF_COMMENT, WIRE_VARINT, pprof_string(&pprof, warnings->pdata[i]));
    int status;
    gzerror(pprof.file, &status);
    if (gzclose(pprof.file) != Z_OK || status != Z_OK)
        return fail(error, "cannot write the profile: %s", g_strerror(errno));
    return query_succeeded(query, error);
}
