/* The dayside of WASP-43 b: its temperatures and gases, from Hubble's and Spitzer's eclipses.
 *
 * Run it from the folder that holds examples/.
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

int main(void) {
    exoflow_config *config = NULL;
    exoflow_model *model = NULL;
    exoflow_prior *prior = NULL;
    exoflow_observation *dayside = NULL;
    check(exoflow_config_load("examples/wasp43b.toml", &config));
    check(exoflow_model_new(config, &model));
    check(exoflow_prior_of_model(model, &prior));
    check(exoflow_observation_load(config, &dayside));

    char text[4096];
    check(exoflow_model_warnings(model, text, sizeof text, NULL));
    if (text[0] != '\0') {
        fprintf(stderr, "%s\n", text);
    }

    exoflow_retrieval *retrieval = NULL;
    exoflow_posterior *posterior = NULL;
    check(exoflow_retrieval_new(prior, dayside, config, &retrieval));
    check(exoflow_retrieval_run(retrieval, model));
    check(exoflow_retrieval_posterior(retrieval, &posterior));
    check(exoflow_posterior_report(posterior, text, sizeof text, NULL));
    printf("%s\n", text);

    exoflow_posterior_free(posterior);
    exoflow_retrieval_free(retrieval);
    exoflow_observation_free(dayside);
    exoflow_prior_free(prior);
    exoflow_model_free(model);
    exoflow_config_free(config);
    return EXIT_SUCCESS;
}
