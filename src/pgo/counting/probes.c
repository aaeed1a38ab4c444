/* What compiled code calls at the sites that need more than one counter. Async-signal-safe. */
#include "pgo/counting/counting.h"

static __attribute__((noinline)) void admit(ValueTable *table, uint64_t value)
{
    size_t lightest = 0;
    for (size_t i = 1; i < VALUE_SLOTS; i++)
        lightest = table->weights[i] < table->weights[lightest] ? i : lightest;
    table->inherited[lightest] = table->weights[lightest];
    table->values[lightest] = value;
    table->weights[lightest]++;
}

void __kymo_count_value(ValueTable *table, uint64_t value)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < VALUE_SLOTS; i++) {
        if (table->values[i] == value) {
            table->weights[i]++;
            return;
        }
    }
    admit(table, value);
}

/* Blocks pass from thread to thread, and a step between two threads' loads is no stride. */
void __kymo_count_stride(StrideCells *cells, uint64_t address)
{
    static __thread uint64_t thread;
    if (!thread)
        thread = (uint64_t)system_call(SYS_gettid);
    if (cells->last_thread == thread)
        __kymo_count_value(&cells->steps, address - cells->last_address);
    cells->last_thread = thread;
    cells->last_address = address;
}

static void end_entry(LoopCells *cells, uint64_t trips)
{
    if (trips && (!cells->least_trips || trips < cells->least_trips))
        cells->least_trips = trips;
    cells->open_trips = 0;
}

/* An entry that is still open in this very frame was left by longjmp or an exception. */
void __kymo_enter_loop(LoopCells *cells, uint64_t *trips)
{
    if (cells->open_frame == (uintptr_t)trips)
        end_entry(cells, cells->open_trips);
    cells->entries++;
    *trips = 0;
}

void __kymo_count_trip(LoopCells *cells, uint64_t *trips)
{
    cells->entries_with_trips += ++*trips == 1;
    cells->iterations++;
    cells->most_trips = *trips > cells->most_trips ? *trips : cells->most_trips;
    cells->open_trips = *trips;
    cells->open_frame = (uintptr_t)trips;
}

/* It is called at each place that the loop leads to, however that was reached. */
void __kymo_leave_loop(LoopCells *cells, uint64_t *trips)
{
    if (*trips)
        end_entry(cells, *trips);
    *trips = 0;
}
