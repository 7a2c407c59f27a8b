#include <stdio.h>

#include "dissector/icrc.h"
#include "probe.h"

Test(fields, the_table_is_well_formed)
{
    for (const struct roce_group *group = roce_groups; group < roce_groups + roce_group_count;
         group++) {
        cr_assert(group->name && group->label && !roce_field_find(group->name));
        for (size_t i = 0; i < group->field_count; i++) {
            const struct roce_field *field = &group->fields[i];

            cr_expect_eq(roce_field_find(field->name), field, "%s is taken", field->name);
            cr_expect_eq(strspn(field->name, "abcdefghijklmnopqrstuvwxyz0123456789._"),
                         strlen(field->name));
            cr_expect(!field->name_of || field->bit_width <= 16, "%s", field->name);
            cr_expect(field->type > ROCE_FIELD_MAC ||
                      field->bit_offset % 8 + field->bit_width <= 64);
        }
    }
}

Test(fields, of_the_headers_that_tshark_does_not_decode)
{
    struct roce_packet packet = decode_transport(
        PATH(.vlan = 5, .outer_vlan = 6, .tunnels = {BUILD_VXLAN, BUILD_GRE_8949}, .vni = 7),
        TRANSPORT(.opcode = OP_XRC + OP_FLUSH, .context = 0x42, .flush_mode = 0x12, .dma_length = 9,
                  .fecn = true));

    expect_field(&packet, "roce.packet.tunnel", "GRE 0x8949");
    expect_field(&packet, "roce.packet.vni", "7");
    expect_field(&packet, "roce.packet.outer_vlan", "6");
    expect_field(&packet, "roce.bth.opcode", "XRC FLUSH (0xbc)");
    expect_field(&packet, "roce.bth.fecn", "yes");
    expect_field(&packet, "roce.bth.becn", "no");
    expect_field(&packet, "roce.xrceth.srq", "0x000042");
    expect_field(&packet, "roce.feth.selectivity", "whole region (1)");
    expect_field(&packet, "roce.feth.placement", "persistent (0x2)");
    expect_field(&packet, "roce.reth.length", "9");

    packet = decode_transport(PATH(), TRANSPORT(.opcode = OP_RD + OP_SEND_ONLY_IMM, .context = 1,
                                                .source_qp = 2, .immediate = 3));
    expect_field(&packet, "roce.rdeth.context", "0x000001");
    expect_field(&packet, "roce.deth.srcqp", "0x000002");
    expect_field(&packet, "roce.immdt.value", "0x00000003");

    packet = decode_transport(PATH(), TRANSPORT(.opcode = OP_CNP));
    expect_field(&packet, "roce.cnp.reserved", "00000000000000000000000000000000");
    expect_field(&packet, "roce.data.length", "absent");
}

Test(fields, a_syndrome_shows_only_its_own_code)
{
    struct roce_packet packet =
        decode_transport(PATH(), TRANSPORT(.opcode = OP_ACK, .syndrome = 30));

    expect_field(&packet, "roce.aeth.credits", "32768 credits (30)");
    expect_field(&packet, "roce.aeth.nak_code", "absent");
    packet = with_byte(&packet, ROCE_HEADER_AETH, 0, SYNDROME_NAK(ROCE_NAK_REMOTE_ACCESS));
    expect_field(&packet, "roce.aeth.nak_code", "remote access error (2)");
    expect_field(&packet, "roce.aeth.credits", "absent");
    for (unsigned code = 0; code < 32; code++) {
        char text[32];

        snprintf(text, sizeof text, "%.2f ms (%u)", (double)roce_rnr_wait_ns(code) / 1e6, code);
        packet = with_byte(&packet, ROCE_HEADER_AETH, 0, SYNDROME_RNR(code));
        expect_field(&packet, "roce.aeth.rnr_timer", text);
    }
}

Test(fields, checksums_say_what_was_expected)
{
    struct roce_packet packet = decode_write(&carriers[3]);
    char right[16];

    snprintf(right, sizeof right, "0x%08x", packet.icrc);
    expect_field(&packet, "roce.icrc", right);
    expect_field(&packet, "roce.icrc.expected", "absent");
    expect_field(&packet, "roce.vcrc.status", "good");

    packet = decode_transport(&carriers[3], TRANSPORT(.icrc_error = UINT32_MAX));
    snprintf(right, sizeof right, "0x%08x", ~packet.icrc);
    expect_field(&packet, "roce.icrc.status", "bad");
    expect_field(&packet, "roce.icrc.expected", right);
    expect_field(&packet, "roce.icrc.mistake", "the final inversion is left out");

    snprintf(right, sizeof right, "0x%04x", roce_le16(packet.frame.data + packet.length));
    packet = with_word(&packet, ROCE_HEADER_LRH, (int)packet.length, 0);
    expect_field(&packet, "roce.vcrc.expected", right);

    packet = cut_to(&packet, packet.length - 1);
    expect_field(&packet, "roce.icrc", "absent");
    expect_field(&packet, "roce.icrc.status", "cut");
}
