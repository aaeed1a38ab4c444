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

/* Returns the number on the line that starts with `key`, such as "VmRSS:", or 0. */
uint64_t task_text_value(const char *text, const char *key);

/* Fields of a stat file, as proc(5) numbers them. */
typedef enum StatField {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_MINOR_FAULTS = 10,
    STAT_CHILD_MINOR_FAULTS = 11,
    STAT_MAJOR_FAULTS = 12,
    STAT_SYSTEM_TICKS = 15,
    STAT_VIRTUAL_BYTES = 23,
} StatField;

/* Returns the text from that field on, or "". */
const char *task_stat_field(const char *text, StatField field);
uint64_t task_stat_number(const char *text, StatField field);
