/* A prefix that names the opcode map, the opcode, a ModRM operand, and perhaps one more byte. */
#include "symbols/vector_length.h"

#include <stdbool.h>
#include <string.h>

enum { TWO_BYTE_VEX = 0xc5, THREE_BYTE_VEX = 0xc4, EVEX = 0x62 };
enum { MAP_0F = 1, MAP_0F3A = 3, VZEROUPPER = 0x77, LONGEST = 15 };

/* Counts the ModRM byte, and the SIB byte and displacement that it calls for. */
static size_t operand_length(const uint8_t *operand)
{
    unsigned mode = operand[0] >> 6;
    if (mode == 3)
        return 1;
    bool has_sib = (operand[0] & 7) == 4;
    bool has_no_base = mode == 0 && (operand[has_sib] & 7) == 5;
    return 1 + has_sib + (mode == 2 || has_no_base ? 4 : mode);
}

size_t vector_instruction_length(const uint8_t *code, size_t size)
{
    uint8_t bytes[LONGEST] = {0};
    memcpy(bytes, code, size < LONGEST ? size : LONGEST);
    if (bytes[0] != TWO_BYTE_VEX && bytes[0] != THREE_BYTE_VEX && bytes[0] != EVEX)
        return 0;
    size_t length = bytes[0] == TWO_BYTE_VEX ? 2 : bytes[0] == EVEX ? 4 : 3;
    unsigned map = bytes[0] == TWO_BYTE_VEX ? MAP_0F : bytes[1] & 7;
    uint8_t opcode = bytes[length++];
    if (map != MAP_0F || opcode != VZEROUPPER)
        length += operand_length(bytes + length);
    bool takes_a_byte =
        (opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 || (opcode >= 0xc4 && opcode <= 0xc6);
    length += map == MAP_0F3A || (map == MAP_0F && takes_a_byte);
    return length <= size ? length : 0;
}
