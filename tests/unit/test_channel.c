/* Rings give back exactly what was written, and survive being written over. */
#include "unit.h"

#include "channel/ring_reader.h"
#include "channel/ring_writer.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WRITERS = 3, RECORDS = 30000 };

static size_t body_bytes_of(uint64_t number)
{
    return number % 97 ? number % 7 * 8 : number * 8 % MAX_RECORD_BODY_BYTES;
}

static bool write_numbered(RingWriter *writer, uint64_t number)
{
    Record *record = ring_reserve(writer, RECORD_ALLOCATE, body_bytes_of(number));
    if (!record)
        return false;
    record->ticks = number;
    memset(record + 1, (int)(number & 0xff), body_bytes_of(number));
    ring_commit(writer);
    return true;
}

static void *write_all(void *writer)
{
    for (uint64_t number = 0; number < RECORDS; number++)
        write_numbered(writer, number);
    return NULL;
}

/* Returns the number of the next record to come. */
static uint64_t read_numbered(RingReader *reader, uint64_t number)
{
    ring_refresh(reader);
    Record header;
    for (const uint8_t *body; (body = ring_peek(reader, &header)); number++) {
        size_t size = body_bytes_of(number);
        assert_int_equal(header.ticks, number);
        assert_int_equal(header.size, sizeof header + size);
        assert_true(!size || (body[0] == (number & 0xff) && body[size - 1] == body[0]));
        ring_skip(reader, &header);
    }
    return number;
}

static void assert_pools_are_whole(const Channel *channel)
{
    for (size_t i = 0; i < G_N_ELEMENTS(channel->used_pages); i++)
        assert_int_equal(channel->used_pages[i], 0);
    assert_int_equal(channel->used_rings[0], 0);
}

TEST(threads_that_share_the_pool_lose_nothing)
{
    Channel *channel = channel_create(&(int){0});
    RingWriter writers[WRITERS];
    RingReader readers[WRITERS];
    GThread *threads[WRITERS];
    uint64_t counts[WRITERS] = {0};
    for (size_t i = 0; i < WRITERS; i++) {
        assert_true(ring_open(&writers[i], channel, (RingOwner){1, 1, 1}, true));
        readers[i] = ring_reader_for(channel, i);
        threads[i] = g_thread_new(NULL, write_all, &writers[i]);
    }
    for (size_t done = 0; done < WRITERS; g_usleep(1000)) {
        done = 0;
        for (size_t i = 0; i < WRITERS; i++) {
            counts[i] = read_numbered(&readers[i], counts[i]);
            done += counts[i] == RECORDS;
        }
    }
    for (size_t i = 0; i < WRITERS; i++) {
        g_thread_join(threads[i]);
        assert_int_equal(readers[i].damaged_pages, 0);
        ring_retire(&readers[i]);
    }
    assert_pools_are_whole(channel);
    channel_close(channel);
}

TEST(a_writer_that_does_not_wait_counts_what_it_loses)
{
    Channel *channel = channel_create(&(int){0});
    RingWriter writer;
    assert_true(ring_open(&writer, channel, (RingOwner){1, 1, 1}, false));
    uint64_t written = 0;
    while (write_numbered(&writer, written))
        written++;
    assert_int_equal(channel->lost_records, 1);
    RingReader reader = ring_reader_for(channel, 0);
    assert_int_equal(read_numbered(&reader, 0), written);
    assert_true(write_numbered(&writer, written));
    ring_retire(&reader);
    assert_pools_are_whole(channel);
    channel_close(channel);
}

TEST(a_writer_stops_waiting_when_the_reader_is_killed)
{
    void *list;
    size_t list_bytes;
    if (syscall(SYS_get_robust_list, 0, &list, &list_bytes) < 0 && errno == ENOSYS) {
        print_message("There are no robust futexes here, as under qemu-user.\n");
        skip();
    }
    int ends[2];
    int id;
    assert_int_equal(pipe(ends), 0);
    pid_t reader = fork();
    if (reader == 0) {
        if (channel_create(&id) && write(ends[1], &id, sizeof id) == sizeof id)
            pause();
        _exit(1);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &id, sizeof id), sizeof id);
    Channel *channel = channel_attach(id);
    RingWriter writer;
    bool has_ring = channel && ring_open(&writer, channel, (RingOwner){1, 1, 1}, true);
    kill(reader, SIGKILL);
    assert_true(has_ring);
    for (uint64_t number = 0; has_ring && write_numbered(&writer, number);)
        number++;
    assert_false(channel_is_open(channel));
    assert_null(channel_attach(id));
    waitpid(reader, NULL, 0);
}

