/* Putting a stream's TCP segments in order, and telling resends from late ones and capture gaps. */
#include <stdlib.h>

#include "core/upper_layer.h"
#include "stream.h"

/* TCP's largest window: once a stream is this long, no resend reaches back before its start. */
#define WINDOW_MAX (1 << 30)

void order_start(struct order *order, uint32_t sequence)
{
    order->started = true;
    order->first = order->next = order->highest = sequence;
}

void order_finish(struct order *order, uint32_t sequence)
{
    order->has_end = true;
    order->end = sequence;
}

static uint32_t first_held(const struct order *order)
{
    return held_first(&order->held)->sequence;
}

static int64_t waited_ns(const struct order *order, int64_t now_ns)
{
    return order->held.count ? elapsed(held_first(&order->held)->time_ns, now_ns) : 0;
}

/* Hands on the part of a chunk that is new. It must not begin after `next`. */
static struct roce_framing deliver(struct step *step, struct half *half, struct chunk chunk)
{
    struct order *order = &stream_of(half)->order;
    uint32_t old = order->next - chunk.sequence;

    if (old >= chunk.length)
        return (struct roce_framing){0};
    order->next = chunk_end(&chunk);
    if (sequence_distance(order->highest, order->next) > 0)
        order->highest = order->next;
    return framer_feed(step, half, chunk_after(chunk, old));
}

/* What waited for a resend reaches the application only with it, at `not_before_ns`. */
static void deliver_held(struct step *step, struct half *half, int64_t not_before_ns)
{
    struct order *order = &stream_of(half)->order;

    while (order->held.count && sequence_distance(order->next, first_held(order)) <= 0) {
        struct chunk *chunk = held_take(step->shard, &order->held);

        chunk->time_ns = ROCE_MAX(chunk->time_ns, not_before_ns);
        deliver(step, half, *chunk);
        free(chunk);
    }
}

static void skip_to(struct step *step, struct half *half, uint32_t sequence, uint64_t frame,
                    int64_t time_ns)
{
    struct order *order = &stream_of(half)->order;
    struct chunk hole = {.sequence = order->next,
                         .length = sequence - order->next,
                         .is_hole = true,
                         .time_ns = time_ns,
                         .frame = frame};

    sighting_add(&stream_of(half)->missing, hole.length, frame, time_ns);
    deliver(step, half, hole);
    order->asked_again = false;
    deliver_held(step, half, 0);
}

static void skip_hole(struct step *step, struct half *half)
{
    const struct chunk *first = held_first(&stream_of(half)->order.held);

    skip_to(step, half, first->sequence, first->frame, first->time_ns);
}

/* A FIN takes a sequence number, and the capture may lack the FIN, so one is allowed for. */
bool order_is_passed(const struct order *order)
{
    return order->has_ack &&
           sequence_distance(order->next, order->acknowledged) > (order->held.count ? 0 : 1);
}

/* Gives up the bytes that the receiver has, and the capture has not. */
static void skip_acknowledged(struct step *step, struct half *half)
{
    struct order *order = &stream_of(half)->order;

    while (order->held.count && sequence_distance(first_held(order), order->acknowledged) >= 0)
        skip_hole(step, half);
}

static void skip_if_overdue(struct step *step, struct half *half)
{
    struct order *order = &stream_of(half)->order;

    if (order_is_passed(order) && elapsed(order->passed_ns, step->now_ns) >= MIRROR_SKEW_NS)
        skip_acknowledged(step, half);
    while (!order->asked_again && waited_ns(order, step->now_ns) >= HOLE_PATIENCE_NS)
        skip_hole(step, half);
}

/* Returns with the chunk held, or else with nothing missing before it. */
static bool hold_or_skip(struct step *step, struct half *half, const struct chunk *chunk)
{
    struct order *order = &stream_of(half)->order;

    while (sequence_distance(order->next, chunk->sequence) > 0) {
        if (held_add(step->shard, &order->held, chunk))
            return true;
        if (order->held.count && sequence_distance(first_held(order), chunk->sequence) > 0)
            skip_hole(step, half);
        else
            skip_to(step, half, chunk->sequence, chunk->frame, chunk->time_ns);
    }
    return false;
}

