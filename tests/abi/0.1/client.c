/* A program of release 0.1, which is never edited. Its argument is the folder that it lies in. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "exoflow.h"

#define CHECK(condition)                               \
    if (!(condition)) {                                \
        printf("line %d: %s\n", __LINE__, #condition); \
        return 1;                                      \
    }

static int32_t count_epoch(void *epochs, int64_t epoch, double training, double validation) {
    *(int64_t *)epochs = epoch;
    return !(training < 100 && validation < 100);
}

#define PLANET                                                              \
    "[model]\nkind = 'transit'\n[model.parameters]\nstar_radius_rsun = 1\n" \
    "planet_mass_mjup = 1\nplanet_radius_rjup = 1\nvmr_H2O = 1e-4\n"

static int atmospheres(const char *folder) {
    const char *const profiles[2] = {
        PLANET "temperature_0_k = 1500\ntemperature_1_k = 900\npressure_1_pa = 10", PLANET
        "irradiation_temperature_k = 1500\ninternal_temperature_k = 100\n"
        "kappa_ir_m2_kg = 1e-3\nkappa_v1_m2_kg = 1e-3\nkappa_v2_m2_kg = 1e-4\n"
        "visible_2_fraction = 0.5\noffset_ppm = 1"};
    const double temperature_k = 1500;
    double depths[3], slopes[3];
    char path[4096];
    exoflow_config *config;
    exoflow_model *model;

    snprintf(path, sizeof path, "%s/every_atmosphere_key.toml", folder);
    CHECK(exoflow_config_load(path, &config) == EXOFLOW_OK);
    CHECK(exoflow_model_new(config, &model) == EXOFLOW_OK);
    CHECK(exoflow_model_jacobian(model, &temperature_k, 1, depths, 3, slopes, 3) == EXOFLOW_OK);
    /* A ratio of Planck functions, and the offset. */
    CHECK(fabs(depths[2] - 1.283e-3) < 1e-5 && slopes[2] > 0);
    CHECK(exoflow_config_update(config, "spectrum = [{ file = 'a.spx', block = 1 }]") ==
          EXOFLOW_OK);
    exoflow_model_free(model);
    exoflow_config_free(config);

    for (int index = 0; index < 2; ++index) {
        CHECK(exoflow_config_new(profiles[index], &config) == EXOFLOW_OK);
        CHECK(exoflow_model_new(config, &model) == EXOFLOW_OK);
        exoflow_model_free(model);
        exoflow_config_free(config);
    }
    return 0;
}

static int32_t doubled(void *unused, const double *cube, int64_t dim, double *theta) {
    (void)unused;
    theta[0] = 2 * cube[0];
    return dim != 1;
}

static int32_t identity(void *unused, int32_t kind, const double *theta, double *y, double *derived,
                        double *slopes) {
    (void)unused, (void)derived;
    y[0] = theta[0];
    if (kind == EXOFLOW_JACOBIANS) {
        slopes[0] = 1;
    }
    return EXOFLOW_FINE;
}

static int32_t note_calls(void *noted, const char *stage, int64_t calls, double ess,
                          double chi_squared) {
    *(int64_t *)noted = calls;
    return !(stage[0] && ess >= 0 && chi_squared >= 0);
}

static int own_model(void) {
    const double y = 1, sigma = 0.1;
    double ln_z, error;
    int64_t calls = 0;
    exoflow_prior *prior;
    exoflow_observation *seen;
    exoflow_retrieval *retrieval;
    exoflow_posterior *posterior;

    CHECK(exoflow_prior_from_transform(doubled, NULL, 1, &prior) == EXOFLOW_OK);
    CHECK(exoflow_observation_new(&y, &sigma, 1, &seen) == EXOFLOW_OK);
    CHECK(exoflow_retrieval_new(prior, seen, NULL, &retrieval) == EXOFLOW_OK);
    CHECK(exoflow_retrieval_offer_jacobians(retrieval, 1, 1) == EXOFLOW_OK);
    CHECK(exoflow_retrieval_run_callback(retrieval, identity, note_calls, &calls) == EXOFLOW_OK);
    CHECK(exoflow_retrieval_posterior(retrieval, &posterior) == EXOFLOW_OK);
    CHECK(exoflow_posterior_evidence(posterior, &ln_z, &error) == EXOFLOW_OK);
    CHECK(calls > 0 && fabs(ln_z - log(0.5)) < 0.15);

    exoflow_posterior_free(posterior);
    exoflow_retrieval_free(retrieval);
    exoflow_observation_free(seen);
    exoflow_prior_free(prior);
    return 0;
}

