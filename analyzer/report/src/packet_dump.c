/* A packet with its verdict, as `rocescope dump` prints it. */
#include "dissector/iwarp.h"
#include "dissector/sflow.h"
#include "internal.h"
#include "report/json.h"
#include "report/packet.h"
#include "report/style.h"

#define FRAME_NUMBER_WIDTH 6

const char *roce_relation_name(enum roce_relation relation)
{
    static const char *const names[] = {
        [ROCE_RELATION_ACKNOWLEDGES] = "acknowledges", [ROCE_RELATION_ANSWERS] = "answers",
        [ROCE_RELATION_RESENDS] = "resends",           [ROCE_RELATION_REFUSES] = "refuses",
        [ROCE_RELATION_NOTIFIES] = "notifies",         [ROCE_RELATION_DUPLICATES] = "duplicates",
        [ROCE_RELATION_ACCEPTS] = "accepts",           [ROCE_RELATION_FILLS] = "fills",
    };
    return names[relation];
}

static bool has_relation(const struct roce_verdict *verdict)
{
    return verdict->relation != ROCE_RELATION_NONE && verdict->related_frame != 0;
}

bool roce_verdict_has_text(const struct roce_verdict *verdict)
{
    return verdict->flags || has_relation(verdict) || verdict->latency_ns >= 0 ||
           verdict->pause_ns > 0 || verdict->capsule.kind;
}

enum roce_severity roce_verdict_severity(const struct roce_verdict *verdict)
{
    const uint32_t errors =
        ROCE_VERDICT_NAK_FATAL | ROCE_VERDICT_MALFORMED | ROCE_VERDICT_TERMINATE;
    const uint32_t notes = ROCE_VERDICT_DUPLICATE | ROCE_VERDICT_CE | ROCE_VERDICT_CNP |
                           ROCE_VERDICT_REPEATED_RESPONSE | ROCE_VERDICT_NEW_CONNECTION;
    if (verdict->flags & errors)
        return ROCE_SEVERITY_ERROR;
    if (verdict->flags & ~notes)
        return ROCE_SEVERITY_WARNING;
    return verdict->flags ? ROCE_SEVERITY_INFO : ROCE_SEVERITY_NONE;
}

static void print_item(struct roce_printer *printer, bool *is_first, const char *text)
{
    if (!*is_first)
        roce_print(printer, ", ");
    *is_first = false;
    roce_print(printer, text);
}

/* Exact, unlike the report's three digits, and far cheaper. */
static void print_microseconds(struct roce_printer *printer, int64_t ns)
{
    roce_print_uint(printer, (uint64_t)ns / 1000);
    if (ns % 1000) {
        roce_print_char(printer, '.');
        roce_print_padded(printer, (uint64_t)ns % 1000, 3);
    }
    roce_print(printer, " us");
}

static const struct {
    const char *word;
    const char *key;
} storage_names[ROCE_PROTOCOL_COUNT] = {
    [ROCE_PROTOCOL_NVME] = {"NVMe ", "nvme"},
    [ROCE_PROTOCOL_NFS] = {"NFS ", "nfs"},
    [ROCE_PROTOCOL_SMB_DIRECT] = {"SMB ", "smb_direct"},
};

static const char *command_name(const struct roce_capsule *capsule)
{
    if (capsule->kind == ROCE_CAPSULE_UNMATCHED)
        return NULL;
    return roce_operation_name(capsule->operation);
}

static void print_capsule(struct roce_printer *printer, const struct roce_capsule *capsule)
{
    const char *status = roce_status_name(capsule->operation, capsule->status);

    roce_print(printer, command_name(capsule) ? command_name(capsule) : "command");
    print_number(printer, " id ", capsule->id);
    if (capsule->kind == ROCE_CAPSULE_COMMAND)
        return;
    roce_print(printer, capsule->failed ? " failed" : " done");
    if (capsule->latency_ns >= 0) {
        roce_print(printer, " after ");
        print_microseconds(printer, capsule->latency_ns);
    }
    if (capsule->status && status) {
        roce_print(printer, ": ");
        roce_print(printer, status);
    } else if (capsule->status) {
        print_hex(printer, ": status ", capsule->status);
    }
}

