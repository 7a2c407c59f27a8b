/* Following a stream's channels, and giving each a point as it turns up. */
#include <stdlib.h>

#include "base/macros.h"
#include "kinship.h"
#include "labels.h"
#include "router_state.h"

/* After its first batch, a stream that has shown no mirror is searched for one so sparsely. */
#define GLANCE_STRIDE 64

/* The last channel takes in any that there is no room for. */
static struct channel *channel_of(struct roce_router *router, uint16_t interface, uint32_t session)
{
    const uint16_t port = router->ports[interface];
    uint32_t slot = (session + port * UINT32_C(0x9E3779B1)) % INDEX_SLOTS;

    for (; router->index[slot]; slot = (slot + 1) % INDEX_SLOTS) {
        struct channel *known = router->channels[router->index[slot] - 1];

        if (known->session == session && known->port == port)
            return known;
    }
    struct channel *fresh =
        router->channel_count < ROCE_STREAM_CHANNELS ? malloc(sizeof *fresh) : NULL;

    router->overflowed |= !fresh;
    if (!fresh)
        return router->channel_count ? router->channels[router->channel_count - 1] : NULL;
    *fresh = (struct channel){.session = session,
                              .port = port,
                              .interface = interface,
                              .from_frame = NO_FRAME,
                              .first_signal = NO_FRAME};
    router->channels[router->channel_count++] = fresh;
    router->index[slot] = (uint16_t)router->channel_count;
    return fresh;
}

struct roce_router *roce_router_new(const struct roce_decode_options *decode, bool may_reread)
{
    struct roce_router *router = calloc(1, sizeof *router);

    if (!router)
        return NULL;
    router->decode = *decode;
    router->decode.skip_crc = true;
    router->may_reread = may_reread;
    if (channel_of(router, 0, 0))
        return router;
    free(router);
    return NULL;
}

void roce_router_free(struct roce_router *router)
{
    for (size_t i = 0; router && i < router->channel_count; i++)
        free(router->channels[i]);
    free(router);
}

static struct roce_text mirror_source_of(const struct roce_packet *packet)
{
    const uint8_t *ip = packet->frame.data + packet->mirror_ip_offset;
    struct roce_address source = {{[10] = 0xFF, 0xFF}};

    if (ip[0] >> 4 == 4)
        memcpy(source.bytes + 12, ip + 12, 4);
    else
        memcpy(source.bytes, ip + 8, sizeof source);
    return roce_address_text(&source);
}

/* Returns whether the frame is RDMA. */
static bool observe(const struct roce_router *router, struct channel *channel,
                    const struct roce_frame *frame)
{
    struct roce_packet packet;

    roce_decode(&router->decode, frame, &packet);
    if (packet.mirror_session && !channel->mirror_source.text[0]) {
        channel->mirror_source = mirror_source_of(&packet);
        channel->mirror_id = packet.mirror_id;
    }
    if (packet.kind == ROCE_KIND_PAUSE || packet.kind == ROCE_KIND_LLDP)
        channel->first_signal = ROCE_MIN(channel->first_signal, frame->number);
    return roce_profile_note(&channel->profile, &packet);
}

void roce_router_group_files(struct roce_router *router, const uint32_t *groups)
{
    router->groups = groups;
}

/* The first interface that has this one's place in a file of its group, which may be itself. */
static uint16_t port_in_group(const struct roce_router *router, uint16_t interface, uint16_t place)
{
    uint16_t places[ROCE_MAX_INTERFACES] = {0};

    for (uint16_t i = 0; i < interface; i++) {
        if (places[router->files[i]]++ == place &&
            router->groups[router->files[i]] == router->groups[router->files[interface]])
            return i;
    }
    return interface;
}

void roce_router_learn(struct roce_router *router, const struct roce_interface *interface)
{
    if (interface->index < router->interface_count)
        return;
    router->interface_count = interface->index + 1U;
    router->files[interface->index] = interface->source;

    const uint16_t place = router->file_interfaces[interface->source]++;

    router->ports[interface->index] =
        router->groups ? port_in_group(router, interface->index, place) : place;
    memcpy(router->names[interface->index], interface->name, sizeof interface->name);
    router->is_routing |= router->ports[interface->index] > 0;
}

static bool shows_mirror(const struct roce_router *router, const struct roce_batch *batch)
{
    for (size_t i = 0; i < batch->count; i += router->glanced ? GLANCE_STRIDE : 1)
        if (roce_session_of(&router->decode, &batch->frames[i]))
            return true;
    return false;
}

