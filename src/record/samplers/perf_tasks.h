/* Applies perf's records of mappings, names, forks and exits to the tasks of a session. */
#pragma once

#include "base/cursor.h"
#include "record/session/session.h"

#include <linux/perf_event.h>

/* `body` is the record after its header. Records of other types are ignored. */
void perf_tasks_apply(Session *session, const struct perf_event_header *record, Cursor body,
                      uint64_t time);
