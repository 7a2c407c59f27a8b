/*
 * Fitting the points' clocks to one another. A packet that two points sampled gives their offset
 * plus its delay, and one that went the other way gives the offset less its delay. The quickest of
 * each kind close in on the offset, as in NTP.
 */
#include <math.h>

#include "model.h"
#include "statistics.h"

#define PLACES 256 /* for a trail's samples, by their PSNs */

static bool is_same_packet(const struct roce_sample *a, const struct roce_sample *b)
{
    return a->psn == b->psn && a->ip_id == b->ip_id && a->opcode == b->opcode;
}

/* The place of the sample that is like this one, or the free place for it. */
static size_t place_of(const struct roce_sample *const *places, const struct roce_sample *sample)
{
    size_t at = (sample->psn ^ sample->psn >> 8) % PLACES;

    while (places[at] && !is_same_packet(places[at], sample))
        at = (at + 1) % PLACES;
    return at;
}

size_t match_samples(const struct roce_trail *from, const struct roce_trail *to,
                     struct passing *passings)
{
    const struct roce_sample *places[PLACES] = {0};
    size_t count = 0;

    _Static_assert(TRAIL_SAMPLES < PLACES, "a search must end at a free place");
    for (size_t i = ROCE_MIN(from->sample_count, TRAIL_SAMPLES); i-- > 0;)
        places[place_of(places, &from->samples[i])] = &from->samples[i];
    for (size_t i = 0; i < ROCE_MIN(to->sample_count, TRAIL_SAMPLES); i++) {
        const struct roce_sample *later = &to->samples[i];
        const struct roce_sample *earlier = places[place_of(places, later)];

        if (earlier)
            passings[count++] =
                (struct passing){earlier->time_ns, later->time_ns - earlier->time_ns};
    }
    return count;
}

/* Two visits of one flow. `low` is at the point with the lower index. */
struct crossing {
    const struct visit *low;
    const struct visit *high;
    bool is_backward; /* its packets pass `high` first */
};

/* The clock of point `high` less that of `low`, when that shows `time_ns`. */
struct tie {
    uint32_t low;
    uint32_t high;
    int64_t time_ns;
    int64_t offset_ns;
    double drift;
    int64_t doubt_ns; /* the least round trip between the two; more with only one direction */
};

/* The passings between two points, in each direction. */
struct traffic {
    struct passing passings[2][MOST_PASSINGS + TRAIL_SAMPLES];
    size_t counts[2];
    double scratch[2 * (MOST_PASSINGS + TRAIL_SAMPLES)];
};

/* The mean time and the usual delay, which the rest are then measured from. */
static void centre(struct traffic *traffic, struct tie *tie)
{
    const struct passing *some = traffic->passings[!traffic->counts[0]];
    size_t count = 0;

    for (unsigned way = 0; way < 2; way++) {
        for (size_t i = 0; i < traffic->counts[way]; i++)
            traffic->scratch[count++] =
                (double)(traffic->passings[way][i].delay_ns - some->delay_ns);
    }
    tie->time_ns = some->time_ns;
    tie->offset_ns = some->delay_ns + (int64_t)quantile(traffic->scratch, count, 50);
}

/* How much later than the tie foretells a packet came to its second point. */
static double lateness(const struct tie *tie, struct passing passing, unsigned way)
{
    double beyond = (double)(passing.delay_ns - tie->offset_ns) -
                    tie->drift * (double)(passing.time_ns - tie->time_ns);

    return way ? -beyond : beyond;
}

static void drop_mismatches(struct traffic *traffic, const struct tie *tie)
{
    for (unsigned way = 0; way < 2; way++) {
        size_t kept = 0;

        for (size_t i = 0; i < traffic->counts[way]; i++) {
            struct passing passing = traffic->passings[way][i];
            double most =
                LONGEST_PASSAGE_NS + MOST_DRIFT * fabs((double)(passing.time_ns - tie->time_ns));

            if (fabs(lateness(tie, passing, way)) <= most)
                traffic->passings[way][kept++] = passing;
        }
        traffic->counts[way] = kept;
    }
}

static int by_time(const void *left, const void *right)
{
    return ROCE_ORDER(((const struct passing *)left)->time_ns,
                      ((const struct passing *)right)->time_ns);
}

