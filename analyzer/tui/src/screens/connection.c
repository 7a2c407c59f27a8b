/* One connection: four panes side by side, or one at a time on a small terminal. */
#include "screens/panes.h"

#define TILED_WIDTH    140
#define TILED_HEIGHT   30
#define FIGURES_WIDTH  68
#define LATENCY_HEIGHT 13
#define MAX_ZOOM       40

static void move_in_figures(struct app *app, enum motion motion)
{
    cursor_scroll(&app->connection.figures, motion);
}

static const struct {
    const char *title;
    void (*draw)(struct app *app, struct area area);
    void (*move)(struct app *app, enum motion motion);
} panes[PANE_COUNT] = {
    [PANE_FIGURES] = {"Figures", draw_figures, move_in_figures},
    [PANE_LATENCY] = {"Latency", draw_latency, move_in_latency},
    [PANE_PLOT] = {"PSN plot", draw_plot, move_in_plot},
    [PANE_LADDER] = {"Packets", draw_ladder, move_in_ladder},
};

void open_connection(struct app *app, roce_flow flow, uint64_t frame)
{
    app->connection = (struct connection_state){
        .pane = frame ? PANE_LADDER : PANE_FIGURES,
        .frame = frame || app->whole ? frame : UINT64_MAX,
        .seeks_frame = frame != 0,
    };
    app->wishes.focus = flow;
    app->wishes.looks_back = frame != 0;
    app->wishes.focus_serial++;
    app_wish(app);
    app_push(app, &connection_screen);
}

static bool has_focus(const struct app *app)
{
    return app->focus && app->focus->found;
}

static void refind(struct app *app)
{
    struct connection_state *state = &app->connection;
    const struct focus *focus = app->focus;

    if (!has_focus(app))
        return;
    size_t offset = state->ladder.at - ROCE_MIN(state->ladder.top, state->ladder.at);
    state->ladder.at = focus_find_frame(focus, state->frame);
    state->ladder.top = state->ladder.at - ROCE_MIN(offset, state->ladder.at);
    state->centers = state->seeks_frame;
    if (state->seeks_frame &&
        (focus->recording->count == 0 || focus->recording->frames[0].frame.number > state->frame))
        notice_set(&app->notice, false, "Frame %s is no longer among the recent packets",
                   plain_number((int64_t)state->frame).text);
    state->seeks_frame = false;
    if (!state->end_chosen)
        state->end = focus->busier_end;
}

static bool loses_selection(const struct app *app, const struct focus *newer)
{
    const struct roce_recording *recording = newer->recording;
    uint64_t frame = app->connection.frame;
    return frame != 0 && frame != UINT64_MAX && app->focus->recording->count > 0 &&
           (recording->count == 0 || recording->frames[0].frame.number > frame);
}

struct focus *connection_update(struct app *app, struct focus *newer)
{
    struct focus *older = app->focus;
    bool shows_packet = app->depth > 2 && app->stack[2] == &packet_screen;

    if (has_focus(app) && !newer->found) {
        older->is_evicted = true;
        return newer;
    }
    app->connection.is_held = has_focus(app) && (shows_packet || loses_selection(app, newer));
    if (app->connection.is_held)
        return newer;
    app->focus = newer;
    refind(app);
    if (app->wishes.looks_back) {
        app->wishes.looks_back = false;
        app_wish(app);
    }
    return older;
}

void connection_release(struct app *app)
{
    if (!app->connection.is_held)
        return;
    app->wishes.focus_serial++;
    app_wish(app);
}

static const char *pane_title(const struct app *app, enum pane pane)
{
    bool by_bytes = !app->focus->has_psns && app->focus->recording->count > 0;
    return pane == PANE_PLOT && by_bytes ? "Byte plot" : panes[pane].title;
}

static void draw_identity(const struct app *app, struct area area)
{
    const struct roce_connection *connection = &app->focus->connection;
    struct roce_phrase number =
        roce_phrase(" Connection %s ", plain_number(connection->number).text);
    const char *state = app->focus->is_evicted    ? " no longer tracked "
                        : app->connection.is_held ? " held; End resumes "
                                                  : "";
    struct area right = take_right(&area, (int)strlen(state));

    draw_text(right, 0, 0, INK_NOTICE, state);
    draw_fill(area, INK_HEADING);
    int x = draw_text(area, 0, 0, INK_HEADING, number.text);
    for (size_t end = 0; end < 2; end++) {
        struct roce_phrase name = end_name(connection, end);
        x = draw_format(area, x, 0, INK_HEADING, "  %c ", "AB"[end]);
        int room = end == 0 ? (area.width - x - 4) / 2 : area.width - x;
        x = draw_cell(area, x, 0, ROCE_MIN(text_width(area, name.text), room), ALIGN_TAIL,
                      INK_HEADING, name.text);
    }
}

