/* The engine's life, and the calls that take it at rest. */
#include "core/occurrence.h"
#include "rules/rules.h"
#include "state.h"

/* The numbering needs these, whoever else does. */
#define ALWAYS_WANTED                                                                              \
    (ROCE_EVENT_BIT(ROCE_EVENT_OPENED) | ROCE_EVENT_BIT(ROCE_EVENT_PAIRED) |                       \
     ROCE_EVENT_BIT(ROCE_EVENT_WITHDRAWN))

void roce_engine_default_options(struct roce_engine_options *options)
{
    *options = (struct roce_engine_options){
        .max_connections = DEFAULT_MAX_CONNECTIONS,
        .min_timeout_ns = DEFAULT_MIN_TIMEOUT_NS,
        .pause_reaction_ns = DEFAULT_PAUSE_REACTION_NS,
        .storm_ns = DEFAULT_STORM_NS,
    };
    memset(options->dscp_priority, ROCE_UNKNOWN, sizeof options->dscp_priority);
}

static void on_pause(void *context, const struct roce_pause_event *pause)
{
    struct step step = step_now(context);

    step_publish(&step, NULL, (struct roce_event){.kind = ROCE_EVENT_PAUSE, .pause = *pause});
}

static void on_stretch_end(void *context, const struct pause_timer *timer)
{
    struct step step = step_now(context);

    rules_on_stretch(&step, timer);
}

static void attach(struct point *point, struct shard *shard)
{
    shard->current = &point->rest;
    shard->timeline = &point->links.timeline;
    shard->options = &point->options;
    shard->wanted = ALWAYS_WANTED;
    shard->outlet = (struct outlet){point_deliver, point};
}

static bool add_shard(struct point *point, unsigned number)
{
    /* No two shards share a cache line, since different threads write to them. */
    size_t size = (sizeof(struct flows) / ROCE_CACHE_LINE + 1) * ROCE_CACHE_LINE;
    struct flows *flows = aligned_alloc(ROCE_CACHE_LINE, size);

    if (!flows)
        return false;
    point->shards[number] = memset(flows, 0, size);
    attach(point, &flows->shard);
    flows->make_room = point_make_room;
    flows->context = point;
    return flows_init(flows, number);
}

struct roce_engine *roce_engine_create(const struct roce_engine_options *options)
{
    struct roce_engine *engine = calloc(1, sizeof *engine);

    if (!engine)
        return NULL;
    struct point *point = &engine->point;
    point->options = *options;
    if (options->strict) {
        /* These would put the blame on the capture. */
        point->options.sample_rate = 1;
        roce_findings_add(&point->options.ignored, ROCE_FINDING_CAPTURE_GAP);
        roce_findings_add(&point->options.ignored, ROCE_FINDING_ICRC_REWRITTEN);
    }
    point->options.max_connections = ROCE_MAX(options->max_connections, 1);
    point->capture.first_ns = point->capture.last_ns = ROCE_UNKNOWN;
    attach(point, &point->link_shard);

    bool ready = links_init(&point->links, &point->options,
                            (struct link_listener){&point->link_shard, on_pause, on_stretch_end});
    for (unsigned shard = 0; ready && shard < ROCE_SHARDS; shard++)
        ready = add_shard(point, shard);
    if (ready && (engine->single = batch_new(engine, 1)))
        return engine;
    roce_engine_destroy(engine);
    return NULL;
}

void roce_engine_destroy(struct roce_engine *engine)
{
    if (!engine)
        return;
    struct point *point = &engine->point;
    roce_engine_batch_free(engine->single);
    for (unsigned shard = 0; shard < ROCE_SHARDS && point->shards[shard]; shard++) {
        flows_destroy(point->shards[shard]);
        free(point->shards[shard]);
    }
    links_destroy(&point->links);
    numbering_destroy(&point->numbering);
    finding_table_destroy(&point->findings);
    digests_destroy(&point->digests);
    free(engine);
}

bool roce_engine_subscribe(struct roce_engine *engine, const struct roce_subscriber *subscriber)
{
    struct point *point = &engine->point;

    if (point->subscriber_count == MAX_SUBSCRIBERS)
        return false;
    point->subscribers[point->subscriber_count++] = *subscriber;
    engine->wanted |= subscriber->kinds;
    point->link_shard.wanted |= subscriber->kinds;
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        point->shards[shard]->shard.wanted |= subscriber->kinds;
    return true;
}

void roce_engine_feed(struct roce_engine *engine, const struct roce_packet *packet,
                      struct roce_verdict *verdict)
{
    struct roce_engine_batch *batch = engine->single;

