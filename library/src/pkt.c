/* What a packet is, and the verdict on it. */
#include "dissector/iwarp.h"
#include "internal.h"
#include "report/packet.h"
#include "state.h"

const struct roce_raw_frame *roce_pkt_frame(const struct roce_pkt *pkt)
{
    return &pkt->frame;
}

enum roce_pkt_kind roce_pkt_kind(const struct roce_pkt *pkt)
{
    static const enum roce_pkt_kind kinds[] = {
        [ROCE_KIND_TRANSPORT] = ROCE_PKT_TRANSPORT,
        [ROCE_KIND_PAUSE] = ROCE_PKT_PAUSE,
        [ROCE_KIND_LLDP] = ROCE_PKT_LLDP,
    };
    if (roce_is_iwarp(&pkt->decoded))
        return ROCE_PKT_IWARP;
    return pkt->decoded.kind < ROCE_COUNT(kinds) ? kinds[pkt->decoded.kind] : ROCE_PKT_OTHER;
}

enum roce_pkt_nak roce_pkt_nak(const struct roce_pkt *pkt)
{
    static const enum roce_pkt_nak naks[] = {
        [ROCE_NAK_SEQUENCE] = ROCE_PKT_NAK_SEQUENCE,
        [ROCE_NAK_INVALID_REQUEST] = ROCE_PKT_NAK_INVALID_REQUEST,
        [ROCE_NAK_REMOTE_ACCESS] = ROCE_PKT_NAK_REMOTE_ACCESS,
        [ROCE_NAK_REMOTE_OPERATION] = ROCE_PKT_NAK_REMOTE_OPERATION,
        [ROCE_NAK_INVALID_RD_REQUEST] = ROCE_PKT_NAK_INVALID_RD_REQUEST,
    };
    if (!roce_has_value(&pkt->decoded, ROCE_VALUE_SYNDROME) || roce_is_dc_accept(&pkt->decoded))
        return ROCE_PKT_NAK_NONE;

    unsigned kind = roce_syndrome_kind(pkt->decoded.syndrome);
    unsigned code = roce_syndrome_code(pkt->decoded.syndrome);
    if (kind == ROCE_SYNDROME_NAK)
        return code < ROCE_COUNT(naks) ? naks[code] : ROCE_PKT_NAK_RESERVED;
    return kind == ROCE_SYNDROME_RNR ? ROCE_PKT_NAK_RNR : ROCE_PKT_NAK_NONE;
}

const char *roce_pkt_nak_name(enum roce_pkt_nak nak)
{
    static const char *const names[] = {
        [ROCE_PKT_NAK_NONE] = "none",
        [ROCE_PKT_NAK_SEQUENCE] = "sequence error",
        [ROCE_PKT_NAK_RNR] = "receiver not ready",
        [ROCE_PKT_NAK_INVALID_REQUEST] = "invalid request",
        [ROCE_PKT_NAK_REMOTE_ACCESS] = "remote access error",
        [ROCE_PKT_NAK_REMOTE_OPERATION] = "remote operation error",
        [ROCE_PKT_NAK_INVALID_RD_REQUEST] = "invalid RD request",
    };
    return (size_t)nak < ROCE_COUNT(names) ? names[nak] : "reserved";
}

static const char *address_text(const struct roce_pkt *pkt, const struct roce_address *address,
                                struct roce_text *room)
{
    if (!roce_packet_has_addresses(&pkt->decoded))
        return NULL;
    *room = roce_address_text(address);
    return room->text;
}

const char *roce_pkt_source(struct roce_pkt *pkt)
{
    return address_text(pkt, &pkt->decoded.source, &pkt->source);
}

const char *roce_pkt_destination(struct roce_pkt *pkt)
{
    return address_text(pkt, &pkt->decoded.destination, &pkt->destination);
}

static int32_t of_transport(const struct roce_pkt *pkt, int64_t value)
{
    return pkt->decoded.kind == ROCE_KIND_TRANSPORT && value >= 0 ? (int32_t)value : ROCE_NO_VALUE;
}

int32_t roce_pkt_source_qp(const struct roce_pkt *pkt)
{
    return of_transport(pkt, roce_source_qp(&pkt->decoded, &pkt->verdict));
}

int32_t roce_pkt_dest_qp(const struct roce_pkt *pkt)
{
    return of_transport(pkt, pkt->decoded.dest_qp);
}

int32_t roce_pkt_psn(const struct roce_pkt *pkt)
{
    return of_transport(pkt, pkt->decoded.psn);
}

int32_t roce_pkt_opcode(const struct roce_pkt *pkt)
{
    return of_transport(pkt, pkt->decoded.opcode);
}

int64_t roce_pkt_verdict(const struct roce_pkt *pkt, const char *name)
{
    const struct roce_verdict *verdict = &pkt->verdict;
    /* These come first because "gap" is a flag too, and the number says more. */
    const struct {
        const char *name;
        int64_t value;
    } numbers[] = {
        {"gap", verdict->gap},
        {"related_frame", verdict->related_frame ? (int64_t)verdict->related_frame : ROCE_UNKNOWN},
        {"priority", verdict->priority},
        {"relative_psn", verdict->relative_psn},
        {"message", verdict->message},
        {"bytes_in_flight", verdict->bytes_in_flight},
        {"latency_ns", verdict->latency_ns},
        {"pause_ns", verdict->pause_ns},
    };

    for (size_t i = 0; i < ROCE_COUNT(numbers); i++)
        if (strcmp(numbers[i].name, name) == 0)
            return numbers[i].value < 0 ? ROCE_NO_VALUE : numbers[i].value;
    for (unsigned bit = 0; bit < ROCE_VERDICT_FLAG_COUNT; bit++)
        if (strcmp(roce_verdict_flag_name(bit), name) == 0)
            return verdict->flags >> bit & 1;
    return ROCE_NO_SUCH_NAME;
}

const char *roce_pkt_relation(const struct roce_pkt *pkt)
{
    return roce_relation_name(pkt->verdict.relation);
}
