/* Losses that follow from the class that their traffic is sent in. */
#include "parts.h"

/* How often the half lost packets. All its timeouts count as one, as they may have one cause. */
static uint64_t losses_of(const struct half *half)
{
    static const enum roce_finding_kind signs[] = {
        ROCE_FINDING_LOSS_BEFORE_TAP, ROCE_FINDING_LOSS_AFTER_TAP, ROCE_FINDING_LOSS_UNPLACED,
        ROCE_FINDING_TIMEOUT,         ROCE_FINDING_PATH_LOST,
    };
    const struct cold *cold = cold_or_none(half);

    /* Damaged packets are lost in any class. */
    if (!half->cold || (cold->icrc_bad && half_path(half)->good_icrc))
        return 0;
    for (size_t i = 0; i < ROCE_COUNT(signs); i++) {
        if (roce_findings_have(cold_or_none(half)->findings, signs[i]))
            return ROCE_MAX(cold_or_none(half->peer)->nak_sequence_sent + (cold->timeouts != 0), 1);
    }
    return 0;
}

/* The link does use PFC, but never for this priority. */
static void check_unpaused(const struct step *step, struct half *half, const struct links *links)
{
    unsigned priority = priority_of(&links->timeline, half);
    bool guessed = half_class(half, ROCE_QOS_PCP) == ROCE_UNKNOWN &&
                   half_class(half, ROCE_QOS_DSCP) > 0 &&
                   !timeline_trusts(&links->timeline, half->traffic_class, half->carrier) &&
                   step->shard->options->dscp_priority[half->traffic_class >> 2] < 0;
    unsigned paused = 0;

    for (unsigned other = 0; other <= ROCE_PRIORITY_ALL; other++)
        paused |= (unsigned)((links->paused_links[other] & half->pair->links) != 0) << other;
    if (!paused || (paused & (1U << priority | 1U << ROCE_PRIORITY_ALL)))
        return;
    raise_summary(
        step, half,
        (struct summary){
            ROCE_FINDING_QOS_UNPAUSED, first_packet_of(half),
            .mild = guessed || dscp_would_give(&links->timeline, half, paused),
            .facts.dcbx = {.priorities = (uint8_t)paused, .qp_priority = (uint8_t)priority}});
}

void tally_class(const struct step *step, struct half *half, struct capture_state *state)
{
    uint64_t losses = losses_of(half);

    if (losses) {
        check_unpaused(step, half, state->links);
        step_mark(step, half, ROCE_FINDING_QOS_LOSSY_CLASS, ROCE_SEVERITY_INFO);
    }
    for (unsigned field = 0; field < ROCE_COUNT(state->classes); field++) {
        int value = half_class(half, field);

        if (value == ROCE_UNKNOWN)
            continue;
        struct class_tally *tally = &state->classes[field][value];

        tally->senders += half->peer || losses;
        tally->packets += half->peer || losses ? half->packets : 0;
        tally->lossy += losses != 0;
        tally->losses += losses;
        if (losses && !tally->first_lossy) {
            tally->first_lossy = half;
            tally->destinations = 0;
        }
        if (losses || (half->peer && !tally->first_lossy))
            tally->destinations |= set_bit((unsigned)hash_of_host(half_destination(half)));
    }
}

/* Whether losses that struck any packet alike would seldom all have struck this class. */
static bool is_beyond_chance(const struct class_tally *tally, uint64_t all_packets)
{
    double percent = 100;

    for (uint64_t i = 0; i < tally->losses && percent > CHANCE_PERCENT; i++)
        percent *= (double)tally->packets / (double)all_packets;
    return tally->lossy >= LOSSY_SENDERS && percent <= CHANCE_PERCENT;
}

static bool check_field(const struct step *step, const struct class_tally *tallies,
                        enum roce_qos_field field)
{
    const struct class_tally *lossy = NULL;
    const struct class_tally *busiest = NULL;
    struct class_tally others = {0};

    for (const struct class_tally *tally = tallies; tally < tallies + ROCE_DSCP_COUNT; tally++) {
        if (tally->lossy && lossy)
            return false;
        if (tally->lossy) {
            lossy = tally;
            continue;
        }
        others.senders += tally->senders;
        others.packets += tally->packets;
        others.destinations |= tally->destinations;
        busiest = busiest && busiest->packets >= tally->packets ? busiest : tally;
    }
    /* If the other classes go to other hosts, it may as well be the path that loses. */
    if (!lossy || !busiest || !(lossy->destinations & others.destinations) ||
        !is_beyond_chance(lossy, lossy->packets + others.packets))
        return false;
    const struct half *first = lossy->first_lossy;
    struct roce_lossy_class_facts facts = {
        field,
        (uint8_t)(lossy - tallies),
        (uint8_t)(busiest - tallies),
        lossy->lossy,
        others.senders,
        timeline_paused_since(step->shard->timeline, first->priority, 0)};

    raise_summary(step, NULL,
                  (struct summary){ROCE_FINDING_QOS_LOSSY_CLASS, first_packet_of(first),
                                   .pair = first->pair, .direction = first->direction,
                                   .facts.lossy_class = facts});
    return true;
}

void check_lossy_class(const struct step *step, const struct capture_state *state)
{
    if (!check_field(step, state->classes[ROCE_QOS_DSCP], ROCE_QOS_DSCP))
        check_field(step, state->classes[ROCE_QOS_PCP], ROCE_QOS_PCP);
}
