/*
 * The fast path: the next request or response of a connection with nothing the matter. It leaves
 * the state that the slow path would. A function named take_* either takes the packet, or declines
 * it and changes nothing.
 */
#include "core/upper_layer.h"
#include "in_order.h"

/* Messages are then finished one packet at a time, by completion.c. */
#define DETAILED_EVENTS (ROCE_EVENT_BIT(ROCE_EVENT_MESSAGE) | ROCE_EVENT_BIT(ROCE_EVENT_RELATION))

#define DATA (ROCE_OP_REQUEST | ROCE_OP_PAYLOAD)

static inline bool is_steady(const struct half *requester)
{
    const struct tracker *tracker = tracker_of(requester);

    return tracker && tracker->grammar.follows && !tracker->held_up &&
           tracker->acknowledged <= tracker->next && requester->mtu && !requester->mtu_unseen;
}

static inline void count_packet(struct half *half, const struct prepared *packet)
{
    half_count_packet(half, packet->length, packet->payload, packet->time_ns);
    half_follow_ip_id(half, packet->ip_id);
}

/* With constants for a role, a caller gets only the checks that its packets need. */
ROCE_INLINE bool take_request(struct step *step, struct half *half, const struct prepared *packet,
                              struct role role)
{
    struct request request = {packet, role, false};
    struct tracker *tracker = tracker_of(half);

    /* An upper layer needs the bytes of a SEND, and of a clear-to-send. */
    if (!is_steady(half) || psn_on_wire(tracker->next) != packet->psn ||
        (ROCE_UNLIKELY(half->watch & role.traits) &&
         (verb_of(packet->opcode) == ROCE_VERB_SEND || half_may_offer(half, packet))))
        return false;
    struct bytes_due due = write_bytes_due(&tracker->grammar, request);
    if (!request_is_legal(half, request, due))
        return false;

    int64_t psn = tracker->next;
    count_packet(half, packet);
    tracker_tick(step, half, half);
    append_request(step, half, request, psn, write_left_after(request, due));
    if (step->verdict)
        tracker_fill_verdict(step->verdict, half, psn);
    return true;
}

/* The last ACK speaks for a half's class until data does. After that, an ACK may have any. */
static inline bool has_usual_headers(const struct step *step, const struct half *half)
{
    const struct prepared *packet = step->prepared;
    bool same = half->signature == step_signature(step);

    if (signature_port(packet->signature) != half->source_port || !half->signature)
        return false;
    if (step->traits & ROCE_OP_PAYLOAD)
        return same && half->has_data && !half->mtu_unseen && half->mtu &&
               size_is_legal(step->traits, packet->payload, half->mtu);
    return (same || half->has_data) && !packet->payload;
}

/* It moves on from the last response, and is for a request that has passed and is still open. */
static inline bool is_next_response(const struct half *half, const struct prepared *packet)
{
    const struct tracker *tracker = tracker_of(half->peer);
    int32_t ahead = psn_distance(half->response_psn, packet->psn);
    int64_t psn = psn_unwrap(tracker->acknowledged, packet->psn);

    return half->transport == ROCE_TRANSPORT_RC && half->has_responded && ahead > 0 &&
           ahead < PSN_LEAP && psn >= tracker->acknowledged && psn < tracker->next;
}

/* Whether a response can leave out all that responses.c has for trouble, and for subscribers. */
static inline bool is_plain(const struct step *step, const struct half *requester)
{
    const struct tracker *tracker = tracker_of(requester);
    const struct shard *shard = step->shard;

    return !(shard->wanted & DETAILED_EVENTS) && !shard->options->remember_originals &&
           !((requester->watch & ROCE_OP_LAST) &&
             ((step->traits & ROCE_OP_REPLY) || upper_wants_acks(requester))) &&
           tracker->window.count && !tracker->spilled && tracker->answered &&
           step->now_ns >= tracker->clock_ns && !tracker->wary;
}

static inline void acknowledge_through(struct step *step, struct half *requester, int64_t psn,
                                       uint16_t delivered)
{
    struct tracker *tracker = tracker_of(requester);

    tracker_tick(step, requester, requester->peer);
    tracker->acknowledged = psn + 1;
    tracker->response_ns = step->now_ns;
    tracker->largest_delivered = ROCE_MAX(tracker->largest_delivered, delivered);
}

/* Whether these two are the ends of the oldest message, which is regular and can be timed. */
static inline bool bound_regular_message(const struct step *step, const struct tracker *tracker,
                                         const struct sent *oldest, const struct sent *last)
{
    return oldest->psn >= tracker->regular_from && oldest->psn >= tracker->resent_until &&
           oldest->psn == tracker->finished && !tracker->finishing.open &&
           (traits_of(oldest->opcode) & ROCE_OP_FIRST) &&
           (traits_of(last->opcode) & ROCE_OP_LAST) && last->message == oldest->message &&
           step->now_ns >= last->time_ns && step->frame >= last->frame;
}

static inline void finish_message(struct step *step, struct half *requester,
                                  const struct sent *last, uint32_t packets, uint64_t bytes)
{
    struct tracker *tracker = tracker_of(requester);
    enum roce_verb verb = verb_of(last->opcode);
    struct samples *latency =
        &tracker->work.latency[verb == ROCE_VERB_READ ? ROCE_LATENCY_READ : ROCE_LATENCY_ACK];

    shard_check(step->shard, samples_add(latency, elapsed(last->time_ns, step->now_ns)));
    step_complete(step, requester, tracker->work.completed, verb, bytes);
    tracker->messages_finished++;
    tracker->bytes_in_flight -= bytes;
    tracker->finished = tracker->acknowledged;
    window_pop_through(&tracker->window, pages_for(step->shard, requester), last->psn, packets);
}

