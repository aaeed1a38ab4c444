/* The unwinder on this program's own stack, against libgcc's; and on bytes that are not CFI. */
#include "unit.h"

#include "stacks/code_describer.h"
#include "symbols/plt.h"
#include "unwind/expression.h"
#include "unwind/machine_code.h"

#include <alloca.h>
#include <dwarf.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>
#include <unwind.h>

enum { CAPACITY = 256, SP_PLUS = DW_OP_breg0 + REGISTER_SP };

#if defined(__aarch64__)
/* qemu-user lacks the call. */
ssize_t process_vm_readv(G_GNUC_UNUSED pid_t pid, const struct iovec *local,
                         G_GNUC_UNUSED unsigned long local_count, const struct iovec *remote,
                         G_GNUC_UNUSED unsigned long remote_count,
                         G_GNUC_UNUSED unsigned long flags)
{
    int fd = open("/proc/self/mem", O_RDONLY);
    ssize_t size = pread(fd, local->iov_base, local->iov_len, (off_t)remote->iov_base);
    close(fd);
    return size;
}
#endif

static CodeDescriber describer;
static uint64_t addresses[CAPACITY];
static Backtrace trace = {addresses, .capacity = CAPACITY};
static GRand *chance;
static int walk_count;

static void add_mapping(G_GNUC_UNUSED void *context, const MapEvent *event)
{
    address_space_map(describer.space, event, image_set_get(describer.images, getpid(), event));
}

static int map_own_process(G_GNUC_UNUSED void **state)
{
    static Writer *writer;
    static StackWriter *stacks;
    FileHeader header = file_header_for_now();
    writer = writer_new(open("/dev/null", O_WRONLY), &header);
    stacks = stack_writer_new(writer);
    describer.images = image_set_new(writer, NULL);
    describer.space = address_space_new(stacks, getpid(), 0, NULL);
    live_process_code(getpid(), 0, add_mapping, NULL);
    chance = g_rand_new_with_seed(1);
    return 0;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *frames)
{
    uint64_t address = _Unwind_GetIP(context);
    if (address)
        g_array_append_val((GArray *)frames, address);
    return _URC_NO_REASON;
}

static __attribute__((noinline)) void walk_and_compare(void)
{
    static uint8_t copy[1 << 17];
    g_autoptr(GArray) expected = g_array_new(false, false, sizeof(uint64_t));
    _Unwind_Backtrace(add_frame, expected);
    Registers registers = {.known = 0};
    registers_capture(&registers);
    uint64_t sp = registers.value[REGISTER_SP];
    StackMemory memory = {sp, live_process_read(getpid(), sp, copy, sizeof copy), copy};
    Unwinder unwinder = code_describer_unwinder(&describer);
    assert_int_equal(unwind_walk(&unwinder, &registers, &memory, &trace), WALK_COMPLETE);
    assert_int_equal(trace.count, expected->len);
    for (size_t i = 1; i < trace.count; i++)
        assert_in_range(g_array_index(expected, uint64_t, i) - addresses[i], 0, 1);

    /* With less stack or less room, it gives the start of the same frames and says why it ended. */
    uint64_t fewer[CAPACITY];
    Backtrace short_trace = {fewer, .capacity = 1 + random_below(chance, trace.count - 1)};
    assert_int_equal(unwind_walk(&unwinder, &registers, &memory, &short_trace), WALK_TOO_DEEP);
    assert_memory_equal(fewer, addresses, (short_trace.capacity - 1) * sizeof *fewer);
    short_trace.capacity = CAPACITY;
    memory.size = random_below(chance, 256);
    assert_int_equal(unwind_walk(&unwinder, &registers, &memory, &short_trace), WALK_OUT_OF_MEMORY);
    assert_memory_equal(fewer, addresses, short_trace.count * sizeof *fewer);
    walk_count++;
}

static int depth_left;
static void descend(void);

static __attribute__((noinline)) void with_alloca(void)
{
    volatile char *room = alloca(1 + random_below(chance, 900));
    room[0] = 0;
    descend();
    room[0] = 1;
}

static __attribute__((noinline)) void with_realignment(void)
{
    _Alignas(256) volatile char wide[8];
    volatile char *room = alloca(1 + random_below(chance, 100));
    wide[0] = room[0] = 0;
    descend();
    room[0] = wide[0];
}

