/* The interior of K2-111 b: its posterior and evidence.
 *
 * It uses the built-in network, or the weight file that is given as its argument.
 */
#include <stdio.h>
#include <stdlib.h>

#include <exoflow.h>

static void check(exoflow_status status) {
    if (status != EXOFLOW_OK) {
        char message[1024];
        exoflow_last_error(message, sizeof message);
        fprintf(stderr, "exoflow: %s\n", message);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv) {
    exoflow_config *config = NULL;
    exoflow_model *model = NULL;
    exoflow_flow *flow = NULL;
    exoflow_observation *planet = NULL;
    exoflow_posterior *posterior = NULL;

    check(exoflow_config_new("[model]\nkind = 'interior'", &config));
    check(exoflow_model_new(config, &model));
    check(argc > 1 ? exoflow_flow_load(argv[1], &flow) : exoflow_flow_builtin("interior", &flow));

    /* The forward model: m_tot, w_core, w_vol, x_s, x_sio2, x_mgo to the four observables. */
    const double theta[6] = {5.29, 0.1, 0.25, 0.25, 0.41, 0.48};
    double predicted[4];
    check(exoflow_model_evaluate(model, theta, 6, predicted, 4));
    printf("With 25 %% water, 5.29 Earth masses have a radius of %.4f.\n\n", predicted[1]);

    /* The inverse problem: mass and radius in Earth units, Si/Fe and Mg/Fe. */
    const double y[4] = {5.29, 1.82, 1.82, 2.51};
    const double sigma[4] = {0.765, 0.10, 0.43, 0.74};
    check(exoflow_observation_new(y, sigma, 4, &planet));
    check(exoflow_flow_posterior(flow, planet, model, config, &posterior));

    char report[4096];
    check(exoflow_posterior_report(posterior, report, sizeof report, NULL));
    printf("K2-111 b\n%s\n", report);

    int32_t verdict;
    check(exoflow_posterior_verdict(posterior, &verdict));

    exoflow_posterior_free(posterior);
    exoflow_observation_free(planet);
    exoflow_flow_free(flow);
    exoflow_model_free(model);
    exoflow_config_free(config);
    return verdict == EXOFLOW_TRUSTED ? EXIT_SUCCESS : EXIT_FAILURE;
}
