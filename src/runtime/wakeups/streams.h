/* Pipes, eventfds and local sockets, by their descriptors. Only for when watches_wakeups. */
#pragma once

#include "runtime/wakeups/wake_watch.h"

#include <sys/socket.h>

/* Returns 0 for any other descriptor. */
uint64_t stream_key(int fd);

/* A read makes room and waits for data, and a write does the opposite. */
typedef struct StreamCall {
    uint64_t awaited; /* or 0 */
    uint64_t start;
} StreamCall;

StreamCall stream_call_begin(int fd, bool is_output);
void stream_call_end(StreamCall call, int64_t result);

void stream_closing(int fd);

/* Call it when descriptors are made, connected or closed. */
void stream_forget(unsigned first_fd, unsigned last_fd);

/* These tell the two ends of a Unix socket's connection, and wake a listener. */
void stream_connecting(const struct sockaddr *address, socklen_t address_bytes);
void stream_connected(int fd, bool is_client);
void stream_paired(const int ends[2]);
