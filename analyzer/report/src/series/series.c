/* From the engine's events to the timeline, the log of pauses and the tracer. */
#include "series/series.h"

#include <stdlib.h>

#include "dissector/tcp.h"

struct roce_series *roce_series_create(enum roce_series_depth depth,
                                       const struct roce_selection *selection,
                                       const struct roce_decode_options *decode)
{
    struct roce_series *series = calloc(1, sizeof *series);
    if (!series)
        return NULL;
    series->decode = decode;
    series->tracer = depth == ROCE_SERIES_PACKETS ? roce_tracer_create(selection) : NULL;
    if (series->tracer || depth < ROCE_SERIES_PACKETS)
        return series;
    free(series);
    return NULL;
}

void roce_series_destroy(struct roce_series *series)
{
    if (series)
        roce_tracer_destroy(series->tracer);
    free(series);
}

/* For the few packets of which an event says too little. */
static void decode_again(const struct roce_packet_event *packet,
                         const struct roce_decode_options *decode, struct roce_packet *whole)
{
    struct roce_decode_options options = *decode;

    options.skip_crc = true;
    roce_decode(&options, packet->frame, whole);
}

static bool is_on_management_qp(const struct roce_packet_event *packet,
                                const struct roce_decode_options *decode)
{
    struct roce_packet whole;

    decode_again(packet, decode, &whole);
    return whole.dest_qp <= 1 ||
           (roce_has_header(&whole, ROCE_HEADER_DETH) && whole.source_qp <= 1);
}

/* Such as a CM message, which has the flow of a connection without being part of it. */
static inline bool is_management(const struct roce_packet_event *packet,
                                 const struct roce_decode_options *decode)
{
    return packet->kind == ROCE_KIND_TRANSPORT &&
           roce_opcodes[packet->opcode].transport == ROCE_TRANSPORT_UD &&
           is_on_management_qp(packet, decode);
}

/* Without its AETH, whose syndrome then reads as 0, an Acknowledge could as well be a NAK. */
static bool lacks_aeth(const struct roce_packet_event *packet,
                       const struct roce_decode_options *decode)
{
    struct roce_packet whole;

    decode_again(packet, decode, &whole);
    return whole.flags & ROCE_PACKET_HEADERS_CUT;
}

static uint32_t new_payload(const struct roce_packet_event *packet)
{
    const uint32_t no_news =
        ROCE_VERDICT_RETRANSMISSION | ROCE_VERDICT_REPEATED_RESPONSE | ROCE_VERDICT_CNP;

    return packet->verdict->flags & no_news ? 0 : packet->payload_length;
}

uint32_t roce_goodput_of(const struct roce_packet_event *packet,
                         const struct roce_decode_options *decode)
{
    return packet->verdict->flow && !is_management(packet, decode) ? new_payload(packet) : 0;
}

static inline void add_point(struct tracer *tracer, const struct roce_packet_event *packet,
                             uint32_t psn, unsigned traits)
{
    struct point *point = tracer_add(tracer, packet->verdict->flow, packet->length);
    uint32_t flags = packet->verdict->flags;

    point->time_ns = packet->frame->time_ns;
    point->frame = packet->frame->number;
    point->psn = psn;
    point->kind = (uint8_t)(flags ? roce_point_kind(flags, traits) : healthy_point_kind(traits));
    point->is_response = (traits & (ROCE_OP_RESPONSE | ROCE_OP_CNP)) != 0;
    point->is_marked = (flags & ROCE_VERDICT_CE) != 0;
}

static inline void trace_packet(struct roce_series *series, const struct roce_packet_event *packet)
{
    const struct roce_frame *frame = packet->frame;
    unsigned traits = roce_opcodes[packet->opcode].traits;
    bool is_ack = (traits & (ROCE_OP_RESPONSE | ROCE_OP_REPLY)) == ROCE_OP_RESPONSE;
    bool may_be_unclear =
        is_ack & !packet->syndrome & (frame->captured_length < frame->wire_length);

    if (!may_be_unclear || !lacks_aeth(packet, series->decode))
        add_point(series->tracer, packet, packet->psn, traits);
}

