/* Whose frames and pauses they are, where a report is of several points. */
#ifndef ROCE_REPORT_PLACES_H
#define ROCE_REPORT_PLACES_H

#include "report/report.h"

static inline bool roce_has_points(const struct roce_report *report)
{
    return report->fabric && report->fabric->point_count > 1;
}

/* These three are NULL unless there are several points, since one needs no naming. */
const char *roce_point_name(const struct roce_report *report, uint32_t point);
const char *roce_end_point_name(const struct roce_report *report, size_t index, size_t end);
const char *roce_dcbx_point_name(const struct roce_report *report, size_t index);

/* The first point is the reference of its own clock, even if no other is tied to it. */
static inline bool roce_point_has_clock(const struct roce_fabric *fabric,
                                        const struct roce_point_view *view)
{
    return view->has_clock || view == fabric->points;
}

/* The host that sent these pauses, or NULL for a switch or a stranger. */
const struct roce_address *roce_pause_host(const struct roce_report *report,
                                           const struct roce_pause_row *row);

static inline bool roce_is_of_pauses(const struct roce_occurrence *occurrence)
{
    return occurrence->kind == ROCE_FINDING_PFC_STORM ||
           occurrence->kind == ROCE_FINDING_PFC_PAUSE ||
           occurrence->kind == ROCE_FINDING_GLOBAL_PAUSE;
}

/* For ranking. What weighs more comes first, and among equals the higher figure. */
uint64_t roce_place_score(unsigned weight, uint64_t figure);
uint64_t roce_host_score(const struct roce_host_view *host);

/* roce_finding_heading(), which says which of several points "the capture point" is. */
struct roce_phrase roce_placed_heading(const struct roce_report *report,
                                       const struct roce_finding *finding);

/* A finding's first frames. Each point numbers its own, so they are all of one point. */
struct finding_frames {
    const char *point; /* as from roce_point_name() */
    size_t count;
    uint64_t numbers[ROCE_FINDING_FRAMES];
};

struct finding_frames roce_finding_frames(const struct roce_report *report,
                                          const struct roce_finding *finding);

#endif
