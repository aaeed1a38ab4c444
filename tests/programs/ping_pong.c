/* Two processes pass a byte to and fro through pipes.
 * Build: gcc -O2 -g ping_pong.c     Run: ./ping_pong ROUNDS [apart]
 * Answer: it prints the seconds that the rounds took. Each round makes two switches,
 * on one processor unless they may be apart. */
#include "case.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

NOINLINE static void send_byte(int fd)
{
    CHECK(write(fd, "x", 1) == 1);
}

NOINLINE static void await_byte(int fd)
{
    char byte;
    CHECK(read(fd, &byte, 1) == 1);
}

int main(int argc, char **argv)
{
    int ping[2], pong[2];
    CHECK(argc >= 2 && pipe(ping) == 0 && pipe(pong) == 0);
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    CHECK(argc > 2 || sched_setaffinity(0, sizeof one, &one) == 0);
    pid_t child = fork();
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = atoi(argv[1]); i > 0; i--) {
        child ? send_byte(ping[1]) : await_byte(ping[0]);
        child ? await_byte(pong[0]) : send_byte(pong[1]);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    if (child && wait(NULL) == child)
        printf("%f\n", (double)(end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec) / 1e9);
}
