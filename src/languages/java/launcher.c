/* Each of a JDK's commands is the same small program, which calls JLI_Launch in libjli. */
#include "languages/java/launcher.h"

#include "base/digits.h"
#include "base/system_call.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define TOOL_PREFIX "-J"
#define AGENT_OPTION "-agentpath:"

enum { MAX_LAUNCHER_BYTES = 128 << 10, LINK_BYTES = 512 };

static bool calls_libjli(long fd, size_t size)
{
    long start = system_call(SYS_mmap, NULL, size, PROT_READ, MAP_PRIVATE, fd);
    if (start < 0)
        return false;
    const void *file = (const void *)start;
    /* Between NULs, as in a table of strings. In two parts, so that kymo's own files lack it. */
    char symbol[16] = "\0JLI_";
    strcpy(symbol + strlen("_JLI_"),
           "Launch"); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    bool is_found = memcmp(file, ELFMAG, SELFMAG) == 0 &&
                    memmem(file, size, symbol, sizeof "_JLI_Launch") &&
                    memmem(file, size, LAUNCHER_LIBRARY, sizeof LAUNCHER_LIBRARY);
    system_call(SYS_munmap, start, size);
    return is_found;
}

/* What counts is the file's own name, whatever links led to it. */
static bool is_named_java(long fd, const char *path)
{
    char link[sizeof "/proc/self/fd/" + MAX_DECIMAL_DIGITS];
    put_decimal(stpcpy(link, "/proc/self/fd/"), (uint64_t)fd);
    char target[LINK_BYTES] = {0};
    long length = system_call(SYS_readlinkat, AT_FDCWD, link, target, sizeof target - 1);
    if (length > 0 && length < LINK_BYTES - 1)
        path = target;
    const char *slash = strrchr(path, '/');
    return strcmp(slash ? slash + 1 : path, "java") == 0;
}

JavaLauncher java_launcher_at(int folder_fd, const char *path)
{
    struct stat status = {0};
    if (system_call(SYS_newfstatat, folder_fd, path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size < SELFMAG || status.st_size > MAX_LAUNCHER_BYTES)
        return LAUNCHER_NONE;
    long fd = system_call(SYS_openat, folder_fd, path, O_RDONLY | O_CLOEXEC);
    JavaLauncher launcher = LAUNCHER_NONE;
    if (fd >= 0 && calls_libjli(fd, (size_t)status.st_size))
        launcher = is_named_java(fd, path) ? LAUNCHER_JAVA : LAUNCHER_TOOL;
    system_call(SYS_close, fd);
    return launcher;
}

static size_t count_of(char *const *arguments)
{
    size_t count = 0;
    while (arguments && arguments[count])
        count++;
    return count;
}

size_t java_arguments_bytes(char *const *arguments, const char *agent)
{
    return (count_of(arguments) + 2) * sizeof(char *) + sizeof TOOL_PREFIX AGENT_OPTION +
           strlen(agent);
}

char *const *java_add_agent(JavaLauncher launcher, char *const *arguments, const char *agent,
                            void *room)
{
    size_t count = count_of(arguments);
    char **copy = room;
    char *option = (char *)(copy + count + 2);
    stpcpy(stpcpy(option, launcher == LAUNCHER_TOOL ? TOOL_PREFIX AGENT_OPTION : AGENT_OPTION),
           agent);
    /* A launcher may run itself again. */
    if (!count || (count > 1 && strcmp(arguments[1], option) == 0))
        return arguments;
    copy[0] = arguments[0];
    copy[1] = option;
    memcpy(copy + 2, arguments + 1, count * sizeof *copy);
    return copy;
}
