/* Recognising NFS and SMB Direct, and passing their messages to the connection's queue. */
#include "files/files.h"

static bool take(const struct storage_ops *ops, struct step *step, struct half *half,
                 const struct message_event *send, struct roce_storage_message message)
{
    struct queue_event event = {.kind = EVENT_COMPLETION};

    if (half_protocol(half) ? half_protocol(half) != ops->upper.protocol : !message.certain)
        return false;
    half->protocol = (uint8_t)ops->upper.protocol;
    if (message.role == ROCE_STORAGE_COMMAND)
        event = (struct queue_event){.kind = EVENT_COMMAND, .command = message.command};
    else
        event.reply = message.reply;
    /* What goes the other way is a callback, or its reply. */
    return !message.role || !storage_may_send(half, event.kind) ||
           storage_take(ops, step, half, send, event);
}

static bool take_rpc(struct step *step, struct half *half, const struct message_event *send)
{
    enum roce_storage_role usual = queue_of(half)         ? ROCE_STORAGE_COMMAND
                                   : queue_of(half->peer) ? ROCE_STORAGE_REPLY
                                                          : ROCE_STORAGE_NEITHER;

    return take(&nfs_ops, step, half, send, roce_rpc_decode(&send->content, usual));
}

static bool take_smb(struct step *step, struct half *half, const struct message_event *send)
{
    uint32_t to_come = half->upper ? storage_of(half)->to_come : 0;
    bool taken = take(&smb_ops, step, half, send, roce_smb_decode(&send->content, &to_come));

    if (taken && half->upper)
        storage_of(half)->to_come = to_come;
    return taken;
}

static void on_service(struct step *step, struct half *client, struct roce_service service)
{
    storage_open(service.protocol == ROCE_PROTOCOL_NFS ? &nfs_ops : &smb_ops, step->shard, client);
}

const struct storage_ops nfs_ops = {
    .upper = {ROCE_PROTOCOL_NFS, .on_service = on_service, .take_send = take_rpc,
              STORAGE_UPPER_OPS},
};

const struct storage_ops smb_ops = {
    .upper = {ROCE_PROTOCOL_SMB_DIRECT, .on_service = on_service, .take_send = take_smb,
              STORAGE_UPPER_OPS},
};
