/* A sample lands an instruction or so late, and how often it crosses from an inlined function into
 * its host varies greatly from run to run, while their sum stays steady. So the real functions
 * decide whether an inlined one has changed. */
#include "views/runs/diff_change.h"

#include <math.h>

/* A function with less of its weight inlined than this, on either side, is judged like any other. */
#define MOSTLY 0.9

/* Means over the runs, of a function inside one host. */
typedef struct Copy {
    double total[SIDES];
    double own_code[SIDES];
} Copy;

void changes_add_inlining(Change *const *changes, const CallTree *run, int side, size_t run_count)
{
    const CallNode *nodes = run->nodes;
    g_autofree uint64_t *own_code = g_new0(uint64_t, run->node_count);
    for (size_t at = run->node_count - 1; at > 0; at--) {
        own_code[at] += nodes[at].self;
        own_code[nodes[at].parent] += nodes[at].is_inlined ? own_code[at] : 0;
    }
    g_autofree Change **hosts = g_new0(Change *, run->node_count);
    for (size_t at = 1; at < run->node_count; at++) {
        Change *change = changes[nodes[at].function];
        hosts[at] = nodes[at].is_inlined ? hosts[nodes[at].parent] : change;
        if (!nodes[at].is_inlined) {
            change->own_code[side] += (double)own_code[at] / (double)run_count;
            continue;
        }
        if (!change->copies)
            change->copies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        Copy *copy = g_hash_table_lookup(change->copies, hosts[at]);
        if (!copy) {
            copy = g_new0(Copy, 1);
            g_hash_table_insert(change->copies, hosts[at], copy);
        }
        copy->total[side] += (double)nodes[at].total / (double)run_count;
        copy->own_code[side] += (double)own_code[at] / (double)run_count;
    }
}

static double growth(const double values[SIDES])
{
    return values[NEW] - values[OLD];
}

static double relative_growth(const double values[SIDES])
{
    return growth(values) / MAX(values[OLD] + values[NEW], 1);
}

bool change_is_significant_inlined(const Change *change, double least)
{
    double delta = change->new - change->old;
    double direction = copysign(1, delta);
    double inlined[SIDES] = {0};
    double confirmed = 0; /* the growth of what late samples cannot leave: its callees and hosts */
    bool follows_a_host = false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, change->copies);
    for (void *key, *value; g_hash_table_iter_next(&iterator, &key, &value);) {
        const Change *host = key;
        const Copy *copy = value;
        inlined[OLD] += copy->total[OLD];
        inlined[NEW] += copy->total[NEW];
        confirmed += growth(copy->total) - growth(copy->own_code) + growth(host->own_code);
        double host_growth = direction * relative_growth((double[]){host->old, host->new});
        double share = (copy->total[OLD] + copy->total[NEW]) / MAX(host->old + host->new, 1);
        follows_a_host |= host->is_significant && host_growth > 0 &&
                          direction * growth(copy->total) > MAX(least, host->noise * sqrt(share)) &&
                          direction * relative_growth(copy->total) >= host_growth / 2;
    }
    if (inlined[OLD] < MOSTLY * change->old || inlined[NEW] < MOSTLY * change->new)
        return change->is_significant;
    return (follows_a_host && fabs(delta) > least) ||
           (change->is_significant && direction * confirmed >= fabs(delta) / 2);
}
