/* What the two halves of Python's part in the recorder share. */
#pragma once

#include "languages/python/record/place_book.h"
#include "record/session/session.h"

/* It lives until the sources close. */
PlaceBook *python_place_book(const Session *session);

void python_name_thread(Session *session, Thread *thread, const char *name, uint64_t time);
