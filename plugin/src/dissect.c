#include "dissect.h"

#include "columns.h"
#include "frame.h"
#include "registry.h"
#include "trees.h"

static int tap;
static int root_subtree;

static int start_of_rdma(const struct roce_packet *packet)
{
    if (packet->kind == ROCE_KIND_TCP)
        return (int)MIN(packet->payload_offset, packet->captured_end);
    return packet->kind == ROCE_KIND_TRANSPORT ? packet->offsets[ROCE_HEADER_BTH] : 0;
}

static proto_tree *add_root(proto_tree *tree, const struct visit *visit)
{
    int start = start_of_rdma(&visit->packet);
    int length = MAX((int)visit->packet.captured_end - start, 0);

    return proto_item_add_subtree(
        proto_tree_add_item(tree, proto_roce, visit->tvb, start, length, ENC_NA), root_subtree);
}

static void show(proto_tree *tree, const struct visit *visit)
{
    const struct record *record = visit->record;
    bool has_expert_items = record && (record->verdict.flags || record->findings || record->causes);
    bool is_wanted = proto_field_is_referenced(tree, proto_roce);

    columns_fill(visit);
    if (!is_wanted && !has_expert_items)
        return;

    proto_tree *root = add_root(tree, visit);

    if (is_wanted && packet_is_of_interest(&visit->packet))
        header_tree_add(root, visit);
    if (is_wanted)
        end_tree_add(root, visit);
    if (record) {
        analysis_tree_add(root, visit);
        storage_tree_add(root, visit);
        cause_tree_add(root, visit);
        finding_tree_add(root, visit);
    }
}

static int dissect(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, void *data G_GNUC_UNUSED)
{
    struct roce_frame frame;
    struct visit visit;

    if (!frame_from_wireshark(tvb, pinfo, &frame))
        return 0;
    roce_decode(&session_preferences()->decode, &frame, &visit.packet);
    visit.tvb = tvb;
    visit.pinfo = pinfo;
    visit.record = session_visit(pinfo, &visit.packet);
    if (!visit.record && !packet_is_of_interest(&visit.packet))
        return 0;
    show(tree, &visit);
    if (have_tap_listener(tap))
        tap_queue_packet(tap, pinfo, wmem_memdup(pinfo->pool, &visit, sizeof visit));
    return (int)frame.captured_length;
}

static uint32_t connection_of(packet_info *pinfo)
{
    const struct record *record = session_record_of(pinfo);

    return record ? session_connection(record) : 0;
}

static filter_bool has_connection(FILTER_PARAMETERS)
{
    return connection_of(pinfo) != 0;
}

char *dissect_connection_filter(uint32_t number)
{
    return g_strdup_printf("%s.connection == %u", proto_get_protocol_filter_name(proto_roce),
                           number);
}

static char *connection_filter(FILTER_PARAMETERS)
{
    return dissect_connection_filter(connection_of(pinfo));
}

const char *dissect_tap_name(void)
{
    return proto_get_protocol_filter_name(proto_roce);
}

void dissect_register(void)
{
    const char *name = proto_get_protocol_filter_name(proto_roce);

    root_subtree = registry_subtree();
    tap = register_tap(dissect_tap_name());
    register_postdissector(create_dissector_handle(dissect, proto_roce));
    register_conversation_filter(name, "RDMA connection", has_connection,
                                 connection_filter FILTER_USER_DATA);
    add_conversation_filter_protocol(name);
}
