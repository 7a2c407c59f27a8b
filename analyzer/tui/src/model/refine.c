/* A history made from single packets. It gives charts their shape; figures are the engine's. */
#include "base/time.h"
#include "model/history.h"

#define ANY_NAK (ROCE_VERDICT_NAK_SEQUENCE | ROCE_VERDICT_NAK_RNR | ROCE_VERDICT_NAK_FATAL)

/* Frames come newest first. */
struct refinery {
    struct history *history;
    struct roce_decode_options decode;
    struct span *spans;
    int64_t start_ns;
    double step_ns;
    int64_t next_pause_ns[HISTORY_LANES]; /* a lane's next frame ends the pause before it */
};

static struct span *span_at(const struct refinery *refinery, int64_t ns)
{
    double index = (double)ROCE_MAX(ns - refinery->start_ns, 0) / refinery->step_ns;
    return &refinery->spans[(size_t)ROCE_MIN(index, FINE_SPANS - 1)];
}

static void add_paused_time(struct refinery *refinery, int lane, int64_t from_ns, int64_t ns)
{
    int64_t until_ns = ROCE_MIN(from_ns + ns, refinery->next_pause_ns[lane]);
    const struct span *last = span_at(refinery, until_ns);

    for (struct span *span = span_at(refinery, from_ns); span <= last; span++) {
        int64_t overlap = ROCE_MIN(until_ns, span->end_ns) - ROCE_MAX(from_ns, span->start_ns);
        float *paused = &span->amounts[SERIES_LANE_PAUSED + lane];
        *paused += (float)ROCE_MAX(overlap, 0) / ROCE_SECOND;
        span->amounts[SERIES_PAUSED] = ROCE_MAX(span->amounts[SERIES_PAUSED], *paused);
    }
    refinery->next_pause_ns[lane] = from_ns;
}

static void add_pause(struct refinery *refinery, const struct roce_packet *packet,
                      int64_t longest_ns)
{
    int64_t ns = packet->frame.time_ns;
    struct roce_pause pause;
    unsigned most = 1;

    roce_pause_decode(packet, &pause);
    for (unsigned priority = 0; priority <= ROCE_PRIORITY_ALL; priority++)
        if (pause.enabled >> priority & 1)
            most = ROCE_MAX(most, pause.quanta[priority]);
    for (unsigned priority = 0; priority <= ROCE_PRIORITY_ALL; priority++) {
        int lane = history_lane(refinery->history, roce_source_mac(packet), priority);
        if (!(pause.enabled >> priority & 1) || lane < 0)
            continue;
        add_paused_time(refinery, lane, ns,
                        ROCE_MAX(longest_ns, 0) * pause.quanta[priority] / most);
        if (pause.quanta[priority])
            span_at(refinery, ns)->amounts[SERIES_LANE_XOFF + lane]++;
    }
}

static void add_packet(struct refinery *refinery, const struct roce_packet *packet,
                       const struct roce_verdict *verdict)
{
    float *amounts = span_at(refinery, packet->frame.time_ns)->amounts;
    uint32_t flags = verdict->flags;

    if (flags & ROCE_VERDICT_DUPLICATE)
        return;
    if (packet->kind == ROCE_KIND_PAUSE)
        add_pause(refinery, packet, verdict->pause_ns);
    if (packet->kind != ROCE_KIND_TRANSPORT && !(verdict->flow && packet->payload_length > 0))
        return;
    amounts[SERIES_PACKETS]++;
    amounts[SERIES_BYTES] += (float)packet->length;
    /* A verdict does not say when a message completes, so payload counts when it first passes. */
    if (!(flags & (ROCE_VERDICT_RETRANSMISSION | ROCE_VERDICT_REPEATED_RESPONSE)) &&
        !roce_has_header(packet, ROCE_HEADER_MAD) && refinery->history->totals[SERIES_GOODPUT] > 0)
        amounts[SERIES_GOODPUT] += (float)packet->payload_length;
    amounts[SERIES_RESENT] += flags & ROCE_VERDICT_RETRANSMISSION ? 1 : 0;
    amounts[SERIES_NAKS] += flags & ANY_NAK ? 1 : 0;
    amounts[SERIES_MARKS] += flags & ROCE_VERDICT_CE ? 1 : 0;
    amounts[SERIES_CNPS] += flags & ROCE_VERDICT_CNP ? 1 : 0;
}

static void lay_out_spans(struct refinery *refinery)
{
    int64_t end_ns = refinery->history->end_ns;
    int64_t start_ns = refinery->start_ns;

    refinery->step_ns = (double)(end_ns - start_ns) / FINE_SPANS;
    for (size_t i = 0; i < FINE_SPANS; i++) {
        int64_t next_ns = refinery->start_ns + (int64_t)(refinery->step_ns * (double)(i + 1));
        refinery->spans[i] = (struct span){start_ns, ROCE_MIN(next_ns, end_ns), {0}};
        start_ns = refinery->spans[i].end_ns;
    }
}

/* These two want no frame, so that the walks copy nothing. */
static bool note_time(const void *context, const struct roce_recorded_frame *recorded)
{
    struct refinery *refinery = *(struct refinery *const *)context;
    refinery->start_ns = ROCE_MIN(refinery->start_ns, recorded->frame.time_ns);
    return false;
}

static bool add_frame(const void *context, const struct roce_recorded_frame *recorded)
{
    struct refinery *refinery = *(struct refinery *const *)context;
    struct roce_packet packet;

    roce_decode(&refinery->decode, &recorded->frame, &packet);
    add_packet(refinery, &packet, &recorded->verdict);
    return false;
}

void history_refine(struct history *history, struct roce_session *session,
                    const struct roce_decode_options *decode)
{
    struct refinery refinery = {history, *decode, .start_ns = history->end_ns};
    struct refinery *target = &refinery;
    struct roce_recent_query query = {.wanted = note_time, .context = &target};

    roce_recording_free(roce_session_recent(session, &query));
    if (history->end_ns - refinery.start_ns < FINE_SPANS)
        return;
    history_cut(history, refinery.start_ns);
    refinery.spans = history->spans + history->span_count;
    lay_out_spans(&refinery);
    history->span_count += FINE_SPANS;
    history->detailed_ns = refinery.start_ns;

    refinery.decode.skip_crc = true;
    for (size_t lane = 0; lane < HISTORY_LANES; lane++)
        refinery.next_pause_ns[lane] = history->end_ns;
    query.wanted = add_frame;
    roce_recording_free(roce_session_recent(session, &query));
}
