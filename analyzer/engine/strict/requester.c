/* The rules for requests. A packet may be lost or late on either side of the capture point. */
#include "audit.h"
#include "core/mtu.h"

#define UNLIMITED_RETRIES 7 /* for RNR by the standard; otherwise by Soft-RoCE and ConnectX */

static void raise_difference(const struct inquiry *inquiry, const struct entry *entry,
                             const struct exhibit *again, enum roce_breach what, uint64_t seen,
                             uint64_t due)
{
    blame_requester(inquiry, again, (struct breach){what, seen, due, &entry->request});
}

static void compare_resend(const struct inquiry *inquiry, const struct entry *entry,
                           const struct exhibit *again)
{
    const struct exhibit *first = &entry->request;
    const struct breach differences[] = {
        {ROCE_BREACH_OTHER_OPCODE, again->opcode, first->opcode, first},
        {ROCE_BREACH_OTHER_ADDRESS, again->address, first->address, first},
        {ROCE_BREACH_OTHER_KEY, again->rkey, first->rkey, first},
        {ROCE_BREACH_OTHER_LENGTH, again->length, first->length, first},
        {ROCE_BREACH_OTHER_SIZE, again->payload, first->payload, first},
        {ROCE_BREACH_OTHER_DATA,
         again->digested == first->digested && again->digest != first->digest, false, first},
    };

    for (size_t i = 0; i < ROCE_COUNT(differences); i++) {
        if (differences[i].seen != differences[i].due) {
            blame_requester(inquiry, again, differences[i]);
            return;
        }
    }
}

/* After `skipped` responses, a READ asks for all the rest. */
static void compare_resumed_read(const struct inquiry *inquiry, const struct entry *entry,
                                 const struct exhibit *again, uint64_t skipped)
{
    const struct exhibit *first = &entry->request;
    uint64_t bytes = skipped * inquiry->requester->mtu;

    if (again->opcode != first->opcode) {
        if (!(again->flags & EXHIBIT_CHARGED))
            raise_difference(inquiry, entry, again, ROCE_BREACH_OTHER_OPCODE, 0, 0);
    } else if (again->rkey != first->rkey) {
        raise_difference(inquiry, entry, again, ROCE_BREACH_OTHER_KEY, again->rkey, first->rkey);
    } else if (bytes && again->address != first->address + bytes) {
        raise_difference(inquiry, entry, again, ROCE_BREACH_RESUMED_ADDRESS, again->address,
                         first->address + bytes);
    } else if (bytes && again->length != first->length - bytes) {
        raise_difference(inquiry, entry, again, ROCE_BREACH_RESUMED_LENGTH, again->length,
                         first->length - bytes);
    }
}

static void on_resend(const struct inquiry *inquiry, struct entry *entry,
                      const struct exhibit *again, int64_t psn)
{
    inquiry->ledger->has_resends = entry->is_resent = true;
    if (again->flags & EXHIBIT_DAMAGED)
        return;
    if (entry->request.flags & EXHIBIT_FLAWED) {
        if (psn == entry->psn && !(again->flags & EXHIBIT_FLAWED))
            entry->request = *again;
    } else if (psn == entry->psn) {
        compare_resend(inquiry, entry, again);
    } else {
        compare_resumed_read(inquiry, entry, again, (uint64_t)(psn - entry->psn));
    }
}

/* Until the MTU is known, what follows a READ closely enough may be the next request. */
static struct entry *find_original(const struct inquiry *inquiry, const struct exhibit *request,
                                   int64_t psn)
{
    unsigned mtu = inquiry->requester->mtu;
    struct entry *entry = ledger_find(inquiry->ledger, psn, mtu);

    if (!entry || mtu || psn < entry_end(inquiry->ledger, entry, MTU_MAX))
        return entry;
    const struct exhibit *read = &entry->request;
    bool resumes = request->opcode == read->opcode && request->length < read->length &&
                   request->address + request->length == read->address + read->length;
    return resumes ? entry : NULL;
}

