/*
 * A discrete-event model of RC queue pairs on two hosts, and of the link between them. It follows
 * the transport's rules as an endpoint does, and shares no logic with the engine that it tests.
 * Its PSNs count from 0 for each requester; `first_psn` is added only on the wire.
 */
#ifndef ROCE_MODEL_MODEL_H
#define ROCE_MODEL_MODEL_H

#include "engine/metrics.h"
#include "scenario.h"
#include "seeded/random.h"

#define MAX_MESSAGES    32
#define LONGEST_MESSAGE 80 /* packets */
#define MAX_PSNS        (MAX_MESSAGES * LONGEST_MESSAGE)

struct message {
    enum roce_verb verb;
    uint32_t length;
    uint32_t psn;
    uint32_t psn_count;
    bool immediate;
    unsigned refusals; /* RNR NAKs that it has yet to draw */
    int64_t posted_ns;
};

enum packet_type {
    PACKET_REQUEST,
    PACKET_REPLY,
    PACKET_ACK,
    PACKET_SEQUENCE_NAK,
    PACKET_RNR_NAK,
    PACKET_CNP,
};

struct packet {
    struct stream *stream;
    enum packet_type type;
    uint32_t psn;
    uint32_t msn;
    uint16_t ip_id;
    bool restarts; /* a READ response that is First though it is not its message's first */
    bool marked;   /* CE */

    /* Known to the model alone. */
    bool resend;
    bool timeout; /* the first packet after the timer ran out */
    bool copy;    /* made by the network or the mirror */
};

enum fate {
    ALIVE,
    RETRIES_EXCEEDED,
    RNR_RETRIES_EXCEEDED
};

struct requester {
    uint32_t oldest; /* the first PSN that is not done */
    uint32_t next;   /* to send */
    uint32_t fresh;  /* the first that was never sent */
    bool done[MAX_PSNS];
    int64_t deadline_ns; /* 0 while the timer is off */
    int64_t backoff_ns;  /* what timeouts in a row have added to the wait */
    int64_t free_ns;
    int64_t rnr_until_ns;
    unsigned retries;
    unsigned rnr_retries;
    bool retrying; /* since the last progress */
    bool timed_out;
    bool send_scheduled;
    bool timer_scheduled;

    enum fate fate;
    unsigned timeouts;
    unsigned naks_obeyed;
    struct roce_work completed[ROCE_VERB_COUNT];
};

struct responder {
    uint32_t expected;
    uint32_t msn;
    bool held[MAX_PSNS];
    unsigned held_count;
    bool nak_sent;
    bool ack_owed;
    int64_t free_ns;
};

/* One PSN space: the requester at one end of a QP, and the responder at the other. */
struct stream {
    struct qp *qp;
    unsigned host; /* the requester's */
    uint32_t first_psn;
    uint8_t rnr_code;
    uint32_t psn_count;
    struct message messages[MAX_MESSAGES];
    uint8_t message_of[MAX_PSNS];
    struct requester requester;
    struct responder responder;
};

/* All by host. */
struct qp {
    uint32_t number[2];
    uint16_t port[2];
    struct stream streams[2];
};

struct model;
typedef void action(struct model *model, const struct packet *packet);

struct event {
    int64_t time_ns;
    uint64_t order; /* among events at the same time */
    action *act;
    struct packet packet;
};

struct events {
    struct event *items;
    size_t count;
    size_t capacity;
};

enum tap_side {
    BEFORE_TAP,
    AFTER_TAP
};

struct model {
    struct scenario scenario;
    struct qp qps[MAX_QPS];
    int64_t now_ns;
    uint64_t scheduled;
    struct events agenda; /* a heap */
    uint16_t ip_id[2];
    int64_t next_cnp_ns[2];
    unsigned departures;
    int64_t hole_closes_ns;

    struct events captured; /* in order of time */
    /* Of requests and replies, by enum tap_side. */
    unsigned lost[2];
    unsigned delayed[2];
};

/* Runs until every requester has finished or given up. Ends the program if memory is short. */
struct model *model_run(const struct scenario *scenario);
void model_free(struct model *model);

/* The rest is for the model's own parts. */
void schedule(struct model *model, int64_t time_ns, action *act, struct packet packet);
void events_append(struct events *events, struct event event);
void plan_work(struct model *model);
action link_send, requester_wake, requester_receive, responder_receive;

static inline uint32_t draw(struct model *model, uint32_t limit)
{
    return random_below(&model->scenario.random, limit);
}

static inline bool percent(struct model *model, unsigned chance)
{
    return draw(model, 100) < chance;
}

static inline struct message *message_at(struct stream *stream, uint32_t psn)
{
    return &stream->messages[stream->message_of[psn]];
}

static inline uint32_t message_end(const struct message *message)
{
    return message->psn + message->psn_count;
}

static inline bool needs_reply(const struct message *message)
{
    return message->verb == ROCE_VERB_READ || message->verb == ROCE_VERB_ATOMIC;
}

static inline bool is_sliced(const struct scenario *scenario, const struct message *message)
{
    return scenario->style->slices_writes && message->verb == ROCE_VERB_WRITE;
}

/* The PSN after those that a request packet uses. */
static inline uint32_t request_end(struct stream *stream, uint32_t psn)
{
    const struct message *message = message_at(stream, psn);
    return needs_reply(message) ? message_end(message) : psn + 1;
}

/* Often enough within a long message that the window cannot fill without one. */
static inline bool asks_for_ack(const struct scenario *scenario, struct stream *stream,
                                uint32_t psn)
{
    const struct message *message = message_at(stream, psn);
    return request_end(stream, psn) == message_end(message) ||
           (psn - message->psn + 1) % (scenario->window / 2) == 0;
}

static inline unsigned sender_of(const struct packet *packet)
{
    return packet->stream->host ^ (packet->type != PACKET_REQUEST);
}

uint32_t payload_length(const struct scenario *scenario, const struct packet *packet);
/* Adds the message that `psn` ends on the wire, if it ends one, to the work of its verb. */
void add_work(const struct scenario *scenario, struct stream *stream, uint32_t psn,
              struct roce_work *work);

#endif
