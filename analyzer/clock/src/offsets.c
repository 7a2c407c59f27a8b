#include "offsets.h"

#include "base/macros.h"
#include "engine/thresholds.h"

#define ROLES (MARK_CM_RTU + 1)

/* One in this many delays may be wrong, as when the capture has missed the first request. */
#define OUTLIER_RATIO 8

/* A standstill can hold back a few answers, and that looks just like a second clock. */
#define MANY_ANSWERS 32

/* Leaves an answer behind its request, whichever of the two comes first in the file. */
#define LEAST_DELAY_NS 1

struct shifted_pair {
    uint64_t hosts;
    int64_t shifts_ns[2]; /* by direction */
};

/* The times of the marks of one subject that went one way in one role. */
struct span {
    size_t count;
    int64_t first_ns;
    int64_t last_ns;
};

/* What one pair of hosts shows. The arrays are by the direction of the later packet. */
struct evidence {
    struct roce_array delays[2]; /* each is at least the true one, plus the offset */
    struct roce_array waits[2];  /* each is at most a round trip, plus the offset */
    uint64_t interfaces[2];      /* sets, folded to 64 */
    bool has_tcp;
};

static int by_subject(const void *left, const void *right)
{
    const struct mark *a = left;
    const struct mark *b = right;

    return a->hosts != b->hosts ? ROCE_ORDER(a->hosts, b->hosts)
                                : ROCE_ORDER(a->subject, b->subject);
}

