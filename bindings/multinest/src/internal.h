/* What the parts of the library share. A function that fails leaves its message in
 * exoflow_last_error. */
#ifndef EXOFLOW_MULTINEST_INTERNAL_H
#define EXOFLOW_MULTINEST_INTERNAL_H

#define EXOFLOW_MULTINEST_LIBRARY

#include <exoflow.h>
#include <limits.h>
#include <multinest.h>
#include <stdbool.h>

#define TRY(call)                              \
    do {                                       \
        const exoflow_status status_ = (call); \
        if (status_ != EXOFLOW_OK) {           \
            return status_;                    \
        }                                      \
    } while (0)

/* It holds TOML, for the config keys that MultiNest has no argument for. */
#define CONFIG_VARIABLE "EXOFLOW_MULTINEST"

enum { MAX_NDIMS = 1024, MESSAGE_LEN = 2 * PATH_MAX };

/* Those of exoflow_multinest_run. */
typedef struct {
    bool importance, multimodal, feedback, resume, outfile;
    int nlive, ndims, npar, clustered, max_modes, update_interval, seed, max_iterations;
    double tolerance, least_mode_log_z, log_zero;
    const char *root;
    const int *wraps;
    exoflow_multinest_loglike loglike;
    exoflow_multinest_dumper dumper;
    void *context;
    const int *is_stopped;
} Arguments;

/* --- messages.c ------------------------------------------------------------------------------- */

__attribute__((format(printf, 2, 3))) exoflow_status fail(exoflow_status status, const char *format,
                                                          ...);
/* One line on standard error. */
__attribute__((format(printf, 1, 2))) void notify(const char *format, ...);
/* The status's name, the last error, and what a host of MultiNest can do about it. */
void describe_failure(exoflow_status status, char text[MESSAGE_LEN]);

/* --- folder.c: the files of one root ---------------------------------------------------------- */

typedef struct {
    /* Absolute, since a model may change its directory. */
    char root[PATH_MAX], checkpoint[PATH_MAX];
    /* Only then may the root's files be touched. */
    bool is_claimed;
    /* The seed's file, whose lock is the claim. */
    int seed_file;
} Folder;

/* Makes the folder, shuts out any second run, and sets MultiNest's own files aside. */
exoflow_status folder_claim(Folder *folder, const char *root);
void folder_release(Folder *folder);
bool folder_has_checkpoint(const Folder *folder);
/* That of the checkpoint, or `fallback` if it is not on record. */
int folder_seed(const Folder *folder, int fallback);
/* Removes the checkpoint and the results, and records the seed of the run that starts. */
exoflow_status folder_start_afresh(const Folder *folder, int seed);
/* So that a failed run leaves nothing that a reader would take for its results. */
exoflow_status folder_set_results_aside(const Folder *folder);
/* Makes PyMultiNest's check for a complete run fail. */
void folder_mark_unfinished(const Folder *folder);
/* The checkpoint cannot tell a skipped point from a rejected one, so they have a file. */
exoflow_status folder_note_skip(const Folder *folder, const char *line);
/* `text`, and then the lines on skipped points. */
exoflow_status folder_write_verdict(const Folder *folder, const char *text);

/* --- settings.c ------------------------------------------------------------------------------- */

/* `checkpoint` may be null. */
exoflow_status make_config(const Arguments *arguments, int seed, const char *checkpoint,
                           exoflow_config **out_config);
exoflow_status make_retrieval(const Arguments *arguments, const exoflow_config *config,
                              exoflow_retrieval **out_retrieval);

/* --- loglike.c -------------------------------------------------------------------------------- */

bool has_host_stopped(const Arguments *arguments);
/* Gives ln L, and fills `values[npar]`. */
double call_loglike(const Arguments *arguments, const double *cube, double *values);
/* Calls loglike again at a few points of a resumed run, and fails if it has changed. */
exoflow_status check_same_loglike(const Arguments *arguments, exoflow_retrieval *retrieval);

/* --- dump.c ----------------------------------------------------------------------------------- */

/* The blocks of paramConstr. */
enum { MEANS, SIGMAS, BEST_FIT, MAP, BLOCKS };

exoflow_status call_dumper(const Arguments *arguments, const exoflow_posterior *posterior);

/* --- one_rank.c or mpi_ranks.c ---------------------------------------------------------------- */

typedef struct {
    /* The first rank holds the retrieval, writes the files and calls the dumper. */
    bool is_first;
    bool uses_mpi, must_finalise;
} Ranks;

exoflow_status ranks_join(Ranks *ranks, bool init_mpi);
/* Gives every rank the first one's value. */
bool ranks_follow_first(const Ranks *ranks, bool value);
exoflow_status ranks_run(const Ranks *ranks, exoflow_retrieval *retrieval,
                         exoflow_model_callback model, exoflow_progress_callback progress,
                         void *user_data);
/* No rank leaves before the files are written. */
void ranks_leave(const Ranks *ranks);

#endif
