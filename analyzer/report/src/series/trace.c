#include "series/trace.h"

#include "base/macros.h"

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

enum point_kind roce_point_kind(uint32_t flags, unsigned traits)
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
    for (size_t i = 0; i < ROCE_COUNT(by_verdict); i++)
        if (flags & by_verdict[i].flag)
            return by_verdict[i].kind;
    return healthy_point_kind(traits);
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
