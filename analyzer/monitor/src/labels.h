/* What the stream and the metrics call things. */
#ifndef ROCE_MONITOR_LABELS_H
#define ROCE_MONITOR_LABELS_H

#include "live/session.h"
#include "points/router.h"

#define POINT_NAME_SIZE 256

/* As of the last look. */
struct point_names {
    size_t count;
    char of[ROCE_STREAM_POINTS][POINT_NAME_SIZE];
};

/* NULL unless there are several. */
static inline const char *point_label(const struct point_names *names, size_t point)
{
    return names->count > 1 && point < names->count ? names->of[point] : NULL;
}

/* The interfaces of files may lack names or share them, and two series must not look alike. */
static inline struct roce_phrase interface_label(const struct roce_session_status *status,
                                                 size_t index)
{
    if (status->is_live && index < status->interface_count)
        return roce_phrase("%s", status->interfaces[index].interface.name);
    return roce_phrase("%zu", index);
}

/* The `cause` of a finding that is its own cause, such as "path-lost"; or NULL. */
static inline const char *variant_label(const struct roce_cause *cause)
{
    return cause->kind == ROCE_CAUSE_FINDING ? roce_finding_types[cause->finding].cause : NULL;
}

#endif
