/* The header's figures and sparklines, and the history charts that other screens share. */
#include "app.h"
#include "draw/charts.h"

#define METER_ROWS  3
#define LABEL_WIDTH 7
#define VALUE_WIDTH 9
#define TOTAL_WIDTH 16
#define MAX_SPARK   48

enum unit {
    UNIT_BYTES,
    UNIT_PACKETS,
    UNIT_EVENTS, /* so rare that a whole capture's count says more than its rate */
    UNIT_COUNT,  /* always a count */
    UNIT_SHARE,
};

/* Column by column. */
static const struct meter {
    const char *label;
    enum series series;
    enum unit unit;
    enum ink ink;
    unsigned withheld_as; /* bits of enum roce_withheld */
} meters[] = {
    {"Traffic", SERIES_BYTES, UNIT_BYTES, INK_CHART, ROCE_WITHHELD_RATES},
    {"Goodput", SERIES_GOODPUT, UNIT_BYTES, INK_CHART, ROCE_WITHHELD_RATES},
    {"Packets", SERIES_PACKETS, UNIT_PACKETS, INK_CHART, ROCE_WITHHELD_RATES},
    {"Resent", SERIES_RESENT, UNIT_EVENTS, INK_WARNING, ROCE_WITHHELD_SEQUENCE},
    {"NAKs", SERIES_NAKS, UNIT_EVENTS, INK_WARNING, ROCE_WITHHELD_NAKS},
    {"Drops", SERIES_DROPS, UNIT_COUNT, INK_ERROR, 0},
    {"Paused", SERIES_PAUSED, UNIT_SHARE, INK_WARNING, ROCE_WITHHELD_SHARES},
    {"CE", SERIES_MARKS, UNIT_EVENTS, INK_INFO, 0},
    {"CNPs", SERIES_CNPS, UNIT_EVENTS, INK_INFO, 0},
};

/* All of a file; otherwise one interval for each column, back from the present. */
static int64_t window_start(const struct app *app, int width)
{
    if (app->whole)
        return app->history->start_ns;
    double speed = app->status->is_live ? 1 : app->options->speed;
    double ns = (double)app->options->interval_ns * speed * width;
    return app->history->end_ns - (int64_t)ROCE_MIN(ns, (double)ROCE_TIME_MAX);
}

static bool is_share(unsigned series)
{
    return series >= SERIES_PAUSED && series < SERIES_PAUSER_XOFF;
}

static int read_history(const struct app *app, int width, unsigned series, double *rates)
{
    int count = ROCE_MIN(width, CHART_MAX_WIDTH);
    history_rates(app->history, series, window_start(app, count), rates, count);
    return count;
}

double history_peak(const struct app *app, int width, unsigned series)
{
    double rates[CHART_MAX_WIDTH];
    return largest_of(rates, read_history(app, width, series, rates));
}

/* Shares are drawn against 100%, so that strips can be compared; the rest against their peak. */
void draw_history(const struct app *app, struct area area, unsigned series, enum ink ink)
{
    double rates[CHART_MAX_WIDTH];
    int count = read_history(app, area.width, series, rates);
    draw_columns(area, ink, rates, is_share(series) ? 1 : largest_of(rates, count));
}

void draw_history_axis(const struct app *app, struct area area)
{
    const struct history *history = app->history;
    int width = ROCE_MIN(area.width, CHART_MAX_WIDTH);
    struct roce_text span = roce_duration_text(history->end_ns - window_start(app, width));

    if (!history->started)
        return;
    int x = draw_text(area, 0, 0, INK_FAINT, app->whole ? "0" : roce_phrase("-%s", span.text).text);
    int end = width - (int)strlen(app->whole ? span.text : "now");
    if (end > x)
        draw_text(area, end, 0, INK_FAINT, app->whole ? span.text : "now");
}

/* Negative if no pause can be timed. Most captures cannot show pauses, so that is not zero. */
static double paused_share(const struct app *app)
{
    const struct roce_snapshot *snapshot = shown_snapshot(app);
    double most = -1;

    for (size_t i = 0; i < snapshot->pause_count; i++) {
        const struct roce_pause_row *row = &snapshot->pauses[i];
        if (row->paused_ns >= 0)
            most = ROCE_MAX(most, (double)row->paused_ns / (double)ROCE_MAX(row->observed_ns, 1));
    }
    return app->whole || most < 0 ? most : ROCE_MAX(history_latest(app->history, SERIES_PAUSED), 0);
}