/* The quickest passing of each of a few stretches of time. Returns how many there are. */
static size_t quickest(struct traffic *traffic, const struct tie *tie, unsigned way,
                       struct passing *out)
{
    struct passing *passings = traffic->passings[way];
    size_t count = traffic->counts[way];
    size_t bins = ROCE_MIN(count / 2, DRIFT_BINS);

    qsort(passings, count, sizeof *passings, by_time);
    for (size_t bin = 0; bin < bins; bin++) {
        out[bin] = passings[bin * count / bins];
        for (size_t i = bin * count / bins; i < (bin + 1) * count / bins; i++) {
            if (lateness(tie, passings[i], way) < lateness(tie, out[bin], way))
                out[bin] = passings[i];
        }
    }
    return bins;
}

/* The median slope between the quickest passings, unless their scatter would explain it. */
static double drift_of(struct traffic *traffic, const struct tie *tie)
{
    double slopes[DRIFT_BINS * DRIFT_BINS];
    size_t count = 0;

    for (unsigned way = 0; way < 2; way++) {
        struct passing bins[DRIFT_BINS];
        size_t bin_count = quickest(traffic, tie, way, bins);

        for (size_t i = 0; i < bin_count; i++) {
            for (size_t j = i + bin_count / 2; j < bin_count; j++) {
                if (bins[j].time_ns > bins[i].time_ns)
                    slopes[count++] = (double)(bins[j].delay_ns - bins[i].delay_ns) /
                                      (double)(bins[j].time_ns - bins[i].time_ns);
            }
        }
    }
    if (count < DRIFT_BINS)
        return 0;
    double drift = quantile(slopes, count, 50);
    for (size_t i = 0; i < count; i++)
        slopes[i] = fabs(slopes[i] - drift);
    return fabs(drift) <= MOST_DRIFT &&
                   fabs(drift) > DRIFT_SIGNIFICANCE * quantile(slopes, count, 50)
               ? drift
               : 0;
}

static double least_lateness(const struct traffic *traffic, const struct tie *tie, unsigned way)
{
    double least = INFINITY;

    for (size_t i = 0; i < traffic->counts[way]; i++)
        least = fmin(least, lateness(tie, traffic->passings[way][i], way));
    return least;
}

static void fit(struct traffic *traffic, struct tie *tie)
{
    centre(traffic, tie);
    drop_mismatches(traffic, tie);
    tie->drift = drift_of(traffic, tie);

    double forth = least_lateness(traffic, tie, 0);
    double back = least_lateness(traffic, tie, 1);
    bool two_way = traffic->counts[0] && traffic->counts[1];
    tie->doubt_ns = two_way ? (int64_t)fabs(forth + back) : INT64_MAX;
    tie->offset_ns += (int64_t)(two_way ? (forth - back) / 2 : traffic->counts[0] ? forth : -back);
}

static int by_points(const void *left, const void *right)
{
    const struct crossing *a = left;
    const struct crossing *b = right;

    if (a->low->point != b->low->point)
        return ROCE_ORDER(a->low->point, b->low->point);
    return a->high->point != b->high->point ? ROCE_ORDER(a->high->point, b->high->point)
                                            : ROCE_ORDER(a->low, b->low);
}

static void add_crossing(struct model *model, struct roce_array *crossings,
                         const struct visit *from, const struct visit *to)
{
    bool is_backward = from->point > to->point;
    struct crossing crossing = {is_backward ? to : from, is_backward ? from : to, is_backward};

    if (from->point != to->point)
        model_add(model, crossings, &crossing, sizeof crossing);
}

/* Each visit with the first of its key, whose answers most likely pass both, and with the one
 * before. */
static struct roce_array list_crossings(struct model *model)
{
    struct roce_array crossings = {0};
    const struct visit *first = model->visits.items;

    FOR_EACH(const struct visit, visit, model->visits) {
        if (compare_keys(first, visit))
            first = visit;
        add_crossing(model, &crossings, first, visit);
        if (visit > first + 1)
            add_crossing(model, &crossings, visit - 1, visit);
    }
    roce_array_sort(&crossings, sizeof(struct crossing), by_points);
    return crossings;
}

static struct roce_array list_ties(struct model *model, struct traffic *traffic)
{
    struct roce_array crossings = list_crossings(model);
    struct roce_array ties = {0};

