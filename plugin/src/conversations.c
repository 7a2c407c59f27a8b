/*
 * The conversation table, with a row for each connection, and the endpoint table, with one for each
 * host. tshark prints ports for TCP, UDP and SCTP alone, so a QP is part of its end's address here.
 *
 * In a single pass, two halves may have a row each before they turn out to be one connection.
 * Wireshark's own adding function cannot rename or join rows, so they are kept here.
 */
#include "ends.h"
#include "registry.h"
#include "taps.h"

#include <epan/conversation_table.h>

/* A row's id is the connection's number once that is final, and until then this and an end's id. */
#define PROVISIONAL (1u << 31)

static const char *end_fields[CONV_FT_ANY_ADDRESS + 1];
static const char *host_field;

static const char *conversation_field(conv_item_t *row G_GNUC_UNUSED, conv_filter_type_e type)
{
    return type < ROCE_COUNT(end_fields) ? end_fields[type] : CONV_FILTER_INVALID;
}

static const char *endpoint_field(endpoint_item_t *row G_GNUC_UNUSED, conv_filter_type_e type)
{
    return type == CONV_FT_ANY_ADDRESS ? host_field : CONV_FILTER_INVALID;
}

static conv_item_t *row_at(const conv_hash_t *table, unsigned index)
{
    return &g_array_index(table->conv_array, conv_item_t, index);
}

static void index_row(conv_hash_t *table, unsigned index)
{
    g_hash_table_insert(table->hashtable, GUINT_TO_POINTER(row_at(table, index)->conv_id),
                        GUINT_TO_POINTER(index + 1));
}

static conv_item_t *find_row(const conv_hash_t *table, conv_id_t id)
{
    unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(table->hashtable, GUINT_TO_POINTER(id)));

    return place ? row_at(table, place - 1) : NULL;
}

static conv_item_t *open_row(conv_hash_t *table, conv_id_t id, const packet_info *pinfo)
{
    static ct_dissector_info_t filters = {conversation_field};
    conv_item_t *row = find_row(table, id);

    if (row)
        return row;
    g_array_set_size(table->conv_array, table->conv_array->len + 1);
    row = row_at(table, table->conv_array->len - 1);
    *row = (conv_item_t){.dissector_info = &filters,
                         .ctype = CONVERSATION_NONE,
                         .conv_id = id,
                         .start_time = pinfo->rel_ts,
                         .stop_time = pinfo->rel_ts,
                         .start_abs_time = pinfo->abs_ts,
                         .filtered = true};
    index_row(table, table->conv_array->len - 1);
    return row;
}

static void remove_row(conv_hash_t *table, conv_item_t *row)
{
    unsigned index = (unsigned)(row - row_at(table, 0));

    g_hash_table_remove(table->hashtable, GUINT_TO_POINTER(row->conv_id));
    free_address(&row->src_address);
    free_address(&row->dst_address);
    g_array_remove_index_fast(table->conv_array, index);
    if (index < table->conv_array->len)
        index_row(table, index);
}

static void rename_end(address *shown, const struct end *end)
{
    address name = text_address(end->name);

    if (addresses_equal(shown, &name))
        return;
    free_address(shown);
    copy_address(shown, &name);
}

/* The same counts, as the other end sees them. */
static conv_item_t reversed(const conv_item_t *row)
{
    conv_item_t other = *row;

    other.tx_frames = row->rx_frames;
    other.rx_frames = row->tx_frames;
    other.tx_bytes = row->rx_bytes;
    other.rx_bytes = row->tx_bytes;
    other.tx_frames_total = row->rx_frames_total;
    other.rx_frames_total = row->tx_frames_total;
    other.tx_bytes_total = row->rx_bytes_total;
    other.rx_bytes_total = row->tx_bytes_total;
    return other;
}

