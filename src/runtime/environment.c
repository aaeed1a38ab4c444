/* Edits LD_PRELOAD and the channel's variable. */
#include "runtime/environment.h"

#include "runtime/runtime.h"

#include <stdlib.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"

static char channel_entry[sizeof CHANNEL_VARIABLE + 16];

DECLARE_NEXT(putenv);

static char *value_in(char *entry, const char *name)
{
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

char *environment_get(char *const *variables, const char *name)
{
    for (; variables && *variables; variables++)
        if (value_in(*variables, name))
            return value_in(*variables, name);
    return NULL;
}

/* Returns what follows the runtime in a list of libraries, or NULL if it does not come first. */
static char *after_runtime(char *libraries)
{
    size_t length = strlen(runtime.channel->runtime_path);
    if (!libraries || strncmp(libraries, runtime.channel->runtime_path, length) != 0)
        return NULL;
    return !libraries[length] || libraries[length] == ':' ? libraries + length : NULL;
}

/* In place, since main's third argument is the same array. */
void environment_hide(void)
{
    char **kept = environ;
    for (char **entry = environ; entry && *entry; entry++) {
        char *libraries = value_in(*entry, PRELOAD);
        char *rest = after_runtime(libraries);
        if (value_in(*entry, CHANNEL_VARIABLE) || (rest && !*rest))
            continue;
        if (libraries && rest)
            memmove(libraries, rest + 1, strlen(rest + 1) + 1);
        *kept++ = *entry;
    }
    for (; kept && *kept; kept++)
        *kept = NULL;
}

/* Threads that race here write the same bytes. */
static char *make_channel_entry(void)
{
    char digits[16];
    char *first = digits + sizeof digits;
    *--first = '\0';
    unsigned rest = (unsigned)runtime.channel_id;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    stpcpy(mempcpy(channel_entry, CHANNEL_VARIABLE "=", sizeof CHANNEL_VARIABLE), first);
    return channel_entry;
}

static size_t preload_entry_bytes(const char *libraries)
{
    return sizeof PRELOAD "=:" + strlen(runtime.channel->runtime_path) +
           (libraries ? strlen(libraries) : 0);
}

static char *make_preload_entry(char *libraries, char *room)
{
    char *end = stpcpy(room, PRELOAD "=");
    if (!after_runtime(libraries)) {
        end = stpcpy(end, runtime.channel->runtime_path);
        end = stpcpy(end, libraries ? ":" : "");
    }
    stpcpy(end, libraries ? libraries : "");
    return room;
}

void environment_expose(void)
{
    char *libraries = environment_get(environ, PRELOAD);
    char *room = after_runtime(libraries) ? NULL : runtime_map(preload_entry_bytes(libraries));
    if (room)
        NEXT(putenv)(make_preload_entry(libraries, room));
    if (!environment_get(environ, CHANNEL_VARIABLE))
        NEXT(putenv)(make_channel_entry());
}

static size_t extended_count(char *const *variables)
{
    size_t count = 0;
    while (variables && variables[count])
        count++;
    return count + 3;
}

size_t environment_extended_bytes(char *const *variables)
{
    return extended_count(variables) * sizeof(char *) +
           preload_entry_bytes(environment_get(variables, PRELOAD));
}

char **environment_extend(char *const *variables, void *room)
{
    char **copy = room;
    char *preload = make_preload_entry(environment_get(variables, PRELOAD),
                                       (char *)(copy + extended_count(variables)));
    size_t count = 0;
    for (char *const *entry = variables; entry && *entry; entry++)
        copy[count++] = value_in(*entry, PRELOAD) ? preload : *entry;
    if (!environment_get(variables, PRELOAD))
        copy[count++] = preload;
    /* If it is there, the program is another recorder, with a channel of its own. */
    if (!environment_get(variables, CHANNEL_VARIABLE))
        copy[count++] = make_channel_entry();
    copy[count] = NULL;
    return copy;
}
