/* The interfaces of all of a reader's sources, and which of them changed lately. */
#ifndef ROCE_CAPTURE_INTERFACES_H
#define ROCE_CAPTURE_INTERFACES_H

#include "capture/reader.h"

struct roce_interface_table {
    struct roce_interface all[ROCE_MAX_INTERFACES];
    uint64_t drops_between_packets[ROCE_MAX_INTERFACES];
    bool changed[ROCE_MAX_INTERFACES];
    bool any_changed;
    size_t count;
};

/* Returns NULL if the table is full. */
struct roce_interface *roce_interfaces_add(struct roce_interface_table *table);

/* A file may give drops packet by packet, as a running total, or both. The larger figure stands. */
void roce_interfaces_add_drops(struct roce_interface_table *table, uint16_t index, uint64_t drops);
void roce_interfaces_set_drops(struct roce_interface_table *table, uint16_t index, uint64_t total);
void roce_interfaces_set_stop(struct roce_interface_table *table, uint16_t index, int64_t time_ns);

/* Copies those that changed since the last call, and returns their number. */
size_t roce_interfaces_take_changes(struct roce_interface_table *table,
                                    struct roce_interface to[ROCE_MAX_INTERFACES]);

static inline uint64_t roce_saturating_add(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

#endif
