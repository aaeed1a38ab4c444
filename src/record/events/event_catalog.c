/* Gathers the parts of each declaration, and gives each different one a table of its own. */
#include "record/events/event_catalog.h"

#include "channel/kind_list.h"
#include "format/notes.h"
#include "tables/pipeline.h"

#include <kymo/abi.h>

typedef struct DeclarationPart {
    PartData head;
    char *name;
    char *doc;
} DeclarationPart;

typedef struct Storage {
    ColumnType type;
    const char *unit;
} Storage;

static const Storage storages[] = {
    [KYMO_CODE_BOOL_] = {COLUMN_BOOL, ""},       [KYMO_CODE_I32_] = {COLUMN_I32, ""},
    [KYMO_CODE_U32_] = {COLUMN_U32, ""},         [KYMO_CODE_I64_] = {COLUMN_I64, ""},
    [KYMO_CODE_U64_] = {COLUMN_U64, ""},         [KYMO_CODE_F64_] = {COLUMN_F64, ""},
    [KYMO_CODE_STRING_] = {COLUMN_STRING, ""},   [KYMO_CODE_ENUM_] = {COLUMN_ENUM, ""},
    [KYMO_CODE_ADDRESS_] = {COLUMN_ADDRESS, ""}, [KYMO_CODE_DURATION_] = {COLUMN_DURATION, "ns"},
    [KYMO_CODE_BYTES_] = {COLUMN_U64, "bytes"},  [KYMO_CODE_INTERNED_] = {COLUMN_STRING, ""},
};

static const Column stack_column = {"stack", COLUMN_STACK, "", "The stack that emitted it"};

enum { MAX_EVENT_TABLES = MAX_TABLES - 1000, MAX_PARTS = 4096 };

static void clear_part(void *pointer)
{
    DeclarationPart *part = pointer;
    g_free(part->name);
    g_free(part->doc);
}

