/* Puts the stubs of an image in a segment that every process which maps the image can copy. */
#include "record/trace/planner.h"

#include "base/page.h"
#include "format/notes.h"
#include "record/trace/mismatch.h"
#include "record/trace/patcher.h"
#include "util/short_names.h"

#include <errno.h>
#include <sys/shm.h>

typedef struct PlanningJob {
    Planner *planner;
    Image *image;
    ImagePlan *result;
} PlanningJob;

static void free_plan(void *pointer)
{
    ImagePlan *plan = pointer;
    image_targets_free(plan->targets);
    if (plan->plan)
        shmdt(plan->plan);
    g_free(plan);
}

Planner planner_new(Writer *writer, const GPtrArray *patterns)
{
    return (Planner){writer, trace_patterns_new(patterns), probe_tables_new(writer),
                     g_ptr_array_new_with_free_func(free_plan)};
}

static void warn_of_problems(Writer *writer, const Image *image, GPtrArray *const *names)
{
    static const char *const reasons[PATCH_PROBLEM_COUNT] = {
        [PATCH_TOO_SHORT] = "is too short for a jump; trace its callers",
        [PATCH_JUMPED_INTO] = "has a jump into its first bytes; trace its callers",
        [PATCH_UNMOVABLE] = "begins with an instruction that kymo cannot move; trace its callers",
        [PATCH_ODD_FRAME] = "does not keep the stack as an ordinary function does",
        [PATCH_KNOWS_CALLER] = "uses its return address, which tracing would change",
        [PATCH_RESOLVER] = "only picks among others; trace those, as with '__NAME_*'",
        [PATCH_CROWDED] =
            "is too near another probe or function that is traced; trace one at a time",
        [PATCH_GO] = "is in a program that has Go, whose runtime moves stacks",
    };
    for (size_t i = 0; i < PATCH_PROBLEM_COUNT; i++) {
        if (!reasons[i] || !names[i]->len)
            continue;
        g_autofree char *list = list_some_names(names[i]);
        note_warning(writer, "%s in %s %s not traced, since %s %s", list, path_tail(image->path),
                     names[i]->len > 1 ? "are" : "is", names[i]->len > 1 ? "each" : "it",
                     reasons[i]);
    }
}

static void make_stubs(Planner *planner, const ImageTargets *targets, GArray *stubs, GArray *probes)
{
    GPtrArray *left_alone[PATCH_PROBLEM_COUNT];
    for (size_t i = 0; i < PATCH_PROBLEM_COUNT; i++)
        left_alone[i] = g_ptr_array_new();
    Patcher *patcher = patcher_new(targets);
    bool has_go = binary_is_go(targets->image->binary);
    /* Functions come last in the list, and have less choice of where their jumps go. */
    for (guint i = targets->chosen->len; i-- > 0;) {
        const TraceTarget *target = &g_array_index(targets->chosen, TraceTarget, i);
        Stub stub;
        PatchProblem problem =
            has_go ? PATCH_GO : patcher_make_stub(patcher, target, stubs->len, &stub);
        if (problem && target->role == ROLE_LOADER)
            note_warning(planner->writer, "kymo cannot follow this loader, so the libraries that "
                                          "are loaded later are not traced");
        else if (problem)
            g_ptr_array_add(left_alone[problem], target->name);
        if (problem)
            continue;
        stub.zone |= writer_string(planner->writer, target->zone);
        stub.probe = probes->len;
        if (target->note) {
            target->note->probe.event = probe_tables_declare(planner->probes, target->note);
            g_array_append_val(probes, target->note->probe);
        }
        g_array_append_val(stubs, stub);
    }
    patcher_free(patcher);
    warn_of_problems(planner->writer, targets->image, left_alone);
    for (size_t i = 0; i < PATCH_PROBLEM_COUNT; i++)
        g_ptr_array_unref(left_alone[i]);
}

