/* The capture points: whose link each is on, how full that is each way, and its pauses. */
#include <stdlib.h>

#include "app.h"
#include "draw/charts.h"

#define LABEL_START   10
#define DETAIL_HEIGHT 7
#define WIDE          120

enum {
    NAME,
    HOST,
    SPEED,
    RATE_OUT,
    USE_OUT,
    BAR_OUT,
    RATE_IN,
    USE_IN,
    BAR_IN,
    XOFF,
    PAUSED,
    POINT_COLUMNS,
    DIRECTION_COLUMNS = RATE_IN - RATE_OUT,
};

static const struct fixed_column point_columns[POINT_COLUMNS] = {
    [NAME] = {"Point", 12, 20, ALIGN_TAIL},   [HOST] = {"Host", 15, 18, ALIGN_TAIL},
    [SPEED] = {"Speed", 0, 9, ALIGN_RIGHT},   [RATE_OUT] = {"Out", 9, 9, ALIGN_RIGHT},
    [USE_OUT] = {"Use", 5, 5, ALIGN_RIGHT},   [BAR_OUT] = {"", 0, 12, ALIGN_LEFT},
    [RATE_IN] = {"In", 9, 9, ALIGN_RIGHT},    [USE_IN] = {"Use", 5, 5, ALIGN_RIGHT},
    [BAR_IN] = {"", 0, 12, ALIGN_LEFT},       [XOFF] = {"XOFF", 5, 5, ALIGN_RIGHT},
    [PAUSED] = {"Paused", 8, 8, ALIGN_RIGHT},
};

static void split_row(struct area row, struct area *cells)
{
    bool is_wide = row.width >= WIDE;

    take_right(&row, 1);
    for (size_t i = 0; i < POINT_COLUMNS; i++)
        cells[i] = column_area(row, is_wide, point_columns, i);
}

static void put(const struct area *cells, size_t column, enum ink ink, const char *text)
{
    draw_aligned(cells[column], point_columns[column].align, ink, text);
}

static int64_t rate_of(const struct app *app, const struct shown_point *point, size_t direction)
{
    if (direction >= point->view.direction_count)
        return ROCE_UNKNOWN;
    return app->whole ? point->view.directions[direction].mean_rate
                      : point->current_rates[direction];
}

/* Negative if unknown, as it is where one figure holds both directions. */
static double use_of(const struct roce_point_view *view, int64_t rate)
{
    return view->direction_count == 2 && view->speed > 0 && rate >= 0
               ? (double)rate / (double)view->speed
               : -1;
}

/* The worst cause that names the point, or NULL. */
static const struct shown_cause *cause_at(const struct diagnosis *diagnosis, size_t index)
{
    for (size_t i = 0; i < diagnosis->cause_count; i++) {
        const struct roce_cause *cause = &diagnosis->causes[i].facts;
        if (*cause->port && !strcmp(cause->port, diagnosis->points[index].name.text))
            return &diagnosis->causes[i];
        for (uint32_t j = 0; j < cause->point_count; j++)
            if (cause->points[j] == index)
                return &diagnosis->causes[i];
    }
    return NULL;
}

static void draw_point(const struct app *app, struct area area, size_t index)
{
    const struct shown_point *point = &shown_diagnosis(app)->points[index];
    const struct shown_cause *cause = cause_at(shown_diagnosis(app), index);
    const struct roce_point_view *view = &point->view;
    enum roce_severity severity = cause ? cause->facts.severity : ROCE_SEVERITY_NONE;
    enum ink pause_ink = view->xoff ? INK_WARNING : INK_FAINT;
    struct area cells[POINT_COLUMNS];

    draw_text(take_left(&area, 1), 0, 0, severity_ink(severity), severity_mark(severity));
    split_row(area, cells);
    put(cells, NAME, severity_ink(severity), point->name.text);
    put(cells, HOST, severity_ink(severity),
        view->has_host ? roce_address_text(&view->host).text : "-");
    put(cells, SPEED, INK_PLAIN, roce_rate_text(view->speed).text);
    for (size_t i = 0; i < 2; i++) {
        int64_t rate = rate_of(app, point, i);
        double use = use_of(view, rate);

        put(cells, RATE_OUT + i * DIRECTION_COLUMNS, INK_PLAIN, roce_rate_text(rate).text);
        put(cells, USE_OUT + i * DIRECTION_COLUMNS, INK_PLAIN, percentage(use).text);
        if (use >= 0)
            draw_gauge(cells[BAR_OUT + i * DIRECTION_COLUMNS], INK_CHART, ROCE_MIN(use, 1));
    }
    put(cells, XOFF, pause_ink, short_count((int64_t)view->xoff).text);
    put(cells, PAUSED, pause_ink, roce_duration_text(view->xoff ? view->paused_ns : -1).text);
    /* The highlight stops short of the bars, which would lose their meaning in it. */
    if (index == app->points.at)
        draw_highlight(take_left(&area, cells[SPEED].x - area.x), 0, INK_SELECTED);
}

