/* What Wireshark looks for in a plugin, and the order in which the parts are registered. */
#include "columns.h"
#include "dissect.h"
#include "ends.h"
#include "preferences.h"
#include "registry.h"
#include "session.h"
#include "taps.h"
#include "text_items.h"
#include "trees.h"

#define EXPORT __attribute__((visibility("default")))

EXPORT const char plugin_version[] = ROCE_VERSION;
EXPORT const int plugin_want_major = WIRESHARK_VERSION_MAJOR;
EXPORT const int plugin_want_minor = WIRESHARK_VERSION_MINOR;

EXPORT void plugin_register(void);

static void register_protocol(void)
{
    if (!registry_register_protocol())
        return;
    header_tree_register();
    end_tree_register();
    analysis_tree_register();
    storage_tree_register();
    text_items_register();
    finding_tree_register();
    cause_tree_register();
    preferences_register();
    session_register();
    ends_register();
    columns_register();
    dissect_register();
    conversations_register();
    flow_graph_register();
    follow_register();
    response_times_register();
}

static void register_listeners(void)
{
    if (proto_roce < 0)
        return;
    statistics_register();
    report_register();
    graphs_register();
}

void plugin_register(void)
{
    /* By the handoff, every other protocol has its name, so a clash with ours can be seen. */
    static const proto_plugin protocol = {.register_handoff = register_protocol};
    static const tap_plugin listeners = {register_listeners};

    proto_register_plugin(&protocol);
    tap_register_plugin(&listeners);
}

#ifdef HAVE_PLUGIN_DESCRIBE
EXPORT uint32_t plugin_describe(void);

uint32_t plugin_describe(void)
{
    return WS_PLUGIN_DESC_DISSECTOR | WS_PLUGIN_DESC_TAP_LISTENER;
}
#endif
