/* Whether the capture can be trusted: what it dropped, doubled or left out. */
#include "findings/rules.h"
#include "state.h"

/* A half that is this long or old has had its answers. One from the last moments may not have. */
#define ONE_WAY_PACKETS 4
#define ONE_WAY_NS      (10 * MILLISECONDS)

/* If nothing at all came back, a few of the shortest round trips are enough. */
#define ROUND_TRIPS_NS (8 * MICROSECONDS)

/* From this share on, duplicates are the mirror's habit, and mislead tools that count them. */
#define HABITUAL_COPY_PERCENT 1

static bool capture_drops_packets(const struct roce_engine *engine)
{
    return engine->capture.dropped_packets || engine->capture.mirror_drops;
}

static void survey_gaps(struct ledger *ledger, const struct half *half)
{
    const struct trouble *trouble = half_troubles(half);
    struct claim claim;

    if (trouble->unseen.count) {
        claim_survey(&claim, ROCE_FINDING_CAPTURE_GAP, half, &trouble->unseen);
        ledger_raise(ledger, &claim);
    }
    if (trouble->unresolved.count) {
        bool own_fault = trouble->unseen.count || capture_drops_packets(ledger->engine);

        claim_survey(&claim, ROCE_FINDING_SEQUENCE_GAP, half, &trouble->unresolved);
        if (own_fault)
            claim.occurrence.severity = ROCE_SEVERITY_INFO;
        claim.occurrence.facts.gap =
            (struct roce_gap_facts){is_reliable(half->transport), own_fault};
        ledger_raise(ledger, &claim);
    }
}

static bool lacks_other_direction(const struct ledger *ledger, const struct half *half)
{
    const struct roce_engine *engine = ledger->engine;

    if (half->peer || !is_reliable(half->transport) || half->packets < ONE_WAY_PACKETS ||
        half_return_path(half)->unpaired_count || half_has_died(ledger, half))
        return false;
    return (!engine->hosts.two_way && elapsed(half->first_ns, engine->now_ns) >= ROUND_TRIPS_NS) ||
           (elapsed(half->first_ns, engine->now_ns) >= ONE_WAY_NS &&
            elapsed(engine->capture.first_ns, half->last_ns) >= ONE_WAY_NS);
}

void survey_visibility(struct ledger *ledger, const struct half *half)
{
    struct sighting first = {1, half->first_frame, half->first_ns};
    struct claim claim;

    survey_gaps(ledger, half);
    if (!lacks_other_direction(ledger, half))
        return;

    const struct trouble *trouble = half_troubles(half);
    uint64_t naks = trouble->nak_sequence_sent + trouble->nak_rnr_sent;

    claim_survey(&claim, ROCE_FINDING_ONE_DIRECTION, half, &first);
    claim.occurrence.cost.packets = half->packets;
    claim.occurrence.facts.one_direction.naks = naks;
    ledger_raise(ledger, &claim);
}

static void survey_duplicates(struct ledger *ledger)
{
    const struct duplicates *duplicates = &ledger->engine->duplicates;
    uint64_t packets = ledger->engine->capture.rdma_packets;
    struct claim claim;

    claim_survey(&claim, ROCE_FINDING_DUPLICATES, NULL, &duplicates->copies);
    claim_add_frame(&claim, duplicates->first_original);
    if (duplicates->copies.count * 100 < packets * HABITUAL_COPY_PERCENT)
        claim.occurrence.severity = ROCE_SEVERITY_INFO;
    claim.occurrence.facts.out_of = packets;
    ledger_raise(ledger, &claim);
}

void survey_capture(struct ledger *ledger)
{
    const struct roce_engine *engine = ledger->engine;
    const struct roce_capture_counts *capture = &engine->capture;
    struct sighting drops = {capture->dropped_packets, 0, ROCE_MAX(capture->first_ns, 0)};
    struct sighting lost_copies = {capture->mirror_drops, engine->mirror.first_gap_frame,
                                   engine->mirror.first_gap_ns};
    struct claim claim;

    if (engine->duplicates.copies.count)
        survey_duplicates(ledger);
    if (drops.count) {
        claim_survey(&claim, ROCE_FINDING_CAPTURE_DROPS, NULL, &drops);
        claim.occurrence.facts.out_of = drops.count + capture->packets;
        ledger_raise(ledger, &claim);
    }
    if (lost_copies.count && capture->rdma_packets) {
        claim_survey(&claim, ROCE_FINDING_MIRROR_DROPS, NULL, &lost_copies);
        claim.occurrence.facts.out_of = lost_copies.count + capture->packets;
        ledger_raise(ledger, &claim);
    }
}
