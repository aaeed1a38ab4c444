/* Sends what the components of a pipeline report, as events whose tables the recorder knows. */
#include "base/system_call.h"
#include "runtime/events/event_settings.h"
#include "runtime/events/events.h"
#include "runtime/process.h"

#include <stdlib.h>

struct KymoComponent {
    uint32_t instance;
    uint32_t process; /* in which its phase was last sent: a forked child has to send it again */
    uint32_t phase;
    unsigned settings;
    const char *gate;
    const char *type;
    const char *domains;
    char name[];
};

/* The states and the fields are those of tables/pipeline.c. */
KYMO_ENUM(phase, (idle, ""), (setup, ""), (steady, ""), (cleanup, ""), (opened, ""), (closed, ""));
KYMO_ENUM(action, (requested, ""), (received, ""), (sent, ""), (passed, ""), (dropped, ""));
KYMO_ENUM(unit, (frame, ""), (buffer, ""));
KYMO_ENUM(direction, (received, ""), (sent, ""));

#define FIELD(type, field)               \
    {                                    \
        &kymo_about_##type, #field, NULL \
    }
#define STAGE_EVENT(event_id, event_name, ...)                                                   \
    static const KymoField event_name##_fields[] = {FIELD(str, component), FIELD(u32, instance), \
                                                    __VA_ARGS__};                                \
    static KymoEvent event_name##_event = {.id = (event_id),                                     \
                                           .name = #event_name,                                  \
                                           .fields = event_name##_fields,                        \
                                           .field_count =                                        \
                                               sizeof event_name##_fields / sizeof(KymoField)}

STAGE_EVENT(EVENT_ID_COMPONENT, component, FIELD(phase, phase), FIELD(str, type),
            FIELD(str, domains));
STAGE_EVENT(EVENT_ID_TRANSFER, transfer, FIELD(action, action), FIELD(unit, unit),
            FIELD(address, address), FIELD(bytes, size), FIELD(str, peer), FIELD(str, source));
STAGE_EVENT(EVENT_ID_COMMAND, command, FIELD(direction, action), FIELD(str, name),
            FIELD(i64, argument), FIELD(str, peer));
STAGE_EVENT(EVENT_ID_SYNC_POINT, sync_point, FIELD(i64, audio), FIELD(i64, video),
            FIELD(i64, drift));
STAGE_EVENT(EVENT_ID_COMPONENT_THREAD, component_thread, FIELD(u32, started_tid), FIELD(str, name));
STAGE_EVENT(EVENT_ID_COMPONENT_VALUE, component_value, FIELD(str, name), FIELD(f64, value),
            FIELD(str, text));

#define SEND(event, component, ...)                    \
    (event_link.beacon ? send_anything : print_event)( \
        &(event), (uint64_t[]){(uintptr_t)(component)->name, (component)->instance, __VA_ARGS__})

static uint32_t this_process(void)
{
    return event_link.beacon && runtime_process ? runtime_process->instance : 0;
}

/* Phases are sent while the kind is off too, so that they are right once it is on again. */
static void send_phase(KymoComponent *component, uint32_t phase)
{
    __atomic_store_n(&component->phase, phase, __ATOMIC_RELAXED);
    SEND(component_event, component, phase, (uintptr_t)component->type,
         (uintptr_t)component->domains);
    __atomic_store_n(&component->process, this_process(), __ATOMIC_RELAXED);
}

KymoComponent *component_open(const char *name, const char *type, const char *domains)
{
    static uint32_t last_instance;
    const char *texts[] = {name ? name : "", type ? type : "", domains ? domains : ""};
    unsigned settings = component_settings(texts[0], texts[1], texts[2]);
    if (!(settings & SETTING_ENABLED))
        return NULL;
    size_t size = sizeof(KymoComponent);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        size += strnlen(texts[i], MAX_EVENT_TEXT_BYTES) + 1;
    KymoComponent *component = allocate_hidden(size);
    if (!component)
        return NULL;
    *component = (KymoComponent){__atomic_add_fetch(&last_instance, 1, __ATOMIC_RELAXED),
                                 .settings = settings, .gate = kind_gate("pipeline")};
    char *own_type = put_text(component->name, texts[0], MAX_EVENT_TEXT_BYTES);
    char *own_domains = put_text(own_type, texts[1], MAX_EVENT_TEXT_BYTES);
    put_text(own_domains, texts[2], MAX_EVENT_TEXT_BYTES);
    component->type = own_type;
    component->domains = own_domains;
    send_phase(component, phase_opened);
    return component;
}

static void close_component(KymoComponent *component)
{
    send_phase(component, phase_closed);
    Hiding hiding = hiding_begin();
    free(component);
    hiding_end(hiding);
}

static ComponentSetting setting_of(uint64_t what)
{
    if (what >= KYMO_REPORT_BUFFER_REQUESTED_)
        return what <= KYMO_REPORT_BUFFER_PASSED_ ? SETTING_BUFFERS : 0;
    if (what >= KYMO_REPORT_FRAME_REQUESTED_)
        return what <= KYMO_REPORT_FRAME_DROPPED_ ? SETTING_FRAMES : 0;
    static const ComponentSetting others[KYMO_REPORT_FRAME_REQUESTED_] = {
        [KYMO_REPORT_COMMAND_RECEIVED_] = SETTING_COMMANDS,
        [KYMO_REPORT_COMMAND_SENT_] = SETTING_COMMANDS,
        [KYMO_REPORT_SYNC_] = SETTING_SYNC,
        [KYMO_REPORT_THREAD_] = SETTING_THREADS,
        [KYMO_REPORT_VALUE_] = SETTING_VALUES,
    };
    return others[what];
}

static void send_report(uint64_t what, ComponentSetting setting, const KymoReport *report)
{
    const KymoComponent *component = report->component;
    uintptr_t text = (uintptr_t)report->text;
    uintptr_t other_text = (uintptr_t)report->other_text;
    uint64_t first = report->first;
    uint64_t second = report->second;
    if (setting == SETTING_FRAMES)
        SEND(transfer_event, component, what - KYMO_REPORT_FRAME_REQUESTED_, unit_frame, first,
             second, text, other_text);
    else if (setting == SETTING_BUFFERS)
        SEND(transfer_event, component, what - KYMO_REPORT_BUFFER_REQUESTED_, unit_buffer, first,
             second, text, other_text);
    else if (setting == SETTING_COMMANDS)
        SEND(command_event, component, what == KYMO_REPORT_COMMAND_SENT_, other_text, first, text);
    else if (setting == SETTING_SYNC)
        SEND(sync_point_event, component, first, second, second - first);
    else if (setting == SETTING_THREADS)
        SEND(component_thread_event, component,
             (uint32_t)(first ? first : (uint64_t)system_call(SYS_gettid)), text);
    else
        SEND(component_value_event, component, text, first, other_text);
}

void component_report(uint64_t what, const KymoReport *report)
{
    KymoComponent *component = report->component;
    ComponentSetting setting = setting_of(what);
    if (what == KYMO_REPORT_CLOSE_) {
        close_component(component);
    } else if (what == KYMO_REPORT_PHASE_) {
        send_phase(component, report->first <= KYMO_CLEANUP ? (uint32_t)report->first : phase_idle);
    } else if (component->settings & setting &&
               __atomic_load_n(component->gate, __ATOMIC_RELAXED)) {
        if (__atomic_load_n(&component->process, __ATOMIC_RELAXED) != this_process())
            send_phase(component, __atomic_load_n(&component->phase, __ATOMIC_RELAXED));
        send_report(what, setting, report);
    }
}
