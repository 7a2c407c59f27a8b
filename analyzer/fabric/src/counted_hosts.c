/* Causes that one adapter's counters pin on its own host or link. */
#include "nics.h"

#define PAUSE_QUANTA_BITS (65535 * 512.0)

struct draft draft_counted(struct model *model, enum roce_cause_kind kind,
                           enum roce_severity severity, const struct roce_nic_view *view,
                           enum roce_nic_event event)
{
    /* Without dates, what looks like a reset may be the dumps of two adapters. */
    const bool is_doubtful = view->nic->was_reset && !view->nic->interval_ns;
    struct draft draft = draft_cause(model, kind, is_doubtful ? ROCE_SEVERITY_INFO : severity);

    draft.cause.counted = (struct roce_cause_counts){view, event, .is_basis = true};
    draft.cause.evidence.events = roce_nic_count(view->nic, event);
    draft.cause.since_ns = ROCE_UNKNOWN;
    return draft;
}

void name_nic(const struct model *model, struct draft *draft)
{
    const struct roce_nic_view *view = draft->cause.counted.nic;

    draft->cause.counted.is_culprit = true;
    if (view->has_host)
        name_host(model, draft, find_host(model, &view->host));
}

struct draft *cause_at(const struct model *model, const struct roce_nic_view *view, unsigned kinds)
{
    FOR_EACH(struct draft, it, model->causes) {
        const struct roce_cause *cause = &it->cause;

        if (kinds >> cause->kind & 1 &&
            (cause->has_host ? view->has_host && roce_address_equal(&cause->host, &view->host)
                             : cause->counted.is_culprit && cause->counted.nic == view))
            return it;
    }
    return NULL;
}

bool is_frequent(const struct roce_nic *nic, uint64_t count)
{
    return count >= LEAST_LOSSES && count >= (uint64_t)(nic->interval_ns / RARE_EVENT_NS);
}

/* Its host, if the capture's flows may be those that it counted. */
static const struct host *host_in_capture(const struct model *model,
                                          const struct roce_nic_view *view)
{
    return view->coverage == ROCE_COVERAGE_NONE || view->coverage == ROCE_COVERAGE_APART
               ? NULL
               : host_of_nic(model, view);
}

/* With these, the rules for flows work as if the capture had shown the pauses. */
void lend_pauses(struct model *model)
{
    FOR_EACH_NIC(view, model) {
        const int64_t paused_ns = view->nic->counts[ROCE_NIC_PAUSED_NS];

        if (view->coverage != ROCE_COVERAGE_SAME || view->seen[ROCE_NIC_PAUSED_NS] >= 0)
            continue;
        FOR_EACH_FLOW(flow, host_of_nic(model, view)->sent) {
            if (is_bulk(flow) && paused_ns > flow->paused_ns)
                flow->paused_ns = ROCE_MIN(paused_ns, flow->busy_ns);
        }
    }
}

/* The time that pauses are a share of: that in which it received, if the capture tells. */
static int64_t working_time_of(const struct model *model, const struct roce_nic_view *view)
{
    return view->coverage == ROCE_COVERAGE_SAME ? working_time(host_of_nic(model, view)->received)
                                                : 0;
}

/* An adapter that is only slow lets go after each few packets. One that is stuck just renews. */
static bool is_storm(const struct model *model, const struct roce_nic_view *view)
{
    const struct roce_nic *nic = view->nic;
    const struct host *host = host_of_nic(model, view);
    const double pausing_ns = (double)roce_nic_count(nic, ROCE_NIC_PAUSING_NS);
    const double frames = (double)roce_nic_count(nic, ROCE_NIC_PAUSES_SENT);
    const double speed = nic->speed ? (double)nic->speed : host ? (double)speed_of(model, host) : 0;

    if (roce_nic_count(nic, ROCE_NIC_STALLS))
        return true;
    if (pausing_ns < DEFAULT_STORM_NS)
        return false;
    if (speed > 0 && frames > 0 &&
        reaches(pausing_ns / frames, PAUSE_QUANTA_BITS * 1e9 / speed, RENEWED_PERCENT))
        return true;
    return nic->interval_ns && reaches(pausing_ns, (double)nic->interval_ns, STALLED_PERCENT);
}

