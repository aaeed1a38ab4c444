/* Works out the identity of a function, and interns it. */
#include "query/frames/function_set.h"

struct FunctionSet {
    GPtrArray *functions;
    GHashTable *ids; /* by Function; each is 1 too high */
};

static guint hash_function(const void *pointer)
{
    const Function *function = pointer;
    return g_str_hash(function->name) * 31 + g_str_hash(function->image) +
           g_str_hash(function->build) + function->line;
}

static gboolean is_same_function(const void *left_pointer, const void *right_pointer)
{
    const Function *left = left_pointer;
    const Function *right = right_pointer;
    return g_str_equal(left->name, right->name) && g_str_equal(left->image, right->image) &&
           g_str_equal(left->declared_in, right->declared_in) &&
           g_str_equal(left->build, right->build) && left->line == right->line;
}

FunctionSet *function_set_new(void)
{
    FunctionSet *set = g_new(FunctionSet, 1);
    *set = (FunctionSet){g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new(hash_function, is_same_function)};
    return set;
}

void function_set_free(FunctionSet *set)
{
    g_hash_table_unref(set->ids);
    g_ptr_array_unref(set->functions);
    g_free(set);
}

size_t function_set_count(const FunctionSet *set)
{
    return set->functions->len;
}

const Function *function_set_get(const FunctionSet *set, uint32_t id)
{
    return set->functions->pdata[id];
}

uint32_t function_set_add(FunctionSet *set, const Function *function)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(set->ids, function));
    if (!id) {
        Function *kept = g_memdup2(function, sizeof *function);
        g_ptr_array_add(set->functions, kept);
        id = set->functions->len;
        g_hash_table_insert(set->ids, kept, GUINT_TO_POINTER(id));
    }
    return id - 1;
}

/* Returns, by path, the build of each image whose file name another build has too, in another
 * folder. A build is known by its build id, or else by its path. */
static GHashTable *find_namesakes(Recording *recording)
{
    g_autoptr(GHashTable) builds = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) first_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared_names = g_hash_table_new(g_str_hash, g_str_equal);
    const GArray *images = recording_frames(recording)->images;
    for (guint id = 1; id < images->len; id++) {
        const ImageEntry *image = &g_array_index(images, ImageEntry, id);
        const char *path = recording_string(recording, image->path);
        const char *build = image->build_id ? recording_string(recording, image->build_id) : path;
        if (!*path || g_hash_table_contains(builds, path))
            continue;
        g_hash_table_insert(builds, (void *)path, (void *)build);
        const char *first = g_hash_table_lookup(first_by_name, path_tail(path));
        if (!first)
            g_hash_table_insert(first_by_name, (void *)path_tail(path), (void *)build);
        else if (!g_str_equal(first, build))
            g_hash_table_add(shared_names, (void *)path_tail(path));
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, builds);
    for (void *path; g_hash_table_iter_next(&iterator, &path, NULL);)
        if (!g_hash_table_contains(shared_names, path_tail(path)))
            g_hash_table_iter_remove(&iterator);
    return g_steal_pointer(&builds);
}

static const char *build_of(Recording *recording, const FrameName *name)
{
    GHashTable *namesakes = recording_cached_table(recording, "namesakes", find_namesakes);
    const char *build = g_hash_table_lookup(namesakes, name->image_path);
    return build ? build : "";
}

static Function function_of(Recording *recording, const FrameName *name, Grain grain)
{
    switch (grain) {
    case GRAIN_NAME:
        return (Function){name->function, "", "", ""};
    case GRAIN_NAME_AND_IMAGE:
        return (Function){name->function, name->image, "", ""};
    case GRAIN_IMAGE:
        return (Function){*name->image ? name->image : name->function, name->image, "", ""};
    case GRAIN_LINE:
        return (Function){name->function, name->image, name->file, build_of(recording, name),
                          name->line};
    default:
        return (Function){name->function, name->image, frame_source(name),
                          build_of(recording, name)};
    }
}

uint32_t function_set_add_name(FunctionSet *set, Recording *recording, const FrameName *name,
                               Grain grain)
{
    Function function = function_of(recording, name, grain);
    function.image_path = name->image_path;
    function.source = frame_source(name);
    return function_set_add(set, &function);
}
