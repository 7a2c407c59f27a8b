/* The rules for responses. Whatever the responder has received has passed the capture point. */
#include "audit.h"
#include "core/mtu.h"
#include "core/occurrence.h"

enum answer {
    ANSWER_ACK,
    ANSWER_REPLY,
    ANSWER_SEQUENCE_NAK,
    ANSWER_RNR_NAK,
    ANSWER_FATAL_NAK,
};

static enum answer answer_of(const struct exhibit *response)
{
    unsigned kind = roce_syndrome_kind(response->syndrome);

    if (traits_of(response->opcode) & ROCE_OP_REPLY)
        return ANSWER_REPLY;
    if (kind != ROCE_SYNDROME_NAK)
        return kind == ROCE_SYNDROME_RNR ? ANSWER_RNR_NAK : ANSWER_ACK;
    return roce_syndrome_code(response->syndrome) ? ANSWER_FATAL_NAK : ANSWER_SEQUENCE_NAK;
}

static void pass_entry(struct ledger *ledger, const struct entry *entry)
{
    const struct exhibit *request = &entry->request;
    unsigned traits = traits_of(request->opcode);
    /* Under adaptive routing each packet of a WRITE may be an Only, and the MSN count them once. */
    bool is_slice = is_plain_write_only(request->opcode) && is_mtu(request->payload);

    if (!(traits & ROCE_OP_REQUEST))
        ledger->msn_most++;
    if (!(traits & ROCE_OP_LAST))
        return;
    ledger->open -= ledger->open > 0;
    ledger->completed_since++;
    ledger->msn_least += !is_slice;
    ledger->msn_most++;
}

static void pass_gap(const struct inquiry *inquiry, const struct exhibit *response, int64_t until)
{
    struct ledger *ledger = inquiry->ledger;
    const struct entry *next = ledger_after(ledger, ledger->acked);
    int64_t end = next ? ROCE_MIN(next->psn, until) : until;

    if (ledger->acked >= ledger->kept_from)
        blame_responder(inquiry, response,
                        (struct breach){ROCE_BREACH_OVER_GAP, psn_on_wire(ledger->acked),
                                        (uint64_t)(end - ledger->acked), NULL});
    ledger->msn_most += end - ledger->acked;
    ledger->acked = end;
}

/* Takes all PSNs before `until` for executed. */
static void acknowledge(const struct inquiry *inquiry, const struct exhibit *response,
                        int64_t until)
{
    struct ledger *ledger = inquiry->ledger;
    unsigned mtu = inquiry->requester->mtu;

    while (ledger->acked < until) {
        const struct entry *entry = ledger_find(ledger, ledger->acked, mtu);

        if (!entry) {
            pass_gap(inquiry, response, until);
            continue;
        }
        if (ledger->acked == entry->psn &&
            ((entry->request.flags & EXHIBIT_FLAWED) || (entry->is_refused && !entry->is_resent)))
            blame_responder(inquiry, response,
                            (struct breach){entry->request.flags & EXHIBIT_FLAWED
                                                ? ROCE_BREACH_FLAW_ACCEPTED
                                                : ROCE_BREACH_REFUSED_ACCEPTED,
                                            .other = &entry->request});
        int64_t end = entry_end(ledger, entry, mtu);
        ledger->acked = ROCE_MIN(end, until);
        if (end <= until)
            pass_entry(ledger, entry);
    }
    ledger->retries = ledger->rnr_retries = 0;
    if (until > ledger->sequence.psn)
        ledger->sequence.nak.frame = 0;
    if (until > ledger->rnr.psn)
        ledger->rnr.nak.frame = 0;
}

static void raise_msn(const struct inquiry *inquiry, const struct exhibit *response)
{
    const struct ledger *ledger = inquiry->ledger;
    struct roce_occurrence occurrence;

    occurrence_init(&occurrence, ROCE_FINDING_MSN, inquiry->requester->peer, response->time_ns);
    occurrence_add_frame(&occurrence, response->frame);
    occurrence.facts.msn = (struct roce_msn_facts){response->psn, response->msn, ledger->last_msn,
                                                   ledger->completed_since};
    if (response->frame == inquiry->step->frame)
        inquiry->step->flags |= ROCE_VERDICT_VIOLATION;
    step_raise(inquiry->step, inquiry->requester->peer, &occurrence);
}