static double total_of(const struct app *app, const struct meter *meter)
{
    double total = app->history->totals[meter->series];
    return meter->series == SERIES_DROPS ? ROCE_MAX((double)app->status->drops, total) : total;
}

static double rate_of(const struct app *app, const struct meter *meter)
{
    const struct roce_capture_counts *capture = &shown_snapshot(app)->capture;
    int64_t ns = capture->last_ns - capture->first_ns;

    if (!app->whole)
        return history_latest(app->history, meter->series);
    return ns > 0 && !(shown_snapshot(app)->withheld & ROCE_WITHHELD_RATES)
               ? total_of(app, meter) * ROCE_SECOND / (double)ns
               : -1;
}

static bool is_withheld(const struct app *app, const struct meter *meter)
{
    return shown_snapshot(app)->withheld & meter->withheld_as;
}

static struct roce_text value_text(const struct app *app, const struct meter *meter, bool *is_zero)
{
    bool as_count = meter->unit == UNIT_COUNT || (meter->unit == UNIT_EVENTS && app->whole);
    double value = meter->unit == UNIT_SHARE ? paused_share(app)
                   : as_count                ? total_of(app, meter)
                                             : rate_of(app, meter);
    const struct roce_snapshot *snapshot = shown_snapshot(app);
    bool is_unknown =
        is_withheld(app, meter) || (meter->unit == UNIT_SHARE && !snapshot->pause_count);

    *is_zero = value == 0 || is_unknown;
    if (is_unknown)
        return (struct roce_text){"unknown"};
    if (meter->unit == UNIT_SHARE)
        return value < 0 ? (struct roce_text){"no speed"} : percentage(value);
    if (meter->unit == UNIT_BYTES)
        return roce_rate_text((int64_t)ROCE_MIN(value * 8, 1e18));
    if (as_count)
        return value < 1e7 ? roce_count_text((uint64_t)value) : short_count((int64_t)value);
    return per_second(value);
}

/* What the value leaves out. */
static struct roce_phrase total_words(const struct app *app, const struct meter *meter)
{
    double total = total_of(app, meter);

    if (meter->unit == UNIT_SHARE)
        return roce_phrase("%s frames",
                           short_count((int64_t)shown_snapshot(app)->totals.pause_frames).text);
    if (meter->unit == UNIT_BYTES)
        return roce_phrase("%s in all", roce_bytes_text((uint64_t)total).text);
    if (meter->unit == UNIT_COUNT || (meter->unit == UNIT_EVENTS && is_withheld(app, meter)))
        return roce_phrase("%s", "");
    if (meter->unit == UNIT_EVENTS && app->whole)
        return roce_phrase("%s", per_second(rate_of(app, meter)).text);
    return roce_phrase("%s in all", short_count((int64_t)total).text);
}

static void draw_meter(const struct app *app, struct area area, const struct meter *meter)
{
    bool is_zero;
    struct roce_text value = value_text(app, meter, &is_zero);
    enum ink ink = is_zero ? INK_PLAIN : meter->ink == INK_CHART ? INK_STRONG : meter->ink;

    take_left(&area, 1);
    struct area figure = take_left(&area, LABEL_WIDTH + 1 + VALUE_WIDTH);
    draw_cell(figure, 0, 0, figure.width, ALIGN_RIGHT, ink, value.text);
    draw_cell(figure, 0, 0, figure.width - (int)strlen(value.text) - 1, ALIGN_LEFT, INK_LABEL,
              meter->label);
    take_left(&area, 1);

    bool has_total = area.width >= TOTAL_WIDTH * 3 / 2;
    draw_history(app, take_left(&area, ROCE_MIN(area.width - has_total * TOTAL_WIDTH, MAX_SPARK)),
                 meter->series, meter->ink);
    if (has_total)
        draw_text(area, 1, 0, INK_FAINT, total_words(app, meter).text);
}

void draw_meters(const struct app *app, struct area *area)
{
    struct area rest = take_top(area, METER_ROWS);

    for (int first = 0; first < (int)ROCE_COUNT(meters); first += METER_ROWS) {
        int left = ((int)ROCE_COUNT(meters) - first) / METER_ROWS;
        struct area column = take_left(&rest, (rest.width + left - 1) / left);
        for (int y = 0; y < METER_ROWS; y++)
            draw_meter(app, area_row(column, y), &meters[first + y]);
    }
}