static int by_value(const void *left, const void *right)
{
    return ROCE_ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

static int by_hosts(const void *left, const void *right)
{
    return ROCE_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void add_times(struct roce_array *array, int64_t ns, unsigned weight)
{
    while (weight--)
        roce_array_add(array, &ns, sizeof ns);
}

/* Several QPs may use one PSN, but the first answer still comes after the first request. */
static void weigh_direction(struct evidence *evidence, unsigned way, const struct span *sent,
                            const struct span *received)
{
    struct roce_array *delays = &evidence->delays[way];

    if (sent[MARK_ANSWER].count && received[MARK_REQUEST].count) {
        add_times(delays, sent[MARK_ANSWER].first_ns - received[MARK_REQUEST].first_ns, 1);
        add_times(&evidence->waits[way],
                  sent[MARK_ANSWER].first_ns - received[MARK_REQUEST].last_ns, 1);
    }
    if (sent[MARK_REQUEST].count > 1 && received[MARK_NAK].count)
        add_times(delays, sent[MARK_REQUEST].last_ns - received[MARK_NAK].first_ns, 1);
    /* A communication id leaves no room for chance. */
    for (unsigned role = MARK_CM_REP; role <= MARK_CM_RTU; role++) {
        if (sent[role].count && received[role - 1].count)
            add_times(delays, sent[role].first_ns - received[role - 1].first_ns, CLOCK_EVIDENCE);
    }
}

/* Returns the end of the subject's marks. */
static const struct mark *weigh_subject(struct evidence *evidence, const struct mark *first,
                                        const struct mark *end)
{
    struct span spans[2][ROLES] = {0};
    const struct mark *mark = first;

    for (; mark < end && by_subject(mark, first) == 0; mark++) {
        struct span *span = &spans[mark->direction][mark->role];

        span->first_ns = span->count++ ? ROCE_MIN(span->first_ns, mark->time_ns) : mark->time_ns;
        span->last_ns = ROCE_MAX(span->last_ns, mark->time_ns);
        evidence->interfaces[mark->direction] |= UINT64_C(1) << mark->interface % 64;
        evidence->has_tcp |= mark->is_tcp;
    }
    for (unsigned way = 0; way < 2; way++)
        weigh_direction(evidence, way, spans[way], spans[!way]);
    return mark;
}

/* Of sorted times: the one with `eighths` of them below it. */
static int64_t quantile(const struct roce_array *times, size_t eighths)
{
    return ((const int64_t *)times->items)[times->count * eighths / OUTLIER_RATIO];
}

/* The least delay, but for any that lie far below the rest. */
static int64_t least_delay(const struct roce_array *delays)
{
    const int64_t *delay = delays->items;
    int64_t low_ns = quantile(delays, 1);
    uint64_t spread_ns = (uint64_t)(quantile(delays, OUTLIER_RATIO / 2) - low_ns) + MIRROR_SKEW_NS;

    while ((uint64_t)(low_ns - *delay) > spread_ns)
        delay++;
    return *delay;
}

static bool is_split(const struct evidence *evidence)
{
    return !(evidence->interfaces[0] & evidence->interfaces[1]);
}

/* Whether the clock of this direction is behind the other's. */
static bool is_behind(const struct evidence *evidence, unsigned way)
{
    const struct roce_array *delays = &evidence->delays[way];
    const struct roce_array *waits = &evidence->waits[!way];
    bool on_tap = is_split(evidence);

    if (delays->count >= CLOCK_EVIDENCE &&
        quantile(delays, OUTLIER_RATIO / 2) < (on_tap ? -STAMP_JITTER_NS : -MIRROR_SKEW_NS))
        return true;
    /* Where both directions are slow, it is the network. TCP also holds its ACKs back. */
    return (!delays->count || quantile(delays, 0) < 0) && waits->count >= CLOCK_EVIDENCE &&
           quantile(waits, 1) >
               (on_tap && !evidence->has_tcp ? LATE_ON_TAP_NS : LATE_IN_STREAM_NS) &&
           (on_tap || delays->count || waits->count >= MANY_ANSWERS);
}

/*
 * Far enough for its own answers to come after their requests, and no further than the other
 * direction's allow. The bound that rests on more answers is the closer one.
 */
static int64_t shift_for(const struct evidence *evidence, unsigned way)
{
    const struct roce_array *own = &evidence->delays[way];
    const struct roce_array *others = &evidence->delays[!way];

    if (!own->count)
        return least_delay(others) - LEAST_DELAY_NS;
    if (!others->count)
        return LEAST_DELAY_NS - least_delay(own);
    int64_t margin_ns =
        ROCE_MIN(least_delay(others) / 2 + least_delay(own) / 2, STAMP_JITTER_NS / 4);

    return own->count > others->count ? margin_ns - least_delay(own)
                                      : least_delay(others) - margin_ns;
}

static void shift_direction(struct offsets *offsets, const struct evidence *evidence, unsigned way,
                            const struct mark *first, const struct mark *end)
{
    struct shifted_pair pair = {first->hosts, {0}};
    int64_t shift_ns = pair.shifts_ns[way] = shift_for(evidence, way);

    /* No one offset explains answers that come early in both directions. */
    if (shift_ns < STAMP_JITTER_NS || is_behind(evidence, !way) ||
        !roce_array_add(&offsets->pairs, &pair, sizeof pair))
        return;
    offsets->largest_ns = ROCE_MAX(offsets->largest_ns, shift_ns);
    for (const struct mark *mark = first; is_split(evidence) && mark < end; mark++) {
        if (mark->direction == way)
            offsets->by_interface_ns[mark->interface] = shift_ns;
    }
}

/* Returns the end of the pair's marks. */
static const struct mark *judge_pair(struct offsets *offsets, const struct mark *first,
                                     const struct mark *end)
{
    struct evidence evidence = {0};
    const struct mark *mark = first;

    while (mark < end && mark->hosts == first->hosts)
        mark = weigh_subject(&evidence, mark, end);
    for (unsigned way = 0; way < 2; way++) {
        roce_array_sort(&evidence.delays[way], sizeof(int64_t), by_value);
        roce_array_sort(&evidence.waits[way], sizeof(int64_t), by_value);
        offsets->answers += evidence.delays[way].count;
    }
    /* Captures from several places, each with both directions, are no tap. */
    bool is_one_place = is_split(&evidence) ||
                        __builtin_popcountll(evidence.interfaces[0] | evidence.interfaces[1]) == 1;

    for (unsigned way = 0; way < 2; way++) {
        if (is_one_place && is_behind(&evidence, way))
            shift_direction(offsets, &evidence, way, first, mark);
    }
    for (unsigned way = 0; way < 2; way++) {
        free(evidence.delays[way].items);
        free(evidence.waits[way].items);
    }
    return mark;
}

void offsets_find(struct witness *witness, struct offsets *offsets)
{
    const struct mark *marks = witness->marks.items;

    *offsets = (struct offsets){0};
    roce_array_sort(&witness->marks, sizeof *marks, by_subject);
    for (const struct mark *mark = marks; mark && mark < marks + witness->marks.count;)
        mark = judge_pair(offsets, mark, marks + witness->marks.count);
}

void offsets_destroy(struct offsets *offsets)
{
    free(offsets->pairs.items);
}

int64_t offset_of_frame(const struct offsets *offsets, const struct roce_decode_options *options,
                        const struct roce_frame *frame)
{
    struct mark mark;
    const struct shifted_pair *pair = mark_frame(options, frame, &mark)
                                          ? bsearch(&mark.hosts, offsets->pairs.items,
                                                    offsets->pairs.count, sizeof *pair, by_hosts)
                                          : NULL;

    return pair ? pair->shifts_ns[mark.direction] : offsets->by_interface_ns[frame->interface];
}

void blame_offset(struct roce_clock_faults *faults, const struct offsets *offsets)
{
    struct roce_clock_fault coarse = faults->of[ROCE_CLOCK_COARSE];

    *faults = (struct roce_clock_faults){.tick_ns = coarse.count ? coarse.facts.size_ns : 0};
    faults->of[ROCE_CLOCK_COARSE] = coarse;
    faults->of[ROCE_CLOCK_OFFSET] =
        (struct roce_clock_fault){.count = 1, .facts.size_ns = offsets->largest_ns};
}
