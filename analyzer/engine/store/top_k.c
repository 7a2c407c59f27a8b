#include "store/top_k.h"

void top_k_add(struct top_k *top, const struct roce_address *address, uint64_t count)
{
    unsigned least = 0;

    for (unsigned i = 0; i < TOP_K; i++) {
        if (roce_address_equal(&top->entries[i].address, address)) {
            top->entries[i].count += count;
            return;
        }
        least = top->entries[i].count < top->entries[least].count ? i : least;
    }
    top->entries[least].address = *address;
    top->entries[least].inherited = top->entries[least].count;
    top->entries[least].count += count;
}

struct top_entry top_k_first(const struct top_k *top, const struct roce_address *except)
{
    struct top_entry first = {&top->entries[0].address, 0};

    for (unsigned i = 0; i < TOP_K; i++) {
        uint64_t count = top->entries[i].count - top->entries[i].inherited;

        if (count > first.count &&
            !(except && roce_address_equal(&top->entries[i].address, except)))
            first = (struct top_entry){&top->entries[i].address, count};
    }
    return first;
}
