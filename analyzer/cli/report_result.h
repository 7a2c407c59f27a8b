/* From the points to what a writer is given: the fabric, the scope and the series. */
#ifndef ROCE_CLI_REPORT_RESULT_H
#define ROCE_CLI_REPORT_RESULT_H

#include "report_dumps.h"
#include "report_points.h"

/* All zeros is empty. */
struct report_result {
    struct roce_report report;
    const struct roce_series *series; /* NULL unless the writer needs any */

    struct roce_fabric *fabric;
    struct roce_log_answers *log;
    struct roce_window_view window; /* of several points together */
    struct roce_series *empty_series;
    struct roce_point_series point_series[ROCE_SERIES_POINTS + ROCE_SERIES_CAUSES];
    struct reading rereadings[ROCE_SERIES_CAUSES];
};

/* False after a message; free it either way. */
bool report_result_make(struct report_result *result, const struct points *points,
                        const struct given_dumps *dumps, const struct request *request);
/* Then looks up the errors of the log, which may be NULL. False after a message. */
bool report_result_answer(struct report_result *result, const struct roce_log *log);
void report_result_free(struct report_result *result);

#endif
