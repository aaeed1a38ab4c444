/* The name `zone`: the innermost zone that a row's thread was in at the row's time. */
#pragma once

#include "query/filter/term.h"

#define ZONE_TERM_NAME "zone"

bool program_has_zones(const Program *program);

/* Only where program_has_zones. */
Term *term_compile_zone(Program *program, const Expr *expr);
