#include "links.h"

static uint64_t bit_of(int64_t link)
{
    return UINT64_C(1) << link % 64;
}

void roce_links_observe(struct flow_links *links, roce_flow flow, uint16_t link)
{
    struct moment *recent = &links->recent[(flow ^ flow >> 32) % RECENT_SIGHTINGS];

    if (!flow || (recent->subject == flow && recent->first_ns == link))
        return;
    *recent = (struct moment){flow, link, link};
    links->foreign |= bit_of(link);
    roce_moments_add(&links->sightings, *recent);
    if (links->sightings.count > 2 * links->settled + RECENT_SIGHTINGS) {
        roce_moments_settle(&links->sightings);
        links->settled = links->sightings.count;
    }
}

void roce_links_settle(struct flow_links *links, const struct roce_array *chosen)
{
    const struct moment *sightings = links->sightings.items;

    for (size_t i = 0; i < links->sightings.count; i++) {
        if (roce_moments_cover(chosen, sightings[i].subject, 0))
            links->foreign &= ~bit_of(sightings[i].first_ns);
    }
}

bool roce_link_is_foreign(const struct flow_links *links, uint16_t link)
{
    return links->foreign & bit_of(link);
}
