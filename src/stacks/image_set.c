/* Tells mapped files apart, finds them, and checks that what it found is what was mapped. */
#include "stacks/image_set.h"

#include "base/clock.h"
#include "format/notes.h"
#include "stacks/proc_folder.h"
#include "tables/stacks.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/stat.h>

/* An open file survives deletion, but not `cp new.so old.so`. So small files are copied when they
 * are mapped and larger ones when first used, within a budget. */
enum { COPY_ON_MAP_BYTES = 1 << 20, COPY_ON_USE_BYTES = 16 << 20, COPY_BUDGET_BYTES = 64 << 20 };

struct ImageSet {
    Writer *writer;
    ImageWarnings *warnings;
    GPtrArray *images;
    GHashTable *by_identity; /* a NULL value stands for a file that is not ELF */
    uint64_t copied_bytes;
};

ImageSet *image_set_new(Writer *writer, ImageWarnings *warnings)
{
    ImageSet *set = g_new(ImageSet, 1);
    *set = (ImageSet){writer, warnings, g_ptr_array_new_with_free_func((GDestroyNotify)image_free),
                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return set;
}

void image_set_free(ImageSet *set)
{
    g_hash_table_unref(set->by_identity);
    g_ptr_array_unref(set->images);
    g_free(set);
}

static bool is_32_bit_vdso(pid_t task, const MapEvent *event)
{
    return task && event->path[0] == '[' && event->start <= UINT32_MAX;
}

static Binary *open_vdso(pid_t task, const MapEvent *event, const char *name)
{
    enum { MAX_VDSO_BYTES = 1 << 20 };
    if (is_32_bit_vdso(task, event)) {
        g_autofree void *bytes = g_malloc(MIN(event->size, MAX_VDSO_BYTES));
        return binary_from_bytes(
            bytes, live_process_read(task, event->start, bytes, MIN(event->size, MAX_VDSO_BYTES)),
            name);
    }
    /* Every process of this architecture has the same vDSO as the recorder. */
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return binary_from_bytes(header, size, name);
}

/* overlayfs may put the layer in the high bits of the number that stat gives. */
static bool is_its_inode(const MapEvent *event, uint64_t inode)
{
    return (uint32_t)inode == (uint32_t)event->inode;
}

/* A time in the future comes from some other clock, and tells nothing. */
static bool is_since(const MapEvent *event, uint64_t file_ns)
{
    uint64_t now_ns = clock_read_ns(CLOCK_REALTIME);
    return file_ns > now_ns - (clock_now_ns() - event->time) && file_ns <= now_ns;
}

/* Inode numbers are reused, so the file must also not have changed since it was mapped. */
static bool is_same_file(const Binary *binary, const MapEvent *event)
{
    if (event->build_id)
        return g_strcmp0(binary->build_id, event->build_id) == 0;
    return is_its_inode(event, binary->inode) && !is_since(event, binary->modified_ns);
}

enum { BY_PATH, IN_ITS_ROOT, AS_EXECUTABLE, AS_MAPPING, LOCATION_COUNT };

/* Returns a path at which a mapped file may be. */
static char *location_of(pid_t task, const MapEvent *event, const char *path, size_t location)
{
    if (location == BY_PATH)
        return g_strdup(path);
    return location == IN_ITS_ROOT     ? proc_path(task, 0, "root%s", path)
           : location == AS_EXECUTABLE ? proc_path(task, 0, "exe")
                                       : proc_path(task, 0, "map_files/%" PRIx64 "-%" PRIx64,
                                                   event->start, event->start + event->size);
}

/* Returns NULL with errno set. */
static Binary *find_file(pid_t task, const MapEvent *event, const char *path)
{
    g_autoptr(Binary) copy = event->copy ? binary_open(event->copy, path) : NULL;
    if (copy && is_same_file(copy, event))
        return g_steal_pointer(&copy);
    int error = ESTALE;
    for (size_t i = 0; i < (task ? LOCATION_COUNT : 1); i++) {
        g_autofree char *location = location_of(task, event, path, i);
        g_autoptr(Binary) binary = binary_open(location, path);
        if (!binary && i == BY_PATH)
            error = errno;
        /* tar sets the mtime back. Deleting changes the ctime too, but then /proc holds the file. */
        bool is_by_name = i < AS_EXECUTABLE;
        if (binary && is_same_file(binary, event) &&
            !(is_by_name && !event->build_id && !event->is_past &&
              is_since(event, binary->changed_ns)))
            return g_steal_pointer(&binary);
    }
    errno = error;
    return NULL;
}

static Binary *open_mapped_file(pid_t task, const MapEvent *event, const char *path)
{
    Binary *found = find_file(task, event, path);
    if (found || !task)
        return found;
    int error = errno;
    g_autoptr(Binary) rebuilt = live_process_binary(task, event->start, path);
    if (!rebuilt || (event->build_id && !is_same_file(rebuilt, event))) {
        errno = !rebuilt && errno == ENOEXEC ? ENOEXEC : error;
        return NULL;
    }
    /* The same build has another inode once it is installed again, or copied up by overlayfs. */
    MapEvent by_build = *event;
    by_build.build_id = rebuilt->build_id;
    found = by_build.build_id && !event->build_id ? find_file(task, &by_build, path) : NULL;
    return found ? found : g_steal_pointer(&rebuilt);
}

static void copy_if_small(ImageSet *set, Binary *binary, uint64_t limit)
{
    /* Package managers replace files by renaming. */
    if (binary && !binary->is_copy && binary->size <= limit &&
        set->copied_bytes + binary->size <= COPY_BUDGET_BYTES &&
        !g_str_has_prefix(binary->path, "/usr/") && binary_keep_copy(binary))
        set->copied_bytes += binary->size;
}

static Image *list_image(ImageSet *set, Image contents, const char *build_id)
{
    Image *image = g_memdup2(&contents, sizeof contents);
    g_ptr_array_add(set->images, image);
    image->id = set->images->len;
    const Binary *binary = image->binary;
    Writer *writer = set->writer;
    writer_add_row(
        writer,
        &images_table, [IMAGE_ID] = image->id, [IMAGE_PATH] = writer_string(writer, image->path),
        [IMAGE_BUILD_ID] = writer_string(writer, binary ? binary->build_id : build_id),
        [IMAGE_SIZE] = binary ? binary->size : 0,
        [IMAGE_MODIFIED] = binary ? binary->modified_ns : 0);
    return image;
}

Image *image_set_add_absent(ImageSet *set, const char *path, const char *build_id)
{
    return list_image(set, (Image){.path = g_strdup(path)}, build_id);
}

static Image *add_image(ImageSet *set, pid_t task, const MapEvent *event, const char *path)
{
    bool is_vdso = path[0] == '[';
    Binary *binary = is_vdso ? open_vdso(task, event, path) : open_mapped_file(task, event, path);
    if (is_vdso && binary && event->is_past && event->build_id && !is_same_file(binary, event)) {
        binary_close(binary);
        binary = open_mapped_file(task, event, path);
    }
    int open_error = errno;
    /* Compilers at run time map their code from plain or in-memory files. */
    if (!binary && !is_vdso && !event->build_id &&
        (open_error == ENOEXEC || g_str_has_prefix(path, "/memfd:")))
        return NULL;
    /* /proc tells a file by its inode, and the runtime by its build id. It is one image. */
    g_autofree char *identity =
        binary && binary->build_id ? g_strconcat(binary->build_id, " ", path, NULL) : NULL;
    Image *known = identity ? g_hash_table_lookup(set->by_identity, identity) : NULL;
    if (known && known->binary && !binary_has_changed(known->binary)) {
        known->changed_ns = binary->changed_ns;
        binary_close(binary);
        return known;
    }
    copy_if_small(set, binary, COPY_ON_MAP_BYTES);
    Image *image = list_image(set,
                              (Image){0, g_strdup(path), is_vdso, binary, open_error,
                                      binary ? binary->changed_ns : 0, .is_past = event->is_past,
                                      .is_runtime = g_str_has_suffix(path, "/libkymo-runtime.so")},
                              event->build_id);
    if (identity)
        g_hash_table_insert(set->by_identity, g_steal_pointer(&identity), image);
    return image;
}

static char *identity_of(pid_t task, const MapEvent *event, const char *path)
{
    if (is_32_bit_vdso(task, event))
        return g_strconcat("32 bits ", path, NULL);
    if (event->build_id)
        return g_strconcat(event->build_id, " ", path, NULL);
    struct stat status = {0};
    stat(path, &status);
    return g_strdup_printf("%" PRIu64 " %" PRIu64 " %s", event->inode, timespec_ns(status.st_mtim),
                           path);
}

/* Whether another build may have come into the inode, in whatever mount the process has it. */
static bool was_rewritten(const Image *image, pid_t task, const MapEvent *event)
{
    if (event->build_id || image->is_vdso)
        return false;
    for (size_t i = 0; i < (task ? AS_MAPPING : 1); i++) {
        g_autofree char *location = location_of(task, event, image->path, i);
        struct stat status;
        if (stat(location, &status) == 0 && is_its_inode(event, status.st_ino))
            return timespec_ns(status.st_ctim) != image->changed_ns;
    }
    return false;
}

Image *image_set_get(ImageSet *set, pid_t task, const MapEvent *event)
{
    static const char deleted_mark[] = " (deleted)";
    bool has_file = event->path[0] == '/' && event->path[1] != '/';
    if (!has_file && strcmp(event->path, "[vdso]") != 0)
        return NULL;
    g_autofree char *path = g_strdup(event->path);
    if (g_str_has_suffix(path, deleted_mark))
        path[strlen(path) - strlen(deleted_mark)] = '\0';

    g_autofree char *identity = identity_of(task, event, path);
    void *found;
    if (g_hash_table_lookup_extended(set->by_identity, identity, NULL, &found)) {
        Image *known = found;
        if (!known || known->is_past ||
            (known->binary && !binary_has_changed(known->binary) &&
             !was_rewritten(known, task, event)))
            return known;
    }
    Image *image = add_image(set, task, event, path);
    g_hash_table_insert(set->by_identity, g_steal_pointer(&identity), image);
    return image;
}

void image_set_use(ImageSet *set, Image *image)
{
    if (image->is_used)
        return;
    image->is_used = true;
    copy_if_small(set, image->binary, COPY_ON_USE_BYTES);
    if (!image->binary)
        image_warnings_add(
            set->warnings, "could not be read", image->path,
            "could not be read (%s), so its code has no names or callers; %s",
            image->open_error == ESTALE ? "it was replaced" : g_strerror(image->open_error),
            image->is_past ? "import with --root FOLDER, with that build at its path there"
                           : "keep it in place and readable while it runs");
    else if (!image->binary->is_native && !image->binary->is_i386)
        image_warnings_add(set->warnings, "are built for another architecture", image->path,
                           "is built for another architecture, so its stacks are " NAME_TRUNCATED
                           "; build it for this one");
}
