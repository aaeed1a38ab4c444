/* The interpreter of call frame instructions (DWARF 5, 6.4.2). */
#include "unwind/cfi_row.h"

#include <dwarf.h>

/* Compilers nest remember_state one deep; hand-written code goes a little further. */
enum { MAX_REMEMBERED_ROWS = 4 };

typedef struct Machine {
    const CfiFunction *function;
    Cursor program;
    uint64_t location;
    CfiRow *row;
    CfiRow initial;
    CfiRow remembered[MAX_REMEMBERED_ROWS];
    unsigned remembered_count;
} Machine;

static uint64_t register_of(const Machine *machine, uint64_t column)
{
    return machine->function->table->is_i386 ? register_of_i386(column) : column;
}

static void set_place(Machine *machine, uint64_t column, CfiPlaceKind kind, int64_t operand)
{
    if (operand != (int32_t)operand)
        cursor_fail(&machine->program);
    column = register_of(machine, column);
    if (column < REGISTER_COUNT)
        machine->row->places[column] = (CfiPlace){kind, (int32_t)operand};
}

static void restore_place(Machine *machine, uint64_t column)
{
    column = register_of(machine, column);
    if (column < REGISTER_COUNT)
        machine->row->places[column] = machine->initial.places[column];
}

static int64_t read_factored(Machine *machine, bool is_signed)
{
    uint64_t factor = (uint64_t)machine->function->data_alignment;
    return (int64_t)(cursor_leb128(&machine->program, is_signed) * factor);
}

static int32_t skip_expression(Machine *machine)
{
    ptrdiff_t offset = machine->program.at - machine->function->table->bytes;
    cursor_take(&machine->program, cursor_varint(&machine->program));
    if (offset > INT32_MAX)
        cursor_fail(&machine->program);
    return (int32_t)offset;
}

static void set_cfa_register(Machine *machine)
{
    machine->row->cfa_register = (uint32_t)register_of(machine, cursor_varint(&machine->program));
    machine->row->cfa_expression = 0;
}

/* The instructions whose first operand is a column. */
static void run_column_instruction(Machine *machine, uint8_t opcode)
{
    uint64_t column = cursor_varint(&machine->program);
    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set_place(machine, column, PLACE_AT_OFFSET,
                  read_factored(machine, opcode == DW_CFA_offset_extended_sf));
        break;
    case DW_CFA_GNU_negative_offset_extended:
        set_place(machine, column, PLACE_AT_OFFSET,
                  (int64_t)(0 - (uint64_t)read_factored(machine, false)));
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set_place(machine, column, PLACE_IS_OFFSET,
                  read_factored(machine, opcode == DW_CFA_val_offset_sf));
        break;
    case DW_CFA_restore_extended:
        restore_place(machine, column);
        break;
    case DW_CFA_undefined:
        set_place(machine, column, PLACE_UNDEFINED, 0);
        break;
    case DW_CFA_same_value:
        set_place(machine, column, PLACE_UNCHANGED, 0);
        break;
    case DW_CFA_register:
        set_place(machine, column, PLACE_IN_REGISTER,
                  (int64_t)register_of(machine, cursor_varint(&machine->program)));
        break;
    case DW_CFA_expression:
        set_place(machine, column, PLACE_AT_EXPRESSION, skip_expression(machine));
        break;
    case DW_CFA_val_expression:
        set_place(machine, column, PLACE_IS_EXPRESSION, skip_expression(machine));
        break;
    default:
        cursor_fail(&machine->program);
    }
}

static void run_extended_instruction(Machine *machine, uint8_t opcode)
{
    const CfiFunction *function = machine->function;
    Cursor *program = &machine->program;
    CfiRow *row = machine->row;
    switch (opcode) {
    case DW_CFA_nop:
    case DW_CFA_AARCH64_negate_ra_state: /* every return address is stripped, signed or not */
        break;
    case DW_CFA_GNU_args_size:
        cursor_varint(program);
        break;
    case DW_CFA_set_loc:
        machine->location =
            cfi_table_read_address(function->table, program, function->pointer_encoding);
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location +=
            cursor_uint(program, 1U << (opcode - DW_CFA_advance_loc1)) * function->code_alignment;
        break;
    case DW_CFA_remember_state:
        if (machine->remembered_count < MAX_REMEMBERED_ROWS)
            machine->remembered[machine->remembered_count++] = *row;
        else
            cursor_fail(program);
        break;
    case DW_CFA_restore_state:
        if (machine->remembered_count)
            *row = machine->remembered[--machine->remembered_count];
        else
            cursor_fail(program);
        break;
    case DW_CFA_def_cfa:
        set_cfa_register(machine);
        row->cfa_offset = (int64_t)cursor_varint(program);
        break;
    case DW_CFA_def_cfa_sf:
        set_cfa_register(machine);
        row->cfa_offset = read_factored(machine, true);
        break;
    case DW_CFA_def_cfa_register:
        set_cfa_register(machine);
        break;
    case DW_CFA_def_cfa_offset:
        row->cfa_offset = (int64_t)cursor_varint(program);
        break;
    case DW_CFA_def_cfa_offset_sf:
        row->cfa_offset = read_factored(machine, true);
        break;
    case DW_CFA_def_cfa_expression:
        row->cfa_expression = skip_expression(machine);
        break;
    default:
        run_column_instruction(machine, opcode);
    }
}

static bool run(Machine *machine, Cursor program, uint64_t address)
{
    machine->program = program;
    while (cursor_left(&machine->program) && machine->location <= address) {
        uint8_t opcode = cursor_u8(&machine->program);
        uint8_t operand = opcode & 0x3f;
        switch (opcode & 0xc0) {
        case DW_CFA_advance_loc:
            machine->location += operand * machine->function->code_alignment;
            break;
        case DW_CFA_offset:
            set_place(machine, operand, PLACE_AT_OFFSET, read_factored(machine, false));
            break;
        case DW_CFA_restore:
            restore_place(machine, operand);
            break;
        default:
            run_extended_instruction(machine, opcode);
        }
    }
    return !machine->program.failed;
}

bool cfi_row_at(const CfiFunction *function, uint64_t address, CfiRow *row)
{
    Machine machine;
    machine.function = function;
    machine.location = function->start;
    machine.row = row;
    machine.remembered_count = 0;
    *row = (CfiRow){.cfa_register = REGISTER_COUNT};
    machine.initial = *row;
    if (register_of(&machine, function->return_column) != REGISTER_RETURN ||
        !run(&machine, function->common_instructions, address))
        return false;
    machine.initial = *row;
    return run(&machine, function->instructions, address);
}

Cursor cfi_row_expression(const CfiTable *table, int32_t offset)
{
    Cursor cursor = cursor_over(table->bytes, table->size);
    cursor_take(&cursor, (uint64_t)offset);
    return cursor_slice(&cursor, cursor_varint(&cursor));
}
