/* Tells the recorder that the agent has started, or what the JVM keeps from it. */
#pragma once

#include "languages/java/records.h"
#include "runtime/runtime.h"

static inline void jvm_report(RecordKind kind, uint64_t detail)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    runtime_send(thread, kind, 0, &detail, sizeof detail);
    runtime_leave();
}
