/* Which of the files given with -r were captured in the same place, as `report` sees it. */
#ifndef ROCE_CLI_LIVE_POINTS_H
#define ROCE_CLI_LIVE_POINTS_H

#include "settings.h"

/*
 * Gives a number for each file, which files of one point share, to be freed; or NULL where they
 * are all one point, or cannot be read twice. False after a message.
 */
bool find_file_groups(const struct settings *settings, uint32_t **file_groups);

#endif
