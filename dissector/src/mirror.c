/* The tunnels that carry a copy of a frame: ERSPAN and its relatives in GRE, and TZSP. */
#include <netinet/in.h>

#include "dissector/fast.h"
#include "layers.h"

#define GRE_SIZE     4
#define GRE_CHECKSUM 0x8000
#define GRE_ROUTING  0x4000
#define GRE_KEY      0x2000
#define GRE_SEQUENCE 0x1000
#define GRE_VERSION  0x0007

#define ERSPAN2_SIZE           8
#define ERSPAN3_SIZE           12
#define ERSPAN3_SUBHEADER_SIZE 8
#define ERSPAN3_HAS_SUBHEADER  0x0001
#define ERSPAN3_ETHERNET       0
#define ERSPAN3_IP             2
#define ERSPAN_SESSION         0x03FF
#define ERSPAN_COS_SHIFT       5
#define MELLANOX_MIRROR_SIZE   22

#define TZSP_SIZE        4
#define TZSP_VERSION     1
#define TZSP_TRANSMITTED 1 /* and 0 is received; the other types hold no frame */
#define TZSP_ETHERNET    1
#define TZSP_TAG_PAD     0
#define TZSP_TAG_END     1

/* What stands between a GRE or UDP header and the mirrored frame. */
struct mirror {
    enum roce_wrapper wrapper;
    unsigned link_type; /* 0 if it is not known */
    uint32_t size;
    uint32_t session;
    uint8_t cos; /* the priority in a VLAN tag that the switch may have stripped */
};

/* The size is the least that is needed to tell more, if the span is shorter. */
static inline struct mirror read_erspan3(struct span span)
{
    struct mirror mirror = {.wrapper = ROCE_WRAPPER_ERSPAN3, .size = ERSPAN3_SIZE};

    if (span.size < ERSPAN3_SIZE)
        return mirror;

    unsigned details = roce_be16(span.bytes + 10);
    unsigned frame_type = details >> 10 & 0x1F;
    if (details & ERSPAN3_HAS_SUBHEADER)
        mirror.size += ERSPAN3_SUBHEADER_SIZE;
    if (frame_type == ERSPAN3_ETHERNET)
        mirror.link_type = ROCE_LINK_ETHERNET;
    else if (frame_type == ERSPAN3_IP)
        mirror.link_type = ROCE_LINK_RAW_IP;
    mirror.session = roce_be16(span.bytes + 2) & ERSPAN_SESSION;
    mirror.cos = span.bytes[2] >> ERSPAN_COS_SHIFT;
    return mirror;
}

/* False if the GRE protocol is no mirror's. */
static inline bool read_mirror(struct span span, unsigned type, bool sequenced,
                               struct mirror *mirror)
{
    *mirror = (struct mirror){.link_type = ROCE_LINK_ETHERNET};
    if (type == ETHERTYPE_ERSPAN && sequenced) {
        mirror->wrapper = ROCE_WRAPPER_ERSPAN2;
        mirror->size = ERSPAN2_SIZE;
        if (span.size >= ERSPAN2_SIZE) {
            mirror->session = roce_be16(span.bytes + 2) & ERSPAN_SESSION;
            mirror->cos = span.bytes[2] >> ERSPAN_COS_SHIFT;
        }
    } else if (type == ETHERTYPE_ERSPAN) {
        mirror->wrapper = ROCE_WRAPPER_ERSPAN1;
    } else if (type == ETHERTYPE_ERSPAN3) {
        *mirror = read_erspan3(span);
    } else if (type == ETHERTYPE_MELLANOX_MIRROR) {
        mirror->wrapper = ROCE_WRAPPER_GRE_8949;
        mirror->size = MELLANOX_MIRROR_SIZE;
    } else {
        mirror->wrapper = ROCE_WRAPPER_GRE;
        return type == ETHERTYPE_BRIDGING;
    }
    return true;
}

static inline void decode_mirrored(const struct roce_decode_options *options,
                                   struct roce_packet *packet, struct span span,
                                   struct mirror mirror)
{
    if (mirror.link_type == 0) {
        packet->wrappers |= 1 << mirror.wrapper;
        packet->other = ROCE_OTHER_LINK_TYPE;
        return;
    }
    if (!enter_tunnel(packet, mirror.wrapper, 0))
        return;
    packet->outer_ecn = ECN_NOT_CAPABLE; /* the frame itself never went the copy's way */
    packet->mirrored_link_type = (uint16_t)mirror.link_type;
    packet->mirrored_offset = (uint16_t)offset_of(packet, span);
    packet->mirrored_end = packet->captured_end;
    if (ROCE_LIKELY(mirror.link_type == ROCE_LINK_ETHERNET))
        roce_decode_ethernet(options, packet, span);
    else
        roce_decode_raw_ip(options, packet, span);
    /* A CoS of 0 is also what a frame gets that never had a tag. */
    if (mirror.cos && !(packet->flags & ROCE_PACKET_TAGGED)) {
        packet->flags |= ROCE_PACKET_TAGGED;
        packet->pcp = mirror.cos;
    }
}

