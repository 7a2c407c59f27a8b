/*
 * The analysis engine: packets go in; verdicts, events and snapshots come out. It has no I/O,
 * clock or threads of its own, and the caller serialises calls on one engine.
 */
#ifndef ROCE_ENGINE_ENGINE_H
#define ROCE_ENGINE_ENGINE_H

#include "dissector/packet.h"
#include "engine/connection.h"

struct roce_engine;

enum roce_verdict_flag {
    ROCE_VERDICT_DUPLICATE = 1 << 0,
    ROCE_VERDICT_RETRANSMISSION = 1 << 1,
    ROCE_VERDICT_TIMEOUT = 1 << 2, /* the first resend after silence */
    ROCE_VERDICT_GAP = 1 << 3,     /* `gap` PSNs, or TCP bytes, are missing before it */
    ROCE_VERDICT_OUT_OF_ORDER = 1 << 4,
    ROCE_VERDICT_NAK_SEQUENCE = 1 << 5,
    ROCE_VERDICT_NAK_RNR = 1 << 6,
    ROCE_VERDICT_NAK_FATAL = 1 << 7,
    ROCE_VERDICT_CE = 1 << 8,
    ROCE_VERDICT_CNP = 1 << 9,
    ROCE_VERDICT_BAD_ICRC = 1 << 10,
    ROCE_VERDICT_MALFORMED = 1 << 11,
    ROCE_VERDICT_VIOLATION = 1 << 12,
    ROCE_VERDICT_REPEATED_RESPONSE = 1 << 13, /* acknowledges or answers nothing new */
    ROCE_VERDICT_DURING_PAUSE = 1 << 14,      /* sent well after its priority was paused */
    ROCE_VERDICT_NEW_CONNECTION = 1 << 15,    /* on a QP number that an earlier one used */
    ROCE_VERDICT_BAD_MPA_CRC = 1 << 16,
    ROCE_VERDICT_TERMINATE = 1 << 17,
};
#define ROCE_VERDICT_FLAG_COUNT 18

/* The name of the flag 1 << bit, such as "retransmission". */
const char *roce_verdict_flag_name(unsigned bit);

/* How a packet relates to an earlier one. */
enum roce_relation {
    ROCE_RELATION_NONE,
    ROCE_RELATION_ACKNOWLEDGES,
    ROCE_RELATION_ANSWERS, /* a READ or atomic request */
    ROCE_RELATION_RESENDS,
    ROCE_RELATION_REFUSES,
    ROCE_RELATION_NOTIFIES, /* a CNP, of a CE mark */
    ROCE_RELATION_DUPLICATES,
    ROCE_RELATION_ACCEPTS, /* a CM reply, of its request */
};

/* What was known when the packet passed. Signed values may be ROCE_UNKNOWN. */
struct roce_verdict {
    uint32_t flags;
    uint32_t gap;
    roce_flow flow; /* a CM message has the flow of the connection that it manages */
    int32_t source_qp;
    int32_t priority;
    int64_t relative_psn;    /* from the requester's first PSN in the capture, without wrapping */
    int64_t message;         /* a request's message, counted from 1 for each requester */
    int64_t bytes_in_flight; /* requested and not yet acknowledged, after this packet */
    int64_t latency_ns;      /* of a response that yields a sample */
    int64_t pause_ns;        /* the longest that a pause frame asks for */
    enum roce_relation relation;
    uint64_t related_frame;
    struct roce_framing framing; /* for roce_iwarp_apply() */
    struct roce_capsule capsule;
};

struct roce_link {
    enum roce_relation relation;
    uint64_t frame;
    uint64_t earlier_frame;
    roce_flow flow;     /* of `frame` */
    int64_t latency_ns; /* or ROCE_UNKNOWN */
};

/* Callbacks may be NULL. They run inside engine calls, and must not call the engine. */
struct roce_listener {
    void *context;
    /* An episode has ended. Findings that judge the capture as a whole are only in snapshots. */
    void (*occurrence)(void *context, const struct roce_occurrence *occurrence);
    /*
     * Every relation, those too that no verdict could carry: each packet that a cumulative ACK
     * covers, and responses from before their connection was paired. Setting this also makes the
     * engine remember acknowledged packets, so that it can name the original of any resend.
     */
    void (*link)(void *context, const struct roce_link *link);
    /* The last sight of a connection. Its counts stay in the totals. */
    void (*evicted)(void *context, const struct roce_connection *connection);
};

