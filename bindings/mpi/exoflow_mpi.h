/* exoflow's MPI driver. Build exoflow_mpi.c with your own MPI: the library links none. */
#ifndef EXOFLOW_MPI_H
#define EXOFLOW_MPI_H

#include <exoflow.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs a retrieval to its end, as exoflow_retrieval_run_callback does, with the model's calls
 * shared among the ranks of `comm`. All of them must call it. The result does not depend on their
 * number.
 *
 * Rank 0 holds the retrieval, writes its checkpoint and calls `progress`. It gives each point to
 * whichever other rank is free, and calls `model` itself only if it is alone. The other ranks
 * ignore `retrieval` and `progress`. `progress`, `user_data` and `out_rank` may be null.
 *
 * Every rank gets the same status and the same exoflow_last_error, and they leave together. If MPI
 * has not been initialised, this does it. `out_rank` is set even if the run fails. */
exoflow_status exoflow_mpi_run(exoflow_retrieval *retrieval, MPI_Comm comm,
                               exoflow_model_callback model, exoflow_progress_callback progress,
                               void *user_data, int32_t *out_rank);

/* The same, for Fortran's handle to a communicator. */
exoflow_status exoflow_mpi_run_fortran(exoflow_retrieval *retrieval, int32_t comm,
                                       exoflow_model_callback model,
                                       exoflow_progress_callback progress, void *user_data,
                                       int32_t *out_rank);

/* Finalises MPI if this driver initialised it, and otherwise does nothing. */
void exoflow_mpi_finalize(void);

#ifdef __cplusplus
}
#endif

#endif
