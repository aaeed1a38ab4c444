/* Finds the version, takes its offsets, and checks them against what the image says of itself. */
#include "languages/python/interpreter.h"

#include <string.h>

enum { FIRST_SELF_TELLING = 13, MOST_OFFSET = 1 << 20 };

/* How _PyRuntime begins, from 3.13 on. */
typedef struct OffsetsHeader {
    char cookie[8];
    uint64_t version;
    uint64_t is_free_threaded;
} OffsetsHeader;

static bool has(const ExportReader *exports, const char *name)
{
    return exports->find(exports->context, name).size;
}

static uint64_t word_at(const ExportReader *exports, uint64_t address)
{
    uint64_t word;
    return exports->read(exports->context, address, &word, sizeof word) ? word : UINT64_MAX;
}

/* Gives PY_VERSION_HEX. Before 3.11 only the functions that each version added can tell it. */
static uint64_t version_of(const ExportReader *exports)
{
    PythonRange version = exports->find(exports->context, "Py_Version");
    if (version.size)
        return word_at(exports, version.start);
    if (has(exports, "Py_NewRef"))
        return 0x030a00f0;
    return has(exports, "PyThreadState_GetFrame") ? 0x030900f0 : 0;
}

static bool take_offsets(const ExportReader *exports, const PythonLayout *layout,
                         Interpreter *interpreter)
{
    for (size_t i = 0; i < PYTHON_FIELD_COUNT; i++) {
        PythonOffset field = layout->fields[i];
        uint64_t value =
            field.told_at ? word_at(exports, interpreter->runtime + field.told_at) : field.value;
        if (value > MOST_OFFSET)
            return false;
        interpreter->at[i] = (uint32_t)value;
    }
    /* A build with other structs, as for tracing references, has a code object of another size. */
    uint64_t code_bytes = word_at(exports, interpreter->code_type + interpreter->at[PY_TYPE_BYTES]);
    return code_bytes == interpreter->at[PY_CODE_BYTES] &&
           code_bytes == layout->fields[PY_CODE_BYTES].value;
}

InterpreterKind interpreter_identify(const ExportReader *exports, Interpreter *interpreter)
{
    *interpreter =
        (Interpreter){.loop = exports->find(exports->context, "_PyEval_EvalFrameDefault")};
    if (!interpreter->loop.size)
        interpreter->loop = exports->find(exports->context, "PyEval_EvalFrameEx");
    if (!interpreter->loop.size)
        return NO_INTERPRETER;
    interpreter->runtime = exports->find(exports->context, "_PyRuntime").start;
    interpreter->code_type = exports->find(exports->context, "PyCode_Type").start;
    uint64_t version = version_of(exports);
    interpreter->minor = version >> 24 == 3 ? (int)(version >> 16 & 0xff) : 0;
    /* The structs still change in alphas and betas. */
    bool is_settled = (version & 0xf0) >= 0xc0;
    if (!interpreter->runtime || !interpreter->code_type || !is_settled)
        return UNKNOWN_INTERPRETER;
    OffsetsHeader header = {0};
    if (interpreter->minor >= FIRST_SELF_TELLING &&
        (!exports->read(exports->context, interpreter->runtime, &header, sizeof header) ||
         memcmp(header.cookie, "xdebugpy", sizeof header.cookie) != 0 || header.version != version))
        return UNKNOWN_INTERPRETER;
    interpreter->is_free_threaded = header.is_free_threaded;
    for (const PythonLayout *layout = python_layouts; layout->minor; layout++)
        if (layout->minor == interpreter->minor &&
            layout->is_free_threaded == interpreter->is_free_threaded)
            return take_offsets(exports, layout, interpreter) ? KNOWN_INTERPRETER
                                                              : UNKNOWN_INTERPRETER;
    return UNKNOWN_INTERPRETER;
}

Interpreter interpreter_at(const Interpreter *interpreter, uint64_t bias)
{
    Interpreter moved = *interpreter;
    moved.runtime += bias;
    moved.code_type += bias;
    moved.loop.start += bias;
    moved.image.start += bias;
    return moved;
}
