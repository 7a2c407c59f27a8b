#include "extract/plan.h"

#include "base/macros.h"
#include "exchanges.h"
#include "links.h"
#include "moments.h"

/* Subjects beside flows and pairs of ends. */
#define ANY_PACKET  UINT64_MAX
#define PAUSE_FRAME (UINT64_MAX - 1)

/* In place of a port, to name a host as a whole. */
#define ANY_PORT 0x10000

/* The longest pause there is, at 1 Gb/s: one asked for so long before a moment may reach it. */
#define LONGEST_PAUSE_NS 33554000

/* What the plan needs of an occurrence. */
struct episode {
    enum roce_finding_kind kind;
    roce_flow flow;
    uint64_t hosts; /* their subject, or ANY_PACKET */
    int64_t first_ns;
    int64_t last_ns;
    uint64_t frames[ROCE_OCCURRENCE_FRAMES];
};

struct evidence {
    uint64_t frame;
    enum roce_finding_kind kind;
};

struct roce_plan {
    struct roce_extract_request request;
    struct roce_plan_summary summary;
    uint64_t events[ROCE_FINDING_KIND_COUNT];
    struct roce_array episodes;
    struct roce_array mentions;
    struct roce_array moments;
    struct roce_array flows;    /* moments without limits, for all that were chosen at any time */
    struct roce_array setups;   /* the same, with frame numbers as subjects */
    struct roce_array evidence; /* by frame */
    struct flow_links links;    /* for whole connections */
};

struct roce_plan *roce_plan_new(const struct roce_extract_request *request)
{
    struct roce_plan *plan = calloc(1, sizeof *plan);
    if (plan)
        plan->request = *request;
    return plan;
}

void roce_plan_free(struct roce_plan *plan)
{
    if (!plan)
        return;
    free(plan->episodes.items);
    free(plan->mentions.items);
    free(plan->moments.items);
    free(plan->flows.items);
    free(plan->setups.items);
    free(plan->evidence.items);
    free(plan->links.sightings.items);
    free(plan);
}

static uint64_t pair_subject(const struct roce_address *a, uint32_t a_port,
                             const struct roce_address *b, uint32_t b_port)
{
    return roce_end_subject(a, a_port) + roce_end_subject(b, b_port);
}

static struct moment always(uint64_t subject)
{
    return (struct moment){subject, 0, ROCE_TIME_MAX};
}

static int64_t later_by(int64_t time_ns, int64_t ns)
{
    return time_ns + ROCE_MIN(ns, ROCE_TIME_MAX - time_ns);
}

static void add_pauses(struct roce_plan *plan, int64_t first_ns, int64_t last_ns)
{
    roce_moments_add(&plan->moments,
                     (struct moment){PAUSE_FRAME, first_ns - LONGEST_PAUSE_NS, last_ns});
}

static void add_connection(struct roce_plan *plan, const struct roce_connection *connection,
                           struct moment moment)
{
    const struct roce_end *ends = connection->ends;

    for (size_t i = 0; i < ROCE_COUNT(connection->flows) && connection->flows[i]; i++) {
        moment.subject = connection->flows[i];
        roce_moments_add(&plan->moments, moment);
        roce_moments_add(&plan->flows, always(moment.subject));
    }
    /* The TCP handshake passes before anything shows that the stream is iWARP. */
    if (connection->transport == ROCE_TRANSPORT_IWARP) {
        moment.subject = pair_subject(&ends[0].address, (uint32_t)ends[0].source_port,
                                      &ends[1].address, (uint32_t)ends[1].source_port);
        roce_moments_add(&plan->moments, moment);
    }
    /* A packet with a vendor's opcode has no flow, but uses a PSN of the connection's. */
    moment.first_ns = ROCE_MAX(moment.first_ns, connection->first_ns);
    moment.last_ns = ROCE_MIN(moment.last_ns, connection->last_ns);
    for (size_t i = 0; i < ROCE_COUNT(connection->ends) && moment.first_ns <= moment.last_ns; i++) {
        moment.subject = roce_end_subject(&ends[i].address, (uint64_t)ends[i].qpn);
        roce_moments_add(&plan->moments, moment);
    }
}

static void consider_connection(struct roce_plan *plan, const struct roce_connection *connection)
{
    if (!roce_selection_matches(plan->request.selection, connection))
        return;
    plan->summary.connections++;
    if (roce_findings_any(plan->request.findings))
        return;
    add_connection(plan, connection, always(0));
    /* To the end: a pause that still runs then, or its XON, is part of the connection's time. */
    add_pauses(plan, connection->first_ns, later_by(connection->last_ns, LONGEST_PAUSE_NS));
}

