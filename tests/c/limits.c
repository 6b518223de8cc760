/* Input past each limit of docs/config.md is refused by name, with little memory and CPU time. */
#define _GNU_SOURCE
#include <stdint.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "decay.h"

#define PATH "input"
#define KIB (INT64_C(1) << 10)
#define MIB (INT64_C(1) << 20)
/* For each case. */
#define MAX_DATA_BYTES (400 * MIB)
#define MAX_CPU_SECONDS 5

/* ---- Writing the input ---- */

/* A text, with a part that is repeated. The part may show its number, as %d. */
typedef struct {
    const char *start, *part;
    int64_t times;
    const char *end;
} Text;

typedef struct {
    char *bytes;
    size_t len;
} Bytes;

static Bytes spelled(Text text) {
    Bytes out;
    FILE *stream = open_memstream(&out.bytes, &out.len);
    fputs(text.start ? text.start : "", stream);
    for (int number = 1; number <= text.times; ++number) {
        fprintf(stream, text.part, number);
    }
    fputs(text.end ? text.end : "", stream);
    CHECK(fclose(stream) == 0);
    return out;
}

static void put_number(FILE *file, uint64_t number, size_t bytes) {
    fwrite(&number, bytes, 1, file);
}

static uint32_t crc_32(uint32_t sum, const void *bytes, size_t len) {
    sum = ~sum;
    for (size_t bit = 0; bit < 8 * len; ++bit) {
        const uint32_t next = ((const unsigned char *)bytes)[bit / 8] >> bit % 8;
        sum = (sum >> 1) ^ ((sum ^ next) & 1 ? 0xedb88320 : 0);
    }
    return ~sum;
}

static void plain(FILE *file, Bytes text) { fwrite(text.bytes, 1, text.len, file); }

static void copy(FILE *file, Bytes path) {
    FILE *source = fopen(path.bytes, "r");
    CHECK(source != NULL);
    for (int byte; (byte = fgetc(source)) != EOF;) {
        fputc(byte, file);
    }
    fclose(source);
}

/* Zeros, one more than the text says. They take no room on the disk. */
static void zeros(FILE *file, Bytes text) {
    CHECK(ftruncate(fileno(file), atoll(text.bytes) + 1) == 0);
}

/* A file of ours with no tensor. The text is its header's key, a space, and its JSON. */
static void tensor_file(FILE *file, Bytes text) {
    char *json = strchr(text.bytes, ' ');
    *json++ = '\0';
    put_number(file, 0, 8);
    fprintf(file, "{\"__metadata__\":{\"%s\":\"", text.bytes);
    for (char *letter = json; *letter; ++letter) {
        if (*letter == '\'') {
            *letter = '"';
            fputc('\\', file);
        }
        fputc(*letter, file);
    }
    fputs("\"},\"checksum\":{\"dtype\":\"U8\",\"shape\":[4],\"data_offsets\":[0,4]}}", file);
    const long head_len = ftell(file) - 8;
    put_number(file, crc_32(0, json, strlen(json)), 4);
    rewind(file);
    put_number(file, head_len, 8);
}

/* A retrieval's checkpoint, whose one record is the text. */
static void journal(FILE *file, Bytes text) {
    const char start[28] = "exoflow-checkpt\n\1";
    const uint64_t len = text.len;
    fwrite(start, 1, sizeof start, file);
    put_number(file, crc_32(0, start, sizeof start), 4);
    put_number(file, len, 8);
    put_number(file, crc_32(crc_32(0, &len, 8), text.bytes, len), 4);
    plain(file, text);
}

/* In the format before PyTorch 1.6: a magic number, two notes, the text, and no storage. */
static void pickle(FILE *file, Bytes text) {
    fprintf(file, "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.N.N.%s.].", text.bytes);
}

static void npy(FILE *file, Bytes header) {
    fputs("\x93NUMPY", file);
    put_number(file, 2, 2);
    put_number(file, header.len, 4);
    plain(file, header);
}

/* The text has its numbers of channels, pressures, temperatures and g-points. */
static void kta(FILE *file, Bytes text) {
    int32_t words[10] = {0};
    CHECK(sscanf(text.bytes, "%d %d %d %d", words + 1, words + 5, words + 6, words + 7) == 4);
    fwrite(words, sizeof words, 1, file);
}