void roce_print_verdict(struct roce_printer *printer, const struct roce_verdict *verdict)
{
    bool is_first = true;
    for (uint32_t rest = verdict->flags; rest; rest &= rest - 1) {
        unsigned bit = (unsigned)__builtin_ctz(rest);
        print_item(printer, &is_first, roce_verdict_flag_name(bit));
        if (1U << bit == ROCE_VERDICT_GAP) {
            roce_print(printer, " of ");
            roce_print_uint(printer, verdict->gap);
        }
    }
    if (has_relation(verdict)) {
        print_item(printer, &is_first, roce_relation_name(verdict->relation));
        roce_print(printer, " #");
        roce_print_uint(printer, verdict->related_frame);
    }
    if (verdict->latency_ns >= 0) {
        print_item(printer, &is_first, "rtt ");
        print_microseconds(printer, verdict->latency_ns);
    }
    if (verdict->pause_ns > 0) {
        print_item(printer, &is_first, "for ");
        print_microseconds(printer, verdict->pause_ns);
    }
    if (verdict->capsule.kind) {
        print_item(printer, &is_first, storage_names[verdict->capsule.operation.protocol].word);
        print_capsule(printer, &verdict->capsule);
    }
}

static void print_frame_number(struct roce_printer *printer, uint64_t number)
{
    char digits[ROCE_UINT_DIGITS];
    size_t length = (size_t)(roce_format_uint(digits, number) - digits);
    roce_print_spaces(printer, FRAME_NUMBER_WIDTH - ROCE_MIN(length, FRAME_NUMBER_WIDTH));
    roce_print_bytes(printer, digits, length);
}

static void print_seconds(struct roce_printer *printer, int64_t ns)
{
    uint64_t size = (uint64_t)(ns < 0 ? -ns : ns);
    if (ns < 0)
        roce_print_char(printer, '-');
    roce_print_uint(printer, size / NS_PER_SECOND);
    roce_print_char(printer, '.');
    roce_print_padded(printer, size % NS_PER_SECOND, 9);
}

void roce_dump_text(struct roce_printer *printer, const struct roce_dump_style *style,
                    const struct roce_packet *packet, const struct roce_verdict *verdict)
{
    print_frame_number(printer, packet->frame.number);
    roce_print_char(printer, ' ');
    print_seconds(printer, packet->frame.time_ns - style->origin_ns);
    roce_print_char(printer, ' ');
    roce_print_endpoints(printer, packet, verdict);
    roce_print_char(printer, ' ');
    roce_print_summary(printer, packet);

    if (roce_verdict_has_text(verdict)) {
        bool styled = style->color && verdict->flags;
        roce_print_char(printer, ' ');
        if (styled)
            roce_print_style(printer, roce_severity_style(roce_verdict_severity(verdict)));
        roce_print_char(printer, '[');
        roce_print_verdict(printer, verdict);
        roce_print_char(printer, ']');
        if (styled)
            roce_print_style(printer, ROCE_STYLE_PLAIN);
    }
    roce_print_char(printer, '\n');
    if (roce_is_sflow(packet))
        roce_print_samples(printer, &style->decode, packet);
    if (style->fields)
        roce_print_fields(printer, packet);
}

static void write_capsule(struct roce_printer *printer, const struct roce_capsule *capsule)
{
    bool is_command = capsule->kind == ROCE_CAPSULE_COMMAND;
    roce_json_object(printer, storage_names[capsule->operation.protocol].key);
    roce_json_name(printer, "capsule", is_command ? "command" : "completion");
    roce_json_name(printer, "command", command_name(capsule));
    roce_json_uint(printer, "id", capsule->id);
    roce_json_known(printer, "status", is_command ? ROCE_UNKNOWN : (int64_t)capsule->status);
    roce_json_known(printer, "latency_ns", capsule->latency_ns);
    roce_json_known(printer, "after_data_ns", capsule->after_data_ns);
    roce_json_end_object(printer);
}

