#include "interfaces.h"

#include "pipeline/inputs.h"

void roce_interfaces_update(struct roce_interfaces *known, const struct roce_interface *changed,
                            size_t count, struct roce_engine *engine)
{
    for (size_t i = 0; i < count; i++) {
        const struct roce_interface interface = changed[i];

        known->drops = roce_add_within_range(known->drops,
                                             interface.drops - known->all[interface.index].drops);
        known->all[interface.index] = interface;
        known->count = ROCE_MAX(known->count, interface.index + 1U);
        if (engine)
            roce_engine_set_link(engine, interface.index, interface.local_index);
        if (engine && interface.bits_per_second)
            roce_engine_set_link_speed(engine, interface.index, interface.bits_per_second);
    }
    if (engine && count)
        roce_engine_set_capture_drops(engine, known->drops);
}
