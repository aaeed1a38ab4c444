/* Pauses for garbage collection, and their phases. */
#pragma once

#include "analysis/facts/facts.h"

/* A pause has a collector, a title and perhaps a cause. A phase has only its name. */
enum {
    PAUSED_COLLECTOR,
    PAUSED_CAUSE,
    PAUSED_PHASE,
    PAUSED_TITLE,
    PAUSED_TIME,
    PAUSED_IS_PAUSE,
    PAUSED_LABELS
};

enum {
    PAUSED_TOTAL,
    PAUSED_LENGTH,
    PAUSED_COUNT, /* of the pauses that finished a collection, or of phases */
    PAUSED_RECLAIMED,
    PAUSED_ROWS,
    PAUSED_RUN,
    PAUSED_VALUES,
};

extern const FactKind gc_facts;
