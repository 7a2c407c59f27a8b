/* Causes that take the counters of several adapters, and the trouble that counters cannot place. */
#include "nics.h"

static uint64_t sum_over_nics(const struct model *model, enum roce_nic_event event)
{
    uint64_t sum = 0;

    FOR_EACH_NIC(view, model)
        sum += roce_nic_count(view->nic, event);
    return sum;
}

/* The one that counted most, apart from `except`; NULL if none counted any. */
static const struct roce_nic_view *with_most(const struct model *model, enum roce_nic_event event,
                                             const struct roce_nic_view *except)
{
    const struct roce_nic_view *most = NULL;

    FOR_EACH_NIC(view, model) {
        if (view != except &&
            roce_nic_count(view->nic, event) > (most ? roce_nic_count(most->nic, event) : 0))
            most = view;
    }
    return most;
}

/* One receiver that sends nearly all the CNPs, and the senders that get them. */
struct crowd {
    const struct roce_nic_view *receiver;
    uint32_t senders;
    uint64_t cnps; /* that those got */
    struct roce_host_list hosts;
};

static bool find_crowd(const struct model *model, struct crowd *crowd)
{
    *crowd = (struct crowd){.receiver = with_most(model, ROCE_NIC_CNPS_SENT, NULL)};

    const struct roce_nic_view *loudest = with_most(model, ROCE_NIC_CNPS_RECEIVED, crowd->receiver);

    if (!crowd->receiver || !loudest)
        return false;
    FOR_EACH_NIC(view, model) {
        const uint64_t cnps = roce_nic_count(view->nic, ROCE_NIC_CNPS_RECEIVED);

        /* One that sends it little but answers gets a few. */
        if (view == crowd->receiver || cnps < LEAST_COUNTED_CNPS ||
            2 * cnps < roce_nic_count(loudest->nic, ROCE_NIC_CNPS_RECEIVED))
            continue;
        crowd->senders++;
        crowd->cnps += cnps;
        if (view->has_host)
            list_host(&crowd->hosts, &view->host);
    }

    const double sent = (double)roce_nic_count(crowd->receiver->nic, ROCE_NIC_CNPS_SENT);

    return crowd->senders > 0 && reaches(sent, (double)crowd->cnps, COVERING_PERCENT) &&
           reaches(sent, (double)sum_over_nics(model, ROCE_NIC_CNPS_SENT), COVERING_PERCENT);
}

static bool is_sustained(const struct roce_nic *nic, uint64_t cnps)
{
    return nic->interval_ns && cnps >= LEAST_COUNTED_CNPS &&
           cnps >= (uint64_t)(nic->interval_ns / SUSTAINED_CNP_NS);
}

static uint64_t losses_of(const struct roce_nic *nic)
{
    return ROCE_MAX(roce_nic_count(nic, ROCE_NIC_NAKS_RECEIVED) +
                        roce_nic_count(nic, ROCE_NIC_TIMEOUTS),
                    roce_nic_count(nic, ROCE_NIC_RESEND_ROUNDS));
}

/*
 * A queue that marks the others' packets drops this sender's and marks none, so it is another
 * queue. A bad cable would not keep the marks away.
 */
static const struct roce_nic_view *find_outsider(const struct model *model,
                                                 const struct crowd *crowd)
{
    const struct roce_nic *receiver = crowd->receiver->nic;
    const struct roce_nic_view *outsider = NULL;

    FOR_EACH_NIC(view, model) {
        if (losses_of(view->nic) && outsider)
            return NULL;
        outsider = losses_of(view->nic) ? view : outsider;
    }
    if (!outsider || outsider == crowd->receiver ||
        outsider->nic->counts[ROCE_NIC_CNPS_RECEIVED] != 0 ||
        roce_nic_count(receiver, ROCE_NIC_FCS_ERRORS) ||
        roce_nic_count(receiver, ROCE_NIC_DISCARDS))
        return NULL;

    /* Its NAKs must be this receiver's, or nothing says that it sends there. */
    const uint64_t gaps = roce_nic_count(receiver, ROCE_NIC_GAPS);

    return gaps && gaps == sum_over_nics(model, ROCE_NIC_GAPS) &&
                   gaps >= roce_nic_count(outsider->nic, ROCE_NIC_NAKS_RECEIVED)
               ? outsider
               : NULL;
}

