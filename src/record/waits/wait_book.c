/* The bookkeeping of one thread's waits. */
#include "record/waits/wait_book.h"

#include "base/clock.h"

#define MIN_SPAN_NS NS_PER_MS
#define LONG_SPAN_NS (10 * NS_PER_MS)
#define MOST_BACKDATING_NS (50 * NS_PER_MS) /* rows must not fall behind the watermark */

/* Claims add up to the unseen time only on average, so they may be paid a few times over. */
enum { MAX_CLAIM_FACTOR = 4 };

static guint length(const GArray *entries)
{
    return entries ? entries->len : 0;
}

static WaitEntry *entry_at(GArray *entries, guint index)
{
    return &g_array_index(entries, WaitEntry, index);
}

void wait_book_clear(WaitBook *book)
{
    g_clear_pointer(&book->spans, g_array_unref);
    g_clear_pointer(&book->sums, g_array_unref);
}

static WaitEntry *append(GArray **array, WaitEntry entry)
{
    if (!*array)
        *array = g_array_new(false, false, sizeof entry);
    g_array_append_val(*array, entry);
    return entry_at(*array, (*array)->len - 1);
}

static WaitEntry *sum_for(WaitBook *book, WaitPlace place)
{
    for (guint i = length(book->sums); i-- > 0;) {
        WaitEntry *sum = entry_at(book->sums, i);
        if (!sum->time && sum->place.stack == place.stack && sum->place.state == place.state)
            return sum;
    }
    return append(&book->sums, (WaitEntry){place});
}

static WaitEntry *sum_within(WaitBook *book, WaitPlace place, uint64_t start, uint64_t end)
{
    return book->keeps_times && start
               ? append(&book->sums,
                        (WaitEntry){place, start, .stretch_ns = MAX(end, start + 1) - start})
               : sum_for(book, place);
}

static void add_to(WaitBook *book, WaitEntry *entry, uint64_t duration_ns, uint64_t count)
{
    entry->duration_ns += duration_ns;
    entry->count += count;
    book->total_ns += duration_ns;
    book->runnable_ns += entry->place.state == WAIT_RUNNABLE ? duration_ns : 0;
}

void wait_book_add(WaitBook *book, WaitPlace place, uint64_t time, uint64_t duration_ns,
                   uint64_t count)
{
    WaitEntry *entry = time && duration_ns >= (book->keeps_times ? 1 : MIN_SPAN_NS)
                           ? append(&book->spans, (WaitEntry){place, time})
                           : sum_within(book, place, time, time);
    add_to(book, entry, duration_ns, count);
}

void wait_book_add_within(WaitBook *book, WaitPlace place, uint64_t start, uint64_t end,
                          uint64_t duration_ns)
{
    add_to(book, sum_within(book, place, start, end), duration_ns, 0);
}

void wait_book_add_unseen(WaitBook *book, uint64_t duration_ns, uint64_t count)
{
    book->unseen_ns += duration_ns;
    book->unseen_count += count;
    book->total_ns += duration_ns;
}

void wait_book_claim(WaitBook *book, WaitPlace place, uint64_t time, uint64_t claim_ns)
{
    if (claim_ns)
        sum_within(book, place, time, time)->claim_ns += claim_ns;
}

static uint64_t draw(uint64_t *balance, uint64_t most)
{
    uint64_t taken = MIN(*balance, most);
    *balance -= taken;
    return taken;
}

void wait_book_take_back(WaitBook *book, uint64_t duration_ns)
{
    uint64_t left_ns = duration_ns - draw(&book->unseen_ns, duration_ns);
    GArray *arrays[] = {book->sums, book->spans};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
        for (guint at = 0; at < length(arrays[i]); at++) {
            WaitEntry *entry = entry_at(arrays[i], at);
            uint64_t taken_ns = draw(&entry->duration_ns, left_ns);
            book->runnable_ns -= entry->place.state == WAIT_RUNNABLE ? taken_ns : 0;
            left_ns -= taken_ns;
        }
    }
    book->total_ns -= duration_ns - left_ns;
}

static uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole)
{
    return whole ? (uint64_t)((unsigned __int128)amount * part / whole) : 0;
}

void wait_book_share_unseen(WaitBook *book, WaitPlace rest)
{
    uint64_t claimed_ns = 0;
    for (guint at = 0; at < length(book->sums); at++)
        claimed_ns += entry_at(book->sums, at)->claim_ns;
    uint64_t shared_ns = MIN(book->unseen_ns, claimed_ns * MAX_CLAIM_FACTOR);
    for (guint at = 0; at < length(book->sums); at++) {
        WaitEntry *sum = entry_at(book->sums, at);
        uint64_t paid_ns = share_of(shared_ns, sum->claim_ns, claimed_ns);
        uint64_t count = share_of(book->unseen_count, paid_ns, book->unseen_ns);
        shared_ns -= paid_ns;
        claimed_ns -= sum->claim_ns;
        book->unseen_ns -= paid_ns;
        book->unseen_count -= count;
        sum->duration_ns += paid_ns;
        sum->count += count;
        book->runnable_ns += sum->place.state == WAIT_RUNNABLE ? paid_ns : 0;
        /* Among many threads a look stands for longer than a book is open, so the rest of a claim
         * is kept; but it lapses once brief waits stop. */
        sum->claim_ns = paid_ns ? sum->claim_ns - MIN(sum->claim_ns, paid_ns) : sum->claim_ns / 8;
    }
    if (book->unseen_ns) {
        WaitEntry *sum = sum_for(book, rest);
        sum->duration_ns += book->unseen_ns;
        sum->count += book->unseen_count;
    }
    book->unseen_ns = 0;
    book->unseen_count = 0;
}

