/* Ties each adapter to its host, and finds what the capture shows of the events that it counted. */
#include "nics.h"

static void tie(struct model *model, struct roce_nic_view *view, uint32_t index)
{
    if (index == NONE || host_at(model, index)->view.nic)
        return;
    view->has_host = true;
    view->host = host_at(model, index)->view.address;
    host_at(model, index)->view.nic = view;
}

/* Of a machine's addresses, only the traffic can tell which is the adapter's. */
void tie_nics_by_address(struct model *model)
{
    const size_t with_traffic = model->hosts.count;

    FOR_EACH_NIC(view, model) {
        const struct roce_nic *nic = view->nic;
        const struct roce_address *chosen = nic->addresses;
        uint32_t seen = 0;

        for (uint32_t i = 0; i < nic->address_count; i++)
            if (find_host(model, &nic->addresses[i]) < with_traffic && !seen++)
                chosen = &nic->addresses[i];
        if (nic->owns_addresses || seen == 1 || nic->address_count == 1)
            tie(model, view, host_of(model, chosen));
    }
}

/* "node3" names the points "node3", "rack1/node3", "node3.tx" and "node3:eth2". */
static bool names_point(const char *name, const char *point)
{
    const size_t length = strlen(name);

    for (const char *at = point; length && (at = strstr(at, name)); at++)
        if ((at == point || at[-1] == '/') && strchr("/.:", at[length]))
            return true;
    return false;
}

/* The one host that such points are at, or NONE. */
static uint32_t host_by_name(const struct model *model, const struct roce_nic *nic)
{
    uint32_t host = NONE;

    for (const struct site *it = model->sites; it < model->sites + model->site_count; it++) {
        const char *point = it->view->point->name;
        const char *interface = strrchr(point, ':');

        if (it->host == NONE ||
            !(names_point(nic->name, point) || names_point(nic->hostname, point)))
            continue;
        if (nic->has_siblings && !(interface && strcmp(interface + 1, nic->interface) == 0))
            continue;
        if (host != NONE && host != it->host)
            return NONE;
        host = it->host;
    }
    return host;
}

static bool may_have(const struct roce_nic *nic, const struct roce_address *address)
{
    bool has = !nic->address_count;

    for (uint32_t i = 0; i < nic->address_count; i++)
        has |= roce_address_equal(&nic->addresses[i], address);
    return has;
}

static void tie_by_name(struct model *model, struct roce_nic_view *view)
{
    const uint32_t host = view->has_host ? NONE : host_by_name(model, view->nic);

    if (host != NONE && may_have(view->nic, &host_at(model, host)->view.address))
        tie(model, view, host);
}

static struct roce_nic_view *nic_at(const struct model *model, const struct roce_address *address)
{
    const uint32_t host = find_host(model, address);
    const struct roce_nic_view *view = host == NONE ? NULL : host_at(model, host)->view.nic;

    return view ? &model->fabric->nics[view - model->fabric->nics] : NULL;
}

static void see(struct roce_nic_view *view, enum roce_nic_event event, uint64_t count)
{
    if (view->seen[event] >= 0)
        view->seen[event] += (int64_t)ROCE_MIN(count, (uint64_t)(INT64_MAX - view->seen[event]));
}

#define OWN(event, key)                                                                            \
    {                                                                                              \
        ROCE_NIC_##event, false, offsetof(struct roce_counters, key)                               \
    }
#define PEER(event, key)                                                                           \
    {                                                                                              \
        ROCE_NIC_##event, true, offsetof(struct roce_counters, key)                                \
    }

/* A connection's figures are about each end's requests, so a responder's events are its peer's. */
static const struct {
    enum roce_nic_event event;
    bool is_peers;
    size_t offset;
} counterparts[] = {
    OWN(NAKS_RECEIVED, nak_sequence),
    OWN(TIMEOUTS, timeouts),
    OWN(RESEND_ROUNDS, nak_sequence),
    OWN(RESEND_ROUNDS, timeouts),
    OWN(RNR_RECEIVED, nak_rnr),
    OWN(FATAL_NAKS, nak_fatal),
    OWN(CNPS_RECEIVED, cnp),
    OWN(PACKETS_SENT, packets),
    PEER(GAPS, nak_sequence),
    PEER(RNR_SENT, nak_rnr),
    PEER(MARKS, ecn_ce),
    PEER(CNPS_SENT, cnp),
    PEER(BAD_ICRC, icrc_bad),
    PEER(WRITES_RECEIVED, completed[ROCE_VERB_WRITE].messages),
    PEER(PACKETS_RECEIVED, packets),
};

static void see_end(struct roce_nic_view *view, const struct roce_connection *connection,
                    size_t end)
{
    for (size_t i = 0; i < ROCE_COUNT(counterparts); i++) {
        const struct roce_counters *from =
            &connection->ends[end ^ counterparts[i].is_peers].counters;
        uint64_t count;

        memcpy(&count, (const char *)from + counterparts[i].offset, sizeof count);
        if (from->unknown & ROCE_METRIC_BIT_AT(counterparts[i].offset))
            view->seen[counterparts[i].event] = ROCE_UNKNOWN;
        see(view, counterparts[i].event, count);
    }
}

