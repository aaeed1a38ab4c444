/* Divides each thread's time into work and waits, and writes the rows. */
#include "record/openmp/openmp_team.h"

#include "base/search.h"
#include "tables/openmp.h"

/* Brief regions get a sample only now and then, so their work waits for this many samples. */
enum { KEPT_SAMPLES = 4 };

typedef struct Unpaid {
    uint32_t stack;
    uint64_t work_ns;
    uint64_t time;
    uint64_t sample_ns; /* the weight of a sample since the last settlement, or 0 */
} Unpaid;

static void write_row(const OmpThread *thread, TableWriter *table, uint64_t *row)
{
    row[OMP_PROCESS] = thread->process;
    row[OMP_THREAD] = row[OMP_THREAD] ? row[OMP_THREAD] : thread->id;
    table_writer_append(table, row);
}

OmpThread *omp_thread_new(OmpBooks *books, uint32_t process, uint32_t id, uint64_t time)
{
    OmpThread *thread = g_new(OmpThread, 1);
    *thread = (OmpThread){books,
                          process,
                          id,
                          .activities = g_array_new(false, true, sizeof(OmpActivity)),
                          .booked_time = time,
                          .unpaid = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_array_set_size(thread->activities, 1);
    return thread;
}

void omp_thread_free(OmpThread *thread, uint64_t time)
{
    while (omp_thread_top(thread)->member)
        omp_region_end(omp_thread_top(thread)->member->region, time);
    omp_thread_pop_to(thread, 1, time);
    omp_thread_settle(thread, true);
    g_array_unref(thread->activities);
    g_hash_table_unref(thread->unpaid);
    g_free(thread);
}

static Unpaid *unpaid_of(OmpThread *thread, uint32_t stack)
{
    Unpaid *unpaid = g_hash_table_lookup(thread->unpaid, GUINT_TO_POINTER(stack));
    if (!unpaid) {
        unpaid = g_memdup2(&(Unpaid){stack}, sizeof *unpaid);
        g_hash_table_insert(thread->unpaid, GUINT_TO_POINTER(stack), unpaid);
    }
    return unpaid;
}

static uint64_t region_id_of(const OmpActivity *activity)
{
    return activity->member ? activity->member->region->id : 0;
}

void omp_thread_book(OmpThread *thread, uint64_t time)
{
    if (time <= thread->booked_time)
        return;
    const OmpActivity *top = omp_thread_top(thread);
    uint64_t start = thread->booked_time;
    uint64_t length_ns = time - start;
    thread->booked_time = time;
    if (top->task)
        *(top->is_wait ? &top->task->wait_ns : &top->task->work_ns) += length_ns;
    if (top->member)
        *(top->is_wait ? &top->member->wait_ns : &top->member->work_ns) += length_ns;
    if (top->is_wait) {
        write_row(thread, thread->books->waits,
                  (uint64_t[]){[OMP_TIME] = start,
                               [OMP_DURATION] = length_ns,
                               [OMP_STACK] = top->wait_stack,
                               [OMP_REGION] = region_id_of(top),
                               [OMP_WAIT_KIND] = top->wait_kind});
    } else if (top->member) {
        top->member->phase_ns += length_ns;
        top->member->done_time = time;
        Unpaid *unpaid = unpaid_of(thread, top->stitch.base);
        unpaid->work_ns += length_ns;
        unpaid->time = time - 1;
    }
}

void omp_thread_push(OmpThread *thread, OmpActivity activity, uint64_t time)
{
    omp_thread_book(thread, time);
    g_array_append_val(thread->activities, activity);
}

void omp_thread_pop_to(OmpThread *thread, guint height, uint64_t time)
{
    omp_thread_book(thread, time);
    while (thread->activities->len > height) {
        const OmpActivity *top = omp_thread_top(thread);
        if (top->owns_task)
            g_rc_box_release(top->task);
        thread->activities->len--;
    }
}

static void pay(const OmpThread *thread, Unpaid *unpaid, uint32_t stack, uint64_t most_ns)
{
    uint64_t paid_ns = MIN(unpaid->work_ns, most_ns);
    unpaid->work_ns -= paid_ns;
    const uint64_t row[] = {[OMP_TIME] = unpaid->time,
                            [OMP_DURATION] = paid_ns,
                            [OMP_PROCESS] = thread->process,
                            [OMP_THREAD] = thread->id,
                            [OMP_STACK] = stack};
    if (paid_ns)
        table_writer_append(thread->books->work, row);
}

void omp_thread_take_sample(OmpThread *thread, uint64_t time, uint32_t stack, uint64_t weight_ns)
{
    const OmpActivity *top = omp_thread_top(thread);
    /* In the runtime it may be waiting for a lock, which is told only afterwards. */
    if (!top->member || top->is_wait || thread->was_in_runtime)
        return;
    omp_thread_book(thread, time);
    Unpaid *unpaid = unpaid_of(thread, top->stitch.base);
    unpaid->sample_ns = weight_ns;
    pay(thread, unpaid, stack, weight_ns);
}

void omp_thread_settle(OmpThread *thread, bool is_final)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, thread->unpaid);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        Unpaid *unpaid = value;
        uint64_t kept_ns = is_final ? 0 : MIN(unpaid->work_ns, KEPT_SAMPLES * unpaid->sample_ns);
        pay(thread, unpaid, unpaid->stack, unpaid->work_ns - kept_ns);
        unpaid->sample_ns = 0;
        if (!kept_ns)
            g_hash_table_iter_remove(&iterator);
    }
}