static void on_eviction(struct roce_plan *plan, const struct roce_connection *connection)
{
    /* The report shows no numbers of evicted connections, so a number never means one. */
    if (plan->request.selection->number_count == 0)
        consider_connection(plan, connection);
}

static void note_episode(struct roce_plan *plan, const struct roce_occurrence *occurrence)
{
    if (!roce_findings_have(plan->request.findings, occurrence->kind))
        return;

    int64_t margin_ns = ROCE_MIN(plan->request.margin_ns, ROCE_TIME_MAX);
    int64_t end_ns = later_by(occurrence->time_ns, ROCE_MAX(occurrence->cost.time_ns, 0));
    struct episode episode = {
        .kind = occurrence->kind,
        .flow = occurrence->flow,
        .hosts = occurrence->has_hosts ? pair_subject(&occurrence->source, ANY_PORT,
                                                      &occurrence->destination, ANY_PORT)
                                       : ANY_PACKET,
        .first_ns = occurrence->time_ns - margin_ns,
        .last_ns = later_by(end_ns, margin_ns),
    };
    memcpy(episode.frames, occurrence->frames, sizeof episode.frames);
    roce_array_add(&plan->episodes, &episode, sizeof episode);
}

static void on_event(void *context, const struct roce_event *event)
{
    struct roce_plan *plan = context;

    if (event->kind == ROCE_EVENT_EVICTED) {
        on_eviction(plan, event->evicted);
    } else {
        plan->events[event->occurrence->kind]++;
        note_episode(plan, event->occurrence);
    }
}

struct roce_subscriber roce_plan_subscriber(struct roce_plan *plan)
{
    const uint32_t kinds =
        ROCE_EVENT_BIT(ROCE_EVENT_EVICTED) | ROCE_EVENT_BIT(ROCE_EVENT_OCCURRENCE);

    return (struct roce_subscriber){kinds, on_event, plan};
}

void roce_plan_observe(struct roce_plan *plan, const struct roce_packet *packet,
                       const struct roce_verdict *verdict, uint16_t link)
{
    roce_exchanges_observe(&plan->mentions, packet, verdict);
    if (!roce_findings_any(plan->request.findings))
        roce_links_observe(&plan->links, verdict->flow, link);
}

/* Findings that judge the capture as a whole are no events, and show only here. */
static void consider_finding(struct roce_plan *plan, const struct roce_finding *finding)
{
    roce_findings_add(&plan->summary.present, finding->kind);
    for (size_t i = 0; i < finding->occurrence_count; i++)
        note_episode(plan, &finding->occurrences[i]);
    if (plan->events[finding->kind] + finding->occurrence_count < finding->occurrence_total &&
        roce_findings_have(plan->request.findings, finding->kind))
        roce_findings_add(&plan->summary.abridged, finding->kind);
}

static void add_episode(struct roce_plan *plan, const struct roce_engine *engine,
                        const struct episode *episode)
{
    struct moment moment = {episode->hosts, episode->first_ns, episode->last_ns};
    struct roce_connection connection;

    if (!episode->flow || !roce_engine_connection(engine, episode->flow, &connection))
        roce_moments_add(&plan->moments, moment);
    else if (roce_selection_matches(plan->request.selection, &connection))
        add_connection(plan, &connection, moment);
    else
        return;
    add_pauses(plan, episode->first_ns, episode->last_ns);
    roce_findings_add(&plan->summary.found, episode->kind);
    for (size_t i = 0; i < ROCE_OCCURRENCE_FRAMES && episode->frames[i]; i++)
        roce_array_add(&plan->evidence, &(struct evidence){episode->frames[i], episode->kind},
                       sizeof(struct evidence));
}

static void add_setups(struct roce_plan *plan)
{
    const struct cm_mention *mentions = plan->mentions.items;

    roce_exchanges_settle(&plan->mentions);
    for (size_t i = 0; i < plan->mentions.count; i++)
        if (roce_moments_cover(&plan->flows, mentions[i].flow, 0))
            roce_moments_add(&plan->setups, always(mentions[i].frame));
    roce_moments_settle(&plan->setups);
}

static int by_frame(const void *first, const void *second)
{
    return ROCE_ORDER(((const struct evidence *)first)->frame,
                      ((const struct evidence *)second)->frame);
}

