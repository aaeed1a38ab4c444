/* Hooks on libgomp's tasks. libgomp copies a task's data when it defers the task, so the data is
 * put in an envelope that says which task it is. */
#include "runtime/openmp/openmp_gomp.h"

#include <alloca.h>

enum { FLAG_NO_GROUP = 1 << 11, FLAG_REDUCTION = 1 << 12, FLAG_DETACH = 1 << 13 };
enum { MOST_COPIED_BYTES = 512 };

typedef void GompCopier(void *to, void *from);

/* The program's data follows, at `offset`. */
typedef struct Envelope {
    /* libgomp's own use of the start of the data: it writes a detached task's event or a loop's
     * two bounds there, and reads a loop's reductions from the third word. */
    uint64_t head[3];
    size_t written_bytes; /* of `head` */
    size_t offset;
    size_t size;
    GompBody *body;
    GompCopier *copier;
    void *original;
    uint64_t key;
} Envelope;

/* The arguments that stand in for the program's. */
typedef struct Parcel {
    Envelope *envelope;
    GompCopier *copier;
    long size;
    long alignment;
} Parcel;

static void run_task(void *pointer)
{
    const Envelope *envelope = pointer;
    void *data = (char *)pointer + envelope->offset;
    uint64_t key = envelope->key;
    memcpy(data, envelope->head, envelope->written_bytes);
    omp_report_with_stack(RECORD_OMP_TASK_START, key, 0);
    envelope->body(data);
    omp_report(RECORD_OMP_TASK_END, key, 0);
}

static void copy_task(void *to, void *from)
{
    const Envelope *envelope = from;
    *(Envelope *)to = *envelope;
    void *data = (char *)to + envelope->offset;
    if (envelope->copier)
        envelope->copier(data, envelope->original);
    else
        memcpy(data, envelope->original, envelope->size);
}

/* With a copier, libgomp runs even a cancelled task, so small data goes without one. */
static bool travels_inside(const Envelope *envelope)
{
    return !envelope->copier && envelope->size <= MOST_COPIED_BYTES;
}

static Parcel measure(Envelope *envelope, long alignment)
{
    size_t unit = (size_t)alignment > _Alignof(Envelope) ? (size_t)alignment : _Alignof(Envelope);
    envelope->offset = (sizeof *envelope + unit - 1) & -unit;
    envelope->key = omp_new_key();
    return (Parcel){envelope, copy_task, (long)(envelope->offset + envelope->size), (long)unit};
}

static void pack(Parcel *parcel, void *room)
{
    uintptr_t unit = (uintptr_t)parcel->alignment;
    Envelope *packed = (Envelope *)(((uintptr_t)room + unit - 1) & -unit);
    *packed = *parcel->envelope;
    if (packed->size)
        memcpy((char *)packed + packed->offset, packed->original, packed->size);
    *parcel = (Parcel){packed, NULL, parcel->size, parcel->alignment};
}

/* A macro, since the room is in the hook's frame. */
#define WRAP(parcel, envelope, alignment)            \
    Parcel parcel = measure(&(envelope), alignment); \
    if (travels_inside(&(envelope)))                 \
    pack(&(parcel), alloca((size_t)((parcel).size + (parcel).alignment)))

/* Older compilers pass fewer arguments, and libgomp reads the last ones only by the flags. */
GOMP_HOOK(void, GOMP_task,
          (GompBody * body, void *data, GompCopier *copier, long size, long alignment,
           bool may_defer, unsigned flags, void **dependences, int priority, void *event))
{
    GOMP_FIND(GOMP_task, body);
    if (!gomp_is_traced(copy)) {
        real(body, data, copier, size, alignment, may_defer, flags, dependences, priority, event);
        return;
    }
    Envelope envelope = {.written_bytes = flags & FLAG_DETACH && data ? sizeof(void *) : 0,
                         .size = (size_t)size,
                         .body = body,
                         .copier = copier,
                         .original = data};
    WRAP(parcel, envelope, alignment);
    omp_report_with_stack(RECORD_OMP_TASK_CREATE, envelope.key, (uintptr_t)body);
    real(run_task, parcel.envelope, parcel.copier, parcel.size, parcel.alignment, may_defer, flags,
         dependences, priority, event);
}

/* The two differ only in the sign of the bounds. Unless told not to, they wait for their tasks. */
#define TASKLOOP_HOOK(name)                                                                      \
    GOMP_HOOK(void, name,                                                                        \
              (GompBody * body, void *data, GompCopier *copier, long size, long alignment,       \
               unsigned flags, unsigned long count, int priority, long start, long end,          \
               long step))                                                                       \
    {                                                                                            \
        GOMP_FIND(name, body);                                                                   \
        if (!gomp_is_traced(copy)) {                                                             \
            real(body, data, copier, size, alignment, flags, count, priority, start, end, step); \
            return;                                                                              \
        }                                                                                        \
        Envelope envelope = {.written_bytes = 2 * sizeof(long),                                  \
                             .size = (size_t)size,                                               \
                             .body = body,                                                       \
                             .copier = copier,                                                   \
                             .original = data};                                                  \
        if (flags & FLAG_REDUCTION)                                                              \
            memcpy(envelope.head, data, sizeof envelope.head);                                   \
        WRAP(parcel, envelope, alignment);                                                       \
        omp_report_with_stack(RECORD_OMP_TASKLOOP_CREATE, envelope.key, (uintptr_t)body);        \
        if (!(flags & FLAG_NO_GROUP))                                                            \
            omp_report_with_stack(RECORD_OMP_WAIT_BEGIN, OMP_WAIT_TASKGROUP, 0);                 \
        real(run_task, parcel.envelope, parcel.copier, parcel.size, parcel.alignment, flags,     \
             count, priority, start, end, step);                                                 \
        if (!(flags & FLAG_NO_GROUP))                                                            \
            omp_report(RECORD_OMP_WAIT_END, OMP_WAIT_TASKGROUP, 0);                              \
    }

TASKLOOP_HOOK(GOMP_taskloop)
TASKLOOP_HOOK(GOMP_taskloop_ull)

GOMP_VERSION(GOMP_task, "GOMP_2.0");
GOMP_VERSION(GOMP_taskloop, "GOMP_4.5");
GOMP_VERSION(GOMP_taskloop_ull, "GOMP_4.5");
