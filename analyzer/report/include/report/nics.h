/* Adapters' counters in words. */
#ifndef ROCE_REPORT_NICS_H
#define ROCE_REPORT_NICS_H

#include "report/wording.h"

const char *roce_nic_event_key(enum roce_nic_event event);
const char *roce_nic_event_title(enum roce_nic_event event);
const char *roce_coverage_key(enum roce_coverage coverage); /* NULL for none */

/* A count, or a time for those events that are one; "-" for ROCE_UNKNOWN. */
struct roce_text roce_nic_value_text(enum roce_nic_event event, int64_t value);

/* Its address, or else its machine and device. It may hold any bytes. */
struct roce_phrase roce_nic_name(const struct roce_nic_view *view);

/* Whether the capture shows what the adapter counted, or ROCE_UNKNOWN if either cannot tell. */
int roce_nic_agrees(const struct roce_nic_view *view, enum roce_nic_event event);
/* Why it does not, in a few words; NULL if it does, or if there is nothing to compare. */
const char *roce_nic_remark(const struct roce_fabric *fabric, const struct roce_nic_view *view,
                            enum roce_nic_event event);

/* These are how a busy fabric works, and seldom news. */
static inline bool roce_is_of_ecn(enum roce_nic_event event)
{
    return event == ROCE_NIC_MARKS || event == ROCE_NIC_CNPS_SENT ||
           event == ROCE_NIC_CNPS_RECEIVED;
}

/* Whether it counted any of the event, or the capture shows any. */
bool roce_nic_has_event(const struct roce_nic_view *view, enum roce_nic_event event);
/* For ranking: those that a cause rests on first, and then those with the most to tell. */
uint64_t roce_nic_score(const struct roce_fabric *fabric, const struct roce_nic_view *view);

#endif
