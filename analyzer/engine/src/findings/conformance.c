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

static struct roce_phrase size_rule_text(unsigned traits, uint32_t mtu)
{
    if (!(traits & ROCE_OP_PAYLOAD))
        return roce_phrase("none");
    if (!(traits & ROCE_OP_LAST))
        return mtu ? roce_phrase("exactly the path MTU, %u", mtu)
                   : roce_phrase("exactly one path MTU: 256, 512, 1024, 2048 or 4096");
    return roce_phrase("from %d to %u", !(traits & ROCE_OP_FIRST), mtu ? mtu : MTU_MAX);
}

static bool check_pad_and_size(struct step *step, const struct half *half)
{
    const struct roce_packet *packet = step->packet;
    const char *name = roce_opcode_name(packet->opcode);
    uint32_t size = packet->payload_length;
    struct claim claim;

    if ((size + packet->pad) % PAYLOAD_ALIGNMENT ||
        (packet->pad && !(step->traits & ROCE_OP_LAST))) {
        claim_violation(&claim, ROCE_FINDING_PAD, step, half);
        LEDGER_RAISE(
            &step->engine->ledger, &claim,
            "%s at PSN %u has %u bytes of payload and a pad count of %u; the two must add up "
            "to a multiple of 4, and only a message's last packet is padded.",
            name, packet->psn, size, packet->pad);
        return false;
    }
    if (size_is_legal(step->traits, size, half->mtu))
        return true;
    claim_violation(&claim, ROCE_FINDING_PAYLOAD_SIZE, step, half);
    LEDGER_RAISE(&step->engine->ledger, &claim,
                 "%s at PSN %u has %u bytes of payload, where it must have %s.", name, packet->psn,
                 size, size_rule_text(step->traits, half->mtu).text);
    return false;
}

void conformance_explain(struct step *step, const struct half *half)
{
    const struct roce_packet *packet = step->packet;
    const struct grammar *grammar = &half->tracker.grammar;
    const char *name = roce_opcode_name(packet->opcode);
    struct claim claim;
    uint32_t due;

    if (!order_is_legal(grammar, &roce_opcodes[packet->opcode])) {
        claim_violation(&claim, ROCE_FINDING_OPCODE_ORDER, step, half);
        LEDGER_RAISE(&step->engine->ledger, &claim, "%s at PSN %u directly follows %s.", name,
                     packet->psn, roce_opcode_name(grammar->last_opcode));
    } else if (check_pad_and_size(step, half) && write_bytes_due(grammar, packet, &due)) {
        claim_violation(&claim, ROCE_FINDING_RETH_LENGTH, step, half);
        LEDGER_RAISE(
            &step->engine->ledger, &claim,
            "%s at PSN %u has %u bytes of payload, when the RETH's length leaves %u to come.", name,
            packet->psn, packet->payload_length, due);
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
        LEDGER_RAISE(&step->engine->ledger, &claim, "%s at PSN %u begins the answer to a READ.",
                     roce_opcode_name(reply->opcode), reply->psn);
    } else if (is_last != ((traits & ROCE_OP_LAST) != 0) || (is_last && reply->payload != due)) {
        claim_violation(&claim, ROCE_FINDING_RETH_LENGTH, step, responder);
        claim_add_frame(&claim, request->frame);
        LEDGER_RAISE(
            &step->engine->ledger, &claim,
            "%s at PSN %u has %u bytes of payload, when the READ's length leaves %s to come.",
            roce_opcode_name(reply->opcode), reply->psn, reply->payload, roce_count_text(due).text);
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
    LEDGER_RAISE(&step->engine->ledger, &claim,
                 "the ACK of PSN %u has MSN %u after %u, though it completes %s.", ack->psn,
                 ack->msn, grammar->msn, roce_plural((uint64_t)finished, "more message").text);
}
