/* A variational retrieval, its flow, and a second run inside that flow's bounds. */
#include "decay.h"

int main(void) {
    exoflow_flow *fitted, *loaded;
    exoflow_retrieval *retrieval = decay_retrieval("retrieval.method = 'variational'");
    FAILS(exoflow_retrieval_flow(retrieval, &fitted), EXOFLOW_UNAVAILABLE, "not yet fitted");
    OK(exoflow_retrieval_run_callback(retrieval, decay, NULL, NULL));
    OK(exoflow_retrieval_flow(retrieval, &fitted));
    const Summary found = conclude(retrieval), expected = plain_run();
    CHECK(fabs(found.ln_z - expected.ln_z) < 4 * hypot(found.error, expected.error));

    OK(exoflow_flow_save(fitted, "fitted.safetensors"));
    OK(exoflow_flow_load("fitted.safetensors", &loaded));
    double lower[DIM], upper[DIM], draws[2][DIM];
    OK(exoflow_flow_sample(fitted, NULL, NULL, 0, 1, draws[0], DIM));
    OK(exoflow_flow_sample(loaded, NULL, NULL, 0, 1, draws[1], DIM));
    CHECK(memcmp(draws[0], draws[1], sizeof draws[0]) == 0);

    FAILS(exoflow_flow_bounds(loaded, NULL, NULL, 0, -1, lower, upper, DIM),
          EXOFLOW_INVALID_ARGUMENT, "margin is -1");
    OK(exoflow_flow_bounds(loaded, NULL, NULL, 0, 0.5, lower, upper, DIM));
    exoflow_prior *narrow;
    exoflow_observation *observation;
    OK(exoflow_prior_uniform(lower, upper, DIM, &narrow));
    OK(exoflow_observation_new(DECAY_Y, DECAY_SIGMA, TIMES, &observation));
    OK(exoflow_retrieval_new(narrow, observation, NULL, &retrieval));
    OK(exoflow_retrieval_set_derived_count(retrieval, 1));
    OK(exoflow_retrieval_set_name(retrieval, EXOFLOW_DERIVED, 0, "half_life", "s"));
    OK(exoflow_retrieval_run_callback(retrieval, decay, NULL, NULL));

    double ln_share = 0;
    for (int axis = 0; axis < DIM; ++axis) {
        ln_share += log((upper[axis] - lower[axis]) / (DECAY_UPPER[axis] - DECAY_LOWER[axis]));
    }
    CHECK(ln_share < -3 && fabs(conclude(retrieval).ln_z + ln_share - found.ln_z) < 0.1);

    exoflow_observation_free(observation);
    exoflow_prior_free(narrow);
    exoflow_flow_free(loaded);
    exoflow_flow_free(fitted);
    return 0;
}
