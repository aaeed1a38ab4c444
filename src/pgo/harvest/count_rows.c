/* Adds up one unit's cells, and writes its rows. */
#include "pgo/harvest/count_rows.h"

#include "base/search.h"
#include "pgo/area/count_area.h"
#include "symbols/demangle.h"

#include <inttypes.h>

enum { MAX_VALUES_KEPT = 2 * VALUE_SLOTS };

typedef struct SeenValue {
    uint64_t value;
    uint64_t count;
} SeenValue;

/* What does not add up cell by cell. */
typedef struct SiteTally {
    uint64_t least_trips;
    uint64_t most_trips;
    GArray *values; /* of SeenValue, perhaps with repeats; or NULL */
} SiteTally;

struct UnitTally {
    CountPlan *plan;
    uint64_t *cells;
    uint64_t *sums;
    SiteTally *sites;
};

UnitTally *unit_tally_new(CountPlan *plan)
{
    UnitTally tally = {plan, g_new0(uint64_t, plan->head.cell_count),
                       g_new0(uint64_t, plan->head.sum_count), g_new0(SiteTally, plan->sites->len)};
    return g_memdup2(&tally, sizeof tally);
}

void unit_tally_free(UnitTally *tally)
{
    for (guint i = 0; i < tally->plan->sites->len; i++)
        g_clear_pointer(&tally->sites[i].values, g_array_unref);
    plan_free(tally->plan);
    g_free(tally->cells);
    g_free(tally->sums);
    g_free(tally->sites);
    g_free(tally);
}

/* Returns NULL unless the site has cells of its own, and they are in range. */
static const void *cells_of(const CountPlan *plan, const PlanSite *site, const uint64_t *cells)
{
    size_t bytes = site->reading == READ_LOOP ? sizeof(LoopCells) : sizeof(ValueTable);
    bool fits = site->total + bytes / sizeof *cells <= plan->head.cell_count;
    return site->reading >= READ_LOOP && fits ? cells + site->total : NULL;
}

static void add_loop(SiteTally *tally, const LoopCells *loop)
{
    const uint64_t candidates[] = {loop->least_trips, loop->open_trips};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        if (candidates[i] && (!tally->least_trips || candidates[i] < tally->least_trips))
            tally->least_trips = candidates[i];
    tally->most_trips = MAX(tally->most_trips, loop->most_trips);
}

static void add_table(SiteTally *tally, const ValueTable *table)
{
    for (size_t i = 0; i < VALUE_SLOTS; i++) {
        if (table->weights[i] <= table->inherited[i])
            continue;
        if (!tally->values)
            tally->values = g_array_new(false, false, sizeof(SeenValue));
        SeenValue seen = {table->values[i], table->weights[i] - table->inherited[i]};
        g_array_append_val(tally->values, seen);
    }
}

void unit_tally_add(UnitTally *tally, const uint64_t *cells)
{
    const CountPlan *plan = tally->plan;
    for (uint32_t i = 0; i < plan->head.cell_count; i++)
        tally->cells[i] += cells[i];
    for (guint i = 0; i < plan->sites->len; i++) {
        const PlanSite *site = &g_array_index(plan->sites, PlanSite, i);
        const void *own = cells_of(plan, site, cells);
        if (own && site->reading == READ_LOOP)
            add_loop(&tally->sites[i], own);
        else if (own)
            add_table(&tally->sites[i], own);
    }
}

static uint64_t *slot_of(const UnitTally *tally, Quantity quantity)
{
    uint32_t index = quantity & ~QUANTITY_IS_SUM;
    if (quantity & QUANTITY_IS_SUM)
        return index < tally->plan->head.sum_count ? &tally->sums[index] : NULL;
    return index < tally->plan->head.cell_count ? &tally->cells[index] : NULL;
}

/* A difference of gcc's counters is negative where threads have raced. */
static uint64_t count_of(const UnitTally *tally, Quantity quantity)
{
    const uint64_t *slot = slot_of(tally, quantity);
    return slot && (int64_t)*slot > 0 ? *slot : 0;
}

