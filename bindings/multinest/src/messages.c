/* MultiNest's entries return nothing, so this library, unlike libexoflow, speaks for itself. */
#include <stdarg.h>
#include <stdio.h>

#include "internal.h"

#define NAME(status) [status] = #status

static const char *const STATUS_NAMES[] = {
    NAME(EXOFLOW_OK),
    NAME(EXOFLOW_INVALID_ARGUMENT),
    NAME(EXOFLOW_INVALID_CONFIG),
    NAME(EXOFLOW_IO_ERROR),
    NAME(EXOFLOW_INVALID_FILE),
    NAME(EXOFLOW_OUT_OF_MEMORY),
    NAME(EXOFLOW_UNAVAILABLE),
    NAME(EXOFLOW_NUMERICAL_ERROR),
    NAME(EXOFLOW_INTERNAL_ERROR),
    NAME(EXOFLOW_PENDING),
    NAME(EXOFLOW_STOPPED),
    NAME(EXOFLOW_CHECKPOINT_MISMATCH),
    NAME(EXOFLOW_CHECKPOINT_LOCKED),
};

exoflow_status fail(exoflow_status status, const char *format, ...) {
    char message[MESSAGE_LEN];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    exoflow_set_last_error(message);
    return status;
}

void notify(const char *format, ...) {
    char message[MESSAGE_LEN];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    fprintf(stderr, "exoflow: %s\n", message);
    fflush(stderr);
}

/* The library's messages speak of its own interface. */
static const char *translation(exoflow_status status) {
    switch (status) {
        case EXOFLOW_CHECKPOINT_MISMATCH:
        case EXOFLOW_INVALID_FILE:
            return ". To start again, set resume to false or give another root";
        case EXOFLOW_NUMERICAL_ERROR:
            return ". Here y is what loglike gives, and NaN or a value up to logZero rejects";
        case EXOFLOW_INVALID_CONFIG:
            return ". Check root, and the variable " CONFIG_VARIABLE;
        default:
            return "";
    }
}

void describe_failure(exoflow_status status, char text[MESSAGE_LEN]) {
    char message[MESSAGE_LEN - NAME_MAX] = "";
    const bool has_name = (size_t)status < sizeof STATUS_NAMES / sizeof *STATUS_NAMES;
    exoflow_last_error(message, sizeof message);
    snprintf(text, MESSAGE_LEN, "failed: %s: %s%s", has_name ? STATUS_NAMES[status] : "error",
             message, translation(status));
}
