/* Reports Python's collections, from a function in gc.callbacks.
 *
 * That list exists only once the interpreter has started. An audit hook is the one way to be called then, so it
 * adds the function at the first import or run of code. */
#include "languages/python/runtime/python.h"
#include "runtime/gc/gc_report.h"

enum { TAKES_TUPLE = 1 };

typedef struct PyObject PyObject;

/* PyMethodDef */
typedef struct PythonMethod {
    const char *name;
    PyObject *(*function)(PyObject *self, PyObject *arguments);
    int flags;
    const char *doc;
} PythonMethod;

/* All but the first are in the stable ABI. */
/* clang-format off */
#define EACH_FUNCTION(X)                                                       \
    X(int, PySys_AddAuditHook, int (*)(const char *, PyObject *, void *), void *) \
    X(int, Py_IsInitialized, void)                                             \
    X(PyObject *, PyImport_GetModuleDict, void)                                \
    X(PyObject *, PyImport_ImportModule, const char *)                         \
    X(PyObject *, PyObject_GetAttrString, PyObject *, const char *)            \
    X(PyObject *, PyCFunction_NewEx, PythonMethod *, PyObject *, PyObject *)   \
    X(int, PyList_Append, PyObject *, PyObject *)                              \
    X(PyObject *, PyTuple_GetItem, PyObject *, long)                           \
    X(PyObject *, PyDict_GetItemString, PyObject *, const char *)              \
    X(int, PyDict_DelItemString, PyObject *, const char *)                     \
    X(int, PyUnicode_CompareWithASCIIString, PyObject *, const char *)         \
    X(long, PyLong_AsLong, PyObject *)                                         \
    X(PyObject *, Py_BuildValue, const char *, ...)                            \
    X(void, Py_DecRef, PyObject *)                                             \
    X(void, PyErr_Clear, void)
/* clang-format on */

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
#define FIND(result, name, ...)                              \
    api.name = (result(*)(__VA_ARGS__))python_export(#name); \
    has_all = has_all && api.name;
// NOLINTEND(bugprone-macro-parentheses)

static struct {
    EACH_FUNCTION(DECLARE)
} api;

static bool is_installed;

static PyObject *report(PyObject *self, PyObject *arguments)
{
    (void)self;
    PyObject *facts = api.PyTuple_GetItem(arguments, 1);
    if (!facts)
        return NULL;
    PyObject *generation = api.PyDict_GetItemString(facts, "generation");
    static const char *const causes[] = {"generation 0", "generation 1", "generation 2"};
    unsigned long number = generation ? (unsigned long)api.PyLong_AsLong(generation) : ~0UL;
    /* The program can call it too. */
    api.PyErr_Clear();
    if (number >= sizeof causes / sizeof *causes)
        return api.Py_BuildValue("");
    GcRecord record = {.heap_bytes = GC_UNKNOWN, (int32_t)number};
    if (api.PyUnicode_CompareWithASCIIString(api.PyTuple_GetItem(arguments, 0), "start") == 0)
        gc_report_begin(record, "CPython", causes[number]);
    else
        gc_report_end(record);
    return api.Py_BuildValue("");
}

/* The list belongs to the interpreter, so the module need not stay imported. */
static void install(void)
{
    static PythonMethod method = {"kymo", report, TAKES_TUPLE};
    bool was_imported = api.PyDict_GetItemString(api.PyImport_GetModuleDict(), "gc");
    PyObject *module = api.PyImport_ImportModule("gc");
    PyObject *callbacks = module ? api.PyObject_GetAttrString(module, "callbacks") : NULL;
    PyObject *function = callbacks ? api.PyCFunction_NewEx(&method, NULL, NULL) : NULL;
    if (function)
        api.PyList_Append(callbacks, function);
    if (module && !was_imported)
        api.PyDict_DelItemString(api.PyImport_GetModuleDict(), "gc");
    api.Py_DecRef(function);
    api.Py_DecRef(callbacks);
    api.Py_DecRef(module);
    api.PyErr_Clear();
}

static int audit(const char *event, PyObject *arguments, void *context)
{
    (void)arguments, (void)context;
    if (!__atomic_load_n(&is_installed, __ATOMIC_RELAXED) && api.Py_IsInitialized() &&
        (strcmp(event, "import") == 0 || strcmp(event, "exec") == 0) &&
        !__atomic_exchange_n(&is_installed, true, __ATOMIC_RELAXED))
        install();
    return 0;
}

void python_gc_begin(void)
{
    if (!runtime_wants(RECORD_GC_BEGIN))
        return;
    bool has_all = true;
    EACH_FUNCTION(FIND)
    /* Before 3.12, the child of a fork makes its GIL again. */
    if (!has_all || api.Py_IsInitialized())
        return;
    is_installed = false;
    api.PySys_AddAuditHook(audit, NULL);
}