/*
 * The MSN may count any message that has passed. It must count those that are acknowledged, unless
 * the response is a late or repeated one, or the READ that it answers is still being sent.
 */
static void check_msn(const struct inquiry *inquiry, const struct exhibit *response, bool is_news)
{
    struct ledger *ledger = inquiry->ledger;
    int64_t lag = is_read(response->opcode);
    int64_t msn = ledger->has_msn ? psn_unwrap(ledger->msn_most, response->msn) : response->msn;

    if (!ledger->has_msn && !is_news)
        return;
    if (!ledger->has_msn) {
        ledger->has_msn = true;
        ledger->is_from_start = msn <= ledger->msn_most + ledger->open && msn;
        ledger->msn_most = ROCE_MAX(ledger->msn_most, msn + lag);
    }
    if (msn > ledger->msn_most + ledger->open || (is_news && msn < ledger->msn_least - lag)) {
        if (!(response->flags & EXHIBIT_CHARGED))
            raise_msn(inquiry, response);
        ledger->msn_least = ROCE_MIN(ledger->msn_least, msn);
        ledger->msn_most = ROCE_MAX(ledger->msn_most, msn);
    } else if (is_news) {
        ledger->msn_least = ROCE_MAX(ledger->msn_least, msn - ledger->open);
        ledger->msn_most = ROCE_MIN(ledger->msn_most, msn + lag);
    } else {
        return;
    }
    ledger->last_msn = response->msn;
    ledger->completed_since = 0;
}

static void raise_mismatch(const struct inquiry *inquiry, const struct entry *entry,
                           const struct exhibit *response, enum roce_breach what, uint64_t seen,
                           uint64_t due)
{
    if (!(response->flags & EXHIBIT_CHARGED) && !(entry->request.flags & EXHIBIT_FLAWED))
        blame_responder(inquiry, response, (struct breach){what, seen, due, &entry->request});
}

/* A resumed READ may be answered from First, or from where the answer broke off. */
static void check_read_response(const struct inquiry *inquiry, struct entry *entry,
                                const struct exhibit *response, uint32_t index)
{
    unsigned traits = traits_of(response->opcode);
    uint32_t length = is_read(entry->request.opcode) ? entry->request.length : 0;
    unsigned mtu = inquiry->requester->mtu;
    bool may_restart = inquiry->ledger->has_resends || entry->psn == inquiry->ledger->first;

    if (!mtu && (traits & ROCE_OP_LAST))
        entry->span = index + 1;
    if (!mtu && index)
        return;
    mtu = mtu ? mtu : MTU_MAX;

    uint32_t count = packets_for(length, mtu);
    bool is_last = index + 1 == count;
    uint32_t due = is_last ? length - index * mtu : mtu;
    bool first_fits = (index == 0) == ((traits & ROCE_OP_FIRST) != 0) ||
                      (index ? entry->is_resent : may_restart && !inquiry->ledger->is_from_start);
    if (!first_fits || is_last != ((traits & ROCE_OP_LAST) != 0))
        raise_mismatch(inquiry, entry, response, ROCE_BREACH_RESPONSE_PLACE, index + 1, count);
    else if (response->payload != due)
        raise_mismatch(inquiry, entry, response, ROCE_BREACH_RESPONSE_SIZE, response->payload, due);
}

static void check_result(const struct inquiry *inquiry, struct entry *entry,
                         const struct exhibit *response)
{
    if (!entry->result_digested) {
        entry->result = response->digest;
        entry->result_digested = (uint8_t)response->digested;
    } else if (entry->result_digested == response->digested && entry->result != response->digest) {
        raise_mismatch(inquiry, entry, response, ROCE_BREACH_OTHER_RESULT, 0, 0);
    }
}

/* FLUSH and ATOMIC WRITE, which have a RETH, are answered as a READ of no bytes. */
static void on_reply(const struct inquiry *inquiry, struct entry *entry,
                     const struct exhibit *response, int64_t psn)
{
    unsigned wanted = traits_of(entry->request.opcode);

    entry->replies++;
    if (!(wanted & ROCE_OP_REQUEST))
        return;
    if (!(wanted & ROCE_OP_NEEDS_REPLY) || is_read(response->opcode) != !!(wanted & ROCE_OP_RETH))
        raise_mismatch(inquiry, entry, response, ROCE_BREACH_RESPONSE_KIND, 0, 0);
    else if (is_read(response->opcode))
        check_read_response(inquiry, entry, response, (uint32_t)(psn - entry->psn));
    else
        check_result(inquiry, entry, response);
}

