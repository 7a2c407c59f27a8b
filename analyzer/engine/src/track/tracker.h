/*
 * The PSN tracker: one requester's PSN space, as an observer sees it.
 *
 *      finished            acknowledged              next
 *   ------|--------------------|-----------------------|------
 *         | held up by a hole  | in flight             | not yet seen
 *
 * A mirror may show an ACK before its request, so `acknowledged` can also run ahead of `next`.
 */
#ifndef ENGINE_TRACKER_H
#define ENGINE_TRACKER_H

#include "clock.h"
#include "dissector/packet.h"
#include "engine/connection.h"
#include "store/samples.h"
#include "track/psn.h"
#include "track/window.h"

struct half;
struct roce_engine;
struct step;

#define PAYLOAD_ALIGNMENT 4
#define MTU_MIN           256
#define MTU_MAX           4096

/* How far a mirror or a merge may shift one direction's packets against the other's. */
#define MIRROR_SKEW_NS (2 * MILLISECONDS)

/* What is known of a requester's PSNs before its first request. */
enum tracker_hint {
    HINT_NONE,
    HINT_STARTING_PSN, /* CM announced `next` */
    HINT_ACKNOWLEDGED, /* a response acknowledged all before `next` */
};

/* The sequence of opcodes and MSNs so far, for conformance.c. */
struct grammar {
    uint32_t write_left; /* of the RETH's length */
    uint8_t last_opcode;
    bool follows;     /* the next PSN directly follows last_opcode */
    bool write_sized; /* write_left holds */
    bool has_msn;
    uint32_t msn;
    uint32_t messages_at_msn;
    uint8_t msn_lag;
    uint8_t msn_stuck;
};

/* All that a steady request needs comes first, as far as the grammar's opcode. */
struct tracker {
    struct window window;
    int64_t next;
    int64_t clock_ns; /* of the last request or response */
    int64_t busy_ns;
    uint64_t bytes_in_flight;
    uint32_t messages_begun;
    bool started;
    bool mid_message;
    bool had_gap;
    uint8_t window_order;
    struct grammar grammar;

    uint32_t awaiting_reply; /* READs and atomics in the window */
    int64_t acknowledged;
    int64_t finished;
    bool recovering; /* episode.c wants to hear of progress */
    bool held_up;    /* `finished` waits at a hole that is acknowledged */
    bool spilled;    /* finished work waits in the trouble's spill for its ACK */
    uint8_t hint;
    uint32_t messages_finished;
    uint32_t message_length; /* of the message being finished, by its RETH; 0 if unknown */
    uint64_t message_bytes;
    uint8_t message_verb;
    bool message_open;
    bool answered;
    bool has_holes;             /* the trouble has its list of missing replies */
    uint16_t largest_delivered; /* payload */

    int64_t resent_until; /* an ACK below this may answer either copy, and gives no latency */
    int64_t regular_from; /* all requests from here on came by the short cut, and broke no rule */
    int64_t response_ns;
    struct samples latency[ROCE_LATENCY_KINDS];
    struct roce_work completed[ROCE_VERB_COUNT];
    int64_t first;
    int64_t lowest; /* below `first` after a resend from before the capture */
    int64_t first_ns;
    int64_t paused_ns;
    uint32_t first_signature; /* of the headers at `first`; 0 if that was not seen */
};

/* A response, or a run of READ responses, in the form that can wait for its connection to pair. */
struct response {
    int64_t time_ns;
    uint64_t frame;
    uint32_t psn; /* of the last packet */
    uint32_t packets;
    uint32_t msn;
    uint16_t payload;
    uint8_t opcode;
    uint8_t syndrome;
    bool incomplete; /* other responses were seen and not kept, so what this skips is no hole */
};

static inline unsigned traits_of(uint8_t opcode)
{
    return roce_opcodes[opcode].traits;
}

static inline bool is_mtu(uint32_t size)
{
    return size >= MTU_MIN && size <= MTU_MAX && !(size & (size - 1));
}

static inline bool is_reliable(uint8_t transport)
{
    return transport == ROCE_TRANSPORT_RC || transport == ROCE_TRANSPORT_XRC;
}

