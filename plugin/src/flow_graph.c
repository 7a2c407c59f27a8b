/*
 * The flow graph. Wireshark does not install the header that declares an arrow, so its "All Flows"
 * makes each one, from addresses and columns that are set here.
 */
#include "columns.h"
#include "ends.h"
#include "registry.h"
#include "taps.h"

/* Returns what the column held. */
static const char *swap_column(const packet_info *pinfo, int column, const char *text)
{
    const char *held = col_get_text(pinfo->cinfo, column);
    const char *former = wmem_strdup(pinfo->pool, held ? held : "");

    col_clear_fence(pinfo->cinfo, column);
    col_add_str(pinfo->cinfo, column, text);
    return former;
}

/* An arrow's ends have room for 16 bits, and show nothing if either is 0. */
static void set_ports(packet_info *arrow, const struct visit *visit, const struct ends *ends)
{
    unsigned sender = ends ? ends_sender(ends, visit) : 0;
    int32_t from = ends ? ends->at[sender].number : 0;
    int32_t to = ends ? ends->at[!sender].number : 0;

    arrow->srcport = from > 0 && from <= UINT16_MAX ? (uint32_t)from : 0;
    arrow->destport = to > 0 && to <= UINT16_MAX ? (uint32_t)to : 0;
}

/* What stands before the label, in the comment beside the arrow. */
static const char *heading(const struct visit *visit, const struct ends *ends)
{
    if (!ends)
        return roce_carrier_name(visit->packet.carrier);
    return wmem_strdup_printf(visit->pinfo->pool, "Connection %u",
                              session_connection(visit->record));
}

static tap_packet_status add_arrow(void *graph, packet_info *pinfo, epan_dissect_t *dissection,
                                   const void *data, tap_flags_t flags)
{
    const struct visit *visit = data;

    if (visit->packet.carrier == ROCE_CARRIER_NONE || !pinfo->cinfo)
        return TAP_PACKET_DONT_REDRAW;

    const struct ends *ends = ends_of(visit->record);
    struct roce_text source = roce_address_text(&visit->packet.source);
    struct roce_text destination = roce_address_text(&visit->packet.destination);
    packet_info arrow = *pinfo;

    arrow.src = arrow.net_src = text_address(source.text);
    arrow.dst = arrow.net_dst = text_address(destination.text);
    set_ports(&arrow, visit, ends);

    const char *label =
        wmem_strconcat(pinfo->pool, columns_tags(visit), columns_summary(visit), NULL);
    const char *info = swap_column(pinfo, COL_INFO, label);
    const char *protocol = swap_column(pinfo, COL_PROTOCOL, heading(visit, ends));
    tap_packet_status status = sequence_analysis_get_packet_func(
        sequence_analysis_find_by_name("any"))(graph, &arrow, dissection, NULL, flags);

    swap_column(pinfo, COL_INFO, info);
    swap_column(pinfo, COL_PROTOCOL, protocol);
    return status;
}

void flow_graph_register(void)
{
    register_seq_analysis(dissect_tap_name(), "RDMA Flows", proto_roce, dissect_tap_name(),
                          TL_REQUIRES_COLUMNS, add_arrow);
}
