/* The tables that a database or dataset has in place of a recording's own dictionaries. */
#pragma once

#include "export/core/catalog.h"
#include "export/warehouse/warehouse.h"

/* `is_used` has a byte for each stack of the catalog, or fewer: whether a row refers to it. */
void pour_stacks(Catalog *catalog, const GByteArray *is_used, Sink *sink);

void pour_identity(const Warehouse *warehouse, Recording *recording, Sink *sink);
