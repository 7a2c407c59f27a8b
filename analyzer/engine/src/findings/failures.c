/* Why a connection died, or never came up. */
#include <inttypes.h>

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
    if (suspect->copy == COPY_MISSING || suspect->copy == COPY_REPLY_MISSING) {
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

static struct roce_phrase symptom_text(const struct half *half, const struct episode *episode,
                                       enum roce_finding_kind kind)
{
    const struct tracker *tracker = &half->tracker;
    unsigned psn = psn_on_wire(episode->suspect.psn);

    if (kind == ROCE_FINDING_ACKS_LOST)
        return roce_phrase(
            "the answers to PSN %u pass the capture point, but the requester does not "
            "get them",
            psn);
    if (kind == ROCE_FINDING_NEVER_ANSWERED)
        return roce_phrase("no request was ever answered, from PSN %u on%s", psn,
                           half_return_path(half)->seen
                               ? ""
                               : " (nor is any other RDMA packet from that host in the capture)");
    if (kind == ROCE_FINDING_PATH_LOST)
        return roce_phrase(
            "it worked for %s, then nothing from PSN %u on was answered",
            roce_plural((uint64_t)ROCE_MAX(episode->suspect.psn - tracker->first, 0), "PSN").text,
            psn);
    if (!episode->suspect.payload || episode->suspect.missing)
        return roce_phrase(
            "packets of up to %u bytes get through, but the full-sized ones from PSN %u "
            "on never reach the capture point",
            tracker->largest_delivered, psn);
    return roce_phrase("packets of up to %u bytes get through, but PSN %u with %u bytes never does",
                       tracker->largest_delivered, psn, episode->suspect.payload);
}

static struct roce_phrase ending_text(enum roce_finding_kind kind, bool stopped)
{
    const struct roce_finding_type *type = &roce_finding_types[kind];

    return roce_phrase("%s status %d, %s",
                       stopped ? "then gave up, which the application sees as"
                               : "and was last seen still trying; giving up shows as",
                       type->status, type->status_name);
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
    LEDGER_RAISE(ledger, &claim, "%s; the requester resent after %s of about %s, %s.",
                 symptom_text(half, episode, kind).text,
                 roce_plural(episode->timeouts, "timeout").text,
                 roce_duration_text(episode->silence_ns / episode->timeouts).text,
                 episode->timeouts > MOST_RETRIES
                     ? "and so has no retry limit: the application hangs instead of seeing status "
                       "12, IBV_WC_RETRY_EXC_ERR"
                     : ending_text(kind, stopped).text);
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
    LEDGER_RAISE(ledger, &claim,
                 "the receiver never had a buffer for PSN %u and sent %s asking for %s each; the "
                 "sender waited %s in all, %s.",
                 psn_on_wire(episode->suspect.psn), roce_plural(rnr->naks, "RNR NAK").text,
                 roce_duration_text(rnr->timer_ns).text, roce_duration_text(rnr->taken_ns).text,
                 ending_text(ROCE_FINDING_RNR_EXHAUSTED, true).text);
    return true;
}

bool half_has_died(const struct ledger *ledger, const struct half *half)
{
    return ledger_connection_mark(ledger, half).severity == ROCE_SEVERITY_ERROR;
}

/* The message that `psn` is in. Only its first packet has the RETH. */
static struct roce_phrase request_text(const struct half *requester, uint32_t wire_psn)
{
    const struct window *window = requester ? &requester->tracker.window : NULL;
    int64_t psn = window ? psn_unwrap(requester->tracker.next, wire_psn) : 0;
    const struct sent *sent = window ? window_find(window, psn) : NULL;
    const struct sent *first = sent;

    if (!sent)
        return roce_phrase("the request with PSN %u, which is not in the capture,", wire_psn);
    while (first && !(traits_of(first->opcode) & ROCE_OP_FIRST))
        first = window_recall(window, first->psn - 1);

    const char *name = roce_opcode_name(sent->opcode);

    if (first && !(first->flags & SENT_UNSIZED) &&
        (traits_of(first->opcode) & (ROCE_OP_RETH | ROCE_OP_NEEDS_REPLY)))
        return roce_phrase("%s at PSN %u (rkey 0x%x, address 0x%" PRIx64 ", length %" PRIu64 ")",
                           name, wire_psn, first->rkey, first->address,
                           traits_of(first->opcode) & ROCE_OP_RETH ? first->dma_length
                                                                   : sent_bytes(first));
    if (first)
        return roce_phrase("%s at PSN %u, which takes its message to %" PRId64 " bytes,", name,
                           wire_psn, (psn - first->psn) * requester->mtu + sent->payload);
    return roce_phrase("%s at PSN %u", name, wire_psn);
}

void judge_fatal_nak(struct ledger *ledger, const struct half *requester,
                     const struct half *responder, const struct response *nak)
{
    static const struct {
        enum roce_finding_kind kind;
        const char *name;
    } codes[] = {
        [ROCE_NAK_INVALID_REQUEST] = {ROCE_FINDING_INVALID_REQUEST, "an invalid request"},
        [ROCE_NAK_REMOTE_ACCESS] = {ROCE_FINDING_REMOTE_ACCESS, "a remote access error"},
        [ROCE_NAK_REMOTE_OPERATION] = {ROCE_FINDING_REMOTE_OPERATION, "a remote operational error"},
        [ROCE_NAK_INVALID_RD_REQUEST] = {ROCE_FINDING_INVALID_REQUEST, "an invalid RD request"},
    };
    unsigned code = roce_syndrome_code(nak->syndrome);
    const struct roce_finding_type *type = &roce_finding_types[codes[code].kind];
    const struct sent *refused =
        requester
            ? window_find(&requester->tracker.window, psn_unwrap(requester->tracker.next, nak->psn))
            : NULL;
    struct claim claim;

    claim_init(&claim, codes[code].kind, requester ? requester : responder, nak->time_ns);
    claim_set_hosts(&claim, &responder->key.destination, &responder->key.source);
    claim_add_frame(&claim, refused ? refused->frame : 0);
    claim_add_frame(&claim, nak->frame);
    LEDGER_RAISE(
        ledger, &claim, "%s was refused as %s, which ends the connection with status %d, %s.",
        request_text(requester, nak->psn).text, codes[code].name, type->status, type->status_name);
}

static struct roce_phrase service_text(const struct attempt *attempt)
{
    if (attempt && attempt->setup.view.port != ROCE_UNKNOWN)
        return roce_phrase(" to port %d", attempt->setup.view.port);
    return roce_phrase("%s", "");
}

static void claim_attempt(struct claim *claim, enum roce_finding_kind kind, const struct step *step,
                          const struct attempt *attempt)
{
    const struct half *half = attempt ? half_of_flow(&step->engine->halves, attempt->flow) : NULL;

    claim_init(claim, kind, kind == ROCE_FINDING_CM_RETRY ? half : NULL, step->now_ns);
    claim_add_frame(claim, step->frame);
    claim_set_hosts(claim, attempt ? &attempt->client : &step->packet->destination,
                    attempt ? &attempt->server : &step->packet->source);
    if (attempt) {
        claim_add_frame(claim, attempt->setup.view.request_frame);
        claim_add_frame(claim, attempt->reply_frame);
    }
}

void judge_cm_retry(const struct step *step, const struct attempt *attempt,
                    const struct roce_cm *cm)
{
    const char *reason = "no reply had passed here";
    struct claim claim;

    if (cm->type == ROCE_CM_REP)
        reason = "the first, or the RTU that confirms it, was lost";
    else if (attempt->replied)
        reason = "the reply had passed here, so it was lost further on";
    claim_attempt(&claim, ROCE_FINDING_CM_RETRY, step, attempt);
    claim.occurrence.cost.time_ns = elapsed(attempt->time_ns, step->now_ns);
    LEDGER_RAISE(&step->engine->ledger, &claim,
                 "the CM %s of a connection%s was repeated after %s; %s.",
                 roce_cm_type_name(cm->type), service_text(attempt).text,
                 roce_duration_text(claim.occurrence.cost.time_ns).text, reason);
}

void judge_cm_reject(const struct step *step, const struct attempt *attempt,
                     const struct roce_cm *cm)
{
    struct claim claim;

    claim_attempt(&claim, ROCE_FINDING_CM_REJECTED, step, attempt);
    LEDGER_RAISE(
        &step->engine->ledger, &claim, "a connection%s was rejected by %s with reason %u, %s.",
        service_text(attempt).text, roce_address_text(&step->packet->source).text, cm->reason,
        cm->type == ROCE_CM_REJ ? roce_cm_reject_text(cm->reason)
                                : roce_cm_sidr_status_text(cm->reason));
}
