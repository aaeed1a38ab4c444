/* Follows each waiter to the holder of its lock. */
#include "record/locks/deadlock.h"

#include "format/notes.h"

static LockWait *waiting_holder(const LockWait *wait)
{
    LockWait *holder = g_hash_table_lookup(wait->siblings, GINT_TO_POINTER(wait->lock->owner));
    return holder && holder->lock && holder->kind < KIND_SEMAPHORE ? holder : NULL;
}

void deadlock_look_from(LockWait *wait, Writer *writer)
{
    if (wait->deadlocked_with.thread || wait->kind >= KIND_SEMAPHORE)
        return;
    LockWait *member = waiting_holder(wait);
    for (guint left = g_hash_table_size(wait->siblings); member && member != wait && left; left--)
        member = waiting_holder(member);
    if (member != wait)
        return;
    g_autoptr(GString) cycle = g_string_new(NULL);
    do {
        LockWait *holder = waiting_holder(member);
        const Lock *lock = member->lock;
        g_autofree char *unnamed =
            g_strdup_printf("the lock at 0x%" G_GINT64_MODIFIER "x", lock->address);
        g_string_append_printf(cycle, "%s waits for %s, held by thread %d",
                               cycle->len ? ", which" : "", lock->symbol ? lock->symbol : unnamed,
                               holder->tid);
        member->deadlocked_with = (Blame){holder->thread, holder->stack};
        member = holder;
    } while (member != wait);
    note_warning(
        writer,
        "the program ended in a deadlock: thread %d%s; 'kymo report --view locks' shows where",
        wait->tid, cycle->str);
}
