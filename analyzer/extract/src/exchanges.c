#include "exchanges.h"

#include "moments.h"

static void add(struct roce_array *mentions, struct cm_mention mention,
                const struct roce_address *owner, uint32_t id, const struct roce_address *peer)
{
    mention.id = roce_end_subject(peer, roce_end_subject(owner, id));
    roce_array_add(mentions, &mention, sizeof mention);
}

void roce_exchanges_observe(struct roce_array *mentions, const struct roce_packet *packet,
                            const struct roce_verdict *verdict)
{
    struct roce_cm cm;
    if (!roce_has_header(packet, ROCE_HEADER_MAD) || !roce_cm_decode(packet, &cm))
        return;

    struct cm_mention mention = {
        .frame = packet->frame.number, .flow = verdict->flow, .type = cm.type};
    add(mentions, mention, &packet->source, cm.local_id, &packet->destination);
    if (cm.type != ROCE_CM_REQ && cm.type != ROCE_CM_SIDR_REQ)
        add(mentions, mention, &packet->destination, cm.remote_id, &packet->source);
}

static int by_id(const void *first, const void *second)
{
    const struct cm_mention *a = first;
    const struct cm_mention *b = second;
    return a->id != b->id ? ROCE_ORDER(a->id, b->id) : ROCE_ORDER(a->frame, b->frame);
}

/* Ids are used again, so nothing is passed on across a new request, or back across a refusal. */
void roce_exchanges_settle(struct roce_array *mentions)
{
    struct cm_mention *all = mentions->items;

    roce_array_sort(mentions, sizeof *all, by_id);
    for (size_t i = 1; i < mentions->count; i++)
        if (!all[i].flow && all[i].id == all[i - 1].id && all[i].type != ROCE_CM_REQ)
            all[i].flow = all[i - 1].flow;
    for (size_t i = mentions->count; i-- > 1;)
        if (!all[i - 1].flow && all[i].id == all[i - 1].id && all[i - 1].type != ROCE_CM_REJ)
            all[i - 1].flow = all[i].flow;
}
