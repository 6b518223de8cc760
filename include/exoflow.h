/* exoflow: Bayesian exoplanet retrieval with normalising flows. MIT or Apache-2.0.
 * Generated from src/capi by `make generate`; do not edit.
 *
 * These rules hold for every function, and are not repeated below.
 *
 * Errors   A call that can fail returns an exoflow_status, and exoflow_last_error then gives the
 *          argument, its value and the remedy. A failed call leaves every handle usable, and its
 *          out_* arguments as they were. Nothing exits, aborts, unwinds or prints, unless the
 *          process has no memory left even for a few kilobytes of bookkeeping.
 *
 * Handles  Each is made through an out_* argument, and freed once by its exoflow_TYPE_free, which
 *          accepts null. No handle refers to another, so they may be freed in any order. All but
 *          a config and a retrieval are immutable, and threads may share them.
 *
 * Arrays   The caller owns every array, and no call keeps one. A length counts elements, and an
 *          index starts at 0. A point is contiguous: C's theta[n][dim] is Fortran's and Julia's
 *          theta(dim, n). A pointer may be null only if its length is 0 or its comment says so.
 *
 * Text     Text is UTF-8. A function that gives text takes (buffer, buffer_len, out_len). It
 *          copies as much as fits, with a NUL after it, and sets *out_len to the full length
 *          without the NUL. out_len may be null; so may buffer, with a buffer_len of 0.
 *
 * Threads  None is started unless a config sets `threads`, and none outlives its call. A forked
 *          child may go on using the library and its handles. One seed gives one answer at any
 *          thread count. With `device = "cuda"`, NVIDIA's driver keeps threads of its own, and a
 *          child that is forked after the first use of the GPU has only the CPU.
 *
 * Floats   Floating-point traps are masked during a call. The caller's traps, flags and rounding
 *          mode are as they were when it returns.
 */

#ifndef EXOFLOW_H
#define EXOFLOW_H

#include <stdint.h>

/**
 * The release that this header belongs to.
 */
#define EXOFLOW_VERSION_MAJOR 0

/**
 * Rises when functions are added.
 */
#define EXOFLOW_VERSION_MINOR 3

/**
 * Rises with fixes.
 */
#define EXOFLOW_VERSION_PATCH 1

/**
 * The same as one number: 1000000 * major + 1000 * minor + patch.
 */
#define EXOFLOW_VERSION_NUMBER 3001

/**
 * The number in the shared library's SONAME. It would rise only if a released function changed.
 */
#define EXOFLOW_ABI_VERSION 1

/**
 * A group of named columns: the inputs of a model, or what a flow draws.
 */
#define EXOFLOW_PARAMETERS 0

/**
 * A group of named columns: what a model predicts and an observation measures.
 */
#define EXOFLOW_OBSERVABLES 1

/**
 * A group of named columns: a model's further outputs.
 */
#define EXOFLOW_DERIVED 2

/**
 * A group of named columns: those of exoflow_model_profile.
 */
#define EXOFLOW_PROFILE 3

/**
 * A group of named columns: one condition of a flow.
 */
#define EXOFLOW_CONDITIONS 4

/**
 * A group of named columns: all those of a posterior.
 */
#define EXOFLOW_COLUMNS 5

/**
 * A verdict: the model corrected the posterior, and it passed every check. Any other verdict,
 * including those that later releases add, is a reason not to publish it as it is.
 */
#define EXOFLOW_TRUSTED 0

/**
 * A verdict: the posterior is a network's approximation, which no model has checked.
 */
#define EXOFLOW_UNVERIFIED 1

/**
 * A verdict: the budget of model calls ended before there were enough draws.
 */
#define EXOFLOW_NOT_CONVERGED 2

/**
 * A verdict: the model cannot make this observation anywhere in its prior.
 */
#define EXOFLOW_MISFIT 3

/**
 * A verdict: the observation lies outside the prior's range or, with no model, the network's.
 */
#define EXOFLOW_OUT_OF_RANGE 4

/**
 * A verdict: the model could not solve a part of the posterior, which is therefore missing.
 */
#define EXOFLOW_INCOMPLETE 5

/**
 * A kind of model call: it gives y and the derived values.
 */
#define EXOFLOW_VALUES 0

/**
 * A kind of model call: it also gives the gradient of ln L by theta.
 */
#define EXOFLOW_GRADIENTS 1

/**
 * A kind of model call: it also gives the Jacobian of y by theta.
 */
#define EXOFLOW_JACOBIANS 2

/**
 * A model's reply: it has filled its arrays.
 */
#define EXOFLOW_FINE 0

/**
 * A model's reply: this point is unphysical, and has zero likelihood.
 */
#define EXOFLOW_REJECT 1

/**
 * A model's reply: end the run with EXOFLOW_STOPPED. Any unknown reply means the same.
 */
#define EXOFLOW_STOP 2

/**
 * How a flow fares on held-out rows, by the yardsticks of Haldemann et al. 2023. Each figure has
 * a name and a shape, with P parameters, K observables and n rows:
 *
 * - "calibration_error" `[P][1]`: the median size of the coverage errors, as a fraction.
 * - "coverage_errors" `[P][99]`: the share of truths in each central interval, less its 1 % to 99 %.
 * - "width_68" `[P][1]`: the median width of the central 68 % interval.
 * - "modes" `[n][P]`: the MAP estimates.
 * - "rmse" `[P][1]`: their root mean squared error. "nrmse" is that over the training range.
 * - "ranks" `[n][P]`: the truth's rank among the draws, which should be uniform from 0 to 1.
 * - "latent_mean" `[P][1]` and "latent_covariance" `[P][P]`: they should be 0 and the identity.
 * - "latent_distance" `[P][1]`: each latent axis's Kolmogorov-Smirnov distance from a normal.
 *
 * With a model there are three more:
 *
 * - "recalculation_errors" `[n][K]`: the mean of 100 (f(theta) - y) / y, or NaN if there is none.
 * - "recalculation_percentiles" `[K][3]`: their 16th, 50th and 84th percentile.
 * - "rejected" `[n][1]`: the share of the draws that the model rejected.
 */
typedef struct exoflow_calibration exoflow_calibration;

/**
 * Options, as TOML; docs/config.md lists the keys. Each call reads the keys that concern it, and
 * keeps no reference to the config. Threads may share one while none updates it.
 */
typedef struct exoflow_config exoflow_config;

/**
 * A trained conditional invertible network, with its names, units, preprocessing and training
 * range. It takes and gives values in the user's units.
 *
 * A `condition` holds one condition for all points, or one for each. For a flow that was trained
 * on a model, such as "interior", a condition is the measured observables and then their sigmas.
 * For one that was trained on arrays, it is a row of y.
 */
typedef struct exoflow_flow exoflow_flow;

/**
 * A forward model: it maps parameters to observables. The columns of kind = "interior" are
 *
 *   parameters   m_tot w_core w_vol x_s x_sio2 x_mgo
 *   observables  m_tot r_tot si_fe mg_fe
 *   derived      r_tot si_fe mg_fe w_mantle x_feo r_core d_mantle d_vol
 *   profile      radius mass pressure temperature density layer
 *
 * Masses and radii are in Earth units (5.9722e24 kg, 6.371e6 m), and the rest is SI. w is a
 * share of the mass, x a mole fraction, d a thickness, and si_fe and mg_fe are ratios of atoms.
 *
 * Those of kind = "transit" and "eclipse" are
 *
 *   parameters   the free ones of the config's `[model.parameters]`, in its order
 *   observables  the depth in each bin, as a fraction
 *   derived      mean_mass_amu gravity_m_s2
 *   profile      pressure temperature altitude thickness number_density
 *
 * A model with no free parameter takes a `theta` of length 0, which counts as one point.
 */
typedef struct exoflow_model exoflow_model;

/**
 * Measured values with Gaussian errors, in the order and units of a model's observables. An
 * error of +infinity means "not observed", and the value beside it is then ignored.
 */
typedef struct exoflow_observation exoflow_observation;

/**
 * Weighted draws, with the evidence and a verdict. Its columns are the parameters in order, and
 * then the model's derived values if it was drawn with a model.
 */
typedef struct exoflow_posterior exoflow_posterior;

/**
 * What is known of the parameters before the observation. It has from 1 to 1024 of them.
 */
typedef struct exoflow_prior exoflow_prior;

/**
 * A run that finds the posterior and the evidence of any model; docs/retrieval.md is its manual.
 * It takes one call at a time: a second, from another thread or from one of its callbacks, is
 * refused. It starts at the first ask, batch or run, and what it is to know of a host's model
 * must be declared before.
 */
typedef struct exoflow_retrieval exoflow_retrieval;

/**
 * What a call that can fail returns: EXOFLOW_OK, or a code with a message in exoflow_last_error.
 * Later releases may add codes.
 */
typedef int32_t exoflow_status;

