/* Keeps a frame for each address and each piece of code that has lived there. */
#include "stacks/generated_code.h"

#include "base/clock.h"
#include "base/search.h"
#include "stacks/jit_dump.h"
#include "stacks/live_process.h"
#include "stacks/proc_folder.h"
#include "symbols/perf_map.h"
#include "util/id_map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct UnnamedFrame {
    uint64_t address;
    uint32_t frame;
} UnnamedFrame;

/* Serials from here up are not the perf map's. */
#define FIRST_OWN_SERIAL (1U << 31)

typedef struct Registered {
    CodeNames names;
    uint32_t serial;
} Registered;

struct GeneratedCode {
    StackWriter *stacks;
    uid_t owner;
    uint64_t start_time;
    PerfMap *map;
    pid_t live_pid;            /* once it has been searched */
    int folder_fd;             /* its own /tmp, which outlasts it this way; or -1 */
    JitDump *dump;             /* or NULL */
    uint64_t next_search_time; /* for that, among the live mappings */
    IdMap frames;              /* by address and the serial of the entry that covered it */
    GArray *unnamed;
    GTree *registered; /* by start */
    uint32_t last_serial;
    uint32_t unnamed_serial; /* changes when code is retired, which frees its addresses */
};

static int compare_starts(const void *left, const void *right, void *unused)
{
    (void)unused;
    return compare_u64(GPOINTER_TO_SIZE(left), GPOINTER_TO_SIZE(right));
}

static void free_registered(void *pointer)
{
    Registered *entry = pointer;
    g_free((void *)entry->names.function);
    g_free((void *)entry->names.file);
    g_clear_pointer(&entry->names.lines, g_array_unref);
    g_free(entry);
}

/* Returns the last registered code that overlaps the range, or NULL. */
static const Registered *find_registered(const GeneratedCode *code, uint64_t first, uint64_t last)
{
    GTreeNode *after = g_tree_upper_bound(code->registered, GSIZE_TO_POINTER(last));
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(code->registered);
    const Registered *entry = node ? g_tree_node_value(node) : NULL;
    return entry && entry->names.start + entry->names.size > first ? entry : NULL;
}

GeneratedCode *generated_code_new(StackWriter *stacks, pid_t pid, uint64_t start_time)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", pid);
    g_autofree char *folder = geteuid() == 0 ? proc_path(pid, 0, ".") : NULL;
    struct stat process;
    uid_t owner = folder && stat(folder, &process) == 0 ? process.st_uid : geteuid();
    uint64_t started_ns = clock_read_ns(CLOCK_REALTIME) - (clock_now_ns() - start_time);
    GeneratedCode *code = g_rc_box_new0(GeneratedCode);
    code->stacks = stacks;
    code->owner = owner;
    code->start_time = start_time;
    code->map = perf_map_new(path, owner, started_ns);
    code->folder_fd = -1;
    code->unnamed = g_array_new(false, false, sizeof(UnnamedFrame));
    code->registered = g_tree_new_full(compare_starts, NULL, NULL, free_registered);
    code->last_serial = FIRST_OWN_SERIAL;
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
    if (code->folder_fd >= 0)
        close(code->folder_fd);
    g_clear_pointer(&code->dump, jit_dump_free);
    id_map_clear(&code->frames);
    g_array_unref(code->unnamed);
    g_tree_unref(code->registered);
}

void generated_code_unref(GeneratedCode *code)
{
    g_rc_box_release_full(code, clear);
}

static void name_frame(GeneratedCode *code, uint32_t frame, const PerfMapEntry *entry)
{
    stack_writer_name_frame(code->stacks, frame, &(Symbol){.function = entry->name}, 1);
}

void generated_code_note_mapping(GeneratedCode *code, const char *path)
{
    if (code->dump || !is_jit_dump_path(path))
        return;
    g_autofree char *in_its_root =
        code->live_pid ? proc_path(code->live_pid, 0, "root%s", path) : NULL;
    code->dump = jit_dump_open(path, code->owner);
    if (!code->dump && in_its_root)
        code->dump = jit_dump_open(in_its_root, code->owner);
}

static void note_live_mapping(void *code, const MapEvent *event)
{
    generated_code_note_mapping(code, event->path);
}

/* A process in a container names its map by its inner pid, and writes it to its own /tmp. */
static void find_own_map(GeneratedCode *code, pid_t pid)
{
    g_autofree char *folder = proc_path(pid, 0, "root/tmp");
    code->live_pid = pid;
    code->folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (code->folder_fd < 0)
        return;
    g_autofree char *path =
        g_strdup_printf("/proc/self/fd/%d/perf-%d.map", code->folder_fd, proc_inner_id(pid));
    perf_map_move(code->map, path);
}

