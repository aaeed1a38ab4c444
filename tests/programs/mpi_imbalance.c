/* An MPI job in which each rank has more to solve than the one before.
 * Build: gcc -O2 -g mpi_imbalance.c -l:libmpi.so.40     Run: mpirun -n 2 ./mpi_imbalance
 * Answer: every rank spends 100 ms in prepare. Rank N spends 100 + 200 N ms in solve, and rank 1
 * alone spends 60 ms in clean_up. */
#include "case.h"

/* Open MPI's interface, so that its headers and their Fortran compiler need not be installed. */
extern char ompi_mpi_comm_world[];
int MPI_Init(int *argc, char ***argv);
int MPI_Comm_rank(void *communicator, int *rank);
int MPI_Barrier(void *communicator);
int MPI_Finalize(void);

#define STEP(name)                     \
    NOINLINE static void name(long ms) \
    {                                  \
        BURN_MS(ms);                   \
    }

STEP(prepare)
STEP(solve)
STEP(clean_up)

int main(int argc, char **argv)
{
    int rank;
    CHECK(MPI_Init(&argc, &argv) == 0 && MPI_Comm_rank(ompi_mpi_comm_world, &rank) == 0);
    prepare(100);
    solve(100 + 200L * rank);
    if (rank == 1)
        clean_up(60);
    CHECK(MPI_Barrier(ompi_mpi_comm_world) == 0 && MPI_Finalize() == 0);
    printf("rank %d\n", rank);
}
