/* The waits view: the places at which threads waited, with idle workers last. A place is ranked by
 * the thread that waited longest there, so that a pool of threads counts as one. */
#include "tables/waits.h"
#include "query/frames/function_set.h"
#include "util/id_map.h"
#include "views/core/owner_names.h"
#include "views/waits/wait_views.h"

enum { LONGEST, TOTAL, THREADS, CAUSE, WHERE, FUNCTION, CALL, COUNT, IDLE, RANK };
enum { NAMED_CALLERS = 3, MAX_FRAMES = 32, IDLE_PERCENT = 90, IDLE_DISCOUNT = 50 };

typedef struct Place {
    WaitState state;
    const char *function; /* the innermost of the program's own */
    const char *call;     /* what it called in a system library, or "" */
    char *where;
    bool is_lock; /* it waits for a mutex or a read-write lock */
    uint64_t total_ns;
    uint64_t count;
    uint64_t longest_ns;
    uint64_t threads;
    uint64_t idle_threads;
} Place;

/* What one thread waited at one place. */
typedef struct Stay {
    Place *place;
    uint64_t process;
    uint64_t thread;
    uint64_t duration_ns;
} Stay;

typedef struct Places {
    FunctionSet *functions;
    GHashTable *by_name;
    GPtrArray *all;
} Places;

static bool is_plumbing(const Function *function)
{
    static const char *const libraries[] = {"libc.so",   "libc-",  "libpthread", "ld-linux",
                                            "libstdc++", "libc++", "libkymo"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (g_str_has_prefix(function->image, libraries[i]))
            return true;
    /* C++ and Rust compile their standard libraries into the program. */
    const char *name = function->name + (*function->name == '<');
    return g_str_has_prefix(name, "std::") || g_str_has_prefix(name, "core::") ||
           g_str_has_prefix(name, "__");
}

static bool is_root(const char *name)
{
    return g_str_equal(name, "_start") || g_str_equal(name, "start_thread") ||
           strstr(name, "__libc_start");
}

/* Returns the functions of a stack, innermost first, without those that start a thread. */
static GArray *list_functions(Places *places, Recording *recording, uint64_t stack)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    GArray *functions = g_array_new(false, false, sizeof(Function));
    while (stack && functions->len < MAX_FRAMES) {
        const StackEntry *entry = dictionary_stack(dictionary, stack);
        const uint32_t *ids;
        size_t count = function_set_at_frame(places->functions, recording, entry->frame, &ids);
        while (count-- > 0) {
            const Function *function = function_set_get(places->functions, ids[count]);
            if (is_root(function->name))
                return functions;
            g_array_append_vals(functions, function, 1);
        }
        stack = entry->parent;
    }
    return functions;
}

static Place describe(Places *places, Recording *recording, uint64_t stack, WaitState state)
{
    g_autoptr(GArray) functions = list_functions(places, recording, stack);
    Place place = {state, .call = ""};
    guint at = 0;
    for (; at < functions->len && is_plumbing(&g_array_index(functions, Function, at)); at++) {
        place.call = g_array_index(functions, Function, at).name;
        place.is_lock |= strstr(place.call, "mutex") || strstr(place.call, "rwlock");
    }
    place.function = at < functions->len ? g_array_index(functions, Function, at).name : place.call;
    GString *where = g_string_new(place.call);
    for (int named = 0; at < functions->len && named < NAMED_CALLERS; at++) {
        const Function *function = &g_array_index(functions, Function, at);
        if (is_plumbing(function))
            continue;
        g_string_append_printf(where, "%s%s", where->len ? " < " : "", function->name);
        named++;
    }
    place.where = g_string_free(where, false);
    return place;
}

/* Returns the position of a stack's place, counted from 1. */
static uint32_t find_place(Places *places, Recording *recording, uint64_t stack, WaitState state)
{
    /* Where a thread was preempted says nothing of why it had to wait. */
    Place place = state == WAIT_RUNNABLE
                      ? (Place){state, NAME_RUNNABLE, "", g_strdup("for a processor")}
                      : describe(places, recording, stack, state);
    char *name = g_strdup_printf("%d %s", state, place.where);
    uint32_t position = GPOINTER_TO_UINT(g_hash_table_lookup(places->by_name, name));
    if (position) {
        g_free(name);
        g_free(place.where);
        return position;
    }
    g_ptr_array_add(places->all, g_memdup2(&place, sizeof place));
    g_hash_table_insert(places->by_name, name, GUINT_TO_POINTER(places->all->len));
    return places->all->len;
}

/* Returns the thread that has run longest. It does the program's work, and under a launcher such
 * as java's it is not the main thread. */
static uint64_t find_busiest(const GArray *stays, const OwnerNames *names)
{
    g_autoptr(GHashTable) waited = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < stays->len; i++) {
        const Stay *stay = &g_array_index(stays, Stay, i);
        void *thread = GSIZE_TO_POINTER(stay->thread);
        uint64_t sum_ns = GPOINTER_TO_SIZE(g_hash_table_lookup(waited, thread)) + stay->duration_ns;
        g_hash_table_insert(waited, thread, GSIZE_TO_POINTER(sum_ns));
    }
    uint64_t busiest = 0;
    int64_t most_ns = 0;
    for (guint i = 0; i < stays->len; i++) {
        uint64_t thread = g_array_index(stays, Stay, i).thread;
        int64_t run_ns =
            (int64_t)(owner_names_get(names, 0, thread).lifetime_ns -
                      GPOINTER_TO_SIZE(g_hash_table_lookup(waited, GSIZE_TO_POINTER(thread))));
        busiest = run_ns > most_ns ? thread : busiest;
        most_ns = MAX(most_ns, run_ns);
    }
    return busiest;
}

