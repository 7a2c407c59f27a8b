/* A datagram holds samples, and a sample records. Each of those opens with a tag and a length. */
#include "dissector/sflow.h"

#include "layers.h"

#define VERSION      5
#define WORD         4
#define ITEM_HEADER  8
#define COMPACT_BITS 30 /* of a compact port's value; its format has the other two */
#define SOURCE_INDEX 0xFFFFFF
#define PORT_ITSELF  ((UINT32_C(1) << COMPACT_BITS) - 1)

enum {
    ADDRESS_UNKNOWN,
    ADDRESS_IPV4,
    ADDRESS_IPV6
};
enum {
    PORT_SINGLE,
    PORT_DISCARDED
};

/* Reads words in turn. Past the end it gives zeros, and remembers that. */
struct cursor {
    struct roce_sflow_bytes rest;
    bool overran;
};

static struct roce_sflow_bytes take_bytes(struct cursor *at, size_t size)
{
    struct roce_sflow_bytes taken = {at->rest.bytes, size};

    at->overran |= size > at->rest.size;
    if (at->overran)
        return (struct roce_sflow_bytes){0};
    at->rest = (struct roce_sflow_bytes){at->rest.bytes + size, at->rest.size - size};
    return taken;
}

static uint32_t take_word(struct cursor *at)
{
    struct roce_sflow_bytes word = take_bytes(at, WORD);

    return word.size ? roce_be32(word.bytes) : 0;
}

/* A length, and that many bytes. Some agents leave the padding off the last of a record. */
static struct roce_sflow_bytes take_opaque(struct cursor *at)
{
    struct roce_sflow_bytes opaque = take_bytes(at, take_word(at));

    take_bytes(at, ROCE_MIN(-opaque.size % WORD, at->rest.size));
    return opaque;
}

/* All ones is a counter that the agent does not keep. */
static int64_t take_counter(struct cursor *at)
{
    uint32_t value = take_word(at);

    return value == UINT32_MAX ? -1 : (int64_t)value;
}

static int64_t take_long_counter(struct cursor *at)
{
    uint64_t value = (uint64_t)take_word(at) << 32;

    value |= take_word(at);
    return value == UINT64_MAX ? -1 : (int64_t)(value & INT64_MAX);
}

static void skip_words(struct cursor *at, size_t count)
{
    take_bytes(at, count * WORD);
}

static void read_header(struct cursor *at, struct roce_sflow_sample *sample)
{
    static const uint16_t link_types[] = {[1] = ROCE_LINK_ETHERNET,
                                          [11] = ROCE_LINK_IPV4,
                                          [12] = ROCE_LINK_IPV6,
                                          [18] = ROCE_LINK_INFINIBAND};
    uint32_t protocol = take_word(at);
    uint32_t length = take_word(at);
    uint32_t stripped = take_word(at);
    struct roce_sflow_bytes header = take_opaque(at);
    struct roce_frame *frame = &sample->frame;

    if (protocol >= ROCE_COUNT(link_types) || !link_types[protocol] || !header.size)
        return;
    sample->frame_length = length;
    sample->stripped = stripped;
    frame->data = header.bytes;
    frame->link_type = link_types[protocol];
    frame->captured_length = (uint32_t)header.size;
    frame->wire_length = ROCE_MAX(length - ROCE_MIN(stripped, length), frame->captured_length);
}

static void read_queue(struct cursor *at, struct roce_sflow_sample *sample)
{
    sample->queue = take_counter(at);
}

static void read_transit(struct cursor *at, struct roce_sflow_sample *sample)
{
    sample->transit_ns = take_counter(at);
}

static void read_queue_depth(struct cursor *at, struct roce_sflow_sample *sample)
{
    sample->queue_bytes = take_counter(at);
}

static void read_linux_reason(struct cursor *at, struct roce_sflow_sample *sample)
{
    sample->trap = take_opaque(at);
}

/* Its group's name comes first. */
static void read_trap(struct cursor *at, struct roce_sflow_sample *sample)
{
    take_opaque(at);
    sample->trap = take_opaque(at);
}

static void read_interface(struct cursor *at, struct roce_sflow_sample *sample)
{
    int64_t *counters = sample->counters;

    sample->input = take_word(at);
    skip_words(at, 1);
    sample->speed = take_long_counter(at);
    skip_words(at, 2);
    counters[ROCE_PORT_IN_OCTETS] = take_long_counter(at);
    skip_words(at, 3);
    counters[ROCE_PORT_IN_DISCARDS] = take_counter(at);
    counters[ROCE_PORT_IN_ERRORS] = take_counter(at);
    skip_words(at, 1);
    counters[ROCE_PORT_OUT_OCTETS] = take_long_counter(at);
    skip_words(at, 3);
    counters[ROCE_PORT_OUT_DISCARDS] = take_counter(at);
    counters[ROCE_PORT_OUT_ERRORS] = take_counter(at);
}