static void see_failure(const struct model *model, const struct roce_digest *digest)
{
    const enum roce_finding_kind kind = digest->worst.kind;
    const bool is_of_retries = roce_findings_have(roce_finding_lookup("retry-exceeded"), kind);
    struct roce_nic_view *view =
        digest->worst.has_hosts ? nic_at(model, &digest->worst.source) : NULL;

    if (!view || digest->worst.severity < ROCE_SEVERITY_ERROR)
        return;
    if (is_of_retries || kind == ROCE_FINDING_RNR_EXHAUSTED)
        see(view, is_of_retries ? ROCE_NIC_RETRIES_EXCEEDED : ROCE_NIC_RNR_EXCEEDED,
            digest->occurrences);
}

/* A capture without a single pause frame may well hide them. */
static void see_pauses(const struct site *site, struct roce_nic_view *view)
{
    for (size_t i = 0; !site->is_mixed && i < site->snapshot->pause_count; i++) {
        const struct roce_pause_row *row = &site->snapshot->pauses[i];
        const bool is_own = site->pausers[i] == site->host;
        int64_t *time_ns = &view->seen[is_own ? ROCE_NIC_PAUSING_NS : ROCE_NIC_PAUSED_NS];

        if (i == 0)
            view->seen[ROCE_NIC_PAUSES_SENT] = view->seen[ROCE_NIC_PAUSES_RECEIVED] = 0;
        see(view, is_own ? ROCE_NIC_PAUSES_SENT : ROCE_NIC_PAUSES_RECEIVED, row->xoff + row->xon);
        *time_ns = ROCE_MAX(*time_ns, row->paused_ns);
    }
}

/* Without dates, the adapter's count of its work says whether the capture has all of it. */
static enum roce_coverage coverage_by_work(const struct roce_nic_view *view)
{
    for (size_t event = ROCE_NIC_FIRST_WORK; event < ROCE_NIC_EVENT_COUNT; event++) {
        const double counted = (double)view->nic->counts[event];
        const double seen = (double)view->seen[event];

        if (counted > 0 && seen > 0)
            return !reaches(seen, counted, COVERING_PERCENT)   ? ROCE_COVERAGE_DUMPS_LONGER
                   : !reaches(counted, seen, COVERING_PERCENT) ? ROCE_COVERAGE_CAPTURE_LONGER
                                                               : ROCE_COVERAGE_SAME;
    }
    return ROCE_COVERAGE_UNDATED;
}

static const struct roce_snapshot *snapshot_of(const struct model *model, const struct host *host)
{
    return host->view.point == ROCE_NO_POINT ? model->snapshot
                                             : model->sites[host->view.point].snapshot;
}

static enum roce_coverage coverage_of(const struct model *model, const struct host *host)
{
    const struct roce_nic *nic = host->view.nic->nic;
    const struct site *site =
        &model->sites[host->view.point == ROCE_NO_POINT ? 0 : host->view.point];
    const struct roce_capture_counts *capture = &snapshot_of(model, host)->capture;
    const int64_t last_ns = ROCE_MAX(capture->last_ns, site->view->point->stopped_ns);
    const enum roce_coverage by_work = coverage_by_work(host->view.nic);

    if (nic->first_ns && (nic->first_ns - CLOCKS_AGREE_NS > last_ns ||
                          nic->first_ns + nic->interval_ns + CLOCKS_AGREE_NS < capture->first_ns))
        return ROCE_COVERAGE_APART;
    if (roce_is_sampled(snapshot_of(model, host)))
        return ROCE_COVERAGE_SAMPLED;
    if (!nic->interval_ns || by_work == ROCE_COVERAGE_SAME)
        return by_work;
    if (!reaches((double)(last_ns - capture->first_ns), (double)nic->interval_ns,
                 SAME_SPAN_PERCENT))
        return ROCE_COVERAGE_DUMPS_LONGER;
    return reaches((double)nic->interval_ns, (double)(capture->last_ns - capture->first_ns),
                   SAME_SPAN_PERCENT)
               ? ROCE_COVERAGE_SAME
               : ROCE_COVERAGE_CAPTURE_LONGER;
}

static void open_view(const struct model *model, const struct host *host,
                      struct roce_nic_view *view)
{
    for (size_t event = 0; event < ROCE_NIC_EVENT_COUNT; event++)
        view->seen[event] = ROCE_UNKNOWN;
    if (!host || !host->view.connections || roce_is_sampled(snapshot_of(model, host)))
        return;
    view->is_tapped = host->view.point != ROCE_NO_POINT;
    view->seen[ROCE_NIC_RETRIES_EXCEEDED] = view->seen[ROCE_NIC_RNR_EXCEEDED] = 0;
    for (size_t i = 0; i < ROCE_COUNT(counterparts); i++)
        view->seen[counterparts[i].event] = 0;
}

void set_nics_beside_capture(struct model *model)
{
    const struct roce_snapshot *snapshot = model->snapshot;

    if (!model->fabric->nic_count)
        return;
    FOR_EACH_NIC(view, model) {
        tie_by_name(model, view);
        open_view(model, host_of_nic(model, view), view);
    }
    for (size_t i = 0; i < snapshot->connection_count; i++) {
        struct roce_connection connection;

        roce_snapshot_connection(snapshot, i, &connection);
        for (size_t end = 0; end < 2; end++) {
            struct roce_nic_view *view = nic_at(model, &connection.ends[end].address);

            if (view)
                see_end(view, &connection, end);
        }
    }
    for (size_t i = 0; i < snapshot->digest_count; i++)
        see_failure(model, &snapshot->digests[i]);
    FOR_EACH_NIC(view, model) {
        const struct host *host = host_of_nic(model, view);

        if (view->is_tapped)
            see_pauses(&model->sites[host->view.point], view);
        if (host && host->view.connections && view->nic->dumps > 1)
            view->coverage = coverage_of(model, host);
    }
}
