#include "conformance.h"

#include "core/occurrence.h"

#define TRANSPORT_BITS 0xE0 /* of an opcode */
#define READ_REQUEST   0x0C

/* `other_frame` may be 0. */
static void raise_violation(struct step *step, struct half *sender, enum roce_finding_kind kind,
                            uint64_t other_frame, union roce_facts facts)
{
    struct roce_occurrence occurrence;

    occurrence_init(&occurrence, kind, sender, step->now_ns);
    occurrence_add_frame(&occurrence, step->frame);
    occurrence_add_frame(&occurrence, other_frame);
    occurrence.facts = facts;
    step->flags |= ROCE_VERDICT_VIOLATION;
    step_raise(step, sender, &occurrence);
}

static void raise_for_packet(struct step *step, struct half *sender, enum roce_finding_kind kind,
                             uint32_t bytes_due)
{
    const struct roce_packet *packet = step->packet;

    raise_violation(
        step, sender, kind, 0,
        (union roce_facts){.violation = {
                               .psn = packet->psn,
                               .payload = packet->payload_length,
                               .mtu = sender->mtu,
                               .opcode = packet->opcode,
                               .previous_opcode = tracker_or_none(sender)->grammar.last_opcode,
                               .pad = packet->pad,
                               .bytes_due = bytes_due,
                           }});
}

bool rc_check_pad_and_size(struct step *step, struct half *sender)
{
    const struct roce_packet *packet = step->packet;

    if ((packet->payload_length + packet->pad) % PAYLOAD_ALIGNMENT ||
        (packet->pad && !(step->traits & ROCE_OP_LAST)))
        raise_for_packet(step, sender, ROCE_FINDING_PAD, 0);
    else if (!size_is_legal(step->traits, packet->payload_length, sender->mtu))
        raise_for_packet(step, sender, ROCE_FINDING_PAYLOAD_SIZE, 0);
    else
        return true;
    return false;
}

void conformance_explain(struct step *step, struct half *half)
{
    const struct grammar *grammar = &tracker_of(half)->grammar;
    struct bytes_due due = write_bytes_due(grammar, request_of(step));

    if (!order_is_legal(grammar, step->prepared->role))
        raise_for_packet(step, half, ROCE_FINDING_OPCODE_ORDER, 0);
    else if (rc_check_pad_and_size(step, half) && due.known)
        raise_for_packet(step, half, ROCE_FINDING_RETH_LENGTH, due.bytes);
}

/* A READ may be resumed, or a part of it asked for again. Nothing else may change. */
static bool may_repeat(const struct sent *sent, const struct sent *again)
{
    uint32_t offset = (uint32_t)(again->address - sent->address);
    int64_t skipped = again->psn - sent->psn;

    if (again->opcode != sent->opcode)
        return false;
    if (verb_of(sent->opcode) != ROCE_VERB_READ)
        return again->payload == sent->payload && (!offset || !sent->dma_length);
    if (!skipped)
        return !offset || !sent->dma_length;
    return offset ? offset < sent->dma_length
                  : mtu_of(sent->dma_length - again->dma_length, skipped) != 0;
}

static bool check_reuse(struct step *step, struct half *half, const struct sent *spender,
                        const struct sent *again)
{
    if (may_repeat(spender, again))
        return false;
    raise_violation(step, half, ROCE_FINDING_PSN_REUSED,
                    again->frame == step->frame ? spender->frame : again->frame,
                    (union roce_facts){.violation = {.psn = psn_on_wire(again->psn),
                                                     .payload = again->payload,
                                                     .mtu = half->mtu,
                                                     .opcode = again->opcode,
                                                     .previous_opcode = spender->opcode,
                                                     .previous_psn = psn_on_wire(spender->psn),
                                                     .bytes_due = spender->dma_length}});
    return true;
}

/* What took `psn`, as far as that is still known for sure. False if it is not. */
static bool find_spender(const struct step *step, const struct half *half, int64_t psn,
                         struct sent *spender)
{
    const struct tracker *tracker = tracker_of(half);
    const struct sent *sent = window_find(&tracker->window, psn);
    const struct last_read *read = &tracker->last_read;
    uint8_t opcode = step->prepared->opcode;

    if (sent) {
        *spender = *sent;
    } else if (read->length) {
        *spender = (struct sent){.psn = psn_unwrap(psn, read->psn),
                                 .address = read->address,
                                 .dma_length = read->length,
                                 .opcode = (opcode & TRANSPORT_BITS) | READ_REQUEST};
    }
    if (sent || read->length) {
        int64_t into = psn - spender->psn;

        if (into >= 0 && into < span_of(half, spender->opcode, spender->dma_length))
            return !(spender->flags & (SENT_DAMAGED | SENT_UNSIZED));
    }
    /* Of any other request that has finished, only the opcode is left. */
    *spender = (struct sent){.psn = psn, .opcode = tracker->grammar.last_opcode};
    return !sent && psn + 1 == tracker->next && tracker->grammar.follows &&
           opcode != spender->opcode && verb_of(spender->opcode) != ROCE_VERB_READ;
}

