/* Static probes with arguments of each width and sign, a pair of them, and one behind a semaphore.
 * Build: gcc -O2 -g static_probes.c -o static_probes     Run: ./static_probes */
#include "case.h"

#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#define SEMAPHORE(name) \
    volatile unsigned short shop_##name##_semaphore __attribute__((section(".probes")))

SEMAPHORE(order__start);
SEMAPHORE(order__done);
SEMAPHORE(widths);
SEMAPHORE(costly);

struct Item {
    signed char small;
    unsigned short medium;
    long large;
};

NOINLINE void take_order(int number, const char *name, const struct Item *item)
{
    double live = number * 1.5;
    __asm__ volatile("" : "+x"(live));
    DTRACE_PROBE2(shop, order__start, name, number);
    DTRACE_PROBE4(shop, widths, item->small, item->medium, item->large, 42);
    __asm__ volatile("" : "+x"(live));
    CHECK(live == number * 1.5);
    if (shop_costly_semaphore)
        DTRACE_PROBE1(shop, costly, number * 2);
    NO_TAIL_CALL();
    CHECK(cpu_us() >= 0);
    DTRACE_PROBE1(shop, order__done, number);
    CHECK(cpu_us() >= 0);
}

int main(void)
{
    const char *names[] = {"tea", "=1+1\n", NULL};
    for (int i = 0; i < 3; i++)
        take_order(i, names[i], &(struct Item){-1 - i, 65000 + i, -(1L << 40)});
    puts("ok");
}
