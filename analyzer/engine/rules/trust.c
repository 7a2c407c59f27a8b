/* Whether the capture can be trusted: what it dropped, doubled, cut or mistimed. */
#include "parts.h"

_Static_assert(ROCE_FINDING_CLOCK_STRAY - ROCE_FINDING_CLOCK_OFFSET == ROCE_CLOCK_FAULT_KINDS - 1,
               "a fault of the clock gives its finding by its place");

/* Where packets overtake one another, a capture begins and ends with some on the other side. */
static bool lies_across_edge(const struct cold *cold, struct sighting missing, int64_t edge_ns)
{
    return missing.count <= cold->lateness.depth &&
           elapsed(ROCE_MIN(missing.time_ns, edge_ns), ROCE_MAX(missing.time_ns, edge_ns)) <
               MIRROR_SKEW_NS;
}

/* Once for each gap that was located, and once for the rest. */
static void check_unresolved(const struct step *step, struct half *half)
{
    const struct cold *cold = cold_or_none(half);
    bool own_fault = cold->unseen.count || step->shard->timeline->capture_drops;
    struct summary rest = {ROCE_FINDING_SEQUENCE_GAP, cold->unresolved,
                           .mild =
                               own_fault || lies_across_edge(cold, cold->unresolved, step->now_ns),
                           .facts.gap = {half_is_reliable(half), .capture_drops = own_fault}};

    for (uint32_t i = 0; cold->gaps && i < cold->gaps->count; i++) {
        struct summary one = rest;

        one.seen = cold->gaps->missing[i];
        one.facts.gap.located = true;
        one.facts.gap.psn = cold->gaps->psns[i];
        raise_summary(step, half, one);
        rest.seen =
            (struct sighting){rest.seen.count - one.seen.count, one.seen.frame, one.seen.time_ns};
    }
    raise_summary(step, half, rest);
}

/* Its host has never been answered, though it has been sending for most of the capture. */
static bool path_is_one_way(const struct step *step, const struct half *half)
{
    int64_t first_ns = half_path(half)->first_ns;

    return !half_return_path(half)->seen &&
           elapsed(half->first_ns, step->now_ns) >= ROUND_TRIPS_NS &&
           elapsed(step->shard->timeline->start_ns, first_ns) <= elapsed(first_ns, step->now_ns);
}

static bool lacks_other_direction(const struct step *step, const struct half *half)
{
    if (half->peer || !half_is_reliable(half) || half->packets < ONE_WAY_PACKETS ||
        half_return_path(half)->unpaired_count || step->review->severity == ROCE_SEVERITY_ERROR)
        return false;
    return path_is_one_way(step, half) ||
           (elapsed(half->first_ns, step->now_ns) >= ONE_WAY_NS &&
            elapsed(step->shard->timeline->start_ns, half->last_ns) >= ONE_WAY_NS);
}

void check_visibility(const struct step *step, struct half *half, const struct capture_state *state)
{
    const struct cold *cold = cold_or_none(half);
    uint64_t naks = cold->nak_sequence_sent + cold->nak_rnr_sent;

    raise_summary(step, half,
                  (struct summary){
                      ROCE_FINDING_CAPTURE_GAP, cold->unseen,
                      .mild = lies_across_edge(cold, cold->unseen, step->shard->timeline->start_ns),
                      .facts.share.cut = state && state->counts->truncated_packets});
    check_unresolved(step, half);
    if (lacks_other_direction(step, half))
        raise_summary(step, half,
                      (struct summary){ROCE_FINDING_ONE_DIRECTION, first_packet_of(half),
                                       .packets = half->packets, .facts.one_direction.naks = naks});
}

static void check_clock(const struct step *step, const struct capture_state *state)
{
    for (unsigned kind = 0; kind < ROCE_CLOCK_FAULT_KINDS; kind++) {
        const struct roce_clock_fault *fault = &state->links->clock.of[kind];
        struct sighting seen = {fault->count, fault->frame,
                                fault->frame ? fault->time_ns : state->counts->first_ns};

        raise_summary(
            step, NULL,
            (struct summary){ROCE_FINDING_CLOCK_OFFSET + kind, seen, .facts.clock = fault->facts});
    }
}

static void check_drops(const struct step *step, enum roce_finding_kind kind, struct sighting drops,
                        const struct roce_capture_counts *counts)
{
    struct roce_share_facts facts = {drops.count + counts->packets, counts->truncated_packets};

    raise_summary(step, NULL, (struct summary){kind, drops, .facts.share = facts});
}

void check_capture(const struct step *step, const struct capture_state *state)
{
    const struct roce_capture_counts *counts = state->counts;
    struct sighting cut = {counts->cut.bth + counts->cut.syndrome + counts->cut.rest, 0,
                           counts->first_ns};
    struct sighting dropped = {counts->dropped_packets, 0, ROCE_MAX(counts->first_ns, 0)};

    if (counts->rdma_packets || state->links->pause_frames)
        check_clock(step, state);
    raise_summary(step, NULL,
                  (struct summary){ROCE_FINDING_SHORT_SNAPLEN, cut, .facts.cut = counts->cut});
    raise_summary(step, NULL,
                  (struct summary){ROCE_FINDING_DUPLICATES, state->copies,
                                   .mild = !state->copies_are_usual,
                                   .other_frame = state->first_original,
                                   .facts.share.out_of = counts->rdma_packets});
    check_drops(step, ROCE_FINDING_CAPTURE_DROPS, dropped, counts);
    if (counts->mirror_drops && counts->rdma_packets)
        check_drops(step, ROCE_FINDING_MIRROR_DROPS, state->links->mirror_drops, counts);
}
