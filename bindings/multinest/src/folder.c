/* The files of one root. A run of MultiNest's own that is found there is set aside. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

#define CHECKPOINT "resume.dat"
#define SEED "seed.txt"
#define SKIPS "skipped.txt"
#define CHECKPOINT_MAGIC "exoflow"
#define WEIGHTED_DRAWS ".txt"
#define RESULTS \
    WEIGHTED_DRAWS, "post_equal_weights.dat", "post_separate.dat", "stats.dat", "summary.txt"
#define NESTED_SAMPLING_FILES                                                             \
    "ev.dat", "live.points", "phys_live.points", "dead-birth.txt", "phys_live-birth.txt", \
        "IS.iterinfo", "IS.points", "IS.ptprob"
/* A list of suffixes, which ends in a null. */
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A root may have no NUL, and be padded with blanks to PADDED_LEN or, for older releases, to 100.
 * The two cannot be told apart, so a run of blanks ends it too. */
enum { PADDED_LEN = 1000, BLANKS_THAT_END = 8 };
enum { LONGEST_SUFFIX = 64, LONGEST_NUMBER = 24 };
/* The umask narrows them. */
enum { FILE_MODE = 0666, FOLDER_MODE = 0777 };

typedef struct {
    char text[PATH_MAX + LONGEST_SUFFIX];
} Path;

static Path path_of(const Folder *folder, const char *suffix) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s%s", folder->root, suffix);
    return path;
}

static Path old_path_of(const Folder *folder, const char *suffix, int generation) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s%s.old%d", folder->root, suffix, generation);
    return path;
}

static bool exists(Path path) { return access(path.text, F_OK) == 0; }

static exoflow_status io_failure(const char *action, const char *path) {
    return fail(EXOFLOW_IO_ERROR, "cannot %s \"%s\": %s; check root, and the folder's permissions",
                action, path, strerror(errno));
}

/* --- Earlier runs ----------------------------------------------------------------------------- */

static bool has_any(const Folder *folder, const char *const *suffixes) {
    for (; *suffixes; ++suffixes) {
        if (exists(path_of(folder, *suffixes))) {
            return true;
        }
    }
    return false;
}

static bool is_taken(const Folder *folder, int generation) {
    for (const char *const *suffix = LIST(CHECKPOINT, RESULTS, NESTED_SAMPLING_FILES); *suffix;
         ++suffix) {
        if (exists(old_path_of(folder, *suffix, generation))) {
            return true;
        }
    }
    return false;
}

static exoflow_status set_aside(const Folder *folder, const char *whose,
                                const char *const *suffixes) {
    if (!has_any(folder, suffixes)) {
        return EXOFLOW_OK;
    }
    int generation = 1;
    while (is_taken(folder, generation)) {
        ++generation;
    }
    for (; *suffixes; ++suffixes) {
        const Path path = path_of(folder, *suffixes);
        const Path old = old_path_of(folder, *suffixes, generation);
        if (rename(path.text, old.text) != 0 && errno != ENOENT) {
            return io_failure("rename", path.text);
        }
    }
    notify("%s at \"%s\" now end in .old%d", whose, folder->root, generation);
    return EXOFLOW_OK;
}

static bool has_foreign_checkpoint(const Folder *folder) {
    char start[sizeof CHECKPOINT_MAGIC - 1];
    FILE *file = fopen(folder->checkpoint, "re");
    if (!file) {
        return false;
    }
    const size_t len = fread(start, 1, sizeof start, file);
    fclose(file);
    return memcmp(start, CHECKPOINT_MAGIC, len) != 0;
}

static exoflow_status set_multinest_aside(const Folder *folder) {
    const char *whose = "MultiNest's own files cannot be resumed; those";
    if (has_foreign_checkpoint(folder)) {
        /* It goes last, so that a kill leaves the rest known for what it is. */
        return set_aside(folder, whose, LIST(RESULTS, NESTED_SAMPLING_FILES, CHECKPOINT));
    }
    if (has_any(folder, LIST(NESTED_SAMPLING_FILES))) {
        return set_aside(folder, whose, LIST(RESULTS, NESTED_SAMPLING_FILES));
    }
    return EXOFLOW_OK;
}

exoflow_status folder_set_results_aside(const Folder *folder) {
    return set_aside(folder, "the earlier results", LIST(RESULTS));
}

/* --- The claim -------------------------------------------------------------------------------- */

static size_t len_without_padding(const char *root) {
    size_t len = 0, blanks = 0;
    while (blanks < BLANKS_THAT_END && !(len == PADDED_LEN && blanks > 0) && root[len]) {
        blanks = root[len] == ' ' ? blanks + 1 : 0;
        ++len;
    }
    return len - blanks;
}

