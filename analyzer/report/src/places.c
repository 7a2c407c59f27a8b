#include "places.h"

#include <stdlib.h>

#include "report/wording.h"

const char *roce_point_name(const struct roce_report *report, uint32_t point)
{
    if (!roce_has_points(report) || point >= report->fabric->point_count)
        return NULL;
    return report->fabric->points[point].point->name;
}

const char *roce_end_point_name(const struct roce_report *report, size_t index, size_t end)
{
    if (!roce_has_points(report) || index >= report->scope.snapshot->connection_count)
        return NULL;
    return roce_point_name(report, report->fabric->end_points[index][end]);
}

/* The merged rows are the points' own, one point after another. */
const char *roce_dcbx_point_name(const struct roce_report *report, size_t index)
{
    for (uint32_t i = 0; roce_has_points(report) && i < report->fabric->point_count; i++) {
        const struct roce_point *point = report->fabric->points[i].point;
        if (index < point->snapshot->dcbx_count)
            return point->name;
        index -= point->snapshot->dcbx_count;
    }
    return NULL;
}

const struct roce_address *roce_pause_host(const struct roce_report *report,
                                           const struct roce_pause_row *row)
{
    for (size_t i = 0; report->fabric && row->source && i < report->fabric->host_count; i++) {
        const struct roce_host_view *host = &report->fabric->hosts[i];
        if (host->pause_mac == row->source &&
            (host->point == row->point || host->point == ROCE_NO_POINT))
            return &host->address;
    }
    return NULL;
}

static void add_frame(struct finding_frames *frames, uint64_t number)
{
    for (size_t i = 0; i < frames->count; i++)
        if (frames->numbers[i] == number)
            return;
    if (number && frames->count < ROCE_FINDING_FRAMES)
        frames->numbers[frames->count++] = number;
}

static int ascending(const void *first, const void *second)
{
    const uint64_t *a = first;
    const uint64_t *b = second;
    return (*a > *b) - (*a < *b);
}

struct finding_frames roce_finding_frames(const struct roce_report *report,
                                          const struct roce_finding *finding)
{
    const struct roce_occurrence *first = finding->occurrences;
    struct finding_frames frames = {0};

    if (!roce_has_points(report)) {
        frames.count = finding->frame_count;
        memcpy(frames.numbers, finding->frames, sizeof frames.numbers);
        return frames;
    }
    for (const struct roce_occurrence *it = first; it < first + finding->occurrence_count; it++)
        for (size_t i = 0; it->point == first->point && i < ROCE_OCCURRENCE_FRAMES; i++)
            add_frame(&frames, it->frames[i]);
    qsort(frames.numbers, frames.count, sizeof *frames.numbers, ascending);
    frames.point = finding->occurrence_count ? roce_point_name(report, first->point) : NULL;
    return frames;
}

struct roce_phrase roce_placed_heading(const struct roce_report *report,
                                       const struct roce_finding *finding)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    const char *point = roce_point_name(report, finding->worst.point);
    struct roce_phrase heading = roce_finding_heading(finding);
    char *words = strstr(heading.text, "the capture point");
    bool has_others = false;

    if (!point || !words)
        return heading;
    *words = '\0';
    for (size_t i = 0; i < snapshot->digest_count; i++)
        has_others |= snapshot->digests[i].worst.kind == finding->kind &&
                      snapshot->digests[i].worst.point != finding->worst.point;
    return roce_phrase("%s%s%s%s", heading.text, has_others ? "" : "point ", point,
                       has_others ? " and other points" : "");
}

uint64_t roce_place_score(unsigned weight, uint64_t figure)
{
    const unsigned figure_bits = 56;
    return (uint64_t)weight << figure_bits | ROCE_MIN(figure, (UINT64_C(1) << figure_bits) - 1);
}

uint64_t roce_host_score(const struct roce_host_view *host)
{
    bool has_trouble = host->xoff_sent || host->counters.retransmitted_packets;
    return roce_place_score(2U * host->severity + has_trouble,
                            ROCE_MAX(host->sent.wire_bytes, host->received.wire_bytes));
}