/* A duplicate request is acknowledged with its own PSN, or with the newest that was executed. */
static void on_ack(const struct inquiry *inquiry, struct entry *entry,
                   const struct exhibit *response, int64_t psn)
{
    const struct ledger *ledger = inquiry->ledger;

    if (ledger->has_resends)
        return;
    if ((traits_of(entry->request.opcode) & ROCE_OP_NEEDS_REPLY) && !entry->replies) {
        raise_mismatch(inquiry, entry, response, ROCE_BREACH_RESPONSE_KIND, 0, 0);
        entry->replies = UINT32_MAX / 2; /* so that its lack of a reply is raised only once */
    } else if (entry->is_named && psn + 1 < ledger->acked) {
        blame_responder(
            inquiry, response,
            (struct breach){ROCE_BREACH_ACK_REGRESSES, .due = psn_on_wire(ledger->acked - 1)});
    }
    entry->is_named = true;
}

static void on_sequence_nak(const struct inquiry *inquiry, const struct exhibit *nak, int64_t psn)
{
    struct ledger *ledger = inquiry->ledger;

    if (!ledger_after(ledger, psn))
        blame_responder(inquiry, nak, (struct breach){.what = ROCE_BREACH_NAK_WITHOUT_GAP});
    else if (ledger->last_nak.frame && ledger->last_nak.psn == nak->psn)
        blame_responder(inquiry, nak,
                        (struct breach){ROCE_BREACH_NAK_REPEATED, .other = &ledger->last_nak});
    ledger->last_nak = *nak;
    if (ledger->rnr.nak.frame && psn == ledger->rnr.psn)
        ledger->rnr_may_be_lost = true; /* Soft-RoCE sends this for the packets behind */
    else if (ledger_after(ledger, psn) &&
             (!ledger->sequence.nak.frame || psn != ledger->sequence.psn))
        ledger->sequence = (struct demand){.nak = *nak, .psn = psn};
}

static void on_rnr_nak(const struct inquiry *inquiry, struct entry *entry,
                       const struct exhibit *nak, int64_t psn)
{
    struct ledger *ledger = inquiry->ledger;
    uint8_t opcode = entry->request.opcode;

    if (verb_of(opcode) == ROCE_VERB_SEND && !(traits_of(opcode) & ROCE_OP_FIRST))
        blame_responder(inquiry, nak,
                        (struct breach){ROCE_BREACH_RNR_INSIDE_SEND, .other = &entry->request});
    entry->is_refused = true;
    ledger->rnr = (struct demand){.nak = *nak, .psn = psn};
    if (!ledger->first_rnr.frame)
        ledger->first_rnr = *nak;
    ledger->rnr_may_be_lost = ledger->sequence.nak.frame;
    ledger->last_nak.frame = ledger->sequence.nak.frame = 0;
}

/* `entry` is NULL if the request at `psn` has not passed. */
static void on_nak(const struct inquiry *inquiry, struct entry *entry, const struct exhibit *nak,
                   int64_t psn)
{
    struct ledger *ledger = inquiry->ledger;
    enum answer answer = answer_of(nak);
    /* A READ may fail after its first responses, or when it is asked for again. */
    bool is_stale = psn < ledger->acked &&
                    !(entry && is_read(entry->request.opcode) && answer != ANSWER_SEQUENCE_NAK);

    /* One that an ACK has overtaken does not count the message yet. */
    bool is_late = !entry || !(traits_of(entry->request.opcode) & ROCE_OP_LAST) ||
                   psn_distance(ledger->last_msn, nak->msn) < 0;

    if (is_stale && !is_late && !ledger->has_resends)
        blame_responder(inquiry, nak,
                        (struct breach){ROCE_BREACH_NAK_OF_ACKNOWLEDGED,
                                        .due = psn_on_wire(ledger->acked - 1)});
    if (answer == ANSWER_FATAL_NAK)
        ledger->fatal = (struct demand){.nak = *nak, .psn = psn};
    else if (is_stale)
        return;
    else if (answer == ANSWER_SEQUENCE_NAK)
        on_sequence_nak(inquiry, nak, psn);
    else if (entry)
        on_rnr_nak(inquiry, entry, nak, psn);
}

