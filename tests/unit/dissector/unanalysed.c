/* Mellanox DC, MRC, Ultra Ethernet and trimmed packets. */
#include <netinet/in.h>

#include "dissector/icrc.h"
#include "probe.h"

#define OP_MRC      0xC0
#define OP_MRC_NACK 0xDD

#define DC(operation, ...)                                                                         \
    decode_transport(PATH(), TRANSPORT(.opcode = OP_RD + (operation), .dc = true, __VA_ARGS__))

static void expect_named(const struct roce_packet *packet, enum roce_other other)
{
    cr_expect(packet->kind == ROCE_KIND_OTHER && !(packet->flags & ROCE_PACKET_MALFORMED));
    expect_field(packet, "roce.packet.not_analysed", roce_other_name(other));
}

/* What is left of an IPv4 packet after a switch has trimmed it to `size` bytes. */
static struct roce_packet trim(struct roce_packet packet, unsigned size)
{
    packet.frame.captured_length = packet.frame.wire_length = 14 + size;
    return with_word(&packet, ROCE_HEADER_IPV4, 2, size);
}

Test(dc, has_twenty_bytes_in_both_directions)
{
    struct roce_packet packet = DC(OP_WRITE_FIRST, .source_qp = 0x9035, .context = 0x715004,
                                   .rkey = 77, .dma_length = 262144, .payload_length = 4096);

    cr_expect(packet.dma_length == 262144 && packet.payload_length == 4096 && packet.rkey == 77);
    cr_expect(packet.source_qp == 0x9035 && packet.icrc_status == ROCE_CRC_OK);
    expect_field(&packet, "roce.bth.operation", "DC WRITE First");
    expect_field(&packet, "roce.dceth.target", "0x715004");
    expect_field(&packet, "roce.reth.length", "262144");
    expect_field(&packet, "roce.rdeth.context", "absent");

    packet = DC(OP_ACK, .syndrome = SYNDROME_RNR(1), .msn = 5);
    cr_expect(packet.syndrome == SYNDROME_RNR(1) && packet.msn == 5 && packet.payload_length == 0);
}

Test(dc, a_connect_has_a_key_and_its_answer_is_no_nak)
{
    struct roce_packet packet = DC(OP_RESYNC, .compare = 0xABCD);

    cr_expect_eq(packet.payload_length, 0);
    expect_field(&packet, "roce.bth.operation", "DC Connect");
    expect_field(&packet, "roce.dcceth.key", "0x000000000000abcd");

    packet = DC(OP_ACK, .syndrome = 0x64, .payload_length = 8);
    cr_expect(roce_is_dc_accept(&packet));
    expect_field(&packet, "roce.aeth.kind", "absent");
    expect_field(&packet, "roce.aeth.nak_code", "absent");

    packet = decode_transport(PATH(), TRANSPORT(.opcode = OP_RD + OP_ACK, .syndrome = 0x64));
    expect_field(&packet, "roce.aeth.nak_code", "invalid RD request (4)");
    expect_field(&packet, "roce.bth.operation", "absent");
}

Test(mrc, is_named_on_either_port)
{
    for (unsigned i = 0; i < 4; i++) {
        struct roce_packet packet = decode_transport(
            PATH(.carrier = carriers[i % 2].carrier, .dest_port = i < 2 ? 4791 : 4971),
            TRANSPORT(.opcode = OP_MRC + OP_WRITE_MIDDLE, .psn = 7, .payload_length = 276));

        expect_named(&packet, ROCE_OTHER_MRC);
        expect_field(&packet, "roce.bth.operation", "MRC WRITE Middle");
        expect_field(&packet, "roce.bth.psn", "7");
    }
}

Test(mrc, a_nack_states_the_length_of_another_packet)
{
    struct roce_packet packet =
        decode_transport(PATH(), TRANSPORT(.opcode = OP_MRC_NACK, .payload_length = 20));

    packet = with_word(&packet, ROCE_HEADER_UDP, 4, 4140);
    expect_named(&packet, ROCE_OTHER_MRC);
}

Test(uet, is_named_with_its_type)
{
    uint8_t datagram[300] = {0xC0, 0, 4793 >> 8, 4793 & 0xFF, 300 >> 8, 300 & 0xFF, [8] = 3 << 3};
    struct roce_packet packet =
        decode(build_ip(buffer, PATH(), IPPROTO_UDP, datagram, sizeof datagram));

    expect_named(&packet, ROCE_OTHER_UET);
    cr_expect_str_eq(roce_uet_type_name(packet.other_number), "ordered request");
    packet = trim(packet, 44);
    expect_named(&packet, ROCE_OTHER_TRIMMED);
}

Test(trimming, leaves_the_udp_length)
{
    static const uint8_t opcodes[] = {OP_WRITE_FIRST, OP_READ_MIDDLE, OP_MRC + OP_WRITE_ONLY};
    static const uint16_t sizes[] = {40, 64, 256, 1060};

    for (size_t i = 0; i < ROCE_COUNT(opcodes) * ROCE_COUNT(sizes); i++) {
        struct roce_packet packet =
            trim(decode_transport(PATH(), TRANSPORT(.opcode = opcodes[i % ROCE_COUNT(opcodes)],
                                                    .psn = 7, .payload_length = 1024)),
                 sizes[i / ROCE_COUNT(opcodes)]);

        expect_named(&packet, ROCE_OTHER_TRIMMED);
        cr_expect(packet.psn == 7 && !(packet.flags & ROCE_PACKET_CUT));
        packet = cut_to(&packet, 50);
        expect_named(&packet, ROCE_OTHER_TRIMMED);
    }
}

Test(trimming, is_not_a_senders_wrong_length)
{
    struct roce_packet packet = decode_write(PATH());

    /* The IP length leaves out the ICRC, which is there all the same. */
    cr_expect_eq(with_word(&packet, ROCE_HEADER_IPV4, 2, 160).fault, ROCE_FAULT_UDP_LENGTH);

    /* The UDP length takes in the IP header, before the ICRC is computed or after. */
    packet = decode_write(PATH());
    cr_expect_eq(with_word(&packet, ROCE_HEADER_UDP, 4, 164).fault, ROCE_FAULT_UDP_LENGTH);
    roce_put_le32(buffer + (packet.frame.data - buffer) + packet.icrc_offset,
                  roce_icrc_expected(&packet));
    cr_expect_eq(decode(packet.frame).fault, ROCE_FAULT_UDP_LENGTH);

    packet = decode_transport(PATH(), TRANSPORT(.opcode = OP_ACK, .icrc_error = 1));
    cr_expect_eq(with_word(&packet, ROCE_HEADER_UDP, 4, 1000).fault, ROCE_FAULT_UDP_LENGTH);
}
