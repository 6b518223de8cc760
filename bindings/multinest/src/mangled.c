/* nestRun under gfortran's name for it, which objects call if they were compiled with MultiNest's
 * own module or header. They pass the length of `root` in several ways, so it is never read. */
#include <stddef.h>

#include "internal.h"

enum { GFORTRAN_REAL = 3, MAX_RANK = 2 };

/* A pointer to an array, in gfortran since version 8. As the address comes first, C and C++ can
 * take it for a `double *`. */
typedef struct {
    double *address;
    ptrdiff_t offset;
    size_t element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span_bytes;
    struct {
        ptrdiff_t stride, first, last;
    } axes[MAX_RANK];
} ArrayPointer;

typedef struct {
    exoflow_multinest_loglike loglike;
    exoflow_multinest_dumper dumper;
    void *context;
} Host;

static ArrayPointer vector(double *address, ptrdiff_t len) {
    return (ArrayPointer){.address = address,
                          .offset = -1,
                          .element_bytes = sizeof(double),
                          .rank = 1,
                          .type = GFORTRAN_REAL,
                          .span_bytes = sizeof(double),
                          .axes = {{1, 1, len}}};
}

static ArrayPointer matrix(double *address, ptrdiff_t rows, ptrdiff_t columns) {
    ArrayPointer array = vector(address, rows);
    array.rank = 2;
    array.offset -= rows;
    array.axes[1].stride = rows;
    array.axes[1].first = 1;
    array.axes[1].last = columns;
    return array;
}

static void forward_loglike(double *cube, int *ndims, int *npar, double *lnew, void *pointer) {
    const Host *host = pointer;
    host->loglike(cube, ndims, npar, lnew, host->context);
}

static void forward_dumper(int *nsamples, int *nlive, int *npar, double **phys_live,
                           double **posterior, double **param_constr, double *max_loglike,
                           double *log_z, double *ins_log_z, double *log_z_error, void *pointer) {
    const Host *host = pointer;
    ArrayPointer best_draws = matrix(*phys_live, *nlive, *npar + 1);
    ArrayPointer draws = matrix(*posterior, *nsamples, *npar + 2);
    ArrayPointer constraints = vector(*param_constr, BLOCKS * *npar);
    host->dumper(nsamples, nlive, npar, &best_draws.address, &draws.address, &constraints.address,
                 max_loglike, log_z, ins_log_z, log_z_error, host->context);
}

void __nested_MOD_nestrun(const int *IS, const int *mmodal, const int *ceff, const int *nlive,
                          const double *tol, const double *efr, const int *ndims, const int *nPar,
                          const int *nCdims, const int *maxModes, const int *updInt,
                          const double *Ztol, const char *root, const int *seed, const int *pWrap,
                          const int *fb, const int *resume, const int *outfile, const int *initMPI,
                          const double *logZero, const int *maxIter,
                          exoflow_multinest_loglike loglike, exoflow_multinest_dumper dumper,
                          void *context) {
    Host host = {loglike, dumper, context};
    (void)ceff;
    (void)efr;
    exoflow_multinest_run(*IS, *mmodal, *nlive, *tol, *ndims, *nPar, *nCdims, *maxModes, *updInt,
                          *Ztol, root, *seed, pWrap, *fb, *resume, *outfile, *initMPI, *logZero,
                          *maxIter, loglike ? forward_loglike : NULL,
                          dumper ? forward_dumper : NULL, &host, NULL);
}
