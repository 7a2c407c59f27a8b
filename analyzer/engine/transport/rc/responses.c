/* Applying ACKs, NAKs and replies to the PSN space of the requester that they answer. */
#include "conformance.h"
#include "core/upper_layer.h"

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
        .msn_cut =
            (packet->flags & ROCE_PACKET_HEADERS_CUT) && !roce_has_value(packet, ROCE_VALUE_MSN),
        .may_be_nak = packet_may_be_nak(packet),
    };
}

bool response_is_usable(const struct roce_packet *packet)
{
    unsigned kind = roce_syndrome_kind(packet->syndrome);

    return kind == ROCE_SYNDROME_ACK || kind == ROCE_SYNDROME_RNR ||
           (kind == ROCE_SYNDROME_NAK &&
            roce_syndrome_code(packet->syndrome) <= ROCE_NAK_INVALID_RD_REQUEST);
}

static void add_hole(struct step *step, struct half *half, int64_t start, int64_t end)
{
    struct tracker_cold *cold = tracker_make_cold(step, half);

    if (cold && !cold->holes)
        cold->holes = holes_grow(NULL, &step->shard->held_bytes);
    if (!cold || !shard_check(step->shard, cold->holes))
        return;
    tracker_make_room_for_hole(step, half);
    holes_add(cold->holes, &(struct hole){.start = start,
                                          .end = end,
                                          .time_ns = step->now_ns,
                                          .frame = step->frame,
                                          .ip_id = half->peer->ip_id});
}

/* What a response says of the requests before `until`: a READ among them lacks its reply. */
static void pass_over(struct step *step, struct half *half, int64_t until, bool note_holes)
{
    const struct tracker *tracker = tracker_of(half);

    for (int64_t psn = tracker->acknowledged; psn < until;) {
        const struct sent *sent = window_from(&tracker->window, psn);

        if (!sent || sent->psn > psn) {
            psn = sent ? sent->psn : until;
            continue;
        }
        int64_t end = ROCE_MIN(sent_end(sent), until);
        if (!(traits_of(sent->opcode) & ROCE_OP_NEEDS_REPLY))
            step_relate(step, half->peer, ROCE_RELATION_ACKNOWLEDGES, sent->frame, ROCE_UNKNOWN);
        else if (note_holes)
            add_hole(step, half, psn, end);
        psn = end;
    }
}

static void acknowledge(struct step *step, struct half *half, int64_t until,
                        const struct response *response)
{
    struct tracker *tracker = tracker_of(half);

    if (until <= tracker->acknowledged)
        return;
    if (tracker->awaiting_reply || step_wants(step, ROCE_EVENT_RELATION))
        pass_over(step, half, until, !response->incomplete);
    tracker->acknowledged = until;
}

/* Karn's rule: the answer to a packet that was sent twice may be to either copy. */
static int64_t sample(const struct step *step, struct tracker *tracker, const struct sent *sent,
                      enum roce_latency_kind kind)
{
    int64_t latency = elapsed(sent->time_ns, step->now_ns);

    if (sent->psn < tracker->resent_until || step->now_ns < sent->time_ns ||
        step->frame < sent->frame)
        return ROCE_UNKNOWN;
    shard_check(step->shard, samples_add(&tracker->work.latency[kind], latency));
    return latency;
}

static void on_ack(struct step *step, struct half *half, int64_t psn,
                   const struct response *response)
{
    struct tracker *tracker = tracker_of(half);

    if (psn < tracker->acknowledged) {
        /* Requests from before the capture began are acknowledged for the first time too. */
        step->flags |= psn >= tracker->first ? ROCE_VERDICT_REPEATED_RESPONSE : 0;
        return;
    }
    const struct sent *named = window_find(&tracker->window, psn);
    if (!named || (traits_of(named->opcode) & ROCE_OP_NEEDS_REPLY)) {
        /* A NAK would name just such a PSN, and vouch only for those before it. */
        acknowledge(step, half, psn + !response->may_be_nak, response);
        return;
    }
    int64_t latency = sample(step, tracker, named, ROCE_LATENCY_ACK);
    acknowledge(step, half, psn, response);
    tracker->acknowledged = psn + 1;
    if (step_wants_relations(step))
        step_relate(step, half->peer, ROCE_RELATION_ACKNOWLEDGES, named->frame, latency);
}

static void on_earlier_reply(struct step *step, struct half *half, int64_t psn)
{
    const struct tracker *tracker = tracker_of(half);
    const struct hole *hole = holes_within(holes_of(tracker), psn, psn + 1);

    if (tracker->cold)
        recovery_on_earlier_reply(step, half, psn, hole);
    if (hole) {
        tracker_make_room_for_hole(step, half);
        holes_fill(holes_of(tracker), psn);
    } else if (psn >= tracker->first) {
        step->flags |= ROCE_VERDICT_REPEATED_RESPONSE;
    }
}

static void tell_of_reply(struct step *step, struct half *half, const struct sent *request)
{
    step->shard->listeners->on_message(step, half,
                                       &(struct message_event){.kind = MESSAGE_TRANSFER,
                                                               .when = {step->now_ns, step->frame},
                                                               .address = request->address,
                                                               .key = request->rkey,
                                                               .edges = ROCE_OP_LAST});
}

