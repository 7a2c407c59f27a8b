/* An iWARP segment in one line. */
#include "dissector/iwarp.h"
#include "internal.h"

#define FPDUS_SHOWN 3

static void print_setup(struct roce_printer *printer, const struct roce_mpa_setup *setup)
{
    roce_print(printer, !setup->is_reply ? "MPA Request" : "MPA Reply");
    print_number(printer, " rev ", setup->revision);
    roce_print(printer, setup->wants_crc ? ", CRC" : "");
    roce_print(printer, setup->wants_markers ? ", markers" : "");
    roce_print(printer, setup->peer_to_peer ? ", peer to peer" : "");
    roce_print(printer, setup->rejects ? ", rejected" : "");
}

static void print_name(struct roce_printer *printer, const char *name, const char *label,
                       unsigned number)
{
    roce_print(printer, ", ");
    if (name)
        roce_print(printer, name);
    else
        print_number(printer, label, number);
}

static void print_terminate(struct roce_printer *printer, const struct roce_terminate *why)
{
    print_name(printer, roce_terminate_layer_name(why->layer), "layer ", why->layer);
    print_name(printer, roce_terminate_type_name(why), "error type ", why->type);
    if (why->code || roce_terminate_code_name(why))
        print_name(printer, roce_terminate_code_name(why), "code ", why->code);
}

static void print_buffer(struct roce_printer *printer, uint32_t stag, uint64_t offset)
{
    print_hex(printer, " stag ", stag);
    print_hex(printer, " offset ", offset);
}

static void print_operation(struct roce_printer *printer, const struct roce_fpdu *fpdu)
{
    if (fpdu->opcode == ROCE_RDMAP_TERMINATE)
        print_terminate(printer, &fpdu->terminate);
    if (fpdu->opcode == ROCE_RDMAP_READ_REQUEST || fpdu->opcode == ROCE_RDMAP_ATOMIC_REQUEST)
        print_buffer(printer, fpdu->source_stag, fpdu->source_offset);
    if (fpdu->opcode == ROCE_RDMAP_READ_REQUEST)
        print_number(printer, " total ", fpdu->read_size);
    if (roce_rdmap_types[fpdu->opcode].verb == ROCE_VERB_ATOMIC)
        print_number(printer, " id ", fpdu->request_id);
}

static void print_fpdu(struct roce_printer *printer, const struct roce_fpdu *fpdu)
{
    const struct roce_rdmap_type *type = &roce_rdmap_types[fpdu->opcode];

    roce_print(printer, roce_rdmap_name(fpdu->opcode));
    if (!type->name)
        print_number(printer, " opcode ", fpdu->opcode);
    if (!fpdu->tagged)
        print_number(printer, " msn ", fpdu->msn);
    if (type->has_data)
        print_number(printer, " len ", fpdu->data_length);
    if (fpdu->tagged)
        print_buffer(printer, fpdu->stag, fpdu->offset);
    else if (fpdu->offset)
        print_number(printer, " offset ", fpdu->offset);
    if (type->invalidates)
        print_hex(printer, " stag ", fpdu->stag);
    if (type->has_data && fpdu->last)
        roce_print(printer, " last");
    if (fpdu->has_rdmap_header)
        print_operation(printer, fpdu);
}

/* Returns whether anything comes before the first FPDU. */
static bool print_lead(struct roce_printer *printer, const struct roce_packet *packet)
{
    const struct roce_framing *framing = &packet->framing;
    struct roce_mpa_setup setup;

    if (roce_iwarp_setup(packet, &setup)) {
        print_setup(printer, &setup);
    } else if (framing->flags & ROCE_FRAMING_SETUP) {
        roce_print(printer, "start of an MPA set-up frame");
    } else if (framing->start) {
        roce_print(printer, framing->flags & ROCE_FRAMING_UNFRAMED ? "unframed data" : "continued");
        print_number(printer, " len ", framing->start);
    }
    return framing->start || (framing->flags & ROCE_FRAMING_SETUP);
}

void roce_print_iwarp(struct roce_printer *printer, const struct roce_packet *packet)
{
    struct roce_packet unchecked = *packet;
    uint64_t count = 0;

    /* The verdict tells of a bad CRC. */
    unchecked.flags |= ROCE_PACKET_SKIP_CRC;
    roce_print(printer, "iWARP ");

    bool has_lead = print_lead(printer, packet);

    for (struct roce_segment_fpdu fpdu = {.end = 0}; roce_iwarp_next(&unchecked, &fpdu);) {
        if (++count > FPDUS_SHOWN)
            continue;
        roce_print(printer, has_lead || count > 1 ? "; " : "");
        if (roce_fpdu_is_garbage(&fpdu.reader))
            roce_print(printer, "invalid FPDU");
        else if (fpdu.has_header)
            print_fpdu(printer, &fpdu.header);
        else
            roce_print(printer, "start of an FPDU");
    }
    if (count > FPDUS_SHOWN) {
        print_number(printer, "; and ", count - FPDUS_SHOWN);
        roce_print(printer, " more");
    } else if (!has_lead && !count) {
        roce_print(printer, "FPDU, cut by the capture");
    }
}