/* In case another channel turns up, which has to be set against this one. */
static void observe_lone_channel(struct roce_router *router, const struct roce_batch *batch)
{
    struct channel *lone = router->channels[0];

    for (size_t i = 0; i + 1 < batch->count && lone->profile.frames < ROCE_PROFILE_HEAD; i++)
        observe(router, lone, &batch->frames[i]);
    if (batch->count)
        observe(router, lone, &batch->frames[batch->count - 1]);
    if (lone->profile.rdma_packets) {
        lone->from_frame = 0;
        router->point_count = 1;
    }
}

bool roce_router_glance(struct roce_router *router, const struct roce_batch *batch)
{
    for (size_t i = 0; i < batch->changed_interface_count; i++)
        roce_router_learn(router, &batch->changed_interfaces[i]);
    if (!router->is_routing && shows_mirror(router, batch)) {
        router->is_routing = true;
        router->began_late = router->glanced > 0;
    }
    if (!router->is_routing && !router->has_plan)
        observe_lone_channel(router, batch);
    router->glanced += batch->count;
    return router->is_routing;
}

void roce_router_label(const struct roce_router *router, const struct roce_batch *batch,
                       struct roce_routing *labels)
{
    roce_routing_label(labels, &router->decode, batch);
}

static bool is_alone(const struct roce_router *router, const struct channel *channel)
{
    return channel->from_frame != NO_FRAME &&
           !(router->formations[channel->point] & ROCE_FORMED_AS_TAP);
}

/*
 * A few packets may not yet show both directions of one connection. Where there is no second
 * chance, less is enough for the first two channels, since a tap that is torn apart loses all that
 * rests on answers.
 */
static bool are_halves(const struct roce_router *router, const struct roce_profile *a,
                       const struct roce_profile *b)
{
    if (!roce_may_be_halves(a, b))
        return false;
    if (roce_mirror_each_other(a, b))
        return true;
    return !router->may_reread && router->point_count == 1 &&
           (roce_answer_each_other(a, b) || roce_meet_at_station(a, b));
}

static uint16_t choose_point(struct roce_router *router, const struct channel *channel)
{
    for (size_t i = 0; i < router->channel_count; i++) {
        const struct channel *other = router->channels[i];
        unsigned formation = 0;

        if (other == channel || other->from_frame == NO_FRAME)
            continue;
        if (is_alone(router, other) && are_halves(router, &other->profile, &channel->profile))
            formation = ROCE_FORMED_AS_TAP;
        else if (router->may_reread && roce_continues(&other->profile, &channel->profile))
            formation = ROCE_FORMED_BY_ROTATION;
        router->formations[other->point] |= formation;
        if (formation)
            return other->point;
    }
    return new_point(router);
}

/* Returns the number of its first RDMA frame among those that it looked at, or NO_FRAME. */
static uint64_t observe_strand(const struct roce_router *router, struct channel *channel,
                               const struct roce_batch *batch, const struct roce_routing *labels,
                               size_t strand)
{
    const size_t last = labels->strands[strand].last;
    uint64_t first = NO_FRAME;

    for (size_t i = labels->strands[strand].first; i <= last; i++) {
        if (channel->profile.rdma_packets >= ROCE_PROFILE_HEAD)
            i = last;
        if (labels->strand_of[i] == strand && observe(router, channel, &batch->frames[i]))
            first = ROCE_MIN(first, batch->frames[i].number);
    }
    return first;
}

/* Without a second reading, pauses must not wait for RDMA to be given to their own point. */
static void settle(struct roce_router *router, struct channel *channel, uint64_t first_rdma)
{
    if (channel->from_frame != NO_FRAME)
        return;
    if (first_rdma != NO_FRAME) {
        channel->point = choose_point(router, channel);
        channel->from_frame = router->may_reread ? first_rdma : 0;
    } else if (!router->may_reread && router->point_count > 1 &&
               channel->first_signal != NO_FRAME) {
        channel->point = new_point(router);
        channel->from_frame = 0;
    }
}

void roce_router_place(struct roce_router *router, const struct roce_batch *batch,
                       struct roce_routing *labels)
{
    struct channel *channels[ROCE_STREAM_CHANNELS];

    for (size_t i = 0; i < labels->strand_count; i++) {
        struct roce_strand *strand = &labels->strands[i];

        channels[i] = channel_of(router, strand->interface, strand->session);
        if (!router->has_plan)
            strand->from_frame = observe_strand(router, channels[i], batch, labels, i);
    }
    for (size_t i = 0; i < labels->strand_count; i++) {
        struct roce_strand *strand = &labels->strands[i];

        if (!router->has_plan)
            settle(router, channels[i], strand->from_frame);
        strand->point = channels[i]->point;
        strand->from_frame = channels[i]->from_frame;
    }
    labels->point_count = roce_router_point_count(router);
}