/* Of an episode without a connection, a selection still limits the packets. */
static void add_selected_flows(struct roce_plan *plan, const struct roce_connection *connection)
{
    for (size_t i = 0; i < ROCE_COUNT(connection->flows) && connection->flows[i]; i++)
        roce_moments_add(&plan->flows, always(connection->flows[i]));
}

bool roce_plan_settle(struct roce_plan *plan, const struct roce_engine *engine,
                      struct roce_plan_summary *summary)
{
    const struct roce_selection *selection = plan->request.selection;
    struct roce_snapshot *snapshot = roce_snapshot_take(engine, ROCE_SNAPSHOT_BORROW);
    if (!snapshot)
        return false;
    for (size_t i = 0; i < snapshot->connection_count; i++) {
        struct roce_connection connection;
        roce_snapshot_connection(snapshot, i, &connection);
        consider_connection(plan, &connection);
        if (roce_selection_narrows(selection) && roce_selection_matches(selection, &connection))
            add_selected_flows(plan, &connection);
    }
    for (size_t i = 0; i < snapshot->finding_count; i++)
        consider_finding(plan, &snapshot->findings[i]);
    roce_snapshot_free(snapshot);

    for (size_t i = 0; i < plan->episodes.count; i++)
        add_episode(plan, engine, (const struct episode *)plan->episodes.items + i);
    roce_moments_settle(&plan->moments);
    roce_moments_settle(&plan->flows);
    roce_links_settle(&plan->links, &plan->flows);
    add_setups(plan);
    roce_array_sort(&plan->evidence, sizeof(struct evidence), by_frame);
    *summary = plan->summary;
    return !(plan->episodes.out_of_memory || plan->mentions.out_of_memory ||
             plan->moments.out_of_memory || plan->flows.out_of_memory ||
             plan->setups.out_of_memory || plan->evidence.out_of_memory ||
             plan->links.sightings.out_of_memory);
}

const struct roce_finding_type *roce_plan_evidence(const struct roce_plan *plan, uint64_t frame)
{
    struct evidence wanted = {.frame = frame};
    const struct evidence *found =
        plan->evidence.count
            ? bsearch(&wanted, plan->evidence.items, plan->evidence.count, sizeof wanted, by_frame)
            : NULL;
    return found ? &roce_finding_types[found->kind] : NULL;
}

static bool is_of_connection(const struct roce_plan *plan, const struct roce_packet *packet,
                             const struct roce_verdict *verdict)
{
    if (roce_has_header(packet, ROCE_HEADER_MAD))
        return roce_moments_cover(&plan->setups, packet->frame.number, 0);
    if (!verdict->flow && packet->kind == ROCE_KIND_TRANSPORT)
        return roce_moments_cover(&plan->moments,
                                  roce_end_subject(&packet->destination, packet->dest_qp),
                                  packet->frame.time_ns);
    if (!verdict->flow && packet->kind != ROCE_KIND_TCP)
        return false;

    uint64_t subject = verdict->flow ? verdict->flow
                                     : pair_subject(&packet->source, packet->source_port,
                                                    &packet->destination, packet->dest_port);
    return roce_moments_cover(&plan->moments, subject, packet->frame.time_ns);
}

/* For findings about two hosts or the link: their RDMA packets, whatever the connection. */
static bool is_near_finding(const struct roce_plan *plan, const struct roce_packet *packet,
                            const struct roce_verdict *verdict)
{
    const struct roce_selection *selection = plan->request.selection;
    int64_t time_ns = packet->frame.time_ns;

    if (packet->kind != ROCE_KIND_TRANSPORT && !verdict->flow)
        return false;
    if (roce_selection_narrows(selection) && !roce_moments_cover(&plan->flows, verdict->flow, 0))
        return false;
    return roce_moments_cover(&plan->moments, ANY_PACKET, time_ns) ||
           roce_moments_cover(
               &plan->moments,
               pair_subject(&packet->source, ANY_PORT, &packet->destination, ANY_PORT), time_ns);
}

bool roce_plan_includes(const struct roce_plan *plan, const struct roce_packet *packet,
                        const struct roce_verdict *verdict, uint16_t link)
{
    if (packet->kind == ROCE_KIND_LLDP || roce_plan_evidence(plan, packet->frame.number))
        return true;
    if (packet->kind == ROCE_KIND_PAUSE)
        return !roce_link_is_foreign(&plan->links, link) &&
               roce_moments_cover(&plan->moments, PAUSE_FRAME, packet->frame.time_ns);
    return is_of_connection(plan, packet, verdict) ||
           (roce_findings_any(plan->request.findings) && is_near_finding(plan, packet, verdict));
}
