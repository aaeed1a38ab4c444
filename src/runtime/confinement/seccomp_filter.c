/* Runs classic BPF with only the call's number and the architecture known. Where a jump depends on
 * anything else, it follows both ways. */
#include "runtime/confinement/seccomp_filter.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

/* What the accumulator may hold at an instruction. */
enum { HOLDS_NUMBER = 1, HOLDS_ARCHITECTURE = 2, HOLDS_OTHER = 4, HOLDS_BITS = 4 };

/* Jumps go only forwards, so one pass reaches every instruction after all the ways to it. */
typedef struct Reached {
    uint8_t pairs[BPF_MAXINSNS / 2];
    size_t count;
} Reached;

static void reach(Reached *reached, size_t index, unsigned holds)
{
    if (index < reached->count)
        reached->pairs[index / 2] |= (uint8_t)(holds << index % 2 * HOLDS_BITS);
}

static unsigned holds_at(const Reached *reached, size_t index)
{
    return reached->pairs[index / 2] >> index % 2 * HOLDS_BITS & ((1U << HOLDS_BITS) - 1);
}

static bool is_true(const struct sock_filter *jump, uint32_t value)
{
    switch (BPF_OP(jump->code)) {
    case BPF_JEQ:
        return value == jump->k;
    case BPF_JGT:
        return value > jump->k;
    case BPF_JGE:
        return value >= jump->k;
    default:
        return value & jump->k;
    }
}

static void follow_jump(Reached *reached, size_t next, const struct sock_filter *jump,
                        unsigned holds, uint32_t number)
{
    if (BPF_OP(jump->code) == BPF_JA) {
        reach(reached, next + jump->k, holds);
        return;
    }
    unsigned unknown = BPF_SRC(jump->code) == BPF_K ? holds & HOLDS_OTHER : holds;
    reach(reached, next + jump->jt, unknown);
    reach(reached, next + jump->jf, unknown);
    reach(reached, next + (is_true(jump, number) ? jump->jt : jump->jf), holds & HOLDS_NUMBER);
    reach(reached, next + (is_true(jump, OWN_ARCHITECTURE) ? jump->jt : jump->jf),
          holds & HOLDS_ARCHITECTURE);
}

static unsigned holds_after(const struct sock_filter *step, unsigned holds)
{
    if (step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k == offsetof(struct seccomp_data, nr))
        return HOLDS_NUMBER;
    if (step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k == offsetof(struct seccomp_data, arch))
        return HOLDS_ARCHITECTURE;
    unsigned class = BPF_CLASS(step->code);
    bool keeps = class == BPF_ST || class == BPF_STX || class == BPF_LDX ||
                 step->code == (BPF_MISC | BPF_TAX);
    return keeps ? holds : HOLDS_OTHER;
}

static bool is_harmless(const struct sock_filter *answer)
{
    uint32_t action = answer->k & SECCOMP_RET_ACTION_FULL;
    /* An error number of 0 makes a call seem to succeed. */
    return BPF_RVAL(answer->code) == BPF_K &&
           (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
            (action == SECCOMP_RET_ERRNO && answer->k & SECCOMP_RET_DATA));
}

bool seccomp_may_punish(const struct sock_fprog *filter, long number)
{
    Reached reached = {.count = filter->len <= BPF_MAXINSNS ? filter->len : 0};
    reach(&reached, 0, HOLDS_OTHER);
    for (size_t i = 0; i < reached.count; i++) {
        const struct sock_filter *step = &filter->filter[i];
        unsigned holds = holds_at(&reached, i);
        if (!holds)
            continue;
        if (BPF_CLASS(step->code) == BPF_JMP)
            follow_jump(&reached, i + 1, step, holds, (uint32_t)number);
        else if (BPF_CLASS(step->code) != BPF_RET)
            reach(&reached, i + 1, holds_after(step, holds));
        else if (!is_harmless(step))
            return true;
    }
    return false;
}
