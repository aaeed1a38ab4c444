/* Applies the rules to the file that has the name, and to the NAME.old that it would displace. */
#include "files/replacement.h"

#include "base/clock.h"
#include "files/input_files.h"
#include "files/occupant.h"
#include "util/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define OLD_SUFFIX ".old"

static G_GNUC_PRINTF(3, 4) Ruling rule(Ruling ruling, char **cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return ruling;
}

/* A recorder checks its output as it starts, so the first call notes when that was. */
static uint64_t start_realtime_ns(void)
{
    static gsize start;
    if (g_once_init_enter(&start))
        g_once_init_leave(&start, clock_read_ns(CLOCK_REALTIME));
    return start;
}

/* `subject` is what the cause calls the file. */
static Ruling judge(const Occupant *occupant, OutputKind kind, const char *subject, char **cause)
{
    if (occupant->error)
        return rule(RULING_FAILED, cause, "%s cannot be checked: %s", subject,
                    g_strerror(occupant->error));
    const char *role = input_files_role(&occupant->status, true);
    if (role)
        return rule(RULING_REFUSED, cause, "%s is %s", subject, role);
    if (kind == OUTPUT_PRODUCT && occupant->content == CONTENT_RECORDING)
        return rule(RULING_REFUSED, cause, "%s is a recording, which only a recording replaces",
                    subject);
    if (kind != OUTPUT_PRODUCT && occupant->content == CONTENT_OTHER)
        return rule(RULING_REFUSED, cause, "%s is not a recording, and would be lost", subject);
    return RULING_ALLOWED;
}

static Ruling judge_old(const Destination *destination, const Occupant *occupant, char **cause)
{
    g_autofree char *name = g_strconcat(destination->leaf, OLD_SUFFIX, NULL);
    g_autofree char *subject =
        g_strdup_printf("it would be kept as %s" OLD_SUFFIX ", which", destination->path);
    g_auto(Occupant) old = occupant_open(destination->folder, name);
    Ruling ruling = judge(&old, OUTPUT_RECORDING, subject, cause);
    if (ruling == RULING_ALLOWED && old.status.st_ino != occupant->status.st_ino &&
        !occupant_claim(&old, destination->folder, name))
        return rule(RULING_TAKEN, cause, "%s another kymo is writing", subject);
    return ruling;
}

static Ruling judge_all(const Destination *destination, const Occupant *occupant, OutputKind kind,
                        char **cause)
{
    uint64_t start_ns = start_realtime_ns();
    int folder = destination->folder;
    if (faccessat(folder, destination->leaf, W_OK, AT_EACCESS) != 0 && errno != ENOENT)
        return rule(RULING_FAILED, cause, "%s", g_strerror(errno));
    Ruling ruling = judge(occupant, kind, "it", cause);
    if (ruling != RULING_ALLOWED || kind == OUTPUT_PRODUCT)
        return ruling;
    if (!occupant_claim(occupant, folder, destination->leaf))
        return rule(RULING_TAKEN, cause, "another kymo is writing it");
    if (occupant->content != CONTENT_RECORDING)
        return RULING_ALLOWED;
    uint64_t modified_ns = timespec_ns(occupant->status.st_mtim);
    if (modified_ns > start_ns && modified_ns <= clock_read_ns(CLOCK_REALTIME))
        return rule(RULING_TAKEN, cause, "another kymo has just written it");
    return judge_old(destination, occupant, cause);
}

Ruling replacement_check(const Destination *destination, OutputKind kind, char **cause)
{
    g_auto(Occupant) occupant = occupant_open(destination->folder, destination->leaf);
    return judge_all(destination, &occupant, kind, cause);
}

static bool keep_and_link(const Destination *destination, const Occupant *occupant, int draft)
{
    int folder = destination->folder;
    g_autofree char *old_name = g_strconcat(destination->leaf, OLD_SUFFIX, NULL);
    if (renameat(folder, destination->leaf, folder, old_name) != 0)
        return false;
    /* Between two names of one file, rename does nothing. */
    bool has_stayed =
        occupant->status.st_nlink > 1 && occupant_claim(occupant, folder, destination->leaf);
    return (has_stayed ? draft_replace : draft_link)(draft, folder, destination->leaf);
}

Ruling replacement_make(const Destination *destination, OutputKind kind, int draft, char **cause)
{
    int folder = destination->folder;
    g_auto(Occupant) occupant = occupant_open(folder, destination->leaf);
    Ruling ruling = judge_all(destination, &occupant, kind, cause);
    if (ruling != RULING_ALLOWED)
        return ruling;
    /* The mode of an empty file is no one's decision to share a recording. */
    bool is_private = kind != OUTPUT_PRODUCT && occupant.content == CONTENT_EMPTY;
    occupant_pass_on_access(&occupant, folder, draft, is_private ? S_IRUSR | S_IWUSR : ACCESSPERMS);
    bool is_named;
    if (occupant.content == CONTENT_RECORDING)
        is_named = keep_and_link(destination, &occupant, draft);
    else if (occupant.content == CONTENT_ABSENT)
        is_named = draft_link(draft, folder, destination->leaf);
    else
        is_named = draft_replace(draft, folder, destination->leaf);
    if (is_named)
        return RULING_ALLOWED;
    if (errno != EEXIST)
        return rule(RULING_FAILED, cause, "%s", g_strerror(errno));
    return kind == OUTPUT_PRODUCT ? replacement_make(destination, kind, draft, cause)
                                  : rule(RULING_TAKEN, cause, "another kymo is writing it");
}

bool replacement_may_remove(const char *path)
{
    g_auto(Occupant) occupant = occupant_open(AT_FDCWD, path);
    return (occupant.content == CONTENT_RECORDING || occupant.content == CONTENT_EMPTY) &&
           !input_files_role(&occupant.status, true) && occupant_claim(&occupant, AT_FDCWD, path);
}
