/* Follows each process's regions and tasks through the runtime's records. */
#include "record/openmp/openmp_events.h"

#include "format/notes.h"

/* Records that nest deeper are taken to be damaged. */
enum { MAX_ACTIVITIES = 1 << 20 };

typedef struct OmpProcess {
    GHashTable *regions;      /* by key */
    GHashTable *serial_tasks; /* those outside of any region; or NULL */
    GHashTable *bodies;       /* the stack of each block, by address */
    uint64_t bodies_version;
    ThreadStacks *stacks;
} OmpProcess;

/* One record, with all that it is about. */
typedef struct OmpEvent {
    OmpTracer *tracer;
    const RuntimeEvent *event;
    OmpProcess *process;
    OmpThread *thread;
    OmpRecord record;
} OmpEvent;

static uint32_t site_of(const OmpEvent *omp)
{
    return stitcher_apply(omp->tracer->stitcher, omp_thread_top(omp->thread)->stitch,
                          omp->event->stack)
        .site;
}

/* After a tail call, only the block's own address tells which construct it is. */
static uint32_t body_of(const OmpEvent *omp)
{
    OmpProcess *process = omp->process;
    AddressSpace *space = omp->event->space;
    uint64_t address = omp->record.detail;
    if (process->bodies_version != space->version)
        g_hash_table_remove_all(process->bodies);
    process->bodies_version = space->version;
    uint32_t body =
        GPOINTER_TO_UINT(g_hash_table_lookup(process->bodies, GSIZE_TO_POINTER(address)));
    if (body || !address || !address_space_find(space, address))
        return body;
    StackOrigin origin = {space, process->stacks, omp->event->thread, omp->event->time};
    body = resolver_intern(omp->tracer->books.session->resolver, &origin,
                           &(RawStack){&(RawFrame){address}, .count = 1});
    g_hash_table_insert(process->bodies, GSIZE_TO_POINTER(address), GUINT_TO_POINTER(body));
    return body;
}

static OmpRegion *find_region(const OmpEvent *omp)
{
    return g_hash_table_lookup(omp->process->regions, GSIZE_TO_POINTER(omp->record.subject));
}

static void begin_region(const OmpEvent *omp)
{
    if (find_region(omp))
        return;
    OmpBooks *books = &omp->tracer->books;
    const OmpMember *outer = omp_thread_top(omp->thread)->member;
    OmpRegion *region = g_new(OmpRegion, 1);
    *region = (OmpRegion){books,
                          omp->record.subject,
                          ++books->region_count,
                          outer ? outer->region->id : 0,
                          outer ? outer->region->level + 1 : 1,
                          .process = omp->event->process,
                          .opener = omp->event->thread,
                          .stack = site_of(omp),
                          .body = body_of(omp),
                          .start_time = omp->event->time,
                          .members = g_ptr_array_new_with_free_func(g_free),
                          .siblings = omp->process->regions};
    g_hash_table_insert(region->siblings, GSIZE_TO_POINTER(region->key), region);
}

static void enter_region(const OmpEvent *omp)
{
    OmpRegion *region = find_region(omp);
    const OmpMember *outer = omp_thread_top(omp->thread)->member;
    /* An inner region is younger than those around it, so none can hold itself. */
    if (!region || (outer && outer->region->id >= region->id))
        return;
    region->team_size = (uint32_t)(omp->record.detail >> 32);
    omp_region_enter(region, omp->thread, (uint32_t)omp->record.detail,
                     stitcher_depth(omp->tracer->stitcher, omp->event->stack), omp->event->time);
}

static void end_region(const OmpEvent *omp)
{
    OmpRegion *region = find_region(omp);
    if (region)
        omp_region_end(region, omp->event->time);
}

static void begin_wait_at(const OmpEvent *omp, uint64_t time)
{
    OmpActivity wait = *omp_thread_top(omp->thread);
    uint64_t kind = omp->record.subject;
    if (kind >= OMP_WAIT_KIND_COUNT || (kind <= OMP_WAIT_TASKGROUP && !wait.member))
        return;
    StackWriter *stacks = resolver_stack_writer(omp->tracer->books.session->resolver);
    wait.is_wait = true;
    wait.owns_task = false;
    wait.wait_kind = (OmpWaitKind)kind;
    wait.wait_stack = stack_writer_push(stacks, site_of(omp), omp->tracer->wait_frames[kind]);
    omp_thread_push(omp->thread, wait, time);
}

