#include "frames.h"

#include <err.h>
#include <pcap/pcap.h>
#include <stdlib.h>

#include "base/macros.h"

#define NS_PER_SECOND INT64_C(1000000000)
#define START_NS      (1700000000 * NS_PER_SECOND)
#define LINGER_NS     (10 * NS_PER_SECOND)
#define CUT_LENGTH    128
#define PSN_MASK      0xFFFFFF

enum {
    DATA_DSCP = 26,
    CNP_DSCP = 48,
    ECN_CAPABLE = 2,
    ECN_MARKED = 3
};

/* Indexed by whether the packet is its message's first, and whether it is the last. */
static const uint8_t data_opcodes[ROCE_VERB_COUNT][2][2] = {
    [ROCE_VERB_SEND] = {{OP_SEND_MIDDLE, OP_SEND_LAST}, {OP_SEND_FIRST, OP_SEND_ONLY}},
    [ROCE_VERB_WRITE] = {{OP_WRITE_MIDDLE, OP_WRITE_LAST}, {OP_WRITE_FIRST, OP_WRITE_ONLY}},
    [ROCE_VERB_READ] = {{OP_READ_MIDDLE, OP_READ_LAST}, {OP_READ_FIRST, OP_READ_ONLY}},
    [ROCE_VERB_ATOMIC] = {[true][true] = OP_ATOMIC_ACK},
};

struct roce_address host_address(unsigned host)
{
    return build_host(host + 1);
}

static void describe_data(const struct scenario *scenario, const struct packet *packet,
                          struct build_transport *transport)
{
    const struct message *message = message_at(packet->stream, packet->psn);
    uint32_t offset = (packet->psn - message->psn) * scenario->mtu;
    bool first = packet->psn == message->psn || packet->restarts;
    bool last = packet->psn + 1 == message_end(message);
    bool sliced = is_sliced(scenario, message);

    /* The opcode with immediate data follows the one without. */
    transport->opcode =
        data_opcodes[message->verb][first || sliced][last || sliced] + (last && message->immediate);
    transport->payload_length = payload_length(scenario, packet);
    if (packet->type != PACKET_REQUEST)
        return;
    if (message->verb == ROCE_VERB_READ)
        transport->opcode = OP_READ_REQUEST;
    if (message->verb == ROCE_VERB_ATOMIC)
        transport->opcode = packet->psn % 2 ? OP_FETCH_ADD : OP_COMPARE_SWAP;
    transport->ack_request = asks_for_ack(scenario, packet->stream, packet->psn);
    transport->virtual_address = UINT64_C(0x7F0000000000) + (uint64_t)packet->psn * scenario->mtu;
    transport->rkey = 0x1234;
    transport->dma_length = sliced ? transport->payload_length : message->length - offset;
}

static struct build_transport describe(const struct scenario *scenario, const struct packet *packet)
{
    const struct stream *stream = packet->stream;
    struct build_transport transport = {.opcode = OP_ACK,
                                        .dest_qp = stream->qp->number[!sender_of(packet)],
                                        .psn = (stream->first_psn + packet->psn) & PSN_MASK,
                                        .syndrome = SYNDROME_ACK,
                                        .msn = packet->msn};
    if (packet->type == PACKET_CNP)
        return (struct build_transport){.opcode = OP_CNP, .dest_qp = transport.dest_qp};
    if (packet->type == PACKET_SEQUENCE_NAK)
        transport.syndrome = SYNDROME_NAK(ROCE_NAK_SEQUENCE);
    else if (packet->type == PACKET_RNR_NAK)
        transport.syndrome = SYNDROME_RNR(stream->rnr_code);
    else if (packet->type != PACKET_ACK)
        describe_data(scenario, packet, &transport);
    return transport;
}

size_t frame_count(const struct model *model)
{
    return model->captured.count + model->scenario.lingers;
}

/* Shows that the capture was still running, and so that the requesters had really stopped. */
static struct roce_frame closing_frame(const struct model *model, uint8_t *buffer)
{
    const uint16_t experimental_type = 0x88B5;
    int64_t linger_ns = ROCE_MAX(LINGER_NS, 4 * model->scenario.longest_timeout_ns);
    struct build_path path = {.time_ns = START_NS + model->now_ns + linger_ns,
                              .number = frame_count(model)};
    return build_ethernet(buffer, &path, experimental_type, NULL, 46);
}

struct roce_frame captured_frame(const struct model *model, size_t index, uint8_t *buffer)
{
    if (index == model->captured.count)
        return closing_frame(model, buffer);
    const struct event *event = &model->captured.items[index];
    const struct packet *packet = &event->packet;
    unsigned sender = sender_of(packet);
    struct build_transport transport = describe(&model->scenario, packet);
    struct build_path path = {.source = host_address(sender),
                              .destination = host_address(!sender),
                              .source_port = packet->stream->qp->port[sender],
                              .ip_id = packet->ip_id,
                              .dscp = packet->type == PACKET_CNP ? CNP_DSCP : DATA_DSCP,
                              .ecn = packet->marked ? ECN_MARKED : ECN_CAPABLE,
                              .snap_length = model->scenario.cut ? CUT_LENGTH : 0,
                              .time_ns = START_NS + event->time_ns,
                              .number = index + 1};
    return build_transport(buffer, &path, &transport);
}

void write_capture(const struct model *model, const char *path)
{
    pcap_t *format =
        pcap_open_dead_with_tstamp_precision(DLT_EN10MB, UINT16_MAX, PCAP_TSTAMP_PRECISION_NANO);
    pcap_dumper_t *dumper = format ? pcap_dump_open(format, path) : NULL;
    if (!dumper)
        err(EXIT_FAILURE, "%s", path);
    for (size_t i = 0; i < frame_count(model); i++) {
        uint8_t buffer[BUILD_BUFFER_SIZE];
        struct roce_frame frame = captured_frame(model, i, buffer);
        struct pcap_pkthdr header = {
            .ts = {frame.time_ns / NS_PER_SECOND, frame.time_ns % NS_PER_SECOND},
            .caplen = frame.captured_length,
            .len = frame.wire_length};
        pcap_dump((u_char *)dumper, &header, frame.data);
    }
    if (pcap_dump_flush(dumper) != 0)
        err(EXIT_FAILURE, "%s", path);
    pcap_dump_close(dumper);
    pcap_close(format);
}
