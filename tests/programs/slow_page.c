/* Reads a page that another thread is slow to supply. Exits with 77 if it may not arrange that.
 * Build: gcc -O2 -g -pthread slow_page.c     Run: ./slow_page
 * Answer: touch_page waits about 150 ms for a page fault. */
#include "case.h"

#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct uffdio_range page;
static int faults;

static void *supply_page(void *unused)
{
    struct uffd_msg fault;
    CHECK(read(faults, &fault, sizeof fault) == sizeof fault && usleep(150000) == 0);
    CHECK(ioctl(faults, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){.range = page}) == 0);
    return unused;
}

NOINLINE static char touch_page(void)
{
    return *(volatile char *)page.start;
}

int main(void)
{
    faults = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
    if (faults < 0 || ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) != 0)
        return 77;
    page.len = (size_t)getpagesize();
    page.start = (size_t)mmap(NULL, page.len, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct uffdio_register request = {.range = page, .mode = UFFDIO_REGISTER_MODE_MISSING};
    pthread_t supplier;
    CHECK(ioctl(faults, UFFDIO_REGISTER, &request) == 0);
    CHECK(pthread_create(&supplier, NULL, supply_page, NULL) == 0 && touch_page() == 0);
    pthread_join(supplier, NULL);
    puts("ok");
}
