/* Why a connection died, or never came up. */
#include "findings/rules.h"
#include "state.h"

/*
 * One unanswered resend may be the capture's doing, and two are not. Where the answers cannot be
 * seen, or pass and may be getting through, the last resend may have worked, so it takes one more.
 */
#define UNANSWERED_TIMEOUTS 2
#define UNCERTAIN_TIMEOUTS  3

/* A sender that has missed its turn by this factor has stopped. Adaptive timers double. */
#define STOPPED_FACTOR 2
/* Software stacks wait in whole clock ticks, whatever the RNR timer asks for. */
#define TICK_NS (10 * MILLISECONDS)

#define MOST_RETRIES          7 /* which Soft-RoCE takes for no limit */
#define UNLIMITED_RNR_RETRIES 7

/* The largest RoCE payload that fits in a frame of the standard size. */
#define STANDARD_FRAME_PAYLOAD 1440

static bool has_stopped(const struct ledger *ledger, int64_t last_ns, int64_t interval_ns)
{
    return elapsed(last_ns, ledger->engine->now_ns) > STOPPED_FACTOR * interval_ns;
}

static bool is_stuck(const struct half *half, const struct episode *episode)
{
    const struct setup *setup = setup_of(half);
    bool sent_more = half->tracker.next > episode->sent_until;

    if (episode->recovered_ns)
        return !sent_more && episode->answered_timeouts >= UNCERTAIN_TIMEOUTS;
    if (half_is_blind(half))
        return !sent_more && episode->timeouts >= UNCERTAIN_TIMEOUTS;
    return episode->timeouts >= (setup && setup->view.retry_count == 1 ? 1 : UNANSWERED_TIMEOUTS);
}

/* Only full-sized packets fail: none has ever got through, and smaller ones have. */
static bool only_large_packets_fail(const struct half *half, const struct episode *episode)
{
    const struct suspect *suspect = &episode->suspect;
    const struct tracker *tracker = &half->tracker;

    if (!tracker->answered)
        return false;
    if (suspect->copy == ROCE_COPY_MISSING || suspect->copy == ROCE_COPY_REPLY_MISSING) {
        /* The short tail of the message keeps arriving, and the packets before it never do. */
        return episode->lost && (!half->mtu || half->mtu_unseen);
    }
    return suspect->payload > tracker->largest_delivered &&
           suspect->payload > STANDARD_FRAME_PAYLOAD &&
           tracker->largest_delivered <= STANDARD_FRAME_PAYLOAD;
}

static enum roce_finding_kind cause_of_death(const struct half *half, const struct episode *episode)
{
    if (episode->recovered_ns)
        return ROCE_FINDING_ACKS_LOST;
    if (only_large_packets_fail(half, episode))
        return ROCE_FINDING_MTU_BLACK_HOLE;
    /* A requester goes back to its first unanswered PSN, so what lies before that was answered. */
    return half->tracker.answered || episode->suspect.psn > half->tracker.first
               ? ROCE_FINDING_PATH_LOST
               : ROCE_FINDING_NEVER_ANSWERED;
}

bool judge_retries(struct ledger *ledger, const struct half *half, const struct episode *episode)
{
    struct claim claim;

    if (episode->rnr.waiting || !is_stuck(half, episode))
        return false;

    enum roce_finding_kind kind = cause_of_death(half, episode);
    /* It waits out one more timeout after its last resend, which the capture need not cover. */
    bool stopped = has_stopped(ledger, episode->round_ns, episode->last_wait_ns * 3 / 4);

    claim_episode(&claim, kind, half, episode);
    claim.occurrence.facts.retry = (struct roce_retry_facts){
        .psn = psn_on_wire(episode->suspect.psn),
        .timeouts = episode->timeouts,
        .timeout_ns = episode->silence_ns / episode->timeouts,
        .answered_psns = (uint64_t)ROCE_MAX(episode->suspect.psn - half->tracker.first, 0),
        .largest_delivered = half->tracker.largest_delivered,
        .payload = episode->suspect.missing ? 0 : episode->suspect.payload,
        .ending = episode->timeouts > MOST_RETRIES ? ROCE_RETRY_UNLIMITED
                  : stopped                        ? ROCE_RETRY_GAVE_UP
                                                   : ROCE_RETRY_STILL_TRYING,
        .responder_seen = half_return_path(half)->seen,
    };
    ledger_raise(ledger, &claim);
    return true;
}

static bool rnr_retries_ran_out(const struct ledger *ledger, const struct half *half,
                                const struct episode *episode)
{
    const struct rnr_waits *rnr = &episode->rnr;
    int allowed = setup_rnr_retry_count(half);
    int64_t usual_wait = rnr->naks > 1 ? rnr->taken_ns / (rnr->naks - 1) : rnr->timer_ns + TICK_NS;

    if (!rnr->waiting || episode->recovered_ns || allowed == UNLIMITED_RNR_RETRIES ||
        rnr->naks > UNLIMITED_RNR_RETRIES ||
        rnr->naks <= half_troubles(half)->recovery.most_rnr_naks)
        return false;
    if (allowed != ROCE_UNKNOWN)
        return rnr->naks > (unsigned)allowed;
    return has_stopped(ledger, rnr->time_ns, ROCE_MAX(usual_wait, rnr->timer_ns));
}

