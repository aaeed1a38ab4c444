/* Reads interned stacks back, and interns their rewritten forms. Each is worked out once. */
#include "record/openmp_stacks.h"

#include "format/id_map.h"
#include "format/tables_openmp.h"

typedef enum Owner { OWNER_UNKNOWN, OWNER_PROGRAM, OWNER_SYSTEM, OWNER_OPENMP, OWNER_KYMO } Owner;

struct Grafter {
    Resolver *resolver;
    StackWriter *stacks;
    bool keeps_frames;
    uint32_t kymo_frame;
    uint32_t truncated_frame;
    GByteArray *owners; /* by frame */
    GArray *frames;     /* of the stack at hand, innermost first */
    IdMap depths;       /* by stack, plus 1 */
    IdMap positions;    /* in `results`, from 1 */
    GArray *results;
    uint32_t epoch; /* of the last three */
};

Grafter *grafter_new(Resolver *resolver, bool keeps_frames)
{
    StackWriter *stacks = resolver_stack_writer(resolver);
    Grafter *grafter = g_new(Grafter, 1);
    *grafter = (Grafter){resolver,
                         stacks,
                         keeps_frames,
                         stack_writer_label(stacks, NAME_RUNTIME),
                         stack_writer_label(stacks, NAME_TRUNCATED),
                         g_byte_array_new(),
                         g_array_new(false, false, sizeof(uint32_t)),
                         .results = g_array_new(false, false, sizeof(Grafted))};
    return grafter;
}

void grafter_free(Grafter *grafter)
{
    g_byte_array_unref(grafter->owners);
    g_array_unref(grafter->frames);
    g_array_unref(grafter->results);
    id_map_clear(&grafter->depths);
    id_map_clear(&grafter->positions);
    g_free(grafter);
}

bool is_openmp_runtime(const char *path)
{
    /* Packages that bundle a runtime add a hash to its name. */
    return g_regex_match_simple("/lib(gomp|omp|iomp5)(-\\w+)?\\.so[.\\d]*$", path, 0, 0);
}

static Owner owner_of_image(const Image *image)
{
    if (!image)
        return OWNER_PROGRAM;
    if (is_openmp_runtime(image->path))
        return OWNER_OPENMP;
    return image->is_vdso || strstr(image->path, "/libc.so") || strstr(image->path, "/ld-linux")
               ? OWNER_SYSTEM
               : OWNER_PROGRAM;
}

static Owner owner_of(Grafter *grafter, uint32_t frame)
{
    while (grafter->owners->len <= frame)
        g_byte_array_append(grafter->owners, &(guint8){OWNER_UNKNOWN}, 1);
    guint8 *owner = &grafter->owners->data[frame];
    if (*owner == OWNER_UNKNOWN)
        *owner = frame == grafter->kymo_frame
                     ? OWNER_KYMO
                     : owner_of_image(resolver_frame_image(grafter->resolver, frame));
    return *owner;
}

static bool is_runtime(Owner owner)
{
    return owner == OWNER_OPENMP || owner == OWNER_KYMO;
}

/* Returns how many frames there are. */
static guint load(Grafter *grafter, uint32_t stack)
{
    g_array_set_size(grafter->frames, 0);
    while (stack) {
        uint32_t frame = stack_writer_pop(grafter->stacks, &stack);
        g_array_append_val(grafter->frames, frame);
    }
    return grafter->frames->len;
}

static uint32_t frame_at(const Grafter *grafter, guint index)
{
    return g_array_index(grafter->frames, uint32_t, index);
}

static void drop_stale_results(Grafter *grafter)
{
    if (grafter->epoch == stack_writer_epoch(grafter->stacks))
        return;
    grafter->epoch = stack_writer_epoch(grafter->stacks);
    id_map_clear(&grafter->depths);
    id_map_clear(&grafter->positions);
    g_array_set_size(grafter->results, 0);
}

uint32_t grafter_depth(Grafter *grafter, uint32_t stack)
{
    drop_stale_results(grafter);
    uint32_t *known = id_map_slot(&grafter->depths, stack, 0);
    if (!*known) {
        *known = 1;
        for (guint i = load(grafter, stack); i-- > 0;)
            *known += !is_runtime(owner_of(grafter, frame_at(grafter, i)));
    }
    return *known - 1;
}

/* Adds the run of the runtime's frames that ends the first `left`. Returns how many are left. */
static guint add_run(Grafter *grafter, guint left, bool calls_block, Grafted *result)
{
    guint rest = left;
    bool has_openmp = false;
    for (; rest && is_runtime(owner_of(grafter, frame_at(grafter, rest - 1))); rest--)
        has_openmp |= owner_of(grafter, frame_at(grafter, rest - 1)) == OWNER_OPENMP;
    for (guint i = left; grafter->keeps_frames && i-- > rest;)
        if (frame_at(grafter, i) != grafter->kymo_frame)
            result->stack = stack_writer_push(grafter->stacks, result->stack, frame_at(grafter, i));
    if (calls_block && rest)
        return rest;
    result->is_in_runtime |= has_openmp;
    if (has_openmp && !grafter->keeps_frames)
        result->stack = resolver_label(grafter->resolver, result->stack, NAME_OMP_RUNTIME);
    if (!has_openmp || (!rest && frame_at(grafter, 0) == grafter->kymo_frame))
        result->stack = stack_writer_push(grafter->stacks, result->stack, grafter->kymo_frame);
    return rest;
}

static Grafted rewrite(Grafter *grafter, Graft graft, uint32_t stack)
{
    guint left = load(grafter, stack);
    /* Depths count from the true root. */
    if (left && frame_at(grafter, left - 1) == grafter->truncated_frame)
        graft = (Graft){0};
    for (uint32_t depth = 0; left && depth < graft.depth; left--)
        depth += !is_runtime(owner_of(grafter, frame_at(grafter, left - 1)));
    Grafted result = {graft.base, graft.base};
    bool calls_block = graft.depth;
    for (bool is_past_site = false; left; calls_block = false) {
        uint32_t frame = frame_at(grafter, left - 1);
        Owner owner = owner_of(grafter, frame);
        if (is_runtime(owner)) {
            left = add_run(grafter, left, calls_block, &result);
            is_past_site = true;
            continue;
        }
        result.stack = stack_writer_push(grafter->stacks, result.stack, frame);
        left--;
        if (owner == OWNER_PROGRAM)
            is_past_site = result.is_in_runtime = false;
        if (!is_past_site)
            result.site = result.stack;
    }
    return result;
}

static Grafted find_result(Grafter *grafter, Graft graft, uint32_t stack)
{
    drop_stale_results(grafter);
    uint32_t *position =
        id_map_slot(&grafter->positions, (uint64_t)graft.base << 32 | stack, graft.depth);
    if (!*position) {
        Grafted result = rewrite(grafter, graft, stack);
        *position = g_array_append_val(grafter->results, result)->len;
    }
    return g_array_index(grafter->results, Grafted, *position - 1);
}

Grafted grafter_apply(Grafter *grafter, Graft graft, uint32_t stack)
{
    Grafted result = find_result(grafter, graft, stack);
    stack_writer_hold(grafter->stacks, result.stack);
    return result;
}

uint32_t grafter_fold(Grafter *grafter, uint32_t stack)
{
    stack = find_result(grafter, (Graft){0}, stack).stack;
    stack_writer_use(grafter->stacks, stack);
    return stack;
}
