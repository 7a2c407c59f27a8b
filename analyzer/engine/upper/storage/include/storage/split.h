/*
 * Whose time a command's is. It is the network's while something of the command is unacknowledged,
 * resent or paused. The rest is silence, which is the target's if it can hide no loss.
 */
#ifndef STORAGE_SPLIT_H
#define STORAGE_SPLIT_H

#include "core/step.h"

enum party {
    PARTY_HOST,
    PARTY_TARGET,
    PARTY_COUNT,
};

/* What one party has sent, and how much of that has arrived. */
struct flight {
    uint32_t sent; /* the furthest position */
    bool has_sent;
    bool unacknowledged;
    bool refused;       /* by an RNR NAK, and not yet taken */
    bool lost_upstream; /* something went missing between the party and the capture point */
    uint32_t moving;    /* READs and WRITEs that have begun and not ended */
    int64_t sent_ns;
    int64_t last_ns; /* of any event */
    int64_t busy_ns; /* in all, with something on its way */
    uint64_t round_trips;
    int64_t round_trips_ns;
    int64_t least_round_trip_ns;
};

/* Both directions of a queue's connection. */
struct wire {
    struct flight flights[PARTY_COUNT];
    int64_t served_ns; /* when the newest command was sent that the target has acted on */
};

/* One command's time, up to `until_ns`. */
struct split {
    int64_t until_ns;
    int64_t busy_ns; /* the target's flight's, then */
    int64_t network_ns;
    int64_t silent_ns; /* the target's, if the capture point is next to it */
    int64_t unclear_ns;
    uint32_t position; /* of its last packet, if `in_flight` */
    uint16_t moving;
    uint8_t sender; /* of that packet */
    bool in_flight;
};

/* A packet of the connection, as the split sees it. */
struct passing {
    const struct shard *shard;
    const struct half *target; /* NULL while unpaired */
    struct wire *wire;
    enum party sender;
    struct place place;
    int64_t now_ns;
};

/* Each event goes first to the wire, then to the commands that it concerns. */
void wire_on_send(const struct passing *packet, unsigned edges);
void wire_on_resend(const struct passing *packet);
void wire_on_ack(const struct passing *ack);
bool wire_is_near_target(const struct wire *wire);

struct split split_begin(const struct passing *command);
/* The last packet of a SEND whose first was the command's last event. */
void split_on_send_end(struct split *split, const struct passing *packet);
/* The target moves data of the command that was sent then, or with no `edges` completes it. */
void split_on_service(struct split *split, const struct passing *packet, unsigned edges,
                      int64_t sent_ns);
/* True if it is the command's own packet, or one that it has to wait for. */
bool split_on_resend(struct split *split, const struct passing *packet);
void split_on_ack(struct split *split, const struct passing *ack);
/* For a completion. True once it has arrived. */
bool split_on_last_ack(struct split *split, const struct passing *ack);
void split_conclude(const struct split *split, const struct wire *wire, int64_t latency_ns,
                    int64_t spent_ns[ROCE_BLAME_COUNT]);

#endif
