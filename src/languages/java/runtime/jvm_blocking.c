/* Tells the recorder a Java thread's stack before it blocks, as often as that stays cheap. */
#include "base/clock.h"
#include "languages/java/runtime/jvm_stack.h"

#define MEAN_INTERVAL_NS (500 * NS_PER_US)
/* Loading the classes for a first call makes dozens of reads just before it blocks. */
#define MAX_CREDIT_NS (512 * MEAN_INTERVAL_NS)

/* A burst of brief reads must not use up what a long sleep after it needs, so each kind has one. */
static __thread uint64_t spent_until[BLOCKING_KINDS];
static __thread bool has_told_stack;

void jvm_report_blocking(Blocking kind)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    uint64_t now = clock_now_ns();
    uint64_t *spent = &spent_until[kind];
    bool can_afford = *spent < now + MAX_CREDIT_NS;
    if (can_afford)
        *spent = (*spent > now ? *spent : now) + MEAN_INTERVAL_NS;
    if (can_afford || has_told_stack)
        runtime_send(thread, RECORD_JAVA_BLOCKING, can_afford ? runtime_stack(thread) : 0, "", 0);
    has_told_stack = can_afford;
    runtime_leave();
}
