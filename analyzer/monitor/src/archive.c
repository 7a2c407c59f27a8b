#include "archive.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/time.h"

#define NAME_PATTERN "rocescope-*.pcapng"
#define HEAD_BYTES   512  /* the mark lies within these */
#define FILE_MODE    0640 /* packets may carry anyone's data */
#define MAX_REPEATS  1000

struct entry {
    const char *name;
    uint64_t size; /* 0 if it is not the recorder's */
    bool is_error;
    struct timespec written;
};

void roce_archive_name(const struct roce_recorder_options *options,
                       const struct roce_occurrence *occurrence, char name[ARCHIVE_NAME_SIZE])
{
    time_t seconds = (time_t)(ROCE_MAX(occurrence->time_ns, 0) / ROCE_SECOND);
    struct tm parts;
    char stamp[32];
    char repeat[16] = "";
    struct stat status;

    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &parts));
    for (unsigned next = 2; next < MAX_REPEATS; next++) {
        snprintf(name, ARCHIVE_NAME_SIZE, "rocescope-%s-%s-%s%s.pcapng", stamp,
                 roce_severity_name(occurrence->severity), roce_finding_types[occurrence->kind].id,
                 repeat);
        if (fstatat(options->directory_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            return;
        snprintf(repeat, sizeof repeat, "-%u", next);
    }
}

static bool bears_mark(int fd, const char *name)
{
    char head[HEAD_BYTES];
    char mark[sizeof ARCHIVE_MARK + NAME_MAX];
    ssize_t size = read(fd, head, sizeof head);
    snprintf(mark, sizeof mark, ARCHIVE_MARK, name);
    return size > 0 && memmem(head, (size_t)size, mark, strlen(mark));
}

static struct entry examine(int directory_fd, const char *name)
{
    struct entry entry = {.name = name, .is_error = strstr(name, "Z-error-") != NULL};
    struct stat status;
    int fd = openat(directory_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return entry;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && bears_mark(fd, name)) {
        entry.size = (uint64_t)status.st_size;
        entry.written = status.st_mtim;
    }
    close(fd);
    return entry;
}

static int has_fitting_name(const struct dirent *found)
{
    return fnmatch(NAME_PATTERN, found->d_name, 0) == 0;
}

static int first_to_go(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->is_error != b->is_error)
        return a->is_error - b->is_error;
    if (a->written.tv_sec != b->written.tv_sec)
        return a->written.tv_sec < b->written.tv_sec ? -1 : 1;
    return (a->written.tv_nsec > b->written.tv_nsec) - (a->written.tv_nsec < b->written.tv_nsec);
}

static bool delete_down_to(int directory_fd, struct entry *entries, size_t count, uint64_t allowed)
{
    uint64_t used = 0;
    for (size_t i = 0; i < count; i++)
        used += entries[i].size;
    qsort(entries, count, sizeof *entries, first_to_go);
    for (size_t i = 0; i < count && used > allowed; i++)
        if (entries[i].size && (unlinkat(directory_fd, entries[i].name, 0) == 0 || errno == ENOENT))
            used -= entries[i].size;
    return used <= allowed;
}

static bool make_room(int directory_fd, uint64_t allowed)
{
    struct dirent **found;
    int count = scandirat(directory_fd, ".", &found, has_fitting_name, NULL);
    if (count < 0)
        return false;

    struct entry *entries = calloc((size_t)count + 1, sizeof *entries);
    for (int i = 0; i < count && entries; i++)
        entries[i] = examine(directory_fd, found[i]->d_name);
    bool made = entries && delete_down_to(directory_fd, entries, (size_t)count, allowed);
    free(entries);
    for (int i = 0; i < count; i++)
        free(found[i]);
    free(found);
    return made;
}

static bool write_and_close(int fd, const char *bytes, size_t size)
{
    FILE *file = fdopen(fd, "w");
    if (!file) {
        close(fd);
        return false;
    }
    bool written = fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

bool roce_archive_add(const struct roce_recorder_options *options, const char *name,
                      const char *bytes, size_t size)
{
    if (size > options->quota_bytes) {
        errno = EDQUOT;
        return false;
    }
    if (!make_room(options->directory_fd, options->quota_bytes - size))
        return false;
    int fd =
        openat(options->directory_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    if (fd < 0)
        return false;
    if (write_and_close(fd, bytes, size))
        return true;
    int cause = errno;
    unlinkat(options->directory_fd, name, 0);
    errno = cause;
    return false;
}
