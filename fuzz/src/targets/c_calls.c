/* Reads bytes as a sequence of calls by a careless host: in any order, on null and mismatched
 * handles, with wrong lengths and with any numbers. It keeps only the rules that no library can
 * check: a pointer has the room that its length says, and a freed handle is not used. */
#include <exoflow.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define LEN(array) (sizeof(array) / sizeof((array)[0]))
#define PICK(array) (array)[next_byte() % LEN(array)]

enum { MAX_CALLS = 16, SLOTS = 2, ARRAYS = 5, ROOM = 8192, GUARD_BYTES = 1 << 16, FEW = 4 };
/* One in so many choices is an odd one. */
enum { ODDS = 8 };

static const char *const TINY =
    "network = { blocks = 1, hidden = [3] }\n"
    "training = { simulations = 24, epochs = 1, batch_size = 10, validation_fraction = 0.2 }\n"
    "[retrieval]\ntarget_ess = 20\nmax_model_calls = 1000\nscouts = 2\n"
    "variational = { layers = 1, hidden = [4], max_steps = 10, annealing_steps = 2 }\n";
static const char *const ATMOSPHERE =
    "[model]\nkind = 'transit'\nlayers = 3\ntop_pressure_pa = 1\ncia = []\n"
    "wavelengths_um = [3.6, 4.5]\nfull_widths_um = [0.8, 1]\n"
    "[model.parameters]\nstar_radius_rsun = 1\nplanet_mass_mjup = 1\nlog10_vmr_H2O = -3\n"
    "planet_radius_rjup = [0.4, 2]\ntemperature_k = [300, 2000]\n";
static const char *const CHANGES[] = {
    "calibration.draws = 16",
    "model.kind = 'interior'",
    "threads = 2",
    "retrieval.method = 'metropolis'",
    "retrieval.method = 'variational'",
    "retrieval.method = 'scalar'",
    "retrieval.periodic = [1]",
    "retrieval.rejected = 'outside_prior'",
    "multinest.layout = 'modes'",
    "retrieval.proposal = 'flow'",
    "retrieval.checkpoint = 'run'",
    "retrieval.salvage = true",
    "retrieval.least_batch = 7",
    "retrieval.weighting = 'equation_31'",
    "retrieval.predictive = 'flow'",
    "training.conditions = 'exact'",
    "training.checkpoint = 'run'",
    "training.tables = 'rows'",
    "training.sigmas = 0.1",
    "observation.error_inflation = [0.5, 2]",
    "observation.measured.m_tot = { value = 5, sigma = 1 }",
    "=",
};
static const char *const FILES[] = {"flow", "posterior", "run", "rows"};
static const char *const WORDS[] = {"m_tot", "theta_0", "ranks", "", "a,\"b\n", "\xff", NULL};
static const double ODD_NUMBERS[] = {0,       -1,       1,        5e-324,    1e-160, 1e39,
                                     1.7e308, -1.7e308, INFINITY, -INFINITY, NAN};
/* A length among these is refused before any element is read. */
static const int64_t ODD_INTEGERS[] = {-1, INT64_MIN, INT64_MAX, (int64_t)1 << 40,
                                       (int64_t)1 << 61};
/* An array repeats one of these. */
static const double PATTERNS[][6] = {
    {0.5, 0.5, 0.5, 0.5, 0.5, 0.5},     {2, 3, 4, 5, 6, 7},
    {1, 0.325, 0.1, 0.1, 0.423, 0.519}, {5.29, 1.82, 1.82, 2.51, 0.7, 0.1},
    {1, 1000, 1, 1000, 1, 1000},        {1, 0, 0, 1, 0, 0},
};

/* ---- Choices ---- */

static const uint8_t *unread, *end;

static unsigned next_byte(void) { return unread < end ? *unread++ : 0; }

static int is_odd_choice(void) { return next_byte() % ODDS == ODDS - 1; }

static int64_t integer(int64_t usual) {
    if (!is_odd_choice()) {
        return usual;
    }
    return next_byte() % 2 ? PICK(ODD_INTEGERS) : (int64_t)next_byte() % 32;
}

