#include "core/half.h"

const struct cold *cold_or_none(const struct half *half)
{
    static const struct cold none;

    return half && half->cold ? half->cold : &none;
}

int half_class(const struct half *half, enum roce_qos_field field)
{
    if (field == ROCE_QOS_PCP)
        return half->qos_flags & ROCE_PACKET_TAGGED ? half->pcp : ROCE_UNKNOWN;
    if (half->carrier == ROCE_CARRIER_ROCEV1)
        return ROCE_UNKNOWN;
    return field == ROCE_QOS_DSCP ? half->traffic_class >> 2
                                  : (half->traffic_class & ECN_MASK) != 0;
}

void census_count(struct census *census, const struct half *half, int change)
{
    for (unsigned field = 0; half_has_class(half) && field < ROCE_QOS_FIELD_COUNT; field++) {
        int value = half_class(half, field);

        if (value != ROCE_UNKNOWN)
            census->senders[field][value] += (uint64_t)change;
    }
}

static int64_t rate_over(const struct half *half, uint64_t bytes, int64_t ns)
{
    return bytes >= RATE_PACKETS * (half->wire_bytes / half->packets) ? roce_rate(bytes, ns)
                                                                      : ROCE_UNKNOWN;
}

struct cnp_reaction half_cnp_reaction(const struct half *half)
{
    const struct ecn_loop *loop = &cold_or_none(half)->ecn;
    struct progress_mark first = loop->first_cnp;
    struct progress_mark until = loop->last_cnp;
    int64_t delay_ns = loop->answers ? loop->delay_ns / (int64_t)loop->answers : ROCE_UNKNOWN;

    if (!first.time_ns || !half->packets)
        return (struct cnp_reaction){delay_ns, ROCE_UNKNOWN, ROCE_UNKNOWN};
    if (until.wire_bytes == first.wire_bytes)
        until = (struct progress_mark){half->last_ns, half->wire_bytes};
    return (struct cnp_reaction){
        delay_ns,
        rate_over(half, first.wire_bytes, elapsed(half->first_ns, first.time_ns)),
        rate_over(half, until.wire_bytes - first.wire_bytes, elapsed(first.time_ns, until.time_ns)),
    };
}