static exoflow_status resolve(Folder *folder, const char *root) {
    if (!root) {
        return fail(EXOFLOW_INVALID_ARGUMENT, "root is null; give one, or set outfile to false");
    }
    const int len = (int)len_without_padding(root);
    if (strncmp(root, "~/", 2) == 0) {
        return fail(EXOFLOW_INVALID_ARGUMENT,
                    "root is \"%.*s\", and only a shell knows what ~ means; write it out", len,
                    root);
    }
    char start[PATH_MAX] = "";
    if (root[0] != '/' && !getcwd(start, sizeof start)) {
        return io_failure("find", ".");
    }
    const int whole_len = snprintf(folder->root, sizeof folder->root, "%s%s%.*s", start,
                                   start[0] ? "/" : "", len, root);
    if (whole_len > PATH_MAX - LONGEST_SUFFIX) {
        return fail(EXOFLOW_INVALID_ARGUMENT,
                    "root has %d characters as an absolute path; it may have %d", whole_len,
                    PATH_MAX - LONGEST_SUFFIX);
    }
    strcpy(folder->checkpoint, path_of(folder, CHECKPOINT).text);
    return EXOFLOW_OK;
}

static exoflow_status make_folders(const Folder *folder) {
    Path path = path_of(folder, "");
    for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!exists(path) && mkdir(path.text, FOLDER_MODE) != 0 && errno != EEXIST) {
            return io_failure("make the folder", path.text);
        }
        *slash = '/';
    }
    return EXOFLOW_OK;
}

exoflow_status folder_claim(Folder *folder, const char *root) {
    TRY(resolve(folder, root));
    TRY(make_folders(folder));
    const Path path = path_of(folder, SEED);
    folder->seed_file = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, FILE_MODE);
    if (folder->seed_file < 0) {
        return io_failure("write", path.text);
    }
    /* Any other error is that of a file system without locks. */
    if (flock(folder->seed_file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(folder->seed_file);
        return fail(EXOFLOW_CHECKPOINT_LOCKED,
                    "root is \"%s\", which another run is using; give each its own or, under MPI, "
                    "use libmultinest_mpi and have MPI initialised",
                    folder->root);
    }
    folder->is_claimed = true;
    return set_multinest_aside(folder);
}

void folder_release(Folder *folder) {
    if (folder->is_claimed) {
        /* Closing would not be enough while a forked child has the file open. */
        flock(folder->seed_file, LOCK_UN);
        close(folder->seed_file);
        folder->is_claimed = false;
    }
}

/* --- This run --------------------------------------------------------------------------------- */

bool folder_has_checkpoint(const Folder *folder) {
    struct stat found;
    return stat(folder->checkpoint, &found) == 0 && found.st_size > 0;
}

int folder_seed(const Folder *folder, int fallback) {
    char text[LONGEST_NUMBER] = "";
    int seed;
    const bool is_read = pread(folder->seed_file, text, sizeof text - 1, 0) > 0;
    return is_read && sscanf(text, "%d", &seed) == 1 && seed >= 0 ? seed : fallback;
}

exoflow_status folder_start_afresh(const Folder *folder, int seed) {
    for (const char *const *suffix = LIST(RESULTS, CHECKPOINT, SKIPS); *suffix; ++suffix) {
        const Path path = path_of(folder, *suffix);
        if (unlink(path.text) != 0 && errno != ENOENT) {
            return io_failure("remove", path.text);
        }
    }
    /* In place, to keep the lock. No checkpoint exists yet, so a kill here loses nothing. */
    const int file = folder->seed_file;
    if (ftruncate(file, 0) != 0 || dprintf(file, "%d\n", seed) < 0 || fsync(file) != 0) {
        return io_failure("write", path_of(folder, SEED).text);
    }
    return EXOFLOW_OK;
}

void folder_mark_unfinished(const Folder *folder) {
    utimensat(AT_FDCWD, path_of(folder, WEIGHTED_DRAWS).text, NULL, 0);
}

exoflow_status folder_note_skip(const Folder *folder, const char *line) {
    const Path path = path_of(folder, SKIPS);
    FILE *file = fopen(path.text, "ae");
    const bool is_written = file && fprintf(file, "%s\n", line) > 0;
    return file && fclose(file) == 0 && is_written ? EXOFLOW_OK : io_failure("write", path.text);
}

static bool copy_skips(const Folder *folder, FILE *target) {
    FILE *skips = fopen(path_of(folder, SKIPS).text, "re");
    if (!skips) {
        return errno == ENOENT;
    }
    for (int byte = getc(skips); byte != EOF; byte = getc(skips)) {
        putc(byte, target);
    }
    const bool is_copied = !ferror(skips) && !ferror(target);
    fclose(skips);
    return is_copied;
}

exoflow_status folder_write_verdict(const Folder *folder, const char *text) {
    const Path path = path_of(folder, "verdict.txt"), draft = path_of(folder, "verdict.draft");
    FILE *file = fopen(draft.text, "we");
    const bool is_written = file && fprintf(file, "%s\n", text) > 0 && copy_skips(folder, file);
    if (file && fclose(file) == 0 && is_written && rename(draft.text, path.text) == 0) {
        return EXOFLOW_OK;
    }
    const exoflow_status status = io_failure("write", path.text);
    /* No verdict is better than that of an earlier run. */
    unlink(draft.text);
    unlink(path.text);
    return status;
}
