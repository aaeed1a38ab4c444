/* Reads the static probes (USDT) that a binary describes in .note.stapsdt. */
#pragma once

#include "channel/trace/plan.h"
#include "symbols/files/binary.h"

typedef struct ProbeNote {
    uint64_t site;
    char *provider;
    char *name;
    Probe probe;
    uint32_t unreadable; /* a bit for each argument that is in a place which kymo cannot read */
} ProbeNote;

/* Returns an array of ProbeNote. */
GArray *probe_notes_read(const Binary *binary);
