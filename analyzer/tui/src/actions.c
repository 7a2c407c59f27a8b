/* The questions that lead to a job. */
#include <sys/stat.h>
#include <time.h>

#include "app.h"
#include "capture/existing.h"

static void order_job(struct app *app)
{
    if (!sampler_order(app->sampler, &app->job))
        notice_set(&app->notice, true, "Still busy with the one before; try again");
    else
        notice_set(&app->notice, false, app->job.kind == JOB_RESET ? "Resetting..." : "Saving...");
}

static void reset(struct app *app)
{
    app->job = (struct job){.kind = JOB_RESET};
    app->wishes.frozen = NULL;
    app_show_tab(app, app->stack[0]);
    order_job(app);
}

void ask_to_reset(struct app *app, int key)
{
    static const struct prompt_type question = {
        "Forget all connections, findings and recent packets? (y/n)", true, .accept = reset};
    (void)key;
    prompt_open(app, &question, "");
}

static bool is_input(const struct app *app, const struct stat *file)
{
    for (size_t i = 0; i < app->options->path_count; i++) {
        const char *path = app->options->paths[i];
        struct stat input;
        if ((strcmp(path, "-") == 0 ? fstat(0, &input) : stat(path, &input)) == 0 &&
            input.st_dev == file->st_dev && input.st_ino == file->st_ino)
            return true;
    }
    return false;
}

static void check_path(struct app *app)
{
    static const struct prompt_type question = {"The file exists. Replace it? (y/n)", true,
                                                .accept = order_job};
    char *path = app->job.path;
    struct stat file;

    memcpy(path, app->prompt.text, sizeof app->job.path);
    if (!*path)
        return;
    bool exists = stat(path, &file) == 0;
    /* The terminal is in use, and a FIFO could keep the writer waiting for ever. */
    if (strcmp(path, "-") == 0 || (exists && !S_ISREG(file.st_mode)))
        notice_set(&app->notice, true, "Not saved: %s is not a regular file", path);
    else if (exists && is_input(app, &file))
        notice_set(&app->notice, true, "Not saved: %s is the capture that is being read", path);
    else if (roce_existing_file(path) == ROCE_EXISTING_BINARY)
        notice_set(&app->notice, true, "Not saved: %s is not text, and may be a capture", path);
    else if (roce_existing_file(path) != ROCE_EXISTING_NO_CAPTURE)
        notice_set(&app->notice, true, "Not saved: %s is a capture", path);
    else if (exists)
        prompt_open(app, &question, "");
    else
        order_job(app);
}

static void ask_for_path(struct app *app, const struct prompt_type *type, const char *suffix)
{
    time_t now = time(NULL);
    struct tm parts;
    char stamp[32] = "";

    if (localtime_r(&now, &parts))
        strftime(stamp, sizeof stamp, "-%Y%m%d-%H%M%S", &parts);
    prompt_open(app, type, roce_phrase("rocescope%s.%s", stamp, suffix).text);
    app->prompt.is_suggestion = true;
}

void ask_to_save_report(struct app *app, int key)
{
    static const struct prompt_type type = {"Save the report (.txt or .json) as",
                                            .size = JOB_PATH_SIZE, .accept = check_path};
    (void)key;
    app->job = (struct job){.kind = JOB_SAVE_REPORT};
    ask_for_path(app, &type, "txt");
}

void ask_to_save_packets(struct app *app, int key)
{
    static const struct prompt_type all = {"Save the recent packets as", .size = JOB_PATH_SIZE,
                                           .accept = check_path};
    static const struct prompt_type own = {"Save this connection's packets as",
                                           .size = JOB_PATH_SIZE, .accept = check_path};
    bool in_connection = app->focus && app->focus->found;

    (void)key;
    app->job = (struct job){.kind = JOB_SAVE_PACKETS};
    if (in_connection)
        memcpy(app->job.flows, app->focus->connection.flows, sizeof app->job.flows);
    ask_for_path(app, in_connection ? &own : &all, "pcapng");
}
