/* How much of Java's heap is in use. Call these only in a pause. */
#pragma once

#include <stdint.h>

typedef enum JvmHeapKind {
    JVM_HEAP_OTHER,
    JVM_HEAP_G1,
    JVM_HEAP_SERIAL,
    JVM_HEAP_PARALLEL
} JvmHeapKind;

void jvm_heap_find(JvmHeapKind kind);

/* Returns GC_UNKNOWN if the heap's structures were not found. */
int64_t jvm_heap_bytes(void);
