/* Interns strings. */
#include "format/string_set.h"

#include "format/layout.h"

enum { TEXT_BLOCK_BYTES = 4096 };

StringSet *string_set_new(void)
{
    StringSet *set = g_rc_box_new(StringSet);
    *set = (StringSet){g_string_chunk_new(TEXT_BLOCK_BYTES), g_ptr_array_new(),
                       g_hash_table_new(g_str_hash, g_str_equal)};
    g_ptr_array_add(set->by_id, "");
    return set;
}

StringSet *string_set_ref(StringSet *set)
{
    return g_rc_box_acquire(set);
}

static void clear(void *pointer)
{
    StringSet *set = pointer;
    string_set_seal(set);
    g_ptr_array_unref(set->by_id);
    g_string_chunk_free(set->text);
}

void string_set_unref(StringSet *set)
{
    g_rc_box_release_full(set, clear);
}

uint32_t string_set_add(StringSet *set, const char *text)
{
    static const char cut_mark[] = "[cut]";
    if (!text || !*text)
        return 0;
    g_autofree char *cut = NULL;
    if (strlen(text) > MAX_STRING_BYTES)
        text = cut =
            g_strdup_printf("%.*s%s", MAX_STRING_BYTES - (int)strlen(cut_mark), text, cut_mark);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(set->ids, text));
    if (id)
        return id;
    char *copy = g_string_chunk_insert(set->text, text);
    id = set->by_id->len;
    g_ptr_array_add(set->by_id, copy);
    g_hash_table_insert(set->ids, copy, GUINT_TO_POINTER(id));
    set->bytes += strlen(copy) + 1 + sizeof copy;
    return id;
}

void string_set_seal(StringSet *set)
{
    g_clear_pointer(&set->ids, g_hash_table_unref);
}
