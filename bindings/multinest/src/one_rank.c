/* The ranks of libmultinest, which has no MPI. */
#include "internal.h"

exoflow_status ranks_join(Ranks *ranks, bool init_mpi) {
    (void)init_mpi;
    *ranks = (Ranks){.is_first = true};
    return EXOFLOW_OK;
}

bool ranks_follow_first(const Ranks *ranks, bool value) {
    (void)ranks;
    return value;
}

exoflow_status ranks_run(const Ranks *ranks, exoflow_retrieval *retrieval,
                         exoflow_model_callback model, exoflow_progress_callback progress,
                         void *user_data) {
    (void)ranks;
    return exoflow_retrieval_run_callback(retrieval, model, progress, user_data);
}

void ranks_leave(const Ranks *ranks) { (void)ranks; }
