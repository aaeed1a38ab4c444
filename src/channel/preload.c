/* Chooses the runtime's place among the preloaded libraries, and writes the two variables. */
#include "channel/preload.h"

#include "base/digits.h"

#include <string.h>

enum { ADDED_ENTRIES = 2 };

char *variable_value(char *entry, const char *name)
{
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

char *variable_last_value(char *const *variables, const char *name)
{
    char *last = NULL;
    for (; variables && *variables; variables++) {
        char *value = variable_value(*variables, name);
        last = value ? value : last;
    }
    return last;
}

bool preload_would_be_listed(const ProgramFacts *program, char *const *arguments,
                             char *const *variables)
{
    if (variable_last_value(variables, "LD_TRACE_LOADED_OBJECTS"))
        return true;
    for (; program->is_loader && arguments && *arguments; arguments++)
        if (strncmp(*arguments, "--list", strlen("--list")) == 0)
            return true;
    return false;
}

static size_t count_of(char *const *variables)
{
    size_t count = 0;
    while (variables && variables[count])
        count++;
    return count;
}

size_t preload_environment_bytes(const Channel *channel, char *const *variables)
{
    const char *others = variable_last_value(variables, PRELOAD_VARIABLE);
    return (count_of(variables) + ADDED_ENTRIES + 1) * sizeof(char *) +
           sizeof PRELOAD_VARIABLE "=::" + strlen(channel->runtime_path) +
           (others ? strlen(others) : 0) + LIBRARY_NAME_BYTES + sizeof CHANNEL_VARIABLE "=" +
           MAX_DECIMAL_DIGITS;
}

static char *put_library(char *end, const char *libraries)
{
    return libraries && *libraries ? stpcpy(stpcpy(end, libraries), ":") : end;
}

/* The runtime goes first, to see the calls that an allocator serves. But a sanitizer refuses to run
 * behind another library, and tells the loader's blocks from leaks by who calls it. */
static char *put_libraries(char *end, const char *runtime, const char *others,
                           const char *sanitizer)
{
    if (*sanitizer || (others && names_a_sanitizer(others)))
        end = put_library(put_library(put_library(end, others), sanitizer), runtime);
    else
        end = put_library(put_library(end, runtime), others);
    end[-1] = '\0';
    return end;
}

char **preload_environment(const Channel *channel, const ProgramFacts *program,
                           char *const *variables, void *room)
{
    size_t count = count_of(variables);
    char **copy = room;
    if (count)
        memcpy(copy, variables, count * sizeof *copy);
    copy[count] = (char *)(copy + count + ADDED_ENTRIES + 1);
    copy[count + 1] =
        put_libraries(stpcpy(copy[count], PRELOAD_VARIABLE "="), channel->runtime_path,
                      variable_last_value(variables, PRELOAD_VARIABLE), program->sanitizer);
    put_decimal(stpcpy(copy[count + 1], CHANNEL_VARIABLE "="), (uint32_t)channel->id);
    copy[count + ADDED_ENTRIES] = NULL;
    return copy;
}
