/* Packets leave the window, oldest first, each with its partner or without. */
#include "state.h"

#define ECN_MASK          3
#define PREFETCH_DISTANCE 8

static bool is_marked(const struct entry *entry)
{
    return (entry->traffic_class & ECN_MASK) == ECN_MASK;
}

/* A mirror that rewrites the source port spoils the ICRC of its copy alone. */
static bool was_corrupted(const struct stream *stream, const struct entry *before,
                          const struct entry *after)
{
    if (stream->kind == STREAM_TCP)
        return (before->flags & after->flags & ENTRY_HAS_CONTENT) &&
               before->content != after->content;
    return (before->flags & ENTRY_INTACT) && (after->flags & ENTRY_DAMAGED) &&
           before->source_port == after->source_port;
}

static unsigned changes_between(const struct stream *stream, const struct entry *before,
                                const struct entry *after)
{
    return (unsigned)was_corrupted(stream, before, after) << ROCE_FATE_CORRUPTED |
           (unsigned)(is_marked(after) && !is_marked(before)) << ROCE_FATE_CE_MARKED |
           (unsigned)((before->traffic_class ^ after->traffic_class) >> DSCP_SHIFT != 0)
               << ROCE_FATE_DSCP_CHANGED;
}

/* For hosts that had too few frames in the clock's sample. */
static void orient_by_match(struct comparer *comparer, uint32_t direction,
                            const struct entry *first, const struct entry *second)
{
    int64_t lag_ns = second->time_ns - first->time_ns;

    if (first->hop_limit != second->hop_limit)
        roce_compare_orient(
            comparer, direction,
            first->hop_limit > second->hop_limit ? ROCE_SIDE_FIRST : ROCE_SIDE_SECOND, "ttl");
    else if (comparer->result.clock.separated && llabs(lag_ns) > RESOLUTION_NS)
        roce_compare_orient(comparer, direction, lag_ns > 0 ? ROCE_SIDE_FIRST : ROCE_SIDE_SECOND,
                            "timing");
}

static void measure(struct comparer *comparer, struct direction *direction, enum tier tier,
                    int64_t lag_ns)
{
    bool is_first = direction->view.fates[ROCE_FATE_MATCHED]++ == 0;

    direction->least_lag_ns = is_first ? lag_ns : ROCE_MIN(direction->least_lag_ns, lag_ns);
    direction->most_lag_ns = is_first ? lag_ns : ROCE_MAX(direction->most_lag_ns, lag_ns);
    direction->lag_sum_ns += (double)lag_ns;
    if (tier == TIER_PROMPT) {
        roce_compare_note_lag(direction, lag_ns);
        direction->recent_lag_ns += (lag_ns - direction->recent_lag_ns) / 2;
    }
    if (direction->view.upstream != ROCE_SIDE_UNKNOWN)
        roce_histogram_add(&comparer->delays[direction->view.upstream],
                           ROCE_MAX(delay_of(direction, lag_ns), 0));
}

/* The downstream entry keeps the result, since the order of arrival shows only when it leaves. */
static void join(struct comparer *comparer, enum tier tier, struct entry *first,
                 struct entry *second)
{
    const struct entry *sound = first->flags & ENTRY_DAMAGED ? second : first;
    struct stream *stream = stream_at(comparer, sound->stream);
    struct direction *direction = direction_at(comparer, stream->direction);

    if (ROCE_UNLIKELY(direction->view.upstream == ROCE_SIDE_UNKNOWN))
        orient_by_match(comparer, stream->direction, first, second);
    measure(comparer, direction, tier, second->time_ns - first->time_ns);
    stream->delivered = ROCE_MAX(stream->delivered, sound->position);

    struct entry *before = direction->view.upstream == ROCE_SIDE_SECOND ? second : first;
    struct entry *after = before == first ? second : first;
    unsigned fates = 1U << ROCE_FATE_MATCHED | changes_between(stream, before, after);

    if (direction->view.upstream == ROCE_SIDE_UNKNOWN)
        fates |= changes_between(stream, after, before);
    if (before->frame < after->partner_frame)
        fates |= 1U << ROCE_FATE_REORDERED;
    first->flags |= ENTRY_MATCHED;
    second->flags |= ENTRY_MATCHED;
    /* A damaged header cannot say which packet it was, so the sound entry has to. */
    if (!same_sequence(before, after) && sound == before) {
        after = before;
        before = after == first ? second : first;
        after->flags |= ENTRY_OUT_OF_TURN;
    }
    after->fates = (uint16_t)fates;
    after->partner_frame = before->frame;
    after->partner_stamp_ns = before->stamp_ns;
    after->partner_class = before->traffic_class;
}

