/*
 * Follow: the data of a connection's SENDs, WRITEs and READ responses, with one chunk for each
 * message. Packets are put in the order of their PSNs, and each counts once.
 */
#include "ends.h"
#include "registry.h"
#include "taps.h"

#include <epan/to_str.h>

#define PSN_MASK 0xFFFFFF

/* Packets of one message, with no PSN missing between them. Wireshark frees it as its `shown`. */
struct chunk {
    follow_record_t shown;
    uint32_t first_psn;
    uint32_t last_psn;
    bool is_response; /* an end's responses are numbered apart from its requests */
    bool starts_message;
    bool ends_message;
};

static bool psn_precedes(uint32_t psn, uint32_t other)
{
    return ((psn - other) & PSN_MASK) > PSN_MASK / 2;
}

/* The list is newest first. Finds the next chunk from `link` on that has the PSNs of `like`. */
static GList *find_sibling(GList *link, const struct chunk *like)
{
    for (; link; link = link->next) {
        const struct chunk *chunk = link->data;

        if (chunk->shown.is_server == like->shown.is_server &&
            chunk->is_response == like->is_response)
            break;
    }
    return link;
}

static void free_chunk(struct chunk *chunk)
{
    g_byte_array_free(chunk->shown.data, true);
    g_free(chunk);
}

/* Takes the later one out of the list, if it continues the earlier. Either may be NULL. */
static void join(follow_info_t *stream, const GList *earlier, GList *later)
{
    if (!earlier || !later)
        return;

    struct chunk *head = earlier->data;
    struct chunk *tail = later->data;

    if (head->ends_message || tail->starts_message ||
        ((head->last_psn + 1) & PSN_MASK) != tail->first_psn)
        return;
    g_byte_array_append(head->shown.data, tail->shown.data->data, tail->shown.data->len);
    head->last_psn = tail->last_psn;
    head->ends_message = tail->ends_message;
    stream->payload = g_list_delete_link(stream->payload, later);
    free_chunk(tail);
}

/* False if its PSN is there already. */
static bool insert_by_psn(follow_info_t *stream, struct chunk *chunk)
{
    GList *later = NULL;
    GList *earlier = find_sibling(stream->payload, chunk);

    while (earlier && psn_precedes(chunk->first_psn, ((struct chunk *)earlier->data)->first_psn)) {
        later = earlier;
        earlier = find_sibling(earlier->next, chunk);
    }
    if (earlier && !psn_precedes(((struct chunk *)earlier->data)->last_psn, chunk->first_psn))
        return false;
    stream->payload =
        g_list_insert_before(stream->payload, later ? later->next : stream->payload, chunk);

    GList *link = later ? later->next : stream->payload;

    join(stream, link, later);
    join(stream, earlier, link);
    return true;
}

/* What the capture cut off is marked as in Follow TCP Stream. */
static GByteArray *data_of(const struct visit *visit)
{
    const struct roce_packet *packet = &visit->packet;
    uint32_t held = roce_captured_payload(packet);
    GByteArray *data = g_byte_array_new();

    if (held)
        g_byte_array_append(data, packet->frame.data + packet->payload_offset, held);
    if (held < packet->payload_length) {
        const char *mark =
            wmem_strdup_printf(visit->pinfo->pool, "[%u bytes missing in capture file]",
                               packet->payload_length - held);

        g_byte_array_append(data, (const uint8_t *)mark, (unsigned)strlen(mark));
    }
    return data;
}

static struct chunk *chunk_of(const struct visit *visit, bool is_server)
{
    unsigned traits = roce_opcode_of(&visit->packet)->traits;
    struct chunk *chunk = g_new(struct chunk, 1);

    *chunk = (struct chunk){
        .shown = {.is_server = is_server,
                  .packet_num = visit->pinfo->num,
                  .abs_ts = visit->pinfo->abs_ts,
                  .data = data_of(visit)},
        .first_psn = visit->packet.psn,
        .last_psn = visit->packet.psn,
        .is_response = traits & ROCE_OP_RESPONSE,
        .starts_message = traits & ROCE_OP_FIRST,
        .ends_message = traits & ROCE_OP_LAST,
    };
    return chunk;
}

