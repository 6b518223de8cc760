/* Many threads at once, on handles of their own and on shared ones, get the bits of one alone. */
#define _GNU_SOURCE
#include <pthread.h>

#include "jobs.h"

enum { THREADS = 32, SHARED_ROUNDS = 3 };

static pthread_barrier_t start;
static Setup interior, atmosphere;

typedef struct {
    int index;
    Digest own, shared;
} Task;

static Digest use_shared_handles(void) {
    const double ln_z = ln_z_of(interior);
    const Answers answers = answers_of(atmosphere);
    return digested(digested(0, &ln_z, sizeof ln_z), &answers, sizeof answers);
}

static Digest use_own_handles(int index, int threads, const char *checkpoint) {
    return run_job(job_of_turn(index), index, threads, checkpoint, NULL);
}

static void *work(void *argument) {
    Task *task = argument;
    char checkpoint[32];
    sprintf(checkpoint, "crowd_%d.ckpt", task->index);
    pthread_barrier_wait(&start);
    task->shared = use_shared_handles();
    task->own = use_own_handles(task->index, 1 + task->index % 3, checkpoint);
    for (int round = 0; round < SHARED_ROUNDS; ++round) {
        CHECK(use_shared_handles() == task->shared);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    Task tasks[THREADS];
    interior = set_up(INTERIOR "retrieval.target_ess = 50");
    atmosphere = set_up_atmosphere(ECLIPSE);

    /* The crowd goes first, so that it also races to fill the library's lazy tables. */
    CHECK(pthread_barrier_init(&start, NULL, THREADS) == 0);
    for (int index = 0; index < THREADS; ++index) {
        tasks[index].index = index;
        CHECK(pthread_create(&threads[index], NULL, work, &tasks[index]) == 0);
    }
    for (int index = 0; index < THREADS; ++index) {
        CHECK(pthread_join(threads[index], NULL) == 0);
    }

    const Digest shared = use_shared_handles();
    for (int index = 0; index < THREADS; ++index) {
        CHECK(tasks[index].shared == shared);
        CHECK(tasks[index].own == use_own_handles(index, 1, NULL));
        /* Another seed must show in the digest. */
        for (int other = 0; other < index; ++other) {
            CHECK(tasks[index].own != tasks[other].own);
        }
    }
    printf("%d threads gave the bits of one\n", THREADS);
    return 0;
}
