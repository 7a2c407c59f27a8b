#include "preferences.h"

#include "cli/values.h"
#include "registry.h"

#include <wsutil/report_message.h>

static preference_bool analyze = true;
static preference_bool check_icrc = true;
static preference_bool strict;
static const char *link_speed = "";

static void check_link_speed(void)
{
    uint64_t speed;

    if (*link_speed && !parse_speed(link_speed, &speed))
        report_failure("%s: \"%s\" is not a link speed such as 100G, and is ignored.",
                       registry_name("roce.link_speed"), link_speed);
}

void preferences_register(void)
{
    module_t *module = prefs_register_protocol(proto_roce, check_link_speed);

    prefs_register_bool_preference(
        module, "analyze", "Analyze connections",
        "Follow connections and PSNs, link related packets and raise findings", &analyze);
    prefs_register_bool_preference(module, "check_icrc", "Check the ICRC",
                                   "Verify the checksums of each RDMA packet that is whole",
                                   &check_icrc);
    prefs_register_bool_preference(module, "strict", "Check every rule of the transport",
                                   "For devices under test. It takes the capture as complete",
                                   &strict);
    prefs_register_string_preference(module, "link_speed", "Link speed",
                                     "Such as 100G. It turns the quanta of pause frames into time",
                                     &link_speed);
}

static void add_port(const char *table G_GNUC_UNUSED, ftenum_t type G_GNUC_UNUSED, void *key,
                     void *entry, void *context)
{
    struct roce_decode_options *options = context;
    dissector_handle_t handle = dtbl_entry_get_handle(entry);
    unsigned port = GPOINTER_TO_UINT(key);

    if (handle && port != ROCE_UDP_PORT && options->extra_port_count < ROCE_MAX_EXTRA_PORTS &&
        dissector_handle_get_protocol_index(handle) == proto_get_id_by_filter_name("infiniband"))
        options->extra_ports[options->extra_port_count++] = (uint16_t)port;
}

struct preferences preferences_read(void)
{
    struct preferences preferences = {
        .analyze = analyze, .strict = strict, .decode.skip_crc = !check_icrc};

    if (!parse_speed(link_speed, &preferences.link_speed))
        preferences.link_speed = 0;
    dissector_table_foreach("udp.port", add_port, &preferences.decode);
    return preferences;
}
