/* peak_memory FILE COMMAND...: runs a command, and writes its own peak resident memory in KiB to
 * FILE. rusage would give the largest of it and its children, so this reads VmHWM as it exits. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static void write_peak(pid_t pid, const char *out_path)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", pid);
    FILE *status = fopen(line, "r");
    FILE *out = fopen(out_path, "w");
    if (!status || !out)
        exit(1);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            fprintf(out, "%ld\n", strtol(line + 6, NULL, 10));
    fclose(status);
    fclose(out);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    pid_t pid = fork();
    if (pid == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execvp(argv[2], argv + 2);
        _exit(127);
    }
    int status = 0;
    while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status)) {
        ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_TRACEEXIT);
        if (status >> 16 == PTRACE_EVENT_EXIT)
            write_peak(pid, argv[1]);
        ptrace(PTRACE_CONT, pid, NULL, WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status));
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
