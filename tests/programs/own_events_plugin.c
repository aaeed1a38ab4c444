/* A library for own_events.c. With -DOTHER, it has another idea of the event `step`. */
#ifdef OTHER
#include <kymo.h>
KYMO_KIND(net, "The network");
KYMO_EVENT(step, net, "One step", (str, where, "Where it went"));
#else
#include "own_events.h"
#endif

void plugin_step(void)
{
#ifdef OTHER
    KYMO_EMIT(step, "elsewhere");
#else
    KYMO_EMIT(step, 7, 1);
#endif
}

#ifndef OTHER
static __attribute__((destructor)) void say_goodbye(void)
{
    KYMO_EMIT(step, 7, 2);
}
#endif
