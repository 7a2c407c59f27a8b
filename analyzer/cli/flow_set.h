/*
 * The flows of the selected connections. Which halves pair, and what number a connection gets, is
 * known only at the end of a capture, so picking out its packets takes a pass to find these first.
 */
#ifndef ROCE_CLI_FLOW_SET_H
#define ROCE_CLI_FLOW_SET_H

#include "settings.h"

struct number_set {
    uint64_t *numbers; /* ascending */
    size_t count;
    size_t capacity;
};

struct flow_set {
    struct number_set flows;
    struct number_set request_frames; /* a CM request passes before its connection has a flow */
};

/*
 * Reads the inputs through. The result holds for another run with the same settings. On failure,
 * says why and leaves nothing to free.
 */
bool flow_set_select(struct flow_set *set, const struct settings *settings);
bool flow_set_has(const struct flow_set *set, const struct roce_packet *packet,
                  const struct roce_verdict *verdict);
void flow_set_free(struct flow_set *set);

#endif
