#include "progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"
#include "output.h"
#include "report/units.h"

#define FIRST_DELAY_MS 500 /* quick runs show nothing */
#define PERIOD_MS      100
#define BAR_WIDTH      20
#define ERASE_LINE     "\r\033[K"

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct progress progress_start(bool wanted)
{
    return (struct progress){
        .enabled = wanted && isatty(STDERR_FILENO) && terminal_is_capable(),
        .due_ms = now_ms() + FIRST_DELAY_MS,
    };
}

/* A line that wrapped could not be erased. */
static int usable_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

void progress_update(struct progress *progress, struct roce_progress bytes, uint64_t packets)
{
    if (!progress->enabled || now_ms() < progress->due_ms)
        return;

    char bar[BAR_WIDTH + 16] = "";
    if (bytes.total > 0) {
        int percent = (int)(ROCE_MIN(bytes.done, bytes.total) * 100 / bytes.total);
        snprintf(bar, sizeof bar, "[%-*.*s] %3d%%  ", BAR_WIDTH, percent * BAR_WIDTH / 100,
                 "####################", percent);
    }
    char line[192];
    snprintf(line, sizeof line, "%s%s, %s packets (Ctrl-C stops)", bar,
             roce_bytes_text(bytes.done).text, roce_count_text(packets).text);
    fprintf(stderr, ERASE_LINE "%.*s", usable_columns(), line);
    progress->shown = true;
    progress->due_ms = now_ms() + PERIOD_MS;
}

void progress_clear(struct progress *progress)
{
    if (progress->shown)
        fputs(ERASE_LINE, stderr);
    progress->shown = false;
}

void joint_progress_add(struct joint_progress *joint, uint64_t bytes, uint64_t packets)
{
    if (!joint->bar.enabled)
        return;
    pthread_mutex_lock(&joint->lock);
    joint->bytes.done += bytes;
    joint->packets += packets;
    progress_update(&joint->bar, joint->bytes, joint->packets);
    pthread_mutex_unlock(&joint->lock);
}
