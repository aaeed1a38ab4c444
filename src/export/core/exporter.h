/* An exporter writes the answer to a query in another tool's format. */
#pragma once

#include "query/query.h"

#include <stdio.h>

/* What a format makes of --metric, and so what the query's metric is. */
typedef enum MetricUse {
    HOLDS_ONE_METRIC,  /* the one that was named, or else the default */
    HOLDS_ALL_METRICS, /* the one that was named, or else NULL */
    HOLDS_NO_METRIC,   /* NULL; naming one is misuse */
} MetricUse;

typedef struct Exporter {
    const char *name;
    const char *doc;
    /* The caller checks the stream for write errors. */
    bool (*write)(const Query *query, FILE *out, GError **error);
    MetricUse metric_use;
    bool is_binary; /* it is not written to a terminal */
    /* In place of `write`, for a database or dataset that takes more recordings later.
     * `tables` has the full names of those that are wanted, or is NULL for all. */
    bool (*add)(const Query *query, const GPtrArray *tables, const char *path, GError **error);
    bool writes_rows; /* --table may stand for the metric that counts each row of that table */
} Exporter;

/* To add a format, write its file and list it here and in exporter.c. */
extern const Exporter all_exporters[];
extern const size_t exporter_count;

bool export_folded(const Query *query, FILE *out, GError **error);
bool export_svg(const Query *query, FILE *out, GError **error);
bool export_pprof(const Query *query, FILE *out, GError **error);
bool export_chrome(const Query *query, FILE *out, GError **error);
bool export_firefox(const Query *query, FILE *out, GError **error);
bool export_speedscope(const Query *query, FILE *out, GError **error);
bool export_callgrind(const Query *query, FILE *out, GError **error);
bool export_csv(const Query *query, FILE *out, GError **error);
bool export_sqlite(const Query *query, const GPtrArray *tables, const char *path, GError **error);
bool export_parquet(const Query *query, const GPtrArray *tables, const char *path, GError **error);

/* "root;...;leaf OLD NEW", with the mean of each side's recordings, as flamegraph.pl reads. */
bool export_folded_difference(const Query *old, const Query *new, FILE *out, GError **error);

const Exporter *exporter_find(const char *name, GError **error);
