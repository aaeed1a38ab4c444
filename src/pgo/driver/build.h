/* One run of `kymo cc`, as the drivers for clang and gcc both see it. */
#pragma once

#include "pgo/driver/command.h"
#include "pgo/driver/profile.h"

typedef struct BuildRequest {
    char **command;
    bool counts_all;
    GPtrArray *recordings; /* to use; NULL to count */
    char **paths;          /* of the recordings, as the user gave them */
} BuildRequest;

typedef struct Build {
    const BuildRequest *request;
    const char *folder;    /* for temporary files; all steps of one command share it */
    int version;           /* the compiler's major one */
    CountProfile *profile; /* under --use, once it is loaded; NULL if there are only samples */
} Build;

/* Returns a path in the build's folder, or the path of one of kymo's own files. Free it. */
char *build_path(const Build *build, const char *name);
char *own_library_path(const char *name);

#define COUNTING_LIBRARY "libkymo-counting.a"
#define COUNTING_NEEDS "-ldl" /* for dlsym, before glibc 2.34 */
#define COUNT_WRITER "kymo-count-writer"

/* Whether the words are those of a linker that makes a program or a shared library. */
bool is_final_link(const GPtrArray *link);

/* Adds the counting library to a linker's words. A stripped file would have no names for targets. */
void add_counting_library(GPtrArray *link, const char *further_library);
