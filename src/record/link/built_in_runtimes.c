/* Searches each image's read-only data, once. */
#include "record/link/built_in_runtimes.h"

#include "channel/skip_reason.h"
#include "format/notes.h"

#include <limits.h>
#include <stdlib.h>

/* Of read-only data; more would hold up the recorder. */
enum { MAX_SEARCHED_FILE_BYTES = 256 << 20 };

struct BuiltInRuntimes {
    Session *session;
    const RuntimeSigns *signs;
    GHashTable *seen; /* paths */
};

static bool has_message(const RuntimeSigns *signs, const Binary *binary)
{
    g_autoptr(GBytes) data = binary->size <= MAX_SEARCHED_FILE_BYTES
                                 ? binary_read_section(binary, ".rodata", &(uint64_t){0})
                                 : NULL;
    g_autofree char *message = g_strconcat(signs->message_start, signs->message_end, NULL);
    return data && g_bytes_get_size(data) &&
           memmem(g_bytes_get_data(data, NULL), g_bytes_get_size(data), message, strlen(message));
}

static void search(BuiltInRuntimes *watch, const Binary *binary)
{
    const RuntimeSigns *signs = watch->signs;
    if (!binary || !g_hash_table_add(watch->seen, g_strdup(binary->path)))
        return;
    g_autofree char *name = g_path_get_basename(binary->path);
    /* Distributions link their own libraries dynamically. */
    if (g_str_has_prefix(binary->path, "/usr/lib/") && strstr(name, ".so"))
        return;
    if (signs->is_built_in && signs->is_built_in(binary))
        note_warning(watch->session->writer, "%s %s", name, signs->warning);
    else if (signs->library && !g_str_has_prefix(name, signs->library) &&
             has_message(signs, binary))
        note_warning(watch->session->writer,
                     "%s has %s linked in statically, so kymo cannot see its %s; link it to %s.so",
                     name, signs->library, signs->subject, signs->library);
}

static void look_at(BuiltInRuntimes *watch, const Process *process)
{
    const GArray *mappings = process->space->mappings;
    for (guint i = 0; i < mappings->len; i++) {
        const Image *image = g_array_index(mappings, Mapping, i).image;
        if (image)
            search(watch, image->binary);
    }
}

/* Without perf, a brief command may end before its mappings are read. */
static void look_at_command(BuiltInRuntimes *watch)
{
    char *const *command = watch->session->options->target.command;
    char found[PATH_MAX];
    const char *name =
        command ? find_program(command[0], g_getenv("PATH"), found, sizeof found) : NULL;
    g_autofree char *path = name ? realpath(name, NULL) : NULL;
    g_autoptr(Binary) binary = path ? binary_open(path, path) : NULL;
    search(watch, binary);
}

static void on_thread_ending(void *state, Thread *thread, uint64_t time)
{
    (void)time;
    if (thread->tid == thread->process->pid)
        look_at(state, thread->process);
}

BuiltInRuntimes *built_in_runtimes_watch(Session *session, const RuntimeSigns *signs)
{
    BuiltInRuntimes *watch = g_new(BuiltInRuntimes, 1);
    *watch = (BuiltInRuntimes){session, signs,
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    tasks_observe(session->tasks,
                  (TaskObserver){.thread_ending = on_thread_ending, .context = watch});
    return watch;
}

void built_in_runtimes_free(BuiltInRuntimes *watch)
{
    g_autoptr(GList) processes = tasks_processes(watch->session->tasks);
    for (GList *link = processes; link; link = link->next)
        look_at(watch, link->data);
    look_at_command(watch);
    tasks_stop_observing(watch->session->tasks, watch);
    g_hash_table_unref(watch->seen);
    g_free(watch);
}