/* Finished requests are kept for a while, since their ACKs may yet be lost. */
static bool make_room(const struct inquiry *inquiry)
{
    struct ledger *ledger = inquiry->ledger;
    uint32_t older = ledger->count / 2;

    if (ledger->count < ledger->capacity)
        return true;
    bool is_stale = older >= LEDGER_ENTRIES_KEPT && (!half_is_reliable(inquiry->requester) ||
                                                     ledger->entries[older].psn <= ledger->acked);
    if (!is_stale && ledger_grow(inquiry->step->shard, ledger))
        return true;
    if (!older)
        return false;
    for (const struct entry *entry = ledger->entries; entry < ledger->entries + older; entry++) {
        check_settled(inquiry, entry);
        if (entry->psn >= ledger->acked && inquiry->requester->peer &&
            half_is_reliable(inquiry->requester)) {
            inquiry->step->shard->over_limit[ROCE_LIMIT_STRICT]++;
            ledger->open -= ledger->open && (traits_of(entry->request.opcode) & ROCE_OP_LAST);
        }
    }
    ledger_forget(ledger, older);
    return true;
}

static void enter(const struct inquiry *inquiry, const struct exhibit *request, int64_t psn)
{
    struct ledger *ledger = inquiry->ledger;
    unsigned traits = traits_of(request->opcode);

    if (!make_room(inquiry) || psn < ledger->kept_from)
        return;
    ledger->has_resends |= ledger_after(ledger, psn) != NULL;
    if (psn >= ledger->acked) {
        ledger->is_pipelined |= ledger->open && !ledger->fatal.nak.frame && !ledger->rnr.nak.frame;
        ledger->open += (traits & ROCE_OP_LAST) != 0;
    }
    ledger_insert(ledger, psn, request);
}

/* Whether a request may have been on its way when the NAK reached its sender. */
static bool may_have_crossed(const struct ledger *ledger, const struct exhibit *nak,
                             const struct exhibit *request)
{
    bool is_streaming = ledger->is_pipelined || !(traits_of(request->opcode) & ROCE_OP_FIRST);

    return is_streaming &&
           elapsed(nak->time_ns, request->time_ns) <=
               ROCE_MAX(CROSSING_NS, OVERDUE_LATENCIES * ledger->longest_latency_ns);
}

/* A lost RNR NAK leaves the requester to a sequence NAK or to its timer, but hardly twice. */
static void check_rnr_wait(const struct inquiry *inquiry, const struct exhibit *request)
{
    struct ledger *ledger = inquiry->ledger;
    const struct timeline *timeline = inquiry->step->shard->timeline;
    const struct setup *setup = half_setup(inquiry->requester);
    const struct exhibit *nak = &ledger->first_rnr;
    int64_t due_ns = roce_rnr_wait_ns(roce_syndrome_code(nak->syndrome));
    int64_t waited_ns = elapsed(nak->time_ns, request->time_ns);
    int64_t timeout_ns = setup ? setup->view.ack_timeout_ns : 0;
    bool is_early = waited_ns < due_ns - ROCE_MAX(timeline->tick_ns, STAMP_ROUNDING_NS) &&
                    request->time_ns != timeline->start_ns;
    bool has_excuse = ledger->rnr_may_be_lost || ledger->has_loss ||
                      (timeout_ns > 0 && waited_ns >= timeout_ns / 2);

    if (is_early && (!has_excuse || ledger->was_excused))
        blame_requester(
            inquiry, request,
            (struct breach){ROCE_BREACH_TOO_SOON, (uint64_t)waited_ns, (uint64_t)due_ns, nak});
    ledger->was_excused = is_early;
}

