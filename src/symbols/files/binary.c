/* Opens ELF files, and reads their headers, segments and sections. */
#include "symbols/files/binary.h"

#include "base/clock.h"
#include "base/hex.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__x86_64__)
#define NATIVE_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define NATIVE_MACHINE EM_AARCH64
#endif

/* A program may map thousands of files. Those past this many are held by a mapping, unless large. */
enum { MAX_DESCRIPTORS = 128, MAX_MAPPED_BYTES = 16 << 20, MIN_VIEW_BYTES = 128 << 10 };

static gint descriptor_count;

typedef struct MappedView {
    void *start;
    size_t size;
} MappedView;

static void hold(Binary *binary, int fd)
{
    bool is_crowded =
        g_atomic_int_get(&descriptor_count) >= MIN(MAX_DESCRIPTORS, getdtablesize() / 8);
    void *mapping = is_crowded && binary->size <= MAX_MAPPED_BYTES
                        ? mmap(NULL, binary->size, PROT_READ, MAP_PRIVATE, fd, 0)
                        : MAP_FAILED;
    binary->mapping = mapping == MAP_FAILED ? NULL : mapping;
    binary->fd = binary->mapping ? -1 : fd;
    if (binary->mapping)
        close(fd);
    else
        g_atomic_int_inc(&descriptor_count);
}

static void let_go(Binary *binary)
{
    if (binary->mapping) {
        munmap(binary->mapping, binary->size);
    } else {
        close(binary->fd);
        g_atomic_int_add(&descriptor_count, -1);
    }
}

/* Returns -1 with errno set if it fails. */
static int file_in_memory(const void *bytes, size_t size)
{
    int fd = memfd_create("kymo-image", MFD_CLOEXEC);
    if (fd < 0 || write(fd, bytes, size) == (ssize_t)size)
        return fd;
    close(fd);
    errno = ENOSPC;
    return -1;
}

static void read_segments(Binary *binary, Elf *elf)
{
    size_t count = 0;
    elf_getphdrnum(elf, &count);
    GElf_Phdr header;
    for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &header); i++) {
        uint64_t available = binary->size - MIN(header.p_offset, binary->size);
        Segment segment = {header.p_vaddr, header.p_offset, MIN(header.p_filesz, available),
                           header.p_flags & PF_X};
        if (header.p_type == PT_LOAD)
            g_array_append_val(binary->segments, segment);
        else if (header.p_type == PT_GNU_EH_FRAME)
            binary->eh_frame_header = segment;
        else if (header.p_type == PT_DYNAMIC)
            binary->dynamic = segment;
        binary->is_program |= header.p_type == PT_INTERP;
    }
}

static void read_sections(Binary *binary, Elf *elf)
{
    size_t index;
    const Elf_Data *names =
        elf_getshdrstrndx(elf, &index) == 0 ? elf_getdata(elf_getscn(elf, index), NULL) : NULL;
    if (!names || !names->d_buf)
        return;
    binary->section_names = memcpy(g_malloc0(names->d_size + 1), names->d_buf, names->d_size);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            header.sh_name < names->d_size)
            g_array_append_vals(binary->sections,
                                &(FileSection){binary->section_names + header.sh_name, header}, 1);
}

static bool read_headers(Binary *binary, int fd)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    bool is_elf = elf && gelf_getehdr(elf, &header);
    if (is_elf) {
        binary->is_native =
            header.e_machine == NATIVE_MACHINE && header.e_ident[EI_CLASS] == ELFCLASS64;
        binary->is_i386 = header.e_machine == EM_386 && NATIVE_MACHINE == EM_X86_64;
        binary->is_program = header.e_type == ET_EXEC;
        binary->entry = header.e_entry;
        binary->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
        read_segments(binary, elf);
        read_sections(binary, elf);
        const void *id = NULL;
        ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);
        binary->build_id =
            id_size > 0 ? hex_write(g_malloc(2 * (size_t)id_size + 1), id, (size_t)id_size) : NULL;
    }
    elf_end(elf);
    return is_elf;
}

