/* Locks that a program builds from a mutex, a condition and a flag. Each is reported as one mutex, at the
 * address of its own, and its parts are not reported. */
#pragma once

#include <pthread.h>
#include <stddef.h>

typedef struct BuiltLock {
    const char *name;
    const void *parts; /* every mutex and condition of its own */
    size_t parts_bytes;
    const pthread_mutex_t *mutex;    /* guards the flag */
    const pthread_cond_t *condition; /* is waited for while the flag is set */
    const int *is_held;
} BuiltLock;

/* It holds until its mutex is destroyed or made again. A process can have 64. */
void built_lock_declare(BuiltLock lock);

/* The rest is for the hooks. Returns the lock that an address is a part of, or NULL. */
const BuiltLock *built_lock_around(const volatile void *address);
void built_lock_forget(const volatile void *mutex);