static void count_round(const struct inquiry *inquiry, const struct exhibit *request, int64_t psn)
{
    struct ledger *ledger = inquiry->ledger;
    const struct setup *setup = half_setup(inquiry->requester);
    bool after_rnr = ledger->rnr.nak.frame && psn <= ledger->rnr.psn;
    uint32_t *rounds = after_rnr ? &ledger->rnr_retries : &ledger->retries;

    if (psn != ledger->round_psn)
        ledger->retries = ledger->rnr_retries = 0;
    ledger->round_psn = psn;
    ledger->last_nak.frame = 0;
    ++*rounds;
    ledger->has_loss |= !after_rnr;
    if (!setup)
        return;
    const int8_t *limit =
        after_rnr ? &setup->rnr_retry_counts[!inquiry->requester->setup] : &setup->view.retry_count;
    int8_t allowed = *limit;
    if (allowed >= 0 && allowed < UNLIMITED_RETRIES && *rounds == (uint32_t)allowed + 1)
        blame_requester(inquiry, request,
                        (struct breach){after_rnr ? ROCE_BREACH_RNR_RETRIES : ROCE_BREACH_RETRIES,
                                        *rounds, (uint64_t)allowed, NULL});
}

static void note_defiance(struct demand *demand, const struct exhibit *request)
{
    if (demand->nak.frame && !demand->defied_by.frame)
        demand->defied_by = *request;
}

static void follow_demands(const struct inquiry *inquiry, const struct exhibit *request,
                           int64_t psn, bool goes_back)
{
    struct ledger *ledger = inquiry->ledger;

    if (psn <= ledger->sequence.psn)
        ledger->sequence.nak.frame = 0;
    note_defiance(&ledger->sequence, request);
    if (ledger->rnr.nak.frame && psn == ledger->rnr.psn) {
        /* In the midst of a round that began before it, a copy has crossed the NAK. */
        if (goes_back && ledger->first_rnr.frame)
            check_rnr_wait(inquiry, request);
        ledger->rnr.nak.frame = 0;
    }
    if (goes_back)
        ledger->first_rnr.frame = 0;
    if (!ledger_has_rounds(ledger) && !may_have_crossed(ledger, &ledger->rnr.nak, request))
        note_defiance(&ledger->rnr, request);
}

/* Before the first ACK, an earlier PSN is the start: its first copy was lost, or is late. */
static bool is_within_ledger(const struct inquiry *inquiry, const struct exhibit *request,
                             int64_t psn)
{
    struct ledger *ledger = inquiry->ledger;

    if (psn < ledger->first && ledger->is_from_start)
        blame_requester(
            inquiry, request,
            (struct breach){ROCE_BREACH_BEFORE_START, .due = psn_on_wire(ledger->first)});
    else if (psn < ledger->first && ledger->acked == ledger->first &&
             ledger->kept_from == ledger->first)
        ledger_start(ledger, psn);
    ledger->has_resends |= psn < ledger->kept_from;
    return psn >= ledger->kept_from;
}

/* Only the next PSN shows that such a packet is a request of this QP at all. */
static bool is_doubtful(const struct exhibit *request)
{
    return (request->flags & EXHIBIT_DAMAGED) || !(traits_of(request->opcode) & ROCE_OP_REQUEST);
}

void follow_request(const struct inquiry *inquiry, const struct exhibit *request)
{
    struct ledger *ledger = inquiry->ledger;

    if (!ledger->has_start && is_doubtful(request))
        return;
    if (!ledger->has_start)
        ledger_start(ledger, request->psn);
    int64_t psn = ledger_unwrap(ledger, request->psn);
    if (is_doubtful(request) &&
        (psn < ledger->acked || psn > ledger_front(ledger, inquiry->requester->mtu)))
        return;

    struct entry *entry = find_original(inquiry, request, psn);
    bool goes_back = ledger->count && psn <= ledger->last_psn;
    if (ledger->fatal.nak.frame &&
        ((entry && goes_back) || !may_have_crossed(ledger, &ledger->fatal.nak, request)))
        blame_requester(
            inquiry, request,
            (struct breach){ROCE_BREACH_AFTER_NAK_RECEIVED, .other = &ledger->fatal.nak});
    if (goes_back)
        count_round(inquiry, request, psn);
    ledger->last_psn = psn;
    follow_demands(inquiry, request, psn, goes_back);
    if (!is_within_ledger(inquiry, request, psn))
        return;
    if (entry)
        on_resend(inquiry, entry, request, psn);
    else
        enter(inquiry, request, psn);
}