/* ---- Reading it. Each gives the first status that is not EXOFLOW_OK. ---- */

#define TRY(call)                             \
    do {                                      \
        const exoflow_status status = (call); \
        if (status != EXOFLOW_OK) {           \
            return status;                    \
        }                                     \
    } while (0)

static exoflow_config *config;
static exoflow_model *model;
static exoflow_flow *flow;

static exoflow_status as_run_file(void) {
    TRY(exoflow_config_load(PATH, &config));
    return exoflow_model_new(config, &model);
}

static exoflow_status as_weights(void) { return exoflow_flow_load(PATH, &flow); }

static exoflow_status as_pytorch(void) { return exoflow_flow_import(PATH, NULL, &flow); }

static exoflow_status as_check_rows(void) {
    OK(exoflow_config_load("import/glow.toml", &config));
    OK(exoflow_config_update(config, "import.check_rows = '" PATH "'"));
    return exoflow_flow_import("import/glow.pt", config, &flow);
}

static exoflow_status as_posterior(void) {
    exoflow_posterior *posterior;
    return exoflow_posterior_load(PATH, &posterior);
}

static exoflow_status as_retrieval(void) {
    exoflow_retrieval *retrieval = decay_retrieval("retrieval.checkpoint = '" PATH "'");
    return exoflow_retrieval_run_callback(retrieval, decay, NULL, NULL);
}

static exoflow_status as_training(void) {
    const Setup setup = set_up(INTERIOR TINY_TRAINING);
    OK(exoflow_config_update(setup.config, "training.checkpoint = '" PATH "'"));
    return exoflow_flow_train_on_model(setup.model, setup.config, NULL, NULL, &flow);
}

static exoflow_status as_water(void) {
    OK(exoflow_config_new(INTERIOR "model.water_table = '" PATH "'", &config));
    return exoflow_model_new(config, &model);
}

static exoflow_status as_opacity(const char *name) {
    char toml[64];
    CHECK(rename(PATH, name) == 0);
    sprintf(toml, "model.opacities = ['%s']", name);
    OK(exoflow_config_load("one_bin.toml", &config));
    OK(exoflow_config_update(config, toml));
    return exoflow_model_new(config, &model);
}

static exoflow_status as_hdf5(void) { return as_opacity("H2O.h5"); }
static exoflow_status as_kta(void) { return as_opacity("H2O.kta"); }
static exoflow_status as_exo_transmit(void) { return as_opacity("opacH2O.dat"); }
static exoflow_status as_hitran(void) { return as_opacity("H2-H2.cia"); }
static exoflow_status as_nemesis_cia(void) { return as_opacity("pairs.tab"); }

static exoflow_status as_spectrum(void) {
    exoflow_observation *observation;
    OK(exoflow_config_new("[[spectrum]]\nfile = '" PATH "'", &config));
    return exoflow_observation_load(config, &observation);
}

static exoflow_status as_table(void) {
    OK(exoflow_config_new("training.tables = '" PATH "'", &config));
    return exoflow_flow_train_on_tables(config, NULL, NULL, &flow);
}

static exoflow_status as_training_run(void) {
    OK(exoflow_config_load(PATH, &config));
    return exoflow_flow_train_on_tables(config, NULL, NULL, &flow);
}

/* ---- The cases ---- */

typedef struct {
    exoflow_status (*read)(void);
    void (*write)(FILE *, Bytes);
    Text text;
    /* In the message. */
    const char *words;
} Case;

#define ONLY(text) {text, "", 0, ""}
#define WEIGHTS_START                                                                        \
    "exoflow.flow {'version':1,'description':{'parameters':[{'name':'a','unit':''}],"        \
    "'parameter_ranges':[[0,1]],'parameter_map':{'scaled':[{'log':false,'mean':0,'sd':1}]}," \
    "'observables':[],'observable_ranges':[],'observable_scalings':[],'noise':null,"         \
    "'model_settings':'','training':''},'layers':["
