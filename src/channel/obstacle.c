/* Reads a program's mode, its ELF headers, its #! line and the limit that it will inherit. */
#include "channel/obstacle.h"

#include "base/system_call.h"
#include "channel/channel.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_INTERPRETERS = 5, HEAD_BYTES = 256, LEAST_ADDRESS_SPACE_BYTES = 3 * sizeof(Channel) };

/* The linker's name for the header of the file that this code is in. */
extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

typedef union Head {
    Elf64_Ehdr elf;
    char text[HEAD_BYTES];
} Head;

static bool is_runnable(int folder_fd, const char *path, struct stat *status)
{
    return system_call(SYS_newfstatat, folder_fd, path, status) == 0 && S_ISREG(status->st_mode) &&
           system_call(SYS_faccessat, folder_fd, path, X_OK) == 0;
}

static bool changes_identity(const char *path, const struct stat *status)
{
    uid_t user = (uid_t)system_call(SYS_getuid);
    return (status->st_mode & S_ISUID && status->st_uid != user) ||
           (status->st_mode & S_ISGID && status->st_gid != (gid_t)system_call(SYS_getgid)) ||
           (user != 0 && system_call(SYS_getxattr, path, "security.capability") > 0);
}

static Obstacle obstacle_of_elf(long fd, const char *path, const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != __ehdr_start.e_machine)
        return OBSTACLE_ARCHITECTURE;
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment = {0};
        system_call(SYS_pread64, fd, &segment, sizeof segment,
                    header->e_phoff + i * sizeof segment);
        if (segment.p_type != PT_INTERP)
            continue;
        char loader[64] = {0};
        system_call(SYS_pread64, fd, loader, sizeof loader - 1, segment.p_offset);
        return strstr(loader, "/ld-musl") ? OBSTACLE_OTHER_LIBC : OBSTACLE_NONE;
    }
    /* The loader has no interpreter either, and can be run with a program as its argument. */
    return strstr(path, "/ld-linux") || strstr(path, "/ld.so") ? OBSTACLE_NONE : OBSTACLE_STATIC;
}

static bool has_room(void)
{
    struct rlimit limit = {RLIM_INFINITY};
    system_call(SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit);
    return limit.rlim_cur >= LEAST_ADDRESS_SPACE_BYTES;
}

Obstacle obstacle_of_program(int folder_fd, const char *path)
{
    if (!has_room())
        return OBSTACLE_NO_ROOM;
    char interpreter[HEAD_BYTES];
    struct stat status = {0};
    for (int i = 0; i < MAX_INTERPRETERS && is_runnable(folder_fd, path, &status); i++) {
        Head head = {.text = {0}};
        long fd = system_call(SYS_openat, folder_fd, path, O_RDONLY | O_CLOEXEC);
        system_call(SYS_read, fd, &head, sizeof head - 1);
        bool is_elf = memcmp(head.text, ELFMAG, SELFMAG) == 0;
        Obstacle obstacle = is_elf ? obstacle_of_elf(fd, path, &head.elf) : OBSTACLE_NONE;
        system_call(SYS_close, fd);
        if (memcmp(head.text, "#!", 2) != 0)
            return changes_identity(path, &status) ? OBSTACLE_PRIVILEGED : obstacle;
        char *word = head.text + 2 + strspn(head.text + 2, " \t");
        size_t length = strcspn(word, " \t\n");
        *(char *)mempcpy(interpreter, word, length) = '\0';
        path = interpreter;
        folder_fd = AT_FDCWD;
    }
    return OBSTACLE_NONE;
}

const char *find_program(const char *name, const char *search_path, char *buffer, size_t size)
{
    size_t name_bytes = strlen(name) + 1;
    const char *folder = search_path ? search_path : "/bin:/usr/bin";
    while (!strchr(name, '/')) {
        size_t length = strcspn(folder, ":");
        if (length + 1 + name_bytes <= size) {
            char *end = mempcpy(buffer, folder, length);
            if (length)
                *end++ = '/';
            memcpy(end, name, name_bytes);
            struct stat status = {0};
            if (is_runnable(AT_FDCWD, buffer, &status))
                return buffer;
        }
        if (!folder[length])
            break;
        folder += length + 1;
    }
    return name;
}
