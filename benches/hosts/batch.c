#include <exoflow.h>
#include <stdio.h>
#include <time.h>

enum { POINTS = 10000, REPEATS = 6 };

static double now(void) { return (double)clock() / CLOCKS_PER_SEC; }

static double least(double first, double second) { return first < second ? first : second; }

int main(void) {
    static double theta[6 * POINTS], y[4 * POINTS], draws[6 * POINTS];
    const double condition[8] = {5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74};
    double evaluating = 1e9, sampling = 1e9;
    exoflow_config *config = NULL;
    exoflow_model *model = NULL;
    exoflow_flow *flow = NULL;

    int failed = exoflow_config_new("model.kind = 'interior'", &config) ||
                 exoflow_model_new(config, &model) || exoflow_flow_builtin("interior", &flow) ||
                 exoflow_model_sample_prior(model, 1, theta, 6 * POINTS);
    for (int repeat = 0; repeat < REPEATS; ++repeat) {
        const double start = now();
        failed |= exoflow_model_evaluate(model, theta, 6 * POINTS, y, 4 * POINTS);
        const double middle = now();
        failed |= exoflow_flow_sample(flow, NULL, condition, 8, 1, draws, 6 * POINTS);
        sampling = least(sampling, now() - middle);
        evaluating = least(evaluating, middle - start);
    }
    printf("%g %g\n", evaluating, sampling);
    return failed;
}