/**
 * Maps `cube[dim]`, each strictly between 0 and 1, to the parameters `theta[dim]`, and returns 0.
 * Any other reply, or a value that is not finite, makes the call that needed it fail. It runs only
 * on the thread that made that call, under that thread's floating-point settings. It must give the
 * same answer each time, and it must return: no longjmp, and no exception.
 */
typedef int32_t (*exoflow_prior_callback)(void *user_data,
                                          const double *cube,
                                          int64_t dim,
                                          double *theta);

/**
 * Called early in each stage, after each epoch, and about once a second in between: on the caller's
 * thread, and under its floating-point settings. `stage` is "simulating", "reading" or "training",
 * and `share_done` runs from 0 to 1 within it. The losses are those of the last finished `epoch`,
 * and 0 before the first. It returns 0 to go on. Anything else writes any checkpoint, and ends the
 * call with the best weights so far, or with EXOFLOW_STOPPED if there are none. It must return: no
 * longjmp, and no exception.
 */
typedef int32_t (*exoflow_training_callback)(void *user_data,
                                             const char *stage,
                                             double share_done,
                                             int64_t epoch,
                                             double training_loss,
                                             double validation_loss);

/**
 * A host's model. For the point `theta[parameters]`, it fills `y[observables]`, the declared
 * `derived` values and, unless `kind` is EXOFLOW_VALUES, `slopes`. The first two arrive as NaN and
 * `slopes` as zeros. Without an observation, `y[0]` is ln L. It returns EXOFLOW_FINE,
 * EXOFLOW_REJECT or EXOFLOW_STOP. It runs under the caller's floating-point settings, and must
 * return: no longjmp, and no exception.
 */
typedef int32_t (*exoflow_model_callback)(void *user_data,
                                          int32_t kind,
                                          const double *theta,
                                          double *y,
                                          double *derived,
                                          double *slopes);

/**
 * Called after each epoch of training, on the caller's thread and under its floating-point
 * settings. It returns 0 to go on, or anything else to end with the best weights so far. It must
 * return: no longjmp, and no exception.
 */
typedef int32_t (*exoflow_epoch_callback)(void *user_data,
                                          int64_t epoch,
                                          double training_loss,
                                          double validation_loss);

/**
 * Called before each batch and at the end of a run, on the caller's thread and under its
 * floating-point settings, with what exoflow_retrieval_stage and exoflow_retrieval_progress would
 * give. It returns 0 to go on, or anything else to end the run with EXOFLOW_STOPPED. It must
 * return: no longjmp, and no exception.
 */
typedef int32_t (*exoflow_progress_callback)(void *user_data,
                                             const char *stage,
                                             int64_t calls,
                                             double ess,
                                             double chi_squared);

/**
 * Success.
 */
#define EXOFLOW_OK 0

/**
 * A null, a wrong length, or a value that is not finite or out of range.
 */
#define EXOFLOW_INVALID_ARGUMENT 1

/**
 * The config is not TOML, has an unknown key, or has an impossible setting.
 */
#define EXOFLOW_INVALID_CONFIG 2

/**
 * A file could not be read or written.
 */
#define EXOFLOW_IO_ERROR 3

/**
 * A file is damaged, or is not of the expected format.
 */
#define EXOFLOW_INVALID_FILE 4

/**
 * The job needs more memory than can be had.
 */
#define EXOFLOW_OUT_OF_MEMORY 5

/**
 * The handle does not hold what was asked for.
 */
#define EXOFLOW_UNAVAILABLE 6

/**
 * A computation on valid input found no answer.
 */
#define EXOFLOW_NUMERICAL_ERROR 7

/**
 * A bug in exoflow, such as a caught panic.
 */
#define EXOFLOW_INTERNAL_ERROR 8

/**
 * No failure: a retrieval has no point to hand out until it is told those that are owed.
 */
#define EXOFLOW_PENDING 9

/**
 * A callback asked to stop. Nothing is lost, and the same call goes on from there.
 */
#define EXOFLOW_STOPPED 10

/**
 * The checkpoint is of another problem, and the message says what has changed.
 */
#define EXOFLOW_CHECKPOINT_MISMATCH 11

/**
 * The checkpoint has another writer.
 */
#define EXOFLOW_CHECKPOINT_LOCKED 12

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Returns the EXOFLOW_VERSION_NUMBER of the library that is running. Since 0.1.
 */
int32_t exoflow_version(void);

/**
 * Copies the message of this thread's last failure, NUL-terminated and cut to fit, and returns
 * its full length without the NUL. A call that succeeds leaves the message as it was. `buffer`
 * may be null. Since 0.1.
 */
int64_t exoflow_last_error(char *buffer, int64_t buffer_len);

/**
 * For layers over this API, such as the MPI driver: makes `message` this thread's last one.
 * Since 0.1.
 */
exoflow_status exoflow_set_last_error(const char *message);

/**
 * For bindings whose arrays have a shape, which a length alone does not check: fails unless the
 * first dimension of the array called `name` has the `expected` extent. Since 0.1.
 */
exoflow_status exoflow_check_extent(const char *name, int64_t extent, int64_t expected);

/**
 * Panics inside the library on purpose, and so returns EXOFLOW_INTERNAL_ERROR. It lets a host
 * check that it was linked so that a bug in exoflow cannot end it. Since 0.1.
 */
exoflow_status exoflow_test_panic(void);

/**
 * Makes a config from TOML text, which may be empty. An unknown key is refused. Relative paths
 * in it start from the working directory of this moment. Since 0.1.
 */
exoflow_status exoflow_config_new(const char *toml, exoflow_config **out_config);

/**
 * Reads a config from a TOML file. Relative paths in it start from the file's folder. Since 0.1.
 */
exoflow_status exoflow_config_load(const char *path, exoflow_config **out_config);

/**
 * Sets the keys that `toml` gives, such as "retrieval.seed = 2", and keeps the others. Since 0.1.
 */
exoflow_status exoflow_config_update(exoflow_config *config, const char *toml);

/**
 * Makes an independent copy of a config. Since 0.1.
 */
exoflow_status exoflow_config_copy(const exoflow_config *config,
                                   exoflow_config **out_config);

/**
 * Frees a config. Since 0.1.
 */
void exoflow_config_free(exoflow_config *config);

/**
 * Builds the model of the config's `[model]` table. Its batches use the config's `threads`.
 * Since 0.1.
 */
exoflow_status exoflow_model_new(const exoflow_config *config,
                                 exoflow_model **out_model);

/**
 * Gives the number of columns in a group: EXOFLOW_PARAMETERS, EXOFLOW_OBSERVABLES,
 * EXOFLOW_DERIVED or EXOFLOW_PROFILE. Since 0.1.
 */
exoflow_status exoflow_model_count(const exoflow_model *model,
                                   int32_t group,
                                   int64_t *out_count);

/**
 * Gives the name of a group's column, as text. Since 0.1.
 */
exoflow_status exoflow_model_name(const exoflow_model *model,
                                  int32_t group,
                                  int64_t index,
                                  char *buffer,
                                  int64_t buffer_len,
                                  int64_t *out_len);

/**
 * Gives the unit of a group's column, as text. It is empty for a pure number. Since 0.1.
 */
exoflow_status exoflow_model_unit(const exoflow_model *model,
                                  int32_t group,
                                  int64_t index,
                                  char *buffer,
                                  int64_t buffer_len,
                                  int64_t *out_len);

/**
 * Fills `bins[observables][2]` with the wavelength and full width of each bin of a spectrum, in
 * micrometres. The width is 0 for a channel whose table does not give one. A model of no spectrum
 * answers EXOFLOW_UNAVAILABLE. Since 0.1.
 */
exoflow_status exoflow_model_bins(const exoflow_model *model,
                                  double *bins,
                                  int64_t bins_len);

/**
 * Gives what a user should know of the model, such as where its prior reaches beyond its opacity
 * tables, as text with one warning a line. It is empty if there is none. Since 0.1.
 */
exoflow_status exoflow_model_warnings(const exoflow_model *model,
                                      char *buffer,
                                      int64_t buffer_len,
                                      int64_t *out_len);

/**
 * Evaluates `theta[n][parameters]` into `y[n][observables]`, for any n. Input that is not finite
 * is an error. An unphysical point gives a row of NaN and EXOFLOW_OK, and
 * exoflow_model_rejection says why. The arrays must not overlap. Since 0.1.
 */
exoflow_status exoflow_model_evaluate(const exoflow_model *model,
                                      const double *theta,
                                      int64_t theta_len,
                                      double *y,
                                      int64_t y_len);

/**
 * As exoflow_model_evaluate, and also fills `derived[n][derived columns]`. Since 0.1.
 */
exoflow_status exoflow_model_evaluate_derived(const exoflow_model *model,
                                              const double *theta,
                                              int64_t theta_len,
                                              double *y,
                                              int64_t y_len,
                                              double *derived,
                                              int64_t derived_len);

