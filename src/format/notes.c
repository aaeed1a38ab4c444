/* Turns settings, warnings and losses into rows. */
#include "format/notes.h"

#include "base/clock.h"
#include "tables/run.h"
#include "util/secrets/command_line.h"

uint32_t writer_masked_string(Writer *writer, const char *text)
{
    g_autofree char *masked = text ? mask_secrets(text) : NULL;
    return writer_string(writer, masked);
}

void note_setting(Writer *writer, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    uint32_t name_id = writer_string(writer, name);
    uint32_t value_id = setting_may_quote_command(name) ? writer_masked_string(writer, value)
                                                        : writer_string(writer, value);
    writer_add_row(writer, &settings_table, [SETTING_NAME] = name_id, [SETTING_VALUE] = value_id);
}

void note_command(Writer *writer, const char *command)
{
    g_autofree char *directory = g_get_current_dir();
    note_setting(writer, "command", "%s", command);
    note_setting(writer, "directory", "%s", directory);
    note_setting(writer, "kymo_version", KYMO_VERSION);
}

void note_warning(Writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    writer_add_row(writer, &warnings_table, [WARNING_TIME] = clock_now_ns(),
                   [WARNING_MESSAGE] = writer_masked_string(writer, message));
}

void note_loss(Writer *writer, const char *source, uint64_t count)
{
    writer_add_row(writer, &losses_table, [LOSS_TIME] = clock_now_ns(),
                   [LOSS_SOURCE] = writer_string(writer, source), [LOSS_COUNT] = count);
}
