/* Points a PLT stub at itself, so that every sample falls in it (x86-64). Link it to a library
 * that defines `int leaf(int)`.
 * Answer: all of its 100 ms are in leaf@plt, under main. */
#include "case.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { PAGE = 4096 };

int leaf(int number);

static void finish(int number)
{
    (void)number;
    _exit(write(STDOUT_FILENO, "ok\n", 3) != 3);
}

int main(void)
{
    CHECK(leaf(1) == 1);
    void *target = dlsym(RTLD_DEFAULT, "leaf");
    void *stub;
    void **slot;
    __asm__("lea leaf@PLT(%%rip), %0" : "=r"(stub));
    __asm__("lea _GLOBAL_OFFSET_TABLE_(%%rip), %0" : "=r"(slot));
    while (*slot != target)
        slot++;
    CHECK(mprotect((char *)slot - (uintptr_t)slot % PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
    *slot = stub;
    CHECK(signal(SIGVTALRM, finish) != SIG_ERR);
    CHECK(setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 100000}, NULL) == 0);
    return leaf(1) + 1;
}
