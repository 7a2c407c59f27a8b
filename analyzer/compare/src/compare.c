/* The course of a comparison: the first reading, both captures merged by time, and the summary. */
#include "reading.h"

/* Beyond every time, yet far enough from the limit to subtract horizons from. */
#define END_OF_TIME (ROCE_TIME_MAX + ROCE_TIME_MAX / 2)

/* How many frames on a timestamp that is far too late is recognised as such. */
#define LOOKAHEAD 2

/* Settling many packets in a row is faster than settling one for each that comes in. */
#define SETTLE_EVERY 64

struct cursor {
    struct paced_reading reading;
    const struct arrival *arrivals;
    size_t count;
    size_t next;
    int64_t due_ns; /* of the next frame; END_OF_TIME after the last */
};

/* One frame with a timestamp far in the future must not hold back the rest of its capture. */
static void look_ahead(struct comparer *comparer, enum roce_side tap, struct cursor *cursor)
{
    while (cursor->next == cursor->count) {
        cursor->next = 0;
        if (!roce_paced_next(&cursor->reading, &cursor->arrivals, &cursor->count)) {
            cursor->due_ns = END_OF_TIME;
            return;
        }
    }

    int64_t stamp_ns = cursor->arrivals[cursor->next].packet.frame.time_ns;
    for (size_t i = 1; i <= LOOKAHEAD && cursor->next + i < cursor->count; i++)
        stamp_ns = ROCE_MIN(stamp_ns, cursor->arrivals[cursor->next + i].packet.frame.time_ns);
    cursor->due_ns = roce_compare_time(&comparer->result.clock, tap, stamp_ns);
}

static void merge_by_time(struct comparer *comparer, struct cursor *cursors)
{
    for (unsigned tap = 0; tap < ROCE_SIDE_COUNT; tap++)
        look_ahead(comparer, tap, &cursors[tap]);
    for (uint64_t count = 0; comparer->status == ROCE_COMPARE_DONE; count++) {
        enum roce_side tap =
            cursors[0].due_ns <= cursors[1].due_ns ? ROCE_SIDE_FIRST : ROCE_SIDE_SECOND;
        struct cursor *cursor = &cursors[tap];

        if (count % SETTLE_EVERY == 0 || cursor->due_ns == END_OF_TIME)
            roce_compare_settle(comparer, cursor->due_ns);
        if (cursor->due_ns == END_OF_TIME)
            return;
        roce_compare_take(comparer, tap, &cursor->arrivals[cursor->next++], cursor->due_ns);
        look_ahead(comparer, tap, cursor);
    }
}

static void match_packets(struct comparer *comparer)
{
    struct cursor cursors[ROCE_SIDE_COUNT] = {0};
    unsigned started = 0;

    while (started < ROCE_SIDE_COUNT &&
           roce_paced_start(&cursors[started].reading, comparer, started))
        started++;
    if (started == ROCE_SIDE_COUNT)
        merge_by_time(comparer, cursors);
    while (started > 0)
        roce_paced_stop(&cursors[--started].reading);
}

static void find_overlap(struct comparer *comparer)
{
    struct roce_comparison *result = &comparer->result;

    for (unsigned tap = 0; tap < ROCE_SIDE_COUNT; tap++) {
        comparer->starts_ns[tap] =
            roce_compare_time(&result->clock, tap, result->taps[tap].first_ns);
        comparer->ends_ns[tap] = roce_compare_time(&result->clock, tap, result->taps[tap].last_ns);
    }
    int64_t start_ns = ROCE_MAX(comparer->starts_ns[0], comparer->starts_ns[1]);
    int64_t end_ns = ROCE_MIN(comparer->ends_ns[0], comparer->ends_ns[1]);
    result->overlap_ns = ROCE_MAX(end_ns - start_ns, 0);
}

static struct roce_direction view_of(const struct direction *direction)
{
    struct roce_direction view = direction->view;
    uint64_t matched = view.fates[ROCE_FATE_MATCHED];
    int64_t a_ns = delay_of(direction, direction->least_lag_ns);
    int64_t b_ns = delay_of(direction, direction->most_lag_ns);

