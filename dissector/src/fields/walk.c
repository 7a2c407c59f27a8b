/* Finding a packet's groups, and reading their rows. */
#include "base/macros.h"
#include "cm_message.h"
#include "dissector/nccl.h"
#include "layout.h"
#include "lldp.h"
#include "table.h"
#include "wire.h"

#define REQ_PRIMARY_PATH   52
#define REQ_ALTERNATE_PATH 96
#define PATH_SIZE          44

struct walk {
    const struct roce_packet *packet;
    const struct roce_field_visitor *visitor;
};

/* A field of more than 56 bits starts on a byte, so the bytes of any number fit in 64 bits. */
uint64_t roce_field_bits(const struct roce_field *field, const uint8_t *bytes, uint32_t size)
{
    uint64_t number = 0;

    for (uint32_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    number >>= 8 * size - field->bit_offset % 8 - field->bit_width;
    return field->bit_width < 64 ? number & ((UINT64_C(1) << field->bit_width) - 1) : number;
}

/* False if the field does not lie within the span. */
static bool read_field(const struct roce_packet *packet, const struct roce_group_span *span,
                       struct roce_value *value)
{
    const struct roce_field *field = value->field;
    uint32_t start = field->bit_offset / 8;
    uint32_t end = (field->bit_offset + field->bit_width + 7U) / 8;

    if (end > span->length)
        return false;
    value->offset += start;
    value->length = end - start;
    if (field->type <= ROCE_FIELD_MAC)
        value->number = roce_field_bits(field, packet->frame.data + value->offset, value->length);
    return true;
}

static void visit_field(const struct walk *walk, const struct roce_group_span *span,
                        const struct roce_field *field)
{
    struct roce_value value = {.group = span->group, .field = field, .offset = span->offset};

    if (!field->generated && !read_field(walk->packet, span, &value))
        return;
    if (field->resolve && !field->resolve(walk->packet, &value))
        return;
    if (field->name_of)
        value.name = field->name_of((unsigned)value.number);
    if (value.length > 0)
        value.bytes = walk->packet->frame.data + value.offset;
    walk->visitor->field(walk->visitor->context, &value);
}

/* The caller has made sure that the bytes were captured. */
static void visit(const struct walk *walk, unsigned group, uint32_t offset, uint32_t length)
{
    const struct roce_field_visitor *visitor = walk->visitor;
    struct roce_group_span span = {&roce_groups[group], offset, length};

    if (visitor->group)
        visitor->group(visitor->context, &span);
    for (size_t i = 0; visitor->field && i < span.group->field_count; i++)
        visit_field(walk, &span, &span.group->fields[i]);
}

static void visit_headers(const struct walk *walk)
{
    static const uint8_t sizes[ROCE_HEADER_LLDP] = {
#define SIZE(name) [ROCE_HEADER_##name] = name##_SIZE
        SIZE(ETHERNET), SIZE(VLAN), SIZE(IPV4),      SIZE(IPV6),  SIZE(UDP),          SIZE(TCP),
        SIZE(LRH),      SIZE(GRH),  SIZE(BTH),       SIZE(RDETH), SIZE(DETH),         SIZE(XRCETH),
        SIZE(FETH),     SIZE(RETH), SIZE(ATOMICETH), SIZE(AETH),  SIZE(ATOMICACKETH), SIZE(IMMDT),
        SIZE(IETH),     SIZE(MAD),  SIZE(PAUSE),     SIZE(PFC),   SIZE(DCETH),        SIZE(DCCETH),
    };

    for (unsigned header = 0; header < ROCE_COUNT(sizes); header++) {
        uint32_t size = roce_has_header(walk->packet, header)
                            ? sizes[header]
                            : roce_header_held(walk->packet, header);

        if (size > 0)
            visit(walk, HEADER_GROUP(header), walk->packet->offsets[header], size);
    }
}

static bool is_zero(const uint8_t *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* A REQ leaves its alternate path all zeros when it has none. */
static void visit_path(const struct walk *walk, const struct cm_message *message, unsigned group,
                       uint32_t at)
{
    if (message->size <= at)
        return;

    uint32_t size = ROCE_MIN(message->size - at, PATH_SIZE);
    if (group == GROUP_CM_PRIMARY_PATH || !is_zero(message->bytes + at, size))
        visit(walk, group, walk->packet->payload_offset + MAD_SIZE + at, size);
}

static void visit_cm(const struct walk *walk, const struct cm_message *message)
{
    uint32_t offset = walk->packet->payload_offset + MAD_SIZE;

    visit(walk, GROUP_CM, offset, message->size);
    visit(walk, CM_GROUP(message->type), offset, message->size);
    if (message->type == ROCE_CM_REQ) {
        visit_path(walk, message, GROUP_CM_PRIMARY_PATH, REQ_PRIMARY_PATH);
        visit_path(walk, message, GROUP_CM_ALTERNATE_PATH, REQ_ALTERNATE_PATH);
    }
    if (message->ip_at)
        visit(walk, GROUP_RDMA_CM, offset + message->ip_at, RDMA_CM_IP_SIZE);
}

/* Visits as much of a range as lies before `end`, which may be none of it. */
static void visit_up_to(const struct walk *walk, unsigned group, uint32_t offset, uint32_t length,
                        uint32_t end)
{
    offset = ROCE_MIN(offset, end);
    visit(walk, group, offset, ROCE_MIN(length, end - offset));
}

static void visit_offer(const struct walk *walk)
{
    const struct roce_packet *packet = walk->packet;
    struct roce_nccl_offer offer;

    if (!roce_nccl_offer_of(packet, &offer))
        return;
    visit_up_to(walk, GROUP_NCCL, packet->payload_offset, packet->payload_length,
                packet->captured_end);
    for (uint32_t i = 0; i < offer.decoded; i++) {
        uint32_t size = packet->payload_length / offer.count;

        visit_up_to(walk, GROUP_NCCL_BUFFER, packet->payload_offset + i * size, size,
                    packet->captured_end);
    }
}

static void visit_transport(const struct walk *walk)
{
    const struct roce_packet *packet = walk->packet;
    uint32_t payload = packet->payload_offset;
    uint32_t end = packet->captured_end;
    struct cm_message message;

    if (roce_opcodes[packet->opcode].traits & ROCE_OP_CNP)
        visit_up_to(walk, GROUP_CNP, payload, packet->fault ? 0 : packet->icrc_offset - payload,
                    end);
    else if (roce_cm_locate(packet, &message))
        visit_cm(walk, &message);
    else if (packet->payload_length > 0)
        visit_up_to(walk, GROUP_DATA, payload, packet->payload_length, end);
    visit_offer(walk);

    if (packet->fault) {
        visit(walk, GROUP_CRC, end, 0);
        return;
    }

    bool holds_vcrc = packet->vcrc_status != ROCE_CRC_ABSENT && packet->vcrc_status != ROCE_CRC_CUT;
    visit_up_to(walk, GROUP_CRC, packet->icrc_offset, ICRC_SIZE + VCRC_SIZE,
                holds_vcrc ? end + VCRC_SIZE : end);
}

static void visit_dcbx(const struct walk *walk)
{
    struct dcbx_tlv tlv = {0};

    while (roce_dcbx_next_tlv(walk->packet, &tlv)) {
        const struct dcbx_shape *shape = &roce_dcbx_shapes[tlv.kind];
        uint32_t step = shape->entry_size;

        if (step == 0)
            visit(walk, GROUP_DCBX + tlv.kind, tlv.offset, tlv.size);
        for (uint32_t at = shape->fixed_size; step > 0 && at + step <= tlv.size; at += step)
            visit(walk, GROUP_DCBX + tlv.kind, tlv.offset + at, step);
    }
}

void roce_walk_fields(const struct roce_packet *packet, const struct roce_field_visitor *visitor)
{
    const struct walk walk = {packet, visitor};

    visit(&walk, GROUP_PACKET, 0, packet->frame.captured_length);
    visit_headers(&walk);
    if (packet->kind == ROCE_KIND_TRANSPORT)
        visit_transport(&walk);
    else if (packet->kind == ROCE_KIND_LLDP)
        visit_dcbx(&walk);
    else if (packet->carrier == ROCE_CARRIER_IWARP)
        roce_walk_iwarp(packet, visitor);
}
