/* A run survives kill -9, a model that exits, a full disk, a second writer and a chdir. */
#define _GNU_SOURCE
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "decay.h"

#define PATH "run.ckpt"
#define KEPT "retrieval.checkpoint = '" PATH "'\n"

enum { DEATH_STATUS = 42, FATAL_CALL = 150, CALL_US = 100, FIRST_LIFE_US = 500 };

/* In memory that every process shares. */
static volatile int64_t *calls;

static int32_t counted(void *pause_us, int32_t kind, const double *theta, double *y,
                       double *derived, double *slopes) {
    ++*calls;
    if (pause_us) {
        usleep(*(unsigned *)pause_us);
    }
    return decay(NULL, kind, theta, y, derived, slopes);
}

static int ending_of(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

static void start_afresh(void) {
    unlink(PATH);
    *calls = 0;
}

/* Each life is a little longer, so the kills land in the model, the engine and the writes. */
static void check_kills(Summary expected) {
    int kills = 0;
    start_afresh();
    for (unsigned life_us = FIRST_LIFE_US;; life_us += life_us / 8, ++kills) {
        const pid_t child = fork();
        if (child == 0) {
            unsigned pause_us = CALL_US;
            OK(exoflow_retrieval_run_callback(decay_retrieval(KEPT), counted, NULL, &pause_us));
            _exit(0);
        }
        usleep(life_us);
        kill(child, SIGKILL);
        const int ending = ending_of(child);
        if (WIFEXITED(ending)) {
            CHECK(WEXITSTATUS(ending) == 0);
            break;
        }
    }
    const int64_t calls_made = *calls;
    exoflow_retrieval *retrieval = decay_retrieval(KEPT);
    OK(exoflow_retrieval_run_callback(retrieval, counted, NULL, NULL));
    CHECK(concludes_as(retrieval, expected));
    /* A kill costs only the call that it interrupts. */
    CHECK(kills > 10 && *calls == calls_made);
    CHECK(calls_made <= expected.values + expected.jacobians + kills);
}

/* It ends the process at one point, as a Fortran `stop` does. The point is in shared memory. */
static int32_t fragile(void *fatal_point, int32_t kind, const double *theta, double *y,
                       double *derived, double *slopes) {
    if (*calls == FATAL_CALL) {
        memcpy(fatal_point, theta, DIM * sizeof *theta);
    }
    const int32_t reply = counted(NULL, kind, theta, y, derived, slopes);
    if (memcmp(fatal_point, theta, DIM * sizeof *theta) == 0) {
        _exit(DEATH_STATUS);
    }
    return reply;
}

static void check_a_fatal_point(double *fatal_point) {
    start_afresh();
    for (int death = 0; death < 2; ++death) {
        const pid_t child = fork();
        if (child == 0) {
            _exit(
                exoflow_retrieval_run_callback(decay_retrieval(KEPT), fragile, NULL, fatal_point));
        }
        CHECK(WEXITSTATUS(ending_of(child)) == DEATH_STATUS);
    }
    exoflow_retrieval *retrieval = decay_retrieval(KEPT);
    double theta[DIM];
    int64_t count, id, times;
    OK(exoflow_retrieval_interruptions(retrieval, &count));
    OK(exoflow_retrieval_interruption(retrieval, 0, WHOLE(theta), &id, &times));
    CHECK(count == 1 && id == FATAL_CALL && times == 2);
    CHECK(memcmp(theta, fatal_point, sizeof theta) == 0);
    OK(exoflow_retrieval_skip(retrieval, id));
    OK(exoflow_retrieval_run_callback(retrieval, fragile, NULL, fatal_point));
    conclude(retrieval);
}

static void limit_files_to(rlim_t bytes) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}

/* The disk fills again and again. The host goes on with its handle, or with a new one. */
static void check_a_full_disk(Summary expected, int keeps_handle) {
    exoflow_retrieval *retrieval = decay_retrieval(KEPT);
    int failures = 0;
    start_afresh();
    signal(SIGXFSZ, SIG_IGN);
    for (rlim_t room = 100;; room += room / 2, ++failures) {
        limit_files_to(room);
        const exoflow_status status =
            exoflow_retrieval_run_callback(retrieval, counted, NULL, NULL);
        limit_files_to(RLIM_INFINITY);
        if (status == EXOFLOW_OK) {
            break;
        }
        FAILS(status, EXOFLOW_IO_ERROR, "cannot write the checkpoint");
        if (!keeps_handle) {
            exoflow_retrieval_free(retrieval);
            retrieval = decay_retrieval(KEPT);
        }
    }
    CHECK(failures > 10 && concludes_as(retrieval, expected));
    CHECK(*calls <= expected.values + expected.jacobians + (keeps_handle ? 0 : failures));
}

static void check_a_second_writer(Summary expected) {
    exoflow_retrieval *first = decay_retrieval(KEPT), *second = decay_retrieval(KEPT);
    double theta[DIM];
    int64_t count;
    start_afresh();
    OK(exoflow_retrieval_ask(first, WHOLE(theta), &count));
    FAILS(exoflow_retrieval_ask(second, WHOLE(theta), &count), EXOFLOW_CHECKPOINT_LOCKED, "in use");

    /* A forked child is a second writer too, and its copy of the handle holds no lock. */
    const pid_t child = fork();
    if (child == 0) {
        FAILS(exoflow_retrieval_ask(first, WHOLE(theta), &count), EXOFLOW_CHECKPOINT_LOCKED, PATH);
        exoflow_retrieval_free(first);
        _exit(0);
    }
    CHECK(ending_of(child) == 0);
    FAILS(exoflow_retrieval_ask(second, WHOLE(theta), &count), EXOFLOW_CHECKPOINT_LOCKED, "in use");

    exoflow_retrieval_free(first);
    CHECK(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    OK(exoflow_retrieval_run_callback(second, decay, NULL, NULL));
    CHECK(chdir("..") == 0 && rmdir("elsewhere") == 0);
    CHECK(concludes_as(second, expected));
}

static void check_refusals(void) {
    exoflow_retrieval *retrieval = decay_retrieval(KEPT "retrieval.model_id = 'v2'");
    FAILS(exoflow_retrieval_run_callback(retrieval, decay, NULL, NULL), EXOFLOW_CHECKPOINT_MISMATCH,
          "retrieval.model_id has changed");
    exoflow_retrieval_free(retrieval);

    CHECK(truncate(PATH, 5000) == 0);
    retrieval = decay_retrieval(KEPT);
    FAILS(exoflow_retrieval_run_callback(retrieval, decay, NULL, NULL), EXOFLOW_INVALID_FILE,
          "truncated");
    exoflow_retrieval_free(retrieval);
}

int main(void) {
    struct Shared {
        int64_t calls;
        double fatal_point[DIM];
    } *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared != MAP_FAILED);
    calls = &shared->calls;

    const Summary expected = plain_run();
    check_kills(expected);
    check_a_fatal_point(shared->fatal_point);
    check_a_full_disk(expected, 1);
    check_a_full_disk(expected, 0);
    check_a_second_writer(expected);
    check_refusals();
    return 0;
}
