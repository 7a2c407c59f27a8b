/* What router.c gathers as the stream goes by, and plan.c weighs at its end. */
#ifndef ROCE_POINTS_ROUTER_STATE_H
#define ROCE_POINTS_ROUTER_STATE_H

#include "points/router.h"

#define INDEX_SLOTS (2 * ROCE_STREAM_CHANNELS)
#define NO_FRAME    UINT64_MAX

struct channel {
    struct roce_profile profile;
    uint32_t session;
    uint16_t port; /* the interface's place in its file, which rotated files have in common */
    uint16_t interface;
    uint16_t point;
    uint64_t from_frame;   /* its first that went to `point`; NO_FRAME while it has none */
    uint64_t first_signal; /* its first pause or LLDP frame, or NO_FRAME */
    struct roce_text mirror_source;
    uint16_t mirror_id;
};

struct roce_router {
    struct roce_decode_options decode;
    bool may_reread;
    const uint32_t *groups; /* of files; or NULL */

    /* For the glance. */
    bool is_routing;
    bool began_late; /* frames of other channels may have passed for the first one's */
    uint64_t glanced;
    size_t interface_count;
    uint16_t ports[ROCE_MAX_INTERFACES];
    uint16_t files[ROCE_MAX_INTERFACES];
    uint16_t file_interfaces[ROCE_MAX_INTERFACES]; /* how many each has had */
    char names[ROCE_MAX_INTERFACES][ROCE_INTERFACE_NAME_SIZE];

    /* For placing, and for the glance until that begins. */
    bool has_plan;
    bool overflowed;
    size_t channel_count;
    struct channel *channels[ROCE_STREAM_CHANNELS];
    uint16_t index[INDEX_SLOTS]; /* places among the channels, from 1 */
    size_t point_count;
    unsigned formations[ROCE_STREAM_POINTS];
};

/* The last point takes in any that there is no room for. */
static inline uint16_t new_point(struct roce_router *router)
{
    router->overflowed |= router->point_count == ROCE_STREAM_POINTS;
    router->point_count += router->point_count < ROCE_STREAM_POINTS;
    return (uint16_t)(router->point_count - 1);
}

#endif
