#ifdef ROWS_VERB_DECLS
extern const Verb import_verb;
#endif
#ifdef ROWS_VERBS
&import_verb,
#endif
