/* What /proc tells of a cut call's thread, and of the file that is its first argument. Private to this folder. */
#pragma once

#include "record/stops/cut_call.h"

typedef enum FileKind {
    FILE_OTHER,
    FILE_REGULAR,
    FILE_ENDLESS,
    FILE_PIPE,
    FILE_SOCKET,
    FILE_TERMINAL
} FileKind;

typedef struct CutCall {
    const SystemCall *call;
    pid_t pid;
    pid_t tid;
    RestOfCall *rest;
} CutCall;

FileKind cut_file_kind(const CutCall *cut);
bool cut_file_blocks(const CutCall *cut);

/* Whether a call with these flags goes on until all is done. */
bool cut_writes_all(const CutCall *cut, uint64_t flags);
bool cut_receives_all(const CutCall *cut, uint64_t flags, bool takes_control);

/* Such a signal would have cut the call short without kymo too. */
bool cut_has_own_signal(const CutCall *cut, int signal);
bool cut_ignores_broken_pipes(const CutCall *cut);

/* Such a seccomp filter may punish any other call than the one that was cut. */
bool cut_has_own_filter(const CutCall *cut);
