#include "interfaces.h"

static void mark_changed(struct roce_interface_table *table, uint16_t index)
{
    table->changed[index] = true;
    table->any_changed = true;
}

struct roce_interface *roce_interfaces_add(struct roce_interface_table *table)
{
    if (table->count == ROCE_MAX_INTERFACES)
        return NULL;
    uint16_t index = (uint16_t)table->count++;
    table->all[index].index = index;
    mark_changed(table, index);
    return &table->all[index];
}

void roce_interfaces_add_drops(struct roce_interface_table *table, uint16_t index, uint64_t drops)
{
    uint64_t *sum = &table->drops_between_packets[index];

    *sum = roce_saturating_add(*sum, drops);
    roce_interfaces_set_drops(table, index, *sum);
}

void roce_interfaces_set_drops(struct roce_interface_table *table, uint16_t index, uint64_t total)
{
    struct roce_interface *interface = &table->all[index];

    if (interface->drops_known && total <= interface->drops)
        return;
    interface->drops = total;
    interface->drops_known = true;
    mark_changed(table, index);
}

void roce_interfaces_set_stop(struct roce_interface_table *table, uint16_t index, int64_t time_ns)
{
    table->all[index].stopped_ns = time_ns;
    mark_changed(table, index);
}

size_t roce_interfaces_take_changes(struct roce_interface_table *table,
                                    struct roce_interface to[ROCE_MAX_INTERFACES])
{
    size_t count = 0;

    if (!table->any_changed)
        return 0;
    for (size_t i = 0; i < table->count; i++) {
        if (table->changed[i])
            to[count++] = table->all[i];
        table->changed[i] = false;
    }
    table->any_changed = false;
    return count;
}
