/* Moves known numbers of bytes by each form of call.
 * Build: gcc -O2 -g -Wall -Wextra -D_FORTIFY_SOURCE=2 io_kinds.c -o io_kinds -pthread     Run: ./io_kinds
 * Answer, as bytes written and read: raw 1500, 1500 + 600 copied; copy 600, 0; text 10011, 10011;
 * direct 20, 0; wide 300, 0; child 70, 0; a pipe 5, 5; TCP 400, 400; "missing" fails once, with ENOENT. */
#include "case.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

static char data[10000];
static volatile size_t hundred = 100; /* unknown to the compiler, so that it calls __read_chk */

NOINLINE void use_descriptors(void)
{
    struct iovec halves[] = {{data, 100}, {data, 100}};
    int fd = open("raw", O_RDWR | O_CREAT | O_TRUNC, 0640), twin = dup(fd);
    CHECK(write(fd, data, 100) + writev(twin, halves, 2) + pwrite64(fd, data, 800, 300) == 1100);
    CHECK(pwritev(fd, halves, 2, 1100) + pwritev2(fd, halves, 2, 1300, 0) == 400 && fsync(fd) == 0);
    CHECK(lseek(fd, 0, SEEK_SET) == 0 && read(fd, data, hundred) + readv(fd, halves, 2) == 300);
    CHECK(pread(fd, data, 10 * hundred, 0) + preadv(fd, halves, 2, 0) == 1200);
    int copy = creat("copy", 0600);
    CHECK(sendfile(copy, fd, NULL, 200) + copy_file_range(fd, NULL, copy, NULL, 400, 0) == 600);
    struct stat status;
    CHECK(fstat(fd, &status) == 0 && (status.st_mode & 0700) == 0600);
    CHECK(syscall(SYS_close, fd) == 0 && syscall(SYS_creat, "direct", 0600) == fd);
    CHECK(write(fd, data, 20) == 20);
    CHECK(close(fd) + close(twin) + close(copy) == 0);
}

NOINLINE void use_stdio(void)
{
    FILE *file = fopen("text", "w+");
    CHECK(fprintf(file, "%10d", 1) == 10 && putc_unlocked('\n', file) &&
          fwrite(data, 1, 10000, file));
    CHECK(fclose(file) == 0 && (file = fopen("text", "r")));
    CHECK(fgets(data, 100, file) && fread(data, 1, 10000, file) == 10000 && fclose(file) == 0);
    file = fopen("wide", "w");
    CHECK(fwprintf(file, L"%300d", 1) == 300 && fclose(file) == 0);
}

NOINLINE void use_child(void)
{
    int fd = open("child", O_WRONLY | O_CREAT | O_TRUNC, 0600), status;
    CHECK(write(fd, data, 10) == 10);
    if (fork() == 0) {
        CHECK(write(fd, data, 20) == 20 && dup2(fd, 1) == 1);
        execlp("printf", "printf", "%40s", "", NULL);
    }
    CHECK(wait(&status) > 0 && status == 0 && close(fd) == 0);
}

NOINLINE void use_sockets(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *name = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(server, name, size) == 0 && listen(server, 1) == 0);
    CHECK(getsockname(server, name, &size) == 0 && connect(client, name, size) == 0);
    int accepted = accept(server, NULL, NULL);
    struct msghdr message = {.msg_iov = &(struct iovec){data, 300}, .msg_iovlen = 1};
    CHECK(send(client, data, 100, 0) + sendmsg(client, &message, 0) == 400);
    CHECK(recv(accepted, data, 10, MSG_PEEK) > 0 &&
          recv(accepted, data, hundred, MSG_WAITALL) == 100);
    CHECK(recvmsg(accepted, &message, MSG_WAITALL) == 300);
}

static void *read_for_ever(void *fd)
{
    return (void *)read(*(int *)fd, data, 1);
}

NOINLINE void use_the_rest(void)
{
    int ends[2];
    errno = EDOM;
    CHECK(pipe(ends) == 0 && write(ends[1], data, 5) == 5 && read(ends[0], data, 9) == 5);
    CHECK(errno == EDOM && open("missing", O_RDONLY) == -1 && errno == ENOENT);
    CHECK(open((const char *)hundred, O_RDONLY) == -1 && errno == EFAULT);
    CHECK(read(999, data, 1) == -1 && errno == EBADF);
    DIR *folder = mkdir("folder", 0700) == 0 ? opendir("folder") : NULL;
    CHECK(folder && (errno = 0, readdir(folder)) && readdir(folder) && !readdir(folder) && !errno);
    CHECK(closedir(folder) == 0 && rename("folder", "moved") == 0 && rmdir("moved") == 0);

    pthread_t reader;
    void *result;
    CHECK(pthread_create(&reader, NULL, read_for_ever, ends) == 0 && usleep(20000) == 0);
    CHECK(pthread_cancel(reader) == 0 && !pthread_join(reader, &result) &&
          result == PTHREAD_CANCELED);
}

int main(void)
{
    use_descriptors();
    use_stdio();
    use_child();
    use_sockets();
    use_the_rest();
    puts("ok");
    return 0;
}
