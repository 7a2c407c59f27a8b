/* Pauses, and the ECN loop that is meant to make them unnecessary. */
#include "parts.h"

static struct roce_pause_facts pause_facts(const struct pause_timer *timer)
{
    return (struct roce_pause_facts){.mac = timer->row.source,
                                     .priority = timer->row.priority,
                                     .quanta = timer->row.quanta,
                                     .interface = timer->stretch.interface};
}

void rules_on_stretch(const struct step *step, const struct pause_timer *timer)
{
    int64_t length = elapsed(timer->stretch.start_ns, timer->until_ns);
    struct roce_occurrence occurrence;

    if (length - 2 * ROCE_MIN(step->shard->timeline->tick_ns, length) <
        step->shard->options->storm_ns)
        return;
    occurrence_init(&occurrence, ROCE_FINDING_PFC_STORM, NULL, timer->stretch.start_ns);
    occurrence_add_frame(&occurrence, timer->stretch.frame);
    occurrence.cost.time_ns = length;
    occurrence.facts.pause = pause_facts(timer);
    occurrence.facts.pause.run_xoffs = timer->stretch_xoffs;
    step_raise(step, NULL, &occurrence);
}

/* Without a link speed, only a long run of XOFFs is cause for a warning. */
static void judge_quanta(const struct step *step, struct roce_occurrence *occurrence,
                         const struct xoff_run *run)
{
    struct roce_pause_facts *facts = &occurrence->facts.pause;

    if (elapsed(run->start_ns, run->end_ns) < step->shard->options->storm_ns) {
        occurrence->severity = ROCE_SEVERITY_INFO;
        return;
    }
    occurrence_add_frame(occurrence, run->frame);
    facts->run_xoffs = run->frames;
    facts->longest_ns = elapsed(run->start_ns, run->end_ns);
    facts->top_speed = (int64_t)ROCE_MIN(run->top_speed, INT64_MAX);
}

static void check_pause_time(const struct step *step, const struct pause_timer *timer,
                             struct roce_pause_row row, bool obeyed)
{
    struct sighting xoffs = {row.xoff, timer->first_frame, timer->first_ns};
    bool global = row.priority == ROCE_PRIORITY_ALL;
    struct roce_occurrence occurrence;
    struct roce_pause_facts *facts = &occurrence.facts.pause;

    occurrence_of_sighting(&occurrence, global ? ROCE_FINDING_GLOBAL_PAUSE : ROCE_FINDING_PFC_PAUSE,
                           NULL, xoffs);
    *facts = pause_facts(timer);
    occurrence.cost.time_ns = row.paused_ns;
    if (row.paused_ns == ROCE_UNKNOWN) {
        judge_quanta(step, &occurrence, &timer->longest_run);
    } else {
        if (row.paused_ns < row.observed_ns / 100 * HARMFUL_PAUSE_PERCENT)
            occurrence.severity = ROCE_SEVERITY_INFO;
        facts->observed_ns = row.observed_ns;
        facts->longest_ns = row.longest_ns;
        facts->direction_known = row.direction_known;
        facts->obeyed = obeyed;
    }
    step_raise_summary(step, NULL, &occurrence);
}

static void check_ignored(const struct step *step, const struct pause_timer *timer,
                          const struct defiance *defiance)
{
    struct roce_pause_facts facts = pause_facts(timer);

    facts.longest_ns = defiance->longest_ns;
    facts.both_ways = !defiance->addressed;
    raise_summary(step, NULL,
                  (struct summary){ROCE_FINDING_PFC_IGNORED, defiance->packets,
                                   .other_frame = defiance->xoff_frame, .facts.pause = facts});
}

void rules_review_timer(const struct step *step, const struct pause_timer *timer,
                        const struct roce_pause_row *row, const struct defiance *defiance)
{
    if (timer->stretch_open)
        rules_on_stretch(step, timer);
    if (row->xoff)
        check_pause_time(step, timer, *row, defiance->obeyed && !defiance->packets.count);
    if (defiance->packets.count >= IGNORED_PACKETS)
        check_ignored(step, timer, defiance);
}

/* Some adapters send a CNP with every sequence NAK, which is no sign of congestion. */
static bool cnps_exceed_naks(const struct cold *receiver)
{
    return receiver->ecn.cnps_sent.count > receiver->nak_sequence_sent;
}

static unsigned notifier_bit(const struct roce_address *host)
{
    return hash_of_host(host) % ((uint64_t)NOTIFIER_WORDS * SET_BITS);
}

void rules_note_notifiers(struct capture_state *state, const struct pair *pair)
{
    for (unsigned direction = 0; direction < 2; direction++) {
        if (pair->paths[direction].cnps) {
            unsigned bit = notifier_bit(&pair->addresses[direction]);

            state->notifiers[bit / SET_BITS] |= set_bit(bit);
        }
    }
}

/* An adapter may pace CNPs for its whole port, and then a busier flow can take them all. */
static void check_marks(const struct step *step, struct half *half,
                        const struct capture_state *state)
{
    const struct sighting *marks = &cold_or_none(half)->ecn.marks;
    const struct sighting *cnps = &cold_or_none(half->peer)->ecn.cnps_sent;
    const struct path *back = half_return_path(half);
    unsigned bit = notifier_bit(half_destination(half));
    bool notifies = back->cnps || (state && (state->notifiers[bit / SET_BITS] & set_bit(bit)));
    bool unanswered = half_path(half)->data_marks >= UNANSWERED_MARKS && back->seen && !notifies &&
                      elapsed(step->shard->timeline->start_ns, half->last_ns) >= CNP_PACE_NS;
    struct sighting signals = marks->count ? *marks : *cnps;
    /* ACKs with a control message now and then are never the worst example. */
    bool is_control = half->peer && half->payload_bytes < half->peer->payload_bytes / CONTROL_SHARE;
    bool few = is_control || signals.count * 100 < half->packets * HARMFUL_MARK_PERCENT ||
               signals.count < UNANSWERED_MARKS;
    struct cnp_reaction reaction = half_cnp_reaction(half);
    struct roce_congestion_facts facts = {
        .packets = half->packets,
        .marks = marks->count,
        .cnps = cnps->count,
        .cnp_delay_ns = reaction.delay_ns,
        .rate_before_cnp = reaction.rate_before,
        .rate_after_cnp = reaction.rate_after,
        .notifies_others = notifies && !back->cnps,
    };

    raise_summary(
        step, half,
        (struct summary){unanswered ? ROCE_FINDING_ECN_WITHOUT_CNP : ROCE_FINDING_CONGESTION,
                         signals, .mild = few && !unanswered, .other_frame = cnps->frame,
                         .facts.congestion = facts});
}

void check_congestion(const struct step *step, struct half *half, const struct capture_state *state)
{
    struct sighting sent = cold_or_none(half)->ecn.cnps_sent;
    /* Marks on the ACKs of a transfer slow none of its data down. */
    bool only_answers = !half->payload_bytes && half->peer && half->peer->payload_bytes;

    if (!only_answers &&
        (cold_or_none(half)->ecn.marks.count || cnps_exceed_naks(cold_or_none(half->peer))))
        check_marks(step, half, state);
    /* The traffic that these CNPs answer is not in the capture. */
    if (!half->peer && cnps_exceed_naks(cold_or_none(half)) && !half_return_path(half)->data_marks)
        raise_summary(
            step, half,
            (struct summary){ROCE_FINDING_CONGESTION, sent, .mild = true, .pair = half->pair,
                             .direction = !half->direction,
                             .facts.congestion = {.cnps = sent.count, .only_cnps = true}});
}
