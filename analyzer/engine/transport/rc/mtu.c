/* Learning a connection's MTU, and with it how many PSNs each READ uses. */
#include "tracker.h"

void tracker_set_span(struct tracker *tracker, struct sent *sent, uint32_t span)
{
    const struct sent *after = window_after(&tracker->window, sent->psn);

    sent->span = after ? (uint32_t)ROCE_MIN(span, after->psn - sent->psn) : span;
    if (!after)
        tracker->next = sent_end(sent);
}

static void set_mtu(struct half *half, uint16_t mtu, bool unseen)
{
    struct tracker *tracker = tracker_of(half);

    half->mtu = mtu;
    half->mtu_unseen = unseen;
    if (!tracker)
        return;
    for (struct sent *sent = tracker->awaiting_reply ? window_oldest(&tracker->window) : NULL; sent;
         sent = window_after(&tracker->window, sent->psn)) {
        if (!(sent->flags & SENT_UNSIZED))
            tracker_set_span(tracker, sent, span_of(half, sent->opcode, sent->dma_length));
    }
    tracker->regular_from = tracker->next;
}

void rc_infer_mtu(struct half *half, uint16_t mtu)
{
    for (unsigned end = 0; end < 2 && half && mtu; end++, half = half->peer) {
        if (!half->mtu)
            set_mtu(half, mtu, true);
    }
}

void rc_share_mtu(const struct half *from, struct half *to)
{
    if (from->mtu && (!to->mtu || (to->mtu_unseen && !from->mtu_unseen)))
        set_mtu(to, from->mtu, from->mtu_unseen);
}

/* A READ that is resumed skips as many MTUs as PSNs, and must not pass for the next request. */
static void learn_from_resumed_read(const struct roce_packet *packet, struct half *half)
{
    const struct tracker *tracker = tracker_or_none(half);
    int64_t psn = psn_unwrap(tracker->next, packet->psn);
    const struct sent *read = window_at_or_before(&tracker->window, psn);

    if (read && read->opcode == packet->opcode && read->rkey == packet->rkey &&
        read->dma_length > packet->dma_length &&
        read->address + read->dma_length == packet->virtual_address + packet->dma_length)
        rc_infer_mtu(half, mtu_of(read->dma_length - packet->dma_length, psn - read->psn));
}

void tracker_follow_mtu(const struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;

    if (half->mtu && !half->mtu_unseen)
        return;
    if (!(step->traits & ROCE_OP_LAST) && is_mtu(packet->payload_length) && !step->damaged) {
        set_mtu(half, (uint16_t)packet->payload_length, false);
        if (half->peer)
            set_mtu(half->peer, half->mtu, false);
    } else if (!half->mtu && (step->traits & ROCE_OP_REQUEST) &&
               verb_of(packet->opcode) == ROCE_VERB_READ) {
        learn_from_resumed_read(packet, half);
    }
}

static bool read_may_reach(const struct half *half, const struct sent *read, int64_t psn)
{
    if (read->flags & SENT_UNSIZED)
        return true;
    for (unsigned mtu = MTU_MIN; !half->mtu && mtu <= MTU_MAX; mtu *= 2) {
        if (read->psn + packets_for(read->dma_length, mtu) == psn)
            return true;
    }
    return false;
}

bool tracker_stretch_read(struct half *half, int64_t psn)
{
    struct tracker *tracker = tracker_of(half);
    struct sent *last = tracker->window.count ? window_newest(&tracker->window) : NULL;

    if (!last || verb_of(last->opcode) != ROCE_VERB_READ || !read_may_reach(half, last, psn))
        return false;
    tracker_set_span(tracker, last, (uint32_t)(psn - last->psn));
    return true;
}

/* The replies to a READ show how many PSNs it uses, where its RETH and the MTU did not. */
void tracker_size_read(struct half *half, int64_t psn, const struct response *reply)
{
    struct tracker *tracker = tracker_of(half);
    struct sent *read = window_at_or_before(&tracker->window, psn);
    bool last = traits_of(reply->opcode) & ROCE_OP_LAST;

    if (!read || verb_of(read->opcode) != ROCE_VERB_READ)
        return;
    if (!(read->flags & SENT_UNSIZED)) {
        if (!half->mtu && psn == read->psn && last)
            tracker_set_span(tracker, read, 1);
        else if (!half->mtu)
            rc_infer_mtu(half, mtu_by_last_reply(read, psn, reply));
        return;
    }
    uint32_t before = (uint32_t)(psn - read->psn);
    if (last) {
        read->flags &= (uint8_t)~SENT_UNSIZED;
        read->dma_length = before * half->mtu + reply->payload;
        tracker->bytes_in_flight += read->dma_length;
        tracker_set_span(tracker, read, before + 1);
    } else if (read->span < before + 2) {
        tracker_set_span(tracker, read, before + 2);
    }
}
