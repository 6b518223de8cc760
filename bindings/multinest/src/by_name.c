/* The symbol `run`, which PyMultiNest and others look up by name. It takes scalars by value. */
#include "internal.h"

/* PyMultiNest declares ln L's first value before `context`, and others do not declare it. A double
 * travels in a register of its own, so one at the end serves both. */
typedef double (*Loglike)(double *cube, int ndims, int npar, void *context, double lnew);
typedef void (*Dumper)(int nsamples, int nlive, int npar, double *phys_live, double *posterior,
                       double *param_constr, double max_loglike, double log_z, double ins_log_z,
                       double log_z_error, void *context);

typedef struct {
    Loglike loglike;
    Dumper dumper;
    void *context;
} Host;

static void forward_loglike(double *cube, int *ndims, int *npar, double *lnew, void *pointer) {
    const Host *host = pointer;
    *lnew = host->loglike(cube, *ndims, *npar, host->context, *lnew);
}

static void forward_dumper(int *nsamples, int *nlive, int *npar, double **phys_live,
                           double **posterior, double **param_constr, double *max_loglike,
                           double *log_z, double *ins_log_z, double *log_z_error, void *pointer) {
    const Host *host = pointer;
    host->dumper(*nsamples, *nlive, *npar, *phys_live, *posterior, *param_constr, *max_loglike,
                 *log_z, *ins_log_z, *log_z_error, host->context);
}

void run(bool IS, bool mmodal, bool ceff, int nlive, double tol, double efr, int ndims, int nPar,
         int nCdims, int maxModes, int updInt, double Ztol, const char *root, int seed,
         const int *pWrap, bool fb, bool resume, bool outfile, bool initMPI, double logZero,
         int maxIter, Loglike loglike, Dumper dumper, void *context) {
    Host host = {loglike, dumper, context};
    (void)ceff;
    (void)efr;
    exoflow_multinest_run(IS, mmodal, nlive, tol, ndims, nPar, nCdims, maxModes, updInt, Ztol, root,
                          seed, pWrap, fb, resume, outfile, initMPI, logZero, maxIter,
                          loglike ? forward_loglike : NULL, dumper ? forward_dumper : NULL, &host,
                          NULL);
}
