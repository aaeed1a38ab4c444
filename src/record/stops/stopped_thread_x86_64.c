/* The rest of a cut call is made by the thread itself, so it needs no tracer meanwhile. Until the one
 * write of the registers, nothing that the program uses has changed, so the recorder may die at any
 * moment. */
#include "record/stops/stopped_thread.h"

#include "base/instruction_x86_64.h"
#include "stacks/live_process.h"
#include "unwind/resumed_call.h"

#include <stddef.h>
#include <sys/ptrace.h>

enum { USER_64_BIT_CODE = 0x33 };

const bool stops_are_harmless = true;

/* rbx holds what has been done, and the stack a ResumedCall. A call clobbers rcx anyway. */
__asm__(".pushsection .rodata\n"
        "resuming_code:\n"
        "    syscall\n"
        "    test %rax, %rax\n"
        "    js 1f\n"
        "    add %rax, %rbx\n"
        "1:  mov %rbx, %rax\n"
        "    pop %rcx; pop %rbx\n"
        "    pop %rdi; pop %rsi; pop %rdx; pop %r10; pop %r8\n"
        "    pop %rcx; popfq; pop %rsp\n"
        "    notrack jmp *%rcx\n"
        ".org resuming_code + 32\n"
        ".popsection\n");
extern const uint8_t resuming_code[RESUMING_CODE_BYTES] __attribute__((visibility("hidden")));

typedef struct ResumingFrame {
    ResumedCall call;
    RestData data;
} ResumingFrame;

bool stopped_thread_read(StoppedThread *thread)
{
    const struct user_regs_struct *state = &thread->state;
    if (ptrace(PTRACE_GETREGS, thread->tid, NULL, state) != 0 || state->cs != USER_64_BIT_CODE)
        return false;
    thread->registers =
        (Registers){{state->rax, state->rdx, state->rcx, state->rbx, state->rsi, state->rdi,
                     state->rbp, state->rsp, state->r8, state->r9, state->r10, state->r11,
                     state->r12, state->r13, state->r14, state->r15, state->rip},
                    REGISTERS_ALL};
    /* int 0x80 numbers its calls otherwise, and does not leave its return address in rcx. */
    bool is_in_call = (long)state->orig_rax >= 0 && state->rcx == state->rip;
    thread->call =
        (SystemCall){is_in_call ? (long)state->orig_rax : -1,
                     {state->rdi, state->rsi, state->rdx, state->r10, state->r8, state->r9},
                     (long)state->rax};
    thread->may_be_in_fault = state->eflags & FLAG_RESUME;
    return true;
}

bool stopped_thread_repeats(const StoppedThread *thread)
{
    uint8_t first;
    return !live_process_read(thread->tid, thread->state.rip, &first, 1) || may_begin_repeat(first);
}

void stopped_thread_set_result(const StoppedThread *thread, long result)
{
    ptrace(PTRACE_POKEUSER, thread->tid, offsetof(struct user_regs_struct, rax), result);
}

static bool poke(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(long)) {
        long word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        if (ptrace(PTRACE_POKEDATA, tid, address + at, word) != 0)
            return false;
    }
    return true;
}

static bool holds(pid_t tid, uint64_t address, const uint8_t bytes[RESUMING_CODE_BYTES])
{
    uint8_t found[RESUMING_CODE_BYTES];
    return address && live_process_read(tid, address, found, sizeof found) == sizeof found &&
           memcmp(found, bytes, sizeof found) == 0;
}

static void note_vdso(void *address, const MapEvent *event)
{
    if (g_str_equal(event->path, "[vdso]"))
        *(uint64_t *)address = event->start + event->size - RESUMING_CODE_BYTES;
}

/* The padding of the vdso is code that is not the program's. The process gets a copy of that page. */
static bool place_code(const StoppedThread *thread, uint64_t *address)
{
    if (holds(thread->tid, *address, resuming_code))
        return true;
    *address = 0;
    live_process_code(thread->pid, thread->tid, note_vdso, address);
    return holds(thread->tid, *address, resuming_code) ||
           (holds(thread->tid, *address, (uint8_t[RESUMING_CODE_BYTES]){0}) &&
            poke(thread->tid, *address, resuming_code, RESUMING_CODE_BYTES));
}

/* A goroutine's stack has no guard. Go keeps the goroutine in r14, and that begins with its bounds. */
static bool has_room(const StoppedThread *thread, uint64_t lowest)
{
    uint64_t bounds[2];
    uint64_t sp = thread->state.rsp;
    return live_process_read(thread->tid, thread->state.r14, bounds, sizeof bounds) !=
               sizeof bounds ||
           sp < bounds[0] || sp >= bounds[1] || lowest >= bounds[0];
}

void stopped_thread_resume(const StoppedThread *thread, const RestOfCall *rest,
                           uint64_t *code_address)
{
    if (!place_code(thread, code_address))
        return;
    struct user_regs_struct state = thread->state;
    bool is_resumed_already = state.rip - *code_address < RESUMING_CODE_BYTES;
    ResumingFrame frame = {{RESUMED_CALL_MARK ^ *code_address,
                            state.rbx,
                            {state.rdi, state.rsi, state.rdx, state.r10, state.r8},
                            state.rip,
                            state.eflags,
                            state.rsp},
                           rest->data};
    if (!is_resumed_already) {
        state.rsp = (state.rsp - RED_ZONE_BYTES - sizeof frame.call - rest->data_bytes) & -16ULL;
        state.rbx = 0;
        if (!has_room(thread, state.rsp))
            return;
    }
    uint64_t data_address = state.rsp + offsetof(ResumingFrame, data);
    uint64_t arguments[6];
    rest_of_call_place(rest, data_address, &frame.data, arguments);
    size_t skipped = is_resumed_already ? offsetof(ResumingFrame, data) : 0;
    size_t size = offsetof(ResumingFrame, data) + rest->data_bytes - skipped;
    /* Unlike a poke, this respects a guard page. */
    struct iovec local = {(char *)&frame + skipped, size};
    struct iovec remote = {(void *)(state.rsp + skipped), size};
    if (size && process_vm_writev(thread->tid, &local, 1, &remote, 1, 0) != (ssize_t)size)
        return;
    state.rbx += state.rax;
    state.rax = state.orig_rax;
    state.orig_rax = -1ULL;
    state.rip = *code_address;
    state.rdi = arguments[0];
    state.rsi = arguments[1];
    state.rdx = arguments[2];
    state.r10 = arguments[3];
    state.r8 = arguments[4];
    ptrace(PTRACE_SETREGS, thread->tid, NULL, &state);
}
