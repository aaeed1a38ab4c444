/* An exporter writes the answer to a query in another tool's format. */
#pragma once

#include "query/query.h"

#include <stdio.h>

typedef struct Exporter {
    const char *name;
    const char *doc;
    /* The caller checks the stream for write errors. */
    bool (*write)(const Query *query, FILE *out, GError **error);
} Exporter;

/* To add a format, write its file and list it here and in exporter.c. */
extern const Exporter all_exporters[];
extern const size_t exporter_count;

bool export_folded(const Query *query, FILE *out, GError **error);

/* "root;...;leaf OLD NEW", with the mean of each side's recordings, as flamegraph.pl reads. */
bool export_folded_difference(const Query *old, const Query *new, FILE *out, GError **error);

const Exporter *exporter_find(const char *name, GError **error);
