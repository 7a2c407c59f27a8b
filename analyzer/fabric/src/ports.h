/* What samples add to the model: the switches' ports, each flow's path, and rules of their own. */
#ifndef FABRIC_PORTS_H
#define FABRIC_PORTS_H

#include "nics.h"

/* ports.c, once the flows are measured. */
void list_ports(struct model *model);
/* NULL for port 0, or one beyond the cap. */
struct roce_port_view *port_at(const struct model *model, const struct roce_address *agent,
                               uint32_t index);
struct roce_path path_of(const struct model *model, const struct flow *flow);
/* Gives the cause the port as its point. `port` may be NULL. */
void name_port(struct draft *draft, struct roce_port_view *port);

/* The same for a finding of drops, if all that switches have reported are at one port. */
void name_dropping_port(const struct model *model, struct draft *draft,
                        const struct roce_finding *finding);

/* sampled.c: the rules, which run before those on counters alone. */
void find_sampled_causes(struct model *model);

#endif
