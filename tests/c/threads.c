/* No thread starts unless asked, threads change no result, and a forked child can go on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "decay.h"

/* Far more points than the size at which candle would start its own pools. */
enum { POINTS = 30000, HANG_SECONDS = 300 };

static int threads_started = 0;

/* Stands in front of the C library's function, so that even a short-lived thread is counted. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument) {
    int (*real)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    *(void **)&real = dlsym(RTLD_NEXT, "pthread_create");
    ++threads_started;
    return real(thread, attributes, start, argument);
}

/* Evaluates, samples, trains and infers, and returns a number that depends on all of it. */
static double work(Setup s) {
    static double theta[6 * POINTS], y[4 * POINTS];
    exoflow_flow *trained;
    double draw[6];
    OK(exoflow_flow_sample(s.flow, s.config, K2_111B_CONDITION, 8, 1, theta, LEN(theta)));
    OK(exoflow_model_evaluate(s.model, theta, LEN(theta), y, LEN(y)));
    OK(exoflow_flow_train(s.config, theta, LEN(theta), y, LEN(y), POINTS, NULL, NULL, &trained));
    OK(exoflow_flow_sample(trained, s.config, K2_111B, 4, 1, draw, 6));
    exoflow_flow_free(trained);
    return ln_z_of(s) + y[LEN(y) - 3] + draw[0];
}

/* Forks. It is true in the child, which must exit with 0, and false once it has. */
static int is_forked_child(void) {
    int status;
    const pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        return 1;
    }
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
    return 0;
}

static void check_in_child(Setup setup, double expected) {
    if (is_forked_child()) {
        _exit(work(setup) != expected);
    }
}

static void check_atmosphere(const char *kind) {
    threads_started = 0;
    const Setup serial = set_up_atmosphere(kind);
    const Answers expected = answers_of(serial);
    CHECK(threads_started == 0);

    Setup threaded = serial;
    OK(exoflow_config_update(serial.config, "threads = 3"));
    OK(exoflow_model_new(serial.config, &threaded.model));
    CHECK(gives_again(threaded, &expected));
    CHECK(threads_started > 0);

    if (is_forked_child()) {
        const Setup own = set_up_atmosphere(kind);
        _exit(!(gives_again(serial, &expected) && gives_again(threaded, &expected) &&
                gives_again(own, &expected)));
    }
    exoflow_model_free(threaded.model);
    tear_down(serial);
}

static int32_t on_this_thread(void *caller, int32_t kind, const double *theta, double *y,
                              double *derived, double *slopes) {
    CHECK(pthread_equal(pthread_self(), *(pthread_t *)caller));
    return decay(NULL, kind, theta, y, derived, slopes);
}

static void check_retrieval(void) {
    threads_started = 0;
    exoflow_retrieval *retrieval = decay_retrieval("");
    OK(exoflow_retrieval_run_reentrant(retrieval, decay, NULL, NULL));
    const Summary expected = conclude(retrieval);
    CHECK(threads_started == 0);

    pthread_t caller = pthread_self();
    retrieval = decay_retrieval("threads = 3");
    OK(exoflow_retrieval_run_callback(retrieval, on_this_thread, NULL, &caller));
    CHECK(concludes_as(retrieval, expected));

    double theta[DIM];
    int64_t count;
    retrieval = decay_retrieval("threads = 3");
    OK(exoflow_retrieval_ask(retrieval, WHOLE(theta), &count));
    if (is_forked_child()) {
        threads_started = 0;
        OK(exoflow_retrieval_run_reentrant(retrieval, decay, NULL, NULL));
        _exit(!(concludes_as(retrieval, expected) && threads_started > 0));
    }
    exoflow_retrieval_free(retrieval);
}

#define WIDE_TRAINING                                 \
    "network = { blocks = 1, hidden = [512, 512] }\n" \
    "training = { epochs = 1, batch_size = 16384 }\n"

int main(void) {
    const Setup serial = set_up(INTERIOR WIDE_TRAINING);
    const double expected = work(serial);
    CHECK(threads_started == 0);
    check_in_child(serial, expected);

    const Setup threaded = set_up(INTERIOR WIDE_TRAINING "threads = 3");
    CHECK(work(threaded) == expected);
    CHECK(threads_started > 0);
    check_in_child(threaded, expected);

    tear_down(serial);
    tear_down(threaded);

    check_atmosphere(TRANSIT);
    check_atmosphere(ECLIPSE);
    check_retrieval();
    return 0;
}