static void write_verdict(struct roce_printer *printer, const struct roce_verdict *verdict)
{
    roce_json_object(printer, "verdict");
    roce_json_array(printer, "flags");
    for (uint32_t rest = verdict->flags; rest; rest &= rest - 1)
        roce_json_name(printer, NULL, roce_verdict_flag_name((unsigned)__builtin_ctz(rest)));
    roce_json_end_array(printer);
    roce_json_uint(printer, "gap", verdict->gap);
    roce_json_name(printer, "relation", roce_relation_name(verdict->relation));
    roce_json_nonzero(printer, "related_frame", verdict->related_frame);
    roce_json_known(printer, "priority", verdict->priority);
    roce_json_known(printer, "relative_psn", verdict->relative_psn);
    roce_json_known(printer, "message", verdict->message);
    roce_json_known(printer, "bytes_in_flight", verdict->bytes_in_flight);
    roce_json_known(printer, "latency_ns", verdict->latency_ns);
    roce_json_known(printer, "pause_ns", verdict->pause_ns);
    if (verdict->capsule.kind)
        write_capsule(printer, &verdict->capsule);
    roce_json_end_object(printer);
}

static void write_transport(struct roce_printer *printer, const struct roce_packet *packet,
                            const struct roce_verdict *verdict)
{
    static const char *const checksums[] = {
        [ROCE_CRC_OK] = "ok",
        [ROCE_CRC_BAD] = "bad",
        [ROCE_CRC_CUT] = "cut",
        [ROCE_CRC_UNCHECKED] = "unchecked",
    };
    roce_json_name(printer, "carrier", roce_carrier_name(packet->carrier));
    roce_json_known(printer, "source_qp", roce_source_qp(packet, verdict));
    roce_json_uint(printer, "dest_qp", packet->dest_qp);
    roce_json_uint(printer, "opcode", packet->opcode);
    roce_json_uint(printer, "psn", packet->psn);
    roce_json_uint(printer, "payload_bytes", packet->payload_length);
    roce_json_name(printer, "icrc", checksums[packet->icrc_status]);
}

static void write_iwarp(struct roce_printer *printer, const struct roce_packet *packet)
{
    roce_json_name(printer, "carrier", roce_carrier_name(packet->carrier));
    roce_json_uint(printer, "source_port", packet->source_port);
    roce_json_uint(printer, "dest_port", packet->dest_port);
    roce_json_uint(printer, "payload_bytes", packet->payload_length);
}

void roce_dump_json(struct roce_printer *printer, const struct roce_dump_style *style,
                    const struct roce_packet *packet, const struct roce_verdict *verdict)
{
    static const char *const kinds[] = {
        [ROCE_KIND_OTHER] = "other", [ROCE_KIND_TRANSPORT] = "rdma", [ROCE_KIND_PAUSE] = "pause",
        [ROCE_KIND_LLDP] = "lldp",   [ROCE_KIND_TCP] = "tcp",
    };
    bool addressed = roce_packet_has_addresses(packet);

    roce_json_object(printer, NULL);
    roce_json_uint(printer, "frame", packet->frame.number);
    roce_json_known(printer, "time_ns", packet->frame.time_ns);
    roce_json_uint(printer, "interface", packet->frame.interface);
    roce_json_uint(printer, "length", packet->frame.wire_length);
    roce_json_uint(printer, "captured_length", packet->frame.captured_length);
    roce_json_name(printer, "kind",
                   kinds[roce_is_iwarp(packet) ? ROCE_KIND_TRANSPORT : packet->kind]);
    roce_json_address(printer, "source", addressed ? &packet->source : NULL);
    roce_json_address(printer, "destination", addressed ? &packet->destination : NULL);
    if (packet->kind == ROCE_KIND_TRANSPORT)
        write_transport(printer, packet, verdict);
    else if (roce_is_iwarp(packet))
        write_iwarp(printer, packet);
    else if (roce_is_sflow(packet))
        roce_json_datagram(printer, &style->decode, packet);

    roce_json_raw(printer, "summary", "\"");
    roce_print_summary(printer, packet);
    roce_print(printer, "\",");
    write_verdict(printer, verdict);
    if (style->fields)
        roce_json_fields(printer, "fields", packet);
    roce_json_end_object(printer);
    roce_json_end_line(printer);
}
