/* Reads the variables that MPI launchers set. */
#include "record/session/rank.h"

#include <glib.h>

/* Returns -1 unless the variable is a whole number. */
static int number_in(const char *variable)
{
    const char *text = g_getenv(variable);
    guint64 number;
    return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &number, NULL) ? (int)number
                                                                                    : -1;
}

Rank rank_from_environment(void)
{
    static const struct {
        const char *index;
        const char *count;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        /* A batch script has a SLURM_PROCID too, but is no step. */
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        Rank rank = {number_in(launchers[i].index), number_in(launchers[i].count)};
        if (rank.index >= 0 && rank.index < rank.count)
            return rank;
    }
    return (Rank){0};
}
