/* Rank 0 prints its result bit for bit. With the argument "init", the host initialises MPI. */
#include <exoflow_mpi.h>

#include "../c/decay.h"

enum { STOP_AT_CALL = 40, CANCEL_AT_REPORT = 12 };

typedef struct {
    int calls, reports;
} Host;

static int32_t stop_once(void *data, int32_t kind, const double *theta, double *y, double *derived,
                         double *slopes) {
    Host *host = data;
    return ++host->calls == STOP_AT_CALL ? EXOFLOW_STOP
                                         : decay(NULL, kind, theta, y, derived, slopes);
}

static int32_t cancel_once(void *data, const char *stage, int64_t calls, double ess, double chi2) {
    (void)stage, (void)calls, (void)ess, (void)chi2;
    return ++((Host *)data)->reports == CANCEL_AT_REPORT;
}

static void check_that_errors_reach_every_rank(int rank, int size) {
    exoflow_retrieval *retrieval = decay_retrieval("retrieval.checkpoint = 'missing/run.ckpt'");
    FAILS(exoflow_mpi_run(NULL, MPI_COMM_WORLD, decay, NULL, NULL, NULL), EXOFLOW_INVALID_ARGUMENT,
          "retrieval is null");
    FAILS(exoflow_mpi_run(retrieval, MPI_COMM_WORLD, rank == size - 1 ? NULL : decay, NULL, NULL,
                          NULL),
          EXOFLOW_INVALID_ARGUMENT, "model is null");
    FAILS(exoflow_mpi_run(retrieval, MPI_COMM_WORLD, decay, NULL, NULL, NULL), EXOFLOW_IO_ERROR,
          "missing/run.ckpt");
    exoflow_retrieval_free(retrieval);
}

int main(int argc, char **argv) {
    const int host_initialises = argc > 1 && strcmp(argv[1], "init") == 0;
    if (host_initialises) {
        MPI_Init(&argc, &argv);
    }

    exoflow_retrieval *retrieval = decay_retrieval("retrieval.checkpoint = 'run.ckpt'");
    Host host = {0, 0};
    int32_t rank;
    int size, is_finalised, by_model = 0, by_progress = 0;
    exoflow_status status;
    while ((status = exoflow_mpi_run(retrieval, MPI_COMM_WORLD, stop_once, cancel_once, &host,
                                     &rank)) == EXOFLOW_STOPPED) {
        by_model += message_has("the model");
        by_progress += message_has("the progress callback");
    }
    OK(status);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(by_model > 0 && by_progress == 1);
    CHECK((host.calls > 0) == (rank > 0 || size == 1) && (host.reports > 0) == (rank == 0));

    if (rank == 0) {
        const Summary s = conclude(retrieval);
        printf("%a %a %a %a %d %d %d\n", s.ln_z, s.error, s.ess, s.half_life, (int)s.values,
               (int)s.jacobians, (int)s.rejected);
    } else {
        exoflow_retrieval_free(retrieval);
    }
    check_that_errors_reach_every_rank(rank, size);

    exoflow_mpi_finalize();
    MPI_Finalized(&is_finalised);
    CHECK(is_finalised == !host_initialises);
    if (host_initialises) {
        MPI_Finalize();
    }
    return 0;
}
