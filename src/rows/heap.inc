#ifdef ROWS_OPTION_FIELDS
bool omits_cpu;
#endif
#ifdef ROWS_RECORD_OPTION_DECLS
#endif
#ifdef ROWS_RECORD_OPTIONS
#endif
#ifdef ROWS_SOURCE_DECLS
#include "record/runtime_link.h"
#endif
#ifdef ROWS_SOURCES
&runtime_link_source,
#endif
#ifdef ROWS_METRIC_DECLS
#endif
#ifdef ROWS_METRICS
#endif
#ifdef ROWS_DERIVED_DECLS
#endif
#ifdef ROWS_DERIVED
#endif
#ifdef ROWS_VIEW_DECLS
#endif
#ifdef ROWS_VIEWS
#endif
#ifdef ROWS_SUMMARY_DECLS
#endif
#ifdef ROWS_SUMMARY
#endif
