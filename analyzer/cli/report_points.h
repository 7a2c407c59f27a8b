/* From the groups of files to the points of a report, each analysed by itself. */
#ifndef ROCE_CLI_REPORT_POINTS_H
#define ROCE_CLI_REPORT_POINTS_H

#include "report_reading.h"
#include "summary/summary.h"

/* What one group gave. */
struct outcome {
    struct reading reading;
    struct roce_summary *summary; /* in its place */
    char *problem;                /* in the place of both: why the summary could not be read */
};

/* All zeros is empty. The arrays are in one order, and so are the points of `inputs`. */
struct points {
    size_t count;
    struct roce_point *all;
    struct analysis **analyses;         /* NULL for a summary's */
    const struct roce_inputs **origins; /* what each was read from */
    struct roce_inputs inputs;          /* of all together */

    size_t outcome_count;
    struct outcome *outcomes;
};

/* False after a message; close it either way. The request must outlive it. */
bool points_analyse(struct points *points, struct request *request,
                    const struct given_files *files);
void points_close(struct points *points);

/* Writes them as a summary. False after a message. */
bool points_summarise(const struct points *points, struct roce_printer *printer);

#endif
