/*
 * Requesters are on one side of the tap and responders on the other. Connections take turns of a
 * few messages, and each packet comes from a random one of the turns under way. The responder is
 * run as a request passes the tap, and its answers wait in a queue until they would come back.
 * Only packets whose loss draws a NAK are lost, so there are no timeouts.
 */
#include "traffic.h"

#include <stdlib.h>

#include "base/macros.h"
#include "seeded/random.h"

#define PS_PER_US UINT64_C(1000000)

#define RESPONDER_RTT_PS (6 * PS_PER_US) /* from the tap and back to it */
#define REQUESTER_RTT_PS (3 * PS_PER_US)
#define RTT_JITTER_PS    (2 * PS_PER_US)
#define IDLE_STEP_PS     1000
#define PAUSE_PS         (40 * PS_PER_US) /* at most; one XOFF lasts 84 us at this speed */

enum {
    TURN_MESSAGES = 3,
    MESSAGE_PACKETS = 16,
    QUEUE_SIZE = 1 << 13,
    FIRST_QPN = 0x11,
    SYNDROME_ACK = 0x1F,
    SYNDROME_NAK = 0x60,
};

enum role {
    REQUESTER,
    RESPONDER
};

struct connection {
    uint32_t qpn[2];
    uint32_t next_psn;
    uint32_t msn;
    uint16_t host[2];
    uint16_t ip_id[2];
    uint16_t port;
    bool used;
};

struct message {
    enum verb verb;
    uint32_t psn;
    uint32_t length;
};

struct turn {
    struct connection connection;
    struct message messages[TURN_MESSAGES];
    uint32_t next_psn;     /* to send; PSNs are cut to 24 bits only on the wire */
    uint32_t fresh_psn;    /* the first that was never sent */
    uint32_t expected_psn; /* by the responder */
    uint64_t rewind_ps;    /* when the requester acts on the NAK; 0 without one */
    bool must_arrive;
};

struct traffic {
    const struct workload *workload;
    struct wire *wire;
    struct truth *truth;
    uint64_t random;
    uint64_t now_ps;

    struct turn *turns;
    uint32_t turn_count;
    struct connection *resting;
    uint32_t resting_count;
    uint32_t woken;   /* each resting connection gets one turn before any gets two */
    uint32_t *order;  /* in which the middle packets of a message pass, with --reorder */
    uint64_t planned; /* packets that the turns so far make, if none is lost */

    uint64_t return_free_ps;
    uint64_t queue_head;
    uint64_t queue_tail;
    struct packet queue[QUEUE_SIZE];
};

/* Indexed by whether the packet is its message's first, and whether it is the last. */
static const uint8_t data_opcodes[VERB_COUNT][2][2] = {
    [VERB_SEND] = {{OP_SEND_MIDDLE, OP_SEND_LAST}, {OP_SEND_FIRST, OP_SEND_ONLY}},
    [VERB_WRITE] = {{OP_WRITE_MIDDLE, OP_WRITE_LAST}, {OP_WRITE_FIRST, OP_WRITE_ONLY}},
    [VERB_READ] = {{OP_RESPONSE_MIDDLE, OP_RESPONSE_LAST}, {OP_RESPONSE_FIRST, OP_RESPONSE_ONLY}},
};

static bool happens(struct traffic *traffic, uint64_t per_million)
{
    return random_below(&traffic->random, MILLION) < per_million;
}

static uint32_t psn_count(const struct message *message)
{
    return (message->length + PATH_MTU - 1) / PATH_MTU;
}

static uint16_t source_port(struct traffic *traffic, const uint32_t qpn[2])
{
    uint64_t label = (uint64_t)qpn[0] * qpn[1];
    label ^= label >> 20;
    label = (label ^ label >> 40) & 0xFFFFF;
    /* Drawn for every style, so that the styles differ in nothing else. */
    uint32_t any = random_below(&traffic->random, 0x4000);
    const uint64_t low_bits[] = {
        [PORTS_LINUX] = (label & 0x3FFF) ^ label >> 14, [PORTS_RANDOM] = any, [PORTS_CONSTANT] = 0};
    return (uint16_t)(0xC000 + low_bits[traffic->workload->ports]);
}