static enum roce_severity weigh_pauses(const struct roce_nic *nic, int64_t working_ns)
{
    const int64_t pausing_ns = nic->counts[ROCE_NIC_PAUSING_NS];

    if (pausing_ns < 0 || (!working_ns && !nic->interval_ns))
        return roce_nic_count(nic, ROCE_NIC_PAUSES_SENT) >= LEAST_XOFFS ||
                       pausing_ns >= UNRELEASED_NS
                   ? ROCE_SEVERITY_INFO
                   : ROCE_SEVERITY_NONE;
    if (working_ns ? reaches((double)pausing_ns, (double)working_ns, COSTLY_PERCENT)
                   : reaches((double)pausing_ns, (double)nic->interval_ns, COSTLY_OF_ALL_PERCENT))
        return ROCE_SEVERITY_WARNING;
    return !working_ns && pausing_ns >= DEFAULT_STORM_NS ? ROCE_SEVERITY_INFO : ROCE_SEVERITY_NONE;
}

static void blame_victims(struct model *model, struct draft *draft, const struct host *host)
{
    FOR_EACH_FLOW(flow, host->received) {
        if (is_bulk(flow))
            blame(model, draft, flow,
                  draft->cause.kind == ROCE_CAUSE_PFC_STORM
                      ? draft->cause.evidence.time_ns
                      : ROCE_MIN(draft->cause.evidence.time_ns, flow->busy_ns),
                  0);
    }
    draft->cause.evidence.paused = true;
    blame_bystanders(model, draft);
}

/* Without flows, those that were paused are all that shows how far it spread. */
static void list_paused(const struct model *model, struct draft *draft)
{
    FOR_EACH_NIC(view, model) {
        if (view->has_host && view != draft->cause.counted.nic &&
            reaches((double)view->nic->counts[ROCE_NIC_PAUSED_NS],
                    (double)ROCE_MAX(draft->cause.evidence.time_ns, 1), COSTLY_PERCENT))
            list_host(&draft->cause.bystanders, &view->host);
    }
}

static void check_pauses(struct model *model, const struct roce_nic_view *view)
{
    const struct roce_nic *nic = view->nic;
    const struct host *host = host_in_capture(model, view);
    const int64_t working_ns = working_time_of(model, view);
    const bool storms = is_storm(model, view);
    const enum roce_severity severity =
        storms ? ROCE_SEVERITY_ERROR : weigh_pauses(nic, working_ns);

    if (severity == ROCE_SEVERITY_NONE)
        return;
    struct draft draft = draft_counted(
        model, storms ? ROCE_CAUSE_PFC_STORM : ROCE_CAUSE_SLOW_RECEIVER, severity, view,
        roce_nic_count(nic, ROCE_NIC_PAUSING_NS) ? ROCE_NIC_PAUSING_NS
        : storms                                 ? ROCE_NIC_STALLS
                                                 : ROCE_NIC_PAUSES_SENT);
    struct roce_cause_facts *evidence = &draft.cause.evidence;

    name_nic(model, &draft);
    evidence->time_ns = (int64_t)roce_nic_count(nic, ROCE_NIC_PAUSING_NS);
    evidence->usual_ns = working_ns ? ROCE_MAX(working_ns, evidence->time_ns) : 0;
    if (host && draft.cause.severity > ROCE_SEVERITY_INFO)
        blame_victims(model, &draft, host);
    if (!evidence->flows) {
        draft.cause.cost.time_ns = evidence->time_ns;
        list_paused(model, &draft);
    }
    explain_pauses(&draft);
    add_cause(model, &draft);
}

