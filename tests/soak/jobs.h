/* Tiny jobs that make, use and free their own handles. Each gives a digest of its result's bits. */
#ifndef JOBS_H
#define JOBS_H

#include <stdint.h>

#include "../c/decay.h"

typedef uint64_t Digest;

/* FNV-1a. */
static inline Digest digested(Digest digest, const void *values, size_t bytes) {
    for (size_t index = 0; index < bytes; ++index) {
        digest = (digest ^ ((const unsigned char *)values)[index]) * 0x100000001b3;
    }
    return digest;
}

/* Frees the posterior. */
static inline Digest digest_of_posterior(exoflow_posterior *posterior) {
    int64_t draws, columns;
    double evidence[2] = {0, 0};
    OK(exoflow_posterior_shape(posterior, &draws, &columns));
    const int64_t len = draws * columns;
    double *values = malloc((len + draws) * sizeof *values);
    OK(exoflow_posterior_samples(posterior, values, len));
    OK(exoflow_posterior_weights(posterior, values + len, draws));
    /* Chains have none. */
    exoflow_posterior_evidence(posterior, evidence, evidence + 1);
    const Digest digest = digested(0, values, (len + draws) * sizeof *values);
    free(values);
    exoflow_posterior_free(posterior);
    return digested(digest, evidence, sizeof evidence);
}

/* Where a job counts its work, if anywhere: calls of the model, or epochs. */
typedef volatile int64_t *Meter;

static inline int32_t metered_decay(void *meter, int32_t kind, const double *theta, double *y,
                                    double *derived, double *slopes) {
    if (meter) {
        ++*(Meter)meter;
    }
    return decay(NULL, kind, theta, y, derived, slopes);
}

typedef struct {
    Meter meter;
    int pauses, has_paused;
} Epochs;

static inline int32_t metered_epoch(void *user_data, int64_t epoch, double loss,
                                    double validation) {
    Epochs *epochs = user_data;
    (void)epoch, (void)loss, (void)validation;
    if (epochs->meter) {
        ++*epochs->meter;
    }
    return epochs->has_paused = epochs->pauses;
}

/* A checkpoint is written once a minute, or at a stop. So that a tiny run writes many, it stops
 * after each epoch, and is resumed. */
static inline exoflow_flow *trained_flow(const exoflow_model *model, const exoflow_config *config,
                                         Epochs epochs) {
    exoflow_flow *flow = NULL;
    do {
        exoflow_flow_free(flow);
        epochs.has_paused = 0;
        OK(exoflow_flow_train_on_model(model, config, metered_epoch, &epochs, &flow));
    } while (epochs.has_paused);
    return flow;
}

static inline int32_t metered_ln_l(void *meter, int32_t kind, const double *theta, double *ln_l,
                                   double *derived, double *slopes) {
    double y[TIMES], half_life;
    const int32_t reply = metered_decay(meter, kind, theta, y, &half_life, slopes);
    (void)derived;
    *ln_l = 0;
    for (int t = 0; t < TIMES && reply == EXOFLOW_FINE; ++t) {
        *ln_l -= 0.5 * pow((y[t] - DECAY_Y[t]) / DECAY_SIGMA[t], 2);
    }
    return reply;
}

static inline exoflow_config *config_of(const char *toml, const char *changes) {
    exoflow_config *config;
    OK(exoflow_config_new(toml, &config));
    OK(exoflow_config_update(config, changes));
    return config;
}

/* Frees the retrieval. */
static inline Digest finish(exoflow_retrieval *retrieval, exoflow_model_callback model,
                            Meter meter) {
    exoflow_posterior *posterior;
    OK(exoflow_retrieval_run_callback(retrieval, model, NULL, (void *)meter));
    OK(exoflow_retrieval_posterior(retrieval, &posterior));
    exoflow_retrieval_free(retrieval);
    return digest_of_posterior(posterior);
}

static inline Digest retrieve(const char *toml, Meter meter) {
    return finish(decay_retrieval(toml), metered_decay, meter);
}

static inline Digest retrieve_by_ln_l(const char *toml, Meter meter) {
    exoflow_config *config = config_of(QUICK, toml);
    exoflow_prior *prior;
    exoflow_retrieval *retrieval;
    OK(exoflow_prior_uniform(DECAY_LOWER, DECAY_UPPER, DIM, &prior));
    OK(exoflow_retrieval_new(prior, NULL, config, &retrieval));
    exoflow_config_free(config);
    exoflow_prior_free(prior);
    return finish(retrieval, metered_ln_l, meter);
}

#define TINY_ATMOSPHERE                                                                    \
    "[model]\nkind = 'transit'\nlayers = 3\ntop_pressure_pa = 1\ncia = []\n"               \
    "wavelengths_um = [3.6, 4.5]\nfull_widths_um = [0.8, 1]\n"                             \
    "[model.parameters]\nstar_radius_rsun = 1\nplanet_mass_mjup = 1\nlog10_vmr_H2O = -3\n" \
    "planet_radius_rjup = [0.9, 1.1]\ntemperature_k = [300, 2000]\n"
