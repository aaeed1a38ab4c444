/* Moves instructions so that they do what they did in their place. */
#include "record/trace/stub_writer_x86_64.h"

enum { RED_ZONE_WORDS = 16, MODRM_OPERATION = 7 << 3, MODRM_JUMP = 4 << 3 };

typedef struct StubWriter {
    Stub *stub;
    uint64_t start; /* of the code, in the plan */
    size_t size;
    bool is_full;
} StubWriter;

static void put(StubWriter *writer, const void *bytes, size_t size)
{
    writer->is_full |= writer->size + size > STUB_CODE_BYTES;
    if (!writer->is_full)
        memcpy(writer->stub->code + writer->size, bytes, size);
    writer->size += size;
}

#define PUT(writer, ...) put(writer, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void mark_step(StubWriter *writer, uint64_t original, uint8_t pushed_words)
{
    Stub *stub = writer->stub;
    writer->is_full |= stub->step_count == MAX_STUB_STEPS;
    if (!writer->is_full)
        stub->steps[stub->step_count++] =
            (StubStep){(uint8_t)writer->size, (uint8_t)(original - stub->site), pushed_words};
}

/* Ends an instruction with the distance to a place in the plan. */
static void put_distance(StubWriter *writer, uint64_t place)
{
    put(writer, &(uint32_t){(uint32_t)(place - writer->start - writer->size - sizeof(uint32_t))},
        sizeof(uint32_t));
}

/* Makes the last instruction, which has a displacement at `at`, refer to an address of the file. */
static void aim(StubWriter *writer, size_t at, uint64_t target)
{
    Stub *stub = writer->stub;
    writer->is_full |= stub->fixup_count == MAX_STUB_FIXUPS;
    if (writer->is_full)
        return;
    stub->fixups[stub->fixup_count++] = (uint8_t)at;
    memcpy(stub->code + at, &(uint32_t){(uint32_t)(target - writer->start - writer->size)},
           sizeof(uint32_t));
}

static void put_jump(StubWriter *writer, uint64_t target)
{
    PUT(writer, 0xe9, 0, 0, 0, 0);
    aim(writer, writer->size - sizeof(uint32_t), target);
}

static void put_copy(StubWriter *writer, const X86Instruction *instruction)
{
    put(writer, instruction->bytes, instruction->size);
    if (instruction->displacement_at)
        aim(writer, writer->size - instruction->size + instruction->displacement_at,
            instruction->target);
}

/* The callee returns into the function itself, where its CFI and its handlers are. */
static void put_call(StubWriter *writer, X86Instruction call)
{
    writer->stub->return_address = call.address + call.size;
    PUT(writer, 0xff, 0x35);
    put_distance(writer, writer->start - offsetof(Stub, code) + offsetof(Stub, return_address));
    mark_step(writer, call.address, 1);
    if (call.flow == FLOW_CALL) {
        put_jump(writer, call.target);
        return;
    }
    call.bytes[call.modrm_at] = (call.bytes[call.modrm_at] & ~MODRM_OPERATION) | MODRM_JUMP;
    put_copy(writer, &call);
}

static void put_moved(StubWriter *writer, const X86Instruction *instruction)
{
    mark_step(writer, instruction->address, 0);
    if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL) {
        put_call(writer, *instruction);
    } else if (instruction->flow == FLOW_JUMP) {
        put_jump(writer, instruction->target);
    } else if (instruction->flow == FLOW_BRANCH) {
        bool is_long = instruction->size >= 6 && instruction->bytes[instruction->size - 6] == 0x0f;
        uint8_t condition = instruction->bytes[instruction->size - (is_long ? 5 : 2)] & 15;
        PUT(writer, 0x0f, 0x80 | condition, 0, 0, 0, 0);
        aim(writer, writer->size - sizeof(uint32_t), instruction->target);
    } else {
        put_copy(writer, instruction);
    }
}

/* call *enter; jmp *-16(%rsp) */
static void put_entry(StubWriter *writer)
{
    mark_step(writer, writer->stub->site, 0);
    PUT(writer, 0xff, 0x15);
    put_distance(writer, offsetof(Plan, enter));
    PUT(writer, 0xff, 0x64, 0x24, 0xf0);
}

/* lea -128(%rsp), %rsp; call *probe; lea 128(%rsp), %rsp */
static void put_probe(StubWriter *writer, uint64_t address)
{
    mark_step(writer, address, 0);
    PUT(writer, 0x48, 0x8d, 0x64, 0x24, 0x80);
    mark_step(writer, address, RED_ZONE_WORDS);
    PUT(writer, 0xff, 0x15);
    put_distance(writer, offsetof(Plan, probe));
    PUT(writer, 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0);
}

bool stub_write(Stub *stub, size_t index, const X86Instruction *window, size_t count,
                size_t probe_at)
{
    StubWriter writer = {stub, sizeof(Plan) + index * sizeof(Stub) + offsetof(Stub, code)};
    stub->site = window->address;
    if (stub->role < ROLE_PROBE)
        put_entry(&writer);
    for (size_t i = 0; i < count; i++) {
        if (stub->role >= ROLE_PROBE && i == probe_at)
            put_probe(&writer, window[i].address);
        put_moved(&writer, &window[i]);
        if (window[i].flow != FLOW_ON && window[i].flow != FLOW_BRANCH)
            return !writer.is_full;
    }
    uint64_t end = window[count - 1].address + window[count - 1].size;
    mark_step(&writer, end, 0);
    put_jump(&writer, end);
    return !writer.is_full;
}
