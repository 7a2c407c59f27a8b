/* The rules that are broken by what never comes. A complete capture holds the end of the test. */
#include "audit.h"
#include "core/mtu.h"

static int64_t end_of(const struct inquiry *inquiry, const struct entry *entry)
{
    return entry_end(inquiry->ledger, entry, inquiry->requester->mtu);
}

static void raise_skip(const struct inquiry *inquiry, const struct entry *next, int64_t from)
{
    blame_requester(inquiry, &next->request,
                    (struct breach){ROCE_BREACH_PSN_SKIPPED, psn_on_wire(from),
                                    (uint64_t)(next->psn - from), NULL});
}

static void check_replied(const struct inquiry *inquiry, const struct entry *entry)
{
    const struct ledger *ledger = inquiry->ledger;
    unsigned mtu = inquiry->requester->mtu;
    int64_t due = entry_end(ledger, entry, mtu ? mtu : MTU_MAX) - entry->psn;

    if ((traits_of(entry->request.opcode) & ROCE_OP_NEEDS_REPLY) &&
        !(entry->request.flags & EXHIBIT_FLAWED) && !entry->is_resent && entry->replies < due &&
        end_of(inquiry, entry) <= ledger->acked && !ledger->fatal.nak.frame)
        blame_requester(
            inquiry, &entry->request,
            (struct breach){ROCE_BREACH_REPLY_MISSING, entry->replies, (uint64_t)due, NULL});
}

void check_settled(const struct inquiry *inquiry, const struct entry *entry)
{
    if (half_is_reliable(inquiry->requester))
        check_replied(inquiry, entry);
    else if (entry + 1 != ledger_end(inquiry->ledger) && entry[1].psn > entry->psn + 1)
        raise_skip(inquiry, entry + 1, entry->psn + 1);
}

/* Where nothing was ever answered, it is the length of the capture that sets the measure. */
static bool is_overdue(const struct inquiry *inquiry, int64_t since_ns)
{
    const struct ledger *ledger = inquiry->ledger;
    int64_t waited_ns = elapsed(ROCE_MAX(since_ns, ledger->response_ns), inquiry->step->now_ns);

    if (ledger->acked > ledger->first)
        return waited_ns > OVERDUE_LATENCIES * ledger->longest_latency_ns;
    return waited_ns >=
           ROCE_MIN(elapsed(inquiry->step->shard->timeline->start_ns, since_ns), ONE_WAY_NS);
}

static void check_demand(const struct inquiry *inquiry, const struct demand *demand)
{
    if (demand->defied_by.frame)
        blame_requester(inquiry, &demand->defied_by,
                        (struct breach){ROCE_BREACH_CARRIED_ON, .other = &demand->nak});
}

/* A requester that may have spent its retries has a right to silence. */
static void check_sequence_nak(const struct inquiry *inquiry)
{
    const struct ledger *ledger = inquiry->ledger;
    const struct setup *setup = half_setup(inquiry->requester);
    const struct exhibit *nak = &ledger->sequence.nak;

    /* A packet that never passes, however often the rest is resent, may be dropped each time. */
    if (ledger->retries > REPEATED_ROUNDS &&
        !ledger_find(ledger, ledger->sequence.psn, inquiry->requester->mtu))
        return;
    check_demand(inquiry, &ledger->sequence);
    if (!ledger->sequence.defied_by.frame && !ledger->has_loss &&
        !(setup && setup->view.retry_count == 0) && is_overdue(inquiry, nak->time_ns))
        blame_requester(inquiry, nak, (struct breach){.what = ROCE_BREACH_FELL_SILENT});
}

/* Behind a gap or a flawed packet, the responder owes nothing. */
static void check_outstanding(const struct inquiry *inquiry)
{
    const struct ledger *ledger = inquiry->ledger;
    int64_t psn = ROCE_MAX(ledger->acked, ledger->kept_from);
    const struct entry *entry = ledger_find(ledger, psn, inquiry->requester->mtu);
    const struct entry *owed = NULL;
    bool is_blocked = false;

    for (entry = entry ? entry : ledger_after(ledger, psn); entry && entry != ledger_end(ledger);
         psn = end_of(inquiry, entry++)) {
        if (entry->psn > psn)
            raise_skip(inquiry, entry, psn);
        is_blocked |= entry->psn > psn || (entry->request.flags & EXHIBIT_FLAWED);
        if (!owed && !is_blocked && (entry->request.flags & EXHIBIT_ASKS))
            owed = entry;
    }
    if (owed && is_overdue(inquiry, owed->request.time_ns))
        blame_requester(inquiry, &owed->request,
                        (struct breach){ROCE_BREACH_UNANSWERED,
                                        .seen = (uint64_t)elapsed(owed->request.time_ns,
                                                                  inquiry->step->now_ns)});
}

void check_debts(const struct inquiry *inquiry)
{
    const struct ledger *ledger = inquiry->ledger;
    const struct setup *setup = half_setup(inquiry->requester);
    const struct audit *peer = audit_of(inquiry->step->shard, inquiry->requester->peer);

    for (uint32_t i = 0; i < ledger->count; i++)
        check_settled(inquiry, &ledger->entries[i]);
    if (!half_is_reliable(inquiry->requester) || ledger->fatal.nak.frame ||
        (peer && peer->ledger.fatal.nak.frame) || (setup && setup->view.disconnected))
        return;
    if (ledger->rnr.nak.frame)
        check_demand(inquiry, &ledger->rnr);
    else if (ledger->sequence.nak.frame)
        check_sequence_nak(inquiry);
    else if (!ledger_has_rounds(ledger))
        check_outstanding(inquiry);
}
