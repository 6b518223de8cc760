/* What a host sees of the GPU. With the argument "absent", there must be none to use. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fenv.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../c/check.h"

enum { POINTS = 1000, HANG_SECONDS = 60, NOT_BUILT = 77 };

static Setup gpu;

static exoflow_status sample(const exoflow_config *config) {
    static double theta[6 * POINTS];
    return exoflow_flow_sample(gpu.flow, config, WHOLE(K2_111B_CONDITION), 1, WHOLE(theta));
}

static exoflow_status train(void) {
    exoflow_flow *flow = NULL;
    const exoflow_status status =
        exoflow_flow_train_on_model(gpu.model, gpu.config, NULL, NULL, &flow);
    exoflow_flow_free(flow);
    return status;
}

static void in_child(void (*work)(void)) {
    int status;
    const pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        work();
        _exit(EXIT_SUCCESS);
    }
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

static void uses_the_gpu(void) {
    OK(sample(gpu.config));
    OK(train());
}

static void is_refused(const char *words) {
    FAILS(sample(gpu.config), EXOFLOW_UNAVAILABLE, words);
    FAILS(train(), EXOFLOW_UNAVAILABLE, words);
    OK(sample(NULL));
}

static void has_only_the_cpu(void) {
    is_refused("forked");
    tear_down(gpu);
}

static void keeps_the_hosts_context(void) {
    int (*get_current)(void **);
    void *context = &gpu;
    *(void **)&get_current = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent");
    CHECK(get_current(&context) == 0 && context == NULL);
}

static void read_handlers(struct sigaction *handlers) {
    for (int number = 1; number <= SIGSYS; ++number) {
        CHECK(sigaction(number, NULL, &handlers[number]) == 0);
    }
}

/* It runs after CUDA's own handlers, as a C++ host's static destructors would. */
static void free_at_exit(void) { tear_down(gpu); }

int main(int count, char **arguments) {
    gpu = set_up(INTERIOR TINY_TRAINING);
    if (exoflow_config_update(gpu.config, "device = 'cuda'") != EXOFLOW_OK) {
        CHECK(message_has("--features cuda"));
        return NOT_BUILT;
    }
    if (count > 1 && strcmp(arguments[1], "absent") == 0) {
        is_refused("or set device = \"cpu\"");
        return EXIT_SUCCESS;
    }
    struct sigaction before[SIGSYS + 1], after[SIGSYS + 1];
    read_handlers(before);
    atexit(free_at_exit);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);

    in_child(uses_the_gpu);
    uses_the_gpu();
    in_child(has_only_the_cpu);
    uses_the_gpu();

    keeps_the_hosts_context();
    read_handlers(after);
    for (int number = 1; number <= SIGSYS; ++number) {
        CHECK(before[number].sa_handler == after[number].sa_handler);
    }
    return EXIT_SUCCESS;
}