    FOR_EACH(const struct crossing, it, crossings) {
        size_t *count = &traffic->counts[it->is_backward];
        struct tie tie = {.low = it->low->point, .high = it->high->point};

        if (*count < MOST_PASSINGS)
            *count += match_samples(&it->low->trail, &it->high->trail,
                                    traffic->passings[it->is_backward] + *count);
        if ((it + 1 < it_end && it[1].low->point == tie.low && it[1].high->point == tie.high) ||
            traffic->counts[0] + traffic->counts[1] == 0)
            continue;
        fit(traffic, &tie);
        model_add(model, &ties, &tie, sizeof tie);
        traffic->counts[0] = traffic->counts[1] = 0;
    }
    free(crossings.items);
    return ties;
}

int64_t common_time(const struct model *model, uint32_t point, int64_t time_ns)
{
    const struct site *site = &model->sites[point];
    double drifted =
        (double)site->view->clock_drift_ppb * 1e-9 * (double)(time_ns - site->anchor_ns);

    return time_ns <= 0
               ? time_ns
               : ROCE_MIN(ROCE_MAX(time_ns - site->view->clock_offset_ns - (int64_t)drifted, 1),
                          ROCE_TIME_MAX);
}

/* One of the tie's points has its clock, and gives the other its own. */
static void follow_tie(struct model *model, const struct tie *tie)
{
    bool upward = model->sites[tie->low].view->has_clock;
    uint32_t known = upward ? tie->low : tie->high;
    const struct roce_point_view *parent = model->sites[known].view;
    struct site *site = &model->sites[upward ? tie->high : tie->low];
    int64_t low_ns = tie->time_ns;
    int64_t high_ns = tie->time_ns + tie->offset_ns;

    site->anchor_ns = upward ? high_ns : low_ns;
    site->view->has_clock = true;
    site->view->reference = parent->reference;
    site->view->clock_offset_ns =
        site->anchor_ns - common_time(model, known, upward ? low_ns : high_ns);
    site->view->clock_drift_ppb =
        parent->clock_drift_ppb + (int64_t)((upward ? 1e9 : -1e9) * tie->drift);
}

static int by_doubt(const void *left, const void *right)
{
    const struct tie *a = left;
    const struct tie *b = right;

    if (a->doubt_ns != b->doubt_ns)
        return ROCE_ORDER(a->doubt_ns, b->doubt_ns);
    return a->low != b->low ? ROCE_ORDER(a->low, b->low) : ROCE_ORDER(a->high, b->high);
}

static uint32_t root_of(struct model *model, uint32_t point)
{
    uint32_t *parent = &model->sites[point].view->reference;

    for (; *parent != point; parent = &model->sites[point].view->reference)
        point = *parent = model->sites[*parent].view->reference;
    return point;
}

/* Keeps the surest ties that make no loop, and gives each group its first point as the reference.
 */
static void keep_tree(struct model *model, struct roce_array *ties)
{
    size_t kept = 0;

    roce_array_sort(ties, sizeof(struct tie), by_doubt);
    FOR_EACH(const struct tie, tie, *ties) {
        uint32_t a = root_of(model, tie->low);
        uint32_t b = root_of(model, tie->high);

        if (a == b)
            continue;
        model->sites[ROCE_MAX(a, b)].view->reference = ROCE_MIN(a, b);
        ((struct tie *)ties->items)[kept++] = *tie;
    }
    ties->count = kept;
    FOR_EACH(const struct tie, tie, *ties)
        model->sites[root_of(model, tie->low)].view->has_clock = true;
}

void fit_clocks(struct model *model)
{
    struct traffic *traffic = model_allocate(model, 1, sizeof *traffic);

    if (!traffic)
        return;
    struct roce_array ties = list_ties(model, traffic);
    keep_tree(model, &ties);
    while (ties.count) {
        size_t left = 0;

        FOR_EACH(const struct tie, tie, ties) {
            if (model->sites[tie->low].view->has_clock || model->sites[tie->high].view->has_clock)
                follow_tie(model, tie);
            else
                ((struct tie *)ties.items)[left++] = *tie;
        }
        ties.count = left;
    }
    free(ties.items);
    free(traffic);
}
