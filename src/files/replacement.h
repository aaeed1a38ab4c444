/* Which file may take the place of which, and the move itself. */
#pragma once

#include "files/destination.h"

typedef enum OutputKind {
    OUTPUT_PRODUCT,   /* a page, report or export, which is made to be passed on */
    OUTPUT_RECORDING, /* which is its owner's alone */
    /* A recording of a program that is running. It cannot be made again, so where another would
     * fail, it takes a free name beside the one that was asked for. */
    OUTPUT_LIVE_RECORDING,
} OutputKind;

typedef enum Ruling {
    RULING_ALLOWED,
    RULING_TAKEN,   /* another kymo is recording to the name, or did while this one ran */
    RULING_REFUSED, /* a file would be lost */
    RULING_FAILED,  /* the system does not allow it */
} Ruling;

/* Unless these two allow it, they set `*cause`, to be freed with g_free. */
Ruling replacement_check(const Destination *destination, OutputKind kind, char **cause);

/* Checks again, and gives the draft the name. An earlier recording becomes NAME.old. */
Ruling replacement_make(const Destination *destination, OutputKind kind, int draft, char **cause);

/* Whether the path is that of a recording, or of an empty file, that no one is writing or using. */
bool replacement_may_remove(const char *path);
