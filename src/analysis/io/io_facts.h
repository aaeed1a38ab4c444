/* I/O calls, and how much of the I/O they cover. */
#pragma once

#include "analysis/facts/facts.h"

enum {
    CALLED_FILE,
    CALLED_FILE_SYSTEM,
    CALLED_CALL,
    CALLED_SITE,
    CALLED_ERROR, /* the texts end here */
    CALLED_FD,
    CALLED_OPENING, /* different in each recording; or 0 */
    CALLED_UP_TO,   /* the power of two that its bytes do not exceed, or 0 if it moved none */
    CALLED_HAS_FAILED,
    CALLED_LABELS,
};

enum {
    CALLED_TIME,
    CALLED_READ_BYTES,
    CALLED_WRITE_BYTES,
    CALLED_COUNT,
    CALLED_ERRORS,
    CALLED_TRANSFERS, /* the calls that moved bytes */
    CALLED_ROWS,
    CALLED_VALUES,
};

extern const FactKind io_facts;

/* The bytes read and written in a whole recording. */
typedef struct IoCoverage {
    uint64_t traced_bytes;
    uint64_t counted_bytes; /* by the kernel */
    bool has_gap;           /* much of it went through calls that are not traced */
} IoCoverage;

IoCoverage io_coverage_of(Recording *recording);
