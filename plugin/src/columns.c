#include "columns.h"

#include "causes.h"
#include "dissector/iwarp.h"
#include "findings.h"
#include "flags.h"
#include "report/packet.h"

#define SUMMARY_SIZE 1024 /* a clear-to-send with eight buffers is the longest */

static int proto_infiniband;
static int proto_tcp;
static struct roce_printer printer;

void columns_register(void)
{
    proto_infiniband = proto_get_id_by_filter_name("infiniband");
    proto_tcp = proto_get_id_by_filter_name("tcp");
}

static bool has_tags(const struct record *record)
{
    return record && (record->verdict.flags || record->findings || record->causes);
}

const char *columns_tags(const struct visit *visit)
{
    if (!has_tags(visit->record))
        return "";

    const struct finding *finding = findings_worst(visit->record);
    uint32_t flags = visit->record->verdict.flags;
    wmem_strbuf_t *tags = wmem_strbuf_new(visit->pinfo->pool, "");

    if (visit->record->causes)
        wmem_strbuf_append_printf(tags, "[cause: %s] ",
                                  roce_cause_id(&visit->record->causes->facts));
    if (finding)
        wmem_strbuf_append_printf(tags, "[%s] ", roce_finding_types[finding->kind].id);
    FOR_EACH_FLAG(bit, flags)
        wmem_strbuf_append_printf(tags, "[%s] ", flag_words(bit).tag);
    return wmem_strbuf_get_str(tags);
}

/* What is printed until the next flush becomes the result. */
static const char *begin_text(const struct visit *visit)
{
    char *text = wmem_alloc(visit->pinfo->pool, SUMMARY_SIZE);

    roce_printer_to_string(&printer, text, SUMMARY_SIZE);
    return text;
}

/* A clear-to-send comes first, since the column would end before it. */
static void print_summary(const struct roce_packet *packet)
{
    struct roce_nccl_offer offer;

    if (!roce_nccl_offer_of(packet, &offer)) {
        roce_print_summary(&printer, packet);
        return;
    }
    roce_print_offer(&printer, &offer);
    roce_print(&printer, ", in ");
    roce_print(&printer, roce_opcode_name(packet->opcode));
    roce_print(&printer, " psn ");
    roce_print_uint(&printer, packet->psn);
}

const char *columns_summary(const struct visit *visit)
{
    const char *text = begin_text(visit);

    print_summary(&visit->packet);
    roce_printer_flush(&printer);
    return text;
}

/* Wireshark cannot open every tunnel, and may give a packet to the owner of its source port. */
static bool only_we_decoded(const struct visit *visit)
{
    int builtin = roce_is_iwarp(&visit->packet) ? proto_tcp : proto_infiniband;

    return visit->packet.carrier != ROCE_CARRIER_NONE &&
           !wmem_list_find(visit->pinfo->layers, GINT_TO_POINTER(builtin));
}

/*
 * Which opcodes and management datagrams it knows differs by version, so its own words are asked.
 * On other QPs than the first two, the word may also be that of a protocol above.
 */
static bool builtin_calls_it_unknown(const struct visit *visit)
{
    const char *info = col_get_text(visit->pinfo->cinfo, COL_INFO);

    return info && strstr(info, visit->packet.dest_qp > 1 ? "Unknown Op" : "Unknown ");
}

/* It calls a packet malformed that a capture cut or a switch trimmed. */
static bool builtin_misleads(const struct visit *visit)
{
    const struct roce_packet *packet = &visit->packet;

    if (roce_is_iwarp(packet))
        return packet->flags & ROCE_PACKET_CUT;
    if (!roce_has_header(packet, ROCE_HEADER_BTH))
        return false;
    return packet->kind != ROCE_KIND_TRANSPORT || (packet->flags & ROCE_PACKET_CUT) ||
           (roce_opcode_of(packet)->traits & ROCE_OP_CNP) || builtin_calls_it_unknown(visit);
}

/* The other columns have the addresses, unless they are a tunnel's. */
static void describe(const struct visit *visit, bool with_addresses)
{
    const struct roce_packet *packet = &visit->packet;
    const char *text = begin_text(visit);

    if (with_addresses) {
        roce_print_endpoints(&printer, packet, visit->record ? &visit->record->verdict : NULL);
    } else if (roce_is_iwarp(packet)) {
        roce_print_uint(&printer, packet->source_port);
        roce_print(&printer, " > ");
        roce_print_uint(&printer, packet->dest_port);
    } else {
        roce_print(&printer, "QP ");
        roce_print_uint(&printer, packet->dest_qp);
        roce_print_char(&printer, ':');
    }
    roce_print_char(&printer, ' ');
    print_summary(packet);
    roce_printer_flush(&printer);
    col_clear_fence(visit->pinfo->cinfo, COL_INFO);
    col_add_str(visit->pinfo->cinfo, COL_INFO, text);
}

void columns_fill(const struct visit *visit)
{
    column_info *columns = visit->pinfo->cinfo;

    if (!columns)
        return;
    if (only_we_decoded(visit)) {
        col_set_str(columns, COL_PROTOCOL, roce_is_iwarp(&visit->packet) ? "iWARP" : "RoCE");
        describe(visit, visit->packet.tunnel_depth > 0);
    } else if (builtin_misleads(visit) || (visit->packet.flags & ROCE_PACKET_CLEAR_TO_SEND)) {
        describe(visit, false);
    }
    if (has_tags(visit->record))
        col_prepend_fstr(columns, COL_INFO, "%s", columns_tags(visit));
}
