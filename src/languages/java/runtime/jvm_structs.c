/* Searches gHotSpotVMStructs, and the memory behind hsperfdata. */
#include "languages/java/runtime/jvm_structs.h"

#include "runtime/exports.h"

#include <stdint.h>
#include <string.h>

enum { ENTRIES, STRIDE, TYPE, NAME, IS_STATIC, OFFSET, ADDRESS, LAYOUT_COUNT };

typedef struct CounterHeader {
    uint32_t magic;
    uint8_t byte_order;
    uint8_t major_version;
    uint8_t others[18];
    int32_t first_entry;
    int32_t entry_count;
} CounterHeader;

typedef struct CounterEntry {
    int32_t size;
    int32_t name_offset;
    int32_t vector_length;
    uint8_t kinds[4];
    int32_t data_offset;
} CounterEntry;

enum { COUNTER_VERSION = 2 };

static uint64_t layout[LAYOUT_COUNT];

void jvm_structs_open(const struct link_map *library)
{
    static const char *const names[LAYOUT_COUNT] = {
        "gHotSpotVMStructs",
        "gHotSpotVMStructEntryArrayStride",
        "gHotSpotVMStructEntryTypeNameOffset",
        "gHotSpotVMStructEntryFieldNameOffset",
        "gHotSpotVMStructEntryIsStaticOffset",
        "gHotSpotVMStructEntryOffsetOffset",
        "gHotSpotVMStructEntryAddressOffset",
    };
    for (size_t i = 0; i < LAYOUT_COUNT; i++) {
        const uint64_t *value = exports_find(library, names[i], NULL);
        if (!value) {
            layout[ENTRIES] = 0;
            return;
        }
        layout[i] = *value;
    }
}

static void *word_of(const char *entry, size_t member)
{
    return *(void *const *)(const void *)(entry + layout[member]);
}

void *jvm_field(const void *object, const char *type, const char *name)
{
    for (const char *entry = (const char *)layout[ENTRIES]; entry && word_of(entry, TYPE);
         entry += layout[STRIDE]) {
        if (strcmp(word_of(entry, TYPE), type) != 0 || strcmp(word_of(entry, NAME), name) != 0)
            continue;
        if (*(const int32_t *)(const void *)(entry + layout[IS_STATIC]))
            return word_of(entry, ADDRESS);
        return object ? (char *)object + (uintptr_t)word_of(entry, OFFSET) : NULL;
    }
    return NULL;
}

void *jvm_pointer(const void *object, const char *type, const char *name)
{
    void **field = jvm_field(object, type, name);
    return field ? *field : NULL;
}

const void *jvm_counter(const char *name)
{
    const CounterHeader *header = jvm_pointer(NULL, "PerfMemory", "_prologue");
    if (!header || header->major_version != COUNTER_VERSION)
        return NULL;
    const char *end = jvm_pointer(NULL, "PerfMemory", "_top");
    const char *at = (const char *)header + header->first_entry;
    for (int32_t i = 0; i < header->entry_count && at < end; i++) {
        const CounterEntry *entry = (const void *)at;
        if (strcmp(at + entry->name_offset, name) == 0)
            return at + entry->data_offset;
        at += entry->size;
    }
    return NULL;
}