/**
 * Gives the reason why the one point `theta[parameters]` is unphysical, as text. It is empty if
 * the point is fine. Since 0.1.
 */
exoflow_status exoflow_model_rejection(const exoflow_model *model,
                                       const double *theta,
                                       int64_t theta_len,
                                       char *buffer,
                                       int64_t buffer_len,
                                       int64_t *out_len);

/**
 * Gives the number of levels to allocate for exoflow_model_profile. For an atmosphere it is its
 * `layers`, and no other will do. For an interior it is 100, as a suggestion. Since 0.1.
 */
exoflow_status exoflow_model_profile_levels(const exoflow_model *model, int64_t *out_levels);

/**
 * Fills `profile[levels][profile columns]` for the one point `theta[parameters]`. An unphysical
 * point is an error. An interior gives as many levels as fit, from 6 to 100000, always by the
 * accurate solver. They run from the centre out, and each layer has one on both of its boundaries.
 * The column `layer` is 0 in the core, 1 in the mantle and 2 in water. An atmosphere gives one
 * row for each of its `layers`, from the bottom up: see exoflow_model_profile_levels. Since 0.1.
 */
exoflow_status exoflow_model_profile(const exoflow_model *model,
                                     const double *theta,
                                     int64_t theta_len,
                                     double *profile,
                                     int64_t profile_len);

/**
 * Fills `theta[n][parameters]` with draws from the model's own prior. Since 0.1.
 */
exoflow_status exoflow_model_sample_prior(const exoflow_model *model,
                                          int64_t seed,
                                          double *theta,
                                          int64_t theta_len);

/**
 * Makes a second handle to the same model, to be freed on its own. No data is copied. Since 0.1.
 */
exoflow_status exoflow_model_copy(const exoflow_model *model,
                                  exoflow_model **out_model);

/**
 * Frees a model. Since 0.1.
 */
void exoflow_model_free(exoflow_model *model);

/**
 * The vector-Jacobian product. For each point of `theta[n][parameters]`, fills `y[n][observables]`
 * as exoflow_model_evaluate does, and `gradient[n][parameters]` with the exact gradient of the sum
 * of y times that point's `cotangent[n][observables]`. The rows of an unphysical point are NaN. A
 * model without derivatives answers EXOFLOW_UNAVAILABLE. The outputs must not overlap another
 * array. Since 0.1.
 */
exoflow_status exoflow_model_vjp(const exoflow_model *model,
                                 const double *theta,
                                 int64_t theta_len,
                                 const double *cotangent,
                                 int64_t cotangent_len,
                                 double *y,
                                 int64_t y_len,
                                 double *gradient,
                                 int64_t gradient_len);

/**
 * As exoflow_model_vjp, but fills `jacobian[n][observables][parameters]` with every derivative.
 * Since 0.1.
 */
exoflow_status exoflow_model_jacobian(const exoflow_model *model,
                                      const double *theta,
                                      int64_t theta_len,
                                      double *y,
                                      int64_t y_len,
                                      double *jacobian,
                                      int64_t jacobian_len);

/**
 * Makes a prior that is flat from `lower[dim]` to `upper[dim]`. Since 0.1.
 */
exoflow_status exoflow_prior_uniform(const double *lower,
                                     const double *upper,
                                     int64_t dim,
                                     exoflow_prior **out_prior);

/**
 * Makes a prior that is flat in the logarithm of each parameter. `lower[dim]` and `upper[dim]` are
 * positive: they, the model and the posterior have the parameter itself, not its logarithm.
 * Since 0.1.
 */
exoflow_status exoflow_prior_log_uniform(const double *lower,
                                         const double *upper,
                                         int64_t dim,
                                         exoflow_prior **out_prior);

/**
 * Makes independent Gaussians, with `mean[dim]` and the standard deviations `sd[dim]`. Since 0.1.
 */
exoflow_status exoflow_prior_gaussian(const double *mean,
                                      const double *sd,
                                      int64_t dim,
                                      exoflow_prior **out_prior);

/**
 * As exoflow_prior_gaussian, cut at `lower[dim]` and `upper[dim]` and normalised again. A bound
 * may be infinite, and an interval may lie up to 10000 sd from its mean. Since 0.1.
 */
exoflow_status exoflow_prior_truncated_gaussian(const double *mean,
                                                const double *sd,
                                                const double *lower,
                                                const double *upper,
                                                int64_t dim,
                                                exoflow_prior **out_prior);

/**
 * Makes a Gaussian with `mean[dim]` and the symmetric, positive definite `covariance[dim][dim]`.
 * Since 0.1.
 */
exoflow_status exoflow_prior_correlated_gaussian(const double *mean,
                                                 int64_t dim,
                                                 const double *covariance,
                                                 int64_t covariance_len,
                                                 exoflow_prior **out_prior);

/**
 * Gives a model's own prior: the interior's, or the ranges of an atmosphere's
 * `[model.parameters]`. EXOFLOW_UNAVAILABLE if it has no free parameter. Since 0.1.
 */
exoflow_status exoflow_prior_of_model(const exoflow_model *model,
                                      exoflow_prior **out_prior);

/**
 * Makes a prior from the host's own map of the unit cube. `user_data` may be null. It and
 * `transform` must stay valid while this prior, or anything made from it, is in use. Threads that
 * share the prior may call `transform` at once. No weight file can hold such a prior. Since 0.1.
 */
exoflow_status exoflow_prior_from_transform(exoflow_prior_callback transform,
                                            void *user_data,
                                            int64_t dim,
                                            exoflow_prior **out_prior);

/**
 * Makes the product of two independent priors: the parameters of `prior`, and then those of
 * `next`. Both may be freed afterwards. Since 0.1.
 */
exoflow_status exoflow_prior_join(const exoflow_prior *prior,
                                  const exoflow_prior *next,
                                  exoflow_prior **out_prior);

/**
 * Gives the number of parameters. Since 0.1.
 */
exoflow_status exoflow_prior_count(const exoflow_prior *prior, int64_t *out_count);

/**
 * Fills `bounds[parameters][2]` with the least and greatest value of each parameter. They are
 * infinite where there is none, and for a host's transform. Since 0.1.
 */
exoflow_status exoflow_prior_bounds(const exoflow_prior *prior,
                                    double *bounds,
                                    int64_t bounds_len);

/**
 * Fills `theta[n][parameters]` with draws from the prior, for any n. Since 0.1.
 */
exoflow_status exoflow_prior_sample(const exoflow_prior *prior,
                                    int64_t seed,
                                    double *theta,
                                    int64_t theta_len);

/**
 * Makes a second handle to the same prior, to be freed on its own. No data is copied. Since 0.1.
 */
exoflow_status exoflow_prior_copy(const exoflow_prior *prior,
                                  exoflow_prior **out_prior);

/**
 * Frees a prior. Since 0.1.
 */
void exoflow_prior_free(exoflow_prior *prior);

/**
 * Makes an observation `y[len]` with independent errors `sigma[len]`. Since 0.1.
 */
exoflow_status exoflow_observation_new(const double *y,
                                       const double *sigma,
                                       int64_t len,
                                       exoflow_observation **out_observation);

/**
 * Makes an observation with asymmetric errors, both positive: y - sigma_minus and y + sigma_plus
 * are each one sigma from y. The likelihood is the continuous, normalised split normal. Each
 * array has `len` elements. Since 0.1.
 */
exoflow_status exoflow_observation_asymmetric(const double *y,
                                              const double *sigma_minus,
                                              const double *sigma_plus,
                                              int64_t len,
                                              exoflow_observation **out_observation);

/**
 * Makes an observation `y[y_len]` with the symmetric, positive definite
 * `covariance[y_len][y_len]`. The row and column of an infinite variance are ignored. Since 0.1.
 */
exoflow_status exoflow_observation_correlated(const double *y,
                                              int64_t y_len,
                                              const double *covariance,
                                              int64_t covariance_len,
                                              exoflow_observation **out_observation);

/**
 * Reads the config's data, in the order of the observables of a model from the same config: the
 * depths, as fractions, in the files of its `[[spectrum]]` tables, or else its
 * `[observation.measured]`. `observation.error_inflation` acts as
 * exoflow_observation_with_inflation does. Since 0.1.
 */
exoflow_status exoflow_observation_load(const exoflow_config *config,
                                        exoflow_observation **out_observation);

/**
 * Makes the same observation with an unknown factor on all of its error bars. The factor's prior is
 * log-uniform from `lower` to `upper`, within 1e-6 to 1e6. It is integrated out of the likelihood,
 * so it is no parameter: a retrieval's posterior has it as the column `error_inflation`.
 * exoflow_flow_posterior refuses such an observation. Since 0.1.
 */
