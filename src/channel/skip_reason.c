/* Reads a program's mode, its #! line, its libraries and loader, and the limit that it inherits. */
#include "channel/skip_reason.h"

#include "base/hash.h"
#include "base/system_call.h"
#include "channel/channel.h"
#include "channel/program_file.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The runtime's newest need, _dl_find_object, came with this version. */
#define LEAST_LIBC_VERSION "GLIBC_2.35"

enum {
    MAX_INTERPRETERS = 5,
    HEAD_BYTES = 256,
    LOADER_PATH_BYTES = 512,
    SEARCHED_DESCRIPTORS = 64,
    LEAST_ADDRESS_SPACE_BYTES = 120 << 20,
};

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

bool names_a_sanitizer(const char *libraries)
{
    static const char *const names[] = {"libasan.so", "libhwasan.so", "liblsan.so", "libtsan.so",
                                        "libclang_rt."};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strstr(libraries, names[i]))
            return true;
    return false;
}

static SkipReason skip_reason_of_loader(const ProgramFile *loader)
{
    if (program_file_mentions(loader, LEAST_LIBC_VERSION))
        return SKIP_NONE;
    return program_file_mentions(loader, "GLIBC_PRIVATE") ? SKIP_OLD_LIBC : SKIP_OTHER_LIBC;
}

/* A program may bring a loader and a C library of its own, or run in a container that has others. */
static __attribute__((noinline)) SkipReason skip_reason_of_named_loader(const ProgramFile *program)
{
    char path[LOADER_PATH_BYTES];
    program_file_string(program, program->loader_offset, path, sizeof path);
    long fd = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return SKIP_OTHER_LIBC;
    Elf64_Ehdr header = {0};
    system_call(SYS_pread64, fd, &header, sizeof header, 0);
    ProgramFile loader = program_file_read(fd, &header);
    SkipReason skip_reason = skip_reason_of_loader(&loader);
    system_call(SYS_close, fd);
    return skip_reason;
}

static uint64_t bit_of_library(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++)
        hash = hash_pair(hash, (uint8_t)*name);
    return 1ULL << hash % 64;
}

bool program_may_need(const ProgramFacts *program, const char *library)
{
    return program->library_bits & bit_of_library(library);
}

/* Returns whether it needs the C library. Compilers list a sanitizer before that. */
static bool read_libraries(const ProgramFile *file, ProgramFacts *facts)
{
    char name[LIBRARY_NAME_BYTES];
    for (size_t position = 0; program_file_next_library(file, &position, name, sizeof name);) {
        if (strstr(name, "libc.so."))
            return true;
        facts->library_bits |= bit_of_library(name);
        if (!*facts->sanitizer && names_a_sanitizer(name) && strlen(name) < sizeof name - 1)
            memcpy(facts->sanitizer, name, sizeof name);
    }
    return false;
}

static SkipReason inspect_elf(long fd, const char *path, const Elf64_Ehdr *header,
                              ProgramFacts *facts)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != __ehdr_start.e_machine)
        return SKIP_ARCHITECTURE;
    ProgramFile file = program_file_read(fd, header);
    if (file.loader_offset) {
        SkipReason skip_reason = skip_reason_of_named_loader(&file);
        return skip_reason != SKIP_NONE || read_libraries(&file, facts) ? skip_reason
                                                                        : SKIP_NO_LIBC;
    }
    if (strstr(path, "/valgrind/"))
        return SKIP_VALGRIND;
    SkipReason skip_reason = skip_reason_of_loader(&file);
    facts->is_loader = skip_reason != SKIP_OTHER_LIBC;
    return facts->is_loader ? skip_reason : SKIP_STATIC;
}

/* Closing any descriptor of a file drops the process's record locks on it. So where the process has
 * the file open, that descriptor is used. Returns -1 if there is none. */
static __attribute__((noinline)) long find_open(const struct stat *file)
{
    struct pollfd fds[SEARCHED_DESCRIPTORS];
    for (int fd = 0; fd < SEARCHED_DESCRIPTORS; fd++)
        fds[fd] = (struct pollfd){fd};
    if (system_call(SYS_ppoll, fds, SEARCHED_DESCRIPTORS, &(struct timespec){0}) < 0)
        return -1;
    for (int fd = 0; fd < SEARCHED_DESCRIPTORS; fd++) {
        struct stat status = {0};
        char byte;
        if (!(fds[fd].revents & POLLNVAL) &&
            system_call(SYS_newfstatat, fd, "", &status, AT_EMPTY_PATH) == 0 &&
            status.st_ino == file->st_ino && status.st_dev == file->st_dev &&
            system_call(SYS_pread64, fd, &byte, 1, 0) == 1)
            return fd;
    }
    return -1;
}

static SkipReason inspect_file(int folder_fd, const char *path, const struct stat *status,
                               Head *head, ProgramFacts *facts)
{
    long open_fd = find_open(status);
    long fd =
        open_fd >= 0 ? open_fd : system_call(SYS_openat, folder_fd, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return SKIP_UNREADABLE;
    system_call(SYS_pread64, fd, head, sizeof *head - 1, 0);
    bool is_elf = memcmp(head->text, ELFMAG, SELFMAG) == 0;
    SkipReason skip_reason = is_elf ? inspect_elf(fd, path, &head->elf, facts) : SKIP_NONE;
    if (fd != open_fd)
        system_call(SYS_close, fd);
    return skip_reason;
}

static bool has_room(void)
{
    struct rlimit limit = {RLIM_INFINITY};
    system_call(SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit);
    return limit.rlim_cur >= LEAST_ADDRESS_SPACE_BYTES;
}

ProgramFacts inspect_program(int folder_fd, const char *path)
{
    ProgramFacts facts = {has_room() ? SKIP_NONE : SKIP_NO_ROOM};
    char interpreter[HEAD_BYTES];
    struct stat status = {0};
    for (int i = 0; i < MAX_INTERPRETERS && !facts.skip_reason; i++) {
        if (!is_runnable(folder_fd, path, &status))
            break;
        Head head = {.text = {0}};
        facts.skip_reason = inspect_file(folder_fd, path, &status, &head, &facts);
        if (memcmp(head.text, "#!", 2) != 0) {
            facts.skip_reason =
                changes_identity(path, &status) ? SKIP_PRIVILEGED : facts.skip_reason;
            break;
        }
        facts.is_script = true;
        char *word = head.text + 2 + strspn(head.text + 2, " \t");
        size_t length = strcspn(word, " \t\n");
        *(char *)mempcpy(interpreter, word, length) = '\0';
        path = interpreter;
        folder_fd = AT_FDCWD;
    }
    return facts;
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
