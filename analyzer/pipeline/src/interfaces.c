#include "interfaces.h"

#include "pipeline/inputs.h"

void roce_interfaces_introduce(const struct roce_interface *interfaces, size_t count,
                               struct roce_engine *engine)
{
    for (const struct roce_interface *it = interfaces; it < interfaces + count; it++) {
        roce_engine_set_link(engine, it->index, it->local_index);
        if (it->bits_per_second)
            roce_engine_set_link_speed(engine, it->index, it->bits_per_second);
    }
}

void roce_interfaces_update(struct roce_interfaces *known, const struct roce_interface *changed,
                            size_t count, struct roce_engine *engine)
{
    for (size_t i = 0; i < count; i++) {
        const struct roce_interface interface = changed[i];

        known->drops = roce_add_within_range(known->drops,
                                             interface.drops - known->all[interface.index].drops);
        known->all[interface.index] = interface;
        known->count = ROCE_MAX(known->count, interface.index + 1U);
    }
    if (!engine || !count)
        return;
    roce_interfaces_introduce(changed, count, engine);
    roce_engine_set_capture_drops(engine, known->drops);
}
