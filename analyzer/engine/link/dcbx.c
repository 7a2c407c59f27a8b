/* What link partners announce, and the priorities that this gives to DSCPs. */
#include "link/links.h"

static struct roce_dcbx_row *row_of(struct links *links, uint64_t source)
{
    for (size_t i = 0; i < links->dcbx_count; i++) {
        if (links->dcbx[i].source == source)
            return &links->dcbx[i];
    }
    return links->dcbx_count < DCBX_PARTNERS ? &links->dcbx[links->dcbx_count++] : NULL;
}

static void trust_dscp(struct links *links, uint64_t frame, uint8_t dscp, uint8_t announced)
{
    uint8_t known = links->timeline.priority_of_dscp[dscp];
    uint8_t priority = links->options->dscp_priority[dscp] < 0 ? announced : known;

    if (priority != known || !(links->timeline.trusted_dscps & set_bit(dscp)))
        links_change(links, &(struct timeline_change){.frame = frame,
                                                      .kind = CHANGE_PRIORITY,
                                                      .place = dscp,
                                                      .priority = priority});
}

void links_on_lldp(struct links *links, const struct roce_packet *packet)
{
    struct roce_dcbx_row announced = {.source = roce_source_mac(packet),
                                      .interface = packet->frame.interface,
                                      .frame = packet->frame.number,
                                      .time_ns = packet->frame.time_ns};

    if (!roce_dcbx_decode(packet, &announced.dcbx))
        return;
    struct roce_dcbx_row *row = row_of(links, announced.source);
    if (row)
        *row = announced;
    else
        links->over_limit[ROCE_LIMIT_DCBX]++;

    for (unsigned i = 0; i < announced.dcbx.application_count; i++) {
        const struct roce_dcbx_application *entry = &announced.dcbx.applications[i];

        if (entry->selector == ROCE_DCBX_DSCP && entry->value < ROCE_DSCP_COUNT)
            trust_dscp(links, announced.frame, (uint8_t)entry->value, entry->priority);
    }
}