static void on_signal(G_GNUC_UNUSED int number)
{
    descend();
}

static __attribute__((noinline)) void descend(void)
{
    size_t choice = random_below(chance, 8);
    if (depth_left-- == 0)
        walk_and_compare();
    else if (choice == 0 && depth_left < 3)
        raise(SIGUSR1);
    else if (choice < 3)
        with_alloca();
    else if (choice == 3)
        with_realignment();
    else
        descend();
    __asm__ volatile("" ::: "memory");
}

TEST(random_stacks_have_the_frames_that_libgcc_finds)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER}, NULL);
    for (int round = 0; round < 300; round++) {
        depth_left = (int)random_below(chance, 50);
        descend();
    }
    assert_int_equal(walk_count, 300);
}

TEST(spoiled_cfi_is_refused_or_stays_in_bounds)
{
    const Mapping *mapping = address_space_find(describer.space, (uintptr_t)descend);
    CfiFunction function;
    assert_true(image_find_cfi(mapping->image, (uintptr_t)descend - mapping->bias, &function));
    const CfiTable original = *function.table;
    size_t rows = 0;
    size_t refusals = 0;
    for (int round = 0; round < 1000; round++) {
        size_t size = 64 + random_below(chance, MIN(original.size, 1024) - 64);
        g_autofree uint8_t *bytes = g_memdup2(original.bytes, size);
        for (int i = 0; i < 8; i++)
            bytes[random_below(chance, size)] = (uint8_t)g_rand_int(chance);
        CfiTable table = {bytes, size, original.address, .function_count = 1};
        CfiIndexEntry entries[64];
        size_t count = cfi_table_list(&table, entries, G_N_ELEMENTS(entries));
        for (size_t i = 0; i < MIN(count, G_N_ELEMENTS(entries)); i++) {
            CfiRow row;
            table.index = &entries[i];
            assert_true(cfi_table_find(&table, entries[i].start, &function));
            ++*(cfi_row_at(&function, function.end - 1, &row) ? &rows : &refusals);
        }
    }
    assert_true(rows > 100 && refusals > 100);
}

static Evaluation evaluate(const uint8_t *program, size_t size, uint64_t pc, uint64_t *result)
{
    static const uint64_t stack[] = {11, 22};
    Registers registers = {{[REGISTER_SP] = 0x1000, [REGISTER_PC] = pc},
                           REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC)};
    StackMemory memory = {0x1000, sizeof stack, (const uint8_t *)stack};
    return expression_evaluate(cursor_over(program, size), false, &registers, &memory, NULL,
                               result);
}

#define EVALUATE(pc, ...) \
    evaluate((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}), pc, &result)

TEST(expressions_give_the_values_of_the_standard)
{
    uint64_t result;
    /* A PLT stub has pushed a word from its 11th byte on. */
    for (uint64_t pc = 0; pc < 16; pc++) {
        EVALUATE(pc, SP_PLUS, 8, DW_OP_bregx, REGISTER_PC, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11,
                 DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus);
        assert_int_equal(result, pc < 11 ? 0x1008 : 0x1010);
    }
    EVALUATE(0, SP_PLUS, 8, DW_OP_deref, DW_OP_const1s, 0xfe, DW_OP_div);
    assert_int_equal(result, -11);
    EVALUATE(0, DW_OP_lit1, DW_OP_lit2, DW_OP_lit7, DW_OP_rot, DW_OP_minus, DW_OP_minus);
    assert_int_equal(result, 7 - (1 - 2));
    assert_int_equal(EVALUATE(0, DW_OP_breg3, 0), EVALUATION_NEEDS_REGISTER);
    assert_int_equal(EVALUATE(0, SP_PLUS, 9, DW_OP_deref), EVALUATION_NEEDS_MEMORY);
    assert_int_equal(EVALUATE(0, DW_OP_skip, 0xfd, 0xff), EVALUATION_MALFORMED);
    assert_int_equal(EVALUATE(0, DW_OP_lit1, DW_OP_lit0, DW_OP_div), EVALUATION_MALFORMED);
}