void find_counted_pauses(struct model *model)
{
    FOR_EACH_NIC(view, model) {
        const uint64_t frames = roce_nic_count(view->nic, ROCE_NIC_PAUSES_SENT);
        const int64_t seen = view->seen[ROCE_NIC_PAUSES_SENT];

        /* Pauses that the capture shows are judged there, with their times. */
        if (view->coverage == ROCE_COVERAGE_APART || seen <= 0 ||
            (seen < LEAST_XOFFS && frames > 2 * (uint64_t)seen))
            check_pauses(model, view);
    }
}

void find_counted_deafness(struct model *model)
{
    FOR_EACH_NIC(view, model) {
        const uint64_t ignored = roce_nic_count(view->nic, ROCE_NIC_CNPS_IGNORED);
        const struct host *host = host_in_capture(model, view);

        /* A CNP for a QP that has just been closed is ignored too. */
        if (ignored < LEAST_COUNTED_CNPS ||
            2 * ignored < roce_nic_count(view->nic, ROCE_NIC_CNPS_RECEIVED) ||
            cause_at(model, view, 1U << ROCE_CAUSE_CNP_IGNORED))
            continue;
        struct draft draft = draft_counted(model, ROCE_CAUSE_CNP_IGNORED, ROCE_SEVERITY_WARNING,
                                           view, ROCE_NIC_CNPS_IGNORED);

        name_nic(model, &draft);
        for (uint32_t i = 0; host && i < host->sent.count; i++) {
            struct flow *flow = host->sent.flows[i];

            if (!flow->cause && is_bulk(flow) && is_marked(flow))
                blame(model, &draft, flow, 0, 0);
        }
        explain(&draft, "congestion");
        explain(&draft, "pfc-pause");
        add_cause(model, &draft);
    }
}

/* Losses that the points could not place, all on the way to this host, and about as many. */
static struct draft *unplaced_losses(const struct model *model, const struct host *host,
                                     uint64_t count)
{
    FOR_EACH(struct draft, it, model->causes) {
        const struct roce_cause *cause = &it->cause;
        uint32_t flows = 0;

        if (cause->kind != ROCE_CAUSE_LOSSY_LINK || cause->has_host || !cause->evidence.between)
            continue;
        FOR_EACH_FLOW(flow, host->received)
            flows += flow->cause == it->serial;
        if (flows && flows == cause->evidence.flows && 2 * count >= cause->evidence.events)
            return it;
    }
    return NULL;
}

static void place_at_host(const struct model *model, struct draft *draft,
                          const struct roce_nic_view *view)
{
    draft->cause.point_count = 0;
    draft->cause.capture_at = (struct roce_host_list){0};
    draft->cause.evidence.between = draft->cause.evidence.outbound = false;
    draft->cause.evidence.inbound = true;
    name_host(model, draft, find_host(model, &view->host));
}

/* Frames of any traffic count as errors, and they matter if RDMA missed some. */
static bool may_have_missed_packets(const struct model *model, const struct roce_nic *own)
{
    bool has = own->counts[ROCE_NIC_GAPS] != 0 || own->counts[ROCE_NIC_IMPLIED_NAKS] > 0;

    FOR_EACH_NIC(view, model)
        has |= view->nic->counts[ROCE_NIC_TIMEOUTS] > 0 ||
               view->nic->counts[ROCE_NIC_RESEND_ROUNDS] > 0;
    return has;
}

static void check_link(struct model *model, const struct roce_nic_view *view,
                       enum roce_nic_event event)
{
    const uint64_t count = roce_nic_count(view->nic, event);
    const struct host *host = host_in_capture(model, view);

    if (!count || cause_at(model, view, 1U << ROCE_CAUSE_LOSSY_LINK))
        return;

