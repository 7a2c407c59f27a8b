/* The link stage's part in sampling: recognising a sampled mirror, and unpacking sFlow. */
#include "state.h"

/* Every request of a QP counts, or the PSNs of those left out would seem to have been skipped. */
static struct probed probed_of(const struct prepared *packet, const struct roce_packet *decoded)
{
    const struct roce_opcode *opcode = &roce_opcodes[packet->opcode];
    bool is_read = verb_of(packet->opcode) == ROCE_VERB_READ;
    bool is_request = opcode->traits & ROCE_OP_REQUEST;
    bool is_read_response = is_read && (opcode->traits & ROCE_OP_REPLY);
    bool has_bth = !decoded || decoded->kind == ROCE_KIND_TRANSPORT;
    bool is_connected =
        opcode->transport == ROCE_TRANSPORT_RC || opcode->transport == ROCE_TRANSPORT_UC;

    return (struct probed){
        .stream = packet->identity + is_read_response,
        .psn = packet->psn,
        .counts = has_bth && is_connected && (is_request || is_read_response),
        .takes_more = is_read && is_request,
    };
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
        struct probed probed = probed_of(packet, decoded_of(&batch->source, packet));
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
