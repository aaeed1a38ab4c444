/* Decodes x86-64 as far as each instruction's length and its use of rsp and rbp (Intel's manual,
 * volume 2, appendix A). */
#include "unwind/stack_effect.h"

#include "base/cursor.h"

enum { RSP = 4, RBP = 5, NO_BASE = 16, RIP = 17, MAP_0F = 1, MAP_0F38 = 2, MAP_0F3A = 3 };

/* What follows each opcode:
 *   m  a ModRM operand        b  one byte             B  a ModRM operand and one byte
 *   z  2 or 4 bytes           Z  a ModRM operand and those
 *   w  2 bytes                d  4 bytes              q  8 bytes        v  2, 4 or 8 bytes
 *   t  a ModRM operand, and for `test` a constant     .  nothing        !  not an instruction */
static const char first_map[] = "mmmmbz!!mmmmbz!!"
                                "mmmmbz!!mmmmbz!!"
                                "mmmmbz!!mmmmbz!!"
                                "mmmmbz!!mmmmbz!!"
                                "!!!!!!!!!!!!!!!!"
                                "................"
                                "!!!m!!!!zZbB...."
                                "bbbbbbbbbbbbbbbb"
                                "BZ!Bmmmmmmmmmmmm"
                                "..........!....."
                                "qqqq....bz......"
                                "bbbbbbbbvvvvvvvv"
                                "BBw.!!BZ!.w..b!."
                                "mmmm!!!.mmmmmmmm"
                                "bbbbbbbbdd!b...."
                                "!.!!..tt......mm";
static const char second_map[] = "mmmm!.....!.!m.B"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmm!!!!mmmmmmmm"
                                 "......!.!!!!!!!!"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "BBBBmmm.mm!!mmmm"
                                 "dddddddddddddddd"
                                 "mmmmmmmmmmmmmmmm"
                                 "...mBm!!...mBmmm"
                                 "mmmmmmmmmmBmmmmm"
                                 "mmBmBBBm........"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm";

typedef struct DecodedInstruction {
    unsigned map;
    unsigned opcode;
    unsigned rex;
    bool is_short; /* its operands have 16 bits */
    bool is_vector;
    unsigned first; /* the register in ModRM's `reg`, or more of the opcode */
    unsigned base;  /* the second register, or the one that an address counts from */
    bool is_memory;
    bool has_index;
    int64_t displacement;
    int64_t constant;
} DecodedInstruction;

static bool is_prefix(unsigned byte)
{
    return (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || byte == 0xf0 || (byte & 0xfe) == 0xf2;
}

static void read_opcode(Cursor *code, DecodedInstruction *decoded)
{
    unsigned byte;
    while (is_prefix(byte = cursor_u8(code)))
        decoded->is_short |= byte == 0x66;
    if ((byte & 0xf0) == 0x40) {
        decoded->rex = byte;
        decoded->is_short &= !(byte & 8);
        byte = cursor_u8(code);
    }
    decoded->is_vector = byte == 0xc4 || byte == 0xc5 || byte == 0x62;
    if (decoded->is_vector) {
        uint64_t prefix = cursor_uint(code, byte == 0xc5 ? 1 : byte == 0xc4 ? 2 : 3);
        decoded->map = byte == 0xc5 ? MAP_0F : prefix & 7;
        byte = cursor_u8(code);
    } else if (byte == 0x0f) {
        byte = cursor_u8(code);
        decoded->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
        byte = decoded->map == MAP_0F ? byte : cursor_u8(code);
    }
    decoded->opcode = byte;
}

static void read_operand(Cursor *code, DecodedInstruction *decoded)
{
    unsigned modrm = cursor_u8(code);
    unsigned mode = modrm >> 6;
    unsigned base = modrm & 7;
    decoded->first = (modrm >> 3 & 7) | (decoded->rex & 4) << 1;
    decoded->is_memory = mode != 3;
    bool has_sib = decoded->is_memory && base == RSP;
    if (has_sib) {
        unsigned sib = cursor_u8(code);
        decoded->has_index = (sib >> 3 & 7) != RSP || decoded->rex & 2;
        base = sib & 7;
    }
    bool has_base = mode || base != RBP;
    decoded->base = has_base ? base | (decoded->rex & 1) << 3 : has_sib ? NO_BASE : RIP;
    if (mode == 1 || mode == 2 || !has_base)
        decoded->displacement = cursor_int(code, mode == 1 ? 1 : 4);
}

static size_t constant_bytes(char form, const DecodedInstruction *decoded)
{
    size_t usual = decoded->is_short ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'd':
        return 4;
    case 'q':
        return 8;
    case 'z':
    case 'Z':
        return usual;
    case 'v':
        return decoded->rex & 8 ? 8 : usual;
    case 't':
        return (decoded->first & 7) > 1 ? 0 : decoded->opcode & 1 ? usual : 1;
    default:
        return 0;
    }
}

static bool decode(Cursor *code, DecodedInstruction *decoded)
{
    read_opcode(code, decoded);
    char form = decoded->map == MAP_0F3A ? 'B' : 'm';
    if (decoded->map <= MAP_0F)
        form = (decoded->map ? second_map : first_map)[decoded->opcode];
    /* Only vzeroupper has no operand. */
    if (decoded->is_vector && form != 'B' && (decoded->map != MAP_0F || decoded->opcode != 0x77))
        form = 'm';
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't')
        read_operand(code, decoded);
    size_t size = constant_bytes(form, decoded);
    decoded->constant = size ? cursor_int(code, size) : 0;
    return form != '!' && !code->failed;
}

static StackEffect effect(EffectKind kind, int64_t operand)
{
    return (StackEffect){kind, .operand = operand};
}

