/* Lets SQLite fill a file that has no name, which it could not open for itself. */
#pragma once

#include <sqlite3.h>

/* Returns a file system, to be registered, whose main database is `fd` under any name. Its other
 * files are those of `usual`. Use it with no journal, and for one database at a time. */
sqlite3_vfs *draft_vfs(sqlite3_vfs *usual, int fd);