#define NPY_END "'fortran_order': False, 'shape': (0,)}"
#define IN_HDF5(name) \
    ONLY("[training]\ntables = 'oversized/datasets.h5'\nparameters = ['" name "']")

static const Case CASES[] = {
    {as_run_file, zeros, ONLY("1048576"), "limit of 1048576 bytes"},
    {as_run_file, plain, {"a = ", "[", 100000, ""}, "recurs"},
    {as_run_file, plain, {"a = ", "{ a = ", 100000, ""}, "recurs"},
    {as_run_file, plain, {"", "a.", 100000, "a = 1"}, "recurs"},
    {as_run_file, plain, ONLY("threads = 1025"), "1024"},
    {as_run_file, plain, ONLY("network.blocks = 65"), "64"},
    {as_run_file, plain, ONLY("network.hidden = [8193]"), "8192"},
    {as_run_file, plain, {"network.hidden = [", "1, ", 17, "]"}, "16"},
    {as_run_file, plain, ONLY("training.batch_size = 65537"), "65536"},
    {as_run_file, plain, ONLY("retrieval.target_ess = 1000000001"), "1000000000"},
    {as_run_file, plain, ONLY("retrieval.scouts = 10001"), "10000"},
    {as_run_file, plain, ONLY("retrieval.least_batch = 100001"), "100000"},
    {as_run_file, plain, ONLY(TRANSIT "model.layers = 1001"), "1000"},
    {as_run_file, plain, ONLY(ECLIPSE "model.angles = 33"), "32"},
    {as_run_file, plain, {TRANSIT "model.cia = [", "'H2-X%d', ", 51, "]"}, "50"},
    {as_run_file, plain, {TRANSIT "[model.parameters]\n", "offset_%d_ppm = 1\n", 501, ""}, "500"},

    {as_weights, zeros, ONLY("2147483648"), "limit of 2147483648 bytes"},
    {as_weights,
     tensor_file,
     {WEIGHTS_START, "{'kind':'mixing'},", 256, "{'kind':'mixing'}]}"},
     "256 layers"},
    {as_weights,
     tensor_file,
     {WEIGHTS_START "{'kind':'glow','split':", "[", 1000000, ""},
     "damaged"},
    {as_posterior, zeros, ONLY("1099511627776"), "limit of 1099511627776 bytes"},
    {as_posterior,
     tensor_file,
     {"exoflow.posterior {'version':1,'columns':", "[", 1000000, ""},
     "damaged"},
    {as_training, zeros, ONLY("8589934592"), "limit of 8589934592 bytes"},
    {as_training,
     tensor_file,
     {"exoflow.training {'version':1,'recipe':", "[", 1000000, ""},
     "damaged"},
    {as_retrieval, journal, {"\xa1\x65state\xa1\x61?", "\x81", 1000000, ""}, "RecursionLimit"},

    {as_pytorch, zeros, ONLY("2147483648"), "limit of 2147483648 bytes"},
    {as_pytorch, pickle, {"", "N", 4000001, ""}, "4000000 instructions"},
    {as_pytorch, pickle, {"N", "\x85", 1000000, ""}, "nested more than 32 deep"},
    {as_pytorch, pickle, {"N", "q\1h\1\x86", 30, ""}, "4000000 objects"},
    {as_check_rows, zeros, ONLY("134217728"), "limit of 134217728 bytes"},
    {as_check_rows, plain, {"", "1 ", MIB, ""}, "1048576 bytes a line"},

    {as_water, zeros, ONLY("536870912"), "limit of 536870912 bytes"},
    {as_kta, kta, ONLY("33554433 1 1 1"), "33554432"},
    {as_kta, kta, ONLY("1 1025 1 1"), "1024"},
    {as_kta, kta, ONLY("1 1 1025 1"), "1024"},
    {as_kta, kta, ONLY("1 1 1 1025"), "1024"},
    {as_kta, kta, ONLY("33554432 1024 1024 1024"), "truncated"},
    {as_exo_transmit, plain, {"", "%d ", 1025, ""}, "1024"},
    {as_exo_transmit, zeros, ONLY("1099511627776"), "line 1 is too long"},
    {as_hitran, plain, {"", "H2-H2 1 1 1 %d\n1 1e-45\n", 4097, ""}, "4096 blocks"},
    {as_hitran, plain, {"", "H2-H2 1 1 1 300\n%d 1e-45\n", 257, ""}, "256 grids"},
    {as_hitran, plain, ONLY("H2-H2 1 1 4194305 300\n"), "4194304"},
    {as_hdf5, copy, ONLY("oversized/H2O_unwritten.h5"), "never written"},
    {as_hdf5, copy, ONLY("oversized/H2O_half_written.h5"), "1 of the 2"},
    {as_nemesis_cia, zeros, ONLY("16777216"), "limit of 16777216 bytes"},

    {as_spectrum, zeros, ONLY("134217728"), "limit of 134217728 bytes"},
    {as_spectrum, plain, {"", "1\n", 1000001, ""}, "1000000 lines"},
    {as_spectrum, plain, {"", "1 ", 32 * KIB + 1, ""}, "65536 bytes"},
    {as_spectrum, plain, {"", "1 ", 2001, ""}, "2000 columns"},
    {as_spectrum, plain, {"wave_um,dppm,err,instrument\n", "1,100,5,i%d\n", 1001, ""}, "1000"},

    {as_table, plain, {"", "1 ", 2001, ""}, "2000 columns"},
    {as_table, plain, {"", "1", MIB, ""}, "bytes long"},
    {as_table, npy, ONLY("{'descr': '<f8', 'fortran_order': False, 'shape': (0, 100001)}"),
     "100000"},
    {as_table, npy, {"{'descr': [", "('a%d', '<f8', (99999,)), ", 30000, "], " NPY_END}, "100000"},
    {as_table,
     npy,
     {"{'descr': [", "('a%d', '|S1', (99999,)), ", 30000, "], " NPY_END},
     "no numbers"},
    {as_table, npy, {"{'descr': [('", "a", 500000, "', '<f8', (99999,))], " NPY_END}, "256 bytes"},
    {as_table, npy, {"{'descr': '<f8', " NPY_END, " ", MIB, ""}, "1048576"},
    {as_table, npy, {"{'descr': ", "[", 100000, ""}, "header cannot be read"},
    {as_training_run, plain, IN_HDF5("wide"), "100000 columns"},
    {as_training_run, plain, IN_HDF5("many_chunks"), "limit is 100000"},
    {as_training_run, plain, IN_HDF5("large_chunks"), "67108864"},
    {as_training_run, plain, IN_HDF5("unwritten"), "never written"},
    {as_training_run, plain, IN_HDF5("long_unit"), "256 bytes"},
    {as_table, copy, ONLY("oversized/arrays.npz"), "250000 columns"},
};