static const struct recent_segment *find_recent(const struct order *order, uint32_t sequence)
{
    for (uint32_t i = 0; i < STREAM_RECENT; i++) {
        if (order->recent[i].frame && order->recent[i].sequence == sequence)
            return &order->recent[i];
    }
    return NULL;
}

struct roce_framing order_recall(const struct stream *stream, const struct roce_packet *packet,
                                 uint32_t sequence)
{
    const struct recent_segment *original = find_recent(&stream->order, sequence);
    struct roce_framing framing =
        original ? original->framing : framer_guess(stream, packet, sequence);

    /* A resend may be cut differently, and what lies beyond its original is not known. */
    if (original && packet->payload_length > original->length && framing.start >= original->length)
        return framer_guess(stream, packet, sequence);
    framing.start = ROCE_MIN(framing.start, packet->payload_length);
    framing.rest_crc = ROCE_CRC_ABSENT;
    return framing;
}

static void close_resends(const struct step *step, struct half *half)
{
    struct order *order = &stream_of(half)->order;
    struct resends *resends = &order->resends;

    if (!resends->segments)
        return;
    raise_resends(step, half);
    step_publish(
        step, half,
        (struct roce_event){
            .kind = ROCE_EVENT_RECOVERY,
            .recovery = {resends->until, resends->start_ns, resends->last_ns, resends->segments,
                         order->has_ack &&
                             sequence_distance(resends->until, order->acknowledged) >= 0}});
    *resends = (struct resends){0};
}

static void count_resend(struct step *step, struct half *half, const struct chunk *chunk, bool seen)
{
    struct order *order = &stream_of(half)->order;
    struct resends *resends = &order->resends;
    struct cold *cold = step_cold(step, half);
    const struct recent_segment *original = seen ? find_recent(order, chunk->sequence) : NULL;
    const struct chunk *gap = seen ? NULL : held_first(&order->held);

    step->flags |= ROCE_VERDICT_RETRANSMISSION;
    if (half->upper)
        step->shard->listeners->on_message(
            step, half,
            &(struct message_event){MESSAGE_RESENT, .when = {step->now_ns, step->frame},
                                    .place = {.position = chunk->sequence, .has_position = true}});
    if (original)
        step_relate(step, half, ROCE_RELATION_RESENDS, original->frame, ROCE_UNKNOWN);
    step_publish_sequence(step, half, ROCE_EVENT_RETRANSMISSION,
                          (struct roce_sequence_event){chunk->sequence, chunk->length, 0});
    cold->resent_packets++;
    cold->resent_bytes += chunk->length;
    if (!resends->segments) {
        resends->frame = chunk->frame;
        resends->until = order->highest;
        resends->original_frame = original ? original->frame : gap ? gap->frame : 0;
        resends->start_ns = original ? original->time_ns : gap ? gap->time_ns : chunk->time_ns;
        resends->start_ns = ROCE_MAX(resends->start_ns, order->recovered_ns);
    }
    resends->segments++;
    resends->bytes += chunk->length;
    resends->unseen += !seen;
    resends->last_ns = order->recovered_ns = chunk->time_ns;
}

/* Of a segment that fills a hole: whether it was sent before those that passed ahead of it. */
static bool is_late(const struct step *step, const struct half *half)
{
    const struct order *order = &stream_of(half)->order;
    int16_t id_distance = (int16_t)(step->packet->ip_id - order->highest_id);

    if (id_distance && !half->id_repeats)
        return id_distance < 0;
    return !order->asked_again && waited_ns(order, step->now_ns) < LATE_SEGMENT_NS;
}

static void classify(struct step *step, struct half *half, const struct chunk *chunk)
{
    struct order *order = &stream_of(half)->order;
    int32_t ahead = sequence_distance(order->highest, chunk->sequence);

    if (ahead > 0) {
        step->flags |= ROCE_VERDICT_GAP;
        if (step->verdict)
            step->verdict->gap = (uint32_t)ahead;
        step_publish_sequence(step, half, ROCE_EVENT_GAP,
                              (struct roce_sequence_event){order->highest, (uint32_t)ahead, 0});
        order->asked_again &= order->held.count != 0;
    }
    if (ahead >= 0)
        return;

    bool behind = sequence_distance(order->next, chunk->sequence) < 0;
    bool before_capture = order->next - order->first < WINDOW_MAX &&
                          sequence_distance(order->first, chunk->sequence) < 0;
    bool seen = behind ? !before_capture : held_covers(&order->held, chunk);
    bool acknowledged =
        order->has_ack && sequence_distance(chunk_end(chunk), order->acknowledged) >= 0;

    if (!seen && acknowledged)
        return; /* only the mirror was late */
    if (seen || !is_late(step, half)) {
        count_resend(step, half, chunk, seen);
    } else {
        step->flags |= ROCE_VERDICT_OUT_OF_ORDER;
        sighting_add(&step_cold(step, half)->late, 1, chunk->frame, chunk->time_ns);
    }
}

