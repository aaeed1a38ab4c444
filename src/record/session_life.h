/* Opens and closes the parts that the sources of a session share. */
#pragma once

#include "record/session/session.h"

/* `session` has its options, and is otherwise zero. Close it even if this fails. */
bool session_open(Session *session, Writer *writer, GError **error);

/* Close the sources first. The writer stays the caller's. */
void session_close(Session *session);
