/* Prometheus's text format. A family's samples must follow its heading without a break. */
#ifndef ROCE_REPORT_PROMETHEUS_H
#define ROCE_REPORT_PROMETHEUS_H

#include "report/printer.h"

#define ROCE_PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"
#define ROCE_MAX_LABELS              6

/* Up to the first without a name. A value may hold any bytes; NULL is the empty string. */
struct roce_labels {
    struct {
        const char *name;
        const char *value;
    } at[ROCE_MAX_LABELS];
};

/* Names get "rocescope_" in front. `type` is "counter", "gauge", "histogram" or "summary". */
void roce_prometheus_family(struct roce_printer *printer, const char *name, const char *type,
                            const char *help);

/* `labels` may be NULL. */
void roce_prometheus_sample(struct roce_printer *printer, const char *name,
                            const struct roce_labels *labels, uint64_t value);
void roce_prometheus_seconds(struct roce_printer *printer, const char *name,
                             const struct roce_labels *labels, uint64_t ns);

#endif
