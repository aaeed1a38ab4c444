/* Makes a plan of gcc's graphs. It counts only some arcs; the rest follow, as what flows into a
 * block flows out of it, and the exit leads back to the entry. */
#include "pgo/area/count_area.h"
#include "pgo/gcc/gcov_notes.h"

enum { SITE_OF_EDGES = 1, SITE_OF_CHOICE, SITE_OF_CALL, SITES_IN_BLOCK = SITE_OF_CALL };

typedef struct Solver {
    CountPlan *plan;
    const NotedFunction *function;
    const NotedArc *arcs;
    Quantity *counts;  /* by arc */
    Quantity *totals;  /* by block */
    NotedLine *firsts; /* by block: its first line and its last */
    NotedLine *lasts;
} Solver;

uint32_t noted_edge_site(uint32_t block)
{
    return block * SITES_IN_BLOCK + SITE_OF_EDGES;
}

static uint32_t node_of(uint32_t block)
{
    return block == GCOV_EXIT_BLOCK ? GCOV_ENTRY_BLOCK : block;
}

typedef struct TreeNode {
    Quantity surplus;    /* known arcs in, less known arcs out */
    uint32_t open_count; /* of its arcs that are not known */
    uint32_t open_arcs;  /* their indexes, combined by exclusive or */
} TreeNode;

static void add_known_arc(const Solver *solver, TreeNode *nodes, guint index)
{
    const NotedArc *arc = &solver->arcs[index];
    plan_add_term(solver->plan, nodes[node_of(arc->to)].surplus, solver->counts[index], false);
    plan_add_term(solver->plan, nodes[node_of(arc->from)].surplus, solver->counts[index], true);
}

static void toggle_open_arc(const Solver *solver, TreeNode *nodes, guint index, int change)
{
    const uint32_t ends[] = {solver->arcs[index].from, solver->arcs[index].to};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        nodes[node_of(ends[i])].open_count += change;
        nodes[node_of(ends[i])].open_arcs ^= index;
    }
}

/* Takes the spanning tree apart from its leaves. */
static void solve(const Solver *solver, Quantity counter)
{
    const NotedFunction *function = solver->function;
    g_autofree TreeNode *nodes = g_new0(TreeNode, function->block_count);
    for (uint32_t i = 0; i < function->block_count; i++) {
        nodes[i].surplus = plan_add_sum(solver->plan);
        solver->totals[i] = plan_add_sum(solver->plan);
    }
    for (guint i = 0; i < function->arcs->len; i++) {
        solver->counts[i] = solver->arcs[i].is_counted ? counter++ : plan_add_sum(solver->plan);
        if (solver->arcs[i].is_counted)
            add_known_arc(solver, nodes, i);
        else
            toggle_open_arc(solver, nodes, i, 1);
    }
    for (uint32_t start = 0; start < function->block_count; start++) {
        for (uint32_t leaf = start; nodes[leaf].open_count == 1;) {
            guint index = nodes[leaf].open_arcs;
            bool is_inward = node_of(solver->arcs[index].to) == leaf;
            plan_add_term(solver->plan, solver->counts[index], nodes[leaf].surplus, is_inward);
            toggle_open_arc(solver, nodes, index, -1);
            add_known_arc(solver, nodes, index);
            leaf = node_of(is_inward ? solver->arcs[index].from : solver->arcs[index].to);
        }
    }
    for (guint i = 0; i < function->arcs->len; i++)
        plan_add_term(solver->plan, solver->totals[solver->arcs[i].from], solver->counts[i], false);
}

static void add_site(const Solver *solver, uint32_t block, uint32_t slot, SiteKind kind)
{
    const NotedFunction *function = solver->function;
    NotedLine place = solver->lasts[block].line ? solver->lasts[block]
                                                : (NotedLine){0, function->line, function->file};
    g_autofree char *detail = g_strdup_printf("block %u", block);
    plan_add_site(solver->plan, (PlanSite){0, block * SITES_IN_BLOCK + slot, kind,
                                           plan_text(solver->plan, kind == SITE_EDGE ? detail : ""),
                                           plan_text(solver->plan, place.file), place.line, 0,
                                           READ_OUTCOMES, solver->totals[block]});
}

