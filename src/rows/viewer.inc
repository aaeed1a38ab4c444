#ifdef ROWS_VERB_DECLS
extern const Verb view_verb;
#endif
#ifdef ROWS_VERBS
&view_verb,
#endif
