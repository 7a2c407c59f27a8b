/* Sums up, as a finding, those occurrences of one kind that touch a window. */
#ifndef ROCE_REPORT_WINDOW_TALLY_H
#define ROCE_REPORT_WINDOW_TALLY_H

#include "engine/findings.h"

/* All zeros has none yet. Leaves the connections to the caller. */
void roce_tally_occurrence(struct roce_finding *finding, const struct roce_occurrence *occurrence);

#endif