static void add_counts(conv_item_t *row, const conv_item_t *more)
{
    row->tx_frames += more->tx_frames;
    row->rx_frames += more->rx_frames;
    row->tx_bytes += more->tx_bytes;
    row->rx_bytes += more->rx_bytes;
    row->tx_frames_total += more->tx_frames_total;
    row->rx_frames_total += more->rx_frames_total;
    row->tx_bytes_total += more->tx_bytes_total;
    row->rx_bytes_total += more->rx_bytes_total;
    row->filtered = row->filtered && more->filtered;
    if (nstime_cmp(&more->stop_time, &row->stop_time) > 0)
        row->stop_time = more->stop_time;
    if (nstime_cmp(&more->start_time, &row->start_time) < 0) {
        row->start_time = more->start_time;
        row->start_abs_time = more->start_abs_time;
    }
}

/* As its sender sees it. A frame that the display filter hides counts only in the totals. */
static conv_item_t counts_of_frame(const packet_info *pinfo, bool is_hidden)
{
    return (conv_item_t){.tx_frames = !is_hidden,
                         .tx_bytes = is_hidden ? 0 : pinfo->fd->pkt_len,
                         .tx_frames_total = 1,
                         .tx_bytes_total = pinfo->fd->pkt_len,
                         .start_time = pinfo->rel_ts,
                         .stop_time = pinfo->rel_ts,
                         .start_abs_time = pinfo->abs_ts,
                         .filtered = is_hidden};
}

static tap_packet_status count_connection(void *context, packet_info *pinfo,
                                          epan_dissect_t *dissection G_GNUC_UNUSED,
                                          const void *data, tap_flags_t flags)
{
    const struct visit *visit = data;
    const struct ends *ends = ends_of(visit->record);
    conv_hash_t *table = context;

    table->flags = flags;
    if (!ends)
        return TAP_PACKET_DONT_REDRAW;
    if (!table->conv_array) {
        table->conv_array = g_array_new(false, false, sizeof(conv_item_t));
        table->hashtable = g_hash_table_new(NULL, NULL);
    }

    conv_id_t id =
        session_is_concluded() ? session_connection(visit->record) : PROVISIONAL | ends->at[0].id;
    conv_item_t *row = open_row(table, id, pinfo);
    conv_item_t *other_half = find_row(table, PROVISIONAL | ends->at[1].id);
    conv_item_t more = counts_of_frame(pinfo, flags & TL_DISPLAY_FILTER_IGNORED);

    if (ends_sender(ends, visit))
        more = reversed(&more);
    add_counts(row, &more);
    rename_end(&row->src_address, &ends->at[0]);
    rename_end(&row->dst_address, &ends->at[1]);
    if (other_half && other_half != row) {
        more = reversed(other_half);
        add_counts(row, &more);
        remove_row(table, other_half);
    }
    return TAP_PACKET_REDRAW;
}

static void count_host(conv_hash_t *table, const struct roce_address *host, bool is_sender,
                       const packet_info *pinfo)
{
    static et_dissector_info_t filters = {endpoint_field};
    struct roce_text text = roce_address_text(host);
    address name = text_address(text.text);

    add_endpoint_table_data(table, &name, 0, is_sender, 1, (int)pinfo->fd->pkt_len, &filters,
                            ENDPOINT_NONE);
}

static tap_packet_status count_hosts(void *context, packet_info *pinfo,
                                     epan_dissect_t *dissection G_GNUC_UNUSED, const void *data,
                                     tap_flags_t flags)
{
    const struct visit *visit = data;
    conv_hash_t *table = context;

    table->flags = flags;
    if (!visit_is_rdma(visit))
        return TAP_PACKET_DONT_REDRAW;
    count_host(table, &visit->packet.source, true, pinfo);
    count_host(table, &visit->packet.destination, false, pinfo);
    return TAP_PACKET_REDRAW;
}

void conversations_register(void)
{
    end_fields[CONV_FT_SRC_ADDRESS] = registry_name("roce.end.src");
    end_fields[CONV_FT_DST_ADDRESS] = registry_name("roce.end.dst");
    end_fields[CONV_FT_ANY_ADDRESS] = registry_name("roce.end");
    host_field = registry_name("roce.host");
    register_conversation_table(proto_roce, true, count_connection, count_hosts);
}
