/* Tells a lack of memory from a bug, at the moment that either would end the process. */
#include "cli/core/memory_guard.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* More than any library asks for at once without a check of its own. */
enum { PROBE_BYTES = 64 << 20 };

static const int fatal_signals[] = {SIGABRT, SIGBUS, SIGSEGV, SIGTRAP};
static int failure_status;
static struct sigaction earlier_actions[G_N_ELEMENTS(fatal_signals)];

static G_NORETURN void report_and_exit(void)
{
    static const char text[] = "kymo: out of memory; allow more (see 'ulimit -v'), or read fewer "
                               "recordings at once\n";
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(failure_status);
}

static bool is_memory_short(void)
{
    return errno == ENOMEM || mmap(NULL, PROBE_BYTES, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
}

static void on_fatal_signal(int number)
{
    if (is_memory_short())
        report_and_exit();
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &earlier_actions[i], NULL);
    raise(number);
}

/* The signal lets a verb that draws on the terminal put that in order first. */
static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    if (!strstr(message, "failed to allocate")) {
        g_log_default_handler(domain, level, message, data);
        return;
    }
    errno = ENOMEM;
    raise(SIGABRT);
}

void memory_guard_begin(int status)
{
    failure_status = status;
    /* Without address space the stack cannot grow either, and a handler needs another. */
    static char spare_stack[64 * 1024];
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    const struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};
    /* A signal that is ignored stays so, for a command to inherit. */
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        if (sigaction(fatal_signals[i], NULL, &earlier_actions[i]) == 0 &&
            earlier_actions[i].sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &action, NULL);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);
    /* Jansson would return NULL, and the JSON would lack a value without a word. */
    json_set_alloc_funcs(g_malloc, g_free);
}
