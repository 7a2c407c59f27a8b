/* Taking out of a result what a bad clock, a short snap length or sampling would make false. */
#ifndef RESULT_WITHHOLD_H
#define RESULT_WITHHOLD_H

#include "result/point.h"

/* Bits of enum roce_withheld. */
unsigned withheld_figures(const struct point *point);

/* `sent` is what the end sends, or NULL. */
void withhold_of_end(const struct point *point, const struct half *sent, int64_t duration_ns,
                     struct roce_end *end);

/* Whether subscribers are not to hear of an occurrence, which a frame has brought. */
bool is_withheld(const struct point *point, enum roce_finding_kind kind, uint64_t frame);

/* For a snapshot whose findings are not listed yet, and for one that is complete. */
roce_finding_set withheld_findings(const struct point *point);
void withhold_of_snapshot(const struct point *point, struct roce_snapshot *snapshot);

#endif
