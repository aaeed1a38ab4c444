/* Preloaded into the recorder, it ends the process as libraries do when memory runs out.
 * Build: gcc -shared -fPIC -Wall -Wextra failing_library.c     Run: with LD_PRELOAD and DIES_BY */
#include <signal.h>
#include <stdlib.h>

void *dwarf_begin_elf(void *elf, int command, void *group);

void *dwarf_begin_elf(void *elf, int command, void *group)
{
    (void)elf, (void)command, (void)group;
    const char *number = getenv("DIES_BY");
    if (number)
        (void)raise((int)strtol(number, NULL, 10));
    exit(1);
}