static void add_outsider(struct model *model, const struct crowd *crowd,
                         const struct roce_nic_view *view)
{
    const bool has_naks = roce_nic_count(view->nic, ROCE_NIC_NAKS_RECEIVED) > 0;
    struct draft draft = draft_counted(
        model, ROCE_CAUSE_QOS_MISMATCH,
        is_frequent(view->nic, losses_of(view->nic)) ? ROCE_SEVERITY_WARNING : ROCE_SEVERITY_INFO,
        view, has_naks ? ROCE_NIC_NAKS_RECEIVED : ROCE_NIC_TIMEOUTS);

    name_nic(model, &draft);
    draft.cause.counted.other = crowd->receiver;
    draft.cause.counted.adapters = crowd->senders;
    roce_findings_merge(&draft.cause.explains, signs_of_loss());
    explain(&draft, "qos-mismatch");
    add_cause(model, &draft);
}

static void add_incast(struct model *model, const struct crowd *crowd)
{
    const bool lasts = is_sustained(crowd->receiver->nic, crowd->cnps / crowd->senders);
    struct draft draft =
        draft_counted(model, ROCE_CAUSE_INCAST, lasts ? ROCE_SEVERITY_WARNING : ROCE_SEVERITY_INFO,
                      crowd->receiver, ROCE_NIC_CNPS_SENT);

    name_nic(model, &draft);
    draft.cause.counted.adapters = crowd->senders;
    draft.cause.senders = crowd->hosts;
    draft.cause.evidence.marked = true;
    explain(&draft, "congestion");
    explain(&draft, "pfc-pause");
    add_cause(model, &draft);
}

void find_counted_crowds(struct model *model)
{
    const unsigned own_faults =
        1U << ROCE_CAUSE_SLOW_RECEIVER | 1U << ROCE_CAUSE_PFC_STORM | 1U << ROCE_CAUSE_SLOW_LINK;
    struct crowd crowd;

    if (!find_crowd(model, &crowd) || is_in_sight(crowd.receiver) ||
        cause_at(model, crowd.receiver, own_faults))
        return;

    const struct roce_nic_view *outsider = find_outsider(model, &crowd);

    if (outsider && !cause_at(model, outsider, 1U << ROCE_CAUSE_QOS_MISMATCH))
        add_outsider(model, &crowd, outsider);
    if (crowd.senders >= INCAST_SENDERS &&
        !cause_at(model, crowd.receiver, 1U << ROCE_CAUSE_INCAST))
        add_incast(model, &crowd);
}

/* Worst first. A row stands back for an earlier one, or any cause, that explains its finding. */
static const struct symptom {
    enum roce_nic_event event;
    enum roce_finding_kind finding;
    enum roce_severity severity;
    const char *also_explains;
} symptoms[] = {
    {ROCE_NIC_RETRIES_EXCEEDED, ROCE_FINDING_PATH_LOST, ROCE_SEVERITY_ERROR, "timeout"},
    {ROCE_NIC_RNR_EXCEEDED, ROCE_FINDING_RNR_EXHAUSTED, ROCE_SEVERITY_ERROR, NULL},
    {ROCE_NIC_FATAL_NAKS, ROCE_FINDING_REMOTE_ACCESS, ROCE_SEVERITY_ERROR, NULL},
    {ROCE_NIC_BAD_ICRC, ROCE_FINDING_ICRC_CORRUPTED, ROCE_SEVERITY_WARNING, "packet-loss"},
    {ROCE_NIC_RNR_SENT, ROCE_FINDING_RNR_RECOVERED, ROCE_SEVERITY_WARNING, NULL},
    {ROCE_NIC_RNR_RECEIVED, ROCE_FINDING_RNR_RECOVERED, ROCE_SEVERITY_WARNING, NULL},
    {ROCE_NIC_NAKS_RECEIVED, ROCE_FINDING_LOSS_UNPLACED, ROCE_SEVERITY_WARNING, "timeout"},
    {ROCE_NIC_GAPS, ROCE_FINDING_LOSS_UNPLACED, ROCE_SEVERITY_WARNING, "timeout"},
    {ROCE_NIC_IMPLIED_NAKS, ROCE_FINDING_LOSS_UNPLACED, ROCE_SEVERITY_WARNING, "timeout"},
    {ROCE_NIC_TIMEOUTS, ROCE_FINDING_TIMEOUT, ROCE_SEVERITY_WARNING, NULL},
    {ROCE_NIC_RESEND_ROUNDS, ROCE_FINDING_TIMEOUT, ROCE_SEVERITY_WARNING, NULL},
    {ROCE_NIC_PAUSED_NS, ROCE_FINDING_PFC_PAUSE, ROCE_SEVERITY_WARNING, "congestion"},
    {ROCE_NIC_CNPS_RECEIVED, ROCE_FINDING_CONGESTION, ROCE_SEVERITY_INFO, NULL},
    {ROCE_NIC_CNPS_SENT, ROCE_FINDING_CONGESTION, ROCE_SEVERITY_INFO, NULL},
};

