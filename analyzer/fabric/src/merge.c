/* One snapshot for several points. Each direction of a connection is taken from its owner. */
#include "base/end.h"
#include "model.h"

#include "engine/rules.h"

/* These show best far from the sender, so the last point may speak for them too. */
static const enum roce_finding_kind seen_downstream[] = {
    ROCE_FINDING_CONGESTION,  ROCE_FINDING_ECN_WITHOUT_CNP, ROCE_FINDING_REORDERING,
    ROCE_FINDING_QOS_PEERS,   ROCE_FINDING_QOS_DCBX,        ROCE_FINDING_DROPPED_FOR_ICRC,
    ROCE_FINDING_BAD_MPA_CRC, ROCE_FINDING_CM_RETRY,
};

static bool is_seen_downstream(enum roce_finding_kind kind)
{
    for (size_t i = 0; i < ROCE_COUNT(seen_downstream); i++) {
        if (seen_downstream[i] == kind)
            return true;
    }
    return false;
}

static bool speaks_too(const struct flow *flow, const struct visit *visit,
                       enum roce_finding_kind kind)
{
    if (roce_rule_of(kind) && roce_is_only_strict(kind))
        return roce_rule_of(kind)->needs < ROCE_PREMISE_ORDER ||
               (!visit->partial && visit->is_paired);
    if (roce_findings_have(roce_finding_lookup("switch-drop"), kind))
        return true;
    if (visit->is_sampled)
        return false;
    if (visit->is_unreliable)
        return visit == &flow->visits[flow->visit_count - 1] &&
               (kind == ROCE_FINDING_SEQUENCE_GAP || is_seen_downstream(kind));
    return visit == &flow->visits[flow->path_length - 1] && visit->is_paired &&
           is_seen_downstream(kind);
}

static struct roce_connection connection_at(const struct model *model, const struct visit *visit)
{
    struct roce_connection connection;

    roce_snapshot_connection(model->sites[visit->point].snapshot, visit->connection, &connection);
    connection.first_ns = common_time(model, visit->point, connection.first_ns);
    connection.last_ns = common_time(model, visit->point, connection.last_ns);
    return connection;
}

/* Marks and damage come about on the way, after the owner has seen the packets. */
static void add_downstream(const struct model *model, const struct flow *flow, struct roce_end *end)
{
    for (const struct visit *it = flow->visits; it < flow->visits + flow->visit_count; it++) {
        if (it->is_sampled && !flow->owner->is_sampled)
            continue;
        end->counters.ecn_ce = ROCE_MAX(end->counters.ecn_ce, it->marks);
        end->counters.icrc_bad = ROCE_MAX(end->counters.icrc_bad, it->damaged);
        if (!it->partial)
            end->counters.out_of_order_packets =
                ROCE_MAX(end->counters.out_of_order_packets, it->late);
    }
    model->sites[flow->owner->point].owned_packets += end->counters.packets;
}

/* Findings that mark a connection and are raised for a whole link or pair, such as a pause. */
static roce_finding_set marks_of(const struct model *model, const struct visit *visit,
                                 const struct roce_connection *connection)
{
    return roce_findings_common(connection->findings,
                                model->sites[visit->point].without_connection);
}

static struct roce_connection merged(const struct model *model, const struct flow *flow)
{
    struct roce_connection connection = connection_at(model, flow->owner);
    struct roce_end ends[2] = {connection.ends[flow->owner->end],
                               connection.ends[!flow->owner->end]};
    roce_flow flows[2] = {connection.flows[flow->owner->end], connection.flows[!flow->owner->end]};

    connection.findings = marks_of(model, flow->owner, &connection);
    add_downstream(model, flow, &ends[0]);
    if (flow->peer) {
        struct roce_connection far = connection_at(model, flow->peer->owner);

        ends[1] = far.ends[flow->peer->owner->end];
        flows[1] = flows[1] ? flows[1] : far.flows[flow->peer->owner->end];
        ends[0].qpn = flow->peer->owner->qpn;
        ends[1].qpn = flow->owner->qpn;
        add_downstream(model, flow->peer, &ends[1]);
        connection.paired_by = connection.paired_by ? connection.paired_by : far.paired_by;
        connection.paired_by = connection.paired_by ? connection.paired_by : ROCE_PAIRED_PSN;
        connection.last_ns = ROCE_MAX(connection.last_ns, far.last_ns);
        connection.severity = ROCE_MAX(connection.severity, far.severity);
        roce_findings_merge(&connection.findings, marks_of(model, flow->peer->owner, &far));
    } else if (connection.paired_by) {
        ends[1].counters = (struct roce_counters){0};
        connection.paired_by = ROCE_PAIRED_NOT;
    }
    memcpy(connection.ends, ends, sizeof ends);
    memcpy(connection.flows, flows, sizeof flows);
    connection.number = flow->number;
    return connection;
}

static int by_first_packet(const void *left, const void *right)
{
    const struct flow *a = *(struct flow *const *)left;
    const struct flow *b = *(struct flow *const *)right;

    return a->first_ns != b->first_ns ? ROCE_ORDER(a->first_ns, b->first_ns) : ROCE_ORDER(a, b);
}

