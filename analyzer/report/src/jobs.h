/* Jobs in the report's formats. */
#ifndef ROCE_REPORT_JOBS_H
#define ROCE_REPORT_JOBS_H

#include "page.h"
#include "report/report.h"

/* Whether any of its members is among the hosts that were asked for. */
bool roce_scope_has_job(const struct roce_scope *scope, const struct roce_job *job);

void roce_json_jobs(struct roce_printer *printer, const struct roce_report *report);

/* Returns whether it has shown the ranks of a job that is the first thing to fix. */
bool roce_text_jobs(struct page *page, const struct roce_report *report);

#endif
