/* Follows the frames from the innermost on, and checks each before it believes it. */
#include "languages/python/frame_chain.h"

enum { CODE_UNIT_BYTES = 2, MOST_THREADS = 1 << 16, WALKS_PER_NAME = 128 };

#define SHALLOW_STACK_BYTES (1ULL << 20)

static bool has_cframes(const ObjectReader *reader)
{
    return reader->interpreter->minor == 11 || reader->interpreter->minor == 12;
}

uint64_t python_top_frame(ObjectReader *reader, uint64_t thread_state)
{
    uint64_t frame = object_field(reader, thread_state, PY_THREAD_FRAME);
    if (has_cframes(reader))
        return object_field(reader, frame, PY_CFRAME_FRAME);
    /* From 3.15 on, a thread with no frames has one that only ends the chain. */
    bool is_base = frame && reader->interpreter->minor >= 15 &&
                   !object_field(reader, frame, PY_FRAME_PREVIOUS);
    return is_base ? 0 : frame;
}

static bool is_entry_mark(ObjectReader *reader, uint64_t frame)
{
    return reader->interpreter->minor >= 12 &&
           (uint8_t)object_field(reader, frame, PY_FRAME_OWNER) >=
               reader->interpreter->at[PY_ENTRY_OWNER];
}

static uint64_t bytecode_of(ObjectReader *reader, uint64_t frame, uint64_t code)
{
    const uint32_t *at = reader->interpreter->at;
    uint32_t copy = at[PY_FRAME_COPY] ? (uint32_t)object_field(reader, frame, PY_FRAME_COPY) : 0;
    if (!copy)
        return code + at[PY_CODE_BYTECODE];
    return object_word(reader, object_field(reader, code, PY_CODE_COPIES) + at[PY_COPIES_ENTRIES] +
                                   copy * sizeof(uint64_t));
}

/* A frame that has not begun is just before its first instruction. */
static uint64_t offset_of(ObjectReader *reader, uint64_t frame, uint64_t code)
{
    int minor = reader->interpreter->minor;
    uint64_t instruction = object_field(reader, frame, PY_FRAME_INSTRUCTION);
    if (minor < 11)
        return (int32_t)instruction < 0
                   ? 0
                   : (uint32_t)instruction * (minor == 9 ? 1ULL : CODE_UNIT_BYTES);
    uint64_t end = instruction + CODE_UNIT_BYTES - bytecode_of(reader, frame, code);
    reader->has_failed |= end > object_field(reader, code, PY_OBJECT_SIZE) * CODE_UNIT_BYTES;
    return end ? end - CODE_UNIT_BYTES : 0;
}

/* Says that the frames since the last such call are run by the native frame that holds an address. */
static void close_group(PythonChain *chain, size_t *first, uint64_t address)
{
    for (; *first < chain->count; ++*first)
        chain->frames[*first].detail = (uint32_t)address;
}

/* In 3.11 a frame is flagged if native code has called it. Its cframe is then in that code's frame. */
static void leave_cframe(ObjectReader *reader, PythonChain *chain, size_t *first, uint64_t *cframe,
                         uint64_t caller)
{
    uint64_t outer = object_field(reader, *cframe, PY_CFRAME_PREVIOUS);
    reader->has_failed |= object_field(reader, outer, PY_CFRAME_FRAME) != caller;
    if (!reader->has_failed)
        close_group(chain, first, *cframe);
    *cframe = outer;
}

static void read_from(ObjectReader *reader, const PlaceListener *listener, uint64_t frame,
                      uint64_t cframe, PythonChain *chain)
{
    int minor = reader->interpreter->minor;
    size_t first = chain->count = 0;
    for (size_t steps = 0; frame && !reader->has_failed; steps++) {
        if (chain->count == chain->capacity || steps > 2 * chain->capacity) {
            close_group(chain, &first, first ? chain->frames[first - 1].detail : 0);
            chain->end = STACK_TOO_DEEP;
            return;
        }
        uint64_t caller = object_field(reader, frame, PY_FRAME_PREVIOUS);
        if (is_entry_mark(reader, frame)) {
            close_group(chain, &first, frame);
        } else {
            uint64_t code = object_untagged(object_field(reader, frame, PY_FRAME_CODE));
            uint64_t key = python_place_key(reader, listener, code, offset_of(reader, frame, code));
            reader->has_failed |= !key;
            chain->frames[chain->count++] = (RawFrame){key, 0, PYTHON_PLACE, LANGUAGE_PYTHON};
            chain->outermost = frame;
        }
        if (minor == 11 && (uint8_t)object_field(reader, frame, PY_FRAME_OWNER))
            leave_cframe(reader, chain, &first, &cframe, caller);
        first = minor < 11 && !reader->has_failed ? chain->count : first;
        frame = caller;
    }
    /* Frames that lead to no native one may be stale. */
    chain->end = reader->has_failed || first < chain->count ? STACK_CUT : STACK_WHOLE;
    chain->count = first;
}

