/* Decides whether a new program gets the runtime, and makes its environment and arguments. */
#include "runtime/exec/follow.h"

#include "base/digits.h"
#include "base/page.h"
#include "base/system_call.h"
#include "channel/preload.h"
#include "runtime/environment.h"
#include "runtime/process.h"
#include "runtime/system/call_gate.h"
#include "runtime/threads.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/shm.h>
#include <unistd.h>

enum { FOUND_PATH_BYTES = 512, SMALL_ROOM_BYTES = 1024, SPARE_STACK_BYTES = 64 << 10 };

typedef struct ExecPlan {
    bool follows;
    ProgramFacts program;
    const ArgumentEditor *editor; /* or NULL */
    int choice;
} ExecPlan;

/* For lists that the stack has no room for. The thread keeps it, since a vfork's child that has
 * called exec cannot give it back. */
static __thread void *large_room;
static __thread size_t large_room_bytes;

static void drop_large_room(RuntimeThread *thread)
{
    (void)thread;
    if (large_room)
        runtime_unmap(large_room, large_room_bytes);
    large_room = NULL;
}

RUNTIME_SOURCE(.thread_ending = drop_large_room);

static void *take_large_room(size_t size)
{
    if (large_room && size <= large_room_bytes)
        return large_room;
    drop_large_room(NULL);
    large_room_bytes = size;
    return large_room = runtime_map(size);
}

static bool is_readable_after(const void *address, uintptr_t *known_page)
{
    uintptr_t page = (uintptr_t)address / PAGE_BYTES + 1;
    bool is_readable = page == *known_page || memory_is_readable(address);
    *known_page = page;
    return is_readable;
}

/* Given a bad pointer, the real call fails with EFAULT. */
static bool is_readable_list(char *const *list)
{
    uintptr_t list_page = 0;
    uintptr_t text_page = 0;
    for (; list && is_readable_after(list, &list_page); list++)
        if (!*list || !is_readable_after(*list, &text_page))
            return !*list;
    return !list;
}

/* The process may have changed its user or its root since it started. */
static SkipReason skip_reason_of_process(void)
{
    struct shmid_ds segment = {0};
    /* Landlock and other security modules check an open, and let faccessat pass. */
    long fd =
        system_call(SYS_openat, AT_FDCWD, runtime.channel->runtime_path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        system_call(SYS_close, fd);
    if (fd == -EMFILE)
        return SKIP_UNREADABLE;
    if (fd < 0 || system_call(SYS_shmctl, runtime.channel_id, IPC_STAT, &segment) != 0)
        return SKIP_NO_ACCESS;
    /* Capabilities may let it in now, but exec drops them. */
    long user = system_call(SYS_geteuid);
    if (user != 0 && user != segment.shm_perm.uid)
        return SKIP_NO_ACCESS;
    return system_call(SYS_getuid) != user || system_call(SYS_getgid) != system_call(SYS_getegid)
               ? SKIP_PRIVILEGED
               : SKIP_NONE;
}

static bool is_wanted(const ProgramStart *start)
{
    runtime_settings();
    if (!runtime_is_recording() || !channel_is_open(runtime.channel))
        return false;
    return !runtime.channel->only_parent ||
           (!start->is_in_child && system_call(SYS_getpid) == runtime.channel->only_pid);
}

static void choose_editor(ExecPlan *plan, int folder_fd, const char *path)
{
    FOR_EACH_RUNTIME_SOURCE (source) {
        const ArgumentEditor *editor = (*source)->arguments;
        if (editor && !plan->editor && program_may_need(&plan->program, editor->library) &&
            (plan->choice = editor->choose(folder_fd, path)))
            plan->editor = editor;
    }
}

static __attribute__((noinline)) ExecPlan make_plan(const ProgramStart *start)
{
    ExecPlan plan = {0};
    if (!is_wanted(start))
        return plan;
    if (gate_forbids_any()) {
        process_report(SKIP_INHERITED_FILTER, "");
        return plan;
    }
    if (!memory_is_readable(start->path) || !is_readable_list(start->arguments) ||
        !is_readable_list(start->variables))
        return plan;
    char found[FOUND_PATH_BYTES];
    const char *path = start->searches ? find_program(start->path, environment_get(environ, "PATH"),
                                                      found, sizeof found)
                                       : start->path;
    if (!*path && start->flags & AT_EMPTY_PATH) {
        put_decimal(stpcpy(found, "/proc/thread-self/fd/"), (uint32_t)start->folder_fd);
        path = found;
    }
    SkipReason skip_reason = environment_get(start->variables, CHANNEL_VARIABLE)
                                 ? SKIP_OTHER_RECORDER
                                 : skip_reason_of_process();
    plan.program =
        skip_reason ? (ProgramFacts){skip_reason} : inspect_program(start->folder_fd, path);
    if (preload_would_be_listed(&plan.program, start->arguments, start->variables))
        return plan;
    if (plan.program.skip_reason)
        process_report(plan.program.skip_reason, path);
    plan.follows = !plan.program.skip_reason;
    if (plan.follows && !plan.program.is_script)
        choose_editor(&plan, start->folder_fd, path);
    return plan;
}

int follow_program(const ProgramStart *start)
{
    runtime_expect_spawn();
    ExecPlan plan = make_plan(start);
    if (!plan.follows)
        return start->run(start, start->arguments, start->variables);
    size_t variables_bytes =
        (preload_environment_bytes(runtime.channel, start->variables) + 15) & -(size_t)16;
    size_t size = variables_bytes + (plan.editor ? plan.editor->room_bytes(start->arguments) : 0);
    bool fits_on_stack = size <= SMALL_ROOM_BYTES || thread_has_stack(size + SPARE_STACK_BYTES);
    char *room = fits_on_stack ? alloca(size) : take_large_room(size);
    int error = E2BIG;
    if (room)
        error = start->run(
            start,
            plan.editor ? plan.editor->edit(plan.choice, start->arguments, room + variables_bytes)
                        : start->arguments,
            preload_environment(runtime.channel, &plan.program, start->variables, room));
    if (error != E2BIG)
        return error;
    process_report(SKIP_LONG_COMMAND, start->path);
    return start->run(start, start->arguments, start->variables);
}
