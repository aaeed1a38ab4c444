/* Reads the heap's own structures, whose fields have moved from one release to another. */
#include "languages/java/runtime/jvm_heap.h"

#include "languages/java/runtime/jvm_structs.h"
#include "runtime/gc/gc_report.h"

enum { MAX_SPACES = 3 };

/* The addresses of the pointers to the spaces, since survivor spaces change places. */
typedef struct Heap {
    const size_t *used_bytes;
    char *const *spaces[MAX_SPACES];
    ptrdiff_t bottom_offset;
    ptrdiff_t top_offset;
} Heap;

static Heap heap;

static void *field_of_either(const void *object, const char *type, const char *other_type,
                             const char *name)
{
    void *field = jvm_field(object, type, name);
    return field ? field : jvm_field(object, other_type, name);
}

static void find_spaces(const void *java_heap, bool is_serial)
{
    const char *heap_type = is_serial ? "SerialHeap" : "ParallelScavengeHeap";
    void **young = field_of_either(java_heap, heap_type, "GenCollectedHeap", "_young_gen");
    void **old = field_of_either(java_heap, heap_type, "GenCollectedHeap", "_old_gen");
    /* JDK 8 has the two in an array. */
    if (!young && is_serial) {
        young = jvm_field(java_heap, "GenCollectedHeap", "_gens");
        old = young ? young + 1 : NULL;
    }
    if (!young || !old)
        return;
    const char *young_type = is_serial ? "DefNewGeneration" : "PSYoungGen";
    Heap found = {NULL,
                  {jvm_field(*young, young_type, "_eden_space"),
                   jvm_field(*young, young_type, "_from_space"),
                   is_serial ? field_of_either(*old, "TenuredGeneration",
                                               "OneContigSpaceCardGeneration", "_the_space")
                             : jvm_field(*old, "PSOldGen", "_object_space")}};
    if (!found.spaces[0] || !found.spaces[1] || !found.spaces[2])
        return;
    const char *eden = *found.spaces[0];
    const char *space_type = is_serial ? "ContiguousSpace" : "MutableSpace";
    const char *bottom = jvm_field(eden, space_type, "_bottom");
    bottom = bottom ? bottom : jvm_field(eden, is_serial ? "Space" : "ImmutableSpace", "_bottom");
    const char *top = jvm_field(eden, space_type, "_top");
    if (!bottom || !top)
        return;
    found.bottom_offset = bottom - eden;
    found.top_offset = top - eden;
    heap = found;
}

/* JDK 8 keeps the count in the heap's allocator. */
static const size_t *find_g1_bytes(const void *java_heap)
{
    const size_t *bytes = jvm_field(java_heap, "G1CollectedHeap", "_summary_bytes_used");
    return bytes ? bytes
                 : jvm_field(jvm_pointer(java_heap, "G1CollectedHeap", "_allocator"), "G1Allocator",
                             "_summary_bytes_used");
}

void jvm_heap_find(JvmHeapKind kind)
{
    const void *java_heap = jvm_pointer(NULL, "Universe", "_collectedHeap");
    if (kind == JVM_HEAP_G1)
        heap.used_bytes = find_g1_bytes(java_heap);
    else if (kind != JVM_HEAP_OTHER)
        find_spaces(java_heap, kind == JVM_HEAP_SERIAL);
}

int64_t jvm_heap_bytes(void)
{
    if (heap.used_bytes)
        return (int64_t)*heap.used_bytes;
    if (!heap.spaces[0])
        return GC_UNKNOWN;
    int64_t sum = 0;
    for (size_t i = 0; i < MAX_SPACES; i++) {
        const char *space = *heap.spaces[i];
        sum += *(const int64_t *)(const void *)(space + heap.top_offset) -
               *(const int64_t *)(const void *)(space + heap.bottom_offset);
    }
    return sum;
}
