#include <exoflow.h>
#include <stdio.h>
#include <time.h>

enum { POINTS = 10000, REPEATS = 6 };
enum { SPECTRA = 200, THETA_LEN = 8 * SPECTRA, DEPTHS_LEN = 17 * SPECTRA };
enum { EVALUATE, SAMPLE, ECLIPSE_EVALUATE, ECLIPSE_VJP, CALLS };

static double now(void) { return (double)clock() / CLOCKS_PER_SEC; }

int main(void) {
    static double theta[6 * POINTS], y[4 * POINTS], draws[6 * POINTS];
    static double atmospheres[THETA_LEN], gradient[THETA_LEN];
    static double depths[DEPTHS_LEN], cotangent[DEPTHS_LEN];
    const double condition[8] = {5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74};
    double best[CALLS];
    exoflow_config *config = NULL, *run = NULL;
    exoflow_model *model = NULL, *eclipse = NULL;
    exoflow_flow *flow = NULL;

    int failed = exoflow_config_new("model.kind = 'interior'", &config) ||
                 exoflow_model_new(config, &model) || exoflow_flow_builtin("interior", &flow) ||
                 exoflow_model_sample_prior(model, 1, theta, 6 * POINTS) ||
                 exoflow_config_load("examples/wasp43b.toml", &run) ||
                 exoflow_model_new(run, &eclipse) ||
                 exoflow_model_sample_prior(eclipse, 1, atmospheres, THETA_LEN) ||
                 exoflow_model_evaluate(eclipse, atmospheres, THETA_LEN, cotangent, DEPTHS_LEN);
    for (int repeat = 0; repeat < REPEATS; ++repeat) {
        double starts[CALLS + 1];
        starts[EVALUATE] = now();
        failed |= exoflow_model_evaluate(model, theta, 6 * POINTS, y, 4 * POINTS);
        starts[SAMPLE] = now();
        failed |= exoflow_flow_sample(flow, NULL, condition, 8, 1, draws, 6 * POINTS);
        starts[ECLIPSE_EVALUATE] = now();
        failed |= exoflow_model_evaluate(eclipse, atmospheres, THETA_LEN, depths, DEPTHS_LEN);
        starts[ECLIPSE_VJP] = now();
        failed |= exoflow_model_vjp(eclipse, atmospheres, THETA_LEN, cotangent, DEPTHS_LEN, depths,
                                    DEPTHS_LEN, gradient, THETA_LEN);
        starts[CALLS] = now();
        for (int call = 0; call < CALLS; ++call) {
            const double seconds = starts[call + 1] - starts[call];
            if (repeat == 0 || seconds < best[call]) {
                best[call] = seconds;
            }
        }
    }
    for (int call = 0; call < CALLS; ++call) {
        printf("%g\n", best[call]);
    }
    return failed;
}