static void *retire_first_ring_late(void *channel)
{
    g_usleep(200000);
    RingReader reader = ring_reader_for(channel, 0);
    ring_retire(&reader);
    return NULL;
}

static void *sweep_in_vain(void *pointer)
{
    Channel *channel = pointer;
    while (channel_is_open(channel) && !__atomic_load_n(&channel->lost_records, __ATOMIC_RELAXED)) {
        __atomic_fetch_add(&channel->vain_sweeps, 1, __ATOMIC_RELAXED);
        g_usleep(1000);
    }
    return NULL;
}

TEST(a_writer_waits_for_a_ring_until_the_reader_finds_none_to_free)
{
    Channel *channel = channel_create(&(int){0});
    RingWriter writer;
    while (ring_open(&writer, channel, (RingOwner){1, 1, 1}, false))
        continue;
    GThread *reader = g_thread_new(NULL, retire_first_ring_late, channel);
    assert_true(ring_open(&writer, channel, (RingOwner){1, 1, 1}, true));
    g_thread_join(reader);

    reader = g_thread_new(NULL, sweep_in_vain, channel);
    assert_false(ring_open(&writer, channel, (RingOwner){1, 1, 1}, true));
    __atomic_store_n(&channel->lost_records, 1, __ATOMIC_RELAXED);
    g_thread_join(reader);
    channel_close(channel);
}

TEST(another_layout_is_refused)
{
    int id;
    Channel *channel = channel_create(&id);
    channel->version++;
    assert_null(channel_attach(id));
    channel_close(channel);
}

TEST(a_ring_that_was_written_over_gives_only_records_inside_the_pool)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    Channel *channel = channel_create(&(int){0});
    uint64_t damaged_pages = 0;
    for (int round = 0; round < 300; round++) {
        RingWriter writer;
        assert_true(ring_open(&writer, channel, (RingOwner){1, 1, 1}, false));
        for (uint64_t number = 0; number < 500; number++)
            write_numbered(&writer, number);
        for (int i = 0; i < 50; i++)
            channel->pages[NARROW_PAGES + random_below(random, 3)]
                          [random_below(random, CHANNEL_PAGE_BYTES)] ^= 0xa5;
        ((uint8_t *)writer.ring)[random_below(random, offsetof(Ring, pages[4]))] ^= 0xa8;
        RingReader reader = ring_reader_for(channel, 0);
        ring_refresh(&reader);
        Record header;
        for (const uint8_t *body; (body = ring_peek(&reader, &header));
             ring_skip(&reader, &header)) {
            size_t offset = (size_t)(body - sizeof header - (const uint8_t *)channel->pages);
            assert_in_range(offset, 0, sizeof channel->pages - 1);
            assert_in_range(offset % CHANNEL_PAGE_BYTES + header.size, 1, CHANNEL_PAGE_BYTES);
            assert_in_range(header.kind, 1, RECORD_KIND_COUNT - 1);
        }
        damaged_pages += reader.damaged_pages;
        ring_retire(&reader);
        memset(channel->used_pages, 0, sizeof channel->used_pages);
    }
    assert_true(damaged_pages > 0);
    channel_close(channel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_share_the_pool_lose_nothing),
        cmocka_unit_test(a_writer_that_does_not_wait_counts_what_it_loses),
        cmocka_unit_test(a_writer_stops_waiting_when_the_reader_is_killed),
        cmocka_unit_test(a_writer_waits_for_a_ring_until_the_reader_finds_none_to_free),
        cmocka_unit_test(another_layout_is_refused),
        cmocka_unit_test(a_ring_that_was_written_over_gives_only_records_inside_the_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
