/* What each OpenMP thread is doing, and the accounts of its regions and tasks. */
#pragma once

#include "channel/openmp/records.h"
#include "record/openmp/openmp_stacks.h"
#include "record/session/session.h"

typedef struct OmpThread OmpThread;

typedef struct OmpBooks {
    Session *session;
    TableWriter *regions;
    TableWriter *members;
    TableWriter *tasks;
    TableWriter *waits;
    TableWriter *work;
    uint64_t region_count;
    uint64_t task_count;
} OmpBooks;

/* A reference-counted box, since an untied task may end while another thread still has it. */
typedef struct OmpTask {
    uint64_t key;
    bool is_loop; /* a pattern, of which each start makes a task */
    uint64_t id;
    uint64_t parent;
    uint32_t stack;
    uint32_t body;
    uint32_t creator;
    uint32_t runner;
    uint64_t create_time;
    uint64_t start_time; /* or 0 */
    uint64_t work_ns;
    uint64_t wait_ns;
} OmpTask;

typedef struct OmpRegion {
    OmpBooks *books;
    uint64_t key;
    uint64_t id;
    uint64_t parent;
    uint32_t level;
    uint32_t team_size;
    uint32_t process;
    uint32_t opener;
    uint32_t stack;
    uint32_t body;
    uint64_t start_time;
    GPtrArray *members;   /* of OmpMember */
    GHashTable *tasks;    /* those that have not ended, by key; or NULL */
    GHashTable *siblings; /* the process's open regions, by key */

    uint64_t phase; /* the stretch between two barriers that is being added up */
    uint64_t phase_sum_ns;
    uint64_t phase_most_ns;
    uint64_t slowest_ns;
    uint64_t saving_ns;
} OmpRegion;

/* One thread's stay in one region. */
typedef struct OmpMember {
    OmpRegion *region;
    OmpThread *thread;
    guint height; /* how many activities the thread had before */
    uint32_t number;
    uint64_t entry_time;
    uint64_t done_time;
    uint64_t work_ns;
    uint64_t wait_ns;
    uint64_t phase;
    uint64_t phase_ns; /* its work since the last barrier, nested regions included */
} OmpMember;

/* One level of what a thread does: a region's block, a task, or a wait in either. */
typedef struct OmpActivity {
    OmpMember *member; /* NULL outside of regions */
    OmpTask *task;     /* NULL in a region's own block */
    Stitch stitch;
    bool is_wait;
    bool owns_task;
    OmpWaitKind wait_kind;
    uint32_t wait_stack;
} OmpActivity;

struct OmpThread {
    OmpBooks *books;
    uint32_t process;
    uint32_t id;
    bool is_worker;
    bool was_in_runtime; /* at its last sample */
    GArray *activities;  /* the innermost last; the first is the serial code */
    uint64_t booked_time;
    uint64_t end_time;  /* or 0 */
    GHashTable *unpaid; /* work that is in no row yet, by the stack of its region or task */
};

OmpThread *omp_thread_new(OmpBooks *books, uint32_t process, uint32_t id, uint64_t time);

/* Ends the regions that it is in. */
void omp_thread_free(OmpThread *thread, uint64_t time);

static inline OmpActivity *omp_thread_top(const OmpThread *thread)
{
    return &g_array_index(thread->activities, OmpActivity, thread->activities->len - 1);
}

/* Charges the time since the last call to the thread's innermost activity. */
void omp_thread_book(OmpThread *thread, uint64_t time);

/* These book the time first. */
void omp_thread_push(OmpThread *thread, OmpActivity activity, uint64_t time);
void omp_thread_pop_to(OmpThread *thread, guint height, uint64_t time);

/* Gives a sample its part of the work of the thread's present region or task. */
void omp_thread_take_sample(OmpThread *thread, uint64_t time, uint32_t stack, uint64_t weight_ns);

/* Writes the work that samples have not taken, but for a little that the next ones may. */
void omp_thread_settle(OmpThread *thread, bool is_final);

/* The thread has passed a barrier. */
void omp_member_end_phase(OmpMember *member);

void omp_region_enter(OmpRegion *region, OmpThread *thread, uint32_t number, uint32_t depth,
                      uint64_t time);

/* Takes every thread out of it, writes its rows and frees it. */
void omp_region_end(OmpRegion *region, uint64_t time);

void omp_task_write(const OmpThread *thread, const OmpTask *task, uint64_t time);
