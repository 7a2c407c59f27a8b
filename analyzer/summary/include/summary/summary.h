/* The results of capture points as a small file, without payload. See docs/summaries.md. */
#ifndef ROCE_SUMMARY_SUMMARY_H
#define ROCE_SUMMARY_SUMMARY_H

#include "base/array.h"
#include "fabric/fabric.h"
#include "pipeline/inputs.h"
#include "report/printer.h"

struct roce_summary_point {
    struct roce_point point;
    struct roce_inputs inputs;
};

/* The caller flushes the printer. A shortage of memory becomes the printer's error. */
void roce_summary_write(struct roce_printer *printer, const struct roce_summary_point *points,
                        size_t count);

/* It owns all that its points refer to. Their snapshots have copies and trails. */
struct roce_summary {
    size_t point_count; /* at least one */
    struct roce_summary_point *points;
    struct roce_array texts;
};

/* Whether it is a regular file that begins as a summary does, or is empty and named as one. */
bool roce_is_summary(const char *path);

/* All or nothing: NULL, with a line in `error` that names the file and the cause. */
struct roce_summary *roce_summary_read(const char *path, struct roce_capture_error *error);
void roce_summary_free(struct roce_summary *summary);

#endif
