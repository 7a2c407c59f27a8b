#include "rc/backlog.h"

#include "tracker.h"

static bool extends(const struct response *run, const struct response *response)
{
    return (traits_of(run->opcode) & (ROCE_OP_REPLY | ROCE_OP_LAST)) == ROCE_OP_REPLY &&
           (traits_of(response->opcode) & (ROCE_OP_REPLY | ROCE_OP_FIRST)) == ROCE_OP_REPLY &&
           psn_distance(run->psn, response->psn) == 1 && run->packets < PSN_SIGN / 2;
}

void backlog_add(struct backlog *backlog, const struct response *response)
{
    struct response *items = backlog->items;

    backlog->total++;
    if (backlog->count && extends(backlog_newest(backlog), response)) {
        struct response *run = &items[backlog->count - 1];
        struct response longer = *response;

        longer.packets = run->packets + 1;
        longer.incomplete = run->incomplete;
        *run = longer;
        return;
    }
    if (backlog->count == BACKLOG_SIZE) {
        memmove(&items[BACKLOG_FIRST], &items[BACKLOG_FIRST + 1],
                (--backlog->count - BACKLOG_FIRST) * sizeof *items);
        for (uint32_t i = 0; i < backlog->count; i++)
            items[i].incomplete = true;
    }
    items[backlog->count] = *response;
    items[backlog->count].incomplete = backlog->count && items[0].incomplete;
    backlog->count++;
}

static const struct sent *named_by(const struct response *response, const struct tracker *requester)
{
    return window_find(&requester->window, psn_unwrap(requester->next, response->psn));
}

static uint32_t messages_through(const struct sent *sent)
{
    return sent->message - !(traits_of(sent->opcode) & ROCE_OP_LAST);
}

/* A READ's last response carries what is left of its length, whatever the MTU. */
static bool reply_suits(const struct response *reply, const struct sent *sent)
{
    bool is_read = verb_of(sent->opcode) == ROCE_VERB_READ;

    if (!(traits_of(sent->opcode) & ROCE_OP_NEEDS_REPLY))
        return false;
    if (verb_of(reply->opcode) != ROCE_VERB_READ)
        return !is_read;
    if (!is_read)
        return !reply->payload;
    if (sent->flags & SENT_UNSIZED)
        return true;
    if (traits_of(reply->opcode) & ROCE_OP_LAST)
        return reply->payload <= sent->dma_length &&
               (sent->dma_length - reply->payload) % MTU_MIN == 0;
    return reply->payload < sent->dma_length;
}

static bool contradicts(const struct response *response, const struct sent *sent)
{
    if ((traits_of(response->opcode) & ROCE_OP_REPLY) && !reply_suits(response, sent))
        return true;
    return !response_is_nak(response) && !response->may_be_nak && !(sent->flags & SENT_REFILL) &&
           elapsed(response->time_ns, sent->time_ns) > MIRROR_SKEW_NS;
}

static enum fit fit_of_psn(const struct response *response, const struct tracker *requester)
{
    int64_t psn = psn_unwrap(requester->next, response->psn);
    int64_t oldest = requester->lowest;
    int64_t newest = requester->next - 1;

    /* A sequence NAK names a packet that did not arrive, perhaps the very first. */
    if (response_is_nak(response))
        oldest -= NEAR_PSNS;
    if (requester->window.count && (traits_of(response->opcode) & ROCE_OP_REPLY) &&
        mtu_by_last_reply(window_newest(&requester->window), psn, response))
        newest = ROCE_MAX(newest, psn);
    if (psn >= oldest && psn <= newest &&
        elapsed(response->time_ns, requester->first_ns) <= MIRROR_SKEW_NS)
        return FIT_YES;
    return psn >= oldest - NEAR_PSNS && psn <= newest + NEAR_PSNS ? FIT_NEAR : FIT_NO;
}

enum fit backlog_fit(const struct backlog *backlog, const struct half *half)
{
    const struct tracker *requester = tracker_or_none(half);
    enum fit fit = rc_is_requester(half) ? fit_of_psn(backlog_newest(backlog), requester) : FIT_NO;
    bool msns_agree = true;
    bool has_offset = false;
    int32_t offset = 0;

    for (uint32_t i = 0; fit != FIT_NO && i < backlog->count; i++) {
        const struct response *response = &backlog->items[i];
        int64_t psn = psn_unwrap(requester->next, response->psn);
        const struct sent *sent = window_find(&requester->window, psn);

        if (psn >= requester->next + NEAR_PSNS || (sent && contradicts(response, sent)))
            return FIT_NO;
        if (!sent || !response_is_ack(response) || response->msn_cut || requester->had_gap)
            continue;

        int32_t this_offset = psn_distance(messages_through(sent), response->msn);

        msns_agree &= !has_offset || this_offset == offset;
        offset = this_offset;
        has_offset = true;
    }
    if (msns_agree)
        return fit;
    return fit == FIT_YES ? FIT_DOUBTFUL : FIT_NO;
}

unsigned backlog_hits(const struct backlog *backlog, const struct half *half)
{
    const struct tracker *requester = tracker_or_none(half);
    unsigned hits = 0;

    for (uint32_t i = 0; i < backlog->count; i++) {
        const struct response *response = &backlog->items[i];
        const struct sent *sent = named_by(response, requester);

        hits += sent && sent->frame < response->frame;
    }
    return hits;
}

bool backlog_starts_with(const struct backlog *backlog, const struct half *half)
{
    const struct tracker *requester = tracker_or_none(half);
    const struct response *first = &backlog->items[0];
    const struct sent *sent = named_by(first, requester);

    return sent && !requester->had_gap && (traits_of(first->opcode) & ROCE_OP_AETH) &&
           !response_is_nak(first) && !first->msn_cut && first->msn == messages_through(sent);
}
