#include "mark.h"

#include "dissector/cm.h"
#include "dissector/tcp.h"
#include "engine/thresholds.h"

#define PSN_SHIFT 8

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

static uint64_t mix_address(uint64_t hash, const struct roce_address *address)
{
    return mix(mix(hash, roce_le64(address->bytes)), roce_le64(address->bytes + 8));
}

static void mark_tcp(const struct roce_packet *packet, struct mark *mark)
{
    struct roce_tcp tcp = roce_tcp_of(packet);
    bool has_data = packet->payload_length > 0;

    mark->is_tcp = true;
    mark->opens = has_data;
    mark->role = has_data ? MARK_REQUEST : tcp.flags == ROCE_TCP_ACK ? MARK_ANSWER : MARK_OTHER;
    mark->position = has_data ? tcp.sequence + packet->payload_length : tcp.acknowledged;
    mark->subject = mark->position;
    mark->flow = mix(mark->flow, (uint64_t)mark->role << 32 | (uint32_t)packet->source_port << 16 |
                                     packet->dest_port);
}

static void mark_cm(const struct roce_cm *cm, struct mark *mark)
{
    mark->subject = cm->type == ROCE_CM_REP ? cm->remote_id : cm->local_id;
    mark->role = cm->type == ROCE_CM_REQ   ? MARK_CM_REQ
                 : cm->type == ROCE_CM_REP ? MARK_CM_REP
                 : cm->type == ROCE_CM_RTU ? MARK_CM_RTU
                                           : MARK_OTHER;
}

static void mark_transport(const struct roce_packet *packet, struct mark *mark)
{
    const struct roce_opcode *opcode = &roce_opcodes[packet->opcode];
    bool is_request = opcode->traits & ROCE_OP_REQUEST;
    struct roce_cm cm;

    mark->flow =
        mix(mark->flow, (uint64_t)packet->source_qp << 32 | packet->dest_qp << 1 | is_request);
    mark->position = packet->psn << PSN_SHIFT;
    mark->subject = packet->psn;
    mark->opens = is_request && (opcode->traits & ROCE_OP_FIRST);
    if (roce_cm_decode(packet, &cm))
        mark_cm(&cm, mark);
    else if (opcode->transport != ROCE_TRANSPORT_RC && opcode->transport != ROCE_TRANSPORT_XRC)
        mark->role = MARK_OTHER;
    else if (is_request)
        mark->role = MARK_REQUEST;
    else if (roce_syndrome_kind(packet->syndrome) != ROCE_SYNDROME_ACK)
        mark->role = MARK_NAK;
    else if (opcode->traits & ROCE_OP_FIRST)
        mark->role = MARK_ANSWER;
}

bool mark_frame(const struct roce_decode_options *options, const struct roce_frame *frame,
                struct mark *mark)
{
    struct roce_packet packet;

    roce_decode(options, frame, &packet);
    if (packet.kind != ROCE_KIND_TRANSPORT && packet.kind != ROCE_KIND_TCP)
        return false;

    bool descends = memcmp(&packet.source, &packet.destination, sizeof packet.source) > 0;
    uint64_t hosts = mix_address(mix_address(1, descends ? &packet.destination : &packet.source),
                                 descends ? &packet.source : &packet.destination);

    *mark = (struct mark){.hosts = hosts,
                          .flow = mix(hosts, descends),
                          .time_ns = frame->time_ns,
                          .ip_id = packet.ip_id,
                          .interface = frame->interface,
                          .direction = descends};
    if (packet.kind == ROCE_KIND_TCP)
        mark_tcp(&packet, mark);
    else
        mark_transport(&packet, mark);
    return true;
}

/* A packet that is sent again keeps its position, but most senders give it a later IP ID. */
bool mark_is_past(const struct mark *mark, const struct mark *earlier)
{
    uint32_t ahead = mark->position - earlier->position;
    uint16_t later = (uint16_t)(mark->ip_id - earlier->ip_id);

    return ahead ? ahead < (uint32_t)PSN_LEAP << PSN_SHIFT : later && later < ID_STEP_MAX;
}

bool mark_is_next(const struct mark *mark, const struct mark *earlier)
{
    return mark->position - earlier->position == 1u << PSN_SHIFT;
}
