/* One shard's connections: the tables of halves and host pairs, and a packet's way to its half. */
#ifndef FLOW_FLOWS_H
#define FLOW_FLOWS_H

#include "core/transport.h"
#include "engine/batch.h"
#include "store/others.h"
#include "store/table.h"

enum passage_side {
    PASSAGE_FROM,
    PASSAGE_TO,
};

/*
 * Frames as their link saw them: PASSAGES_KEPT from before a batch, and then the batch's. Each
 * value has its own array, so that the processor can compare many frames at once.
 */
struct passages {
    uint16_t lengths[PASSAGES_KEPT + ROCE_ENGINE_BATCH_MAX];     /* 0 unless it is RDMA */
    uint16_t stations[2][PASSAGES_KEPT + ROCE_ENGINE_BATCH_MAX]; /* hashes of MAC and interface */
    int64_t times_ns[PASSAGES_KEPT + ROCE_ENGINE_BATCH_MAX];
};

struct flows {
    struct shard shard;
    unsigned number; /* of the shard */
    /* Evicts connections if a new one would exceed the cap. NULL while that cannot happen. */
    void (*make_room)(void *context);
    void *context;

    struct slab halves;
    struct table half_index;
    uint32_t last_serial;
    uint32_t connections; /* pairs of halves, and halves without a peer */
    uint32_t streams;     /* halves of iWARP */

    struct roce_array trails;        /* by the halves' slots */
    const struct passages *passages; /* of the frames in hand */

    struct slab pairs;
    struct table pair_index;
    uint32_t pairs_after_sweep;
    size_t recent_bytes; /* in the pairs' rings */
    size_t recent_bytes_after_sweep;
    int64_t recent_swept_ns;

    struct slab unpaired;
    bool finishing;                /* so pairing may spend more */
    struct pairing_index *pairing; /* these three are allocated on first use */
    struct attempts *attempts;
    struct inklings *inklings;

    struct roce_capture_counts capture; /* of TCP, which only a shard can tell from iWARP */
    struct other_counts tcp_ports;
    struct census census;
    struct sighting copies;
    uint64_t first_original; /* the frame that the first copy repeats */
};

/* The frames that prepared packets were made from. */
struct packet_source {
    const struct roce_frame *frames;
    const struct roce_packet *decoded;
    const uint16_t *decoded_at; /* by frame, where a prepared packet says that it was decoded */
    const struct passages *passages;
    struct roce_verdict *verdicts; /* by frame, or NULL */
};

static inline const struct roce_packet *decoded_of(const struct packet_source *source,
                                                   const struct prepared *packet)
{
    return packet->flags & PREPARED_DECODED ? &source->decoded[source->decoded_at[packet->index]]
                                            : NULL;
}

/* `flows` is zeroed, but for the shard's options, timeline, outlet and `current`. */
bool flows_init(struct flows *flows, unsigned number);
void flows_destroy(struct flows *flows);

/* Analyses packets of this shard, in the order of their frames. */
void flows_run(struct flows *flows, const struct packet_source *source,
               const struct prepared *packets, size_t count);

/* Takes the RDMA packet in an sFlow sample to its shard. All shards must be at rest. */
void flows_take_sample(struct flows *const shards[ROCE_SHARDS], const struct roce_address *agent,
                       const struct roce_sflow_sample *sample, const struct roce_packet *packet);

/* Concludes what has gone quiet by the shard's `current` time. */
void flows_advance(struct flows *flows);
/* The capture has ended. */
void flows_finish(struct flows *flows);
/* Drops the host pairs that no half refers to, and keeps their findings. */
void flows_sweep_pairs(struct flows *flows);

/* Nothing more will be seen of the half's connection. This may still find its peer. */
void flows_conclude(struct flows *flows, struct half *half);
/* Frees the half and its peer. */
void flows_remove(struct flows *flows, struct half *half);

/* Its samples stay the half's. */
struct roce_trail flows_trail(const struct flows *flows, const struct half *half);
void flows_prefetch_trail(const struct flows *flows, const struct half *half);

/* These three return NULL for a free slot, or a flow that is gone. */
static inline struct half *flows_half_at(const struct flows *flows, uint32_t slot)
{
    struct half *half = slab_at(&flows->halves, slot);

    return half->serial ? half : NULL;
}

static inline struct pair *flows_pair_at(const struct flows *flows, uint32_t slot)
{
    struct pair *pair = slab_at(&flows->pairs, slot);

    return pair->used ? pair : NULL;
}

static inline struct half *flows_half_of(const struct flows *flows, roce_flow flow)
{
    struct half *half =
        flow_slot(flow) < flows->halves.slots ? flows_half_at(flows, flow_slot(flow)) : NULL;

    return half_flow(half) == flow ? half : NULL;
}

#endif
