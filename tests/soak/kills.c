/* A hundred checkpointed runs are killed at random moments, again and again until they finish. Each
 * ends in the bits of an unbroken run, and a kill costs at most the call or epoch under way. */
#define _GNU_SOURCE
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "jobs.h"

enum { RUNS = 100, SEED = 1, NS_PER_SECOND = 1000000000 };
/* A life is at most this share of an unbroken run at first. Later ones grow, so that a run ends. */
static const double FIRST_LIFE = 0.3, GROWTH = 1.2;

#define CHECKPOINT "killed.ckpt"

/* In memory that every process shares. */
static struct Shared {
    int64_t work;
    Digest digest;
} *shared;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + (double)now.tv_nsec / NS_PER_SECOND;
}

/* Whether the run was killed before it could finish. */
static int is_killed_within(double seconds, const Job *job, int seed) {
    const pid_t child = fork();
    if (child == 0) {
        struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
        struct itimerspec life = {.it_value.tv_sec = (time_t)seconds};
        life.it_value.tv_nsec = (long)((seconds - life.it_value.tv_sec) * NS_PER_SECOND) | 1;
        timer_t timer;
        CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
        CHECK(timer_settime(timer, 0, &life, NULL) == 0);
        shared->digest = run_job(job, seed, 1, CHECKPOINT, &shared->work);
        _exit(0);
    }
    int ending;
    CHECK(waitpid(child, &ending, 0) == child);
    CHECK(ending == 0 || (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL));
    return ending != 0;
}

/* Gives the number of kills. */
static int check_run(const Job *job, int seed) {
    int64_t unbroken_work = 0;
    const double start = seconds_now();
    const Digest unbroken = run_job(job, seed, 1, NULL, &unbroken_work);

    int kills = 0;
    for (double first = FIRST_LIFE * (seconds_now() - start); kills == 0; first /= 2) {
        unlink(CHECKPOINT);
        *shared = (struct Shared){0, 0};
        for (double most = first; is_killed_within(drand48() * most, job, seed); most *= GROWTH) {
            ++kills;
        }
    }
    if (shared->digest != unbroken || shared->work > unbroken_work + kills) {
        printf("%s with seed %d: %s bits, and %ld calls or epochs for %ld, after %d kills\n",
               job->name, seed, shared->digest == unbroken ? "the same" : "other",
               (long)shared->work, (long)unbroken_work, kills);
        exit(EXIT_FAILURE);
    }
    return kills;
}

int main(void) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared != MAP_FAILED);
    srand48(SEED);
    int runs = 0, kills = 0;
    for (int turn = 0; runs < RUNS; ++turn) {
        const Job *job = job_of_turn(turn);
        if (job->table) {
            kills += check_run(job, turn);
            ++runs;
        }
    }
    printf("%d runs came through %d kills\n", runs, kills);
    return 0;
}