static Binary *adopt(int fd, const char *location, const char *path)
{
    if (fd < 0)
        return NULL;
    Binary *binary = g_new0(Binary, 1);
    binary->location = g_strdup(location);
    binary->path = g_strdup(path);
    binary->segments = g_array_new(false, false, sizeof(Segment));
    binary->sections = g_array_new(false, false, sizeof(FileSection));
    struct stat status;
    bool is_elf = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    if (is_elf) {
        binary->inode = status.st_ino;
        binary->size = (uint64_t)status.st_size;
        binary->modified_ns = timespec_ns(status.st_mtim);
        binary->changed_ns = timespec_ns(status.st_ctim);
        is_elf = read_headers(binary, fd);
    }
    hold(binary, fd);
    if (is_elf)
        return binary;
    binary_close(binary);
    errno = ENOEXEC;
    return NULL;
}

Binary *binary_open(const char *location, const char *path)
{
    /* A program may map a device, and opening one can have effects. */
    struct stat status;
    if (stat(location, &status) == 0 && !S_ISREG(status.st_mode)) {
        errno = ENOEXEC;
        return NULL;
    }
    return adopt(open(location, O_RDONLY | O_CLOEXEC | O_NONBLOCK), location, path);
}

Binary *binary_from_bytes(const void *bytes, size_t size, const char *path)
{
    Binary *binary = adopt(file_in_memory(bytes, size), NULL, path);
    if (binary) {
        binary->is_copy = true;
        binary->modified_ns = binary->changed_ns = 0;
    }
    return binary;
}

void binary_close(Binary *binary)
{
    let_go(binary);
    g_free(binary->location);
    g_array_unref(binary->segments);
    g_array_unref(binary->sections);
    g_free(binary->section_names);
    g_free(binary->path);
    g_free(binary->build_id);
    g_free(binary);
}

static int copy_of(const Binary *binary)
{
    if (binary->mapping)
        return file_in_memory(binary->mapping, binary->size);
    int copy = memfd_create("kymo-image", MFD_CLOEXEC);
    if (copy < 0 || sendfile(copy, binary->fd, &(off_t){0}, binary->size) == (ssize_t)binary->size)
        return copy;
    close(copy);
    return -1;
}

bool binary_keep_copy(Binary *binary)
{
    int copy = copy_of(binary);
    if (copy < 0)
        return false;
    if (binary_has_changed(binary)) {
        close(copy);
        return false;
    }
    let_go(binary);
    hold(binary, copy);
    return binary->is_copy = true;
}

static bool is_as_opened(const Binary *binary, const struct stat *status)
{
    return status->st_ino == binary->inode && (uint64_t)status->st_size == binary->size &&
           timespec_ns(status->st_mtim) == binary->modified_ns;
}

bool binary_has_changed(const Binary *binary)
{
    struct stat status;
    if (binary->is_copy)
        return false;
    /* Nothing writes to a file that has lost its name. */
    if (binary->mapping)
        return stat(binary->location, &status) == 0 && status.st_ino == binary->inode &&
               !is_as_opened(binary, &status);
    return fstat(binary->fd, &status) != 0 || !is_as_opened(binary, &status);
}