/* The receiver drops a damaged packet. Where no ICRC has been good, a bad one proves nothing. */
static bool delivers_data(const struct visit *visit)
{
    const struct roce_packet *packet = &visit->packet;
    uint32_t unfit = ROCE_VERDICT_DUPLICATE | ROCE_VERDICT_MALFORMED |
                     (visit->record->after_good_icrc ? ROCE_VERDICT_BAD_ICRC : 0);

    return packet->kind == ROCE_KIND_TRANSPORT && packet->payload_length &&
           (roce_opcode_of(packet)->traits & ROCE_OP_PAYLOAD) &&
           !roce_has_header(packet, ROCE_HEADER_MAD) && packet->dest_qp > 1 &&
           !(visit->record->verdict.flags & unfit);
}

static void name_node(address *host, unsigned *port, const struct end *end)
{
    *port = (unsigned)MAX(end->number, 0);
    if (host->type != AT_NONE)
        return;

    struct roce_text text = roce_address_text(&end->address);
    address name = text_address(text.text);

    copy_address(host, &name);
}

static tap_packet_status add_packet(void *context, packet_info *pinfo G_GNUC_UNUSED,
                                    epan_dissect_t *dissection G_GNUC_UNUSED, const void *data,
                                    tap_flags_t flags G_GNUC_UNUSED)
{
    const struct visit *visit = data;
    const struct ends *ends = ends_of(visit->record);
    follow_info_t *stream = context;

    if (!ends)
        return TAP_PACKET_DONT_REDRAW;
    name_node(&stream->client_ip, &stream->client_port, &ends->at[0]);
    name_node(&stream->server_ip, &stream->server_port, &ends->at[1]);
    if (!delivers_data(visit))
        return TAP_PACKET_DONT_REDRAW;

    unsigned sender = ends_sender(ends, visit);
    struct chunk *chunk = chunk_of(visit, sender);
    unsigned length = chunk->shown.data->len;

    if (roce_is_datagram(roce_opcode_of(&visit->packet)->transport)) {
        stream->payload = g_list_prepend(stream->payload, chunk);
    } else if (!insert_by_psn(stream, chunk)) {
        free_chunk(chunk);
        length = 0;
    }
    stream->bytes_written[sender] += length;
    return TAP_PACKET_DONT_REDRAW;
}

static char *filter_by_number(unsigned number, unsigned substream G_GNUC_UNUSED)
{
    return dissect_connection_filter(number);
}

static char *filter_by_frame(epan_dissect_t *dissection G_GNUC_UNUSED, packet_info *pinfo,
                             unsigned *number, unsigned *substream G_GNUC_UNUSED)
{
    const struct record *record = session_record_of(pinfo);

    /* On iWARP the data is TCP's to follow. */
    *number = record && !record->verdict.framing.flags ? session_connection(record) : 0;
    return *number ? dissect_connection_filter(*number) : NULL;
}

static char *filter_by_ends(address *one, address *other, int one_qp, int other_qp)
{
    const char *field = registry_name("roce.end");
    char hosts[2][MAX_ADDR_STR_LEN];

    address_to_str_buf(one, hosts[0], sizeof hosts[0]);
    address_to_str_buf(other, hosts[1], sizeof hosts[1]);
    return g_strdup_printf("%s == \"%s/%d\" && %s == \"%s/%d\"", field, hosts[0], one_qp, field,
                           hosts[1], other_qp);
}

static char *qp_text(wmem_allocator_t *allocator, unsigned qpn)
{
    return qpn ? wmem_strdup_printf(allocator, "%u", qpn) : wmem_strdup(allocator, "-");
}

/* Wireshark counts streams from 0, and lets the user step up to this count less one. */
G_GNUC_UNUSED static uint32_t stream_count(void)
{
    uint32_t highest = 0;

    FOR_EACH_RECORD(record)
        highest = MAX(highest, session_connection(record));
    return highest + 1;
}

void follow_register(void)
{
    register_follow_stream(proto_roce, dissect_tap_name(), filter_by_frame, filter_by_number,
                           filter_by_ends, qp_text, add_packet FOLLOW_STREAM_COUNT(stream_count));
}
