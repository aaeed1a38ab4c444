/* How code reports a failure: as one line that names the object, the cause and the remedy. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum FailureCode {
    FAILURE_GENERAL,
    FAILURE_MISUSE,         /* the command line asks for something that makes no sense */
    FAILURE_NOT_EXECUTABLE, /* the command to record was found, but cannot be run */
    FAILURE_NOT_FOUND,      /* the command to record was not found */
    FAILURE_EXPRESSION,     /* misuse, told in printable lines: the cause, the text and a caret */
} FailureCode;

/* Both set `error`, if it is not NULL, and return false. */
bool fail_as(GError **error, FailureCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define fail(error, ...) fail_as(error, FAILURE_GENERAL, __VA_ARGS__)

/* Returns the one of `known` (of strings) that is most like `name`, or NULL if none is near. */
const char *nearest_name(const char *name, const GPtrArray *known);

/* Fails as misuse with "unknown KIND 'NAME'", and suggests the nearest of `known` (of strings),
 * or lists them if none is near. */
bool fail_unknown(GError **error, const char *kind, const char *name, const GPtrArray *known);

/* Finds a row by name in an array of structs that begin with their name; fails as fail_unknown. */
const void *find_named(const void *rows, size_t count, size_t row_size, const char *kind,
                       const char *name, GError **error);

/* As nearest_name, but gives one of the known names however unlike they all are. */
const char *most_alike_name(const char *name, const GPtrArray *known);
