/* The points behind a view's fabric. */
#ifndef ROCE_LIVE_VIEW_POINTS_H
#define ROCE_LIVE_VIEW_POINTS_H

#include "points/names.h"
#include "state.h"

/* All zeros is empty. */
struct view_points {
    size_t count;
    struct roce_point *all; /* the first has the view's own snapshot */
    struct roce_input_point *described;
    struct roce_naming *namings;
};

/* With the lock, once the view has its snapshot and inputs. False if memory is short. */
bool roce_view_points_take(struct view_points *points, const struct roce_session *session,
                           struct roce_view *view);
void roce_view_points_free(struct view_points *points);

#endif
