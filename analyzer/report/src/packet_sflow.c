/* An sFlow datagram in `dump`: a line of its own, and one for each sample. */
#include "dissector/sflow.h"
#include "internal.h"
#include "report/escape.h"
#include "report/json.h"
#include "report/packet.h"

#define SAMPLE_INDENT 7
#define NAME_BYTES    64

static const char *const kinds[] = {
    [ROCE_SFLOW_FLOW] = "flow",
    [ROCE_SFLOW_COUNTERS] = "counters",
    [ROCE_SFLOW_DROP] = "drop",
    [ROCE_SFLOW_OTHER] = "other",
};

struct name {
    char text[NAME_BYTES];
};

static struct name name_of(struct roce_sflow_bytes bytes)
{
    struct name name = {""};

    if (bytes.size)
        memcpy(name.text, bytes.bytes, ROCE_MIN(bytes.size, NAME_BYTES - 1));
    return name;
}

static enum roce_sflow_fault fault_of(const struct roce_packet *packet)
{
    struct roce_sflow datagram = roce_sflow_open(packet);

    for (struct roce_sflow_sample sample; roce_sflow_next(&datagram, &sample);)
        continue;
    return datagram.fault;
}

void roce_print_sflow(struct roce_printer *printer, const struct roce_packet *packet)
{
    struct roce_sflow datagram = roce_sflow_open(packet);
    enum roce_sflow_fault fault = fault_of(packet);

    roce_print(printer, "sFlow");
    if (datagram.has_header) {
        roce_print(printer, " agent ");
        roce_print_address(printer, &datagram.agent);
        print_number(printer, " sequence ", datagram.sequence);
        roce_print(printer, ", ");
        roce_print(printer, roce_plural(datagram.sample_count, "sample").text);
    }
    if (fault) {
        roce_print(printer, ", ");
        roce_print(printer, roce_sflow_fault_text(fault));
    }
}

static void print_known(struct roce_printer *printer, const char *label, int64_t value)
{
    if (value >= 0)
        print_number(printer, label, (uint64_t)value);
}

static void print_name(struct roce_printer *printer, struct roce_sflow_bytes bytes)
{
    char escaped[NAME_BYTES * ROCE_ESCAPE_GROWTH];

    if (!bytes.size)
        return;
    roce_print(printer, " (");
    roce_print(printer, roce_escape(escaped, sizeof escaped, name_of(bytes).text));
    roce_print_char(printer, ')');
}

static void print_counters(struct roce_printer *printer, const struct roce_sflow_sample *sample)
{
    print_number(printer, " of ", sample->input ? sample->input : sample->source);
    print_name(printer, sample->name);
    print_known(printer, " speed ", sample->speed);
    for (unsigned i = 0; i < ROCE_PORT_COUNTER_COUNT; i++)
        print_known(printer, roce_phrase(" %s ", roce_port_counter_key(i)).text,
                    sample->counters[i]);
}

static void print_passage(struct roce_printer *printer, const struct roce_decode_options *options,
                          const struct roce_sflow_sample *sample)
{
    struct roce_packet packet;

    print_known(printer, " 1 in ", sample->rate ? (int64_t)sample->rate : -1);
    print_known(printer, " from port ", sample->input ? (int64_t)sample->input : -1);
    print_known(printer, " to port ", sample->output ? (int64_t)sample->output : -1);
    print_known(printer, " queue ", sample->queue);
    print_known(printer, " queued bytes ", sample->queue_bytes);
    print_known(printer, " transit ns ", sample->transit_ns);
    if (sample->reason >= 0) {
        roce_print(printer, ", dropped: ");
        roce_print(printer, roce_reason_phrase((uint32_t)sample->reason).text);
        print_name(printer, sample->trap);
    }
    if (!roce_sflow_packet(options, sample, &packet))
        return;
    roce_print(printer, ": ");
    roce_print_endpoints(printer, &packet, NULL);
    roce_print_char(printer, ' ');
    roce_print_summary(printer, &packet);
}

