/* Joins Java's frames to the native ones above and below them. Async-signal-safe. */
#pragma once

#include "languages/java/records.h"
#include "languages/java/runtime/jvm_interface.h"
#include "runtime/exports.h"
#include "runtime/runtime.h"

/* Where HotSpot notes a thread's last Java frame while it runs other code. */
typedef struct JvmAnchor {
    uint64_t *sp;
    uint64_t *fp;
    uint64_t *pc;
} JvmAnchor;

typedef struct JvmThread {
    JavaInterface jni; /* NULL unless it is a Java thread */
    JvmAnchor anchor;  /* zeroed if it is not known */
} JvmThread;

/* Where all that the JVM generates lies. */
typedef struct JvmCode {
    uint64_t start;
    uint64_t size;
} JvmCode;

extern RUNTIME_HIDDEN __thread JvmThread jvm_thread;
extern RUNTIME_HIDDEN JvmCode jvm_code;

ALWAYS_INLINE bool jvm_has_generated(uint64_t address)
{
    uint64_t size = __atomic_load_n(&jvm_code.size, __ATOMIC_ACQUIRE);
    return address - jvm_code.start < size;
}

/* Finds the JVM's stack walker. Returns false if it has none. */
bool jvm_stack_open(const struct link_map *library);

/* Call once the JVM has generated its first code. */
void jvm_stack_find_code(void);

/* Goes on with a walk that has stopped at the JVM's code, with `sender->java_top` as its state there,
 * or anywhere else in a Java thread. It needs about 32 KiB of stack. */
FramesEnd jvm_stack_finish(Sender *sender, const Unwinder *unwinder, const StackMemory *memory);

typedef enum Blocking { BLOCKING_ON_EVENT, BLOCKING_ON_IO, BLOCKING_KINDS } Blocking;

/* Private to this header. */
void jvm_report_blocking(Blocking kind);

/* The recorder can walk a blocked thread only down to its Java frames, so the thread tells those
 * before each call that may block. */
ALWAYS_INLINE void jvm_may_block(Blocking kind)
{
    if (UNLIKELY(jvm_thread.jni))
        jvm_report_blocking(kind);
}
