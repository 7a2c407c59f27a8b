/*
 * Frames of every kind, cut at every length and damaged at every byte, go through every entry point
 * in heap blocks of their exact size, where AddressSanitizer sees any read past the end.
 */
#include <stdlib.h>

#include "dissector/icrc.h"
#include "probe.h"

/* Criterion reports each assertion to its runner, which is too slow for millions. */
#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition))                                                                          \
            cr_assert_fail("%s", #condition);                                                      \
    } while (0)

#define DAMAGED_BYTES 140

static void check_group(void *context, const struct roce_group_span *span)
{
    const struct roce_frame *frame = context;

    CHECK((uint64_t)span->offset + span->length <= frame->captured_length);
}

static void check_value(void *context, const struct roce_value *value)
{
    const struct roce_frame *frame = context;

    CHECK((uint64_t)value->offset + value->length <= frame->captured_length);
    if (value->field->type > ROCE_FIELD_MAC)
        CHECK(roce_value_text(value).text[0] != '\0');
}

static struct roce_packet exercise(struct roce_frame frame)
{
    const uint8_t *original = frame.data;
    uint8_t *block = malloc(frame.captured_length + 1U);
    struct roce_cm cm;
    struct roce_dcbx dcbx;
    struct roce_pause pause;
    struct roce_frame mirrored;

    if (!block)
        abort();
    /* The frame ends where the block does, even when it is empty. */
    frame.data = memcpy(block + 1, original, frame.captured_length);

    const uint8_t *end = frame.data + frame.captured_length;
    struct roce_packet packet = decode(frame);
    roce_walk_fields(&packet, &(struct roce_field_visitor){check_group, check_value, &frame});
    if (roce_cm_decode(&packet, &cm) && cm.private_length > 0)
        CHECK(cm.private_data + cm.private_length <= end);
    if (roce_dcbx_decode(&packet, &dcbx))
        CHECK(packet.kind == ROCE_KIND_LLDP);
    roce_pause_decode(&packet, &pause);
    if (roce_mirrored_frame(&packet, &mirrored))
        CHECK(mirrored.data + mirrored.captured_length <= end);
    if (packet.icrc_status == ROCE_CRC_OK)
        CHECK(roce_icrc_expected(&packet) == packet.icrc);
    CHECK((roce_source_mac(&packet) | roce_dest_mac(&packet)) >> 48 == 0);
    free(block);
    packet.frame.data = original;
    return packet;
}

/* A cut may hide things, but never invents a fault or changes a value. */
static void cut_everywhere(struct roce_frame frame)
{
    struct roce_packet whole = exercise(frame);

    CHECK(whole.kind != ROCE_KIND_OTHER || roce_is_unanalysed_rdma(whole.other));
    CHECK(!(whole.flags & ROCE_PACKET_CUT));
    for (uint32_t length = 0; length < whole.frame.captured_length; length++) {
        frame.captured_length = length;
        frame.wire_length = length % 2 ? length : whole.frame.wire_length;

        struct roce_packet cut = exercise(frame);
        CHECK(!cut.fault && cut.icrc_status != ROCE_CRC_BAD && cut.vcrc_status != ROCE_CRC_BAD);
        CHECK(cut.kind == whole.kind || cut.kind == ROCE_KIND_OTHER);
        if (whole.kind != ROCE_KIND_TRANSPORT)
            continue;
        CHECK(!(cut.flags & ROCE_PACKET_CUT) == (length >= whole.captured_end));
        CHECK((cut.kind == whole.kind) == (length >= whole.offsets[ROCE_HEADER_BTH] + 12U));
        /* Only the byte after the BTH tells DC from RD. */
        if (cut.kind == whole.kind && roce_opcode_of(&cut) == roce_opcode_of(&whole))
            CHECK(cut.length == whole.length && cut.payload_length == whole.payload_length);
    }
}

