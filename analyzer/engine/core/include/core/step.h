/*
 * A step is one packet, or one moment without a packet, on its way through a shard. It is what
 * every stage is handed, and how a stage passes on what it has found.
 */
#ifndef CORE_STEP_H
#define CORE_STEP_H

#include "base/array.h"
#include "core/episode.h"
#include "core/half.h"
#include "core/message.h"
#include "engine/snapshot.h"
#include "link/timeline.h"
#include "store/pool.h"
#include "store/slab.h"

struct step;

/* The later stages of a shard, which a transport tells without knowing them. */
struct listeners {
    void (*on_episode)(struct step *step, struct half *half, const struct episode_event *event);
    void (*on_message)(struct step *step, struct half *half, const struct message_event *event);
    void (*on_service)(struct step *step, struct half *client, struct roce_service service);
};

/* Where a shard's events go. An occurrence's event points into a struct raised. */
struct outlet {
    void (*post)(void *context, const struct roce_event *event);
    void *context;
};

struct raised {
    struct roce_occurrence occurrence;
    bool first_on_connection; /* of its kind */
    bool sums_up;             /* a state, and so it is no event for subscribers */
};

/* Packets that kept flowing against one pause timer. */
struct defiance {
    struct sighting packets;
    uint64_t xoff_frame;
    uint64_t last_xoff_frame;
    uint64_t stretches; /* in which they did */
    int64_t longest_ns; /* after the XOFF */
    bool addressed;     /* the pause was known to be meant for them */
    bool obeyed;        /* by some other traffic, or at some other time */
};

/* From one sample of a QP to its next, summed. */
struct psn_steps {
    uint64_t span;
    uint64_t steps;
};

/* All that the stages of one shard have in common. One thread at a time works on it. */
struct shard {
    const struct prepared *current; /* at rest, it has the engine's time and last frame */
    const struct timeline *timeline;
    const struct roce_engine_options *options;
    const struct listeners *listeners;
    uint32_t wanted; /* the kinds of event that someone subscribes to */
    bool out_of_memory;
    struct outlet outlet;

    struct pool window_pages;
    struct slab trackers;
    size_t held_bytes; /* these four count against the caps of the same names */
    size_t stream_reads;
    size_t storage_bytes;
    size_t audit_bytes;
    struct roce_array audits; /* of a strict analysis, by the slots of the halves */
    size_t burst_bytes;

    struct roce_array defiances; /* by timer */
    uint64_t over_limit[ROCE_LIMIT_COUNT];
    struct roce_totals totals;   /* less what the halves hold */
    struct psn_steps sampled[2]; /* of requests, and of responses to READs */
    struct cold scrap;
};

/* A snapshot's rules record their findings here, which leaves the engine as it was. */
struct review {
    struct outlet outlet;
    roce_finding_set findings; /* of the connection in hand */
    enum roce_severity severity;
};

struct step {
    struct shard *shard;
    const struct prepared *prepared;  /* NULL without a packet */
    const struct roce_packet *packet; /* NULL on the fast path too */
    struct roce_verdict *verdict;     /* NULL if nobody asked */
    struct review *review;            /* only in a snapshot */
    int64_t now_ns;
    uint64_t frame;
    unsigned traits;
    uint32_t flags; /* the verdict's */
    bool damaged;   /* a bad ICRC among good ones */
    bool refills;   /* a resend of what has not passed here before */
};

/* A step for something that had to wait, such as a response for its connection to pair. */
static inline struct step step_at(struct shard *shard, int64_t time_ns, uint64_t frame)
{
    return (struct step){.shard = shard, .now_ns = time_ns, .frame = frame};
}

static inline struct step step_now(struct shard *shard)
{
    return step_at(shard, shard->current->time_ns, shard->current->frame);
}

/* Passes on what an allocation returned, and remembers a failure. */
static inline bool shard_check(struct shard *shard, bool allocated)
{
    shard->out_of_memory |= !allocated;
    return allocated;
}

static inline uint64_t step_signature(const struct step *step)
{
    return signature_in(signature_epoch(step->shard->timeline), step->prepared);
}

/* Makes it the step of a packet. `verdicts` is by frame, or NULL. */
ROCE_INLINE void step_enter(struct step *step, const struct prepared *packet,
                            struct roce_verdict *verdicts)
{
    step->now_ns = packet->time_ns;
    step->frame = packet->frame;
    step->traits = packet->role.traits;
    step->flags = 0;
    step->shard->current = step->prepared = packet;
    if (verdicts)
        step->verdict = &verdicts[packet->index];
}

static inline bool step_wants(const struct step *step, enum roce_event_kind kind)
{
    return step->shard->wanted & ROCE_EVENT_BIT(kind);
}

static inline bool step_wants_relations(const struct step *step)
{
    return step->verdict || step_wants(step, ROCE_EVENT_RELATION);
}

/* Fills in the event's frame, time and flow, and posts it if it is wanted. `half` may be NULL. */
void step_publish(const struct step *step, const struct half *half, struct roce_event event);

/* Publishes a gap, a retransmission or a NAK. */
static inline void step_publish_sequence(const struct step *step, const struct half *requester,
                                         enum roce_event_kind kind, struct roce_sequence_event what)
{
    if (step_wants(step, kind))
        step_publish(step, requester, (struct roce_event){.kind = kind, .sequence = what});
}

/* Tells the verdict and the subscribers how this packet relates to an earlier one. */
void step_relate(struct step *step, const struct half *sender, enum roce_relation relation,
                 uint64_t earlier_frame, int64_t latency_ns);

/* Counts one message as completed in `work`, which is the half's or waits to be added to it. */
static inline void step_complete(const struct step *step, const struct half *half,
                                 struct roce_work *work, enum roce_verb verb, uint64_t bytes)
{
    work[verb].messages++;
    work[verb].bytes += bytes;
    if (ROCE_UNLIKELY(step_wants(step, ROCE_EVENT_MESSAGE)))
        step_publish(step, half,
                     (struct roce_event){.kind = ROCE_EVENT_MESSAGE, .message = {verb, bytes}});
}

/* Tells the upper layers of the step's packet, a request with a BTH, or of its resend. */
void step_tell_request(struct step *step, struct half *half);
void step_tell_resend(struct step *step, struct half *half);

/* A refused connection gives its number back, and is no longer listed. */
void step_withdraw(const struct step *step, struct half *half);

/* If memory is short, this returns a shared dummy whose counts are ignored. */
struct cold *step_cold(const struct step *step, struct half *half);

void shard_destroy(struct shard *shard);

#endif
