/* What a packet is, in one line of the program's own ASCII. */
#include "dissector/cm.h"
#include "dissector/dcbx.h"
#include "dissector/iwarp.h"
#include "dissector/sflow.h"
#include "internal.h"
#include "report/packet.h"

static void print_macs(struct roce_printer *printer, const struct roce_packet *packet)
{
    uint64_t source = roce_source_mac(packet);
    uint64_t destination = roce_dest_mac(packet);
    roce_print(printer, source ? roce_mac_text(source).text : "-");
    roce_print(printer, " > ");
    roce_print(printer, destination ? roce_mac_text(destination).text : "-");
}

void roce_print_endpoints(struct roce_printer *printer, const struct roce_packet *packet,
                          const struct roce_verdict *verdict)
{
    if (!roce_packet_has_addresses(packet)) {
        print_macs(printer, packet);
        return;
    }
    int64_t source_qp = roce_source_qp(packet, verdict);
    roce_print_address(printer, &packet->source);
    if (source_qp >= 0)
        print_number(printer, "/", (uint64_t)source_qp);
    else if (roce_is_iwarp(packet))
        print_number(printer, "/", packet->source_port);
    roce_print(printer, " > ");
    roce_print_address(printer, &packet->destination);
    if (roce_has_header(packet, ROCE_HEADER_BTH))
        print_number(printer, "/", packet->dest_qp);
    else if (roce_is_iwarp(packet))
        print_number(printer, "/", packet->dest_port);
}

/* The same as roce_has_value(), and quicker for the header that the value is usually in. */
static bool holds(const struct roce_packet *packet, enum roce_header header,
                  enum roce_header_value value)
{
    return roce_has_header(packet, header) ||
           ((packet->flags & ROCE_PACKET_HEADERS_CUT) && roce_has_value(packet, value));
}

static void print_syndrome(struct roce_printer *printer, const struct roce_packet *packet)
{
    static const char *const naks[] = {
        [ROCE_NAK_SEQUENCE] = "sequence error",
        [ROCE_NAK_INVALID_REQUEST] = "invalid request",
        [ROCE_NAK_REMOTE_ACCESS] = "remote access error",
        [ROCE_NAK_REMOTE_OPERATION] = "remote operation error",
        [ROCE_NAK_INVALID_RD_REQUEST] = "invalid RD request",
    };
    unsigned kind = roce_syndrome_kind(packet->syndrome);
    unsigned code = roce_syndrome_code(packet->syndrome);

    if (holds(packet, ROCE_HEADER_AETH, ROCE_VALUE_MSN))
        print_number(printer, " msn ", packet->msn);
    if (roce_is_dc_accept(packet)) {
        roce_print(printer, ", connect accepted");
    } else if (kind == ROCE_SYNDROME_RNR) {
        roce_print(printer, ", RNR NAK: wait ");
        roce_print(printer, roce_duration_text(roce_rnr_wait_ns(code)).text);
    } else if (kind == ROCE_SYNDROME_NAK && code < ROCE_COUNT(naks)) {
        roce_print(printer, ", NAK: ");
        roce_print(printer, naks[code]);
    } else if (kind != ROCE_SYNDROME_ACK) {
        print_hex(printer, ", reserved syndrome ", packet->syndrome);
    }
}

static void print_cm(struct roce_printer *printer, const struct roce_cm *cm)
{
    roce_print(printer, "CM ");
    roce_print(printer, roce_cm_type_name(cm->type));
    if (cm->qpn)
        print_number(printer, " qp ", cm->qpn);
    if (cm->has_psn)
        print_number(printer, " starting psn ", cm->starting_psn);
    if (cm->has_port)
        print_number(printer, " port ", cm->port);
    if (cm->type == ROCE_CM_REJ) {
        roce_print(printer, ", ");
        roce_print(printer, roce_cm_reject_text(cm->reason));
    } else if (cm->type == ROCE_CM_SIDR_REP) {
        roce_print(printer, ", ");
        roce_print(printer, roce_cm_sidr_status_text(cm->reason));
    }
}

