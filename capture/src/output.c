#include "capture/output.h"

#include "base/macros.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEW_FILE_MODE  0666
#define MAX_SYMLINKS   40
#define MAX_NAME_TRIES 1000
#define BUFFER_BYTES   (64 << 10)
#define FD_PATH_SIZE   32

struct roce_output {
    FILE *stream;
    int fd;
    int error;                /* the first errno */
    char name[PATH_MAX];      /* for messages */
    char target[PATH_MAX];    /* what the commit replaces; empty when writing directly */
    char temporary[PATH_MAX]; /* empty while the file has no name */
    char buffer[BUFFER_BYTES];
};

static bool check(struct roce_output *output, bool succeeded)
{
    if (!succeeded && !output->error)
        output->error = errno;
    return !output->error;
}

/* stdio remembers that a write failed, but not why; a full disk should be named as such. */
static ssize_t write_all(void *cookie, const char *bytes, size_t size)
{
    struct roce_output *output = cookie;
    size_t done = 0;

    while (done < size && !output->error) {
        ssize_t count = write(output->fd, bytes + done, size - done);

        if (count >= 0)
            done += (size_t)count;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = output->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            output->error = errno;
    }
    if (output->error)
        errno = output->error;
    return (ssize_t)done;
}

/* Puts `name` in place of the last component of `path`; an absolute name replaces all of it. */
static bool sibling_path(char to[PATH_MAX], const char *path, const char *name)
{
    const char *slash = *name == '/' ? NULL : strrchr(path, '/');
    size_t kept = slash ? (size_t)(slash + 1 - path) : 0;
    size_t name_size = strlen(name) + 1;

    if (kept + name_size > PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memmove(to, path, kept);
    memcpy(to + kept, name, name_size);
    return true;
}

/* A symbolic link stays, and the file that it names is replaced. */
static bool find_target(char target[PATH_MAX], const char *path)
{
    char link[PATH_MAX];

    if (!sibling_path(target, "", path))
        return false;
    for (int depth = 0; depth < MAX_SYMLINKS; depth++) {
        ssize_t size = readlink(target, link, sizeof link - 1);

        if (size < 0)
            return true;
        link[size] = '\0';
        if (!sibling_path(target, target, link))
            return false;
    }
    errno = ELOOP;
    return false;
}

static const char *descriptor_path(char path[FD_PATH_SIZE], int fd)
{
    snprintf(path, FD_PATH_SIZE, "/proc/self/fd/%d", fd);
    return path;
}

static bool create_named(struct roce_output *output, const char *path)
{
    output->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    return output->fd >= 0;
}

static bool link_unnamed(struct roce_output *output, const char *path)
{
    char from[FD_PATH_SIZE];

    descriptor_path(from, output->fd);
    return linkat(AT_FDCWD, from, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Finds a free hidden name beside the target, for `claim` to take. */
static bool claim_name(struct roce_output *output,
                       bool (*claim)(struct roce_output *, const char *))
{
    for (int attempt = 0; attempt < MAX_NAME_TRIES; attempt++) {
        char name[64];

        snprintf(name, sizeof name, ".rocescope-%ld-%d.tmp", (long)getpid(), attempt);
        if (sibling_path(output->temporary, output->target, name) &&
            claim(output, output->temporary))
            return true;
        if (errno != EEXIST)
            break;
    }
    *output->temporary = '\0';
    return false;
}

/* A file without a name leaves nothing behind, even if the program is killed. */
static bool create_unnamed(struct roce_output *output)
{
    char path[PATH_MAX];

    if (!sibling_path(path, output->target, "."))
        return false;
    output->fd = open(path, O_WRONLY | O_TMPFILE | O_CLOEXEC, NEW_FILE_MODE);
    if (output->fd >= 0 && access(descriptor_path(path, output->fd), F_OK) != 0) {
        close(output->fd); /* without /proc it could never be named */
        output->fd = -1;
    }
    return output->fd >= 0;
}

/* Names like /dev/stdout and /dev/fd/3 stand for a descriptor, even if that is a regular file. */
static bool names_a_descriptor(const char *path)
{
    static const char *const prefixes[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/"};

    for (size_t i = 0; i < ROCE_COUNT(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static bool open_descriptor(struct roce_output *output, const char *path)
{
    struct stat old;

    if (strcmp(path, "-") == 0) {
        fflush(stdout);
        output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        return output->fd >= 0;
    }
    bool exists = stat(path, &old) == 0;
    if (!exists && (errno != ENOENT || !*path))
        return false;
    if (exists && (!S_ISREG(old.st_mode) || names_a_descriptor(path))) {
        output->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
        return output->fd >= 0;
    }
    /* Renaming would get round a file's write protection. */
    if ((exists && access(path, W_OK) != 0) || !find_target(output->target, path))
        return false;
    if (!create_unnamed(output) && !claim_name(output, create_named))
        return false;
    if (exists)
        fchmod(output->fd, old.st_mode & ACCESSPERMS);
    return true;
}

static void explain(struct roce_capture_error *error, const char *name, int cause)
{
    snprintf(error->message, sizeof error->message, "cannot write %.800s: %s", name,
             strerror(cause));
    errno = cause;
}

struct roce_output *roce_output_open(const char *path, struct roce_capture_error *error)
{
    const char *name = strcmp(path, "-") == 0 ? "standard output" : path;
    struct roce_output *output = calloc(1, sizeof *output);

    if (!output) {
        explain(error, name, ENOMEM);
        return NULL;
    }
    output->fd = -1;
    snprintf(output->name, sizeof output->name, "%s", name);
    if (open_descriptor(output, path))
        output->stream = fopencookie(output, "w", (cookie_io_functions_t){.write = write_all});
    if (!output->stream) {
        explain(error, name, errno);
        roce_output_discard(output);
        return NULL;
    }
    setvbuf(output->stream, output->buffer, roce_output_is_terminal(output) ? _IOLBF : _IOFBF,
            sizeof output->buffer);
    return output;
}

FILE *roce_output_stream(const struct roce_output *output)
{
    return output->stream;
}

bool roce_output_is_terminal(const struct roce_output *output)
{
    return isatty(output->fd);
}

/* Some file systems report a full disk only at fsync(), which also keeps a crash from tearing. */
static void replace_target(struct roce_output *output)
{
    if (check(output, fsync(output->fd) == 0 || errno == EINVAL) &&
        check(output, *output->temporary || claim_name(output, link_unnamed)) &&
        check(output, rename(output->temporary, output->target) == 0))
        *output->temporary = '\0';
}

bool roce_output_commit(struct roce_output *output, struct roce_capture_error *error)
{
    if (check(output, fflush(output->stream) == 0) && *output->target)
        replace_target(output);

    bool succeeded = !output->error;
    if (!succeeded)
        explain(error, output->name, output->error);
    roce_output_discard(output);
    return succeeded;
}

void roce_output_discard(struct roce_output *output)
{
    int saved_errno = errno;

    if (!output)
        return;
    output->error = ECANCELED; /* what is still buffered goes nowhere */
    if (output->stream)
        fclose(output->stream);
    if (output->fd >= 0)
        close(output->fd);
    if (*output->temporary)
        unlink(output->temporary);
    free(output);
    errno = saved_errno;
}
