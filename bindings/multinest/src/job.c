/* One call of MultiNest's entry, from the first file to the verdict. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

enum { CALLS_PER_UPDATE_INTERVAL = 10, FEEDBACK_LINES_PER_E_FOLD = 10 };
/* A scheduler's kill explains one process that ended on a point, and hardly two. */
enum { FATAL_INTERRUPTIONS = 2 };
static const char UNFINISHED[] = "unfinished: the run is going on, or its process has ended";

typedef struct {
    Arguments arguments;
    Ranks ranks;
    /* The rest serves the first rank alone. */
    Folder folder;
    exoflow_config *config;
    exoflow_retrieval *retrieval;
    /* A retrieval gives no posterior to its own callbacks, so it is paused for each update. */
    bool is_paused;
    int64_t next_update_calls, next_feedback_calls;
} Job;

/* --- The start -------------------------------------------------------------------------------- */

static int seed_from_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int)((now.tv_sec ^ now.tv_nsec ^ getpid()) & INT_MAX);
}

static int choose_seed(const Job *job, bool is_resuming) {
    const int given = job->arguments.seed;
    const int fresh = given < 0 ? seed_from_clock() : given;
    const int seed = is_resuming ? folder_seed(&job->folder, fresh) : fresh;
    if (given >= 0 && seed != given) {
        notify("seed is %d, but the resumed run keeps its own, %d", given, seed);
    }
    return seed;
}

/* A resumed run would otherwise die at the same `stop` for ever. */
static exoflow_status skip_fatal_points(const Job *job) {
    double cube[MAX_NDIMS];
    int64_t count, id, times;
    TRY(exoflow_retrieval_interruptions(job->retrieval, &count));
    for (int64_t index = count - 1; index >= 0; --index) {
        TRY(exoflow_retrieval_interruption(job->retrieval, index, cube, job->arguments.ndims, &id,
                                           &times));
        if (times >= FATAL_INTERRUPTIONS) {
            char line[MESSAGE_LEN];
            snprintf(line, sizeof line,
                     "%" PRId64 " processes ended in call %" PRId64
                     "; its point counts as rejected",
                     times, id + 1);
            notify("%s", line);
            TRY(folder_note_skip(&job->folder, line));
            TRY(exoflow_retrieval_skip(job->retrieval, id));
        }
    }
    return EXOFLOW_OK;
}

static exoflow_status start(Job *job) {
    const Arguments *arguments = &job->arguments;
    Folder *folder = &job->folder;
    if (arguments->outfile) {
        TRY(folder_claim(folder, arguments->root));
    }
    const bool is_resuming =
        arguments->outfile && arguments->resume && folder_has_checkpoint(folder);
    const int seed = choose_seed(job, is_resuming);
    TRY(make_config(arguments, seed, arguments->outfile ? folder->checkpoint : NULL, &job->config));
    TRY(make_retrieval(arguments, job->config, &job->retrieval));
    if (arguments->feedback) {
        printf("exoflow: %s %d parameters\n", is_resuming ? "resuming" : "sampling",
               arguments->ndims);
    }
    if (!arguments->outfile) {
        return EXOFLOW_OK;
    }
    /* First so that no earlier verdict outlives its results, and again for the skipped points. */
    TRY(folder_write_verdict(folder, UNFINISHED));
    TRY(is_resuming ? skip_fatal_points(job) : folder_start_afresh(folder, seed));
    TRY(folder_write_verdict(folder, UNFINISHED));
    return is_resuming ? check_same_loglike(arguments, job->retrieval) : EXOFLOW_OK;
}

/* --- The run ---------------------------------------------------------------------------------- */

/* It runs under the host's floating-point traps, so it compares quietly. exoflow rejects a NaN. */
static int32_t evaluate(void *user_data, int32_t kind, const double *cube, double *ln_l,
                        double *values, double *slopes) {
    const Job *job = user_data;
    const Arguments *arguments = &job->arguments;
    (void)kind;
    (void)slopes;
    *ln_l = call_loglike(arguments, cube, values);
    if (has_host_stopped(arguments)) {
        return EXOFLOW_STOP;
    }
    return islessequal(*ln_l, arguments->log_zero) ? EXOFLOW_REJECT : EXOFLOW_FINE;
}

/* The gaps grow, so that all updates together cost a few times the last. */
static int64_t next_turn(int64_t calls, int update_interval) {
    const int64_t least_gap = (int64_t)CALLS_PER_UPDATE_INTERVAL * update_interval;
    return calls + (calls / 2 > least_gap ? calls / 2 : least_gap) + 1;
}

static int32_t watch(void *user_data, const char *stage, int64_t calls, double ess,
                     double chi_squared) {
    Job *job = user_data;
    const Arguments *arguments = &job->arguments;
    if (arguments->feedback && calls > job->next_feedback_calls) {
        job->next_feedback_calls = calls + calls / FEEDBACK_LINES_PER_E_FOLD;
        printf("exoflow: %s: %" PRId64 " calls, ESS %.0f, best ln L %.8g\n", stage, calls, ess,
               -0.5 * chi_squared);
        fflush(stdout);
    }
    const bool has_audience = arguments->outfile || arguments->dumper;
    job->is_paused = has_audience && calls >= job->next_update_calls;
    if (job->is_paused) {
        job->next_update_calls = next_turn(calls, arguments->update_interval);
    }
    return job->is_paused;
}

/* The results so far, once they have a ln Z. A failure here is no reason to end the run. */
static void update(const Job *job) {
    exoflow_posterior *posterior = NULL;
    double ln_z, error;
    if (exoflow_retrieval_posterior(job->retrieval, &posterior) == EXOFLOW_OK &&
        exoflow_posterior_evidence(posterior, &ln_z, &error) == EXOFLOW_OK) {
        if (job->arguments.outfile) {
            exoflow_posterior_write_multinest(posterior, job->folder.root, job->config);
            folder_mark_unfinished(&job->folder);
        }
        call_dumper(&job->arguments, posterior);
    }
    exoflow_posterior_free(posterior);
}