static void read_pfc(struct cursor *at, struct roce_sflow_sample *sample)
{
    sample->counters[ROCE_PORT_PFC_REQUESTS] = take_counter(at);
    sample->counters[ROCE_PORT_PFC_INDICATIONS] = take_counter(at);
    skip_words(at, 1);
    sample->counters[ROCE_PORT_PFC_STORMS] = take_counter(at);
}

static void read_port_name(struct cursor *at, struct roce_sflow_sample *sample)
{
    sample->name = take_opaque(at);
}

typedef void reader(struct cursor *at, struct roce_sflow_sample *sample);

static const struct record_type {
    bool of_counters;
    uint32_t format;
    reader *read;
} record_types[] = {
    {false, 1, read_header},         {false, 1036, read_queue}, {false, 1039, read_transit},
    {false, 1040, read_queue_depth}, {false, 1041, read_trap},  {false, 1042, read_linux_reason},
    {true, 1, read_interface},       {true, 11, read_pfc},      {true, 1005, read_port_name},
};

static void read_records(struct cursor *at, struct roce_sflow_sample *sample)
{
    for (uint32_t left = take_word(at); left && !at->overran; left--) {
        uint32_t format = take_word(at);
        struct cursor record = {take_opaque(at), at->overran};

        for (size_t i = 0; i < ROCE_COUNT(record_types); i++) {
            if (record_types[i].format == format &&
                record_types[i].of_counters == (sample->kind == ROCE_SFLOW_COUNTERS))
                record_types[i].read(&record, sample);
        }
        at->overran |= record.overran;
    }
}

static uint32_t take_source(struct cursor *at, bool is_expanded)
{
    skip_words(at, is_expanded);
    return take_word(at) & (is_expanded ? UINT32_MAX : SOURCE_INDEX);
}

/* A packet that goes to several ports, or to the switch itself, has none. */
static uint32_t take_port(struct cursor *at, bool is_expanded, int64_t *reason)
{
    uint32_t word = take_word(at);
    uint32_t format = is_expanded ? word : word >> COMPACT_BITS;
    uint32_t value = is_expanded ? take_word(at) : word & PORT_ITSELF;

    if (format == PORT_DISCARDED)
        *reason = value;
    return format == PORT_SINGLE && value != PORT_ITSELF ? value : 0;
}

static void read_flow(struct cursor *at, bool is_expanded, struct roce_sflow_sample *sample)
{
    sample->rate = take_word(at);
    sample->pool = take_word(at);
    sample->lost = take_word(at);
    sample->input = take_port(at, is_expanded, &(int64_t){0});
    sample->output = take_port(at, is_expanded, &sample->reason);
}

static void read_drop(struct cursor *at, struct roce_sflow_sample *sample)
{
    sample->lost = take_word(at);
    sample->input = take_word(at);
    sample->output = take_word(at);
    sample->reason = take_word(at);
}

static void read_sample(struct cursor *at, struct roce_sflow_sample *sample)
{
    static const struct {
        enum roce_sflow_kind kind;
        bool is_expanded;
    } formats[] = {
        {ROCE_SFLOW_OTHER, false}, {ROCE_SFLOW_FLOW, false},    {ROCE_SFLOW_COUNTERS, false},
        {ROCE_SFLOW_FLOW, true},   {ROCE_SFLOW_COUNTERS, true}, {ROCE_SFLOW_DROP, true},
    };
    size_t row = sample->format < ROCE_COUNT(formats) ? sample->format : 0;

    sample->kind = formats[row].kind;
    if (sample->kind == ROCE_SFLOW_OTHER)
        return;
    sample->sequence = take_word(at);
    sample->source = take_source(at, formats[row].is_expanded);
    if (sample->kind == ROCE_SFLOW_FLOW)
        read_flow(at, formats[row].is_expanded, sample);
    else if (sample->kind == ROCE_SFLOW_DROP)
        read_drop(at, sample);
    read_records(at, sample);
}

static struct roce_sflow_sample blank_sample(const struct roce_frame *frame, uint32_t format)
{
    struct roce_sflow_sample sample = {
        .format = format,
        .reason = -1,
        .frame = {.time_ns = frame->time_ns,
                  .number = frame->number,
                  .interface = frame->interface},
        .queue = -1,
        .queue_bytes = -1,
        .transit_ns = -1,
        .speed = -1,
    };

