/* speedscope's own format: a sampled profile for each thread, in order of time. */
#include "export/core/columns.h"
#include "export/core/exporter.h"
#include "export/core/sorted_timeline.h"
#include "export/core/text.h"
#include "query/scan/owners.h"
#include "query/scan/run_facts.h"

#include <inttypes.h>

enum { SAMPLES, WEIGHTS };

typedef struct Speedscope {
    FILE *out;
    SortedTimeline *timeline;
    const char *unit;
    JsonColumns columns;
    GString *text;
    GArray *calls;

    const ShownThread *thread;
    uint64_t total;
    uint32_t call; /* samples that follow one another with the same stack are one */
    uint64_t weight;

    size_t profile_count;
    size_t heaviest;
    uint64_t heaviest_total;
} Speedscope;

static void end_sample(Speedscope *scope)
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

static void put_profile(Speedscope *scope, const char *name)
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

static void end_thread(Speedscope *scope)
{
    const ShownThread *thread = scope->thread;
    g_autofree char *process = shown_process_name(scope->timeline, thread);
    g_autofree char *name =
        g_strdup_printf("%s: %s %" PRIu64, process, shown_thread_name(thread),
                        recording_thread(thread->recording, thread->thread_id)->system_id);
    put_profile(scope, name);
}

static void put_frames(Speedscope *scope)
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
    g_autoptr(SortedTimeline) timeline = sorted_timeline_new(query, "");
    for (size_t i = 0; i < MAX_METRIC_PARTS && metric->parts[i].table; i++)
        sorted_timeline_add_weights(timeline, &metric->parts[i]);
    if (!sorted_timeline_succeeded(timeline, error))
        return false;

    g_autoptr(GString) text =
        g_string_new("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                     "\"exporter\":\"kymo@" KYMO_VERSION "\",\"name\":");
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(uint32_t));
    const char *unit = g_str_equal(metric->unit, "ns")      ? "nanoseconds"
                       : g_str_equal(metric->unit, "bytes") ? "bytes"
                                                            : "none";
    Speedscope scope = {out, timeline, unit, .text = text, .calls = calls};
    Recording *first = query->recordings->pdata[0];
    const char *command = recording_setting(first, "command");
    g_autofree char *title =
        g_strdup_printf("%s: %s", command ? command : first->origin, metric->name);
    append_json_text(text, title);
    write_out_text(g_string_append(text, ",\"shared\":{\"frames\":["), out);
    put_frames(&scope);
    fputs("]},\"profiles\":[", out);
    for (SortedRow row; sorted_timeline_next(timeline, &row) && !ferror(out);) {
        if (scope.thread && row.thread != scope.thread)
            end_thread(&scope);
        if (row.call != scope.call)
            end_sample(&scope);
        scope.thread = row.thread;
        scope.call = row.call;
        scope.weight += row.weight;
    }
    if (scope.thread)
        end_thread(&scope);
    else
        put_profile(&scope, "no events");
    fprintf(out, "\n],\"activeProfileIndex\":%zu}\n", scope.heaviest);
    return json_columns_close(&scope.columns, error) && sorted_timeline_succeeded(timeline, error);
}
