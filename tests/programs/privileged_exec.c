/* Busy children exec a set-gid copy of this program, with so many arguments that a stop is likely to fall in the exec.
 * Build: cc -O2 -g -static privileged_exec.c     Run: privileged_exec SET-ID-COPY path|descriptor
 * Answer: prints ok, so the copy had its group and its arguments each time. */
#include "case.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORDS = 60000, ROUNDS = 12 };

static char *words[WORDS + 1];

static int check_self(char **given)
{
    struct stat program;
    CHECK(stat(given[0], &program) == 0 && getegid() == program.st_gid);
    CHECK(strcmp(given[WORDS - 1], "word") == 0 && strcmp(getenv("NAME"), "value") == 0);
    return 0;
}

int main(int count, char **given)
{
    if (count == WORDS)
        return check_self(given);
    CHECK(count == 3 && setenv("NAME", "value", 1) == 0);
    for (size_t i = 0; i < WORDS; i++)
        words[i] = i ? "word" : given[1];
    for (int round = 0, status; round < ROUNDS; round++) {
        if (fork() == 0) {
            BURN_MS(60 + round);
            if (strcmp(given[2], "path") == 0)
                execv(given[1], words);
            else
                fexecve(open(given[1], O_PATH | O_CLOEXEC), words, environ);
            return 1;
        }
        CHECK(wait(&status) > 0 && status == 0);
    }
    puts("ok");
    return 0;
}
