/* Names for the things that descriptors refer to. Free each with g_free. */
#pragma once

#include "base/cursor.h"

/* Given the magic number from statfs. */
char *file_system_name(uint32_t magic);

/* Gives "tcp 10.0.0.7:80" or "unix /run/x", or NULL if the socket address names nobody. */
char *peer_name(Cursor address, uint32_t socket_type);
