/* A signal handler that interrupts a hook may fork, and the child then goes on with that hook.
 * The child's copy of the thread's state has been zeroed, and the hook still points into its parent's
 * ring. So the child gets the state back, and private memory where the channel was. */
#include "runtime/fork_in_hook.h"

#include "base/system_call.h"
#include "runtime/process.h"

#include <sys/mman.h>
#include <unistd.h>

static __thread Sender *saved;

DECLARE_NEXT(_Fork);

void fork_in_hook_prepare(void)
{
    const RuntimeThread *thread = runtime_local.thread;
    if (!runtime_local.is_inside || !thread || !thread->hooks.writer.ring || saved)
        return;
    saved = runtime_map(sizeof *saved);
    if (saved)
        memcpy(saved, &thread->hooks, sizeof *saved);
}

void fork_in_hook_end_in_parent(void)
{
    if (saved)
        runtime_unmap(saved, sizeof *saved);
    saved = NULL;
}

static void move_channel(void)
{
    Channel *old = runtime.channel;
    size_t size = runtime.is_narrow ? offsetof(Channel, pages[NARROW_PAGES]) : sizeof *old;
    /* With an old size of 0, mremap maps the same shared pages a second time. */
    long fresh = system_call(SYS_mremap, old, 0, size, MREMAP_MAYMOVE);
    system_call(SYS_mmap, old, size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
    if (fresh < 0) {
        runtime_stand_aside();
        return;
    }
    runtime.channel = (Channel *)fresh;
    memory_claim(runtime.channel, size);
}

void fork_in_hook_end_in_child(void)
{
    if (!saved)
        return;
    memcpy(&runtime_local.thread->hooks, saved, sizeof *saved);
    move_channel();
    fork_in_hook_end_in_parent();
}

/* Unlike fork, it runs no handlers. */
RUNTIME_EXPORT pid_t _Fork(void)
{
    fork_in_hook_prepare();
    pid_t child = NEXT(_Fork)();
    (child ? fork_in_hook_end_in_parent : fork_in_hook_end_in_child)();
    return child;
}