static inline bool response_is_nak(const struct response *response)
{
    return roce_syndrome_kind(response->syndrome) != ROCE_SYNDROME_ACK;
}

static inline bool response_is_fatal(const struct response *response)
{
    return roce_syndrome_kind(response->syndrome) == ROCE_SYNDROME_NAK &&
           roce_syndrome_code(response->syndrome) != ROCE_NAK_SEQUENCE;
}

/* The MTU at which `packets` packets carry `bytes`, or 0. */
static inline uint16_t mtu_of(uint64_t bytes, int64_t packets)
{
    uint64_t size = packets > 0 && bytes % (uint64_t)packets == 0 ? bytes / (uint64_t)packets : 0;

    return size <= MTU_MAX && is_mtu((uint32_t)size) ? (uint16_t)size : 0;
}

static inline uint32_t packets_for(uint32_t length, unsigned mtu)
{
    return length ? (length - 1) / mtu + 1 : 1;
}

static inline uint32_t read_span(uint32_t length, unsigned mtu)
{
    return ROCE_MIN(packets_for(length, mtu), PSN_SIGN - 1u);
}

/* A READ's last response shows by its PSN how large the others are. 0 if it is no such thing. */
static inline uint16_t mtu_by_last_reply(const struct sent *read, int64_t psn,
                                         const struct response *reply)
{
    if (roce_opcodes[read->opcode].verb != ROCE_VERB_READ ||
        !(traits_of(reply->opcode) & ROCE_OP_LAST) || reply->payload > read->dma_length)
        return 0;
    return mtu_of(read->dma_length - reply->payload, psn - read->psn);
}

/* `due` is how many of a WRITE's bytes were to come with this packet and after, if `sized`. */
static inline void grammar_advance(struct grammar *grammar, uint8_t opcode, uint32_t size,
                                   uint32_t due, bool sized)
{
    grammar->write_sized = sized;
    grammar->write_left = due - size;
    grammar->last_opcode = opcode;
}

static inline bool tracker_is_busy(const struct tracker *tracker)
{
    return (tracker->window.count | tracker->mid_message) != 0;
}

/* A guess at what the next response will time. */
static inline enum roce_latency_kind tracker_next_latency(const struct tracker *tracker)
{
    return tracker->awaiting_reply ? ROCE_LATENCY_READ : ROCE_LATENCY_ACK;
}

static inline void tracker_advance_clock(struct tracker *tracker, int64_t now_ns)
{
    add_time(&tracker->busy_ns, elapsed(tracker->clock_ns, now_ns) * tracker_is_busy(tracker));
    tracker->clock_ns = now_ns;
}

/* requests.c */
void tracker_request(struct step *step, struct half *half);
void tracker_start(struct tracker *tracker, int64_t psn);
void tracker_set_mtu(struct half *half, uint16_t mtu);
void tracker_infer_mtu(struct half *half, uint16_t mtu); /* 0 changes nothing */
void tracker_set_span(struct tracker *tracker, uint32_t index, uint32_t span);
void tracker_reach_back(struct tracker *tracker, int64_t psn);
uint32_t request_signature(const struct roce_packet *packet);

/* responses.c */
struct response response_of(const struct roce_packet *packet);
void tracker_response(struct step *step, struct half *requester, const struct response *response);

/* The first PSN that the requester still needs a response to, by what has passed here. */
int64_t tracker_unanswered(const struct half *half);

/* completion.c */
void tracker_finish_acknowledged(struct roce_engine *engine, struct half *half, int64_t now_ns);
void tracker_give_up_waiting(struct roce_engine *engine, struct half *half, int64_t now_ns);
void tracker_give_up_replies(struct roce_engine *engine, struct half *half, int64_t now_ns);
void tracker_make_room_for_hole(struct roce_engine *engine, struct half *half);
bool tracker_make_room(struct roce_engine *engine, struct half *half);
void tracker_close(struct roce_engine *engine, struct half *half);

static inline uint64_t sent_bytes(const struct sent *sent)
{
    const struct roce_opcode *opcode = &roce_opcodes[sent->opcode];

    if (opcode->verb == ROCE_VERB_READ)
        return sent->dma_length;
    return opcode->verb == ROCE_VERB_ATOMIC ? sizeof(uint64_t) : sent->payload;
}

#endif