    /* Dumps that span more than the capture speak for it if the errors explain most of their gaps.
     */
    const int64_t gaps = view->nic->counts[ROCE_NIC_GAPS];
    const bool applies = host && (is_in_sight(view) || (gaps > 0 && 2 * count >= (uint64_t)gaps));
    struct draft *unplaced = applies ? unplaced_losses(model, host, count) : NULL;

    if (unplaced) {
        place_at_host(model, unplaced, view);
        return;
    }
    const bool matters = is_frequent(view->nic, count) && may_have_missed_packets(model, view->nic);
    struct draft draft =
        draft_counted(model, ROCE_CAUSE_LOSSY_LINK,
                      matters ? ROCE_SEVERITY_WARNING : ROCE_SEVERITY_INFO, view, event);

    name_nic(model, &draft);
    draft.cause.evidence.inbound = true;
    roce_findings_merge(&draft.cause.explains, signs_of_loss());
    add_cause(model, &draft);
}

static void check_flaps(struct model *model, const struct roce_nic_view *view)
{
    if (!roce_nic_count(view->nic, ROCE_NIC_LINK_DOWNS) || view->nic->was_reset ||
        cause_at(model, view, 1U << ROCE_CAUSE_DEAD_LINK | 1U << ROCE_CAUSE_DEAD_HOST))
        return;
    struct draft draft = draft_counted(model, ROCE_CAUSE_DEAD_LINK, ROCE_SEVERITY_WARNING, view,
                                       ROCE_NIC_LINK_DOWNS);

    name_nic(model, &draft);
    explain(&draft, "timeout");
    add_cause(model, &draft);
}

void find_counted_links(struct model *model)
{
    FOR_EACH_NIC(view, model) {
        const bool is_of_buffer = roce_nic_count(view->nic, ROCE_NIC_DISCARDS) >
                                  roce_nic_count(view->nic, ROCE_NIC_FCS_ERRORS);

        check_link(model, view, is_of_buffer ? ROCE_NIC_DISCARDS : ROCE_NIC_FCS_ERRORS);
        check_flaps(model, view);
    }
}

/* For each cause that the packets show at a host, the counter there that bears it out. */
void cite_counters(struct model *model)
{
    static const struct {
        enum roce_cause_kind kind;
        enum roce_nic_event event;
    } witnesses[] = {
        {ROCE_CAUSE_PFC_STORM, ROCE_NIC_PAUSING_NS},
        {ROCE_CAUSE_SLOW_RECEIVER, ROCE_NIC_PAUSING_NS},
        {ROCE_CAUSE_CNP_IGNORED, ROCE_NIC_CNPS_IGNORED},
        {ROCE_CAUSE_LOSSY_LINK, ROCE_NIC_FCS_ERRORS},
        {ROCE_CAUSE_LOSSY_LINK, ROCE_NIC_DISCARDS},
        {ROCE_CAUSE_DEAD_LINK, ROCE_NIC_LINK_DOWNS},
        {ROCE_CAUSE_DEAD_HOST, ROCE_NIC_LINK_DOWNS},
        {ROCE_CAUSE_INCAST, ROCE_NIC_MARKS},
        {ROCE_CAUSE_QOS_MISMATCH, ROCE_NIC_NAKS_RECEIVED},
    };

    FOR_EACH(struct draft, it, model->causes) {
        struct roce_cause *cause = &it->cause;
        const uint32_t host = cause->has_host ? find_host(model, &cause->host) : NONE;
        const struct roce_nic_view *view = host == NONE ? NULL : host_at(model, host)->view.nic;

        for (size_t i = 0; view && !cause->counted.nic && i < ROCE_COUNT(witnesses); i++) {
            if (witnesses[i].kind == cause->kind && view->coverage != ROCE_COVERAGE_APART &&
                roce_nic_count(view->nic, witnesses[i].event))
                cause->counted =
                    (struct roce_cause_counts){view, witnesses[i].event, .is_culprit = true};
        }
    }
}