void generated_code_search(GeneratedCode *code, pid_t pid)
{
    if (!code->live_pid)
        find_own_map(code, pid);
    uint64_t now = clock_now_ns();
    if (code->dump || now < code->next_search_time)
        return;
    code->next_search_time = now + (now - code->start_time);
    live_process_code(pid, 0, note_live_mapping, code);
}

/* A program may write a line some time after its code first runs, or only when it exits. */
static void refresh(GeneratedCode *code, bool is_final)
{
    if (code->dump)
        jit_dump_refresh(code->dump);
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
    if (code->unnamed->len) {
        refresh(code, true);
        generated_code_advance(code, UINT64_MAX);
    }
    return code->unnamed->len;
}

static void name_registered_frame(GeneratedCode *code, UnnamedFrame place, const CodeNames *names)
{
    Symbol symbol = {.function = names->function, .declared_in = names->file, .file = names->file};
    for (guint i = 0; names->lines && i < names->lines->len; i++) {
        const LineStart *entry = &g_array_index(names->lines, LineStart, i);
        if (entry->offset > place.address - names->start)
            break;
        symbol.line = entry->line;
        symbol.file = entry->file ? entry->file : names->file;
    }
    stack_writer_name_frame(code->stacks, place.frame, &symbol, 1);
}

void generated_code_retire(GeneratedCode *code, uint64_t start)
{
    if (g_tree_remove(code->registered, GSIZE_TO_POINTER(start)))
        code->unnamed_serial = ++code->last_serial;
}

void generated_code_register(GeneratedCode *code, const CodeNames *names)
{
    uint64_t end = names->start + names->size;
    if (end <= names->start)
        return;
    for (const Registered *old; (old = find_registered(code, names->start, end - 1));)
        generated_code_retire(code, old->names.start);
    Registered *entry = g_new(Registered, 1);
    *entry = (Registered){{names->start, names->size, g_strdup(names->function),
                           g_strdup(names->file), names->lines ? g_array_ref(names->lines) : NULL},
                          ++code->last_serial};
    g_tree_insert(code->registered, GSIZE_TO_POINTER(names->start), entry);
    for (guint i = code->unnamed->len; i-- > 0;) {
        UnnamedFrame unnamed = g_array_index(code->unnamed, UnnamedFrame, i);
        if (unnamed.address - names->start >= names->size)
            continue;
        name_registered_frame(code, unnamed, names);
        g_array_remove_index_fast(code->unnamed, i);
    }
}

static void move_code(GeneratedCode *code, uint64_t from, uint64_t to)
{
    Registered *entry = g_tree_lookup(code->registered, GSIZE_TO_POINTER(from));
    if (!entry)
        return;
    g_tree_steal(code->registered, GSIZE_TO_POINTER(from));
    code->unnamed_serial = ++code->last_serial;
    entry->names.start = to;
    generated_code_register(code, &entry->names);
    free_registered(entry);
}

void generated_code_advance(GeneratedCode *code, uint64_t time)
{
    for (JitChange change; code->dump && jit_dump_next(code->dump, time, &change);) {
        if (change.moved_from)
            move_code(code, change.moved_from, change.names.start);
        else
            generated_code_register(code, &change.names);
    }
}

uint64_t generated_code_start(GeneratedCode *code, uint64_t address)
{
    const Registered *registered = find_registered(code, address, address);
    if (registered)
        return registered->names.start;
    const PerfMapEntry *entry = perf_map_find(code->map, address);
    return entry ? entry->start : 0;
}

uint32_t generated_code_frame(GeneratedCode *code, uint64_t address)
{
    const Registered *registered = find_registered(code, address, address);
    const PerfMapEntry *entry = perf_map_find(code->map, address);
    uint32_t serial = entry ? entry->serial : code->unnamed_serial;
    uint32_t *frame = id_map_slot(&code->frames, address, registered ? registered->serial : serial);
    if (*frame)
        return *frame;
    *frame = stack_writer_add_frame(code->stacks, FRAME_GENERATED, 0, address);
    if (registered)
        name_registered_frame(code, (UnnamedFrame){address, *frame}, &registered->names);
    else if (entry)
        name_frame(code, *frame, entry);
    else
        g_array_append_vals(code->unnamed, &(UnnamedFrame){address, *frame}, 1);
    return *frame;
}