static int64_t few(void) { return integer(next_byte() % FEW); }

static int32_t code(void) { return (int32_t)(next_byte() % 8) - 1; }

static double number(double usual) { return is_odd_choice() ? PICK(ODD_NUMBERS) : usual; }

/* ---- Arrays, each of which ends where the memory does ---- */

static char *array_ends[ARRAYS];
static int64_t lengths[ARRAYS];

static void *array(int slot, int64_t len, size_t element_bytes) {
    if (array_ends[slot] == NULL) {
        const size_t bytes = ROOM * sizeof(double);
        char *start =
            mmap(NULL, bytes + GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(start, bytes, PROT_READ | PROT_WRITE);
        array_ends[slot] = start + bytes;
    }
    return array_ends[slot] - (len >= 0 && len <= ROOM ? len : 0) * element_bytes;
}

/* Chooses the lengths of a call's arrays, before its arguments are evaluated in any order. */
static void choose_lengths(const int64_t usual[ARRAYS]) {
    for (int slot = 0; slot < ARRAYS; ++slot) {
        lengths[slot] = usual[slot] == 0 ? 0 : integer(usual[slot] > ROOM ? ROOM : usual[slot]);
    }
}

static double *numbers(int slot, int64_t len) {
    const unsigned choice = next_byte();
    const double *pattern = PATTERNS[choice % LEN(PATTERNS)];
    double *values = array(slot, len, sizeof(double));
    const ptrdiff_t count = (double *)array_ends[slot] - values;
    for (ptrdiff_t index = 0; index < count; ++index) {
        values[index] = pattern[index % LEN(PATTERNS[0])];
    }
    if (count > 0 && is_odd_choice()) {
        const ptrdiff_t index = next_byte() % count;
        values[index] = PICK(ODD_NUMBERS);
    }
    return choice == UINT8_MAX ? NULL : values;
}

#define WITH(...) choose_lengths((const int64_t[ARRAYS]){__VA_ARGS__})
/* An array as long as the first, one with its own length, and the three arguments of a text. */
#define LIKE_FIRST(slot) numbers(slot, lengths[0])
#define ARRAY(slot) numbers(slot, lengths[slot]), lengths[slot]
#define TEXT array(ARRAYS - 1, text_len, 1), text_len, &integers[0]

/* ---- Handles ---- */

#define KINDS(X) \
    X(config) X(model) X(prior) X(observation) X(flow) X(posterior) X(retrieval) X(calibration)

/* A call that makes a handle puts it in `new_KIND`, which then takes the place of the older one. */
#define DECLARE(kind) static exoflow_##kind *kind##s[SLOTS], *new_##kind;
#define ADOPT(kind)                        \
    if (new_##kind != NULL) {              \
        exoflow_##kind##_free(kind##s[1]); \
        kind##s[1] = kind##s[0];           \
        kind##s[0] = new_##kind;           \
        new_##kind = NULL;                 \
    }
#define FREE(kind)                             \
    for (int slot = 0; slot < SLOTS; ++slot) { \
        exoflow_##kind##_free(kind##s[slot]);  \
        kind##s[slot] = NULL;                  \
    }
#define CHOOSE(kind)                                     \
    exoflow_##kind *const kind = kind##s[slot_bits & 1]; \
    slot_bits >>= 1;

KINDS(DECLARE)

static int64_t counted;
#define COUNT(kind, group) \
    (counted = 1, exoflow_##kind##_count(kind, EXOFLOW_##group, &counted), (int)counted)

/* ---- Callbacks, which soon stop a run ---- */

typedef struct {
    int64_t observables, derived, patience;
} Host;

static int32_t patience(void *host) {
    return --((Host *)host)->patience < 0 ? EXOFLOW_STOP : EXOFLOW_FINE;
}

static int32_t predict(void *user_data, int32_t kind, const double *theta, double *y,
                       double *derived, double *slopes) {
    const Host *host = user_data;
    for (int64_t index = 0; index < host->observables; ++index) {
        y[index] = theta[0] * (double)(index + 1);
    }
    for (int64_t index = 0; index < host->derived; ++index) {
        derived[index] = theta[0];
    }
    if (kind != EXOFLOW_VALUES) {
        slopes[0] = number(1);
    }
    y[0] = number(y[0]);
    return (int32_t)integer(EXOFLOW_FINE);
}

static int32_t transform(void *unused, const double *cube, int64_t dim, double *theta) {
    (void)unused;
    memcpy(theta, cube, dim * sizeof *theta);
    theta[0] = number(theta[0]);
    return (int32_t)integer(EXOFLOW_FINE);
}

static int32_t watch_run(void *host, const char *stage, int64_t calls, double ess, double misfit) {
    (void)stage, (void)calls, (void)ess, (void)misfit;
    return patience(host);
}

static int32_t watch_epoch(void *host, int64_t epoch, double loss, double validation) {
    (void)epoch, (void)loss, (void)validation;
    return patience(host);
}

static int32_t watch_training(void *host, const char *stage, double share, int64_t epoch,
                              double loss, double validation) {
    (void)stage, (void)share;
    return watch_epoch(host, epoch, loss, validation);
}

/* ---- The calls. Each function makes one of its own, on `n` points. ---- */

static int64_t integers[2], text_len;
static double reals[2];
static int32_t small_integer;

static exoflow_status call_config(exoflow_config *config) {
    switch (next_byte() % 5) {
        case 0:
            return exoflow_config_copy(config, &new_config);
        case 1:
            return exoflow_model_new(config, &new_model);
        case 2:
            return exoflow_observation_load(config, &new_observation);
        case 3:
            return exoflow_config_update(config, next_byte() % 2 ? ATMOSPHERE : PICK(WORDS));
        default:
            return exoflow_config_update(config, PICK(CHANGES));
    }
}

static exoflow_status call_model(const exoflow_model *model, int64_t n) {
    const int dim = COUNT(model, PARAMETERS);
    const int len = COUNT(model, OBSERVABLES);
    const int derived = COUNT(model, DERIVED);
    const int columns = COUNT(model, PROFILE);
    switch (next_byte() % 13) {
        case 0:
            return exoflow_model_name(model, code(), few(), TEXT);
        case 1:
            return exoflow_model_unit(model, code(), few(), TEXT);
        case 2:
            return exoflow_model_warnings(model, TEXT);
        case 3:
            return WITH(2 * len), exoflow_model_bins(model, ARRAY(0));
        case 4:
            return WITH(n * dim, n * len), exoflow_model_evaluate(model, ARRAY(0), ARRAY(1));
        case 5:
            return WITH(n * dim, n * len, n * derived),
                   exoflow_model_evaluate_derived(model, ARRAY(0), ARRAY(1), ARRAY(2));
        case 6:
            return WITH(dim), exoflow_model_rejection(model, ARRAY(0), TEXT);
        case 7:
            return WITH(dim, 3 * n * columns), exoflow_model_profile(model, ARRAY(0), ARRAY(1));
        case 8:
            return WITH(n * dim), exoflow_model_sample_prior(model, few(), ARRAY(0));
        case 9:
            return WITH(n * dim, n * len, n * len, n * dim),
                   exoflow_model_vjp(model, ARRAY(0), ARRAY(1), ARRAY(2), ARRAY(3));
        case 10:
            return WITH(n * dim, n * len, n * len * dim),
                   exoflow_model_jacobian(model, ARRAY(0), ARRAY(1), ARRAY(2));
        case 11:
            return exoflow_prior_of_model(model, &new_prior);
        default:
            return exoflow_model_copy(model, &new_model);
    }
}

static exoflow_status call_prior(const exoflow_prior *prior, int64_t n) {
    int64_t dim = 1;
    exoflow_prior_count(prior, &dim);
    switch (next_byte() % 10) {
        case 0:
            return WITH(n), exoflow_prior_uniform(LIKE_FIRST(1), ARRAY(0), &new_prior);
        case 1:
            return WITH(n), exoflow_prior_log_uniform(LIKE_FIRST(1), ARRAY(0), &new_prior);
        case 2:
            return WITH(n), exoflow_prior_gaussian(LIKE_FIRST(1), ARRAY(0), &new_prior);
        case 3:
            return WITH(n), exoflow_prior_truncated_gaussian(LIKE_FIRST(1), LIKE_FIRST(2),
                                                             LIKE_FIRST(3), ARRAY(0), &new_prior);
        case 4:
            return WITH(n, n * n),
                   exoflow_prior_correlated_gaussian(ARRAY(0), ARRAY(1), &new_prior);
        case 5:
            return exoflow_prior_from_transform(transform, NULL, few(), &new_prior);
        case 6:
            return exoflow_prior_join(prior, priors[0], &new_prior);
        case 7:
            return WITH(2 * dim), exoflow_prior_bounds(prior, ARRAY(0));
        case 8:
            return WITH(n * dim), exoflow_prior_sample(prior, few(), ARRAY(0));
        default:
            return exoflow_prior_copy(prior, &new_prior);
    }
}

static exoflow_status call_observation(const exoflow_observation *data, int64_t n) {
    int64_t len = 1;
    exoflow_observation_count(data, &len);
    switch (next_byte() % 8) {
        case 0:
            return WITH(n), exoflow_observation_new(LIKE_FIRST(1), ARRAY(0), &new_observation);
        case 1:
            return WITH(n), exoflow_observation_asymmetric(LIKE_FIRST(1), LIKE_FIRST(2), ARRAY(0),
                                                           &new_observation);
        case 2:
            return WITH(n, n * n),
                   exoflow_observation_correlated(ARRAY(0), ARRAY(1), &new_observation);
        case 3:
            return exoflow_observation_with_inflation(data, number(0.5), number(2),
                                                      &new_observation);
        case 4:
            return WITH(3 * len), exoflow_observation_values(data, ARRAY(0));
        case 5:
            return WITH(n * len, n), exoflow_observation_ln_likelihood(data, ARRAY(0), ARRAY(1));
        case 6:
            return WITH(n * len, n * len),
                   exoflow_observation_ln_likelihood_gradient(data, ARRAY(0), ARRAY(1));
        default:
            return exoflow_observation_copy(data, &new_observation);
    }
}

static exoflow_status call_posterior(const exoflow_posterior *it, int64_t n) {
    const exoflow_posterior *other = posteriors[0];
    int64_t draws = 1, columns = 1;
    exoflow_posterior_shape(it, &draws, &columns);
    switch (next_byte() % 31) {
        case 0:
            return exoflow_posterior_column(it, PICK(WORDS), integers);
        case 1:
            return exoflow_posterior_name(it, code(), few(), TEXT);
        case 2:
            return exoflow_posterior_unit(it, code(), few(), TEXT);
        case 3:
            return WITH(n), exoflow_posterior_quantiles(it, few(), ARRAY(0), LIKE_FIRST(1));
        case 4:
            return exoflow_posterior_moments(it, few(), reals, reals + 1);
        case 5:
            return WITH(draws * columns), exoflow_posterior_samples(it, ARRAY(0));
        case 6:
            return WITH(draws), exoflow_posterior_weights(it, ARRAY(0));
        case 7:
            return WITH(n * columns), exoflow_posterior_resample(it, few(), ARRAY(0));
        case 8:
            return exoflow_posterior_evidence(it, reals, reals + 1);
        case 9:
            return exoflow_posterior_report(it, TEXT);
        case 10:
            return exoflow_posterior_bayes_factor(it, other, reals, reals + 1, &small_integer);
        case 11:
            return exoflow_posterior_comparison(it, other, number(1), TEXT);
        case 12:
            return exoflow_posterior_save(it, PICK(FILES));
        case 13:
            return exoflow_posterior_load(PICK(FILES), &new_posterior);
        case 14:
            return exoflow_posterior_write_csv(it, PICK(FILES));
        case 15:
            return exoflow_posterior_write_draws(it, PICK(FILES), few(), few());
        case 16:
            return exoflow_posterior_write_getdist(it, PICK(FILES));
        case 17:
            return exoflow_posterior_write_summary(it, PICK(FILES));
        case 18:
            return exoflow_posterior_config(it, TEXT);
        case 19:
            return exoflow_posterior_mode(it, few(), reals);
        case 20:
            return exoflow_posterior_width_68(it, few(), reals);
        case 21:
            return exoflow_posterior_rank(it, few(), number(1), reals);
        case 22:
            return exoflow_posterior_hellinger(it, few(), other, few(), reals);
        case 23:
            return WITH(FEW * n), exoflow_posterior_hellinger_to_draws(it, few(), ARRAY(0), reals);
        case 24:
            return WITH(2 * n),
                   exoflow_posterior_highest_density(it, few(), number(0.5), ARRAY(0), integers);
        case 25:
            return WITH(4, 16 * n * n), exoflow_posterior_region_map(
                                            it, few(), few(), integer(4 * n), ARRAY(0), ARRAY(1));
        case 26:
            return exoflow_posterior_mixing(it, few(), reals, reals + 1);
        case 27:
            return WITH(n), exoflow_posterior_autocorrelation(it, few(), ARRAY(0));
        case 28:
            return WITH(draws), exoflow_posterior_ln_posteriors(it, ARRAY(0));
        case 29:
            return exoflow_posterior_write_multinest(it, PICK(FILES), configs[0]);
        default:
            return exoflow_posterior_copy(it, &new_posterior);
    }
}

static exoflow_status call_flow(const exoflow_flow *flow, const exoflow_config *config,
                                const exoflow_model *model, const exoflow_observation *data,
                                int64_t n) {
    const int dim = COUNT(flow, PARAMETERS);
    const int len = COUNT(flow, OBSERVABLES);
    const int given = COUNT(flow, CONDITIONS);
    switch (next_byte() % 16) {
        case 0:
            return exoflow_flow_save(flow, PICK(FILES));
        case 1:
            return exoflow_flow_load(PICK(FILES), &new_flow);
        case 2:
            return exoflow_flow_import(PICK(FILES), config, &new_flow);
        case 3:
            return WITH(n), exoflow_flow_from_bytes(ARRAY(0), &new_flow);
        case 4:
            return exoflow_flow_name(flow, code(), few(), TEXT);
        case 5:
            return exoflow_flow_range(flow, code(), few(), reals, reals + 1);
        case 6:
            return exoflow_flow_description(flow, TEXT);
        case 7:
            return exoflow_flow_posterior(flow, data, model, config, &new_posterior);
        case 8:
            return exoflow_flow_posterior_with_predictive(flow, flows[0], data, model, config,
                                                          &new_posterior);
        case 9:
            return WITH(given, n * dim),
                   exoflow_flow_sample(flow, config, ARRAY(0), few(), ARRAY(1));
        case 10:
            return WITH(dim, given), exoflow_flow_bounds(flow, config, ARRAY(1), number(0.1),
                                                         LIKE_FIRST(2), ARRAY(0));
        case 11:
            return WITH(n * given, n * dim, n),
                   exoflow_flow_ln_density(flow, config, ARRAY(0), ARRAY(1), ARRAY(2));
        case 12:
            return WITH(given, n * dim, n * dim, n),
                   exoflow_flow_forward(flow, config, ARRAY(0), ARRAY(1), ARRAY(2), ARRAY(3));
        case 13:
            return WITH(n * given, n * dim, n * dim, n),
                   exoflow_flow_inverse(flow, config, ARRAY(0), ARRAY(1), ARRAY(2), ARRAY(3));
        case 14:
            return WITH(n * len, n * given), exoflow_flow_measure(flow, ARRAY(0), few(), ARRAY(1));
        default:
            return WITH(n * given, n * dim), exoflow_flow_calibrate(flow, model, config, ARRAY(0),
                                                                    ARRAY(1), &new_calibration);
    }
}

static exoflow_status call_training(const exoflow_config *config, const exoflow_model *model,
                                    const exoflow_prior *prior, int64_t n) {
    const int64_t rows = 2 * FEW * n;
    Host host = {n, next_byte() % 2, next_byte() % (2 * FEW)};
    switch (next_byte() % 9) {
        case 0:
            return exoflow_model_simulate(model, config, few(), few(), PICK(FILES), watch_training,
                                          &host);
        case 1:
            return exoflow_prior_simulate(prior, predict, host.observables, host.derived, config,
                                          few(), few(), PICK(FILES), watch_training, &host);
        case 2:
            return exoflow_flow_train_on_tables(config, watch_training, &host, &new_flow);
        case 3:
            return exoflow_flow_train_predictive_on_tables(config, watch_training, &host,
                                                           &new_flow);
        case 4:
            return exoflow_flow_train_on_callback(prior, predict, host.observables, host.derived,
                                                  config, watch_training, &host, &new_flow);
        case 5:
            return WITH(5 * rows, rows),
                   exoflow_flow_train(config, ARRAY(0), ARRAY(1), integer(rows), watch_epoch, &host,
                                      &new_flow);
        case 6:
            return WITH(5 * rows), exoflow_flow_train_predictive(config, ARRAY(0), integer(rows),
                                                                 watch_epoch, &host, &new_flow);
        case 7:
            return exoflow_flow_train_on_model(model, config, watch_epoch, &host, &new_flow);
        default:
            return exoflow_flow_train_predictive_on_model(model, config, watch_epoch, &host,
                                                          &new_flow);
    }
}

static exoflow_status call_calibration(const exoflow_calibration *it, int64_t n) {
    int64_t rows = 1, columns = 1;
    const char *figure = PICK(WORDS);
    exoflow_calibration_shape(it, figure, &rows, &columns);
    switch (next_byte() % 5) {
        case 0:
            return exoflow_calibration_name(it, few(), TEXT);
        case 1:
            return WITH(rows * columns), exoflow_calibration_values(it, figure, ARRAY(0));
        case 2:
            return exoflow_calibration_report(it, TEXT);
        case 3:
            return WITH(n), exoflow_calibration_error(ARRAY(0), reals);
        default:
            return exoflow_calibration_copy(it, &new_calibration);
    }
}

static exoflow_status call_retrieval(exoflow_retrieval *retrieval, const exoflow_model *model,
                                     int64_t n) {
    const int dim = COUNT(retrieval, PARAMETERS);
    const int len = COUNT(retrieval, OBSERVABLES);
    const int derived = COUNT(retrieval, DERIVED);
    Host host = {len, derived, next_byte() % FEW};
    int64_t ids[FEW], slopes = 0;
    for (int index = 0; index < FEW; ++index) {
        ids[index] = index;
    }
    ids[0] = integer(0);
    switch (next_byte() % 20) {
        case 0:
            return exoflow_retrieval_set_derived_count(retrieval, few());
        case 1:
            return exoflow_retrieval_set_name(retrieval, code(), few(), PICK(WORDS), PICK(WORDS));
        case 2:
            return exoflow_retrieval_offer_jacobians(retrieval, integer(dim), integer(1));
        case 3:
            return exoflow_retrieval_offer_gradients(retrieval);
        case 4:
            return exoflow_retrieval_extend(retrieval, integer(30), integer(1500));
        case 5:
            return exoflow_retrieval_stage(retrieval, TEXT);
        case 6:
            return exoflow_retrieval_posterior(retrieval, &new_posterior);
        case 7:
            return exoflow_retrieval_flow(retrieval, &new_flow);
        case 8:
            return WITH(n * dim), exoflow_retrieval_ask(retrieval, ARRAY(0), integers);
        case 9:
            return WITH(n * dim),
                   exoflow_retrieval_ask_points(retrieval, ARRAY(0), ids, n, integers);
        case 10:
            return WITH(n * len), exoflow_retrieval_tell(retrieval, ARRAY(0));
        case 11:
            exoflow_retrieval_batch(retrieval, &small_integer, integers);
            exoflow_retrieval_slopes_len(retrieval, small_integer, &slopes);
            WITH(n * len, n * derived, n * slopes);
            return exoflow_retrieval_tell_points(retrieval, ids, next_byte() % 2 * n, ARRAY(0),
                                                 ARRAY(1), ARRAY(2));
        case 12:
            return exoflow_retrieval_recall(retrieval);
        case 13:
            return WITH(dim), exoflow_retrieval_interruption(retrieval, few(), ARRAY(0), integers,
                                                             integers + 1);
        case 14:
            return exoflow_retrieval_skip(retrieval, few());
        case 15:
            return exoflow_retrieval_run_with_progress(retrieval, model, watch_run, &host);
        case 16:
            return WITH(dim, dim), exoflow_retrieval_check_derivatives(retrieval, predict, &host,
                                                                       ARRAY(0), ARRAY(1));
        case 17:
            return exoflow_retrieval_progress(retrieval, integers, reals, reals + 1);
        case 18:
            return exoflow_retrieval_accepted_share(retrieval, reals, reals + 1);
        default:
            return exoflow_retrieval_run_callback(retrieval, predict, watch_run, &host);
    }
}

static exoflow_status call_any(void) {
    unsigned slot_bits = next_byte();
    KINDS(CHOOSE)
    const int64_t n = 1 + next_byte() % FEW;
    text_len = (int64_t)next_byte() - 1;
    switch (next_byte() % 12) {
        case 0:
            return call_config(config);
        case 1:
            return call_model(model, n);
        case 2:
            return call_prior(prior, n);
        case 3:
            return call_observation(observation, n);
        case 4:
            return call_posterior(posterior, n);
        case 5:
            return call_flow(flow, config, model, observation, n);
        case 6:
            return call_training(config, model, prior, n);
        case 7:
            return call_calibration(calibration, n);
        case 8:
            return exoflow_retrieval_new(prior, observation, config, &new_retrieval);
        default:
            return call_retrieval(retrieval, model, n);
    }
}

/* ---- A sequence ---- */

/* The handles that a sequence starts with. A null config would mean a job of full size. */
static void set_up(void) {
    static exoflow_model *model;
    static exoflow_flow *flow;
    static exoflow_posterior *posterior;
    const double depths[] = {0.0110, 0.0111}, sigmas[] = {1e-3, 1e-3};
    for (int slot = 0; slot < SLOTS; ++slot) {
        exoflow_config_new(TINY, &configs[slot]);
        exoflow_config_update(configs[slot], CHANGES[0]);
    }
    exoflow_config_update(configs[0], ATMOSPHERE);
    exoflow_observation_new(depths, sigmas, LEN(depths), observations);
    if (model == NULL) {
        exoflow_model_new(configs[0], &model);
        exoflow_flow_train_on_model(model, configs[0], NULL, NULL, &flow);
        exoflow_flow_posterior(flow, observations[0], model, configs[0], &posterior);
    }
    exoflow_model_copy(model, models);
    exoflow_flow_copy(flow, flows);
    exoflow_posterior_copy(posterior, posteriors);
    exoflow_prior_of_model(model, priors);
    exoflow_retrieval_new(priors[0], observations[0], configs[0], retrievals);
}

const char *make_calls(const uint8_t *input, size_t len) {
    static char message[1024];
    set_up();
    int is_sound = posteriors[0] != NULL && retrievals[0] != NULL;
    unread = input, end = input + len;
    for (int calls = 0; is_sound && calls < MAX_CALLS && unread < end; ++calls) {
        is_sound = call_any() != EXOFLOW_INTERNAL_ERROR;
        KINDS(ADOPT)
    }
    exoflow_last_error(message, sizeof message);
    KINDS(FREE)
    for (size_t index = 0; index < LEN(FILES); ++index) {
        remove(FILES[index]);
    }
    return is_sound ? NULL : message;
}