/* A direction that CM announced and nobody used begins with its connection. */
static bool leads(const struct flow *flow)
{
    if (!flow->peer || !flow->owner->end != !flow->peer->owner->end)
        return !flow->peer || !flow->owner->end;
    return by_first_packet(&flow, &flow->peer) < 0;
}

static void merge_connections(struct model *model)
{
    struct roce_snapshot *snapshot = model->snapshot;
    struct flow **leaders = model_allocate(model, model->flows.count, sizeof(struct flow *));
    size_t count = 0;

    FOR_EACH(struct flow, flow, model->flows)
        flow->first_ns = common_time(model, flow->owner->point, flow->owner->trail.first_ns);
    FOR_EACH(struct flow, flow, model->flows) {
        if (leaders && leads(flow))
            leaders[count++] = flow;
    }
    uint32_t(*end_points)[2] = model_allocate(model, count, sizeof *end_points);
    model->fabric->end_points = (const uint32_t(*)[2])end_points;
    snapshot->copies = model_allocate(model, count, sizeof *snapshot->copies);
    snapshot->connection_count = model->out_of_memory ? 0 : count;
    if (snapshot->connection_count)
        qsort(leaders, count, sizeof(struct flow *), by_first_packet);
    for (size_t i = 0; i < snapshot->connection_count; i++) {
        struct flow *flow = leaders[i];
        struct flow *other = flow->peer ? flow->peer : flow;

        flow->number = other->number = (uint32_t)i + 1;
        snapshot->copies[i] = merged(model, flow);
        end_points[i][0] = flow->owner->point;
        end_points[i][1] = other->owner->point;
        count_for_hosts(model, &snapshot->copies[i], (uint32_t[]){flow->source, flow->destination});
    }
    free(leaders);
}

const struct visit *visit_of_digest(const struct model *model, uint32_t point,
                                    const struct roce_digest *digest, size_t *cursor)
{
    const struct site *site = &model->sites[point];

    while (*cursor < site->snapshot->connection_count &&
           (!site->visits[2 * *cursor] ||
            site->visits[2 * *cursor]->number < digest->worst.connection))
        ++*cursor;
    if (*cursor == site->snapshot->connection_count)
        return NULL;
    struct visit *const *ends = &site->visits[2 * *cursor];
    if (ends[0]->number != digest->worst.connection)
        return NULL;
    return ends[ends[1] && !roce_address_equal(&digest->worst.source,
                                               &host_at(model, ends[0]->source)->view.address)];
}

/* A digest that may go into the merged snapshot, of which only the largest of its like does. */
struct offer {
    uint32_t flow; /* NONE for one that is of a pair of hosts */
    struct roce_digest digest;
};

static int by_like(const void *left, const void *right)
{
    const struct offer *a = left;
    const struct offer *b = right;
    const struct roce_occurrence *x = &a->digest.worst;
    const struct roce_occurrence *y = &b->digest.worst;

    if (x->connection != y->connection)
        return ROCE_ORDER(x->connection, y->connection);
    if (x->kind != y->kind)
        return ROCE_ORDER(x->kind, y->kind);
    if (a->flow != b->flow)
        return ROCE_ORDER(a->flow, b->flow);
    if (!x->has_hosts || !y->has_hosts)
        return x->has_hosts != y->has_hosts ? x->has_hosts - y->has_hosts
                                            : ROCE_ORDER(x->point, y->point);
    return memcmp(&x->source, &y->source, sizeof x->source)
               ? memcmp(&x->source, &y->source, sizeof x->source)
               : memcmp(&x->destination, &y->destination, sizeof x->destination);
}

static int largest_first(const void *left, const void *right)
{
    const struct roce_digest *a = &((const struct offer *)left)->digest;
    const struct roce_digest *b = &((const struct offer *)right)->digest;

    if (by_like(left, right))
        return by_like(left, right);
    return a->count != b->count ? ROCE_ORDER(b->count, a->count)
                                : ROCE_ORDER(a->worst.point, b->worst.point);
}

/* What a point lacks of a connection, or of RDMA altogether, another may have. */
static bool is_made_good(const struct model *model, const struct visit *visit,
                         enum roce_finding_kind kind)
{
    if (kind == ROCE_FINDING_ONE_DIRECTION)
        return !visit || flow_of(model, visit)->peer;
    for (uint32_t point = 0; kind == ROCE_FINDING_NO_RDMA && point < model->site_count; point++) {
        if (model->sites[point].snapshot->capture.rdma_packets)
            return true;
    }
    return (kind == ROCE_FINDING_UNANSWERED || kind == ROCE_FINDING_STRAY_RESPONSE) && visit &&
           !visit->is_paired && flow_of(model, visit)->peer;
}