/* gcc keeps no values of cases, so an arc is named by where it leads. */
static void add_arcs(const Solver *solver, guint first, guint end, bool names_lines)
{
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = first; i < end; i++) {
        uint32_t to = solver->arcs[i].to;
        uint32_t line = names_lines ? solver->firsts[to].line : 0;
        char *label = g_strdup_printf(line ? "line %u" : "block %u", line ? line : to);
        if (g_hash_table_contains(labels, label)) {
            g_free(label);
            label = g_strdup_printf("block %u#%u", to, i - first);
        }
        plan_add_outcome(solver->plan, label, solver->counts[i]);
        g_hash_table_add(labels, label);
    }
}

static void add_block_sites(const Solver *solver, guint first, guint end, bool counts_all)
{
    uint32_t block = solver->arcs[first].from;
    add_site(solver, block, SITE_OF_EDGES, SITE_EDGE);
    add_arcs(solver, first, end, false);
    guint fake = first;
    while (fake < end && !solver->arcs[fake].is_fake)
        fake++;
    if (block == GCOV_ENTRY_BLOCK)
        return;
    if (fake < end && counts_all && solver->lasts[block].line) {
        add_site(solver, block, SITE_OF_CALL, SITE_CALL);
        plan_add_outcome(solver->plan, "entered", solver->totals[block]);
        plan_add_outcome(solver->plan, "returned",
                         fake == first ? plan_add_sum(solver->plan) : solver->counts[first]);
    } else if (fake == end && end - first == 2) {
        add_site(solver, block, SITE_OF_CHOICE, SITE_BRANCH);
        plan_add_outcome(solver->plan, OUTCOME_TAKEN, solver->counts[first]);
        plan_add_outcome(solver->plan, OUTCOME_NOT_TAKEN, solver->counts[first + 1]);
    } else if (fake == end && end - first > 2) {
        add_site(solver, block, SITE_OF_CHOICE, SITE_SWITCH);
        add_arcs(solver, first, end, true);
    }
}

static void add_entries(const Solver *solver)
{
    const NotedFunction *function = solver->function;
    CountPlan *plan = solver->plan;
    Quantity entries = plan_add_sum(plan);
    for (guint i = 0; i < function->arcs->len; i++)
        if (solver->arcs[i].from == GCOV_ENTRY_BLOCK && solver->arcs[i].to == GCOV_EXIT_BLOCK + 1)
            plan_add_term(plan, entries, solver->counts[i], false);
    plan_add_site(plan, (PlanSite){0, 0, SITE_INVOKE, 0, plan_text(plan, function->file),
                                   function->line, function->column, READ_OUTCOMES, entries});
    plan_add_outcome(plan, OUTCOME_ENTRIES, entries);
}

static void plan_function(const NotedFunction *function, bool counts_all, CountPlan *plan,
                          Quantity cells)
{
    g_autofree Quantity *counts = g_new0(Quantity, function->arcs->len);
    g_autofree Quantity *totals = g_new0(Quantity, function->block_count);
    g_autofree NotedLine *firsts = g_new0(NotedLine, function->block_count);
    g_autofree NotedLine *lasts = g_new0(NotedLine, function->block_count);
    Solver solver = {plan,   function, (const NotedArc *)(void *)function->arcs->data,
                     counts, totals,   firsts,
                     lasts};
    PlanFunction *planned = plan_add_function(plan, function->mangled, function->checksum);
    planned->is_optional = true;
    planned->is_present = cells;
    solve(&solver, cells + 1);
    for (guint i = 0; i < function->lines->len; i++) {
        NotedLine line = g_array_index(function->lines, NotedLine, i);
        firsts[line.block] = firsts[line.block].line ? firsts[line.block] : line;
        lasts[line.block] = line;
        plan_add_line(plan, line.file, line.line, totals[line.block]);
    }
    add_entries(&solver);
    for (guint first = 0, end; first < function->arcs->len; first = end) {
        end = noted_block_end(function, first);
        add_block_sites(&solver, first, end, counts_all);
    }
}

void notes_plan(const GcovNotes *notes, bool counts_all, CountPlan *plan, GArray *places)
{
    for (guint i = 0; i < notes->functions->len; i++) {
        const NotedFunction *function = &g_array_index(notes->functions, NotedFunction, i);
        GcovFunction place = {function->ident, plan_add_cells(plan, 1 + function->counter_count),
                              function->counter_count};
        g_array_append_val(places, place);
        plan_function(function, counts_all, plan, place.first_cell);
    }
}