bool judge_rnr_retries(struct ledger *ledger, const struct half *half,
                       const struct episode *episode)
{
    const struct rnr_waits *rnr = &episode->rnr;
    struct claim claim;

    if (!rnr_retries_ran_out(ledger, half, episode))
        return false;
    claim_episode(&claim, ROCE_FINDING_RNR_EXHAUSTED, half, episode);
    claim.occurrence.cost.packets = rnr->naks;
    claim.occurrence.facts.rnr =
        (struct roce_rnr_facts){psn_on_wire(episode->suspect.psn), rnr->timer_ns, rnr->taken_ns};
    ledger_raise(ledger, &claim);
    return true;
}

bool half_has_died(const struct ledger *ledger, const struct half *half)
{
    return ledger_connection_mark(ledger, half).severity == ROCE_SEVERITY_ERROR;
}

/* The message that the PSN is in. Only its first packet has the RETH. */
static void describe_request(struct roce_nak_facts *facts, const struct half *requester)
{
    const struct window *window = &requester->tracker.window;
    int64_t psn = psn_unwrap(requester->tracker.next, facts->psn);
    const struct sent *sent = window_find(window, psn);
    const struct sent *first = sent;

    if (!sent)
        return;
    while (first && !(traits_of(first->opcode) & ROCE_OP_FIRST))
        first = window_recall(window, first->psn - 1);
    facts->opcode = sent->opcode;
    if (!first) {
        facts->known = ROCE_REQUEST_OPCODE;
    } else if (!(first->flags & SENT_UNSIZED) &&
               (traits_of(first->opcode) & (ROCE_OP_RETH | ROCE_OP_NEEDS_REPLY))) {
        facts->known = ROCE_REQUEST_TARGET;
        facts->rkey = first->rkey;
        facts->address = first->address;
        facts->length =
            traits_of(first->opcode) & ROCE_OP_RETH ? first->dma_length : sent_bytes(first);
    } else {
        facts->known = ROCE_REQUEST_LENGTH;
        facts->length = (uint64_t)(psn - first->psn) * requester->mtu + sent->payload;
    }
}

void judge_fatal_nak(struct ledger *ledger, const struct half *requester,
                     const struct half *responder, const struct response *nak)
{
    static const enum roce_finding_kind kinds[] = {
        [ROCE_NAK_INVALID_REQUEST] = ROCE_FINDING_INVALID_REQUEST,
        [ROCE_NAK_REMOTE_ACCESS] = ROCE_FINDING_REMOTE_ACCESS,
        [ROCE_NAK_REMOTE_OPERATION] = ROCE_FINDING_REMOTE_OPERATION,
        [ROCE_NAK_INVALID_RD_REQUEST] = ROCE_FINDING_INVALID_REQUEST,
    };
    unsigned code = roce_syndrome_code(nak->syndrome);
    const struct sent *refused =
        requester
            ? window_find(&requester->tracker.window, psn_unwrap(requester->tracker.next, nak->psn))
            : NULL;
    struct claim claim;

    claim_init(&claim, kinds[code], requester ? requester : responder, nak->time_ns);
    claim_set_hosts(&claim, &responder->key.destination, &responder->key.source);
    claim_add_frame(&claim, refused ? refused->frame : 0);
    claim_add_frame(&claim, nak->frame);
    claim.occurrence.facts.nak = (struct roce_nak_facts){.psn = nak->psn, .code = (uint8_t)code};
    if (requester)
        describe_request(&claim.occurrence.facts.nak, requester);
    ledger_raise(ledger, &claim);
}

static void claim_attempt(struct claim *claim, enum roce_finding_kind kind, const struct step *step,
                          const struct attempt *attempt)
{
    const struct half *half = attempt ? half_of_flow(&step->engine->halves, attempt->flow) : NULL;

    claim_init(claim, kind, kind == ROCE_FINDING_CM_RETRY ? half : NULL, step->now_ns);
    claim_add_frame(claim, step->frame);
    claim_set_hosts(claim, attempt ? &attempt->client : &step->packet->destination,
                    attempt ? &attempt->server : &step->packet->source);
    claim->occurrence.facts.setup.port = attempt ? attempt->setup.view.port : ROCE_UNKNOWN;
    if (attempt) {
        claim_add_frame(claim, attempt->setup.view.request_frame);
        claim_add_frame(claim, attempt->reply_frame);
    }
}

void judge_cm_retry(const struct step *step, const struct attempt *attempt,
                    const struct roce_cm *cm)
{
    struct claim claim;

    claim_attempt(&claim, ROCE_FINDING_CM_RETRY, step, attempt);
    claim.occurrence.cost.time_ns = elapsed(attempt->time_ns, step->now_ns);
    claim.occurrence.facts.setup.message = (uint16_t)cm->type;
    claim.occurrence.facts.setup.replied = attempt->replied;
    ledger_raise(&step->engine->ledger, &claim);
}

void judge_cm_reject(const struct step *step, const struct attempt *attempt,
                     const struct roce_cm *cm)
{
    struct claim claim;

    claim_attempt(&claim, ROCE_FINDING_CM_REJECTED, step, attempt);
    claim.occurrence.facts.setup.message = (uint16_t)cm->type;
    claim.occurrence.facts.setup.rejecter = step->packet->source;
    claim.occurrence.facts.setup.reason = cm->reason;
    ledger_raise(&step->engine->ledger, &claim);
}
