/* The ranks of libmultinest_mpi, which are all of MPI_COMM_WORLD. */
#include <exoflow_mpi.h>

#include "internal.h"

enum { FIRST_RANK = 0 };

exoflow_status ranks_join(Ranks *ranks, bool init_mpi) {
    int is_initialised = 0, is_finalised = 0, rank = FIRST_RANK, provided;
    *ranks = (Ranks){.is_first = true};
    MPI_Initialized(&is_initialised);
    MPI_Finalized(&is_finalised);
    if (is_finalised) {
        return fail(EXOFLOW_INVALID_ARGUMENT,
                    "MPI has been finalised; for several runs, initialise it yourself and set "
                    "initMPI to false");
    }
    if (!is_initialised && !init_mpi) {
        return EXOFLOW_OK;
    }
    if (!is_initialised &&
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS) {
        return fail(EXOFLOW_IO_ERROR, "MPI could not be initialised; check how the job is started");
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    *ranks =
        (Ranks){.is_first = rank == FIRST_RANK, .uses_mpi = true, .must_finalise = !is_initialised};
    return EXOFLOW_OK;
}

bool ranks_follow_first(const Ranks *ranks, bool value) {
    int shared = value;
    if (ranks->uses_mpi) {
        MPI_Bcast(&shared, 1, MPI_INT, FIRST_RANK, MPI_COMM_WORLD);
    }
    return shared;
}

exoflow_status ranks_run(const Ranks *ranks, exoflow_retrieval *retrieval,
                         exoflow_model_callback model, exoflow_progress_callback progress,
                         void *user_data) {
    if (!ranks->uses_mpi) {
        return exoflow_retrieval_run_callback(retrieval, model, progress, user_data);
    }
    return exoflow_mpi_run(retrieval, MPI_COMM_WORLD, model, progress, user_data, NULL);
}

void ranks_leave(const Ranks *ranks) {
    if (ranks->uses_mpi) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (ranks->must_finalise) {
        MPI_Finalize();
    }
}
