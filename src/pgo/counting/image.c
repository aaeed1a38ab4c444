/* The life of a counted image: its first use in each thread, forks, and its unloading. */
#include "base/hash.h"
#include "pgo/counting/counting.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* This is what pthread_atfork calls. Before glibc 2.28, that one needs -pthread. */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *image);
extern void *__dso_handle __attribute__((visibility("hidden")));

CountingImage kymo_counting_image;
__thread uint64_t *__kymo_cells;
const char link_advice __asm__(LINK_ADVICE_SYMBOL) __attribute__((visibility("hidden"))) = 0;

static uint64_t *scratch;        /* takes the counts that are not kept */
static uint64_t *inherited_arcs; /* minus what gcc's counters held when this process was forked */
static bool has_arcs;

/* No handler may count while a thread has no cells, and the program's errno must stay. */
typedef struct Shelter {
    uint64_t signal_mask;
    int saved_errno;
} Shelter;

static Shelter enter_shelter(void)
{
    Shelter shelter = {0, errno};
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &(uint64_t){UINT64_MAX}, &shelter.signal_mask,
                sizeof(uint64_t));
    return shelter;
}

static void leave_shelter(const Shelter *shelter)
{
    errno = shelter->saved_errno;
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &shelter->signal_mask, NULL, sizeof(uint64_t));
}

/* It calls no library function, since the program may have its own, counted, of the same name. */
static void lay_out_units(AreaImage *image)
{
    static const char no_memory[] = "kymo: no memory for the counters of this program\n";
    for (CountedUnit *unit = counted_units; unit < counted_units_end; unit++) {
        unit->first_cell = image->cell_count;
        image->cell_count += unit->cell_count;
        image->bytes += sizeof(AreaUnit) + unit->plan_bytes;
        image->hash = hash_pair(image->hash, unit->plan_hash) | 1;
        has_arcs |= unit->gcov_info != NULL;
    }
    scratch = kymo_counting_map_private(NULL, (image->cell_count + 1) * sizeof *scratch);
    if (scratch)
        return;
    system_call(SYS_write, STDERR_FILENO, no_memory, sizeof no_memory - 1);
    system_call(SYS_exit_group, 125);
}

/* Returns the image's index in the area, or MAX_AREA_IMAGES. */
static uint32_t register_image(CountArea *area, AreaImage image)
{
    for (uint32_t i = published_count(&area->head.image_count, MAX_AREA_IMAGES); i--;)
        if (__atomic_load_n(&area->images[i].hash, __ATOMIC_ACQUIRE) == image.hash)
            return i;
    uint64_t offset = kymo_counting_reserve(area, image.bytes);
    uint32_t index = __atomic_fetch_add(&area->head.image_count, 1, __ATOMIC_RELAXED);
    char *data =
        offset && index < MAX_AREA_IMAGES ? kymo_counting_map(area, offset, image.bytes) : NULL;
    if (!data)
        return MAX_AREA_IMAGES;
    char *at = data;
    for (const CountedUnit *unit = counted_units; unit < counted_units_end; unit++) {
        at = mempcpy(at, &(AreaUnit){unit->first_cell, unit->plan_bytes}, sizeof(AreaUnit));
        at = mempcpy(at, unit->plan, unit->plan_bytes);
    }
    system_call(SYS_munmap, data, image.bytes);
    area->images[index] = (AreaImage){0, offset, image.bytes, image.cell_count};
    __atomic_store_n(&area->images[index].hash, image.hash, __ATOMIC_RELEASE);
    return index;
}

static void join(void)
{
    AreaImage image = {0};
    lay_out_units(&image);
    __kymo_cells = scratch;
    CountingImage *self = &kymo_counting_image;
    self->block_bytes = kymo_counting_whole_pages((image.cell_count + 1) * sizeof *scratch);
    /* A set-uid program must not write where its caller says. */
    if (getauxval(AT_SECURE))
        return;
    CountingProcess *process = kymo_counting_find_process();
    self->index = process ? register_image(process->area, image) : MAX_AREA_IMAGES;
    if (self->index == MAX_AREA_IMAGES) {
        dprintf(STDERR_FILENO,
                "kymo: cannot make shared memory, so %s runs uncounted; check "
                "'ulimit -f' and 'ulimit -v'\n",
                program_invocation_short_name);
        return;
    }
    __atomic_fetch_add(&process->image_count, 1, __ATOMIC_RELAXED);
    self->process = process;
}

