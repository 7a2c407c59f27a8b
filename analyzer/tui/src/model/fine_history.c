#include "model/fine_history.h"

#include <stdlib.h>

#include "base/time.h"
#include "report/series.h"
#include "tui/top.h"

#define ANY_NAK (ROCE_VERDICT_NAK_SEQUENCE | ROCE_VERDICT_NAK_RNR | ROCE_VERDICT_NAK_FATAL)

static void widen(struct fine_history *fine)
{
    for (size_t i = 0; i < HISTORY_SPANS / 2; i++)
        for (unsigned series = 0; series < SERIES_COUNT; series++)
            fine->amounts[i][series] =
                fine->amounts[2 * i][series] + fine->amounts[2 * i + 1][series];
    memset(fine->amounts[HISTORY_SPANS / 2], 0, sizeof fine->amounts / 2);
    fine->shift++;
}

/* Widens the spans until they reach that time. What is before the first frame counts with it. */
static size_t reach(struct fine_history *fine, int64_t ns)
{
    if (!fine->started)
        fine->origin_ns = ns;
    fine->started = true;

    uint64_t offset = (uint64_t)ROCE_MAX(ns - fine->origin_ns, 0);

    while (offset >> fine->shift >= HISTORY_SPANS)
        widen(fine);
    return offset >> fine->shift;
}

static int64_t start_of(const struct fine_history *fine, size_t index)
{
    return fine->origin_ns + (int64_t)((uint64_t)index << fine->shift);
}

static void count_pause(struct fine_history *fine, size_t pauser, int64_t until_ns)
{
    int64_t from_ns = fine->pausers[pauser].start_ns;

    until_ns = ROCE_MIN(until_ns, fine->pausers[pauser].end_ns);
    if (until_ns <= from_ns)
        return;

    size_t last = reach(fine, until_ns);

    for (size_t i = reach(fine, from_ns); i <= last; i++) {
        int64_t to_ns = i < last ? start_of(fine, i + 1) : until_ns;

        fine->amounts[i][SERIES_PAUSER_PAUSED + pauser] += (uint64_t)(to_ns - from_ns);
        from_ns = to_ns;
    }
}

static void add_pause(struct fine_history *fine, int64_t now_ns,
                      const struct roce_pause_event *pause)
{
    size_t at = 0;

    while (at < fine->pauser_count && fine->pausers[at].timer != pause->timer)
        at++;
    if (at == HISTORY_PAUSERS)
        return;
    if (at == fine->pauser_count)
        fine->pauser_count++;
    else if (fine->pausers[at].start_ns != pause->start_ns)
        count_pause(fine, at, now_ns);
    fine->pausers[at] = (struct fine_pauser){{pause->source, pause->priority, pause->link, 0},
                                             pause->timer,
                                             pause->start_ns,
                                             pause->end_ns};
    fine->amounts[reach(fine, now_ns)][SERIES_PAUSER_XOFF + at] += pause->quanta != 0;
}

static void add_packet(struct fine_history *fine, const struct roce_packet_event *packet)
{
    uint64_t *amounts = fine->amounts[reach(fine, packet->frame->time_ns)];
    uint32_t flags = packet->verdict->flags;
    bool is_rdma = packet->kind == ROCE_KIND_TRANSPORT ||
                   (packet->verdict->flow && packet->payload_length > 0);

    if (!is_rdma || flags & ROCE_VERDICT_DUPLICATE)
        return;
    amounts[SERIES_PACKETS]++;
    amounts[SERIES_BYTES] += packet->length;
    /* Counted when it completes, a long message would be a spike far above the link's speed. */
    amounts[SERIES_GOODPUT] += roce_goodput_of(packet, fine->decode);
    amounts[SERIES_RESENT] += (flags & ROCE_VERDICT_RETRANSMISSION) != 0;
    amounts[SERIES_NAKS] += (flags & ANY_NAK) != 0;
    amounts[SERIES_MARKS] += (flags & ROCE_VERDICT_CE) != 0;
    amounts[SERIES_CNPS] += (flags & ROCE_VERDICT_CNP) != 0;
}

static void on_event(void *fine, const struct roce_event *event)
{
    if (event->kind == ROCE_EVENT_PACKET)
        add_packet(fine, &event->packet);
    else
        add_pause(fine, event->time_ns, &event->pause);
}

static void clear(void *context)
{
    struct fine_history *fine = context;
    const struct roce_decode_options *decode = fine->decode;

    memset(fine, 0, sizeof *fine);
    fine->decode = decode;
}

bool roce_top_prepare(struct roce_top_options *options, struct roce_session_options *session)
{
    struct fine_history *fine = calloc(1, sizeof *fine);

    if (!fine)
        return false;
    fine->decode = &options->decode;
    options->fine_history = fine;
    session->subscriber = (struct roce_subscriber){
        ROCE_EVENT_BIT(ROCE_EVENT_PACKET) | ROCE_EVENT_BIT(ROCE_EVENT_PAUSE), on_event, fine};
    session->on_reset = clear;
    return true;
}

/* The history has numbered the pausers in its own order. */
static void fill_span(const struct fine_history *fine, const uint64_t *amounts,
                      const struct history *history, struct span *span)
{
    for (unsigned series = 0; series < SERIES_PAUSED; series++)
        span->amounts[series] = history->totals[series] > 0 ? (float)amounts[series] : 0;
    for (size_t i = 0; i < fine->pauser_count; i++) {
        int pauser = history_pauser(history, fine->pausers[i].name);

        if (pauser < 0)
            continue;

        float *paused = &span->amounts[SERIES_PAUSER_PAUSED + pauser];

        *paused += (float)amounts[SERIES_PAUSER_PAUSED + i] / ROCE_SECOND;
        span->amounts[SERIES_PAUSED] = ROCE_MAX(span->amounts[SERIES_PAUSED], *paused);
        span->amounts[SERIES_PAUSER_XOFF + pauser] += (float)amounts[SERIES_PAUSER_XOFF + i];
    }
}

void fine_history_apply(struct fine_history *fine, struct history *history)
{
    if (!fine->started || history->end_ns <= fine->origin_ns)
        return;
    for (size_t i = 0; i < fine->pauser_count; i++)
        count_pause(fine, i, history->end_ns);

    size_t last = reach(fine, history->end_ns);

    /* The last frame belongs in a span that has a length. */
    if (start_of(fine, last) == history->end_ns) {
        for (unsigned series = 0; series < SERIES_COUNT; series++)
            fine->amounts[last - 1][series] += fine->amounts[last][series];
        last--;
    }
    for (size_t i = 0; i <= last; i++) {
        history->spans[i] = (struct span){
            start_of(fine, i), i < last ? start_of(fine, i + 1) : history->end_ns, {0}};
        fill_span(fine, fine->amounts[i], history, &history->spans[i]);
    }
    history->span_count = last + 1;
}
