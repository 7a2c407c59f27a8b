/* CE marks and the CNPs that answer them: over time, by priority and by sender. */
#include "app.h"

#define LABEL_WIDTH  9
#define COUNT_WIDTH  8
#define NAME_WIDTH   26
#define TALL         30 /* from here on, the strips become charts */
#define CHART_HEIGHT 5

static bool has_signals(const struct app *app)
{
    const struct roce_counters *counters = &shown_snapshot(app)->totals.counters;
    return counters->ecn_ce || counters->cnp;
}

static int count_priorities(const struct sample *sample)
{
    int count = 0;
    for (size_t priority = 0; priority < ROCE_PRIORITIES; priority++)
        count += sample->priorities[priority].marks || sample->priorities[priority].cnps;
    return count;
}

int ecn_height(const struct app *app)
{
    const struct sample *sample = app->listing->sample;
    return has_signals(app) ? 5 + count_priorities(sample) + (int)sample->marked_count : 2;
}

static void draw_strip(const struct app *app, struct area area, const char *label,
                       enum series series)
{
    struct area figures = take_left(&area, 1 + LABEL_WIDTH + COUNT_WIDTH + 1);
    double total = app->history->totals[series];

    draw_text(figures, 1, 0, INK_LABEL, label);
    draw_cell(figures, 0, 0, figures.width - 1, ALIGN_RIGHT, INK_PLAIN,
              short_count((int64_t)total).text);
    if (area.height > 1) {
        draw_text(figures, 1, 1, INK_FAINT, "peak");
        draw_cell(figures, 0, 1, figures.width - 1, ALIGN_RIGHT, INK_FAINT,
                  per_second(history_peak(app, area.width, series)).text);
    }
    draw_history(app, area, series, INK_INFO);
}

static void draw_line(struct area area, enum ink ink, const char *name, const char *const *values,
                      size_t count)
{
    int room = area.width - 1 - (int)count * (COUNT_WIDTH + 2);
    int x = draw_cell(area, 1, 0, ROCE_MAX(ROCE_MIN(room, 2 * NAME_WIDTH), NAME_WIDTH / 2),
                      ALIGN_TAIL, ink, name);

    for (size_t i = 0; i < count; i++)
        x = draw_cell(area, x, 0, COUNT_WIDTH + 2, ALIGN_RIGHT, ink, values[i]);
}

static void draw_counts(struct area area, enum ink ink, const char *name,
                        const struct congestion *counts, const char *delay)
{
    struct roce_text marks = short_count((int64_t)counts->marks);
    struct roce_text share = roce_share_text(counts->marks, counts->packets);
    struct roce_text cnps = short_count((int64_t)counts->cnps);
    const char *const values[] = {marks.text, share.text, cnps.text, delay};

    draw_line(area, ink, name, values, ROCE_COUNT(values));
}

static void draw_senders(const struct sample *sample, struct area area)
{
    static const char *const headings[] = {"CE marks", "Share", "CNPs", "CNP delay"};

    draw_line(take_top(&area, 1), INK_LABEL, "Sender", headings, ROCE_COUNT(headings));
    for (unsigned priority = 0; priority < ROCE_PRIORITIES; priority++) {
        const struct congestion *counts = &sample->priorities[priority];
        if (counts->marks || counts->cnps)
            draw_counts(take_top(&area, 1), INK_STRONG,
                        roce_phrase("All on priority %u", priority).text, counts, "");
    }
    for (size_t i = 0; i < sample->marked_count; i++) {
        const struct roce_end *end = &sample->marked[i].end;
        struct congestion counts = {end->counters.packets, end->counters.ecn_ce, end->counters.cnp};
        draw_counts(take_top(&area, 1), INK_PLAIN,
                    end_words(&end->address, sample->marked[i].number).text, &counts,
                    roce_duration_text(end->cnp_delay_ns).text);
    }
}

void draw_ecn(const struct app *app, struct area area)
{
    struct area heading = take_top(&area, 1);
    int height = area.height >= TALL ? CHART_HEIGHT : 1;

    draw_fill(heading, INK_HEADING);
    draw_text(heading, 1, 0, INK_HEADING, "ECN: marks by switches, and CNPs back to the senders");
    if (!has_signals(app)) {
        draw_remark(area, "No CE marks and no CNPs.");
        return;
    }
    take_right(&area, 1);
    take_top(&area, height > 1);
    draw_strip(app, take_top(&area, height), "CE marks", SERIES_MARKS);
    take_top(&area, height > 1);
    draw_strip(app, take_top(&area, height), "CNPs", SERIES_CNPS);

    struct area axis = take_top(&area, 1 + (height > 1));
    take_left(&axis, 1 + LABEL_WIDTH + COUNT_WIDTH + 1);
    draw_history_axis(app, axis);
    draw_senders(app->listing->sample, area);
}
