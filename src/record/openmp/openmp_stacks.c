/* Reads interned stacks back, and interns their rewritten forms. Each is worked out once. */
#include "record/openmp/openmp_stacks.h"

#include "tables/openmp.h"
#include "util/id_map.h"

typedef enum FrameOwner {
    OWNER_UNKNOWN,
    OWNER_PROGRAM,
    OWNER_SYSTEM,
    OWNER_OPENMP,
    OWNER_KYMO
} FrameOwner;

struct Stitcher {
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

Stitcher *stitcher_new(Resolver *resolver, bool keeps_frames)
{
    StackWriter *stacks = resolver_stack_writer(resolver);
    Stitcher *stitcher = g_new(Stitcher, 1);
    *stitcher = (Stitcher){resolver,
                           stacks,
                           keeps_frames,
                           stack_writer_label(stacks, NAME_RUNTIME),
                           stack_writer_label(stacks, NAME_TRUNCATED),
                           g_byte_array_new(),
                           g_array_new(false, false, sizeof(uint32_t)),
                           .results = g_array_new(false, false, sizeof(Stitched))};
    return stitcher;
}

void stitcher_free(Stitcher *stitcher)
{
    g_byte_array_unref(stitcher->owners);
    g_array_unref(stitcher->frames);
    g_array_unref(stitcher->results);
    id_map_clear(&stitcher->depths);
    id_map_clear(&stitcher->positions);
    g_free(stitcher);
}

bool is_openmp_runtime(const char *path)
{
    /* Packages that bundle a runtime add a hash to its name. */
    return g_regex_match_simple("/lib(gomp|omp|iomp5)(-\\w+)?\\.so[.\\d]*$", path, 0, 0);
}

static FrameOwner owner_of_image(const Image *image)
{
    if (!image)
        return OWNER_PROGRAM;
    if (is_openmp_runtime(image->path))
        return OWNER_OPENMP;
    return image->is_vdso || strstr(image->path, "/libc.so") || strstr(image->path, "/ld-linux")
               ? OWNER_SYSTEM
               : OWNER_PROGRAM;
}

static FrameOwner owner_of(Stitcher *stitcher, uint32_t frame)
{
    while (stitcher->owners->len <= frame)
        g_byte_array_append(stitcher->owners, &(guint8){OWNER_UNKNOWN}, 1);
    guint8 *owner = &stitcher->owners->data[frame];
    if (*owner == OWNER_UNKNOWN)
        *owner = frame == stitcher->kymo_frame
                     ? OWNER_KYMO
                     : owner_of_image(resolver_frame_image(stitcher->resolver, frame));
    return *owner;
}

static bool is_runtime(FrameOwner owner)
{
    return owner == OWNER_OPENMP || owner == OWNER_KYMO;
}

/* Returns how many frames there are. */
static guint load(Stitcher *stitcher, uint32_t stack)
{
    g_array_set_size(stitcher->frames, 0);
    while (stack) {
        uint32_t frame = stack_writer_pop(stitcher->stacks, &stack);
        g_array_append_val(stitcher->frames, frame);
    }
    return stitcher->frames->len;
}

static uint32_t frame_at(const Stitcher *stitcher, guint index)
{
    return g_array_index(stitcher->frames, uint32_t, index);
}

static void drop_stale_results(Stitcher *stitcher)
{
    if (stitcher->epoch == stack_writer_epoch(stitcher->stacks))
        return;
    stitcher->epoch = stack_writer_epoch(stitcher->stacks);
    id_map_clear(&stitcher->depths);
    id_map_clear(&stitcher->positions);
    g_array_set_size(stitcher->results, 0);
}

uint32_t stitcher_depth(Stitcher *stitcher, uint32_t stack)
{
    drop_stale_results(stitcher);
    uint32_t *known = id_map_slot(&stitcher->depths, stack, 0);
    if (!*known) {
        *known = 1;
        for (guint i = load(stitcher, stack); i-- > 0;)
            *known += !is_runtime(owner_of(stitcher, frame_at(stitcher, i)));
    }
    return *known - 1;
}

/* Adds the run of the runtime's frames that ends the first `left`. Returns how many are left. */
static guint add_run(Stitcher *stitcher, guint left, bool calls_block, Stitched *result)
{
    guint rest = left;
    bool has_openmp = false;
    for (; rest && is_runtime(owner_of(stitcher, frame_at(stitcher, rest - 1))); rest--)
        has_openmp |= owner_of(stitcher, frame_at(stitcher, rest - 1)) == OWNER_OPENMP;
    for (guint i = left; stitcher->keeps_frames && i-- > rest;)
        if (frame_at(stitcher, i) != stitcher->kymo_frame)
            result->stack =
                stack_writer_push(stitcher->stacks, result->stack, frame_at(stitcher, i));
    if (calls_block && rest)
        return rest;
    result->is_in_runtime |= has_openmp;
    if (has_openmp && !stitcher->keeps_frames)
        result->stack = resolver_label(stitcher->resolver, result->stack, NAME_OMP_RUNTIME);
    if (!has_openmp || (!rest && frame_at(stitcher, 0) == stitcher->kymo_frame))
        result->stack = stack_writer_push(stitcher->stacks, result->stack, stitcher->kymo_frame);
    return rest;
}

static Stitched rewrite(Stitcher *stitcher, Stitch stitch, uint32_t stack)
{
    guint left = load(stitcher, stack);
    /* Depths count from the true root. */
    if (left && frame_at(stitcher, left - 1) == stitcher->truncated_frame)
        stitch = (Stitch){0};
    for (uint32_t depth = 0; left && depth < stitch.depth; left--)
        depth += !is_runtime(owner_of(stitcher, frame_at(stitcher, left - 1)));
    Stitched result = {stitch.base, stitch.base};
    bool calls_block = stitch.depth;
    for (bool is_past_site = false; left; calls_block = false) {
        uint32_t frame = frame_at(stitcher, left - 1);
        FrameOwner owner = owner_of(stitcher, frame);
        if (is_runtime(owner)) {
            left = add_run(stitcher, left, calls_block, &result);
            is_past_site = true;
            continue;
        }
        result.stack = stack_writer_push(stitcher->stacks, result.stack, frame);
        left--;
        if (owner == OWNER_PROGRAM)
            is_past_site = result.is_in_runtime = false;
        if (!is_past_site)
            result.site = result.stack;
    }
    return result;
}

static Stitched find_result(Stitcher *stitcher, Stitch stitch, uint32_t stack)
{
    drop_stale_results(stitcher);
    uint32_t *position =
        id_map_slot(&stitcher->positions, (uint64_t)stitch.base << 32 | stack, stitch.depth);
    if (!*position) {
        Stitched result = rewrite(stitcher, stitch, stack);
        *position = g_array_append_val(stitcher->results, result)->len;
    }
    return g_array_index(stitcher->results, Stitched, *position - 1);
}

Stitched stitcher_apply(Stitcher *stitcher, Stitch stitch, uint32_t stack)
{
    Stitched result = find_result(stitcher, stitch, stack);
    stack_writer_hold(stitcher->stacks, result.stack);
    return result;
}

uint32_t stitcher_fold(Stitcher *stitcher, uint32_t stack)
{
    stack = find_result(stitcher, (Stitch){0}, stack).stack;
    stack_writer_use(stitcher->stacks, stack);
    return stack;
}
