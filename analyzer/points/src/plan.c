/* What a router knows once its stream has ended. */
#include <stdio.h>

#include "base/macros.h"
#include "router_state.h"

/* A channel with neither RDMA nor pauses nor LLDP is no point, and goes to the first. */
static bool matters(const struct channel *channel)
{
    return channel->profile.rdma_packets || channel->first_signal != NO_FRAME;
}

static bool was_routed_well(const struct roce_router *router, struct channel *const *channels,
                            const struct roce_member *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (channels[i]->point && channels[i]->first_signal < channels[i]->from_frame)
            return false;
        for (size_t j = 0; j < i; j++)
            if ((members[i].leader == members[j].leader) !=
                (channels[i]->point == channels[j]->point))
                return router->overflowed;
    }
    return !router->began_late || router->point_count <= 1;
}

bool roce_router_reconsider(struct roce_router *router)
{
    struct channel *channels[ROCE_STREAM_CHANNELS];
    struct roce_member members[ROCE_STREAM_CHANNELS];
    size_t count = 0;

    if (router->has_plan || !router->is_routing)
        return false;
    for (size_t i = 0; i < router->channel_count; i++) {
        channels[count] = router->channels[i];
        members[count].profile = &channels[count]->profile;
        count += matters(channels[count]);
    }
    if (!roce_group(members, count))
        return false;

    const bool keeps_points = was_routed_well(router, channels, members, count);

    if (!keeps_points)
        router->point_count = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t leader = members[i].leader;

        if (!keeps_points)
            channels[i]->point = leader == i ? new_point(router) : channels[leader]->point;
        router->formations[channels[i]->point] = members[leader].formation;
    }
    return !keeps_points;
}

void roce_router_rewind(struct roce_router *router)
{
    router->has_plan = true;
    for (size_t i = 0; i < router->channel_count; i++)
        router->channels[i]->from_frame = 0;
}

size_t roce_router_point_count(const struct roce_router *router)
{
    /* The first point has an engine of its own only once there are two, and must miss nothing. */
    return ROCE_MAX(router->point_count, router->groups ? 2 : 1);
}

bool roce_router_overflowed(const struct roce_router *router)
{
    return router->overflowed;
}

static const struct channel *first_channel(const struct roce_router *router, size_t point)
{
    for (size_t i = 0; i < router->channel_count; i++) {
        const struct channel *channel = router->channels[i];

        if (channel->point == point &&
            (point ? matters(channel) : channel->profile.rdma_packets > 0))
            return channel;
    }
    return router->channels[0];
}

struct roce_stream_point roce_router_point(const struct roce_router *router, size_t point)
{
    const struct channel *channel = first_channel(router, point);
    const char *interface = router->names[channel->interface];
    struct roce_stream_point result = {.formation = router->formations[point],
                                       .is_mirrored = channel->session != 0,
                                       .file = router->files[channel->interface]};

    result.is_whole_file = !channel->session && router->file_interfaces[result.file] == 1;
    if (channel->session)
        snprintf(result.name, sizeof result.name, "%s-erspan%u", channel->mirror_source.text,
                 channel->mirror_id);
    else if (interface[0])
        snprintf(result.name, sizeof result.name, "%s", interface);
    else
        snprintf(result.name, sizeof result.name, "if%u", channel->port);
    if (router->point_count > 1 && !(router->groups && result.is_whole_file))
        result.formation |= channel->session ? ROCE_FORMED_AS_SESSION : ROCE_FORMED_AS_INTERFACE;
    return result;
}