exoflow_status exoflow_observation_with_inflation(const exoflow_observation *observation,
                                                  double lower,
                                                  double upper,
                                                  exoflow_observation **out_observation);

/**
 * Fills `values[observables][3]` with each measured value, its error below and its error above.
 * One that was not observed is NaN, with errors of +infinity. Since 0.1.
 */
exoflow_status exoflow_observation_values(const exoflow_observation *observation,
                                          double *values,
                                          int64_t values_len);

/**
 * Gives the number of values in the observation, observed or not. Since 0.1.
 */
exoflow_status exoflow_observation_count(const exoflow_observation *observation,
                                         int64_t *out_count);

/**
 * Fills `ln_likelihood[n]` with the normalised log likelihood of each prediction in
 * `y[n][observables]`. A row with a NaN gives -infinity. Since 0.1.
 */
exoflow_status exoflow_observation_ln_likelihood(const exoflow_observation *observation,
                                                 const double *y,
                                                 int64_t y_len,
                                                 double *ln_likelihood,
                                                 int64_t ln_likelihood_len);

/**
 * Fills `gradient[n][observables]` with d ln L / d y for each prediction in `y[n][observables]`.
 * As the cotangent of a vector-Jacobian product, it gives the gradient of ln L by the parameters.
 * It is 0 for what was not observed, and NaN throughout a row with a NaN. Since 0.1.
 */
exoflow_status exoflow_observation_ln_likelihood_gradient(const exoflow_observation *observation,
                                                          const double *y,
                                                          int64_t y_len,
                                                          double *gradient,
                                                          int64_t gradient_len);

/**
 * Makes a second handle to the same observation, to be freed on its own. No data is copied.
 * Since 0.1.
 */
exoflow_status exoflow_observation_copy(const exoflow_observation *observation,
                                        exoflow_observation **out_observation);

/**
 * Frees an observation. Since 0.1.
 */
void exoflow_observation_free(exoflow_observation *observation);

/**
 * Gives the number of draws and of columns. Since 0.1.
 */
exoflow_status exoflow_posterior_shape(const exoflow_posterior *posterior,
                                       int64_t *out_draws,
                                       int64_t *out_columns);

/**
 * Gives the number of columns in a group: EXOFLOW_COLUMNS, which is all of them,
 * EXOFLOW_PARAMETERS or EXOFLOW_DERIVED. Since 0.1.
 */
exoflow_status exoflow_posterior_count(const exoflow_posterior *posterior,
                                       int32_t group,
                                       int64_t *out_count);

/**
 * Finds the column with this name. Since 0.1.
 */
exoflow_status exoflow_posterior_column(const exoflow_posterior *posterior,
                                        const char *name,
                                        int64_t *out_column);

/**
 * Gives the name of a group's column, as text. Since 0.1.
 */
exoflow_status exoflow_posterior_name(const exoflow_posterior *posterior,
                                      int32_t group,
                                      int64_t index,
                                      char *buffer,
                                      int64_t buffer_len,
                                      int64_t *out_len);

/**
 * Gives the unit of a group's column, as text. It is empty for a pure number. Since 0.1.
 */
exoflow_status exoflow_posterior_unit(const exoflow_posterior *posterior,
                                      int32_t group,
                                      int64_t index,
                                      char *buffer,
                                      int64_t buffer_len,
                                      int64_t *out_len);

/**
 * Writes the weighted quantiles of one column at `levels[len]`, each from 0 to 1, to
 * `values[len]`. Since 0.1.
 */
exoflow_status exoflow_posterior_quantiles(const exoflow_posterior *posterior,
                                           int64_t column,
                                           const double *levels,
                                           int64_t len,
                                           double *values);

/**
 * Gives the weighted mean and standard deviation of one column. Since 0.1.
 */
exoflow_status exoflow_posterior_moments(const exoflow_posterior *posterior,
                                         int64_t column,
                                         double *out_mean,
                                         double *out_sd);

/**
 * Copies all draws to `samples[draws][columns]`. They mean nothing without their weights; for
 * equally weighted draws, use exoflow_posterior_resample. Since 0.1.
 */
exoflow_status exoflow_posterior_samples(const exoflow_posterior *posterior,
                                         double *samples,
                                         int64_t samples_len);

/**
 * Copies the weights, which add up to 1, to `weights[draws]`. Since 0.1.
 */
exoflow_status exoflow_posterior_weights(const exoflow_posterior *posterior,
                                         double *weights,
                                         int64_t weights_len);

/**
 * Copies each draw's ln(L x prior density) to `values[draws]`. That is ln L itself on the unit
 * cube, and behind a host's transform. EXOFLOW_UNAVAILABLE if no model weighed the draws, or
 * release 0.1 saved them. Since 0.3.
 */
exoflow_status exoflow_posterior_ln_posteriors(const exoflow_posterior *posterior,
                                               double *values,
                                               int64_t values_len);

/**
 * Fills `draws[n][columns]` with equally weighted draws in random order, for any n. Some repeat,
 * and more so as n passes the ESS. Since 0.1.
 */
exoflow_status exoflow_posterior_resample(const exoflow_posterior *posterior,
                                          int64_t seed,
                                          double *draws,
                                          int64_t draws_len);

/**
 * Gives ln Z, the log of the prior's mean of the normalised likelihood, and its standard error.
 * EXOFLOW_UNAVAILABLE if the posterior was drawn with neither a model nor p(y), by Eq. 31 or by
 * Metropolis, or if its retrieval ended too early. Since 0.1.
 */
exoflow_status exoflow_posterior_evidence(const exoflow_posterior *posterior,
                                          double *out_ln_z,
                                          double *out_error);

/**
 * Gives the ELBO, the mean log weight of the flow's own draws, and its standard error. It is a
 * lower bound on ln Z that measures the flow: compare models by ln Z. It is -infinity if the
 * model rejected one of those draws. EXOFLOW_UNAVAILABLE if the posterior was drawn without a
 * model, from a flow that was trained on exact observables, or by a retrieval that is not
 * variational or ended too early. Since 0.1.
 */
exoflow_status exoflow_posterior_elbo(const exoflow_posterior *posterior,
                                      double *out_elbo,
                                      double *out_error);

/**
 * Gives the effective sample size, 1 / sum of squared weights. Where the draws are not
 * independent it is less: from Metropolis, the steps over the longest autocorrelation time.
 * Since 0.1.
 */
exoflow_status exoflow_posterior_ess(const exoflow_posterior *posterior, double *out_ess);

/**
 * Gives the number of points that the model evaluated. Since 0.1.
 */
exoflow_status exoflow_posterior_model_calls(const exoflow_posterior *posterior,
                                             int64_t *out_calls);

/**
 * Gives the verdict: EXOFLOW_TRUSTED (0), or a reason for doubt. Since 0.1.
 */
exoflow_status exoflow_posterior_verdict(const exoflow_posterior *posterior,
                                         int32_t *out_verdict);

/**
 * Gives the verdict with its reason and any remedy, as one line of text. Since 0.1.
 */
exoflow_status exoflow_posterior_explanation(const exoflow_posterior *posterior,
                                             char *buffer,
                                             int64_t buffer_len,
                                             int64_t *out_len);

/**
 * Gives a table of each column's quantiles, with ln Z, the ELBO, the ESS and the verdict, as
 * lines of text for people to read. Its layout may change. Since 0.1.
 */
exoflow_status exoflow_posterior_report(const exoflow_posterior *posterior,
                                        char *buffer,
                                        int64_t buffer_len,
                                        int64_t *out_len);

/**
 * Compares the models of two posteriors. Gives the natural log of the Bayes factor, which is the
 * ln Z of `posterior` less that of `other`, and its standard error. `out_verdict` is
 * EXOFLOW_TRUSTED, or the first verdict that doubts its ln Z; EXOFLOW_MISFIT is no such doubt.
 * Posteriors that are known to be of different measured values are refused. Since 0.1.
 */
exoflow_status exoflow_posterior_bayes_factor(const exoflow_posterior *posterior,
                                              const exoflow_posterior *other,
                                              double *out_ln_factor,
                                              double *out_error,
                                              int32_t *out_verdict);

/**
 * As exoflow_posterior_bayes_factor, but gives one line of text: the factor, the posterior odds,
 * their strength on Jeffreys' scale, and any doubt. `prior_odds` is how much likelier the model of
 * `posterior` was beforehand: 1 for no preference. Since 0.1.
 */
exoflow_status exoflow_posterior_comparison(const exoflow_posterior *posterior,
                                            const exoflow_posterior *other,
                                            double prior_odds,
                                            char *buffer,
                                            int64_t buffer_len,
                                            int64_t *out_len);

/**
 * Writes all of a posterior to a file. The file at `path` is replaced whole, or left as it was.
 * Since 0.1.
 */
exoflow_status exoflow_posterior_save(const exoflow_posterior *posterior, const char *path);

