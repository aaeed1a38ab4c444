/* Calls each provider at the right moment in the life of an image, a process and a stack. */
#include "stacks/provider_set.h"

Attachments *attachments_new(void)
{
    return g_rc_box_new0(Attachments);
}

static void detach_all(void *pointer)
{
    const Attachments *attachments = pointer;
    for (size_t i = 0; i < MAX_FRAME_PROVIDERS; i++)
        if (attachments->providers[i] && attachments->providers[i]->detach)
            attachments->providers[i]->detach(attachments->processes[i]);
}

void attachments_unref(Attachments *attachments)
{
    g_rc_box_release_full(attachments, detach_all);
}

void *attachments_find(const Attachments *attachments, const FrameProvider *provider)
{
    for (size_t i = 0; i < MAX_FRAME_PROVIDERS; i++)
        if (attachments->providers[i] == provider)
            return attachments->processes[i];
    return NULL;
}

void attachments_mend(const Attachments *attachments, RawStack *stack)
{
    for (size_t i = 0; i < MAX_FRAME_PROVIDERS; i++)
        if (attachments->providers[i] && attachments->providers[i]->mend)
            attachments->providers[i]->mend(attachments->processes[i], stack);
}

WindowFinder attachments_window_finder(const Attachments *attachments)
{
    for (size_t i = 0; i < MAX_FRAME_PROVIDERS; i++)
        if (attachments->providers[i] && attachments->providers[i]->window_finder)
            return attachments->providers[i]->window_finder(attachments->processes[i]);
    return (WindowFinder){0};
}

void provider_set_add(ProviderSet *set, const FrameProvider *provider, void *state)
{
    g_assert(set->count < MAX_FRAME_PROVIDERS);
    set->providers[set->count] = provider;
    set->states[set->count++] = state;
    set->stable_languages |= (uint64_t)provider->is_stable << provider->language;
}

void provider_set_remove(ProviderSet *set, const FrameProvider *provider)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->providers[i] == provider)
            set->providers[i] = NULL;
}

void *provider_set_state(const ProviderSet *set, const FrameProvider *provider)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->providers[i] == provider)
            return set->states[i];
    return NULL;
}

void provider_set_clear(ProviderSet *set)
{
    g_clear_pointer(&set->known, g_hash_table_unref);
}

void provider_set_attach(const ProviderSet *set, Attachments *attachments,
                         const FrameProvider *provider, void *process)
{
    for (size_t i = 0; i < set->count; i++) {
        if (set->providers[i] != provider)
            continue;
        attachments->providers[i] = provider;
        attachments->processes[i] = process;
        attachments->places |= provider->place != NULL;
        attachments->mends |= provider->mend != NULL;
        if (provider->editor.claims || provider->editor.edit || provider->editor.describe)
            frame_editors_add(&attachments->editors, &provider->editor, process);
    }
}

static void *const *recognise(ProviderSet *set, Image *image)
{
    if (!set->known)
        set->known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    void **known = g_hash_table_lookup(set->known, image);
    if (known)
        return known;
    known = g_new0(void *, MAX_FRAME_PROVIDERS);
    for (size_t i = 0; i < set->count; i++) {
        const FrameProvider *provider = set->providers[i];
        if (provider && provider->recognise)
            known[i] = provider->recognise(set->states[i], image);
        if (known[i] && provider->needs_no_lines && provider->needs_no_lines(known[i]))
            image->needs_no_lines = true;
    }
    g_hash_table_insert(set->known, image, known);
    return known;
}

void provider_set_offer(ProviderSet *set, Attachments *attachments, Image *image, uint64_t bias)
{
    void *const *known = set->count && image ? recognise(set, image) : NULL;
    for (size_t i = 0; known && i < set->count; i++) {
        const FrameProvider *provider = set->providers[i];
        if (!provider || !known[i] || attachments->providers[i])
            continue;
        void *process =
            provider->attach ? provider->attach(set->states[i], known[i], bias) : known[i];
        if (process)
            provider_set_attach(set, attachments, provider, process);
    }
}

bool provider_set_push(const ProviderSet *set, const Attachments *attachments, uint32_t *stack,
                       const RawFrame *frame, const RawFrame *caller)
{
    for (size_t i = 0; i < set->count; i++) {
        const FrameProvider *provider = set->providers[i];
        if (provider && provider->push && provider->language == frame->language) {
            *stack =
                provider->push(set->states[i], attachments->processes[i], *stack, frame, caller);
            return true;
        }
    }
    return false;
}

uint32_t provider_set_place(const ProviderSet *set, const Attachments *attachments,
                            const StackOrigin *origin, uint32_t stack)
{
    for (size_t i = 0; attachments->places && i < set->count; i++)
        if (set->providers[i] && attachments->providers[i] && set->providers[i]->place)
            stack =
                set->providers[i]->place(set->states[i], attachments->processes[i], origin, stack);
    return stack;
}
