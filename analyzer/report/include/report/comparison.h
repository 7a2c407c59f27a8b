/* The result of comparing two captures, as text or JSON. */
#ifndef ROCE_REPORT_COMPARISON_H
#define ROCE_REPORT_COMPARISON_H

#include "compare/comparison.h"
#include "report/printer.h"

struct roce_comparison_report {
    const struct roce_comparison *comparison;
    const char *names[ROCE_SIDE_COUNT];
    bool complete[ROCE_SIDE_COUNT];

    /* For text alone: the first packets of each fate, and how many directions to show. */
    struct {
        const struct roce_difference *items;
        size_t count;
    } examples[ROCE_FATE_COUNT];
    size_t top;
    bool color;
};

void roce_comparison_text(struct roce_printer *printer, const struct roce_comparison_report *whole);

/* JSON is written as the packets are settled, so these come in this order, each list in full. */
void roce_comparison_json_start(struct roce_printer *printer);
void roce_comparison_json_missing(struct roce_printer *printer,
                                  const struct roce_difference *difference);
void roce_comparison_json_between(struct roce_printer *printer);
void roce_comparison_json_changed(struct roce_printer *printer,
                                  const struct roce_difference *difference);
void roce_comparison_json_finish(struct roce_printer *printer,
                                 const struct roce_comparison_report *report);

#endif
