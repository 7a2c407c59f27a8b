/* What the capture shows of a packet that is asked for, sent again, or refused. */
#include "core/occurrence.h"
#include "tracker.h"

static bool capture_began_during(const struct step *step, const struct half *half)
{
    return elapsed(step->shard->timeline->start_ns, half->first_ns) <=
           2 * elapsed(half->first_ns, step->now_ns);
}

/* After a go-back the responder has thrown the first copy away, and the resend is what counts. */
static void examine_resend(const struct half *half, const struct sent *sent,
                           struct suspect *suspect)
{
    const struct recovery *recovery = recovery_or_none(half);
    bool skipped = recovery->has_episode && suspect->psn < recovery->rounds.resend_next;

    if (sent->round == recovery->round)
        return;
    suspect->reordered = false;
    /* Beyond the last resend, a lost tail of the go-back looks just like selective repeat. */
    suspect->copy =
        skipped && half->id_rises >= ID_RISES_TRUSTED ? ROCE_COPY_MISSING : ROCE_COPY_UNKNOWN;
    suspect->missing = skipped;
}

static void examine_request(const struct step *step, const struct half *half,
                            struct suspect *suspect)
{
    const struct tracker *tracker = tracker_of(half);
    const struct sent *sent = window_find(&tracker->window, suspect->psn);

    if (sent) {
        suspect->copy = sent->flags & SENT_DAMAGED ? ROCE_COPY_DAMAGED : ROCE_COPY_PASSED;
        suspect->reordered = sent->flags & SENT_LATE;
        suspect->opcode = sent->opcode;
        if (suspect->psn < tracker->resent_until)
            examine_resend(half, sent, suspect);
        suspect->payload = verb_of(sent->opcode) == ROCE_VERB_READ
                               ? (uint16_t)ROCE_MIN(sent->dma_length, half->mtu)
                               : sent->payload;
    } else if (suspect->psn < tracker->finished) {
        suspect->copy = suspect->psn < tracker->first ? ROCE_COPY_UNKNOWN : ROCE_COPY_PASSED;
    } else if ((sent = window_after(&tracker->window, suspect->psn))) {
        bool before_capture = suspect->psn < tracker->first && capture_began_during(step, half);

        suspect->copy = before_capture ? ROCE_COPY_UNKNOWN : ROCE_COPY_MISSING;
        suspect->missing = (uint64_t)(sent->psn - suspect->psn);
    }
    if (sent) {
        suspect->time_ns = sent->time_ns;
        suspect->frame = sent->frame;
    }
}

struct suspect examine_psn(const struct step *step, const struct half *half, int64_t psn)
{
    const struct tracker *tracker = tracker_of(half);
    const struct recovery *recovery = recovery_or_none(half);
    const struct hole *hole = holes_within(holes_of(tracker), psn, psn + 1);
    struct suspect suspect = {
        .psn = psn, .fresh = psn >= tracker->resent_until, .time_ns = tracker->clock_ns};

    examine_request(step, half, &suspect);
    for (uint32_t i = 0; tracker->cold && i < ROCE_MIN(tracker->cold->gap_count, RECENT_GAPS); i++)
        suspect.was_skipped |=
            psn_on_wire(psn - tracker->cold->gaps[i].psn) <= tracker->cold->gaps[i].missing;
    if (hole) {
        suspect.copy = ROCE_COPY_REPLY_MISSING;
        suspect.missing = (uint64_t)(hole->end - psn);
        suspect.time_ns = hole->time_ns;
        suspect.frame = hole->frame;
    } else if (psn < tracker->acknowledged) {
        /* What was answered twice may have lost either answer, on either side. */
        suspect.copy = psn < ROCE_MAX(tracker->first, tracker->resent_until) ? ROCE_COPY_UNKNOWN
                                                                             : ROCE_COPY_ANSWERED;
        suspect.reordered =
            psn >= recovery->late_reply && psn < recovery->late_reply_overtakers_end;
    }
    return suspect;
}

/* The first packet of the message that `sent` is in. Only that has the RETH. */
static bool find_first(const struct tracker *tracker, const struct sent *sent, struct sent *first)
{
    const struct finishing *open = &tracker->finishing;

    while (sent && !(traits_of(sent->opcode) & ROCE_OP_FIRST)) {
        if (sent->psn == tracker->finished && open->open) {
            *first = (struct sent){.psn = open->psn,
                                   .address = open->address,
                                   .rkey = open->rkey,
                                   .dma_length = open->length,
                                   .opcode = open->opcode};
            return traits_of(open->opcode) & ROCE_OP_FIRST;
        }
        sent = window_find(&tracker->window, sent->psn - 1);
    }
    if (sent)
        *first = *sent;
    return sent != NULL;
}

static void describe_refused(struct roce_occurrence *occurrence, const struct half *requester)
{
    const struct tracker *tracker = tracker_of(requester);
    struct roce_nak_facts *facts = &occurrence->facts.nak;
    int64_t psn = psn_unwrap(tracker->next, facts->psn);
    const struct sent *sent = window_find(&tracker->window, psn);
    struct sent first;

    if (!sent)
        return;
    occurrence_add_frame(occurrence, sent->frame);
    facts->opcode = sent->opcode;
    if (!find_first(tracker, sent, &first)) {
        facts->known = ROCE_REQUEST_OPCODE;
    } else if (!(first.flags & SENT_UNSIZED) &&
               (traits_of(first.opcode) & (ROCE_OP_RETH | ROCE_OP_NEEDS_REPLY))) {
        facts->known = ROCE_REQUEST_TARGET;
        facts->rkey = first.rkey;
        facts->address = first.address;
        facts->length =
            traits_of(first.opcode) & ROCE_OP_RETH ? first.dma_length : sent_bytes(&first);
    } else {
        facts->known = ROCE_REQUEST_LENGTH;
        facts->length = (uint64_t)(psn - first.psn) * requester->mtu + sent->payload;
    }
}

void rc_raise_fatal_nak(struct step *step, struct half *requester, struct half *responder,
                        const struct response *nak)
{
    static const enum roce_finding_kind kinds[] = {
        [ROCE_NAK_INVALID_REQUEST] = ROCE_FINDING_INVALID_REQUEST,
        [ROCE_NAK_REMOTE_ACCESS] = ROCE_FINDING_REMOTE_ACCESS,
        [ROCE_NAK_REMOTE_OPERATION] = ROCE_FINDING_REMOTE_OPERATION,
        [ROCE_NAK_INVALID_RD_REQUEST] = ROCE_FINDING_INVALID_REQUEST,
    };
    unsigned code = roce_syndrome_code(nak->syndrome);
    struct roce_occurrence occurrence;

    occurrence_init(&occurrence, kinds[code], NULL, nak->time_ns);
    occurrence_set_hosts(&occurrence, half_destination(responder), half_source(responder));
    occurrence_add_frame(&occurrence, nak->frame);
    occurrence.facts.nak = (struct roce_nak_facts){.psn = nak->psn, .code = (uint8_t)code};
    if (requester)
        describe_refused(&occurrence, requester);
    step_raise(step, requester ? requester : responder, &occurrence);
}
