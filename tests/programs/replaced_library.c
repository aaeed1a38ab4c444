/* A loaded library is replaced on disk by a different build while its code is still running (with any argument, then deleted too).
 * Build: gcc -O2 -g -Wall -Wextra -DPLUGIN -fPIC -shared replaced_library.c -o replaced_v1.so && gcc -O2 -g -Wall -Wextra -DPLUGIN -fPIC -shared replaced_library.c -DSECOND -o replaced_v2.so && gcc -O2 -g -Wall -Wextra replaced_library.c -o replaced_library     Run: ./replaced_library
 * Answer: original_spin has over 90% self time with main above it, and leaks one block of 100000 bytes; impostor_spin never ran and must not appear. */
#include "case.h"

#include <dlfcn.h>
#include <unistd.h>

#ifdef PLUGIN
#ifdef SECOND
#define SPIN impostor_spin
#else
#define SPIN original_spin
#endif
static void *volatile kept;

NOINLINE void SPIN(void)
{
    if (!kept)
        kept = malloc(100000);
    BURN_MS(200);
}
#else
int main(int argc, char **argv)
{
    (void)argv;
    unlink("replaced_live.so");
    unlink("replaced_next.so");
    CHECK(link("replaced_v1.so", "replaced_live.so") == 0);
    void *lib = dlopen("./replaced_live.so", RTLD_NOW);
    CHECK(lib);
    void (*spin)(void) = (void (*)(void))dlsym(lib, "original_spin");
    CHECK(spin);
    spin();
    CHECK(link("replaced_v2.so", "replaced_next.so") == 0);
    CHECK(rename("replaced_next.so", "replaced_live.so") == 0);
    spin();
    if (argc > 1)
        CHECK(unlink("replaced_live.so") == 0);
    spin();
    puts("ok");
    return 0;
}
#endif
