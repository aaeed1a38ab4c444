/* Remembers the places and the threads that it has found, in tables of a fixed size. */
#include "languages/python/record/outside_reader.h"

#include "base/hash.h"

enum { REMEMBERED_THREADS = 1 << 12 };

struct OutsideReader {
    PlaceBook *book;
    GMutex lock; /* of `threads` */
    struct {
        uint64_t key;
        PythonThread thread;
    } threads[REMEMBERED_THREADS];
    KnownPlaces known;
};

typedef struct OutsideFindings {
    PlaceBook *book;
    char *thread_name;
} OutsideFindings;

OutsideReader *outside_reader_new(PlaceBook *book)
{
    OutsideReader *reader = g_new0(OutsideReader, 1);
    reader->book = book;
    g_mutex_init(&reader->lock);
    return reader;
}

void outside_reader_free(OutsideReader *reader)
{
    g_mutex_clear(&reader->lock);
    g_free(reader);
}

static bool take_place(void *findings, const PlaceRecord *place, size_t size)
{
    place_book_add(((OutsideFindings *)findings)->book, place, size);
    return true;
}

static bool take_thread_name(void *findings, const PlaceRecord *name, size_t size)
{
    ((OutsideFindings *)findings)->thread_name = place_record_name(name, size);
    return true;
}

char *outside_reader_read(OutsideReader *reader, const OutsideThread *thread, PythonChain *chain)
{
    uint64_t key = hash_pair(thread->process, (uint64_t)thread->task);
    __auto_type slot = &reader->threads[key % REMEMBERED_THREADS];
    g_mutex_lock(&reader->lock);
    PythonThread known = slot->key == key ? slot->thread : (PythonThread){0};
    g_mutex_unlock(&reader->lock);

    OutsideFindings findings = {reader->book};
    PlaceListener listener = {&reader->known, thread->process, take_place, take_thread_name,
                              &findings};
    ObjectReader objects = {thread->interpreter, thread->memory};
    uint64_t state = python_thread_find(&objects, &known, thread->sp);
    if (state) {
        python_chain_read(&objects, &listener, state, chain);
        python_thread_note_walk(&objects, &listener, &known, chain);
    }

    g_mutex_lock(&reader->lock);
    slot->key = key;
    slot->thread = known;
    g_mutex_unlock(&reader->lock);
    return findings.thread_name;
}
