/* A posterior as the arrays of MultiNest's dumper, which are column-major. */
#include <math.h>
#include <stdlib.h>

#include "internal.h"

typedef struct {
    double ln_l;
    int64_t row;
} Ranked;

typedef struct {
    /* `samples` is row-major, and has the cube before the host's values. */
    int64_t draws, columns, nlive;
    double *samples, *posterior, *phys_live, *param_constr;
    Ranked *ranking;
} Arrays;

static int best_first(const void *first_pointer, const void *second_pointer) {
    const Ranked *first = first_pointer, *second = second_pointer;
    if (first->ln_l != second->ln_l) {
        return first->ln_l > second->ln_l ? -1 : 1;
    }
    return (first->row > second->row) - (first->row < second->row);
}

static exoflow_status allocate(Arrays *arrays, size_t npar) {
    const size_t draws = (size_t)arrays->draws;
    arrays->samples = calloc(draws * (size_t)arrays->columns, sizeof(double));
    arrays->posterior = calloc(draws * (npar + 2), sizeof(double));
    arrays->phys_live = calloc((size_t)arrays->nlive * (npar + 1), sizeof(double));
    arrays->param_constr = calloc(BLOCKS * npar, sizeof(double));
    arrays->ranking = calloc(draws, sizeof(Ranked));
    if (!arrays->samples || !arrays->posterior || !arrays->phys_live || !arrays->param_constr ||
        !arrays->ranking || draws > INT_MAX) {
        return fail(EXOFLOW_OUT_OF_MEMORY,
                    "cannot allocate %zu draws for the dumper; allow the job more memory", draws);
    }
    return EXOFLOW_OK;
}

static exoflow_status fill(Arrays *arrays, const exoflow_posterior *posterior, int64_t npar) {
    const int64_t draws = arrays->draws, first_value = arrays->columns - npar;
    double *ln_l = arrays->posterior + npar * draws, *weights = ln_l + draws;
    TRY(exoflow_posterior_samples(posterior, arrays->samples, draws * arrays->columns));
    TRY(exoflow_posterior_ln_posteriors(posterior, ln_l, draws));
    TRY(exoflow_posterior_weights(posterior, weights, draws));
    for (int64_t row = 0; row < draws; ++row) {
        const double *values = arrays->samples + row * arrays->columns + first_value;
        for (int64_t column = 0; column < npar; ++column) {
            arrays->posterior[column * draws + row] = values[column];
        }
        arrays->ranking[row] = (Ranked){ln_l[row], row};
    }

    /* There are no live points. Like the last ones of nested sampling, these are the best. */
    qsort(arrays->ranking, (size_t)draws, sizeof(Ranked), best_first);
    for (int64_t column = 0; column <= npar; ++column) {
        for (int64_t rank = 0; rank < arrays->nlive; ++rank) {
            arrays->phys_live[column * arrays->nlive + rank] =
                arrays->posterior[column * draws + arrays->ranking[rank].row];
        }
    }

    for (int64_t column = 0; column < npar; ++column) {
        double *entry = arrays->param_constr + column;
        TRY(exoflow_posterior_moments(posterior, first_value + column, &entry[MEANS * npar],
                                      &entry[SIGMAS * npar]));
        entry[BEST_FIT * npar] = entry[MAP * npar] = arrays->phys_live[column * arrays->nlive];
    }
    return EXOFLOW_OK;
}

/* The dumper gets copies of every count and pointer, since it may change them. */
static exoflow_status dump(const Arguments *arguments, const exoflow_posterior *posterior,
                           Arrays *arrays) {
    TRY(exoflow_posterior_shape(posterior, &arrays->draws, &arrays->columns));
    arrays->nlive = arguments->nlive < arrays->draws ? arguments->nlive : arrays->draws;
    TRY(allocate(arrays, (size_t)arguments->npar));
    TRY(fill(arrays, posterior, arguments->npar));

    Arrays lent = *arrays;
    int draws = (int)lent.draws, nlive = (int)lent.nlive, npar = arguments->npar;
    double max_ln_l = lent.ranking[0].ln_l, ln_z = NAN, error = NAN;
    exoflow_posterior_evidence(posterior, &ln_z, &error);
    double importance_ln_z = ln_z;
    arguments->dumper(&draws, &nlive, &npar, &lent.phys_live, &lent.posterior, &lent.param_constr,
                      &max_ln_l, &ln_z, &importance_ln_z, &error, arguments->context);
    return EXOFLOW_OK;
}

exoflow_status call_dumper(const Arguments *arguments, const exoflow_posterior *posterior) {
    Arrays arrays = {0};
    const exoflow_status status =
        arguments->dumper ? dump(arguments, posterior, &arrays) : EXOFLOW_OK;
    free(arrays.samples);
    free(arrays.posterior);
    free(arrays.phys_live);
    free(arrays.param_constr);
    free(arrays.ranking);
    return status;
}
