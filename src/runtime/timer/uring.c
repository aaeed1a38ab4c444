/* Knows the call by its arguments and by the code around it, since the kernel has overwritten its
 * number with the result. */
#include "runtime/timer/uring.h"

#include "base/digits.h"
#include "base/page.h"
#include "base/system_call.h"
#include "runtime/timer/signal_stack.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>

enum { FD, TO_SUBMIT, LEAST_TO_COMPLETE, FLAGS, EXTRA, EXTRA_BYTES };
enum { MOST_ENTRIES = 1 << 16, MOST_FLAGS = 1 << 12, SEARCHED_CODE_BYTES = 512 };
enum { ENTER_REGISTERED_RING = 1 << 4 };

static bool has_number_near(uintptr_t pc)
{
    static const uint32_t number = SYS_io_uring_enter;
    uintptr_t start = pc - SEARCHED_CODE_BYTES;
    uintptr_t page = (pc - 1) & -(uintptr_t)PAGE_BYTES;
    if (start < page && !memory_is_readable((const void *)start))
        start = page;
    return memory_is_readable((const void *)page) &&
           memmem((const void *)start, pc - start, &number, sizeof number);
}

static bool is_ring(uint32_t fd)
{
    static const char name[] = "anon_inode:[io_uring]";
    char path[sizeof "/proc/thread-self/fd/" + MAX_DECIMAL_DIGITS];
    char target[sizeof name] = "";
    put_decimal(stpcpy(path, "/proc/thread-self/fd/"), fd);
    system_call(SYS_readlinkat, AT_FDCWD, path, target, sizeof target);
    return memcmp(target, name, sizeof name) == 0;
}

bool uring_find_call(const ucontext_t *context, InterruptedCall *call)
{
    if (!interruption_call(context, call))
        return false;
    const uint64_t *words = call->arguments;
    return words[TO_SUBMIT] <= MOST_ENTRIES && words[LEAST_TO_COMPLETE] <= MOST_ENTRIES &&
           words[FLAGS] < MOST_FLAGS &&
           (words[FLAGS] & ENTER_REGISTERED_RING || is_ring((uint32_t)words[FD])) &&
           has_number_near(call->pc);
}

/* Then a signal of the program's has ended the wait, as it would have alone. */
static bool has_other_signal(const ucontext_t *context)
{
    uint64_t pending = 0;
    system_call(SYS_rt_sigpending, &pending, sizeof pending);
    return pending & ~context->uc_sigmask.__val[0] & ~TIMER_SIGNAL_BIT;
}

void uring_finish_call(ucontext_t *context, const InterruptedCall *call)
{
    const uint64_t *words = call->arguments;
    /* Once all is submitted, the call returns that count however the wait ends. If the wait had
     * ended rightly, the completions are still there, and a second one returns at once. */
    bool may_be_early = call->result == -EINTR || call->result == (long)words[TO_SUBMIT];
    if (!(words[FLAGS] & IORING_ENTER_GETEVENTS) || !words[LEAST_TO_COMPLETE] || !may_be_early ||
        has_other_signal(context))
        return;
    uint64_t mask = context->uc_sigmask.__val[0] | TIMER_SIGNAL_BIT;
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    /* The program has just made this call, so its seccomp filter allows it. */
    long result =
        system_call_6(SYS_io_uring_enter, (long)words[FD], 0, (long)words[LEAST_TO_COMPLETE],
                      (long)words[FLAGS], (long)words[EXTRA], (long)words[EXTRA_BYTES]);
    if (call->result <= 0 && (result >= 0 || result == -EINTR || result == -ETIME))
        interruption_set_result(context, result);
}
