/*
 * Fits a straight line to the difference between the clocks, and finds which way traffic passes.
 *
 * A frame's two timestamps differ by the offset plus its delay if it goes from the first point to
 * the second, and less its delay if it goes the other way. Queues only add delay, so the line runs
 * midway between the fastest frames of the two ways.
 */
#include <math.h>

#include "base/end.h"
#include "state.h"

/* Twice what NTP will correct. Anything steeper is a queue that grows, or a step. */
#define MOST_DRIFT 1e-3

#define DRIFT_BINS      16
#define LEAST_BIN_SIZE  4
#define LEAST_PROMPT_NS (2 * MILLISECONDS)

/* The share of frames that may seem faster than is possible, as timestamps jitter. */
#define FASTEST_SHARE 0.01

/* More strays than this are no longer the odd frame that was taken for its resend. */
#define STRAY_SHARE  0.05
#define LEAST_STRAYS 8

struct fit {
    struct comparer *comparer;
    struct roce_clock *clock;
    struct anchor_pair *pairs;
    size_t count;
    double *values; /* room for one for each pair */
};

int64_t roce_compare_time(const struct roce_clock *clock, enum roce_side tap, int64_t stamp_ns)
{
    if (tap == ROCE_SIDE_FIRST)
        return stamp_ns;

    /* The limits keep sums and differences of times from overflowing, whatever the files say. */
    int64_t time_ns = ROCE_MAX(stamp_ns - clock->offset_ns, -ROCE_TIME_MAX / 4);
    time_ns = ROCE_MIN(time_ns, ROCE_TIME_MAX);
    double gained = (double)(time_ns - clock->reference_ns) * clock->drift;
    return time_ns - (int64_t)(gained - gained * clock->drift);
}

static double lag_of(const struct fit *fit, const struct anchor_pair *pair)
{
    const struct roce_clock *clock = fit->clock;
    return (double)(pair->difference_ns - clock->offset_ns) -
           (double)(pair->time_ns - clock->reference_ns) * clock->drift;
}

static int by_value(const void *first, const void *second)
{
    return ROCE_ORDER(*(const double *)first, *(const double *)second);
}

static int by_time(const void *first, const void *second)
{
    const struct anchor_pair *a = first;
    const struct anchor_pair *b = second;
    return a->time_ns != b->time_ns ? ROCE_ORDER(a->time_ns, b->time_ns)
                                    : ROCE_ORDER(a->difference_ns, b->difference_ns);
}

static int by_difference(const void *first, const void *second)
{
    return ROCE_ORDER(((const struct anchor_pair *)first)->difference_ns,
                      ((const struct anchor_pair *)second)->difference_ns);
}

/* NAN without values. */
static double quantile(double *values, size_t count, double share)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, by_value);
    return values[(size_t)((double)(count - 1) * share)];
}

static void shift(struct fit *fit, double ns)
{
    double most = (double)fit->comparer->options.window_ns * 4;
    int64_t offset_ns = fit->clock->offset_ns + llround(fmax(-most, fmin(ns, most)));
    offset_ns = ROCE_MAX(offset_ns, -ROCE_TIME_MAX);
    fit->clock->offset_ns = ROCE_MIN(offset_ns, ROCE_TIME_MAX);
}

/* From medians alone, which wrongly paired frames do not move. */
static void fit_roughly(struct fit *fit)
{
    struct anchor_pair *pairs = fit->pairs;
    size_t half = fit->count / 2;
    size_t slopes = 0;

    qsort(pairs, fit->count, sizeof *pairs, by_difference);
    fit->clock->reference_ns = pairs[half].time_ns;
    fit->clock->offset_ns = pairs[half].difference_ns;
    qsort(pairs, fit->count, sizeof *pairs, by_time);
    for (const struct anchor_pair *a = pairs, *b = pairs + half; a < pairs + half; a++, b++)
        if (b->time_ns > a->time_ns)
            fit->values[slopes++] =
                (double)(b->difference_ns - a->difference_ns) / (double)(b->time_ns - a->time_ns);

    double slope = quantile(fit->values, slopes, 0.5);
    fit->clock->drift = fabs(slope) <= MOST_DRIFT ? slope : 0;
}

