/* Calls each function through a few generated instructions, as Python does under -X perf.
 * Build: gcc -O2 -g trampolines.c     Run: ./trampolines
 * Answer: inner has the time, under main > py::outer > outer > py::inner. */
#include "case.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void Function(void);
typedef void Trampoline(Function *function);

enum { STRIDE = 16 };

/* sub $8,%rsp; call *%rdi; add $8,%rsp; ret */
static const char code[STRIDE] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";
static char *page;

NOINLINE static void inner(void)
{
    BURN_MS(150);
}

NOINLINE static void outer(void)
{
    ((Trampoline *)(page + STRIDE))(inner);
    NO_TAIL_CALL();
}

int main(void)
{
    page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    memcpy(page, code, STRIDE);
    memcpy(page + STRIDE, code, STRIDE);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%p b py::outer\n%p b py::inner\n", (void *)page, (void *)(page + STRIDE));
    fclose(map);
    ((Trampoline *)page)(outer);
    /* The recorder reads generated code from the live process. */
    usleep(100000);
    puts("ok");
    return remove(path);
}
