/* Prints what system, popen and the versions of posix_spawn do, in their corners too.
 * Build: gcc -O2 -g -Wall -Wextra -pthread shell_calls.c     Run: ./shell_calls
 * Answer: it prints the same as it does alone. */
#include "case.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHOW(expression)                                                      \
    do {                                                                      \
        errno = 0;                                                            \
        long value_ = (long)(expression);                                     \
        printf("%s: %ld, %d\n", #expression, value_, value_ < 0 ? errno : 0); \
    } while (0)

__typeof__(posix_spawn) old_spawn;
#if defined(__x86_64__)
__asm__(".symver old_spawn, posix_spawn@GLIBC_2.2.5");
#else
#define old_spawn posix_spawn
#endif

// NOLINTBEGIN(cert-env33-c)
static void show_pipes(void)
{
    char line[64] = "";
    FILE *writer = popen("cat; exit 3", "w");
    FILE *reader = popen("ls /proc/self/fd | wc -l; exit 4", "re");
    SHOW(fileno(writer));
    SHOW(fcntl(fileno(writer), F_GETFD));
    SHOW(fcntl(fileno(reader), F_GETFD));
    SHOW(fputs(fgets(line, sizeof line, reader), writer) >= 0);
    SHOW(fputc('x', reader));
    SHOW(pclose(writer));
    /* The compiler would refuse a direct call. */
    int (*volatile close_stream)(FILE *) = fclose;
    SHOW(close_stream(reader));
    SHOW(popen("true", "rw") ? 0 : -1);
    SHOW(popen("true", "rb") ? 0 : -1);
    SHOW(pclose(popen("env; kill -TERM $$", "w")));
    signal(SIGCHLD, SIG_IGN);
    SHOW(pclose(popen("true", "r")));
    signal(SIGCHLD, SIG_DFL);
}

static void *run_for_ever(void *started_fd)
{
    char command[64];
    snprintf(command, sizeof command, "echo >&%d; exec sleep 100", *(int *)started_fd);
    return (void *)(long)system(command);
}

static void show_system(void)
{
    SHOW(system(NULL));
    SHOW(system("kill -INT $PPID; kill -QUIT $PPID; env; exit 5"));
    SHOW(system("kill -INT $$"));
    SHOW(system("-x 2>&1"));
    int ends[2];
    char byte;
    pthread_t thread;
    void *result;
    CHECK(pipe(ends) == 0 && pthread_create(&thread, NULL, run_for_ever, &ends[1]) == 0);
    CHECK(read(ends[0], &byte, 1) == 1 && pthread_cancel(thread) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    SHOW(waitpid(-1, NULL, WNOHANG));
    SHOW(signal(SIGINT, SIG_DFL) == SIG_DFL);
}
// NOLINTEND(cert-env33-c)

static void show_spawn_versions(void)
{
    int fd = open("bare_script", O_WRONLY | O_CREAT | O_TRUNC, 0755);
    CHECK(dprintf(fd, "echo from a file with no first line\n") > 0 && close(fd) == 0);
    char *arguments[] = {"./bare_script", NULL};
    pid_t pid;
    SHOW(posix_spawn(&pid, arguments[0], NULL, NULL, arguments, environ));
    SHOW(old_spawn(&pid, arguments[0], NULL, NULL, arguments, environ) || wait(NULL) < 0);
}

int main(void)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    show_pipes();
    show_system();
    show_spawn_versions();
    for (char **entry = environ; *entry; entry++)
        puts(*entry);
    return 0;
}
