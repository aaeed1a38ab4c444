/* Keeps a frame for each address and each piece of code that has lived there. */
#include "resolve/generated_code.h"

#include "base/clock.h"
#include "format/id_map.h"
#include "symbols/perf_map.h"

#include <sys/stat.h>
#include <unistd.h>

typedef struct UnnamedFrame {
    uint64_t address;
    uint32_t frame;
} UnnamedFrame;

struct GeneratedCode {
    StackWriter *stacks;
    PerfMap *map;
    IdMap frames; /* by address and the serial of the entry that covered it */
    GArray *unnamed;
};

GeneratedCode *generated_code_new(StackWriter *stacks, pid_t pid, uint64_t start_time)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", pid);
    g_autofree char *proc_path = g_strdup_printf("/proc/%d", pid);
    struct stat process;
    uid_t owner = geteuid() == 0 && stat(proc_path, &process) == 0 ? process.st_uid : geteuid();
    uint64_t started_ns = clock_read_ns(CLOCK_REALTIME) - (clock_now_ns() - start_time);
    GeneratedCode *code = g_rc_box_new0(GeneratedCode);
    code->stacks = stacks;
    code->map = perf_map_new(path, owner, started_ns);
    code->unnamed = g_array_new(false, false, sizeof(UnnamedFrame));
    return code;
}

GeneratedCode *generated_code_ref(GeneratedCode *code)
{
    return g_rc_box_acquire(code);
}

static void clear(void *pointer)
{
    GeneratedCode *code = pointer;
    perf_map_free(code->map);
    id_map_clear(&code->frames);
    g_array_unref(code->unnamed);
}

void generated_code_unref(GeneratedCode *code)
{
    g_rc_box_release_full(code, clear);
}

static void name_frame(GeneratedCode *code, uint32_t frame, const PerfMapEntry *entry)
{
    stack_writer_name_frame(code->stacks, frame, &(Symbol){.function = entry->name}, 1);
}

/* A program may write a line some time after its code first runs, or only when it exits. */
static void refresh(GeneratedCode *code, bool is_final)
{
    if (!perf_map_refresh(code->map, is_final))
        return;
    for (guint i = code->unnamed->len; i-- > 0;) {
        const UnnamedFrame *unnamed = &g_array_index(code->unnamed, UnnamedFrame, i);
        const PerfMapEntry *entry = perf_map_find(code->map, unnamed->address);
        if (!entry)
            continue;
        name_frame(code, unnamed->frame, entry);
        g_array_remove_index_fast(code->unnamed, i);
    }
}

void generated_code_refresh(GeneratedCode *code)
{
    refresh(code, false);
}

bool generated_code_finish(GeneratedCode *code)
{
    if (code->unnamed->len)
        refresh(code, true);
    return code->unnamed->len;
}

uint64_t generated_code_start(GeneratedCode *code, uint64_t address)
{
    const PerfMapEntry *entry = perf_map_find(code->map, address);
    return entry ? entry->start : 0;
}

uint32_t generated_code_frame(GeneratedCode *code, uint64_t address)
{
    const PerfMapEntry *entry = perf_map_find(code->map, address);
    uint32_t *frame = id_map_slot(&code->frames, address, entry ? entry->serial : 0);
    if (*frame)
        return *frame;
    *frame = stack_writer_add_frame(code->stacks, FRAME_GENERATED, 0, address);
    if (entry)
        name_frame(code, *frame, entry);
    else
        g_array_append_vals(code->unnamed, &(UnnamedFrame){address, *frame}, 1);
    return *frame;
}
