#ifdef ROWS_OPTION_FIELDS
bool keeps_archive;
#endif
#ifdef ROWS_RECORD_OPTION_DECLS
#endif
#ifdef ROWS_RECORD_OPTIONS
{"archive", 0, NULL, "Keep the source and code that were hit, to read them on another machine", parse_flag, &settings.keeps_archive},
#endif
#ifdef ROWS_SOURCE_DECLS
#endif
#ifdef ROWS_SOURCES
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
