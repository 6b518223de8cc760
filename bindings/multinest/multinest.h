/* exoflow for C and C++ codes that call MultiNest: run() in C, and nested::run() in C++11.
 * Link with -lmultinest or -lmultinest_mpi. docs/multinest.md says what each argument does. */
#ifndef EXOFLOW_MULTINEST_H
#define EXOFLOW_MULTINEST_H

#include <string.h>

#ifdef __cplusplus
/* A host may include this file inside extern "C". */
extern "C++" {
#include <algorithm>
#include <cstring>
#include <exception>
#include <string>
}

extern "C" {
#endif

typedef void (*exoflow_multinest_loglike)(double *cube, int *ndims, int *npar, double *lnew,
                                          void *context);
typedef void (*exoflow_multinest_dumper)(int *nsamples, int *nlive, int *npar, double **phys_live,
                                         double **posterior, double **param_constr,
                                         double *max_loglike, double *log_z, double *ins_log_z,
                                         double *log_z_error, void *context);

/* The entry that every face calls. It has MultiNest's arguments but `ceff` and `efr`, and `root`
 * ends in a NUL or in eight blanks. Unless `is_stopped` is null, a callback can end the run by
 * setting it. */
void exoflow_multinest_run(int importance, int multimodal, int nlive, double tolerance, int ndims,
                           int npar, int clustered, int max_modes, int update_interval,
                           double least_mode_log_z, const char *root, int seed, const int *wraps,
                           int feedback, int resume, int outfile, int init_mpi, double log_zero,
                           int max_iterations, exoflow_multinest_loglike loglike,
                           exoflow_multinest_dumper dumper, void *context, const int *is_stopped);

#ifdef __cplusplus
}

extern "C++" {
namespace nested {

typedef void (*LogLikelihood)(double *cube, int &ndims, int &npar, double &lnew, void *context);
typedef void (*Dumper)(int &nsamples, int &nlive, int &npar, double **phys_live, double **posterior,
                       double **param_constr, double &max_loglike, double &log_z, double &ins_log_z,
                       double &log_z_error, void *context);

namespace detail {

/* An exception must not pass through the library, so it waits here until the run has ended. */
struct Host {
    LogLikelihood loglike;
    Dumper dumper;
    void *context;
    int is_stopped;
    std::exception_ptr exception;

    template <class Call>
    void guard(Call call) {
#if defined(__cpp_exceptions) || defined(__EXCEPTIONS)
        try {
            call();
        } catch (...) {
            exception = std::current_exception();
            is_stopped = 1;
        }
#else
        call();
#endif
    }
};

inline void call_loglike(double *cube, int *ndims, int *npar, double *lnew, void *pointer) {
    Host &host = *static_cast<Host *>(pointer);
    host.guard([&] { host.loglike(cube, *ndims, *npar, *lnew, host.context); });
}

inline void call_dumper(int *nsamples, int *nlive, int *npar, double **phys_live,
                        double **posterior, double **param_constr, double *max_loglike,
                        double *log_z, double *ins_log_z, double *log_z_error, void *pointer) {
    Host &host = *static_cast<Host *>(pointer);
    host.guard([&] {
        host.dumper(*nsamples, *nlive, *npar, phys_live, posterior, param_constr, *max_loglike,
                    *log_z, *ins_log_z, *log_z_error, host.context);
    });
}

}  // namespace detail

inline void run(int IS, int mmodal, int /* ceff */, int nlive, double tol, double /* efr */,
                int ndims, int nPar, int nCdims, int maxModes, int updInt, double Ztol,
                const std::string &root, int seed, const int *pWrap, int fb, int resume,
                int outfile, int initMPI, double logZero, int maxIter, LogLikelihood loglike,
                Dumper dumper, void *context) {
    detail::Host host = {loglike, dumper, context, 0, nullptr};
    exoflow_multinest_run(IS, mmodal, nlive, tol, ndims, nPar, nCdims, maxModes, updInt, Ztol,
                          root.c_str(), seed, pWrap, fb, resume, outfile, initMPI, logZero, maxIter,
                          loglike ? detail::call_loglike : nullptr,
                          dumper ? detail::call_dumper : nullptr, &host, &host.is_stopped);
    if (host.exception) {
        std::rethrow_exception(host.exception);
    }
}

}  // namespace nested
}

/* The library has a run() of its own, with other arguments, for hosts that load it by name. */
#elif !defined(EXOFLOW_MULTINEST_LIBRARY)

static __inline__ void run(int IS, int mmodal, int ceff, int nlive, double tol, double efr,
                           int ndims, int nPar, int nCdims, int maxModes, int updInt, double Ztol,
                           const char *root, int seed, const int *pWrap, int fb, int resume,
                           int outfile, int initMPI, double logZero, int maxIter,
                           exoflow_multinest_loglike loglike, exoflow_multinest_dumper dumper,
                           void *context) {
    (void)ceff;
    (void)efr;
    exoflow_multinest_run(IS, mmodal, nlive, tol, ndims, nPar, nCdims, maxModes, updInt, Ztol, root,
                          seed, pWrap, fb, resume, outfile, initMPI, logZero, maxIter, loglike,
                          dumper, context, NULL);
}

#endif

#endif
