/* Calls the observers in the order in which they were added. */
#include "record/session/observers.h"

void observers_add(CpuObservers *observers, CpuObserver observer)
{
    g_assert(observers->count < MAX_CPU_OBSERVERS);
    observers->all[observers->count++] = observer;
}

void observers_remove(CpuObservers *observers, const void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < observers->count; i++)
        if (observers->all[i].context != context)
            observers->all[kept++] = observers->all[i];
    observers->count = kept;
}

void observers_before_sample(const CpuObservers *observers, uint64_t time)
{
    for (size_t i = 0; i < observers->count; i++)
        if (observers->all[i].before_sample)
            observers->all[i].before_sample(observers->all[i].context, time);
}

void observers_sampled(const CpuObservers *observers, const CpuSample *sample)
{
    for (size_t i = 0; i < observers->count; i++)
        if (observers->all[i].sampled)
            observers->all[i].sampled(observers->all[i].context, sample);
}

void observers_switched(const CpuObservers *observers, pid_t tid, CpuChange change, uint64_t time)
{
    for (size_t i = 0; i < observers->count; i++)
        if (observers->all[i].switched)
            observers->all[i].switched(observers->all[i].context, tid, change, time);
}

bool observers_lag_behind(const CpuObservers *observers, const Thread *thread)
{
    for (size_t i = 0; i < observers->count; i++)
        if (observers->all[i].lags_behind &&
            observers->all[i].lags_behind(observers->all[i].context, thread))
            return true;
    return false;
}
