/* Reads the program headers of loaded objects, and tells the recorder which files they are. */
#include "runtime/segments.h"

#include "base/hash.h"
#include "base/page.h"
#include "base/system_call.h"
#include "runtime/process.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>

enum { PATH_BYTES = 1024 };

static bool find_headers(const struct dl_find_object *object, LoadedSegment *segment)
{
    /* For the program, the loader may give the start of any one of its segments. */
    if (!object->dlfo_link_map->l_prev) {
        segment->headers = (const void *)getauxval(AT_PHDR);
        segment->header_count = getauxval(AT_PHNUM);
        return true;
    }
    const ElfW(Ehdr) *header = object->dlfo_map_start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    segment->headers = (const void *)((const char *)header + header->e_phoff);
    segment->header_count = header->e_phnum;
    segment->entry = header->e_entry ? segment->object->l_addr + header->e_entry : 0;
    segment->is_loader = segment->object->l_addr == _r_debug.r_ldbase;
    return true;
}

bool segment_find(const struct dl_find_object *object, uint64_t address, LoadedSegment *segment)
{
    *segment = (LoadedSegment){.object = object->dlfo_link_map};
    if (!find_headers(object, segment))
        return false;
    for (size_t i = 0; i < segment->header_count; i++) {
        const ElfW(Phdr) *header = &segment->headers[i];
        uint64_t start = segment->object->l_addr + header->p_vaddr;
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_X) ||
            address - start >= header->p_memsz)
            continue;
        uint64_t lead = start % PAGE_BYTES;
        segment->start = start - lead;
        segment->size = (lead + header->p_memsz + PAGE_BYTES - 1) & -(uint64_t)PAGE_BYTES;
        segment->file_offset = header->p_offset - lead;
        return true;
    }
    return false;
}

/* Returns the contents of the object's note of this owner and type, which are empty if it has none. */
static Cursor find_note(const LoadedSegment *segment, const char owner[4], uint32_t type)
{
    for (size_t i = 0; i < segment->header_count; i++) {
        const ElfW(Phdr) *header = &segment->headers[i];
        Cursor notes = cursor_over((const void *)(segment->object->l_addr + header->p_vaddr),
                                   header->p_type == PT_NOTE ? header->p_filesz : 0);
        while (cursor_left(&notes)) {
            ElfW(Nhdr) note;
            cursor_copy(&notes, &note, sizeof note);
            const uint8_t *name = cursor_take(&notes, (note.n_namesz + 3ULL) & ~3ULL);
            const uint8_t *contents = cursor_take(&notes, (note.n_descsz + 3ULL) & ~3ULL);
            if (!notes.failed && note.n_type == type && note.n_namesz == 4 &&
                memcmp(name, owner, 4) == 0)
                return cursor_over(contents, note.n_descsz);
        }
    }
    return (Cursor){0};
}

static void find_build_id(const LoadedSegment *segment, CodeRecord *record)
{
    Cursor id = find_note(segment, "GNU", NT_GNU_BUILD_ID);
    record->build_id_bytes =
        cursor_left(&id) <= RECORD_BUILD_ID_BYTES ? (uint32_t)cursor_left(&id) : 0;
    if (record->build_id_bytes)
        memcpy(record->build_id, id.at, record->build_id_bytes);
}

bool segment_has_go(const LoadedSegment *segment)
{
    enum { GO_BUILD_ID = 4 };
    return find_note(segment, "Go\0", GO_BUILD_ID).at;
}

static char *put_hex(char *out, uint64_t value)
{
    for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[value >> shift & 15];
    return out;
}

/* The kernel's name is absolute and free of links; the loader's is as the program spelt it. */
static void find_path(const LoadedSegment *segment, char path[PATH_BYTES])
{
    char link[64];
    char *end = put_hex(stpcpy(link, "/proc/self/map_files/"), segment->start);
    *end++ = '-';
    *put_hex(end, segment->start + segment->size) = '\0';
    const char *name = segment->object->l_name;
    long length = system_call(SYS_readlinkat, AT_FDCWD, link, path, PATH_BYTES - 1);
    if (length < 0 && !*name)
        length =
            system_call(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/exe", path, PATH_BYTES - 1);
    if (length < 0) {
        if (segment->start - getauxval(AT_SYSINFO_EHDR) < PAGE_BYTES)
            name = "[vdso]";
        /* /proc may be that of another pid namespace. */
        if (!*name && getauxval(AT_EXECFN))
            name = (const char *)getauxval(AT_EXECFN);
        length = (long)strnlen(name, PATH_BYTES - 1);
        memcpy(path, name, (size_t)length);
    }
    path[length] = '\0';
}

static uint64_t inode_of(const char *path)
{
    struct stat status = {0};
    system_call(SYS_newfstatat, AT_FDCWD, path, &status);
    return status.st_ino;
}

/* Two threads may both send it, which does no harm. */
bool segment_announce(Sender *sender, const LoadedSegment *segment)
{
    uint64_t *slot = &runtime_process->announced[hash_pair(segment->start, 0) % ANNOUNCED_SLOTS];
    if (__atomic_load_n(slot, __ATOMIC_ACQUIRE) == segment->start)
        return true;
    CodeRecord *record = sender_reserve(sender, RECORD_CODE, 0, sizeof *record + PATH_BYTES);
    if (!record)
        return false;
    *record = (CodeRecord){segment->start, segment->size, segment->file_offset};
    char *path = (char *)(record + 1);
    find_path(segment, path);
    find_build_id(segment, record);
    if (!record->build_id_bytes)
        record->inode = inode_of(path);
    ring_commit(&sender->writer);
    /* The sooner the recorder opens the file, the likelier it is still there. */
    channel_ask_for_drain(runtime.channel);
    __atomic_store_n(slot, segment->start, __ATOMIC_RELEASE);
    return true;
}

void segments_forget(void)
{
    for (size_t i = 0; i < ANNOUNCED_SLOTS; i++)
        __atomic_store_n(&runtime_process->announced[i], 0, __ATOMIC_RELAXED);
}
