/* Applying ACKs, NAKs and replies to the PSN space of the requester that they answer. */
#include <stdlib.h>

#include "findings/conformance.h"
#include "state.h"

struct response response_of(const struct roce_packet *packet)
{
    return (struct response){
        .time_ns = packet->frame.time_ns,
        .frame = packet->frame.number,
        .psn = packet->psn,
        .packets = 1,
        .msn = packet->msn,
        .payload = (uint16_t)packet->payload_length,
        .opcode = packet->opcode,
        .syndrome = packet->syndrome,
    };
}

static struct holes *holes_of(const struct half *half)
{
    return half->tracker.has_holes ? half->trouble->holes : NULL;
}

int64_t tracker_unanswered(const struct half *half)
{
    const struct holes *holes = holes_of(half);

    return holes && holes->count ? holes->items[0].start : half->tracker.acknowledged;
}

static void add_hole(const struct step *step, struct half *half, int64_t start, int64_t end)
{
    struct trouble *trouble = half_trouble(step->engine, half);
    struct hole hole = {.start = start,
                        .end = end,
                        .time_ns = step->now_ns,
                        .frame = step->frame,
                        .ip_id = half->peer->ip_id};

    if (!half->trouble)
        return;
    if (!trouble->holes)
        trouble->holes = calloc(1, sizeof *trouble->holes);
    if (!engine_check(step->engine, trouble->holes))
        return;
    half->tracker.has_holes = true;
    tracker_make_room_for_hole(step->engine, half);
    holes_add(trouble->holes, &hole);
}

/* What a response says of the requests before `until`: a READ among them lacks its reply. */
static void pass_over(struct step *step, struct half *half, int64_t until, bool note_holes)
{
    const struct window *window = &half->tracker.window;

    for (int64_t psn = half->tracker.acknowledged; psn < until;) {
        const struct sent *found = window_find(window, psn);
        uint32_t next = window_after(window, psn);

        if (!found) {
            psn = next < window->count ? window_at(window, next)->psn : until;
            continue;
        }

        int64_t end = ROCE_MIN(sent_end(found), until);

        if (!(traits_of(found->opcode) & ROCE_OP_NEEDS_REPLY))
            step_relate(step, half->peer, ROCE_RELATION_ACKNOWLEDGES, found->frame, ROCE_UNKNOWN);
        else if (note_holes)
            add_hole(step, half, psn, end);
        psn = end;
    }
}

static inline void acknowledge(struct step *step, struct half *half, int64_t until,
                               const struct response *response)
{
    struct tracker *tracker = &half->tracker;

    if (until <= tracker->acknowledged)
        return;
    if (ROCE_UNLIKELY(tracker->awaiting_reply || step->engine->options.listener.link))
        pass_over(step, half, until, !response->incomplete);
    tracker->acknowledged = until;
}

/* Karn's rule: the answer to a packet that was sent twice may be to either copy. */
static int64_t sample(const struct step *step, struct half *half, const struct sent *sent,
                      enum roce_latency_kind kind)
{
    struct tracker *tracker = &half->tracker;
    int64_t latency = elapsed(sent->time_ns, step->now_ns);

    if (sent->psn < tracker->resent_until || step->now_ns < sent->time_ns ||
        step->frame < sent->frame)
        return ROCE_UNKNOWN;
    engine_check(step->engine, samples_add(&tracker->latency[kind], latency));
    return latency;
}

static void on_ack(struct step *step, struct half *half, int64_t psn,
                   const struct response *response)
{
    struct tracker *tracker = &half->tracker;

    if (psn < tracker->acknowledged) {
        /* Requests from before the capture began are acknowledged for the first time too. */
        step->flags |= psn >= tracker->first ? ROCE_VERDICT_REPEATED_RESPONSE : 0;
        return;
    }

    const struct sent *named = window_find(&tracker->window, psn);

    if (!named || (traits_of(named->opcode) & ROCE_OP_NEEDS_REPLY)) {
        acknowledge(step, half, psn + 1, response);
        return;
    }

    uint64_t frame = named->frame;
    int64_t latency = sample(step, half, named, ROCE_LATENCY_ACK);

    acknowledge(step, half, psn, response);
    tracker->acknowledged = psn + 1;
    if (step_wants_links(step))
        step_relate(step, half->peer, ROCE_RELATION_ACKNOWLEDGES, frame, latency);
}

/* The replies to a READ show how many PSNs it uses, where its RETH and the MTU did not. */
static void size_read(struct half *half, int64_t psn, const struct response *response)
{
    struct tracker *tracker = &half->tracker;
    uint32_t after = window_after(&tracker->window, psn);
    struct sent *read = after ? window_at(&tracker->window, after - 1) : NULL;
    unsigned traits = traits_of(response->opcode);

    if (!read || roce_opcodes[read->opcode].verb != ROCE_VERB_READ)
        return;
    if (!(read->flags & SENT_UNSIZED)) {
        if (!half->mtu && psn == read->psn && (traits & ROCE_OP_LAST))
            tracker_set_span(tracker, after - 1, 1);
        else if (!half->mtu)
            tracker_infer_mtu(half, mtu_by_last_reply(read, psn, response));
        return;
    }

    uint32_t before = (uint32_t)(psn - read->psn);

    if (traits & ROCE_OP_LAST) {
        read->flags &= (uint8_t)~SENT_UNSIZED;
        read->dma_length = before * half->mtu + response->payload;
        tracker->bytes_in_flight += read->dma_length;
        tracker_set_span(tracker, after - 1, before + 1);
    } else if (read->span < before + 2) {
        tracker_set_span(tracker, after - 1, before + 2);
    }
}

