#include "probe.h"

static void check_opcode(const struct build_path *path, uint8_t opcode)
{
    const struct roce_opcode *row = &roce_opcodes[opcode];
    bool cnp = row->traits & ROCE_OP_CNP;
    bool reth = row->traits & ROCE_OP_RETH;
    bool aeth = row->traits & ROCE_OP_AETH;
    bool addressed = reth || row->headers >> ROCE_HEADER_ATOMICETH & 1;
    struct roce_packet packet = decode_transport(
        path,
        TRANSPORT(.opcode = opcode, .dest_qp = 0xFEDCBA, .psn = 0x987654, .rkey = 0xA1A2A3A4,
                  .virtual_address = 0xB1B2B3B4B5B6B7B8, .dma_length = 0xC1C2C3C4,
                  .swap_add = UINT64_MAX, .syndrome = 0x61, .msn = 0xD1D2D3, .source_qp = 0xE1E2E3,
                  .payload_length = cnp ? 0 : 5, .payload = (const uint8_t *)"hello"));

    cr_assert(packet.kind == ROCE_KIND_TRANSPORT && packet.carrier == path->carrier);
    cr_assert(packet.fault == 0 && packet.icrc_status == ROCE_CRC_OK, "opcode %#x", opcode);
    cr_assert(packet.opcode == opcode && packet.dest_qp == 0xFEDCBA && packet.psn == 0x987654);
    cr_assert_eq(packet.payload_length, cnp ? 0 : 5, "opcode %#x", opcode);
    cr_assert(cnp || memcmp(packet.frame.data + packet.payload_offset, "hello", 5) == 0);
    cr_assert_eq(packet.virtual_address, addressed ? 0xB1B2B3B4B5B6B7B8 : 0);
    cr_assert_eq(packet.rkey, addressed ? 0xA1A2A3A4 : 0);
    cr_assert_eq(packet.dma_length, reth ? 0xC1C2C3C4 : 0);
    cr_assert(packet.syndrome == (aeth ? 0x61 : 0) && packet.msn == (aeth ? 0xD1D2D3 : 0));
    cr_assert_eq(packet.source_qp, roce_has_header(&packet, ROCE_HEADER_DETH) ? 0xE1E2E3 : 0);
}

Test(transport, every_opcode_on_every_carrier)
{
    for (size_t i = 0; i < CARRIER_COUNT; i++) {
        for (unsigned opcode = 0; opcode < 256; opcode++) {
            if (!is_mrc(&carriers[i], opcode))
                check_opcode(&carriers[i], (uint8_t)opcode);
        }
    }
}

Test(transport, opcodes_have_their_traits)
{
    for (unsigned opcode = 0; opcode < 256; opcode++) {
        const struct roce_opcode *row = &roce_opcodes[opcode];
        int roles = __builtin_popcount(row->traits & (ROCE_OP_REQUEST | ROCE_OP_RESPONSE));

        cr_expect_eq(roles, row->transport != ROCE_TRANSPORT_NONE, "opcode %#x", opcode);
        cr_expect(roles == 1 || row->verb == ROCE_VERB_NONE, "opcode %#x", opcode);
    }
    cr_expect_eq(roce_opcodes[OP_FLUSH].verb, ROCE_VERB_NONE);
    cr_expect_eq(roce_opcodes[OP_ATOMIC_WRITE].verb, ROCE_VERB_ATOMIC);
    cr_expect(roce_opcodes[OP_FLUSH].traits & roce_opcodes[OP_ATOMIC_WRITE].traits &
              ROCE_OP_NEEDS_REPLY);
    cr_expect_str_eq(roce_opcode_name(OP_XRC + OP_WRITE_FIRST), "XRC WRITE First");
    cr_expect_str_eq(roce_opcode_name(0xE0), "Vendor");
    cr_expect_str_eq(roce_opcode_name(OP_UC + OP_ACK), "Reserved");
    cr_expect(roce_rnr_wait_ns(0) == 655360000 && roce_rnr_wait_ns(25) == 61440000);
}

