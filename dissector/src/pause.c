#include "dissector/pause.h"

#include "base/bytes.h"

void roce_pause_decode(const struct roce_packet *packet, struct roce_pause *pause)
{
    *pause = (struct roce_pause){0};
    if (roce_has_header(packet, ROCE_HEADER_PAUSE)) {
        pause->enabled = 1 << ROCE_PRIORITY_ALL;
        pause->quanta[ROCE_PRIORITY_ALL] = roce_be16(roce_header(packet, ROCE_HEADER_PAUSE) + 2);
    } else if (roce_has_header(packet, ROCE_HEADER_PFC)) {
        const uint8_t *pfc = roce_header(packet, ROCE_HEADER_PFC);

        pause->enabled = pfc[3];
        for (size_t priority = 0; priority < ROCE_PRIORITIES; priority++)
            pause->quanta[priority] = roce_be16(pfc + 4 + 2 * priority);
    }
}
