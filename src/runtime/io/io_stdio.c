/* Sees stdio where it calls the kernel. glibc does that directly, past any hook, but it gets there
 * through tables of function pointers, and those can be redirected. So every form of stdio is
 * covered, inlined ones too, and a call that only touches the buffer costs nothing. */
#include "runtime/io/io_stdio.h"

#include "base/system_call.h"
#include "runtime/io/io_watch.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* glibc exports these, and has them in this order in each table for streams on a descriptor. */
ssize_t _IO_file_read(FILE *stream, void *to, ssize_t size);
ssize_t _IO_file_write(FILE *stream, const void *from, ssize_t size);
off_t _IO_file_seek(FILE *stream, off_t to, int whence);
int _IO_file_close(FILE *stream);

typedef struct KernelCalls {
    __typeof__(&_IO_file_read) read;
    __typeof__(&_IO_file_write) write;
    __typeof__(&_IO_file_seek) seek;
    __typeof__(&_IO_file_close) close;
} KernelCalls;

__thread unsigned io_stream_calls;

static ssize_t read_stream(FILE *stream, void *to, ssize_t size)
{
    if (!watches_io())
        return _IO_file_read(stream, to, size);
    IoSpan span = io_begin_call(stream->_fileno, CALL_READ);
    ssize_t result = _IO_file_read(stream, to, size);
    io_end(&span, CALL_READ, result);
    return result;
}

/* It writes until it is done or fails, and returns how much it wrote either way. */
static ssize_t write_stream(FILE *stream, const void *from, ssize_t size)
{
    if (!watches_io())
        return _IO_file_write(stream, from, size);
    io_stream_calls++;
    IoSpan span = io_begin_call(stream->_fileno, CALL_WRITE);
    ssize_t result = _IO_file_write(stream, from, size);
    if (result > 0) {
        io_end(&span, CALL_WRITE, result);
        span.start_ticks = result < size ? runtime_now() : 0;
    }
    if (result < size)
        io_end(&span, CALL_WRITE, -1);
    return result;
}

static off_t seek_stream(FILE *stream, off_t to, int whence)
{
    if (!watches_io())
        return _IO_file_seek(stream, to, whence);
    io_stream_calls++;
    IoSpan span = io_begin(stream->_fileno);
    off_t result = _IO_file_seek(stream, to, whence);
    io_end(&span, CALL_SEEK, result);
    return result;
}

static int close_stream(FILE *stream)
{
    if (!watches_io())
        return _IO_file_close(stream);
    IoSpan span = io_begin_closing(stream->_fileno);
    int result = _IO_file_close(stream);
    io_end(&span, CALL_CLOSE, result);
    return result;
}

/* Returns how many tables it found. */
static size_t redirect_tables(uintptr_t start, uintptr_t end)
{
    size_t count = 0;
    for (uintptr_t at = start; at + sizeof(KernelCalls) <= end; at += sizeof(void *)) {
        KernelCalls *calls = (KernelCalls *)at;
        if (calls->read != _IO_file_read || calls->write != _IO_file_write ||
            calls->seek != _IO_file_seek)
            continue;
        calls->read = read_stream;
        calls->write = write_stream;
        calls->seek = seek_stream;
        if (calls->close == _IO_file_close)
            calls->close = close_stream;
        count++;
    }
    return count;
}

/* The tables are in the part of the library that is made read-only after relocation. */
static bool redirect_stdio(void)
{
    struct dl_find_object libc;
    if (_dl_find_object((void *)_IO_file_read, &libc) != 0)
        return false;
    const ElfW(Ehdr) *header = libc.dlfo_map_start;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    uintptr_t page_mask = -(uintptr_t)getpagesize();
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type != PT_GNU_RELRO)
            continue;
        uintptr_t start = libc.dlfo_link_map->l_addr + segments[i].p_vaddr;
        uintptr_t end = start + segments[i].p_memsz;
        size_t protected_bytes = (end & page_mask) - (start & page_mask);
        if (system_call(SYS_mprotect, start & page_mask, protected_bytes, PROT_READ | PROT_WRITE))
            return false;
        size_t count = redirect_tables(start & -sizeof(void *), end);
        system_call(SYS_mprotect, start & page_mask, protected_bytes, PROT_READ);
        return count;
    }
    return false;
}

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    if (!is_fork && watches_io() && !redirect_stdio() && runtime_wants(RECORD_IO_CALL) &&
        runtime_reserve(thread, RECORD_IO_NO_STDIO, 0, 0))
        runtime_commit(thread);
}

RUNTIME_SOURCE(.process_began = begin_process);
