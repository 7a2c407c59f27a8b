/* The busiest EtherTypes, IP protocols and ports among the frames that are not analysed. */
#ifndef STORE_OTHERS_H
#define STORE_OTHERS_H

#include "engine/snapshot.h"

#define OTHER_SETS 32
#define OTHER_WAYS 8

/*
 * The Space-Saving algorithm, in each set of a small hash table: in a full set, a new number takes
 * the place of the least busy one, and inherits its weight. So a port scan cannot push out what
 * is busy, and a count is never too high. All zeros is empty.
 */
struct other_counts {
    struct other_entry {
        struct roce_other_row row; /* with the packets since it took its place */
        uint64_t weight;
    } sets[OTHER_SETS][OTHER_WAYS];
};

/* Whether the frame's kind comes with such a number. Only those frames are counted. */
bool others_have_number(const struct roce_packet *packet);
void others_count(struct other_counts *counts, uint8_t other, uint16_t number);
void others_merge(struct other_counts *into, const struct other_counts *from);

/* Busiest first. Returns how many rows it filled. */
size_t others_busiest(const struct other_counts *counts,
                      struct roce_other_row rows[ROCE_OTHER_ROWS]);

#endif