/* A TCP segment may both carry data and acknowledge. */
static void trace_segment(struct roce_series *series, const struct roce_packet_event *packet)
{
    const struct roce_verdict *verdict = packet->verdict;
    struct roce_packet whole;

    decode_again(packet, series->decode, &whole);

    struct roce_tcp tcp = roce_tcp_of(&whole);

    if (verdict->framing.flags & ROCE_FRAMING_IWARP)
        add_point(series->tracer, packet, tcp.sequence + whole.payload_length, 0);
    if (tcp.flags & ROCE_TCP_ACK)
        *tracer_add(series->tracer, verdict->flow, 0) =
            (struct point){whole.frame.time_ns, whole.frame.number, tcp.acknowledged, POINT_ACK,
                           .is_response = true};
}

static void add_packet(struct roce_series *series, const struct roce_packet_event *packet)
{
    const struct roce_verdict *verdict = packet->verdict;

    if (verdict->flags & ROCE_VERDICT_DUPLICATE) {
        /* A copy has these flags only where its original lacked them. */
        uint32_t news = verdict->flags & (ROCE_VERDICT_CE | ROCE_VERDICT_BAD_ICRC);

        if (news)
            roce_timeline_count_flags(timeline_at(&series->timeline, packet->frame->time_ns), news);
        return;
    }

    bool has_bth = packet->kind == ROCE_KIND_TRANSPORT;
    bool in_connection = verdict->flow && !is_management(packet, series->decode);

    if (has_bth || verdict->framing.flags & ROCE_FRAMING_IWARP) {
        struct bucket *bucket = timeline_at(&series->timeline, packet->frame->time_ns);

        bucket->values[COLUMN_PACKETS]++;
        bucket->values[COLUMN_WIRE_BYTES] += packet->length;
        bucket->values[COLUMN_GOODPUT_BYTES] += in_connection ? new_payload(packet) : 0;
        if (verdict->flags)
            roce_timeline_count_flags(bucket, verdict->flags);
    }
    if (!series->tracer || !in_connection)
        return;
    if (has_bth)
        trace_packet(series, packet);
    else if (packet->kind == ROCE_KIND_TCP)
        trace_segment(series, packet);
}

static void on_event(void *context, const struct roce_event *event)
{
    struct roce_series *series = context;

    if (ROCE_LIKELY(event->kind == ROCE_EVENT_PACKET))
        add_packet(series, &event->packet);
    else if (event->kind == ROCE_EVENT_PAUSE)
        roce_pause_log_add(&series->pauses, &series->timeline, event->time_ns, &event->pause);
    else
        roce_tracer_follow(series->tracer, event);
}

bool roce_series_subscribe(struct roce_series *series, struct roce_engine *engine)
{
    uint32_t kinds = ROCE_EVENT_BIT(ROCE_EVENT_PACKET) | ROCE_EVENT_BIT(ROCE_EVENT_PAUSE);

    series->engine = engine;
    if (series->tracer) {
        series->tracer->engine = engine;
        kinds |= TRACER_EVENTS;
    }
    return roce_engine_subscribe(engine, &(struct roce_subscriber){kinds, on_event, series});
}

/* What the totals cannot give would be just as false in the buckets. */
static void withhold_columns(struct timeline *timeline, const struct roce_snapshot *snapshot)
{
    for (enum timeline_column column = 0; column < TIMELINE_COLUMNS; column++) {
        bool withheld = column >= COLUMN_PAUSED && (snapshot->withheld & ROCE_WITHHELD_SHARES);

        for (const struct roce_metric *it = roce_metrics; it < roce_metrics + roce_metric_count;
             it++)
            withheld |= (snapshot->totals.counters.unknown & ROCE_METRIC_BIT_AT(it->offset)) &&
                        strcmp(it->key, roce_column_name(column).text) == 0;
        for (size_t i = 0; withheld && i < timeline->count; i++)
            timeline->buckets[i].values[column] = 0;
    }
}

void roce_series_finish(struct roce_series *series, const struct roce_scope *scope)
{
    roce_pause_log_finish(&series->pauses, &series->timeline);
    roce_timeline_sort(&series->timeline);
    withhold_columns(&series->timeline, scope->snapshot);
    if (series->tracer) {
        series->out_of_memory =
            !roce_feature_connections(series, scope) || series->tracer->candidates.out_of_memory;
    } else {
        /* A table has a row for each empty bucket too; the page fills those in by itself. */
        roce_timeline_fit(&series->timeline);
    }
}