static void draw_tile(struct app *app, struct area area, enum pane pane)
{
    draw_rule(take_top(&area, 1), pane == app->connection.pane ? INK_SELECTED : INK_STRONG,
              pane_title(app, pane));
    panes[pane].draw(app, area);
}

static void draw_tiled(struct app *app, struct area area)
{
    struct area left = take_left(&area, ROCE_MIN(FIGURES_WIDTH, area.width * 2 / 5));

    take_left(&area, 1);
    draw_tile(app, take_bottom(&left, LATENCY_HEIGHT), PANE_LATENCY);
    draw_tile(app, left, PANE_FIGURES);
    /* The ladder first, since the plot marks the packet that it has selected. */
    struct area plot = take_top(&area, area.height * 9 / 20);
    draw_tile(app, area, PANE_LADDER);
    draw_tile(app, plot, PANE_PLOT);
}

static void draw_paged(struct app *app, struct area area)
{
    struct area titles = take_top(&area, 1);
    int x = draw_rule(titles, INK_PLAIN, "");

    for (enum pane pane = 0; pane < PANE_COUNT; pane++)
        x = draw_format(titles, x, 0, pane == app->connection.pane ? INK_SELECTED : INK_PLAIN,
                        " %s ", pane_title(app, pane)) +
            1;
    panes[app->connection.pane].draw(app, area);
}

static void draw_connection(struct app *app, struct area area)
{
    if (!has_focus(app)) {
        draw_remark(area, app->focus ? "This connection is no longer tracked: it was idle for too "
                                       "long, or had to make room. Its counts stay in the totals."
                                     : "Reading...");
        return;
    }
    draw_identity(app, take_top(&area, 1));
    if (area.width >= TILED_WIDTH && area.height >= TILED_HEIGHT)
        draw_tiled(app, area);
    else
        draw_paged(app, area);
}

static void move_in_pane(struct app *app, enum motion motion)
{
    if (has_focus(app))
        panes[app->connection.pane].move(app, motion);
    if (motion == MOTION_LAST && app->connection.is_held) {
        app->connection.frame = UINT64_MAX;
        connection_release(app);
    }
}

static void next_pane(struct app *app, int key)
{
    unsigned step = key == PRESS_TAB || key == PRESS_RIGHT ? 1 : PANE_COUNT - 1;
    app->connection.pane = (app->connection.pane + step) % PANE_COUNT;
}

static void go_deeper(struct app *app, int key)
{
    (void)key;
    if (app->connection.pane != PANE_LADDER) {
        app->connection.pane = PANE_LADDER;
        app->connection.centers = true;
    } else if (has_focus(app) && app->focus->recording->count > 0) {
        app->connection.fields = (struct cursor){0};
        app_push(app, &packet_screen);
    }
}

static void seek_trouble(struct app *app, int key)
{
    if (app->connection.pane != PANE_PLOT)
        app->connection.pane = PANE_LADDER;
    if (has_focus(app))
        select_next_trouble(app, key);
}

static void zoom(struct app *app, int key)
{
    struct connection_state *state = &app->connection;

    if (key == '-')
        state->zoom -= state->zoom > 0;
    else if (state->zoom < MAX_ZOOM && state->plot_step_ns > 1)
        state->zoom++;
    if (state->pane != PANE_LADDER)
        state->pane = PANE_PLOT;
}

static void other_end(struct app *app, int key)
{
    (void)key;
    app->connection.end = !app->connection.end;
    app->connection.end_chosen = true;
    if (app->connection.pane != PANE_LADDER)
        app->connection.pane = PANE_PLOT;
}

const struct screen connection_screen = {
    "One connection",
    draw_connection,
    move_in_pane,
    (const struct binding[]){
        {{PRESS_ESCAPE, PRESS_BACKSPACE}, "Esc", "Back", "Back", app_back, 0},
        {{PRESS_TAB, PRESS_BACK_TAB, PRESS_RIGHT, PRESS_LEFT},
         "Tab",
         "Pane",
         "Figures, latency, plot or packets; also Left and Right",
         next_pane,
         0},
        {{PRESS_ENTER},
         "Enter",
         "Open",
         "The packets, and then the selected packet's fields",
         go_deeper,
         1},
        {{'n', 'N'},
         "n",
         "Trouble",
         "The next packet with trouble; N is the one before",
         seek_trouble,
         2},
        {{'+', '=', '-'},
         "+-",
         "Zoom",
         "Zoom the plot in and out around the selected packet",
         zoom,
         2},
        {{'e'}, "e", "End", "Plot the other end's requests", other_end, 4},
        {{0}, NULL, NULL, NULL, NULL, 0},
    },
};
