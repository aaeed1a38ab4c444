/* Keeps the process's kinds, and tells the recorder of each different event once.
 * The tables take no lock, and hold no pointer into the program. */
#include "base/hash.h"
#include "channel/kind_list.h"
#include "runtime/events/events.h"
#include "runtime/process.h"
#include "runtime/segments.h"

#include <ctype.h>

enum { KIND_SLOTS = 1024, EVENT_SLOTS = 8192, MAX_PROBES = 64 };

/* An event has an id, and a kind has a gate. */
typedef struct Slot {
    uint64_t hash;
    uint32_t id;
    char gate;
    bool is_ready;
} Slot;

static Slot kinds[KIND_SLOTS];
static Slot events[EVENT_SLOTS];

uint64_t hash_text(uint64_t seed, const char *text)
{
    for (; text && *text; text++)
        seed = hash_product(seed, (uint8_t)*text);
    return hash_product(seed, 0) | 1;
}

/* Returns the hash's slot, claiming one if need be, or NULL if the table is too full. */
static Slot *find_slot(Slot *slots, size_t count, uint64_t hash)
{
    for (size_t i = 0; i < MAX_PROBES; i++) {
        Slot *slot = &slots[(hash / 2 + i) % count];
        uint64_t held = 0;
        if (__atomic_compare_exchange_n(&slot->hash, &held, hash, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            held == hash)
            return slot;
    }
    return NULL;
}

char *kind_gate(const char *name)
{
    static char overflow = true;
    uint64_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = hash_product(hash, (uint64_t)tolower((uint8_t)*at));
    Slot *slot = find_slot(kinds, KIND_SLOTS, hash | 1);
    if (!slot)
        return &overflow;
    if (!__atomic_load_n(&slot->is_ready, __ATOMIC_ACQUIRE)) {
        __atomic_store_n(&slot->gate, kind_list_selects(event_link.kinds, name), __ATOMIC_RELAXED);
        __atomic_store_n(&slot->is_ready, true, __ATOMIC_RELEASE);
    }
    return &slot->gate;
}

/* Visits an event's parts: to hash them, or if it has a sender, to send them. */
typedef struct PartWalk {
    uint64_t hash;
    Sender *sender;
    uint32_t id;
} PartWalk;

static void take_part(PartWalk *walk, EventPart part, uint32_t code, KymoName named)
{
    if (!walk->sender) {
        walk->hash =
            hash_text(hash_text(walk->hash + hash_pair(part, code), named.name), named.doc);
        return;
    }
    struct {
        PartData head;
        char doc[MAX_EVENT_TEXT_BYTES + 1];
    } data = {{part, code}};
    const char *end = put_text(data.doc, named.doc, MAX_EVENT_TEXT_BYTES);
    put_note(walk->sender, RECORD_EVENT_PART, walk->id, named.name, &data,
             (size_t)(end - (const char *)&data));
}

static void walk_parts(PartWalk *walk, const KymoEvent *event)
{
    take_part(walk, PART_EVENT, event->flags, (KymoName){event->name, event->doc});
    take_part(walk, PART_KIND, 0, *event->kind);
    for (const KymoField *field = event->fields; field < event->fields + event->field_count;
         field++) {
        take_part(walk, PART_FIELD, field->type->code, (KymoName){field->name, field->doc});
        for (size_t i = 0; i < field->type->state_count; i++)
            take_part(walk, PART_STATE, 0, field->type->states[i]);
    }
    take_part(walk, PART_END, 0, (KymoName){0});
}

/* Ids are unique in the recording, so they hold after a fork. Two threads may each get one for the
 * same event, and the recorder then gives both the same table. */
static uint32_t id_of(const KymoEvent *event)
{
    PartWalk walk = {0};
    walk_parts(&walk, event);
    Slot *slot = find_slot(events, EVENT_SLOTS, walk.hash);
    walk.id = slot ? __atomic_load_n(&slot->id, __ATOMIC_ACQUIRE) : 0;
    Turn turn;
    if (walk.id || !turn_begin(&turn))
        return walk.id;
    walk.sender = turn.sender;
    walk.id = LAST_BUILT_IN_EVENT_ID +
              __atomic_add_fetch(&event_link.beacon->last_event_id, 1, __ATOMIC_RELAXED);
    walk_parts(&walk, event);
    turn_end(&turn);
    if (slot)
        __atomic_store_n(&slot->id, walk.id, __ATOMIC_RELEASE);
    return walk.id;
}

static bool has_only_numbers(const KymoEvent *event)
{
    for (size_t i = 0; i < event->field_count; i++)
        if (event->fields[i].type->code == KYMO_CODE_STRING_ ||
            event->fields[i].type->code == KYMO_CODE_INTERNED_)
            return false;
    return !(event->flags & KYMO_FLAG_STACK_);
}

static void forget_code(void)
{
    segments_forget();
    rule_cache_clear(&runtime_process->rules);
    __atomic_fetch_add(&runtime_process->stack_epoch, 1, __ATOMIC_RELEASE);
}

void event_declare(KymoEvent *event)
{
    if (event_link.beacon) {
        event->id = id_of(event);
        /* Unless the runtime was preloaded it sees no dlclose, and this event's library may have
         * taken the place of another. */
        if (event->flags & KYMO_FLAG_STACK_)
            forget_code();
    }
    __atomic_store_n(&event->send,
                     !event_link.beacon        ? print_event
                     : has_only_numbers(event) ? send_numbers
                                               : send_anything,
                     __ATOMIC_RELEASE);
    __atomic_store_n(&event->gate, kind_gate(event->kind->name), __ATOMIC_RELEASE);
}