static void print_buffer(struct roce_printer *printer, const struct roce_nccl_element *buffer)
{
    if (buffer->rank != ROCE_NCCL_NO_RANK)
        print_number(printer, " rank ", (uint64_t)buffer->rank);
    print_number(printer, " room ", buffer->room);
    print_hex(printer, " address ", buffer->address);
    print_hex(printer, " key ", buffer->keys[0]);
    if (buffer->keys[1])
        print_hex(printer, "/", buffer->keys[1]);
}

void roce_print_offer(struct roce_printer *printer, const struct roce_nccl_offer *offer)
{
    roce_print(printer, "NCCL clear-to-send");
    if (offer->decoded && offer->elements->index)
        print_number(printer, " index ", offer->elements->index);
    for (uint32_t i = 0; i < offer->decoded; i++) {
        roce_print_char(printer, i ? ';' : ':');
        print_buffer(printer, &offer->elements[i]);
    }
    if (offer->decoded < offer->count)
        print_number(printer, "; buffers cut off: ", offer->count - offer->decoded);
    if (offer->count) {
        roce_print(printer, ", layout ");
        roce_print(printer, roce_nccl_layout_name(offer->layout));
    }
}

static void print_clear_to_send(struct roce_printer *printer, const struct roce_packet *packet)
{
    struct roce_nccl_offer offer;

    if (!roce_nccl_offer_of(packet, &offer))
        return;
    roce_print(printer, ", ");
    roce_print_offer(printer, &offer);
}

static void print_transport(struct roce_printer *printer, const struct roce_packet *packet)
{
    const struct roce_opcode *opcode = roce_opcode_of(packet);
    struct roce_cm cm;

    if (roce_has_header(packet, ROCE_HEADER_MAD) && roce_cm_decode(packet, &cm)) {
        print_cm(printer, &cm);
        return;
    }
    roce_print(printer, opcode->name ? opcode->name : roce_opcode_name(packet->opcode));
    if (!opcode->name)
        print_hex(printer, " opcode ", packet->opcode);
    if (opcode->traits & ROCE_OP_CNP)
        return;
    print_number(printer, " psn ", packet->psn);
    if (opcode->traits & ROCE_OP_PAYLOAD)
        print_number(printer, " len ", packet->payload_length);
    enum roce_header target =
        opcode->traits & ROCE_OP_RETH ? ROCE_HEADER_RETH : ROCE_HEADER_ATOMICETH;
    if (holds(packet, target, ROCE_VALUE_ADDRESS))
        print_hex(printer, " va ", packet->virtual_address);
    if (holds(packet, target, ROCE_VALUE_RKEY))
        print_hex(printer, " rkey ", packet->rkey);
    if (roce_has_header(packet, ROCE_HEADER_RETH))
        print_number(printer, " total ", packet->dma_length);
    if (packet->flags & ROCE_PACKET_ACK_REQUEST)
        roce_print(printer, " ackreq");
    if (holds(packet, ROCE_HEADER_AETH, ROCE_VALUE_SYNDROME))
        print_syndrome(printer, packet);
    if (roce_has_header(packet, ROCE_HEADER_MAD))
        roce_print(printer, ", management datagram");
    if (ROCE_UNLIKELY(packet->flags & ROCE_PACKET_CLEAR_TO_SEND))
        print_clear_to_send(printer, packet);
}

static void print_pause(struct roce_printer *printer, const struct roce_packet *packet)
{
    struct roce_pause pause;
    roce_pause_decode(packet, &pause);

    roce_print(printer, roce_has_header(packet, ROCE_HEADER_PFC) ? "PFC" : "Pause");
    for (unsigned priority = 0; priority <= ROCE_PRIORITY_ALL; priority++) {
        if (!(pause.enabled >> priority & 1))
            continue;
        if (priority == ROCE_PRIORITY_ALL)
            roce_print(printer, ", all priorities");
        else
            print_number(printer, ", priority ", priority);
        if (pause.quanta[priority]) {
            print_number(printer, " XOFF ", pause.quanta[priority]);
            roce_print(printer, " quanta");
        } else {
            roce_print(printer, " XON");
        }
    }
}

