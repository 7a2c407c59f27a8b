/* The fields that depend on more than their own bits. */
#include "base/bytes.h"
#include "base/macros.h"
#include "cm_message.h"
#include "crc.h"
#include "dissector/icrc.h"
#include "dissector/nccl.h"
#include "table.h"
#include "wire.h"

#define REJECT_INFO_SIZE 72

static bool set_number(struct roce_value *value, uint64_t number, bool present)
{
    value->number = number;
    return present;
}

static bool set_text(struct roce_value *value, const char *text)
{
    value->name = text;
    return text != NULL;
}

static bool set_range(struct roce_value *value, uint32_t offset, uint32_t length)
{
    value->offset = offset;
    value->length = length;
    return length > 0;
}

bool roce_resolve_carrier(const struct roce_packet *packet, struct roce_value *value)
{
    return set_number(value, packet->carrier, packet->carrier != ROCE_CARRIER_NONE);
}

bool roce_resolve_length(const struct roce_packet *packet, struct roce_value *value)
{
    return set_number(value, packet->length, packet->captured_end > 0 && packet->length > 0);
}

bool roce_resolve_cut(const struct roce_packet *packet, struct roce_value *value)
{
    return set_number(value, 1, packet->flags & ROCE_PACKET_CUT);
}

bool roce_resolve_fault(const struct roce_packet *packet, struct roce_value *value)
{
    return set_text(value, packet->fault ? roce_fault_text(packet->fault) : NULL);
}

bool roce_resolve_unanalysed(const struct roce_packet *packet, struct roce_value *value)
{
    return roce_is_unanalysed_rdma(packet->other) &&
           set_text(value, roce_other_name(packet->other));
}

bool roce_resolve_outer_ecn(const struct roce_packet *packet, struct roce_value *value)
{
    return set_number(value, packet->outer_ecn, packet->outer_ecn != ECN_NOT_CAPABLE);
}

bool roce_resolve_operation(const struct roce_packet *packet, struct roce_value *value)
{
    const struct roce_opcode *row = roce_opcode_of(packet);

    return row != &roce_opcodes[packet->opcode] && set_text(value, row->name);
}

/* Of nested tunnels this names the mirror; an overlay inside it shows by its VNI. */
bool roce_resolve_tunnel(const struct roce_packet *packet, struct roce_value *value)
{
    for (unsigned wrapper = ROCE_WRAPPER_ERSPAN1; wrapper <= ROCE_WRAPPER_PBB; wrapper++) {
        if (packet->wrappers >> wrapper & 1)
            return set_text(value, roce_wrapper_name(wrapper));
    }
    return false;
}

bool roce_resolve_vni(const struct roce_packet *packet, struct roce_value *value)
{
    return set_number(value, packet->scope >> 24 & 0xFFFFFF, packet->scope >> 48);
}

bool roce_resolve_outer_vlan(const struct roce_packet *packet, struct roce_value *value)
{
    uint64_t id = packet->scope >> 12 & 0xFFF;

    return set_number(value, id, id != 0);
}

bool roce_resolve_mirror_sequence(const struct roce_packet *packet, struct roce_value *value)
{
    return set_number(value, packet->mirror_sequence, packet->flags & ROCE_PACKET_MIRROR_SEQUENCE);
}

static bool syndrome_is(const struct roce_packet *packet, const struct roce_value *value,
                        enum roce_syndrome_kind kind)
{
    return roce_syndrome_kind(packet->frame.data[value->offset]) == kind;
}

bool roce_unless_dc_accept(const struct roce_packet *packet, struct roce_value *value)
{
    (void)value;
    return !roce_is_dc_accept(packet);
}

bool roce_if_ack(const struct roce_packet *packet, struct roce_value *value)
{
    return syndrome_is(packet, value, ROCE_SYNDROME_ACK);
}

bool roce_if_rnr(const struct roce_packet *packet, struct roce_value *value)
{
    return syndrome_is(packet, value, ROCE_SYNDROME_RNR);
}

bool roce_if_nak(const struct roce_packet *packet, struct roce_value *value)
{
    return syndrome_is(packet, value, ROCE_SYNDROME_NAK) && !roce_is_dc_accept(packet);
}

bool roce_resolve_mad_attribute(const struct roce_packet *packet, struct roce_value *value)
{
    unsigned mad_class = roce_header(packet, ROCE_HEADER_MAD)[1];

    value->name = roce_name_mad_attribute(mad_class, (unsigned)value->number);
    return true;
}

/* The walk reaches the CM's fields only in a packet that has a CM message. */
static struct cm_message message_of(const struct roce_packet *packet)
{
    struct cm_message message = {0};

    roce_cm_locate(packet, &message);
    return message;
}

static uint32_t message_offset(const struct roce_packet *packet)
{
    return packet->payload_offset + MAD_SIZE;
}

bool roce_resolve_cm_type(const struct roce_packet *packet, struct roce_value *value)
{
    set_range(value, packet->payload_offset + 16U, 2);
    return set_number(value, message_of(packet).type, true);
}

bool roce_if_cm_remote_id(const struct roce_packet *packet, struct roce_value *value)
{
    (void)value;
    return message_of(packet).has_remote_id;
}

static bool read_service_word(const struct roce_packet *packet, struct roce_value *value,
                              uint32_t at)
{
    struct cm_message message = message_of(packet);

    if (!message.has_port)
        return false;
    value->number = roce_be16(message.bytes + message.service_at + at);
    return set_range(value, message_offset(packet) + message.service_at + at, 2);
}

