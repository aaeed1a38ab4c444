/* Names its generated code and its thread with text that a terminal or spreadsheet would act on,
 * in a perf map saved with CRLF, blank lines and 0x. Then it reuses the code's address (x86-64).
 * Build: gcc -O2 -g -Wall -Wextra hostile_names.c -o hostile_names     Run: ./hostile_names
 * Answer: the odd name and "second" each have about half of the time, and the odd one stays text. */
#include "case.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const char countdown[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";

NOINLINE void run_as(void *code, FILE *map, const char *name)
{
    fprintf(map, "\r\nnot a line of a map\r\n0x%lX %zX %s\r\n", (unsigned long)code,
            sizeof countdown, name);
    CHECK(fflush(map) == 0);
    for (long end = cpu_us() + 200000; cpu_us() < end;)
        ((void (*)(long))code)(500000);
}

int main(void)
{
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, countdown, sizeof countdown);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    FILE *map = fopen(path, "w");
    CHECK(map && prctl(PR_SET_NAME, "\033[2J\nthread") == 0);
    run_as(code, map, "=cmd|\"a\",b;c\033[31m\xff\xe2\x80\xae");
    run_as(code, map, "second");
    CHECK(unlink(path) == 0);
    puts("ok");
    return 0;
}
