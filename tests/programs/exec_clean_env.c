/* The program changes directory, then re-executes itself with an empty environment, dropping LD_PRELOAD and every setting.
 * Build: gcc -O2 -g -Wall -Wextra exec_clean_env.c -o exec_clean_env     Run: ./exec_clean_env
 * Answer: before_exec_spin and after_exec_spin each have 40-60% self time, with main above each, and each allocates one block of 100000 bytes; the recording lands where it was asked for. */
#include "case.h"

#include <unistd.h>

static void *volatile kept;

NOINLINE void before_exec_spin(void)
{
    kept = malloc(100000);
    BURN_MS(300);
}
NOINLINE void after_exec_spin(void)
{
    kept = malloc(100000);
    BURN_MS(300);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        after_exec_spin();
        puts("ok");
        return 0;
    }
    char *self = realpath(argv[0], NULL);
    CHECK(self);
    CHECK(chdir("/proc") == 0); /* nothing can be created here, even by root */
    before_exec_spin();
    char *args[] = {self, "again", NULL}, *env[] = {NULL};
    execve(self, args, env);
    return 1;
}
