/* The program's own lists of pieces and messages are read, and never changed. */
#include "record/stops/cut_steps.h"

#include <stddef.h>
#include <sys/syscall.h>

bool cut_skip_bytes(CutCall *cut, size_t buffer)
{
    cut->rest.arguments[buffer] += (uint64_t)cut->call->result;
    return cut_count_down(cut, buffer + 1);
}

RestStep *cut_add_step(CutCall *cut, uint32_t before)
{
    RestOfCall *rest = &cut->rest;
    rest->steps[rest->step_count] =
        (RestStep){0, before, ENDS_REST, cut->call->number, rest->arguments[1], rest->arguments[2]};
    return &rest->steps[rest->step_count++];
}

bool cut_add_pieces(CutCall *cut, RestStep model)
{
    struct iovec pieces[IOV_MAX];
    size_t count = model.message.msg_iovlen;
    struct iovec *list = model.message.msg_iov;
    if (count > IOV_MAX || !cut_read_whole(cut, (uintptr_t)list, pieces, count * sizeof *pieces))
        return false;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += pieces[i].iov_len;
    if (bytes <= model.before || bytes > MOST_TRANSFER_BYTES)
        return bytes == model.before;
    size_t first = 0;
    size_t done = model.before;
    for (; done >= pieces[first].iov_len; first++)
        done -= pieces[first].iov_len;
    RestOfCall *rest = &cut->rest;
    rest->piece =
        (struct iovec){(char *)pieces[first].iov_base + done, pieces[first].iov_len - done};
    model.whole = (int32_t)rest->piece.iov_len;
    /* Its address and its control data have gone with the first part. */
    model.message = (struct msghdr){.msg_iovlen = 1};
    rest->steps[rest->step_count++] = model;
    model.before += (uint32_t)model.whole;
    model.whole = (int32_t)(bytes - model.before);
    model.message = (struct msghdr){.msg_iov = list + first + 1, .msg_iovlen = count - first - 1};
    if (model.whole)
        rest->steps[rest->step_count++] = model;
    return true;
}

bool cut_skip_message(CutCall *cut, struct msghdr message)
{
    const SystemCall *call = cut->call;
    return cut_add_pieces(cut, (RestStep){.before = (uint32_t)call->result,
                                          .number = call->number,
                                          .third = call->arguments[2],
                                          .message = message}) &&
           cut->rest.step_count;
}

bool cut_skip_pieces(CutCall *cut)
{
    const uint64_t *arguments = cut->call->arguments;
    return cut_skip_message(
        cut, (struct msghdr){.msg_iov = (struct iovec *)arguments[1], .msg_iovlen = arguments[2]});
}

bool cut_skip_whole_messages(CutCall *cut)
{
    enum { MESSAGES = 1, COUNT };
    uint64_t *arguments = cut->rest.arguments;
    arguments[MESSAGES] += (uint64_t)cut->call->result * sizeof(struct mmsghdr);
    arguments[COUNT] = MIN((uint32_t)arguments[COUNT], IOV_MAX);
    return cut_count_down(cut, COUNT);
}

bool cut_add_last_message(CutCall *cut)
{
    enum { MESSAGES = 1, FLAGS = 3 };
    const uint64_t *arguments = cut->rest.arguments;
    struct mmsghdr last;
    uint64_t address = arguments[MESSAGES] - sizeof last;
    return cut_read_whole(cut, address, &last, sizeof last) &&
           cut_add_pieces(cut, (RestStep){address + offsetof(struct mmsghdr, msg_len), last.msg_len,
                                          .number = SYS_sendmsg, .third = arguments[FLAGS],
                                          .message = last.msg_hdr});
}
