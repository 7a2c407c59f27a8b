/* QPs classed unlike their peers or unlike what DCBX announces, and paths that ECMP cannot use. */
#include "parts.h"

#define ROCEV1_ETHERTYPE 0x8915

/* DCBX may have been announced after the half's last packet. */
uint8_t priority_of(const struct timeline *timeline, const struct half *half)
{
    return timeline_priority_of(timeline, half->qos_flags & ROCE_PACKET_TAGGED, half->pcp,
                                half->traffic_class, half->carrier);
}

bool dscp_would_give(const struct timeline *timeline, const struct half *half, unsigned priorities)
{
    return half_class(half, ROCE_QOS_PCP) == 0 && half_class(half, ROCE_QOS_DSCP) > 0 &&
           (priorities >> timeline->priority_of_dscp[half->traffic_class >> 2] & 1);
}

/* Fabrics run several classes on purpose. Only the default, 0, suggests a forgotten setting. */
static void compare_with_peers(const struct step *step, const struct census *census,
                               struct half *half)
{
    for (unsigned field = 0; field < ROCE_QOS_FIELD_COUNT; field++) {
        const uint64_t *senders = census->senders[field];
        unsigned usual = census->usual[field];
        int value = half_class(half, field);
        int far_end = half_has_class(half->peer) ? half_class(half->peer, field) : ROCE_UNKNOWN;
        bool outnumbered =
            value != ROCE_UNKNOWN && senders[value] * MAJORITY_FACTOR <= senders[usual];

        if ((!outnumbered && (value != 0 || far_end <= 0)) ||
            (field == ROCE_QOS_PCP &&
             timeline_trusts(step->shard->timeline, half->traffic_class, half->carrier)))
            continue;
        struct roce_class_facts facts = {field, (uint8_t)value,
                                         (uint8_t)(outnumbered ? usual : (unsigned)far_end),
                                         outnumbered ? senders[usual] : 0};

        raise_summary(step, half,
                      (struct summary){ROCE_FINDING_QOS_PEERS, first_packet_of(half),
                                       .mild = value || !outnumbered, .facts.qos_class = facts});
        return;
    }
}

/* The priorities that a partner's application table gives to a carrier. */
static unsigned announced_priorities(const struct roce_dcbx *dcbx, bool rocev1)
{
    unsigned priorities = 0;

    for (unsigned i = 0; i < dcbx->application_count; i++) {
        const struct roce_dcbx_application *entry = &dcbx->applications[i];
        bool by_port =
            entry->selector == ROCE_DCBX_UDP_PORT || entry->selector == ROCE_DCBX_ANY_PORT;

        if (rocev1 ? entry->selector == ROCE_DCBX_ETHERTYPE && entry->value == ROCEV1_ETHERTYPE
                   : by_port && entry->value == ROCE_UDP_PORT)
            priorities |= 1u << entry->priority;
    }
    return priorities;
}

static bool is_on_link(const struct roce_dcbx_row *row, const struct half *half)
{
    return row->interface == half_path(half)->interface ||
           (half_return_path(half)->seen && row->interface == half_return_path(half)->interface);
}

static void compare_with_dcbx(const struct step *step, const struct links *links, struct half *half)
{
    unsigned priority = priority_of(&links->timeline, half);

    for (size_t i = 0; i < links->dcbx_count; i++) {
        const struct roce_dcbx_row *row = &links->dcbx[i];
        unsigned for_roce = announced_priorities(&row->dcbx, half->carrier == ROCE_CARRIER_ROCEV1);
        unsigned announced =
            for_roce && !(for_roce >> priority & 1) ? for_roce : row->dcbx.pfc_enabled;
        struct roce_dcbx_facts facts = {.mac = row->source,
                                        .topic = announced == for_roce ? ROCE_TOPIC_ROCE
                                                                       : ROCE_TOPIC_PFC,
                                        .priorities = (uint8_t)announced,
                                        .qp_priority = (uint8_t)priority};

        if (!announced || (announced >> priority & 1) || !is_on_link(row, half))
            continue;
        raise_summary(step, half,
                      (struct summary){ROCE_FINDING_QOS_DCBX, first_packet_of(half),
                                       .mild = !for_roce &&
                                               dscp_would_give(&links->timeline, half, announced),
                                       .other_frame = row->frame, .facts.dcbx = facts});
        return;
    }
}

