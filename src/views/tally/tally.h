/* Evaluates layouts on the facts that a query selects, in one pass over the recordings. */
#pragma once

#include "views/core/view.h"
#include "views/tally/layout.h"

typedef struct Tally Tally;

/* The layouts are of one kind of fact, and must outlive the tally. A part that is in order gets at least
 * `max_rows` rows and one more, or all for 0. */
Tally *tally_new(const Query *query, const Layout *layouts, size_t count, size_t max_rows);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* Returns the columns, the whole and the title of one of the layouts, with no rows. */
Result *tally_heading(const Tally *tally, const Layout *layout);

/* Adds the rows of that layout's parts, from `first` up to `end`. */
void tally_add_rows(Tally *tally, const Layout *layout, size_t first, size_t end, Result *result);

/* Both of those, for all of its parts. */
Result *tally_result(Tally *tally, const Layout *layout);

/* Returns the sum of a value over all facts. */
uint64_t tally_sum(const Tally *tally, int value);

/* Lays a view out for a request, and returns its rows. */
Result *view_tally(LayOut *lay_out, const ViewRequest *request);
