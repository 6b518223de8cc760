/* Ten thousand cycles over every kind of handle leave no memory, descriptor or thread behind. */
#define _GNU_SOURCE
#include <dirent.h>
#include <malloc.h>
#include <unistd.h>

#include "jobs.h"

/* A whole run of an engine is slow, so only one cycle in so many has one. */
enum { CYCLES = 10000, CYCLES_PER_JOB = 100 };
/* The allocator's caches come and go. A leak of its smallest block in each cycle is twice this. */
enum { HEAP_SLACK_BYTES = 128 << 10, RESIDENT_SLACK_BYTES = 8 << 20 };

#define CHECKPOINT "cycle.ckpt"

typedef struct {
    long heap_bytes, resident_bytes, descriptors, threads;
} Usage;

static long entries_of(const char *path) {
    long count = 0;
    DIR *folder = opendir(path);
    CHECK(folder != NULL);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        count += entry->d_name[0] != '.';
    }
    closedir(folder);
    return count;
}

static Usage usage_after(int cycles) {
    long pages;
    FILE *memory = fopen("/proc/self/statm", "r");
    CHECK(memory != NULL && fscanf(memory, "%*d %ld", &pages) == 1 && fclose(memory) == 0);
    const struct mallinfo2 heap = mallinfo2();
    const Usage now = {heap.uordblks + heap.hblkhd, pages * sysconf(_SC_PAGESIZE),
                       entries_of("/proc/self/fd"), entries_of("/proc/self/task")};
    printf("%6d cycles: %ld bytes in use, %ld resident, %ld descriptors, %ld threads\n", cycles,
           now.heap_bytes, now.resident_bytes, now.descriptors, now.threads);
    return now;
}

static int is_flat(Usage before, Usage after) {
    return after.heap_bytes - before.heap_bytes < HEAP_SLACK_BYTES &&
           after.resident_bytes - before.resident_bytes < RESIDENT_SLACK_BYTES &&
           after.descriptors == before.descriptors && after.threads == before.threads;
}

/* It is freed in the middle of a batch, with its checkpoint locked. */
static void abandon_a_retrieval(void) {
    exoflow_retrieval *retrieval = decay_retrieval("retrieval.checkpoint = '" CHECKPOINT "'");
    exoflow_flow *none;
    double theta[DIM];
    int64_t count;
    OK(exoflow_retrieval_ask(retrieval, WHOLE(theta), &count));
    FAILS(exoflow_flow_load(CHECKPOINT, &none), EXOFLOW_INVALID_FILE, CHECKPOINT);
    exoflow_retrieval_free(retrieval);
    CHECK(unlink(CHECKPOINT) == 0);
}

static void run_cycle(int cycle) {
    train("", NULL);
    retrieve("retrieval = { method = 'metropolis', target_ess = 20, max_model_calls = 1000 }",
             NULL);
    abandon_a_retrieval();
    if (cycle % CYCLES_PER_JOB == 0) {
        const int turn = cycle / CYCLES_PER_JOB;
        run_job(job_of_turn(turn), turn, 1 + turn % 2, CHECKPOINT, NULL);
        unlink(CHECKPOINT);
    }
}

int main(void) {
    /* Each job once, to fill the tables that the library keeps. */
    for (int turn = 0; turn < LEN(JOBS); ++turn) {
        run_cycle(turn * CYCLES_PER_JOB);
    }
    const Usage warm = usage_after(0);
    for (int cycle = 0; cycle < CYCLES; ++cycle) {
        run_cycle(cycle);
    }
    const Usage last = usage_after(CYCLES);
    CHECK(is_flat(warm, last));

    puts("and, to show that a leak is seen, with handles that are never freed:");
    for (int cycle = 0; cycle < CYCLES; ++cycle) {
        exoflow_prior *prior;
        OK(exoflow_prior_uniform(DECAY_LOWER, DECAY_UPPER, DIM, &prior));
    }
    CHECK(!is_flat(last, usage_after(CYCLES)));
    return 0;
}