static struct connection new_connection(struct traffic *traffic, uint32_t *last_qpns)
{
    struct connection connection = {.next_psn = random_below(&traffic->random, 1 << 24)};
    if (traffic->workload->psn_zero)
        connection.next_psn = 0;
    for (int role = REQUESTER; role <= RESPONDER; role++) {
        uint32_t host = 2 * random_below(&traffic->random, traffic->workload->hosts / 2) + role;
        last_qpns[host] += 1 + random_below(&traffic->random, 2);
        connection.host[role] = (uint16_t)host;
        connection.qpn[role] = FIRST_QPN + last_qpns[host];
        connection.ip_id[role] = (uint16_t)random_next(&traffic->random);
    }
    connection.port = source_port(traffic, connection.qpn);
    return connection;
}

static struct packet new_packet(struct connection *connection, enum role sender)
{
    return (struct packet){.dest_qp = connection->qpn[!sender],
                           .source_host = connection->host[sender],
                           .dest_host = connection->host[!sender],
                           .source_port = connection->port,
                           .ip_id = connection->ip_id[sender]++};
}

static void set_data(struct packet *packet, const struct message *message, uint32_t index)
{
    bool last = index + 1 == psn_count(message);
    packet->opcode = data_opcodes[message->verb][index == 0][last];
    packet->psn = message->psn + index;
    packet->payload_length = last ? message->length - index * PATH_MTU : PATH_MTU;
}

/* Lets time pass, and with it the responses that are due. */
static void wait_until(struct traffic *traffic, uint64_t time_ps)
{
    for (; traffic->queue_head != traffic->queue_tail; traffic->queue_head++) {
        const struct packet *packet = &traffic->queue[traffic->queue_head % QUEUE_SIZE];
        if (packet->time_ps > time_ps)
            break;
        wire_packet(traffic->wire, packet);
    }
    traffic->now_ps = time_ps;
}

static void queue_response(struct traffic *traffic, struct packet *packet)
{
    uint64_t ready_ps =
        traffic->now_ps + RESPONDER_RTT_PS + random_below(&traffic->random, RTT_JITTER_PS);
    packet->time_ps = ROCE_MAX(ready_ps, traffic->return_free_ps);
    traffic->return_free_ps = packet->time_ps + wire_duration_ps(traffic->wire, packet);
    if (traffic->queue_tail - traffic->queue_head == QUEUE_SIZE)
        wait_until(traffic, traffic->queue[traffic->queue_head % QUEUE_SIZE].time_ps);
    traffic->queue[traffic->queue_tail++ % QUEUE_SIZE] = *packet;
}

static struct packet new_response(struct turn *turn, uint8_t syndrome, uint32_t psn)
{
    struct packet packet = new_packet(&turn->connection, RESPONDER);
    packet.opcode = OP_ACKNOWLEDGE;
    packet.psn = psn;
    packet.aeth = (uint32_t)syndrome << 24 | (turn->connection.msn & 0xFFFFFF);
    return packet;
}

static void notify_congestion(struct traffic *traffic, struct turn *turn)
{
    struct packet packet = new_packet(&turn->connection, RESPONDER);
    packet.opcode = OP_CNP;
    queue_response(traffic, &packet);
    traffic->truth->ecn_ce++;
    traffic->truth->cnp++;
}

static void report_gap(struct traffic *traffic, struct turn *turn)
{
    struct packet packet = new_response(turn, SYNDROME_NAK, turn->expected_psn);
    queue_response(traffic, &packet);
    turn->rewind_ps = packet.time_ps + REQUESTER_RTT_PS;
    traffic->truth->nak_sequence++;
}