static GHashTable *text_map(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

void event_catalog_init(EventCatalog *catalog, Writer *writer)
{
    *catalog =
        (EventCatalog){writer,
                       g_ptr_array_new(),
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                       text_map(g_free),
                       text_map(NULL),
                       text_map(NULL)};
}

void event_catalog_clear(EventCatalog *catalog)
{
    g_ptr_array_unref(catalog->by_id);
    g_hash_table_unref(catalog->drafts);
    g_hash_table_unref(catalog->by_signature);
    g_hash_table_unref(catalog->names);
    g_hash_table_unref(catalog->kinds);
}

/* Returns a name that differs from all in `taken` in more than letter case, as SQL needs. */
static const char *claim_name(GHashTable *taken, const char *wanted)
{
    g_autofree char *name = g_strdup(wanted);
    for (int copy = 2; !g_hash_table_add(taken, g_ascii_strdown(name, -1)); copy++) {
        g_free(name);
        name = g_strdup_printf("%s_%d", wanted, copy);
    }
    return g_intern_string(name);
}

static const char *claim_table_name(EventCatalog *catalog, const char *declared)
{
    g_autofree char *lower = g_ascii_strdown(declared, -1);
    bool is_reserved =
        g_str_has_prefix(lower, BUILT_IN_PREFIX) || g_str_has_prefix(lower, "sqlite_");
    g_autofree char *wanted = g_strconcat(is_reserved ? "event_" : "", declared, NULL);
    const char *name = claim_name(catalog->names, wanted);
    if (is_reserved)
        note_warning(catalog->writer,
                     "the event %s has a reserved prefix, so its table is %s; rename it", declared,
                     name);
    else if (!g_str_equal(name, declared))
        note_warning(catalog->writer,
                     "the event %s has two different declarations, and the later one's table is "
                     "%s; rebuild with one header, or rename one",
                     declared, name);
    return name;
}

static void add_field(EventType *type, Column *column, const DeclarationPart *part,
                      GHashTable *names)
{
    uint32_t code = part->head.code < G_N_ELEMENTS(storages) ? part->head.code : KYMO_CODE_U64_;
    *column = (Column){claim_name(names, part->name), storages[code].type, storages[code].unit,
                       g_intern_string(part->doc)};
    type->string_fields |= (uint64_t)(code == KYMO_CODE_STRING_) << type->field_count;
    type->interned_fields |= (uint64_t)(code == KYMO_CODE_INTERNED_) << type->field_count;
    type->field_count++;
}

static void add_state(Column *column, const DeclarationPart *part)
{
    EnumState *states = g_renew(EnumState, (void *)column->states, column->state_count + 1);
    states[column->state_count++] =
        (EnumState){g_intern_string(part->name), g_intern_string(part->doc)};
    column->states = states;
}

/* The table is never freed, since the writer outlives every source. */
static EventType *declare(EventCatalog *catalog, const DeclarationPart *parts, size_t count)
{
    bool has_stack = parts[0].head.code & KYMO_FLAG_STACK_;
    g_autoptr(GHashTable) names = text_map(NULL);
    Column columns[MAX_COLUMNS];
    size_t column_count = 0;
    for (; column_count < EVENT_FIRST_FIELD; column_count++) {
        columns[column_count] = event_columns[column_count];
        claim_name(names, columns[column_count].name);
    }
    if (has_stack)
        claim_name(names, stack_column.name);
    EventType *type = g_new0(EventType, 1);
    for (const DeclarationPart *part = parts; part < parts + count; part++) {
        if (part->head.part == PART_FIELD && type->field_count < KYMO_MAX_FIELDS_)
            add_field(type, &columns[column_count++], part, names);
        else if (part->head.part == PART_STATE && type->field_count)
            add_state(&columns[column_count - 1], part);
    }
    if (has_stack)
        columns[column_count++] = stack_column;
    Table *table = g_new(Table, 1);
    *table = (Table){claim_table_name(catalog, parts[0].name), g_intern_string(parts[0].doc),
                     g_memdup2(columns, column_count * sizeof *columns), column_count};
    Writer *writer = catalog->writer;
    type->rows = writer_table(writer, table);
    g_hash_table_add(catalog->kinds, g_ascii_strdown(parts[1].name, -1));
    writer_add_row(writer,
                   &declarations_table, [DECLARATION_EVENT] = writer_string(writer, table->name),
                   [DECLARATION_KIND] = writer_string(writer, parts[1].name),
                   [DECLARATION_KIND_DOC] = writer_string(writer, parts[1].doc));
    return type;
}

/* Declarations that differ only in their docs are the same event. */
static char *signature_of(const DeclarationPart *parts, size_t count)
{
    GString *signature = g_string_new(NULL);
    for (const DeclarationPart *part = parts; part < parts + count; part++)
        g_string_append_printf(signature, "%u %u %s\n", part->head.part, part->head.code,
                               part->name);
    return g_string_free(signature, false);
}

static void set_id(EventCatalog *catalog, uint64_t id, EventType *type)
{
    if (id >= catalog->by_id->len)
        g_ptr_array_set_size(catalog->by_id, (gint)id + 1);
    catalog->by_id->pdata[id] = type;
}

void event_catalog_add_built_ins(EventCatalog *catalog)
{
    static const Table *const tables[] = {
        [EVENT_ID_COMPONENT] = &components_table,
        [EVENT_ID_TRANSFER] = &transfers_table,
        [EVENT_ID_COMMAND] = &commands_table,
        [EVENT_ID_SYNC_POINT] = &sync_points_table,
        [EVENT_ID_COMPONENT_THREAD] = &component_threads_table,
        [EVENT_ID_COMPONENT_VALUE] = &component_values_table,
    };
    for (size_t id = 1; id < G_N_ELEMENTS(tables) && !event_catalog_find(catalog, id); id++) {
        const Table *table = tables[id];
        EventType *type = g_new(EventType, 1);
        *type = (EventType){writer_table(catalog->writer, table),
                            .field_count = table->column_count - EVENT_FIRST_FIELD};
        for (size_t i = 0; i < type->field_count; i++)
            type->string_fields |=
                (uint64_t)(table->columns[EVENT_FIRST_FIELD + i].type == COLUMN_STRING) << i;
        g_hash_table_insert(catalog->by_signature, g_strdup(table->name), type);
        set_id(catalog, id, type);
    }
}

static void finish_draft(EventCatalog *catalog, uint64_t id, const GArray *draft)
{
    const DeclarationPart *parts = (const void *)draft->data;
    if (draft->len < 2 || parts[0].head.part != PART_EVENT || parts[1].head.part != PART_KIND)
        return;
    g_autofree char *signature = signature_of(parts, draft->len);
    EventType *type = g_hash_table_lookup(catalog->by_signature, signature);
    if (!type && g_hash_table_size(catalog->by_signature) < MAX_EVENT_TABLES) {
        type = declare(catalog, parts, draft->len);
        g_hash_table_insert(catalog->by_signature, g_steal_pointer(&signature), type);
    }
    set_id(catalog, id, type);
}

void event_catalog_take(EventCatalog *catalog, uint64_t id, const char *name, Cursor data)
{
    PartData head;
    cursor_copy(&data, &head, sizeof head);
    const char *doc = cursor_string(&data);
    if (data.failed || id >= MAX_EVENT_IDS)
        return;
    void *key = GSIZE_TO_POINTER(id);
    GArray *draft = g_hash_table_lookup(catalog->drafts, key);
    if (!draft) {
        draft = g_array_new(false, false, sizeof(DeclarationPart));
        g_array_set_clear_func(draft, clear_part);
        g_hash_table_insert(catalog->drafts, key, draft);
    }
    if (head.part == PART_END) {
        finish_draft(catalog, id, draft);
        g_hash_table_remove(catalog->drafts, key);
    } else if (draft->len < MAX_PARTS) {
        g_array_append_vals(draft, &(DeclarationPart){head, g_strdup(name), g_strdup(doc)}, 1);
    }
}

void event_catalog_check_kinds(const EventCatalog *catalog, const char *list)
{
    for (KindItem item; kind_list_next(&list, &item);) {
        g_autofree char *name = g_ascii_strdown(item.name, (gssize)item.length);
        if (g_hash_table_contains(catalog->kinds, name) || kind_is_built_in(name) ||
            kind_item_is(&item, "all") || kind_item_is(&item, "none"))
            continue;
        g_autofree char **kinds = (char **)g_hash_table_get_keys_as_array(catalog->kinds, NULL);
        g_autofree char *known = g_strjoinv(", ", kinds);
        note_warning(catalog->writer, "the program has no kind of event named '%s'; %s%s", name,
                     *known ? "its kinds are: " : "declare it with kymo.h, and link with libkymo",
                     known);
    }
}
