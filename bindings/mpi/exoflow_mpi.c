/* Rank 0 asks and tells, and the other ranks evaluate. exoflow_mpi.h is the manual.
 *
 * Both kinds of message are arrays of doubles:
 *
 *     a job     id, kind of call, theta
 *     a result  id, the model's reply, y, derived values, slopes
 */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200112L /* for nanosleep */
#endif

#include "exoflow_mpi.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define TRY(call)                              \
    do {                                       \
        const exoflow_status status_ = (call); \
        if (status_ != EXOFLOW_OK) {           \
            return status_;                    \
        }                                      \
    } while (0)

enum { ROOT = 0 };
enum { TAG_JOB, TAG_RESULT, TAG_END };
enum { AT_ID = 0, AT_KIND = 1, AT_REPLY = 1, HEADER_LEN = 2 };
enum { KINDS = EXOFLOW_JACOBIANS + 1, MESSAGE_LEN = 1024, STAGE_LEN = 64 };
/* A rank that waits sleeps, for a small share of the time that it has waited already. */
enum { LONGEST_NAP_NS = 1000000, NAPS_PER_WAIT = 16, FIRST_NAP_NS = 1000 };

/* What one point has. Rank 0 sends it as an array. */
typedef struct {
    int64_t parameters, observables, derived, slopes[KINDS];
} Shape;

typedef struct {
    MPI_Comm comm;
    int rank, size;
    Shape shape;
    double *job, *result;
    exoflow_model_callback model;
    void *user_data;
    /* These serve rank 0 alone. */
    exoflow_retrieval *retrieval;
    exoflow_progress_callback progress;
    int *idle_ranks, idle_count;
} Driver;

static int did_initialise = 0;

/* --- Errors ----------------------------------------------------------------------------------- */

static exoflow_status fail(exoflow_status status, const char *message) {
    exoflow_set_last_error(message);
    return status;
}

/* MPI reports an error only if the host's error handler lets it return. */
static exoflow_status checked(int code) {
    char text[MPI_MAX_ERROR_STRING] = "", message[MPI_MAX_ERROR_STRING + sizeof "MPI failed: "];
    int len;
    if (code == MPI_SUCCESS) {
        return EXOFLOW_OK;
    }
    MPI_Error_string(code, text, &len);
    snprintf(message, sizeof message, "MPI failed: %s", text);
    return fail(EXOFLOW_IO_ERROR, message);
}

/* Gives every rank the status and message of the first rank that has failed, if any has. */
static exoflow_status agree(const Driver *driver, exoflow_status status) {
    const int candidate = status == EXOFLOW_OK ? driver->size : driver->rank;
    int first;
    char message[MESSAGE_LEN] = "";
    TRY(checked(MPI_Allreduce(&candidate, &first, 1, MPI_INT, MPI_MIN, driver->comm)));
    if (first == driver->size) {
        return EXOFLOW_OK;
    }
    exoflow_last_error(message, MESSAGE_LEN);
    TRY(checked(MPI_Bcast(&status, 1, MPI_INT32_T, first, driver->comm)));
    TRY(checked(MPI_Bcast(message, MESSAGE_LEN, MPI_CHAR, first, driver->comm)));
    return fail(status, message);
}

/* --- Messages --------------------------------------------------------------------------------- */

static int64_t job_len(const Shape *shape) { return HEADER_LEN + shape->parameters; }

static int64_t result_len(const Shape *shape, int32_t kind) {
    return HEADER_LEN + shape->observables + shape->derived + shape->slopes[kind];
}

static exoflow_status send_to(const Driver *driver, int rank, int tag, double *values,
                              int64_t len) {
    return checked(MPI_Send(values, (int)len, MPI_DOUBLE, rank, tag, driver->comm));
}

/* A plain MPI_Recv would spin, and take a core from the ranks that have work. */
static exoflow_status receive(const Driver *driver, double *values, int64_t len, MPI_Status *from) {
    struct timespec nap = {0, FIRST_NAP_NS};
    for (;;) {
        int has_arrived;
        TRY(checked(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, driver->comm, &has_arrived, from)));
        if (has_arrived) {
            return checked(MPI_Recv(values, (int)len, MPI_DOUBLE, from->MPI_SOURCE, from->MPI_TAG,
                                    driver->comm, from));
        }
        nanosleep(&nap, NULL);
        if (nap.tv_nsec < LONGEST_NAP_NS) {
            nap.tv_nsec += nap.tv_nsec / NAPS_PER_WAIT;
        }
    }
}

/* --- The other ranks -------------------------------------------------------------------------- */

