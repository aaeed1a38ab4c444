/* Keeps track of who writes to the channel. */
#include "record/link/runtime_peers.h"

#include "base/clock.h"
#include "format/notes.h"
#include "record/session/task_files.h"
#include "stacks/proc_folder.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#define SWEEP_INTERVAL_NS (10 * NS_PER_MS)
#define MAX_NAME_CHECK_INTERVAL_NS (2 * NS_PER_SECOND)

enum { SWEEP_REST_FACTOR = 100 };

void peers_init(Peers *peers, Session *session, Channel *channel)
{
    *peers = (Peers){session, channel, .feeds = g_ptr_array_new(),
                     .by_instance = g_hash_table_new(NULL, NULL)};
}

static bool follows_tasks(const Peers *peers)
{
    return !peers->session->has_switches;
}

static void add_feed(Peers *peers, size_t index)
{
    const Ring *ring = &peers->channel->rings[index];
    void *key = GUINT_TO_POINTER(ring->instance);
    Peer *peer = g_hash_table_lookup(peers->by_instance, key);
    if (!peer) {
        peer = g_new(Peer, 1);
        *peer = (Peer){GPOINTER_TO_UINT(key), MAX(ring->pid, 1)};
        g_hash_table_insert(peers->by_instance, key, peer);
    }
    peer->feed_count++;
    Feed *feed = g_new(Feed, 1);
    *feed = (Feed){ring_reader_for(peers->channel, index), .peer = peer, .tid = MAX(ring->tid, 1),
                   .frames = g_array_new(false, false, sizeof(RawFrame)),
                   .interned = thread_stacks_new()};
    g_ptr_array_add(peers->feeds, feed);
    peers->known_rings[index / 64] |= 1ULL << index % 64;
    peers->has_seen_any = true;
}

static RingState state_of(const Ring *ring)
{
    return __atomic_load_n(&ring->state, __ATOMIC_ACQUIRE);
}

void peers_find_feeds(Peers *peers)
{
    Channel *channel = peers->channel;
    for (size_t word = 0; word < CHANNEL_RINGS / 64; word++) {
        uint64_t used = __atomic_load_n(&channel->used_rings[word], __ATOMIC_RELAXED);
        for (uint64_t fresh = used & ~peers->known_rings[word]; fresh; fresh &= fresh - 1) {
            size_t index = 64 * word + (size_t)__builtin_ctzll(fresh);
            if (state_of(&channel->rings[index]) != RING_UNUSED)
                add_feed(peers, index);
        }
    }
}

void peers_identify(Peers *peers, Feed *feed, uint64_t time)
{
    Session *session = peers->session;
    Peer *peer = feed->peer;
    const Thread *thread = tasks_get(session->tasks, peer->pid, feed->tid, time);
    feed->thread = thread->id;
    feed->start_time = time;
    if (peer->process)
        return;
    peer->process = thread->process->id;
    g_strlcpy(peer->name, thread->process->name, sizeof peer->name);
    peer->space = resolver_open_space(session->resolver, peer->pid, time, NULL);
    address_space_share_providers(peer->space, thread->process->space);
}

/* Returns the thread that a feed belongs to, or NULL if it has ended. */
static Thread *thread_of(const Peers *peers, const Feed *feed)
{
    Thread *thread = tasks_find(peers->session->tasks, feed->tid);
    return thread && thread->id == feed->thread ? thread : NULL;
}

/* An earlier peer of the same pid has called exec, or has ended and its pid is being reused. */
static bool replace_earlier_peer(Peers *peers, const Peer *peer)
{
    bool was_running = false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, peers->by_instance);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        Peer *other = value;
        if (other->pid != peer->pid || !other->has_started)
            continue;
        was_running |= !other->was_replaced && !other->exit_time;
        other->is_gone = other->was_replaced = true;
    }
    return was_running;
}

/* Whether /proc has told of a task before the runtime did. */
static bool claim_found(Thread *thread)
{
    bool is_found = thread && thread->account.is_found;
    if (is_found)
        thread->account.is_found = false;
    return is_found;
}

/* Whether /proc has shown the very program that starts. During its exec, it shows only the name. */
static bool is_same_program(const Thread *leader, const StartRecord *start)
{
    uint64_t stack_start = leader->process->account.stack_start;
    return stack_start ? stack_start == start->stack_start : g_str_equal(leader->name, start->name);
}