Test(transport, each_bit_sets_its_own_flag)
{
    const unsigned plain = ROCE_PACKET_HAS_CLASS;

    cr_expect_eq(decode_transport(PATH(), TRANSPORT(.solicited = true)).flags, plain);
    cr_expect_eq(decode_transport(PATH(), TRANSPORT(.fecn = true)).flags, plain | ROCE_PACKET_FECN);
    cr_expect_eq(decode_transport(PATH(), TRANSPORT(.becn = true)).flags, plain | ROCE_PACKET_BECN);
    cr_expect_eq(decode_transport(PATH(), TRANSPORT(.ack_request = true)).flags,
                 plain | ROCE_PACKET_ACK_REQUEST);
}

Test(transport, too_short_is_malformed_only_where_the_layout_is_known)
{
    struct roce_packet empty = decode_transport(PATH(), TRANSPORT(.opcode = OP_SEND_ONLY));
    struct roce_packet packet = with_byte(&empty, ROCE_HEADER_BTH, 0, OP_WRITE_ONLY);

    cr_expect(packet.kind == ROCE_KIND_TRANSPORT && packet.fault == ROCE_FAULT_SHORT_FOR_OPCODE);
    cr_expect((packet.flags & ROCE_PACKET_MALFORMED) && packet.icrc_status == ROCE_CRC_UNCHECKED);
    cr_expect_not(roce_has_header(&packet, ROCE_HEADER_RETH));

    packet = with_byte(&empty, ROCE_HEADER_BTH, 0, OP_RD + OP_WRITE_ONLY);
    cr_expect(packet.fault == 0 && packet.icrc_status == ROCE_CRC_BAD);
    cr_expect_not(roce_has_header(&packet, ROCE_HEADER_RDETH));

    cr_expect_eq(with_word(&empty, ROCE_HEADER_BTH, 0, 0x0410).fault, ROCE_FAULT_SHORT_FOR_OPCODE);
    cr_expect_eq(with_word(&empty, ROCE_HEADER_BTH, 0, 0xE010).fault, 0);

    /* A payload where none belongs breaks a transport rule, but can be decoded. */
    packet = decode_transport(PATH(), TRANSPORT(.opcode = OP_ACK, .payload_length = 7));
    cr_expect(packet.fault == 0 && packet.payload_length == 7);
}

Test(transport, a_cut_is_measured_against_the_packets_own_length)
{
    struct roce_packet whole = decode_write(PATH(.trailer_size = 4));
    struct roce_packet packet = cut_to(&whole, whole.length);

    cr_expect_eq(whole.length, 14 + 20 + 8 + 12 + 16 + 104 + 4);
    cr_expect(!(packet.flags & ROCE_PACKET_CUT) && packet.icrc_status == ROCE_CRC_OK);

    whole.frame.wire_length = 128;
    packet = cut_to(&whole, 128);
    cr_expect_eq(packet.flags, ROCE_PACKET_HAS_CLASS | ROCE_PACKET_CUT);
    cr_expect(packet.icrc_status == ROCE_CRC_CUT && packet.icrc == 0);
    cr_expect(packet.length == whole.length && packet.payload_length == 101 && packet.rkey == 77);
    cr_expect_eq(roce_captured_payload(&packet), 128 - 70);

    packet = cut_to(&whole, 65);
    cr_expect((packet.flags & ROCE_PACKET_HEADERS_CUT) && packet.rkey == 0);
    cr_expect(packet.psn == 0xABCDEF && packet.payload_length == 101);
    cr_expect_eq(cut_to(&whole, 53).other, ROCE_OTHER_UNREADABLE);
}