typedef struct RowMaker {
    const UnitTally *tally;
    Writer *writer;
    TargetNamer *namer;
    TableWriter *counts;
    uint32_t *string_ids; /* by the offset of a text of the plan; 0 until it is needed */
    uint32_t function;    /* whose columns the row has */
    uint64_t row[COUNT_COLUMN_COUNT];
} RowMaker;

static uint64_t string_of(const RowMaker *maker, uint32_t text)
{
    const CountPlan *plan = maker->tally->plan;
    uint32_t *id = &maker->string_ids[MIN(text, plan->text->len)];
    if (!*id)
        *id = writer_string(maker->writer, plan_text_at(plan, text));
    return *id;
}

/* Returns false if the function is to have no rows. */
static bool begin_row(RowMaker *maker, uint32_t index, uint32_t file, uint32_t line)
{
    const CountPlan *plan = maker->tally->plan;
    if (index >= plan->functions->len)
        return false;
    const PlanFunction *function = &g_array_index(plan->functions, PlanFunction, index);
    if (function->is_optional && !count_of(maker->tally, function->is_present))
        return false;
    if (index != maker->function) {
        g_autofree char *name = demangle(plan_text_at(plan, function->mangled));
        maker->row[COUNT_FUNCTION] = writer_string(maker->writer, name);
        maker->row[COUNT_MANGLED] = string_of(maker, function->mangled);
        maker->row[COUNT_UNIT] = string_of(maker, plan->head.unit);
        maker->row[COUNT_CHECKSUM] =
            (uint64_t)function->checksum_high << 32 | function->checksum_low;
        maker->row[COUNT_PHASE] = plan->head.phase;
        maker->function = index;
    }
    maker->row[COUNT_FILE] = string_of(maker, file);
    maker->row[COUNT_LINE] = line;
    return true;
}

static void put_count(RowMaker *maker, uint64_t label_id, uint64_t count, uint64_t target_id)
{
    maker->row[COUNT_OUTCOME] = label_id;
    maker->row[COUNT_TARGET] = target_id;
    maker->row[COUNT_COUNT] = count;
    table_writer_append(maker->counts, maker->row);
}

static void put_outcome(RowMaker *maker, const char *label, uint64_t count, const char *target)
{
    uint64_t label_id = writer_string(maker->writer, label);
    put_count(maker, label_id, count, writer_string(maker->writer, target));
}

static void put_outcomes(RowMaker *maker, const PlanSite *site)
{
    const CountPlan *plan = maker->tally->plan;
    uint64_t total = maker->row[COUNT_TOTAL] = count_of(maker->tally, site->total);
    uint64_t end = MIN((uint64_t)site->first_outcome + site->outcome_count, plan->outcomes->len);
    for (uint64_t i = site->first_outcome; i < end; i++) {
        const PlanOutcome *outcome = &g_array_index(plan->outcomes, PlanOutcome, i);
        uint64_t count = count_of(maker->tally, outcome->count);
        if (count || site->reading == READ_OUTCOMES)
            put_count(maker, string_of(maker, outcome->label), count, 0);
    }
    if (!total && site->reading == READ_SEEN_OUTCOMES)
        put_outcome(maker, NULL, 0, NULL);
}

static void put_loop(RowMaker *maker, const LoopCells *sums, const SiteTally *tally)
{
    /* A forked child may make the first trip of an entry that its parent counted. */
    uint64_t entries = maker->row[COUNT_TOTAL] = MAX(sums->entries, sums->entries_with_trips);
    put_outcome(maker, OUTCOME_NO_TRIP, entries - sums->entries_with_trips, NULL);
    put_outcome(maker, OUTCOME_WITH_TRIPS, sums->entries_with_trips, NULL);
    put_outcome(maker, OUTCOME_ITERATIONS, sums->iterations, NULL);
    put_outcome(maker, OUTCOME_LEAST_TRIPS, tally->least_trips, NULL);
    put_outcome(maker, OUTCOME_MOST_TRIPS, tally->most_trips, NULL);
}

static int compare_counts(const void *left, const void *right)
{
    return compare_u64(((const SeenValue *)right)->count, ((const SeenValue *)left)->count);
}

