/* The frame providers of a recording, and the processes that each is attached to. */
#pragma once

#include "stacks/frame_provider.h"

enum { MAX_FRAME_PROVIDERS = MAX_FRAME_EDITORS };

typedef struct ProviderSet {
    size_t count;
    const FrameProvider *providers[MAX_FRAME_PROVIDERS]; /* NULL once removed */
    void *states[MAX_FRAME_PROVIDERS];
    uint64_t stable_languages; /* a bit for each */
    GHashTable *known;         /* by Image: what each provider has recognised in it; or NULL */
} ProviderSet;

/* One process's providers, by their index in the set. A reference-counted box. */
typedef struct Attachments {
    const FrameProvider *providers[MAX_FRAME_PROVIDERS];
    void *processes[MAX_FRAME_PROVIDERS];
    FrameEditors editors;
    bool places; /* one of them has a `place` */
    bool mends;
} Attachments;

Attachments *attachments_new(void);
void attachments_unref(Attachments *attachments);

/* Add providers before the first mapping. Stacks are placed in this order. */
void provider_set_add(ProviderSet *set, const FrameProvider *provider, void *state);

/* After this, only those of its functions that take no `state` may still be called. */
void provider_set_remove(ProviderSet *set, const FrameProvider *provider);
void provider_set_clear(ProviderSet *set);

/* Returns what a provider was added with. */
void *provider_set_state(const ProviderSet *set, const FrameProvider *provider);

/* Attaches the providers that recognise an image which the process has mapped. */
void provider_set_offer(ProviderSet *set, Attachments *attachments, Image *image, uint64_t bias);

/* For a provider that hears of its process in some other way. It must not be attached yet. */
void provider_set_attach(const ProviderSet *set, Attachments *attachments,
                         const FrameProvider *provider, void *process);

/* Returns NULL unless the provider is attached. */
void *attachments_find(const Attachments *attachments, const FrameProvider *provider);

/* As FrameProvider's functions. */
void attachments_mend(const Attachments *attachments, RawStack *stack);
WindowFinder attachments_window_finder(const Attachments *attachments);

/* Likewise. The first returns false if no provider has the frame's language. */
bool provider_set_push(const ProviderSet *set, const Attachments *attachments, uint32_t *stack,
                       const RawFrame *frame, const RawFrame *caller);
uint32_t provider_set_place(const ProviderSet *set, const Attachments *attachments,
                            const StackOrigin *origin, uint32_t stack);