int main(int argc, char **argv) {
    const double earth[6] = {1.0, 0.325, 0.0, 0.0, 0.423, 0.519};
    const double y[4] = {5.29, 1.82, 1.82, 2.51}, sigma[4] = {0.765, 0.10, 0.43, 0.74};
    const double half = 0.5;
    double predicted[4], median, ln_z, elbo, error, ess;
    int64_t column, epochs = 0;
    int32_t verdict;
    char text[4096];
    exoflow_config *config;
    exoflow_model *model;
    exoflow_flow *flow, *trained;
    exoflow_observation *planet;
    exoflow_posterior *posterior;

    CHECK(argc == 2 && exoflow_version() >= EXOFLOW_VERSION_NUMBER);
    snprintf(text, sizeof text, "%s/every_key.toml", argv[1]);
    CHECK(exoflow_config_load(text, &config) == EXOFLOW_OK);
    CHECK(exoflow_model_new(config, &model) == EXOFLOW_OK);
    CHECK(exoflow_model_evaluate(model, earth, 6, predicted, 4) == EXOFLOW_OK);
    CHECK(fabs(predicted[1] - 0.98327) < 2e-4);
    CHECK(exoflow_model_evaluate(model, earth, 5, predicted, 4) == EXOFLOW_INVALID_ARGUMENT);
    CHECK(exoflow_last_error(text, sizeof text) > 0 && strstr(text, "theta"));

    CHECK(exoflow_flow_load("absent", &flow) == EXOFLOW_IO_ERROR);
    CHECK(exoflow_flow_builtin("interior", &flow) == EXOFLOW_OK);
    CHECK(exoflow_observation_new(y, sigma, 4, &planet) == EXOFLOW_OK);
    CHECK(exoflow_flow_posterior(flow, planet, model, config, &posterior) == EXOFLOW_OK);
    CHECK(exoflow_posterior_column(posterior, "r_core", &column) == EXOFLOW_OK && column == 11);
    CHECK(exoflow_posterior_quantiles(posterior, column, &half, 1, &median) == EXOFLOW_OK);
    CHECK(exoflow_posterior_evidence(posterior, &ln_z, &error) == EXOFLOW_OK);
    CHECK(exoflow_posterior_elbo(posterior, &elbo, &error) == EXOFLOW_OK);
    CHECK(exoflow_posterior_ess(posterior, &ess) == EXOFLOW_OK);
    CHECK(exoflow_posterior_verdict(posterior, &verdict) == EXOFLOW_OK);
    CHECK(fabs(median - 0.555) < 0.02 && fabs(ln_z + 6.02) < 0.05 && elbo < ln_z + 0.05);
    CHECK(ess >= 5000 && verdict == EXOFLOW_TRUSTED);

    CHECK(exoflow_flow_train_on_model(model, config, count_epoch, &epochs, &trained) == EXOFLOW_OK);
    CHECK(epochs == 2);
    CHECK(exoflow_config_update(config, "model.water_table = 'absent'") == EXOFLOW_OK);

    exoflow_flow_free(trained);
    exoflow_posterior_free(posterior);
    exoflow_observation_free(planet);
    exoflow_flow_free(flow);
    exoflow_model_free(model);
    exoflow_config_free(config);
    return atmospheres(argv[1]) || own_model();
}
