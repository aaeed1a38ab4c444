/* Has many mappings, so that they are slow to list. Then it loads each library that it is given, and
 * spins under that one's function `through`.
 * Build: gcc -O1 -g -Wall -Wextra late_libraries.c -o late_libraries     Run: ./late_libraries ./a.so */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

static void spin(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC * 7 / 100; clock() < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

int main(int count, char **words)
{
    for (int i = 0; i < 4000; i++)
        if (mmap(NULL, 1, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
            MAP_FAILED)
            return 1;
    for (int i = 1; i < count; i++) {
        spin();
        void (*through)(void (*)(void)) = dlsym(dlopen(words[i], RTLD_NOW), "through");
        through(spin);
    }
    puts("ok");
}
