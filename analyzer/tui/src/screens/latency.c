/* A histogram of round trips, with time on a logarithmic axis. */
#include "draw/charts.h"
#include "screens/panes.h"

#define AXIS_WIDTH   6
#define TICK_SPACING 12
#define MIN_BUCKETS  16

struct choice {
    size_t end;
    enum roce_latency_kind kind;
};

/* The buckets on show, `merged` to each of `bars` bars across `width` columns. */
struct scale {
    unsigned first;
    unsigned merged;
    int bars;
    int width;
};

static size_t list_choices(const struct focus *focus, struct choice *choices)
{
    size_t count = 0;
    for (size_t i = 0; i < 2; i++) {
        size_t end = i ^ focus->busier_end;
        for (unsigned kind = 0; kind < ROCE_LATENCY_KINDS; kind++)
            if (focus->histograms[end][kind].samples > 0)
                choices[count++] = (struct choice){end, kind};
    }
    return count;
}

void move_in_latency(struct app *app, enum motion motion)
{
    struct choice choices[2 * ROCE_LATENCY_KINDS];
    struct cursor cursor = {app->connection.latency_choice, 0, list_choices(app->focus, choices),
                            1};

    cursor_move(&cursor, motion);
    app->connection.latency_choice = cursor.at;
}

/* Whole buckets to each bar, since uneven shares would look like peaks. */
static struct scale fit_scale(const struct roce_histogram *histogram, int width)
{
    unsigned first = 0;
    unsigned end = ROCE_LATENCY_BUCKETS;

    while (first + 1 < end && histogram->buckets[first] == 0)
        first++;
    while (end > first + 1 && histogram->buckets[end - 1] == 0)
        end--;
    unsigned count = ROCE_MAX(end - first, MIN_BUCKETS);
    first -= ROCE_MIN((count - (end - first)) / 2, first);

    unsigned merged = (count + (unsigned)width - 1) / (unsigned)width;
    int bars = (int)((count + merged - 1) / merged);
    return (struct scale){first, merged, bars, width};
}

static unsigned bucket_at(const struct scale *scale, int bar)
{
    unsigned bucket = scale->first + (unsigned)bar * scale->merged;
    return ROCE_MIN(bucket, ROCE_LATENCY_BUCKETS);
}

static void draw_ticks(struct area area, const struct scale *scale)
{
    int spacing = (TICK_SPACING * scale->bars + scale->width - 1) / scale->width;

    for (int bar = 0; bar < scale->bars; bar += spacing) {
        int x = (bar * scale->width + scale->bars - 1) / scale->bars;
        struct roce_text time =
            roce_duration_text(roce_histogram_bucket_start(bucket_at(scale, bar)));
        if (x + 1 + (int)strlen(time.text) <= area.width)
            draw_format(area, x, 0, INK_FAINT, "%s%s", area.glyphs->corner, time.text);
    }
}

static void draw_histogram(struct area area, const struct roce_histogram *histogram)
{
    struct area axis = take_left(&area, AXIS_WIDTH + 1);
    struct area ticks = take_bottom(&area, 1);
    double counts[CHART_MAX_WIDTH] = {0};

    if (area.width < 2)
        return;
    struct scale scale = fit_scale(histogram, ROCE_MIN(area.width - 1, CHART_MAX_WIDTH));
    for (int x = 0; x < scale.width; x++) {
        int bar = x * scale.bars / scale.width;
        for (unsigned bucket = bucket_at(&scale, bar); bucket < bucket_at(&scale, bar + 1);
             bucket++)
            counts[x] += histogram->buckets[bucket];
    }

    double most = largest_of(counts, scale.width);
    draw_cell(axis, 0, area.height - 1, AXIS_WIDTH, ALIGN_RIGHT, INK_FAINT, "0");
    draw_cell(axis, 0, 0, AXIS_WIDTH, ALIGN_RIGHT, INK_FAINT, short_count((int64_t)most).text);
    draw_columns(take_left(&area, scale.width), INK_CHART, counts, most);
    draw_ticks(ticks, &scale);
}

static void draw_percentiles(struct area area, const struct roce_latency *latency)
{
    const struct {
        const char *label;
        int64_t ns;
    } figures[] = {
        {"min", latency->min_ns}, {"p50", latency->p50_ns}, {"mean", latency->mean_ns},
        {"p90", latency->p90_ns}, {"p99", latency->p99_ns}, {"max", latency->max_ns},
    };
    int width = ROCE_MIN((area.width - 1) / (int)ROCE_COUNT(figures), TICK_SPACING);

    for (int i = 0; i < (int)ROCE_COUNT(figures); i++) {
        draw_cell(area, i * width, 0, width, ALIGN_RIGHT, INK_LABEL, figures[i].label);
        draw_cell(area, i * width, 1, width, ALIGN_RIGHT, INK_PLAIN,
                  roce_duration_text(figures[i].ns).text);
    }
}

void draw_latency(struct app *app, struct area area)
{
    static const char *const kinds[] = {
        [ROCE_LATENCY_ACK] = "request to ACK",
        [ROCE_LATENCY_READ] = "READ or atomic to response",
    };
    const struct focus *focus = app->focus;
    struct choice choices[2 * ROCE_LATENCY_KINDS];
    size_t count = list_choices(focus, choices);

    if (count == 0) {
        draw_remark(area, "No round trips were measured. That takes a request and its answer, "
                          "which UC, UD and a capture of one direction do not have.");
        return;
    }
    size_t index = ROCE_MIN(app->connection.latency_choice, count - 1);
    struct choice choice = choices[index];
    const struct roce_latency *latency = &focus->connection.ends[choice.end].latency[choice.kind];
    struct area title = take_top(&area, 1);

    int x = draw_format(title, 1, 0, INK_PLAIN, "End %s: %s, %s", choice.end ? "B" : "A",
                        kinds[choice.kind], roce_plural(latency->samples, "sample").text);
    if (count > 1)
        draw_format(title, x, 0, INK_FAINT, "  %s%s %zu of %zu", area.glyphs->up, area.glyphs->down,
                    index + 1, count);
    draw_percentiles(take_bottom(&area, 2), latency);
    draw_histogram(area, &focus->histograms[choice.end][choice.kind]);
}
