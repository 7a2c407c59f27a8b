#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "messages.h"
#include "paths.h"

#define COPY_BYTES (64 << 10)

struct spooled_input {
    const char *name; /* NULL if the input is read where it is */
    int from;
    int copy;
    char path[32];
};

static volatile sig_atomic_t stopped;

static void stop_copying(int number)
{
    (void)number;
    stopped = true;
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int open_scratch_file(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/rocescope-XXXXXX", temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        fail("cannot make a temporary file in %s: %s; set TMPDIR", temporary_folder(),
             strerror(errno));
    else
        unlink(path);
    return fd;
}

static bool open_input(struct spooled_input *input, const char *path)
{
    bool is_stdin = strcmp(path, "-") == 0;
    *input = (struct spooled_input){is_stdin ? "standard input" : path, .from = -1, .copy = -1};
    if (is_stdin && isatty(STDIN_FILENO)) {
        fail("standard input is a terminal; name a capture file, or pipe one in");
        return false;
    }
    input->from = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (input->from < 0) {
        fail("cannot open %s: %s", input->name, strerror(errno));
        return false;
    }
    input->copy = open_scratch_file();
    snprintf(input->path, sizeof input->path, "/proc/self/fd/%d", input->copy);
    return input->copy >= 0;
}

/* Copies what the input has ready, and closes it at its end. */
static bool copy_some(struct spooled_input *input)
{
    char bytes[COPY_BYTES];
    ssize_t size = read(input->from, bytes, sizeof bytes);
    if (size < 0 && errno != EINTR && errno != EAGAIN) {
        fail("cannot read %s: %s", input->name, strerror(errno));
        return false;
    }
    if (size == 0) {
        close(input->from);
        input->from = -1;
    }
    for (ssize_t done = 0, written; done < size; done += written) {
        written = write(input->copy, bytes + done, (size_t)(size - done));
        if (written < 0) {
            fail("cannot copy %s to %s: %s; set TMPDIR", input->name, temporary_folder(),
                 strerror(errno));
            return false;
        }
    }
    return true;
}

/* All at once, since live captures would drop packets while they waited for their turn. */
static bool copy_all(struct spool *spool, struct pollfd *waits)
{
    while (!stopped) {
        bool any_open = false;
        for (size_t i = 0; i < spool->count; i++) {
            int fd = spool->inputs[i].name ? spool->inputs[i].from : -1;
            waits[i] = (struct pollfd){.fd = fd, .events = POLLIN};
            any_open |= fd >= 0;
        }
        if (!any_open)
            break;
        poll(waits, spool->count, -1);
        for (size_t i = 0; i < spool->count; i++)
            if (waits[i].revents && !copy_some(&spool->inputs[i]))
                return false;
    }
    return true;
}

/* Ctrl-C is how `tcpdump -w - | rocescope ...` is ended, so it stops the copying alone. */
static bool copy_until_stopped(struct spool *spool, struct pollfd *waits)
{
    struct sigaction previous;
    sigaction(SIGINT, NULL, &previous);
    if (previous.sa_handler != SIG_IGN)
        sigaction(SIGINT, &(struct sigaction){.sa_handler = stop_copying}, NULL);
    bool copied = copy_all(spool, waits);
    sigaction(SIGINT, &previous, NULL);
    spool->was_stopped = stopped;
    return copied;
}

static bool open_inputs(struct spool *spool, const char *const *paths, size_t count)
{
    bool has_stdin = false;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(paths[i], "-") == 0 && has_stdin) {
            fail("standard input can be named only once");
            return false;
        }
        has_stdin |= strcmp(paths[i], "-") == 0;
        spool->count++;
        if (!can_be_reread(&paths[i], 1) && !open_input(&spool->inputs[i], paths[i]))
            return false;
        spool->paths[i] = spool->inputs[i].name ? spool->inputs[i].path : paths[i];
    }
    return true;
}

bool spool_open(struct spool *spool, const char *const *paths, size_t count)
{
    *spool = (struct spool){.paths = calloc(count + 1, sizeof *spool->paths),
                            .inputs = calloc(count + 1, sizeof *spool->inputs)};
    struct pollfd *waits = calloc(count + 1, sizeof *waits);
    bool opened = false;
    if (spool->paths && spool->inputs && waits)
        opened = open_inputs(spool, paths, count) && copy_until_stopped(spool, waits);
    else
        fail("out of memory");
    free(waits);
    if (!opened)
        spool_close(spool);
    return opened;
}

void spool_close(struct spool *spool)
{
    for (size_t i = 0; spool->inputs && i < spool->count; i++) {
        const struct spooled_input *input = &spool->inputs[i];
        if (input->name && input->from >= 0)
            close(input->from);
        if (input->name && input->copy >= 0)
            close(input->copy);
    }
    free(spool->paths);
    free(spool->inputs);
    *spool = (struct spool){0};
}

struct roce_capture_error spool_explain(const struct spool *spool, const char *message)
{
    struct roce_capture_error error;
    snprintf(error.message, sizeof error.message, "%s", message);
    /* A later match wins, because descriptor 4's path is also the start of descriptor 40's. */
    for (size_t i = 0; i < spool->count; i++) {
        const struct spooled_input *input = &spool->inputs[i];
        const char *at = input->name ? strstr(message, input->path) : NULL;
        if (at)
            snprintf(error.message, sizeof error.message, "%.*s%s%s", (int)(at - message), message,
                     input->name, at + strlen(input->path));
    }
    return error;
}
