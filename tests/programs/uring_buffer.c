/* Registers a buffer with io_uring, which counts towards the user's locked memory.
 * Build: gcc -O2 -g -Wall -Wextra uring_buffer.c     Run: ./uring_buffer KIB
 * Answer: it prints ok, if `ulimit -l` is a little more than that. */
#include "case.h"

#include <linux/io_uring.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    size_t size = strtoul(argv[1], NULL, 10) << 10;
    long ring = syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0});
    struct iovec buffer = {malloc(size), size};
    CHECK(ring >= 0 &&
          syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &buffer, 1) == 0);
    puts("ok");
    free(buffer.iov_base);
    return 0;
}