static bool same_ets(const struct roce_dcbx_ets *a, const struct roce_dcbx_ets *b)
{
    return !a->present || !b->present ||
           (!memcmp(a->class_of_priority, b->class_of_priority, sizeof a->class_of_priority) &&
            !memcmp(a->percent_of_class, b->percent_of_class, sizeof a->percent_of_class));
}

static void compare_partners(const struct step *step, const struct roce_dcbx_row *a,
                             const struct roce_dcbx_row *b)
{
    uint8_t roce_a = (uint8_t)announced_priorities(&a->dcbx, false);
    uint8_t roce_b = (uint8_t)announced_priorities(&b->dcbx, false);
    struct sighting seen = {1, a->frame, ROCE_MAX(a->time_ns, b->time_ns)};
    struct roce_dcbx_facts facts = {a->source, b->source, .topic = ROCE_TOPIC_ETS};

    if (a->dcbx.has_pfc && b->dcbx.has_pfc && a->dcbx.pfc_enabled != b->dcbx.pfc_enabled) {
        facts.topic = ROCE_TOPIC_PFC;
        facts.priorities = a->dcbx.pfc_enabled;
        facts.partner_priorities = b->dcbx.pfc_enabled;
    } else if (roce_a && roce_b && roce_a != roce_b) {
        facts.topic = ROCE_TOPIC_ROCE;
        facts.priorities = roce_a;
        facts.partner_priorities = roce_b;
    } else if (same_ets(&a->dcbx.ets, &b->dcbx.ets)) {
        return;
    }
    /* Each side's ETS governs only what it sends, so the two need not agree. */
    raise_summary(step, NULL,
                  (struct summary){ROCE_FINDING_QOS_LINK_PARTNERS, seen,
                                   .mild = facts.topic == ROCE_TOPIC_ETS, .other_frame = b->frame,
                                   .facts.dcbx = facts});
}

static bool share_a_link(const struct capture_state *state, const struct roce_dcbx_row *a,
                         const struct roce_dcbx_row *b)
{
    return a->interface == b->interface ||
           (state->opposite[a->interface % SET_BITS] & set_bit(b->interface));
}

/* With more than two speakers on an interface, it is not known who faces whom. */
void check_partners(const struct step *step, const struct capture_state *state)
{
    const struct links *links = state->links;

    for (size_t i = 0; i < links->dcbx_count; i++) {
        size_t partner = 0;
        size_t partners = 0;

        for (size_t j = 0; j < links->dcbx_count; j++) {
            if (j != i && share_a_link(state, &links->dcbx[i], &links->dcbx[j])) {
                partner = j;
                partners++;
            }
        }
        if (partners == 1 && partner > i)
            compare_partners(step, &links->dcbx[i], &links->dcbx[partner]);
    }
}

void check_class(const struct step *step, struct half *half, const struct capture_state *state)
{
    compare_with_peers(step, &state->census, half);
    compare_with_dcbx(step, state->links, half);
}

static bool has_low_entropy(const struct path *path)
{
    return path->halves_with_port >= ENTROPY_QPS && path->port_count <= PATH_FEW_PORTS &&
           path->halves_with_port >= (uint32_t)path->port_count * QPS_PER_PORT && !path->sprays &&
           path->requesters >= ENTROPY_QPS && path->good_icrc >= (path->icrc.packets.count != 0);
}

void check_entropy(const struct step *step, const struct pair *pair, unsigned direction)
{
    const struct path *path = &pair->paths[direction];
    struct sighting qps = {path->halves_with_port, path->first_frame, path->first_ns};

    if (has_low_entropy(path))
        raise_summary(step, NULL,
                      (struct summary){ROCE_FINDING_LOW_ENTROPY, qps, .pair = pair,
                                       .direction = direction,
                                       .facts.entropy = {path->port_count, path->ports[0]}});
}

void mark_entropy(const struct step *step, struct half *half)
{
    if (half_has_port(half) && has_low_entropy(half_path(half)))
        step_mark(step, half, ROCE_FINDING_LOW_ENTROPY, ROCE_SEVERITY_INFO);
}