/**
 * Reads a file that exoflow_posterior_save wrote. A damaged one is EXOFLOW_INVALID_FILE. Since 0.1.
 */
exoflow_status exoflow_posterior_load(const char *path, exoflow_posterior **out_posterior);

/**
 * Makes a second handle to the same posterior, to be freed on its own. No data is copied.
 * Since 0.1.
 */
exoflow_status exoflow_posterior_copy(const exoflow_posterior *posterior,
                                      exoflow_posterior **out_posterior);

/**
 * Frees a posterior. Since 0.1.
 */
void exoflow_posterior_free(exoflow_posterior *posterior);

/**
 * Writes every draw as CSV: a column "weight", and then the posterior's, with all of their digits.
 * The file at `path` is replaced whole, or left as it was. Since 0.2.
 */
exoflow_status exoflow_posterior_write_csv(const exoflow_posterior *posterior,
                                           const char *path);

/**
 * Writes `count` equally weighted draws as CSV, from 1 to 100000000. They are those that
 * exoflow_posterior_resample gives for `seed`. The file at `path` is replaced whole, or left as it
 * was. Since 0.2.
 */
exoflow_status exoflow_posterior_write_draws(const exoflow_posterior *posterior,
                                             const char *path,
                                             int64_t count,
                                             int64_t seed);

/**
 * Writes what GetDist's loadMCSamples(root) reads: `root` with ".1.txt", ".paramnames", ".ranges"
 * and ".properties.ini". None is replaced before all are written. A derived column with a NaN or
 * an infinity is left out. A folder with another chain of this root is refused. Since 0.2.
 */
exoflow_status exoflow_posterior_write_getdist(const exoflow_posterior *posterior,
                                               const char *root);

/**
 * Writes what MultiNest's readers parse: `root` with ".txt", "post_equal_weights.dat", "stats.dat",
 * "summary.txt" and, in the layout of modes, "post_separate.dat", which any other layout removes.
 * None is replaced before all are written. Their ln L is that of exoflow_posterior_ln_posteriors,
 * and a missing ln Z is NaN. `config` gives `[multinest]` and retrieval.periodic, and may be null.
 * Since 0.3.
 */
exoflow_status exoflow_posterior_write_multinest(const exoflow_posterior *posterior,
                                                 const char *root,
                                                 const exoflow_config *config);

/**
 * Writes each column's mean and quantiles, the diagnostics, and the version, seed and config, as
 * JSON. The file at `path` is replaced whole, or left as it was. Since 0.2.
 */
exoflow_status exoflow_posterior_write_summary(const exoflow_posterior *posterior,
                                               const char *path);

/**
 * Gives the release of exoflow that made a posterior, as text such as "0.2.0".
 * EXOFLOW_UNAVAILABLE if release 0.1 saved it. Since 0.2.
 */
exoflow_status exoflow_posterior_library_version(const exoflow_posterior *posterior,
                                                 char *buffer,
                                                 int64_t buffer_len,
                                                 int64_t *out_len);

/**
 * Gives the retrieval.seed that made a posterior. EXOFLOW_UNAVAILABLE if release 0.1 saved it.
 * Since 0.2.
 */
exoflow_status exoflow_posterior_seed(const exoflow_posterior *posterior, int64_t *out_seed);

/**
 * Gives the config that made a posterior, as TOML text for exoflow_config_new: the keys that were
 * set, with the limits of any exoflow_retrieval_extend, and without `threads`, which changes no
 * result. EXOFLOW_UNAVAILABLE if release 0.1 saved it, or a Rust program recorded none. Since 0.2.
 */
exoflow_status exoflow_posterior_config(const exoflow_posterior *posterior,
                                        char *buffer,
                                        int64_t buffer_len,
                                        int64_t *out_len);

/**
 * Gives one column's MAP estimate: the peak of a Gaussian kernel estimate with Silverman's
 * bandwidth, on 1,024 points over the range of the draws. Since 0.1.
 */
exoflow_status exoflow_posterior_mode(const exoflow_posterior *posterior,
                                      int64_t column,
                                      double *out_mode);

/**
 * Gives the width of one column's central 68 % interval. Since 0.1.
 */
exoflow_status exoflow_posterior_width_68(const exoflow_posterior *posterior,
                                          int64_t column,
                                          double *out_width);

/**
 * Gives the share of one column's weight that lies below `truth`. Over simulations from the prior,
 * the ranks of a right posterior are uniform: see exoflow_calibration_error. Since 0.1.
 */
exoflow_status exoflow_posterior_rank(const exoflow_posterior *posterior,
                                      int64_t column,
                                      double truth,
                                      double *out_rank);

/**
 * Gives the Hellinger distance between a column and one of another posterior, in Doane's bins: 0
 * for the same distribution, and 1 for disjoint ones. Since 0.1.
 */
exoflow_status exoflow_posterior_hellinger(const exoflow_posterior *posterior,
                                           int64_t column,
                                           const exoflow_posterior *other,
                                           int64_t other_column,
                                           double *out_distance);

/**
 * As exoflow_posterior_hellinger, against another sampler's equally weighted `draws[len]`.
 * Since 0.1.
 */
exoflow_status exoflow_posterior_hellinger_to_draws(const exoflow_posterior *posterior,
                                                    int64_t column,
                                                    const double *draws,
                                                    int64_t len,
                                                    double *out_distance);

/**
 * Finds the intervals that hold the share `level` of a column's weight at the highest density.
 * It writes as many as fit to `intervals[n][2]`, in rising order, and gives the number that there
 * are, which is at most 512. Since 0.1.
 */
exoflow_status exoflow_posterior_highest_density(const exoflow_posterior *posterior,
                                                 int64_t column,
                                                 double level,
                                                 double *intervals,
                                                 int64_t intervals_len,
                                                 int64_t *out_count);

/**
 * Maps the highest-density regions of two columns, for a contour plot. Each column has `side`
 * even points, from 2 to 1,024, and `bounds[2][2]` gets its first and last. `levels[side][side]`
 * gets the weight at all denser points, with `column` as the first index. So the 68 % region is
 * where it is below 0.68. Since 0.1.
 */
exoflow_status exoflow_posterior_region_map(const exoflow_posterior *posterior,
                                            int64_t column,
                                            int64_t other_column,
                                            int64_t side,
                                            double *bounds,
                                            int64_t bounds_len,
                                            double *levels,
                                            int64_t levels_len);

/**
 * Gives the number of Markov chains, and the steps that each took after its burn-in.
 * EXOFLOW_UNAVAILABLE unless the posterior came from Metropolis. Since 0.2.
 */
exoflow_status exoflow_posterior_chains(const exoflow_posterior *posterior,
                                        int64_t *out_count,
                                        int64_t *out_steps);

/**
 * Gives a column's autocorrelation time, in steps, and its split R-hat, which is near 1 if the
 * chains have mixed. EXOFLOW_UNAVAILABLE unless the posterior came from Metropolis. Since 0.1.
 */
exoflow_status exoflow_posterior_mixing(const exoflow_posterior *posterior,
                                        int64_t column,
                                        double *out_time,
                                        double *out_r_hat);

/**
 * Fills `values[len]` with a column's autocorrelation at lags of 0, 1, 2 and more steps, for any
 * len up to the steps of exoflow_posterior_chains. EXOFLOW_UNAVAILABLE unless the posterior came
 * from Metropolis. Since 0.1.
 */
exoflow_status exoflow_posterior_autocorrelation(const exoflow_posterior *posterior,
                                                 int64_t column,
                                                 double *values,
                                                 int64_t len);

/**
 * Loads a network that comes with the library. There is one, "interior". Since 0.1.
 */
exoflow_status exoflow_flow_builtin(const char *name, exoflow_flow **out_flow);

/**
 * Loads a weight file. Since 0.1.
 */
exoflow_status exoflow_flow_load(const char *path, exoflow_flow **out_flow);

/**
 * Loads the contents of a weight file from memory, as after one rank has read and broadcast it.
 * The bytes are copied. Since 0.1.
 */
exoflow_status exoflow_flow_from_bytes(const void *bytes,
                                       int64_t bytes_len,
                                       exoflow_flow **out_flow);

/**
 * Imports a flow that FrEIA or zuko trained, from a .pt or safetensors file. Reading executes
 * nothing. A file that export_flow wrote needs no settings, and is checked against the rows in it.
 * For a bare state_dict, `[import]` in `config` states what the weights do not record, and the
 * error shows any lines that are missing. `config` may be null. Since 0.1.
 */
exoflow_status exoflow_flow_import(const char *path,
                                   const exoflow_config *config,
                                   exoflow_flow **out_flow);

/**
 * Writes a weight file. A file at `path` is replaced whole, or not at all. Since 0.1.
 */
exoflow_status exoflow_flow_save(const exoflow_flow *flow, const char *path);

