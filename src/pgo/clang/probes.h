/* Puts counting code into one function. The graph stays as it was surveyed until probes_finish. */
#pragma once

#include "pgo/clang/sites.h"
#include "pgo/plan/count_plan.h"

/* The function that gives the calling thread's cells for the unit. */
#define CELLS_FUNCTION "kymo.cells"

typedef struct Probes {
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMValueRef access_tag; /* tells the optimizer that cells are no memory of the program's */
    CountPlan *plan;
    bool counts_all;

    const Survey *survey;
    LLVMValueRef cells; /* the call of CELLS_FUNCTION at the entry */
    Quantity entries;
    Quantity **edges;     /* by block and successor; NO_QUANTITY where it is not counted */
    Quantity *goto_cells; /* by block: the first of an indirect branch's, a row for each goto */
    GHashTable *returns;  /* by call: 1 plus the cell that counts its returns */
    uint32_t site_count;
} Probes;

#define NO_QUANTITY UINT32_MAX

/* Begins the function in the plan, and counts its entries. */
void probes_begin(Probes *probes, const Survey *survey);

/* Adds the code for edges, which changes the graph. */
void probes_finish(Probes *probes);

/* New code goes before an instruction, or at the first place in a block that can take it. */
void probes_go_before(Probes *probes, LLVMValueRef instruction);
void probes_go_to_start(Probes *probes, LLVMBasicBlockRef block);

/* Adds `amount`, an integer of any width, to a new cell; NULL adds 1. */
Quantity probes_add(Probes *probes, LLVMValueRef amount);

/* Calls a function of the counting library with a cell's address, and an integer or a pointer. */
void probes_call(Probes *probes, const char *function, Quantity cell, LLVMValueRef argument,
                 bool is_signed);

/* Returns the count of an edge, which is counted from then on. */
Quantity probes_edge(Probes *probes, FlowEdge edge);

/* Returns the sum of an array of FlowEdge. */
Quantity probes_edges(Probes *probes, const GArray *edges);

/* Returns the first of the cells of one goto, a predecessor of the block: one for each target. */
Quantity probes_goto_row(Probes *probes, int block, guint row);

/* Adds a site to the plan, at the place in the source of a function or an instruction. */
void probes_add_site(Probes *probes, SiteKind kind, uint32_t number, const char *detail,
                     LLVMValueRef place, SiteReading reading, Quantity total);

/* These add the sites that span several blocks, numbered from `site_count` on. */
void count_loops(Probes *probes);
void count_short_circuits(Probes *probes);

/* Lists the instructions that stand for the source. Call it before any are added. */
GArray *list_source_steps(const Flow *flow);

/* Gives each line of those steps its count. Call it once all sites are counted. */
void count_lines(Probes *probes, const GArray *steps);
