/* Two plugins are loaded and unloaded in turn, so one address means two different functions.
 * Build: gcc -O2 -g -Wall -Wextra -DPLUGIN -fPIC -shared dlclose_reuse.c -o reuse_alpha.so && gcc -O2 -g -Wall -Wextra -DPLUGIN -fPIC -shared dlclose_reuse.c -DSECOND -o reuse_omega.so && gcc -O2 -g -Wall -Wextra dlclose_reuse.c -o dlclose_reuse     Run: ./dlclose_reuse
 * Answer: alpha_spin has 20-30% and omega_spin 70-80% self time; run_plugin and main are above both; alpha_leak leaks 100 blocks (100000 bytes) and omega_leak 300 blocks (300000 bytes). */
#include "case.h"

#include <dlfcn.h>

#ifdef PLUGIN
#ifdef SECOND
#define SPIN omega_spin
#define LEAK omega_leak
#else
#define SPIN alpha_spin
#define LEAK alpha_leak
#endif
static void *volatile kept;

NOINLINE void SPIN(int n)
{
    BURN_MS(n);
}
NOINLINE void LEAK(int n)
{
    while (n--)
        kept = malloc(1000);
}

void plugin_entry(int n)
{
    SPIN(n * 3 / 2);
    LEAK(n);
    NO_TAIL_CALL();
}
#else
NOINLINE unsigned long run_plugin(const char *path, int n)
{
    void *lib = dlopen(path, RTLD_NOW);
    CHECK(lib);
    void *entry = dlsym(lib, "plugin_entry");
    CHECK(entry);
    ((void (*)(int))entry)(n);
    CHECK(dlclose(lib) == 0);
    return (unsigned long)entry;
}

int main(void)
{
    static const char *const path[] = {"./reuse_alpha.so", "./reuse_omega.so"};
    unsigned long at[4];
    for (volatile int i = 0; i < 4; i++) /* volatile: keep a single call site */
        at[i] = run_plugin(path[i % 2], i % 2 ? 150 : 50);
    if (at[0] != at[1] && at[1] != at[2] && at[2] != at[3])
        fputs("note: the address was not reused in this run\n", stderr);
    puts("ok");
    return 0;
}
#endif
