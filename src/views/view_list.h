/* The list of views. Help, completion, summaries, the page and `kymo browse` are made from it. */
#pragma once

#include "views/core/view.h"

/* In the order in which they are shown. */
// clang-format off
#define EACH_VIEW(VIEW) \
    VIEW(functions_view) \
    VIEW(tree_view) \
    VIEW(callers_view) \
    VIEW(threads_view) \
    VIEW(butterfly_view) \
    VIEW(processes_view) \
    VIEW(images_view) \
    VIEW(drill_view) \
    VIEW(lines_view) \
    VIEW(instructions_view) \
    VIEW(source_view) \
    VIEW(disasm_view) \
    VIEW(timeline_view) \
    VIEW(groups_view) \
    VIEW(heap_view) \
    VIEW(states_view) \
    VIEW(waits_view) \
    VIEW(critical_view) \
    VIEW(what_if_view) \
    VIEW(findings_view) \
    VIEW(resources_view) \
    VIEW(counters_view) \
    VIEW(locks_view) \
    VIEW(io_view) \
    VIEW(events_view) \
    VIEW(zones_view) \
    VIEW(tail_view) \
    VIEW(pipeline_view) \
    VIEW(marks_view) \
    VIEW(ranks_view) \
    VIEW(openmp_view) \
    VIEW(gc_view) \
    VIEW(feedback_view) \
    VIEW(advice_view)
// clang-format on

#define DECLARE_VIEW(view) extern const View view;
EACH_VIEW(DECLARE_VIEW)

extern const View *const all_views[];
extern const size_t view_count;

const View *view_find(const char *name, GError **error);
