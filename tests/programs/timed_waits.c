/* Waits with a time limit that have a count to return when a signal ends them. The thread is mostly running.
 * Build: cc -O2 -g -static timed_waits.c     Run: timed_waits ring|events|expiry MS
 * Answer: prints ok, so each wait lasted until all that it asked for was done, or its time had run out. */
#include "case.h"

#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { ENTRIES = 1024, REFUSED_STATUS = 77, DELAY_NS = 100000, BRIEF_LIMIT_NS = 2000000 };

static long run_us;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

/* With `expires`, it waits for more than there is. */
static int wait_on_ring(int expires)
{
    struct io_uring_params sizes = {0};
    int ring = (int)syscall(SYS_io_uring_setup, ENTRIES, &sizes);
    if (ring < 0 || !(sizes.features & IORING_FEAT_EXT_ARG))
        return REFUSED_STATUS;
    char *rings = mmap(NULL, sizes.sq_off.array + ENTRIES * sizeof(unsigned),
                       PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *requests = mmap(NULL, ENTRIES * sizeof *requests, PROT_READ | PROT_WRITE,
                                         MAP_SHARED, ring, IORING_OFF_SQES);
    CHECK(rings != MAP_FAILED && requests != MAP_FAILED);
#define WORD(offset) ((volatile unsigned *)(void *)(rings + (offset)))
    for (unsigned i = 0; i < ENTRIES; i++)
        WORD(sizes.sq_off.array)[i] = i;
    struct __kernel_timespec delay = {0, DELAY_NS};
    struct __kernel_timespec limit = {expires ? 0 : 60, BRIEF_LIMIT_NS};
    if (!expires)
        requests[ENTRIES - 1] =
            (struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT, .addr = (size_t)&delay, .len = 1};
    struct io_uring_getevents_arg argument = {.ts = (size_t)&limit};
    while (cpu_us() < run_us) {
        *WORD(sizes.sq_off.tail) += ENTRIES;
        long start = now_ns();
        CHECK(syscall(SYS_io_uring_enter, ring, ENTRIES, ENTRIES + expires,
                      IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, &argument,
                      sizeof argument) == ENTRIES);
        CHECK(*WORD(sizes.cq_off.tail) - *WORD(sizes.cq_off.head) == ENTRIES);
        CHECK(!expires || now_ns() - start >= BRIEF_LIMIT_NS);
        *WORD(sizes.cq_off.head) += ENTRIES;
        BURN_US(expires ? 500 : 50);
    }
    return 0;
}

/* All but the last are done at once. */
static int wait_for_events(void)
{
    static struct iocb requests[ENTRIES], *list[ENTRIES];
    static struct io_event events[ENTRIES];
    aio_context_t context = 0;
    int ends[2];
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    if (syscall(SYS_io_setup, ENTRIES, &context) != 0)
        return REFUSED_STATUS;
    CHECK(pipe(ends) == 0);
    for (size_t i = 0; i < ENTRIES; i++) {
        requests[i] = (struct iocb){.aio_lio_opcode = IOCB_CMD_POLL,
                                    .aio_fildes = (unsigned)(i + 1 < ENTRIES ? ends[1] : timer),
                                    .aio_buf = POLLIN | POLLOUT};
        list[i] = &requests[i];
    }
    while (cpu_us() < run_us) {
        CHECK(timerfd_settime(timer, 0, &(struct itimerspec){0}, NULL) == 0);
        CHECK(syscall(SYS_io_submit, context, ENTRIES, list) == ENTRIES);
        CHECK(timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, DELAY_NS}}, NULL) ==
              0);
        CHECK(syscall(SYS_io_getevents, context, ENTRIES, ENTRIES, events,
                      &(struct timespec){60, 0}) == ENTRIES);
    }
    return 0;
}

int main(int count, char **words)
{
    CHECK(count == 3);
    run_us = strtol(words[2], NULL, 10) * 1000;
    int status = strcmp(words[1], "events") == 0 ? wait_for_events()
                                                 : wait_on_ring(strcmp(words[1], "expiry") == 0);
    puts(status ? "refused" : "ok");
    return status;
}
