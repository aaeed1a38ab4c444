/* No thread is stopped on arm64. */
#include "record/stops/stopped_thread.h"

const bool stops_are_harmless = false;

bool stopped_thread_read(StoppedThread *thread)
{
    (void)thread;
    return false;
}

bool stopped_thread_repeats(const StoppedThread *thread)
{
    (void)thread;
    return false;
}

void stopped_thread_set_result(const StoppedThread *thread, long result)
{
    (void)thread, (void)result;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
void stopped_thread_resume(const StoppedThread *thread, const RestOfCall *rest,
                           uint64_t *code_address)
{
    (void)thread, (void)rest, (void)code_address;
}
