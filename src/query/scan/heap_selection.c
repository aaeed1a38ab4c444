/* A sparse set of bits: each value in the table has those of 64 ids of one process. */
#include "query/scan/heap_selection.h"

#include "query/scan/derived_heap.h"

enum { IDS_PER_WORD = 64, PROCESS_SHIFT = 40 };

static void *key_of(uint64_t process, uint64_t id)
{
    return GSIZE_TO_POINTER(process << PROCESS_SHIFT ^ id / IDS_PER_WORD);
}

GHashTable *heap_selection_read(Scan *blocks)
{
    GHashTable *selection = g_hash_table_new(NULL, NULL);
    for (const RowBuffer *rows; (rows = scan_next(blocks));) {
        for (size_t i = 0; i < rows->count; i++) {
            uint64_t id = rows->columns[BLOCK_EVENT][i];
            void *key = key_of(rows->columns[BLOCK_PROCESS][i], id);
            uint64_t bits = GPOINTER_TO_SIZE(g_hash_table_lookup(selection, key));
            g_hash_table_insert(selection, key, GSIZE_TO_POINTER(bits | 1ULL << id % IDS_PER_WORD));
        }
    }
    return selection;
}

bool heap_selection_has(GHashTable *selection, uint64_t process, uint64_t id)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(selection, key_of(process, id))) >>
               id % IDS_PER_WORD &
           1;
}
