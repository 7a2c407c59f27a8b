/* The switches that send sFlow, and their ports. */
#ifndef LINK_AGENTS_H
#define LINK_AGENTS_H

#include "engine/snapshot.h"
#include "store/sighting.h"
#include "store/slab.h"
#include "store/table.h"

struct agents {
    uint64_t seed;
    struct slab senders; /* each sub-agent numbers its own datagrams */
    struct table sender_index;
    struct slab ports;
    struct table port_index;
    struct roce_sflow_counts counts;
    struct sighting rdma_samples;
    bool has_rdma;       /* among the samples or the drops */
    uint32_t least_rate; /* these two are of the RDMA samples */
    uint32_t most_rate;
    uint64_t over_limit;
    bool out_of_memory;
};

/* `agents` is zeroed. */
bool agents_init(struct agents *agents, uint64_t seed);
void agents_destroy(struct agents *agents);

/* False if the datagram has been seen already. */
bool agents_on_datagram(struct agents *agents, const struct roce_sflow *datagram);
/* `rdma` is the sample's packet if that has a BTH, and otherwise NULL. */
void agents_on_sample(struct agents *agents, const struct roce_sflow *datagram,
                      const struct roce_sflow_sample *sample, const struct roce_packet *rdma);

/* Fills in the snapshot's ports. False if memory is short. */
bool agents_list_ports(const struct agents *agents, struct roce_snapshot *snapshot);

/* A switch that samples at both ends sees each packet twice, so the two are counted apart. */
static inline enum roce_port_side side_sampled_at(const struct roce_sflow_sample *sample)
{
    return sample->source && sample->source == sample->output && sample->source != sample->input
               ? ROCE_PORT_OUT
               : ROCE_PORT_IN;
}

/* Both take one for each side that samples are taken at. */
void traffic_add(struct roce_port_traffic by_side[ROCE_PORT_SIDES],
                 const struct roce_sflow_sample *sample, const struct roce_packet *packet);
struct roce_port_traffic traffic_of_sides(const struct roce_port_traffic by_side[ROCE_PORT_SIDES]);

#endif
