/* What the stages of a pipeline report. kymo.h includes this, and docs/pipelines.md describes it.
 *
 * A null component does nothing. A peer is the name of another component, or of anything outside
 * the program, such as "camera"; it may be NULL. */
#ifndef KYMO_PIPELINE_H
#define KYMO_PIPELINE_H

#include "declare.h"

typedef struct KymoComponent KymoComponent;

typedef enum KymoPhase { KYMO_SETUP = 1, KYMO_STEADY = 2, KYMO_CLEANUP = 3 } KymoPhase;

KYMO_INLINE_ void kymo_report_(KymoComponent *component, int what, uint64_t first, uint64_t second,
                               const char *text, const char *other_text)
{
    if (__builtin_expect(component != KYMO_NULL_, 0)) {
        const KymoReport report = {component, first, second, text, other_text};
        kymo_call_(KYMO_CALL_REPORT_, KYMO_NULL_, &report, KYMO_WORD_(what));
    }
}

/* Returns NULL while nothing records, or if kymo.ini leaves the component out. `domains` is a list
 * such as "audio,video". Components of one name are the workers of one stage.
 * Neither this nor kymo_component_close is for signal handlers. */
KYMO_INLINE_ KymoComponent *kymo_component_open(const char *name, const char *type,
                                                const char *domains)
{
    const KymoReport report = {KYMO_NULL_, 0, 0, type, domains};
    uintptr_t handle = KYMO_ADDRESS_(kymo_call_(KYMO_CALL_OPEN_COMPONENT_, name, &report, 0));
#ifdef __cplusplus
    return reinterpret_cast<KymoComponent *>(handle);
#else
    return (KymoComponent *)handle;
#endif
}

/* No thread may use the component afterwards. */
KYMO_INLINE_ void kymo_component_close(KymoComponent *component)
{
    kymo_report_(component, KYMO_REPORT_CLOSE_, 0, 0, KYMO_NULL_, KYMO_NULL_);
}

/* Ends any earlier phase. Rates are measured in KYMO_STEADY. */
KYMO_INLINE_ void kymo_phase_begin(KymoComponent *component, KymoPhase phase)
{
    kymo_report_(component, KYMO_REPORT_PHASE_, KYMO_WORD_(phase), 0, KYMO_NULL_, KYMO_NULL_);
}

KYMO_INLINE_ void kymo_phase_end(KymoComponent *component)
{
    kymo_report_(component, KYMO_REPORT_PHASE_, 0, 0, KYMO_NULL_, KYMO_NULL_);
}

/* A frame is a unit of content, and a buffer is any other memory that changes hands, such as an
 * empty one on its way back. Latency is measured where both ends give the same address. */

/* The component waits from now until it next receives a frame or a buffer. */
KYMO_INLINE_ void kymo_frame_requested(KymoComponent *component, const void *address, size_t size,
                                       const char *peer)
{
    kymo_report_(component, KYMO_REPORT_FRAME_REQUESTED_, KYMO_ADDRESS_(address), size, peer,
                 KYMO_NULL_);
}

KYMO_INLINE_ void kymo_frame_received(KymoComponent *component, const void *address, size_t size,
                                      const char *peer)
{
    kymo_report_(component, KYMO_REPORT_FRAME_RECEIVED_, KYMO_ADDRESS_(address), size, peer,
                 KYMO_NULL_);
}

/* Call it before the peer can take the frame. */
KYMO_INLINE_ void kymo_frame_sent(KymoComponent *component, const void *address, size_t size,
                                  const char *peer)
{
    kymo_report_(component, KYMO_REPORT_FRAME_SENT_, KYMO_ADDRESS_(address), size, peer,
                 KYMO_NULL_);
}

/* It was received from one peer, and sent straight on to another. */
KYMO_INLINE_ void kymo_frame_passed(KymoComponent *component, const void *address, size_t size,
                                    const char *from, const char *to)
{
    kymo_report_(component, KYMO_REPORT_FRAME_PASSED_, KYMO_ADDRESS_(address), size, to, from);
}

KYMO_INLINE_ void kymo_frame_dropped(KymoComponent *component, const void *address, size_t size)
{
    kymo_report_(component, KYMO_REPORT_FRAME_DROPPED_, KYMO_ADDRESS_(address), size, KYMO_NULL_,
                 KYMO_NULL_);
}

KYMO_INLINE_ void kymo_buffer_requested(KymoComponent *component, const void *address, size_t size,
                                        const char *peer)
{
    kymo_report_(component, KYMO_REPORT_BUFFER_REQUESTED_, KYMO_ADDRESS_(address), size, peer,
                 KYMO_NULL_);
}

KYMO_INLINE_ void kymo_buffer_received(KymoComponent *component, const void *address, size_t size,
                                       const char *peer)
{
    kymo_report_(component, KYMO_REPORT_BUFFER_RECEIVED_, KYMO_ADDRESS_(address), size, peer,
                 KYMO_NULL_);
}

KYMO_INLINE_ void kymo_buffer_sent(KymoComponent *component, const void *address, size_t size,
                                   const char *peer)
{
    kymo_report_(component, KYMO_REPORT_BUFFER_SENT_, KYMO_ADDRESS_(address), size, peer,
                 KYMO_NULL_);
}

KYMO_INLINE_ void kymo_buffer_passed(KymoComponent *component, const void *address, size_t size,
                                     const char *from, const char *to)
{
    kymo_report_(component, KYMO_REPORT_BUFFER_PASSED_, KYMO_ADDRESS_(address), size, to, from);
}

KYMO_INLINE_ void kymo_command_sent(KymoComponent *component, const char *command, int64_t argument,
                                    const char *peer)
{
    kymo_report_(component, KYMO_REPORT_COMMAND_SENT_, KYMO_WORD_(argument), 0, peer, command);
}

KYMO_INLINE_ void kymo_command_received(KymoComponent *component, const char *command,
                                        int64_t argument, const char *peer)
{
    kymo_report_(component, KYMO_REPORT_COMMAND_RECEIVED_, KYMO_WORD_(argument), 0, peer, command);
}

/* Gives the media times of the sound and the picture that are being presented now. */
KYMO_INLINE_ void kymo_sync_point(KymoComponent *component, int64_t audio_ns, int64_t video_ns)
{
    kymo_report_(component, KYMO_REPORT_SYNC_, KYMO_WORD_(audio_ns), KYMO_WORD_(video_ns),
                 KYMO_NULL_, KYMO_NULL_);
}

/* The thread's CPU time counts as the component's. `tid` is as gettid gives it, or 0 for the
 * calling thread. */
KYMO_INLINE_ void kymo_component_thread(KymoComponent *component, int tid, const char *name)
{
    kymo_report_(component, KYMO_REPORT_THREAD_, KYMO_WORD_(tid), 0, name, KYMO_NULL_);
}

/* Anything else worth keeping: a number, a text (which may be NULL), or both. */
KYMO_INLINE_ void kymo_component_value(KymoComponent *component, const char *name, double value,
                                       const char *text)
{
    kymo_report_(component, KYMO_REPORT_VALUE_, kymo_bits_of_(value), 0, name, text);
}

#endif
