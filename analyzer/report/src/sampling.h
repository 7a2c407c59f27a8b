/* The parts of the reports that tell of samples and of the switches that took them. */
#ifndef ROCE_REPORT_SAMPLING_H
#define ROCE_REPORT_SAMPLING_H

#include "page.h"
#include "report/report.h"

/* The JSON keys of the counters that samples give estimates of. */
#define ESTIMATED_COUNTERS                                                                         \
    "\"packets\",\"wire_bytes\",\"payload_bytes\",\"nak_sequence\",\"nak_rnr\",\"nak_fatal\","     \
    "\"ecn_ce\",\"cnp\""

/* Of what one end sends. */
static inline struct roce_path roce_end_path(const struct roce_report *report,
                                             const struct roce_connection *connection, size_t end)
{
    if (!report->fabric || !report->fabric->crossing_count)
        return (struct roce_path){0};
    return roce_fabric_path(report->fabric, &connection->ends[end].address,
                            &connection->ends[!end].address, connection->ends[!end].qpn);
}

/* With "~" in front, if it is an estimate and known. */
static inline struct roce_phrase roce_about(bool is_estimate, struct roce_text figure)
{
    return roce_phrase("%s%s", is_estimate && figure.text[0] != '-' ? "~" : "", figure.text);
}

uint64_t roce_port_score(const struct roce_port_view *port);

/* What befell sFlow datagrams, for an index below this; empty where that befell none. */
#define SFLOW_REMARKS (ROCE_SFLOW_FAULT_COUNT + 2)
struct roce_phrase roce_sflow_remark(const struct roce_sflow_counts *sflow, size_t index);

void roce_text_estimates(struct page *page, const struct roce_report *report);
void roce_text_sflow(struct page *page, const struct roce_sflow_counts *sflow);
void roce_text_ports(struct page *page, const struct roce_report *report);
void roce_text_path(struct page *page, const struct roce_report *report,
                    const struct roce_connection *connection, size_t end);
/* text_places.c */
void roce_text_places_heading(struct page *page, const char *noun,
                              const struct roce_ranking *ranking);

void roce_json_sampling(struct roce_printer *printer, const struct roce_report *report);
void roce_json_port(struct roce_printer *printer, const struct roce_port_view *port);
void roce_json_path(struct roce_printer *printer, struct roce_path path);

#endif
