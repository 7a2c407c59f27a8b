#include "links.h"

#include "session.h"

/* A READ may have a million responses. Beyond this many links, only the newest is kept. */
#define MAX_FORWARD_LINKS 64

static void store(struct link **place, struct link link)
{
    link.next = *place ? (*place)->next : NULL;
    if (!*place)
        *place = wmem_new(wmem_file_scope(), struct link);
    **place = link;
}

static void link_forward(struct record *earlier, const struct roce_relation_event *link)
{
    struct link **place = &earlier->forward;

    for (unsigned count = 1; *place && count < MAX_FORWARD_LINKS; count++) {
        if ((*place)->serial == link->frame && (*place)->relation == link->relation)
            return;
        place = &(*place)->next;
    }
    store(place, (struct link){NULL, ROCE_UNKNOWN, (uint32_t)link->frame, link->relation});
}

/* Of all that a cumulative ACK covers, it leads back only to the newest. */
static bool supersedes(const struct roce_relation_event *link, const struct link *known)
{
    return known->relation == link->relation && known->latency_ns < 0 &&
           (known->serial == link->earlier_frame || link->relation == ROCE_RELATION_ACKNOWLEDGES);
}

static void link_backward(struct record *later, const struct roce_relation_event *link)
{
    struct link **place = &later->backward;

    while (*place && !supersedes(link, *place))
        place = &(*place)->next;
    store(place,
          (struct link){NULL, link->latency_ns, (uint32_t)link->earlier_frame, link->relation});
}

/* The engine relates a response to a request's first copy, but it concerns the last one too. */
static struct record *last_resend(const struct record *original, uint64_t before)
{
    uint32_t serial = 0;

    for (const struct link *link = original->forward; link; link = link->next) {
        if (link->relation == ROCE_RELATION_RESENDS && link->serial < before)
            serial = link->serial;
    }
    return session_record(serial);
}

static bool is_response(enum roce_relation relation)
{
    return relation == ROCE_RELATION_ACKNOWLEDGES || relation == ROCE_RELATION_ANSWERS ||
           relation == ROCE_RELATION_REFUSES;
}

void links_add(const struct roce_relation_event *link)
{
    struct record *later = session_record(link->frame);
    struct record *earlier = session_record(link->earlier_frame);

    if (!later || later == earlier)
        return;
    link_backward(later, link);
    if (!earlier)
        return;

    struct record *resend = is_response(link->relation) ? last_resend(earlier, link->frame) : NULL;

    link_forward(earlier, link);
    if (resend)
        link_forward(resend, link);
    /* A response from before its connection was paired could not know its message. */
    if (link->relation == ROCE_RELATION_ANSWERS && later->verdict.message < 0)
        later->verdict.message = earlier->verdict.message;
    /* A clear-to-send may be known for one only when its data comes. */
    earlier->verdict.is_clear_to_send |= link->relation == ROCE_RELATION_FILLS;
}

void links_adopt_request(const struct record *reply)
{
    struct record *request = reply->verdict.relation == ROCE_RELATION_ACCEPTS
                                 ? session_record(reply->verdict.related_frame)
                                 : NULL;

    if (request && !request->verdict.flow)
        request->verdict.flow = reply->verdict.flow;
}
