#include "storage/split.h"

#include "core/paused.h"

static int32_t distance(uint32_t from, uint32_t to)
{
    return (int32_t)(to - from);
}

static struct flight *flight_of(const struct passing *packet)
{
    return &packet->wire->flights[packet->sender];
}

/* It passes for the first time, and yet after something that was sent later. */
static bool is_behind(const struct passing *packet)
{
    const struct flight *flight = flight_of(packet);

    return packet->place.has_position && flight->has_sent &&
           distance(flight->sent, packet->place.position) < 0;
}

static void move_on(struct flight *flight, int64_t now_ns, bool was_busy)
{
    add_time(&flight->busy_ns, was_busy ? elapsed(flight->last_ns, now_ns) : 0);
    flight->last_ns = ROCE_MAX(flight->last_ns, now_ns);
}

/* An ACK may be held back, or missed by the capture. So its lack proves nothing for long. */
static bool is_brief(int64_t from_ns, int64_t to_ns)
{
    return elapsed(from_ns, to_ns) < BRIEF_SILENCE_NS;
}

void wire_on_send(const struct passing *packet, unsigned edges)
{
    struct flight *flight = flight_of(packet);
    bool behind = is_behind(packet);

    move_on(flight, packet->now_ns,
            (flight->moving && edges == ROCE_OP_LAST) ||
                (flight->unacknowledged && (behind || is_brief(flight->last_ns, packet->now_ns))));
    flight->moving += edges == ROCE_OP_FIRST;
    flight->moving -= edges == ROCE_OP_LAST && flight->moving;
    flight->lost_upstream |= behind;
    if (behind || !packet->place.has_position)
        return;
    flight->sent = packet->place.position;
    flight->sent_ns = packet->now_ns;
    flight->has_sent = flight->unacknowledged = true;
}

void wire_on_resend(const struct passing *packet)
{
    struct flight *flight = flight_of(packet);

    move_on(flight, packet->now_ns, flight->unacknowledged && !flight->refused);
}

/* From when an ACK was due for all that it covers. */
static int64_t due_since(const struct passing *ack)
{
    return ack->place.sent_ns == ROCE_UNKNOWN ? ack->now_ns : ack->place.sent_ns;
}

static bool covers(const struct passing *ack, uint32_t position)
{
    return distance(position, ack->place.position) > 0;
}

static bool is_held_up(const struct flight *flight, int64_t round_trip_ns)
{
    return round_trip_ns >= SLOW_COMMAND_NS && flight->round_trips >= USUAL_ROUND_TRIPS &&
           (round_trip_ns - SLOW_COMMAND_NS) / HELD_UP_FACTOR >
               flight->round_trips_ns / (int64_t)flight->round_trips;
}

void wire_on_ack(const struct passing *ack)
{
    struct flight *flight = flight_of(ack);
    bool ends = flight->unacknowledged && covers(ack, flight->sent);
    int64_t sent_ns =
        ends && ack->place.sent_ns == ROCE_UNKNOWN ? flight->sent_ns : ack->place.sent_ns;

    if (!is_brief(flight->last_ns, due_since(ack)) && !flight->moving)
        move_on(flight, due_since(ack), false);
    move_on(flight, ack->now_ns, flight->unacknowledged || flight->moving);
    flight->unacknowledged &= !ends;
    flight->refused = false;
    if (sent_ns == ROCE_UNKNOWN || sent_ns > ack->now_ns)
        return;

    int64_t round_trip = elapsed(sent_ns, ack->now_ns);

    if (is_held_up(flight, round_trip))
        return;
    add_time(&flight->round_trips_ns, round_trip);
    flight->least_round_trip_ns =
        flight->round_trips++ ? ROCE_MIN(flight->least_round_trip_ns, round_trip) : round_trip;
}

/* It acknowledges much sooner than the host does, and nothing of its own got lost on the way. */
bool wire_is_near_target(const struct wire *wire)
{
    const struct flight *host = &wire->flights[PARTY_HOST];
    const struct flight *target = &wire->flights[PARTY_TARGET];

    return host->round_trips && target->round_trips && !target->lost_upstream &&
           host->least_round_trip_ns * NEARER_FACTOR < target->least_round_trip_ns;
}

/* Returns the time that has passed since the command's last event. */
static int64_t advance(struct split *split, const struct passing *packet, int64_t to_ns)
{
    int64_t passed = elapsed(split->until_ns, to_ns);

    split->until_ns += passed;
    split->busy_ns = packet->wire->flights[PARTY_TARGET].busy_ns;
    return passed;
}

