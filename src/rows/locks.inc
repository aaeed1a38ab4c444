#ifdef ROWS_OPTION_FIELDS
#endif
#ifdef ROWS_RECORD_OPTION_DECLS
#endif
#ifdef ROWS_RECORD_OPTIONS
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
