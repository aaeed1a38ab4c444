/* Adds the calling thread's Python frames to the stacks that the runtime walks.
 *
 * A signal can come while a frame is half built, so a handler asks the kernel about each page first. At a
 * call the frames are whole, and hold on to their code, so a hook reads them directly. */
#include "base/hash.h"
#include "languages/python/merge.h"
#include "languages/python/runtime/python.h"

enum { MOST_FINGERPRINT_FRAMES = 1 << 13 };

static const StackMemory all_memory = {.size = UINT64_MAX};
static KnownPlaces *known_places;
static __thread PythonThread this_thread;

static bool is_loaded(const LoadedPython *python)
{
    return __atomic_load_n(&python->object, __ATOMIC_ACQUIRE) &&
           (python->is_in_program || !__atomic_load_n(&python->closers, __ATOMIC_RELAXED));
}

ALWAYS_INLINE uint64_t load(uint64_t object, uint32_t offset)
{
    return __atomic_load_n((const uint64_t *)(object + offset), __ATOMIC_RELAXED);
}

/* Whether the thread state that the interpreter has for this thread is the one that runs, and stays. The
 * thread that shuts the interpreter down frees those of the others, though not their frames. */
ALWAYS_INLINE bool is_steady(const Interpreter *interpreter)
{
    uint64_t newest = load(interpreter->runtime, interpreter->at[PY_RUNTIME_INTERPRETERS]);
    return newest && !load(interpreter->runtime, interpreter->at[PY_RUNTIME_FINALIZING]) &&
           newest == load(interpreter->runtime, interpreter->at[PY_RUNTIME_INTERPRETERS] +
                                                    interpreter->at[PY_RUNTIME_MAIN_AFTER]);
}

typedef struct Fingerprint {
    uint64_t hash;  /* or 0 */
    uint64_t floor; /* in the native frame that runs the innermost frame; or 0 */
} Fingerprint;

ALWAYS_INLINE Fingerprint hash_frames(const LoadedPython *python, uint64_t frame, uint64_t floor,
                                      bool needs_stamps)
{
    const Interpreter *interpreter = &python->interpreter;
    const uint32_t *at = interpreter->at;
    uint64_t hash = __atomic_load_n(&python->freed_codes, __ATOMIC_RELAXED);
    uint64_t instruction_mask = interpreter->minor < 11 ? UINT32_MAX : UINT64_MAX;
    uint32_t entry_owner = interpreter->minor < 12 ? UINT32_MAX : at[PY_ENTRY_OWNER];
    uint64_t key = 0;
    for (size_t i = 0; frame && i < MOST_FINGERPRINT_FRAMES;
         i++, frame = load(frame, at[PY_FRAME_PREVIOUS])) {
        /* A frame that marks a call from native code may have nothing else set. */
        if (*(const uint8_t *)(frame + at[PY_FRAME_OWNER]) >= entry_owner) {
            floor = floor || !key ? floor : frame;
            continue;
        }
        uint64_t code = object_untagged(load(frame, at[PY_FRAME_CODE]));
        if (needs_stamps)
            code += python_code_stamp(&(ObjectReader){interpreter, &all_memory}, code);
        hash +=
            hash_keyed_pair(code, load(frame, at[PY_FRAME_INSTRUCTION]) & instruction_mask, &key);
    }
    return (Fingerprint){hash | 1, key ? floor : 0};
}

ALWAYS_INLINE Fingerprint take_fingerprint(const LoadedPython *python)
{
    const Interpreter *interpreter = &python->interpreter;
    if (!is_loaded(python) || !is_steady(interpreter))
        return (Fingerprint){0};
    uint64_t state = python->this_thread_state();
    uint64_t frame = state ? load(state, interpreter->at[PY_THREAD_FRAME]) : 0;
    if (!is_steady(interpreter))
        return (Fingerprint){0};
    uint64_t cframe = interpreter->minor == 11 || interpreter->minor == 12 ? frame : 0;
    frame = cframe ? load(cframe, interpreter->at[PY_CFRAME_FRAME]) : frame;
    return python->sees_frees ? hash_frames(python, frame, cframe, false)
                              : hash_frames(python, frame, cframe, true);
}

static uint64_t fingerprint(void *python)
{
    return take_fingerprint(python).hash;
}

uint32_t python_stack_of_object(RuntimeThread *thread, const void *caller)
{
    const LoadedPython *python = &loaded_python;
    bool is_for_line = code_range_has(python->interpreter.image, (uintptr_t)caller) &&
                       !runtime.settings.keeps_interpreter && stack_editors.count == 1;
    Fingerprint found = is_for_line ? take_fingerprint(python) : (Fingerprint){0};
    return found.floor > (uintptr_t)&found && found.floor < runtime_local.stack_top
               ? stack_of_line(&thread->hooks, found.floor, found.hash)
               : runtime_stack(thread);
}

static bool send(Sender *sender, RecordKind kind, const PlaceRecord *record, size_t size)
{
    void *room = sender_reserve(sender, kind, 0, size);
    if (!room)
        return false;
    memcpy(room, record, size);
    ring_commit(&sender->writer);
    return true;
}

static bool send_place(void *sender, const PlaceRecord *place, size_t size)
{
    return send(sender, RECORD_PYTHON_PLACE, place, size);
}

static bool send_thread_name(void *sender, const PlaceRecord *name, size_t size)
{
    return send(sender, RECORD_PYTHON_THREAD_NAME, name, size);
}

/* From 3.15 on the state is in a thread-local variable, for which a library may have to call malloc. */
static bool may_ask(const LoadedPython *python, const StackWalk *walk)
{
    return is_steady(&python->interpreter) &&
           (walk->is_at_call || python->is_in_program || python->interpreter.minor < 15);
}

static bool edit(void *process, StackWalk *walk)
{
    const LoadedPython *python = process;
    const Interpreter *interpreter = &python->interpreter;
    if (!is_loaded(python))
        return true;
    if (walk->stack.end == STACK_WHOLE && !stack_passes_through(&walk->stack, interpreter->image))
        return false;
    bool asks = may_ask(python, walk);
    ObjectReader reader = {interpreter, asks && walk->is_at_call ? &all_memory : walk->memory};
    uint64_t state =
        asks ? python->this_thread_state()
             : python_thread_find(&reader, &this_thread, walk->registers->value[REGISTER_SP]);
    if (!state)
        return true;
    PlaceListener listener = {known_places, 0, send_place, send_thread_name, walk->memory->context};
    PythonChain chain = python_chain_in(&walk->stack);
    python_chain_read(&reader, &listener, state, &chain);
    /* Another thread may be giving this one a new name, and freeing the old. */
    reader.memory = walk->memory;
    if (python_merge(interpreter, &chain, asks, &walk->stack))
        python_thread_note_walk(&reader, &listener, &this_thread, &chain);
    return true;
}

void python_stack_begin(void)
{
    static const FrameEditor editor = {
        .edit = edit, .fingerprint = fingerprint, .wants_depths = true};
    if (known_places) {
        memset(known_places, 0, sizeof *known_places);
        return;
    }
    known_places = runtime_map(sizeof *known_places);
    if (known_places)
        stack_add_editor(&editor, &loaded_python);
}