static void begin_wait(const OmpEvent *omp)
{
    begin_wait_at(omp, omp->event->time);
}

/* Returns the height of the innermost activity in the present region that passes a test, or 0. */
static guint find_activity(const OmpEvent *omp, bool (*test)(const OmpActivity *, uint64_t))
{
    const OmpActivity *top = omp_thread_top(omp->thread);
    guint height = omp->thread->activities->len;
    for (const OmpActivity *at = top; height && at->member == top->member; at--, height--)
        if (test(at, omp->record.subject))
            return height;
    return 0;
}

static bool is_wait_of_kind(const OmpActivity *activity, uint64_t kind)
{
    return activity->is_wait && activity->wait_kind == kind;
}

static void end_wait(const OmpEvent *omp)
{
    guint height = find_activity(omp, is_wait_of_kind);
    if (!height)
        return;
    omp_thread_pop_to(omp->thread, height - 1, omp->event->time);
    if (omp->record.subject == OMP_WAIT_BARRIER && !omp->record.detail)
        omp_member_end_phase(omp_thread_top(omp->thread)->member);
}

static void take_lock_wait(const OmpEvent *omp)
{
    uint64_t time = omp->event->time;
    guint height = omp->thread->activities->len;
    begin_wait_at(omp, time - MIN(time, runtime_ns_since(omp->event, omp->record.detail)));
    omp_thread_pop_to(omp->thread, height, time);
}

static GHashTable *tasks_of(const OmpEvent *omp)
{
    const OmpMember *member = omp_thread_top(omp->thread)->member;
    GHashTable **tasks = member ? &member->region->tasks : &omp->process->serial_tasks;
    if (!*tasks)
        *tasks = g_hash_table_new_full(NULL, NULL, NULL, g_rc_box_release);
    return *tasks;
}

static void create_task(const OmpEvent *omp)
{
    const OmpTask *parent = omp_thread_top(omp->thread)->task;
    OmpTask task = {omp->record.subject,
                    omp->event->kind == RECORD_OMP_TASKLOOP_CREATE,
                    .parent = parent ? parent->id : 0,
                    .stack = site_of(omp),
                    .body = body_of(omp),
                    .creator = omp->event->thread,
                    .create_time = omp->event->time};
    g_hash_table_insert(tasks_of(omp), GSIZE_TO_POINTER(task.key),
                        g_rc_box_dup(sizeof task, &task));
}

/* An untied task that steps aside "starts" the one beneath it again. */
static bool resume_outer_task(const OmpEvent *omp)
{
    guint height = omp->thread->activities->len;
    const OmpActivity *top = omp_thread_top(omp->thread);
    if (!top->owns_task)
        return false;
    const OmpTask *outer = top[-1].task;
    if (omp->record.subject != (outer ? outer->key : 0) || (outer && outer->is_loop))
        return false;
    omp_thread_pop_to(omp->thread, height - 1, omp->event->time);
    return true;
}

static void start_task(const OmpEvent *omp)
{
    if (resume_outer_task(omp))
        return;
    OmpTask *task = g_hash_table_lookup(tasks_of(omp), GSIZE_TO_POINTER(omp->record.subject));
    if (!task)
        return;
    task = task->is_loop ? g_rc_box_dup(sizeof *task, task) : g_rc_box_acquire(task);
    if (!task->start_time) {
        task->id = ++omp->tracer->books.task_count;
        task->start_time = omp->event->time;
        task->runner = omp->event->thread;
    }
    Stitch stitch = {task->stack, stitcher_depth(omp->tracer->stitcher, omp->event->stack)};
    omp_thread_push(
        omp->thread,
        (OmpActivity){omp_thread_top(omp->thread)->member, task, stitch, .owns_task = true},
        omp->event->time);
}

