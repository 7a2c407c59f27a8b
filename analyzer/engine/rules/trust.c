/* Whether the capture can be trusted: what it dropped, doubled, cut or mistimed. */
#include "parts.h"

static void check_gaps(const struct step *step, struct half *half,
                       const struct capture_state *state)
{
    const struct cold *cold = half_colds(half);
    struct roce_occurrence occurrence;

    if (cold->unseen.count) {
        occurrence_of_sighting(&occurrence, ROCE_FINDING_CAPTURE_GAP, half, cold->unseen);
        occurrence.facts.share.cut = state && state->counts->truncated_packets;
        step_raise_summary(step, half, &occurrence);
    }
    if (cold->unresolved.count) {
        bool own_fault = cold->unseen.count || step->shard->timeline->capture_drops;

        occurrence_of_sighting(&occurrence, ROCE_FINDING_SEQUENCE_GAP, half, cold->unresolved);
        if (own_fault)
            occurrence.severity = ROCE_SEVERITY_INFO;
        occurrence.facts.gap =
            (struct roce_gap_facts){.reliable = half_is_reliable(half), .capture_drops = own_fault};
        raise_gaps(step, half, &occurrence);
    }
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
    struct sighting first = {1, half->first_frame, half->first_ns};
    struct roce_occurrence occurrence;

    check_gaps(step, half, state);
    if (!lacks_other_direction(step, half))
        return;

    const struct cold *cold = half_colds(half);
    uint64_t naks = cold->nak_sequence_sent + cold->nak_rnr_sent;

    occurrence_of_sighting(&occurrence, ROCE_FINDING_ONE_DIRECTION, half, first);
    occurrence.cost.packets = half->packets;
    occurrence.facts.one_direction.naks = naks;
    step_raise_summary(step, half, &occurrence);
}

static void check_copies(const struct step *step, const struct capture_state *state)
{
    uint64_t packets = state->counts->rdma_packets;
    struct roce_occurrence occurrence;

    occurrence_of_sighting(&occurrence, ROCE_FINDING_DUPLICATES, NULL, state->copies);
    occurrence_add_frame(&occurrence, state->first_original);
    if (!state->copies_are_usual)
        occurrence.severity = ROCE_SEVERITY_INFO;
    occurrence.facts.share.out_of = packets;
    step_raise_summary(step, NULL, &occurrence);
}

static void raise_drops(const struct step *step, enum roce_finding_kind kind, struct sighting drops,
                        const struct roce_capture_counts *counts)
{
    struct roce_occurrence occurrence;

    occurrence_of_sighting(&occurrence, kind, NULL, drops);
    occurrence.facts.share =
        (struct roce_share_facts){drops.count + counts->packets, counts->truncated_packets};
    step_raise_summary(step, NULL, &occurrence);
}

static void check_clock(const struct step *step, const struct capture_state *state)
{
    for (unsigned kind = 0; kind < ROCE_CLOCK_FAULT_KINDS; kind++) {
        const struct roce_clock_fault *fault = &state->links->clock.of[kind];
        struct roce_occurrence occurrence;

        occurrence_of_sighting(
            &occurrence, ROCE_FINDING_CLOCK_OFFSET + kind, NULL,
            (struct sighting){fault->count, fault->frame,
                              fault->frame ? fault->time_ns : state->counts->first_ns});
        occurrence.facts.clock = fault->facts;
        if (fault->count)
            step_raise_summary(step, NULL, &occurrence);
    }
}

static void check_cuts(const struct step *step, const struct roce_capture_counts *counts)
{
    struct roce_occurrence occurrence;

    occurrence_init(&occurrence, ROCE_FINDING_SHORT_SNAPLEN, NULL, counts->first_ns);
    occurrence.count = counts->cut.bth + counts->cut.syndrome + counts->cut.rest;
    occurrence.facts.cut = counts->cut;
    if (occurrence.count)
        step_raise_summary(step, NULL, &occurrence);
}

void check_capture(const struct step *step, const struct capture_state *state)
{
    const struct roce_capture_counts *counts = state->counts;

    if (counts->rdma_packets || state->links->pause_frames)
        check_clock(step, state);
    check_cuts(step, counts);
    if (state->copies.count)
        check_copies(step, state);
    if (counts->dropped_packets)
        raise_drops(step, ROCE_FINDING_CAPTURE_DROPS,
                    (struct sighting){counts->dropped_packets, 0, ROCE_MAX(counts->first_ns, 0)},
                    counts);
    if (counts->mirror_drops && counts->rdma_packets)
        raise_drops(step, ROCE_FINDING_MIRROR_DROPS, state->links->mirror_drops, counts);
}