static void close_phase(OmpRegion *region)
{
    uint64_t mean_ns = region->phase_sum_ns / MAX(region->team_size, 1);
    region->slowest_ns += region->phase_most_ns;
    region->saving_ns += region->phase_most_ns - MIN(mean_ns, region->phase_most_ns);
    region->phase_sum_ns = region->phase_most_ns = 0;
}

/* No thread passes a barrier before all have passed the one before, so one phase is open. */
void omp_member_end_phase(OmpMember *member)
{
    OmpRegion *region = member->region;
    if (member->phase > region->phase)
        close_phase(region);
    region->phase = MAX(region->phase, member->phase);
    region->phase_sum_ns += member->phase_ns;
    region->phase_most_ns = MAX(region->phase_most_ns, member->phase_ns);
    member->phase_ns = 0;
    member->phase++;
}

void omp_region_enter(OmpRegion *region, OmpThread *thread, uint32_t number, uint32_t depth,
                      uint64_t time)
{
    OmpMember *member = g_new(OmpMember, 1);
    *member = (OmpMember){region, thread, thread->activities->len, number, time, time};
    g_ptr_array_add(region->members, member);
    thread->is_worker |= number && member->height == 1;
    omp_thread_push(thread, (OmpActivity){member, NULL, {region->stack, depth}}, time);
}

static void leave(OmpMember *member, uint64_t time)
{
    OmpThread *thread = member->thread;
    while (omp_thread_top(thread)->member != member)
        omp_region_end(omp_thread_top(thread)->member->region, time);
    omp_thread_pop_to(thread, member->height, time);
    uint64_t stay_ns = time - MIN(time, member->entry_time);
    OmpMember *outer = omp_thread_top(thread)->member;
    if (outer)
        outer->phase_ns += stay_ns;
    write_row(thread, thread->books->members,
              (uint64_t[]){[OMP_TIME] = member->entry_time,
                           [OMP_DURATION] = stay_ns,
                           [OMP_STACK] = member->region->stack,
                           [OMP_REGION] = member->region->id,
                           [OMP_MEMBER_NUMBER] = member->number,
                           [OMP_MEMBER_DONE] = member->done_time,
                           [OMP_MEMBER_WORK] = member->work_ns,
                           [OMP_MEMBER_WAIT] = member->wait_ns,
                           [OMP_MEMBER_BODY] = member->region->body});
}

static int compare_phases(const void *left, const void *right)
{
    return compare_u64((*(OmpMember *const *)left)->phase, (*(OmpMember *const *)right)->phase);
}

void omp_region_end(OmpRegion *region, uint64_t time)
{
    g_hash_table_remove(region->siblings, GSIZE_TO_POINTER(region->key));
    uint64_t row[] = {[OMP_TIME] = region->start_time,
                      [OMP_DURATION] = time - MIN(time, region->start_time),
                      [OMP_PROCESS] = region->process,
                      [OMP_THREAD] = region->opener,
                      [OMP_STACK] = region->stack,
                      [OMP_REGION] = region->id,
                      [OMP_REGION_PARENT] = region->parent,
                      [OMP_REGION_LEVEL] = region->level,
                      [OMP_REGION_TEAM_SIZE] = region->team_size,
                      [OMP_REGION_BODY] = region->body,
                      [OMP_REGION_SAVING] = 0};
    g_ptr_array_sort(region->members, compare_phases);
    for (guint i = 0; i < region->members->len; i++) {
        OmpMember *member = region->members->pdata[i];
        leave(member, time);
        omp_member_end_phase(member);
        row[OMP_REGION_WORK] += member->work_ns;
        row[OMP_REGION_WAIT] += member->wait_ns;
    }
    close_phase(region);
    row[OMP_REGION_SLOWEST] = region->slowest_ns;
    row[OMP_REGION_SAVING] = region->saving_ns;
    table_writer_append(region->books->regions, row);
    g_ptr_array_unref(region->members);
    g_clear_pointer(&region->tasks, g_hash_table_unref);
    g_free(region);
}

void omp_task_write(const OmpThread *thread, const OmpTask *task, uint64_t time)
{
    write_row(thread, thread->books->tasks,
              (uint64_t[]){[OMP_TIME] = task->start_time,
                           [OMP_DURATION] = time - task->start_time,
                           [OMP_THREAD] = task->runner,
                           [OMP_STACK] = task->stack,
                           [OMP_REGION] = region_id_of(omp_thread_top(thread)),
                           [OMP_TASK_ID] = task->id,
                           [OMP_TASK_PARENT] = task->parent,
                           [OMP_TASK_CREATOR] = task->creator,
                           [OMP_TASK_DELAY] = task->start_time - task->create_time,
                           [OMP_TASK_BODY] = task->body,
                           [OMP_TASK_WORK] = task->work_ns,
                           [OMP_TASK_WAIT] = task->wait_ns});
}
