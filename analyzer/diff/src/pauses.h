/* For how much of its working time an end was paused. */
#ifndef DIFF_PAUSES_H
#define DIFF_PAUSES_H

#include "fabric/fabric.h"
#include "noise.h"

/* With work under way; 0 where it is not known. */
double time_at_work(const struct roce_end *end);

/*
 * For each of the fabric's hosts: how long it paused what comes to it, out of the time for which it
 * was receiving, in so many XOFFs. To be freed; NULL if memory is short.
 */
struct share *pauses_of_hosts(const struct roce_fabric *fabric);

/* Adds the pauses that one end of a connection met. `of_hosts` is from the function above. */
void add_pause_share(struct share *sum, const struct roce_fabric *fabric,
                     const struct share *of_hosts, size_t index, unsigned end);

#endif