bool roce_resolve_cm_port_space(const struct roce_packet *packet, struct roce_value *value)
{
    return read_service_word(packet, value, 4);
}

bool roce_resolve_cm_port(const struct roce_packet *packet, struct roce_value *value)
{
    return read_service_word(packet, value, 6);
}

bool roce_resolve_cm_private(const struct roce_packet *packet, struct roce_value *value)
{
    struct cm_message message = message_of(packet);

    return message.size > message.private_at &&
           set_range(value, message_offset(packet) + message.private_at,
                     message.size - message.private_at);
}

bool roce_resolve_reject_info(const struct roce_packet *packet, struct roce_value *value)
{
    uint32_t start = message_offset(packet);
    uint32_t stated = packet->frame.data[start + 9] >> 1;
    uint32_t held = start + message_of(packet).size - value->offset;

    return set_range(value, value->offset, ROCE_MIN(ROCE_MIN(stated, held), REJECT_INFO_SIZE));
}

static bool rdma_cm_ip_is(const struct roce_packet *packet, unsigned version)
{
    return packet->frame.data[message_offset(packet) + message_of(packet).ip_at + 1] >> 4 ==
           version;
}

bool roce_if_rdma_cm_ipv4(const struct roce_packet *packet, struct roce_value *value)
{
    (void)value;
    return rdma_cm_ip_is(packet, 4);
}

bool roce_if_rdma_cm_ipv6(const struct roce_packet *packet, struct roce_value *value)
{
    (void)value;
    return rdma_cm_ip_is(packet, 6);
}

bool roce_resolve_data_length(const struct roce_packet *packet, struct roce_value *value)
{
    return set_number(value, packet->payload_length, true);
}

bool roce_resolve_data(const struct roce_packet *packet, struct roce_value *value)
{
    return set_range(value, packet->payload_offset, roce_captured_payload(packet));
}

bool roce_resolve_nccl_layout(const struct roce_packet *packet, struct roce_value *value)
{
    struct roce_nccl_offer offer;

    return roce_nccl_offer_of(packet, &offer) &&
           set_text(value, roce_nccl_layout_name(offer.layout));
}

bool roce_resolve_nccl_count(const struct roce_packet *packet, struct roce_value *value)
{
    struct roce_nccl_offer offer;

    return roce_nccl_offer_of(packet, &offer) && set_number(value, offer.count, offer.count > 0);
}

/* The row's place in its group is the part. An adapter with one port leaves the second key 0. */
bool roce_resolve_nccl_part(const struct roce_packet *packet, struct roce_value *value)
{
    enum roce_nccl_part part = (enum roce_nccl_part)(value->field - value->group->fields);
    struct roce_nccl_offer offer;

    if (!roce_nccl_offer_of(packet, &offer))
        return false;

    struct roce_nccl_place place = roce_nccl_place_of(offer.layout, part);

    if (!set_range(value, value->offset + place.at, place.size) ||
        value->offset + place.size > packet->captured_end)
        return false;

    const uint8_t *bytes = packet->frame.data + value->offset;
    uint64_t number = place.size == 8 ? roce_le64(bytes) : roce_le32(bytes);

    return set_number(value, number, number || part != ROCE_NCCL_SECOND_KEY);
}

/* Both checksums are stored with their least significant byte first. */
bool roce_resolve_icrc(const struct roce_packet *packet, struct roce_value *value)
{
    return set_number(value, packet->icrc, true);
}

bool roce_resolve_vcrc(const struct roce_packet *packet, struct roce_value *value)
{
    return set_number(value, roce_le16(packet->frame.data + value->offset), true);
}

bool roce_resolve_icrc_status(const struct roce_packet *packet, struct roce_value *value)
{
    if (!packet->fault && packet->icrc_status != ROCE_CRC_CUT)
        set_range(value, packet->icrc_offset, ICRC_SIZE);
    return set_number(value, packet->icrc_status, true);
}

bool roce_resolve_icrc_expected(const struct roce_packet *packet, struct roce_value *value)
{
    if (packet->icrc_status != ROCE_CRC_BAD)
        return false;
    value->number = roce_icrc_expected(packet);
    return set_range(value, packet->icrc_offset, ICRC_SIZE);
}

bool roce_resolve_icrc_mistake(const struct roce_packet *packet, struct roce_value *value)
{
    return packet->icrc_status == ROCE_CRC_BAD && set_text(value, roce_icrc_mistake(packet)) &&
           set_range(value, packet->icrc_offset, ICRC_SIZE);
}

bool roce_resolve_vcrc_status(const struct roce_packet *packet, struct roce_value *value)
{
    if (packet->vcrc_status == ROCE_CRC_OK || packet->vcrc_status == ROCE_CRC_BAD)
        set_range(value, packet->captured_end, VCRC_SIZE);
    return set_number(value, packet->vcrc_status, packet->vcrc_status != ROCE_CRC_ABSENT);
}

bool roce_resolve_vcrc_expected(const struct roce_packet *packet, struct roce_value *value)
{
    if (packet->vcrc_status != ROCE_CRC_BAD)
        return false;
    value->number = roce_vcrc(roce_header(packet, ROCE_HEADER_LRH), packet->length);
    return set_range(value, packet->captured_end, VCRC_SIZE);
}