static void begin_tasks(Peers *peers, const Peer *peer, const StartRecord *start, bool was_running,
                        uint64_t time)
{
    Tasks *tasks = peers->session->tasks;
    Thread *leader = tasks_find(tasks, peer->pid);
    bool is_found = claim_found(leader);
    /* The runtime does not see the child of a vfork or posix_spawn until it has called exec. */
    if (!is_found && (!start->is_exec || (!was_running && tasks_find(tasks, start->creator))))
        tasks_fork(tasks, peer->pid, peer->pid, start->creator, time);
    if (!start->is_exec)
        return;
    if (!is_found || !is_same_program(leader, start))
        leader = tasks_exec(tasks, peer->pid, start->name, time);
    tasks_note_command(tasks, leader->process, time);
    /* For the sources that walk stacks from outside. */
    resolver_refresh_live(peers->session->resolver, leader->process->space, 0);
}

static void start_process(Peers *peers, Feed *feed, const StartRecord *start, uint64_t time)
{
    Peer *peer = feed->peer;
    bool was_running = replace_earlier_peer(peers, peer);
    peer->has_started = true;
    peer->is_forked = !start->is_exec;
    if (follows_tasks(peers))
        begin_tasks(peers, peer, start, was_running, time);
    Thread *leader = tasks_get(peers->session->tasks, peer->pid, feed->tid, time);
    leader->process->account.entered_id = leader->process->id;
    leader->process->account.stack_start = start->stack_start;
    ledger_forgo_callers(peers->session->ledger, leader, time);
}

static void rename_if_changed(Peers *peers, Thread *thread, const char *name, uint64_t time)
{
    /* A seccomp filter may keep the runtime from asking for the name. */
    if (*name && strcmp(thread->name, name) != 0)
        tasks_rename(peers->session->tasks, thread, name, time);
}

static void take_end(Peers *peers, Feed *feed, Cursor body, uint64_t time)
{
    EndRecord end;
    cursor_copy(&body, &end, sizeof end);
    end.name[sizeof end.name - 1] = '\0';
    if (feed->next.kind == RECORD_PROCESS_EXIT)
        feed->peer->exit_time = time;
    Thread *thread = follows_tasks(peers) ? thread_of(peers, feed) : NULL;
    if (!thread)
        return;
    rename_if_changed(peers, thread, end.name, time);
    thread->account.clock_ns = end.cpu_ns;
    /* A process lives on after its main thread, and so does the thread's id. */
    if (feed->next.kind == RECORD_THREAD_END && feed->tid != feed->peer->pid)
        tasks_exit(peers->session->tasks, thread, time);
}

void peers_take(Peers *peers, Feed *feed, Cursor body, uint64_t time)
{
    if (feed->next.kind == RECORD_THREAD_END || feed->next.kind == RECORD_PROCESS_EXIT) {
        take_end(peers, feed, body, time);
        return;
    }
    feed->has_started = true;
    StartRecord start;
    cursor_copy(&body, &start, sizeof start);
    start.name[sizeof start.name - 1] = '\0';
    if (feed->next.kind == RECORD_PROCESS_START)
        start_process(peers, feed, &start, time);
    else if (follows_tasks(peers) && feed->tid != feed->peer->pid &&
             !claim_found(tasks_find(peers->session->tasks, feed->tid)))
        tasks_fork(peers->session->tasks, feed->peer->pid, feed->tid, start.creator, time);
    peers_identify(peers, feed, time);
}

static void end_tasks(Peers *peers, const Peer *peer, uint64_t time)
{
    Tasks *tasks = peers->session->tasks;
    Thread *leader = tasks_find(tasks, peer->pid);
    if (!leader || leader->process->id != peer->process)
        return;
    /* That it is gone is noticed a little late. */
    if (peer->exit_time)
        time = MAX(peer->exit_time, time - MAX_BACKDATING_NS);
    /* /proc may have told of it only as it left. */
    time = MAX(time, leader->process->start_time);
    GPtrArray *threads = leader->process->threads;
    for (guint i = threads->len; i-- > 0;)
        tasks_exit(tasks, threads->pdata[i], time);
}

static void remove_peer(Peers *peers, Peer *peer, uint64_t time)
{
    for (size_t i = 0; i < peers->handler_count; i++) {
        const OpenHandler *open = &peers->handlers[i];
        if (peer->states[i] && !peer->is_gone && !peer->exit_time &&
            open->handler->survivor_warning)
            note_warning(peers->session->writer, "%s %s", peer->name,
                         open->handler->survivor_warning);
        if (peer->states[i] && open->handler->end_process)
            open->handler->end_process(open->state, peer->states[i], time);
        if (peer->states[i] && open->handler->forget_process)
            open->handler->forget_process(open->state, peer->states[i]);
    }
    if (peer->space)
        resolver_close_space(peers->session->resolver, peer->space, peer->name);
    if (follows_tasks(peers) && peer->is_gone)
        end_tasks(peers, peer, time);
    /* It may live on with no thread that the runtime knows, and its end must then be found in /proc. */
    Process *process = tasks_find_process(peers->session->tasks, peer->pid);
    if (process && process->account.entered_id == peer->process)
        process->account.entered_id = 0;
    g_hash_table_remove(peers->by_instance, GUINT_TO_POINTER(peer->instance));
    g_free(peer);
}

