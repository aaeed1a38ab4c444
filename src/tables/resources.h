/* The table of what processes used, by the kernel's own accounts. */
#pragma once

#include "tables/schema.h"

typedef enum ResourceReading {
    READING_INTERVAL,
    READING_EXIT,
    READING_GONE,
    READING_REMAINDER,
} ResourceReading;

/* The columns from RESOURCE_USER on, up to RESOURCE_RESIDENT, are amounts that add up. */
enum {
    RESOURCE_TIME,
    RESOURCE_PROCESS,
    RESOURCE_READING,
    RESOURCE_ELAPSED,
    RESOURCE_USER,
    RESOURCE_SYSTEM,
    RESOURCE_MINOR_FAULTS,
    RESOURCE_MAJOR_FAULTS,
    RESOURCE_VOLUNTARY_SWITCHES,
    RESOURCE_INVOLUNTARY_SWITCHES,
    RESOURCE_BLOCKS_IN,
    RESOURCE_BLOCKS_OUT,
    RESOURCE_READ_BYTES,
    RESOURCE_WRITE_BYTES,
    RESOURCE_RESIDENT,
    RESOURCE_PEAK_RESIDENT,
    RESOURCE_THREADS,
    RESOURCE_COLUMN_COUNT,
};
extern const Table resources_table;
