/* kymo-collector: the recorder that a linked program starts for itself, under KYMO_OUTPUT.
 * It writes a byte to standard output once the program may go on. */
#include "base/clock.h"
#include "collector/spool.h"
#include "format/notes.h"
#include "record/events/event_tracer.h"
#include "record/link/runtime_link.h"
#include "record/session_life.h"
#include "record/target/attach.h"
#include "record/target/program_files.h"
#include "stacks/proc_folder.h"
#include "tables/run.h"
#include "util/amount.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { LAZY_BUFFER_BYTES = 4 << 20, MAX_BUFFER_BYTES = 1 << 30 };
enum { WORD_OUTPUT = 1, WORD_PID, WORD_BUFFER, WORD_OPEN, WORD_KINDS, WORD_COUNT };

typedef struct Collector {
    Session session;
    EventHost host;
    Spool spool;
    void *link;
    int root_fd; /* -1 once the root process has ended */
    uint64_t start_time;
    uint64_t time; /* of the last drain */
} Collector;

static uint64_t parse_buffer(const char *text, uint64_t fallback)
{
    if (!*text)
        return fallback;
    double bytes = amount_bytes(text);
    if (bytes >= 0 && bytes <= MAX_BUFFER_BYTES)
        return (uint64_t)bytes;
    fputs("kymo: KYMO_BUFFER is not a size up to 1G, such as 65536, 64K or 4M; ignoring it\n",
          stderr);
    return fallback;
}

static Spool open_spool(const char *path, char **words)
{
    bool is_lazy = g_ascii_strcasecmp(words[WORD_OPEN], "lazy") == 0;
    if (!is_lazy && *words[WORD_OPEN])
        fputs("kymo: KYMO_OPEN can only be 'lazy'; ignoring it\n", stderr);
    return spool_new(path, parse_buffer(words[WORD_BUFFER], is_lazy ? LAZY_BUFFER_BYTES : 0),
                     is_lazy);
}

/* An output such as /dev/stdout means the program's descriptor. The collector has inherited those
 * that survive exec, except standard output. Returns the path by which it can reach the output,
 * and sets `*kept_fd` to the descriptor that this needs, or -1. */
static char *reach_output(const char *path, pid_t pid, int *kept_fd)
{
    g_autoptr(Destination) destination = destination_find(path);
    int fd = destination ? destination->descriptor : -1;
    *kept_fd = -1;
    if (fd >= 0 && (fd <= STDOUT_FILENO || fcntl(fd, F_GETFD) != 0))
        return proc_path(pid, 0, "fd/%d", fd);
    *kept_fd = fd;
    return g_strdup(path);
}

