/* From MultiNest's arguments to a config and a retrieval on the unit cube. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

/* exoflow's default, and its least budget. */
enum { LEAST_ESS = 1000, LEAST_CALLS = 1000 };
enum { ESS_PER_LIVE_POINT = 2, MAX_ESS = 1000000 };
/* An iteration of nested sampling draws until it finds a better point. */
enum { CALLS_PER_ITERATION = 10 };
/* In nested sampling a smaller tolerance costs little and gains less. Here it would cost its
 * inverse square. */
static const double LEAST_TOLERANCE = 0.01;

static exoflow_status check(const Arguments *arguments) {
    if (arguments->ndims < 1 || arguments->ndims > MAX_NDIMS) {
        return fail(EXOFLOW_INVALID_ARGUMENT, "ndims is %d; it must be from 1 to %d",
                    arguments->ndims, MAX_NDIMS);
    }
    if (arguments->npar < arguments->ndims) {
        return fail(EXOFLOW_INVALID_ARGUMENT,
                    "nPar is %d; it counts the free parameters too, so it must be at least %d",
                    arguments->npar, arguments->ndims);
    }
    if (arguments->nlive < 1) {
        return fail(EXOFLOW_INVALID_ARGUMENT, "nlive is %d; it must be positive", arguments->nlive);
    }
    return arguments->loglike ? EXOFLOW_OK
                              : fail(EXOFLOW_INVALID_ARGUMENT, "loglike is null; give one");
}

/* The error of ln Z is at most the inverse root of the ESS. */
static double target_ess(const Arguments *arguments) {
    const double tolerance =
        isgreater(arguments->tolerance, LEAST_TOLERANCE) ? arguments->tolerance : LEAST_TOLERANCE;
    const double for_tolerance = pow(fmin(tolerance, 1.0), -2.0);
    const double for_live_points = (double)ESS_PER_LIVE_POINT * arguments->nlive;
    return fmin(fmax(LEAST_ESS, fmax(for_tolerance, for_live_points)), MAX_ESS);
}

static void print_string(FILE *toml, const char *text) {
    fputc('"', toml);
    for (const unsigned char *byte = (const unsigned char *)text; *byte; ++byte) {
        const bool needs_escape = *byte < ' ' || strchr("\"\\\x7f", *byte);
        fprintf(toml, needs_escape ? "\\u%04X" : "%c", *byte);
    }
    fputc('"', toml);
}

static void print_retrieval(FILE *toml, const Arguments *arguments, int seed,
                            const char *checkpoint) {
    fprintf(toml, "[retrieval]\nseed = %d\nrejected = 'outside_prior'\n", seed);
    fprintf(toml, "target_ess = %.0f\n", target_ess(arguments));
    fprintf(toml, "model_id = 'ndims %d, nPar %d, logZero %g'\n", arguments->ndims, arguments->npar,
            arguments->log_zero);
    if (arguments->max_iterations > 0) {
        const double calls = (double)CALLS_PER_ITERATION * arguments->max_iterations;
        fprintf(toml, "max_model_calls = %.0f\n", fmax(LEAST_CALLS, arguments->nlive + calls));
    }
    fputs("periodic = [", toml);
    for (int index = 0; arguments->wraps && index < arguments->ndims; ++index) {
        if (arguments->wraps[index]) {
            fprintf(toml, "%d,", index);
        }
    }
    fputs("]\n", toml);
    if (checkpoint) {
        fputs("checkpoint = ", toml);
        print_string(toml, checkpoint);
        fputc('\n', toml);
    }
}

static void print_layout(FILE *toml, const Arguments *arguments) {
    const char *without_importance = arguments->multimodal ? "modes" : "plain";
    fprintf(toml, "[multinest]\nderived_only = true\nlayout = '%s'\n",
            arguments->importance ? "importance" : without_importance);
    fprintf(toml, "clustered_parameters = %.0f\n", fmax(arguments->clustered, 0));
    fprintf(toml, "max_modes = %.0f\n", fmax(arguments->max_modes, 0));
    fprintf(toml, "least_mode_ln_z = %.16e\n", arguments->least_mode_log_z);
}

/* The caller frees it. It is null if memory has run out. */
static char *toml_of(const Arguments *arguments, int seed, const char *checkpoint) {
    char *text = NULL;
    size_t len;
    /* The host's locale may write a decimal comma. This changes it for one thread alone. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    FILE *toml = plain ? open_memstream(&text, &len) : NULL;
    if (toml) {
        const locale_t host = uselocale(plain);
        print_retrieval(toml, arguments, seed, checkpoint);
        print_layout(toml, arguments);
        uselocale(host);
        fclose(toml);
    }
    if (plain) {
        freelocale(plain);
    }
    return text;
}

exoflow_status make_config(const Arguments *arguments, int seed, const char *checkpoint,
                           exoflow_config **out_config) {
    TRY(check(arguments));
    char *toml = toml_of(arguments, seed, checkpoint);
    if (!toml) {
        return fail(EXOFLOW_OUT_OF_MEMORY, "cannot allocate a config; allow the job more memory");
    }
    const exoflow_status status = exoflow_config_new(toml, out_config);
    free(toml);
    if (status == EXOFLOW_INVALID_ARGUMENT && checkpoint) {
        return fail(status, "root leads to \"%s\", which is not UTF-8 text; give another",
                    checkpoint);
    }
    TRY(status);
    const char *changes = getenv(CONFIG_VARIABLE);
    return changes ? exoflow_config_update(*out_config, changes) : EXOFLOW_OK;
}

/* The host overwrites the cube with its own values, so all of those count as derived. */
exoflow_status make_retrieval(const Arguments *arguments, const exoflow_config *config,
                              exoflow_retrieval **out_retrieval) {
    double lower[MAX_NDIMS] = {0}, upper[MAX_NDIMS];
    for (int index = 0; index < MAX_NDIMS; ++index) {
        upper[index] = 1.0;
    }
    exoflow_prior *cube;
    TRY(exoflow_prior_uniform(lower, upper, arguments->ndims, &cube));
    const exoflow_status status = exoflow_retrieval_new(cube, NULL, config, out_retrieval);
    exoflow_prior_free(cube);
    TRY(status);
    return exoflow_retrieval_set_derived_count(*out_retrieval, arguments->npar);
}
