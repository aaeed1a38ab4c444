/* The rest of a cut call is made by the thread itself, so it needs no tracer meanwhile. Until the one
 * write of the registers, nothing that the program uses has changed, so the recorder may die at any
 * moment. */
#include "record/stops/stopped_thread.h"

#include "base/instruction_x86_64.h"
#include "stacks/live_process.h"
#include "unwind/resumed_call.h"

#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

enum { USER_64_BIT_CODE = 0x33 };

const bool stops_are_harmless = true;

typedef struct ResumingFrame {
    ResumedCall call;
    struct iovec piece;
    RestStep steps[MAX_REST_STEPS];
} ResumingFrame;

/* rsp points to a ResumingFrame, and rbx to its present step. An error adds 0. A call clobbers rcx anyway. */
G_STATIC_ASSERT(sizeof(RestStep) == 96 && offsetof(RestStep, third) == 32);
__asm__(".pushsection .rodata\n"
        "resuming_code:\n"
        "0:  syscall\n"
        "    mov (%rbx), %rcx; test %rcx, %rcx; cmovz %rsp, %rcx\n"
        "    cltd; not %edx; and %eax, %edx\n"
        "    add 8(%rbx), %edx; mov %edx, (%rcx)\n"
        "    cmp 12(%rbx), %eax\n"
        "    lea 96(%rbx), %rbx\n"
        "    mov 16(%rbx), %eax; mov 24(%rbx), %rsi; mov 32(%rbx), %rdx\n"
        "    je 0b\n"
        "    pop %rax; pop %rcx; pop %rbx\n"
        "    pop %rdi; pop %rsi; pop %rdx; pop %r10; pop %r8; pop %r9\n"
        "    pop %rcx; popfq; pop %rsp\n"
        "    notrack jmp *%rcx\n"
        ".org resuming_code + 64\n"
        ".popsection\n");
extern const uint8_t resuming_code[RESUMING_CODE_BYTES] __attribute__((visibility("hidden")));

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
    thread->has_new_program = !is_in_call && state->orig_rax == SYS_execve && !state->rax;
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

static size_t frame_bytes(size_t step_count)
{
    return offsetof(ResumingFrame, steps) + step_count * sizeof(RestStep);
}

/* The call that was cut is itself a step. So the new ones add to what that adds to, and those after it follow them.
 * Returns how many there then are, or 0. `end` is where the old frame ends. */
static size_t take_over(const StoppedThread *thread, ResumingFrame *frame, size_t count,
                        uint64_t *end)
{
    const struct user_regs_struct *state = &thread->state;
    ResumingFrame old = {0};
    size_t at = (state->rbx - state->rsp - frame_bytes(0)) / sizeof(RestStep);
    if (at >= MAX_REST_STEPS ||
        live_process_read(thread->tid, state->rsp, &old, sizeof old) < frame_bytes(at + 1))
        return 0;
    const RestStep *cut = &old.steps[at];
    frame->call = old.call;
    if (!cut->count_address)
        frame->call.result = cut->before + state->rax;
    for (RestStep *step = frame->steps; step < frame->steps + count; step++) {
        step->before += step->count_address ? 0 : cut->before;
        step->count_address = step->count_address ? step->count_address : cut->count_address;
    }
    for (; at + 1 < MAX_REST_STEPS && old.steps[at].whole != ENDS_REST; at++)
        if (frame->steps[count - 1].whole != ENDS_REST && count < MAX_REST_STEPS)
            frame->steps[count++] = old.steps[at + 1];
    *end = state->rsp + frame_bytes(at + 1);
    return count;
}

static void point_at_pieces(RestStep *step, uint64_t address, uint64_t piece_address)
{
    struct msghdr *message = &step->message;
    if (!message->msg_iovlen)
        return;
    message->msg_iov = message->msg_iov ? message->msg_iov : (struct iovec *)piece_address;
    bool is_message = step->number == SYS_sendmsg || step->number == SYS_recvmsg;
    step->second = is_message ? address + offsetof(RestStep, message) : (uintptr_t)message->msg_iov;
    step->third = is_message ? step->third : message->msg_iovlen;
}

void stopped_thread_resume(const StoppedThread *thread, const RestOfCall *rest,
                           uint64_t *code_address)
{
    if (!place_code(thread, code_address))
        return;
    struct user_regs_struct state = thread->state;
    ResumingFrame frame = {{state.rax,
                            RESUMED_CALL_MARK ^ *code_address,
                            state.rbx,
                            {state.rdi, state.rsi, state.rdx, state.r10, state.r8, state.r9},
                            state.rip,
                            state.eflags,
                            state.rsp},
                           rest->piece};
    memcpy(frame.steps, rest->steps, sizeof frame.steps);
    uint64_t old_end = 0;
    size_t count = state.rip - *code_address < RESUMING_CODE_BYTES
                       ? take_over(thread, &frame, rest->step_count, &old_end)
                       : rest->step_count;
    if (!count)
        return;
    size_t size = frame_bytes(count);
    /* An old frame stays whole, so the two take turns. */
    uint64_t usual_address = (frame.call.sp - RED_ZONE_BYTES - size) & -16ULL;
    state.rsp = usual_address < old_end ? (state.rsp - size) & -16ULL : usual_address;
    frame.steps[count - 1].whole = ENDS_REST;
    for (size_t i = 0; i < count; i++)
        point_at_pieces(&frame.steps[i], state.rsp + frame_bytes(i),
                        state.rsp + offsetof(ResumingFrame, piece));
    if (!has_room(thread, state.rsp) || !write_below_stack(thread->tid, state.rsp, &frame, size))
        return;
    state.rbx = state.rsp + frame_bytes(0);
    state.rax = (uint64_t)frame.steps[0].number;
    state.orig_rax = -1ULL;
    state.rip = *code_address;
    state.rdi = rest->arguments[0];
    state.rsi = frame.steps[0].second;
    state.rdx = frame.steps[0].third;
    state.r10 = rest->arguments[3];
    state.r8 = rest->arguments[4];
    state.r9 = rest->arguments[5];
    ptrace(PTRACE_SETREGS, thread->tid, NULL, &state);
}
