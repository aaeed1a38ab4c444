/* Installs handlers with the bare system call. */
#include "runtime/system/interruption.h"

#include "base/system_call.h"

enum { KERNEL_SA_RESTORER = 0x04000000 };

bool install_raw_handler(int number, SignalHandler *handler)
{
    RawAction action = {
        handler, SA_SIGINFO | SA_ONSTACK | SA_RESTART | (signal_restorer ? KERNEL_SA_RESTORER : 0),
        signal_restorer, UINT64_MAX};
    return system_call(SYS_rt_sigaction, number, &action, NULL, sizeof action.mask) == 0;
}

bool read_raw_handler(int number, SignalHandler **handler)
{
    RawAction action = {0};
    long result = system_call(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask);
    *handler = action.handler;
    return result == 0;
}
