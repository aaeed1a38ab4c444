/* A plan says what the cells of one compiled unit mean. `kymo cc` puts it in the object file, and
 * whoever reads the cells follows it, whichever compiler made them. */
#pragma once

#include "tables/counts.h"

/* A count: the index of a cell, or that of a sum with QUANTITY_IS_SUM. */
typedef uint32_t Quantity;
#define QUANTITY_IS_SUM 0x80000000U

typedef enum SiteReading {
    READ_OUTCOMES,
    READ_SEEN_OUTCOMES, /* as there may be thousands, those that never came are left out */
    READ_LOOP,          /* from here on, the site has cells of the like-named type */
    READ_SIGNED_TABLE,
    READ_UNSIGNED_TABLE,
    READ_TARGET_TABLE,
} SiteReading;

/* Every member of these is 32 bits wide. Text is an offset that plan_text gave. */
typedef struct PlanHead {
    uint32_t unit;
    uint32_t phase;
    uint32_t has_exact_lines;
    uint32_t cell_count;
    uint32_t sum_count;
} PlanHead;

typedef struct PlanFunction {
    uint32_t mangled;
    uint32_t checksum_low;
    uint32_t checksum_high;
    uint32_t is_optional; /* the linker may have chosen another unit's copy */
    Quantity is_present;  /* if so, 0 */
} PlanFunction;

/* Terms are added up in order. */
typedef struct PlanTerm {
    Quantity sum;
    Quantity addend;
    uint32_t is_negative;
} PlanTerm;

typedef struct PlanSite {
    uint32_t function; /* an index */
    uint32_t number;
    uint32_t kind;
    uint32_t detail;
    uint32_t file;
    uint32_t line;
    uint32_t column;
    uint32_t reading;
    Quantity total; /* or the first of its cells */
    uint32_t first_outcome;
    uint32_t outcome_count;
} PlanSite;

typedef struct PlanOutcome {
    uint32_t label;
    Quantity count;
} PlanOutcome;

/* A line ran as often as the greatest of its entries says. Those of one line are adjacent. */
typedef struct PlanLine {
    uint32_t function;
    uint32_t file;
    uint32_t line;
    Quantity count;
} PlanLine;

typedef struct CountPlan {
    PlanHead head;
    GArray *functions;
    GArray *terms;
    GArray *sites;
    GArray *outcomes;
    GArray *lines;
    GArray *text; /* of char */
    GHashTable *text_offsets;
} CountPlan;

CountPlan *plan_new(const char *unit, CountPhase phase, bool has_exact_lines);
void plan_free(CountPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CountPlan, plan_free)

uint32_t plan_text(CountPlan *plan, const char *text);

/* Returns "" for an offset that is out of range. */
const char *plan_text_at(const CountPlan *plan, uint32_t offset);

/* Returns the first of the new cells. */
Quantity plan_add_cells(CountPlan *plan, size_t count);

/* Returns a sum that is 0 until it has terms. */
Quantity plan_add_sum(CountPlan *plan);
void plan_add_term(CountPlan *plan, Quantity sum, Quantity addend, bool is_negative);

/* Sites and lines belong to the last function, and outcomes to the last site. */
PlanFunction *plan_add_function(CountPlan *plan, const char *mangled, uint64_t checksum);
void plan_add_site(CountPlan *plan, PlanSite site);
void plan_add_outcome(CountPlan *plan, const char *label, Quantity count);
void plan_add_line(CountPlan *plan, const char *file, uint32_t line, Quantity count);

/* Sorts the lines, and compresses the whole. */
GBytes *plan_encode(CountPlan *plan);

/* Returns NULL if the bytes are malformed. Indexes in the plan are not checked. */
CountPlan *plan_decode(const void *bytes, size_t size);
