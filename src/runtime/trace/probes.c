/* Reads the arguments of a static probe, and sends its event. */
#include "base/page.h"
#include "runtime/exports.h"
#include "runtime/trace/trace.h"

#include <link.h>

/* The compiler names a place for each argument, but need not have checked the pointer that leads there. */
static uint64_t value_of(const ProbeArgument *argument, const uint64_t *registers)
{
    uint64_t value = (uint64_t)argument->number;
    value += argument->base < PROBE_REGISTERS ? registers[argument->base] : 0;
    value += argument->index < PROBE_REGISTERS ? registers[argument->index] * argument->scale : 0;
    if (argument->is_in_memory) {
        const char *address = (const char *)value;
        value = 0;
        if (argument->base == PROBE_SP ||
            (memory_is_readable(address) && memory_is_readable(address + argument->bytes - 1)))
            memcpy(&value, address, argument->bytes);
    }
    unsigned spare_bits = 64 - 8U * argument->bytes;
    value = value >> argument->shift << spare_bits;
    return argument->is_signed ? (uint64_t)((int64_t)value >> spare_bits) : value >> spare_bits;
}

static size_t text_length(const char *text)
{
    size_t length = 0;
    while (length < MAX_PROBE_TEXT_BYTES &&
           ((length && (uintptr_t)(text + length) % PAGE_BYTES) ||
            memory_is_readable(text + length)) &&
           text[length])
        length++;
    return length;
}

static void send_event(RuntimeThread *thread, const Probe *probe, const uint64_t *registers)
{
    uint64_t values[MAX_PROBE_ARGUMENTS];
    size_t lengths[MAX_PROBE_ARGUMENTS];
    size_t size = (1 + probe->argument_count) * sizeof(uint64_t);
    for (size_t i = 0; i < probe->argument_count; i++) {
        values[i] = value_of(&probe->arguments[i], registers);
        lengths[i] = probe->arguments[i].is_text ? text_length((const char *)values[i]) : 0;
        size += probe->arguments[i].is_text ? lengths[i] + 1 : 0;
    }
    uint64_t *words = runtime_reserve(thread, RECORD_TRACE_PROBE, 0, size);
    if (!words)
        return;
    words[0] = probe->event;
    char *text = (char *)(words + 1 + probe->argument_count);
    for (size_t i = 0; i < probe->argument_count; i++) {
        words[1 + i] = values[i];
        if (!probe->arguments[i].is_text)
            continue;
        text = lengths[i] ? mempcpy(text, (const char *)values[i], lengths[i]) : text;
        *text++ = '\0';
    }
    runtime_commit(thread);
}

/* The program may have a stale copy of _r_debug, so this takes the loader's own. */
static bool loader_is_consistent(void)
{
    const struct r_debug *debug = exports_find(object_at((void *)_r_debug.r_brk), "_r_debug", NULL);
    return debug && debug->r_state == RT_CONSISTENT;
}

uint64_t trace_probe(uint64_t registers_address, uint64_t stub_return)
{
    const uint64_t *registers = (const uint64_t *)registers_address;
    const PlacedPlan *placed = patches_plan_at(stub_return);
    const Stub *stub = plan_stub_at(placed, stub_return);
    RuntimeThread *thread = runtime.settings.wanted[RECORD_TRACE_ASK] ? runtime_enter() : NULL;
    if (!thread)
        return 0;
    if (stub->role == ROLE_LOADER && loader_is_consistent())
        patches_update(thread);
    if (stub->role == ROLE_ZONE_START)
        trace_send_call(thread, RECORD_CALL_START, stub->zone, registers[PROBE_SP]);
    if (stub->role != ROLE_LOADER)
        send_event(thread, &plan_probes(placed->plan)[stub->probe], registers);
    if (stub->role == ROLE_ZONE_END)
        trace_send_call(thread, RECORD_CALL_DONE, stub->zone, registers[PROBE_SP]);
    runtime_leave();
    return 0;
}
