/* Catches each way in which a library can end the recorder. */
#include "record/crash_guard.h"

#include "record/target/signal_inbox.h"

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_guarded;

static void report_crash(void)
{
    /* A library's last words may stop in the middle of a line. */
    static const char text[] =
        "\nkymo: the recorder has crashed, perhaps for want of memory (see 'ulimit -v'); the "
        "program runs on, and the file holds only its start\n";
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(125);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    if (!signal_inbox_divert(info))
        report_crash();
}

static void report_early_exit(void)
{
    if (is_guarded)
        report_crash();
}

void crash_guard_begin(void)
{
    /* Without address space the stack cannot grow either, and a handler needs another. */
    static char spare_stack[64 * 1024];
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    const struct sigaction report = {.sa_sigaction = on_fault,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    /* A signal that is ignored stays so, for the program to inherit. */
    static const int fatal[] = {SIGABRT, SIGBUS, SIGSEGV, SIGTRAP};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++) {
        struct sigaction earlier;
        if (sigaction(fatal[i], NULL, &earlier) == 0 && earlier.sa_handler != SIG_IGN)
            sigaction(fatal[i], &report, NULL);
    }
    is_guarded = atexit(report_early_exit) == 0;
}

void crash_guard_end(void)
{
    is_guarded = false;
}
