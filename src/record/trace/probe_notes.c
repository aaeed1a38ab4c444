/* Each argument is "SIZE@OPERAND", with the operand as the assembler writes it; a negative size is signed. */
#include "record/trace/probe_notes.h"

#include "base/cursor.h"

enum { PROBE_NOTE_TYPE = 3 };

/* Takes a register's name from after its percent sign. */
static bool take_register(const char **text, uint8_t *number, uint8_t *shift)
{
    static const char *const stems[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    g_autofree char *name = g_strndup(*text, strspn(*text, "abcdefghilmprswxyz0123456789"));
    *text += strlen(name);
    if (name[0] == 'r' && g_ascii_isdigit(name[1])) {
        *number = (uint8_t)g_ascii_strtoull(name + 1, NULL, 10);
        return *number < PROBE_REGISTERS;
    }
    for (*number = 0; *number < G_N_ELEMENTS(stems); ++*number) {
        const char *stem = stems[*number];
        bool is_byte = *number < 4 && name[0] == stem[0] && (name[1] == 'l' || name[1] == 'h');
        *shift = is_byte && name[1] == 'h' ? 8 : 0;
        if (is_byte || g_str_has_prefix(name + (name[0] == 'r' || name[0] == 'e'), stem))
            return true;
    }
    return false;
}

static bool skip(const char **text, const char *prefix)
{
    bool has_prefix = g_str_has_prefix(*text, prefix);
    *text += has_prefix ? strlen(prefix) : 0;
    return has_prefix;
}

static int64_t take_number(const char **text)
{
    return **text == '-' ? g_ascii_strtoll(*text, (char **)text, 0)
                         : (int64_t)g_ascii_strtoull(*text, (char **)text, 0);
}

static bool parse_argument(const char *text, ProbeArgument *argument)
{
    int64_t size = strchr(text, '@') ? take_number(&text) : 8;
    skip(&text, "@");
    *argument = (ProbeArgument){0, NO_PROBE_REGISTER,  NO_PROBE_REGISTER,
                                1, (uint8_t)ABS(size), .is_signed = size < 0};
    if (!size || ABS(size) > 8)
        return false;
    if (skip(&text, "%"))
        return take_register(&text, &argument->base, &argument->shift) && !*text;
    argument->is_in_memory = !skip(&text, "$");
    argument->number = take_number(&text);
    if (!argument->is_in_memory)
        return !*text;
    if (!skip(&text, "(") ||
        (skip(&text, "%") && !take_register(&text, &argument->base, &(uint8_t){0})) ||
        (skip(&text, ",%") && !take_register(&text, &argument->index, &(uint8_t){0})))
        return false;
    argument->scale = skip(&text, ",") ? (uint8_t)take_number(&text) : 1;
    return g_str_equal(text, ")");
}

static void parse_arguments(const char *text, ProbeNote *note)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    Probe *probe = &note->probe;
    for (char **word = words; *word && probe->argument_count < MAX_PROBE_ARGUMENTS; word++) {
        if (!**word)
            continue;
        if (!parse_argument(*word, &probe->arguments[probe->argument_count])) {
            probe->arguments[probe->argument_count] =
                (ProbeArgument){0, NO_PROBE_REGISTER, NO_PROBE_REGISTER, 1, 8};
            note->unreadable |= 1U << probe->argument_count;
        }
        probe->argument_count++;
    }
}

static void clear_note(void *note)
{
    g_free(((ProbeNote *)note)->provider);
    g_free(((ProbeNote *)note)->name);
}

/* A note also has the address of a certain section, by which a file that has been moved is told. */
static void add_note(GArray *notes, Cursor contents, const GElf_Shdr *base)
{
    ProbeNote note = {cursor_u64(&contents)};
    uint64_t noted_base = cursor_u64(&contents);
    uint64_t shift = base ? base->sh_addr - noted_base : 0;
    uint64_t semaphore = cursor_u64(&contents);
    const char *provider = cursor_string(&contents);
    const char *name = cursor_string(&contents);
    const char *arguments = cursor_string(&contents);
    if (contents.failed)
        return;
    note = (ProbeNote){
        note.site + shift, g_strdup(provider), g_strdup(name), {semaphore ? semaphore + shift : 0}};
    parse_arguments(arguments, &note);
    g_array_append_val(notes, note);
}

GArray *probe_notes_read(const Binary *binary)
{
    GArray *notes = g_array_new(false, false, sizeof(ProbeNote));
    g_array_set_clear_func(notes, clear_note);
    g_autoptr(GBytes) section = binary_read_section(binary, ".note.stapsdt", &(uint64_t){0});
    if (!section)
        return notes;
    Cursor cursor = cursor_over(g_bytes_get_data(section, NULL), g_bytes_get_size(section));
    while (cursor_left(&cursor)) {
        Elf64_Nhdr header;
        cursor_copy(&cursor, &header, sizeof header);
        cursor_take(&cursor, (header.n_namesz + 3ULL) & ~3ULL);
        const uint8_t *contents = cursor_take(&cursor, (header.n_descsz + 3ULL) & ~3ULL);
        if (!cursor.failed && header.n_type == PROBE_NOTE_TYPE)
            add_note(notes, cursor_over(contents, header.n_descsz),
                     binary_section(binary, ".stapsdt.base"));
    }
    return notes;
}
