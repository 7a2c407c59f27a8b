/* Finding the other half of a connection that no CM exchange announced. */
#ifndef FLOW_PAIRING_H
#define FLOW_PAIRING_H

#include "rc/backlog.h"
#include "tables.h"

#define PAIRING_BUCKETS 8192
#define PSN_BUCKET_BITS 12

/* What a connected half has until it finds its peer. */
struct unpaired {
    struct half *half;
    struct backlog *backlog; /* once it has sent a response */
    struct list_node by_path;
    struct list_node by_port;
    struct list_node by_psn; /* once it has sent a request */
    uint64_t since_frame;
    uint32_t slot;
};

/* A shard's unpaired halves, by source port and by the PSN that they have reached. */
struct pairing_index {
    struct list_node *by_port[PAIRING_BUCKETS];
    struct list_node *by_psn[PAIRING_BUCKETS];
};

#define HALF_AT(node, member) (LIST_OWNER(node, struct unpaired, member)->half)

static inline struct backlog *backlog_of(const struct half *half)
{
    return half->unpaired ? half->unpaired->backlog : NULL;
}

void pairing_enter(const struct step *step, struct half *half);
void pairing_forget(struct flows *flows, struct half *half);
/* For any half's first request. */
void pairing_note_requester(struct half *half, uint32_t first_psn);

/* Files an unpaired requester under its PSN, or keeps a response and looks for the peer. */
void pairing_on_packet(struct step *step, struct half *half);
void pairing_follow_request(struct flows *flows, struct half *half, uint32_t psn);

/* Joins two halves and applies the responses that waited. */
void pairing_connect(struct step *step, struct half *half, struct half *peer,
                     enum roce_pairing how);

/* This half's packet cannot be explained without its peer: decide on what there is. */
void pairing_hurry(struct step *step, struct half *half);

/* Whether some unpaired requester opposite has just begun with what the packet acknowledges. */
bool pairing_has_newcomer_for(const struct step *step, const struct half *half);

void pairing_retry_if_quiet(struct step *step, struct half *half);
void pairing_last_chance(struct step *step, struct half *half);
void pairing_finish(struct flows *flows);

#endif
