/* Following instructions, against what the compiler's CFI says of the C library and of GLib. */
#include "unit.h"

#include "stacks/image.h"
#include "unwind/frame_flow.h"
#include "unwind/stack_effect.h"

#include <dlfcn.h>

enum { FUNCTIONS = 400, MOST_STEPS = 4096, STACK = 0x10000, RETURN_ADDRESS = 1 << 30 };

typedef struct Tally {
    size_t functions;
    size_t whole_functions; /* whose last instruction ends where they do */
    size_t places;
    size_t right;
    size_t wrong;
} Tally;

/* Every word of the stack passes for a return address, so that no check hides a wrong rule. */
static bool read_stack(G_GNUC_UNUSED void *context, G_GNUC_UNUSED uint64_t address, uint64_t *word)
{
    *word = RETURN_ADDRESS + CALL_BYTES;
    return true;
}

static bool read_code(void *binary, uint64_t address, void *out, size_t size)
{
    if (address != RETURN_ADDRESS)
        return binary_read(binary, address, out, size) == size;
    memset(out, 0xe8, size);
    return true;
}

static void compare_at(Binary *binary, const CfiFunction *function, uint64_t address, Tally *tally)
{
    CfiRow row;
    Rule known = cfi_row_at(function, address, &row) ? rule_from_row(&row) : RULE_NONE;
    if (rule_kind(known) != RULE_FROM_SP)
        return;
    Registers registers = {.known = REGISTERS_ALL};
    registers.value[REGISTER_SP] = registers.value[REGISTER_FP] = STACK;
    CodeQuestion question = {address, true, &registers, &(StackMemory){.read_outside = read_stack}};
    Rule found;
    tally->places++;
    if (frame_rule_by_exit(&(CodeReader){read_code, NULL, binary}, &question, MOST_STEPS, &found) ==
        CODE_HAS_RULE)
        *(rule_kind(found) == RULE_FROM_SP && rule_size(found) == rule_size(known)
              ? &tally->right
              : &tally->wrong) += 1;
}

static void study_function(Binary *binary, const CfiFunction *function, GRand *chance, Tally *tally)
{
    uint64_t at = function->start;
    for (StackEffect effect = {.length = 1}; at < function->end && effect.length;
         at += effect.length) {
        uint8_t code[LONGEST_INSTRUCTION_BYTES] = {0};
        binary_read(binary, at, code, sizeof code);
        effect = stack_effect_of(code);
        /* Padding is never run. */
        bool may_be_padding = code[0] == 0x0f || code[0] == 0x66 || code[0] == 0x90;
        if (!may_be_padding &&
            random_below(chance, 1 + (function->end - function->start) / 32) == 0)
            compare_at(binary, function, at, tally);
    }
    tally->functions++;
    tally->whole_functions += at == function->end;
}

static void study_library(const char *member)
{
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_NEXT, member), &library));
    Image *image =
        g_memdup2(&(Image){.binary = binary_open(library.dli_fname, "library")}, sizeof(Image));
    GElf_Shdr text = *binary_section(image->binary, ".text");
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    Tally tally = {0};
    while (tally.functions < FUNCTIONS) {
        CfiFunction function;
        if (image_find_cfi(image, text.sh_addr + random_below(chance, text.sh_size), &function) &&
            !function.is_signal_frame)
            study_function(image->binary, &function, chance, &tally);
    }
    print_message("%s: %zu right and %zu wrong of %zu\n", member, tally.right, tally.wrong,
                  tally.places);
    assert_int_equal(tally.whole_functions, tally.functions);
    assert_in_range(tally.right, tally.places * 90 / 100, tally.places);
    assert_in_range(tally.wrong, 0, tally.places * 3 / 100);
    image_free(image);
}

TEST(frames_have_the_sizes_that_their_cfi_gives)
{
    if (HAS_LINK_REGISTER) {
        print_message("only x86-64 code is followed\n");
        skip();
    }
    study_library("gnu_get_libc_version");
    study_library("g_malloc");
}

TEST(no_bytes_make_an_instruction_that_is_too_long)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(2);
    for (int i = 0; i < 100000; i++) {
        uint64_t code[] = {random_u64(chance), random_u64(chance)};
        StackEffect effect = stack_effect_of((const uint8_t *)code);
        assert_in_range(effect.length, effect.kind != EFFECT_STOP, LONGEST_INSTRUCTION_BYTES);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_have_the_sizes_that_their_cfi_gives),
        cmocka_unit_test(no_bytes_make_an_instruction_that_is_too_long),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
