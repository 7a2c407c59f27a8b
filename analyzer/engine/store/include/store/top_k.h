/* The most frequent of an unbounded set of addresses, in fixed space ("space saving"). */
#ifndef STORE_TOP_K_H
#define STORE_TOP_K_H

#include "dissector/address.h"
#include "engine/caps.h"

/* All zeros is empty. */
struct top_k {
    struct {
        struct roce_address address;
        uint64_t count;
        uint64_t inherited; /* from the address that it displaced */
    } entries[TOP_K];
};

struct top_entry {
    const struct roce_address *address;
    uint64_t count; /* at least */
};

void top_k_add(struct top_k *top, const struct roce_address *address, uint64_t count);

/* The most frequent but for `except`, which may be NULL. */
struct top_entry top_k_first(const struct top_k *top, const struct roce_address *except);

#endif