static void drop_strays(struct fit *fit)
{
    size_t kept = 0;
    for (size_t i = 0; i < fit->count; i++)
        if (fabs(lag_of(fit, &fit->pairs[i])) <= 2.0 * (double)fit->comparer->options.window_ns)
            fit->pairs[kept++] = fit->pairs[i];

    size_t strays = fit->count - kept;
    fit->clock->steady = strays < LEAST_STRAYS || (double)strays < (double)fit->count * STRAY_SHARE;
    fit->count = kept;
}

/* Frames that follow each other in opposite directions share the offset, so what differs is delay.
 */
static void vote(struct fit *fit, const struct anchor_pair *pair)
{
    struct direction *own = direction_at(fit->comparer, pair->direction);
    struct direction *even = direction_at(fit->comparer, pair->direction & ~1U);
    const struct anchor_pair *last = even->last_anchor;

    if (pair->hops)
        own->hop_votes[pair->hops > 0 ? ROCE_SIDE_FIRST : ROCE_SIDE_SECOND]++;
    even->last_anchor = pair;
    if (!last || last->direction == pair->direction)
        return;

    double excess = (lag_of(fit, pair) - lag_of(fit, last)) * (own == even ? 1 : -1);
    if (pair->difference_ns != last->difference_ns)
        even->timing_votes[excess > 0 ? ROCE_SIDE_FIRST : ROCE_SIDE_SECOND]++;
}

/* Unanimous, or by a lead of three standard deviations of as many tossed coins. */
static enum roce_side winner(const uint32_t votes[ROCE_SIDE_COUNT])
{
    double lead = (double)votes[ROCE_SIDE_FIRST] - votes[ROCE_SIDE_SECOND];
    double total = (double)votes[ROCE_SIDE_FIRST] + votes[ROCE_SIDE_SECOND];

    if (total == 0 || (fabs(lead) < total && lead * lead < 9 * total))
        return ROCE_SIDE_UNKNOWN;
    return lead > 0 ? ROCE_SIDE_FIRST : ROCE_SIDE_SECOND;
}

static enum roce_side upstream_of(const struct fit *fit, const struct anchor_pair *pair)
{
    return pair->direction == NOT_FOUND
               ? ROCE_SIDE_UNKNOWN
               : direction_at(fit->comparer, pair->direction)->view.upstream;
}

static void orient(struct fit *fit)
{
    struct comparer *comparer = fit->comparer;

    for (size_t i = 0; i < fit->count; i++)
        if (fit->pairs[i].direction != NOT_FOUND)
            vote(fit, &fit->pairs[i]);
    for (uint32_t n = 0; n < comparer->directions.count; n += 2) {
        enum roce_side by_timing = winner(direction_at(comparer, n)->timing_votes);
        roce_compare_orient(comparer, n, winner(direction_at(comparer, n)->hop_votes), "ttl");
        roce_compare_orient(comparer, n + 1, winner(direction_at(comparer, n + 1)->hop_votes),
                            "ttl");
        if (by_timing != ROCE_SIDE_UNKNOWN && !direction_at(comparer, n)->view.upstream_by) {
            roce_compare_orient(comparer, n, by_timing, "timing");
            roce_compare_orient(comparer, n + 1, other_tap(by_timing), "timing");
        }
    }
    for (size_t i = 0; i < fit->count; i++)
        if (fit->pairs[i].direction != NOT_FOUND &&
            upstream_of(fit, &fit->pairs[i]) == ROCE_SIDE_UNKNOWN)
            roce_compare_orient(comparer, fit->pairs[i].direction, comparer->options.upstream,
                                "option");
}

/* The lag of the fastest frames of one way among `count` pairs, or NAN. */
static double fastest(struct fit *fit, const struct anchor_pair *pairs, size_t count,
                      enum roce_side upstream, size_t least)
{
    double sign = upstream == ROCE_SIDE_SECOND ? -1 : 1;
    size_t used = 0;

    for (size_t i = 0; i < count; i++)
        if (upstream_of(fit, &pairs[i]) == upstream)
            fit->values[used++] = sign * lag_of(fit, &pairs[i]);
    return used < least ? NAN : sign * quantile(fit->values, used, FASTEST_SHARE);
}

