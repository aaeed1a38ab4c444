/* Keeps each long edge, and sums the brief ones. */
#include "analysis/waits/wakers.h"

#include "base/clock.h"
#include "base/search.h"
#include "query/path/wake_graph.h"

#define LONG_WAIT_NS NS_PER_MS

typedef struct ThreadWakers {
    GArray *edges;
    GHashTable *brief_ns; /* by waker */
    uint64_t most_ns;
    uint32_t usual;
} ThreadWakers;

struct Wakers {
    GHashTable *threads;
};

static void free_thread(void *pointer)
{
    ThreadWakers *thread = pointer;
    g_array_unref(thread->edges);
    g_hash_table_unref(thread->brief_ns);
    g_free(thread);
}

static void add_edge(void *threads, const WakeEdge *edge)
{
    if (edge->kind == WAKE_START || !edge_is_binding(edge))
        return;
    ThreadWakers *thread = g_hash_table_lookup(threads, GUINT_TO_POINTER(edge->thread));
    if (!thread) {
        thread = g_new(ThreadWakers, 1);
        *thread =
            (ThreadWakers){g_array_new(false, false, sizeof *edge), g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(threads, GUINT_TO_POINTER(edge->thread), thread);
    }
    if (edge->end - edge->start >= LONG_WAIT_NS) {
        g_array_append_vals(thread->edges, edge, 1);
        return;
    }
    void *waker = GUINT_TO_POINTER(edge->waker);
    uint64_t sum_ns =
        GPOINTER_TO_SIZE(g_hash_table_lookup(thread->brief_ns, waker)) + edge->end - edge->start;
    g_hash_table_insert(thread->brief_ns, waker, GSIZE_TO_POINTER(sum_ns));
    thread->usual = sum_ns > thread->most_ns ? edge->waker : thread->usual;
    thread->most_ns = MAX(thread->most_ns, sum_ns);
}

Wakers *wakers_new(Recording *recording)
{
    Wakers wakers = {g_hash_table_new_full(NULL, NULL, NULL, free_thread)};
    wake_graph_visit(recording, add_edge, wakers.threads);
    g_autoptr(GList) threads = g_hash_table_get_values(wakers.threads);
    for (const GList *link = threads; link; link = link->next)
        g_array_sort(((ThreadWakers *)link->data)->edges, compare_leading_key);
    return g_memdup2(&wakers, sizeof wakers);
}

void wakers_free(Wakers *wakers)
{
    g_hash_table_unref(wakers->threads);
    g_free(wakers);
}

uint32_t wakers_find(const Wakers *wakers, const uint64_t *wait)
{
    const ThreadWakers *thread =
        g_hash_table_lookup(wakers->threads, GSIZE_TO_POINTER(wait[WAIT_THREAD]));
    if (!thread || !wait_may_have_waker(wait[WAIT_STATE]))
        return 0;
    if (wait[WAIT_SUMMED])
        return thread->usual;
    uint64_t middle = wait[WAIT_TIME] + wait[WAIT_DURATION] / 2;
    size_t count = count_at_most(thread->edges->data, thread->edges->len, sizeof(WakeEdge), middle);
    const WakeEdge *edge = count ? &g_array_index(thread->edges, WakeEdge, count - 1) : NULL;
    return edge && edge->end >= middle ? edge->waker : 0;
}