TEST(random_expressions_end_and_stay_in_bounds)
{
    size_t successes = 0;
    for (int round = 0; round < 50000; round++) {
        uint8_t program[8] = {DW_OP_lit9, SP_PLUS, 0};
        for (size_t i = 3; i < sizeof program; i++)
            program[i] = (uint8_t)random_below(chance, DW_OP_lit3);
        uint64_t result;
        successes += evaluate(program, sizeof program, 0, &result) == EVALUATION_OK;
    }
    assert_in_range(successes, 100, 40000);
}

TEST(calls_are_told_from_other_instructions)
{
#if defined(__aarch64__)
    static const uint32_t calls[] = {0, 0x97ffffff, 0xd63f0040, 0xd73f0822}; /* bl, blr, blraa */
    static const uint32_t jumps[] = {0, 0x17ffffff, 0xd61f0220, 0xd65f03c0}; /* b, br, ret */
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(calls); i++) {
        assert_true(code_ends_in_call((const uint8_t *)&calls[i]));
        assert_false(code_ends_in_call((const uint8_t *)&jumps[i]));
    }
#else
    assert_true(code_ends_in_call((const uint8_t *)"\x90\x90\x90\xe8\x01\x02\x03\x04"));
    assert_true(code_ends_in_call((const uint8_t *)"\x90\x90\x90\x90\x90\x41\xff\xd4"));
    assert_true(code_ends_in_call((const uint8_t *)"\x90\x90\xff\x15\x01\x02\x03\x04"));
    assert_true(code_ends_in_call((const uint8_t *)"\x90\x90\x90\x90\xff\x54\x24\x08"));
    assert_false(code_ends_in_call((const uint8_t *)"\x90\x90\xff\x25\x01\x02\x03\x04"));
    assert_false(code_ends_in_call((const uint8_t *)"\x90\x90\x90\x90\x90\xff\xd0\x90"));
#endif
}

TEST(a_stub_is_named_for_its_target)
{
    g_autoptr(Binary) binary = binary_open("/proc/self/exe", "self");
    Elf *elf = binary_elf(binary);
    g_autoptr(GArray) stubs = plt_stubs(elf);
    size_t found = 0;
    for (guint i = 0; i < stubs->len; i++)
        found += g_strcmp0(g_array_index(stubs, PltStub, i).target, "raise") == 0;
    assert_int_equal(found, 1);
    GElf_Shdr table;
    assert_non_null(find_section(elf, ".plt", &table));
    const PltStub *lazy_entry = &g_array_index(stubs, PltStub, stubs->len - 1);
    assert_int_equal(lazy_entry->address, table.sh_addr);
    assert_string_equal(lazy_entry->target, "_dl_runtime_resolve");
    elf_end(elf);
}

TEST(the_last_mapping_of_an_address_is_the_one_that_holds)
{
    enum { PAGES = 64, PAGE = 4096 };
    Image images[200] = {{0}};
    const Image *owners[PAGES] = {0};
    AddressSpace *space = address_space_new(NULL, 0, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(images); i++) {
        size_t first = random_below(chance, PAGES);
        size_t count = 1 + random_below(chance, PAGES - first) / (1 + i % 8);
        address_space_map(space, &(MapEvent){first * PAGE, count * PAGE}, &images[i]);
        for (size_t page = 0; page < PAGES; page++) {
            owners[page] = page - first < count ? &images[i] : owners[page];
            const Mapping *found =
                address_space_find(space, page * PAGE + random_below(chance, PAGE));
            assert_ptr_equal(found ? found->image : NULL, owners[page]);
        }
    }
    address_space_free(space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_stacks_have_the_frames_that_libgcc_finds),
        cmocka_unit_test(spoiled_cfi_is_refused_or_stays_in_bounds),
        cmocka_unit_test(expressions_give_the_values_of_the_standard),
        cmocka_unit_test(random_expressions_end_and_stay_in_bounds),
        cmocka_unit_test(calls_are_told_from_other_instructions),
        cmocka_unit_test(a_stub_is_named_for_its_target),
        cmocka_unit_test(the_last_mapping_of_an_address_is_the_one_that_holds),
    };
    return cmocka_run_group_tests(tests, map_own_process, NULL);
}
