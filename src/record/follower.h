/* Follows the program while it runs: drains the sources, flushes, pauses, and reaps. */
#pragma once

#include "record/control.h"
#include "record/output/series.h"
#include "record/source_set.h"
#include "record/target/attach.h"
#include "record/target/launch.h"

typedef struct Follower {
    Session session;
    SourceSet sources;
    Launch launch;
    Control control;
    FileSeries *series;    /* NULL if the run has one file */
    Attachment attachment; /* zeroed for a command */
    bool has_ended;        /* the program has, or kymo has let go of it */
    bool has_root_ended;
    bool must_reap; /* a stop by ptrace has hidden whether children have ended */
    int wait_status;
    uint64_t start_time;
    uint64_t start_stolen_ns;
    uint64_t end_time;
    uint64_t user_ns; /* by rusage, of the processes reaped so far */
    uint64_t system_ns;
    uint64_t first_cpu_ns; /* of a running target, as running_cpu_ns gives it */
    uint64_t count_time;   /* when that is next read */
    uint64_t drain_time;
    uint64_t check_time;
    uint64_t attach_check_time;
    uint64_t flush_time;
    uint64_t storm_end;  /* when the processes seen would all have started, at a calm pace */
    unsigned seen_count; /* of processes */
} Follower;

/* Call just before the program is started or attached to. */
void follower_begin(Follower *follower);

/* Returns when the program has ended or the duration is over, with the sources settled. */
void follower_follow(Follower *follower);

/* The time of the last drain. */
Moment follower_moment(const Follower *follower);

/* Whether the run has so far been too brief to be worth reading libc's debug file for. */
bool follower_is_brief(const Follower *follower);

/* Returns when a command that has outlasted the duration ends. */
void follower_wait(Follower *follower);