/* What the capture shows a fair part of, it has judged already. */
static uint64_t unjudged(const struct roce_nic_view *view, enum roce_nic_event event)
{
    const uint64_t count = roce_nic_count(view->nic, event);

    if (view->coverage == ROCE_COVERAGE_APART)
        return count;
    if (view->seen[event] < 0 || event == ROCE_NIC_RESEND_ROUNDS)
        return is_in_sight(view) && event != ROCE_NIC_PAUSED_NS ? 0 : count;
    return count / 2 > (uint64_t)view->seen[event] || !view->seen[event] ? count : 0;
}

static enum roce_severity weigh(const struct symptom *symptom, const struct roce_nic *nic,
                                uint64_t sum)
{
    const double count = (double)roce_nic_count(nic, symptom->event);
    const double interval_ns = (double)nic->interval_ns;

    if (symptom->finding == ROCE_FINDING_CONGESTION)
        return is_sustained(nic, (uint64_t)count) ? symptom->severity : ROCE_SEVERITY_NONE;
    if (symptom->finding == ROCE_FINDING_RNR_RECOVERED && count * RARE_RNR_NS < interval_ns)
        return ROCE_SEVERITY_INFO;
    if (symptom->finding == ROCE_FINDING_PFC_PAUSE)
        return !nic->interval_ns || !reaches(count, interval_ns, COSTLY_PERCENT)
                   ? ROCE_SEVERITY_NONE
               : reaches(count, interval_ns, ROOM_PERCENT) ? symptom->severity
                                                           : ROCE_SEVERITY_INFO;
    return symptom->severity == ROCE_SEVERITY_ERROR || is_frequent(nic, sum) ? symptom->severity
                                                                             : ROCE_SEVERITY_INFO;
}

static void add_symptom(struct model *model, const struct symptom *symptom, roce_finding_set *told)
{
    const struct roce_nic_view *worst = NULL;
    struct roce_host_list hosts = {0};
    uint32_t adapters = 0;
    uint64_t sum = 0;

    FOR_EACH_NIC(view, model) {
        const uint64_t count = unjudged(view, symptom->event);

        if (count > (worst ? unjudged(worst, symptom->event) : 0))
            worst = view;
        if (count && view->has_host)
            list_host(&hosts, &view->host);
        adapters += count > 0;
        sum += count;
    }
    if (!worst || weigh(symptom, worst->nic, sum) == ROCE_SEVERITY_NONE)
        return;

    const bool is_loss = symptom->finding == ROCE_FINDING_LOSS_UNPLACED;
    struct draft draft = draft_counted(model, is_loss ? ROCE_CAUSE_LOSSY_LINK : ROCE_CAUSE_FINDING,
                                       weigh(symptom, worst->nic, sum), worst, symptom->event);

    draft.cause.finding = is_loss ? 0 : symptom->finding;
    draft.cause.counted.adapters = adapters;
    draft.cause.evidence.events = sum;
    if (symptom->event == ROCE_NIC_RNR_SENT && adapters == 1)
        name_nic(model, &draft);
    else
        draft.cause.capture_at = hosts;
    roce_findings_add(told, symptom->finding);
    if (symptom->also_explains)
        roce_findings_merge(told, roce_finding_lookup(symptom->also_explains));
    add_cause(model, &draft);
}

void add_counted_symptoms(struct model *model)
{
    roce_finding_set told = explained(model);

    roce_findings_merge(&told, model->ignored);
    FOR_EACH(const struct draft, it, model->causes) {
        if (it->cause.counted.is_basis)
            roce_findings_merge(&told, it->cause.explains);
    }
    for (const struct symptom *it = symptoms; it < symptoms + ROCE_COUNT(symptoms); it++)
        if (!roce_findings_have(told, it->finding))
            add_symptom(model, it, &told);
}