Test(transport, a_cut_header_gives_the_values_that_it_still_holds)
{
    static const struct {
        uint8_t opcode;
        uint8_t value;
        uint8_t needs; /* bytes after the BTH */
        const char *field;
        const char *text;
    } cases[] = {
        {OP_ACK, ROCE_VALUE_SYNDROME, 1, "roce.aeth.rnr_timer", "0.01 ms (1)"},
        {OP_ACK, ROCE_VALUE_MSN, 4, "roce.aeth.msn", "5"},
        {OP_ATOMIC_ACK, ROCE_VALUE_MSN, 4, "roce.aeth.msn", "5"},
        {OP_READ_REQUEST, ROCE_VALUE_ADDRESS, 8, "roce.reth.va", "0x0000000000000006"},
        {OP_READ_REQUEST, ROCE_VALUE_RKEY, 12, "roce.reth.rkey", "0x00000007"},
        {OP_WRITE_ONLY_IMM, ROCE_VALUE_DMA_LENGTH, 16, "roce.reth.length", "8"},
        {OP_XRC + OP_FETCH_ADD, ROCE_VALUE_RKEY, 16, "roce.atomiceth.rkey", "0x00000007"},
        {OP_UD_SEND_IMM, ROCE_VALUE_SOURCE_QP, 8, "roce.deth.srcqp", "0x000009"},
    };
    static const uint8_t sent[] = {
        [ROCE_VALUE_SYNDROME] = SYNDROME_RNR(1),
        [ROCE_VALUE_MSN] = 5,
        [ROCE_VALUE_ADDRESS] = 6,
        [ROCE_VALUE_RKEY] = 7,
        [ROCE_VALUE_DMA_LENGTH] = 8,
        [ROCE_VALUE_SOURCE_QP] = 9,
    };

    for (size_t i = 0; i < ROCE_COUNT(cases); i++) {
        struct roce_packet whole = decode_transport(
            PATH(), TRANSPORT(.opcode = cases[i].opcode, .syndrome = SYNDROME_RNR(1), .msn = 5,
                              .virtual_address = 6, .rkey = 7, .dma_length = 8, .source_qp = 9));

        for (uint32_t held = 0; held <= cases[i].needs; held++) {
            struct roce_packet cut = cut_to(&whole, 54 + held);
            bool has = held == cases[i].needs;
            const uint64_t values[] = {
                [ROCE_VALUE_SYNDROME] = cut.syndrome,       [ROCE_VALUE_MSN] = cut.msn,
                [ROCE_VALUE_ADDRESS] = cut.virtual_address, [ROCE_VALUE_RKEY] = cut.rkey,
                [ROCE_VALUE_DMA_LENGTH] = cut.dma_length,   [ROCE_VALUE_SOURCE_QP] = cut.source_qp,
            };

            cr_expect_eq(roce_has_value(&cut, cases[i].value), has, "case %zu", i);
            cr_expect_eq(values[cases[i].value], has ? sent[cases[i].value] : 0, "case %zu", i);
            expect_field(&cut, cases[i].field, has ? cases[i].text : "absent");
        }
        cr_expect_eq(roce_has_value(&whole, ROCE_VALUE_SYNDROME), i < 3);
    }
}

Test(transport, only_datagrams_to_the_management_qps_have_a_mad)
{
    static const struct {
        uint8_t opcode;
        uint8_t qp;
        uint8_t size;
        bool is_mad;
    } cases[] = {
        {OP_UD_SEND, 0, 24, true},  {OP_UD_SEND, 1, 64, true},    {OP_UD_SEND, 1, 20, false},
        {OP_UD_SEND, 2, 64, false}, {OP_SEND_ONLY, 1, 64, false},
    };

    for (size_t i = 0; i < ROCE_COUNT(cases); i++) {
        struct roce_packet packet =
            decode_transport(PATH(), TRANSPORT(.opcode = cases[i].opcode, .dest_qp = cases[i].qp,
                                               .payload_length = cases[i].size));

        cr_expect(!packet.fault && roce_has_header(&packet, ROCE_HEADER_MAD) == cases[i].is_mad);
    }
}
