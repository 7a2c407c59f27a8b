#include "model/history.h"

#include "base/time.h"

int history_pauser(const struct history *history, struct pauser pauser)
{
    for (size_t i = 0; i < history->pauser_count; i++)
        if (pauser_is_same(history->pausers[i], pauser))
            return (int)i;
    return -1;
}

static void read_pauses(struct history *history, const struct roce_snapshot *snapshot,
                        double *totals)
{
    for (size_t i = 0; i < snapshot->pause_count; i++) {
        const struct roce_pause_row *row = &snapshot->pauses[i];
        double paused = (double)ROCE_MAX(row->paused_ns, 0) / ROCE_SECOND;
        int pauser = history_pauser(history, pauser_of(row));

        if (pauser < 0 && history->pauser_count < HISTORY_PAUSERS) {
            pauser = (int)history->pauser_count++;
            history->pausers[pauser] = pauser_of(row);
        }
        totals[SERIES_PAUSED] = ROCE_MAX(totals[SERIES_PAUSED], paused);
        if (pauser >= 0) {
            totals[SERIES_PAUSER_PAUSED + pauser] = paused;
            totals[SERIES_PAUSER_XOFF + pauser] = (double)row->xoff;
        }
    }
}

static void read_totals(const struct roce_snapshot *snapshot, double *totals)
{
    const struct roce_counters *counters = &snapshot->totals.counters;

    totals[SERIES_BYTES] = (double)counters->wire_bytes;
    totals[SERIES_GOODPUT] = (double)roce_good_bytes(counters);
    totals[SERIES_PACKETS] = (double)counters->packets;
    totals[SERIES_RESENT] = (double)counters->retransmitted_packets;
    totals[SERIES_NAKS] =
        (double)(counters->nak_sequence + counters->nak_rnr + counters->nak_fatal);
    totals[SERIES_DROPS] = (double)snapshot->capture.dropped_packets;
    totals[SERIES_MARKS] = (double)counters->ecn_ce;
    totals[SERIES_CNPS] = (double)counters->cnp;
}

static void absorb(struct span *span, const struct span *later)
{
    span->end_ns = later->end_ns;
    for (unsigned series = 0; series < SERIES_COUNT; series++)
        span->amounts[series] += later->amounts[series];
}

static void remove_span(struct history *history, size_t index)
{
    history->span_count--;
    memmove(&history->spans[index], &history->spans[index + 1],
            (history->span_count - index) * sizeof *history->spans);
}

static void merge_shortest_pair(struct history *history)
{
    struct span *spans = history->spans;
    size_t best = 0;

    for (size_t i = 1; i + 1 < history->span_count; i++)
        if (spans[i + 1].end_ns - spans[i].start_ns < spans[best + 1].end_ns - spans[best].start_ns)
            best = i;
    absorb(&spans[best], &spans[best + 1]);
    remove_span(history, best + 1);
}

static void append(struct history *history, const struct span *span, bool whole)
{
    /* What the engine concludes at the end of a file takes no time. */
    if (span->end_ns == span->start_ns && history->span_count > 0) {
        absorb(&history->spans[history->span_count - 1], span);
        return;
    }
    if (history->span_count == HISTORY_SPANS && whole)
        merge_shortest_pair(history);
    else if (history->span_count == HISTORY_SPANS)
        remove_span(history, 0);
    history->spans[history->span_count++] = *span;
}

void history_record(struct history *history, const struct roce_snapshot *snapshot, int64_t now_ns,
                    bool whole)
{
    if (now_ns < 0)
        return;
    if (!history->started) {
        history->started = true;
        history->start_ns = snapshot->capture.first_ns >= 0 ? snapshot->capture.first_ns : now_ns;
        history->end_ns = history->start_ns;
    }

    struct span span = {history->end_ns, ROCE_MAX(now_ns, history->end_ns), {0}};
    double totals[SERIES_COUNT] = {0};
    read_totals(snapshot, totals);
    read_pauses(history, snapshot, totals);

    /* A total can fall: an XON cuts short a pause that was counted to its end. */
    for (unsigned series = 0; series < SERIES_COUNT; series++)
        span.amounts[series] = (float)ROCE_MAX(totals[series] - history->totals[series], 0);
    for (size_t pauser = 0; pauser < history->pauser_count; pauser++)
        span.amounts[SERIES_PAUSED] =
            ROCE_MAX(span.amounts[SERIES_PAUSED], span.amounts[SERIES_PAUSER_PAUSED + pauser]);
    memcpy(history->totals, totals, sizeof totals);
    history->end_ns = span.end_ns;
    append(history, &span, whole);
}

static double rate_in(const struct span *span, unsigned series)
{
    int64_t ns = span->end_ns - span->start_ns;
    return ns > 0 ? (double)span->amounts[series] * ROCE_SECOND / (double)ns : -1;
}

double history_latest(const struct history *history, unsigned series)
{
    return history->span_count ? rate_in(&history->spans[history->span_count - 1], series) : -1;
}

void history_rates(const struct history *history, unsigned series, int64_t from_ns, double *rates,
                   int count)
{
    double step = (double)(history->end_ns - from_ns) / ROCE_MAX(count, 1);
    const struct span *end = history->spans + history->span_count;
    const struct span *first = history->spans;

    for (int i = 0; i < count; i++) {
        double covered = 0;
        double sum = 0;

        while (first < end && (double)(first->end_ns - from_ns) <= i * step)
            first++;
        for (const struct span *span = first; span < end; span++) {
            double start = ROCE_MAX((double)(span->start_ns - from_ns), i * step);
            double length = ROCE_MIN((double)(span->end_ns - from_ns), (i + 1) * step) - start;
            if (length < 0)
                break;
            covered += length;
            sum += length * rate_in(span, series);
        }
        rates[i] = covered > 0 ? sum / covered : -1;
    }
}
