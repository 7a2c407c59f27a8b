/* The adapters' counters in each format. */
#ifndef ROCE_REPORT_NIC_SECTIONS_H
#define ROCE_REPORT_NIC_SECTIONS_H

#include "page.h"
#include "report/series.h"

/* text_nics.c */
void roce_text_counters(struct page *page, const struct roce_report *report);
/* The headline where there are no packets, and the counters show no cause. */
void roce_text_counters_clear(struct page *page, const struct roce_report *report, bool has_notes);
size_t roce_count_dumps(const struct roce_inputs *inputs);
/* Whether every host's adapter counted its pauses, so that none can be hidden. */
bool roce_counts_all_pauses(const struct roce_report *report);

/* nic_tables.c */
void roce_json_adapters(struct roce_printer *printer, const struct roce_report *report);
void roce_json_cause_counter(struct roce_printer *printer, const struct roce_cause *cause);
void roce_csv_counters(struct roce_printer *printer, const struct roce_report *report,
                       const struct roce_series *series);

#endif
