/* Removes the runtime's entries from the lists, and their text from the stack. */
#include "runtime/environment.h"

#include "base/digits.h"
#include "base/system_call.h"
#include "channel/preload.h"
#include "runtime/exports.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <unistd.h>

/* Fields of /proc/PID/stat. */
enum { STAT_STATE = 3, STAT_CODE = 26, STAT_STACK = 28, STAT_DATA = 45, STAT_LAST = 51 };
enum { STAT_BYTES = 1024 };

char *environment_get(char *const *variables, const char *name)
{
    for (; variables && *variables; variables++)
        if (variable_value(*variables, name))
            return variable_value(*variables, name);
    return NULL;
}

/* In place. Returns where the list's NULL now is. */
static char **remove_entries(char **variables, const char *first, const char *second)
{
    char **kept = variables;
    for (char **entry = variables; *entry; entry++)
        if (*entry != first && *entry != second)
            *kept++ = *entry;
    *kept = NULL;
    return kept;
}

static bool read_layout(struct prctl_mm_map *layout)
{
    char text[STAT_BYTES] = "";
    long fd = system_call(SYS_openat, AT_FDCWD, "/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    system_call(SYS_read, fd, text, sizeof text - 1);
    system_call(SYS_close, fd);
    uint64_t fields[STAT_LAST + 1] = {0};
    const char *at = strrchr(text, ')');
    for (int i = STAT_STATE; at && i <= STAT_LAST; i++)
        if ((at = strchr(at + 1, ' ')))
            fields[i] = decimal_at(at + 1);
    const uint64_t *rest = &fields[STAT_DATA];
    *layout = (struct prctl_mm_map){
        .start_code = fields[STAT_CODE],
        .end_code = fields[STAT_CODE + 1],
        .start_stack = fields[STAT_STACK],
        .start_data = rest[0],
        .end_data = rest[1],
        .start_brk = rest[2],
        .brk = (uint64_t)system_call(SYS_brk, 0),
        .arg_start = rest[3],
        .arg_end = rest[4],
        .env_start = rest[5],
        .env_end = rest[6],
        .exe_fd = UINT32_MAX,
    };
    return at;
}

/* An ordinary user may move the end of the environment only together with every other bound. */
static void shorten_in_proc(const char *start, const char *end)
{
    struct prctl_mm_map layout;
    if (!__libc_single_threaded || !read_layout(&layout) || layout.env_end != (uintptr_t)end)
        return;
    layout.env_end = (uintptr_t)start;
    system_call(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP, &layout, sizeof layout);
}

static char *last_entry(char *const *variables, const char *name)
{
    char *value = variable_last_value(variables, name);
    return value ? value - strlen(name) - 1 : NULL;
}

void environment_hide(char **initial)
{
    char *preload = last_entry(initial, PRELOAD_VARIABLE);
    char *channel = last_entry(initial, CHANNEL_VARIABLE);
    if (!preload || !channel || !strstr(preload, runtime_object()->l_name))
        return;
    if (environ && environ != initial)
        remove_entries(environ, preload, channel);
    /* Go, among others, finds the auxiliary vector right after the NULL. The two words that have
     * come free become an entry of that. */
    char **end = remove_entries(initial, preload, channel);
    end[1] = (char *)AT_IGNORE;
    end[2] = NULL;
    size_t preload_bytes = strlen(preload) + 1;
    size_t channel_bytes = strlen(channel) + 1;
    memset(preload, 0, preload_bytes);
    memset(channel, 0, channel_bytes);
    if (preload + preload_bytes == channel)
        shorten_in_proc(preload, channel + channel_bytes);
}
