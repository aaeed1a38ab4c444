/* Calls the kernel directly: no errno, no cancellation point, and no library that could have
 * hooked the call. A failure is the negated error number. Async-signal-safe. */
#pragma once

#if defined(__x86_64__)
#include "base/system_call_x86_64.h"
#elif defined(__aarch64__)
#include "base/system_call_aarch64.h"
#else
#error "kymo has no system calls for this architecture"
#endif

#include <sys/syscall.h>

/* Takes a SYS_ number, and up to six integers or pointers. */
#define system_call(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...) \
    SYSTEM_CALL(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

#ifdef KYMO_RUNTIME
/* Inside the program, a call that its seccomp filter would punish is not made, and gives -EPERM.
 * The section lists every number that the runtime uses. See runtime/confinement/confinement.c. */
long permitted_system_call(long number, long a, long b, long c, long d, long e, long f);
#define SYSTEM_CALL(number, ...)                                                                 \
    ({                                                                                           \
        static const short listed __attribute__((used, retain, section("kymo_calls"))) = number; \
        permitted_system_call(number, __VA_ARGS__);                                              \
    })
#else
#define SYSTEM_CALL system_call_6
#endif
