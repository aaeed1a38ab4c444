/* Makes garbage under Boehm's collector, with a callback of its own. With an argument, incrementally.
 * Build: gcc -O2 -g boehm_churn.c -lgc     Run: ./boehm_churn
 * Answer: it prints how many collections there were, and how many of them its callback saw end.
 * All but the first few begin in churn. */
#define GC_THREADS
#include <gc.h>
#include <stdio.h>

static unsigned long seen_count;
static void *kept[1000];

static void on_event(GC_EventType event)
{
    seen_count += event == GC_EVENT_RECLAIM_END;
}

__attribute__((noinline)) static void *churn(void *unused)
{
    for (int i = 0; i < 200000; i++)
        kept[i % 1000] = GC_MALLOC(200);
    return kept[0] ? unused : NULL;
}

int main(int argc, char **argv)
{
    (void)argv;
    GC_set_on_collection_event(on_event);
    GC_INIT();
    if (argc > 1)
        GC_enable_incremental();
    pthread_t other;
    pthread_create(&other, NULL, churn, NULL);
    churn(NULL);
    pthread_join(other, NULL);
    GC_gcollect();
    printf("%lu %lu\n", (unsigned long)GC_get_gc_no(), seen_count);
    return GC_get_on_collection_event() != on_event;
}
