/* Reports on a snapshot. */
#ifndef ROCE_REPORT_REPORT_H
#define ROCE_REPORT_REPORT_H

#include "pipeline/inputs.h"
#include "report/log_answers.h"
#include "report/printer.h"
#include "report/ranking.h"
#include "report/selection.h"
#include "report/units.h"

#define ROCE_DEFAULT_TOP 10
#define ROCE_TOP_ALL     SIZE_MAX

bool roce_inputs_complete(const struct roce_inputs *inputs);

/* Whether there are pauses whose length is unknown for want of a link speed. */
bool roce_has_untimed_pauses(const struct roce_snapshot *snapshot);

/* With several points, those among the first so many that were read from captures have series. */
#define ROCE_SERIES_POINTS 16
/* So do the points of this many causes, for which their captures are read again. */
#define ROCE_SERIES_CAUSES 4

struct roce_assertion;
struct roce_series;

struct roce_point_series {
    uint32_t point;          /* among the fabric's */
    struct roce_scope scope; /* of that point's own snapshot, which its series refer to */
    const struct roce_series *series;
};

/* Only `scope` is required. */
struct roce_report {
    struct roce_scope scope;
    const struct roce_fabric *fabric; /* whose snapshot the scope is of; NULL for no causes */
    struct roce_inputs inputs;
    const struct roce_log_answers *log; /* NULL without a job's log */
    /* With several points, a writer that needs series finds them here, and is given empty ones. */
    size_t point_series_count;
    const struct roce_point_series *point_series;
    /* With neither of these, JSON has all connections, in the order of their numbers. */
    const struct roce_order *order; /* of connections; NULL is by bytes */
    size_t top;                     /* rows in a list; 0 is ROCE_DEFAULT_TOP in text, all in JSON */
    size_t assertion_count;         /* see report/conformance.h */
    const struct roce_assertion *assertions;
    size_t storage_rows; /* the most targets, and queues of a protocol, that JSON lists; 0 is all */
    bool color;
    bool brief;   /* text: the verdict and a few rows, without the sections of detail */
    size_t width; /* text: in columns; 0 is 100 */
};

/* The caller flushes the printer. A shortage of memory becomes the printer's error. */
void roce_report_text(struct roce_printer *printer, const struct roce_report *report);
void roce_report_json(struct roce_printer *printer, const struct roce_report *report);

#endif
