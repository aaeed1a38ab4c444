/* The table of input and output calls. */
#pragma once

#include "tables/schema.h"

enum {
    IO_TIME,
    IO_DURATION,
    IO_PROCESS,
    IO_THREAD,
    IO_STACK,
    IO_CALL, /* the states follow IoCall, of channel/io_records.h */
    IO_COUNTED,
    IO_FD,
    IO_OPENING,
    IO_FILE,
    IO_FILE_SYSTEM,
    IO_READ_BYTES,
    IO_WRITE_BYTES,
    IO_FAILED,
    IO_ERROR,
    IO_COLUMN_COUNT,
};
extern const Table io_calls_table;
