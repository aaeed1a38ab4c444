/* Runs Python, which calls back into C.
 * Answer: the time is under run_script, script and native_work in that order, in the first thread and
 * in one that Python has not made. With LOADS, the library is loaded and unloaded while it runs. */
#include "case.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

void Py_Initialize(void);
int Py_FinalizeEx(void);
int PyRun_SimpleStringFlags(const char *source, void *flags);
void *PyEval_SaveThread(void);
void PyEval_RestoreThread(void *state);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);

#ifdef LOADS
static void *library;
#define API(name) ((__typeof__(&(name)))dlsym(library, #name))
#else
#define API(name) name
#endif

NOINLINE void native_work(void)
{
    BURN_MS(200);
}

NOINLINE void run_script(void)
{
    CHECK(API(PyRun_SimpleStringFlags)("import ctypes\n"
                                       "def script(): ctypes.CDLL(None).native_work()\n"
                                       "script()",
                                       NULL) == 0);
}

NOINLINE void *foreign_thread(void *unused)
{
    int state = API(PyGILState_Ensure)();
    run_script();
    API(PyGILState_Release)(state);
    return unused;
}

int main(void)
{
#ifdef LOADS
    CHECK((library = dlopen(LOADS, RTLD_NOW | RTLD_GLOBAL)));
#endif
    API(Py_Initialize)();
    run_script();
    void *state = API(PyEval_SaveThread)();
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, foreign_thread, NULL) == 0 &&
          pthread_join(thread, NULL) == 0);
    API(PyEval_RestoreThread)(state);
    CHECK(API(Py_FinalizeEx)() == 0);
#ifdef LOADS
    CHECK(dlclose(library) == 0);
    BURN_MS(20);
#endif
    puts("ok");
    return 0;
}