static inline void relate(struct step *step, enum roce_relation relation,
                          const struct sent *request, bool is_timed)
{
    if (step->verdict)
        step_relate(step, NULL, relation, request->frame,
                    is_timed ? elapsed(request->time_ns, step->now_ns) : ROCE_UNKNOWN);
}

/* The ACK of just the oldest message, with the MSN that is due. */
static inline bool take_message_ack(struct step *step, struct half *requester)
{
    const struct prepared *ack = step->prepared;
    struct tracker *tracker = tracker_of(requester);
    const struct sent *oldest = window_oldest(&tracker->window);
    uint32_t before = psn_on_wire(ack->psn - oldest->psn);
    const struct sent *last = window_at_once(&tracker->window, oldest->psn + before);

    if (!last || !(traits_of(oldest->opcode) & ROCE_OP_PAYLOAD) ||
        !bound_regular_message(step, tracker, oldest, last) ||
        !msn_is_due(&tracker->grammar, tracker->messages_finished + 1, psn_on_wire(ack->aeth)))
        return false;
    acknowledge_through(step, requester, last->psn, oldest->payload);
    relate(step, ROCE_RELATION_ACKNOWLEDGES, last, true);
    finish_message(step, requester, last, before + 1,
                   (uint64_t)before * oldest->payload + last->payload);
    tracker->grammar.msn = psn_on_wire(ack->aeth);
    tracker->grammar.messages_at_msn = tracker->messages_finished;
    return true;
}

/* The next part of the answer to the oldest READ, with just the bytes that are due. */
static inline bool take_reply(struct step *step, struct half *requester)
{
    const struct prepared *reply = step->prepared;
    struct tracker *tracker = tracker_of(requester);
    const struct sent *read = window_oldest(&tracker->window);
    int64_t psn = tracker->acknowledged;
    bool last = psn + 1 == sent_end(read);

    if (psn_on_wire(psn) != reply->psn || verb_of(read->opcode) != ROCE_VERB_READ || read->flags ||
        psn < read->psn || psn >= sent_end(read) ||
        (psn == read->psn && !(step->traits & ROCE_OP_FIRST)) ||
        last != ((step->traits & ROCE_OP_LAST) != 0) ||
        (last &&
         (!bound_regular_message(step, tracker, read, read) ||
          (uint64_t)(read->span - 1) * requester->mtu + reply->payload != read->dma_length)))
        return false;
    acknowledge_through(step, requester, psn, reply->payload);
    relate(step, ROCE_RELATION_ANSWERS, read, last);
    if (step->verdict)
        step->verdict->message = read->message;
    if (last) {
        tracker->awaiting_reply--;
        finish_message(step, requester, read, 1, read->dma_length);
    }
    return true;
}

ROCE_NOINLINE static bool take_response(struct step *step, struct half *half)
{
    const struct prepared *packet = step->prepared;
    struct half *requester = half->peer;

    if (!requester || !has_usual_headers(step, half) || !is_steady(requester) ||
        !is_next_response(half, packet))
        return false;
    count_packet(half, packet);
    half->response_psn = packet->psn;
    if (is_plain(step, requester) &&
        (step->traits & ROCE_OP_PAYLOAD ? take_reply(step, requester)
                                        : take_message_ack(step, requester))) {
        if (step->verdict)
            tracker_fill_verdict(step->verdict, requester, tracker_of(requester)->acknowledged - 1);
        return true;
    }
    rc_apply_response(step, requester,
                      &(struct response){.time_ns = packet->time_ns,
                                         .frame = packet->frame,
                                         .psn = packet->psn,
                                         .packets = 1,
                                         .msn = psn_on_wire(packet->aeth),
                                         .payload = packet->payload,
                                         .opcode = packet->opcode});
    return true;
}

/* A request that begins or ends its message, or both. */
ROCE_NOINLINE static bool take_edge(struct step *step, struct half *half,
                                    const struct prepared *packet)
{
    const struct role role = packet->role;
    const uint16_t first = DATA | ROCE_OP_FIRST | ROCE_OP_RETH;
    const uint16_t last = DATA | ROCE_OP_LAST;

    if (role.traits == last)
        return take_request(step, half, packet, (struct role){last, role.continues, 0});
    if (role.traits == first)
        return take_request(step, half, packet, (struct role){first, 0, role.leaves});
    return take_request(step, half, packet, role);
}

ROCE_INLINE bool take_packet(struct step *step, struct half *half, const struct prepared *packet,
                             uint64_t epoch)
{
    const struct role role = packet->role;

    if (role.traits == DATA)
        return half->signature == signature_in(epoch, packet) &&
               take_request(step, half, packet, (struct role){DATA, role.leaves, role.leaves});
    if (role.traits & ROCE_OP_RESPONSE)
        return packet->signature && take_response(step, half);
    return half->signature == signature_in(epoch, packet) && take_edge(step, half, packet);
}

size_t rc_take_fast(struct step *step, const struct prepared *packets, struct guess *guesses,
                    size_t count, struct roce_verdict *verdicts)
{
    const uint64_t epoch = signature_epoch(step->shard->timeline);
    struct guess *guess = guesses;

    for (const struct prepared *packet = packets; packet < packets + count; packet++, guess++) {
        struct half *half = guess->half;

        if (half->identity != packet->identity ||
            half->has_good_icrc < (packet->flags & PREPARED_GOOD_ICRC))
            break;
        guess->previous_ns = half->last_ns;
        step_enter(step, packet, verdicts);
        if (!take_packet(step, half, packet, epoch))
            break;
        if (verdicts)
            step->verdict->flags |= step->flags;
    }
    return (size_t)(guess - guesses);
}
