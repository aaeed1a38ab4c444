/* Runs a function's CFI program, to learn where the caller's registers are at one address.
 * Allocates nothing; async-signal-safe. */
#pragma once

#include "unwind/cfi_table.h"
#include "unwind/registers.h"

typedef enum CfiPlaceKind {
    PLACE_UNCHANGED,
    PLACE_UNDEFINED,
    PLACE_AT_OFFSET,     /* in memory, at CFA + operand */
    PLACE_IS_OFFSET,     /* the value is CFA + operand */
    PLACE_IN_REGISTER,   /* in register number `operand` */
    PLACE_AT_EXPRESSION, /* in memory, where the expression at section offset `operand` says */
    PLACE_IS_EXPRESSION, /* the value is the result of that expression */
} CfiPlaceKind;

typedef struct CfiPlace {
    CfiPlaceKind kind;
    int32_t operand;
} CfiPlace;

/* The canonical frame address (CFA) is the caller's sp: a register plus an offset, or the result
 * of an expression where cfa_expression, a section offset, is not 0. */
typedef struct CfiRow {
    int64_t cfa_offset;
    uint32_t cfa_register;
    int32_t cfa_expression;
    CfiPlace places[REGISTER_COUNT];
} CfiRow;

/* Returns false if the program is malformed. */
bool cfi_row_at(const CfiFunction *function, uint64_t address, CfiRow *row);

/* Returns the expression at a section offset that a row of this table gave. */
Cursor cfi_row_expression(const CfiTable *table, int32_t offset);