/**
 * Gives the number of columns in a group: EXOFLOW_PARAMETERS, EXOFLOW_OBSERVABLES or
 * EXOFLOW_CONDITIONS. Since 0.1.
 */
exoflow_status exoflow_flow_count(const exoflow_flow *flow,
                                  int32_t group,
                                  int64_t *out_count);

/**
 * Gives the name of a group's column, as text. Since 0.1.
 */
exoflow_status exoflow_flow_name(const exoflow_flow *flow,
                                 int32_t group,
                                 int64_t index,
                                 char *buffer,
                                 int64_t buffer_len,
                                 int64_t *out_len);

/**
 * Gives the unit of a group's column, as text. It is empty for a pure number. Since 0.1.
 */
exoflow_status exoflow_flow_unit(const exoflow_flow *flow,
                                 int32_t group,
                                 int64_t index,
                                 char *buffer,
                                 int64_t buffer_len,
                                 int64_t *out_len);

/**
 * Gives the training range of a column of EXOFLOW_PARAMETERS or EXOFLOW_OBSERVABLES. Since 0.1.
 */
exoflow_status exoflow_flow_range(const exoflow_flow *flow,
                                  int32_t group,
                                  int64_t index,
                                  double *out_lower,
                                  double *out_upper);

/**
 * Gives all that the weight file says of the flow, as JSON text: its prior, its noise, the model
 * settings that it was trained for, and how it was trained. Since 0.1.
 */
exoflow_status exoflow_flow_description(const exoflow_flow *flow,
                                        char *buffer,
                                        int64_t buffer_len,
                                        int64_t *out_len);

/**
 * Draws the posterior of an observation.
 *
 * With a model, the draws are corrected by importance sampling, and carry ln Z, the ELBO and the
 * derived columns. With a null model they are the network's own, are marked as unverified, and
 * need independent, symmetric errors. A doubtful result is not an error: read its verdict.
 *
 * A flow that was trained on exact observables takes errors of any kind, and needs their density
 * p(y): see exoflow_flow_train_predictive. It then gives ln Z even with a null model, and no ELBO.
 *
 * `config` gives `[retrieval]` and `threads`, and may be null. Since 0.1.
 */
exoflow_status exoflow_flow_posterior(const exoflow_flow *flow,
                                      const exoflow_observation *observation,
                                      const exoflow_model *model,
                                      const exoflow_config *config,
                                      exoflow_posterior **out_posterior);

/**
 * Fills `theta[n][parameters]` with the network's own draws, for any n. Nothing checks them or
 * their condition's range; exoflow_flow_posterior does. `config` gives `device` and `threads`, and
 * may be null. Since 0.1.
 */
exoflow_status exoflow_flow_sample(const exoflow_flow *flow,
                                   const exoflow_config *config,
                                   const double *condition,
                                   int64_t condition_len,
                                   int64_t seed,
                                   double *theta,
                                   int64_t theta_len);

/**
 * Fills `lower[dim]` and `upper[dim]` with a box around the flow's draws, as a narrower prior for
 * another sampler or for exoflow_prior_uniform. Each side holds the central 99.8 % of the draws,
 * is widened at both ends by `margin` times its width, and is cut to the flow's prior. A margin of
 * 0.5 allows for a flow that is too narrow, and none for a mode that it lacks. `condition` is one
 * condition, which is empty for the flow of a variational retrieval. `config` gives `device` and
 * `threads`, and may be null. Since 0.1.
 */
exoflow_status exoflow_flow_bounds(const exoflow_flow *flow,
                                   const exoflow_config *config,
                                   const double *condition,
                                   int64_t condition_len,
                                   double margin,
                                   double *lower,
                                   double *upper,
                                   int64_t dim);

/**
 * Fills `ln_density[n]` with the log density of each point in `theta[n][parameters]`. It is
 * -infinity outside the prior. `config` gives `device` and `threads`, and may be null. Since 0.1.
 */
exoflow_status exoflow_flow_ln_density(const exoflow_flow *flow,
                                       const exoflow_config *config,
                                       const double *condition,
                                       int64_t condition_len,
                                       const double *theta,
                                       int64_t theta_len,
                                       double *ln_density,
                                       int64_t ln_density_len);

/**
 * Maps `theta[n][parameters]` to the latent `z[n][parameters]`, and fills `ln_det[n]` with
 * ln |det dz/dtheta|. A point outside the prior gives a row of NaN and -infinity. `config` gives
 * `device` and `threads`, and may be null. Since 0.1.
 */
exoflow_status exoflow_flow_forward(const exoflow_flow *flow,
                                    const exoflow_config *config,
                                    const double *condition,
                                    int64_t condition_len,
                                    const double *theta,
                                    int64_t theta_len,
                                    double *z,
                                    int64_t z_len,
                                    double *ln_det,
                                    int64_t ln_det_len);

/**
 * Maps the latent `z[n][parameters]` to `theta[n][parameters]`, and fills `ln_det[n]` with
 * ln |det dtheta/dz|. `config` gives `device` and `threads`, and may be null. Since 0.1.
 */
exoflow_status exoflow_flow_inverse(const exoflow_flow *flow,
                                    const exoflow_config *config,
                                    const double *condition,
                                    int64_t condition_len,
                                    const double *z,
                                    int64_t z_len,
                                    double *theta,
                                    int64_t theta_len,
                                    double *ln_det,
                                    int64_t ln_det_len);

/**
 * Makes a second handle to the same flow, to be freed on its own. No data is copied. Since 0.1.
 */
exoflow_status exoflow_flow_copy(const exoflow_flow *flow, exoflow_flow **out_flow);

/**
 * Frees a flow. Since 0.1.
 */
void exoflow_flow_free(exoflow_flow *flow);

/**
 * Simulates part `shard`, from 0, of the `shards` equal parts of a training set, and writes it to
 * `path` atomically. The set is `training.simulations` points of the model's prior. It depends on
 * `training.seed`, and not on the number of parts or `threads`. `config`, `progress` and
 * `user_data` may be null. Since 0.2.
 */
exoflow_status exoflow_model_simulate(const exoflow_model *model,
                                      const exoflow_config *config,
                                      int64_t shard,
                                      int64_t shards,
                                      const char *path,
                                      exoflow_training_callback progress,
                                      void *user_data);

/**
 * As exoflow_model_simulate, for a host's model over any prior. It is called as in
 * exoflow_retrieval_run_callback, for EXOFLOW_VALUES only, and with room for `observables` and
 * `derived` values. The latter are dropped. `[training]` names the columns. Both callbacks get
 * `user_data`. Since 0.2.
 */
exoflow_status exoflow_prior_simulate(const exoflow_prior *prior,
                                      exoflow_model_callback model,
                                      int64_t observables,
                                      int64_t derived,
                                      const exoflow_config *config,
                                      int64_t shard,
                                      int64_t shards,
                                      const char *path,
                                      exoflow_training_callback progress,
                                      void *user_data);

/**
 * Trains a flow on the files of `training.tables`: shards, text, NumPy or HDF5. They need not fit
 * in memory. `config` also gives `[network]` and `threads`. `progress` and `user_data` may be null.
 * Since 0.2.
 */
exoflow_status exoflow_flow_train_on_tables(const exoflow_config *config,
                                            exoflow_training_callback progress,
                                            void *user_data,
                                            exoflow_flow **out_flow);

/**
 * As exoflow_flow_train_predictive, on the files of `training.tables`. Since 0.2.
 */
exoflow_status exoflow_flow_train_predictive_on_tables(const exoflow_config *config,
                                                       exoflow_training_callback progress,
                                                       void *user_data,
                                                       exoflow_flow **out_flow);

/**
 * Trains a flow on the set that exoflow_prior_simulate would write, and keeps none of it. So for a
 * slow model, write shards instead. `config`, `progress` and `user_data` may be null. Since 0.2.
 */
exoflow_status exoflow_flow_train_on_callback(const exoflow_prior *prior,
                                              exoflow_model_callback model,
                                              int64_t observables,
                                              int64_t derived,
                                              const exoflow_config *config,
                                              exoflow_training_callback progress,
                                              void *user_data,
                                              exoflow_flow **out_flow);

/**
 * Turns exact `y[n][observables]` into `condition[n][conditions]`, with error bars and noise drawn
 * as in the flow's training: held-out rows for exoflow_flow_calibrate. For a flow of exact
 * observables it copies them. Since 0.2.
 */
exoflow_status exoflow_flow_measure(const exoflow_flow *flow,
                                    const double *y,
                                    int64_t y_len,
                                    int64_t seed,
                                    double *condition,
                                    int64_t condition_len);

/**
 * Trains a flow on `theta[count][parameters]`, conditioned on `y[count][observables]`: as it is,
 * unless `[training]` asks for noise. A `y_len` of 0 gives a flow with no condition. `config`
 * gives `[network]`, `[training]` and `threads`. `config`, `progress` and `user_data` may be null.
 * Since 0.1.
 */
