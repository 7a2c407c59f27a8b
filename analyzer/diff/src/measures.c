/* When a figure has changed: by more than chance explains, and by enough to matter. */
#include <math.h>

#include "work.h"

/* Runs whose messages or connections differ by this factor did different work. */
#define OTHER_WORK 1.5

/*
 * A new QP may be hashed to a longer path. Optics inside a hall reach 500 m, which is 5 us there
 * and back. That much is allowed at the usual tolerance.
 */
#define PATH_NS 5000

struct rule {
    enum roce_change rise;
    double tolerances; /* the least change that matters */
    double least;      /* samples for a mean; for a share, the least difference that matters */
};

/* Round trips vary with the load, and tails vary more. */
static const struct rule rules[ROCE_MEASURE_COUNT] = {
    [ROCE_MEASURE_OPERATION] = {ROCE_CHANGE_WORSE, 1, 3},
    [ROCE_MEASURE_READ] = {ROCE_CHANGE_WORSE, 1, 10},
    [ROCE_MEASURE_READ_TAIL] = {ROCE_CHANGE_WORSE, 5, 100},
    [ROCE_MEASURE_WRITE] = {ROCE_CHANGE_WORSE, 1, 10},
    [ROCE_MEASURE_WRITE_TAIL] = {ROCE_CHANGE_WORSE, 5, 100},
    [ROCE_MEASURE_GOODPUT] = {ROCE_CHANGE_BETTER, 1, 10},
    [ROCE_MEASURE_LATENCY] = {ROCE_CHANGE_WORSE, 2.5, 10},
    [ROCE_MEASURE_LATENCY_TAIL] = {ROCE_CHANGE_WORSE, 5, 100},
    [ROCE_MEASURE_RESENDS] = {ROCE_CHANGE_WORSE, 5, 0},
    /* Marks are congestion control at work. What they cost shows in the other measures. */
    [ROCE_MEASURE_MARKS] = {ROCE_CHANGE_HIGHER, 5, 0.001},
    [ROCE_MEASURE_PAUSES] = {ROCE_CHANGE_WORSE, 5, 0.01},
};

static enum roce_change change_of(enum roce_measure measure, const struct roce_figure *figure)
{
    static const enum roce_change opposites[ROCE_CHANGE_COUNT] = {
        [ROCE_CHANGE_BETTER] = ROCE_CHANGE_WORSE,
        [ROCE_CHANGE_WORSE] = ROCE_CHANGE_BETTER,
        [ROCE_CHANGE_HIGHER] = ROCE_CHANGE_LOWER,
    };
    const enum roce_change rise = rules[measure].rise;

    return figure->values[ROCE_AFTER] > figure->values[ROCE_BEFORE] ? rise : opposites[rise];
}

static double value_of(const union sum *sum, enum roce_measure measure)
{
    if (measure >= FIRST_SHARE)
        return sum->share.whole > 0 ? sum->share.amount / sum->share.whole : ROCE_UNKNOWN;
    return sum->mean.weight > 0 ? exp(mean_estimate(&sum->mean).value) : ROCE_UNKNOWN;
}

double log_change(const struct tallies *tallies, enum roce_measure measure)
{
    return mean_estimate(&tallies->of[ROCE_AFTER].sums[measure].mean).value -
           mean_estimate(&tallies->of[ROCE_BEFORE].sums[measure].mean).value;
}

/* What a change has to pass. */
struct bar {
    double factor;
    double paths; /* the share of PATH_NS */
    double deviations;
};

/* Many paths even out, and none is taken to be over twice as long as another. */
static double path_share(const struct roce_figure *figure, const struct tallies *tallies,
                         enum roce_measure measure)
{
    const double paths = fmin(mean_count(&tallies->of[ROCE_BEFORE].sums[measure].mean),
                              mean_count(&tallies->of[ROCE_AFTER].sums[measure].mean));

