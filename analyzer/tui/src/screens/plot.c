/* One end's PSNs over time, with its troubles marked. Without PSNs, the bytes that it has sent. */
#include <stdlib.h>

#include "engine/thresholds.h"
#include "screens/panes.h"

#define AXIS_WIDTH 9
#define DOTS_WIDE  2 /* in a Braille cell */
#define DOTS_HIGH  4
#define PAGE_STEPS 10

/* Where several fall in one cell, the first of these shows. */
static const struct mark {
    uint32_t flag;
    enum ink ink;
    const char *letter;
    const char *name;
} marks[] = {
    {ROCE_VERDICT_NAK_FATAL, INK_ERROR, "F", "fatal NAK"},
    {ROCE_VERDICT_TIMEOUT, INK_ERROR, "T", "timeout"},
    {ROCE_VERDICT_NAK_SEQUENCE, INK_ERROR, "N", "NAK"},
    {ROCE_VERDICT_NAK_RNR, INK_WARNING, "W", "RNR NAK"},
    {ROCE_VERDICT_BAD_ICRC, INK_ERROR, "X", "bad CRC"},
    {ROCE_VERDICT_GAP, INK_WARNING, "G", "gap"},
    {ROCE_VERDICT_OUT_OF_ORDER, INK_WARNING, "L", "late"},
    {ROCE_VERDICT_RETRANSMISSION, INK_WARNING, "r", "resend"},
    {ROCE_VERDICT_CE, INK_INFO, "c", "CE"},
};

struct cell {
    uint32_t flags;
    uint8_t dots; /* a bit for each, row by row from the top */
    uint8_t receipt_dots;
};

struct plot {
    const struct focus *focus;
    size_t end;
    int64_t from_ns;
    int64_t to_ns;
    int64_t lowest;
    int64_t highest;
    uint32_t flags; /* of all that is in view */
};

static int64_t time_of(const struct focus *focus, size_t index)
{
    return focus->recording->frames[index].frame.time_ns;
}

static bool is_in_view(const struct plot *plot, size_t index)
{
    const struct step *step = &plot->focus->steps[index];
    int64_t ns = time_of(plot->focus, index);
    return step->position >= 0 && step->owner == plot->end && ns >= plot->from_ns &&
           ns <= plot->to_ns;
}

static struct plot frame_plot(const struct focus *focus, const struct connection_state *state)
{
    int64_t selected_ns = time_of(focus, state->ladder.at);
    struct plot plot = {focus, state->end, focus->first_ns, focus->last_ns, INT64_MAX, -1, 0};
    int64_t span = (plot.to_ns - plot.from_ns) >> state->zoom;

    plot.from_ns = ROCE_MAX(ROCE_MIN(selected_ns - span / 2, plot.to_ns - span), plot.from_ns);
    plot.to_ns = plot.from_ns + span;
    for (size_t i = 0; i < focus->recording->count; i++) {
        if (!is_in_view(&plot, i))
            continue;
        plot.lowest = ROCE_MIN(plot.lowest, focus->steps[i].position);
        plot.highest = ROCE_MAX(plot.highest, focus->steps[i].position);
        plot.flags |= focus->recording->frames[i].verdict.flags;
    }
    return plot;
}

/* From 0 to `steps` - 1. */
static int scaled(int64_t value, int64_t from, int64_t to, int steps)
{
    return (int)((double)(value - from) / (double)ROCE_MAX(to - from, 1) * (steps - 1) + 0.5);
}

static void fill_cells(const struct plot *plot, struct area area, struct cell *cells)
{
    const struct focus *focus = plot->focus;
    int high = area.height * DOTS_HIGH;

    for (size_t i = 0; i < focus->recording->count; i++) {
        if (!is_in_view(plot, i))
            continue;
        int x = scaled(time_of(focus, i), plot->from_ns, plot->to_ns, area.width * DOTS_WIDE);
        int y = high - 1 - scaled(focus->steps[i].position, plot->lowest, plot->highest, high);
        struct cell *cell = &cells[y / DOTS_HIGH * area.width + x / DOTS_WIDE];
        uint8_t *dots = focus->steps[i].is_receipt ? &cell->receipt_dots : &cell->dots;

        *dots |= 1U << (y % DOTS_HIGH * DOTS_WIDE + x % DOTS_WIDE);
        cell->flags |= focus->recording->frames[i].verdict.flags;
    }
}

static struct roce_text dots_text(struct area area, unsigned dots, bool is_receipt)
{
    /* Braille numbers its dots down the columns, and the bottom row last. */
    static const uint8_t braille_bits[DOTS_WIDE * DOTS_HIGH] = {0, 3, 1, 4, 2, 5, 6, 7};
    unsigned pattern = 0;

    if (!area.glyphs->unicode)
        return is_receipt ? (struct roce_text){"."} : (struct roce_text){"*"};
    for (unsigned bit = 0; bit < ROCE_COUNT(braille_bits); bit++)
        pattern |= (dots >> bit & 1) << braille_bits[bit];
    /* U+2800 and up, in UTF-8. */
    return (struct roce_text){
        {(char)0xE2, (char)(0xA0 | pattern >> 6), (char)(0x80 | (pattern & 0x3F))}};
}

static void draw_plot_cell(struct area area, int x, int y, const struct cell *cell)
{
    for (const struct mark *mark = marks; mark < marks + ROCE_COUNT(marks); mark++) {
        if (cell->flags & mark->flag) {
            draw_text(area, x, y, mark->ink, mark->letter);
            return;
        }
    }
    if (cell->dots)
        draw_text(area, x, y, INK_CHART, dots_text(area, cell->dots, false).text);
    else if (cell->receipt_dots)
        draw_text(area, x, y, INK_FAINT, dots_text(area, cell->receipt_dots, true).text);
}

