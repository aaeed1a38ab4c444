/* Finds the area that a process counts in, and maps parts of it. No descriptor stays open. */
#include "channel/beacon.h"
#include "pgo/counting/counting.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/shm.h>

#define PROCESS_NAME "process-of-" COUNT_AREA_NAME

enum { MAX_RECORDER_FD = 4096 };

static void *map(void *address, size_t bytes, int flags, long fd)
{
    long result = system_call(SYS_mmap, address, bytes, PROT_READ | PROT_WRITE,
                              flags | MAP_NORESERVE | (address ? MAP_FIXED : 0), fd);
    return result < 0 ? NULL : (void *)result;
}

void *kymo_counting_map_private(void *address, size_t bytes)
{
    return map(address, bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

size_t kymo_counting_whole_pages(size_t bytes)
{
    size_t page = getauxval(AT_PAGESZ);
    return (bytes + page - 1) / page * page;
}

uint64_t kymo_counting_reserve(CountArea *area, size_t bytes)
{
    bytes = kymo_counting_whole_pages(bytes);
    uint64_t offset = __atomic_fetch_add(&area->head.used, bytes, __ATOMIC_RELAXED);
    return offset + bytes <= area->head.size ? offset : 0;
}

/* With an old size of 0, mremap makes a second mapping of the same file, of any length. */
void *kymo_counting_map(CountArea *area, uint64_t offset, size_t bytes)
{
    long whole = system_call(SYS_mremap, area, 0, offset + bytes, MREMAP_MAYMOVE);
    if (whole < 0)
        return NULL;
    system_call(SYS_munmap, whole, offset);
    return (char *)whole + offset;
}

/* Reads the start of a line of the maps. From glibc 2.38 on, strtoull has a name that older ones lack. */
static void *address_at(const char *line)
{
    uintptr_t address = 0;
    for (; *line && *line != '-'; line++)
        address = 16 * address + (uintptr_t)(*line <= '9' ? *line - '0' : *line - 'a' + 10);
    return (void *)address;
}

/* The state has a name among the mappings, so it is found even after its maker was unloaded. */
static CountingProcess *find_state(void)
{
    static char text[4096];
    char line[160];
    size_t length = 0;
    CountingProcess *found = NULL;
    long fd = system_call(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    for (long size; !found && (size = system_call(SYS_read, fd, text, sizeof text)) > 0;) {
        for (long i = 0; i < size; i++) {
            if (text[i] != '\n') {
                line[length] = text[i];
                length += length + 1 < sizeof line;
                continue;
            }
            line[length] = '\0';
            length = 0;
            if (!found && strstr(line, "/memfd:" PROCESS_NAME " "))
                found = address_at(line);
        }
    }
    system_call(SYS_close, fd);
    return found;
}

static CountingProcess *make_state(void)
{
    long fd = system_call(SYS_memfd_create, PROCESS_NAME, MFD_CLOEXEC);
    CountingProcess *process = system_call(SYS_ftruncate, fd, sizeof *process) == 0
                                   ? map(NULL, sizeof *process, MAP_PRIVATE, fd)
                                   : NULL;
    system_call(SYS_close, fd);
    return process;
}

/* Returns a descriptor, or -1 if `kymo record` did not start this program. */
static long open_recorders_area(void)
{
    const Beacon *beacon = beacon_attach(beacon_find());
    if (!beacon)
        return -1;
    int pid = beacon->root_pid;
    shmdt(beacon);
    for (int fd = 0; fd < MAX_RECORDER_FD; fd++) {
        char path[48];
        char target[48] = "";
        snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, fd);
        system_call(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1);
        if (strstr(target, "/memfd:" COUNT_AREA_NAME " "))
            return system_call(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    }
    return -1;
}

/* The program may change its folder before it ends. */
static void choose_folder(CountingProcess *process)
{
    const char *wanted = getenv("KYMO_COUNTS_DIR");
    char *folder = process->folder;
    if ((wanted && *wanted == '/') || system_call(SYS_getcwd, folder, PATH_MAX) < 0)
        *folder = '\0';
    size_t length = strlen(folder);
    if (wanted && *wanted)
        snprintf(folder + length, PATH_MAX - length, "%s%s", length ? "/" : "", wanted);
}

CountingProcess *kymo_counting_find_process(void)
{
    CountingProcess *process = find_state();
    if (process)
        return process;
    long fd = open_recorders_area();
    if (fd < 0)
        fd = count_area_create(0, false);
    CountArea *area = fd < 0 ? NULL : map(NULL, sizeof *area, MAP_SHARED, fd);
    system_call(SYS_close, fd);
    if (!area || !(process = make_state()))
        return NULL;
    process->area = area;
    process->is_left_out =
        area->head.omits_children && system_call(SYS_getppid) != area->head.recorder_pid;
    choose_folder(process);
    return process;
}
