#include "core/step.h"

void step_publish(const struct step *step, const struct half *half, struct roce_event event)
{
    const struct shard *shard = step->shard;

    if (!step_wants(step, event.kind))
        return;
    event.frame = shard->current->frame;
    event.time_ns = step->now_ns;
    event.flow = half_flow(half);
    shard->outlet.post(shard->outlet.context, &event);
}

void step_relate(struct step *step, const struct half *sender, enum roce_relation relation,
                 uint64_t earlier_frame, int64_t latency_ns)
{
    if (step->verdict) {
        step->verdict->relation = relation;
        step->verdict->related_frame = earlier_frame;
        step->verdict->latency_ns = latency_ns;
    }
    if (step_wants(step, ROCE_EVENT_RELATION))
        step_publish(
            step, sender,
            (struct roce_event){.kind = ROCE_EVENT_RELATION,
                                .relation = {relation, step->frame, earlier_frame, latency_ns}});
}

/* A packet that was held back no longer has its bytes. */
static struct roce_message content_of(const struct step *step)
{
    const struct roce_packet *packet = step->packet;
    uint32_t captured = packet->frame.data ? roce_captured_payload(packet) : 0;

    return (struct roce_message){captured ? packet->frame.data + packet->payload_offset : NULL,
                                 captured, packet->payload_length, step->traits & ROCE_OP_LAST};
}

void step_tell_request(struct step *step, struct half *half)
{
    const struct prepared *packet = step->prepared;
    struct message_event event = {.when = {step->now_ns, step->frame},
                                  .place = place_of_psn(packet->psn)};
    bool first = step->traits & ROCE_OP_FIRST;

    if (step->damaged)
        return;
    if (verb_of(packet->opcode) == ROCE_VERB_SEND) {
        event.kind = first ? MESSAGE_SEND : MESSAGE_SEND_ENDS;
        event.content = content_of(step);
    } else {
        /* A READ or an atomic ends with its reply. */
        bool ends = (step->traits & (ROCE_OP_LAST | ROCE_OP_NEEDS_REPLY)) == ROCE_OP_LAST;

        event.kind = first ? MESSAGE_TRANSFER : MESSAGE_WRITE_ENDS;
        event.is_write = verb_of(packet->opcode) == ROCE_VERB_WRITE;
        event.has_immediate = takes_receive(packet->opcode);
        event.length = packet->flags & PREPARED_RETH_CUT ? 0 : packet->dma_length;
        event.content = step->packet ? content_of(step) : event.content;
        event.key = packet->rkey;
        event.address = packet->address;
        event.edges = (first ? ROCE_OP_FIRST : 0) | (ends ? ROCE_OP_LAST : 0);
    }
    step->shard->listeners->on_message(step, half, &event);
}

void step_tell_resend(struct step *step, struct half *half)
{
    if (half->upper && (step->traits & ROCE_OP_REQUEST))
        step->shard->listeners->on_message(step, half,
                                           &(struct message_event){
                                               .kind = MESSAGE_RESENT,
                                               .when = {step->now_ns, step->frame},
                                               .place = place_of_psn(step->prepared->psn),
                                           });
}

void step_withdraw(const struct step *step, struct half *half)
{
    half->numbered = false;
    if (half->peer)
        half->peer->numbered = false;
    step_publish(step, half,
                 (struct roce_event){.kind = ROCE_EVENT_WITHDRAWN, .peer = half_flow(half->peer)});
}

struct cold *step_cold(const struct step *step, struct half *half)
{
    struct shard *shard = step->shard;

    if (!half->cold && !shard->out_of_memory)
        half->cold = calloc(1, sizeof *half->cold);
    return shard_check(shard, half->cold) ? half->cold : &shard->scrap;
}

void shard_destroy(struct shard *shard)
{
    pool_destroy(&shard->window_pages);
    slab_destroy(&shard->trackers);
    free(shard->defiances.items);
    free(shard->audits.items);
}
