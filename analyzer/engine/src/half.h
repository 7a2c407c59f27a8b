/*
 * A half is the packets from one address to one QP at another: its sender's requests, and its
 * sender's responses to the other half. A connection is two halves that point at each other.
 */
#ifndef ENGINE_HALF_H
#define ENGINE_HALF_H

#include "hosts.h"
#include "store/list.h"
#include "store/numbering.h"
#include "store/slab.h"
#include "store/table.h"
#include "track/holes.h"
#include "track/recovery.h"

struct half_key {
    struct roce_address source;
    struct roce_address destination;
    uint64_t scope;
    uint32_t qpn;        /* at the destination */
    uint32_t source_qpn; /* UD only, with KEY_DATAGRAM */
};

#define KEY_DATAGRAM (1u << 24)

/* Where something that is only counted first happened. */
struct sighting {
    uint64_t count;
    uint64_t frame;
    int64_t time_ns;
};

static inline void sighting_add(struct sighting *sighting, uint64_t count, uint64_t frame,
                                int64_t time_ns)
{
    if (!sighting->count)
        *sighting = (struct sighting){0, frame, time_ns};
    sighting->count += count;
}

/* Work that left a full window before its ACK came. */
struct spill {
    int64_t until;
    struct roce_work work[ROCE_VERB_COUNT];
};

struct progress_mark {
    int64_t time_ns;
    uint64_t wire_bytes;
};

struct ecn_loop {
    struct sighting marks;
    struct sighting unanswered; /* the newest mark, until a CNP follows */
    struct sighting cnps_sent;
    uint64_t answers;
    int64_t delay_ns; /* summed over the answers */
    struct progress_mark first_cnp;
    struct progress_mark last_cnp;
};

/* What a healthy half never needs. */
struct trouble {
    uint64_t retransmitted_packets;
    uint64_t retransmitted_bytes;
    uint64_t timeouts;
    uint64_t nak_sequence_sent;
    uint64_t nak_rnr_sent;
    uint64_t nak_fatal_sent;
    uint64_t icrc_bad;
    struct sighting late;
    uint64_t late_in_episodes;
    struct sighting unseen;     /* acknowledged, so the capture missed them */
    struct sighting unresolved; /* with nothing to say who lost them */

    struct recovery recovery;
    struct holes *holes;
    int64_t held_until; /* what was acknowledged when the tracker began to be held up */
    int64_t held_ns;
    uint64_t held_frame;
    struct spill spill[2]; /* the first is closed, so that an ACK can catch up with it */
    struct ecn_loop ecn;
    struct restart *restart;
};

/*
 * Ordered by cache lines: one for a response, a pause or a walk of the table, two for a steady
 * request, and the rest of the tracker for the ACKs of those.
 */
struct half {
    _Alignas(64) uint32_t response_psn; /* of the last response sent */
    uint16_t source_port;
    uint8_t transport; /* NONE while it has only carried CNPs */
    uint8_t carrier;
    uint8_t qos_flags; /* the packet flags that say which of the next two hold */
    uint8_t traffic_class;
    uint8_t pcp;
    bool port_varies;
    bool has_responded;
    bool has_data;   /* the QoS values are from a request or a payload, not just an ACK */
    bool mtu_unseen; /* `mtu` is from CM or from arithmetic: no packet of that size has passed */
    bool restarting; /* it or its peer has a trouble.restart */
    struct half *peer;
    struct trouble *trouble;
    struct hosts *hosts;
    uint32_t slot;
    uint32_t serial;   /* 0 in a free slot */
    uint32_t ticket;   /* see numbering.h; 0 while it is no connection */
    bool leads;        /* it sent its connection's first packet */
    bool replaced;     /* out of the table: a later connection has its QP number */
    uint8_t direction; /* in `hosts` */

    _Alignas(64) uint64_t identity; /* the key's seeded hash */
    uint64_t packets;
    uint64_t wire_bytes;
    uint64_t payload_bytes;
    int64_t last_ns;
    uint32_t habit; /* see steady.h */
    uint16_t mtu;
    uint16_t ip_id;
    uint8_t id_rises; /* how many IPv4 IDs in a row have counted up */
    bool id_repeats;
    uint8_t priority;
    bool steady;
    uint8_t watch; /* see storage.h */
    bool has_good_icrc;

