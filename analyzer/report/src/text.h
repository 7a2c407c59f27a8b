/* The sections of the text report, in the order in which they are read. */
#ifndef ROCE_REPORT_TEXT_H
#define ROCE_REPORT_TEXT_H

#include "internal.h"
#include "page.h"
#include "places.h"

/* The rows that a list shows. */
struct listing {
    const struct roce_report *report;
    const struct roce_ranking *ranking;
};

/* What the verdict has said, so that no later section says it again. */
struct told {
    roce_finding_set findings;
    bool trust;
};

void roce_text_log(struct page *page, const struct roce_report *report);
void roce_text_selection(struct page *page, const struct listing *listing);
struct told roce_text_verdict(struct page *page, const struct roce_report *report);
void roce_text_hosts(struct page *page, const struct roce_report *report);
void roce_text_points(struct page *page, const struct roce_report *report);
void roce_text_capture(struct page *page, const struct roce_report *report);
void roce_text_trust(struct page *page, const struct roce_report *report);
void roce_text_rules(struct page *page, const struct roce_report *report);
void roce_text_no_rdma(struct page *page, const struct roce_report *report);
void roce_text_findings(struct page *page, const struct roce_report *report, roce_finding_set told);
void roce_text_troubled(struct page *page, const struct listing *listing);
void roce_text_busiest(struct page *page, const struct listing *listing);
void roce_text_time(struct page *page, const struct listing *listing);
void roce_text_connection(struct page *page, const struct roce_report *report, size_t index);
/* These two return false if memory is short. */
bool roce_text_targets(struct page *page, const struct roce_report *report);
bool roce_text_queues(struct page *page, const struct roce_report *report);
void roce_text_pauses(struct page *page, const struct roce_report *report);
void roce_text_ecn(struct page *page, const struct listing *listing);
void roce_text_dcbx(struct page *page, const struct roce_report *report);
void roce_text_verbs(struct page *page, const struct roce_report *report);

/* Parts of the verdict. Each kind of trouble is told in full or in a line. */
void roce_text_cause(struct page *page, const struct roce_report *report,
                     const struct roce_cause *cause);
void roce_text_cause_line(struct page *page, const struct roce_report *report,
                          const struct roce_cause *cause);
void roce_text_unexplained(struct page *page, const struct roce_report *report,
                           const struct roce_finding *finding);
void roce_text_finding_line(struct page *page, const struct roce_report *report,
                            const struct roce_finding *finding);
void roce_text_finding_evidence(struct page *page, const struct roce_report *report,
                                const struct roce_finding *finding);
/* Writes nothing if the capture shows pause frames, or could hold none. */
void roce_text_hidden_pauses(struct page *page, const struct roce_report *report,
                             const char *label);

/* Lines of the section on the capture. The load is for one point, and the clocks for several. */
void roce_text_inputs(struct page *page, const struct roce_report *report);
void roce_text_load(struct page *page, const struct roce_report *report);
void roce_text_clocks(struct page *page, const struct roce_report *report);

static inline size_t roce_text_top(const struct roce_report *report)
{
    return report->top ? report->top : ROCE_DEFAULT_TOP;
}

/* Whether an end has a breakdown of where its time went. */
static inline bool roce_has_time(const struct roce_connection *connection, size_t end)
{
    return connection->ends[end].time_ns[ROCE_TIME_SENDING] >= 0 &&
           connection->last_ns > connection->first_ns;
}

extern const char *const roce_activity_headings[ROCE_ACTIVITY_COUNT];
extern const char *const roce_verb_headings[ROCE_VERB_COUNT];

/* Without separators, as numbers that name things are written; "-" for ROCE_UNKNOWN. */
struct roce_phrase roce_number_text(int64_t number);

/* A moment, as seconds into the capture: "+1.234567 s". */
struct roce_phrase roce_offset_text(const struct roce_report *report, int64_t ns);

/* "ERROR", "WARNING" or "INFO". */
const char *roce_severity_mark(enum roce_severity severity);

/* A line with a moment, both as an offset and in UTC, for matching a log kept near that point. */
void roce_page_since(struct page *page, const struct roce_report *report, int64_t ns,
                     uint32_t point);

/* Adds " at point NAME" to the paragraph, unless the name is NULL. */
void roce_page_point(struct page *page, const char *name);

/* Adds an occurrence's frames, and whose they are. */
void roce_page_frames(struct page *page, const struct roce_report *report,
                      const struct roce_occurrence *occurrence);

/* Adds the names of findings to the paragraph, as items. */
void roce_page_finding_names(struct page *page, roce_finding_set findings);

/* Says that a list was cut short, if it was. */
void roce_page_left_out(struct page *page, size_t shown, size_t total);

#endif
