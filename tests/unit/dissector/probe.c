#include "probe.h"

uint8_t buffer[BUILD_BUFFER_SIZE];

const struct build_path carriers[CARRIER_COUNT] = {
    {.carrier = ROCE_CARRIER_ROCEV2_IPV4},
    {.carrier = ROCE_CARRIER_ROCEV2_IPV6},
    {.carrier = ROCE_CARRIER_ROCEV1},
    {.carrier = ROCE_CARRIER_INFINIBAND},
    {.carrier = ROCE_CARRIER_INFINIBAND, .no_grh = true},
};

struct roce_packet decode(struct roce_frame frame)
{
    struct roce_packet packet;

    memset(&packet, 0xEE, sizeof packet); /* nothing may survive from an earlier packet */
    roce_decode(&(struct roce_decode_options){0}, &frame, &packet);
    return packet;
}

struct roce_packet decode_transport(const struct build_path *path,
                                    const struct build_transport *transport)
{
    return decode(build_transport(buffer, path, transport));
}

bool is_mrc(const struct build_path *path, unsigned opcode)
{
    return path->carrier < ROCE_CARRIER_ROCEV1 && opcode != 0 &&
           strchr("\xC6\xC7\xC8\xC9\xCA\xCB\xD1\xD8\xD9\xDC\xDD\xDE", (int)opcode);
}

struct roce_packet decode_write(const struct build_path *path)
{
    return decode_transport(path,
                            TRANSPORT(.opcode = OP_WRITE_ONLY, .dest_qp = 0x123456, .psn = 0xABCDEF,
                                      .rkey = 77, .dma_length = 101, .payload_length = 101));
}

void expect_write(const struct roce_packet *packet)
{
    cr_assert_eq(packet->kind, ROCE_KIND_TRANSPORT);
    cr_expect(packet->psn == 0xABCDEF && packet->payload_length == 101);
    cr_expect_eq(packet->icrc_status, ROCE_CRC_OK);
}

static uint8_t *place(const struct roce_packet *packet, enum roce_header header, int offset)
{
    cr_assert(roce_has_header(packet, header));
    return buffer + (roce_header(packet, header) - buffer) + offset;
}

struct roce_packet with_byte(const struct roce_packet *packet, enum roce_header header, int offset,
                             unsigned value)
{
    *place(packet, header, offset) = (uint8_t)value;
    return decode(packet->frame);
}

struct roce_packet with_word(const struct roce_packet *packet, enum roce_header header, int offset,
                             unsigned value)
{
    roce_put_be16(place(packet, header, offset), (uint16_t)value);
    return decode(packet->frame);
}

struct roce_packet cut_to(const struct roce_packet *packet, uint32_t length)
{
    struct roce_frame frame = packet->frame;

    frame.captured_length = length;
    return decode(frame);
}

struct search {
    const struct roce_field *field;
    struct roce_value_text found;
};

static void note_match(void *context, const struct roce_value *value)
{
    struct search *search = context;

    if (value->field == search->field)
        search->found = roce_value_text(value);
}

void expect_field(const struct roce_packet *packet, const char *name, const char *text)
{
    struct search search = {roce_field_find(name), {"absent"}};

    cr_assert_not_null(search.field, "no field %s", name);
    roce_walk_fields(packet, &(struct roce_field_visitor){.field = note_match, .context = &search});
    cr_expect_str_eq(search.found.text, text, "%s is %s, not %s", name, search.found.text, text);
}
