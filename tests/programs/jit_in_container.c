/* In a container a JIT writes /tmp/perf-PID.map with its inner pid and into its own /tmp, where the profiler does not look.
 * Build: gcc -O2 -g -Wall -Wextra jit_in_container.c -o jit_in_container     Run: bwrap --dev-bind / / --tmpfs /tmp --ro-bind "$PWD" "$PWD" --unshare-pid ./jit_in_container
 * Answer: jitted_loop has about 700 ms, under main. */
#include "case.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
    static const unsigned char loop[] = {0x48, 0xff, 0xcf,
                                         0x75, 0xfb, 0xc3}; /* dec rdi; jnz; ret */
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, loop, sizeof loop);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    CHECK(map);
    fprintf(map, "%lx %zx jitted_loop\n", (unsigned long)code, sizeof loop);
    fclose(map);
    for (long end = cpu_us() + 700000; cpu_us() < end;)
        ((void (*)(long))code)(1000000);
    puts("ok");
    return 0;
}
