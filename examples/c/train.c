/* Trains a flow on the model of a config file, and saves it.
 *
 *     train data/interior.toml interior.safetensors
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

static int32_t report(void *stream, int64_t epoch, double training_loss, double validation_loss) {
    fprintf(stream, "epoch %d: training loss %.4f, validation loss %.4f\n", (int)epoch,
            training_loss, validation_loss);
    return 0;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s CONFIG.toml WEIGHTS.safetensors\n", argv[0]);
        return EXIT_FAILURE;
    }
    exoflow_config *config = NULL;
    exoflow_model *model = NULL;
    exoflow_flow *flow = NULL;

    check(exoflow_config_load(argv[1], &config));
    check(exoflow_model_new(config, &model));
    check(exoflow_flow_train_on_model(model, config, report, stderr, &flow));
    check(exoflow_flow_save(flow, argv[2]));

    exoflow_flow_free(flow);
    exoflow_model_free(model);
    exoflow_config_free(config);
    return EXIT_SUCCESS;
}
