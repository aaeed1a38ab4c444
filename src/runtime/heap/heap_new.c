/* Hooks of C++'s operators new and delete. The standard library's call malloc and free, and are
 * only left out of stacks; those of jemalloc and tcmalloc do not, and are traced here. */
#include "runtime/heap/heap.h"
#include "runtime/linkage.h"

#include <stdlib.h>

/* Every form takes at most three words, and ignores what is in the registers that it leaves. */
typedef void *NewFunction(size_t size, size_t second, size_t third);
typedef void DeleteFunction(void *block, size_t second, size_t third);

typedef enum Provider { PROVIDER_UNKNOWN, PROVIDER_USES_MALLOC, PROVIDER_ALLOCATOR } Provider;

#define NEW_FORMS(X)                      \
    X(_Znwm)                              \
    X(_Znam)                              \
    X(_ZnwmRKSt9nothrow_t)                \
    X(_ZnamRKSt9nothrow_t)                \
    X(_ZnwmSt11align_val_t)               \
    X(_ZnamSt11align_val_t)               \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t) \
    X(_ZnamSt11align_val_tRKSt9nothrow_t)

#define DELETE_FORMS(X)                    \
    X(_ZdlPv)                              \
    X(_ZdaPv)                              \
    X(_ZdlPvm)                             \
    X(_ZdaPvm)                             \
    X(_ZdlPvRKSt9nothrow_t)                \
    X(_ZdaPvRKSt9nothrow_t)                \
    X(_ZdlPvSt11align_val_t)               \
    X(_ZdaPvSt11align_val_t)               \
    X(_ZdlPvmSt11align_val_t)              \
    X(_ZdaPvmSt11align_val_t)              \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

typedef struct Form {
    NextFunction next;
    Provider provider;
} Form;

/* For a library that was bound to a hook that has no next definition, before its withdrawal. */
static void *new_unaligned(size_t size, size_t second, size_t third)
{
    (void)second;
    (void)third;
    return malloc(size ? size : 1);
}

static void *new_aligned(size_t size, size_t alignment, size_t third)
{
    (void)third;
    return aligned_alloc(alignment, size ? size : 1);
}

static bool is_new(const Form *form)
{
    return form->next.name[2] == 'n';
}

/* Returns whether there is a next definition. */
static __attribute__((noinline)) bool prepare(Form *form)
{
    void *next = next_look_up(&form->next);
    if (next && is_new(form))
        stack_hide_function(next);
    if (!next)
        form->next.address = !is_new(form)                      ? (void *)free
                             : strstr(form->next.name, "align") ? (void *)new_aligned
                                                                : (void *)new_unaligned;
    bool is_traced =
        next && runtime_settings()->heap_interval_bytes && heap_is_in_other_allocator(next);
    __atomic_store_n(&form->provider, is_traced ? PROVIDER_ALLOCATOR : PROVIDER_USES_MALLOC,
                     __ATOMIC_RELEASE);
    return next;
}

ALWAYS_INLINE bool is_traced_here(Form *form)
{
    if (UNLIKELY(__atomic_load_n(&form->provider, __ATOMIC_ACQUIRE) == PROVIDER_UNKNOWN))
        prepare(form);
    return form->provider == PROVIDER_ALLOCATOR;
}

/* The operator may throw, or run the program's handler, so the thread is not inside meanwhile. */
static __attribute__((noinline)) void *trace_new(size_t size, size_t second, size_t third,
                                                 NewFunction *next)
{
    if (!heap_takes(size))
        return next(size, second, third);
    heap_local.last_block = NULL;
    void *block = next(size, second, third);
    RuntimeThread *thread = block && block != heap_local.last_block ? runtime_enter() : NULL;
    if (thread) {
        heap_send_allocation(thread, NULL, block, size);
        runtime_leave();
    }
    return block;
}

static __attribute__((noinline)) void trace_delete(void *block, size_t second, size_t third,
                                                   DeleteFunction *next)
{
    RuntimeThread *thread = runtime_enter();
    if (thread)
        heap_send_free(thread, block);
    next(block, second, third);
    if (thread)
        runtime_leave();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NEW_HOOK(name)                                                \
    static Form form##name = {{NULL, #name}};                         \
    static void *hook##name(size_t size, size_t second, size_t third) \
    {                                                                 \
        bool is_traced = is_traced_here(&form##name);                 \
        NewFunction *next = form##name.next.address;                  \
        if (is_traced && !heap_passes_over(size))                     \
            return trace_new(size, second, third, next);              \
        return next(size, second, third);                             \
    }                                                                 \
    RUNTIME_EXPORT NewFunction name __attribute__((alias("hook" #name)));
NEW_FORMS(NEW_HOOK)

#define DELETE_HOOK(name)                                            \
    static Form form##name = {{NULL, #name}};                        \
    static void hook##name(void *block, size_t second, size_t third) \
    {                                                                \
        bool is_traced = is_traced_here(&form##name);                \
        DeleteFunction *next = form##name.next.address;              \
        if (is_traced && heap_may_know(block))                       \
            trace_delete(block, second, third, next);                \
        else                                                         \
            next(block, second, third);                              \
    }                                                                \
    RUNTIME_EXPORT DeleteFunction name __attribute__((alias("hook" #name)));
DELETE_FORMS(DELETE_HOOK)
// NOLINTEND(bugprone-macro-parentheses)

/* A C++ plug-in of a C program brings its own definitions, which the hooks would not find. */
static __attribute__((constructor)) void withdraw_those_with_no_next(void)
{
#define FORM_ADDRESS(name) &form##name,
    static Form *const forms[] = {NEW_FORMS(FORM_ADDRESS) DELETE_FORMS(FORM_ADDRESS)};
    const char *names[sizeof forms / sizeof(Form *)];
    size_t count = 0;
    for (size_t i = 0; i < sizeof forms / sizeof(Form *); i++)
        if (!prepare(forms[i]))
            names[count++] = forms[i]->next.name;
    linkage_withdraw(names, count);
}
