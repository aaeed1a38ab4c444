/* Reads the names of what the command's file imports. */
#include "record/samplers/frame_chains.h"

#include "channel/skip_reason.h"
#include "record/session/session.h"
#include "symbols/files/binary.h"

static bool has_any(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts;
}

static bool may_bring_other_code(const char *name)
{
    static const char *const calls[] = {"execl", "execv",  "_spawn",  "system",
                                        "popen", "dlopen", "dlmopen", NULL};
    static const char *const compilers_libraries[] = {
        "ld-linux",    "libc.so",    "libm.so",        "libpthread.so", "libstdc++.so",
        "libgcc_s.so", "libgomp.so", "libgfortran.so", "libomp.so",     NULL};
    return strstr(name, ".so") ? !has_any(name, compilers_libraries) : has_any(name, calls);
}

static bool is_self_contained(const Binary *binary)
{
    uint64_t address;
    g_autoptr(GBytes) table = binary_read_section(binary, ".dynstr", &address);
    size_t size = 0;
    const char *names = table ? g_bytes_get_data(table, &size) : NULL;
    if (!size || names[size - 1])
        return false;
    bool needs_libc = false;
    for (const char *name = names; name < names + size; name += strlen(name) + 1) {
        if (may_bring_other_code(name))
            return false;
        needs_libc |= g_str_has_prefix(name, "libc.so");
    }
    return needs_libc;
}

bool frame_chains_may_be_needed(const Target *target)
{
    if (!target->command)
        return true;
    char found[PATH_MAX];
    const char *path = find_program(target->command[0], g_getenv("PATH"), found, sizeof found);
    g_autoptr(Binary) binary = binary_open(path, path);
    if (!binary || !is_self_contained(binary))
        return true;
    for (const Source *const *source = all_sources; *source; source++)
        if ((*source)->switches_stacks && (*source)->switches_stacks(binary))
            return true;
    return false;
}
