/* What a compiled program shares with libkymo. Private to kymo.h.
 *
 * Programs outlive releases, so no number or member here may change or move. A new member goes at
 * the end, with a flag that says it is there. */
#ifndef KYMO_ABI_H
#define KYMO_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    KYMO_CODE_BOOL_ = 0,
    KYMO_CODE_I32_ = 1,
    KYMO_CODE_U32_ = 2,
    KYMO_CODE_I64_ = 3,
    KYMO_CODE_U64_ = 4,
    KYMO_CODE_F64_ = 5,
    KYMO_CODE_STRING_ = 6,
    KYMO_CODE_ENUM_ = 7,
    KYMO_CODE_ADDRESS_ = 8,
    KYMO_CODE_DURATION_ = 9,
    KYMO_CODE_BYTES_ = 10,
    KYMO_CODE_INTERNED_ = 11
};

enum {
    KYMO_CALL_MARK_ = 1,
    KYMO_CALL_ZONE_BEGIN_ = 2,
    KYMO_CALL_ZONE_END_ = 3,
    KYMO_CALL_COUNTER_ = 4,
    KYMO_CALL_INTERN_ = 5,
    KYMO_CALL_LABEL_ = 6,
    KYMO_CALL_SWITCH_ = 7,
    KYMO_CALL_PAUSE_ = 8,
    KYMO_CALL_FLUSH_ = 9,
    KYMO_CALL_RESOURCES_ = 10,
    KYMO_CALL_REGISTER_CODE_ = 11,
    KYMO_CALL_RETIRE_CODE_ = 12,
    KYMO_CALL_DUMP_ = 13,
    KYMO_CALL_GC_BEGIN_ = 20,
    KYMO_CALL_GC_PHASE_ = 21,
    KYMO_CALL_GC_END_ = 22
};

enum { KYMO_CALL_OPEN_COMPONENT_ = 30, KYMO_CALL_REPORT_ = 31 };

/* The number of a KYMO_CALL_REPORT_. */
enum {
    KYMO_REPORT_CLOSE_ = 1,
    KYMO_REPORT_PHASE_ = 2,
    KYMO_REPORT_COMMAND_RECEIVED_ = 3,
    KYMO_REPORT_COMMAND_SENT_ = 4,
    KYMO_REPORT_SYNC_ = 5,
    KYMO_REPORT_THREAD_ = 6,
    KYMO_REPORT_VALUE_ = 7,
    KYMO_REPORT_FRAME_REQUESTED_ = 16,
    KYMO_REPORT_FRAME_RECEIVED_ = 17,
    KYMO_REPORT_FRAME_SENT_ = 18,
    KYMO_REPORT_FRAME_PASSED_ = 19,
    KYMO_REPORT_FRAME_DROPPED_ = 20,
    KYMO_REPORT_BUFFER_REQUESTED_ = 24,
    KYMO_REPORT_BUFFER_RECEIVED_ = 25,
    KYMO_REPORT_BUFFER_SENT_ = 26,
    KYMO_REPORT_BUFFER_PASSED_ = 27
};

typedef struct KymoReport {
    struct KymoComponent *component;
    uint64_t first;
    uint64_t second;
    const char *text;
    const char *other_text;
} KymoReport;

enum { KYMO_FLAG_STACK_ = 1, KYMO_MAX_FIELDS_ = 32 };

/* A kind, or a state of an enum. */
typedef struct KymoName {
    const char *name;
    const char *doc;
} KymoName;

typedef struct KymoType {
    uint32_t code;
    uint32_t state_count;
    const KymoName *states;
} KymoType;

typedef struct KymoField {
    const KymoType *type;
    const char *name;
    const char *doc;
} KymoField;

/* Each source file has its own. The library sets the first three members, and keeps no pointer to
 * it, so its code may be unloaded at any time. */
typedef struct KymoEvent {
    const char *gate; /* the event is sent while this byte is not 0 */
    void (*send)(struct KymoEvent *event, const uint64_t *values);
    uint32_t id;
    uint32_t flags;
    uint32_t field_count;
    const KymoField *fields;
    const KymoName *kind;
    const char *name;
    const char *doc;
} KymoEvent;

typedef struct KymoCollection {
    const char *cause;
    int64_t heap_bytes;
    int32_t generation;
} KymoCollection;

#pragma GCC visibility push(default)
extern int kymo_abi_is_on;
void kymo_abi_declare(KymoEvent *event);
void kymo_abi_send_first(KymoEvent *event, const uint64_t *values);
const void *kymo_abi_call(int call, const char *text, const void *data, uint64_t number);
void kymo_abi_name_thread(const char *name);
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
