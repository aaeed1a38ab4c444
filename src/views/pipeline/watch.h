/* Cuts a recording into windows of time, and works out each one's figures once it is whole. */
#pragma once

#include "analysis/time_series.h"
#include "views/core/result.h"

typedef struct WatchRequest {
    uint64_t interval_ns;
    size_t function_count;
    GPtrArray *series; /* they serve one watch, and must outlive it */
} WatchRequest;

enum { WATCHED_FUNCTION, WATCHED_IMAGE, WATCHED_SELF };

typedef struct WatchedValue {
    const TimeSeries *series; /* lives as long as the watch */
    double value;
} WatchedValue;

/* What is not known is NAN. */
typedef struct WatchWindow {
    uint64_t start_ns; /* since the recording began */
    uint64_t length_ns;
    double cpu_ns;
    double resident_bytes; /* the most, of all processes together */
    Result *functions;
    Result *streams;        /* as in the pipeline view */
    GPtrArray *bottlenecks; /* names */
    GArray *values;
} WatchWindow;

void watch_window_free(WatchWindow *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WatchWindow, watch_window_free)

typedef struct Watch Watch;

Watch *watch_open(const char *path, WatchRequest request, GError **error);
void watch_close(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_close)

/* Returns the next window, or NULL if the file does not hold all of it yet, or has ended. */
WatchWindow *watch_next(Watch *watch);

/* Says that the file will grow no more, complete or not. */
void watch_expect_no_more(Watch *watch);
bool watch_is_abandoned(const Watch *watch);
bool watch_has_ended(const Watch *watch);

/* Returns the command that was recorded, or the file's name. */
const char *watch_subject(Watch *watch);

/* Returns the recording's warnings so far, as strings. */
GPtrArray *watch_warnings(Watch *watch);

/* Returns the first failure of a series, which has had no figures since; or NULL. */
const GError *watch_failure(const Watch *watch);
