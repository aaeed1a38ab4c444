/* The bodies of the records that carry a program's own events.
 *
 * RECORD_EVENT has the event's id as a word, then a word for each field, then the text of each
 * string field with its NUL. The other kinds have a NoteRecord. */
#pragma once

#include <stdint.h>

#define CUT_MARK "[cut]"

enum {
    MAX_EVENT_TEXT_BYTES = 1024,  /* of one string, before it is cut */
    MAX_EVENT_TEXTS_BYTES = 7168, /* the strings of one event share this equally */
    MAX_EVENT_IDS = 1 << 24,
};

/* The ids of the events that need no declaration, since the recorder has their tables. */
enum {
    EVENT_ID_COMPONENT = 1,
    EVENT_ID_TRANSFER,
    EVENT_ID_COMMAND,
    EVENT_ID_SYNC_POINT,
    EVENT_ID_COMPONENT_THREAD,
    EVENT_ID_COMPONENT_VALUE,
    LAST_BUILT_IN_EVENT_ID = EVENT_ID_COMPONENT_VALUE,
};

/* Text follows, with its NUL, and then any data. */
typedef struct NoteRecord {
    uint64_t number;
} NoteRecord;

/* An event is declared by one RECORD_EVENT_PART for each part, in this order. The number is the
 * event's id, the text is the part's name, and the data is a PartData and then its doc. */
typedef enum EventPart { PART_EVENT, PART_KIND, PART_FIELD, PART_STATE, PART_END } EventPart;

typedef struct PartData {
    uint32_t part;
    uint32_t code; /* the flags of an event, or the type of a field */
} PartData;

/* The number of a RECORD_REQUEST, whose sender waits for the answer. */
typedef enum Request {
    REQUEST_ANSWER,
    REQUEST_FLUSH,
    REQUEST_PAUSE,
    REQUEST_RESUME,
    REQUEST_DUMP
} Request;

typedef struct UsageData {
    uint64_t user_ns;
    uint64_t system_ns;
    uint64_t peak_bytes;
    uint64_t faults;
    uint64_t switches;
} UsageData;