    return fmin(
        PATH_NS / sqrt(paths) / fmin(figure->values[ROCE_BEFORE], figure->values[ROCE_AFTER]), 1);
}

static void judge_mean(struct roce_figure *figure, const struct tallies *tallies,
                       enum roce_measure measure, struct bar bar)
{
    double variance = 0;

    FOR_EACH_RUN(run) {
        const struct estimate estimate = mean_estimate(&tallies->of[run].sums[measure].mean);

        if (estimate.samples < rules[measure].least) {
            figure->doubt = ROCE_DOUBT_FEW;
            return;
        }
        variance += estimate.variance;
    }
    variance = fmax(variance, tallies->scatter[measure]);
    figure->margin = fmax(exp(bar.deviations * sqrt(variance)), bar.factor);
    if (is_round_trip(measure))
        figure->margin = fmax(figure->margin, 1 + bar.paths * path_share(figure, tallies, measure));
    if (fabs(log_change(tallies, measure)) > log(figure->margin))
        figure->change = change_of(measure, figure);
}

static void judge_share(struct roce_figure *figure, const struct tallies *tallies,
                        enum roce_measure measure, struct bar bar)
{
    const double low = fmin(figure->values[ROCE_BEFORE], figure->values[ROCE_AFTER]);
    const double high = fmax(figure->values[ROCE_BEFORE], figure->values[ROCE_AFTER]);

    if (high <= low * bar.factor || high - low < rules[measure].least)
        return;
    if (shares_apart(tallies->of[ROCE_BEFORE].sums[measure].share,
                     tallies->of[ROCE_AFTER].sums[measure].share) > bar.deviations)
        figure->change = change_of(measure, figure);
}

void judge_row(const struct work *work, struct roce_diff_row *row, const struct tallies *tallies,
               size_t row_count)
{
    double tests = 0;

    FOR_EACH_MEASURE(it) {
        struct roce_figure *figure = &row->figures[it];

        *figure = (struct roce_figure){.doubt = tallies->doubts[it]};
        FOR_EACH_RUN(run) {
            figure->values[run] = value_of(&tallies->of[run].sums[it], it);
            if (figure->values[run] < 0)
                figure->doubt = ROCE_DOUBT_ONE_RUN;
        }
        if (figure->values[ROCE_BEFORE] < 0 && figure->values[ROCE_AFTER] < 0)
            figure->doubt = ROCE_DOUBT_ABSENT;
        tests += !figure->doubt;
    }
    FOR_EACH_MEASURE(it) {
        const struct bar bar = {
            1 + work->tolerance * rules[it].tolerances, work->tolerance / ROCE_DEFAULT_TOLERANCE,
            deviations_needed(tests * (double)(row_count - tallies->mute_rows[it]))};

        if (!row->figures[it].doubt)
            (it < FIRST_SHARE ? judge_mean : judge_share)(&row->figures[it], tallies, it, bar);
    }
}

bool is_other_work(double before, double after)
{
    return fmax(before, after) >= OTHER_WORK * fmin(before, after);
}

void doubt_workload(struct tallies *tallies)
{
    const struct tally *before = &tallies->of[ROCE_BEFORE];
    const struct tally *after = &tallies->of[ROCE_AFTER];

    if (before->message_size.weight <= 0 || after->message_size.weight <= 0)
        return;
    if (!is_other_work(exp(mean_estimate(&before->message_size).value),
                       exp(mean_estimate(&after->message_size).value)) &&
        !is_other_work(before->connections, after->connections))
        return;
    for (enum roce_measure it = ROCE_MEASURE_GOODPUT; it < FIRST_SHARE; it++)
        tallies->doubts[it] = ROCE_DOUBT_WORKLOAD;
}

bool roce_row_has(const struct roce_diff_row *row, enum roce_change change)
{
    FOR_EACH_MEASURE(it)
        if (row->figures[it].change == change)
            return true;
    return false;
}
