/* The runtime's half of kymo.h. Private to its files, which are named event_*.c. */
#pragma once

#include "channel/beacon.h"
#include "channel/event_records.h"
#include "runtime/runtime.h"

#include <kymo.h>

struct KymoString {
    uint64_t hash; /* stands for the text in records */
    struct KymoString *next;
    char text[];
};

typedef struct EventLink {
    Beacon *beacon; /* NULL if events are printed */
    int beacon_id;
    const char *kinds;
    bool is_paused; /* only where they are printed */
} EventLink;

extern RUNTIME_HIDDEN EventLink event_link;

/* The right to write to one of the thread's rings. */
typedef struct Turn {
    Sender *sender;
    bool is_nested; /* the thread was already inside the runtime, as in a signal handler */
    uint64_t signal_mask;
} Turn;

/* Returns false, and counts a loss, if the thread has no ring. Otherwise, call turn_end. */
bool turn_begin(Turn *turn);
void turn_end(const Turn *turn);

/* Sends a NoteRecord. `text` may be NULL. Returns its ticks, or 0 if it was not sent. */
uint64_t send_note(RecordKind kind, uint64_t number, const char *text, const void *data,
                   size_t data_bytes);

/* The same, within a turn. */
uint64_t put_note(Sender *sender, RecordKind kind, uint64_t number, const char *text,
                  const void *data, size_t data_bytes);

/* Returns once the recorder has carried it out, or is gone. */
void send_request(Request request);

/* Puts it in the recording, and where no `kymo record` will show it, on standard error. */
void send_warning(const char *message);

/* Between these two calls, the runtime's hooks see nothing of the thread, and errno is kept. */
typedef struct Hiding {
    int saved_errno;
    bool was_inside;
} Hiding;

Hiding hiding_begin(void);
void hiding_end(Hiding hiding);

/* As malloc, for memory that is not the program's. */
void *allocate_hidden(size_t size);

/* Copies at most `limit` bytes of text and a NUL, marking a cut. Returns the end of the copy. */
char *put_text(char *out, const char *text, size_t limit);

uint64_t hash_text(uint64_t seed, const char *text);

/* The values of KymoEvent.send. */
void send_numbers(KymoEvent *event, const uint64_t *values);
void send_anything(KymoEvent *event, const uint64_t *values);
void print_event(KymoEvent *event, const uint64_t *values);

/* Prints what send_note would send. */
void print_note(RecordKind kind, uint64_t number, const char *text, const void *data);

/* Returns the byte that says whether a kind is on. It lasts as long as the process. */
char *kind_gate(const char *name);

UsageData usage_so_far(void);

KymoComponent *component_open(const char *name, const char *type, const char *domains);
void component_report(uint64_t what, const KymoReport *report);

void event_declare(KymoEvent *event);
const void *event_call(int call, const char *text, const void *data, uint64_t number);
