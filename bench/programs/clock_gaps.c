/* Spins a thread on every processor for a number of seconds, and adds up the gaps in its clock. It prints
 * the share of the time that they lost. Then, for the second half of the run, the share of a core that
 * its parent used, and its own preemptions in a second. Last, the seconds of CPU time that the parent
 * used in the first half beyond that share. */
#include "base/clock.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A longer gap is the hypervisor's doing, or that of other work on the machine. */
enum { LEAST_GAP_NS = 1000, MOST_GAP_NS = 100000000 };

typedef struct Spinner {
    pthread_t thread;
    int cpu;
    uint64_t lost_ns;
} Spinner;

static uint64_t end_time;

static void spin_until(Spinner *spinner, uint64_t end)
{
    cpu_set_t only = {0};
    CPU_SET(spinner->cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
    for (uint64_t last = clock_now_ns(), now; last < end; last = now) {
        now = clock_now_ns();
        if (now - last > LEAST_GAP_NS && now - last < MOST_GAP_NS)
            spinner->lost_ns += now - last;
    }
}

static void *spin(void *spinner)
{
    spin_until(spinner, end_time);
    return NULL;
}

static uint64_t parents_cpu_ns(void)
{
    clockid_t clock;
    return clock_getcpuclockid(getppid(), &clock) == 0 ? clock_read_ns(clock) : 0;
}

static long own_preemptions(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nivcsw;
}

int main(int count, char **words)
{
    static Spinner spinners[CPU_SETSIZE];
    double seconds = count > 1 ? strtod(words[1], NULL) : 0;
    cpu_set_t allowed;
    if (seconds <= 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 2;
    uint64_t start = clock_now_ns();
    end_time = start + (uint64_t)(seconds * NS_PER_SECOND);
    int spinner_count = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            spinners[spinner_count++].cpu = cpu;
    for (int i = 1; i < spinner_count; i++)
        pthread_create(&spinners[i].thread, NULL, spin, &spinners[i]);

    uint64_t steady_time = start + (end_time - start) / 2;
    spin_until(spinners, steady_time);
    uint64_t early_ns = parents_cpu_ns();
    long preemptions = own_preemptions();
    spin_until(spinners, end_time);
    double steady_ns = (double)(end_time - steady_time);
    double share = (double)(parents_cpu_ns() - early_ns) / steady_ns;
    double rate = (double)(own_preemptions() - preemptions) * NS_PER_SECOND / steady_ns;

    double lost_ns = (double)spinners[0].lost_ns;
    for (int i = 1; i < spinner_count; i++) {
        pthread_join(spinners[i].thread, NULL);
        lost_ns += (double)spinners[i].lost_ns;
    }
    printf("%f %f %f %f\n", lost_ns / spinner_count / (seconds * NS_PER_SECOND), share, rate,
           ((double)early_ns - share * steady_ns) / NS_PER_SECOND);
    return 0;
}
