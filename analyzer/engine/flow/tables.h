/* Finding, making and joining halves and host pairs. */
#ifndef FLOW_TABLES_H
#define FLOW_TABLES_H

#include "flow/flows.h"
#include "key.h"
#include "strict/strict.h"

static inline struct flows *flows_of(const struct step *step)
{
    return (struct flows *)step->shard;
}

/* pairs.c. Finds or creates; NULL if memory is short. */
struct pair *pair_get(struct flows *flows, const struct roce_address *a,
                      const struct roce_address *b);
/* Notes the link that the step's packet travelled on, and returns its path. */
struct path *pair_observe(const struct step *step, struct pair *pair, unsigned direction);
void path_add_port(struct path *path, uint16_t port);
bool path_may_have_port(const struct path *path, uint16_t port);

static inline void pair_note_interface(const struct step *step, struct pair *pair,
                                       unsigned direction)
{
    uint16_t interface = step->prepared->interface;

    pair->paths[direction].interfaces |= set_bit(interface);
    pair->links |= set_bit(step->shard->timeline->link_of_interface[interface]);
}

/* halves.c */
struct half *half_find(const struct flows *flows, const struct half_key *key, uint64_t identity);
struct half *half_lookup(const struct flows *flows, const struct half_key *key);
/* NULL if memory is short. */
struct half *half_create(const struct step *step, const struct half_key *key);
/* Makes it a connection, with a number. */
void half_enrol(const struct step *step, struct half *half, enum roce_transport transport);
void half_join(struct step *step, struct half *leader, struct half *other, enum roce_pairing how);
/* Concludes a connection whose QP number is in use again. It stays in the report. */
void half_replace(struct flows *flows, struct half *half);
/* Frees its transport's state, if it has any. */
void half_release_work(struct shard *shard, struct half *half);
/* Takes the half's class, and so its priority and signature, from the step's packet. */
void half_follow_class(const struct step *step, struct half *half, bool has_data);

static inline void make_room_for_connection(struct flows *flows)
{
    if (flows->make_room)
        flows->make_room(flows->context);
}

/* flows.c. NULL for a transport whose packets are only counted. */
const struct transport_ops *ops_of_transport(enum roce_transport transport);

/* packet.c: runs a packet that is known to be no copy through its half. */
void track_packet(struct step *step, struct half *half);
/* packet.c and tcp.c: the slow path. Both return the packet's half, or NULL. */
struct half *on_transport_packet(struct step *step);
struct half *on_tcp_segment(struct step *step);

/* packet.c: the parts of the slow path that samples take too. `half` may be NULL for the ICRC. */
bool is_of_connection(const struct step *step);
void count_headers(const struct step *step);
void count_stray(struct step *step);
void check_icrc_of(struct step *step, struct pair *pair, struct half *half);
void follow_headers(struct step *step, struct half *half);

/* samples.c: in the place of on_transport_packet(), where the capture is a sample. */
struct half *on_mirrored_sample(struct step *step);

/* cm.c. False if the packet holds no CM message that can be read. */
bool cm_on_packet(struct step *step);

/* ecn.c */
void ecn_on_mark(struct step *step, struct half *half);
void ecn_on_notification(struct step *step, struct half *half);

/* reuse.c. For a packet that is out of sequence; `*half` becomes NULL if it needs a new one. */
bool reuse_hold_back(struct step *step, struct half **half, const struct half_key *key);
/* Tracks the requests that the half and its peer have held back as their own. */
void reuse_release(struct flows *flows, struct half *half);
void reuse_advance(struct step *step, struct half *half);

static inline bool is_undecided(const struct half *half)
{
    return (half->cold && half->cold->held) ||
           (half->peer && half->peer->cold && half->peer->cold->held);
}

#endif
