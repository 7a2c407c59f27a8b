/*
 * What the engine tells its subscribers. Events come in the order of their frames, however many
 * threads did the analysis, and subscribing never changes a result.
 */
#ifndef ROCE_ENGINE_EVENTS_H
#define ROCE_ENGINE_EVENTS_H

#include "engine/connection.h"
#include "engine/verdict.h"

enum roce_event_kind {
    ROCE_EVENT_PACKET,         /* any frame, after all other events that it caused */
    ROCE_EVENT_OPENED,         /* a flow has become a connection, and has a number */
    ROCE_EVENT_PAIRED,         /* two flows are one connection from now on */
    ROCE_EVENT_WITHDRAWN,      /* a connection was refused, and gives its number back */
    ROCE_EVENT_EVICTED,        /* the last sight of a connection; its counts stay in the totals */
    ROCE_EVENT_MESSAGE,        /* a message has completed */
    ROCE_EVENT_GAP,            /* PSNs, or TCP bytes, are missing before a packet */
    ROCE_EVENT_RETRANSMISSION, /* one packet was sent again */
    ROCE_EVENT_NAK,
    ROCE_EVENT_RECOVERY,   /* an episode of resending is over */
    ROCE_EVENT_PAUSE,      /* a pause frame has set, renewed or ended a timer */
    ROCE_EVENT_RELATION,   /* also those that no verdict can carry, such as each packet of an ACK */
    ROCE_EVENT_OCCURRENCE, /* of a finding; those that sum up a state are only in snapshots */
    ROCE_EVENT_KINDS,
};

#define ROCE_EVENT_BIT(kind) (1u << (kind))

/* Enough of a frame that most subscribers need not decode it. */
struct roce_packet_event {
    const struct roce_frame *frame;
    const struct roce_verdict *verdict;
    uint32_t psn; /* these three only for ROCE_KIND_TRANSPORT */
    uint8_t opcode;
    uint8_t syndrome;
    uint8_t kind;
    bool malformed;
    uint32_t payload_length;
    uint32_t length;
};

struct roce_opened_event {
    struct roce_address source;
    struct roce_address destination;
    uint32_t qpn; /* at the destination; on iWARP, the TCP port */
    enum roce_transport transport;
};

struct roce_message_event {
    enum roce_verb verb;
    uint64_t bytes;
};

/* For a gap, a retransmission or a NAK. */
struct roce_sequence_event {
    uint32_t psn;    /* or a TCP sequence number */
    uint32_t amount; /* what is missing, or the bytes sent again */
    uint8_t syndrome;
};

struct roce_recovery_event {
    uint32_t psn;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t resent_packets;
    bool recovered;
};

/*
 * The timer as it now stands: unbroken since `start_ns`, and running until `end_ns` unless a later
 * event with the same `timer` says otherwise. Both are ROCE_UNKNOWN without a link speed.
 */
struct roce_pause_event {
    uint32_t timer;  /* from 0: one for each link, sender and priority */
    uint64_t source; /* MAC */
    uint16_t link;
    uint8_t priority; /* or ROCE_PRIORITY_ALL */
    uint16_t quanta;  /* 0 is XON */
    int64_t start_ns;
    int64_t end_ns;
};

struct roce_relation_event {
    enum roce_relation relation;
    uint64_t frame; /* earlier than the event's own, if that packet waited for its peer */
    uint64_t earlier_frame;
    int64_t latency_ns; /* or ROCE_UNKNOWN */
};

/* What only a snapshot, or the engine, could have said of a connection that is now evicted. */
struct roce_last_sight {
    struct roce_histogram round_trips[2][ROCE_LATENCY_KINDS]; /* of each end's requests */
    const struct roce_storage_queue *queue;                   /* or NULL */
};

struct roce_event {
    enum roce_event_kind kind;
    uint64_t frame; /* that was being analysed */
    int64_t time_ns;
    roce_flow flow; /* the requester's, for a message, gap, retransmission, NAK or recovery; or 0 */
    union {
        struct roce_packet_event packet;
        struct roce_opened_event opened;
        roce_flow peer; /* PAIRED, where `flow` leads, and WITHDRAWN */
        struct {
            const struct roce_connection *evicted;
            const struct roce_last_sight *last_sight;
        };
        struct roce_message_event message;
        struct roce_sequence_event sequence;
        struct roce_recovery_event recovery;
        struct roce_pause_event pause;
        struct roce_relation_event relation;
        const struct roce_occurrence *occurrence;
    };
};

/* `on_event` runs inside engine calls, on one thread at a time. What it is given is not its own. */
struct roce_subscriber {
    uint32_t kinds; /* ROCE_EVENT_BIT() of each */
    void (*on_event)(void *context, const struct roce_event *event);
    void *context;
};

#endif
