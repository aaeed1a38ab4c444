/* Gathers a process's totals from its CPU clock, /proc and rusage. */
#include "record/resources/resource_reader.h"

#include "base/clock.h"
#include "record/session/session.h"

#include <unistd.h>

enum { BLOCK_BYTES = 512 };

void resource_reader_open(ResourceReader *reader, pid_t pid)
{
    *reader = (ResourceReader){pid};
    char text[TASK_FILE_BYTES];
    task_file_read(&reader->io, pid, 0, "io", text);
    task_file_read(&reader->leader_io, pid, pid, "io", text);
}

void resource_reader_close(ResourceReader *reader)
{
    task_file_close(&reader->stat);
    task_file_close(&reader->status);
    task_file_close(&reader->leader_io);
    task_file_close(&reader->io);
}

static void raise_to(Usage *usage, size_t column, uint64_t value)
{
    usage->values[column] = MAX(usage->values[column], value);
}

void usage_raise_cpu(Usage *usage, uint64_t cpu_ns, uint64_t system_ns)
{
    uint64_t *values = usage->values;
    if (cpu_ns <= values[RESOURCE_USER] + values[RESOURCE_SYSTEM])
        return;
    raise_to(usage, RESOURCE_SYSTEM, MIN(system_ns, cpu_ns - values[RESOURCE_USER]));
    values[RESOURCE_USER] = cpu_ns - values[RESOURCE_SYSTEM];
}

/* A process's file takes in the children that it waits for, and its first thread's does not. */
static void read_io(ResourceReader *reader, Usage *usage)
{
    char text[TASK_FILE_BYTES];
    if (reader->had_threads)
        task_file_read(&reader->io, reader->pid, 0, "io", text);
    else
        task_file_read(&reader->leader_io, reader->pid, reader->pid, "io", text);
    raise_to(usage, RESOURCE_READ_BYTES, task_text_value(text, "rchar:"));
    raise_to(usage, RESOURCE_WRITE_BYTES, task_text_value(text, "wchar:"));
    raise_to(usage, RESOURCE_BLOCKS_IN, task_text_value(text, "read_bytes:") / BLOCK_BYTES);
    raise_to(usage, RESOURCE_BLOCKS_OUT, task_text_value(text, "write_bytes:") / BLOCK_BYTES);
}

bool resource_reader_read(ResourceReader *reader, Usage *usage, bool is_thorough)
{
    clockid_t clock;
    uint64_t cpu_ns = clock_getcpuclockid(reader->pid, &clock) == 0 ? clock_read_ns(clock) : 0;
    if (!cpu_ns)
        return false;
    if (!is_thorough && cpu_ns == usage->values[RESOURCE_USER] + usage->values[RESOURCE_SYSTEM])
        return true;
    char text[TASK_FILE_BYTES];
    if (!task_file_read(&reader->stat, reader->pid, 0, "stat", text))
        return false;
    uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    usage_raise_cpu(usage, cpu_ns, task_stat_number(text, STAT_SYSTEM_TICKS) * tick_ns);
    raise_to(usage, RESOURCE_MINOR_FAULTS, task_stat_number(text, STAT_MINOR_FAULTS));
    raise_to(usage, RESOURCE_MAJOR_FAULTS, task_stat_number(text, STAT_MAJOR_FAULTS));
    reader->had_children = task_stat_number(text, STAT_CHILD_MINOR_FAULTS);
    usage->values[RESOURCE_RESIDENT] = 0;
    if (task_stat_number(text, STAT_VIRTUAL_BYTES) &&
        task_file_read(&reader->status, reader->pid, 0, "status", text)) {
        usage->values[RESOURCE_RESIDENT] = task_text_value(text, "VmRSS:") * 1024;
        raise_to(usage, RESOURCE_PEAK_RESIDENT, task_text_value(text, "VmHWM:") * 1024);
    }
    read_io(reader, usage);
    return true;
}

void resource_reader_add_tree(ResourceReader *reader, const struct rusage *totals, Usage *usage)
{
    char text[TASK_FILE_BYTES] = "";
    if (reader)
        task_file_read(&reader->io, reader->pid, 0, "io", text);
    uint64_t *values = usage->values;
    values[RESOURCE_USER] += timeval_ns(totals->ru_utime);
    values[RESOURCE_SYSTEM] += timeval_ns(totals->ru_stime);
    values[RESOURCE_MINOR_FAULTS] += (uint64_t)totals->ru_minflt;
    values[RESOURCE_MAJOR_FAULTS] += (uint64_t)totals->ru_majflt;
    values[RESOURCE_VOLUNTARY_SWITCHES] += (uint64_t)totals->ru_nvcsw;
    values[RESOURCE_INVOLUNTARY_SWITCHES] += (uint64_t)totals->ru_nivcsw;
    values[RESOURCE_BLOCKS_IN] += (uint64_t)totals->ru_inblock;
    values[RESOURCE_BLOCKS_OUT] += (uint64_t)totals->ru_oublock;
    values[RESOURCE_READ_BYTES] += task_text_value(text, "rchar:");
    values[RESOURCE_WRITE_BYTES] += task_text_value(text, "wchar:");
    raise_to(usage, RESOURCE_PEAK_RESIDENT, (uint64_t)totals->ru_maxrss * 1024);
}