static void print_lldp(struct roce_printer *printer, const struct roce_packet *packet)
{
    struct roce_dcbx dcbx;
    roce_print(printer, "LLDP");
    if (!roce_dcbx_decode(packet, &dcbx))
        return;
    roce_print(printer, dcbx.cee ? " with CEE DCBX" : " with DCBX");
    if (dcbx.has_pfc)
        roce_print(printer, dcbx.pfc_enabled ? ", PFC on priority" : ", PFC off");
    for (unsigned priority = 0; dcbx.has_pfc && priority < ROCE_PRIORITIES; priority++)
        if (dcbx.pfc_enabled >> priority & 1)
            print_number(printer, " ", priority);
}

static void print_unanalysed_bth(struct roce_printer *printer, const struct roce_packet *packet)
{
    const char *name = roce_opcode_of(packet)->name;

    roce_print(printer, name ? name : roce_opcode_name(packet->opcode));
    print_number(printer, " psn ", packet->psn);
    if (packet->other == ROCE_OTHER_TRIMMED)
        roce_print(printer, ", trimmed by a switch");
}

static void print_other_kind(struct roce_printer *printer, const struct roce_packet *packet)
{
    roce_print(printer, roce_other_name(packet->other));
    if (packet->other == ROCE_OTHER_UET) {
        roce_print_char(printer, ' ');
        roce_print(printer, roce_uet_type_name(packet->other_number));
    } else if (packet->other == ROCE_OTHER_ETHERNET && packet->other_number) {
        print_hex(printer, ", EtherType ", packet->other_number);
    } else if (packet->other == ROCE_OTHER_IP) {
        print_number(printer, ", protocol ", packet->other_number);
    } else if (packet->dest_port || packet->source_port) {
        bool named = packet->other == ROCE_OTHER_TCP || packet->other == ROCE_OTHER_UDP;

        print_number(printer, named ? " port " : ", port ", packet->source_port);
        print_number(printer, " > ", packet->dest_port);
    }
}

static void print_other(struct roce_printer *printer, const struct roce_packet *packet)
{
    if (roce_has_header(packet, ROCE_HEADER_BTH))
        print_unanalysed_bth(printer, packet);
    else if (roce_is_sflow(packet))
        roce_print_sflow(printer, packet);
    else
        print_other_kind(printer, packet);
    print_number(printer, ", frame length ", packet->frame.wire_length);
    if (roce_is_unanalysed_rdma(packet->other))
        roce_print(printer, ", not analysed");
}

static void print_defects(struct roce_printer *printer, const struct roce_packet *packet)
{
    if (packet->flags & ROCE_PACKET_MALFORMED) {
        roce_print(printer, ", malformed: ");
        roce_print(printer, roce_fault_text(packet->fault));
    }
    if (packet->flags & ROCE_PACKET_HEADERS_CUT)
        roce_print(printer, ", headers cut by the capture");
    if (packet->vcrc_status == ROCE_CRC_BAD)
        roce_print(printer, ", bad VCRC");
}

void roce_print_summary(struct roce_printer *printer, const struct roce_packet *packet)
{
    static void (*const by_kind[])(struct roce_printer *, const struct roce_packet *) = {
        [ROCE_KIND_OTHER] = print_other, [ROCE_KIND_TRANSPORT] = print_transport,
        [ROCE_KIND_PAUSE] = print_pause, [ROCE_KIND_LLDP] = print_lldp,
        [ROCE_KIND_TCP] = print_other,
    };
    (roce_is_iwarp(packet) ? roce_print_iwarp : by_kind[packet->kind])(printer, packet);
    print_defects(printer, packet);
}
