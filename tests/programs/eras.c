/* Two eras of work, beside a thread that was named at the start and only sleeps.
 * Build: gcc -O2 -g -pthread eras.c     Run: ./eras MS exit|segv|kill|signal
 * Answer: early_era and late_era each burn MS ms, a millisecond at a time, and after each of those
 * allocate 100 bytes and write 7 to /dev/null. "signal" sends USR2 to its parent between them. */
#include "case.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define ERA(name)                                \
    NOINLINE static void name(int ms, int fd)    \
    {                                            \
        for (int i = 0; i < ms; i++) {           \
            BURN_MS(1);                          \
            void *volatile block = malloc(100);  \
            free(block);                         \
            CHECK(write(fd, "7 bytes", 7) == 7); \
        }                                        \
    }

ERA(early_era)
ERA(late_era)

NOINLINE static void *doze(void *unused)
{
    pthread_setname_np(pthread_self(), "dozer");
    sleep(3600);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    pthread_t dozer;
    CHECK(pthread_create(&dozer, NULL, doze, NULL) == 0);
    int fd = open("/dev/null", O_WRONLY);
    early_era(atoi(argv[1]), fd);
    if (strcmp(argv[2], "signal") == 0)
        CHECK(kill(getppid(), SIGUSR2) == 0);
    late_era(atoi(argv[1]), fd);
    if (strcmp(argv[2], "segv") == 0 || strcmp(argv[2], "kill") == 0)
        raise(strcmp(argv[2], "segv") == 0 ? SIGSEGV : SIGKILL);
    puts("ok");
}
