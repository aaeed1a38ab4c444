/* Takes the profile's own names where it has them, and else those of the binary. */
#include "import/pprof_places.h"

#include "symbols/demangle.h"

#include <inttypes.h>

enum { MAX_LINES = 1024 };

/* A longer name could take more stack than the main thread has. */
enum { MAX_DEMANGLED_NAME_BYTES = 4096 };

typedef struct Mapped {
    AddressSpace *space; /* NULL until a location is in it */
    uint32_t image;
    uint64_t bias;
} Mapped;

struct Places {
    Import *import;
    Profile *profile;
    Mapped *mappings;
    uint32_t *frames; /* by the index of the location */
    GArray *symbols;
};

Places *places_new(Import *import, Profile *profile)
{
    Places *places = g_new(Places, 1);
    *places = (Places){import, profile, g_new0(Mapped, profile->entries[PPROF_MAPPING]->len),
                       g_new0(uint32_t, profile->entries[PPROF_LOCATION]->len),
                       g_array_new(false, false, sizeof(Symbol))};
    return places;
}

void places_free(Places *places)
{
    for (guint i = 0; i < places->profile->entries[PPROF_MAPPING]->len; i++)
        if (places->mappings[i].space)
            resolver_close_space(places->import->resolver, places->mappings[i].space,
                                 "the program");
    g_free(places->mappings);
    g_free(places->frames);
    g_array_unref(places->symbols);
    g_free(places);
}

/* Returns NULL for a location that has no mapping. */
static const Mapped *find_mapping(Places *places, uint64_t id)
{
    Profile *profile = places->profile;
    uint32_t index = profile_find(profile, PPROF_MAPPING, id);
    Mapped *mapped = index ? &places->mappings[index - 1] : NULL;
    if (!mapped || mapped->space)
        return mapped;
    Numbers fields = profile_numbers(profile, profile_entry(profile, PPROF_MAPPING, index - 1));
    uint64_t start = fields.of[PPROF_MAPPING_START];
    const char *build_id = profile_text(profile, fields.of[PPROF_MAPPING_BUILD_ID]);
    MapEvent event = {
        start, fields.of[PPROF_MAPPING_LIMIT] - start, fields.of[PPROF_MAPPING_OFFSET],
        profile_text(profile, fields.of[PPROF_MAPPING_FILE]), *build_id ? build_id : NULL};
    mapped->space = resolver_open_past_space(places->import->resolver, 0, NULL);
    import_map(places->import, mapped->space, event);
    const Mapping *found = address_space_find(mapped->space, start);
    mapped->bias = found ? found->bias : start - event.file_offset;
    /* One that spans all of memory says that addresses are those of the ELF file. */
    if (event.size == UINT64_MAX)
        mapped->bias = g_array_index(mapped->space->mappings, Mapping, 0).bias = 0;
    if (found && found->image)
        mapped->image = found->image->id;
    else if (*event.path)
        mapped->image = resolver_add_image(places->import->resolver, event.path, build_id);
    return mapped;
}

/* A location lists its innermost function first. */
static void read_lines(Places *places, Cursor location)
{
    Profile *profile = places->profile;
    g_array_set_size(places->symbols, 0);
    for (Field field; profile_next_field(profile, &location, &field);) {
        if (field.number != PPROF_LOCATION_LINE)
            continue;
        Numbers line = profile_numbers(profile, field.bytes);
        uint32_t index = profile_find(profile, PPROF_FUNCTION, line.of[PPROF_LINE_FUNCTION]);
        if (!index && line.of[PPROF_LINE_FUNCTION])
            profile_fail(profile, "is cut short, or refers to a function that it lacks");
        if (places->symbols->len == MAX_LINES)
            profile_fail(profile, "has a location with more than 1024 inlined calls");
        if (!index)
            continue;
        Numbers function =
            profile_numbers(profile, profile_entry(profile, PPROF_FUNCTION, index - 1));
        const char *name = profile_text(profile, function.of[PPROF_FUNCTION_NAME]);
        const char *mangled = profile_text(profile, function.of[PPROF_FUNCTION_MANGLED]);
        const char *file = profile_text(profile, function.of[PPROF_FUNCTION_FILE]);
        /* pprof leaves the readable name for its reader to work out, where it is no other. */
        name = *name ? name : mangled;
        if (g_str_equal(name, mangled) && strlen(name) <= MAX_DEMANGLED_NAME_BYTES &&
            (g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R"))) {
            g_autofree char *readable = demangle(mangled);
            name = g_string_chunk_insert_const(profile->text, readable);
        }
        Symbol symbol = {*name ? name : NAME_UNKNOWN, g_str_equal(name, mangled) ? NULL : mangled,
                         file, file, .line = (uint32_t)line.of[PPROF_LINE_NUMBER]};
        g_array_prepend_val(places->symbols, symbol);
    }
}

static uint32_t add_frame(Places *places, Cursor location)
{
    Import *import = places->import;
    Numbers fields = profile_numbers(places->profile, location);
    const Mapped *mapped = find_mapping(places, fields.of[PPROF_LOCATION_MAPPING]);
    uint64_t address = fields.of[PPROF_LOCATION_ADDRESS];
    read_lines(places, location);
    const Symbol *symbols = (const void *)places->symbols->data;
    size_t count = places->symbols->len;
    const Mapping *mapping = mapped ? address_space_find(mapped->space, address) : NULL;
    if (!count && mapping && mapping->image)
        return resolver_frame(import->resolver, mapped->space, address);
    uint32_t image = mapped ? mapped->image : 0;
    if (count == 1 && !image && !address && !*symbols->file && !symbols->mangled && !symbols->line)
        return import_named_frame(import, symbols->function);
    uint32_t frame = stack_writer_add_frame(import->stacks, FRAME_NATIVE, image,
                                            mapped && address ? address - mapped->bias : address);
    g_autofree char *bare = count || image ? NULL : g_strdup_printf("0x%" PRIx64, address);
    if (bare)
        stack_writer_name_frame(import->stacks, frame, &(Symbol){.function = bare}, 1);
    else
        stack_writer_name_frame(import->stacks, frame, symbols, count);
    return frame;
}

uint32_t places_stack(Places *places, const GArray *locations)
{
    Profile *profile = places->profile;
    uint32_t stack = 0;
    for (guint i = locations->len; i-- > 0;) {
        uint32_t index =
            profile_find(profile, PPROF_LOCATION, g_array_index(locations, uint64_t, i));
        if (!index) {
            profile_fail(profile, "is cut short, or refers to a location that it lacks");
            return 0;
        }
        uint32_t *frame = &places->frames[index - 1];
        if (!*frame)
            *frame = add_frame(places, profile_entry(profile, PPROF_LOCATION, index - 1));
        stack = stack_writer_push(places->import->stacks, stack, *frame);
    }
    return stack;
}
