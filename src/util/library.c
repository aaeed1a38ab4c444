/* dlopen and dlsym. */
#include "util/library.h"

#include <dlfcn.h>
#include <string.h>

const char *library_load(const char *file, const char *const *names, void *pointers)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; library && names[i]; i++) {
        void *function = dlsym(library, names[i]);
        if (!function)
            return dlerror();
        memcpy((void **)pointers + i, &function, sizeof function);
    }
    return library ? NULL : dlerror();
}
