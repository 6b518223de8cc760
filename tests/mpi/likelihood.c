/* A host that gives only ln L. Rank 0 prints its result bit for bit. */
#include <exoflow_mpi.h>

#include "../c/bell.h"

static int32_t infinite(void *unused, int32_t kind, const double *theta, double *ln_l,
                        double *derived, double *slopes) {
    (void)unused, (void)kind, (void)theta, (void)derived, (void)slopes;
    *ln_l = INFINITY;
    return EXOFLOW_FINE;
}

int main(void) {
    exoflow_retrieval *retrieval = bell_retrieval("retrieval.checkpoint = 'run.ckpt'");
    int32_t rank;
    FAILS(exoflow_mpi_run(retrieval, MPI_COMM_WORLD, infinite, NULL, NULL, NULL),
          EXOFLOW_NUMERICAL_ERROR, "ln L is inf");
    OK(exoflow_mpi_run(retrieval, MPI_COMM_WORLD, bell, NULL, NULL, &rank));
    if (rank == 0) {
        const Finding found = finding_of(retrieval);
        CHECK(is_right(found, BELL_LN_Z) && has_the_bells_width(found));
        printf("%a %a %a %d\n", found.ln_z, found.error, found.median_derived, (int)found.calls);
    } else {
        exoflow_retrieval_free(retrieval);
    }
    exoflow_mpi_finalize();
    return 0;
}
