/* The first reading of each capture: its span, its connections, and frames to set the clocks by. */
#include "anchors.h"
#include "engine/snapshot.h"
#include "reading.h"

/* With fewer, the second capture may be a short piece from between the first one's samples. */
#define ENOUGH_ANCHORS 256

struct first_reading {
    struct comparer *comparer;
    enum roce_side tap;
    struct sample *own; /* either may be NULL */
    struct sample *other;
};

static void on_packet(void *context, const struct roce_packet *packet,
                      const struct roce_verdict *verdict)
{
    const struct first_reading *reading = context;
    struct anchor anchor;

    (void)verdict;
    if (!roce_anchor_of(packet, &anchor))
        return;
    if (reading->own)
        roce_sample_offer(reading->own, &anchor);
    if (reading->other)
        roce_sample_search(reading->other, &anchor);
}

static bool on_batch(void *context, const struct roce_batch *batch)
{
    const struct first_reading *reading = context;
    const struct roce_compare_io *io = reading->comparer->io;

    io->progress(io->context, reading->tap, batch);
    return reading->comparer->status == ROCE_COMPARE_DONE;
}

/* `engine` may be NULL. */
static void read_capture(struct first_reading *reading, struct roce_engine *engine)
{
    struct comparer *comparer = reading->comparer;
    struct roce_pipeline_options options = {.engine = engine,
                                            .decode = comparer->options.decode,
                                            .hooks = {reading, on_packet, on_batch}};

    options.decode.skip_crc = true;

    struct roce_pipeline *pipeline = roce_compare_open(comparer, reading->tap, options);

    if (!pipeline)
        return;
    roce_pipeline_run(pipeline);
    comparer->result.taps[reading->tap].drops_packets |= roce_pipeline_drops(pipeline) > 0;
    roce_pipeline_free(pipeline);
}

static uint32_t stream_between(struct comparer *comparer, const struct roce_end *from,
                               const struct roce_end *to, enum stream_kind kind)
{
    struct stream_name name = {from->address, to->address, kind, (uint32_t)to->qpn, 0};
    if (kind == STREAM_TCP) {
        name.target = (uint32_t)to->source_port;
        name.source_port = (uint32_t)from->source_port;
    }
    return roce_compare_stream(comparer, &name);
}

static void link_answers(struct comparer *comparer, const struct roce_end *asking,
                         const struct roce_end *answering, bool is_tcp)
{
    uint32_t requests =
        stream_between(comparer, asking, answering, is_tcp ? STREAM_TCP : STREAM_REQUESTS);
    uint32_t responses =
        stream_between(comparer, answering, asking, is_tcp ? STREAM_TCP : STREAM_RESPONSES);
    if (requests == NOT_FOUND || responses == NOT_FOUND)
        return;

    uint32_t *peer = &stream_at(comparer, responses)->peer;
    *peer = *peer == NOT_FOUND || *peer == requests ? requests : PEER_AMBIGUOUS;
}

static void learn_connection(struct comparer *comparer, const struct roce_connection *connection)
{
    const struct roce_end *ends = connection->ends;
    bool is_tcp = connection->transport == ROCE_TRANSPORT_IWARP;

    if (!is_tcp && connection->paired_by == ROCE_PAIRED_NOT)
        return;
    comparer->has_iwarp |= is_tcp;
    link_answers(comparer, &ends[0], &ends[1], is_tcp);
    link_answers(comparer, &ends[1], &ends[0], is_tcp);
}

static void on_eviction(void *comparer, const struct roce_event *event)
{
    learn_connection(comparer, event->evicted);
}

static void learn(struct comparer *comparer, enum roce_side tap, const struct roce_engine *engine)
{
    struct roce_side_summary *summary = &comparer->result.taps[tap];
    struct roce_snapshot *snapshot = roce_snapshot_take(engine, ROCE_SNAPSHOT_BORROW);

    if (!has_memory(comparer, snapshot))
        return;
    if (comparer->status == ROCE_COMPARE_DONE &&
        comparer->io->can_do_better(comparer->io->context, tap, snapshot))
        comparer->status = ROCE_COMPARE_AGAIN;
    summary->packets = snapshot->capture.packets;
    summary->first_ns = snapshot->capture.first_ns;
    summary->last_ns = snapshot->capture.last_ns;
    summary->drops_packets |= snapshot->capture.mirror_drops > 0;
    for (size_t i = 0; i < snapshot->finding_count; i++)
        summary->drops_packets |= snapshot->findings[i].kind == ROCE_FINDING_CAPTURE_GAP;
    for (size_t i = 0; i < snapshot->connection_count; i++) {
        struct roce_connection connection;
        roce_snapshot_connection(snapshot, i, &connection);
        learn_connection(comparer, &connection);
    }
    roce_snapshot_free(snapshot);
}

static void analyse_capture(struct first_reading reading)
{
    struct comparer *comparer = reading.comparer;
    struct roce_engine *engine = roce_compare_new_engine(comparer);

    if (!engine)
        return;
    roce_engine_subscribe(engine, &(struct roce_subscriber){ROCE_EVENT_BIT(ROCE_EVENT_EVICTED),
                                                            on_eviction, comparer});
    read_capture(&reading, engine);
    roce_engine_finish(engine);
    learn(comparer, reading.tap, engine);
    has_memory(comparer, !roce_engine_out_of_memory(engine));
    roce_engine_destroy(engine);
    has_memory(comparer, roce_sample_close(reading.own));
}

void roce_compare_first_reading(struct comparer *comparer)
{
    struct sample *samples = calloc(ROCE_SIDE_COUNT, sizeof *samples);
    struct roce_array pairs = {0};

    if (!has_memory(comparer, samples))
        return;
    analyse_capture((struct first_reading){comparer, ROCE_SIDE_FIRST, &samples[0], NULL});
    analyse_capture((struct first_reading){comparer, ROCE_SIDE_SECOND, &samples[1], &samples[0]});
    roce_sample_pairs(&samples[0], comparer, ROCE_SIDE_FIRST, &pairs);
    if (pairs.count < ENOUGH_ANCHORS && samples[0].thinning > samples[1].thinning) {
        pairs.count = 0;
        read_capture(&(struct first_reading){comparer, ROCE_SIDE_FIRST, NULL, &samples[1]}, NULL);
        roce_sample_pairs(&samples[1], comparer, ROCE_SIDE_SECOND, &pairs);
    }
    table_destroy(&samples[0].index);
    table_destroy(&samples[1].index);
    free(samples);
    if (comparer->status == ROCE_COMPARE_DONE)
        roce_compare_fit_clock(comparer, pairs.items, pairs.count);
    free(pairs.items);
}
