/* The mappings that roce_reader_guard_mappings() protects from SIGBUS. */
#ifndef ROCE_CAPTURE_GUARD_H
#define ROCE_CAPTURE_GUARD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct roce_guard_slot;

/*
 * From now on a fault in the range sets `*faulted`, and the lost pages read as zeros. `*slot` is
 * NULL if the program did not ask for the guard. Returns false if no slot is free.
 */
bool roce_guard_add(const uint8_t *start, size_t size, atomic_bool *faulted,
                    struct roce_guard_slot **slot);
void roce_guard_remove(struct roce_guard_slot *slot);

#endif