static void draw_points(const struct plot *plot, struct area area)
{
    struct cell *cells = calloc((size_t)area.width * (size_t)area.height, sizeof *cells);
    if (!cells)
        return;
    fill_cells(plot, area, cells);
    for (int y = 0; y < area.height; y++)
        for (int x = 0; x < area.width; x++)
            draw_plot_cell(area, x, y, &cells[y * area.width + x]);
    free(cells);
}

static void draw_legend(const struct plot *plot, struct area area)
{
    int x =
        draw_format(area, 1, 0, INK_PLAIN,
                    plot->focus->has_psns ? "End %c: PSN from its first " : "End %c: bytes sent ",
                    "AB"[plot->end]);

    for (const struct mark *mark = marks; mark < marks + ROCE_COUNT(marks); mark++) {
        if (!(plot->flags & mark->flag))
            continue;
        x = draw_format(area, x, 0, mark->ink, " %s", mark->letter);
        x = draw_format(area, x, 0, INK_FAINT, " %s ", mark->name);
    }
}

static void draw_position_axis(const struct plot *plot, struct area area)
{
    struct roce_text (*text)(int64_t) = !plot->focus->has_psns      ? short_bytes
                                        : plot->highest < 100000000 ? plain_number
                                                                    : short_count;

    for (int y = 0; y < area.height; y++)
        draw_text(area, area.width - 1, y, INK_FAINT, area.glyphs->vertical);
    if (plot->highest < 0)
        return;
    draw_cell(area, 0, 0, area.width - 1, ALIGN_RIGHT, INK_FAINT,
              text(ROCE_MAX(plot->highest, plot->lowest + 1)).text);
    draw_cell(area, 0, area.height - 1, area.width - 1, ALIGN_RIGHT, INK_FAINT,
              text(plot->lowest).text);
}

static void draw_time_axis(const struct app *app, const struct plot *plot, struct area area)
{
    const struct connection_state *state = &app->connection;
    const struct roce_frame *frame = &app->focus->recording->frames[state->ladder.at].frame;
    int width = area.width - 1;
    int x = scaled(frame->time_ns, plot->from_ns, plot->to_ns, width * DOTS_WIDE) / DOTS_WIDE;
    struct roce_phrase span =
        roce_phrase("%s across", roce_duration_text(plot->to_ns - plot->from_ns).text);

    draw_repeated(area, 0, 0, area.width, INK_FAINT, area.glyphs->horizontal);
    draw_text(area, 0, 0, INK_FAINT, area.glyphs->corner);
    draw_text(area, 1 + x, 0, INK_STRONG, area.glyphs->up);
    words_add(&span, "%s frame %s", area.glyphs->up, plain_number((int64_t)frame->number).text);

    int decimals = plot->to_ns - plot->from_ns < 10 * MICROSECONDS ? 9 : 6;
    struct roce_phrase to = app_moment(app, plot->to_ns, decimals);
    int start = draw_text(area, 0, 1, INK_FAINT, app_moment(app, plot->from_ns, decimals).text);
    int middle = (area.width - text_width(area, span.text)) / 2;
    if (middle > start)
        draw_text(area, middle, 1, INK_PLAIN, span.text);
    if (area.width > 2 * start)
        draw_cell(area, 0, 1, area.width, ALIGN_RIGHT, INK_FAINT, to.text);
}

void draw_plot(struct app *app, struct area area)
{
    if (!check_packets(app->focus, area))
        return;

    struct plot plot = frame_plot(app->focus, &app->connection);
    struct roce_phrase coverage = coverage_words(app->focus);
    draw_legend(&plot, take_top(&area, 1));
    draw_text(take_bottom(&area, *coverage.text != '\0'), 1, 0, INK_INFO, coverage.text);
    take_right(&area, 1);

    struct area time_axis = take_bottom(&area, 2);
    draw_position_axis(&plot, take_left(&area, AXIS_WIDTH));
    take_left(&time_axis, AXIS_WIDTH - 1);
    if (area.width < 1 || area.height < 1)
        return;
    app->connection.plot_step_ns = (plot.to_ns - plot.from_ns) / area.width;
    draw_time_axis(app, &plot, time_axis);
    if (plot.highest >= 0)
        draw_points(&plot, area);
    else
        draw_remark(area, "This end asked for nothing in this time. e shows the other.");
}

/* By a column's time, and at least by one packet. */
void move_in_plot(struct app *app, enum motion motion)
{
    const struct focus *focus = app->focus;
    size_t index = app->connection.ladder.at;
    bool is_page = motion == MOTION_PAGE_UP || motion == MOTION_PAGE_DOWN;
    bool is_back = motion == MOTION_UP || motion == MOTION_PAGE_UP;
    double step_ns = (double)app->connection.plot_step_ns * (is_page ? PAGE_STEPS : 1);

    if (focus->recording->count == 0)
        return;
    size_t limit = is_back || motion == MOTION_FIRST ? 0 : focus->recording->count - 1;
    int64_t from_ns = time_of(focus, index);
    if (motion == MOTION_FIRST || motion == MOTION_LAST)
        index = limit;
    while (index != limit) {
        index = is_back ? index - 1 : index + 1;
        if ((double)llabs(time_of(focus, index) - from_ns) >= step_ns)
            break;
    }
    select_packet(app, index);
    app->connection.centers = true;
}
