/* A plugin that registers the protocol "roce", as a later Wireshark might. */
#include <epan/packet.h>
#include <ws_version.h>

#pragma GCC visibility push(default)
const char plugin_version[] = "1";
const int plugin_want_major = WIRESHARK_VERSION_MAJOR;
const int plugin_want_minor = WIRESHARK_VERSION_MINOR;
void plugin_register(void);
#pragma GCC visibility pop

static void take_name(void)
{
    proto_register_protocol("RDMA over Converged Ethernet", "RoCE", "roce");
}

void plugin_register(void)
{
    static const proto_plugin plugin = {.register_protoinfo = take_name};

    proto_register_plugin(&plugin);
}