/* It must outlive the signals that end the program, and keep none of the program's files open. */
static void detach(int kept_fd)
{
    setsid();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (kept_fd > STDERR_FILENO + 1)
        close_range(STDERR_FILENO + 1, (unsigned)kept_fd - 1, 0);
    close_range((unsigned)MAX(kept_fd, STDERR_FILENO) + 1, UINT_MAX, 0);
    close(STDIN_FILENO);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

static bool open_session(Collector *collector)
{
    Session *session = &collector->session;
    FileHeader header = file_header_for_now();
    collector->start_time = header.monotonic_ns;
    Writer *writer = writer_new(collector->spool.fd, &header);
    g_autoptr(GError) error = NULL;
    if (session_open(session, writer, &error))
        collector->root_fd = attach_open(session->root_pid, &error);
    g_autofree char *command = attach_command(session->root_pid);
    note_command(writer, command);
    note_setting(writer, "sampler", "none");
    if (!error)
        collector->link = runtime_link_source.open(session, &error);
    if (error || !collector->host.beacon)
        spool_fail(&collector->spool, error ? error->message : "no System V shared memory");
    return !collector->spool.has_failed;
}

static void drain(Collector *collector)
{
    Session *session = &collector->session;
    collector->time = clock_now_ns();
    session->drain_delay_ns = IDLE_DRAIN_DELAY_NS;
    runtime_link_source.drain(collector->link, collector->time);
    if (!session->asks_toggle)
        return;
    session->asks_toggle = false;
    session_toggle_pause(session, collector->time);
}

static void rest(Collector *collector)
{
    Session *session = &collector->session;
    struct pollfd fds[] = {{collector->root_fd, POLLIN}, {session->poll_fd, POLLIN}};
    poll(fds, G_N_ELEMENTS(fds), (int)(session->drain_delay_ns / NS_PER_MS));
    struct epoll_event event;
    epoll_wait(session->poll_fd, &event, 1, 0);
    if (fds[0].revents)
        collector->root_fd = -1;
}

static bool has_program_ended(const Collector *collector)
{
    return __atomic_load_n(&collector->host.beacon->is_last_exiting, __ATOMIC_ACQUIRE) ||
           (collector->root_fd < 0 && beacon_users(collector->host.beacon_id) <= 1);
}

static void follow(Collector *collector)
{
    Session *session = &collector->session;
    for (uint64_t flush_time = 0; !collector->spool.has_failed; rest(collector)) {
        bool has_ended = has_program_ended(collector);
        drain(collector);
        if (has_ended)
            return;
        resolver_collect_names(session->resolver, 0);
        if (collector->time >= flush_time) {
            writer_flush(session->writer, collector->time - LATE_ROW_MARGIN_NS);
            flush_time = collector->time + FLUSH_INTERVAL_NS;
        }
        spool_empty_if_full(&collector->spool);
        if (writer_error(session->writer))
            spool_fail(&collector->spool, g_strerror(writer_error(session->writer)));
    }
}

static void finish(Collector *collector)
{
    Session *session = &collector->session;
    uint64_t time = collector->time;
    runtime_link_source.close(collector->link);
    tasks_exit_all(session->tasks, time);
    const Beacon *beacon = collector->host.beacon;
    if (beacon->has_root_exited)
        writer_add_row(session->writer, &outcome_table, [OUTCOME_TIME] = time,
                       [OUTCOME_EXIT_STATUS] = (uint64_t)beacon->exit_status,
                       [OUTCOME_WALL] = time - collector->start_time,
                       [OUTCOME_USER] = beacon->user_ns, [OUTCOME_SYSTEM] = beacon->system_ns);
    while (resolver_collect_names(session->resolver, NAMING_WAIT_NS))
        continue;
    resolver_finish_names(session->resolver);
    writer_finish(session->writer, time);
    if (writer_error(session->writer))
        spool_fail(&collector->spool, g_strerror(writer_error(session->writer)));
    spool_close(&collector->spool);
}

static void empty_spool(void *spool)
{
    spool_empty(spool);
}

int main(int count, char **words)
{
    if (count != WORD_COUNT) {
        fputs("kymo-collector: libkymo runs this; set KYMO_OUTPUT and run your program\n", stderr);
        return 2;
    }
    pid_t pid = (pid_t)g_ascii_strtoll(words[WORD_PID], NULL, 10);
    int kept_fd;
    g_autofree char *path = reach_output(words[WORD_OUTPUT], pid, &kept_fd);
    detach(kept_fd);
    protect_files_of_process(pid);
    Collector collector = {.host = {pid, empty_spool, &collector.spool},
                           .spool = open_spool(path, words)};
    RecordOptions options = {.target.host = &collector.host,
                             .omits_cpu = true,
                             .event_kinds = *words[WORD_KINDS] ? words[WORD_KINDS] : NULL};
    collector.session = (Session){&options, .root_pid = pid};
    bool is_open = !collector.spool.has_failed && open_session(&collector);
    if (write(STDOUT_FILENO, "\n", 1) != 1 || !is_open)
        return 1;
    follow(&collector);
    finish(&collector);
    return collector.spool.has_failed;
}