/* mov and lea */
static StackEffect effect_of_move(const DecodedInstruction *move)
{
    bool is_store = move->opcode == 0x89;
    bool is_plain = !move->has_index && move->rex & 8;
    if (move->opcode == 0x8d && move->base == RIP && move->first != RSP)
        return effect(EFFECT_TAKE_ADDRESS, move->displacement);
    if (move->is_memory && move->opcode != 0x8d) {
        if (is_plain && move->first == RBP && move->base == RSP)
            return effect(is_store ? EFFECT_SAVE_FP : EFFECT_LOAD_FP, move->displacement);
        return effect(!is_store && move->first == RSP ? EFFECT_LOSE_SP : EFFECT_NONE, 0);
    }
    unsigned source = is_store ? move->first : move->base;
    unsigned target = is_store ? move->base : move->first;
    if (target == RSP && is_plain && (source == RSP || source == RBP))
        return effect(source == RSP ? EFFECT_MOVE_SP : EFFECT_SP_FROM_FP, move->displacement);
    if (target == RBP && is_plain && source == RSP)
        return effect(EFFECT_FP_FROM_SP, move->displacement);
    return effect(target == RSP ? EFFECT_LOSE_SP : EFFECT_NONE, 0);
}

static StackEffect effect_of_arithmetic(const DecodedInstruction *sum)
{
    enum { ADD = 0, SUBTRACT = 5, COMPARE = 7 };
    bool has_constant = sum->opcode >= 0x80;
    unsigned operation = has_constant ? sum->first & 7 : sum->opcode >> 3;
    bool writes_first = !has_constant && sum->opcode & 2;
    if (operation == COMPARE ||
        (writes_first ? sum->first != RSP : sum->is_memory || sum->base != RSP))
        return effect(EFFECT_NONE, 0);
    if (has_constant && (operation == ADD || operation == SUBTRACT))
        return effect(EFFECT_MOVE_SP, operation == ADD ? sum->constant : -sum->constant);
    return effect(EFFECT_LOSE_SP, 0);
}

static StackEffect effect_of_group_5(const DecodedInstruction *decoded)
{
    enum { CALL = 2, FAR_CALL, JUMP, FAR_JUMP, PUSH };
    unsigned operation = decoded->first & 7;
    if (operation == PUSH)
        return effect(EFFECT_MOVE_SP, -8);
    if (operation == JUMP && decoded->base == RIP)
        return effect(EFFECT_RETURN, 0);
    return effect(operation == CALL  ? EFFECT_CALL
                  : operation < CALL ? EFFECT_NONE
                                     : EFFECT_STOP,
                  0);
}

static StackEffect effect_in_first_map(const DecodedInstruction *decoded)
{
    unsigned opcode = decoded->opcode;
    if ((opcode & 0xf0) == 0x50 && (opcode & 7) == RBP && !(decoded->rex & 1))
        return effect(opcode & 8 ? EFFECT_POP_FP : EFFECT_PUSH_FP, 0);
    if (opcode == 0x5c && !(decoded->rex & 1))
        return effect(EFFECT_LOSE_SP, 0);
    if ((opcode & 0xf8) == 0x50 || opcode == 0x68 || opcode == 0x6a || opcode == 0x9c)
        return effect(EFFECT_MOVE_SP, -8);
    if ((opcode & 0xf8) == 0x58 || opcode == 0x8f || opcode == 0x9d)
        return effect(EFFECT_MOVE_SP, 8);
    if ((opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0)
        return effect(EFFECT_BRANCH, decoded->constant);
    if ((opcode < 0x40 && (opcode & 5) == 1) || opcode == 0x81 || opcode == 0x83)
        return effect_of_arithmetic(decoded);
    switch (opcode) {
    case 0x89:
    case 0x8b:
    case 0x8d:
        return effect_of_move(decoded);
    case 0x87: /* xchg */
        return effect(decoded->first == RSP || (!decoded->is_memory && decoded->base == RSP)
                          ? EFFECT_LOSE_SP
                          : EFFECT_NONE,
                      0);
    case 0xc3:
        return effect(EFFECT_RETURN, 0);
    case 0xc9:
        return effect(EFFECT_LEAVE, 0);
    case 0xe8:
        return effect(EFFECT_CALL, decoded->constant);
    case 0xe9:
    case 0xeb:
        return effect(EFFECT_JUMP, decoded->constant);
    case 0xff:
        return effect_of_group_5(decoded);
    default:
        /* Other returns, traps and hlt */
        return effect(opcode == 0xc2 || (opcode >= 0xca && opcode <= 0xcf) || opcode == 0xf4
                          ? EFFECT_STOP
                          : EFFECT_NONE,
                      0);
    }
}

StackEffect stack_effect_of(const uint8_t code[LONGEST_INSTRUCTION_BYTES])
{
    enum { UD2 = 0x0b };
    Cursor cursor = cursor_over(code, LONGEST_INSTRUCTION_BYTES);
    DecodedInstruction decoded = {0};
    if (!decode(&cursor, &decoded))
        return effect(EFFECT_STOP, 0);
    StackEffect result = effect(EFFECT_NONE, 0);
    if (!decoded.is_vector && !decoded.map)
        result = effect_in_first_map(&decoded);
    else if (!decoded.is_vector && decoded.map == MAP_0F && (decoded.opcode & 0xf0) == 0x80)
        result = effect(EFFECT_BRANCH, decoded.constant);
    else if (!decoded.is_vector && decoded.map == MAP_0F && decoded.opcode == UD2)
        result = effect(EFFECT_STOP, 0);
    result.length = (uint32_t)(cursor.at - code);
    return result;
}
