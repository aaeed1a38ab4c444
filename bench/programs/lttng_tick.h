/* LTTng's declaration of the event `tick` of tests/programs/events.c. LTTng includes it many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER peer
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng_tick.h"

#if !defined(LTTNG_TICK_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LTTNG_TICK_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(peer, tick, LTTNG_UST_TP_ARGS(uint64_t, turn, int32_t, lane),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint64_t, turn, turn)
                                                   lttng_ust_field_integer(int32_t, lane, lane)))

#endif

#include <lttng/tracepoint-event.h>