void python_chain_read(ObjectReader *reader, const PlaceListener *listener, uint64_t thread_state,
                       PythonChain *chain)
{
    reader->has_failed = false;
    uint64_t cframe = has_cframes(reader) ? object_field(reader, thread_state, PY_THREAD_FRAME) : 0;
    read_from(reader, listener, python_top_frame(reader, thread_state), cframe, chain);
    if (chain->count || chain->end == STACK_WHOLE || !cframe)
        return;
    /* The thread points to a new cframe before that points to a frame. */
    reader->has_failed = false;
    cframe = object_field(reader, cframe, PY_CFRAME_PREVIOUS);
    read_from(reader, listener, object_field(reader, cframe, PY_CFRAME_FRAME), cframe, chain);
}

/* Returns an address in the native stack on which a thread's frames run, or 0. */
static uint64_t stack_mark(ObjectReader *reader, uint64_t thread_state)
{
    uint64_t frame = python_top_frame(reader, thread_state);
    if (!frame || has_cframes(reader))
        return frame ? object_field(reader, thread_state, PY_THREAD_FRAME) : 0;
    for (size_t i = 0; frame && i < MOST_THREADS && !is_entry_mark(reader, frame); i++)
        frame = object_field(reader, frame, PY_FRAME_PREVIOUS);
    return frame;
}

/* The C library puts a thread's pthread_t at the top of its stack, which needs no thread id and so holds in
 * any namespace. The first thread's stack is above all of those. */
static PythonThread search(ObjectReader *reader, uint64_t sp)
{
    PythonThread above = {.id = UINT64_MAX};
    PythonThread first = {0};
    size_t steps = 0;
    for (uint64_t interpreter =
             object_field(reader, reader->interpreter->runtime, PY_RUNTIME_INTERPRETERS);
         interpreter && steps++ < MOST_THREADS;
         interpreter = object_field(reader, interpreter, PY_INTERPRETER_NEXT)) {
        for (uint64_t state = object_field(reader, interpreter, PY_INTERPRETER_THREADS);
             state && steps++ < MOST_THREADS; state = object_field(reader, state, PY_THREAD_NEXT)) {
            uint64_t id = object_field(reader, state, PY_THREAD_ID);
            /* The lists begin with the newest. */
            if (id > sp &&
                (id < above.id || (id == above.id && !python_top_frame(reader, above.state))))
                above = (PythonThread){state, id};
            else if (id < sp && !above.state &&
                     (reader->interpreter->minor < 11
                          ? !object_field(reader, state, PY_THREAD_NEXT) &&
                                python_top_frame(reader, state)
                          : stack_mark(reader, state) > sp) &&
                     !first.state)
                first = (PythonThread){state, id};
        }
    }
    return above.state ? above : first;
}

uint64_t python_thread_find(ObjectReader *reader, PythonThread *thread, uint64_t sp)
{
    reader->has_failed = false;
    uint64_t newest = object_field(reader, reader->interpreter->runtime, PY_RUNTIME_INTERPRETERS);
    bool is_still_good = thread->state &&
                         (thread->id < sp || thread->id - sp < SHALLOW_STACK_BYTES) &&
                         !object_field(reader, newest, PY_INTERPRETER_NEXT) &&
                         object_field(reader, thread->state, PY_THREAD_ID) == thread->id &&
                         python_top_frame(reader, thread->state) && !reader->has_failed;
    if (is_still_good)
        return thread->state;
    PythonThread found = search(reader, sp);
    *thread = (PythonThread){found.state, found.id, thread->walk_count};
    return found.state;
}

void python_thread_note_walk(ObjectReader *reader, const PlaceListener *listener,
                             PythonThread *thread, const PythonChain *chain)
{
    if (chain->end != STACK_WHOLE || !chain->count)
        return;
    uint64_t count = ++thread->walk_count;
    if (!(count & (count - 1)) || count % WALKS_PER_NAME == 0)
        python_tell_thread_name(reader, listener, chain->outermost);
}