/*
 * A connection keeps its order. So if a later command was served first, the target had nothing to
 * send for this one by the time that the later one came. After that, its packet may have waited in
 * the adapter, behind others or for a pause.
 */
static void book_silence(struct split *split, const struct passing *packet, int64_t to_ns)
{
    int64_t from_ns = split->until_ns;
    int64_t busy_ns = packet->wire->flights[PARTY_TARGET].busy_ns - split->busy_ns;
    bool brief = is_brief(from_ns, to_ns);

    advance(split, packet, to_ns);
    if (packet->sender == PARTY_HOST || !is_behind(packet))
        from_ns = ROCE_MAX(from_ns, packet->wire->served_ns);

    int64_t left = elapsed(from_ns, to_ns);
    int64_t held =
        left && packet->target ? paused_between(packet->shard, packet->target, from_ns, to_ns) : 0;

    held = ROCE_MIN(left, ROCE_MAX(held, brief ? 0 : busy_ns));
    add_time(&split->network_ns, held);
    add_time(&split->silent_ns, brief ? 0 : left - held);
}

static void launch(struct split *split, const struct passing *packet)
{
    split->position = packet->place.position;
    split->sender = (uint8_t)packet->sender;
    split->in_flight = packet->place.has_position;
}

struct split split_begin(const struct passing *command)
{
    struct split split = {.until_ns = command->now_ns};

    advance(&split, command, command->now_ns);
    launch(&split, command);
    return split;
}

void split_on_send_end(struct split *split, const struct passing *packet)
{
    add_time(&split->network_ns, advance(split, packet, packet->now_ns));
    launch(split, packet);
}

void split_on_service(struct split *split, const struct passing *packet, unsigned edges,
                      int64_t sent_ns)
{
    if (split->moving && edges)
        add_time(&split->network_ns, advance(split, packet, packet->now_ns));
    else
        book_silence(split, packet, packet->now_ns);
    split->moving += edges == ROCE_OP_FIRST;
    split->moving -= edges == ROCE_OP_LAST && split->moving;
    launch(split, packet);
    packet->wire->served_ns = ROCE_MAX(packet->wire->served_ns, sent_ns);
}

static bool awaits(const struct split *split, const struct passing *packet)
{
    return split->in_flight && split->sender == packet->sender;
}

/* A target without a receive for a command has itself to blame. A host without one is neither. */
static void book_flight(struct split *split, const struct passing *packet)
{
    int64_t passed = advance(split, packet, packet->now_ns);

    if (!flight_of(packet)->refused)
        add_time(&split->network_ns, passed);
    else if (packet->sender == PARTY_TARGET)
        add_time(&split->unclear_ns, passed);
}

bool split_on_resend(struct split *split, const struct passing *packet)
{
    if (!awaits(split, packet) || distance(packet->place.position, split->position) < 0)
        return false;
    book_flight(split, packet);
    return true;
}

void split_on_ack(struct split *split, const struct passing *ack)
{
    if (!awaits(split, ack) || !covers(ack, split->position))
        return;
    split->in_flight = false;
    if (ack->place.with_data)
        return;
    if (!split->moving && !is_brief(split->until_ns, due_since(ack)))
        book_silence(split, ack, due_since(ack));
    add_time(&split->network_ns, advance(split, ack, ack->now_ns));
}

/* The usual trip to the host is no part of a latency here, but a hold-up on it is. */
bool split_on_last_ack(struct split *split, const struct passing *ack)
{
    if (!awaits(split, ack) || !covers(ack, split->position))
        return false;

    int64_t took = elapsed(ROCE_MAX(split->until_ns, due_since(ack)), ack->now_ns);

    if (is_held_up(flight_of(ack), took)) {
        split->until_ns += took;
        add_time(&split->network_ns, took);
    }
    return true;
}

void split_conclude(const struct split *split, const struct wire *wire, int64_t latency_ns,
                    int64_t spent_ns[ROCE_BLAME_COUNT])
{
    int64_t network = ROCE_MIN(split->network_ns, latency_ns);
    int64_t unclear = ROCE_MIN(split->unclear_ns, latency_ns) +
                      (wire_is_near_target(wire) ? 0 : ROCE_MIN(split->silent_ns, latency_ns));

    spent_ns[ROCE_BLAME_NETWORK] = network;
    spent_ns[ROCE_BLAME_UNCLEAR] = ROCE_MIN(unclear, latency_ns - network);
    spent_ns[ROCE_BLAME_TARGET] = latency_ns - network - spent_ns[ROCE_BLAME_UNCLEAR];
}
