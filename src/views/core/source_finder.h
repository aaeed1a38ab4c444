/* Finds the text of source lines: in the archive, or in a file that is known to be the same. */
#pragma once

#include "views/core/result.h"

/* Where files are now. Each is an array of strings, or NULL. */
typedef struct SearchPaths {
    GPtrArray *maps; /* "OLD=NEW" */
    GPtrArray *source_folders;
    GPtrArray *binary_folders;
} SearchPaths;

/* Returns the places where the file that was at `path` may be, as strings, the likeliest first. */
GPtrArray *search_paths_candidates(const SearchPaths *paths, const GPtrArray *folders,
                                   const char *path);

typedef struct SourceFinder SourceFinder;

SourceFinder *source_finder_new(const GPtrArray *recordings, const SearchPaths *paths);
void source_finder_free(SourceFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFinder, source_finder_free)

/* Returns the line with its tabs expanded, valid until the next call; or NULL if it is not known. */
const char *source_finder_line(SourceFinder *finder, const char *path, uint64_t line);

/* Warns of the files that were asked for, but are missing or have changed. */
void source_finder_warn(const SourceFinder *finder, Result *result);
