#include "findings/conformance.h"

/* An adapter may acknowledge a message before it counts it as complete. */
#define MSN_LAG_MAX   8
#define MSN_STUCK_MAX 2

static void claim_violation(struct claim *claim, enum roce_finding_kind kind, struct step *step,
                            const struct half *half)
{
    claim_init(claim, kind, half, step->now_ns);
    claim_add_frame(claim, step->frame);
    step->flags |= ROCE_VERDICT_VIOLATION;
}

static struct roce_violation_facts packet_facts(const struct roce_packet *packet,
                                                const struct half *half)
{
    return (struct roce_violation_facts){.psn = packet->psn,
                                         .payload = packet->payload_length,
                                         .mtu = half->mtu,
                                         .opcode = packet->opcode,
                                         .previous_opcode = half->tracker.grammar.last_opcode,
                                         .pad = packet->pad};
}

static struct roce_violation_facts reply_facts(const struct response *reply, uint64_t due)
{
    return (struct roce_violation_facts){.psn = reply->psn,
                                         .payload = reply->payload,
                                         .opcode = reply->opcode,
                                         .answers_read = true,
                                         .bytes_due = due};
}

static bool check_pad_and_size(struct step *step, const struct half *half)
{
    const struct roce_packet *packet = step->packet;
    uint32_t size = packet->payload_length;
    struct claim claim;

    if ((size + packet->pad) % PAYLOAD_ALIGNMENT ||
        (packet->pad && !(step->traits & ROCE_OP_LAST))) {
        claim_violation(&claim, ROCE_FINDING_PAD, step, half);
        claim.occurrence.facts.violation = packet_facts(packet, half);
        ledger_raise(&step->engine->ledger, &claim);
        return false;
    }
    if (size_is_legal(step->traits, size, half->mtu))
        return true;
    claim_violation(&claim, ROCE_FINDING_PAYLOAD_SIZE, step, half);
    claim.occurrence.facts.violation = packet_facts(packet, half);
    ledger_raise(&step->engine->ledger, &claim);
    return false;
}

void conformance_explain(struct step *step, const struct half *half)
{
    const struct roce_packet *packet = step->packet;
    const struct grammar *grammar = &half->tracker.grammar;
    struct claim claim;
    uint32_t due;

    if (!order_is_legal(grammar, &roce_opcodes[packet->opcode])) {
        claim_violation(&claim, ROCE_FINDING_OPCODE_ORDER, step, half);
        claim.occurrence.facts.violation = packet_facts(packet, half);
        ledger_raise(&step->engine->ledger, &claim);
    } else if (check_pad_and_size(step, half) && write_bytes_due(grammar, packet, &due)) {
        claim_violation(&claim, ROCE_FINDING_RETH_LENGTH, step, half);
        claim.occurrence.facts.violation = packet_facts(packet, half);
        claim.occurrence.facts.violation.bytes_due = due;
        ledger_raise(&step->engine->ledger, &claim);
    }
}

void conformance_reply(struct step *step, const struct half *requester, const struct sent *request,
                       int64_t psn, const struct response *reply)
{
    const struct tracker *tracker = &requester->tracker;
    const struct half *responder = requester->peer;
    unsigned traits = traits_of(reply->opcode);
    bool is_last = psn + 1 == sent_end(request);
    struct claim claim;

    /* One from the backlog has lost its packet. One from the short cut is of a legal size. */
    if (!step->prepared || (step->packet && !check_pad_and_size(step, responder)) ||
        roce_opcodes[request->opcode].verb != ROCE_VERB_READ ||
        (request->flags & (SENT_UNSIZED | SENT_REFILL | SENT_DAMAGED)) || !requester->mtu)
        return;

    uint64_t before = (uint64_t)(psn - request->psn) * requester->mtu;
    uint64_t due = request->dma_length - ROCE_MIN(before, request->dma_length);

    /* A resumed READ is answered from First again or from Middle, and the capture may lack either
     * request. */
    bool is_original =
        !tracker->had_gap && request->psn > tracker->first && request->psn >= tracker->resent_until;

    if (is_original && psn == request->psn && !(traits & ROCE_OP_FIRST)) {
        claim_violation(&claim, ROCE_FINDING_OPCODE_ORDER, step, responder);
        claim_add_frame(&claim, request->frame);
        claim.occurrence.facts.violation = reply_facts(reply, due);
        ledger_raise(&step->engine->ledger, &claim);
    } else if (is_last != ((traits & ROCE_OP_LAST) != 0) || (is_last && reply->payload != due)) {
        claim_violation(&claim, ROCE_FINDING_RETH_LENGTH, step, responder);
        claim_add_frame(&claim, request->frame);
        claim.occurrence.facts.violation = reply_facts(reply, due);
        ledger_raise(&step->engine->ledger, &claim);
    }
}

void conformance_msn_differs(struct step *step, struct half *requester, const struct response *ack)
{
    struct tracker *tracker = &requester->tracker;
    struct grammar *grammar = &tracker->grammar;
    int64_t finished = tracker->messages_finished - grammar->messages_at_msn;
    int64_t counted_by_ack = psn_distance(grammar->msn, ack->msn);
    struct claim claim;

    if (!grammar->has_msn) {
        /* An MSN equal to the count so far shows the connection's start, and that nothing lags. */
        grammar->msn_lag = ack->msn == tracker->messages_finished ? 0 : MSN_LAG_MAX;
        grammar->msn_stuck = 0;
        return;
    }

    int64_t lag = grammar->msn_lag + finished - counted_by_ack;
    bool ahead = lag + tracker->window.count < 0;

    grammar->msn_lag = (uint8_t)ROCE_MIN(ROCE_MAX(lag, 0), UINT8_MAX);
    grammar->msn_stuck = counted_by_ack ? 0 : (uint8_t)ROCE_MIN(grammar->msn_stuck + 1, UINT8_MAX);
    if (counted_by_ack >= 0 && !ahead && grammar->msn_stuck <= MSN_STUCK_MAX)
        return;
    claim_violation(&claim, ROCE_FINDING_MSN, step, requester->peer);
    claim.occurrence.facts.msn =
        (struct roce_msn_facts){ack->psn, ack->msn, grammar->msn, (uint64_t)finished};
    ledger_raise(&step->engine->ledger, &claim);
}
