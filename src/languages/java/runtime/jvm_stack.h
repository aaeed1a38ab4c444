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

/* Finds the JVM's stack walker, and starts to edit stacks. Returns false if it has none. */
bool jvm_stack_open(const struct link_map *library);

/* Call once the JVM has generated its first code. Returns false if it does not say where that is. */
bool jvm_stack_find_code(void);

/* The recorder can walk a blocked thread only down to its Java frames, so the thread sends those
 * before each call that may block. */
void jvm_report_blocking(Blocking kind);
