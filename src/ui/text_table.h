/* Shows a result table as aligned text: shares first, then other numbers, then names. */
#pragma once

#include "ui/screen.h"
#include "views/core/result.h"

/* Prints the heading and the rows alone. */
void text_table_print(const Screen *screen, const Result *result);
