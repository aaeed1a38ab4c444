/* Work is spread over the parent and children made by fork, vfork+exec and posix_spawn.
 * Build: gcc -O2 -g -Wall -Wextra children.c -o children     Run: ./children
 * Answer: four processes; parent_spin, forked_spin, vforked_spin and spawned_spin each have 20-30% self time, with main above each, and each leaks one block of 100000 bytes. */
#include "case.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;

NOINLINE void parent_spin(void)
{
    kept = malloc(100000);
    BURN_MS(180);
}
NOINLINE void forked_spin(void)
{
    kept = malloc(100000);
    BURN_MS(180);
}
NOINLINE void vforked_spin(void)
{
    kept = malloc(100000);
    BURN_MS(180);
}
NOINLINE void spawned_spin(void)
{
    kept = malloc(100000);
    BURN_MS(180);
}

static void reap(pid_t pid)
{
    int status;
    CHECK(pid > 0 && waitpid(pid, &status, 0) == pid && status == 0);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        if (argv[1][0] == 'v')
            vforked_spin();
        else
            spawned_spin();
        return 0;
    }
    pid_t pid = fork();
    if (pid == 0) {
        forked_spin();
        exit(0);
    }
    reap(pid);

    char *vfork_args[] = {argv[0], "vfork", NULL};
    pid = vfork();
    if (pid == 0) {
        execv(vfork_args[0], vfork_args);
        _exit(127);
    }
    reap(pid);

    char *spawn_args[] = {argv[0], "spawn", NULL};
    pid_t spawned;
    CHECK(posix_spawn(&spawned, argv[0], NULL, NULL, spawn_args, environ) == 0);
    reap(spawned);

    parent_spin();
    puts("ok");
    return 0;
}
