/* What the page's script needs to work out a view for a selection: its layouts, and their facts. */
#pragma once

#include "page/parts.h"
#include "views/tally/layout.h"

json_t *page_describe_layout(const Layout *layout);

/* The layouts are a view's groupings, in order. Returns null if there are too many facts. */
json_t *page_pack_facts(const PageSide *side, const Layout *layouts, size_t count);