static void keep_commonest(GArray *values)
{
    g_array_sort(values, compare_leading_key);
    SeenValue *all = (SeenValue *)(void *)values->data;
    guint kept = 1;
    for (guint i = 1; i < values->len; i++) {
        if (all[i].value == all[kept - 1].value)
            all[kept - 1].count += all[i].count;
        else
            all[kept++] = all[i];
    }
    g_array_sort(g_array_set_size(values, kept), compare_counts);
    g_array_set_size(values, MIN(kept, MAX_VALUES_KEPT));
}

static void put_value(RowMaker *maker, SiteReading reading, SeenValue seen)
{
    if (reading != READ_TARGET_TABLE) {
        char label[24];
        g_snprintf(label, sizeof label, reading == READ_SIGNED_TABLE ? "%" PRId64 : "%" PRIu64,
                   seen.value);
        put_outcome(maker, label, seen.count, NULL);
        return;
    }
    g_autofree char *target = target_namer_name(maker->namer, seen.value);
    g_autofree char *name = demangle(target);
    put_outcome(maker, g_str_equal(name, OUTCOME_OTHER) ? OUTCOME_OTHER "()" : name, seen.count,
                target);
}

static void put_table(RowMaker *maker, SiteReading reading, const ValueTable *sums, GArray *values)
{
    uint64_t left = 0;
    for (size_t i = 0; i < VALUE_SLOTS; i++)
        left += sums->weights[i];
    maker->row[COUNT_TOTAL] = left;
    if (values)
        keep_commonest(values);
    for (guint i = 0; values && i < values->len; i++) {
        put_value(maker, reading, g_array_index(values, SeenValue, i));
        left -= MIN(left, g_array_index(values, SeenValue, i).count);
    }
    if (left || !values)
        put_outcome(maker, left ? OUTCOME_OTHER : NULL, left, NULL);
}

static void put_site(RowMaker *maker, const PlanSite *site, const SiteTally *tally)
{
    if (!begin_row(maker, site->function, site->file, site->line))
        return;
    maker->row[COUNT_COLUMN] = site->column;
    maker->row[COUNT_SITE] = site->number;
    maker->row[COUNT_KIND] = site->kind;
    maker->row[COUNT_DETAIL] = string_of(maker, site->detail);
    const void *sums = cells_of(maker->tally->plan, site, maker->tally->cells);
    if (site->reading < READ_LOOP)
        put_outcomes(maker, site);
    else if (sums && site->reading == READ_LOOP)
        put_loop(maker, sums, tally);
    else if (sums)
        put_table(maker, site->reading, sums, tally->values);
}

static void put_lines(RowMaker *maker)
{
    const CountPlan *plan = maker->tally->plan;
    const PlanLine *lines = (const PlanLine *)(void *)plan->lines->data;
    maker->row[LINE_COUNT_IS_EXACT] = plan->head.has_exact_lines != 0;
    TableWriter *table = writer_table(maker->writer, &line_counts_table);
    uint64_t most = 0;
    for (guint i = 0; i < plan->lines->len; i++) {
        most = MAX(most, count_of(maker->tally, lines[i].count));
        if (i + 1 < plan->lines->len &&
            !memcmp(&lines[i], &lines[i + 1], offsetof(PlanLine, count)))
            continue;
        maker->row[COUNT_COUNT] = most;
        most = 0;
        if (begin_row(maker, lines[i].function, lines[i].file, lines[i].line))
            table_writer_append(table, maker->row);
    }
}

void unit_tally_write(UnitTally *tally, Writer *writer, TargetNamer *namer)
{
    const CountPlan *plan = tally->plan;
    for (guint i = 0; i < plan->terms->len; i++) {
        const PlanTerm *term = &g_array_index(plan->terms, PlanTerm, i);
        uint64_t *sum = slot_of(tally, term->sum);
        const uint64_t *addend = slot_of(tally, term->addend);
        if (sum && addend)
            *sum += term->is_negative ? -*addend : *addend;
    }
    g_autofree uint32_t *string_ids = g_new0(uint32_t, plan->text->len + 1);
    RowMaker maker = {tally,      writer,    namer, writer_table(writer, &counts_table),
                      string_ids, UINT32_MAX};
    for (guint i = 0; i < plan->sites->len; i++)
        put_site(&maker, &g_array_index(plan->sites, PlanSite, i), &tally->sites[i]);
    put_lines(&maker);
}