static inline void name_session(struct roce_packet *packet, uint32_t key, struct mirror mirror)
{
    bool is_ipv4 = roce_has_header(packet, ROCE_HEADER_IPV4);

    packet->mirror_session =
        roce_session_hash(&packet->source, &packet->destination, key ^ mirror.session);
    packet->mirror_id = (uint16_t)mirror.session;
    packet->mirror_ip_offset = packet->offsets[is_ipv4 ? ROCE_HEADER_IPV4 : ROCE_HEADER_IPV6];
}

void roce_decode_gre(const struct roce_decode_options *options, struct roce_packet *packet,
                     struct span span)
{
    if (!need(packet, span, GRE_SIZE))
        return;

    unsigned flags = roce_be16(span.bytes);
    unsigned type = roce_be16(span.bytes + 2);
    if (flags & (GRE_ROUTING | GRE_VERSION)) {
        stop_as(packet, ROCE_OTHER_IP, IPPROTO_GRE);
        return;
    }

    size_t key_at = GRE_SIZE + (flags & GRE_CHECKSUM ? 4 : 0);
    size_t sequence_at = key_at + (flags & GRE_KEY ? 4 : 0);
    size_t size = sequence_at + (flags & GRE_SEQUENCE ? 4 : 0);
    if (!need(packet, span, size))
        return;

    struct span inner = skip(span, size);
    struct mirror mirror;
    if (!read_mirror(inner, type, flags & GRE_SEQUENCE, &mirror)) {
        if (type == ETHERTYPE_IPV4 || type == ETHERTYPE_IPV6 || is_mpls(type))
            roce_decode_overlay(options, packet, inner, ROCE_WRAPPER_GRE, type);
        else
            stop_as(packet, ROCE_OTHER_IP, IPPROTO_GRE);
        return;
    }
    if (!need(packet, inner, mirror.size))
        return;

    uint32_t key = flags & GRE_KEY ? roce_be32(span.bytes + key_at) : 0;
    /* Of nested mirrors, only the outermost has all its frames in the capture. */
    if ((flags & GRE_SEQUENCE) && !(packet->flags & ROCE_PACKET_MIRROR_SEQUENCE)) {
        packet->flags |= ROCE_PACKET_MIRROR_SEQUENCE;
        packet->mirror_sequence = roce_be32(span.bytes + sequence_at);
        name_session(packet, key, mirror);
    } else if (mirror.wrapper != ROCE_WRAPPER_GRE && !packet->mirror_session) {
        name_session(packet, key, mirror);
    }
    decode_mirrored(options, packet, skip(inner, mirror.size), mirror);
}

/* Moves the span past the tags. False if they do not end within it. */
static bool skip_tzsp_tags(struct roce_packet *packet, struct span *span)
{
    while (may_chain(packet, *span) && need(packet, *span, 2)) {
        unsigned tag = span->bytes[0];
        size_t size = tag == TZSP_TAG_PAD || tag == TZSP_TAG_END ? 1 : 2U + span->bytes[1];

        if (!need(packet, *span, size))
            break;
        *span = skip(*span, size);
        if (tag == TZSP_TAG_END)
            return true;
    }
    return false;
}

void roce_decode_tzsp(const struct roce_decode_options *options, struct roce_packet *packet,
                      struct span span)
{
    if (span.size < TZSP_SIZE || span.bytes[0] != TZSP_VERSION ||
        span.bytes[1] > TZSP_TRANSMITTED) {
        stop_at_udp(packet);
        return;
    }

    bool ethernet = roce_be16(span.bytes + 2) == TZSP_ETHERNET;
    struct mirror mirror = {.wrapper = ROCE_WRAPPER_TZSP,
                            .link_type = ethernet ? ROCE_LINK_ETHERNET : 0};
    span = skip(span, TZSP_SIZE);
    if (skip_tzsp_tags(packet, &span))
        decode_mirrored(options, packet, span, mirror);
}

bool roce_mirrored_frame(const struct roce_packet *packet, struct roce_frame *mirrored)
{
    if (packet->mirrored_link_type == 0)
        return false;

    const struct roce_frame *outer = &packet->frame;
    uint32_t end = packet->mirrored_end;
    uint32_t wire_end = end;
    if (end == outer->captured_length)
        wire_end = ROCE_MAX(end, outer->wire_length);
    /* A switch that cuts its copy makes the outer lengths agree with the cut. */
    if (packet->kind == ROCE_KIND_TRANSPORT && packet->icrc_status == ROCE_CRC_CUT)
        wire_end = packet->icrc_offset + ICRC_SIZE;

    *mirrored = *outer;
    mirrored->data += packet->mirrored_offset;
    mirrored->captured_length = end - packet->mirrored_offset;
    mirrored->wire_length = ROCE_MAX(end, wire_end) - packet->mirrored_offset;
    mirrored->link_type = packet->mirrored_link_type;
    return true;
}