static void complete(struct traffic *traffic, struct turn *turn, const struct message *message)
{
    uint32_t count = psn_count(message);
    turn->connection.msn++;
    for (uint32_t i = message->verb == VERB_READ ? 0 : count - 1; i < count; i++) {
        struct packet packet = new_response(turn, SYNDROME_ACK, message->psn + i);
        if (message->verb == VERB_READ)
            set_data(&packet, message, i);
        queue_response(traffic, &packet);
    }
    traffic->truth->messages[message->verb]++;
    traffic->truth->bytes[message->verb] += message->length;
}

static const struct message *next_message(const struct turn *turn)
{
    const struct message *message = turn->messages;
    while (turn->next_psn - message->psn >= psn_count(message))
        message++;
    return message;
}

static struct packet next_request(struct turn *turn, const struct message *message)
{
    struct packet packet = new_packet(&turn->connection, REQUESTER);
    packet.address = UINT64_C(0x7F0000000000) + (uint64_t)message->psn * PATH_MTU;
    packet.message_length = message->length;
    if (message->verb == VERB_READ) {
        packet.opcode = OP_READ;
        packet.psn = message->psn;
        turn->next_psn += psn_count(message);
    } else {
        set_data(&packet, message, turn->next_psn++ - message->psn);
    }
    packet.ack_request = turn->next_psn == message->psn + psn_count(message);
    return packet;
}

/* Middle packets differ only in their numbers, so another can take this one's place. */
static void reorder(const struct traffic *traffic, const struct message *message,
                    struct packet *packet)
{
    uint32_t index = packet->psn - message->psn - 1;
    if (index >= traffic->workload->reorder)
        return;
    packet->psn += traffic->order[index] - index;
    packet->ip_id += traffic->order[index] - index;
}

static void send_request(struct traffic *traffic, struct turn *turn)
{
    const struct message *message = next_message(turn);
    struct packet packet = next_request(turn, message);
    bool in_order = packet.psn == turn->expected_psn;
    bool may_be_lost =
        in_order && !turn->must_arrive && turn->next_psn != turn->connection.next_psn;
    bool lost = may_be_lost && happens(traffic, traffic->workload->losses);

    turn->must_arrive = false;
    if (packet.psn != turn->fresh_psn) {
        traffic->truth->retransmitted_packets++; /* never lost before the tap, which counts it */
    } else {
        turn->fresh_psn = turn->next_psn;
        if (lost && happens(traffic, MILLION / 2))
            return;
    }

    reorder(traffic, message, &packet);
    packet.time_ps = traffic->now_ps;
    packet.marked = !lost && happens(traffic, traffic->workload->marks);
    wire_packet(traffic->wire, &packet);
    wait_until(traffic, traffic->now_ps + wire_duration_ps(traffic->wire, &packet));
    if (packet.marked)
        notify_congestion(traffic, turn);

    if (!in_order && !turn->rewind_ps)
        report_gap(traffic, turn);
    if (in_order && !lost) {
        turn->expected_psn = turn->next_psn;
        if (packet.ack_request)
            complete(traffic, turn, message);
    }
}

static void start_turn(struct traffic *traffic, struct turn *turn)
{
    struct connection *connection = &turn->connection;
    /* Without a connection's first packet, no report could say where its work began. */
    turn->must_arrive = !connection->used;
    traffic->truth->connections += !connection->used;
    connection->used = true;
    turn->next_psn = turn->fresh_psn = turn->expected_psn = connection->next_psn;

    uint32_t count = 1 + random_below(&traffic->random, TURN_MESSAGES);
    for (struct message *message = turn->messages; count--; message++) {
        message->verb =
            traffic->workload->mixed ? random_below(&traffic->random, VERB_COUNT) : VERB_WRITE;
        message->psn = connection->next_psn;
        message->length = 1 + random_below(&traffic->random, MESSAGE_PACKETS * PATH_MTU);
        if (traffic->workload->reorder)
            message->length = (uint32_t)(traffic->workload->reorder + 2) * PATH_MTU;
        connection->next_psn += psn_count(message);
        traffic->planned += psn_count(message) + 1;
    }
}

