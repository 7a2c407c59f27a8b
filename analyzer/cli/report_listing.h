/* Puts what the groups gave into one list of named points, and one description of the inputs. */
#ifndef ROCE_CLI_REPORT_LISTING_H
#define ROCE_CLI_REPORT_LISTING_H

#include "report_points.h"

/* Fills all of `points` from its outcomes. False if memory is short; unlist them either way. */
bool list_points(struct points *points, const struct request *request,
                 const struct given_files *files);
void unlist_points(struct points *points);

#endif
