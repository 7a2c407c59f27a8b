/* QPs that are classed differently from their peers or from DCBX, and paths that ECMP cannot use.
 */
#include "fabric/ecn.h"
#include "findings/rules.h"
#include "state.h"

#define ROCEV1_ETHERTYPE 0x8915

/* A class is the odd one out if another has at least this many times its senders. */
#define MAJORITY_FACTOR 3

/* Fewer QPs cannot fill a fabric's paths anyway, and a few may share a port by chance. */
#define ENTROPY_QPS  8
#define QPS_PER_PORT 4

struct census {
    uint64_t senders[ROCE_QOS_FIELD_COUNT][ROCE_DSCP_COUNT];
    unsigned usual[ROCE_QOS_FIELD_COUNT];
};

static bool is_sender(const struct half *half)
{
    return half && half->has_data && half->transport != ROCE_TRANSPORT_UD &&
           half->carrier != ROCE_CARRIER_INFINIBAND;
}

/* ROCE_UNKNOWN where the half's packets have no such field. */
static int trait_of(const struct half *half, enum roce_qos_field trait)
{
    if (trait == ROCE_QOS_PCP)
        return half->qos_flags & ROCE_PACKET_TAGGED ? half->pcp : ROCE_UNKNOWN;
    if (half->carrier == ROCE_CARRIER_ROCEV1)
        return ROCE_UNKNOWN;
    return trait == ROCE_QOS_DSCP ? half->traffic_class >> 2
                                  : (half->traffic_class & ECN_MASK) != 0;
}

static void take_census(const struct halves *halves, struct census *census)
{
    for (uint32_t slot = 0; slot < halves->slab.slots; slot++) {
        const struct half *half = half_at(halves, slot);

        for (unsigned trait = 0; is_sender(half) && trait < ROCE_QOS_FIELD_COUNT; trait++) {
            uint64_t *senders = census->senders[trait];
            int value = trait_of(half, trait);

            if (value != ROCE_UNKNOWN && ++senders[value] > senders[census->usual[trait]])
                census->usual[trait] = (unsigned)value;
        }
    }
}

static void claim_sender(struct claim *claim, enum roce_finding_kind kind, const struct half *half)
{
    claim_survey(claim, kind, half, &(struct sighting){1, half->first_frame, half->first_ns});
}

/* Fabrics run several classes on purpose. It is the default class, 0, that is a forgotten setting.
 */
