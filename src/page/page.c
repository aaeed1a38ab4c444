/* Gathers the parts, and puts the HTML around them. */
#include "page/page.h"

#include "page/parts.h"
#include "query/scan/run_facts.h"
#include "util/printable.h"

#define EMBED(name, file)                                                                 \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" KYMO_WEB_FOLDER "/" file "\"\n" \
            ".byte 0\n.popsection")

/* The bundles that the build makes of web/src. */
EMBED(page_script, "main.js");
EMBED(page_style, "main.css");
extern const char page_script[] __attribute__((visibility("hidden")));
extern const char page_style[] __attribute__((visibility("hidden")));

void page_notice(Payload *payload, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(json_object_get(payload->document, "notices"), json_printable(text));
}

uint64_t page_duration(const Query *query)
{
    uint64_t longest = 1;
    for (guint i = 0; i < query->recordings->len; i++) {
        const Recording *recording = query->recordings->pdata[i];
        longest = MAX(longest, page_time(recording, recording->end_time));
    }
    return longest;
}

static json_t *describe_operands(const PageRequest *request)
{
    json_t *operands = json_array();
    for (guint i = 0; i < request->operands->len; i++) {
        const PageOperand *operand = &g_array_index(request->operands, PageOperand, i);
        json_array_append_new(operands,
                              json_pack("{so so so si si}", "name", json_printable(operand->name),
                                        "word", json_printable(operand->word), "files",
                                        json_printable(operand->files), "first", operand->first,
                                        "count", operand->count));
    }
    return operands;
}

static json_t *describe_pauses(const Query *query)
{
    json_t *pauses = json_array();
    for (guint position = 0; position < query->recordings->len; position++) {
        g_autoptr(GArray) stretches = recording_stretches(query->recordings->pdata[position], true);
        for (guint i = 0; i < stretches->len; i++) {
            Extent pause = g_array_index(stretches, Extent, i);
            json_array_append_new(pauses, json_pack("{si sf sf}", "recording", position, "start",
                                                    (double)pause.start, "end",
                                                    (double)(pause.start + pause.length)));
        }
    }
    return pauses;
}

static json_t *describe_run(const PageRequest *request)
{
    const Query *query = &request->query;
    json_t *paths = json_array();
    for (guint i = 0; i < query->recordings->len; i++)
        json_array_append_new(paths,
                              json_printable(((Recording *)query->recordings->pdata[i])->origin));
    TimeRange range = filter_range(query->filter);
    json_t *bounds =
        filter_has_range(query->filter)
            ? json_pack("{sI sI}", "start", (json_int_t)range.first, "end", (json_int_t)range.last)
            : json_null();
    return json_pack("{so sI so so so so so sb so s[] s[]}", "recordings", paths, "duration",
                     (json_int_t)page_duration(query), "firstMetric",
                     json_printable(query->metric ? query->metric->name : ""), "files",
                     json_printable(request->files), "options", json_printable(request->options),
                     "bounds", bounds, "operands", describe_operands(request), "compares",
                     request->compares, "pauses", describe_pauses(query), "notices", "facts");
}

static char *script_digest(void)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)page_script, -1);
    guint8 digest[32];
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    return g_base64_encode(digest, sizeof digest);
}

static char *title_of(const PageRequest *request)
{
    const Query *query = &request->query;
    if (request->compares) {
        g_autofree char *old = printable(g_array_index(request->operands, PageOperand, 0).name);
        g_autofree char *new = printable(g_array_index(request->operands, PageOperand, 1).name);
        return g_markup_printf_escaped("%s against %s", new, old);
    }
    Recording *first = query->recordings->pdata[0];
    const char *command = recording_setting(first, "command");
    g_autofree char *name = printable(command ? command : first->path);
    guint others = query->recordings->len - 1;
    return others ? g_markup_printf_escaped("%s, and %u more", name, others)
                  : g_markup_escape_text(name, -1);
}

/* The policy lets no script but the page's own run, and lets nothing be fetched. */
static void print_page(FILE *out, const char *title, const char *summary, const char *data)
{
    g_autofree char *digest = script_digest();
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'sha256-%s'; style-src 'unsafe-inline'; base-uri 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"generator\" content=\"kymo " KYMO_VERSION "\">\n"
            "<title>%s - kymo</title>\n<style>%s</style>\n"
            "<header><b>kymo</b><h1 title=\"%s\">%s</h1></header>\n"
            "<main><section id=\"summary\">\n%s</section></main>\n"
            "<script type=\"application/octet-stream\" id=\"data\">%s</script>\n"
            "<script>%s</script>\n</html>\n",
            digest, title, page_style, title, title, summary, data, page_script);
}

static PageSide side_of_page(const PageRequest *request, Payload *payload, PageIndex *index,
                             int number)
{
    const GPtrArray *all = request->query.recordings;
    PageOperand operand = request->compares ? g_array_index(request->operands, PageOperand, number)
                                            : (PageOperand){.count = all->len};
    PageSide side = {request, payload, index, number, operand.first, request->query};
    side.query.recordings = g_ptr_array_new();
    for (guint i = 0; i < operand.count; i++)
        g_ptr_array_add(side.query.recordings, all->pdata[operand.first + i]);
    return side;
}

bool page_write(const PageRequest *request, FILE *out, GError **error)
{
    const Query *query = &request->query;
    g_autoptr(Payload) payload = payload_new();
    json_object_update_new(payload->document, describe_run(request));
    g_autoptr(PageIndex) index = page_index_new(payload, query);
    page_add_series(payload, request, index);
    if (!query_succeeded(query, error))
        return false;
    g_autoptr(GArray) tables = page_tables_new();
    PageSide sides[2];
    int side_count = request->compares ? 2 : 1;
    for (int i = 0; i < side_count; i++) {
        sides[i] = side_of_page(request, payload, index, i);
        page_add_views(tables, &sides[i]);
    }
    if (request->compares)
        page_add_changes(tables, sides);
    page_index_finish(index, request);
    page_add_gauges(payload, query);
    page_add_tables(payload, tables);
    g_autoptr(GString) summary = page_summary(sides, (size_t)side_count, tables);
    g_autoptr(GPtrArray) warnings = query_warnings(query);
    json_object_set_new(payload->document, "warnings", json_printables(warnings));
    for (int i = 0; i < side_count; i++)
        g_ptr_array_unref(sides[i].query.recordings);
    g_autofree char *data = payload_encode(payload);
    g_autofree char *title = title_of(request);
    print_page(out, title, summary->str, data);
    return true;
}
