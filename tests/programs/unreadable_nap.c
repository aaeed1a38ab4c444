/* Closes itself to readers, as programs that hold secrets do, and sleeps.
 * Build: gcc -O2 -g unreadable_nap.c     Run: ./unreadable_nap
 * Answer: it waits about 200 ms. */
#include "case.h"

#include <sys/prctl.h>
#include <unistd.h>

int main(void)
{
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0 && usleep(200000) == 0);
    puts("ok");
}