static int reopen(const Binary *binary)
{
    struct stat status;
    bool is_there =
        binary->location && stat(binary->location, &status) == 0 && is_as_opened(binary, &status);
    int fd = is_there ? open(binary->location, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    return fd >= 0 ? fd : copy_of(binary);
}

Elf *binary_elf(const Binary *binary)
{
    /* Mapping a large debug file would take more address space than all that is read of it. */
    if (!binary->mapping)
        return elf_begin(binary->fd, ELF_C_READ, NULL);
    int fd = reopen(binary);
    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    elf_cntl(elf, ELF_C_FDDONE);
    close(fd);
    return elf;
}

size_t binary_read_file(const Binary *binary, uint64_t offset, void *out, size_t size)
{
    size = MIN(size, binary->size - MIN(offset, binary->size));
    if (!size || (binary->mapping && binary_has_changed(binary)))
        return 0;
    if (binary->mapping) {
        memcpy(out, (const char *)binary->mapping + offset, size);
        return size;
    }
    ssize_t got = pread(binary->fd, out, size, (off_t)offset);
    return (size_t)MAX(got, 0);
}

static void unmap_view(void *pointer)
{
    g_autofree MappedView *view = pointer;
    munmap(view->start, view->size);
}

GBytes *binary_view(const Binary *binary, uint64_t offset, uint64_t size)
{
    if (offset > binary->size || size > binary->size - offset)
        return NULL;
    if (binary->mapping)
        return g_bytes_new_static((const char *)binary->mapping + offset, size);
    if (size < MIN_VIEW_BYTES) {
        void *bytes = g_malloc(size);
        return g_bytes_new_take(bytes, binary_read_file(binary, offset, bytes, size));
    }
    uint64_t lead = offset % (uint64_t)getpagesize();
    char *start =
        mmap(NULL, lead + size, PROT_READ, MAP_PRIVATE, binary->fd, (off_t)(offset - lead));
    if (start == MAP_FAILED)
        return NULL;
    return g_bytes_new_with_free_func(
        start + lead, size, unmap_view,
        g_memdup2(&(MappedView){start, lead + size}, sizeof(MappedView)));
}

/* Returns how many bytes there are from `address` to the end of its segment. */
static uint64_t locate(const Binary *binary, uint64_t address, uint64_t *file_offset)
{
    for (guint i = 0; i < binary->segments->len; i++) {
        const Segment *segment = &g_array_index(binary->segments, Segment, i);
        uint64_t inside = address - segment->address;
        if (inside < segment->size) {
            *file_offset = segment->file_offset + inside;
            return segment->size - inside;
        }
    }
    *file_offset = 0;
    return 0;
}

size_t binary_read(const Binary *binary, uint64_t address, void *out, size_t size)
{
    uint64_t file_offset;
    uint64_t available = locate(binary, address, &file_offset);
    return binary_read_file(binary, file_offset, out, MIN(size, available));
}

GBytes *binary_read_bytes(const Binary *binary, uint64_t address, uint64_t size)
{
    uint64_t file_offset;
    uint64_t available = locate(binary, address, &file_offset);
    size = MIN(size, available);
    void *bytes = g_malloc(size);
    return g_bytes_new_take(bytes, binary_read(binary, address, bytes, size));
}

Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0)
            return section;
    return NULL;
}

GBytes *binary_read_section(const Binary *binary, const char *name, uint64_t *address)
{
    const GElf_Shdr *known = binary_section(binary, name);
    if (!known || known->sh_size > binary->size)
        return NULL;
    *address = known->sh_addr;
    if (!(known->sh_flags & SHF_COMPRESSED)) {
        void *plain = g_malloc(known->sh_size);
        return g_bytes_new_take(plain,
                                binary_read_file(binary, known->sh_offset, plain, known->sh_size));
    }
    Elf *elf = binary_elf(binary);
    GElf_Shdr header;
    Elf_Scn *section = find_section(elf, name, &header);
    GBytes *bytes = NULL;
    if (section && elf_compress(section, 0, 0) > 0) {
        const Elf_Data *data = elf_getdata(section, NULL);
        if (data && data->d_buf)
            bytes = g_bytes_new(data->d_buf, data->d_size);
    }
    elf_end(elf);
    return bytes;
}

const GElf_Shdr *binary_section(const Binary *binary, const char *name)
{
    const GElf_Shdr *found = NULL;
    for (guint i = 0; i < binary->sections->len; i++) {
        const FileSection *section = &g_array_index(binary->sections, FileSection, i);
        if (strcmp(section->name, name) == 0 &&
            (!found || section->header.sh_size > found->sh_size))
            found = &section->header;
    }
    return found;
}
