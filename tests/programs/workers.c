/* A server whose parent only waits, and whose workers give themselves titles.
 * Build: cc -O2 -g workers.c     Run: workers COUNT
 * Answer: it prints the pids of its workers, which spin in `serve` until it ends. The title of worker N
 * is "worker N ready". Each line on its input starts one more. */
#include "case.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

NOINLINE void serve(void)
{
    for (;;) {
        BURN_MS(3);
        usleep(3000);
    }
}

static void start_worker(char **words, int number)
{
    pid_t pid = fork();
    if (pid) {
        printf("%d\n", pid);
        fflush(stdout);
        return;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    size_t room = (size_t)(words[1] + strlen(words[1]) - words[0]);
    memset(words[0], 0, room);
    snprintf(words[0], room, "worker %d ready", number);
    serve();
}

int main(int count, char **words)
{
    CHECK(count == 2);
    int number = 0;
    for (long first_count = strtol(words[1], NULL, 10); number < first_count;)
        start_worker(words, ++number);
    for (char line[16]; fgets(line, sizeof line, stdin);)
        start_worker(words, ++number);
    return 0;
}