static void evaluate(const Driver *driver, int32_t kind) {
    const Shape *shape = &driver->shape;
    double *y = driver->result + HEADER_LEN;
    double *derived = y + shape->observables, *slopes = derived + shape->derived;
    for (double *value = y; value < slopes + shape->slopes[kind]; ++value) {
        *value = value < slopes ? NAN : 0.0;
    }
    driver->result[AT_ID] = driver->job[AT_ID];
    driver->result[AT_REPLY] =
        driver->model(driver->user_data, kind, driver->job + HEADER_LEN, y, derived, slopes);
}

static exoflow_status work(const Driver *driver) {
    for (;;) {
        MPI_Status from;
        TRY(receive(driver, driver->job, job_len(&driver->shape), &from));
        if (from.MPI_TAG == TAG_END) {
            return EXOFLOW_OK;
        }
        const int32_t kind = (int32_t)driver->job[AT_KIND];
        evaluate(driver, kind);
        TRY(send_to(driver, ROOT, TAG_RESULT, driver->result, result_len(&driver->shape, kind)));
    }
}

/* --- Rank 0 ----------------------------------------------------------------------------------- */

static int is_any_busy(const Driver *driver) { return driver->idle_count < driver->size - 1; }

static exoflow_status hand_out(Driver *driver, int32_t kind) {
    int64_t id, count;
    TRY(exoflow_retrieval_ask_points(driver->retrieval, driver->job + HEADER_LEN,
                                     driver->shape.parameters, &id, 1, &count));
    driver->job[AT_ID] = (double)id;
    driver->job[AT_KIND] = kind;
    const int rank = driver->idle_ranks[driver->idle_count - 1];
    TRY(send_to(driver, rank, TAG_JOB, driver->job, job_len(&driver->shape)));
    --driver->idle_count;
    return EXOFLOW_OK;
}

static exoflow_status tell(const Driver *driver, int32_t kind) {
    const Shape *shape = &driver->shape;
    const int64_t id = (int64_t)driver->result[AT_ID];
    const int32_t reply = (int32_t)driver->result[AT_REPLY];
    double *y = driver->result + HEADER_LEN;
    double *derived = y + shape->observables, *slopes = derived + shape->derived;
    if (reply == EXOFLOW_REJECT) {
        y[0] = NAN;
    } else if (reply != EXOFLOW_FINE) {
        return fail(EXOFLOW_STOPPED, "the model asked to stop; call again to go on");
    }
    return exoflow_retrieval_tell_points(driver->retrieval, &id, 1, y, shape->observables, derived,
                                         shape->derived, slopes, shape->slopes[kind]);
}

/* After a failure or a stop it hands out no more, but keeps the results that are on their way. */
static exoflow_status serve_batch(Driver *driver, int32_t kind, int64_t waiting) {
    exoflow_status status = EXOFLOW_OK;
    for (;;) {
        for (; status == EXOFLOW_OK && waiting > 0 && driver->idle_count > 0; --waiting) {
            status = hand_out(driver, kind);
        }
        if (!is_any_busy(driver)) {
            return status;
        }
        MPI_Status from;
        TRY(receive(driver, driver->result, result_len(&driver->shape, kind), &from));
        driver->idle_ranks[driver->idle_count++] = from.MPI_SOURCE;
        /* The latest failure is the one whose message survives. */
        const exoflow_status told = tell(driver, kind);
        status = told == EXOFLOW_OK ? status : told;
    }
}

static exoflow_status report(const Driver *driver, int32_t *out_is_cancelled) {
    char stage[STAGE_LEN];
    int64_t calls;
    double ess, chi_squared;
    TRY(exoflow_retrieval_stage(driver->retrieval, stage, STAGE_LEN, NULL));
    TRY(exoflow_retrieval_progress(driver->retrieval, &calls, &ess, &chi_squared));
    *out_is_cancelled = driver->progress(driver->user_data, stage, calls, ess, chi_squared);
    return EXOFLOW_OK;
}

static exoflow_status serve_batches(Driver *driver) {
    TRY(exoflow_retrieval_recall(driver->retrieval));
    for (;;) {
        int32_t kind, is_cancelled = 0;
        int64_t waiting;
        TRY(exoflow_retrieval_batch(driver->retrieval, &kind, &waiting));
        if (driver->progress) {
            TRY(report(driver, &is_cancelled));
        }
        if (waiting == 0) {
            return EXOFLOW_OK;
        }
        if (is_cancelled) {
            return fail(EXOFLOW_STOPPED,
                        "the progress callback asked to stop; call again to go on");
        }
        const exoflow_status status = serve_batch(driver, kind, waiting);
        TRY(exoflow_retrieval_recall(driver->retrieval));
        TRY(status);
    }
}

static exoflow_status lead(Driver *driver) {
    for (int rank = driver->size - 1; rank > ROOT; --rank) {
        driver->idle_ranks[driver->idle_count++] = rank;
    }
    const exoflow_status status = serve_batches(driver);
    for (int rank = driver->size - 1; rank > ROOT; --rank) {
        TRY(send_to(driver, rank, TAG_END, driver->job, 0));
    }
    return status;
}

