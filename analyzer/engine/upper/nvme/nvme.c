/* Recognising NVMe-oF, and passing its capsules to the connection's queue. */
#include "nvme/nvme.h"

#include "findings.h"

static void on_service(struct step *step, struct half *client, struct roce_service service)
{
    struct queue *queue = storage_open(&nvme_ops, step->shard, client);

    if (!queue)
        return;
    queue->id = service.queue;
    queue->role = service.queue ? ROCE_NVME_IO_QUEUE : ROCE_NVME_ADMIN_QUEUE;
}

static bool take_command(struct step *step, struct half *half, const struct message_event *send,
                         const struct roce_nvme_command *command)
{
    struct queue_event event = {
        .kind = EVENT_COMMAND,
        .nvme = {command->queue, command->role, .connects = command->connects},
        .command = {.id = command->id,
                    .buffers = {{command->address, command->key,
                                 command->keyed ? command->length : 0}},
                    .length = command->length,
                    .operation = {ROCE_PROTOCOL_NVME, command->opcode,
                                  .variant = command->fabrics_type}},
    };

    if (!command->regular && !half->protocol)
        return false;
    struct queue *queue = storage_open(&nvme_ops, step->shard, half);

    if (queue && !half->protocol && ++queue->regular_commands > 1)
        half->protocol = ROCE_PROTOCOL_NVME;
    return queue && storage_take(&nvme_ops, step, half, send, event);
}

/* False if the message is nothing that this half of an NVMe-oF connection would send. */
static bool take_capsule(struct step *step, struct half *half, const struct message_event *send)
{
    struct roce_nvme_command command;
    struct roce_nvme_completion completion;

    if (half_protocol(half) && half_protocol(half) != ROCE_PROTOCOL_NVME)
        return false;
    if (storage_may_send(half, EVENT_COMMAND) && roce_nvme_command_decode(&send->content, &command))
        return take_command(step, half, send, &command);
    return storage_may_send(half, EVENT_COMPLETION) &&
           roce_nvme_completion_decode(&send->content, &completion) &&
           storage_take(
               &nvme_ops, step, half, send,
               (struct queue_event){
                   .kind = EVENT_COMPLETION,
                   .nvme = {completion.queue, .do_not_retry = completion.do_not_retry},
                   .reply = {completion.id, completion.status, .failed = completion.status},
               });
}

static enum roce_command_kind kind_of(struct roce_command_type operation)
{
    if (operation.admin || operation.code == ROCE_NVME_OP_FABRICS)
        return ROCE_COMMAND_ADMIN;
    return operation.code == ROCE_NVME_OP_READ    ? ROCE_COMMAND_READ
           : operation.code == ROCE_NVME_OP_WRITE ? ROCE_COMMAND_WRITE
                                                  : ROCE_COMMAND_OTHER;
}

static void on_command(struct queue *queue, const struct queue_event *event,
                       struct open_command *open)
{
    struct roce_command_type *operation = &open->command.operation;

    if (event->nvme.connects)
        queue->id = event->nvme.queue;
    if (event->nvme.connects || queue->role == ROCE_NVME_EITHER)
        queue->role = event->nvme.role;
    if (queue->role == ROCE_NVME_ADMIN_QUEUE)
        queue->id = 0;

    /* What shows no role is most often Identify or Get Log Page for one namespace. */
    operation->admin = queue->role == ROCE_NVME_ADMIN_QUEUE ||
                       (queue->role == ROCE_NVME_EITHER &&
                        (operation->code == ROCE_NVME_OP_READ || !roce_operation_name(*operation)));
    open->command.kind = (uint8_t)kind_of(*operation);
    open->command.waits = operation->admin && operation->code == ROCE_NVME_OP_ASYNC_EVENT;
    open->expects_data = open->command.buffers[0].length;
}

static void on_completion(const struct step *step, struct half *host,
                          const struct open_command *open, const struct queue_event *event)
{
    struct queue *queue = storage_of(host)->queue;

    if (open && queue->id == ROCE_UNKNOWN && event->nvme.queue) {
        queue->id = event->nvme.queue;
        queue->role = ROCE_NVME_IO_QUEUE;
    }
    check_completion(step, host, open, event);
}

const struct storage_ops nvme_ops = {
    .upper = {ROCE_PROTOCOL_NVME, .on_service = on_service, .take_send = take_capsule,
              STORAGE_UPPER_OPS},
    .on_command = on_command,
    .on_completion = on_completion,
    .check_open = check_open_commands,
};
