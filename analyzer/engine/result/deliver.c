/* Merging the shards' events into one point's numbers and findings, and passing them on. */
#include "withhold.h"

void point_tell_subscribers(const struct point *point, const struct roce_event *event)
{
    for (size_t i = 0; i < point->subscriber_count; i++) {
        const struct roce_subscriber *subscriber = &point->subscribers[i];

        if (subscriber->kinds & ROCE_EVENT_BIT(event->kind))
            subscriber->on_event(subscriber->context, event);
    }
}

static void deliver_occurrence(struct point *point, const struct roce_event *event)
{
    const struct raised *raised = (const struct raised *)event->occurrence;
    struct roce_digest digest =
        roce_digest_of(&raised->occurrence, numbering_of_flow(&point->numbering, event->flow));
    struct roce_event numbered = *event;

    finding_table_add(&point->findings, &digest, raised->first_on_connection);
    digests_add(&point->digests, &digest);
    numbered.occurrence = &digest.worst;
    if (!raised->sums_up && point->subscriber_count &&
        !is_withheld(point, digest.worst.kind, event->frame))
        point_tell_subscribers(point, &numbered);
}

void point_deliver(void *context, const struct roce_event *event)
{
    struct point *point = context;

    if (event->kind == ROCE_EVENT_OCCURRENCE) {
        deliver_occurrence(point, event);
        return;
    }
    if (event->kind == ROCE_EVENT_OPENED)
        numbering_open(&point->numbering, event->flow);
    else if (event->kind == ROCE_EVENT_PAIRED)
        numbering_pair(&point->numbering, event->flow, event->peer);
    else if (event->kind == ROCE_EVENT_WITHDRAWN)
        numbering_withdraw(&point->numbering, event->flow, event->peer);
    point_tell_subscribers(point, event);
}
