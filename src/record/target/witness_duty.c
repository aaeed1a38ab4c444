/* A witness reports signals, and acts for the recorder while that is stopped or dead. */
#include "record/target/witness_duty.h"

#include "record/session/task_files.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define WITNESS_NAME "signal-witness"

/* Only its parent is told that a process has stopped or continued. Any other has to look. */
enum { FIRST_LOOK_MS = 2, USUAL_LOOK_MS = 100 };
enum { FD_SIGNALS, FD_RECORDER, FD_TWIN, FD_COUNT };

typedef struct Post {
    Duty duty;
    struct pollfd fds[FD_COUNT]; /* one that has hung up is -1 */
    pid_t program;
    int watch_ms; /* until the next look at the stopped program; or 0 */
} Post;

/* If `pkill kymo` or `pidof kymo` found a witness, a signal for the recorder alone would look like
 * one for the whole job. */
static void take_own_name(void)
{
    g_autofree char *words = NULL;
    gsize size = 0;
    if (g_file_get_contents("/proc/self/cmdline", &words, &size, NULL) &&
        g_str_equal(words, program_invocation_name)) {
        memset(program_invocation_name, 0, size);
        g_strlcpy(program_invocation_name, WITNESS_NAME, size);
    }
    prctl(PR_SET_NAME, WITNESS_NAME);
    prctl(PR_SET_DUMPABLE, 0);
}

static void close_other_descriptors(const Post *post)
{
    int highest = 0;
    for (int i = 0; i < FD_COUNT; i++)
        highest = MAX(highest, post->fds[i].fd);
    for (int fd = 0; fd < highest; fd++)
        if (fd != post->duty.inbox.fd && fd != post->duty.recorder_fd && fd != post->duty.twin_fd)
            close(fd);
    closefrom(highest + 1);
}

/* The program's own group, if it has one, has the program's pid for an id. */
static void signal_own_group_of_program(const Post *post, int number)
{
    if (post->program)
        kill(-post->program, number);
}

static void report_signals(const Post *post)
{
    for (SentSignal signal; signal_inbox_take(&post->duty.inbox, &signal);) {
        if (post->fds[FD_RECORDER].fd >= 0)
            send(post->duty.recorder_fd, &signal, sizeof signal, MSG_NOSIGNAL);
        else if (!post->duty.in_job && signal.sender != post->duty.recorder)
            signal_own_group_of_program(post, signal.number);
    }
}

static void obey(Post *post)
{
    Order order;
    if (recv(post->duty.recorder_fd, &order, sizeof order, 0) != sizeof order) {
        post->fds[FD_RECORDER].fd = -1;
        post->watch_ms = 0;
    } else if (order.kind == ORDER_INTRODUCE) {
        post->program = order.value;
    } else if (order.kind == ORDER_WATCH) {
        post->watch_ms = order.value ? FIRST_LOOK_MS : 0;
    } else {
        report_signals(post);
        send(post->duty.recorder_fd, &(SentSignal){0}, sizeof(SentSignal), MSG_NOSIGNAL);
    }
}

static void wake_recorder_with_program(Post *post)
{
    char state = process_state(post->program);
    if (state && g_ascii_toupper(state) != 'T' && process_state(post->duty.recorder) == 'T')
        kill(post->duty.recorder, SIGCONT);
    post->watch_ms = MIN(post->watch_ms + 1, USUAL_LOOK_MS);
}

/* No one can catch SIGKILL or SIGSTOP, but what befalls both the recorder and the witness beside
 * it was sent to the job. Returns false when there is nothing left to guard. */
static bool share_fate_of_job(const Post *post)
{
    if (post->fds[FD_RECORDER].fd >= 0) {
        if (process_state(post->duty.in_job) == 'T' && process_state(post->duty.recorder) == 'T')
            signal_own_group_of_program(post, SIGSTOP);
        return true;
    }
    if (post->fds[FD_TWIN].fd < 0) {
        signal_own_group_of_program(post, SIGKILL);
        return false;
    }
    char state = process_state(post->program);
    return state && state != 'Z';
}

void duty_serve(Duty duty)
{
    Post post = {duty,
                 {[FD_SIGNALS] = {duty.inbox.fd, POLLIN},
                  [FD_RECORDER] = {duty.recorder_fd, POLLIN},
                  [FD_TWIN] = {duty.twin_fd, POLLIN}}};
    close_other_descriptors(&post);
    take_own_name();
    while (post.fds[FD_RECORDER].fd >= 0 || post.fds[FD_TWIN].fd >= 0) {
        int rest_ms = duty.in_job ? USUAL_LOOK_MS : -1;
        poll(post.fds, FD_COUNT, post.watch_ms ? post.watch_ms : rest_ms);
        if (post.fds[FD_TWIN].revents)
            post.fds[FD_TWIN].fd = -1;
        if (post.fds[FD_RECORDER].revents)
            obey(&post);
        report_signals(&post);
        if (post.watch_ms)
            wake_recorder_with_program(&post);
        if (duty.in_job && !share_fate_of_job(&post))
            break;
    }
    _exit(0);
}
