/* Reads and tidies what /proc says of a task. */
#include "stacks/live_task.h"

#include "base/clock.h"
#include "stacks/proc_folder.h"
#include "tables/stacks.h"
#include "util/secrets/command_line.h"

#include <fcntl.h>
#include <unistd.h>

enum { MAX_COMMAND_BYTES = 4096, SURE_PADDING_BYTES = 8 };

char *live_task_name(pid_t pid, pid_t tid)
{
    gsize size = 0;
    char *name = proc_read(pid, tid, "comm", &size);
    if (name && size)
        name[size - 1] = '\0';
    return name ? name : g_strdup(NAME_UNKNOWN);
}

uint64_t live_start_time(pid_t pid, uint64_t time)
{
    enum { FIELDS_BEFORE_START = 20 }; /* after the name */
    g_autofree char *text = proc_read(pid, 0, "stat", NULL);
    const char *at = text ? strrchr(text, ')') : NULL;
    for (int i = 0; at && i < FIELDS_BEFORE_START; i++)
        at = strchr(at + 1, ' ');
    if (!at)
        return time;
    uint64_t ticks = g_ascii_strtoull(at, NULL, 10);
    uint64_t since_boot_ns = ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    return clock_now_ns() - (clock_read_ns(CLOCK_BOOTTIME) - since_boot_ns);
}

/* A title is one word, which is padded to the length of the line that it has replaced. While it is
 * being changed, the end of the last title stands between it and the padding. */
static bool is_title(const char *text, gsize size)
{
    gsize padding_bytes = 0;
    while (padding_bytes < size && !text[size - 1 - padding_bytes])
        padding_bytes++;
    return strchr(text, ' ') && strlen(text) < MAX_COMMAND_BYTES - 1 &&
           (strlen(text) + padding_bytes == size || padding_bytes >= SURE_PADDING_BYTES);
}

/* kymo adds one to the arguments of a virtual machine, to name its agent. */
static bool is_added_option(const char *word)
{
    return *word == '-' && g_str_has_suffix(word, "/libkymo-runtime.so");
}

/* It takes one call, since a second could give the end of another title. Returns the size, or 0. */
static gsize read_words(pid_t pid, char *text, gsize room)
{
    g_autofree char *path = proc_path(pid, 0, "cmdline");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, text, room - 1);
    close(fd);
    text[MAX(size, 0)] = '\0';
    return (gsize)MAX(size, 0);
}

char *live_command(pid_t pid, const char *known_name)
{
    char text[2 * MAX_COMMAND_BYTES];
    gsize size = read_words(pid, text, sizeof text);
    /* By now the process may be running yet another program. */
    g_autofree char *name = live_task_name(pid, 0);
    if (!size || strcmp(name, known_name) != 0)
        return NULL;
    if (is_title(text, size))
        return mask_secrets(g_strchomp(text));
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    gsize at = 0;
    /* The kernel cuts a title at this length, perhaps within a secret, so such a word is left out. */
    for (; at < size && at + strlen(text + at) < MAX_COMMAND_BYTES; at += strlen(text + at) + 1)
        if (!is_added_option(text + at))
            g_ptr_array_add(words, text + at);
    if (at < size)
        g_ptr_array_add(words, "...");
    while (words->len > 2 && !*(char *)words->pdata[words->len - 1] &&
           !*(char *)words->pdata[words->len - 2])
        g_ptr_array_set_size(words, (int)words->len - 1);
    g_ptr_array_add(words, NULL);
    g_autofree char *line = quote_command((char **)words->pdata);
    return mask_secrets(line);
}
