/* Which links each flow passes on, to tell whose pause frames an extract needs. */
#ifndef ROCE_EXTRACT_LINKS_H
#define ROCE_EXTRACT_LINKS_H

#include "engine/verdict.h"
#include "moments.h"

#define RECENT_SIGHTINGS 1024

/* All zeros is empty. The sets have a bit for each link, folded to 64. */
struct flow_links {
    struct roce_array sightings; /* moments of flows, with a link in place of the times */
    size_t settled;              /* how many there were when repeats were last taken out */
    struct moment recent[RECENT_SIGHTINGS];
    uint64_t foreign; /* links that carry data; once settled, only that of other flows */
};

void roce_links_observe(struct flow_links *links, roce_flow flow, uint16_t link);

/* `chosen` are settled moments whose subjects are flows. */
void roce_links_settle(struct flow_links *links, const struct roce_array *chosen);

/* Without its own traffic in the extract, such a link would pass for a tap's feed of pauses. */
bool roce_link_is_foreign(const struct flow_links *links, uint16_t link);

#endif