static void damage_everywhere(struct roce_frame frame)
{
    static const uint8_t flips[] = {0x01, 0x10, 0x80, 0xFF};
    uint8_t *bytes = buffer + (frame.data - buffer);

    for (uint32_t at = 0; at < frame.captured_length && at < DAMAGED_BYTES; at++) {
        for (size_t i = 0; i < ROCE_COUNT(flips); i++) {
            bytes[at] ^= flips[i];
            exercise(frame);
            bytes[at] ^= flips[i];
        }
    }
}

static void strain(struct roce_frame frame)
{
    cut_everywhere(frame);
    damage_everywhere(frame);
}

Test(cuts, every_opcode)
{
    for (size_t i = 0; i < CARRIER_COUNT; i++) {
        for (unsigned opcode = 0; opcode < 256; opcode++)
            cut_everywhere(build_transport(
                buffer, &carriers[i], TRANSPORT(.opcode = (uint8_t)opcode, .payload_length = 1)));
        strain(decode_write(&carriers[i]).frame);
        strain(build_transport(buffer, &carriers[i], TRANSPORT(.opcode = OP_CNP)));
    }
    for (unsigned opcode = OP_RD; opcode <= OP_RD + OP_RESYNC; opcode++)
        cut_everywhere(
            build_transport(buffer, PATH(), TRANSPORT(.opcode = (uint8_t)opcode, .dc = true)));
    strain(build_transport(buffer, PATH(.dest_port = 4971), TRANSPORT(.opcode = 0xC6)));
    strain(decode_write(PATH(.dest_port = 4000)).frame);
}

Test(cuts, every_wrapper_and_link_type)
{
    static const uint16_t links[] = {ROCE_LINK_ETHERNET, ROCE_LINK_LINUX_SLL, ROCE_LINK_LINUX_SLL2,
                                     ROCE_LINK_ERF, ROCE_LINK_RAW_IP};

    for (unsigned kind = 0; kind < BUILD_TUNNEL_KINDS; kind++) {
        for (size_t i = 0; i < ROCE_COUNT(links); i++) {
            struct build_path path = {
                .carrier = carriers[i % 2].carrier,
                .tunnels = {kind},
                .tunnel_ipv6 = i / 2 % 2,
                .link_type = links[i],
                .vlan = 1,
                .outer_vlan = 2,
                .arista = kind < BUILD_PSEUDOWIRE,
                .shim = kind < BUILD_PSEUDOWIRE ? (kind + i) % BUILD_SHIMS : BUILD_NO_SHIM,
                .labels = kind < BUILD_PSEUDOWIRE ? i % 3 : 0,
                .options_size = 8,
                .trailer_size = 4,
            };

            if (links[i] == ROCE_LINK_RAW_IP && kind >= BUILD_PBB && kind < BUILD_SRV6_ETHERNET)
                continue; /* these have no IP header outside */
            strain(decode_write(&path).frame);
            strain(build_tcp(buffer, &path, 1, NULL, 10));
        }
    }
    strain(
        decode_write(PATH(.carrier = ROCE_CARRIER_INFINIBAND, .link_type = ROCE_LINK_ERF)).frame);
}

Test(cuts, every_message)
{
    struct roce_dcbx dcbx = {.has_pfc = true,
                             .ets.present = true,
                             .ets_recommendation.present = true,
                             .application_count = 3};

    for (enum roce_cm_type type = ROCE_CM_REQ; type <= ROCE_CM_APR; type++)
        strain(build_cm(buffer, PATH(),
                        &(struct roce_cm){.type = type, .has_port = true, .has_addresses = true}));
    strain(build_pause(buffer, PATH(), &(struct roce_pause){.enabled = 1}));
    strain(build_pause(buffer, PATH(), &(struct roce_pause){.enabled = 1 << ROCE_PRIORITY_ALL}));
    strain(build_lldp(buffer, PATH(), &dcbx));
    dcbx.cee = true;
    strain(build_lldp(buffer, PATH(), &dcbx));
}
