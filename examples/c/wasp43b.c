/* The dayside of WASP-43 b: a model beside the data, with ln L and its gradient.
 *
 * Run it from the folder that holds examples/.
 */
#include <stdio.h>
#include <stdlib.h>

#include <exoflow.h>

enum { PARAMETERS = 8, BINS = 17 };
enum { WAVELENGTH_UM, FULL_WIDTH_UM, BIN_COLUMNS };
enum { DEPTH, SIGMA_MINUS, SIGMA_PLUS, DATA_COLUMNS };
static const double PPM = 1e6;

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
    exoflow_observation *dayside = NULL;
    check(exoflow_config_load("examples/wasp43b.toml", &config));
    check(exoflow_model_new(config, &model));
    check(exoflow_observation_load(config, &dayside));

    char text[4096];
    check(exoflow_model_warnings(model, text, sizeof text, NULL));
    if (text[0] != '\0') {
        fprintf(stderr, "%s\n", text);
    }

    /* Four temperatures in K, and log10 of the mixing ratios of H2O, CO, CO2 and CH4. */
    const double theta[PARAMETERS] = {1900, 1500, 1620, 1600, -4.3, -5.4, -8, -10};
    double bins[BINS][BIN_COLUMNS], data[BINS][DATA_COLUMNS], depths[BINS], ln_l;
    check(exoflow_model_bins(model, *bins, BINS * BIN_COLUMNS));
    check(exoflow_observation_values(dayside, *data, BINS * DATA_COLUMNS));
    check(exoflow_model_evaluate(model, theta, PARAMETERS, depths, BINS));
    check(exoflow_observation_ln_likelihood(dayside, depths, BINS, &ln_l, 1));

    /* The vjp carries d ln L / d depth back to the parameters. */
    double cotangent[BINS], gradient[PARAMETERS];
    check(exoflow_observation_ln_likelihood_gradient(dayside, depths, BINS, cotangent, BINS));
    check(exoflow_model_vjp(model, theta, PARAMETERS, cotangent, BINS, depths, BINS, gradient,
                            PARAMETERS));

    printf(" centre/um  width/um  data/ppm error/ppm model/ppm\n");
    for (int bin = 0; bin < BINS; ++bin) {
        printf("%10.4f%10.4f%10.1f%10.1f%10.1f\n", bins[bin][WAVELENGTH_UM],
               bins[bin][FULL_WIDTH_UM], PPM * data[bin][DEPTH], PPM * data[bin][SIGMA_PLUS],
               PPM * depths[bin]);
    }
    printf("\nln L %.2f, with the gradient\n", ln_l);
    for (int index = 0; index < PARAMETERS; ++index) {
        check(exoflow_model_name(model, EXOFLOW_PARAMETERS, index, text, sizeof text, NULL));
        printf("%-20s%10.2E\n", text, gradient[index]);
    }

    exoflow_observation_free(dayside);
    exoflow_model_free(model);
    exoflow_config_free(config);
    return EXIT_SUCCESS;
}
