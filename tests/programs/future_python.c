/* Looks like an interpreter of version 3.99.
 * Build: gcc -O2 -g -rdynamic future_python.c   Run: ./future_python */
#include "case.h"

#include <pthread.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[4096] = "xdebugpy";
char PyCode_Type[512] = "?";

NOINLINE void _PyEval_EvalFrameDefault(void)
{
    static pthread_cond_t condition;
    pthread_cond_init(&condition, NULL);
    BURN_MS(200);
}
// NOLINTEND(bugprone-reserved-identifier)

int main(void)
{
    _PyEval_EvalFrameDefault();
    puts("ok");
    return 0;
}
