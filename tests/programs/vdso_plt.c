/* Samples land in the vDSO (no file on disk) and in PLT stubs (no symbols; CFI written as a DWARF expression).
 * Build: gcc -O2 -g -Wall -Wextra -DPLUGIN -fPIC -shared vdso_plt.c -o libtiny_leaf.so && gcc -O2 -g -Wall -Wextra vdso_plt.c -o vdso_plt -L. -ltiny_leaf -Wl,-rpath,'$ORIGIN'     Run: ./vdso_plt
 * Answer: vdso_caller and plt_caller each have 40-60% total time, with main above both; leaves are named [vdso] or __vdso_clock_gettime, and tiny_leaf or tiny_leaf@plt, never _init or a bare address. */
#include "case.h"

#ifdef PLUGIN
NOINLINE int tiny_leaf(int x)
{
    return x ^ 1;
}
#else
int tiny_leaf(int x);

NOINLINE void vdso_caller(void)
{
    struct timespec t;
    for (long end = cpu_us() + 300000; cpu_us() < end;)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &t);
}

NOINLINE void plt_caller(void)
{
    for (long end = cpu_us() + 300000; cpu_us() < end;)
        for (int i = 0; i < 100000; i++)
            tiny_leaf(i);
}

int main(void)
{
    vdso_caller();
    plt_caller();
    puts("ok");
    return 0;
}
#endif
