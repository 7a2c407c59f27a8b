#include "interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/macros.h"
#include "paths.h"

#define DESCRIPTORS_SEARCHED 256

static const int signals[] = {SIGINT, SIGTERM};
static struct sigaction previous[ROCE_COUNT(signals)];
static atomic_bool interrupted;

static int pipes[DESCRIPTORS_SEARCHED];
static size_t pipe_count;

/*
 * A reader that waits on a quiet pipe would not notice a flag. With /dev/null in the pipe's place
 * it meets the end of its input, whether it is in read() already or just about to be.
 */
static void on_signal(int number)
{
    (void)number;
    int saved_errno = errno;
    int nothing = open("/dev/null", O_RDONLY);
    for (size_t i = 0; i < pipe_count; i++)
        dup2(nothing, pipes[i]);
    close(nothing);
    interrupted = true;
    errno = saved_errno;
}

static void find_pipes(const char *const *paths, size_t count)
{
    pipe_count = 0;
    for (int fd = 0; fd < DESCRIPTORS_SEARCHED; fd++) {
        struct stat status;
        if (fstat(fd, &status) == 0 && !S_ISREG(status.st_mode) && fd != STDOUT_FILENO &&
            is_among_inputs(&status, paths, count))
            pipes[pipe_count++] = fd;
    }
}

void catch_interrupts(const char *const *paths, size_t count)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART};

    find_pipes(paths, count);
    for (size_t i = 0; i < ROCE_COUNT(signals); i++) {
        /* A shell starts background jobs with SIGINT ignored, and means it. */
        sigaction(signals[i], NULL, &previous[i]);
        if (previous[i].sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
}

void release_interrupts(void)
{
    for (size_t i = 0; i < ROCE_COUNT(signals); i++)
        sigaction(signals[i], &previous[i], NULL);
}

bool was_interrupted(void)
{
    return interrupted;
}
