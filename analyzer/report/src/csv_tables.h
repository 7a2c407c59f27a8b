/* What the tables of --format csv share. */
#ifndef ROCE_REPORT_CSV_TABLES_H
#define ROCE_REPORT_CSV_TABLES_H

#include "csv.h"
#include "report/series.h"

/* A spreadsheet keeps 15 digits, too few for nanoseconds since 1970, so both forms are given. */
void roce_csv_moment(struct csv *csv, const struct roce_report *report, const char *ns_name,
                     const char *offset_name, int64_t ns);
void roce_csv_cost(struct csv *csv, const struct roce_cost *cost);
void roce_csv_latency(struct csv *csv, const struct roce_latency *latency);

void roce_csv_causes(struct roce_printer *printer, const struct roce_report *report,
                     const struct roce_series *series);
void roce_csv_hosts(struct roce_printer *printer, const struct roce_report *report,
                    const struct roce_series *series);
void roce_csv_operations(struct roce_printer *printer, const struct roce_report *report,
                         const struct roce_series *series);
void roce_csv_ranks(struct roce_printer *printer, const struct roce_report *report,
                    const struct roce_series *series);
void roce_csv_points(struct roce_printer *printer, const struct roce_report *report,
                     const struct roce_series *series);
void roce_csv_targets(struct roce_printer *printer, const struct roce_report *report,
                      const struct roce_series *series);
void roce_csv_queues(struct roce_printer *printer, const struct roce_report *report,
                     const struct roce_series *series);

#endif
