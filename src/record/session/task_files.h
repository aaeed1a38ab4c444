/* Reads the small files that /proc keeps for a process or thread, often and cheaply. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { TASK_FILE_BYTES = 4096 };

/* Stays open between reads, while descriptors are plentiful. Zeroed memory is a closed file. */
typedef struct TaskFile {
    int fd;
} TaskFile;

/* The file is that of the whole process if `tid` is 0. Returns false with errno set. */
bool task_file_read(TaskFile *file, pid_t pid, pid_t tid, const char *name,
                    char text[TASK_FILE_BYTES]);
void task_file_close(TaskFile *file);
bool task_file_read_once(pid_t pid, pid_t tid, const char *name, char text[TASK_FILE_BYTES]);

/* Returns the number on the line that starts with `key`, such as "VmRSS:", or 0. */
uint64_t task_text_value(const char *text, const char *key);

/* Fields of a stat file, as proc(5) numbers them. */
typedef enum StatField {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS = 10,
    STAT_CHILD_MINOR_FAULTS = 11,
    STAT_MAJOR_FAULTS = 12,
    STAT_SYSTEM_TICKS = 15,
    STAT_CHILD_USER_TICKS = 16,
    STAT_CHILD_SYSTEM_TICKS = 17,
    STAT_THREADS = 20,
    STAT_START_TICKS = 22,
    STAT_VIRTUAL_BYTES = 23,
    STAT_CODE_END = 27,
    STAT_STACK_START = 28,
    STAT_EXIT_SIGNAL = 38,
    STAT_PROCESSOR = 39,
    STAT_REAL_TIME_PRIORITY = 40,
} StatField;

/* Returns the text from that field on, or "". */
const char *task_stat_field(const char *text, StatField field);
uint64_t task_stat_number(const char *text, StatField field);

/* Returns where the program's stack begins, which changes at each exec. It is 0 in the middle of one,
 * at the end, and if the process may not be read. */
uint64_t task_stat_stack_start(const char *text);

/* The bits of STAT_FLAGS that matter here, as the kernel's sched.h has them. */
enum {
    TASK_IS_EXITING = 0x4,
    TASK_IS_IO_WORKER = 0x10,
    TASK_HAS_NOT_EXECUTED = 0x40, /* since its fork */
    TASK_IS_KERNEL_WORKER = 0x4000,
};

/* The scheduler's account. A thread's present run or turn in the queue may not be in it yet. */
typedef struct SchedulerTimes {
    uint64_t run_ns;
    uint64_t queue_ns;
    uint64_t slices; /* how often it was given a processor */
} SchedulerTimes;

/* Takes the text of a schedstat file. */
SchedulerTimes scheduler_times_of(const char *text);

/* As /proc/PID/task/TID/syscall gives it. */
typedef struct BlockedCall {
    long number; /* negative outside any call */
    uint64_t arguments[6];
    uint64_t sp;
    uint64_t pc;
} BlockedCall;

/* Returns false if the thread is running, or has no registers as it is exiting. */
bool blocked_call_parse(const char *text, BlockedCall *call);

/* Returns the letter that ps shows, or 0 if the process is gone. */
char process_state(pid_t pid);

/* Whether it is gone, or is a zombie. */
bool process_has_ended(pid_t pid);
