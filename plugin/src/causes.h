/* Attaching the causes to the records of the frames where they begin. */
#ifndef ROCE_PLUGIN_CAUSES_H
#define ROCE_PLUGIN_CAUSES_H

#include "fabric/fabric.h"
#include "session.h"

/* The words are kept with the numbers, since they need the fabric, which does not last. */
struct cause {
    struct cause *next; /* on the same frame, and no worse */
    struct roce_cause facts;
    const char *title;
    const char *summary;
    const char *cost; /* or NULL */
    const char *advice;
};

/* After the findings. Replaces the causes that an earlier call has attached. */
void causes_attach(const struct roce_fabric *fabric);

#endif