exoflow_status exoflow_flow_train(const exoflow_config *config,
                                  const double *theta,
                                  int64_t theta_len,
                                  const double *y,
                                  int64_t y_len,
                                  int64_t count,
                                  exoflow_epoch_callback progress,
                                  void *user_data,
                                  exoflow_flow **out_flow);

/**
 * Simulates a model over its prior, and trains a flow on noisy measurements of the results, for
 * exoflow_flow_posterior, or on the results themselves if `training.conditions` is "exact".
 * `config` gives `[network]`, `[training]` and `threads`. `config`, `progress` and `user_data` may
 * be null. Since 0.1.
 */
exoflow_status exoflow_flow_train_on_model(const exoflow_model *model,
                                           const exoflow_config *config,
                                           exoflow_epoch_callback progress,
                                           void *user_data,
                                           exoflow_flow **out_flow);

/**
 * Fits p(y), the density of the observables under the prior, to the `y[count][observables]` of a
 * training table. A flow that was trained on that table needs it for a noisy observation: save it
 * and name its file in `retrieval.predictive`, or see exoflow_flow_posterior_with_predictive.
 * `config` gives `[network]`, `[training]` and `threads`, and may be the one that trained that
 * flow. `config`, `progress` and `user_data` may be null. Since 0.1.
 */
exoflow_status exoflow_flow_train_predictive(const exoflow_config *config,
                                             const double *y,
                                             int64_t y_len,
                                             int64_t count,
                                             exoflow_epoch_callback progress,
                                             void *user_data,
                                             exoflow_flow **out_flow);

/**
 * As exoflow_flow_train_predictive, on `training.simulations` points of a model's prior, less
 * those that it rejects. Since 0.1.
 */
exoflow_status exoflow_flow_train_predictive_on_model(const exoflow_model *model,
                                                      const exoflow_config *config,
                                                      exoflow_epoch_callback progress,
                                                      void *user_data,
                                                      exoflow_flow **out_flow);

/**
 * As exoflow_flow_posterior for a flow that was trained on exact observables, with its p(y) given
 * as `predictive` and not as a file. `model` and `config` may be null. Since 0.1.
 */
exoflow_status exoflow_flow_posterior_with_predictive(const exoflow_flow *flow,
                                                      const exoflow_flow *predictive,
                                                      const exoflow_observation *observation,
                                                      const exoflow_model *model,
                                                      const exoflow_config *config,
                                                      exoflow_posterior **out_posterior);

/**
 * Gives two shares from 0 to 1: of the observables that were drawn from the error bars, those
 * outside the training range; and of the network's draws for the rest, by weight, those outside
 * the prior or that range. EXOFLOW_UNAVAILABLE unless the posterior came from a flow that was
 * trained on exact observables. Since 0.1.
 */
exoflow_status exoflow_posterior_leakage(const exoflow_posterior *posterior,
                                         double *out_observables,
                                         double *out_parameters);

/**
 * Judges a flow on n rows that it was not trained on: `condition[n][conditions]`, or one
 * condition for all, and the true `theta[n][parameters]`. It draws `calibration.draws` points for
 * each row, and keeps none of them. A model adds the recalculation error, at one call for each
 * draw. `config` gives `[calibration]` and `threads`. `model` and `config` may be null. Since 0.1.
 */
exoflow_status exoflow_flow_calibrate(const exoflow_flow *flow,
                                      const exoflow_model *model,
                                      const exoflow_config *config,
                                      const double *condition,
                                      int64_t condition_len,
                                      const double *theta,
                                      int64_t theta_len,
                                      exoflow_calibration **out_calibration);

/**
 * Gives the number of figures that a calibration holds. Since 0.2.
 */
exoflow_status exoflow_calibration_count(const exoflow_calibration *calibration,
                                         int64_t *out_count);

/**
 * Gives the name of one of those figures, as text. Since 0.2.
 */
exoflow_status exoflow_calibration_name(const exoflow_calibration *calibration,
                                        int64_t index,
                                        char *buffer,
                                        int64_t buffer_len,
                                        int64_t *out_len);

/**
 * Gives the shape of the figure with this name. Since 0.1.
 */
exoflow_status exoflow_calibration_shape(const exoflow_calibration *calibration,
                                         const char *figure,
                                         int64_t *out_rows,
                                         int64_t *out_columns);

/**
 * Copies the figure with this name to `values[rows][columns]`. Since 0.1.
 */
exoflow_status exoflow_calibration_values(const exoflow_calibration *calibration,
                                          const char *figure,
                                          double *values,
                                          int64_t values_len);

/**
 * Gives a table of the figures, as lines of text for people to read. Its layout may change.
 * Since 0.1.
 */
exoflow_status exoflow_calibration_report(const exoflow_calibration *calibration,
                                          char *buffer,
                                          int64_t buffer_len,
                                          int64_t *out_len);

/**
 * Makes a second handle to the same calibration, to be freed on its own. No data is copied.
 * Since 0.1.
 */
exoflow_status exoflow_calibration_copy(const exoflow_calibration *calibration,
                                        exoflow_calibration **out_calibration);

/**
 * Frees a calibration. Since 0.1.
 */
void exoflow_calibration_free(exoflow_calibration *calibration);

/**
 * Gives the median calibration error of any engine, as a fraction, from the `ranks[len]` that
 * exoflow_posterior_rank gave for simulations from the prior. Chance alone makes it about
 * 0.29 / sqrt(len). Since 0.1.
 */
exoflow_status exoflow_calibration_error(const double *ranks, int64_t len, double *out_error);

/**
 * Makes a retrieval of at most 1024 parameters. `config` gives `[retrieval]` and `threads`, and
 * may be null. With a null `observation`, since 0.3, the host tells ln L itself: a point's y is
 * that one value, which rejects the point if it is NaN or -infinity, and is an
 * EXOFLOW_NUMERICAL_ERROR if it is +infinity. A checkpoint is not touched here. It is resumed at the
 * first ask or run, if its prior, data, model, model_id, seed and method match. Since 0.1.
 */
exoflow_status exoflow_retrieval_new(const exoflow_prior *prior,
                                     const exoflow_observation *observation,
                                     const exoflow_config *config,
                                     exoflow_retrieval **out_retrieval);

/**
 * Declares that the host's model gives `count` derived values with each point, at most 100000.
 * The posterior carries them after the parameters. Since 0.1.
 */
exoflow_status exoflow_retrieval_set_derived_count(exoflow_retrieval *retrieval,
                                                   int64_t count);

/**
 * Names a column of EXOFLOW_PARAMETERS or EXOFLOW_DERIVED. They are otherwise theta_0, theta_1,
 * ... and derived_0, derived_1, ... `unit` may be null. Since 0.1.
 */
exoflow_status exoflow_retrieval_set_name(exoflow_retrieval *retrieval,
                                          int32_t group,
                                          int64_t index,
                                          const char *name,
                                          const char *unit);

/**
 * Declares that the host can give Jacobians, with d `y[i]` / d `theta[j]` at
 * `slopes[i * observable_stride + j * parameter_stride]`. For C's `k[observables][parameters]`, as
 * exoflow_model_jacobian fills it, the strides are (parameters, 1). For Fortran's k(my, mx), they
 * are (1, my). An approximate Jacobian costs calls, and not correctness. Since 0.1.
 */
exoflow_status exoflow_retrieval_offer_jacobians(exoflow_retrieval *retrieval,
                                                 int64_t observable_stride,
                                                 int64_t parameter_stride);

/**
 * Declares that the host can give `slopes[parameters]`, the gradient of ln L by theta. That is
 * its model's vector-Jacobian product with what exoflow_observation_ln_likelihood_gradient gives
 * for y. A host that offers only Jacobians is never asked for gradients. Since 0.1.
 */
exoflow_status exoflow_retrieval_offer_gradients(exoflow_retrieval *retrieval);

/**
 * Raises retrieval.target_ess and retrieval.max_model_calls; 0 keeps one. The next ask or run
 * goes on, even if the run had finished, and repeats no evaluation. Since 0.1.
 */
exoflow_status exoflow_retrieval_extend(exoflow_retrieval *retrieval,
                                        int64_t target_ess,
                                        int64_t max_model_calls);

/**
 * Gives the number of values that one point has in a group: EXOFLOW_PARAMETERS,
 * EXOFLOW_OBSERVABLES or EXOFLOW_DERIVED. Since 0.1.
 */
exoflow_status exoflow_retrieval_count(const exoflow_retrieval *retrieval,
                                       int32_t group,
                                       int64_t *out_count);

/**
 * Gives the length of one point's `slopes` in a kind of call, with the gaps that its strides
 * leave. It is 0 for EXOFLOW_VALUES, and for a kind that was not offered. Since 0.1.
 */
