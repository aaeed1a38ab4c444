/* Turns settings, warnings and losses into rows. */
#include "format/notes.h"

#include "base/clock.h"
#include "format/tables_run.h"

void note_setting(Writer *writer, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    writer_add_row(writer, &settings_table, [SETTING_NAME] = writer_string(writer, name),
                   [SETTING_VALUE] = writer_string(writer, value));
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
                   [WARNING_MESSAGE] = writer_string(writer, message));
}

void note_loss(Writer *writer, const char *source, uint64_t count)
{
    writer_add_row(writer, &losses_table, [LOSS_TIME] = clock_now_ns(),
                   [LOSS_SOURCE] = writer_string(writer, source), [LOSS_COUNT] = count);
}
