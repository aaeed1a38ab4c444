/* libkymo: finds the recorder, loads that recorder's own runtime, and passes calls on to it.
 * It knows nothing of the channel or the file, so a program never has to be linked again. */
#include "channel/beacon.h"

#include <dlfcn.h>
#include <errno.h>
#include <kymo/abi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <unistd.h>

#define RUNTIME_NAME "libkymo-runtime.so"

int kymo_abi_is_on;

static const RuntimeCalls *calls;
static pthread_once_t has_looked = PTHREAD_ONCE_INIT;

/* Returns NULL, or why the runtime could not be loaded. */
static const char *join(const char *path, int beacon_id)
{
    /* A second C library would be loaded for it, which knows nothing of the program's threads. */
    if (!dlsym(RTLD_DEFAULT, "gnu_get_libc_version"))
        return "the program is linked with -static";
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    RuntimeJoin *function = library ? (RuntimeJoin *)dlsym(library, RUNTIME_JOIN_SYMBOL) : NULL;
    if (!function)
        return dlerror();
    calls = function(beacon_id);
    kymo_abi_is_on = calls != NULL;
    return NULL;
}

static void join_recorder(int beacon_id)
{
    Beacon *beacon = beacon_attach(beacon_id);
    if (!beacon)
        return;
    if (join(beacon->runtime_path, beacon_id))
        __atomic_fetch_add(&beacon->unreachable_programs, 1, __ATOMIC_RELAXED);
    shmdt(beacon);
}

static void record_alone(void)
{
#ifdef KYMO_LIBRARY_FOLDER
    /* An archive does not know where it has been moved to, but the program's run path does. */
    const char *path = KYMO_LIBRARY_FOLDER "/" RUNTIME_NAME;
    path = access(path, F_OK) == 0 ? path : RUNTIME_NAME;
#else
    const char *path = "$ORIGIN/" RUNTIME_NAME;
#endif
    const char *cause = join(path, -1);
    if (cause)
        fprintf(stderr, "kymo: cannot follow KYMO_OUTPUT: %s; running on unrecorded\n", cause);
}

static void look_for_recorder(void)
{
    if (getauxval(AT_SECURE))
        return;
    int saved_errno = errno;
    const char *output = getenv("KYMO_OUTPUT");
    int beacon_id = output && strcmp(output, "-") == 0 ? -1 : beacon_find();
    if (beacon_id >= 0)
        join_recorder(beacon_id);
    else if (output && *output)
        record_alone();
    errno = saved_errno;
}

/* The priority puts it before the constructors of a program that links it statically. */
static __attribute__((constructor(101))) void start(void)
{
    pthread_once(&has_looked, look_for_recorder);
}

void kymo_abi_declare(KymoEvent *event)
{
    start();
    if (calls)
        calls->declare(event);
    else
        __atomic_store_n(&event->gate, "", __ATOMIC_RELAXED);
}

/* Only for an event that is emitted before its file's constructors have run. */
void kymo_abi_send_first(KymoEvent *event, const uint64_t *values)
{
    kymo_abi_declare(event);
    if (*event->gate)
        event->send(event, values);
}

const void *kymo_abi_call(int call, const char *text, const void *data, uint64_t number)
{
    return calls ? calls->call(call, text, data, number) : NULL;
}

void kymo_abi_name_thread(const char *name)
{
    if (name)
        prctl(PR_SET_NAME, name);
}
