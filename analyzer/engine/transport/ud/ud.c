#include "ud/ud.h"

static void on_packet(struct step *step, struct half *half)
{
    if (!half->work)
        half->work = calloc(1, sizeof *half->work);
    if (!shard_check(step->shard, half->work))
        return;
    step_complete(step, half, half->work->completed, ROCE_VERB_SEND, step->packet->payload_length);
    if (half->watch)
        step_tell_request(step, half);
}

static void release(struct shard *shard, struct half *half)
{
    (void)shard;
    free(half->work);
}

static void describe(const struct half *half, struct roce_connection *connection,
                     struct roce_end *end)
{
    (void)connection;
    if (half->source_qpn & PSN_MASK)
        end->qpn = (int32_t)(half->source_qpn & PSN_MASK);
}

const struct transport_ops ud_ops = {
    .on_packet = on_packet,
    .release = release,
    .describe = describe,
};
