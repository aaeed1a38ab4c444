/* Preloaded into the recorder, it ends the process as libraries do when memory runs out.
 * Build: gcc -shared -fPIC -Wall -Wextra failing_library.c     Run: with LD_PRELOAD and DIES_BY */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void *gelf_getsym(void *table, int index, void *symbol);

static void exhaust_stack(int number)
{
    (void)number;
    for (;;)
        *(volatile char *)__builtin_alloca(1024) = 0;
}

/* Only the main thread's stack grows on demand, so only it can be denied room.
 * The recorder blocks every signal but those of faults. */
static void exhaust_main_stack(void)
{
    (void)signal(SIGBUS, exhaust_stack);
    syscall(SYS_tgkill, getpid(), getpid(), SIGBUS);
    pause();
}

void *gelf_getsym(void *table, int index, void *symbol)
{
    (void)table, (void)index, (void)symbol;
    const char *cause = getenv("DIES_BY");
    if (cause && strcmp(cause, "stack") == 0)
        exhaust_main_stack();
    else if (cause)
        (void)raise((int)strtol(cause, NULL, 10));
    exit(1);
}