static struct roce_phrase direction_words(const struct roce_point_view *view, size_t direction)
{
    if (view->direction_count < 2)
        return roce_phrase("Both directions, which cannot be told apart");
    if (view->has_host)
        return roce_phrase("%s %s", direction ? "To" : "From", roce_address_text(&view->host).text);
    if (view->macs[direction])
        return roce_phrase("From the port %s", roce_mac_text(view->macs[direction]).text);
    return roce_phrase(direction ? "The other way" : "One way");
}

static void add_direction(struct sheet *sheet, const struct roce_point_view *view, size_t direction)
{
    const struct roce_load *load = &view->directions[direction];
    struct roce_phrase words = roce_plural(load->packets, "packet");

    if (load->busy_rate > 0)
        words_add(&words, "at %s while busy", roce_rate_text(load->busy_rate).text);
    sheet_paragraph(sheet, direction ? "In" : "Out", LABEL_START, INK_PLAIN, "%s: %s",
                    direction_words(view, direction).text, words.text);
}

static void draw_detail(const struct diagnosis *diagnosis, struct area area, size_t index)
{
    const struct roce_point_view *view = &diagnosis->points[index].view;
    const struct shown_cause *cause = cause_at(diagnosis, index);
    struct cursor cursor = {0};

    draw_rule(take_top(&area, 1), INK_STRONG, diagnosis->points[index].name.text);
    struct sheet sheet = sheet_start(area, &cursor);
    if (cause)
        sheet_paragraph(&sheet, "Cause", LABEL_START, severity_ink(cause->facts.severity), "%s",
                        cause->title.text);
    sheet_paragraph(&sheet, "Speed", LABEL_START, INK_PLAIN, "%s",
                    view->speed > 0 ? roce_rate_text(view->speed).text
                                    : "Unknown; --link-speed 100G would give its use");
    for (size_t i = 0; i < view->direction_count; i++)
        add_direction(&sheet, view, i);
    if (view->pause_cause >= 0 && (size_t)view->pause_cause < diagnosis->cause_count)
        sheet_paragraph(&sheet, "Pauses", LABEL_START, INK_PLAIN, "Come from: %s",
                        diagnosis->causes[view->pause_cause].title.text);
    if (view->has_clock && view->reference != index)
        sheet_paragraph(&sheet, "Clock", LABEL_START, INK_PLAIN, "%s %s that of %s",
                        roce_duration_text(llabs(view->clock_offset_ns)).text,
                        view->clock_offset_ns < 0 ? "behind" : "ahead of",
                        diagnosis->points[view->reference].name.text);
}

static void draw_points(struct app *app, struct area area)
{
    const struct diagnosis *diagnosis = shown_diagnosis(app);
    struct cursor *cursor = &app->points;
    struct area heading = take_top(&area, 1);
    struct area cells[POINT_COLUMNS];

    draw_fill(heading, INK_HEADING);
    take_left(&heading, 1);
    split_row(heading, cells);
    for (size_t i = 0; i < POINT_COLUMNS; i++)
        put(cells, i, INK_HEADING, point_columns[i].heading);

    int most = ROCE_MAX(area.height - DETAIL_HEIGHT, (area.height + 1) / 2);
    struct area list = take_top(&area, (int)ROCE_MIN(diagnosis->point_count, (size_t)most));
    int rows = cursor_fit(cursor, diagnosis->point_count, list.height);
    for (int y = 0; y < rows; y++)
        draw_point(app, area_row(list, y), cursor->top + (size_t)y);
    draw_scrollbar(list, cursor->top, cursor->page, cursor->count);
    draw_detail(diagnosis, area, cursor->at);
}

static void move_selection(struct app *app, enum motion motion)
{
    cursor_move(&app->points, motion);
}

static void list_connections(struct app *app, int key)
{
    const struct diagnosis *diagnosis = shown_diagnosis(app);
    const struct roce_point_view *view =
        &diagnosis->points[ROCE_MIN(app->points.at, diagnosis->point_count - 1)].view;

    (void)key;
    if (view->has_host)
        table_show_filtered(app, roce_address_text(&view->host).text);
    else
        notice_set(&app->notice, false, "This point is on no one host's link");
}

const struct screen points_screen = {
    "Points",
    draw_points,
    move_selection,
    (const struct binding[]){
        {{PRESS_ENTER, 'c'},
         "Enter",
         "List",
         "List the connections of the point's host",
         list_connections,
         1},
        {{0}, NULL, NULL, NULL, NULL, 0},
    },
};
