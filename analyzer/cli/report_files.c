#include "report_files.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "points/walk.h"
#include "report_dumps.h"
#include "summary/summary.h"

#define SKIPPED_NAMED 3

const char *add_given_point(struct grouping_options *options, const char *value)
{
    const size_t length = given_name_length(value);

    if (length == 0 || !value[length] || !value[length + 1])
        return "expected a name and its files or folders, such as leaf1=tx.pcap,rx.pcap";
    return roce_array_add(&options->points, &value, sizeof value) ? NULL : "out of memory";
}

static const struct given_file *find_in_point(const struct given_files *files,
                                              const struct given_file *file)
{
    for (size_t i = 0; file->inode && i < files->list.count; i++) {
        const struct given_file *known = given_file_at(files, i);

        if (!known->point)
            break;
        if (known->inode == file->inode && known->device == file->device)
            return known;
    }
    return NULL;
}

static enum file_kind kind_of(const char *path)
{
    return roce_is_summary(path) ? FILE_SUMMARY : is_dump(path) ? FILE_DUMP : FILE_CAPTURE;
}

/* Takes over the name. A file that a --point has is not taken again as an operand. */
static bool add_file(struct given_files *files, struct given_file file)
{
    struct stat status = {0};

    if (file.name && strcmp(file.name, "-") != 0 && stat(file.name, &status) == 0) {
        file.size = (uint64_t)status.st_size;
        file.is_empty = S_ISREG(status.st_mode) && !status.st_size;
        file.device = status.st_dev;
        file.inode = status.st_ino;
        file.kind = kind_of(file.name);
    }
    file.path = file.name;

    const bool is_taken = !file.point && find_in_point(files, &file);

    if (!is_taken && file.name && roce_array_add(&files->list, &file, sizeof file))
        return true;
    free(file.name);
    if (!is_taken)
        fail("out of memory");
    return is_taken;
}

static bool is_capture_of(const struct given_file *capture, const struct given_file *summary)
{
    const size_t stem = strlen(summary->name) - strlen("summary");

    return capture->kind == FILE_CAPTURE && fnmatch("*.summary", summary->name, 0) == 0 &&
           strncmp(capture->name, summary->name, stem) == 0 &&
           strncmp(capture->name + stem, "pcap", strlen("pcap")) == 0;
}

/* NAME.pcap and NAME.summary would be the same point twice. In natural order they are neighbours.
 */
static bool skip_summaries_of_captures(struct given_files *files, size_t first)
{
    for (size_t i = first + 1; i < files->list.count; i++) {
        struct given_file *file = given_file_at(files, i);

        if (file->kind != FILE_SUMMARY || !is_capture_of(file - 1, file))
            continue;
        file->kind = FILE_SKIPPED;
        file->reason = strdup("the capture that it sums up is read in its place");
        if (!file->reason) {
            fail("out of memory");
            return false;
        }
    }
    return true;
}

static bool add_folder(struct given_files *files, const char *folder, const char *point)
{
    const size_t first = files->list.count;
    struct roce_array paths = {0};
    struct roce_capture_error error;
    bool added = roce_walk_folder(folder, &paths, &error);

    if (!added)
        fail("%s", error.message);
    else if (!paths.count)
        fail("%s: the directory holds no file", folder);
    for (size_t i = 0; i < paths.count; i++) {
        char *path = ((char **)paths.items)[i];

        if (added)
            added =
                add_file(files, (struct given_file){path, .point = point, .is_from_folder = true});
        else
            free(path);
    }
    free(paths.items);
    return added && paths.count && skip_summaries_of_captures(files, first);
}

static bool add_path(struct given_files *files, const char *path, size_t length, const char *point)
{
    char *name = strndup(path, length);
    struct stat status;

    if (!name || strcmp(name, "-") == 0 || stat(name, &status) != 0 || !S_ISDIR(status.st_mode))
        return add_file(files, (struct given_file){name, .point = point});

    const bool added = add_folder(files, name, point);

    free(name);
    return added;
}

/* A path that has a comma can be given by itself, and the name repeated for others. */
static bool add_point(struct given_files *files, const char *point)
{
    for (const char *rest = point + given_name_length(point) + 1; *rest;) {
        const size_t length = access(rest, F_OK) == 0 ? strlen(rest) : strcspn(rest, ",");

        if (length && !add_path(files, rest, length, point))
            return false;
        rest += length + (rest[length] == ',');
    }
    return true;
}

static const char *suffix_of(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot && !strchr(dot, '/') ? dot : "";
}

/* A command that fails after the shell's > leaves an empty file, which is named like the others. */
static void find_empty_dumps(struct given_files *files)
{
    const char *suffix = NULL;

    for (size_t i = 0; i < files->list.count && !suffix; i++)
        if (given_file_at(files, i)->kind == FILE_DUMP)
            suffix = suffix_of(given_file_at(files, i)->name);
    for (size_t i = 0; suffix && i < files->list.count; i++) {
        struct given_file *file = given_file_at(files, i);

        if (file->is_empty && strcmp(suffix_of(file->name), suffix) == 0)
            file->kind = FILE_DUMP;
    }
}

bool given_files_open(struct given_files *files, const struct settings *settings,
                      const struct grouping_options *options)
{
    const char *const *points = options->points.items;

    if (options->is_one_point && options->points.count) {
        fail("--one-point and --point contradict each other; give one of them");
        return false;
    }
    for (size_t i = 0; i < options->points.count; i++)
        if (!add_point(files, points[i]))
            return false;
    for (size_t i = 0; i < settings->path_count; i++)
        if (!add_path(files, settings->paths[i], strlen(settings->paths[i]), NULL))
            return false;
    if (!files->list.count)
        fail("no capture file given; name one, or - for standard input");
    find_empty_dumps(files);
    return files->list.count > 0;
}

bool given_files_spool(struct given_files *files)
{
    const char **names = calloc(files->list.count, sizeof *names);

    if (!names) {
        fail("out of memory");
        return false;
    }
    for (size_t i = 0; i < files->list.count; i++)
        names[i] = given_file_at(files, i)->name;

    const bool spooled = spool_open(&files->spool, names, files->list.count);

    free(names);
    for (size_t i = 0; spooled && i < files->list.count; i++) {
        struct given_file *file = given_file_at(files, i);

        file->path = files->spool.paths[i];
        if (file->path != file->name)
            file->kind = kind_of(file->path);
    }
    return spooled;
}

bool given_files_tell_skipped(const struct given_files *files)
{
    const struct given_file *first = given_file_at(files, 0);
    size_t skipped = 0;

    for (size_t i = 0; i < files->list.count; i++)
        skipped += given_file_at(files, i)->kind == FILE_SKIPPED;
    if (skipped == files->list.count) {
        fail("found no capture, summary or counters in the directory; %s: %s", first->name,
             first->reason);
        return false;
    }
    for (size_t i = 0, named = 0; i < files->list.count && named < SKIPPED_NAMED; i++) {
        if (first[i].kind == FILE_SKIPPED) {
            notice("skipping %s: %s", first[i].name, first[i].reason);
            named++;
        }
    }
    if (skipped > SKIPPED_NAMED)
        notice("skipping %zu more; --format json lists them all", skipped - SKIPPED_NAMED);
    return true;
}

void given_files_close(struct given_files *files)
{
    spool_close(&files->spool);
    for (size_t i = 0; i < files->list.count; i++) {
        free(given_file_at(files, i)->name);
        free(given_file_at(files, i)->reason);
    }
    free(files->list.items);
}
