/* What became of a packet that only one capture holds, and telling the caller of differences. */
#include "state.h"

bool roce_compare_is_elsewhere(const struct comparer *comparer, uint32_t direction)
{
    const struct direction *forth = direction_at(comparer, direction);

    return comparer->result.clock.anchors && forth->view.upstream == ROCE_SIDE_UNKNOWN &&
           !forth->has_lag && !direction_at(comparer, direction ^ 1)->has_lag;
}

static struct roce_difference describe(const struct comparer *comparer, enum roce_side tap,
                                       const struct entry *entry)
{
    const struct stream *stream = stream_at(comparer, entry->stream);
    const struct roce_direction *direction = &direction_of(comparer, entry)->view;
    struct roce_difference difference = {
        .resent = entry->flags & (ENTRY_RESENT | ENTRY_REPEAT),
        .is_elsewhere = roce_compare_is_elsewhere(comparer, stream->direction),
        .upstream = direction->upstream,
        .source = direction->source,
        .destination = direction->destination,
        .is_tcp = stream->kind == STREAM_TCP,
        .opcode = entry->opcode,
        .target = stream->target,
        .sequence = entry->sequence,
    };

    difference.at[tap].frame = entry->frame;
    difference.at[tap].time_ns = entry->stamp_ns;
    difference.at[tap].dscp = entry->traffic_class >> DSCP_SHIFT;
    return difference;
}

void roce_compare_judge_changed(struct comparer *comparer, enum roce_side tap,
                                const struct entry *entry)
{
    struct roce_difference difference = describe(comparer, tap, entry);

    difference.fates = entry->fates & ~(1U << ROCE_FATE_MATCHED);
    difference.at[other_tap(tap)].frame = entry->partner_frame;
    difference.at[other_tap(tap)].time_ns = entry->partner_stamp_ns;
    difference.at[other_tap(tap)].dscp = entry->partner_class >> DSCP_SHIFT;
    for (unsigned fate = 0; fate < ROCE_FATE_COUNT; fate++)
        direction_of(comparer, entry)->view.fates[fate] += difference.fates >> fate & 1;
    comparer->io->changed(comparer->io->context, &difference);
}

/* The counter for a packet that may have passed the other point outside that capture's span. */
static uint64_t *outside_counter(struct comparer *comparer, enum roce_side tap,
                                 const struct entry *entry)
{
    const struct direction *direction = direction_of(comparer, entry);
    struct roce_side_summary *summary = &comparer->result.taps[tap];
    int64_t least_ns = direction->least_prompt_lag_ns;
    int64_t most_ns = direction->most_prompt_lag_ns;
    bool is_first = tap == ROCE_SIDE_FIRST;

    if (entry->time_ns + (is_first ? most_ns : -least_ns) + RESOLUTION_NS >
        comparer->ends_ns[other_tap(tap)])
        return &summary->after_other;
    if (entry->time_ns + (is_first ? least_ns : -most_ns) - RESOLUTION_NS <
        comparer->starts_ns[other_tap(tap)])
        return &summary->before_other;
    return NULL;
}

static bool is_reply(const struct stream *stream, const struct entry *entry)
{
    return stream->kind == STREAM_RESPONSES && (roce_opcodes[entry->opcode].traits & ROCE_OP_REPLY);
}

/* A reliable transport cannot get past a packet that is really gone without sending it again. */
static bool has_arrived(const struct comparer *comparer, enum roce_side tap,
                        const struct entry *entry)
{
    const struct stream *stream = stream_at(comparer, entry->stream);

    if (entry->flags & ENTRY_RESENT)
        return false;
    /* Nothing acknowledges a reply, but a requester asks again as soon as it sees a later one. */
    if (is_reply(stream, entry))
        return stream->delivered > entry->position &&
               entry->time_ns < comparer->ends_ns[tap] - comparer->horizons_ns[TIER_PROMPT];
    if (!(entry->flags & ENTRY_AWAITED))
        return false;
    /* TCP may cut what it resends differently, so that no resend starts where this one did. */
    if (stream->kind == STREAM_TCP)
        return !stream->has_gone_back &&
               stream->acknowledged >= entry->position + entry->length - 1;
    return stream->acknowledged >= entry->position;
}

/* An adapter that splits or joins segments (TSO, GRO) does so between a host's capture and wire. */
static bool is_cut_differently(const struct stream *stream)
{
    return stream->kind == STREAM_TCP &&
           stream->at[ROCE_SIDE_FIRST].longest != stream->at[ROCE_SIDE_SECOND].longest;
}

static enum roce_fate fate_inside(const struct comparer *comparer, enum roce_side tap,
                                  const struct entry *entry)
{
    const struct roce_direction *direction = &direction_of(comparer, entry)->view;

    if (direction->upstream == ROCE_SIDE_UNKNOWN || !comparer->result.clock.steady ||
        is_cut_differently(stream_at(comparer, entry->stream)))
        return ROCE_FATE_UNKNOWN;
    if (direction->upstream != tap)
        return ROCE_FATE_MISSED_UPSTREAM;
    if (has_arrived(comparer, tap, entry))
        return ROCE_FATE_MISSED_DOWNSTREAM;
    if (entry->flags & (ENTRY_RESENT | ENTRY_REPEAT))
        return ROCE_FATE_LOST;
    /* Absence alone counts only in a capture that sees this traffic, and all of it. */
    bool is_witness = direction_of(comparer, entry)->has_lag &&
                      !comparer->result.taps[other_tap(tap)].drops_packets;
    return is_witness ? ROCE_FATE_LOST : ROCE_FATE_UNKNOWN;
}

void roce_compare_judge_missing(struct comparer *comparer, enum roce_side tap,
                                const struct entry *entry)
{
    uint32_t number = stream_at(comparer, entry->stream)->direction;
    struct roce_direction *direction = &direction_at(comparer, number)->view;

    if (direction->upstream == ROCE_SIDE_UNKNOWN)
        roce_compare_orient(comparer, number, comparer->options.upstream, "option");

    uint64_t *outside = outside_counter(comparer, tap, entry);
    enum roce_fate fate = outside ? ROCE_FATE_OUTSIDE_OVERLAP : fate_inside(comparer, tap, entry);
    struct roce_difference difference = describe(comparer, tap, entry);

    ++*(outside ? outside : &comparer->result.taps[tap].only_here);
    direction->fates[fate]++;
    direction->lost_and_resent += fate == ROCE_FATE_LOST && difference.resent;
    difference.fates = 1U << fate;
    if (!comparer->io->missing(comparer->io->context, &difference))
        comparer->status = ROCE_COMPARE_STOPPED;
}
