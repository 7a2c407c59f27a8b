#include "series/trace.h"

#include "base/bytes.h"
#include "base/macros.h"
#include "series/timeline.h"

#define TOP_RANK      63
#define FIRST_TROUBLE 128 /* of a kind: findings link to these, so they go last */
#define CONTEXT_LIMIT (TRACE_POINTS / 3)

const char *roce_point_kind_name(enum point_kind kind)
{
    static const char *const names[POINT_KINDS] = {
        [POINT_SENT] = "sent",     [POINT_ACK] = "ack",         [POINT_REPLY] = "reply",
        [POINT_CNP] = "cnp",       [POINT_LATE] = "late",       [POINT_DAMAGED] = "damaged",
        [POINT_RESENT] = "resent", [POINT_TIMEOUT] = "timeout", [POINT_NAK] = "nak",
        [POINT_RNR] = "rnr",       [POINT_FATAL] = "fatal",
    };
    return names[kind];
}

static enum point_kind kind_of(uint32_t flags, unsigned traits)
{
    static const struct {
        uint32_t flag;
        enum point_kind kind;
    } by_verdict[] = {
        {ROCE_VERDICT_CNP, POINT_CNP},          {ROCE_VERDICT_NAK_FATAL, POINT_FATAL},
        {ROCE_VERDICT_NAK_RNR, POINT_RNR},      {ROCE_VERDICT_NAK_SEQUENCE, POINT_NAK},
        {ROCE_VERDICT_TIMEOUT, POINT_TIMEOUT},  {ROCE_VERDICT_RETRANSMISSION, POINT_RESENT},
        {ROCE_VERDICT_BAD_ICRC, POINT_DAMAGED}, {ROCE_VERDICT_OUT_OF_ORDER, POINT_LATE},
    };
    for (size_t i = 0; flags && i < ROCE_COUNT(by_verdict); i++)
        if (flags & by_verdict[i].flag)
            return by_verdict[i].kind;
    if (traits & ROCE_OP_REPLY)
        return POINT_REPLY;
    return traits & ROCE_OP_RESPONSE ? POINT_ACK : POINT_SENT;
}

static size_t points_of_segment(const struct roce_packet *packet,
                                const struct roce_verdict *verdict, struct point *points)
{
    enum {
        SEQUENCE = 4,
        ACKNOWLEDGED = 8,
        FLAGS = 13,
        FLAG_ACK = 0x10
    };
    const uint8_t *tcp = roce_header(packet, ROCE_HEADER_TCP);
    size_t count = (verdict->framing.flags & ROCE_FRAMING_IWARP) != 0;

    points[0].psn = roce_be32(tcp + SEQUENCE) + packet->payload_length;
    if (tcp[FLAGS] & FLAG_ACK)
        points[count++] =
            (struct point){packet->frame.time_ns, packet->frame.number,
                           roce_be32(tcp + ACKNOWLEDGED), POINT_ACK, .is_response = true};
    return count;
}

size_t roce_points_of(const struct roce_packet *packet, const struct roce_verdict *verdict,
                      struct point *points)
{
    bool has_bth = packet->kind == ROCE_KIND_TRANSPORT;
    unsigned traits = has_bth ? roce_opcodes[packet->opcode].traits : 0;

    points[0] = (struct point){
        .time_ns = packet->frame.time_ns,
        .frame = packet->frame.number,
        .psn = packet->psn,
        .kind = (uint8_t)kind_of(verdict->flags, traits),
        .is_response = (traits & (ROCE_OP_RESPONSE | ROCE_OP_CNP)) != 0,
        .is_marked = (verdict->flags & ROCE_VERDICT_CE) != 0,
    };
    if (packet->kind == ROCE_KIND_TCP)
        return points_of_segment(packet, verdict, points);
    /* Without its AETH, an Acknowledge could as well be a NAK. */
    bool is_unclear = points[0].kind == POINT_ACK && packet->flags & ROCE_PACKET_HEADERS_CUT;
    return has_bth && !is_unclear && !is_management_packet(packet);
}

static enum tier tier_to_thin(const struct trace *trace)
{
    enum tier tier =
        trace->held[TIER_CONTEXT] > trace->held[TIER_HEALTHY] ? TIER_CONTEXT : TIER_HEALTHY;
    while (trace->held[tier] == 0)
        tier++;
    return tier;
}

/* Drops every other point of the tier, or all, once only the first of each kind is left. */
static void thin(struct trace *trace, enum tier tier)
{
    size_t kept = 0;

    trace->least_rank[tier]++;
    /* Trouble has had to go, so nothing of less weight may take its place. */
    for (enum tier lower = 0; tier > TIER_CONTEXT && lower < tier; lower++)
        trace->least_rank[lower] = TOP_RANK + 1;
    for (size_t i = 0; i < trace->count; i++) {
        const struct point *point = &trace->points[i];
        if (point->rank >= trace->least_rank[point->tier])
            trace->points[kept++] = *point;
        else
            trace->held[point->tier]--;
    }
    trace->count = kept;
}

static void keep(struct trace *trace, struct point point, enum tier tier, bool is_last)
{
    if (tier == TIER_CONTEXT && trace->context_total++ >= CONTEXT_LIMIT)
        tier = TIER_HEALTHY;

    uint64_t ordinal = trace->ordinals[tier][point.side][point.kind]++;
    point.tier = (uint8_t)tier;
    bool is_first = ordinal < (tier > TIER_CONTEXT ? FIRST_TROUBLE : 1);
    point.rank = is_first || is_last ? TOP_RANK : (uint8_t)__builtin_ctzll(ordinal);
    while (trace->count == TRACE_POINTS && point.rank >= trace->least_rank[tier]) {
        enum tier victim = tier_to_thin(trace);
        thin(trace, victim > TIER_CONTEXT && victim > tier ? tier : victim);
    }
    if (point.rank >= trace->least_rank[tier]) {
        trace->points[trace->count++] = point;
        trace->held[tier]++;
    }
}

static void release_waiting(struct trace *trace, enum tier tier, bool is_last)
{
    keep(trace, trace->waiting[trace->first_waiting], tier, is_last);
    trace->first_waiting = (trace->first_waiting + 1) % TRACE_CONTEXT;
    trace->waiting_count--;
}

static enum tier tier_of_trouble(enum point_kind kind)
{
    if (kind > POINT_RESENT)
        return TIER_ALARM;
    return kind == POINT_RESENT ? TIER_RESENT : TIER_ODD;
}

void roce_trace_add(struct trace *trace, const struct point *point)
{
    trace->offered[point->kind]++;
    if (point_is_trouble(point)) {
        while (trace->waiting_count > 0)
            release_waiting(trace, TIER_CONTEXT, false);
        keep(trace, *point, tier_of_trouble(point->kind), false);
        trace->context_left = TRACE_CONTEXT;
    } else if (trace->context_left > 0) {
        trace->context_left--;
        keep(trace, *point, TIER_CONTEXT, false);
    } else {
        if (trace->waiting_count == TRACE_CONTEXT)
            release_waiting(trace, TIER_HEALTHY, false);
        trace->waiting[(trace->first_waiting + trace->waiting_count++) % TRACE_CONTEXT] = *point;
    }
}

void roce_trace_finish(struct trace *trace)
{
    while (trace->waiting_count > 0)
        release_waiting(trace, TIER_HEALTHY, trace->waiting_count == 1);
}
