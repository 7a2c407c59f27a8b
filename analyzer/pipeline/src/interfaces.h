/* The interfaces as one stage has seen them so far. Stages run apart, so each has its own copy. */
#ifndef ROCE_PIPELINE_INTERFACES_H
#define ROCE_PIPELINE_INTERFACES_H

#include "capture/batch.h"
#include "engine/engine.h"

/* All zeros is empty. */
struct roce_interfaces {
    uint64_t drops; /* the sum of all growth */
    size_t count;
    struct roce_interface all[ROCE_MAX_INTERFACES];
};

/* Tells an engine of their links and speeds. */
void roce_interfaces_introduce(const struct roce_interface *interfaces, size_t count,
                               struct roce_engine *engine);

/* Takes in what has changed, and passes it on to `engine` unless that is NULL. */
void roce_interfaces_update(struct roce_interfaces *known, const struct roce_interface *changed,
                            size_t count, struct roce_engine *engine);

#endif