/* The median slope between the fastest frames of several stretches; 0 if noise could explain it. */
static double slope_of_fastest(struct fit *fit, enum roce_side upstream)
{
    double times[DRIFT_BINS];
    double lags[DRIFT_BINS];
    double slopes[DRIFT_BINS * DRIFT_BINS / 2];
    size_t bins = 0;
    size_t count = 0;

    for (size_t i = 0; i < DRIFT_BINS; i++) {
        size_t first = fit->count * i / DRIFT_BINS;
        size_t size = fit->count * (i + 1) / DRIFT_BINS - first;
        int64_t middle_ns = fit->pairs[first + size / 2].time_ns - fit->pairs[0].time_ns;
        lags[bins] = fastest(fit, fit->pairs + first, size, upstream, LEAST_BIN_SIZE);
        if (!isnan(lags[bins]))
            times[bins++] = (double)middle_ns;
    }
    for (size_t i = 0; i < bins; i++)
        for (size_t j = 0; j < i; j++)
            if (times[i] > times[j])
                slopes[count++] = (lags[i] - lags[j]) / (times[i] - times[j]);
    if (bins < DRIFT_BINS / 4 || count == 0)
        return NAN;

    double slope = quantile(slopes, count, 0.5);
    for (size_t i = 0; i < bins; i++)
        lags[i] -= slope * times[i];
    double noise = quantile(lags, bins, 0.9) - quantile(lags, bins, 0.1) + RESOLUTION_NS;
    double drift = fit->clock->drift + slope;
    return fabs(drift) <= MOST_DRIFT && fabs(drift) * (times[bins - 1] - times[0]) > 2 * noise
               ? drift
               : 0;
}

/* Drift tilts both ways alike, which a queue that builds up in one does not. */
static void fit_drift(struct fit *fit)
{
    double forth = slope_of_fastest(fit, ROCE_SIDE_FIRST);
    double back = slope_of_fastest(fit, ROCE_SIDE_SECOND);
    double drift = isnan(back) || fabs(forth) < fabs(back) ? forth : back;

    if (isnan(drift))
        drift = slope_of_fastest(fit, ROCE_SIDE_UNKNOWN);
    fit->clock->has_drift = !isnan(drift) && drift != 0 && !(forth * back < 0);
    fit->clock->drift = fit->clock->has_drift ? drift : 0;
}

static void fit_offset(struct fit *fit)
{
    double forth = fastest(fit, fit->pairs, fit->count, ROCE_SIDE_FIRST, 1);
    double back = fastest(fit, fit->pairs, fit->count, ROCE_SIDE_SECOND, 1);

    fit->clock->separated = !isnan(forth) && !isnan(back);
    if (fit->clock->separated)
        shift(fit, (forth + back) / 2);
    else if (!isnan(forth) || !isnan(back))
        shift(fit, isnan(back) ? forth : back);
    else
        shift(fit, fastest(fit, fit->pairs, fit->count, ROCE_SIDE_UNKNOWN, 1));
}

static void set_horizon(struct fit *fit)
{
    struct comparer *comparer = fit->comparer;

    for (size_t i = 0; i < fit->count; i++)
        fit->values[i] = fabs(lag_of(fit, &fit->pairs[i]));

    double usual = 2 * quantile(fit->values, fit->count, 0.9);
    double horizon = fmin(fmax(usual, LEAST_PROMPT_NS), (double)comparer->options.window_ns);
    comparer->horizons_ns[TIER_PROMPT] = (int64_t)horizon;
    for (const struct anchor_pair *pair = fit->pairs; pair < ROCE_END(fit->pairs, fit->count);
         pair++)
        if (pair->direction != NOT_FOUND && fabs(lag_of(fit, pair)) <= horizon)
            roce_compare_note_lag(direction_at(comparer, pair->direction),
                                  (int64_t)lag_of(fit, pair));
}

/* The offset is stated for the first frame that both captures hold. */
static void move_reference(struct roce_clock *clock, int64_t time_ns)
{
    clock->offset_ns += llround((double)(time_ns - clock->reference_ns) * clock->drift);
    clock->reference_ns = time_ns;
}

void roce_compare_fit_clock(struct comparer *comparer, struct anchor_pair *pairs, size_t count)
{
    struct fit fit = {comparer, &comparer->result.clock, pairs, count,
                      calloc(count + 1, sizeof *fit.values)};

    fit.clock->steady = true;
    comparer->horizons_ns[TIER_LATE] = comparer->options.window_ns;
    if (!has_memory(comparer, fit.values))
        return;
    if (count > 0) {
        fit_roughly(&fit);
        drop_strays(&fit);
        orient(&fit);
        fit_drift(&fit);
        fit_offset(&fit);
        move_reference(fit.clock, pairs[0].time_ns);
    }
    fit.clock->anchors = fit.count;
    set_horizon(&fit);
    free(fit.values);
}
