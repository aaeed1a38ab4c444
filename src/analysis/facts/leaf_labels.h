/* Labels a fact with the function that its stack ends in. */
#pragma once

#include "analysis/facts/fact_labels.h"
#include "query/frames/function_set.h"

/* These are the fact's first labels. The id tells apart functions of one name. */
enum { LEAF_FUNCTION, LEAF_IMAGE, LEAF_ID, LEAF_LABELS };

typedef struct LeafLabels {
    FactSink *sink;
    bool
        is_real; /* it names the real function, in no style, and not the innermost that the query shows */
    FunctionSet *functions;
    GArray *by_function; /* of LabelSet */
    IdMap by_stack;
} LeafLabels;

LeafLabels leaf_labels_new(FactSink *sink, bool is_real);
void leaf_labels_clear(LeafLabels *leaves);
void leaf_labels_put(LeafLabels *leaves, Fact *fact);
