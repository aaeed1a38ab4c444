/* Where each version of CPython keeps what kymo reads. The same on every 64-bit architecture. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each is an offset in bytes, unless it says otherwise. scripts/python_layout.c gives CPython's names. */
typedef enum PythonField {
    PY_RUNTIME_FINALIZING,
    PY_RUNTIME_INTERPRETERS,
    PY_RUNTIME_MAIN_AFTER, /* from the last */
    PY_INTERPRETER_NEXT,
    PY_INTERPRETER_THREADS,
    PY_THREAD_NEXT,
    PY_THREAD_ID,
    PY_THREAD_FRAME, /* in 3.11 and 3.12 it leads to a cframe */
    PY_CFRAME_FRAME,
    PY_CFRAME_PREVIOUS,
    PY_GIL_INTERVAL,
    PY_GIL_LOCKED,
    PY_GIL_CONDITION,

    PY_FRAME_CODE,
    PY_FRAME_INSTRUCTION, /* an index before 3.11, and then a pointer */
    PY_FRAME_PREVIOUS,
    PY_FRAME_LOCALS,
    PY_FRAME_OWNER, /* in 3.11, whether native code has called the frame */
    PY_ENTRY_OWNER, /* the least owner of a frame that only marks a call from native code */
    PY_FRAME_COPY,  /* without a GIL, threads run their own copies of the bytecode */
    PY_CODE_COPIES,
    PY_COPIES_ENTRIES,

    PY_CODE_FILE,
    PY_CODE_FIRST_LINE,
    PY_CODE_NAME,
    PY_CODE_BYTECODE,
    PY_CODE_BYTES, /* the size that its type gives */
    PY_CODE_LINES,
    PY_CODE_VERSION,

    PY_OBJECT_TYPE,
    PY_OBJECT_SIZE,
    PY_BYTES_DATA,
    PY_TEXT_LENGTH,
    PY_TEXT_STATE,
    PY_TEXT_KIND_SHIFT, /* in bits */
    PY_TEXT_ASCII_DATA,
    PY_TEXT_OTHER_DATA,
    PY_TYPE_NAME,
    PY_TYPE_FLAGS,
    PY_TYPE_BYTES,
    PY_TYPE_DICT,
    PY_TYPE_KEYS,
    PY_DICT_KEYS,
    PY_DICT_VALUES,
    PY_KEYS_SIZE,
    PY_KEYS_KIND,
    PY_KEYS_COUNT,
    PY_KEYS_INDICES,
    PY_VALUES_ITEMS,
    PYTHON_FIELD_COUNT,
} PythonField;

typedef struct PythonOffset {
    uint16_t value;   /* by the headers */
    uint16_t told_at; /* where in _PyRuntime the interpreter tells it, or 0 */
} PythonOffset;

typedef struct PythonLayout {
    int minor; /* of version 3 */
    bool is_free_threaded;
    PythonOffset fields[PYTHON_FIELD_COUNT];
} PythonLayout;

/* From the oldest on. It ends with a `minor` of 0. */
extern const PythonLayout python_layouts[];
