/*
 * A half is the packets from one address to one QP at another: its sender's requests, and its
 * sender's responses to the other half. A connection is two halves that point at each other.
 */
#ifndef CORE_HALF_H
#define CORE_HALF_H

#include "core/pair.h"
#include "core/prepared.h"
#include "dissector/nccl.h"
#include "engine/engine.h"
#include "engine/sequence.h"
#include "engine/thresholds.h"
#include "store/samples.h"

/* Flags in `source_qpn`, so that a UD or TCP key never equals an RC key. */
#define KEY_DATAGRAM (1u << 24)
#define KEY_TCP      (1u << 25)

#define ECN_MASK 3
#define ECN_CE   3

/* What a half's requests achieved. Each transport's private state begins with this. */
struct work {
    struct roce_work completed[ROCE_VERB_COUNT];
    struct samples latency[ROCE_LATENCY_KINDS];
};

struct progress_mark {
    int64_t time_ns;
    uint64_t wire_bytes;
};

struct ecn_loop {
    struct sighting marks;
    struct sighting unanswered; /* the newest mark, until a CNP follows */
    struct sighting cnps_sent;
    uint16_t cnp_ip_id; /* of the last one sent */
    bool cnp_ids_vary;
    uint32_t cnp_position; /* after the last one sent, among its pair's recent packets */
    uint64_t answers;
    int64_t delay_ns; /* summed over the answers */
    struct progress_mark first_cnp;
    struct progress_mark last_cnp;
    int64_t run_start_ns; /* of the CNPs that have come without a break */
};

/* Totals of the requests that are held back. It is the first member of a struct in flow/reuse.c. */
struct held_packets {
    uint32_t count;
    uint64_t wire_bytes;
    uint64_t payload_bytes;
};

/* The first gaps in a UC half's PSNs. The tracker owns them. */
struct gaps {
    uint32_t count;
    uint32_t psns[GAPS_LOCATED];
    struct sighting missing[GAPS_LOCATED];
};

/* Counts that a healthy half never needs. None of them is ever lowered. */
struct cold {
    uint64_t resent_packets; /* on RC, these three are of the episodes that have closed */
    uint64_t resent_bytes;
    uint64_t timeouts;
    uint64_t nak_sequence_sent;
    uint64_t nak_rnr_sent;
    uint64_t nak_fatal_sent;
    uint64_t icrc_bad;
    struct sighting late;
    struct sighting undecided; /* packets that are late, unless a go-back follows them at once */
    uint64_t late_in_episodes;
    struct roce_lateness_facts lateness;
    struct sighting unseen;             /* acknowledged, so the capture missed them */
    struct sighting unresolved;         /* with nothing to say who lost them */
    uint64_t copies;                    /* duplicates of its packets */
    int64_t repeated_ack_ns;            /* when it last sent the same ACK again, or 0 */
    uint32_t episodes[ROCE_COPY_KINDS]; /* of losses, by what passed of the first copy */
    roce_finding_set findings;
    struct held_packets *held;
    struct gaps *gaps;
    struct progress *progress; /* only where there are nothing but samples */
    struct ecn_loop ecn;
};

/* From the CM exchange, on the half that the client sends. */
struct setup {
    struct roce_setup view;
    uint8_t carrier;
    struct roce_service service;
    int8_t rnr_retry_counts[2]; /* that the client and the server obey */
};

struct half {
    _Alignas(64) uint64_t identity;
    uint64_t signature; /* that a packet needs for the fast path, or 0; see step_signature() */
    struct work *work;  /* NULL until it needs one */
    struct pair *pair;
    uint64_t packets;
    uint64_t wire_bytes;
    uint64_t payload_bytes;
    int64_t last_ns;

    const struct transport_ops *ops; /* NULL while it has only carried CNPs */
    struct half *peer;
    struct cold *cold;
    uint32_t id;           /* its shard in the top bits, and its slot there */
    uint32_t serial;       /* 0 in a free slot */
    uint32_t response_psn; /* of the last response sent */
    uint16_t mtu;
    uint16_t ip_id;
    uint16_t source_port;
    uint16_t psn_bucket; /* under which pairing has filed it */
    uint8_t id_rises;    /* how many IPv4 IDs in a row have counted up */
    bool id_repeats;
    uint8_t priority;
    uint8_t watch; /* the traits of the requests that an upper layer wants to see */
    bool has_good_icrc;
    bool has_responded;
    bool has_data;   /* the QoS values are from a request or a payload, not just an ACK */
    bool mtu_unseen; /* `mtu` is from CM or from arithmetic: no packet of that size has passed */
    uint8_t transport;
    uint8_t carrier;
    uint8_t direction; /* in its pair */
    uint8_t qos_flags; /* the packet flags that say which of the next two hold */
    uint8_t traffic_class;
    uint8_t pcp;
    uint8_t paired_by;
    uint8_t protocol;
    uint8_t misfits;      /* messages that fit no protocol */
    uint8_t severity;     /* the worst among its findings */
    uint8_t sample_level; /* see flow/trail.h */
    bool port_varies : 1;
    bool leads : 1;         /* it sent its connection's first packet */
    bool numbered : 1;      /* it is a connection, or part of one */
    bool replaced : 1;      /* out of the table: a later connection has its QP number */
    bool acknowledged : 1;  /* by TCP, whose ACKs are not its peer's packets */
    uint8_t non_offers : 3; /* WRITEs that had the size of NCCL's clear-to-send, and were none */