bool conformance_psn_reused(struct step *step, struct half *half, int64_t psn)
{
    const struct prepared *packet = step->prepared;
    struct sent again = {.psn = psn,
                         .frame = step->frame,
                         .address = packet->address,
                         .dma_length = packet->dma_length,
                         .payload = packet->payload,
                         .opcode = packet->opcode};
    struct sent spender;

    if (step->damaged || (step->packet->flags & ROCE_PACKET_HEADERS_CUT) ||
        !find_spender(step, half, psn, &spender) || !check_reuse(step, half, &spender, &again))
        return false;
    /* The rest of its message may follow at PSNs that are new. */
    tracker_of(half)->grammar.follows &= (step->traits & ROCE_OP_LAST) != 0;
    return true;
}

void conformance_reply(struct step *step, struct half *requester, const struct sent *request,
                       int64_t psn, const struct response *reply)
{
    const struct tracker *tracker = tracker_of(requester);
    unsigned traits = traits_of(reply->opcode);
    bool is_last = psn + 1 == sent_end(request);

    /* One from the backlog has lost its packet. One on the fast path is of a legal size. */
    if (!step->prepared || (step->packet && !rc_check_pad_and_size(step, requester->peer)) ||
        verb_of(request->opcode) != ROCE_VERB_READ ||
        (request->flags & (SENT_UNSIZED | SENT_REFILL | SENT_DAMAGED)) || !requester->mtu)
        return;

    uint64_t before = (uint64_t)(psn - request->psn) * requester->mtu;
    uint64_t due = request->dma_length - ROCE_MIN(before, request->dma_length);
    /* A resumed READ may be answered from Middle, and the capture may lack either request. */
    bool is_original =
        !tracker->had_gap && request->psn > tracker->first && request->psn >= tracker->resent_until;
    bool out_of_order = is_original && psn == request->psn && !(traits & ROCE_OP_FIRST);
    const struct sent *next = window_after(&tracker->window, request->psn);

    /* The next request had passed before a full-sized reply showed how many PSNs the READ takes. */
    if (is_last && due > requester->mtu && !(traits & ROCE_OP_LAST) && next &&
        next->psn == psn + 1 && !next->flags && check_reuse(step, requester, request, next))
        return;
    if (out_of_order || is_last != ((traits & ROCE_OP_LAST) != 0) ||
        (is_last && reply->payload != due))
        raise_violation(step, requester->peer,
                        out_of_order ? ROCE_FINDING_OPCODE_ORDER : ROCE_FINDING_RETH_LENGTH,
                        request->frame,
                        (union roce_facts){.violation = {.psn = reply->psn,
                                                         .payload = reply->payload,
                                                         .opcode = reply->opcode,
                                                         .answers_read = true,
                                                         .bytes_due = due}});
}

static void on_other_msn(struct step *step, struct half *requester, const struct response *ack)
{
    struct tracker *tracker = tracker_of(requester);
    struct grammar *grammar = &tracker->grammar;
    int64_t finished = tracker->messages_finished - grammar->messages_at_msn;
    int64_t counted_by_ack = psn_distance(grammar->msn, ack->msn);

    if (!grammar->has_msn) {
        /* An MSN equal to the count so far shows the connection's start, and that nothing lags. */
        grammar->msn_lag = ack->msn == tracker->messages_finished ? 0 : MSN_LAG_MAX;
        grammar->msn_stuck = 0;
        return;
    }
    int64_t lag = grammar->msn_lag + finished - counted_by_ack;
    /* Under adaptive routing each packet of a WRITE may be an Only, and the MSN count them once. */
    bool is_slice = is_plain_write_only(tracker->finishing.opcode) &&
                    is_mtu((uint32_t)tracker->finishing.bytes);
    bool ahead = lag + tracker->window.count < 0;

    grammar->msn_lag = (uint8_t)ROCE_MIN(ROCE_MAX(lag, 0), UINT8_MAX);
    grammar->msn_stuck =
        counted_by_ack ? 0 : (uint8_t)ROCE_MIN(grammar->msn_stuck + !is_slice, UINT8_MAX);
    if (counted_by_ack < 0 || ahead || grammar->msn_stuck > MSN_STUCK_MAX)
        raise_violation(
            step, requester->peer, ROCE_FINDING_MSN, 0,
            (union roce_facts){.msn = {ack->psn, ack->msn, grammar->msn, (uint64_t)finished}});
}

void conformance_msn(struct step *step, struct half *requester, const struct response *ack)
{
    struct tracker *tracker = tracker_of(requester);
    struct grammar *grammar = &tracker->grammar;

    if (tracker->finished != tracker->acknowledged || tracker->spilled)
        return;
    if (!msn_is_due(grammar, tracker->messages_finished, ack->msn))
        on_other_msn(step, requester, ack);
    grammar->has_msn = true;
    grammar->msn = ack->msn;
    grammar->messages_at_msn = tracker->messages_finished;
}