#define TINY_JOBS                                                    \
    "network = { blocks = 1, hidden = [4] }\n"                       \
    "training = { simulations = 40, epochs = 1, batch_size = 20 }\n" \
    "retrieval = { target_ess = 20, max_model_calls = 1000 }\ncalibration.draws = 16\n"

/* Trains a flow on an atmosphere, calibrates it, and lets the model correct its posterior. */
static inline Digest train(const char *toml, Meter meter) {
    enum { ROWS = 2, PARAMETERS = 2, DEPTHS = 2 };
    const double sigma[DEPTHS] = {1e-3, 1e-3};
    double theta[ROWS * PARAMETERS], y[ROWS * DEPTHS], condition[ROWS * 2 * DEPTHS];
    char report[2048] = "";
    exoflow_config *config = config_of(TINY_JOBS TINY_ATMOSPHERE, toml);
    exoflow_model *model;
    exoflow_calibration *calibration;
    exoflow_observation *observation;
    exoflow_posterior *posterior;
    OK(exoflow_model_new(config, &model));
    const Epochs epochs = {.meter = meter, .pauses = strstr(toml, "checkpoint") != NULL};
    exoflow_flow *flow = trained_flow(model, config, epochs);
    OK(exoflow_model_sample_prior(model, 1, WHOLE(theta)));
    OK(exoflow_model_evaluate(model, WHOLE(theta), WHOLE(y)));
    OK(exoflow_flow_measure(flow, WHOLE(y), 1, WHOLE(condition)));
    OK(exoflow_flow_calibrate(flow, NULL, config, WHOLE(condition), WHOLE(theta), &calibration));
    OK(exoflow_calibration_report(calibration, WHOLE(report), NULL));
    OK(exoflow_observation_new(y, sigma, DEPTHS, &observation));
    OK(exoflow_flow_posterior(flow, observation, model, config, &posterior));
    exoflow_config_free(config);
    exoflow_model_free(model);
    exoflow_flow_free(flow);
    exoflow_calibration_free(calibration);
    exoflow_observation_free(observation);
    return digested(digest_of_posterior(posterior), report, sizeof report);
}

static inline Digest characterise(const char *toml, Meter unused) {
    const Setup setup = set_up(INTERIOR "retrieval.target_ess = 50");
    exoflow_posterior *posterior;
    (void)unused;
    OK(exoflow_config_update(setup.config, toml));
    OK(exoflow_flow_posterior(setup.flow, setup.planet, setup.model, setup.config, &posterior));
    tear_down(setup);
    return digest_of_posterior(posterior);
}

typedef struct {
    const char *name;
    Digest (*run)(const char *toml, Meter meter);
    const char *toml;
    /* The table whose `checkpoint` it keeps, if any. */
    const char *table;
    /* A slow job has a turn only once in so many rounds. */
    int rounds;
} Job;

#define SMALL_FIT "retrieval.variational = { layers = 2, hidden = [8], max_steps = 200 }\n"
#define GUIDE "retrieval.proposal = 'guide.safetensors'\n"

static const Job JOBS[] = {
    {"emulated", retrieve, "retrieval.scouts = 4\n", "retrieval", 2},
    {"no derivatives", retrieve, "retrieval.derivatives = false\n", "retrieval", 2},
    {"variational", retrieve, "retrieval.method = 'variational'\n" SMALL_FIT, "retrieval", 1},
    {"metropolis", retrieve, "retrieval.method = 'metropolis'\n", "retrieval", 1},
    {"guided", retrieve, "retrieval.scouts = 4\n" GUIDE, "retrieval", 1},
    {"ln L alone", retrieve_by_ln_l, "", "retrieval", 4},
    {"training", train, "training.epochs = 40\ntraining.patience = 40\n", "training", 1},
    {"interior", characterise, "", NULL, 1},
};

static inline const Job *job_of_turn(int turn) {
    for (int round = 0;; ++round) {
        for (const Job *job = JOBS; job < JOBS + LEN(JOBS); ++job) {
            if (round % job->rounds == 0 && turn-- == 0) {
                return job;
            }
        }
    }
}

/* With a seed, a number of threads and, unless it is null, a checkpoint. */
static inline Digest run_job(const Job *job, int seed, int threads, const char *checkpoint,
                             Meter meter) {
    char toml[1024];
    const int len = sprintf(toml, "threads = %d\nretrieval.seed = %d\ntraining.seed = %d\n%s",
                            threads, seed, seed, job->toml);
    if (checkpoint && job->table) {
        sprintf(toml + len, "%s.checkpoint = '%s'", job->table, checkpoint);
    }
    return job->run(toml, meter);
}

#endif
