/* The difference between two runs, as text or JSON. */
#ifndef ROCE_REPORT_DIFF_H
#define ROCE_REPORT_DIFF_H

#include "diff/diff.h"
#include "report/printer.h"

struct roce_diff_report {
    const struct roce_diff *diff;
    const char *names[ROCE_RUNS];
    bool complete[ROCE_RUNS];
    size_t top; /* rows in a list; 0 is a few in text, and all in JSON */
    bool color;
    size_t width;
};

void roce_diff_text(struct roce_printer *printer, const struct roce_diff_report *report);
void roce_diff_json(struct roce_printer *printer, const struct roce_diff_report *report);

#endif
