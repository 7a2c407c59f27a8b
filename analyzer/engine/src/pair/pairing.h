/* Finding the other half of a connection that no CM exchange announced. */
#ifndef ENGINE_PAIRING_H
#define ENGINE_PAIRING_H

#include "half.h"

#define PAIRING_BUCKETS 65536

/* The unpaired halves, by source port and by the PSN that they have reached. */
struct pairing {
    struct list_node *by_port[PAIRING_BUCKETS];
    struct list_node *by_psn[PAIRING_BUCKETS];
    uint64_t comparisons;
    uint64_t extra_comparisons; /* allowed, on top of what the packets have earned */
};

/* Starts fetching what the first packet of a half will need, while that half is made. */
void pairing_prefetch(struct roce_engine *engine, const struct roce_packet *packet);

void pairing_enter(struct roce_engine *engine, struct half *half);
void pairing_forget(struct half *half);
void pairing_note_requester(struct half *half, uint32_t first_psn);
void pairing_follow_request(struct roce_engine *engine, struct half *half, uint32_t psn);

/* Joins two halves and applies the responses that waited. `step` is the packet in hand, or NULL. */
void pairing_connect(struct roce_engine *engine, struct step *step, struct half *half,
                     struct half *peer, enum roce_pairing how);

/* Keeps an unpaired half's response, and pairs the half if the evidence now suffices. */
void pairing_response(struct step *step, struct half *half, const struct response *response);

/* This half's packet cannot be explained without its peer: decide on what there is. */
void pairing_hurry(struct step *step, struct half *half);

/* Whether some unpaired requester opposite has just begun with what `response` acknowledges. */
bool pairing_has_newcomer_for(struct roce_engine *engine, const struct half *half,
                              const struct response *response);

void pairing_retry_if_quiet(struct roce_engine *engine, struct half *half, int64_t now_ns);
void pairing_last_chance(struct roce_engine *engine, struct half *half);
void pairing_finish(struct roce_engine *engine);

#endif
