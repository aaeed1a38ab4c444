/* The tables that identify source files, and those in which --archive keeps source and code. */
#pragma once

#include "tables/schema.h"

/* Listings show this many lines on each side of one that was hit, so the archive keeps them. */
enum { SOURCE_CONTEXT_LINES = 3 };

enum { SOURCE_PATH, SOURCE_FINGERPRINT, SOURCE_IS_NEWER };
extern const Table sources_table;

enum { SOURCE_LINE_PATH, SOURCE_LINE_NUMBER, SOURCE_LINE_TEXT };
extern const Table source_lines_table;

enum {
    CODE_ROW_IMAGE,
    CODE_ROW_START,
    CODE_ROW_ADDRESS,
    CODE_ROW_SIZE,
    CODE_ROW_TEXT,
    CODE_ROW_FUNCTION,
    CODE_ROW_FILE,
    CODE_ROW_LINE,
    CODE_ROW_OUTER_FUNCTION,
    CODE_ROW_OUTER_FILE,
    CODE_ROW_OUTER_LINE,
};
extern const Table code_table;
