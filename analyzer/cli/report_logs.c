#include "report_logs.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "capture/existing.h"
#include "paths.h"
#include "points/walk.h"
#include "summary/summary.h"

#define READ_BYTES (64 << 10)

const char *add_given_log(struct given_logs *logs, const char *value)
{
    if (!*value)
        return "expected a file with the job's output, a folder of them, or -";
    return roce_array_add(&logs->values, &value, sizeof value) ? NULL : "out of memory";
}

static bool is_stdin(const char *path)
{
    return strcmp(path, "-") == 0;
}

static bool holds_packets(const char *path)
{
    return !is_stdin(path) && (roce_is_capture_name(path) || roce_is_summary(path) ||
                               roce_existing_file(path) >= ROCE_EXISTING_CAPTURE);
}

static bool is_output(const char *path, const struct settings *settings)
{
    struct stat output;

    return settings->output_path && stat(settings->output_path, &output) == 0 &&
           S_ISREG(output.st_mode) && is_among_inputs(&output, &path, 1);
}

/* zlib passes on as it is what is not gzip data. */
static bool read_file(struct roce_log *log, const char *path)
{
    const char *name = is_stdin(path) ? "standard input" : path;
    gzFile file = is_stdin(path) ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re");
    char bytes[READ_BYTES];
    int problem;

    if (!file) {
        fail("--log %s: %s", name, strerror(errno));
        return false;
    }
    roce_log_begin(log, name);
    for (int length; (length = gzread(file, bytes, sizeof bytes)) > 0;)
        roce_log_feed(log, bytes, (size_t)length);
    gzerror(file, &problem);

    const bool is_unreadable = problem == Z_ERRNO || problem == Z_MEM_ERROR;
    if (is_unreadable)
        fail("--log %s: %s", name, problem == Z_ERRNO ? strerror(errno) : "out of memory");
    else if (problem != Z_OK)
        warning("--log %s: its gzip data is damaged or cut short; what came before is used", name);
    roce_log_end(log);
    gzclose(file);
    return !is_unreadable;
}

static bool read_folder(struct given_logs *logs, const char *folder,
                        const struct settings *settings)
{
    const size_t first = logs->found.count;
    struct roce_array paths = {0};
    struct roce_capture_error error;
    bool is_read = roce_walk_folder(folder, &paths, &error);

    for (size_t i = 0; i < paths.count; i++) {
        char *path = ((char **)paths.items)[i];

        if (holds_packets(path) || is_output(path, settings) ||
            !roce_array_add(&logs->found, &path, sizeof path))
            free(path);
    }
    free(paths.items);
    if (!is_read || logs->found.out_of_memory || logs->found.count == first) {
        fail("--log %s: %s", folder,
             !is_read                    ? error.message
             : logs->found.out_of_memory ? "out of memory"
                                         : "the directory holds no log");
        return false;
    }
    for (size_t i = first; is_read && i < logs->found.count; i++)
        is_read = read_file(logs->log, ((char **)logs->found.items)[i]);
    return is_read;
}

static bool has_stdin(const struct settings *settings)
{
    for (size_t i = 0; i < settings->path_count; i++)
        if (is_stdin(settings->paths[i]))
            return true;
    return false;
}

static bool read_value(struct given_logs *logs, const char *path, const struct settings *settings)
{
    struct stat status;

    if (!is_stdin(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return read_folder(logs, path, settings);
    if (is_stdin(path) && has_stdin(settings))
        fail("standard input cannot be both the log and a capture");
    else if (holds_packets(path))
        fail("--log takes the output of a job, and %s is a capture or a summary", path);
    else if (is_output(path, settings))
        fail("will not write to %s: it is also an input", settings->output_path);
    else
        return read_file(logs->log, path);
    return false;
}

bool given_logs_read(struct given_logs *logs, const struct settings *settings)
{
    if (logs->values.count && !(logs->log = roce_log_new())) {
        fail("out of memory");
        return false;
    }
    for (size_t i = 0; i < logs->values.count; i++)
        if (!read_value(logs, ((const char **)logs->values.items)[i], settings))
            return false;
    return true;
}

void given_logs_close(struct given_logs *logs)
{
    for (size_t i = 0; i < logs->found.count; i++)
        free(((char **)logs->found.items)[i]);
    free(logs->found.items);
    free(logs->values.items);
    roce_log_free(logs->log);
}