static void end_turn(struct traffic *traffic, struct turn *turn)
{
    const struct truth *truth = traffic->truth;
    uint64_t extra = truth->retransmitted_packets + truth->cnp + truth->pause_frames;
    if (traffic->planned + extra >= traffic->workload->packets) {
        *turn = traffic->turns[--traffic->turn_count];
        return;
    }
    if (traffic->resting_count) {
        uint32_t index = traffic->woken < traffic->resting_count
                             ? traffic->woken++
                             : random_below(&traffic->random, traffic->resting_count);
        struct connection next = traffic->resting[index];
        traffic->resting[index] = turn->connection;
        turn->connection = next;
    }
    start_turn(traffic, turn);
}

static void pause_requesters(struct traffic *traffic)
{
    wire_pause(traffic->wire, traffic->now_ps, UINT16_MAX);
    wait_until(traffic, traffic->now_ps + PS_PER_US + random_below(&traffic->random, PAUSE_PS));
    wire_pause(traffic->wire, traffic->now_ps, 0);
    traffic->truth->pause_frames += 2;
}

static void step(struct traffic *traffic, struct turn *turn)
{
    if (turn->rewind_ps && turn->rewind_ps <= traffic->now_ps) {
        turn->next_psn = turn->expected_psn;
        turn->rewind_ps = 0;
        turn->must_arrive = true; /* a responder sends only one NAK for a gap */
    }
    if (turn->next_psn == turn->connection.next_psn) {
        wait_until(traffic, traffic->now_ps + IDLE_STEP_PS);
        return;
    }
    if (happens(traffic, traffic->workload->pauses))
        pause_requesters(traffic);
    send_request(traffic, turn);
    if (turn->expected_psn == turn->connection.next_psn)
        end_turn(traffic, turn);
}

static void run(struct traffic *traffic, uint32_t *last_qpns)
{
    for (uint32_t i = 0; i < traffic->workload->reorder; i++) {
        uint32_t other = random_below(&traffic->random, i + 1);
        traffic->order[i] = traffic->order[other];
        traffic->order[other] = i;
    }
    for (uint32_t i = 0; i < traffic->turn_count; i++) {
        traffic->turns[i].connection = new_connection(traffic, last_qpns);
        start_turn(traffic, &traffic->turns[i]);
    }
    for (uint32_t i = 0; i < traffic->resting_count; i++)
        traffic->resting[i] = new_connection(traffic, last_qpns);
    while (traffic->turn_count)
        step(traffic, &traffic->turns[random_below(&traffic->random, traffic->turn_count)]);
    wait_until(traffic, UINT64_MAX);
}

bool traffic_generate(const struct workload *workload, struct wire *wire, struct truth *truth)
{
    uint32_t turn_count = ROCE_MIN(workload->interleaved, workload->connections);
    struct traffic *traffic = calloc(1, sizeof *traffic);
    struct turn *turns = calloc(turn_count, sizeof *turns);
    struct connection *resting = calloc(workload->connections, sizeof *resting);
    uint32_t *last_qpns = calloc(workload->hosts, sizeof *last_qpns);
    uint32_t *order = calloc(workload->reorder + 1, sizeof *order);
    bool allocated = traffic && turns && resting && last_qpns && order;

    if (allocated) {
        traffic->workload = workload;
        traffic->wire = wire;
        traffic->truth = truth;
        traffic->random = workload->seed;
        traffic->order = order;
        traffic->turns = turns;
        traffic->turn_count = turn_count;
        traffic->resting = resting;
        traffic->resting_count = workload->connections - turn_count;
        run(traffic, last_qpns);
    }
    free(order);
    free(last_qpns);
    free(resting);
    free(turns);
    free(traffic);
    return allocated;
}
