/* The link stage's part in sampling: recognising a sampled mirror, and unpacking sFlow. */
#include "state.h"

static struct probed probed_of(const struct prepared *packet)
{
    unsigned traits = packet->role.traits;
    bool is_reply = traits & ROCE_OP_REPLY;

    /* Only sound RC has a signature. Of that, the marked packets have none, and are worth a look.
     */
    bool is_rc = packet->signature || ((packet->flags & PREPARED_MARKED) &&
                                       roce_is_everyday_rc(&roce_opcodes[packet->opcode]));
    bool is_uc = roce_opcodes[packet->opcode].transport == ROCE_TRANSPORT_UC;

    return (struct probed){packet->identity + is_reply, packet->psn,
                           (is_rc || is_uc) && (traits & (ROCE_OP_REQUEST | ROCE_OP_REPLY)),
                           !is_reply && verb_of(packet->opcode) == ROCE_VERB_READ};
}

struct timeline_change batch_probe(const struct roce_engine_batch *batch)
{
    struct links *links = &batch->engine->point.links;
    uint16_t taken[ROCE_SHARDS] = {0};

    for (size_t i = 0; i < batch->count && !links->probe.is_decided; i++) {
        uint8_t shard = batch->sorted.shards[i];

        if (shard == NO_SHARD)
            continue;
        const struct prepared *packet =
            (const struct prepared *)batch->sorted.packets[shard].items + taken[shard]++;
        const struct roce_packet *decoded = decoded_of(&batch->source, packet);
        bool is_tcp = decoded && decoded->kind == ROCE_KIND_TCP;
        struct probed probed = is_tcp ? (struct probed){0} : probed_of(packet);
        uint32_t rate = probe_packet(&links->probe, probed, &links->out_of_memory);

        if (rate)
            return (struct timeline_change){packet->frame, CHANGE_SAMPLED, .sample_rate = rate};
    }
    return (struct timeline_change){0};
}

void batch_apply_probe(struct roce_engine_batch *batch, struct timeline_change *change,
                       uint64_t frame)
{
    struct point *point = &batch->engine->point;

    if (!change->sample_rate || change->frame > frame)
        return;
    links_change(&point->links, change);
    atomic_store(&point->sampled_from, change->frame);
    change->sample_rate = 0;
}

void batch_take_sflow(struct roce_engine_batch *batch, const struct roce_packet *packet)
{
    struct point *point = &batch->engine->point;
    struct agents *agents = &point->links.agents;
    struct roce_sflow datagram = roce_sflow_open(packet);

    if (!agents_on_datagram(agents, &datagram))
        return;
    for (struct roce_sflow_sample sample; roce_sflow_next(&datagram, &sample);) {
        struct roce_packet sampled;
        bool is_rdma = roce_sflow_packet(&batch->sorted.decode, &sample, &sampled) &&
                       sampled.kind == ROCE_KIND_TRANSPORT;

        agents_on_sample(agents, &datagram, &sample, is_rdma ? &sampled : NULL);
        if (is_rdma)
            flows_take_sample(point->shards, &datagram.agent, &sample, &sampled);
    }
    agents->counts.damaged[datagram.fault] += datagram.fault != ROCE_SFLOW_SOUND;
    point->links.out_of_memory |= agents->out_of_memory;
}