static void on_reply(struct step *step, struct half *half, int64_t psn,
                     const struct response *response)
{
    struct tracker *tracker = tracker_of(half);
    int64_t first = psn + 1 - response->packets;
    int64_t latency = ROCE_UNKNOWN;

    tracker_size_read(half, psn, response);
    for (int64_t old = first; old <= psn && old < tracker->acknowledged; old++)
        on_earlier_reply(step, half, old);
    acknowledge(step, half, first, response);
    tracker->acknowledged = ROCE_MAX(tracker->acknowledged, psn + 1);
    tracker->largest_delivered = ROCE_MAX(tracker->largest_delivered, response->payload);

    const struct sent *request = window_find(&tracker->window, psn);
    if (request && (traits_of(request->opcode) & ROCE_OP_NEEDS_REPLY) &&
        !(step->flags & ROCE_VERDICT_REPEATED_RESPONSE)) {
        if (sent_end(request) <= tracker->acknowledged &&
            !holes_within(holes_of(tracker), request->psn, sent_end(request)))
            latency = sample(step, tracker, request, ROCE_LATENCY_READ);
        conformance_reply(step, half, request, psn, response);
        if (half->watch & traits_of(response->opcode) & ROCE_OP_LAST)
            tell_of_reply(step, half, request);
    }
    if (step_wants_relations(step))
        relate_to_request(step, half->peer, ROCE_RELATION_ANSWERS, psn, latency);
}

static void on_nak(struct step *step, struct half *half, int64_t psn,
                   const struct response *response)
{
    struct tracker *tracker = tracker_of(half);

    tracker_reach_back(tracker, psn);
    acknowledge(step, half, psn, response);

    const struct sent *refused = window_find(&tracker->window, psn);
    if (refused)
        step_relate(step, half->peer, ROCE_RELATION_REFUSES, refused->frame, ROCE_UNKNOWN);
    recovery_on_nak(step, half, psn, response);
}

static void tell_of_ack(struct step *step, struct half *half, const struct response *response)
{
    const struct tracker *tracker = tracker_of(half);
    const struct sent *named = window_find(&tracker->window, tracker->acknowledged - 1);
    struct place place = place_of_psn(psn_on_wire(tracker->acknowledged));

    /* A long READ's responses say nothing new between its first and its last. */
    if ((traits_of(response->opcode) & ROCE_OP_REPLY) &&
        !(traits_of(response->opcode) & (ROCE_OP_FIRST | ROCE_OP_LAST)))
        return;
    place.sent_ns = named && !response_is_nak(response) ? named->time_ns : ROCE_UNKNOWN;
    half->upper->ops->on_ack(step, half, place);
}

/* True if the requester's PSN space can begin with this response. */
static bool start_from(struct step *step, struct tracker *tracker, const struct response *response)
{
    if (!response_is_nak(response)) {
        tracker->phase = PHASE_ACKNOWLEDGED;
        tracker->next = response->psn + 1;
        tracker->response_ns = step->now_ns;
        tracker->answered = true;
        return false;
    }
    tracker_start(tracker, response->psn);
    tracker->clock_ns = step->now_ns;
    return true;
}

void rc_apply_response(struct step *step, struct half *requester, const struct response *response)
{
    struct tracker *tracker = tracker_make(step, requester);

    if (!tracker || (tracker->phase != PHASE_TRACKING && !start_from(step, tracker, response)))
        return;
    int64_t psn = psn_unwrap(tracker->acknowledged, response->psn);
    int64_t acknowledged = tracker->acknowledged;
    bool is_ack = response_is_ack(response);

    if (step->now_ns >= tracker->clock_ns)
        tracker_tick(step, requester, requester->peer);
    if (is_ack)
        on_ack(step, requester, psn, response);
    else if (response_is_nak(response))
        on_nak(step, requester, psn, response);
    else
        on_reply(step, requester, psn, response);
    if (upper_wants_acks(requester) && tracker->acknowledged > acknowledged)
        tell_of_ack(step, requester, response);

    tracker->response_ns = step->now_ns;
    if (!tracker->answered)
        tracker->answered = requester->pair->acknowledged = true;
    tracker_finish_acknowledged(step, requester);
    if (tracker->cold) {
        recovery_on_progress(step, requester);
        tracker->wary = (holes_of(tracker) && holes_of(tracker)->count) ||
                        recovery_awaits_progress(&tracker->cold->recovery);
    }
    if (is_ack && psn >= acknowledged && !response->msn_cut)
        conformance_msn(step, requester, response);
    if (step->verdict)
        tracker_fill_verdict(step->verdict, requester, psn);
}

void rc_borrow_nak(struct step *step, struct half *requester, const struct response *nak)
{
    struct tracker *tracker = tracker_of(requester);
    int64_t psn = psn_unwrap(tracker->next, nak->psn);

    tracker_reach_back(tracker, psn);
    recovery_on_nak(step, requester, psn, nak);
}
