/* What can be learnt of a cut call's thread, and of the file that is its first argument. Private to this folder. */
#pragma once

#include "record/session/task_files.h"
#include "record/stops/cut_call.h"
#include "stacks/live_process.h"

/* Results that only a tracer sees. They say how the kernel is to start the call again. */
enum { RESTART_FIRST = -512, RESTART_UNLESS_HANDLED = -514, RESTART_FROM_BLOCK = -516 };

enum { MOST_TRANSFER_BYTES = 0x7ffff000 };

typedef enum FileKind {
    FILE_NOT_ASKED,
    FILE_OTHER,
    FILE_REGULAR,
    FILE_ENDLESS,
    FILE_PIPE,
    FILE_SOCKET,
    FILE_TERMINAL
} FileKind;

typedef enum StreamKind { STREAM_NONE, STREAM_TCP, STREAM_UNIX } StreamKind;

typedef struct CutCall {
    const SystemCall *call;
    pid_t pid;
    pid_t tid;
    uint64_t slept_ns;
    RestOfCall rest;
    bool is_fragile;
    /* These are filled in when they are first needed. */
    FileKind kind;
    char status[TASK_FILE_BYTES];
    char file_info[TASK_FILE_BYTES];
} CutCall;

static inline bool cut_read_whole(const CutCall *cut, uint64_t address, void *out, size_t size)
{
    return live_process_read(cut->tid, address, out, size) == size;
}

/* Takes what is done off an argument that counts. Returns whether any is left. */
static inline bool cut_count_down(CutCall *cut, size_t count)
{
    uint64_t *arguments = cut->rest.arguments;
    arguments[count] = MIN(arguments[count], MOST_TRANSFER_BYTES) - (uint64_t)cut->call->result;
    return (int64_t)arguments[count] > 0;
}

FileKind cut_file_kind(CutCall *cut);
bool cut_file_blocks(CutCall *cut);

/* Returns the kind of socket, if it is a stream on which a call with these flags waits for data. */
StreamKind cut_waiting_stream(CutCall *cut, uint64_t flags);

/* Whether a call with these flags goes on until all is done. */
bool cut_writes_all(CutCall *cut, uint64_t flags);

/* Returns for how many bytes a read with these flags waits. Sets `is_fragile`, and returns 1, if something else
 * may have ended it. */
size_t cut_least_bytes(CutCall *cut, uint64_t flags);

/* Returns how many wait to be taken from an io_uring, or 0 if the kernel does not tell. */
uint32_t cut_ring_completions(CutCall *cut);

/* Such a signal would have cut the call short without kymo too. */
bool cut_has_own_signal(CutCall *cut, int signal);
bool cut_ignores_broken_pipes(CutCall *cut);

/* Such a seccomp filter may punish any other call than the one that was cut. */
bool cut_has_own_filter(CutCall *cut);