    view.min_delay_ns = view.mean_delay_ns = view.max_delay_ns = ROCE_UNKNOWN;
    view.delay_spread_ns = matched ? llabs(a_ns - b_ns) : ROCE_UNKNOWN;
    if (matched && view.upstream != ROCE_SIDE_UNKNOWN) {
        int64_t mean_ns = delay_of(direction, (int64_t)(direction->lag_sum_ns / (double)matched));
        int64_t min_ns = ROCE_MIN(a_ns, b_ns);
        view.min_delay_ns = ROCE_MAX(min_ns, 0);
        view.mean_delay_ns = ROCE_MAX(mean_ns, 0);
        view.max_delay_ns = ROCE_MAX(min_ns + view.delay_spread_ns, 0);
    }
    return view;
}

static int worst_first(const void *first, const void *second)
{
    static const enum roce_fate ranking[] = {ROCE_FATE_LOST, ROCE_FATE_CORRUPTED,
                                             ROCE_FATE_REORDERED, ROCE_FATE_UNKNOWN,
                                             ROCE_FATE_MATCHED};
    const struct roce_direction *a = first;
    const struct roce_direction *b = second;

    if (a->is_elsewhere != b->is_elsewhere)
        return ROCE_ORDER(a->is_elsewhere, b->is_elsewhere);
    for (size_t i = 0; i < ROCE_COUNT(ranking); i++)
        if (a->fates[ranking[i]] != b->fates[ranking[i]])
            return ROCE_ORDER(b->fates[ranking[i]], a->fates[ranking[i]]);

    int order = memcmp(&a->source, &b->source, sizeof a->source);
    return order ? order : memcmp(&a->destination, &b->destination, sizeof a->destination);
}

static void summarise(struct comparer *comparer)
{
    struct roce_comparison *result = &comparer->result;

    result->directions = calloc(comparer->directions.count + 1, sizeof *result->directions);
    if (!has_memory(comparer, result->directions))
        return;
    for (uint32_t i = 0; i < comparer->directions.count; i++) {
        struct roce_direction view = view_of(direction_at(comparer, i));
        uint64_t any = 0;

        view.is_elsewhere = roce_compare_is_elsewhere(comparer, i);
        for (unsigned fate = 0; fate < ROCE_FATE_COUNT; fate++) {
            result->fates[fate] += view.fates[fate];
            any |= view.fates[fate];
        }
        if (any)
            result->directions[result->direction_count++] = view;
    }
    qsort(result->directions, result->direction_count, sizeof *result->directions, worst_first);
    for (unsigned tap = 0; tap < ROCE_SIDE_COUNT; tap++)
        result->taps[tap].delay = roce_histogram_summary(&comparer->delays[tap]);
}

static void destroy(struct comparer *comparer)
{
    for (unsigned tier = 0; tier < TIER_COUNT; tier++)
        for (unsigned tap = 0; tap < ROCE_SIDE_COUNT; tap++)
            roce_waitlist_free(&comparer->waitlists[tier][tap]);
    free(comparer->directions.items);
    table_destroy(&comparer->direction_index);
    free(comparer->streams.items);
    table_destroy(&comparer->stream_index);
}

enum roce_compare_result roce_compare(const struct roce_compare_options *options,
                                      const struct roce_compare_io *io,
                                      struct roce_comparison *comparison)
{
    static void (*const steps[])(struct comparer *) = {roce_compare_first_reading, find_overlap,
                                                       match_packets, summarise};
    struct comparer comparer = {
        .options = *options, .io = io, .result.window_ns = options->window_ns};

    has_memory(&comparer,
               table_init(&comparer.direction_index) && table_init(&comparer.stream_index));
    for (size_t i = 0; i < ROCE_COUNT(steps) && comparer.status == ROCE_COMPARE_DONE; i++)
        steps[i](&comparer);
    destroy(&comparer);
    *comparison = comparer.result;
    return comparer.status;
}