static uint64_t wakings(const WaitEntry *entry)
{
    return entry->place.state == WAIT_RUNNABLE ? 0 : entry->count;
}

void wait_book_mark_woken(WaitBook *book, uint64_t duration_ns,
                          uint32_t (*label)(void *context, uint32_t stack), void *context)
{
    GArray *arrays[] = {book->sums, book->spans};
    uint64_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        for (guint at = 0; at < length(arrays[i]); at++)
            count += wakings(entry_at(arrays[i], at));
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
        for (guint at = 0; at < length(arrays[i]); at++) {
            WaitEntry *entry = entry_at(arrays[i], at);
            uint64_t moved_ns =
                draw(&entry->duration_ns, share_of(duration_ns, wakings(entry), count));
            duration_ns -= moved_ns;
            count -= wakings(entry);
            book->total_ns -= moved_ns;
            uint64_t start = entry->time + (arrays[i] == book->spans ? entry->duration_ns : 0);
            if (moved_ns)
                wait_book_add_within(
                    book, (WaitPlace){label(context, entry->place.stack), WAIT_RUNNABLE}, start,
                    start + (arrays[i] == book->spans ? moved_ns : 0), moved_ns);
        }
    }
}

/* Returns the stretches, as entries that have nothing else: at least one, and the longest first. */
static GArray *find_stretches(const WaitBook *book, uint64_t start, uint64_t end,
                              uint64_t *total_ns)
{
    GArray *stretches = NULL;
    uint64_t from = start;
    *total_ns = 0;
    for (guint at = 0; at <= length(book->spans); at++) {
        WaitEntry span = at < length(book->spans)
                             ? *entry_at(book->spans, at)
                             : (WaitEntry){.time = end, .duration_ns = LONG_SPAN_NS};
        if (span.duration_ns < LONG_SPAN_NS)
            continue;
        if (MIN(span.time, end) > from) {
            WaitEntry stretch = {.time = from, .stretch_ns = MIN(span.time, end) - from};
            *total_ns += stretch.stretch_ns;
            WaitEntry *added = append(&stretches, stretch);
            if (stretch.stretch_ns > entry_at(stretches, 0)->stretch_ns) {
                *added = *entry_at(stretches, 0);
                *entry_at(stretches, 0) = stretch;
            }
        }
        from = MAX(from, span.time + span.duration_ns);
    }
    if (!stretches)
        append(&stretches, (WaitEntry){.time = start, .stretch_ns = *total_ns = end - start});
    return stretches;
}

/* A part too small to matter goes to the longest stretch, so that the rows stay few. */
static void hand_over_sum(WaitEntry sum, GArray *stretches, uint64_t total_ns, WaitVisitor *visit,
                          void *context)
{
    const WaitEntry whole = sum;
    for (guint at = stretches->len; at-- > 0;) {
        WaitEntry part = *entry_at(stretches, at);
        part.place = sum.place;
        part.duration_ns =
            at ? share_of(whole.duration_ns, part.stretch_ns, total_ns) : sum.duration_ns;
        part.count = at ? share_of(whole.count, part.stretch_ns, total_ns) : sum.count;
        if (at && part.duration_ns < MIN_SPAN_NS)
            continue;
        sum.duration_ns -= part.duration_ns;
        sum.count -= part.count;
        visit(context, &part, true);
    }
}

void wait_book_empty(WaitBook *book, uint64_t start, uint64_t end, WaitVisitor *visit,
                     void *context)
{
    for (guint at = 0; at < length(book->spans); at++)
        if (entry_at(book->spans, at)->duration_ns)
            visit(context, entry_at(book->spans, at), false);
    uint64_t total_ns = 0;
    g_autoptr(GArray) stretches =
        length(book->sums) ? find_stretches(book, start, end, &total_ns) : NULL;
    if (book->spans)
        g_array_set_size(book->spans, 0);
    guint kept = 0;
    for (guint at = 0; stretches && at < length(book->sums); at++) {
        WaitEntry *sum = entry_at(book->sums, at);
        sum->time = sum->time ? MAX(sum->time, start - MIN(start, MOST_BACKDATING_NS)) : 0;
        if (sum->duration_ns && sum->time)
            visit(context, sum, true);
        else if (sum->duration_ns)
            hand_over_sum(*sum, stretches, total_ns, visit, context);
        if (sum->claim_ns >= MIN_SPAN_NS / 8 && !sum->time)
            *entry_at(book->sums, kept++) = (WaitEntry){sum->place, .claim_ns = sum->claim_ns};
    }
    if (book->sums)
        g_array_set_size(book->sums, kept);
}
