/* The files in a folder. */
#ifndef ROCE_POINTS_WALK_H
#define ROCE_POINTS_WALK_H

#include "base/array.h"
#include "capture/reader.h"

/*
 * Appends the path of each regular file, as a `char *` to be freed, in natural order: host2 comes
 * before host10. It goes into folders, but not into hidden ones or through links to folders. False,
 * and fills `error`, if one cannot be read.
 */
bool roce_walk_folder(const char *folder, struct roce_array *paths,
                      struct roce_capture_error *error);

#endif
