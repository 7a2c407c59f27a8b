/* Registering the protocol, and fields that are made from tables at start-up. */
#ifndef ROCE_PLUGIN_REGISTRY_H
#define ROCE_PLUGIN_REGISTRY_H

#include "compat.h"
#include "engine/findings.h"

#define PROTOCOL_NAME "rocescope"

extern int proto_roce;

/* False if the protocol can have neither "roce" nor PROTOCOL_NAME as its filter name. */
bool registry_register_protocol(void);

/* `name` starts with "roce". Gives it with the filter name that the protocol got in its place. */
const char *registry_name(const char *name);

/* Each of these returns an id. Strings other than the name must live for ever. */
int registry_field_like(const header_field_info *field);
int registry_field(const char *name, const char *label, enum ftenum type, int display,
                   const char *description);
int registry_text(const char *name, const char *label);
int registry_severity(const char *name);
int registry_frame_link(const char *name, const char *label, ft_framenum_type_t mark);
int registry_subtree(void);
expert_field *registry_expert(const char *name, int group, enum roce_severity severity,
                              const char *summary);

/* Marks the item as worked out, which Wireshark shows in square brackets. */
static inline proto_item *generated(proto_item *item)
{
    proto_item_set_generated(item);
    return item;
}

#endif
