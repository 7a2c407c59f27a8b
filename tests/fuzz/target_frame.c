/* The decoder, and all that reads a decoded packet. An input is a byte of options and a frame. */
#include <stdlib.h>

#include "dissector/cm.h"
#include "dissector/dcbx.h"
#include "dissector/icrc.h"
#include "dissector/iwarp.h"
#include "fuzz.h"

static void check_offsets(const struct roce_packet *packet)
{
    const struct roce_frame *frame = &packet->frame;
    struct roce_frame mirrored;

    REQUIRE(packet->captured_end <= frame->captured_length);
    REQUIRE(packet->tunnel_depth <= ROCE_MAX_TUNNEL_DEPTH);
    for (unsigned header = 0; header < ROCE_HEADER_COUNT; header++)
        REQUIRE(!roce_has_header(packet, header) ||
                packet->offsets[header] <= frame->captured_length);
    if (roce_mirrored_frame(packet, &mirrored)) {
        REQUIRE(mirrored.data >= frame->data);
        REQUIRE(mirrored.data + mirrored.captured_length <= frame->data + frame->captured_length);
    }
}

static void read_messages(const struct roce_packet *packet)
{
    struct roce_cm cm;
    struct roce_dcbx dcbx;
    struct roce_pause pause;
    struct roce_segment_fpdu fpdu;

    roce_source_mac(packet);
    roce_dest_mac(packet);
    if (roce_cm_decode(packet, &cm) && cm.private_length)
        free(exact_copy(cm.private_data, cm.private_length));
    if (packet->kind == ROCE_KIND_LLDP && roce_dcbx_decode(packet, &dcbx))
        REQUIRE(dcbx.application_count <= ROCE_DCBX_MAX_APPLICATIONS);
    if (packet->kind == ROCE_KIND_PAUSE)
        roce_pause_decode(packet, &pause);
    if (packet->kind == ROCE_KIND_TCP && roce_iwarp_probe(packet, &fpdu) != ROCE_EVIDENCE_NONE)
        REQUIRE(fpdu.end <= packet->frame.captured_length);
    if (packet->icrc_status == ROCE_CRC_OK || packet->icrc_status == ROCE_CRC_BAD) {
        REQUIRE((roce_icrc_expected(packet) == packet->icrc) ==
                (packet->icrc_status == ROCE_CRC_OK));
        roce_icrc_mistake(packet);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct roce_verdict verdict = {.source_qp = ROCE_UNKNOWN};
    struct input input = {data, size};
    uint8_t choices = take_byte(&input);
    struct roce_decode_options options = {
        .skip_crc = choices & 1, .extra_port_count = choices >> 1 & 3, .extra_ports = {1, 0, 4789}};
    struct roce_frame frame = take_frame(&input);
    uint8_t *bytes = exact_copy(frame.data, frame.captured_length);
    struct roce_packet packet;

    frame.data = bytes;
    roce_decode(&options, &frame, &packet);
    check_offsets(&packet);
    read_messages(&packet);
    show_packet(&packet, &verdict);
    free(bytes);
    return 0;
}
