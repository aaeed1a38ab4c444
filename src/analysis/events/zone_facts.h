/* The program's zones. */
#pragma once

#include "analysis/facts/facts.h"

enum { ZONED_NAME, ZONED_LABELS };

/* A zone's own time may come in facts of its own, which have no other value. */
enum { ZONED_TOTAL, ZONED_SELF, ZONED_LENGTH, ZONED_COUNT, ZONED_UNFINISHED, ZONED_VALUES };

extern const FactKind zone_facts;
