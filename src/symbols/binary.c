/* Opens ELF files, and reads their headers, segments and sections. */
#include "symbols/binary.h"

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
    }
}

static bool read_headers(Binary *binary)
{
    Elf *elf = binary_elf(binary);
    GElf_Ehdr header;
    bool is_elf = elf && gelf_getehdr(elf, &header);
    if (is_elf) {
        binary->is_native =
            header.e_machine == NATIVE_MACHINE && header.e_ident[EI_CLASS] == ELFCLASS64;
        binary->entry = header.e_entry;
        read_segments(binary, elf);
        const void *id = NULL;
        ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);
        binary->build_id =
            id_size > 0 ? hex_write(g_malloc(2 * (size_t)id_size + 1), id, (size_t)id_size) : NULL;
    }
    elf_end(elf);
    return is_elf;
}

static Binary *adopt(int fd, const char *path)
{
    if (fd < 0)
        return NULL;
    Binary *binary = g_new0(Binary, 1);
    binary->fd = fd;
    binary->path = g_strdup(path);
    binary->segments = g_array_new(false, false, sizeof(Segment));
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
        binary->inode = status.st_ino;
        binary->size = (uint64_t)status.st_size;
        binary->modified_ns = timespec_ns(status.st_mtim);
        if (read_headers(binary))
            return binary;
    }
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
    return adopt(open(location, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path);
}

Binary *binary_from_bytes(const void *bytes, size_t size, const char *path)
{
    int fd = memfd_create("kymo-image", MFD_CLOEXEC);
    if (fd >= 0 && write(fd, bytes, size) != (ssize_t)size) {
        close(fd);
        errno = ENOSPC;
        return NULL;
    }
    Binary *binary = adopt(fd, path);
    if (binary) {
        binary->is_copy = true;
        binary->modified_ns = 0;
    }
    return binary;
}

void binary_close(Binary *binary)
{
    close(binary->fd);
    g_array_unref(binary->segments);
    g_free(binary->path);
    g_free(binary->build_id);
    g_free(binary);
}

bool binary_keep_copy(Binary *binary)
{
    int copy = memfd_create("kymo-image", MFD_CLOEXEC);
    if (copy < 0)
        return false;
    off_t offset = 0;
    binary->is_copy = sendfile(copy, binary->fd, &offset, binary->size) == (ssize_t)binary->size &&
                      !binary_has_changed(binary);
    close(binary->is_copy ? binary->fd : copy);
    if (binary->is_copy)
        binary->fd = copy;
    return binary->is_copy;
}

bool binary_has_changed(const Binary *binary)
{
    struct stat status;
    return !binary->is_copy &&
           (fstat(binary->fd, &status) != 0 || (uint64_t)status.st_size != binary->size ||
            timespec_ns(status.st_mtim) != binary->modified_ns);
}

Elf *binary_elf(const Binary *binary)
{
    elf_version(EV_CURRENT);
    return elf_begin(binary->fd, ELF_C_READ_MMAP, NULL);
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
    ssize_t got = pread(binary->fd, out, MIN(size, available), (off_t)file_offset);
    return (size_t)MAX(got, 0);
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
    Elf *elf = binary_elf(binary);
    GElf_Shdr header;
    Elf_Scn *section = find_section(elf, name, &header);
    GBytes *bytes = NULL;
    if (section && (!(header.sh_flags & SHF_COMPRESSED) || elf_compress(section, 0, 0) > 0)) {
        const Elf_Data *data = elf_getdata(section, NULL);
        if (data && data->d_buf)
            bytes = g_bytes_new(data->d_buf, data->d_size);
        *address = header.sh_addr;
    }
    elf_end(elf);
    return bytes;
}