#define ROCE_DSCP_COUNT 64

struct roce_engine_options {
    uint64_t link_speed;                   /* bits a second; 0 leaves it to the interfaces */
    int8_t dscp_priority[ROCE_DSCP_COUNT]; /* ROCE_UNKNOWN leaves it to DCBX, then DSCP / 8 */
    uint32_t max_connections;
    int64_t idle_timeout_ns;   /* roce_engine_advance() evicts what is idle this long; 0: never */
    int64_t min_timeout_ns;    /* the least silence after which a resend is called a timeout */
    int64_t pause_reaction_ns; /* how long packets may still pass after an XOFF */
    int64_t storm_ns;          /* an unbroken pause this long is a storm */
    roce_finding_set ignored;
    uint64_t hash_seed; /* give a random one; no output depends on it */
    struct roce_listener listener;
};

void roce_engine_default_options(struct roce_engine_options *options);

/* NULL if memory is short. */
struct roce_engine *roce_engine_create(const struct roce_engine_options *options);
void roce_engine_destroy(struct roce_engine *engine);

/* `verdict` may be NULL, which is faster. */
void roce_engine_feed(struct roce_engine *engine, const struct roce_packet *packet,
                      struct roce_verdict *verdict);

/* The same for many packets, faster still. */
void roce_engine_feed_batch(struct roce_engine *engine, const struct roce_packet *packets,
                            size_t count);

/*
 * The part of feeding a packet that needs no state. For most packets this one cache line is all
 * that the engine reads, and so all that has to move from the core that decoded it.
 */
struct roce_prepared {
    _Alignas(64) uint64_t identity; /* of the half */
    uint64_t fingerprint;
    int64_t time_ns;
    uint64_t address;
    union {
        uint32_t rkey;
        uint32_t msn; /* of a response */
    };
    uint32_t dma_length;
    uint32_t habit;
    uint32_t frame; /* the low bits */
    uint32_t psn : 24;
    uint32_t opcode : 8;
    uint16_t payload;
    uint16_t length;
    uint16_t wire_length;
    uint16_t ip_id;
    uint16_t scope; /* folded */
    uint8_t hop_limit;
    uint8_t flags;
};

/* Frames on their way into the engine. The caller gives both arrays room for `count` entries. */
struct roce_bulk {
    const struct roce_decode_options *options;
    const struct roce_frame *frames;
    struct roce_packet *packets; /* of only those frames that the engine may need whole */
    struct roce_prepared *prepared;
    size_t count;
};

/* Any thread may call this at any time, which leaves the engine's own thread less to do. */
void roce_engine_prepare_frames(const struct roce_engine *engine, const struct roce_bulk *bulk);
void roce_engine_feed_prepared(struct roce_engine *engine, const struct roce_bulk *bulk);

/* Any thread may call this too. It takes the page faults for a fast-growing connection table. */
void roce_engine_map_ahead(struct roce_engine *engine);

/* An interface's speed in bits a second, for the packets that follow. */
void roce_engine_set_link_speed(struct roce_engine *engine, uint16_t interface, uint64_t speed);

/* How many packets the capture has dropped so far, by its own account. */
void roce_engine_set_capture_drops(struct roce_engine *engine, uint64_t drops);

/*
 * For live captures, about once a second: all packets up to `now_ns` have been fed. Concludes what
 * has gone quiet and evicts what is idle. Visits every connection.
 */
void roce_engine_advance(struct roce_engine *engine, int64_t now_ns);

/* The capture has ended: concludes all that was waiting for more evidence. */
void roce_engine_finish(struct roce_engine *engine);

/* True once an allocation has failed. The engine carries on, but its figures are incomplete. */
bool roce_engine_out_of_memory(const struct roce_engine *engine);

/* The number of the flow's connection as it stands, or 0. */
uint32_t roce_engine_connection_number(const struct roce_engine *engine, roce_flow flow);

/* Both return false if the flow is gone. The histogram is of the flow's requests. */
bool roce_engine_connection(const struct roce_engine *engine, roce_flow flow,
                            struct roce_connection *connection);
bool roce_engine_histogram(const struct roce_engine *engine, roce_flow flow,
                           enum roce_latency_kind kind, struct roce_histogram *histogram);

#endif