static int is_refused(const Case *it) {
    const struct rlimit memory = {MAX_DATA_BYTES, MAX_DATA_BYTES},
                        cpu = {MAX_CPU_SECONDS, MAX_CPU_SECONDS};
    FILE *file = fopen(PATH, "w");
    const Bytes text = spelled(it->text);
    it->write(file, text);
    free(text.bytes);
    CHECK(fclose(file) == 0 && setrlimit(RLIMIT_DATA, &memory) == 0 &&
          setrlimit(RLIMIT_CPU, &cpu) == 0);

    const exoflow_status status = it->read();
    /* A message that is too long to read is no clear one. */
    char message[1024];
    const int64_t len = exoflow_last_error(WHOLE(message));
    const int blames_input = status == EXOFLOW_INVALID_FILE || status == EXOFLOW_INVALID_CONFIG;
    if (blames_input && len < LEN(message) && strstr(message, it->words)) {
        return 1;
    }
    fprintf(stderr, "status %d, and %ld bytes of message: %s\n", status, (long)len, message);
    return 0;
}

int main(void) {
    int failures = 0;
    for (const Case *it = CASES; it < CASES + LEN(CASES); ++it) {
        int ending;
        const pid_t child = fork();
        if (child == 0) {
            _exit(!is_refused(it));
        }
        CHECK(waitpid(child, &ending, 0) == child);
        if (ending != 0) {
            fprintf(stderr, "case %d, \"%s\", ended with %d\n", (int)(it - CASES), it->words,
                    ending);
            ++failures;
        }
    }
    return failures != 0;
}