    uint64_t first_frame;
    int64_t first_ns;
    uint64_t scope;
    uint32_t qpn;        /* at the destination; or the TCP port */
    uint32_t source_qpn; /* only with KEY_DATAGRAM or KEY_TCP */
    struct upper *upper;
    struct setup *setup;
    struct unpaired *unpaired;
};

/* Each point's serials begin this far apart. Two flows would also need the same slot to meet. */
#define POINT_SERIAL_SHIFT 24

#define HALF_SLOT_BITS 28
#define HALF_SLOT_MASK ((1u << HALF_SLOT_BITS) - 1)

static inline roce_flow half_flow(const struct half *half)
{
    return half ? (roce_flow)half->serial << 32 | half->id : 0;
}

static inline unsigned flow_shard(roce_flow flow)
{
    return (uint32_t)flow >> HALF_SLOT_BITS;
}

static inline uint32_t flow_slot(roce_flow flow)
{
    return flow & HALF_SLOT_MASK;
}

static inline const struct roce_address *half_source(const struct half *half)
{
    return &half->pair->addresses[half->direction];
}

static inline const struct roce_address *half_destination(const struct half *half)
{
    return &half->pair->addresses[!half->direction];
}

static inline struct path *half_path(const struct half *half)
{
    return &half->pair->paths[half->direction];
}

static inline struct path *half_return_path(const struct half *half)
{
    return &half->pair->paths[pair_reverse(half->pair, half->direction)];
}

static inline bool half_has_port(const struct half *half)
{
    return !half->port_varies &&
           (half->carrier == ROCE_CARRIER_ROCEV2_IPV4 || half->carrier == ROCE_CARRIER_ROCEV2_IPV6);
}

static inline bool half_is_reliable(const struct half *half)
{
    return half->transport == ROCE_TRANSPORT_RC || half->transport == ROCE_TRANSPORT_XRC;
}

/* Whether the capture may lack the answers to its requests, or not know them as such. */
static inline bool half_is_blind(const struct half *half)
{
    return !half->peer &&
           (!half_return_path(half)->seen || half_return_path(half)->unpaired_responders);
}

/* For reading only: all zeros for a healthy half, or for NULL. */
const struct cold *cold_or_none(const struct half *half);

static inline struct sighting cold_late(const struct cold *cold)
{
    return sighting_sum(cold->late, cold->undecided);
}

static inline struct setup *half_setup(const struct half *half)
{
    return half->setup || !half->peer ? half->setup : half->peer->setup;
}

static inline enum roce_protocol half_protocol(const struct half *half)
{
    return half->protocol || !half->peer ? half->protocol : half->peer->protocol;
}

/* Whether the request may be NCCL's clear-to-send, by its headers. */
static inline bool half_may_offer(const struct half *half, const struct prepared *packet)
{
    const unsigned only = ROCE_OP_FIRST | ROCE_OP_LAST;

    return (packet->role.traits & only) == only && half->non_offers < MISFITS_MAX &&
           !takes_receive(packet->opcode) && roce_nccl_has_offer_size(packet->payload);
}

static inline void half_follow_ip_id(struct half *half, uint16_t id)
{
    uint16_t rise = (uint16_t)(id - half->ip_id);

    /* One stray, such as a late packet or a wrap during silence, does not undo the rest. */
    if (rise == 0 || rise >= ID_STEP_MAX) {
        if (half->id_rises)
            half->id_rises--;
    } else if (half->id_rises < ID_RISES_MAX) {
        half->id_rises++;
    }
    half->id_repeats = rise == 0;
    half->ip_id = id;
}

static inline void half_count_packet(struct half *half, uint32_t length, uint32_t payload,
                                     int64_t time_ns)
{
    half->packets++;
    half->wire_bytes += length;
    half->payload_bytes += payload;
    half->last_ns = ROCE_MAX(half->last_ns, time_ns);
}

static inline bool packet_is_marked(const struct roce_packet *packet)
{
    return (packet->traffic_class & ECN_MASK) == ECN_CE;
}

/* An Acknowledge whose syndrome the capture has cut off. */
static inline bool packet_may_be_nak(const struct roce_packet *packet)
{
    return (packet->flags & ROCE_PACKET_HEADERS_CUT) &&
           (traits_of(packet->opcode) & (ROCE_OP_AETH | ROCE_OP_REPLY)) == ROCE_OP_AETH &&
           !roce_has_value(packet, ROCE_VALUE_SYNDROME);
}

/* Whether it sends data in a class that can be compared with others'. `half` may be NULL. */
static inline bool half_has_class(const struct half *half)
{
    return half && half->has_data && !roce_is_datagram(half->transport) &&
           half->carrier != ROCE_CARRIER_INFINIBAND;
}

/* ROCE_UNKNOWN where the half's packets have no such field. */
int half_class(const struct half *half, enum roce_qos_field field);

/* How many halves send with each value of each field. */
struct census {
    uint64_t senders[ROCE_QOS_FIELD_COUNT][ROCE_DSCP_COUNT];
    unsigned usual[ROCE_QOS_FIELD_COUNT]; /* only once the shards' have been summed */
};

void census_count(struct census *census, const struct half *half, int change);

/* How the end that sends `half` took its CNPs. Each value may be ROCE_UNKNOWN. */
struct cnp_reaction {
    int64_t delay_ns; /* mean, from a CE mark to the CNP */
    int64_t rate_before;
    int64_t rate_after;
};

struct cnp_reaction half_cnp_reaction(const struct half *half);

#endif
