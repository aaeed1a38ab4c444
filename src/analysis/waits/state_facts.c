/* Labels samples and waits with their threads. */
#include "analysis/waits/state_facts.h"

#include "analysis/facts/fact_labels.h"
#include "query/scan/owners.h"
#include "tables/cpu.h"

typedef struct StatePass {
    FactSink *sink;
    GArray *owners;  /* of LabelSet */
    IdMap positions; /* counted from 1; those of the current recording */
} StatePass;

static void label_owner(StatePass *pass, Fact *fact)
{
    FactSink *sink = pass->sink;
    uint32_t *position = id_map_slot(&pass->positions, fact->process, (uint32_t)fact->thread);
    if (!*position) {
        const Owner *process = recording_process(sink->recording, fact->process);
        const Owner *thread = recording_thread(sink->recording, fact->thread);
        LabelSet owner = {{
            [DOING_THREAD] = fact_text(sink, fact->thread ? thread->name : NAME_NO_THREAD),
            [DOING_PROCESS] = fact_text(sink, process->name),
            [DOING_OWNER] = pass->owners->len + 1,
            [DOING_PID] = process->system_id,
            [DOING_TID] = thread->system_id,
            [DOING_LIFETIME] = owner_lifetime_ns(thread),
        }};
        *position = g_array_append_val(pass->owners, owner)->len;
    }
    memcpy(fact->labels, &g_array_index(pass->owners, LabelSet, *position - 1), sizeof(LabelSet));
}

static void add_samples(void *context, const Events *events)
{
    StatePass *pass = context;
    Fact fact = {0};
    for (size_t i = 0; i < events->count; i++) {
        fact_place_event(pass->sink, &fact, events, i);
        fact.values[DOING_WALL] = fact.values[DOING_RUNNING] = events->weight[i];
        label_owner(pass, &fact);
        if (events->weight[i])
            fact_add(pass->sink, &fact);
    }
}

static void add_wait(StatePass *pass, const uint64_t *row, Fact *fact)
{
    WaitState state = row[WAIT_STATE] < WAIT_STATE_COUNT ? row[WAIT_STATE] : WAIT_OTHER;
    label_owner(pass, fact);
    fact->values[DOING_WALL] = fact->values[DOING_FIRST_STATE + state] = row[WAIT_DURATION];
    if (state != WAIT_RUNNABLE) {
        fact->labels[DOING_CAUSE] = fact_state(pass->sink, &waits_table.columns[WAIT_STATE], state);
        fact->values[DOING_BLOCKED] = row[WAIT_DURATION];
    }
    fact_add(pass->sink, fact);
}

static void gather(FactSink *sink)
{
    g_autoptr(GArray) owners = g_array_new(false, false, sizeof(LabelSet));
    Query running = *sink->query;
    running.metric = &cpu_metric;
    while (facts_next_recording(sink)) {
        StatePass pass = {sink, owners};
        query_visit(&running, sink->recording, EVENT_OWNER | (sink->needs_times ? EVENT_TIME : 0),
                    add_samples, &pass);
        g_autoptr(FactRows) waits = fact_rows_open(sink, sink->query, &waits_table);
        while (fact_rows_next(waits))
            add_wait(&pass, waits->row, &waits->fact);
        id_map_clear(&pass.positions);
    }
}

enum { DOING_VALUES = DOING_FIRST_STATE + WAIT_STATE_COUNT };
_Static_assert((int)DOING_VALUES <= (int)MAX_FACT_VALUES, "a fact has room for every state");

const FactKind state_facts = {
    .gather = gather,
    .label_count = DOING_LABELS,
    .text_labels = FACT_BIT(DOING_OWNER) - 1,
    .value_count = DOING_VALUES,
    .spread_values = FACT_BIT(DOING_VALUES) - 1,
};
