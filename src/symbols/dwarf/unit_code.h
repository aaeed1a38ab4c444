/* The functions of one unit and the calls inlined in them, in a form that is small enough to keep. */
#pragma once

#include "symbols/dwarf/function_name.h"
#include "symbols/dwarf/values.h"

/* A function's code, or that of one inlined call. Those inside it follow it in the array. */
typedef struct CodeBody {
    uint32_t function;
    uint32_t end;         /* the index of the first body that is not inside it */
    uint32_t first_range; /* its last comes before the next body's first */
    uint32_t call_file;
    uint32_t call_line;
    uint16_t call_column;
    bool is_inlined;
} CodeBody;

/* The call inside a body, or NULL, that a range of addresses is in. A listing asks of each in turn. */
typedef struct CallChoice {
    const CodeBody *outer;
    const CodeBody *call;
    CodeRange holds;
} CallChoice;

enum { KEPT_CHOICES = 13 };

typedef struct UnitCode {
    DwarfUnit *unit;
    const char *path; /* or NULL */
    size_t body_count;
    CodeBody *bodies; /* with one more at the end, for its `first_range` */
    CodeRange *ranges;
    size_t function_count;
    DwarfFunction *functions;
    size_t start_count;
    struct FunctionRange *starts;
    GHashTable *own_code; /* NULL until it is needed */
    CallChoice choices[KEPT_CHOICES];
} UnitCode;

UnitCode *unit_code_new(DwarfUnit *unit);
void unit_code_free(UnitCode *code);

/* These return NULL if no function, or no call inlined directly in `outer`, covers the address. */
const CodeBody *unit_code_function_at(const UnitCode *code, uint64_t address);
const CodeBody *unit_code_call_at(UnitCode *code, const CodeBody *outer, uint64_t address);

const DwarfFunction *unit_code_function_of(UnitCode *code, const CodeBody *body);

/* Returns where an inlined function also has code of its own in this unit, or 0. */
uint64_t unit_code_own_start(UnitCode *code, const DwarfFunction *function);

/* Returns the name of the function that the source calls where this address is returned to, or NULL. */
const char *unit_code_callee(UnitCode *code, uint64_t return_address);
