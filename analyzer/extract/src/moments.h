/* Stretches of time, each for one subject: a flow, a pair of hosts, the link. */
#ifndef ROCE_EXTRACT_MOMENTS_H
#define ROCE_EXTRACT_MOMENTS_H

#include "base/array.h"
#include "dissector/address.h"

struct moment {
    uint64_t subject;
    int64_t first_ns;
    int64_t last_ns;
};

void roce_moments_add(struct roce_array *moments, struct moment moment);

/* Sorts and merges, which roce_moments_cover() relies on. */
void roce_moments_settle(struct roce_array *moments);
bool roce_moments_cover(const struct roce_array *moments, uint64_t subject, int64_t time_ns);

/* A subject for an address and a number, such as a port. The sum of two names a pair. */
uint64_t roce_end_subject(const struct roce_address *address, uint64_t number);

#endif
