/* A recording's facts as text and as JSON. */
#include "ui/json.h"
#include "ui/render.h"
#include "ui/text_table.h"
#include "util/units.h"

char *describe_outcome(const Outcome *outcome)
{
    const char *signal_name = outcome->signal ? sigabbrev_np(outcome->signal) : NULL;
    if (signal_name)
        return g_strdup_printf("was killed by SIG%s (status %d)", signal_name,
                               outcome->exit_status);
    return g_strdup_printf("exited with status %d", outcome->exit_status);
}

static G_GNUC_PRINTF(3, 4) void fact(const Screen *screen, const char *name, const char *format,
                                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *label = g_strdup_printf("%-11s", name);
    screen_paragraph(screen, STYLE_BOLD, label, value);
}

void render_info_text(FILE *out, const Info *info)
{
    Screen screen = screen_for(out);
    const ChunkFile *file = info->recording->file;
    const Outcome *outcome = &info->outcome;
    if (result_row_count(info->origins) > 1) {
        text_table_print(&screen, info->origins);
        fputs("\nRows and losses are summed; the other facts are those of the first.\n\n", out);
    }
    fact(&screen, "file", "%s (%s, format %u.%u, %s)", info->recording->path,
         format_amount((double)file->size, "bytes").text, file->header.major, file->header.minor,
         info->is_complete ? "complete" : "incomplete");
    fact(&screen, "id", "%s", info->id);
    fact(&screen, "command", "%s", info->command ? info->command : "unknown");
    fact(&screen, "host", "%s", *file->header.host ? file->header.host : "unknown");
    fact(&screen, "started", "%s", info->started ? info->started : "unknown");
    fact(&screen, "wall time", "%s", format_amount((double)outcome->wall_ns, "ns").text);
    if (outcome->is_known) {
        g_autofree char *ending = describe_outcome(outcome);
        fact(&screen, "CPU time", "%s user, %s system",
             format_amount((double)outcome->user_ns, "ns").text,
             format_amount((double)outcome->system_ns, "ns").text);
        fact(&screen, "outcome", "%s", ending);
    }
    fact(&screen, "lost", "%s records", format_amount((double)info->lost, "").text);
    const Result *const sections[] = {info->settings, info->tables, info->images, info->losses};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (!result_row_count(sections[i]))
            continue;
        fputc('\n', out);
        text_table_print(&screen, sections[i]);
    }
    if (info->warnings->len)
        fputc('\n', out);
    screen_warnings(&screen, info->warnings);
}

/* Maps each row's first cell to its second. */
static json_t *object_of(const Result *result)
{
    json_t *object = json_object();
    for (size_t row = 0; row < result_row_count(result); row++) {
        g_autofree char *name = g_utf8_make_valid(result_row(result, row)[0].text, -1);
        json_object_set_new(object, name, json_of_cell(result, row, 1));
    }
    return object;
}

static json_t *integer_if(bool is_known, uint64_t value)
{
    return is_known ? json_integer((json_int_t)value) : json_null();
}

void render_info_json(FILE *out, const Info *info)
{
    const FileHeader *header = &info->recording->file->header;
    const Outcome *outcome = &info->outcome;
    const struct {
        const char *name;
        json_t *value;
    } fields[] = {
        {"complete", json_boolean(info->is_complete)},
        {"format", json_integer(header->major)},
        {"id", json_of_text(info->id)},
        {"command", json_of_text(info->command)},
        {"host", json_of_text(header->host)},
        {"started", json_of_text(info->started)},
        {"sampler", json_of_text(info->sampler)},
        {"exit_status", integer_if(outcome->is_known, (uint64_t)outcome->exit_status)},
        {"signal", integer_if(outcome->signal, (uint64_t)outcome->signal)},
        {"wall", integer_if(true, outcome->wall_ns)},
        {"user", integer_if(outcome->is_known, outcome->user_ns)},
        {"system", integer_if(outcome->is_known, outcome->system_ns)},
        {"lost", integer_if(true, info->lost)},
        {"losses", object_of(info->losses)},
        {"settings", object_of(info->settings)},
        {"tables", object_of(info->tables)},
        {"images", json_of_rows(info->images)},
        {"origins", json_of_rows(info->origins)},
        {"warnings", json_of_texts(info->warnings)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set_new(object, fields[i].name, fields[i].value);
    json_dumpf(object, out, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    json_decref(object);
    fputc('\n', out);
}
