/* Waits in io_uring_enter for timeouts, each behind enough work that ticks land in the call.
 * Build: gcc -O2 -g -Wall -Wextra uring_waits.c     Run: ./uring_waits libc|bare
 * Answer: it prints ok: no call fails or returns early. between_waits has CPU time. */
#include "case.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ENTRIES = 1024, ROUNDS = 1500, NO_URING_STATUS = 77 };

static int is_bare;

/* As liburing does, past the C library. */
static long enter(int ring, unsigned submitted, unsigned awaited)
{
#if defined(__x86_64__)
    register long flags __asm__("r10") = IORING_ENTER_GETEVENTS;
    register long mask __asm__("r8") = 0;
    long result = SYS_io_uring_enter;
    if (is_bare) {
        __asm__ volatile("syscall"
                         : "+a"(result)
                         : "D"((long)ring), "S"((long)submitted), "d"((long)awaited), "r"(flags),
                           "r"(mask)
                         : "rcx", "r11", "memory");
        return result;
    }
#endif
    return syscall(SYS_io_uring_enter, ring, submitted, awaited, IORING_ENTER_GETEVENTS, NULL, 0);
}

NOINLINE void between_waits(void)
{
    BURN_US(50);
}

int main(int argc, char **argv)
{
    is_bare = argc > 1 && strcmp(argv[1], "bare") == 0;
    struct io_uring_params sizes = {0};
    int ring = (int)syscall(SYS_io_uring_setup, ENTRIES, &sizes);
    if (ring < 0)
        return NO_URING_STATUS;
    char *rings = mmap(NULL,
                       sizes.cq_off.cqes + sizes.cq_entries * sizeof(struct io_uring_cqe) +
                           ENTRIES * sizeof(unsigned),
                       PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *requests = mmap(NULL, ENTRIES * sizeof *requests, PROT_READ | PROT_WRITE,
                                         MAP_SHARED, ring, IORING_OFF_SQES);
    CHECK(rings != MAP_FAILED && requests != MAP_FAILED);
#define WORD(offset) ((volatile unsigned *)(void *)(rings + (offset)))
    struct __kernel_timespec delay = {0, 100000};
    for (unsigned i = 0; i < ENTRIES; i++) {
        WORD(sizes.sq_off.array)[i] = i;
        requests[i] = (struct io_uring_sqe){.opcode = IORING_OP_NOP};
    }
    requests[ENTRIES - 1] =
        (struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT, .addr = (size_t)&delay, .len = 1};
    for (int round = 0; round < ROUNDS; round++) {
        *WORD(sizes.sq_off.tail) += ENTRIES;
        CHECK(enter(ring, ENTRIES, ENTRIES) == ENTRIES);
        CHECK(*WORD(sizes.cq_off.tail) - *WORD(sizes.cq_off.head) == ENTRIES);
        *WORD(sizes.cq_off.head) += ENTRIES;
        between_waits();
    }
    puts("ok");
    return 0;
}
