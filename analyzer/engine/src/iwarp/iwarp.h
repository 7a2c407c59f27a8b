/* iWARP connections, as the rest of the engine sees them. Each is two halves with a stream each. */
#ifndef ENGINE_IWARP_H
#define ENGINE_IWARP_H

#include "findings/ledger.h"

/* In key.source_qpn, which holds the source port as key.qpn holds the destination's. */
#define KEY_TCP (1u << 25)

#define IWARP_PORT_FILTER 4096
#define IWARP_INKLINGS    256

/* A TCP flow with one segment that opened like an FPDU. */
struct inkling {
    uint32_t hash;
    uint32_t next; /* the sequence number at which the next FPDU would begin */
    uint32_t stag;
    uint64_t offset; /* that the next FPDU would have, unless this was its message's last */
    bool last;
};

struct iwarp {
    size_t held_bytes; /* by all streams */
    size_t request_slots;
    /* Streams by their ports, so that ordinary TCP need not be looked up. */
    uint32_t by_ports[IWARP_PORT_FILTER];
    struct inkling inklings[IWARP_INKLINGS];
};

/* Takes any TCP segment, and returns whether it carries iWARP. */
bool iwarp_feed(struct step *step);

/* These take a half that has a stream. */
void iwarp_advance(struct roce_engine *engine, struct half *half, int64_t now_ns);
void iwarp_conclude(struct roce_engine *engine, struct half *half); /* with its peer */
void iwarp_release(struct roce_engine *engine, struct half *half);
void iwarp_survey(struct ledger *ledger, const struct half *half);
void iwarp_view(const struct half *half, struct roce_connection *connection);
uint64_t iwarp_ce_marks(const struct half *half);
bool iwarp_has_gaps(const struct half *half); /* that may hide messages */

/* Whether the half is a stream whose TCP ACKs are in the capture. */
bool iwarp_is_acknowledged(const struct half *half);

#endif