static void on_earlier_reply(struct step *step, struct half *half, int64_t psn)
{
    const struct hole *hole = holes_within(holes_of(half), psn, psn + 1);

    if (half->trouble)
        recovery_earlier_reply(step, half, psn, hole);
    if (hole) {
        tracker_make_room_for_hole(step->engine, half);
        holes_fill(holes_of(half), psn);
    } else if (psn >= half->tracker.first) {
        step->flags |= ROCE_VERDICT_REPEATED_RESPONSE;
    }
}

static void on_reply(struct step *step, struct half *half, int64_t psn,
                     const struct response *response)
{
    struct tracker *tracker = &half->tracker;
    int64_t first = psn + 1 - response->packets;
    int64_t latency = ROCE_UNKNOWN;

    size_read(half, psn, response);
    for (int64_t old = first; old <= psn && old < tracker->acknowledged; old++)
        on_earlier_reply(step, half, old);
    acknowledge(step, half, first, response);
    tracker->acknowledged = ROCE_MAX(tracker->acknowledged, psn + 1);
    tracker->largest_delivered = ROCE_MAX(tracker->largest_delivered, response->payload);

    const struct sent *request = window_find(&tracker->window, psn);

    if (request && (traits_of(request->opcode) & ROCE_OP_NEEDS_REPLY) &&
        !(step->flags & ROCE_VERDICT_REPEATED_RESPONSE)) {
        if (sent_end(request) <= tracker->acknowledged &&
            !holes_within(holes_of(half), request->psn, sent_end(request)))
            latency = sample(step, half, request, ROCE_LATENCY_READ);
        conformance_reply(step, half, request, psn, response);
        if (ROCE_UNLIKELY(half->watch & traits_of(response->opcode) & ROCE_OP_LAST))
            storage_transfer(step, half, request->rkey, request->address,
                             (struct moment){step->now_ns, step->frame}, ROCE_OP_LAST);
    }
    if (step_wants_links(step)) {
        request = window_recall(&tracker->window, psn);
        if (request)
            step_relate(step, half->peer, ROCE_RELATION_ANSWERS, request->frame, latency);
        if (request && step->verdict)
            step->verdict->message = request->message;
    }
}

static void on_nak(struct step *step, struct half *half, int64_t psn,
                   const struct response *response)
{
    tracker_reach_back(&half->tracker, psn);
    acknowledge(step, half, psn, response);

    const struct sent *refused = window_find(&half->tracker.window, psn);

    if (refused)
        step_relate(step, half->peer, ROCE_RELATION_REFUSES, refused->frame, ROCE_UNKNOWN);
    recovery_nak(step, half, psn, response);
}

/* True if the requester's PSN space can begin with this response. */
static bool start_from(struct step *step, struct half *half, const struct response *response)
{
    struct tracker *tracker = &half->tracker;

    if (!response_is_nak(response)) {
        tracker->hint = HINT_ACKNOWLEDGED;
        tracker->next = response->psn + 1;
        tracker->response_ns = step->now_ns;
        tracker->answered = true;
        return false;
    }
    tracker_start(tracker, response->psn);
    tracker->clock_ns = step->now_ns;
    return true;
}

void tracker_response(struct step *step, struct half *requester, const struct response *response)
{
    struct tracker *tracker = &requester->tracker;

    if (ROCE_UNLIKELY(!tracker->started) && !start_from(step, requester, response))
        return;

    int64_t psn = psn_unwrap(tracker->acknowledged, response->psn);
    int64_t acknowledged = tracker->acknowledged;
    bool is_ack = !(traits_of(response->opcode) & ROCE_OP_REPLY) && !response_is_nak(response);

    if (ROCE_LIKELY(step->now_ns >= tracker->clock_ns))
        tracker_tick(step, requester, requester->peer);
    if (ROCE_LIKELY(is_ack))
        on_ack(step, requester, psn, response);
    else if (response_is_nak(response))
        on_nak(step, requester, psn, response);
    else
        on_reply(step, requester, psn, response);
    tracker->response_ns = step->now_ns;
    if (ROCE_UNLIKELY(!tracker->answered))
        tracker->answered = requester->hosts->acknowledged = true;

    tracker_finish_acknowledged(step->engine, requester, step->now_ns);
    if (ROCE_UNLIKELY(tracker->recovering))
        recovery_progress(step->engine, requester, step->now_ns);
    if (is_ack && psn >= acknowledged)
        conformance_msn(step, requester, response);
    if (step->verdict) {
        step->verdict->relative_psn = psn < tracker->first ? ROCE_UNKNOWN : psn - tracker->first;
        step->verdict->bytes_in_flight = (int64_t)tracker->bytes_in_flight;
    }
}
