/* Declares the table of input and output calls. */
#include "tables/io.h"

#include "tables/built_in.h"

static const EnumState calls[] = {
    {"open", "open, creat, fopen and their kin"},
    {"close", "close"},
    {"read", "Any form of read, or stdio filling its buffer"},
    {"write", "Any form of write, or stdio emptying its buffer"},
    {"seek", "lseek, or a seek by stdio"},
    {"sync", "fsync, fdatasync, sync_file_range or syncfs"},
    {"dup", "dup, dup2, dup3, or fcntl doing the same"},
    {"pipe", "pipe or pipe2"},
    {"socket", "socket or socketpair"},
    {"accept", "accept or accept4"},
    {"connect", "connect"},
    {"send", "Any form of send"},
    {"receive", "Any form of recv"},
    {"copy", "sendfile, copy_file_range or splice, with a row for each end"},
    {"list", "Reading a directory"},
    {"mkdir", "Making a directory"},
    {"remove", "unlink, rmdir or remove"},
    {"rename", "rename"},
};

static const Column columns[] = {
    [IO_TIME] = {"time", COLUMN_TIME, "ns", "When the call began"},
    [IO_DURATION] = {"duration", COLUMN_DURATION, "ns", "How long it took"},
    [IO_PROCESS] = {"process", COLUMN_U32, "", "Id of the process"},
    [IO_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread"},
    [IO_STACK] = {"stack", COLUMN_STACK, "", "Where it was called"},
    [IO_CALL] = {"call", COLUMN_ENUM, "", "What kind of call it was", WITH_COUNT(calls)},
    [IO_COUNTED] = {"counted", COLUMN_BOOL, "", "False for a copy's source, which has only bytes"},
    [IO_FD] = {"fd", COLUMN_I32, "", "The descriptor, or -1"},
    [IO_OPENING] = {"opening", COLUMN_U32, "", "Id of this opening of the file, or 0"},
    [IO_FILE] = {"file", COLUMN_STRING, "", "Path of the file, or the peer of the socket"},
    [IO_FILE_SYSTEM] = {"file_system", COLUMN_STRING, "", "Type of its file system"},
    [IO_READ_BYTES] = {"read_bytes", COLUMN_U64, "bytes", "Bytes read"},
    [IO_WRITE_BYTES] = {"write_bytes", COLUMN_U64, "bytes", "Bytes written"},
    [IO_FAILED] = {"failed", COLUMN_BOOL, "", "Whether the call failed"},
    [IO_ERROR] = {"error", COLUMN_STRING, "", "Name of the error, such as ENOENT"},
};
const Table io_calls_table = {
    "kymo_io_calls", "Calls that work on files, pipes and sockets", WITH_COUNT(columns),
    .shape = {ROWS_SPANS, .title = "I/O calls", .label = {{"call"}, .object = "file"},
              .length = "duration"},
    .ignores_pause = true};

#define REMEDY "record it with --io"

static const Metric metrics[] = {
    {"io_time", "Time in I/O calls", "ns", REMEDY, {{&io_calls_table, "stack", "duration"}}},
    {"io_calls", "I/O calls", "", REMEDY, {{&io_calls_table, "stack", NULL, "counted", IF_TRUE}}},
    {"io_errors",
     "Failed I/O calls",
     "",
     REMEDY,
     {{&io_calls_table, "stack", NULL, "failed", IF_TRUE}}},
    {"read_bytes", "Bytes read", "bytes", REMEDY, {{&io_calls_table, "stack", "read_bytes"}}},
    {"write_bytes", "Bytes written", "bytes", REMEDY, {{&io_calls_table, "stack", "write_bytes"}}},
};

const TableSet io_table_set = {TABLES(&io_calls_table), WITH_COUNT(metrics)};
