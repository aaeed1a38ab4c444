/* Reads the records of a jitdump file one at a time, as their moments come. */
#include "stacks/jit_dump.h"

#include "base/clock.h"
#include "base/cursor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC 0x4a695444
#define HAS_OWN_CLOCK 1

/* V8 pads its header with this, and adds to each line's address the size of an ELF header. */
#define V8_PADDING 0xdeadbeef
#define SAME_FILE "\xff"

enum { CODE_LOAD, CODE_MOVE, CODE_DEBUG_INFO };
enum { V8_LINE_SHIFT = 64, RECORD_ALIGNMENT = 8 };

/* A name is cut to fit the first. The machine code that follows it is not read. */
enum { MAX_LOAD_BYTES = 4096, MAX_LINES_BYTES = 16 << 20 };

typedef struct FileHead {
    uint32_t magic;
    uint32_t version;
    uint32_t size;
    uint32_t machine;
    uint32_t padding;
    uint32_t pid;
    uint64_t time;
    uint64_t flags;
} FileHead;

typedef struct RecordHead {
    uint32_t kind;
    uint32_t size;
    uint64_t time;
} RecordHead;

struct JitDump {
    int fd;
    uint64_t size;
    uint64_t offset; /* of the next record */
    FileHead head;
    RecordHead next; /* its size is 0 until it has been read */
    GByteArray *body;
    GStringChunk *files;
    GArray *lines;        /* or NULL */
    uint64_t lines_start; /* of the code that they are for */
};

bool is_jit_dump_path(const char *path)
{
    return g_str_has_suffix(path, ".dump") && g_pattern_match_simple("/*jit-*.dump", path);
}

JitDump *jit_dump_open(const char *path, uid_t owner)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0)
        return NULL;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_uid != owner && status.st_uid != 0)) {
        close(fd);
        return NULL;
    }
    JitDump *dump = g_new(JitDump, 1);
    *dump = (JitDump){fd, (uint64_t)status.st_size, .body = g_byte_array_new(),
                      .files = g_string_chunk_new(1024)};
    return dump;
}

void jit_dump_free(JitDump *dump)
{
    close(dump->fd);
    g_byte_array_unref(dump->body);
    g_string_chunk_free(dump->files);
    g_clear_pointer(&dump->lines, g_array_unref);
    g_free(dump);
}

void jit_dump_refresh(JitDump *dump)
{
    struct stat status;
    if (fstat(dump->fd, &status) == 0)
        dump->size = (uint64_t)status.st_size;
}

static bool read_at(const JitDump *dump, uint64_t offset, void *out, size_t size)
{
    return offset + size <= dump->size &&
           pread(dump->fd, out, size, (off_t)offset) == (ssize_t)size;
}

/* Whether the next record is all there, and its moment has come. */
static bool is_next_due(JitDump *dump, uint64_t time)
{
    if (!dump->offset && read_at(dump, 0, &dump->head, sizeof dump->head))
        dump->offset = MAX(dump->head.size, sizeof dump->head);
    if (dump->head.magic != MAGIC ||
        (!dump->next.size && !read_at(dump, dump->offset, &dump->next, sizeof dump->next)))
        return false;
    if (dump->next.size < sizeof dump->next || dump->offset + dump->next.size > dump->size)
        return false;
    /* A time that is yet to come is on some other clock. */
    return dump->next.time <= time || dump->head.flags & HAS_OWN_CLOCK ||
           dump->next.time > clock_now_ns();
}

/* The text of the body is sure to end. */
static Cursor read_body(JitDump *dump, size_t limit)
{
    size_t size = MIN(dump->next.size - sizeof dump->next, limit);
    g_byte_array_set_size(dump->body, (guint)size + 1);
    dump->body->data[size] = '\0';
    bool is_read = read_at(dump, dump->offset + sizeof dump->next, dump->body->data, size);
    return cursor_over(dump->body->data, is_read ? size + 1 : 0);
}

/* Some releases of Node write garbage for file names, so a table counts only if all of it fits. */
static void take_lines(JitDump *dump, Cursor body)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(LineStart));
    dump->lines_start = cursor_u64(&body);
    uint64_t base = dump->lines_start + (dump->head.padding == V8_PADDING ? V8_LINE_SHIFT : 0);
    LineStart last = {0};
    for (uint64_t left = cursor_u64(&body); left && !body.failed; left--) {
        uint64_t offset = cursor_u64(&body) - base;
        last.line = cursor_u32(&body);
        cursor_u32(&body);
        const char *file = cursor_string(&body);
        if (offset < last.offset || offset > UINT32_MAX)
            cursor_fail(&body);
        else if (!g_str_equal(file, SAME_FILE))
            last.file = g_string_chunk_insert_const(dump->files, file);
        last.offset = (uint32_t)offset;
        g_array_append_val(lines, last);
    }
    g_clear_pointer(&dump->lines, g_array_unref);
    if (!body.failed && lines->len && cursor_left(&body) <= RECORD_ALIGNMENT)
        dump->lines = g_steal_pointer(&lines);
}

static bool take_change(JitDump *dump, Cursor body, JitChange *change)
{
    *change = (JitChange){0};
    CodeNames *names = &change->names;
    cursor_take(&body, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* pid, tid and vma */
    if (dump->next.kind == CODE_MOVE)
        change->moved_from = cursor_u64(&body);
    names->start = cursor_u64(&body);
    names->size = cursor_u64(&body);
    cursor_u64(&body);
    if (dump->next.kind == CODE_MOVE)
        return !body.failed && change->moved_from;
    names->function = cursor_string(&body);
    if (dump->lines && dump->lines_start == names->start) {
        names->lines = dump->lines;
        names->file = g_array_index(dump->lines, LineStart, 0).file;
        dump->lines_start = 0;
    }
    return !body.failed && *names->function;
}

bool jit_dump_next(JitDump *dump, uint64_t time, JitChange *change)
{
    bool has_change = false;
    while (!has_change && is_next_due(dump, time)) {
        if (dump->next.kind == CODE_DEBUG_INFO)
            take_lines(dump, read_body(dump, MAX_LINES_BYTES));
        else if (dump->next.kind == CODE_LOAD || dump->next.kind == CODE_MOVE)
            has_change = take_change(dump, read_body(dump, MAX_LOAD_BYTES), change);
        dump->offset += dump->next.size;
        dump->next.size = 0;
    }
    return has_change;
}