static void remove_feed(Peers *peers, guint index, uint64_t time)
{
    Feed *feed = g_ptr_array_steal_index_fast(peers->feeds, index);
    for (size_t i = 0; i < peers->handler_count; i++)
        if (feed->states[i] && peers->handlers[i].handler->forget_thread)
            peers->handlers[i].handler->forget_thread(peers->handlers[i].state, feed->states[i]);
    peers->damaged_pages += feed->reader.damaged_pages;
    if (!--feed->peer->feed_count)
        remove_peer(peers, feed->peer, time);
    g_free(feed->stacks);
    g_array_unref(feed->frames);
    thread_stacks_free(feed->interned);
    g_free(feed);
}

/* Threads mostly get their names early, so the checks grow further apart. */
static void check_name(Peers *peers, Feed *feed, uint64_t time)
{
    Thread *thread = time >= feed->name_check_time ? thread_of(peers, feed) : NULL;
    if (!thread)
        return;
    feed->name_check_time = time + MIN(time - feed->start_time, MAX_NAME_CHECK_INTERVAL_NS);
    gsize size = 0;
    g_autofree char *name = proc_read(feed->peer->pid, feed->tid, "comm", &size);
    if (!name || !size)
        return;
    name[size - 1] = '\0';
    rename_if_changed(peers, thread, name, time);
}

/* The recorder's own children must stay listed until it has reaped them, which it does at once. */
static bool is_left_unreaped(const Peer *peer, uint64_t time)
{
    return peer->exit_time && time > peer->exit_time + SWEEP_INTERVAL_NS &&
           waitid(P_PID, (id_t)peer->pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0 &&
           process_has_ended(peer->pid);
}

static void look_for_exits(Peers *peers, uint64_t time)
{
    uint64_t start = clock_now_ns();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, peers->by_instance);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        Peer *peer = value;
        peer->is_gone |= kill(peer->pid, 0) != 0 ? errno == ESRCH : is_left_unreaped(peer, start);
    }
    for (guint i = 0; follows_tasks(peers) && i < peers->feeds->len; i++)
        check_name(peers, peers->feeds->pdata[i], time);
    peers->sweep_time = time + MAX(SWEEP_INTERVAL_NS, (clock_now_ns() - start) * SWEEP_REST_FACTOR);
}

/* Returns the set of the pids that have told of a start which is still unread. */
static GHashTable *find_unread_starts(const Peers *peers)
{
    GHashTable *pids = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < peers->feeds->len; i++) {
        Feed *feed = peers->feeds->pdata[i];
        if (!feed->peer->has_started && ring_refresh(&feed->reader))
            g_hash_table_add(pids, GINT_TO_POINTER(feed->peer->pid));
    }
    return pids;
}

void peers_sweep(Peers *peers, uint64_t time, bool is_last)
{
    /* Until a thread has given up, any that is new waits for this to find it a ring. */
    bool is_awaited = peers->feeds->len >= CHANNEL_RINGS &&
                      !__atomic_load_n(&peers->channel->unseen_threads, __ATOMIC_RELAXED);
    bool is_vain = is_last || is_awaited || time >= peers->sweep_time;
    if (is_vain)
        look_for_exits(peers, time);
    /* A process that is gone may have opened rings that have not been seen yet. */
    peers_find_feeds(peers);
    /* If one is that of its exec, it did not end before that. */
    g_autoptr(GHashTable) starting = find_unread_starts(peers);
    for (guint i = peers->feeds->len; i-- > 0;) {
        Feed *feed = peers->feeds->pdata[i];
        if (!feed->is_gone && state_of(feed->reader.ring) == RING_ENDING)
            feed->is_gone = tgkill(feed->peer->pid, feed->tid, 0) != 0 && errno == ESRCH;
        if ((!feed->is_gone && !feed->peer->is_gone) || ring_refresh(&feed->reader) ||
            g_hash_table_contains(starting, GINT_TO_POINTER(feed->peer->pid)))
            continue;
        size_t index = (size_t)(feed->reader.ring - peers->channel->rings);
        peers->known_rings[index / 64] &= ~(1ULL << index % 64);
        ring_retire(&feed->reader);
        remove_feed(peers, i, time);
        is_vain = false;
    }
    __atomic_fetch_add(&peers->channel->vain_sweeps, is_vain, __ATOMIC_RELAXED);
}

void peers_clear(Peers *peers, uint64_t time)
{
    while (peers->feeds->len)
        remove_feed(peers, peers->feeds->len - 1, time);
    g_ptr_array_unref(peers->feeds);
    g_hash_table_unref(peers->by_instance);
}
