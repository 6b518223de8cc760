/* A host of the C face that can die: mortal ROOT SEED [CALL]
 *
 * With CALL, the process ends in that call. If the file `fatal` exists, it ends at that point ever
 * after. It also runs under MPI, where only the first rank may write or dump.
 */
#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>
#include <multinest.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DIED = 9, WRONG = 1, ROOT_LEN = 100 };

typedef struct {
    long calls, last_call;
    double fatal_point, ln_z;
    pthread_t thread;
} Host;

static void loglike(double *cube, int *ndims, int *npar, double *lnew, void *context) {
    Host *host = context;
    if (*ndims != 2 || *npar != 2 || !pthread_equal(host->thread, pthread_self()) ||
        !(fegetexcept() & FE_INVALID)) {
        exit(WRONG);
    }
    const double point = cube[0] + cube[1] / 3;
    if (++host->calls == host->last_call || point == host->fatal_point) {
        printf("%a\n", point);
        fflush(stdout);
        _exit(DIED);
    }
    const double x = (cube[0] - 0.5) / 0.1, y = (cube[1] - 0.5) / 0.1;
    *lnew = cube[0] < 0.01 ? NAN : -0.5 * (x * x + y * y);
}

static void dumper(int *nsamples, int *nlive, int *npar, double **phys_live, double **posterior,
                   double **param_constr, double *max_loglike, double *log_z, double *ins_log_z,
                   double *log_z_error, void *context) {
    (void)nsamples, (void)nlive, (void)npar, (void)phys_live, (void)posterior, (void)param_constr;
    (void)max_loglike, (void)ins_log_z, (void)log_z_error;
    ((Host *)context)->ln_z = *log_z;
}

int main(int argc, char **argv) {
    Host host = {0, argc > 3 ? atol(argv[3]) : 0, -1.0, 0.0, pthread_self()};
    FILE *fatal = fopen("fatal", "r");
    if (fatal && (fscanf(fatal, "%la", &host.fatal_point) != 1 || fclose(fatal) != 0)) {
        return WRONG;
    }
    /* Padded with blanks and with no NUL, as for an older release. The x is no part of it. */
    char *root = memset(calloc(2, ROOT_LEN), ' ', ROOT_LEN);
    root[ROOT_LEN] = 'x';
    memcpy(root, argv[1], strlen(argv[1]));
    int wraps[2] = {0, 0};

    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    run(0, 1, 0, 400, 0.5, 0.8, 2, 2, 2, 100, 100, -1e90, root, atoi(argv[2]), wraps, 0, 1, 1, 1,
        -1e90, 0, loglike, dumper, &host);
    free(root);
    if (host.ln_z != 0.0) {
        printf("ln Z %.17g\n", host.ln_z);
    }
    return 0;
}