exoflow_status exoflow_retrieval_slopes_len(const exoflow_retrieval *retrieval,
                                            int32_t kind,
                                            int64_t *out_len);

/**
 * Gives the number of answered calls of one kind, with those from before a restart. Each call is
 * of just one kind, so the three add up to all. Since 0.1.
 */
exoflow_status exoflow_retrieval_calls(const exoflow_retrieval *retrieval,
                                       int32_t kind,
                                       int64_t *out_count);

/**
 * Gives the number of calls whose point was rejected or skipped. Since 0.1.
 */
exoflow_status exoflow_retrieval_rejected(const exoflow_retrieval *retrieval,
                                          int64_t *out_count);

/**
 * Gives the share of the prior that the model does not reject, and its standard error. Only the
 * scalar method estimates it; the others answer EXOFLOW_UNAVAILABLE. Since 0.3.
 */
exoflow_status exoflow_retrieval_accepted_share(const exoflow_retrieval *retrieval,
                                                double *out_share,
                                                double *out_error);

/**
 * Gives the calls, the effective sample size and the least chi squared after the last whole
 * batch. Before the first, they are 0, 0 and +infinity. Without an observation, chi squared is
 * -2 ln L. Since 0.1.
 */
exoflow_status exoflow_retrieval_progress(const exoflow_retrieval *retrieval,
                                          int64_t *out_calls,
                                          double *out_ess,
                                          double *out_chi_squared);

/**
 * Gives a few words on what the engine is doing, as text for people. Since 0.1.
 */
exoflow_status exoflow_retrieval_stage(const exoflow_retrieval *retrieval,
                                       char *buffer,
                                       int64_t buffer_len,
                                       int64_t *out_len);

/**
 * Gives the result so far. Its verdict is EXOFLOW_NOT_CONVERGED if the run has not finished, or
 * has spent its budget. Before the first whole batch, it answers EXOFLOW_UNAVAILABLE. With a
 * fitted error inflation, the last column is error_inflation. Since 0.1.
 */
exoflow_status exoflow_retrieval_posterior(const exoflow_retrieval *retrieval,
                                           exoflow_posterior **out_posterior);

/**
 * Gives the flow that a retrieval with method = "variational" has fitted, to sample, save, or ask
 * for its bounds. It has no condition. Its draws are the approximation, without the weights that
 * correct the posterior. EXOFLOW_UNAVAILABLE for another method, before the fit has ended, and for
 * a prior with a host's transform. Since 0.1.
 */
exoflow_status exoflow_retrieval_flow(const exoflow_retrieval *retrieval,
                                      exoflow_flow **out_flow);

/**
 * Frees a retrieval, and lets go of its checkpoint. Since 0.1.
 */
void exoflow_retrieval_free(exoflow_retrieval *retrieval);

/**
 * Fills `theta[n][parameters]` with as many points as fit, and gives their count. Room for none
 * is an error, and the room never changes the result. EXOFLOW_OK with a count of 0 means that the
 * run has finished or spent its budget. EXOFLOW_PENDING, also with a count of 0, means that
 * replies are owed first. The engine does its work here, between two batches, and a checkpoint
 * that cannot be written is reported here. Since 0.1.
 */
exoflow_status exoflow_retrieval_ask(exoflow_retrieval *retrieval,
                                     double *theta,
                                     int64_t theta_len,
                                     int64_t *out_count);

/**
 * As exoflow_retrieval_ask, and also fills `ids[n]`, by which replies can come in any order. An id
 * is the point's number in the run, and a restart does not change it. Since 0.1.
 */
exoflow_status exoflow_retrieval_ask_points(exoflow_retrieval *retrieval,
                                            double *theta,
                                            int64_t theta_len,
                                            int64_t *ids,
                                            int64_t ids_len,
                                            int64_t *out_count);

/**
 * Gives the kind of call that the batch in flight wants, which is EXOFLOW_VALUES unless
 * derivatives were offered, and how many of its points have yet to be handed out. If every point
 * has been answered, it first moves on to the next batch, as an ask would. So with nothing owed,
 * a count of 0 means finished. Since 0.1.
 */
exoflow_status exoflow_retrieval_batch(exoflow_retrieval *retrieval,
                                       int32_t *out_kind,
                                       int64_t *out_waiting);

/**
 * Takes the model's `y[n][observables]` for the n oldest points owed, in order, or without an
 * observation their n values of ln L. A row with a NaN, or with an infinite prediction of a
 * measurement, rejects its point, and is counted. If the call fails, no point is taken. Since 0.1.
 */
exoflow_status exoflow_retrieval_tell(exoflow_retrieval *retrieval,
                                      const double *y,
                                      int64_t y_len);

/**
 * As exoflow_retrieval_tell, for the owed points `ids[n]` in any order, or for the oldest if
 * `ids_len` is 0. `derived[n][derived values]` is empty if none were declared. `slopes` holds n
 * equal blocks, each of the length that exoflow_retrieval_slopes_len gives for the batch's kind. A
 * Jacobian's block may be longer, and in a batch of EXOFLOW_VALUES `slopes` is ignored. Since 0.1.
 */
exoflow_status exoflow_retrieval_tell_points(exoflow_retrieval *retrieval,
                                             const int64_t *ids,
                                             int64_t ids_len,
                                             const double *y,
                                             int64_t y_len,
                                             const double *derived,
                                             int64_t derived_len,
                                             const double *slopes,
                                             int64_t slopes_len);

/**
 * Takes back every point that is owed, to hand it out again, as after a worker was lost.
 * Since 0.1.
 */
exoflow_status exoflow_retrieval_recall(exoflow_retrieval *retrieval);

/**
 * Gives the number of points that earlier processes took and never answered, by the checkpoint,
 * which it opens. If the model ended one of them, it did so on one of these points. Since 0.1.
 */
exoflow_status exoflow_retrieval_interruptions(exoflow_retrieval *retrieval,
                                               int64_t *out_count);

/**
 * Fills `theta[parameters]` with one of those points, and gives its id and the number of processes
 * that have ended on it. A scheduler's kill explains one, and hardly two. Since 0.1.
 */
exoflow_status exoflow_retrieval_interruption(exoflow_retrieval *retrieval,
                                              int64_t index,
                                              double *theta,
                                              int64_t theta_len,
                                              int64_t *out_id,
                                              int64_t *out_times);

/**
 * Rejects an unanswered point of the batch in flight, without a call of the model. It is for a
 * point on which the model dies. Since 0.1.
 */
exoflow_status exoflow_retrieval_skip(exoflow_retrieval *retrieval, int64_t id);

/**
 * Calls a built-in model until the run has finished or spent its budget, on the `threads` of the
 * retrieval's config. The model names the columns and gives the derived values, and its
 * derivatives are used unless retrieval.derivatives is false. Since 0.1.
 */
exoflow_status exoflow_retrieval_run(exoflow_retrieval *retrieval,
                                     const exoflow_model *model);

/**
 * As exoflow_retrieval_run. `progress` and `user_data` may be null. Since 0.1.
 */
exoflow_status exoflow_retrieval_run_with_progress(exoflow_retrieval *retrieval,
                                                   const exoflow_model *model,
                                                   exoflow_progress_callback progress,
                                                   void *user_data);

/**
 * Calls a host's model until the run has finished or spent its budget: on this thread, and one
 * point at a time, whatever `threads` is. Both callbacks get `user_data`. It and `progress` may be
 * null. Since 0.1.
 */
exoflow_status exoflow_retrieval_run_callback(exoflow_retrieval *retrieval,
                                              exoflow_model_callback model,
                                              exoflow_progress_callback progress,
                                              void *user_data);

/**
 * As exoflow_retrieval_run_callback, for a model that is re-entrant: the config's `threads` call
 * it at once. Each but the caller's has a stack of 8 MiB. Since 0.1.
 */
exoflow_status exoflow_retrieval_run_reentrant(exoflow_retrieval *retrieval,
                                               exoflow_model_callback model,
                                               exoflow_progress_callback progress,
                                               void *user_data);

/**
 * Checks the derivatives that were offered against central differences of `model`, with steps fit
 * for single precision. It answers EXOFLOW_NUMERICAL_ERROR, and names the worst column, if one is
 * off by more than 2 %. Either way it fills `errors[parameters]` with each column's relative
 * error. The point is `cube[parameters]` in the prior's unit cube. Either array may have a length
 * of 0, and the point is then near the centre. It calls the model 2 to 8 times a parameter, and
 * changes nothing in the run. `user_data` may be null. Since 0.1.
 */
exoflow_status exoflow_retrieval_check_derivatives(const exoflow_retrieval *retrieval,
                                                   exoflow_model_callback model,
                                                   void *user_data,
                                                   const double *cube,
                                                   int64_t cube_len,
                                                   double *errors,
                                                   int64_t errors_len);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* EXOFLOW_H */
