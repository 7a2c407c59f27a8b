/* The storage command or completion that the packet brought, and what it took. */
#include "frame.h"
#include "registry.h"
#include "trees.h"

static struct {
    int storage, subtree;
    int protocol, command, id, request_in, status, failed;
    int latency, network_time, after_data;
} ids;

static int register_time(const char *name, const char *label, const char *blurb)
{
    return registry_field(name, label, FT_RELATIVE_TIME, BASE_NONE, blurb);
}

void storage_tree_register(void)
{
    ids.storage = registry_field("roce.storage", "Storage", FT_NONE, BASE_NONE,
                                 "A command or completion of NVMe-oF, NFS or SMB Direct");
    ids.subtree = registry_subtree();
    ids.protocol = registry_field("roce.storage.protocol", "Protocol", FT_STRING, BASE_NONE, NULL);
    ids.command = registry_field("roce.storage.command", "Command", FT_STRING, BASE_NONE, NULL);
    ids.id = registry_field("roce.storage.id", "ID", FT_UINT64, BASE_DEC,
                            "NVMe's command ID, RPC's XID or SMB's message ID");
    ids.request_in = registry_frame_link("roce.storage.completes", "Completes the command in frame",
                                         FT_FRAMENUM_REQUEST);
    ids.status = registry_field("roce.storage.status", "Status", FT_UINT32, BASE_HEX, NULL);
    ids.failed = registry_field("roce.storage.failed", "Failed", FT_NONE, BASE_NONE, NULL);
    ids.latency = register_time("roce.storage.latency", "Time since the command", NULL);
    ids.network_time = register_time("roce.storage.network_time", "The network's part of that",
                                     "With packets unacknowledged, resent or paused");
    ids.after_data = register_time("roce.storage.after_data", "Time since the data was read", NULL);
}

static void add_name(proto_tree *tree, tvbuff_t *tvb, int id, const char *name)
{
    if (name)
        generated(proto_tree_add_string(tree, id, tvb, 0, 0, name));
}

static void add_known_time(proto_tree *tree, tvbuff_t *tvb, int id, int64_t ns)
{
    nstime_t time = nstime_from_ns(ns);

    if (ns >= 0)
        generated(proto_tree_add_time(tree, id, tvb, 0, 0, &time));
}

static void add_completion(proto_tree *tree, tvbuff_t *tvb, const struct roce_capsule *capsule)
{
    uint32_t command = capsule->command_frame ? session_frame_number(capsule->command_frame) : 0;

    if (command)
        generated(proto_tree_add_uint(tree, ids.request_in, tvb, 0, 0, command));
    generated(proto_tree_add_uint(tree, ids.status, tvb, 0, 0, capsule->status));
    if (capsule->failed)
        generated(proto_tree_add_item(tree, ids.failed, tvb, 0, 0, ENC_NA));
    add_known_time(tree, tvb, ids.latency, capsule->latency_ns);
    add_known_time(tree, tvb, ids.network_time, capsule->network_ns);
    add_known_time(tree, tvb, ids.after_data, capsule->after_data_ns);
}

void storage_tree_add(proto_tree *tree, const struct visit *visit)
{
    const struct roce_capsule *capsule = &visit->record->verdict.capsule;
    tvbuff_t *tvb = visit->tvb;

    if (!capsule->kind)
        return;
    tree = proto_item_add_subtree(
        generated(proto_tree_add_item(tree, ids.storage, tvb, 0, 0, ENC_NA)), ids.subtree);
    add_name(tree, tvb, ids.protocol, roce_protocol_name(capsule->operation.protocol));
    if (capsule->kind != ROCE_CAPSULE_UNMATCHED)
        add_name(tree, tvb, ids.command, roce_operation_name(capsule->operation));
    generated(proto_tree_add_uint64(tree, ids.id, tvb, 0, 0, capsule->id));
    if (capsule->kind != ROCE_CAPSULE_COMMAND)
        add_completion(tree, tvb, capsule);
}