static void compare_with_peers(struct ledger *ledger, const struct census *census,
                               const struct half *half)
{
    for (unsigned trait = 0; trait < ROCE_QOS_FIELD_COUNT; trait++) {
        const uint64_t *senders = census->senders[trait];
        unsigned usual = census->usual[trait];
        int value = trait_of(half, trait);
        int far_end = is_sender(half->peer) ? trait_of(half->peer, trait) : ROCE_UNKNOWN;
        bool outnumbered =
            value != ROCE_UNKNOWN && senders[value] * MAJORITY_FACTOR <= senders[usual];
        struct claim claim;

        if (!outnumbered && (value != 0 || far_end <= 0))
            continue;
        claim_sender(&claim, ROCE_FINDING_QOS_PEERS, half);
        if (value || !outnumbered)
            claim.occurrence.severity = ROCE_SEVERITY_INFO;
        claim.occurrence.facts.qos_class = (struct roce_class_facts){
            .field = trait,
            .value = (uint8_t)value,
            .others_value = (uint8_t)(outnumbered ? usual : (unsigned)far_end),
            .others = outnumbered ? senders[usual] : 0,
        };
        ledger_raise(ledger, &claim);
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

static void compare_with_dcbx(struct ledger *ledger, const struct half *half)
{
    const struct dcbx_log *log = &ledger->engine->dcbx;
    /* DCBX may have been announced after the half's last packet. */
    unsigned priority = half->qos_flags & ROCE_PACKET_TAGGED
                            ? half->pcp
                            : log->priority_of_dscp[half->traffic_class >> 2];

    for (size_t i = 0; i < log->count; i++) {
        const struct roce_dcbx_row *row = &log->rows[i];
        unsigned for_roce = announced_priorities(&row->dcbx, half->carrier == ROCE_CARRIER_ROCEV1);
        unsigned announced =
            for_roce && !(for_roce >> priority & 1) ? for_roce : row->dcbx.pfc_enabled;
        struct claim claim;

        if (!announced || (announced >> priority & 1) || !is_on_link(row, half))
            continue;
        claim_sender(&claim, ROCE_FINDING_QOS_DCBX, half);
        claim_add_frame(&claim, row->frame);
        claim.occurrence.facts.dcbx = (struct roce_dcbx_facts){
            .mac = row->source,
            .topic = announced == for_roce ? ROCE_TOPIC_ROCE : ROCE_TOPIC_PFC,
            .priorities = (uint8_t)announced,
            .qp_priority = (uint8_t)priority,
        };
        ledger_raise(ledger, &claim);
        return;
    }
}

static bool same_ets(const struct roce_dcbx_ets *a, const struct roce_dcbx_ets *b)
{
    return !a->present || !b->present ||
           (!memcmp(a->class_of_priority, b->class_of_priority, sizeof a->class_of_priority) &&
            !memcmp(a->percent_of_class, b->percent_of_class, sizeof a->percent_of_class));
}

static void compare_partners(struct ledger *ledger, const struct roce_dcbx_row *a,
                             const struct roce_dcbx_row *b)
{
    bool pfc_differs =
        a->dcbx.has_pfc && b->dcbx.has_pfc && a->dcbx.pfc_enabled != b->dcbx.pfc_enabled;
    unsigned roce_a = announced_priorities(&a->dcbx, false);
    unsigned roce_b = announced_priorities(&b->dcbx, false);
    struct claim claim;
    struct roce_dcbx_facts *facts = &claim.occurrence.facts.dcbx;

    claim_survey(&claim, ROCE_FINDING_QOS_LINK_PARTNERS, NULL,
                 &(struct sighting){1, a->frame, ROCE_MAX(a->time_ns, b->time_ns)});
    claim_add_frame(&claim, b->frame);
    facts->mac = a->source;
    facts->partner_mac = b->source;
    if (pfc_differs || (roce_a && roce_b && roce_a != roce_b)) {
        facts->topic = pfc_differs ? ROCE_TOPIC_PFC : ROCE_TOPIC_ROCE;
        facts->priorities = (uint8_t)(pfc_differs ? a->dcbx.pfc_enabled : roce_a);
        facts->partner_priorities = (uint8_t)(pfc_differs ? b->dcbx.pfc_enabled : roce_b);
        ledger_raise(ledger, &claim);
    } else if (!same_ets(&a->dcbx.ets, &b->dcbx.ets)) {
        /* Each side's ETS governs only what it sends, so the two need not agree. */
        claim.occurrence.severity = ROCE_SEVERITY_INFO;
        facts->topic = ROCE_TOPIC_ETS;
        ledger_raise(ledger, &claim);
    }
}

static bool share_a_link(const struct roce_engine *engine, const struct roce_dcbx_row *a,
                         const struct roce_dcbx_row *b)
{
    const struct interface *interface =
        &engine->pauses.interfaces[a->interface % ROCE_MAX_INTERFACES];

    return a->interface == b->interface ||
           (!interface->both_ways && interface->partner == b->interface + 1);
}

/* With more than two speakers on an interface, it is not known who faces whom. */
static void survey_partners(struct ledger *ledger)
{
    const struct dcbx_log *log = &ledger->engine->dcbx;

    for (size_t i = 0; i < log->count; i++) {
        size_t partner = 0;
        size_t partners = 0;

        for (size_t j = 0; j < log->count; j++) {
            if (j != i && share_a_link(ledger->engine, &log->rows[i], &log->rows[j])) {
                partner = j;
                partners++;
            }
        }
        if (partners == 1 && partner > i)
            compare_partners(ledger, &log->rows[i], &log->rows[partner]);
    }
}

void survey_qos(struct ledger *ledger)
{
    const struct halves *halves = &ledger->engine->halves;
    struct census census = {0};

    take_census(halves, &census);
    for (uint32_t slot = 0; slot < halves->slab.slots; slot++) {
        const struct half *half = half_at(halves, slot);

        halves_prefetch(halves, slot);
        if (is_sender(half)) {
            compare_with_peers(ledger, &census, half);
            compare_with_dcbx(ledger, half);
        }
    }
    survey_partners(ledger);
}

static bool has_low_entropy(const struct path *path)
{
    return path->halves_with_port >= ENTROPY_QPS && path->port_count <= PATH_FEW_PORTS &&
           path->halves_with_port >= (uint32_t)path->port_count * QPS_PER_PORT && !path->sprays &&
           path->requesters >= ENTROPY_QPS && path->good_icrc >= (path->icrc.packets != 0);
}

void survey_entropy(struct ledger *ledger, const struct hosts *hosts, unsigned direction)
{
    const struct path *path = &hosts->paths[direction];
    struct sighting qps = {path->halves_with_port, path->first_frame, path->first_ns};
    struct claim claim;

    if (!has_low_entropy(path))
        return;
    claim_survey(&claim, ROCE_FINDING_LOW_ENTROPY, NULL, &qps);
    claim_set_hosts(&claim, &hosts->addresses[direction], &hosts->addresses[!direction]);
    claim.occurrence.facts.entropy = (struct roce_entropy_facts){path->port_count, path->ports[0]};
    ledger_raise(ledger, &claim);
}

void mark_entropy(struct ledger *ledger, const struct half *half)
{
    if (half_has_port(half) && has_low_entropy(half_path(half)))
        ledger_mark(ledger, half, ROCE_FINDING_LOW_ENTROPY, ROCE_SEVERITY_INFO);
}
