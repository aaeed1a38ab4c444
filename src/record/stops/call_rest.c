/* The rest of a call is kept below the thread's stack pointer, as a signal's frame would be. */
#include "record/stops/call_rest.h"

#include <stddef.h>
#include <sys/ptrace.h>

/* Only ptrace makes a stack grow, and only process_vm_writev respects a guard page. */
bool write_below_stack(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
    ptrace(PTRACE_PEEKDATA, tid, address, NULL);
    return process_vm_writev(tid, &(struct iovec){(void *)bytes, size}, 1,
                             &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}
