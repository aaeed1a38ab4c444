/* The hot code is generated at run time (x86-64, frame pointer, no CFI) and named only in /tmp/perf-PID.map, which is left behind.
 * Build: gcc -O2 -g -Wall -Wextra jit_perf_map.c -o jit_perf_map     Run: ./jit_perf_map
 * Answer: "jit loop [tier 1]" and native_spin each have 40-60% self time; main > enter_jit is above the generated code. */
#include "case.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const unsigned char countdown[] = {
    0x55,             /* push %rbp      */
    0x48, 0x89, 0xe5, /* mov  %rsp,%rbp */
    0x48, 0xff, 0xcf, /* 1: dec %rdi    */
    0x75, 0xfb,       /* jnz  1b        */
    0x5d,             /* pop  %rbp      */
    0xc3,             /* ret            */
};

NOINLINE void native_spin(void)
{
    BURN_MS(300);
}

NOINLINE void enter_jit(void (*code)(long))
{
    for (long end = cpu_us() + 300000; cpu_us() < end;)
        code(500000);
}

int main(void)
{
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, countdown, sizeof countdown);
    CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);

    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    FILE *map = fopen(path, "w");
    CHECK(map);
    fprintf(map, "%lx %zx jit loop [tier 1]\n", (unsigned long)code, sizeof countdown);
    CHECK(fclose(map) == 0);

    enter_jit((void (*)(long))code);
    native_spin();
    puts("ok");
    return 0;
}
