/* Disassembly with Capstone. */
#include "symbols/disassembler.h"

#include "base/search.h"
#include "symbols/demangle.h"
#include "symbols/vector_length.h"
#include "util/library.h"

#include <capstone.h>
#include <errno.h>
#include <sys/resource.h>

#define CAPSTONE_FUNCTIONS(X) X(cs_open) X(cs_close) X(cs_malloc) X(cs_free) X(cs_disasm_iter)

enum { MAX_FUNCTION_BYTES = 4 << 20, MAX_INSTRUCTION_BYTES = 16 };

static struct {
    CAPSTONE_FUNCTIONS(LIBRARY_POINTER)
} capstone;

struct Disassembler {
    Binary *binary;
    Symbolizer *symbolizer;
    csh handle;
    GStringChunk *text;
    unsigned machine;
};

static unsigned machine_of(const Binary *binary)
{
    Elf *elf = binary_elf(binary);
    GElf_Ehdr header = {0};
    gelf_getehdr(elf, &header);
    elf_end(elf);
    return header.e_machine;
}

static const char *open_engine(unsigned machine, csh *handle)
{
    static const char *const names[] = {CAPSTONE_FUNCTIONS(LIBRARY_NAME) NULL};
    if (library_load("libcapstone.so." G_STRINGIFY(CS_API_MAJOR), names, &capstone))
        return "cannot be disassembled without libcapstone" G_STRINGIFY(CS_API_MAJOR);
    cs_err status = CS_ERR_ARCH;
    if (machine == EM_X86_64 || machine == EM_386)
        status = capstone.cs_open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64, handle);
    else if (machine == EM_AARCH64)
        status = capstone.cs_open(CS_ARCH_ARM64, CS_MODE_ARM, handle);
    return status == CS_ERR_OK ? NULL : "is for a processor that kymo cannot disassemble";
}

/* The main thread's stack grows on demand up to this limit. */
static void make_room_to_demangle(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = MIN(MAX(limit.rlim_cur, 2 * (rlim_t)DEMANGLE_STACK_BYTES), limit.rlim_max);
    setrlimit(RLIMIT_STACK, &limit);
}

Disassembler *disassembler_open(const char *path, const char *build_id, uint64_t size,
                                uint64_t modified_ns, const char **problem)
{
    static const gint never_cancelled;
    g_autoptr(Binary) binary = binary_open(path, path);
    csh handle = 0;
    if (!binary)
        *problem = errno == ENOENT ? "was not found" : "cannot be read as a binary";
    else if (*build_id ? g_strcmp0(binary->build_id, build_id) != 0
                       : binary->size != size || binary->modified_ns != modified_ns)
        *problem = "has changed since the recording";
    else
        *problem = open_engine(machine_of(binary), &handle);
    if (*problem)
        return NULL;
    make_room_to_demangle();
    Disassembler *disassembler = g_new(Disassembler, 1);
    *disassembler =
        (Disassembler){binary, symbolizer_new(binary, SYMBOLIZER_FAST, &never_cancelled), handle,
                       g_string_chunk_new(1 << 16), machine_of(binary)};
    binary = NULL;
    return disassembler;
}

void disassembler_close(Disassembler *disassembler)
{
    capstone.cs_close(&disassembler->handle);
    symbolizer_free(disassembler->symbolizer);
    binary_close(disassembler->binary);
    g_string_chunk_free(disassembler->text);
    g_free(disassembler);
}

Symbolizer *disassembler_symbolizer(const Disassembler *disassembler)
{
    return disassembler->symbolizer;
}

static CodeLine line_of(const NamedPlace *place)
{
    return (CodeLine){place->function ? place->function : "",
                      place->source.file ? place->source.file : "", place->source.line};
}

static void add(Disassembler *disassembler, GArray *listing, uint64_t address, size_t size,
                const char *text)
{
    NamedPlace places[MAX_INLINE_DEPTH];
    size_t count = symbolizer_lookup(disassembler->symbolizer, address, 0, places);
    Instruction instruction = {address, (uint32_t)size,
                               g_string_chunk_insert_const(disassembler->text, text),
                               line_of(&places[count - 1]), line_of(&places[0])};
    g_array_append_val(listing, instruction);
}

/* An instruction whose one operand is the start of a function gets that function's name. */
static char *text_of(Disassembler *disassembler, const cs_insn *decoded)
{
    GString *text = g_string_new(decoded->mnemonic);
    const char *operands = decoded->op_str;
    if (*operands)
        g_string_append_printf(text, " %s", operands);
    char *end;
    uint64_t target = g_ascii_strtoull(operands + (*operands == '#'), &end, 16);
    bool is_branch = strchr("bcj", *decoded->mnemonic) && strstr(operands, "0x") && !*end;
    const CodeSymbol *symbol =
        is_branch ? symbolizer_symbol_at(disassembler->symbolizer, target) : NULL;
    if (symbol && symbol->address == target)
        g_string_append_printf(text, " <%s>", symbolizer_name_of(disassembler->symbolizer, symbol));
    return g_string_free(text, false);
}

GArray *disassembler_list(Disassembler *disassembler, uint64_t address, uint64_t start,
                          uint64_t last)
{
    const CodeSymbol *symbol = symbolizer_symbol_at(disassembler->symbolizer, address);
    if (symbol && !(symbol->is_label && symbol->address < start)) {
        start = symbol->address;
        last = symbol->end - 1;
    }
    GArray *listing = g_array_new(false, false, sizeof(Instruction));
    if (!start || last < start)
        return listing;
    last = start + MIN(last - start, MAX_FUNCTION_BYTES);
    g_autoptr(GBytes) bytes =
        binary_read_bytes(disassembler->binary, start, last - start + MAX_INSTRUCTION_BYTES);
    size_t left;
    const uint8_t *code = g_bytes_get_data(bytes, &left);
    cs_insn *decoded = capstone.cs_malloc(disassembler->handle);
    for (uint64_t at = start; at <= last && left;) {
        bool is_decoded = capstone.cs_disasm_iter(disassembler->handle, &(const uint8_t *){code},
                                                  &(size_t){left}, &(uint64_t){at}, decoded);
        size_t size =
            disassembler->machine == EM_X86_64 ? vector_instruction_length(code, left) : 0;
        is_decoded = is_decoded && (!size || size == decoded->size);
        g_autofree char *text = is_decoded ? text_of(disassembler, decoded) : NULL;
        if (!size)
            size = is_decoded                            ? decoded->size
                   : disassembler->machine == EM_AARCH64 ? sizeof(uint32_t)
                                                         : last - at + 1;
        add(disassembler, listing, at, size, text ? text : "[not decoded]");
        at += size;
        code += MIN(size, left);
        left -= MIN(size, left);
    }
    capstone.cs_free(decoded, 1);
    return listing;
}

const Instruction *listing_find(const GArray *listing, uint64_t address)
{
    size_t count = count_at_most(listing->data, listing->len, sizeof(Instruction), address);
    const Instruction *last = count ? &g_array_index(listing, Instruction, count - 1) : NULL;
    return last && address - last->address < last->size ? last : NULL;
}