/* --- Every rank ------------------------------------------------------------------------------- */

static exoflow_status measure(const exoflow_retrieval *retrieval, Shape *shape) {
    TRY(exoflow_retrieval_count(retrieval, EXOFLOW_PARAMETERS, &shape->parameters));
    TRY(exoflow_retrieval_count(retrieval, EXOFLOW_OBSERVABLES, &shape->observables));
    TRY(exoflow_retrieval_count(retrieval, EXOFLOW_DERIVED, &shape->derived));
    for (int32_t kind = 0; kind < KINDS; ++kind) {
        TRY(exoflow_retrieval_slopes_len(retrieval, kind, &shape->slopes[kind]));
    }
    return EXOFLOW_OK;
}

static exoflow_status check_arguments(Driver *driver) {
    if (!driver->model) {
        return fail(EXOFLOW_INVALID_ARGUMENT, "model is null; every rank must give one");
    }
    return driver->rank == ROOT ? measure(driver->retrieval, &driver->shape) : EXOFLOW_OK;
}

static exoflow_status allocate(Driver *driver) {
    int64_t longest = 0;
    for (int32_t kind = 0; kind < KINDS; ++kind) {
        const int64_t len = result_len(&driver->shape, kind);
        longest = len > longest ? len : longest;
    }
    driver->job = calloc((size_t)job_len(&driver->shape), sizeof(double));
    driver->result = longest <= INT_MAX ? calloc((size_t)longest, sizeof(double)) : NULL;
    driver->idle_ranks = calloc((size_t)driver->size, sizeof(int));
    if (!driver->job || !driver->result || !driver->idle_ranks) {
        return fail(EXOFLOW_OUT_OF_MEMORY, "cannot allocate one point; allow the job more memory");
    }
    return EXOFLOW_OK;
}

static exoflow_status run(Driver *driver) {
    TRY(checked(MPI_Comm_rank(driver->comm, &driver->rank)));
    TRY(checked(MPI_Comm_size(driver->comm, &driver->size)));
    if (driver->size == 1) {
        return exoflow_retrieval_run_callback(driver->retrieval, driver->model, driver->progress,
                                              driver->user_data);
    }
    TRY(agree(driver, check_arguments(driver)));
    const int shape_len = sizeof(Shape) / sizeof(int64_t);
    TRY(checked(MPI_Bcast(&driver->shape, shape_len, MPI_INT64_T, ROOT, driver->comm)));
    TRY(agree(driver, allocate(driver)));
    return agree(driver, driver->rank == ROOT ? lead(driver) : work(driver));
}

static exoflow_status initialise(void) {
    int is_initialised, is_finalised;
    TRY(checked(MPI_Finalized(&is_finalised)));
    if (is_finalised) {
        return fail(EXOFLOW_INVALID_ARGUMENT, "MPI has been finalised; run the retrieval before");
    }
    TRY(checked(MPI_Initialized(&is_initialised)));
    if (!is_initialised) {
        /* The engine may use threads, which never call MPI. */
        int provided;
        TRY(checked(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided)));
        did_initialise = 1;
    }
    return EXOFLOW_OK;
}

exoflow_status exoflow_mpi_run(exoflow_retrieval *retrieval, MPI_Comm comm,
                               exoflow_model_callback model, exoflow_progress_callback progress,
                               void *user_data, int32_t *out_rank) {
    Driver driver = {
        .model = model, .user_data = user_data, .retrieval = retrieval, .progress = progress};
    TRY(initialise());
    if (comm == MPI_COMM_NULL) {
        return fail(EXOFLOW_INVALID_ARGUMENT, "comm is MPI_COMM_NULL; give a communicator");
    }
    /* A copy, so that our messages never meet the host's. */
    TRY(checked(MPI_Comm_dup(comm, &driver.comm)));
    const exoflow_status status = run(&driver);
    if (out_rank) {
        *out_rank = driver.rank;
    }
    free(driver.job);
    free(driver.result);
    free(driver.idle_ranks);
    TRY(checked(MPI_Barrier(driver.comm)));
    TRY(checked(MPI_Comm_free(&driver.comm)));
    return status;
}

exoflow_status exoflow_mpi_run_fortran(exoflow_retrieval *retrieval, int32_t comm,
                                       exoflow_model_callback model,
                                       exoflow_progress_callback progress, void *user_data,
                                       int32_t *out_rank) {
    TRY(initialise());
    return exoflow_mpi_run(retrieval, MPI_Comm_f2c((MPI_Fint)comm), model, progress, user_data,
                           out_rank);
}

void exoflow_mpi_finalize(void) {
    int is_finalised = 1;
    if (did_initialise && MPI_Finalized(&is_finalised) == MPI_SUCCESS && !is_finalised) {
        MPI_Finalize();
    }
}