static void add_stay(const Stay *stay, Owner owner, bool is_busiest)
{
    Place *place = stay->place;
    place->longest_ns = MAX(place->longest_ns, stay->duration_ns);
    place->threads++;
    place->idle_threads += !is_busiest && owner.tid != owner.pid &&
                           stay->duration_ns >= owner.lifetime_ns / 100 * IDLE_PERCENT;
}

static void add_recording(Places *places, const Query *query, Recording *recording)
{
    IdMap place_of_stack = {0};
    IdMap stay_of_thread = {0};
    g_autoptr(GArray) stays = g_array_new(false, false, sizeof(Stay));
    g_autoptr(Scan) scan = query_scan(query, recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        WaitState state = row[WAIT_STATE] < WAIT_STATE_COUNT ? row[WAIT_STATE] : WAIT_OTHER;
        uint32_t *position = id_map_slot(&place_of_stack, row[WAIT_STACK], state);
        if (!*position)
            *position = find_place(places, recording, row[WAIT_STACK], state);
        Place *place = places->all->pdata[*position - 1];
        uint32_t *stay = id_map_slot(&stay_of_thread, row[WAIT_THREAD], *position);
        if (!*stay)
            *stay =
                g_array_append_vals(stays, &(Stay){place, row[WAIT_PROCESS], row[WAIT_THREAD]}, 1)
                    ->len;
        g_array_index(stays, Stay, *stay - 1).duration_ns += row[WAIT_DURATION];
        place->total_ns += row[WAIT_DURATION];
        place->count += row[WAIT_COUNT];
    }
    id_map_clear(&place_of_stack);
    id_map_clear(&stay_of_thread);
    g_autoptr(OwnerNames) names = owner_names_load(recording);
    uint64_t busiest = find_busiest(stays, names);
    for (guint i = 0; i < stays->len; i++) {
        const Stay *stay = &g_array_index(stays, Stay, i);
        add_stay(stay, owner_names_get(names, stay->process, stay->thread),
                 stay->thread == busiest);
    }
}

/* Idle workers spend nearly all of their lives at one place, waiting to be given something to do.
 * A lone thread that sleeps or reads may as well be the one that the others wait for. */
static bool is_idle(const Place *place)
{
    bool awaits_work = place->state == WAIT_FUTEX || place->state == WAIT_POLL ||
                       place->state == WAIT_SIGNAL || place->threads > 1;
    return awaits_work && !place->is_lock && place->state != WAIT_RUNNABLE &&
           place->state != WAIT_FILE && 2 * place->idle_threads > place->threads;
}

static void add_row(Result *result, const Place *place)
{
    bool idles = is_idle(place);
    const char *state = column_state_name(&waits_table.columns[WAIT_STATE], place->state);
    g_autofree char *cause = g_strconcat(state, idles ? " (idle)" : "", NULL);
    /* Idle workers come after every other wait that matters. */
    uint64_t rank = idles ? place->longest_ns / IDLE_DISCOUNT : place->longest_ns;
    result_add_row(result, (Cell[]){
                               [LONGEST] = cell_count(place->longest_ns),
                               [TOTAL] = cell_count(place->total_ns),
                               [THREADS] = cell_count(place->threads),
                               [CAUSE] = cell_text(cause),
                               [WHERE] = cell_text(place->where),
                               [FUNCTION] = cell_text(place->function),
                               [CALL] = cell_text(place->call),
                               [COUNT] = cell_count(place->count),
                               [IDLE] = cell_count(idles),
                               [RANK] = cell_count(rank),
                           });
    result->whole += place->total_ns;
}

Result *build_waits_view(const ViewRequest *request, GError **error)
{
    (void)error;
    static const ResultColumn columns[] = {
        [LONGEST] = {"longest", CELL_INTEGER, "ns"},
        [TOTAL] = {"total", CELL_INTEGER, "ns"},
        [THREADS] = {"threads", CELL_INTEGER, ""},
        [CAUSE] = {"cause", CELL_TEXT},
        [WHERE] = {"where", CELL_TEXT},
        [FUNCTION] = {"function", CELL_TEXT, .look = LOOK_HIDDEN},
        [CALL] = {"call", CELL_TEXT, .look = LOOK_HIDDEN},
        [COUNT] = {"count", CELL_INTEGER, "", LOOK_HIDDEN},
        [IDLE] = {"idle", CELL_BOOL, .look = LOOK_HIDDEN},
        [RANK] = {"rank", CELL_INTEGER, "ns", LOOK_HIDDEN},
    };
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    Places places = {function_set_new(GRAIN_FUNCTION, &request->query.style), by_name, all};
    for (guint i = 0; i < request->query.recordings->len; i++)
        add_recording(&places, &request->query, request->query.recordings->pdata[i]);
    for (guint i = 0; i < all->len; i++) {
        add_row(result, all->pdata[i]);
        g_free(((Place *)all->pdata[i])->where);
    }
    function_set_free(places.functions);
    static const size_t order[] = {RANK, WHERE};
    result_sort(result, WITH_COUNT(order));
    return result;
}
