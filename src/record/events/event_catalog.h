/* Turns the declarations that programs send into tables. */
#pragma once

#include "channel/event_records.h"
#include "format/row_buffer.h"
#include "format/writer.h"

/* Its columns are event_columns, the fields, and perhaps the stack. */
typedef struct EventType {
    TableWriter *rows;
    RowBuffer *bulk;    /* once the event has proved frequent */
    uint64_t row_count; /* until then */
    size_t field_count;
    uint64_t string_fields; /* a bit for each */
    uint64_t interned_fields;
} EventType;

typedef struct EventCatalog {
    Writer *writer;
    GPtrArray *by_id;         /* of EventType, or NULL */
    GHashTable *drafts;       /* declarations under way, by id */
    GHashTable *by_signature; /* owns the types */
    GHashTable *names;        /* of the tables, in lower case */
    GHashTable *kinds;        /* likewise */
} EventCatalog;

void event_catalog_init(EventCatalog *catalog, Writer *writer);
void event_catalog_clear(EventCatalog *catalog);

/* Takes a RECORD_EVENT_PART. */
void event_catalog_take(EventCatalog *catalog, uint64_t id, const char *name, Cursor data);

/* Gives the events that have no declaration their tables, at the first call. */
void event_catalog_add_built_ins(EventCatalog *catalog);

/* Warns of each kind in the list that no program has declared. */
void event_catalog_check_kinds(const EventCatalog *catalog, const char *list);

/* Returns NULL if no such event was declared. */
static inline EventType *event_catalog_find(const EventCatalog *catalog, uint64_t id)
{
    return id < catalog->by_id->len ? catalog->by_id->pdata[id] : NULL;
}
