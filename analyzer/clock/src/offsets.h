/*
 * Whether the two directions between hosts were stamped by different clocks. An answer cannot come
 * before what it answers, and they cannot all come later than any round trip takes.
 */
#ifndef CLOCK_OFFSETS_H
#define CLOCK_OFFSETS_H

#include "engine/trust.h"
#include "witness.h"

struct offsets {
    struct roce_array pairs; /* those whose clocks differ, by their hash */
    int64_t largest_ns;
    size_t answers; /* that were seen with their requests, of any hosts */
    /* For the frames of no such pair, where each direction has its own interfaces. */
    int64_t by_interface_ns[ROCE_MAX_INTERFACES];
};

/* Sorts the witness's marks. */
void offsets_find(struct witness *witness, struct offsets *offsets);
void offsets_destroy(struct offsets *offsets);

/* What moves the earlier clock's frames up to the later clock. */
int64_t offset_of_frame(const struct offsets *offsets, const struct roce_decode_options *options,
                        const struct roce_frame *frame);

/* Two clocks in one stream look like steps, strays and disorder too. This takes those back. */
void blame_offset(struct roce_clock_faults *faults, const struct offsets *offsets);

#endif
