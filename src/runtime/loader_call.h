/* Lets the runtime call dlopen and dlsym while the program runs, for what only the loader knows. */
#pragma once

#include <stdbool.h>

typedef struct LoaderCall {
    int saved_errno;
    bool was_inside;
    void *saved_error;
} LoaderCall;

/* Between these two, the program's errno and dlerror are put aside, and the hooks record nothing. */
LoaderCall loader_call_begin(void);
void loader_call_end(LoaderCall call);