/* Counted code may run before any constructor. */
static void join_once(void)
{
    enum { NOT_BEGUN, BEGUN, DONE };
    static int state;
    int expected = NOT_BEGUN;
    if (__atomic_compare_exchange_n(&state, &expected, BEGUN, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_ACQUIRE)) {
        join();
        __atomic_store_n(&state, DONE, __ATOMIC_RELEASE);
    }
    while (__atomic_load_n(&state, __ATOMIC_ACQUIRE) != DONE)
        system_call(SYS_sched_yield);
}

void __kymo_attach_1(void)
{
    Shelter shelter = enter_shelter();
    if (!__kymo_cells) {
        join_once();
        __kymo_cells = scratch;
        uint64_t *cells = kymo_counting_image.process ? kymo_counting_take_block(NULL) : NULL;
        __kymo_cells = cells ? cells : scratch;
    }
    leave_shelter(&shelter);
}

static void owe_arcs(int change)
{
    CountingProcess *process = kymo_counting_image.process;
    if (has_arcs && !process->is_left_out)
        __atomic_fetch_add(&process->area->head.owed_arcs, change, __ATOMIC_RELAXED);
}

/* The functions in progress hold the address of the cells, so the child's go to the same place. */
static void after_fork(void)
{
    CountingImage *self = &kymo_counting_image;
    Shelter shelter = enter_shelter();
    uint64_t *cells = __kymo_cells;
    __kymo_cells = scratch;
    self->process->is_left_out = self->process->area->head.omits_children;
    if (cells && cells != scratch && !kymo_counting_take_block(cells))
        kymo_counting_map_private(cells, self->block_bytes);
    if (has_arcs && (inherited_arcs = kymo_counting_map_private(inherited_arcs, self->block_bytes)))
        kymo_counting_add_arcs(inherited_arcs, -1);
    owe_arcs(1);
    __kymo_cells = cells;
    leave_shelter(&shelter);
}

static void on_load(void)
{
    __kymo_attach_1();
    if (!kymo_counting_image.process)
        return;
    Shelter shelter = enter_shelter();
    uint64_t *cells = __kymo_cells;
    __kymo_cells = scratch;
    kymo_counting_locate_image();
    __register_atfork(NULL, NULL, after_fork, __dso_handle);
    owe_arcs(1);
    __kymo_cells = cells;
    leave_shelter(&shelter);
}

static bool has_recorder(const AreaHead *head)
{
    return head->recorder_pid &&
           (head->is_closed || system_call(SYS_kill, head->recorder_pid, 0) != -ESRCH);
}

/* Other threads may run on, so nothing is unmapped. */
static void on_unload(void)
{
    CountingProcess *process = kymo_counting_image.process;
    if (!process)
        return;
    __kymo_attach_1();
    Shelter shelter = enter_shelter();
    uint64_t *cells = __kymo_cells;
    for (size_t i = 0; inherited_arcs && i < kymo_counting_image.block_bytes / sizeof *cells; i++)
        cells[i] += inherited_arcs[i];
    kymo_counting_add_arcs(cells, 1);
    owe_arcs(-1);
    __kymo_cells = scratch;
    if (__atomic_sub_fetch(&process->image_count, 1, __ATOMIC_ACQ_REL) == 0 &&
        !has_recorder(&process->area->head))
        kymo_counting_write(process);
    __kymo_cells = cells;
    leave_shelter(&shelter);
}

/* The lowest priority runs before the image's own constructors, and after its destructors. */
static void (*load_hook)(void) __attribute__((used, section(".init_array.00001"))) = on_load;
static void (*unload_hook)(void) __attribute__((used, section(".fini_array.00001"))) = on_unload;