    for (unsigned i = 0; i < ROCE_PORT_COUNTER_COUNT; i++)
        sample.counters[i] = -1;
    return sample;
}

static void note_fault(struct roce_sflow *datagram, enum roce_sflow_fault fault)
{
    datagram->fault = datagram->fault ? datagram->fault : fault;
}

static void note_overrun(struct roce_sflow *datagram, enum roce_sflow_fault otherwise)
{
    const struct roce_packet *packet = datagram->packet;

    datagram->samples_left = 0;
    note_fault(datagram,
               roce_captured_payload(packet) < packet->payload_length ? ROCE_SFLOW_CUT : otherwise);
}

bool roce_sflow_next(struct roce_sflow *datagram, struct roce_sflow_sample *sample)
{
    while (datagram->samples_left) {
        struct cursor at = {datagram->rest, false};
        uint32_t format = take_word(&at);
        struct cursor body = {take_opaque(&at), false};

        if (at.overran) {
            note_overrun(datagram, ROCE_SFLOW_BAD_LENGTH);
            break;
        }
        datagram->rest = at.rest;
        datagram->samples_left--;
        *sample = blank_sample(&datagram->packet->frame, format);
        read_sample(&body, sample);
        if (!body.overran)
            return true;
        note_fault(datagram, ROCE_SFLOW_BAD_SAMPLE);
    }
    return false;
}

/* An agent without an address of its own goes by the one that it sends from. */
static bool read_agent(struct cursor *at, struct roce_sflow *datagram)
{
    static const uint8_t sizes[] = {[ADDRESS_IPV4] = 4, [ADDRESS_IPV6] = 16};
    uint32_t type = take_word(at);
    struct roce_sflow_bytes address = take_bytes(at, type < ROCE_COUNT(sizes) ? sizes[type] : 0);

    datagram->agent = datagram->packet->source;
    if (address.size == sizeof datagram->agent)
        memcpy(&datagram->agent, address.bytes, address.size);
    else if (address.size && roce_be32(address.bytes))
        set_ipv4_address(&datagram->agent, address.bytes);
    return type < ROCE_COUNT(sizes);
}

struct roce_sflow roce_sflow_open(const struct roce_packet *packet)
{
    struct roce_sflow datagram = {.packet = packet};
    struct cursor at = {
        {packet->frame.data + packet->payload_offset, roce_captured_payload(packet)}, false};

    if (take_word(&at) != VERSION && !at.overran)
        datagram.fault = ROCE_SFLOW_BAD_VERSION;
    else if (!read_agent(&at, &datagram))
        datagram.fault = ROCE_SFLOW_BAD_HEADER;
    if (datagram.fault)
        return datagram;
    datagram.sub_agent = take_word(&at);
    datagram.sequence = take_word(&at);
    datagram.uptime_ms = take_word(&at);
    datagram.samples_left = datagram.sample_count = take_word(&at);
    datagram.rest = at.rest;
    datagram.has_header = !at.overran;
    if (at.overran)
        note_overrun(&datagram, ROCE_SFLOW_BAD_HEADER);
    return datagram;
}

bool roce_sflow_packet(const struct roce_decode_options *options,
                       const struct roce_sflow_sample *sample, struct roce_packet *packet)
{
    struct roce_decode_options unchecked = *options;

    /* A switch may hand over the head of a packet that it has begun to rewrite. */
    unchecked.skip_crc = true;
    if (sample->frame.data)
        roce_decode(&unchecked, &sample->frame, packet);
    return sample->frame.data != NULL;
}

/* On another port, its samples must fill it exactly. */
static bool is_whole_datagram(const struct roce_packet *packet)
{
    struct roce_sflow datagram = roce_sflow_open(packet);
    struct cursor at = {datagram.rest, false};

    for (uint32_t left = datagram.samples_left; left && !at.overran; left--) {
        skip_words(&at, 1);
        take_opaque(&at);
    }
    return datagram.samples_left && !at.overran && !at.rest.size;
}

bool roce_decode_sflow(struct roce_packet *packet, struct span span, uint32_t length)
{
    bool is_on_port = packet->dest_port == ROCE_SFLOW_PORT;

    if (!is_on_port && (span.size < ITEM_HEADER || roce_be32(span.bytes) != VERSION))
        return false;
    packet->payload_offset = (uint16_t)offset_of(packet, span);
    packet->payload_length = length;
    if (is_on_port || is_whole_datagram(packet)) {
        packet->other = ROCE_OTHER_SFLOW;
        return true;
    }
    packet->payload_length = packet->payload_offset = 0;
    return false;
}