/* As in RFC 4737, a packet is reordered if one that was sent after it arrived before it. */
static void leave_matched(struct comparer *comparer, enum tier tier, enum roce_side tap,
                          struct entry *entry)
{
    uint64_t *overtaken = &stream_at(comparer, entry->stream)->overtaken[tier];

    if (!(entry->flags & ENTRY_OUT_OF_TURN)) {
        if (entry->partner_frame < *overtaken)
            entry->fates |= 1U << ROCE_FATE_REORDERED;
        *overtaken = ROCE_MAX(*overtaken, entry->partner_frame);
    }
    if (ROCE_UNLIKELY(entry->fates != 1U << ROCE_FATE_MATCHED))
        roce_compare_judge_changed(comparer, tap, entry);
}

/* Where the other capture has not begun or has long ended, there is nothing to wait for. */
static bool may_find_partner(const struct comparer *comparer, enum roce_side tap,
                             const struct entry *entry)
{
    int64_t window_ns = comparer->horizons_ns[TIER_LATE];
    return entry->due_ns >= comparer->starts_ns[other_tap(tap)] - window_ns &&
           entry->due_ns <= comparer->ends_ns[other_tap(tap)] + window_ns;
}

static void leave_alone(struct comparer *comparer, enum tier tier, enum roce_side tap,
                        struct entry *entry)
{
    if (entry->flags & ENTRY_COPY) {
        comparer->result.taps[tap].duplicates++;
    } else if (tier == TIER_PROMPT && may_find_partner(comparer, tap, entry)) {
        entry->partner_frame = stream_at(comparer, entry->stream)->overtaken[TIER_PROMPT];
        has_memory(comparer, roce_waitlist_push(&comparer->waitlists[TIER_LATE][tap], entry));
    } else {
        roce_compare_judge_missing(comparer, tap, entry);
    }
}

/* A window is larger than the cache: ask early for a coming packet's bucket, then for its entry. */
static void prefetch(const struct comparer *comparer, const struct waitlist *own,
                     const struct waitlist *other)
{
    if (own->count <= 2 * PREFETCH_DISTANCE || other->count == 0)
        return;

    const struct entry *near = waitlist_step(own, waitlist_head(own), PREFETCH_DISTANCE);
    const struct entry *far = waitlist_step(own, near, PREFETCH_DISTANCE);
    __builtin_prefetch(waitlist_bucket(own, far));
    __builtin_prefetch(waitlist_bucket(other, far));
    __builtin_prefetch(stream_at(comparer, far->stream));
    __builtin_prefetch(waitlist_oldest_like(other, near));
    __builtin_prefetch(waitlist_newer(own, near));
}

static void leave(struct comparer *comparer, enum tier tier, enum roce_side tap,
                  struct entry *entry)
{
    struct entry *partner =
        entry->flags & ENTRY_MATCHED ? NULL : roce_compare_partner(comparer, tier, tap, entry);

    prefetch(comparer, &comparer->waitlists[tier][tap], &comparer->waitlists[tier][other_tap(tap)]);
    if (partner)
        join(comparer, tier, tap == ROCE_SIDE_FIRST ? entry : partner,
             tap == ROCE_SIDE_FIRST ? partner : entry);
    if (!(entry->flags & ENTRY_MATCHED))
        leave_alone(comparer, tier, tap, entry);
    else if (entry->fates)
        leave_matched(comparer, tier, tap, entry);
    roce_waitlist_pop(&comparer->waitlists[tier][tap]);
}

/* The late tier lags by the prompt tier's horizon too, where its partners may still be waiting. */
void roce_compare_settle(struct comparer *comparer, int64_t now_ns)
{
    for (unsigned tier = 0; tier < TIER_COUNT; tier++) {
        now_ns -= comparer->horizons_ns[tier];
        while (comparer->status == ROCE_COMPARE_DONE) {
            struct entry *first = waitlist_head(&comparer->waitlists[tier][ROCE_SIDE_FIRST]);
            struct entry *second = waitlist_head(&comparer->waitlists[tier][ROCE_SIDE_SECOND]);
            struct entry *oldest =
                !second || (first && first->due_ns <= second->due_ns) ? first : second;

            if (!oldest || oldest->due_ns >= now_ns)
                break;
            leave(comparer, tier, oldest == first ? ROCE_SIDE_FIRST : ROCE_SIDE_SECOND, oldest);
        }
    }
}
