#include <exoflow.h>
#include <stdio.h>
#include <time.h>

enum { POINTS = 10000, FEW = 200, REPEATS = 4 };
enum { SPECTRA = 200, THETA_LEN = 8 * SPECTRA, DEPTHS_LEN = 17 * SPECTRA };
enum call {
    EVALUATE,
    EVALUATE_EACH,
    SAMPLE,
    SAMPLE_EACH,
    ECLIPSE_EVALUATE,
    ECLIPSE_VJP,
    POSTERIOR,
    QUANTILES,
    WRITE_CSV,
    LOAD_FLOW,
    CALLS
};

static const double condition[8] = {5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74};
static const double levels[3] = {0.16, 0.5, 0.84};
static double theta[6 * POINTS], y[4 * POINTS], draws[6 * POINTS];
static double atmospheres[THETA_LEN], gradient[THETA_LEN];
static double depths[DEPTHS_LEN], cotangent[DEPTHS_LEN];
static exoflow_model *model, *eclipse;
static exoflow_flow *flow;
static exoflow_observation *planet;
static exoflow_posterior *posterior;

static double now(void) { return (double)clock() / CLOCKS_PER_SEC; }

static int make_call(enum call call) {
    int failed = 0;
    switch (call) {
        case EVALUATE:
            return exoflow_model_evaluate(model, theta, 6 * POINTS, y, 4 * POINTS);
        case EVALUATE_EACH:
            for (int point = 0; point < POINTS; ++point) {
                failed |= exoflow_model_evaluate(model, theta + 6 * point, 6, y, 4);
            }
            return failed;
        case SAMPLE:
            return exoflow_flow_sample(flow, NULL, condition, 8, 1, draws, 6 * POINTS);
        case SAMPLE_EACH:
            for (int seed = 1; seed <= FEW; ++seed) {
                failed |= exoflow_flow_sample(flow, NULL, condition, 8, seed, draws, 6);
            }
            return failed;
        case ECLIPSE_EVALUATE:
            return exoflow_model_evaluate(eclipse, atmospheres, THETA_LEN, depths, DEPTHS_LEN);
        case ECLIPSE_VJP:
            return exoflow_model_vjp(eclipse, atmospheres, THETA_LEN, cotangent, DEPTHS_LEN, depths,
                                     DEPTHS_LEN, gradient, THETA_LEN);
        case POSTERIOR:
            exoflow_posterior_free(posterior);
            return exoflow_flow_posterior(flow, planet, model, NULL, &posterior);
        case QUANTILES:
            for (int round = 0; round < FEW; ++round) {
                failed |= exoflow_posterior_quantiles(posterior, 2, levels, 3, y);
            }
            return failed;
        case WRITE_CSV:
            return exoflow_posterior_write_csv(posterior, "target/bench.csv");
        default:
            exoflow_flow_free(flow);
            return exoflow_flow_load("data/interior.safetensors", &flow);
    }
}

int main(void) {
    exoflow_config *config = NULL, *run = NULL;
    int failed = exoflow_config_new("model.kind = 'interior'", &config) ||
                 exoflow_model_new(config, &model) || exoflow_flow_builtin("interior", &flow) ||
                 exoflow_model_sample_prior(model, 1, theta, 6 * POINTS) ||
                 exoflow_observation_new(condition, condition + 4, 4, &planet) ||
                 exoflow_config_load("examples/wasp43b.toml", &run) ||
                 exoflow_model_new(run, &eclipse) ||
                 exoflow_model_sample_prior(eclipse, 1, atmospheres, THETA_LEN) ||
                 exoflow_model_evaluate(eclipse, atmospheres, THETA_LEN, cotangent, DEPTHS_LEN);
    for (enum call call = 0; call < CALLS; ++call) {
        double best = 0;
        for (int repeat = 0; repeat < REPEATS; ++repeat) {
            const double start = now();
            failed |= make_call(call);
            const double seconds = now() - start;
            if (repeat == 0 || seconds < best) {
                best = seconds;
            }
        }
        printf("%g\n", best);
    }
    return failed;
}