    engine->point.options.remember_originals |= verdict != NULL;
    batch->count = 1;
    prepare_packet(&batch->sorted, packet);
    batch->source.frames = &packet->frame;
    batch->source.decoded = batch->sorted.decoded.items;
    batch_clear_verdicts(batch);
    batch_feed_in_order(batch);
    if (verdict)
        *verdict = batch->source.verdicts[0];
}

void roce_engine_set_link(struct roce_engine *engine, uint16_t interface, uint16_t link)
{
    if (interface < ROCE_MAX_INTERFACES && link < ROCE_MAX_INTERFACES)
        links_join_interface(&engine->point.links, interface, link);
}

void roce_engine_set_link_speed(struct roce_engine *engine, uint16_t interface, uint64_t speed)
{
    if (interface < ROCE_MAX_INTERFACES)
        engine->point.links.speeds[interface] = speed;
}

void roce_engine_set_capture_drops(struct roce_engine *engine, uint64_t drops)
{
    engine->point.capture.dropped_packets = drops;
    engine->point.links.timeline.capture_drops |= drops != 0;
}

void roce_engine_share_stream(struct roce_engine *engine)
{
    engine->point.links.shares_stream = true;
}

void roce_engine_set_clock_faults(struct roce_engine *engine,
                                  const struct roce_clock_faults *faults)
{
    engine->point.links.clock = *faults;
    engine->point.links.timeline.tick_ns = faults->tick_ns;
}

void roce_engine_ignore(struct roce_engine *engine, enum roce_finding_kind kind)
{
    roce_findings_add(&engine->point.options.ignored, kind);
}

void roce_engine_advance(struct roce_engine *engine, int64_t now_ns)
{
    struct point *point = &engine->point;

    point->rest.time_ns = ROCE_MAX(point->rest.time_ns, now_ns);
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        flows_advance(point->shards[shard]);
    links_advance(&point->links, now_ns);
    if (point->options.idle_timeout_ns > 0)
        point_evict_idle(point, now_ns - point->options.idle_timeout_ns);
    engine_recount(engine);
}

static void check_for_rdma(struct point *point)
{
    uint64_t packets = point->capture.rdma_packets;
    struct step step = step_now(&point->link_shard);
    struct roce_occurrence occurrence;

    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        packets += point->shards[shard]->capture.rdma_packets;
    occurrence_init(&occurrence, ROCE_FINDING_NO_RDMA, NULL, ROCE_MAX(point->capture.first_ns, 0));
    if (!packets)
        step_raise_summary(&step, NULL, &occurrence);
}

void roce_engine_finish(struct roce_engine *engine)
{
    struct point *point = &engine->point;
    uint32_t sample_rate = probe_conclude(&point->links.probe);

    if (sample_rate) {
        links_change(&point->links,
                     &(struct timeline_change){.kind = CHANGE_SAMPLED, .sample_rate = sample_rate});
        atomic_store(&point->sampled_from, 1);
    }
    point->rest.time_ns = ROCE_MAX(point->rest.time_ns, point->capture.last_ns);
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        flows_finish(point->shards[shard]);
    links_advance(&point->links, INT64_MAX);
    if (point->options.strict)
        check_for_rdma(point);
    engine_recount(engine);
}

bool roce_engine_out_of_memory(const struct roce_engine *engine)
{
    const struct point *point = &engine->point;
    bool failed = point->links.out_of_memory || point->link_shard.out_of_memory ||
                  point->numbering.out_of_memory || point->findings.out_of_memory ||
                  point->digests.out_of_memory;

    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        failed |= point->shards[shard]->shard.out_of_memory;
    return failed;
}

struct roce_snapshot *roce_snapshot_take(const struct roce_engine *engine,
                                         enum roce_snapshot_mode mode)
{
    return point_snapshot(&engine->point, mode);
}

uint32_t roce_engine_connection_number(const struct roce_engine *engine, roce_flow flow)
{
    return numbering_of_flow(&engine->point.numbering, flow);
}

bool roce_engine_connection(const struct roce_engine *engine, roce_flow flow,
                            struct roce_connection *connection)
{
    const struct half *half = point_half(&engine->point, flow);

    if (!half || !half->numbered)
        return false;
    struct review marks = review_of(half, (struct outlet){0});
    point_view_connection(&engine->point, half->leads ? half : half->peer, connection);
    connection->number = roce_engine_connection_number(engine, flow);
    connection->findings = marks.findings;
    connection->severity = marks.severity;
    return true;
}

bool roce_engine_histogram(const struct roce_engine *engine, roce_flow flow,
                           enum roce_latency_kind kind, struct roce_histogram *histogram)
{
    const struct half *half = point_half(&engine->point, flow);

    if (half)
        samples_histogram(half->work ? &half->work->latency[kind] : &(struct samples){0},
                          histogram);
    return half != NULL;
}
