/* A section of CFI, and a walk through each of its functions. The first byte says which kind. */
#include "fuzz.h"

#include "unwind/walk.h"

enum { MAX_FUNCTIONS = 32, STACK_WORDS = 64, STACK_START = 0x7000, SECTION_ADDRESS = 0x2000 };

static void describe(void *table, const CodeQuestion *question, CodeInfo *info)
{
    *info = (CodeInfo){CODE_UNMAPPED};
    if (cfi_table_find(table, question->address, &info->cfi))
        info->kind = CODE_HAS_CFI;
}

static int compare_starts(const void *left, const void *right)
{
    uint64_t first = ((const CfiIndexEntry *)left)->start;
    uint64_t second = ((const CfiIndexEntry *)right)->start;
    return (first > second) - (first < second);
}

static void walk_from(CfiTable *table, uint64_t address)
{
    static RuleCache cache;
    rule_cache_clear(&cache);
    uint64_t stack[STACK_WORDS];
    for (size_t i = 0; i < STACK_WORDS; i++)
        stack[i] = i % 2 ? address + 1 : STACK_START + 8 * (i + 3);
    Registers registers = {.known = REGISTERS_ALL};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers.value[i] = i == REGISTER_PC ? address : STACK_START;
    uint64_t addresses[16];
    Backtrace trace = {addresses, .capacity = G_N_ELEMENTS(addresses)};
    unwind_walk(&(Unwinder){&cache, describe, table}, &registers,
                &(StackMemory){STACK_START, sizeof stack, (const uint8_t *)stack}, &trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    CfiTable table = {data + 1, size - 1, SECTION_ADDRESS, data[0] % 2};
    CfiTable searched = table;
    if (cfi_table_use_header(&searched, data + 1, size - 1, SECTION_ADDRESS))
        walk_from(&searched, SECTION_ADDRESS + data[0]);
    CfiIndexEntry index[MAX_FUNCTIONS];
    size_t count = cfi_table_list(&table, index, MAX_FUNCTIONS);
    table.function_count = MIN(count, MAX_FUNCTIONS);
    qsort(index, table.function_count, sizeof *index, compare_starts);
    table.index = index;
    for (size_t i = 0; i < table.function_count; i++) {
        CfiFunction function;
        if (cfi_table_find(&table, index[i].start, &function))
            walk_from(&table, function.start + (function.end - function.start) / 2);
    }
    return 0;
}