static void deliver_now(struct step *step, struct half *half, const struct chunk *chunk,
                        struct roce_framing *framing)
{
    struct stream *stream = stream_of(half);
    bool is_next = chunk->sequence == stream->order.next;

    if (is_next && !stream->framer.settled)
        framer_learn(&stream->framer, step->packet, chunk->sequence);

    struct roce_framing found = deliver(step, half, *chunk);

    if (is_next)
        *framing = found;
    deliver_held(step, half, step->flags & ROCE_VERDICT_RETRANSMISSION ? chunk->time_ns : 0);
}

void order_segment(struct step *step, struct half *half, const struct chunk *chunk)
{
    struct order *order = &stream_of(half)->order;
    struct roce_framing framing = {0};

    if (!order->started)
        order_start(order, chunk->sequence);
    if (order->held.count && chunk->sequence != order->next)
        skip_if_overdue(step, half);
    if (chunk->sequence != order->next)
        framing = order_recall(stream_of(half), step->packet, chunk->sequence);
    classify(step, half, chunk);
    if (sequence_distance(order->highest, chunk_end(chunk)) > 0) {
        order->highest = chunk_end(chunk);
        order->highest_id = step->packet->ip_id;
    }
    if (!hold_or_skip(step, half, chunk))
        deliver_now(step, half, chunk, &framing);
    if (!(step->flags & ROCE_VERDICT_RETRANSMISSION))
        order->recent[order->recent_count++ % STREAM_RECENT] = (struct recent_segment){
            chunk->sequence, chunk->length, framing, chunk->frame, chunk->time_ns};
    if (step->verdict)
        step->verdict->framing = framing;
}

void order_acknowledge(struct step *step, struct half *half, uint32_t sequence, bool with_data)
{
    struct order *order = &stream_of(half)->order;

    if (!order->started || (order->has_ack && sequence_distance(order->acknowledged, sequence) < 0))
        return;
    if (!order_is_passed(order)) {
        order->passed_ns = step->now_ns;
        order->passed_frame = step->frame;
    }
    /* TCP may hold an ACK back, so there is no telling when it was due. */
    if (upper_wants_acks(half) && (!order->has_ack || sequence != order->acknowledged))
        half->upper->ops->on_ack(step, half,
                                 (struct place){sequence, true, with_data, ROCE_UNKNOWN});
    order->has_ack = half->acknowledged = true;
    order->acknowledged = sequence;
    order->asked_again = order->held.count && sequence == order->next;
    if (sequence_distance(order->resends.until, sequence) >= 0)
        close_resends(step, half);

    /* Data may answer what waits behind the hole, so that cannot wait any longer. */
    if (order->held.count && with_data)
        skip_acknowledged(step, half);
    else if (order->held.count)
        skip_if_overdue(step, half);
}

void order_advance(struct step *step, struct half *half)
{
    skip_if_overdue(step, half);
    if (elapsed(stream_of(half)->order.resends.last_ns, step->now_ns) >= RESENDS_QUIET_NS)
        close_resends(step, half);
}

void order_conclude(struct step *step, struct half *half)
{
    struct order *order = &stream_of(half)->order;

    while (order->held.count)
        skip_hole(step, half);
    /* An ACK in the capture's last moments may have come just ahead of its data. */
    if (order_is_passed(order) && half->packets &&
        (order->has_end || elapsed(order->passed_ns, step->now_ns) >= MIRROR_SKEW_NS)) {
        uint32_t end = order->has_end ? order->end : order->acknowledged;

        if (sequence_distance(order->next, end) > 0)
            skip_to(step, half, end, order->passed_frame, order->passed_ns);
    }
    close_resends(step, half);
}
