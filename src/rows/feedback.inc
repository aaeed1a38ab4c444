#ifdef ROWS_VERB_DECLS
extern const Verb cc_verb;
#endif
#ifdef ROWS_VERBS
&cc_verb,
#endif
#ifdef ROWS_SOURCE_DECLS
#include "record/count_source.h"
#endif
#ifdef ROWS_SOURCES
&count_source,
#endif
#ifdef ROWS_VIEW_DECLS
#include "views/feedback.h"
#endif
#ifdef ROWS_VIEWS
{"feedback", "the exact counts of each site, in a program built by kymo cc", build_feedback_view, .table = &counts_table, .remedy = COUNTS_REMEDY, .options = TAKES_FUNCTION},
{"advice", "the sites whose counts suggest a change, the most costly first", build_advice_view, .table = &counts_table, .remedy = COUNTS_REMEDY, .options = TAKES_FUNCTION},
#endif