static void end_task(const OmpEvent *omp)
{
    uint64_t time = omp->event->time;
    void *key = GSIZE_TO_POINTER(omp->record.subject);
    const OmpActivity *top = omp_thread_top(omp->thread);
    bool is_running = top->owns_task && top->task->key == omp->record.subject;
    const OmpTask *task = is_running ? top->task : g_hash_table_lookup(tasks_of(omp), key);
    if (!task)
        return;
    omp_thread_book(omp->thread, time);
    if (task->start_time)
        omp_task_write(omp->thread, task, time);
    if (!task->is_loop)
        g_hash_table_remove(tasks_of(omp), key);
    if (is_running)
        omp_thread_pop_to(omp->thread, omp->thread->activities->len - 1, time);
}

static void take_refusal(const OmpEvent *omp)
{
    static const char *const texts[OMP_REFUSAL_COUNT][2] = {
        [OMP_HAS_OTHER_TOOL] = {"has another OMPT tool in place",
                                "link it without that tool, or unset OMP_TOOL_LIBRARIES"},
        [OMP_TOOLS_DISABLED] = {"runs with OMPT tools disabled", "unset OMP_TOOL"},
        [OMP_LACKS_CALLBACKS] = {"has a runtime without the OMPT callbacks that kymo needs",
                                 "use a libomp built with LIBOMP_OMPT_OPTIONAL"},
        [OMP_USES_OLD_CALLS] = {"has code from a GCC older than 4.9", "build it with a newer one"},
    };
    Session *session = omp->tracer->books.session;
    const Thread *thread = tasks_find(session->tasks, omp->event->tid);
    if (omp->record.subject < OMP_REFUSAL_COUNT)
        note_warning(session->writer, "%s %s, so kymo cannot see its OpenMP regions; %s",
                     thread ? thread->process->name : "a program", texts[omp->record.subject][0],
                     texts[omp->record.subject][1]);
}

#define OFFSET_OF(kind) ((kind)-RECORD_OMP_REGION_BEGIN)

void openmp_take_event(void *state, RuntimeEvent *event)
{
    static void (*const takers[])(const OmpEvent *) = {
        [OFFSET_OF(RECORD_OMP_REGION_BEGIN)] = begin_region,
        [OFFSET_OF(RECORD_OMP_REGION_END)] = end_region,
        [OFFSET_OF(RECORD_OMP_ENTER)] = enter_region,
        [OFFSET_OF(RECORD_OMP_WAIT_BEGIN)] = begin_wait,
        [OFFSET_OF(RECORD_OMP_WAIT_END)] = end_wait,
        [OFFSET_OF(RECORD_OMP_LOCK_WAIT)] = take_lock_wait,
        [OFFSET_OF(RECORD_OMP_TASK_CREATE)] = create_task,
        [OFFSET_OF(RECORD_OMP_TASKLOOP_CREATE)] = create_task,
        [OFFSET_OF(RECORD_OMP_TASK_START)] = start_task,
        [OFFSET_OF(RECORD_OMP_TASK_END)] = end_task,
        [OFFSET_OF(RECORD_OMP_REFUSAL)] = take_refusal,
    };
    OmpTracer *tracer = state;
    if (!*event->process_state) {
        OmpProcess process = {g_hash_table_new(NULL, NULL), NULL, g_hash_table_new(NULL, NULL),
                              .stacks = thread_stacks_new()};
        *event->process_state = g_memdup2(&process, sizeof process);
    }
    if (!*event->thread_state) {
        *event->thread_state = omp_thread_new(&tracer->books, event->process, event->thread, 0);
        g_hash_table_insert(tracer->threads, GUINT_TO_POINTER(event->thread), *event->thread_state);
    }
    OmpEvent omp = {tracer, event, *event->process_state, *event->thread_state};
    cursor_copy(&event->body, &omp.record, sizeof omp.record);
    if (!event->body.failed && omp.thread->activities->len < MAX_ACTIVITIES)
        takers[OFFSET_OF(event->kind)](&omp);
}

void openmp_forget_process(void *state, void *process_state)
{
    (void)state;
    OmpProcess *process = process_state;
    /* What is left had no thread yet. */
    g_autoptr(GList) regions = g_hash_table_get_values(process->regions);
    for (GList *link = regions; link; link = link->next)
        omp_region_end(link->data, 0);
    g_hash_table_unref(process->regions);
    g_clear_pointer(&process->serial_tasks, g_hash_table_unref);
    g_hash_table_unref(process->bodies);
    thread_stacks_free(process->stacks);
    g_free(process);
}
