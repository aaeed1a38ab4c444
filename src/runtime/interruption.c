/* Installs handlers with the bare system call. */
#include "runtime/interruption.h"

#include "base/system_call.h"

enum { KERNEL_SA_RESTORER = 0x04000000 };

typedef struct KernelAction {
    SignalHandler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} KernelAction;

void install_raw_handler(int number, SignalHandler *handler)
{
    KernelAction action = {
        handler, SA_SIGINFO | SA_ONSTACK | SA_RESTART | (signal_restorer ? KERNEL_SA_RESTORER : 0),
        signal_restorer, UINT64_MAX};
    system_call(SYS_rt_sigaction, number, &action, NULL, sizeof action.mask);
}

SignalHandler *current_raw_handler(int number)
{
    KernelAction action = {0};
    system_call(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask);
    return (void *)action.handler == (void *)SIG_IGN ? NULL : action.handler;
}
