/* Running the survey rules. */
#include "findings/rules.h"
#include "state.h"

void claim_survey(struct claim *claim, enum roce_finding_kind kind, const struct half *half,
                  const struct sighting *sighting)
{
    claim_init(claim, kind, half, sighting->time_ns);
    claim_add_frame(claim, sighting->frame);
    claim->surveyed = true;
    claim->occurrence.count = sighting->count;
}

/* Late packets that drew no NAK, as under adaptive routing, cost nothing. */
static void survey_late_packets(struct ledger *ledger, const struct half *half)
{
    struct sighting late = half->trouble->late;
    struct claim claim;

    if (late.count <= half->trouble->late_in_episodes)
        return;
    late.count -= half->trouble->late_in_episodes;
    claim_survey(&claim, ROCE_FINDING_REORDERING, half, &late);
    claim.occurrence.severity = ROCE_SEVERITY_INFO;
    ledger_raise(ledger, &claim);
}

void survey_half(struct ledger *ledger, const struct half *half)
{
    const struct trouble *trouble = half->trouble;

    if (trouble) {
        if (trouble->recovery.episode.open)
            judge_episode(ledger, half, &trouble->recovery.episode, true);
        survey_late_packets(ledger, half);
        mark_icrc(ledger, half);
    }
    if (trouble || (half->peer && half->peer->trouble))
        survey_congestion(ledger, half);
    if (trouble || !half->peer)
        survey_visibility(ledger, half);
    if (half->stream)
        iwarp_survey(ledger, half);
    if (pauses_storm_silenced(ledger->engine, half))
        ledger_mark(ledger, half, ROCE_FINDING_PFC_STORM, ROCE_SEVERITY_ERROR);
    mark_entropy(ledger, half);
}

void survey_hosts(struct ledger *ledger, const struct hosts *hosts)
{
    for (unsigned direction = 0; direction < 2; direction++) {
        survey_icrc(ledger, hosts, direction);
        survey_entropy(ledger, hosts, direction);
    }
}

void survey_everything(struct ledger *ledger)
{
    const struct roce_engine *engine = ledger->engine;

    for (uint32_t slot = 0; slot < engine->halves.slab.slots; slot++) {
        const struct half *half = half_at(&engine->halves, slot);

        halves_prefetch(&engine->halves, slot);
        if (half)
            survey_half(ledger, half);
    }
    for (uint32_t slot = 0; slot < engine->hosts.slab.slots; slot++) {
        const struct hosts *hosts = hosts_at(&engine->hosts, slot);

        if (hosts)
            survey_hosts(ledger, hosts);
    }
    survey_pauses(ledger);
    survey_qos(ledger);
    survey_capture(ledger);
}
