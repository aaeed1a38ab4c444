/* speedscope's own format: a sampled profile for each thread, in order of time. */
#include "export/core/columns.h"
#include "export/core/exporter.h"
#include "export/core/text.h"
#include "export/core/timeline.h"
#include "query/scan/owners.h"
#include "query/scan/run_facts.h"

#include <inttypes.h>

enum { SAMPLES, WEIGHTS };

typedef struct Scope {
    FILE *out;
    Timeline *timeline;
    const char *unit;
    JsonColumns columns;
    GString *text;
    GArray *calls;

    const Strand *strand;
    uint64_t total;
    uint32_t call; /* samples that follow one another with the same stack are one */
    uint64_t weight;

    size_t profile_count;
    size_t heaviest;
    uint64_t heaviest_total;
} Scope;

static void end_sample(Scope *scope)
{
    if (!scope->weight)
        return;
    const Catalog *catalog = scope->timeline->catalog;
    catalog_path(catalog, scope->call, scope->calls);
    GString *frames = json_columns_next(&scope->columns, SAMPLES);
    for (guint i = 0; i < scope->calls->len; i++)
        append_unsigned(g_string_append_c(frames, i ? ',' : '['),
                        catalog_called(catalog, g_array_index(scope->calls, uint32_t, i)) - 1);
    g_string_append_c(frames, ']');
    append_unsigned(json_columns_next(&scope->columns, WEIGHTS), scope->weight);
    scope->total += scope->weight;
    scope->weight = 0;
}

static void put_profile(Scope *scope, const char *name)
{
    end_sample(scope);
    append_json_text(scope->text, name);
    fprintf(scope->out,
            "%s\n{\"type\":\"sampled\",\"name\":%s,\"unit\":\"%s\",\"startValue\":0,"
            "\"endValue\":%" PRIu64 ",",
            scope->profile_count ? "," : "", scope->text->str, scope->unit, scope->total);
    g_string_truncate(scope->text, 0);
    json_columns_write(&scope->columns, "samples weights", scope->out);
    fputc('}', scope->out);
    if (scope->total > scope->heaviest_total) {
        scope->heaviest = scope->profile_count;
        scope->heaviest_total = scope->total;
    }
    scope->profile_count++;
    scope->total = 0;
}

static void end_strand(Scope *scope)
{
    const Strand *strand = scope->strand;
    g_autofree char *process = strand_process_name(scope->timeline, strand);
    g_autofree char *name =
        g_strdup_printf("%s: %s %" PRIu64, process, strand_thread_name(strand),
                        recording_thread(strand->recording, strand->thread)->system_id);
    put_profile(scope, name);
}

static void put_frames(Scope *scope)
{
    const Catalog *catalog = scope->timeline->catalog;
    for (guint id = 1; id < catalog->functions->len; id++) {
        const CatalogFunction *function = catalog_function(catalog, id);
        GString *text = g_string_append(scope->text, id > 1 ? ",\n" : "\n");
        append_json_text(g_string_append(text, "{\"name\":"), function->name);
        const char *file =
            *function->file ? function->file : catalog_image_name(catalog, function->image);
        if (*file)
            append_json_text(g_string_append(text, ",\"file\":"), file);
        write_out_text(g_string_append_c(text, '}'), scope->out);
    }
}

bool export_speedscope(const Query *query, FILE *out, GError **error)
{
    const Metric *metric = query->metric;
    g_autoptr(Timeline) timeline = timeline_new(query, "");
    for (size_t i = 0; i < MAX_METRIC_PARTS && metric->parts[i].table; i++)
        timeline_add_weights(timeline, &metric->parts[i]);
    if (!timeline_succeeded(timeline, error))
        return false;

    g_autoptr(GString) text =
        g_string_new("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                     "\"exporter\":\"kymo@" KYMO_VERSION "\",\"name\":");
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(uint32_t));
    const char *unit = g_str_equal(metric->unit, "ns")      ? "nanoseconds"
                       : g_str_equal(metric->unit, "bytes") ? "bytes"
                                                            : "none";
    Scope scope = {out, timeline, unit, .text = text, .calls = calls};
    Recording *first = query->recordings->pdata[0];
    const char *command = recording_setting(first, "command");
    g_autofree char *title =
        g_strdup_printf("%s: %s", command ? command : first->origin, metric->name);
    append_json_text(text, title);
    write_out_text(g_string_append(text, ",\"shared\":{\"frames\":["), out);
    put_frames(&scope);
    fputs("]},\"profiles\":[", out);
    for (Moment moment; timeline_next(timeline, &moment) && !ferror(out);) {
        if (scope.strand && moment.strand != scope.strand)
            end_strand(&scope);
        if (moment.call != scope.call)
            end_sample(&scope);
        scope.strand = moment.strand;
        scope.call = moment.call;
        scope.weight += moment.weight;
    }
    if (scope.strand)
        end_strand(&scope);
    else
        put_profile(&scope, "no events");
    fprintf(out, "\n],\"activeProfileIndex\":%zu}\n", scope.heaviest);
    return json_columns_close(&scope.columns, error) && timeline_succeeded(timeline, error);
}
