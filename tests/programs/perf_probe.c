/* Says whether perf allows an event: the CPU clock in user space, that in the kernel, or cycles.
 * Build: gcc -O2 -Wall -Wextra perf_probe.c     Run: ./perf_probe clock|kernel|cycles */
#include "case.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    struct perf_event_attr event = {
        .size = sizeof event,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .exclude_kernel = strcmp(argv[1], "kernel") != 0,
        .exclude_hv = 1,
    };
    if (strcmp(argv[1], "cycles") == 0) {
        event.type = PERF_TYPE_HARDWARE;
        event.config = PERF_COUNT_HW_CPU_CYCLES;
    }
    puts(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) >= 0 ? "allowed" : "refused");
    return 0;
}
