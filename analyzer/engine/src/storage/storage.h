/*
 * What runs on top of a connection. The transports hand over messages, each once, and this layer
 * knows nothing of PSNs or TCP. `half->watch` holds the traits of the packets that it wants: FIRST
 * while it tries to name the protocol, also LAST on NVMe-oF, and none once it has lost interest.
 */
#ifndef ENGINE_STORAGE_H
#define ENGINE_STORAGE_H

#include "engine/snapshot.h"
#include "half.h"

struct storage {
    size_t bytes; /* in open commands and journals */
    size_t queues;
};

struct moment {
    int64_t time_ns;
    uint64_t frame;
};

/* `half` sends the message, and asks for the READ or WRITE. Call these only if it is watched. */
void storage_send(struct step *step, struct half *half, const struct roce_message *message,
                  struct moment when);
void storage_send_ends(struct step *step, struct half *half, struct moment when);

/*
 * A READ or WRITE begins (ROCE_OP_FIRST in `edges`), ends (ROCE_OP_LAST) or both. `key` and
 * `address` name the far end's memory.
 */
void storage_transfer(struct step *step, struct half *half, uint32_t key, uint64_t address,
                      struct moment when, unsigned edges);

/* The same three, for the step's packet: a request with a BTH that has not been seen before. */
void storage_request(struct step *step, struct half *half);

/* For a packet with verdict flags, on a half that has `upper`. */
void storage_note_trouble(struct step *step, struct half *half);

void storage_announce(struct roce_engine *engine, struct half *client, struct roce_service service);
void storage_join(struct roce_engine *engine, struct half *a, struct half *b);
void storage_advance(struct roce_engine *engine, struct half *half, int64_t now_ns);

/* The connection has ended, or will not be seen again. Takes either half. */
void storage_conclude(struct roce_engine *engine, struct half *half);
void storage_release(struct roce_engine *engine, struct half *half);

static inline enum roce_protocol storage_protocol(const struct half *half)
{
    return half->protocol || !half->peer ? half->protocol : half->peer->protocol;
}

/* `half` leads its connection. False if that has no NVMe commands. */
bool storage_view(const struct half *half, struct roce_nvme_queue *view);

#endif
