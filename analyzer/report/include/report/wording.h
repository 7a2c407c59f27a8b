/* The engine's findings and counters in words. */
#ifndef ROCE_REPORT_WORDING_H
#define ROCE_REPORT_WORDING_H

#include "engine/findings.h"
#include "engine/metrics.h"
#include "fabric/fabric.h"
#include "report/units.h"

/* Returned by value, like struct roce_phrase. */
struct roce_sentence {
    char text[800];
};

const char *roce_finding_title(enum roce_finding_kind kind);
/* The title, unless that claims more than this finding's packets show. */
struct roce_phrase roce_finding_heading(const struct roce_finding *finding);
struct roce_phrase roce_occurrence_heading(const struct roce_occurrence *occurrence);

/* The mlx5 counters that should agree, or NULL. */
const char *roce_finding_counters(enum roce_finding_kind kind);

/* Whose traffic it was, and what happened to it. */
struct roce_sentence roce_occurrence_detail(const struct roce_occurrence *occurrence);

/* One sentence for all occurrences: how many, where, and what they cost. */
struct roce_sentence roce_finding_summary(const struct roce_finding *finding);

/* What to check. A finding's advice is that for its worst occurrence. */
struct roce_sentence roce_occurrence_advice(const struct roce_occurrence *occurrence);
struct roce_sentence roce_finding_advice(const struct roce_finding *finding);

/* These may hold the names of points, which are any bytes. */
struct roce_phrase roce_cause_title(const struct roce_fabric *fabric,
                                    const struct roce_cause *cause);
/* Such as "at 192.0.2.1" or "between points a and b"; empty where the summary says it all. */
struct roce_sentence roce_cause_place(const struct roce_fabric *fabric,
                                      const struct roce_cause *cause);
struct roce_sentence roce_cause_summary(const struct roce_fabric *fabric,
                                        const struct roce_cause *cause);
struct roce_sentence roce_cause_advice(const struct roce_fabric *fabric,
                                       const struct roce_cause *cause);
/* Without a full stop; empty if nothing was measured. */
struct roce_sentence roce_cause_cost(const struct roce_cause *cause);

const char *roce_metric_heading(const struct roce_metric *metric);
const char *roce_metric_meaning(const struct roce_metric *metric);

/* "Job: an NCCL ring, 8 hosts, ...", and how fast its operations were. */
struct roce_phrase roce_job_title(const struct roce_fabric *fabric, const struct roce_job *job);
struct roce_sentence roce_job_summary(const struct roce_job *job);
/* Who waited for whom, where the capture has only a part of a ring. It may be empty. */
struct roce_sentence roce_job_waiting(const struct roce_job *job);
struct roce_phrase roce_ranks_text(const struct roce_job_member *member); /* "2,3", or "-" */
struct roce_phrase
roce_member_text(const struct roce_job_member *member); /* "192.0.2.1 (rank 2)" */
struct roce_phrase
roce_bus_rate_text(int64_t bits_per_second); /* "11.2 GB/s", as nccl-tests has it */

#endif
