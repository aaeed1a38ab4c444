/* Runs plugins whose files do not last: one written over in place after it was unloaded, and one
 * that only ever existed in memory. It uses the plugins of dlclose_reuse.c.
 * Build: gcc -O2 -g -Wall -Wextra plugin_swap.c -o plugin_swap     Run: ./plugin_swap overwrite|memory
 * Answer: alpha_spin and omega_spin each have about half of the time, under main. */
#include "case.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

NOINLINE void run_copy(const char *source, int in_memory)
{
    char path[64] = "./plugin.so";
    int from = open(source, O_RDONLY);
    int to = in_memory ? memfd_create("plugin", 0) : open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);
    CHECK(sendfile(to, from, NULL, 1 << 24) > 0);
    if (in_memory)
        snprintf(path, sizeof path, "/proc/self/fd/%d", to);
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library && close(to) == 0);
    ((void (*)(int))dlsym(library, "plugin_entry"))(140);
    CHECK(dlclose(library) == 0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    run_copy("reuse_alpha.so", argv[1][0] == 'm');
    run_copy("reuse_omega.so", argv[1][0] == 'm');
    puts("ok");
    return 0;
}