static exoflow_status sample(Job *job) {
    job->next_update_calls = next_turn(0, job->arguments.update_interval);
    for (;;) {
        job->is_paused = false;
        const exoflow_status status = ranks_run(&job->ranks, job->retrieval, evaluate, watch, job);
        const bool goes_on = status == EXOFLOW_STOPPED && job->is_paused;
        if (goes_on) {
            update(job);
        }
        if (!ranks_follow_first(&job->ranks, goes_on && !has_host_stopped(&job->arguments))) {
            return status;
        }
    }
}

/* --- The end ---------------------------------------------------------------------------------- */

static exoflow_status give_verdict(const Job *job, const exoflow_posterior *posterior) {
    char explanation[MESSAGE_LEN / 2], text[MESSAGE_LEN];
    int32_t verdict;
    int64_t calls, seed;
    double ess, ln_z = NAN, error = NAN;
    TRY(exoflow_posterior_verdict(posterior, &verdict));
    TRY(exoflow_posterior_explanation(posterior, explanation, sizeof explanation, NULL));
    TRY(exoflow_posterior_model_calls(posterior, &calls));
    TRY(exoflow_posterior_ess(posterior, &ess));
    TRY(exoflow_posterior_seed(posterior, &seed));
    exoflow_posterior_evidence(posterior, &ln_z, &error);
    const char *hint = strstr(explanation, "retrieval.")
                           ? ". Such keys go in the variable " CONFIG_VARIABLE
                             ", and maxIter also limits the calls"
                           : "";
    snprintf(text, sizeof text,
             "%s%s\nln Z %.4f +- %.4f, ESS %.0f from %" PRId64 " calls, seed %" PRId64, explanation,
             hint, ln_z, error, ess, calls, seed);

    if (verdict != EXOFLOW_TRUSTED) {
        notify("%s", text);
    } else if (job->arguments.feedback) {
        printf("exoflow: %s\n", text);
        fflush(stdout);
    }
    return job->arguments.outfile ? folder_write_verdict(&job->folder, text) : EXOFLOW_OK;
}

static exoflow_status publish(const Job *job, const exoflow_posterior *posterior) {
    if (job->arguments.outfile) {
        TRY(exoflow_posterior_write_multinest(posterior, job->folder.root, job->config));
    }
    TRY(give_verdict(job, posterior));
    return call_dumper(&job->arguments, posterior);
}

static exoflow_status finish(const Job *job) {
    exoflow_posterior *posterior;
    TRY(exoflow_retrieval_posterior(job->retrieval, &posterior));
    const exoflow_status status = publish(job, posterior);
    exoflow_posterior_free(posterior);
    return status;
}

static bool has_only_rejections(const Job *job) {
    int64_t calls, rejected;
    return exoflow_retrieval_calls(job->retrieval, EXOFLOW_VALUES, &calls) == EXOFLOW_OK &&
           exoflow_retrieval_rejected(job->retrieval, &rejected) == EXOFLOW_OK && rejected == calls;
}

static void report_failure(const Job *job, exoflow_status status) {
    char text[MESSAGE_LEN];
    describe_failure(status, text);
    notify("%s", text);
    if (!job->folder.is_claimed) {
        return;
    }
    folder_write_verdict(&job->folder, text);
    folder_set_results_aside(&job->folder);
    /* Resuming it would fail again without a call, even after the model has been mended. */
    if (status == EXOFLOW_NUMERICAL_ERROR && has_only_rejections(job)) {
        unlink(job->folder.checkpoint);
    }
}

static void perform(Job *job, bool init_mpi) {
    exoflow_status status = ranks_join(&job->ranks, init_mpi);
    if (status == EXOFLOW_OK && job->ranks.is_first) {
        status = start(job);
    }
    if (ranks_follow_first(&job->ranks, status == EXOFLOW_OK)) {
        status = sample(job);
    }
    if (job->ranks.is_first) {
        status = status == EXOFLOW_OK ? finish(job) : status;
        if (status != EXOFLOW_OK) {
            report_failure(job, status);
        }
    }
    exoflow_retrieval_free(job->retrieval);
    exoflow_config_free(job->config);
    folder_release(&job->folder);
    ranks_leave(&job->ranks);
}

void exoflow_multinest_run(int importance, int multimodal, int nlive, double tolerance, int ndims,
                           int npar, int clustered, int max_modes, int update_interval,
                           double least_mode_log_z, const char *root, int seed, const int *wraps,
                           int feedback, int resume, int outfile, int init_mpi, double log_zero,
                           int max_iterations, exoflow_multinest_loglike loglike,
                           exoflow_multinest_dumper dumper, void *context, const int *is_stopped) {
    const Arguments arguments = {
        .importance = importance,
        .multimodal = multimodal,
        .nlive = nlive,
        .tolerance = tolerance,
        .ndims = ndims,
        .npar = npar,
        .clustered = clustered,
        .max_modes = max_modes,
        .update_interval = update_interval,
        .least_mode_log_z = least_mode_log_z,
        .root = root,
        .seed = seed,
        .wraps = wraps,
        .feedback = feedback,
        .resume = resume,
        .outfile = outfile,
        .log_zero = log_zero,
        .max_iterations = max_iterations,
        .loglike = loglike,
        .dumper = dumper,
        .context = context,
        .is_stopped = is_stopped,
    };
    Job job = {.arguments = arguments};
    perform(&job, init_mpi);
}
