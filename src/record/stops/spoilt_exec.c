/* The new program's stack has all that the exec was given. */
#include "record/stops/spoilt_exec.h"

#include "stacks/live_process.h"
#include "stacks/proc_folder.h"

#include <elf.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

/* Returns where the process has the path that the exec was given, or 0. */
static uint64_t find_given_path(pid_t pid)
{
    gsize size = 0;
    g_autofree Elf64_auxv_t *entries = (void *)proc_read(pid, 0, "auxv", &size);
    for (size_t i = 0; entries && i < size / sizeof *entries; i++)
        if (entries[i].a_type == AT_EXECFN)
            return entries[i].a_un.a_val;
    return 0;
}

/* It does not if it is a script's, or that of a descriptor which the exec has closed. */
static bool leads_to(pid_t pid, uint64_t path_address, const struct stat *program)
{
    char given[PATH_MAX] = "";
    live_process_read(pid, path_address, given, sizeof given - 1);
    g_autofree char *path = proc_path(pid, 0, "%s/%s", *given == '/' ? "root" : "cwd", given);
    struct stat found;
    return stat(path, &found) == 0 && found.st_dev == program->st_dev &&
           found.st_ino == program->st_ino;
}

bool exec_find_repeat(pid_t pid, uint64_t sp, RestOfCall *rest)
{
    g_autofree char *path = proc_path(pid, 0, "exe");
    struct stat program;
    uint64_t word_count;
    if (stat(path, &program) != 0 ||
        !(program.st_mode & (S_ISUID | S_ISGID) ||
          getxattr(path, "security.capability", NULL, 0) > 0) ||
        live_process_read(pid, sp, &word_count, sizeof word_count) != sizeof word_count)
        return false;
    uint64_t words = sp + sizeof word_count;
    *rest = (RestOfCall){{find_given_path(pid)}, .step_count = 1};
    rest->steps[0] = (RestStep){
        .number = SYS_execve, .second = words, .third = words + (word_count + 1) * sizeof(char *)};
    if (leads_to(pid, rest->arguments[0], &program))
        return true;
    /* Nothing is below the stack pointer yet, and the frame of the rest leaves a gap there. */
    char own[] = "/proc/self/exe";
    rest->arguments[0] = sp - sizeof own;
    return write_below_stack(pid, rest->arguments[0], own, sizeof own);
}
