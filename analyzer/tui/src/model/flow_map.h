/*
 * A connection that was merged from several points has no flows. This finds those that the
 * session's engine has for the same ends, which lead to its packets.
 */
#ifndef ROCE_TUI_FLOW_MAP_H
#define ROCE_TUI_FLOW_MAP_H

#include "base/array.h"
#include "engine/snapshot.h"

/* All zeros is empty, and free(map.halves.items) ends it. */
struct flow_map {
    struct roce_array halves;
};

/* From a snapshot of the session's engine. False if memory is short. */
bool flow_map_fill(struct flow_map *map, const struct roce_snapshot *snapshot);

/* Leaves 0 for an end that the engine does not know. */
void flow_map_apply(const struct flow_map *map, struct roce_connection *connection);

#endif
