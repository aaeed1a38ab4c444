/* Looks an address up in the data of the image whose code is mapped just below it. */
#include "record/locks/lock_names.h"

#include "base/search.h"
#include "symbols/data_symbols.h"

struct LockNames {
    GHashTable *by_image; /* of DataSymbols */
};

LockNames *lock_names_new(void)
{
    LockNames *names = g_new(LockNames, 1);
    names->by_image = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)data_symbols_free);
    return names;
}

void lock_names_free(LockNames *names)
{
    g_hash_table_unref(names->by_image);
    g_free(names);
}

char *lock_names_find(LockNames *names, const AddressSpace *space, uint64_t address)
{
    const GArray *mappings = space->mappings;
    size_t count = count_at_most(mappings->data, mappings->len, sizeof(Mapping), address);
    const Mapping *mapping = count ? &g_array_index(mappings, Mapping, count - 1) : NULL;
    if (!mapping || !mapping->image || !mapping->image->binary)
        return NULL;
    DataSymbols *symbols = g_hash_table_lookup(names->by_image, mapping->image);
    if (!symbols) {
        symbols = data_symbols_new(mapping->image->binary);
        g_hash_table_insert(names->by_image, mapping->image, symbols);
    }
    return data_symbols_name(symbols, address - mapping->bias);
}