/* The stubs are all in one segment of code, which is changed as a whole so that it stays one mapping. */
static void fill_header(Plan *plan, const Binary *binary, const GArray *stubs, const GArray *probes)
{
    *plan = (Plan){.bytes = sizeof *plan + stubs->len * sizeof(Stub) + probes->len * sizeof(Probe),
                   .image_start = UINT64_MAX,
                   .stub_count = stubs->len,
                   .probe_count = probes->len};
    uint64_t site;
    memcpy(&site, stubs->data + offsetof(Stub, site), sizeof site);
    for (guint i = 0; i < binary->segments->len; i++) {
        const Segment *segment = &g_array_index(binary->segments, Segment, i);
        plan->image_start = MIN(plan->image_start, segment->address);
        plan->image_end = MAX(plan->image_end, segment->address + segment->size);
        if (site - segment->address < segment->size) {
            plan->code_start = segment->address & -(uint64_t)PAGE_BYTES;
            plan->code_end =
                (segment->address + segment->size + PAGE_BYTES - 1) & -(uint64_t)PAGE_BYTES;
        }
    }
}

static void publish(Planner *planner, ImagePlan *result, const GArray *stubs, const GArray *probes)
{
    const Image *image = result->targets->image;
    Plan header;
    fill_header(&header, image->binary, stubs, probes);
    result->segment = shmget(IPC_PRIVATE, header.bytes, IPC_CREAT | 0600);
    Plan *plan = shmat(result->segment, NULL, 0);
    if ((intptr_t)plan == -1)
        note_warning(
            planner->writer,
            "cannot make System V shared memory (%s), so %s is not traced; check 'ipcs -l'",
            g_strerror(errno), image->path);
    /* Linux lets others attach to a removed segment for as long as anyone is attached. */
    shmctl(result->segment, IPC_RMID, NULL);
    if ((intptr_t)plan == -1)
        return;
    *plan = header;
    memcpy(plan->stubs, stubs->data, stubs->len * sizeof(Stub));
    if (probes->len)
        memcpy(plan->stubs + stubs->len, probes->data, probes->len * sizeof(Probe));
    result->plan = plan;
}

static void *run_job(void *pointer)
{
    PlanningJob *job = pointer;
    ImageTargets *targets = job->result->targets =
        image_targets_new(job->image, job->planner->patterns);
    g_autoptr(GArray) stubs = g_array_new(false, false, sizeof(Stub));
    g_autoptr(GArray) probes = g_array_new(false, false, sizeof(Probe));
    if (targets->chosen->len)
        make_stubs(job->planner, targets, stubs, probes);
    if (stubs->len)
        publish(job->planner, job->result, stubs, probes);
    return NULL;
}

const ImagePlan *planner_plan(Planner *planner, Image *image)
{
    for (guint i = 0; i < planner->plans->len; i++)
        if (((ImagePlan *)planner->plans->pdata[i])->targets->image == image)
            return planner->plans->pdata[i];
    PlanningJob job = {planner, image, g_new0(ImagePlan, 1)};
    with_stack_for_names(run_job, &job);
    g_ptr_array_add(planner->plans, job.result);
    return job.result;
}

const ImagePlan *planner_find(const Planner *planner, int segment)
{
    for (guint i = 0; i < planner->plans->len; i++) {
        const ImagePlan *plan = planner->plans->pdata[i];
        if (plan->plan && plan->segment == segment)
            return plan;
    }
    return NULL;
}

static void *warn_of_patterns(void *pointer)
{
    Planner *planner = pointer;
    g_autoptr(GPtrArray) images = g_ptr_array_new();
    for (guint i = 0; i < planner->plans->len; i++)
        g_ptr_array_add(images, ((ImagePlan *)planner->plans->pdata[i])->targets);
    for (guint i = 0; images->len && i < planner->patterns->len; i++) {
        g_autofree char *shortfall =
            pattern_shortfall(&g_array_index(planner->patterns, TracePattern, i), images);
        if (shortfall)
            note_warning(planner->writer, "%s", shortfall);
    }
    return NULL;
}

void planner_finish(Planner *planner)
{
    with_stack_for_names(warn_of_patterns, planner);
    g_ptr_array_unref(planner->plans);
    g_array_unref(planner->patterns);
    probe_tables_free(planner->probes);
}
