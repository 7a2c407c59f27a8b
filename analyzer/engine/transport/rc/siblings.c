/* What the other QPs between two hosts say about one that gets no answer. */
#include "tracker.h"

static struct siblings ask_path(const struct path *path, const struct half *half,
                                const struct episode *episode)
{
    int64_t first_timeout_ns = episode->suspect.time_ns + episode->shortest_timeout_ns;
    struct siblings found = {0};
    unsigned asked = 0;

    for (struct list_node *node = path->trackers; node && asked++ < SIBLINGS_ASKED;
         node = node->next) {
        const struct tracker *other = LIST_OWNER(node, struct tracker, on_path);

        /* One that began later may have found the peer restarted, or the path mended. */
        if (other == tracker_of(half) || (half->peer && other == tracker_of(half->peer)) ||
            other->first_ns > episode->last_ns)
            continue;
        found.alive += other->answered && other->response_ns > first_timeout_ns;
        found.largest_delivered = ROCE_MAX(found.largest_delivered, other->largest_delivered);
    }
    return found;
}

struct siblings ask_siblings(const struct half *half, const struct episode *episode)
{
    struct siblings siblings = ask_path(half_path(half), half, episode);
    uint16_t opposite = ask_path(half_return_path(half), half, episode).alive;

    /* A QP may make requests both ways, so the two counts do not add up. */
    siblings.alive = ROCE_MAX(siblings.alive, opposite);
    return siblings;
}