    struct tracker tracker;

    uint64_t first_frame;
    int64_t first_ns;
    uint64_t copies; /* duplicates of its packets */
    struct half_key key;
    uint8_t paired_by;
    uint16_t psn_bucket;
    uint8_t protocol;
    uint8_t misfits;     /* messages that fit none */
    struct upper *upper; /* NVMe-oF only */
    struct setup *setup;
    struct stream *stream; /* iWARP only */
    struct backlog *backlog;
    struct list_node by_hosts; /* these three only while unpaired */
    struct list_node by_port;
    struct list_node by_psn;
};

/* What a steady request reads and writes begins at the identity. */
#define HALF_HOT_SIZE ((size_t)2 * ROCE_CACHE_LINE)
_Static_assert(offsetof(struct half, tracker.grammar.msn) <=
                   offsetof(struct half, identity) + HALF_HOT_SIZE,
               "the hot part has outgrown its lines");

struct halves {
    struct slab slab;
    struct table table;
    struct numbering numbering;
    uint32_t last_serial;
    uint32_t connections; /* pairs, and halves without a peer */
};

static inline struct half *half_at(const struct halves *halves, uint32_t slot)
{
    struct half *half = slab_at(&halves->slab, slot);

    return half->serial ? half : NULL;
}

/* For a walk that will read all of each connection: starts fetching what comes after `slot`. */
void halves_prefetch(const struct halves *halves, uint32_t slot);

static inline struct half *half_find(const struct halves *halves, const struct half_key *key,
                                     uint64_t identity)
{
    for (struct table_cursor at = table_seek((uint32_t)identity);
         table_next(&halves->table, &at);) {
        struct half *half = slab_at(&halves->slab, at.slot);

        if (memcmp(&half->key, key, sizeof *key) == 0)
            return half;
    }
    return NULL;
}

static inline roce_flow half_flow(const struct half *half)
{
    return half ? (roce_flow)half->serial << 32 | half->slot : 0;
}

static inline bool half_has_port(const struct half *half)
{
    return !half->port_varies &&
           (half->carrier == ROCE_CARRIER_ROCEV2_IPV4 || half->carrier == ROCE_CARRIER_ROCEV2_IPV6);
}

/* The one of a connection's halves that stands for it in lists. */
static inline bool half_is_listed(const struct half *half)
{
    return half && half->ticket && half->leads;
}

/* An ID that moves on by less than this between two packets of a QP is a counter's. */
#define ID_STEP_MAX  8192
#define ID_RISES_MAX 8

static inline void half_follow_ip_id(struct half *half, uint16_t id)
{
    uint16_t rise = (uint16_t)(id - half->ip_id);
    bool counts_up = rise != 0 && rise < ID_STEP_MAX;

    /* One stray, such as a late packet or a wrap during silence, does not undo the rest. */
    half->id_rises = counts_up ? ROCE_MIN(half->id_rises + 1, ID_RISES_MAX)
                               : (uint8_t)(half->id_rises - (half->id_rises != 0));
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

struct half *half_of_flow(const struct halves *halves, roce_flow flow);
struct half *half_lookup(const struct roce_engine *engine, const struct half_key *key);

/* NULL if memory is short. */
struct half *half_create(struct roce_engine *engine, const struct half_key *key,
                         const struct roce_frame *frame);

/* Makes it a connection, with a number. */
void half_enrol(struct roce_engine *engine, struct half *half, enum roce_transport transport);
void half_join(struct roce_engine *engine, struct half *a, struct half *b, enum roce_pairing how);
void half_withdraw_number(struct roce_engine *engine, struct half *half);

/* Concludes a connection whose QP number is in use again. It stays in the report. */
void half_replace(struct roce_engine *engine, struct half *half);

/* Frees the half and its peer. */
void half_destroy(struct roce_engine *engine, struct half *half);
void halves_destroy(struct roce_engine *engine);

/* Never NULL: when memory is short, a shared scrap that is never reported. */
struct trouble *half_trouble(struct roce_engine *engine, struct half *half);

/* For reading only: all zeros for a healthy half, or for NULL. */
const struct trouble *half_troubles(const struct half *half);

#endif
