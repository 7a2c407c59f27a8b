/* What a capture holds that is not analysed, and why it may hold nothing else. */
#ifndef ROCE_REPORT_CONTENTS_H
#define ROCE_REPORT_CONTENTS_H

#include "report/report.h"

/* Whether any packet was of a transport that is analysed. If not, no report may call it healthy. */
bool roce_has_analysed(const struct roce_snapshot *snapshot);

/* For a capture of which that is false: "No RDMA packets in this capture, so nothing was ...". */
struct roce_phrase roce_nothing_analysed_text(const struct roce_snapshot *snapshot);

/* "udp-port" and so on, as in JSON; "DNS" or NULL; and both for people: "UDP port 53 (DNS)". */
const char *roce_other_row_kind(const struct roce_other_row *row);
const char *roce_other_row_name(const struct roce_other_row *row);
struct roce_phrase roce_other_row_text(const struct roce_other_row *row);

/* Takes a short label and a sentence or two, which are valid only during the call. */
typedef void roce_remark_writer(void *context, const char *label, const char *text);

/* A remark on each kind of RDMA traffic that is there, or may be, and was not analysed. */
void roce_remark_on_unanalysed(const struct roce_snapshot *snapshot, roce_remark_writer *write,
                               void *context);

/* Where no RDMA packet shows at all, why that may be, as far as the other traffic tells. */
void roce_remark_on_absence(const struct roce_report *report, roce_remark_writer *write,
                            void *context);

#endif
