/* The loop: keys and samples come in, and a picture goes out. */
#include "app.h"

#include <errno.h>
#include <stdlib.h>

/* Keys that are handled before the next picture is sent, as when text is pasted. */
#define KEYS_AT_ONCE 16

void app_wish(struct app *app)
{
    sampler_wish(app->sampler, &app->wishes);
}

static void drop_focus(struct app *app)
{
    focus_free(app->focus);
    app->focus = NULL;
    app->wishes.focus = 0;
    app_wish(app);
}

void app_show_tab(struct app *app, const struct screen *screen)
{
    app->stack[0] = screen;
    app->depth = 1;
    drop_focus(app);
}

void app_push(struct app *app, const struct screen *screen)
{
    if (app->depth < SCREEN_DEPTH)
        app->stack[app->depth++] = screen;
}

void app_back(struct app *app, int key)
{
    (void)key;
    if (app->depth > 1 && --app->depth == 1)
        drop_focus(app);
}

struct roce_phrase app_moment(const struct app *app, int64_t ns, int decimals)
{
    int64_t origin_ns = ROCE_MAX(shown_snapshot(app)->capture.first_ns, 0);
    return moment_words(ns, app->status->is_live ? ROCE_UNKNOWN : origin_ns, decimals);
}

/* After a reset, flows name other connections. */
static void forget_choices(struct app *app)
{
    app->table.follows = app->findings.follows = app->pfc.follows = app->causes.follows = false;
    app->table.cursor = app->findings.cursor = app->pfc.cursor = (struct cursor){0};
    if (app->wishes.focus)
        app_show_tab(app, app->stack[0]);
}

#define EXCHANGE(type, a, b)                                                                       \
    do {                                                                                           \
        struct type *former = (a);                                                                 \
        (a) = (b);                                                                                 \
        (b) = former;                                                                              \
    } while (0)

/* What was already on its way when the view froze, or the user moved on, is passed over. */
static void collect(struct app *app)
{
    const struct sample *frozen = app->wishes.frozen;
    struct delivery news;

    sampler_collect(app->sampler, &news);
    if (news.status)
        EXCHANGE(roce_session_status, app->status, news.status);
    if (news.history)
        EXCHANGE(history, app->next_history, news.history);
    if (app->next_history && app->status && !frozen) {
        free(app->history);
        app->history = app->next_history;
        app->next_history = NULL;
        app->whole = shows_whole_capture(app->status, app->options);
    }
    if (news.listing && (!frozen || news.listing->sample == frozen)) {
        EXCHANGE(listing, app->listing, news.listing);
        if (news.listing && news.listing->sample->resets != app->listing->sample->resets)
            forget_choices(app);
        table_refind(app);
    }
    if (news.focus && news.focus->flow == app->wishes.focus && !(frozen && app->focus))
        news.focus = connection_update(app, news.focus);
    if (*news.notice.text)
        app->notice = news.notice;
    delivery_free(&news);
}

static bool is_ready(const struct app *app)
{
    return app->status && app->history && app->listing;
}

static void draw(struct app *app)
{
    struct area area = terminal_begin();

    if (!is_ready(app)) {
        draw_remark(area, *app->notice.text ? app->notice.text : "Starting...");
        return;
    }
    struct area bar = take_bottom(&area, area.height > 1 || app->prompt.type);
    draw_header(app, &area);
    current_screen(app)->draw(app, area);
    draw_bottom_bar(app, bar);
}

/* Drawing follows each key, because it is what tells a list its length and its page size. */
static void take_keys(struct app *app)
{
    for (int i = 0, key; i < KEYS_AT_ONCE && !app->quitting && (key = terminal_key()); i++) {
        if (is_ready(app))
            handle_key(app, key);
        else
            app->quitting = key == 'q';
        draw(app);
    }
}

/* The first sample is there at once, and keys that were typed ahead wait for it. */
static void await_first_sample(struct app *app)
{
    sampler_await(app->sampler);
    collect(app);
}

static void loop(struct app *app)
{
    await_first_sample(app);
    do {
        collect(app);
        draw(app);
        take_keys(app);
        terminal_show();
    } while (!app->quitting && terminal_wait(sampler_descriptor(app->sampler)));
}

static bool run(struct app *app, struct roce_session *session, struct roce_capture_error *error)
{
    struct notice last;

    app->sampler = sampler_start(session, app->options, &app->wishes);
    if (!app->sampler) {
        snprintf(error->message, sizeof error->message, "cannot start a thread: %s",
                 strerror(errno));
        return false;
    }
    bool opened = terminal_open(app->options->color, app->options->unicode, error);
    if (opened) {
        loop(app);
        terminal_close();
    }
    /* A save that was still under way must not fail unseen. */
    sampler_stop(app->sampler, &last);
    if (opened && last.failed)
        snprintf(error->message, sizeof error->message, "%s", last.text);
    return opened && !last.failed;
}

bool roce_top_run(struct roce_session *session, const struct roce_top_options *options,
                  struct roce_capture_error *error)
{
    struct app *app = calloc(1, sizeof *app);
    if (!app) {
        snprintf(error->message, sizeof error->message, "out of memory");
        return false;
    }
    app->options = options;
    app->wishes.query.sort = COLUMN_FINDINGS;
    app->stack[app->depth++] = &connections_screen;

    bool succeeded = run(app, session, error);
    delivery_free(&(struct delivery){app->status, app->history, app->listing, app->focus, {0}});
    free(app->next_history);
    free(app);
    return succeeded;
}