void roce_print_samples(struct roce_printer *printer, const struct roce_decode_options *options,
                        const struct roce_packet *packet)
{
    struct roce_sflow datagram = roce_sflow_open(packet);

    for (struct roce_sflow_sample sample; roce_sflow_next(&datagram, &sample);) {
        roce_print_spaces(printer, SAMPLE_INDENT);
        roce_print(printer, kinds[sample.kind]);
        if (sample.kind == ROCE_SFLOW_COUNTERS)
            print_counters(printer, &sample);
        else if (sample.kind == ROCE_SFLOW_OTHER)
            print_hex(printer, " format ", sample.format);
        else
            print_passage(printer, options, &sample);
        roce_print_char(printer, '\n');
    }
}

static void write_name(struct roce_printer *printer, const char *key, struct roce_sflow_bytes bytes)
{
    struct name name = name_of(bytes);

    roce_json_string(printer, key, bytes.size ? name.text : NULL);
}

static void write_counters(struct roce_printer *printer, const struct roce_sflow_sample *sample)
{
    roce_json_nonzero(printer, "port", sample->input);
    write_name(printer, "name", sample->name);
    roce_json_known(printer, "speed_bps", sample->speed);
    for (unsigned i = 0; i < ROCE_PORT_COUNTER_COUNT; i++)
        roce_json_known(printer, roce_port_counter_key(i), sample->counters[i]);
}

static void write_packet(struct roce_printer *printer, const struct roce_sflow_sample *sample,
                         const struct roce_packet *packet)
{
    bool addressed = roce_packet_has_addresses(packet);

    roce_json_object(printer, "packet");
    roce_json_uint(printer, "frame_length", sample->frame_length);
    roce_json_uint(printer, "stripped", sample->stripped);
    roce_json_uint(printer, "captured_length", packet->frame.captured_length);
    roce_json_address(printer, "source", addressed ? &packet->source : NULL);
    roce_json_address(printer, "destination", addressed ? &packet->destination : NULL);
    if (packet->kind == ROCE_KIND_TRANSPORT) {
        roce_json_uint(printer, "dest_qp", packet->dest_qp);
        roce_json_uint(printer, "opcode", packet->opcode);
        roce_json_uint(printer, "psn", packet->psn);
    }
    roce_json_raw(printer, "summary", "\"");
    roce_print_summary(printer, packet);
    roce_print(printer, "\",");
    roce_json_end_object(printer);
}

static void write_passage(struct roce_printer *printer, const struct roce_decode_options *options,
                          const struct roce_sflow_sample *sample)
{
    struct roce_packet packet;

    roce_json_nonzero(printer, "rate", sample->rate);
    roce_json_uint(printer, "pool", sample->pool);
    roce_json_uint(printer, "lost", sample->lost);
    roce_json_nonzero(printer, "input", sample->input);
    roce_json_nonzero(printer, "output", sample->output);
    roce_json_known(printer, "reason", sample->reason);
    write_name(printer, "trap", sample->trap);
    roce_json_known(printer, "queue", sample->queue);
    roce_json_known(printer, "queue_bytes", sample->queue_bytes);
    roce_json_known(printer, "transit_ns", sample->transit_ns);
    if (roce_sflow_packet(options, sample, &packet))
        write_packet(printer, sample, &packet);
    else
        roce_json_null(printer, "packet");
}

void roce_json_datagram(struct roce_printer *printer, const struct roce_decode_options *options,
                        const struct roce_packet *packet)
{
    struct roce_sflow datagram = roce_sflow_open(packet);

    roce_json_object(printer, "sflow");
    roce_json_address(printer, "agent", datagram.has_header ? &datagram.agent : NULL);
    roce_json_uint(printer, "sub_agent", datagram.sub_agent);
    roce_json_uint(printer, "sequence", datagram.sequence);
    roce_json_uint(printer, "uptime_ms", datagram.uptime_ms);
    roce_json_array(printer, "samples");
    for (struct roce_sflow_sample sample; roce_sflow_next(&datagram, &sample);) {
        roce_json_object(printer, NULL);
        roce_json_name(printer, "kind", kinds[sample.kind]);
        roce_json_uint(printer, "format", sample.format);
        roce_json_uint(printer, "sequence", sample.sequence);
        roce_json_uint(printer, "source", sample.source);
        if (sample.kind == ROCE_SFLOW_COUNTERS)
            write_counters(printer, &sample);
        else if (sample.kind != ROCE_SFLOW_OTHER)
            write_passage(printer, options, &sample);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
    roce_json_name(printer, "damage", roce_sflow_fault_key(datagram.fault));
    roce_json_end_object(printer);
}
