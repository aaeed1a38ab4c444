/* What a signal handler needs that depends on the architecture. Async-signal-safe. */
#pragma once

#include "unwind/registers.h"

#include <signal.h>
#include <ucontext.h>

typedef void SignalHandler(int number, siginfo_t *info, void *context);

/* What rt_sigaction takes. */
typedef struct RawAction {
    SignalHandler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} RawAction;

void interruption_registers(const ucontext_t *context, Registers *registers);

/* Calls a function on the stack whose top is given. */
void call_on_stack(void *first, void *second, void (*function)(void *, void *), void *top);

/* Where a handler returns to, or NULL if the kernel sees to that. */
extern void (*const signal_restorer)(void);

/* Undoes what the kernel leaves of the program's processor state that would fault the runtime. */
void interruption_begin(void);

/* Returns the calling thread's register, or `usual` if it may not be asked for. */
uintptr_t read_thread_register(uintptr_t usual);

uintptr_t interruption_sp(const ucontext_t *context);

typedef struct InterruptedCall {
    uintptr_t pc; /* after the instruction */
    uint64_t arguments[6];
    long result;
} InterruptedCall;

/* Whether the signal came on the way out of a system call whose arguments are still known. */
bool interruption_call(const ucontext_t *context, InterruptedCall *call);

/* Returns the number of the system call that the signal came on the way out of; IN_KERNEL if only
 * its number is unknown; or IN_PROGRAM if there is no sign of one. */
int interruption_call_number(const ucontext_t *context);

typedef enum FaultSign { NO_FAULT, FAULT_PERHAPS, FAULT } FaultSign;

/* Whether the signal came on the way out of a page fault. */
FaultSign interruption_fault_sign(const ucontext_t *context);

void interruption_set_result(ucontext_t *context, long result);

/* What the kernel gave a handler. */
typedef struct SignalFrame {
    int number;
    siginfo_t *info;
    ucontext_t *context;
    void *restorer;
} SignalFrame;

/* Whether a handler with this CFA was called by the kernel itself. */
static inline bool signal_frame_is_at(const void *cfa, const siginfo_t *info, const void *context)
{
#if defined(__x86_64__)
    (void)info;
    return cfa == context;
#else
    return cfa == (const void *)info && context == (const void *)(info + 1);
#endif
}

/* Copies a frame that ends at `top` to the stack that was interrupted, and enters a handler there
 * as the kernel would have. */
_Noreturn void signal_frame_move_and_run(const SignalFrame *frame, uintptr_t top,
                                         SignalHandler *handler);

/* These two go past the C library, which refuses the signals that it keeps for itself. */

/* Installs a handler with SA_ONSTACK and SA_RESTART, during which every signal is blocked. NULL is
 * the default action. */
bool install_raw_handler(int number, SignalHandler *handler);

/* The handler may be SIG_IGN, or NULL for the default action. */
bool read_raw_handler(int number, SignalHandler **handler);