/* An MSN beyond the messages seen shows that the capture began in the midst of the connection. */
static void on_early_psn(const struct inquiry *inquiry, const struct exhibit *response, int64_t psn)
{
    struct ledger *ledger = inquiry->ledger;
    enum answer answer = answer_of(response);
    bool grants_credits = answer == ANSWER_ACK && psn + 1 == ledger->first && !response->msn;
    bool counts_from_here =
        !ledger->has_msn && answer == ANSWER_ACK && response->msn && response->msn <= ledger->open;

    if ((ledger->is_from_start || counts_from_here) && !grants_credits) {
        blame_responder(
            inquiry, response,
            (struct breach){ROCE_BREACH_BEFORE_SENT, .due = psn_on_wire(ledger->first)});
    } else if (answer == ANSWER_SEQUENCE_NAK && ledger->acked == ledger->first &&
               ledger->kept_from == ledger->first) {
        ledger_start(ledger, psn);
        on_sequence_nak(inquiry, response, psn);
    }
}

/* Responses to earlier requests may still be on their way, and the NAK may come again. */
static void on_response_after_failure(const struct inquiry *inquiry, const struct exhibit *response,
                                      int64_t psn)
{
    const struct demand *fatal = &inquiry->ledger->fatal;

    if (psn > fatal->psn || (psn == fatal->psn && response->syndrome != fatal->nak.syndrome))
        blame_responder(inquiry, response,
                        (struct breach){ROCE_BREACH_AFTER_NAK_SENT, .other = &fatal->nak});
}

static void on_sent_psn(const struct inquiry *inquiry, const struct exhibit *response, int64_t psn)
{
    struct ledger *ledger = inquiry->ledger;
    struct entry *entry = ledger_find(ledger, psn, inquiry->requester->mtu);
    enum answer answer = answer_of(response);
    int64_t until = psn + (answer == ANSWER_ACK || answer == ANSWER_REPLY);
    bool is_news = until > ledger->acked;

    if (entry && psn >= ledger->acked)
        ledger->longest_latency_ns = ROCE_MAX(ledger->longest_latency_ns,
                                              elapsed(entry->request.time_ns, response->time_ns));
    if (answer != ANSWER_ACK && answer != ANSWER_REPLY)
        on_nak(inquiry, entry, response, psn);
    else if (entry)
        (answer == ANSWER_ACK ? on_ack : on_reply)(inquiry, entry, response, psn);
    if (is_news)
        acknowledge(inquiry, response, until);
    if ((traits_of(response->opcode) & ROCE_OP_AETH) && answer != ANSWER_FATAL_NAK)
        check_msn(inquiry, response, is_news);
}

void follow_response(const struct inquiry *inquiry, const struct exhibit *response)
{
    struct ledger *ledger = inquiry->ledger;
    unsigned mtu = inquiry->requester->mtu;

    /* A NAK that the requester must drop binds it to nothing. */
    if (!ledger->has_start || (response->flags & EXHIBIT_DAMAGED) ||
        ((response->flags & EXHIBIT_FLAWED) && answer_of(response) > ANSWER_REPLY))
        return;
    int64_t psn = ledger_unwrap(ledger, response->psn);
    int64_t front = ledger_front(ledger, mtu);
    enum answer answer = answer_of(response);
    bool refuses_request = answer == ANSWER_RNR_NAK || answer == ANSWER_FATAL_NAK;

    ledger->response_ns = response->time_ns;
    if (ledger->fatal.nak.frame)
        on_response_after_failure(inquiry, response, psn);
    else if (psn < ledger->first)
        on_early_psn(inquiry, response, psn);
    else if (psn - (answer == ANSWER_SEQUENCE_NAK) >= front ||
             (refuses_request && psn >= ledger->kept_from && !ledger_find(ledger, psn, mtu)))
        blame_responder(inquiry, response,
                        (struct breach){ROCE_BREACH_BEYOND_SENT, .due = psn_on_wire(front)});
    else
        on_sent_psn(inquiry, response, psn);
}
