/* Stands in front of whatever handles the signals that stop a program. */
#include "format/draft.h"

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <unistd.h>

static const int stop_signals[] = {SIGHUP, SIGINT, SIGTERM};
static struct sigaction earlier_actions[G_N_ELEMENTS(stop_signals)];
static const char *present_draft;

static void restore_actions(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        sigaction(stop_signals[i], &earlier_actions[i], NULL);
}

static void remove_draft(int number)
{
    unlink(present_draft);
    restore_actions();
    raise(number);
}

int draft_open(const char *final_path, char **draft_path)
{
    g_autofree char *path = g_strconcat(final_path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0666);
    if (fd < 0)
        return fd;
    present_draft = *draft_path = g_steal_pointer(&path);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        sigaction(stop_signals[i], NULL, &earlier_actions[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        if (earlier_actions[i].sa_handler != SIG_IGN)
            sigaction(stop_signals[i], &(struct sigaction){.sa_handler = remove_draft}, NULL);
    return fd;
}

void draft_forget(char *draft_path)
{
    restore_actions();
    g_free(draft_path);
}
