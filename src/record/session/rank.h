/* The place of this process in an MPI job, as its launcher tells it. */
#pragma once

typedef struct Rank {
    int index;
    int count; /* 0 outside a job */
} Rank;

Rank rank_from_environment(void);
