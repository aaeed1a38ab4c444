/* Two caches, in which a new entry takes the place of the older of two. */
#include "record/wakeups/signal_board.h"

#include "base/hash.h"

enum { SLOT_COUNT = 1 << 15, PEER_COUNT = 1 << 16, MOST_LONE_ENDS = 4096 };

typedef struct SocketPeer {
    uint64_t key;
    uint64_t peer;
} SocketPeer;

struct SignalBoard {
    SignalSlot slots[SLOT_COUNT];
    SocketPeer peers[PEER_COUNT]; /* by inode, which the kernel gives out in order */
    GQueue lone_ends;             /* of PairRecord */
};

SignalBoard *signal_board_new(void)
{
    return g_new0(SignalBoard, 1);
}

void signal_board_free(SignalBoard *board)
{
    g_queue_clear_full(&board->lone_ends, g_free);
    g_free(board);
}

SignalSlot *signal_board_slot(SignalBoard *board, uint64_t key, uint32_t process)
{
    uint32_t scope = wake_object(key) <= OBJECT_THREAD && !(key & WAKE_IS_SHARED) ? process : 0;
    key &= ~WAKE_IS_CLOSE;
    SignalSlot *two = &board->slots[hash_pair(key, scope) % SLOT_COUNT & ~1ULL];
    for (size_t i = 0; i < 2; i++)
        if (two[i].key == key && two[i].scope == scope)
            return &two[i];
    SignalSlot *older = &two[two[1].last.time < two[0].last.time];
    *older = (SignalSlot){key, scope};
    return older;
}

uint64_t signal_board_peer(const SignalBoard *board, uint64_t key)
{
    uint64_t room = key & WAKE_IS_ROOM;
    if (wake_object(key) == OBJECT_PORTS)
        return wake_key(OBJECT_PORTS, (key & 0xffff) << 16 | (key >> 16 & 0xffff)) | room;
    if (wake_object(key) != OBJECT_UNIX)
        return key;
    const SocketPeer *known = &board->peers[key % PEER_COUNT];
    return known->key == (key & ~room) ? known->peer | room : wake_key(OBJECT_UNIX, 0);
}

/* A listener accepts in the order of the calls to connect. */
void signal_board_pair(SignalBoard *board, const PairRecord *end)
{
    for (GList *link = board->lone_ends.head; link; link = link->next) {
        PairRecord *other = link->data;
        if (other->place != end->place || other->client != end->client ||
            other->is_client == end->is_client)
            continue;
        board->peers[end->key % PEER_COUNT] = (SocketPeer){end->key, other->key};
        board->peers[other->key % PEER_COUNT] = (SocketPeer){other->key, end->key};
        g_queue_delete_link(&board->lone_ends, link);
        g_free(other);
        return;
    }
    g_queue_push_tail(&board->lone_ends, g_memdup2(end, sizeof *end));
    if (board->lone_ends.length > MOST_LONE_ENDS)
        g_free(g_queue_pop_head(&board->lone_ends));
}
