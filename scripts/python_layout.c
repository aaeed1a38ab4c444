/* Prints the row of python_layouts for the CPython whose headers it is compiled with. */
#include <Python.h>

#define SINCE(minor) (PY_MINOR_VERSION >= (minor))

#include <frameobject.h>
#include <pycore_interp.h>
#include <pycore_runtime.h>
#if SINCE(11)
#include <pycore_dict.h>
#include <pycore_frame.h>
#endif
#if SINCE(14)
#include <pycore_interpframe_structs.h>
#endif

#include <stddef.h>
#include <stdio.h>

#define VALUE(name, value) printf("[" #name "] = {%zu},\n", (size_t)(value))
#define FIELD(name, type, member) VALUE(name, offsetof(type, member))

/* For what the interpreter also tells by itself, from 3.13 on. */
#if SINCE(13)
#define TOLD_VALUE(name, value, told) \
    printf("[" #name "] = {%zu, %zu},\n", (size_t)(value), offsetof(_Py_DebugOffsets, told))
#else
#define TOLD_VALUE(name, value, told) VALUE(name, value)
#endif
#define TOLD(name, type, member, told) TOLD_VALUE(name, offsetof(type, member), told)

static void print_threads(void)
{
    TOLD(PY_RUNTIME_FINALIZING, _PyRuntimeState, _finalizing, runtime_state.finalizing);
    TOLD(PY_RUNTIME_INTERPRETERS, _PyRuntimeState, interpreters.head,
         runtime_state.interpreters_head);
    VALUE(PY_RUNTIME_MAIN_AFTER, offsetof(_PyRuntimeState, interpreters.main) -
                                     offsetof(_PyRuntimeState, interpreters.head));
    TOLD(PY_INTERPRETER_NEXT, PyInterpreterState, next, interpreter_state.next);
#if SINCE(11)
    TOLD(PY_INTERPRETER_THREADS, PyInterpreterState, threads.head, interpreter_state.threads_head);
#else
    FIELD(PY_INTERPRETER_THREADS, PyInterpreterState, tstate_head);
#endif
    TOLD(PY_THREAD_NEXT, PyThreadState, next, thread_state.next);
    TOLD(PY_THREAD_ID, PyThreadState, thread_id, thread_state.thread_id);
#if SINCE(13)
    TOLD(PY_THREAD_FRAME, PyThreadState, current_frame, thread_state.current_frame);
#elif SINCE(11)
    FIELD(PY_THREAD_FRAME, PyThreadState, cframe);
    FIELD(PY_CFRAME_FRAME, _PyCFrame, current_frame);
    FIELD(PY_CFRAME_PREVIOUS, _PyCFrame, previous);
#else
    FIELD(PY_THREAD_FRAME, PyThreadState, frame);
#endif
    FIELD(PY_GIL_INTERVAL, struct _gil_runtime_state, interval);
    FIELD(PY_GIL_LOCKED, struct _gil_runtime_state, locked);
    FIELD(PY_GIL_CONDITION, struct _gil_runtime_state, cond);
}

static void print_frames(void)
{
#if SINCE(13)
    TOLD(PY_FRAME_CODE, _PyInterpreterFrame, f_executable, interpreter_frame.executable);
    TOLD(PY_FRAME_INSTRUCTION, _PyInterpreterFrame, instr_ptr, interpreter_frame.instr_ptr);
#elif SINCE(11)
    FIELD(PY_FRAME_CODE, _PyInterpreterFrame, f_code);
    FIELD(PY_FRAME_INSTRUCTION, _PyInterpreterFrame, prev_instr);
#else
    FIELD(PY_FRAME_CODE, PyFrameObject, f_code);
    FIELD(PY_FRAME_INSTRUCTION, PyFrameObject, f_lasti);
    FIELD(PY_FRAME_PREVIOUS, PyFrameObject, f_back);
    FIELD(PY_FRAME_LOCALS, PyFrameObject, f_localsplus);
#endif
#if SINCE(11)
    TOLD(PY_FRAME_PREVIOUS, _PyInterpreterFrame, previous, interpreter_frame.previous);
    TOLD(PY_FRAME_LOCALS, _PyInterpreterFrame, localsplus, interpreter_frame.localsplus);
#endif
#if SINCE(12)
    TOLD(PY_FRAME_OWNER, _PyInterpreterFrame, owner, interpreter_frame.owner);
#elif SINCE(11)
    FIELD(PY_FRAME_OWNER, _PyInterpreterFrame, is_entry);
#endif
#if SINCE(14)
    VALUE(PY_ENTRY_OWNER, FRAME_OWNED_BY_INTERPRETER);
#elif SINCE(12)
    VALUE(PY_ENTRY_OWNER, FRAME_OWNED_BY_CSTACK);
#endif
#if SINCE(14) && defined(Py_GIL_DISABLED)
    TOLD(PY_FRAME_COPY, _PyInterpreterFrame, tlbc_index, interpreter_frame.tlbc_index);
    TOLD(PY_CODE_COPIES, PyCodeObject, co_tlbc, code_object.co_tlbc);
    FIELD(PY_COPIES_ENTRIES, _PyCodeArray, entries);
#endif
}

static void print_code(void)
{
    TOLD(PY_CODE_FILE, PyCodeObject, co_filename, code_object.filename);
    TOLD(PY_CODE_FIRST_LINE, PyCodeObject, co_firstlineno, code_object.firstlineno);
#if SINCE(11)
    TOLD(PY_CODE_NAME, PyCodeObject, co_qualname, code_object.qualname);
    TOLD(PY_CODE_BYTECODE, PyCodeObject, co_code_adaptive, code_object.co_code_adaptive);
    TOLD(PY_CODE_BYTES, PyCodeObject, co_code_adaptive, code_object.co_code_adaptive);
#else
    FIELD(PY_CODE_NAME, PyCodeObject, co_name);
    VALUE(PY_CODE_BYTES, sizeof(PyCodeObject));
#endif
#if SINCE(10)
    TOLD(PY_CODE_LINES, PyCodeObject, co_linetable, code_object.linetable);
#else
    FIELD(PY_CODE_LINES, PyCodeObject, co_lnotab);
#endif
#if SINCE(12)
    FIELD(PY_CODE_VERSION, PyCodeObject, co_version);
#endif
}

static void print_objects(void)
{
    PyASCIIObject text = {0};
    text.state.kind = 1;
    unsigned state;
    memcpy(&state, &text.state, sizeof state);
    TOLD(PY_OBJECT_TYPE, PyObject, ob_type, pyobject.ob_type);
    TOLD(PY_OBJECT_SIZE, PyVarObject, ob_size, bytes_object.ob_size);
    TOLD(PY_BYTES_DATA, PyBytesObject, ob_sval, bytes_object.ob_sval);
    TOLD(PY_TEXT_LENGTH, PyASCIIObject, length, unicode_object.length);
    TOLD(PY_TEXT_STATE, PyASCIIObject, state, unicode_object.state);
    VALUE(PY_TEXT_KIND_SHIFT, __builtin_ctz(state));
    TOLD_VALUE(PY_TEXT_ASCII_DATA, sizeof(PyASCIIObject), unicode_object.asciiobject_size);
    VALUE(PY_TEXT_OTHER_DATA, sizeof(PyCompactUnicodeObject));
    TOLD(PY_TYPE_NAME, PyTypeObject, tp_name, type_object.tp_name);
    TOLD(PY_TYPE_FLAGS, PyTypeObject, tp_flags, type_object.tp_flags);
    FIELD(PY_TYPE_BYTES, PyTypeObject, tp_basicsize);
    FIELD(PY_TYPE_DICT, PyTypeObject, tp_dictoffset);
    FIELD(PY_TYPE_KEYS, PyHeapTypeObject, ht_cached_keys);
    TOLD(PY_DICT_KEYS, PyDictObject, ma_keys, dict_object.ma_keys);
    TOLD(PY_DICT_VALUES, PyDictObject, ma_values, dict_object.ma_values);
#if SINCE(11)
    FIELD(PY_KEYS_SIZE, PyDictKeysObject, dk_log2_index_bytes);
    FIELD(PY_KEYS_KIND, PyDictKeysObject, dk_kind);
    FIELD(PY_KEYS_COUNT, PyDictKeysObject, dk_nentries);
    FIELD(PY_KEYS_INDICES, PyDictKeysObject, dk_indices);
    FIELD(PY_VALUES_ITEMS, PyDictValues, values);
#else
    /* Objects/dict-common.h is not installed. Its struct has five words before the indices. */
    VALUE(PY_KEYS_SIZE, 1 * sizeof(void *));
    VALUE(PY_KEYS_COUNT, 4 * sizeof(void *));
    VALUE(PY_KEYS_INDICES, 5 * sizeof(void *));
#endif
}

int main(void)
{
#ifdef Py_GIL_DISABLED
    printf("{%d, true, {\n", PY_MINOR_VERSION);
#else
    printf("{%d, false, {\n", PY_MINOR_VERSION);
#endif
    print_threads();
    print_frames();
    print_code();
    print_objects();
    printf("}},\n");
    return 0;
}
