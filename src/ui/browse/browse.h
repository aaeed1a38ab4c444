/* The terminal browser. See docs/browse.md. */
#pragma once

#include "ui/render.h"
#include "views/core/view.h"

typedef struct BrowseRequest {
    ViewRequest view; /* its query is where browsing starts, and its filter always applies */
    /* Writes a file whole or not at all. */
    bool (*save)(const char *path, OutputFormat format, const Result *result,
                 const GPtrArray *recordings, GError **error);
    /* The first answer is in, and the terminal is about to be taken. */
    void (*ready)(const GPtrArray *recordings);
} BrowseRequest;

/* Fails unless there is a terminal to browse on. */
bool browse_check(GError **error);

/* Returns when the user quits. */
bool browse(const BrowseRequest *request, GError **error);