static void offer_digests(struct model *model, uint32_t point, struct roce_array *offers)
{
    const struct roce_snapshot *snapshot = model->sites[point].snapshot;
    size_t cursor = 0;

    for (const struct roce_digest *it = snapshot->digests;
         it < ROCE_END(snapshot->digests, snapshot->digest_count); it++) {
        const struct visit *visit =
            it->worst.connection ? visit_of_digest(model, point, it, &cursor) : NULL;
        const struct flow *flow = visit ? flow_of(model, visit) : NULL;
        struct offer offer = {visit ? visit->flow : NONE, *it};

        if (visit && (roce_is_storage_latency(it->worst.kind)
                          ? !weigh_slow_commands(model, visit, &offer.digest)
                          : visit != flow->owner && !speaks_too(flow, visit, it->worst.kind)))
            continue;
        if (is_made_good(model, visit, it->worst.kind))
            continue;
        offer.digest.worst.point = point;
        offer.digest.worst.connection = flow ? flow->number : 0;
        offer.digest.worst.time_ns = common_time(model, point, it->worst.time_ns);
        offer.digest.first_ns = common_time(model, point, it->first_ns);
        offer.digest.last_ns = common_time(model, point, it->last_ns);
        model_add(model, offers, &offer, sizeof offer);
    }
}

static void merge_digests(struct model *model)
{
    struct roce_snapshot *snapshot = model->snapshot;
    struct roce_array offers = {0};

    for (uint32_t point = 0; point < model->site_count; point++)
        offer_digests(model, point, &offers);
    roce_array_sort(&offers, sizeof(struct offer), largest_first);
    snapshot->digests = model_allocate(model, offers.count, sizeof *snapshot->digests);
    FOR_EACH(const struct offer, offer, offers) {
        const struct roce_occurrence *worst = &offer->digest.worst;

        if (!snapshot->digests || (offer != offers.items && !by_like(offer - 1, offer)))
            continue;
        snapshot->digests[snapshot->digest_count++] = offer->digest;
        if (worst->connection) {
            struct roce_connection *connection = &snapshot->copies[worst->connection - 1];

            roce_findings_add(&connection->findings, worst->kind);
            connection->severity = ROCE_MAX(connection->severity, worst->severity);
        }
    }
    free(offers.items);
}

static int by_queue(const void *left, const void *right)
{
    return ROCE_ORDER(((const struct roce_storage_queue *)left)->index,
                      ((const struct roce_storage_queue *)right)->index);
}

/* A queue's times are those that its host saw. */
static void add_queues(struct model *model, const struct site *site)
{
    struct roce_snapshot *snapshot = model->snapshot;

    for (size_t i = 0; i < site->snapshot->queue_count; i++) {
        struct roce_storage_queue queue = site->snapshot->queues[i];
        const struct visit *visit = site->visits[2 * queue.index + queue.host_end];
        const struct flow *flow = visit ? flow_of(model, visit) : NULL;

        if (!flow || flow->owner != visit)
            continue;
        queue.point = visit->point;
        settle_queue(model, flow, &queue);
        queue.connection = flow->number;
        queue.index = flow->number - 1;
        queue.host_end = !leads(flow);
        snapshot->queues[snapshot->queue_count++] = queue;
    }
}

static void merge_rows(struct model *model)
{
    struct roce_snapshot *snapshot = model->snapshot;
    struct roce_snapshot all = {0};

    for (const struct site *site = model->sites; site < model->sites + model->site_count; site++) {
        all.pause_count += site->snapshot->pause_count;
        all.dcbx_count += site->snapshot->dcbx_count;
        all.queue_count += site->snapshot->queue_count;
    }
    snapshot->pauses = model_allocate(model, all.pause_count, sizeof *snapshot->pauses);
    snapshot->dcbx = model_allocate(model, all.dcbx_count, sizeof *snapshot->dcbx);
    snapshot->queues = model_allocate(model, all.queue_count, sizeof *snapshot->queues);
    for (uint32_t point = 0; point < model->site_count && !model->out_of_memory; point++) {
        const struct roce_snapshot *part = model->sites[point].snapshot;

        for (size_t i = 0; i < part->pause_count; i++) {
            snapshot->pauses[snapshot->pause_count] = part->pauses[i];
            snapshot->pauses[snapshot->pause_count++].point = point;
        }
        for (size_t i = 0; i < part->dcbx_count; i++)
            snapshot->dcbx[snapshot->dcbx_count++] = part->dcbx[i];
        add_queues(model, &model->sites[point]);
    }
    if (snapshot->queues)
        qsort(snapshot->queues, snapshot->queue_count, sizeof *snapshot->queues, by_queue);
}

void merge_points(struct model *model)
{
    model->snapshot = model->merged = model_allocate(model, 1, sizeof *model->snapshot);
    for (struct site *site = model->sites; site < model->sites + model->site_count; site++) {
        const struct roce_snapshot *part = site->snapshot;

        for (size_t i = 0; i < part->digest_count && !part->digests[i].worst.connection; i++)
            roce_findings_add(&site->without_connection, part->digests[i].worst.kind);
    }
    if (!model->out_of_memory)
        merge_connections(model);
    if (!model->out_of_memory)
        merge_digests(model);
    if (!model->out_of_memory)
        merge_rows(model);
    if (model->out_of_memory)
        return;
    merge_totals(model);
    model->out_of_memory = !roce_snapshot_gather_findings(model->snapshot);
}
