/* Declares the tables of exact counts. */
#include "tables/counts.h"

#include "tables/built_in.h"

static const EnumState kinds[] = {
    [SITE_INVOKE] = {"invoke", "Entries of a function"},
    [SITE_BRANCH] = {"branch", "A two-way branch"},
    [SITE_SWITCH] = {"switch", "The cases of a switch"},
    [SITE_GOTO] = {"goto", "The targets of a computed goto"},
    [SITE_LOOP] = {"loop", "The entries and trips of a loop"},
    [SITE_SHORT_CIRCUIT] = {"short_circuit", "The operand that settled an && or ||"},
    [SITE_CALL] = {"call", "How often a call was entered, and returned"},
    [SITE_ICALL] = {"icall", "The commonest targets of an indirect call"},
    [SITE_VALUE] = {"value", "The commonest divisors, sizes or loaded integers"},
    [SITE_FP] = {"fp", "How often an operand of a multiply was 0.0 or 1.0"},
    [SITE_STRIDE] = {"stride", "The commonest steps between a load's addresses, in bytes"},
    [SITE_EDGE] = {"edge", "The edges that leave a block of the control-flow graph"},
};

static const EnumState phases[] = {
    [PHASE_CLANG_FRONT_END] = {"clang_front_end", "On clang's IR, before any optimization"},
    [PHASE_GCC_ARCS] = {"gcc_arcs", "By gcc's arc counters, after its early optimizations"},
};

#define SHARED_COLUMNS                                                                      \
    [COUNT_FUNCTION] = {"function", COLUMN_STRING, "", "Readable name of the function"},    \
    [COUNT_MANGLED] = {"mangled", COLUMN_STRING, "", "Its linker name"},                    \
    [COUNT_UNIT] = {"unit", COLUMN_STRING, "", "The source file that was compiled"},        \
    [COUNT_CHECKSUM] = {"checksum", COLUMN_U64, "", "Of the function's structure"},         \
    [COUNT_PHASE] = {"phase", COLUMN_ENUM, "", "Where it was counted", WITH_COUNT(phases)}, \
    [COUNT_FILE] = {"file", COLUMN_STRING, "", "Source file"},                              \
    [COUNT_LINE] = {"line", COLUMN_U32, "", "Line in that file, or 0"},                     \
    [COUNT_COUNT] = {"count", COLUMN_U64, "", "How many times"}

static const Column count_columns[] = {
    SHARED_COLUMNS,
    [COUNT_COLUMN] = {"column", COLUMN_U32, "", "Column in that line, or 0"},
    [COUNT_SITE] = {"site", COLUMN_U32, "", "Number of the site in its function"},
    [COUNT_KIND] = {"kind", COLUMN_ENUM, "", "What the site counts", WITH_COUNT(kinds)},
    [COUNT_DETAIL] = {"detail", COLUMN_STRING, "", "The callee, operator, block or sort of value"},
    [COUNT_TOTAL] = {"total", COLUMN_U64, "", "How often the site ran; the same in all its rows"},
    [COUNT_OUTCOME] = {"outcome", COLUMN_STRING, "", "What was counted"},
    [COUNT_TARGET] = {"target", COLUMN_STRING, "", "Linker name of an indirect call's target"},
};
const Table counts_table = {"kymo_counts", "Exact counts, with a row for each outcome of a site",
                            WITH_COUNT(count_columns)};

static const Column line_columns[] = {
    SHARED_COLUMNS,
    [LINE_COUNT_IS_EXACT] = {"is_exact", COLUMN_BOOL, "",
                             "If not, the count assumes that each call before the line returned"},
};
const Table line_counts_table = {"kymo_line_counts", "How often each line of each function ran",
                                 WITH_COUNT(line_columns)};

const char *site_kind_name(SiteKind kind)
{
    return column_state_name(&count_columns[COUNT_KIND], kind);
}

const TableSet counts_table_set = {TABLES(&counts_table, &line_counts_table)};
