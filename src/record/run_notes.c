/* The settings that say what was recorded, where, and under which labels. */
#include "record/run_notes.h"

#include "format/notes.h"
#include "stacks/proc_folder.h"
#include "tables/run.h"
#include "util/secrets/command_line.h"

#include <sys/utsname.h>
#include <unistd.h>

static void note_labels(Writer *writer, const RecordOptions *options)
{
    if (options->comment)
        note_setting(writer, "comment", "%s", options->comment);
    for (guint i = 0; options->tags && i < options->tags->len; i++) {
        g_auto(GStrv) tag = g_strsplit(options->tags->pdata[i], "=", 2);
        g_autofree char *name = g_strconcat(TAG_SETTING_PREFIX, tag[0], NULL);
        note_setting(writer, name, "%s", tag[1]);
    }
    if (options->rank.count) {
        note_setting(writer, RANK_SETTING, "%d", options->rank.index);
        note_setting(writer, RANK_COUNT_SETTING, "%d", options->rank.count);
    }
}

static void note_attachment(Writer *writer, const Attachment *attachment)
{
    g_autoptr(GString) pids = g_string_new(NULL);
    for (guint i = 0; i < attachment->pids->len; i++)
        g_string_append_printf(pids, "%s%d", i ? "," : "", id_at(attachment->pids, i));
    if (attachment->target->cgroup)
        note_setting(writer, "cgroup", "%s", attachment->target->cgroup);
    else
        note_setting(writer, "attached_pid", "%s", pids->str);
    for (guint i = 0; i < attachment->problems->len; i++)
        note_warning(writer, "%s", (const char *)attachment->problems->pdata[i]);
}

void note_run(Writer *writer, const RecordOptions *options, const Attachment *attachment)
{
    const Target *target = &options->target;
    g_autofree char *command = target->command  ? quote_command(target->command)
                               : target->cgroup ? g_strconcat("cgroup ", target->cgroup, NULL)
                                                : attach_command(id_at(attachment->pids, 0));
    struct utsname system = {0};
    uname(&system);
    note_command(writer, command);
    note_setting(writer, "kernel", "%s %s", system.release, system.machine);
    note_setting(writer, "cpus", "%ld", sysconf(_SC_NPROCESSORS_ONLN));
    note_setting(writer, "rate_hz", "%d", options->rate_hz);
    if (attachment->target)
        note_attachment(writer, attachment);
    if (options->target.omits_children)
        note_setting(writer, "children", "not recorded");
    note_labels(writer, options);
    writer_table(writer, &losses_table);
    writer_table(writer, &warnings_table);
    writer_table(writer, &outcome_table);
}
